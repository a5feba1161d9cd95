"""Building the Typer application from the commands and their declared options."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand

import sparklink
from sparklink.api.options.declaration import DeclaredOption, Options
from sparklink.cli.commands import ALL_OPTION_NAMES, COMMANDS, Command
from sparklink.cli.config import read_config
from sparklink.cli.flags import flag, opposite_flag, with_flags


class _CommandWithSections(TyperCommand):
    """Groups the options under headings in --help, which Typer does only through Rich."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            record = parameter.get_help_record(ctx)
            if record:
                section = getattr(parameter, "rich_help_panel", None)
                title = section or f"{parameter.param_type_name}s".capitalize()
                sections.setdefault(title, []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def build_app() -> typer.Typer:
    """Return the application, with a command for each verb."""
    app = typer.Typer(
        help="Link prediction for big graphs.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Importing Rich would double the time that --help takes.
        context_settings={"max_content_width": 110},
    )
    for name, command in COMMANDS.items():
        summary = command.options.__doc__
        register = app.command(name, cls=_CommandWithSections, help=summary, short_help=summary)
        register(_callback(name, command))
    return app


def _callback(name: str, command: Command) -> Callable[..., None]:
    """Return the function that runs a command, with the signature from which Typer parses."""

    def run(context: typer.Context, config: Path | None, **values: Any) -> None:
        from sparklink.cli.console import running

        given = {key: value for key, value in values.items() if value not in (None, [])}
        given = _without_overruled(context, command.options, given)
        arguments = {key: given[key] for key in given if key not in command.display_options}
        with running(context.meta.get("spark", {})):
            result = getattr(sparklink, name.replace("-", "_"))(**arguments)
            if command.show and result is not None:
                command.show(result, given)

    config = typer.Option(
        help="A TOML file of options.", callback=_apply_config, is_eager=True, metavar="FILE"
    )
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        inspect.Parameter("context", keyword, annotation=typer.Context),
        *map(_parameter, command.options.declared()),
        inspect.Parameter(
            "config", keyword, annotation=Annotated[Path | None, config], default=None
        ),
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(declared: DeclaredOption) -> inspect.Parameter:
    """Return an option as Typer declares it. Defaults stay in the API, so here they are None."""
    option = declared.option
    help_text = with_flags(declared.description, ALL_OPTION_NAMES)
    if option.argument:
        info = typer.Argument(help=help_text)
    else:
        flags = [flag(declared.name)]
        if option.negatable:
            flags = [f"{flag(declared.name)}/{opposite_flag(declared.name)}"]
        if option.short_flag:
            flags.append(option.short_flag)
        info = typer.Option(
            *flags,
            help=help_text,
            metavar=option.metavar,
            rich_help_panel=option.section,
            show_default=False,
        )
    value_type = list[str] if option.repeatable else _parsed_type(declared.type)
    is_required = declared.default is MISSING or option.required_by_command
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        annotation=Annotated[value_type if is_required else value_type | None, info],
        default=inspect.Parameter.empty if is_required else None,
    )


def _parsed_type(python_type: Any) -> Any:
    """Return bool, int or float for an option that takes only that, and otherwise str."""
    alternatives = set(get_args(python_type) or [python_type]) - {type(None)}
    return alternatives.pop() if alternatives in ({bool}, {int}, {float}) else str


def _apply_config(context: typer.Context, path: Path | None) -> Path | None:
    """Make the options of the file the defaults of the command."""
    if path is None:
        return None
    config = read_config(path, str(context.command.name))
    context.meta["spark"] = config.spark_properties
    context.default_map = {}
    for parameter in context.command.params:
        value = config.options.get(str(parameter.name))
        if value is None:
            continue
        if isinstance(value, dict):
            value = [f"{key}={item}" for key, item in value.items()]
        values = value if isinstance(value, list) else [value]
        takes_many = parameter.multiple or parameter.nargs != 1
        context.default_map[parameter.name] = values if takes_many else ",".join(map(str, values))
    return path


def _without_overruled(
    context: typer.Context, options: type[Options], given: dict[str, Any]
) -> dict[str, Any]:
    """Return the given options, less those of a file that conflict with a typed one."""
    typed = set()
    for declared in options.declared():
        source = context.get_parameter_source(declared.name)
        if not source or source.name != "COMMANDLINE":
            continue
        if not declared.is_default(declared.standardize(given.get(declared.name))):
            typed.add(declared.name)
    overruled: set[str] = set()
    for conflict in options.conflicts:
        if typed.intersection(conflict.first):
            overruled.update(conflict.second)
        if typed.intersection(conflict.second):
            overruled.update(conflict.first)
    return {name: value for name, value in given.items() if name in typed or name not in overruled}
