"""The decorator that turns a function of an options object into a public verb."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import MISSING
from functools import wraps
from typing import ParamSpec, TypeVar, cast

from sparklink.api.options.declaration import DeclaredOption, Options
from sparklink.engine.record import recording

Arguments = ParamSpec("Arguments")
VerbOptions = TypeVar("VerbOptions", bound=Options)
Result = TypeVar("Result")


def verb(
    make_options: Callable[Arguments, VerbOptions],
) -> Callable[[Callable[[VerbOptions], Result]], Callable[Arguments, Result]]:
    """Give the decorated function the signature of its options class.

    Callers pass the options one by one, and None stands for an option's default. The function
    receives them checked, as one object. Its docstring must have a "Returns:" section, before
    which the arguments are listed.
    """
    declared = cast(type[Options], make_options).declared()
    signature = inspect.Signature([_parameter(option) for option in declared])
    by_name = {option.name: option for option in declared}
    required = {option.name for option in declared if option.default is MISSING}

    def decorate(function: Callable[[VerbOptions], Result]) -> Callable[Arguments, Result]:
        @wraps(function)
        def call(*positional: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            try:
                arguments = signature.bind(*positional, **keywords).arguments
            except TypeError as error:
                raise TypeError(f"{function.__name__}(): {error}") from None
            given = {
                name: value
                for name, value in arguments.items()
                if value is not None or name in required
            }
            options = cast(Callable[..., VerbOptions], make_options)(**given)
            recorded = {name: by_name[name].recorded(value) for name, value in given.items()}
            with recording(function.__name__.replace("_", "-"), recorded):
                return function(options)

        result_type = function.__annotations__["return"]
        call.__signature__ = signature.replace(return_annotation=result_type)  # type: ignore[attr-defined]
        call.__annotations__ = {"return": result_type}
        call.__doc__ = _with_arguments(inspect.getdoc(function) or "", declared)
        return call

    return decorate


def _parameter(option: DeclaredOption) -> inspect.Parameter:
    parameter = inspect.Parameter
    return parameter(
        option.name,
        parameter.POSITIONAL_OR_KEYWORD if option.positional else parameter.KEYWORD_ONLY,
        default=parameter.empty if option.default is MISSING else option.default,
        annotation=option.type.__forward_arg__ if option.takes_objects else option.type,
    )


def _with_arguments(docstring: str, declared: list[DeclaredOption]) -> str:
    lines = [f"{option.name}: {option.description}" for option in declared]
    arguments = textwrap.indent("\n".join(lines), "    ")
    return docstring.replace("\nReturns:", f"\nArgs:\n{arguments}\n\nReturns:", 1)
