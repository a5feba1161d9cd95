"""The lines of a text file that tasks read in byte ranges.

A line belongs to the range in which it starts. Each task also gets the LONGEST_LINE bytes on either
side of its range, so that it can finish its last line.
"""

import mmap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparklink.engine.jit import Array
from sparklink.engine.run import InputSplit
from sparklink.errors import InputError
from sparklink.io.readers.bad_rows import BadRow

LONGEST_LINE = 1 << 20
SPLIT_BYTES = 24 << 20  # the most of a text file that one task parses
BOM = b"\xef\xbb\xbf"
LINE_FEED, CARRIAGE_RETURN = b"\n\r"


class BadLine(NamedTuple):
    """A bad row as a task knows it: by its byte offset in the file, and not yet by its number."""

    offset: int
    cause: str
    text: str


def line_bounds(split: InputSplit) -> Array:
    """Return where each line of the split's data starts, margins included, and the data's end."""
    data = np.frombuffer(split.data, np.uint8)
    is_end = data == LINE_FEED
    returns = np.flatnonzero(data == CARRIAGE_RETURN)
    following = np.minimum(returns + 1, len(data) - 1)
    is_end[returns[data[following] != LINE_FEED]] = True
    is_end[-1] = True
    ends = np.flatnonzero(is_end) + 1
    if split.offset:  # The data starts within a line.
        return ends.astype(np.int32)
    first = len(BOM) if data[: len(BOM)].tobytes() == BOM else 0
    return np.concatenate([[first], ends]).astype(np.int32)


def own_bounds(split: InputSplit, bounds: Array) -> Array:
    """Return the bounds of the lines that start in the split's own range."""
    first, last = np.searchsorted(bounds[:-1], [split.start, split.stop])
    return bounds[first : last + 1]


def text_between(split: InputSplit, bounds: Array) -> pa.Array:
    """Return the text between each two bounds, without copying it."""
    if np.diff(bounds).max(initial=0) >= LONGEST_LINE:
        raise InputError(f"A line is longer than the limit of {LONGEST_LINE:,} bytes.")
    lines = pa.StringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), split.data)
    try:
        lines.validate(full=True)
    except pa.ArrowInvalid:
        raise InputError(
            f"Text after byte {split.offset + split.start:,} is not UTF-8. Name its encoding, as "
            "in `encoding='cp1252'` for a file from Windows."
        ) from None
    return lines


def numbered(name: str, path: Path, lines: Sequence[BadLine]) -> list[BadRow]:
    """Return the bad lines of the file, which messages call `name`, with their line numbers."""
    lines = sorted(lines)
    numbers = _line_numbers(path, [line.offset for line in lines])
    return [
        BadRow(name, number, line.cause, line.text)
        for number, line in zip(numbers, lines, strict=True)
    ]


def _line_numbers(path: Path, offsets: list[int]) -> Iterator[int]:
    """Yield the line number, from 1, at each of the rising byte offsets."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        line_end = b"\n" if data.find(b"\n", 0, LONGEST_LINE) >= 0 else b"\r"
        number = 1
        position = 0
        for offset in offsets:
            for start in range(position, offset, LONGEST_LINE):
                number += data[start : min(start + LONGEST_LINE, offset)].count(line_end)
            position = offset
            yield number
