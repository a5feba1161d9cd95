"""Errors that are shown to the user as one message, and the checks of values that raise them.

A message names an option as its Python keyword in backticks: `half_life`, or with a value,
`half_life=30`. The command line shows those as flags.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class InputError(ValueError):
    """The data or the options are wrong. The command line exits with status 2."""


class EmptyInput(InputError):
    """A file has no rows. That is no fault beside other files that have some."""


class SetupError(RuntimeError):
    """Java, a jar or a Spark setting is missing. The command line exits with status 1."""


def split_names(names: str | Sequence[str]) -> list[str]:
    """Return the names one by one, whether they came in a list or joined by commas."""
    texts = [names] if isinstance(names, str) else names
    return [name for text in texts for name in text.split(",")]


def check_choice(kind: str, name: str, choices: Iterable[str]) -> str:
    """Return the choice that `name` spells, in any letter case and with - for _."""
    choices = list(choices)
    if name in choices:
        return name
    for choice in choices:
        if _normalized(choice) == _normalized(name.strip()):
            return choice
    raise InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(choices)}.")


def check_range(subject: str, value: float, low: float, high: float) -> None:
    """Refuse a value outside the inclusive range."""
    if not low <= value <= high:
        raise InputError(f"{subject} must be from {low:,} to {high:,}, not {value:,}.")


def _normalized(name: str) -> str:
    return name.lower().replace("-", "_")


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(source)):
            raise
        raise type(error)(f"{source}: {error}") from None
