"""How a text table separates its cells and marks its comments, as its first lines show."""

import csv
import re
from collections.abc import Sequence

from sparklink.errors import InputError, split_names
from sparklink.io.read_options import Columns
from sparklink.io.readers.end_names import named_pairs
from sparklink.io.readers.ids import SPREADSHEET_ERROR
from sparklink.io.readers.samples import is_number
from sparklink.io.schema import IDS, TableKind, spells

BLANK = r'^[\s,;|"\x01]*$'
MARKED = r"^\s*[#%]"
# A row that starts with a spreadsheet's error is a bad row, and neither a comment nor a hashtag.
ERROR_FIRST = SPREADSHEET_ERROR.removesuffix("$")
# A mark that stands alone always starts a comment. One that is part of a word may start an id.
PLAIN_COMMENT = r"^\s*[#%]+(\s|$)"
# NetworkX's edge lists end each line with a dictionary of attributes.
NETWORKX_DATA = r"""[ ,;\t|]"?\{('.*)?\}"?\s*$"""
# This matches three or more cells between spaces, the last a number that may have a decimal comma.
DECIMAL_COMMA_LAST = r"([^\s,;|]+ +){2,}[+-]?\d+(,\d+)?\s*"
# These two separators stand for any run of spaces and tabs, and for lines that are not split.
WHITESPACE = " "
WHOLE_LINE = "\x1f"
DOUBLE_COLON = "::"  # MovieLens separates users, items and ratings by it.
# Ids may hold any separator that comes later here. The first is Hive's.
SEPARATORS = ("\x01", "\t", ";", ",", "|")
SEPARATOR_SAMPLE_LINES = 200


def split_line(record: str, separator: str) -> list[str]:
    """Return a record's trimmed cells. One that is malformed under this separator is one cell.

    This serves the few rows that the driver looks at, and those of an unusual width.
    """
    if separator == WHITESPACE:
        record = record.strip().replace("\t", " ")
    if separator == DOUBLE_COLON:
        return [cell.strip() for cell in record.split(separator)]
    try:
        cells = next(csv.reader([record], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        cells = [record]
    return [cell.strip() for cell in cells]


def separator_class(separator: str) -> str:
    """Return the separator's characters as they stand in a character class of a pattern."""
    return r" \t" if separator == WHITESPACE else rf"\x{ord(separator[0]):02x}"


def record_pattern(separators: str) -> str:
    """Return the pattern of one record of RFC 4180, given a `separator_class`."""
    quoted = rf'"(?:[^"]|"")*+"(?: *(?=[{separators}\r\n]|\Z))'
    cell = rf'(?:{quoted}|[^"{separators}\r\n][^{separators}\r\n]*|)'
    return rf"{cell}(?:[{separators}]{cell})*+(?:\r\n?|\n|\Z)"


def first_records(lines: Sequence[str], count: int) -> list[str]:
    """Return up to `count` records: lines, of which those that a quoted cell spans are joined."""
    record = re.compile(record_pattern("".join(map(separator_class, (*SEPARATORS, WHITESPACE)))))
    text = "".join(lines)
    records: list[str] = []
    start = end = 0
    for line in lines:
        if start >= end:
            has_cell = line.count('"') % 2 and not re.match(PLAIN_COMMENT, line)
            found = record.match(text, start) if has_cell else None
            records.append(found[0] if found else line)
            end = start + len(records[-1])
        if len(records) == count:
            break
        start += len(line)
    return records


def find_separator(lines: Sequence[str], kind: TableKind, columns: Columns | None) -> str:
    """Return the separator of these lines, among which are no comments or blank lines."""
    if kind == IDS:
        return _separator_of_ids(lines[0])
    lines = lines[:SEPARATOR_SAMPLE_LINES]
    for separator in (*SEPARATORS, WHITESPACE):
        names = split_line(lines[0], separator)
        is_split_at_all = not any(other in name for name in names for other in SEPARATORS)
        if (
            is_split_at_all
            and named_pairs(dict(enumerate(names)))
            and _splits_evenly(lines, [separator])
        ):
            return separator
    if all(re.match(r"\d+::\d+(::|\s*$)", line) for line in lines):
        return DOUBLE_COLON
    if "weight" in kind.roles and _has_decimal_commas(lines, columns):
        return WHITESPACE
    for separator in SEPARATORS:
        if not any(separator in line for line in lines):
            continue
        widths = [len(split_line(line.strip(), separator)) for line in lines]
        splits_most = 2 * sum(width > 1 for width in widths) >= len(widths)
        # If the first line has another separator alone, these are characters within the cells.
        is_in_cells = widths[0] == 1 and _splits_evenly(lines, SEPARATORS)
        if splits_most and not is_in_cells:
            # Lines that mix tabs and spaces have equal widths only when they are split at both.
            is_mixed = separator == "\t" and len(set(widths)) > 1
            return WHITESPACE if is_mixed and _splits_evenly(lines, [WHITESPACE]) else separator
    return WHITESPACE


def _splits_evenly(lines: Sequence[str], separators: Sequence[str]) -> bool:
    """Return whether one of the separators gives every row the same number of cells, over one."""
    widths = ({len(split_line(line, one)) for line in lines} for one in separators)
    return any(len(found) == 1 and found != {1} for found in widths)


def _separator_of_ids(first_line: str) -> str:
    """Return the separator that a header shows. Without one, an id may hold spaces and commas."""
    for separator in SEPARATORS:
        names = split_line(first_line, separator)
        if len(names) > 1 and (any(spells(name, "id") for name in names) or not names[1]):
            return separator
    return WHOLE_LINE


def _has_decimal_commas(lines: Sequence[str], columns: Columns | None) -> bool:
    """Return whether the lines' commas are decimal marks in a weight.

    `a b 0,5` may have three columns or two. If every line has a comma, only the user can tell.
    """
    rows = lines if "," in lines[0] else lines[1:] or lines  # without a header
    if not all(re.fullmatch(DECIMAL_COMMA_LAST, row) for row in rows):
        return False
    if not all("," in line for line in lines):
        return True
    if not columns:
        raise InputError(
            f"The comma in {lines[0].strip()!r} could be a separator or a decimal mark. Name the "
            "columns, as in `columns='src,dst'` or `columns='src,dst,weight'`."
        )
    return len(split_names(list(columns) if not isinstance(columns, str) else columns)) > 2


def are_comments(
    marked: Sequence[Sequence[str]], rows: Sequence[Sequence[str]], kind: TableKind, separator: str
) -> bool | None:
    """Return whether whole rows such as `#ana,bo` are comments, or None if that is not known.

    `marked` has the cells of such rows, and `rows` those of the others. Among numbers they are
    comments. They are links if hashtags occur in the second column too.
    """
    if rows and all(is_number(row[0]) for row in rows[-SEPARATOR_SAMPLE_LINES:][1:] or rows):
        return True

    def has_hashtag_target(row: Sequence[str]) -> bool:
        return (
            len(row) > 1 and bool(re.match(r"[#%]\w", row[1])) and not re.match(ERROR_FIRST, row[1])
        )

    leads_to_hashtags = any(map(has_hashtag_target, rows))
    # Beside the graph, a comment that is read as a row is only an unknown id, unless it is prose.
    is_harmless = not kind.adds_nodes and separator != WHITESPACE
    if leads_to_hashtags or sum(map(has_hashtag_target, marked)) > 1 or is_harmless:
        return False
    return None
