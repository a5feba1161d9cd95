"""Reading adjacency matrices that are written as tables, with labels or without."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.errors import EmptyInput, InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.adjacency_list import filled_lines
from sparklink.io.readers.numbers import parse_numbers
from sparklink.io.readers.property_graph import MAX_EDGES, PropertyGraph, check_size, numbered_ids
from sparklink.io.readers.sparse_matrix import (
    Entries,
    has_two_sides,
    one_sided_graph,
    two_sided_graph,
)
from sparklink.io.schema import plain_name, spells
from sparklink.io.times import NUMBER

SEPARATORS = "\t;,| "
SAMPLE_LINES = 20
NO_LINK = ("", "0", "na", "nan", "n/a", "#n/a", "null", "-", "–", ".", "false")
TOTALS = ("total", "totals", "grandtotal", "sum", "all")


@dataclass
class Layout:
    """Where a matrix has labels."""

    has_header: bool
    has_row_labels: bool


def read_adjacency_matrix(path: Path, options: ReadOptions) -> PropertyGraph:
    """Return the graph of the file's matrix. Without labels, nodes are numbered from 0."""
    lines = _data_lines(path, options.comments)
    if not lines:
        raise EmptyInput("It has no rows.")
    separator = _separator(lines)
    lines = _without_blank_columns(lines, separator)
    first_row, second_row = [*islice(_rows(lines, separator), 2), []][:2]
    first_column = [row[0] for row in _rows(lines, separator)]
    if len(first_row) == len(second_row) - 1 and options.header is not False:
        first_row, layout = ["", *first_row], Layout(True, True)  # R leaves out the corner.
    else:
        layout = _layout(first_row, first_column, options.header)
    top, left = int(layout.has_header), int(layout.has_row_labels)
    shape = (len(first_column) - top, len(first_row) - left)
    entries = _entries(islice(_rows(lines, separator), top, None), len(first_row), left)
    row_labels = first_column[top:] if left else None
    column_labels = first_row[left:] if top else None
    for labels in filter(None, (row_labels, column_labels)):
        check_labels(labels)
    _check_no_totals(entries, row_labels, column_labels)
    if row_labels and column_labels:
        return labelled_graph(entries, row_labels, column_labels, options.bipartite)
    row_ids, column_ids = (
        pa.array(labels) if labels else numbered_ids(0, size)
        for labels, size in zip((row_labels, column_labels), shape, strict=True)
    )
    if has_two_sides(shape, options.bipartite):
        return two_sided_graph(entries, row_ids, column_ids)
    if shape[0] != shape[1]:
        raise InputError(f"It is {shape[0]:,} by {shape[1]:,}, so `bipartite=False` does not fit.")
    return one_sided_graph(entries, row_ids if row_labels else column_ids, otherwise=True)


def _data_lines(path: Path, has_comments: bool | None) -> list[str]:
    """Return the matrix's lines, without blank ones and the comments and titles above it."""
    lines = filled_lines(path)
    if has_comments is not False:
        # Labels may be hashtags, so by default a comment has a space after its mark.
        comment = "[#%]" if has_comments else r"[#%]($|[ #%])"
        lines = [line for line in lines if not re.match(comment, line)]
    if len(lines) > 2 and (separator := _separator(lines)) != " ":
        titles = 0
        for row in _rows(lines, separator):
            if any(row[1:]):
                break
            titles += 1
        # A row without links looks like a title, but no header follows one.
        is_header = not row[0] or _has_words(row[1:])
        if is_header or all(separator not in line for line in lines[:titles]):
            del lines[:titles]
    return lines


def _without_blank_columns(lines: list[str], separator: str) -> list[str]:
    """Return the lines without the blank columns that separators at their ends make."""
    while (
        separator != " " and len(lines) > 1 and all(line.endswith(separator) for line in lines[1:])
    ):
        header, row = _rows([lines[0], lines[-1]], separator)
        has_blank_label = not header[-1] or (not header[0] and len(header) < len(row))
        # In a square, such a column is that of a node without links.
        if not has_blank_label or (len(row) == len(lines) and not _has_words(header)):
            break
        lines = [line.removesuffix(separator) for line in lines]
    return lines


