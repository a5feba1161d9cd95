"""Telling titles and a header from the first rows of data, or asking where that is not clear."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from sparklink.engine.progress import log
from sparklink.errors import InputError
from sparklink.io.input_schema import InputSchema
from sparklink.io.readers import end_names
from sparklink.io.readers.node_columns import spells_required
from sparklink.io.readers.optional_columns import MAYBE_WEIGHT
from sparklink.io.readers.samples import (
    MAX_COMPARED_COLUMNS,
    are_years,
    is_date,
    is_number,
    show_rows,
)
from sparklink.io.schema import EDGES, SPELLINGS, TableKind, plain_name, spells

Row = list[str]
KNOWN_NAME = "|".join([end_names.ATTRIBUTE, *SPELLINGS.values()])
MAX_TITLE_ROWS = 10
# With fewer rows below it, a first row that looks unlike them may do so by chance.
MIN_ROWS_FOR_CONTRAST = 3


@dataclass(frozen=True)
class HeaderFinder:
    """What is known of a table beside its rows.

    Attributes:
        header: Whether the user has said that there is a header, or that there is none.
        given_names: The names of columns that the user has given roles.
        earlier: The schema of an earlier input of the same graph.
        later_text: The rest of the file's head, after the rows that were split into cells.
    """

    kind: TableKind
    header: bool | None = None
    given_names: Sequence[str] = ()
    earlier: InputSchema | None = None
    later_text: str = ""

    def find(self, rows: list[Row]) -> tuple[Row | None, int]:
        """Return the column names or None, and the position of the first row of data."""
        if self.header is False:
            return None, 0
        width = usual_width(rows)
        for position, row in enumerate(rows[:MAX_TITLE_ROWS]):
            if self.names_columns(row, rows[position + 1 :]):
                return row, position + 1
            if len(row) == width and (width == 1 or " " not in row[0]):
                break  # This is no title, so no header can follow.
        first = 0
        while first < min(MAX_TITLE_ROWS, len(rows) - 1) and _is_title(rows[first:], width):
            first += 1
        if self.header or self._is_header(rows[first], rows[first + 1 :]):
            return rows[first], first + 1
        if first:
            log.info("Taking %s as a title.", show_rows(rows[:first]))
        return None, first

    def names_columns(self, row: Row, below: list[Row]) -> bool:
        """Return whether the row's words are known names of columns, and are not ids."""
        plain = set(map(plain_name, row))
        given = {plain_name(name) for name in self.given_names if not name.isdecimal()} - {""}
        earlier = self.earlier.names if self.earlier and self.earlier.has_header else []
        if (given and given <= plain) or (
            len(row) > 1 and plain <= set(map(plain_name, earlier)) - {""}
        ):
            return True
        if len(row) < min(usual_width(below or [row]) - 2, 3):
            return False
        others = [other for other in below if other != row]
        if not self.kind.has_ends:
            starts_with_id = spells(row[0], "id") and not _recurs(row[:1], others)
            has_width = len(row) >= min(usual_width(below or [row]), 2)
            return has_width and (
                starts_with_id or (len(row) > 1 and spells_required(row, self.kind))
            )
        if any(is_number(cell) or is_date(cell) for cell in row):
            return False
        names = dict(enumerate(row))
        for pair in end_names.named_pairs(names) + end_names.two_sided_pairs(names):
            if all(len(row[at]) > 1 for at in pair):
                return True
        known = [at for at in names if re.fullmatch(KNOWN_NAME, plain_name(row[at]))]
        pairs = [*end_names.weak_pairs(names), *combinations(known[:3], 2)] if others else []
        if len(others) < MIN_ROWS_FOR_CONTRAST:
            pairs = [pair for pair in pairs if all(len(row[at]) > 1 for at in pair)]
        return any(not _recurs([row[at] for at in pair], others) for pair in pairs)

    def names_columns_in_comment(self, words: Row, below: list[Row]) -> bool:
        """Return whether a comment's words are a header. Prose has words that name no column."""
        names = dict(enumerate(words))
        pairs = end_names.named_pairs(names) + end_names.two_sided_pairs(names)
        ends = {at for pair in (pairs or end_names.weak_pairs(names))[:1] for at in pair}
        others = [plain_name(word) for at, word in names.items() if at not in ends]
        are_known = all(re.fullmatch(f"{KNOWN_NAME}|{MAYBE_WEIGHT}", word) for word in others)
        has_colon = any(word.endswith(":") for word in words)
        return are_known and not has_colon and self.names_columns(words, below)

    def _is_header(self, row: Row, below: list[Row]) -> bool:
        """Return whether a first row of unknown words is a header, or ask."""
        below = [other for other in below if other != row]
        ids = row[: max(len(self.kind.required), 2) if self.kind.has_ends else 1]
        if not below:  # A lone row is a header only if it reads like `user_id,blocked_id`.
            return all(re.search(r"[a-z]([_ .](id|ID)|Id|ID)$", cell) for cell in ids)
        if _is_index_header(row, below) or (self.kind.keep_others and _names_years(row, below)):
            return True
        if any(is_number(cell) or is_date(cell) for cell in row):
            return False
        # The labels above a matrix recur beside it, but they head many columns of numbers.
        headed = _count_over_numbers(row, below)
        is_above_matrix = headed >= len(ids) and len(row) > len(ids)
        if is_above_matrix or (headed and not _occurs(ids, below)):
            return True
        if _occurs(ids, below) or any(self._occurs_later(cell, row) for cell in ids):
            return False
        # Twins such as `p1,p2` look like the ids below them, and may still be their names.
        are_twins = len(below) >= MIN_ROWS_FOR_CONTRAST and end_names.weak_pairs(
            dict(enumerate(ids))
        )
        if not are_twins and (_recurs(ids, below) or _are_like_codes_below(ids, below)):
            return False
        codes_below = [_is_code(cell) for other in below for cell in other[: len(ids)]]
        if all(codes_below) and not any(map(_is_code, ids)) and len(below) >= MIN_ROWS_FOR_CONTRAST:
            return True
        if self.earlier and not self.earlier.has_header and self.kind == EDGES:
            return False
        if not self.kind.adds_nodes:
            return False
        advice = "Give `header=False` if it is a link, or `header=True` if it names the columns."
        if not self.kind.option:
            advice = self.kind.advice("")
        raise InputError(
            f"The first row could be data or a header: {show_rows([row, *below])}. {advice}"
        )

    def _occurs_later(self, cell: str, row: Row) -> bool:
        """Return whether the cell is in the later text more often than repeats of its row are."""
        boundary = r'[\s,;|"]'
        as_cell = rf"{boundary}{re.escape(cell)}(?={boundary})"
        as_row = f"{boundary}+".join(map(re.escape, row))
        return len(re.findall(as_cell, self.later_text)) > len(re.findall(as_row, self.later_text))


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """Return the commonest number of cells in a row. A tie goes to the larger."""
    counts = Counter(len(row) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _is_index_header(row: Row, below: list[Row]) -> bool:
    """Return whether pandas wrote the row, for its index or for columns without names."""
    if not row[0]:
        return 2 * sum(bool(other[0]) for other in below) > len(below)
    is_numbering = row == [str(number) for number in range(len(row))]
    return is_numbering and len(row) > 1 and not any(is_number(other[0]) for other in below)


def _names_years(row: Row, below: list[Row]) -> bool:
    """Return whether the row is like `name,2019,2020`, above values that are not years."""
    is_rising = len(row) > 2 and row[1:] == sorted(set(row[1:]))
    return (
        is_rising
        and are_years(row[1:])
        and not are_years([c for other in below for c in other[1:]])
    )


def _are_like_codes_below(ids: Row, below: list[Row]) -> bool:
    """Return whether each cell is a code with the length or the shape of one in its column."""

    def shape(cell: str) -> str:
        return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", cell))

    for position, cell in enumerate(ids):
        column = [row[position] for row in below if len(row) > position]
        is_as_long = {len(other) for other in column} == {len(cell)}
        if not _is_code(cell) or not (is_as_long or shape(cell) in map(shape, column)):
            return False
    return True


def _count_over_numbers(row: Row, below: list[Row]) -> int:
    """Return how many of the row's first words head a column of numbers or dates."""
    count = 0
    for position in range(min(len(row), MAX_COMPARED_COLUMNS)):
        cells = [other[position] for other in below if len(other) > position and other[position]]
        odd_count = sum(not (is_number(cell) or is_date(cell)) for cell in cells)
        if row[position] and cells and 10 * odd_count < len(cells):
            count += 1
    return count


def _is_code(cell: str) -> bool:
    """Return whether the cell looks like a code or an address, as few names of columns do."""
    return bool(re.search(r"[\d@/]", cell))


def _occurs(cells: Row, below: list[Row]) -> bool:
    return not set(cells).isdisjoint(cell for row in below for cell in row if cell)


def _recurs(cells: Row, below: list[Row]) -> bool:
    """Return whether words like these cells, but for their digits, occur in the rows below.

    They are then ids: `user1,user2` is a link if `user3` follows. Single letters are alike too.
    """

    def patterns(words: Iterable[str]) -> set[str]:
        words = [word for word in words if word and not is_number(word)]
        return {"a" if len(word) == 1 else re.sub(r"\d+", "0", word) for word in words}

    return not patterns(cells).isdisjoint(patterns(cell for row in below for cell in row[:3]))


def _is_title(rows: list[Row], width: int) -> bool:
    """Return whether the first row is text that does not fit the columns, and holds no ids."""
    row = rows[0]
    # Split at spaces, prose has many cells of one word. A cell of several words is an id.
    is_words = len(row) > width and not any(" " in cell for cell in row[1:])
    does_not_fit = width > 1 and (len(row) == 1 or is_words)
    is_as_wide_as_next = len(row) == len(rows[1]) > 1
    return (
        not is_number(row[0])
        and does_not_fit
        and not is_as_wide_as_next
        and not _recurs(row[:2], rows[1:])
    )
