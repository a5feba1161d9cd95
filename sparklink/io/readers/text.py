"""Splitting the records of a text table into cells, with Arrow's CSV reader."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sparklink.errors import InputError
from sparklink.io.readers.cells import has_byte, text_bytes, unescape_formulas
from sparklink.io.readers.dialect import (
    DOUBLE_COLON,
    NETWORKX_DATA,
    WHITESPACE,
    WHOLE_LINE,
    separator_class,
    split_line,
)
from sparklink.io.readers.layout import HIVE_NULL, NETWORKX_WEIGHT, Layout
from sparklink.io.readers.records import Records

SPACE, TAB, QUOTE = b' \t"'


def split_cells(
    records: Records, layout: Layout, wanted: Collection[int], problems: dict[int, str]
) -> dict[int, pa.Array]:
    """Return the wanted columns by position, with a cell for each record.

    A record with a filled cell beyond the last column is added to `problems`, since that often
    means a separator inside an id.
    """
    text = records.text
    if layout.from_networkx:
        text = _with_weight_last(text, layout.separator)
    if layout.separator == WHITESPACE:
        text = _with_single_spaces(text, records.has_quotes)
    if layout.separator == DOUBLE_COLON:  # Arrow's separator is one character.
        text = pc.replace_substring(text, DOUBLE_COLON, WHOLE_LINE)
        layout = replace(layout, separator=WHOLE_LINE)
    if records.has_quotes and layout.separator != WHITESPACE:
        text = _without_spaces_before_quotes(text, layout.separator)
    beyond = range(layout.width, layout.cell_count)
    columns, odd_rows = _read_usual_rows(text, layout, [*wanted, *beyond])
    if odd_rows:
        odd_cells = [split_line(row, layout.separator) for row in text.take(odd_rows).to_pylist()]
        columns = _with_odd_rows(columns, odd_rows, odd_cells)
        overlong = [
            row
            for row, cells in zip(odd_rows, odd_cells, strict=True)
            if any(cells[layout.width :])
        ]
    else:
        overlong = []
    columns = {position: _tidy(column) for position, column in columns.items()}
    for position in beyond:
        overlong += np.flatnonzero(pc.binary_length(columns[position]).fill_null(0)).tolist()
    problems |= dict.fromkeys(overlong, f"it has more than {layout.width} fields")
    return {position: columns[position] for position in wanted}


def _read_usual_rows(
    text: pa.Array, layout: Layout, wanted: list[int]
) -> tuple[dict[int, pa.Array], list[int]]:
    """Return the columns of the records with the usual number of cells, and the other records."""
    odd_rows: list[int] = []
    if not len(text):
        return dict.fromkeys(wanted, pa.array([], pa.string())), odd_rows

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd_rows.append(row.number - 1)
        return "skip"

    content = pa.py_buffer(text_bytes(text))
    names = [str(position) for position in dict.fromkeys(wanted)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(layout.cell_count))),
            use_threads=False,
            block_size=content.size + 1,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=names,
            include_missing_columns=True,
            check_utf8=False,
        ),
    )
    if len(table) + len(odd_rows) != len(text):
        raise InputError(
            "Its quotes do not pair up as RFC 4180 has them. A quote may have strayed."
        )
    return {int(name): _one_array(table[name]) for name in names}, odd_rows


def _one_array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _with_odd_rows(
    columns: dict[int, pa.Array], odd_rows: list[int], odd_cells: list[list[str]]
) -> dict[int, pa.Array]:
    """Return the columns with the rows of another width put back in their places."""
    is_odd = np.zeros(len(next(iter(columns.values()))) + len(odd_rows), bool)
    is_odd[odd_rows] = True
    order = np.empty(len(is_odd), np.int64)
    order[np.argsort(is_odd, kind="stable")] = np.arange(len(is_odd))
    whole = {}
    for position, column in columns.items():
        odd = [cells[position] if position < len(cells) else None for cells in odd_cells]
        whole[position] = pa.concat_arrays([column, pa.array(odd, pa.string())]).take(order)
    return whole


def _tidy(column: pa.Array) -> pa.Array:
    """Return the cells trimmed, with Hive's nulls as nulls and without escapes for spreadsheets."""
    content = text_bytes(column)
    if ((content <= SPACE) | (content > 127)).any():
        column = pc.utf8_trim_whitespace(column)
    if has_byte(column, "\\"):
        column = pc.if_else(pc.equal(column, HIVE_NULL), None, column)
    return unescape_formulas(column)


def _without_spaces_before_quotes(text: pa.Array, separator: str) -> pa.Array:
    """Return the records without the space in `a, "b"`, which RFC 4180 does not allow."""
    content = text_bytes(text)
    if not ((content[:-1] == SPACE) & (content[1:] == QUOTE)).any():
        return text
    mark = separator_class(separator)
    quoted = '"(?:[^"]|"")*"'
    # The first alternative passes over quoted cells, so that nothing inside them changes.
    pattern = rf"((?:^|[{mark}]){quoted})|(^|[{mark}]) +({quoted})"
    return pc.replace_substring_regex(text, pattern, r"\1\2\3")


def _with_weight_last(text: pa.Array, separator: str) -> pa.Array:
    """Return the records with NetworkX's dictionary replaced by its weight, or by 1."""
    weighted = rf'[ ,;\t|]"?{NETWORKX_WEIGHT}.*\}}"?\s*$'
    text = pc.replace_substring_regex(text, weighted, f"{separator}\\1\n")
    return pc.replace_substring_regex(text, NETWORKX_DATA, f"{separator}1\n")


def _with_single_spaces(text: pa.Array, has_quotes: bool) -> pa.Array:
    """Return the records with one space between each two cells, and none around them."""
    content = text_bytes(text)
    is_space = content == SPACE
    is_gap = content <= SPACE
    is_padded = (is_space[1:] & is_gap[:-1]).any() or (is_space[:-1] & is_gap[1:]).any()
    if not (is_padded or is_space[:1].any() or is_space[-1:].any() or (content == TAB).any()):
        return text
    text = pc.ascii_trim(text, " \t\r\n")
    if has_quotes:
        cell_and_gap = r'("(?:[^"]|"")*"[^ \t]*|[^ \t]+)[ \t]+'
        text = pc.replace_substring_regex(
            pc.binary_join_element_wise(text, "", " "), cell_and_gap, r"\1 "
        )
        text = pc.ascii_rtrim(text, " ")
    else:
        text = pc.binary_join(pc.ascii_split_whitespace(text), " ")
    return pc.binary_join_element_wise(text, "", "\n")
