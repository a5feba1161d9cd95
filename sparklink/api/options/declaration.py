"""How an option is declared: as a field of a frozen dataclass, annotated with an `Option`."""

import inspect
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, fields
from os import PathLike
from typing import Any, ClassVar, ForwardRef, NamedTuple, get_args

from sparklink.errors import InputError, check_choice, check_range


@dataclass(frozen=True)
class Option:
    """What an option means, which values it takes and how the command line presents it."""

    help: str
    between: tuple[float, float] | None = None  # the inclusive range of a number
    choices: tuple[str, ...] = ()
    section: str = "Options"  # the heading in --help and in the reference
    metavar: str | None = None
    short_flag: str | None = None
    argument: bool = False  # The command line takes it by position, not by a flag.
    repeatable: bool = False  # The command line takes it several times.
    negatable: bool = False  # The command line also has --no-NAME.
    required_by_command: bool = False  # Only Python can do without it.


class DeclaredOption(NamedTuple):
    """One field of an options class."""

    name: str
    type: Any
    default: Any  # MISSING if the option is required
    positional: bool
    option: Option

    @property
    def description(self) -> str:
        """The help text, followed by the default if that says anything."""
        is_blank = self.default in (MISSING, None, ()) or isinstance(self.default, bool)
        if is_blank:
            return self.option.help
        if isinstance(self.default, tuple):
            return f"{self.option.help} Default: {', '.join(self.default)}."
        return f"{self.option.help} Default: {self.default}."

    @property
    def takes_objects(self) -> bool:
        """Whether a graph, table or model may be given. Such types are slow to import."""
        return isinstance(self.type, ForwardRef)

    def recorded(self, value: Any) -> Any:
        """Return what a manifest says of the value. Of the user's data it gives only the type."""
        if not self.takes_objects:
            return value
        # Only the graph may be a list of paths. In other options a list holds ids or rows.
        paths = value if self.option.argument and isinstance(value, list | tuple) else [value]
        if all(isinstance(path, str | PathLike) for path in paths):
            return value
        return f"a {type(value).__name__}"

    def standardize(self, value: Any) -> Any:
        """Return the value in its standard and immutable form, or refuse it."""
        option = self.option
        if value is None:
            return None
        if option.between:
            check_range(f"`{self.name}`", value, *option.between)
        if option.choices:
            return (
                check_choice(f"`{self.name}`", str(value), option.choices)
                if value
                else self.default
            )
        is_array = getattr(value, "ndim", None) == 1  # of NumPy or pandas
        if isinstance(value, list) or (is_array and not self.takes_objects):
            return tuple(value)
        return value

    def is_default(self, value: Any) -> bool:
        """Return whether a standardised value is the default. A table never is."""
        is_plain = value is None or isinstance(value, str | int | float | tuple)
        return is_plain and value == self.default


class Conflict(NamedTuple):
    """Two sets of options that rule each other out."""

    first: Sequence[str]
    second: Sequence[str]
    message: str


@dataclass(frozen=True, eq=False)
class Options:
    """The base of each verb's options, which are checked when they are made.

    The docstring of a verb's own class is the help text of its command.
    """

    conflicts: ClassVar[Sequence[Conflict]] = ()

    def __post_init__(self) -> None:
        changed = set()
        for declared in self.declared():
            value = declared.standardize(getattr(self, declared.name))
            object.__setattr__(self, declared.name, value)
            if not declared.is_default(value):
                changed.add(declared.name)
        for conflict in self.conflicts:
            if changed.intersection(conflict.first) and changed.intersection(conflict.second):
                raise InputError(conflict.message)

    @classmethod
    def declared(cls) -> list[DeclaredOption]:
        """Return the positional options, then the verb's own keywords, then the shared ones."""
        specific_first = [name for base in cls.__mro__ for name in inspect.get_annotations(base)]
        positional = [field for field in fields(cls) if not field.kw_only]
        keywords = [field for field in fields(cls) if field.kw_only]
        keywords.sort(key=lambda field: specific_first.index(field.name))
        declared = []
        for field in positional + keywords:
            value_type, option = get_args(field.type)
            declared.append(
                DeclaredOption(field.name, value_type, field.default, not field.kw_only, option)
            )
        return declared
