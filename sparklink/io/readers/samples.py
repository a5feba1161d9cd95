"""The first rows of a table as text, from which its schema is settled, and what they look like."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Self

from sparklink.io.input_schema import InputSchema
from sparklink.io.schema import EDGES, TableKind, plain_name
from sparklink.io.times import DAY_AND_MONTH, MIN_DATE, NUMBER, date_order

SAMPLE_ROWS = 2000
LATER_SAMPLE_ROWS = 200
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
DATE = (
    rf"(?i)\d{{4}}[-/.]\d\d?[-/.]\d\d?($|[ T])|\d{{4}}-[01]\d$|{DAY_AND_MONTH}($|,? )"
    rf"|(\w+,? )?(\d\d?[ -]({MONTHS})\w*\.?[ -]|({MONTHS})\w*\.? \d\d?,? (\S+ \S+ )?)\d\d"
)
TIME_OF_DAY = r"(?i)\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?$"
# Programs give these names to the columns of a table that has none.
DEFAULT_NAME = r"(?i)(_c?|[fvx]|col(umn)?[ _]?)?\d+"
MAX_COMPARED_COLUMNS = 20
MIN_SHARED_IDS = 0.1  # the share of their values that two columns of the same nodes have in common
MAJORITY_VALUES = 100
MAX_SHOWN_ROWS = 3
MAX_SHOWN_CHARACTERS = 100


@dataclass(frozen=True)
class Sample:
    """A table's column names and first rows.

    Attributes:
        names: The name of each column, which is empty without a header.
        columns: The cells of each column, trimmed. A missing cell is empty.
        key_count: How many of the last columns are the keys of enclosing `key=value` folders.
    """

    names: list[str]
    columns: list[list[str]] = field(repr=False)
    key_count: int = 0

    @classmethod
    def of_rows(cls, names: Sequence[str], rows: Sequence[Sequence[str]]) -> Self:
        """Return the sample of the rows, cut or padded to as many cells as there are names."""
        columns = [list(cells) for cells in zip_longest(*rows, fillvalue="")][: len(names)]
        columns += [[""] * len(rows)] * (len(names) - len(columns))
        return cls(list(names), columns)

    @property
    def width(self) -> int:
        """The number of the table's own columns."""
        return len(self.names) - self.key_count

    @property
    def row_count(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def has_names(self) -> bool:
        """Whether the table's own columns have names that say anything."""
        own = self.names[: self.width]
        return not all(not name or re.fullmatch(DEFAULT_NAME, name) for name in own)

    def with_keys(self, keys: dict[str, str]) -> "Sample":
        """Return the sample with a constant column for each key that it does not have already."""
        new = {key: value for key, value in keys.items() if key not in self.names}
        constants = [[value] * self.row_count for value in new.values()]
        names = [*self.names, *new]
        return replace(self, names=names, columns=self.columns + constants, key_count=len(new))

    def values(self, position: int) -> list[str]:
        """Return the cells of a column that are not empty."""
        return [cell for cell in self.columns[position] if cell]

    def lowered(self, position: int) -> set[str]:
        """Return the distinct values of a column, in lower case."""
        return {value.lower() for value in set(self.values(position))}

    def is_complete(self, position: int) -> bool:
        return all(self.columns[position])

    def named(self, positions: Iterable[int], pattern: str) -> list[int]:
        """Return those of the columns whose plain name matches the pattern."""
        matches = re.compile(pattern).fullmatch
        return [at for at in positions if matches(plain_name(self.names[at]))]

    def shared_share(self, first: int, second: int) -> float:
        """Return the share of values that two columns have in common, in different rows."""
        pairs = zip(self.columns[first], self.columns[second], strict=True)
        unequal = [(one, other) for one, other in pairs if one and other and one != other]
        return shared_share([one for one, _ in unequal], [other for _, other in unequal])

    def shares_ids(self, first: int, second: int) -> bool:
        """Return whether two columns have enough in common to hold the same nodes."""
        return self.shared_share(first, second) >= MIN_SHARED_IDS

    def label(self, position: int) -> str:
        """Return the column's name if an option can hold it as it is, or else its number."""
        name = self.names[position]
        is_plain = re.fullmatch(r"[A-Za-z_][\w.-]*", name) and self.names.count(name) == 1
        return name if is_plain else str(position + 1)

    def __str__(self) -> str:
        """Return the header and the first rows on one line, for a message."""
        rows = list(zip(*(cells[:MAX_SHOWN_ROWS] for cells in self.columns), strict=True))
        if any(self.names[: self.width]):
            rows.insert(0, tuple(self.names))
        return show_rows([row[: self.width] for row in rows])


def sample_size(kind: TableKind, earlier: InputSchema | None) -> int:
    """Return how many rows to look at. A graph's later inputs may be thousands, and need fewer."""
    return LATER_SAMPLE_ROWS if kind == EDGES and earlier and earlier.columns else SAMPLE_ROWS


def show_rows(rows: Sequence[Sequence[str]]) -> str:
    """Return the first rows as quoted text."""
    return " / ".join(repr(", ".join(row)[:MAX_SHOWN_CHARACTERS]) for row in rows[:MAX_SHOWN_ROWS])


def is_number(cell: str) -> bool:
    """Return whether the cell is a number, which may have a decimal comma."""
    return bool(re.match(NUMBER, cell.replace(",", ".")))


def is_date(cell: str) -> bool:
    return bool(re.match(DATE, cell))


def numbers_in(values: Sequence[str]) -> list[float]:
    return [float(value.replace(",", ".")) for value in values if is_number(value)]


def _spread(values: Sequence[str]) -> Sequence[str]:
    """Return enough evenly spaced values to tell what most of them are."""
    return values[:: len(values) // MAJORITY_VALUES + 1]


def mostly(values: Sequence[str], pattern: str) -> bool:
    """Return whether more than half of the values start with a match of the pattern."""
    matches = re.compile(pattern).match
    spread = _spread(values)
    return 2 * sum(1 for value in spread if matches(value)) > len(spread)


def are_numbers(values: Sequence[str]) -> bool:
    """Return whether most of the values are numbers."""
    spread = _spread(values)
    return 2 * len(numbers_in(spread)) > len(spread)


def are_fractions(values: Sequence[str]) -> bool:
    """Return whether the values are numbers, of which some are not whole."""
    with_marks = [value for value in values if not value.isdecimal()]
    return are_numbers(values) and any(number % 1 for number in numbers_in(with_marks))


def are_moments(values: Sequence[str]) -> bool:
    """Return whether most of the values are dates, or numbers as large as epoch times."""
    values = _spread(values)
    if mostly(values, DATE) or date_order(values) == "ymd":
        return True
    return 2 * sum(number >= MIN_DATE for number in numbers_in(values)) > len(values)


def are_years(values: Sequence[str]) -> bool:
    return mostly(values, r"(19|20)\d\d$")


def are_distinct(values: Sequence[str]) -> bool:
    return len(set(values)) == len(values)


def shared_share(first: Sequence[str], second: Sequence[str]) -> float:
    """Return the share of the two columns' distinct values that both have."""
    return len(set(first) & set(second)) / max(len({*first, *second}), 1)
