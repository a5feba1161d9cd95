"""Finding the records of a text table in one byte range, before they are split into cells.

A record is a line, or several lines if a quoted cell holds line breaks (RFC 4180). It belongs to
the range in which it starts. A task starts to read in the margin before its range, so that it knows
whether the range starts within quotes, and the driver checks that the tasks agree.
"""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.engine.run import InputSplit
from sparklink.errors import InputError
from sparklink.io.readers.dialect import (
    BLANK,
    ERROR_FIRST,
    MARKED,
    PLAIN_COMMENT,
    WHITESPACE,
    record_pattern,
    separator_class,
    split_line,
)
from sparklink.io.readers.layout import BOM, Layout
from sparklink.io.readers.lines import LONGEST_LINE, BadLine, line_bounds, own_bounds, text_between

# Only a line that starts with one of these bytes can be blank or a comment. The last starts a BOM.
SUSPECT_START = np.zeros(256, bool)
SUSPECT_START[list(b"#% \t\r\n,;|\x01\xef")] = True
QUOTE = ord('"')


class Records(NamedTuple):
    """The records of one range that hold data.

    Attributes:
        text: Each record with its line end.
        offsets: Where each starts in the file.
        span: The bytes of the file that the range's records take, those without data included.
        comment_count: How many comments among the data have all the cells of a row.
    """

    text: pa.Array
    offsets: Array
    span: tuple[int, int]
    bad: list[BadLine]
    comment_count: int
    has_quotes: bool


def find_records(split: InputSplit, layout: Layout) -> Records:
    """Return the range's records, without blank lines, comments and repeats of the header."""
    data = np.frombuffer(split.data, np.uint8)
    bounds = line_bounds(split)
    bounds = bounds[bounds >= layout.data_start - split.offset]
    has_quotes = bool((data == QUOTE).any())
    unclosed: list[int] = []
    if has_quotes and not layout.from_networkx:
        bounds, unclosed = _join_quoted_lines(split, bounds, layout.separator)
    bounds = own_bounds(split, bounds)
    starts = bounds[:-1]
    text = text_between(split, bounds)
    offsets = starts.astype(np.int64) + split.offset

    is_unclosed = np.isin(starts, unclosed)
    second_bytes = data[np.minimum(starts + 1, len(data) - 1)]
    is_suspect = SUSPECT_START[data[starts]] | (second_bytes == QUOTE)
    if layout.header:
        is_suspect |= np.asarray(pc.starts_with(text, layout.header))
    suspects = np.flatnonzero(is_suspect)
    has_no_data, comment_count = _without_data(text.take(suspects), offsets[suspects], layout)
    is_unclosed[suspects[has_no_data]] = False
    bad = [
        BadLine(
            int(offsets[at]), "a quote is not closed at the end of a cell", text[at].as_py().strip()
        )
        for at in np.flatnonzero(is_unclosed)
    ]
    is_kept = ~is_unclosed
    is_kept[suspects[has_no_data]] = False
    if not is_kept.all():
        text = text.filter(is_kept)
        offsets = offsets[is_kept]
    if (data[starts] == BOM.encode()[0]).any():  # Files were joined end to end.
        text = pc.utf8_ltrim(text, BOM)
    span = (split.offset + int(bounds[0]), split.offset + int(bounds[-1]))
    return Records(text, offsets, span, bad, comment_count, has_quotes)


def _join_quoted_lines(split: InputSplit, bounds: Array, separator: str) -> tuple[Array, list[int]]:
    """Return the bounds without those inside quotes, and the lines whose quote is never closed."""
    gap = separator_class(separator)
    plain_cell = rf'[^"{gap}\r\n][^{gap}\r\n]*'
    opened = r'"(?:[^"]|"")*'
    # Text after a closing quote is part of the cell, as for Arrow, unless the cell has many lines.
    ends_in_quotes = rf'^(?:(?:{opened}"(?:{plain_cell})?|{plain_cell}|)[{gap}])*{opened}$'
    record = re.compile(record_pattern(gap).encode())

    buffers = [None, pa.py_buffer(bounds), split.data]
    lines = pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers)
    opening = np.flatnonzero(pc.match_substring_regex(lines, ends_in_quotes))
    is_comment = pc.match_substring_regex(lines.take(opening), PLAIN_COMMENT)
    data = memoryview(split.data).cast("B")
    unclosed = []
    starts = []
    ends = [0]
    for start in bounds[opening[~np.asarray(is_comment)]].tolist():
        if start < ends[-1]:
            continue
        if found := record.match(data, start, start + LONGEST_LINE):
            starts.append(start)
            ends.append(found.end())
        else:
            unclosed.append(start)
    # A bound is inside quotes if it lies before the end of the last record that began before it.
    is_inside = bounds < np.array(ends)[np.searchsorted(starts, bounds)]
    return bounds[~is_inside], unclosed


def _without_data(lines: pa.Array, offsets: Array, layout: Layout) -> tuple[Array, int]:
    """Return a mask of the lines that hold no data, and how many are comments like rows."""
    lines = pc.ascii_trim_whitespace(pc.utf8_ltrim(lines, BOM))
    is_empty = pc.or_(pc.match_substring_regex(lines, BLANK), pc.equal(lines, layout.header))
    has_no_data = np.array(is_empty)
    is_marked = pc.and_not(
        pc.match_substring_regex(lines, MARKED), pc.match_substring_regex(lines, ERROR_FIRST)
    )
    marked = np.flatnonzero(np.asarray(is_marked) & ~has_no_data)
    lines = lines.take(marked)
    gap = f"[{separator_class(layout.separator)}]" + ("+" if layout.separator == WHITESPACE else "")
    is_whole = np.asarray(pc.count_substring_regex(lines, gap)) >= layout.width - 1
    is_plain = np.asarray(pc.match_substring_regex(lines, PLAIN_COMMENT))
    is_doubtful = is_whole & ~is_plain
    if layout.comments is None and is_doubtful.any():
        line = lines[int(is_doubtful.argmax())].as_py()
        raise InputError(
            f"{line[:100]!r} could be a comment, or a row with the id "
            f"{split_line(line, layout.separator)[0][:50]!r}. Give `comments=False` if such lines "
            "are rows, or `comments=True` if they are comments."
        )
    is_comment = ~is_doubtful | bool(layout.comments)
    has_no_data[marked[is_comment]] = True
    is_among_data = is_doubtful | (is_whole & (offsets[marked] > layout.first_row))
    return has_no_data, int((is_comment & is_among_data).sum())
