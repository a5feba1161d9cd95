"""Working out a text table's layout, and a sample of its rows, from its first lines.

A file may start with comments, then titles (lines of prose), and then a header.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, takewhile

from sparklink.errors import EmptyInput, InputError
from sparklink.io.input_schema import InputSchema
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.dialect import (
    BLANK,
    ERROR_FIRST,
    MARKED,
    NETWORKX_DATA,
    PLAIN_COMMENT,
    WHITESPACE,
    are_comments,
    find_separator,
    first_records,
    split_line,
)
from sparklink.io.readers.header import HeaderFinder, Row, usual_width
from sparklink.io.readers.other_layouts import refuse_adjacency_list
from sparklink.io.readers.roles import named_columns
from sparklink.io.readers.samples import Sample, sample_size
from sparklink.io.schema import TableKind

BOM = "\ufeff"
HIVE_NULL = r"\N"
NETWORKX_WEIGHT = r"\{.*'weight': (?:np\.\w+\()?([^,)}]+)"


@dataclass(frozen=True)
class Layout:
    """All that a task must know to split any part of a text table into cells.

    Attributes:
        width: The number of columns. A filled cell beyond them makes a bad row.
        cell_count: The usual number of cells in a row, which counts empty ones at its end.
        data_start: The byte from which lines may be data.
        first_row: The byte of the first row that is surely data. Comments before it are expected.
        header: The header's line, or "". Files that were joined end to end repeat it.
        comments: Whether a whole row that starts with # or % is a comment, if that is known.
        from_networkx: Whether each line ends with a dictionary of attributes.
    """

    separator: str
    width: int
    cell_count: int
    data_start: int
    first_row: int
    header: str
    comments: bool | None
    from_networkx: bool = False


def detect_layout(
    lines: Sequence[str],
    kind: TableKind,
    options: ReadOptions,
    earlier: InputSchema | None,
    separator: str | None = None,
) -> tuple[Layout, Sample]:
    """Return the layout of a table that starts with these lines, and its first rows.

    `earlier` is the schema of an earlier input of the same graph. `separator` is given where the
    format fixes it.
    """
    start = len(BOM.encode()) if lines[0].startswith(BOM) else 0
    lines = [lines[0].removeprefix(BOM), *lines[1:]]
    records = _records_with_rows(lines, sample_size(kind, earlier))
    offsets = list(accumulate((len(record.encode()) for record in records), initial=start))
    head = [record.removeprefix(BOM) for record in records]
    plain, marked = _content_lines(head)
    from_networkx = kind.has_ends and _is_from_networkx([head[n] for n in plain or marked])
    weighted = from_networkx and any(re.search(NETWORKX_WEIGHT, line) for line in lines)
    if from_networkx:
        head = [re.sub(NETWORKX_DATA, "\n", line) for line in head]
    separator = separator or find_separator(
        [head[n] for n in plain or marked], kind, options.columns
    )

    rows = _rows(head, plain, separator)
    marked_rows = _rows(head, marked, separator)
    comments = options.comments
    if comments is None:
        comments = are_comments(list(marked_rows.values()), list(rows.values()), kind, separator)
    if comments is None and earlier:
        comments = earlier.comments
    given_names = list(named_columns(options.columns).values())
    later_text = "".join(lines)[sum(map(len, records[: max(rows, default=0) + 1])) :]
    finder = HeaderFinder(kind, options.header, given_names, earlier, later_text)
    names, header_line, data_line = _find_header(finder, head, rows, marked_rows, separator)

    data = {number: row for number, row in rows.items() if number >= data_line}
    first_row = min(data, default=data_line)
    if comments is not True:
        width = usual_width(list(data.values()) or [names or []]) if data or names else 1
        data |= {n: row for n, row in marked_rows.items() if n >= data_line and len(row) >= width}
    if not data:
        what = "a header and no rows" if names else "no rows"
        raise EmptyInput(f"The file is empty: it has {what} of data.")
    sampled = [data[number] for number in sorted(data)]
    if kind.option == "columns" and not options.columns:
        refuse_adjacency_list(sampled, has_header=names is not None)
    names = _column_names(names, sampled, options)
    if from_networkx:
        names = ["src", "dst", "weight" if weighted else "attributes"]
        sampled = [[*row, "1"] for row in sampled]
    cell_count = usual_width([split_line(head[number], separator) for number in islice(data, 200)])
    layout = Layout(
        separator=separator,
        width=len(names),
        cell_count=len(names) if from_networkx else cell_count,
        data_start=offsets[data_line],
        first_row=offsets[first_row],
        header=header_line,
        comments=comments,
        from_networkx=from_networkx,
    )
    return layout, Sample.of_rows(names, sampled)


def _records_with_rows(lines: Sequence[str], row_count: int) -> list[str]:
    """Return the first records: any number of comments and blank lines, and then that many more."""
    has_no_data = re.compile(f"{BLANK}|{PLAIN_COMMENT}").match
    leading_count = sum(1 for _ in takewhile(has_no_data, lines))
    return first_records(lines, leading_count + row_count)


def _content_lines(head: list[str]) -> tuple[list[int], list[int]]:
    """Return the numbers of the lines with content: those without a mark, and those with one."""
    plain: list[int] = []
    marked: list[int] = []
    for number, line in enumerate(head):
        if not re.match(rf"{BLANK}|{PLAIN_COMMENT}|sep=.\s*$", line):
            is_marked = re.match(MARKED, line) and not re.match(ERROR_FIRST, line)
            (marked if is_marked else plain).append(number)
    if not plain and not marked:
        raise EmptyInput("The file is empty: it has no rows of data.")
    return plain, marked


def _is_from_networkx(lines: list[str]) -> bool:
    return all(re.match(rf"[^{{]*[^\s,;]{NETWORKX_DATA}", line) for line in lines)


def _rows(head: list[str], numbers: list[int], separator: str) -> dict[int, Row]:
    """Return the cells of these records, by number, without empty ones at the end."""
    rows = {}
    for number in numbers:
        cells = ["" if cell == HIVE_NULL else cell for cell in split_line(head[number], separator)]
        while len(cells) > 1 and not cells[-1]:
            cells.pop()
        rows[number] = cells
    return rows


def _find_header(
    finder: HeaderFinder,
    head: list[str],
    rows: dict[int, Row],
    marked_rows: dict[int, Row],
    separator: str,
) -> tuple[Row | None, str, int]:
    """Return the column names or None, the header's line, and the line at which data may start."""
    numbers = list(rows)
    cells = list(rows.values())
    if finder.header is not False and not (cells and finder.names_columns(cells[0], cells[1:])):
        below = cells or list(marked_rows.values())[1:]
        # A header may be written as the last comments, as in `# src dst`.
        for number in reversed(range(min(numbers or list(marked_rows)[1:2] or [0]))):
            if below and (names := _commented_header(finder, head[number], below, separator)):
                return names, head[number].strip(), number + 1
    if not cells:
        return None, "", 0
    names_or_none, first = finder.find(cells)
    if not first:
        return None, "", 0
    last_line = numbers[first - 1]
    return names_or_none, head[last_line].strip() if names_or_none else "", last_line + 1