def _separator(lines: Sequence[str]) -> str:
    """Return the first separator that splits the last lines into equally many cells."""
    sample = lines[1:][-SAMPLE_LINES:] or lines
    widths = {mark: [len(row) for row in _rows(sample, mark)] for mark in SEPARATORS}
    # Decimal commas split lines evenly too, but leave spaces between digits inside the cells.
    if all(re.search(r"\d +[+-]?\d+,\d", line) for line in sample):
        del widths[","]
    even = [mark for mark, counts in widths.items() if min(counts) == max(counts) > 1]
    common = [mark for mark, counts in widths.items() if np.median(counts) > 1]
    return [*even, *common, " "][0]


def _rows(lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    """Yield the cells of each line, of which the first is trimmed."""
    texts = (line.replace("\t", " ").strip() for line in lines) if separator == " " else lines
    for position, row in enumerate(csv.reader(texts, delimiter=separator, skipinitialspace=True)):
        yield [cell.strip() for cell in row] if position == 0 else [row[0].strip(), *row[1:]]


def _is_value(cell: str) -> bool:
    return cell.lower() in (*NO_LINK, "true") or bool(re.match(NUMBER, cell.replace(",", ".")))


def _has_words(cells: Sequence[str]) -> bool:
    return not all(map(_is_value, cells))


def _are_distinct(cells: Sequence[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)


def _could_be_ids(cells: Sequence[str]) -> bool:
    """Return whether the cells are distinct whole numbers, and too many to be so by chance."""
    return len(cells) > 2 and _are_distinct(cells) and all(map(str.isdecimal, cells))


def _layout(first_row: list[str], first_column: list[str], header: bool | None) -> Layout:
    """Return where the matrix has labels, or ask if numbers could be labels or weights."""
    corner, across, down = first_row[0], first_row[1:], first_column[1:]
    if not (_has_header(first_row, first_column) if header is None else header):
        if len(first_row) == len(first_column) + 1 and _could_be_ids(first_column):
            raise InputError(
                "Its first column could hold labels or weights. Put a header above the matrix, "
                "whose first cell is blank, and labels in its first column."
            )
        return Layout(False, _has_words(first_column))
    is_id_column = spells(corner, "id") and _are_distinct(down)
    is_only_word = not _is_value(corner) and not _has_words(across)
    if _has_words(down) or not corner or across == down or is_id_column or is_only_word:
        return Layout(True, True)
    is_square_as_weights, is_square_as_labels = (len(down) == len(n) for n in (first_row, across))
    if not is_square_as_weights and (is_square_as_labels or _could_be_ids(down)):
        raise InputError(
            f"Its first column, {corner!r}, could hold labels or weights. For labels, leave its "
            "heading blank. For weights, put a column of labels before it."
        )
    return Layout(True, False)


def _has_header(first_row: list[str], first_column: list[str]) -> bool:
    """Return whether the first row holds labels, or ask if its numbers could be weights too."""
    corner, across, down = first_row[0], first_row[1:], first_column[1:]
    if _has_words(across) or spells(corner, "id"):
        return True
    if not corner:  # It may start a blank diagonal, but then the cells beside it repeat.
        is_repeated_beside = len(across) > 1 and down[: len(across)] == across
        return _are_distinct(across) and (_are_distinct(down) or is_repeated_beside)
    if not _is_value(corner) and not _has_words(down):
        return True
    is_above_square = len(down) == len(first_row) and not _has_words(down)
    if is_above_square and first_row == list(map(str, range(len(first_row)))):  # as pandas writes
        return True
    is_rising = _could_be_ids(across) and across == sorted(across, key=int) and across[0] != "0"
    is_bare_square = len(across) == len(down) != 0 and across != down and not _has_words(down)
    if (is_rising and not is_bare_square) or (is_above_square and _could_be_ids(first_row)):
        raise InputError(
            f"Its first row, {' '.join(first_row):.60}, could hold labels or weights. Say which "
            "with `header=True` or `header=False`."
        )
    return False


def _entries(rows: Iterator[list[str]], width: int, left: int) -> Entries:
    """Return the links of rows of this width, whose first `left` cells are labels."""
    no_link = pa.array(NO_LINK)
    columns: list[Array] = []
    texts = []
    count = 0
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(
                f"Row {number:,} of the matrix has {len(row):,} cells, but the first line has "
                f"{width:,}."
            )
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(pa.array(row[left:], pa.string())))
        filled = np.flatnonzero(pc.invert(pc.is_in(cells, no_link))).astype(np.int32)
        columns.append(filled)
        texts.append(cells.take(filled))
        count += len(filled)
    check_size(count, MAX_EDGES, "filled cells")
    if not columns:
        raise EmptyInput("It has no rows.")
    row_numbers = np.repeat(np.arange(len(columns), dtype=np.int32), list(map(len, columns)))
    text = pa.concat_arrays(texts)
    values = parse_numbers(pc.if_else(pc.equal(text, "true"), "1", text))
    if not np.isfinite(values).all():
        bad = int(np.argmin(np.isfinite(values)))
        raise InputError(
            f"Row {row_numbers[bad] + 1:,} of the matrix holds {text[bad].as_py()[:80]!r}, which "
            "is not clearly a finite number."
        )
    return Entries.of_values(row_numbers, np.concatenate(columns), values)


def check_labels(labels: Sequence[str | int]) -> None:
    """Refuse labels that do not tell the rows, or the columns, apart."""
    seen = set()
    for label in labels:
        if label == "":
            raise InputError("A row or a column of the matrix has no label.")
        if label in seen:
            raise InputError(
                f"The label {label!r} is there twice. If the file lists links rather than a "
                "matrix, give `format='table'`."
            )
        seen.add(label)


def _check_no_totals(
    entries: Entries, row_labels: list[str] | None, column_labels: list[str] | None
) -> None:
    """Refuse a last row or column that sums the others, as a pivot table has."""
    weights = np.ones(len(entries.rows)) if entries.weights is None else entries.weights
    for labels, positions in ((row_labels, entries.rows), (column_labels, entries.columns)):
        if labels and plain_name(labels[-1]) in TOTALS:
            is_last = positions == len(labels) - 1
            if np.isclose(weights[is_last].sum(), weights[~is_last].sum()):
                raise InputError(f"{labels[-1]!r} holds totals, and is no node. Remove it.")


def labelled_graph(
    entries: Entries, rows: list[Any], columns: list[Any], bipartite: bool | None
) -> PropertyGraph:
    """Return the graph of a matrix with labels on both axes. It has two sides if they differ."""
    if not bipartite and _are_respelled(list(map(str, rows)), list(map(str, columns))):
        columns = rows
    if bipartite is None:
        bipartite = set(rows) != set(columns)
        shared = [label for label in set(rows) & set(columns) if not str(label).isdecimal()]
        if bipartite and shared:
            raise InputError(
                f"Its rows and columns share some labels, such as {min(shared)!r}, but not all. "
                "Give `bipartite=False` if a label is one node, or `bipartite=True` if rows and "
                "columns are two kinds of node."
            )
    if bipartite:
        return two_sided_graph(entries, pa.array(rows), pa.array(columns))
    positions = {label: at for at, label in enumerate(dict.fromkeys(chain(rows, columns)))}
    column_positions = np.array([positions[label] for label in columns], np.int32)
    aligned = entries._replace(columns=column_positions[entries.columns])
    return one_sided_graph(aligned, pa.array(list(positions)), otherwise=True)


def _are_respelled(rows: list[str], columns: list[str]) -> bool:
    """Return whether the columns are the rows' labels in another case, or as R names columns.

    R makes X1 or V1 of 1, and Ann.Lee of Ann Lee.
    """
    if len(rows) != len(columns):
        return False
    if columns == [f"V{number + 1}" for number in range(len(rows))]:
        return rows == [column[1:] for column in columns]
    return all(
        _as_r_name(column) in (_as_r_name(row), f"x{_as_r_name(row)}" if row[0].isdigit() else None)
        for row, column in zip(rows, columns, strict=True)
    )


def _as_r_name(label: str) -> str:
    return re.sub(r"\W", ".", label).lower()
