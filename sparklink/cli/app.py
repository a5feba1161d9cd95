"""Declaring a command: its options, its option file and its Spark session."""

import inspect
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand

from sparklink.cli.options import COMMON
from sparklink.errors import InputError

app = typer.Typer(
    help="Link prediction for big graphs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Importing Rich would double the time that --help takes.
    context_settings={"max_content_width": 110},
)
OPTIONS_BY_COMMAND: dict[str, set[str]] = {}
AT_RANDOM, BY_TIME = {"holdout", "repeats", "keep_connected"}, {"train_until", "test_until"}
RIVALS = {
    "recommend": [({"k"}, {"top"}), ({"score"}, {"model"})],
    "evaluate": [(AT_RANDOM, BY_TIME)],
}


class _Sectioned(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                title = (
                    getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name}s"
                )
                sections.setdefault(title.capitalize(), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def _read_config(context: typer.Context, path: Path | None) -> Path | None:
    """Top-level keys serve every command that has them; a command's own table comes first."""
    if path is None:
        return None
    try:
        file = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read --config {path}: {error}") from None
    context.meta["spark"] = dict(_properties(file.pop("spark", {}), "spark"))
    name = str(context.command.name)
    table = file[name] if isinstance(file.get(name), dict) else {}
    own = {key.replace("-", "_"): value for key, value in table.items()}
    shared = {
        key.replace("-", "_"): v
        for key, v in file.items()
        if key not in OPTIONS_BY_COMMAND or not isinstance(v, dict)
    }
    anywhere = set().union(*OPTIONS_BY_COMMAND.values())
    if unknown := (own.keys() - OPTIONS_BY_COMMAND[name]) | (shared.keys() - anywhere):
        raise InputError(f"{path}: unknown options: {', '.join(sorted(unknown))}.")
    context.default_map = {}
    for parameter in context.command.params:
        if (value := (shared | own).get(str(parameter.name))) is not None:
            listed = value if isinstance(value, list) else [value]
            many = parameter.multiple or parameter.nargs != 1
            context.default_map[parameter.name] = listed if many else ",".join(map(str, listed))
    return path


def _properties(table: dict[str, Any], prefix: str) -> list[tuple[str, str]]:
    """TOML reads `executor.memory` as nested tables, and Spark wants one dotted name."""
    found = []
    for key, value in table.items():
        name = key if key.startswith("spark.") else f"{prefix}.{key}"
        text = str(value).lower() if isinstance(value, bool) else str(value)
        found += _properties(value, name) if isinstance(value, dict) else [(name, text)]
    return found


def _chosen(context: typer.Context, given: dict[str, Any]) -> dict[str, Any]:
    """The options that have a value, less those of a file that the command line rules out."""
    given = {name: value for name, value in given.items() if value not in (None, [])}
    sources = {name: context.get_parameter_source(name) for name in given}
    typed = {name for name, source in sources.items() if source and source.name == "COMMANDLINE"}
    for pair in RIVALS.get(str(context.command.name), []):
        for one, other in (pair, pair[::-1]):
            if one & typed:
                given = {name: v for name, v in given.items() if name not in other - typed}
    return given


CONFIG = Annotated[
    Path | None,
    typer.Option(
        help="A TOML file of options.", callback=_read_config, is_eager=True, metavar="FILE"
    ),
]


def command(
    common: dict[str, Any] = COMMON, **options: Any
) -> Callable[[Callable[..., None]], None]:
    """Register a function that receives the options that were given, as keyword arguments."""

    def register(function: Callable[..., None]) -> None:
        def invoke(context: typer.Context, config: Path | None, **given: Any) -> None:
            from sparklink.cli.console import running

            with running(context.meta.get("spark", {})):
                function(**_chosen(context, given))

        declared = {"context": typer.Context, **options, **common, "config": CONFIG}
        parameters = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=_default(kind)
            )
            for name, kind in declared.items()
        ]
        invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        invoke.__annotations__ = declared
        name = function.__name__.replace("_", "-")
        OPTIONS_BY_COMMAND[name] = {*options, *common}
        app.command(name, cls=_Sectioned, help=function.__doc__, short_help=function.__doc__)(
            invoke
        )

    return register


def _default(kind: Any) -> Any:
    optional = get_args(kind) and type(None) in get_args(get_args(kind)[0])
    return None if optional else inspect.Parameter.empty