def _commented_header(
    finder: HeaderFinder, line: str, below: list[Row], separator: str
) -> Row | None:
    """Return the column names in a comment, or None if it has none."""
    text = line.strip().lstrip("#% ")
    names = split_line(text, separator)
    if separator != WHITESPACE and len(names) == usual_width(below) > 1:
        return names if finder.names_columns(names, below) else None
    words = split_line(text, WHITESPACE)
    is_header = len(words) == usual_width(below) and finder.names_columns_in_comment(words, below)
    return words if is_header else None


def _column_names(names: Row | None, rows: list[Row], options: ReadOptions) -> Row:
    """Return a name for each column, which is empty where the header has none."""
    width = usual_width(rows)
    if options.columns and not named_columns(options.columns):
        # Roles by position may reach past the usual cells, and leave any after them unread.
        width = max(map(len, rows))
        return [*(names or []), *[""] * (width - len(names or []))]
    if names is None:
        return [""] * width
    if width <= len(names):
        return names
    first_cells = [row[0] for row in rows]
    has_row_names = _are_row_numbers(first_cells) or first_cells[: len(names)] == names[: len(rows)]
    if width == len(names) + 1 and has_row_names:
        return ["", *names]  # R writes no name for its row names.
    if re.search("list|features", names[-1].lower()):
        return [*names, *[""] * (max(map(len, rows)) - len(names))]
    if all(len(row) == width for row in rows) and len(rows) > 1:
        raise InputError(
            f"Its header has {len(names)} names, but its rows have {width} cells, as in "
            f"{', '.join(rows[0])[:100]!r}. Add the missing names, or list the roles by position "
            "with `columns`."
        )
    return names


def _are_row_numbers(cells: list[str]) -> bool:
    return len(cells) > 1 and cells == [str(number + 1) for number in range(len(cells))]
