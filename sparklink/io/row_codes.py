"""Numbering equal rows, so that multisets of rows can be compared as arrays of integers."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Codes = NDArray[np.int64]
Mask = NDArray[np.bool_]


def row_codes(rows: pa.Table, columns: Sequence[str]) -> Codes:
    """Return a code below `len(rows)` for each row. Rows share one if these columns are equal."""
    codes = np.zeros(len(rows), np.int64)
    for name in columns:
        column = rows[name]
        if pa.types.is_floating(column.type):
            column = pc.add(column, 0.0)  # This makes -0.0 into 0.0.
        codes = pair_codes(codes, _encode(column))
    return codes


def pair_codes(first: Codes, second: Codes) -> Codes:
    """Return a code for each distinct pair of values, which must not be negative."""
    return _encode(pa.chunked_array([first * (int(second.max(initial=0)) + 1) + second]))


def occurrences(codes: Codes) -> Codes:
    """Return, for each position, how often its code has appeared before it."""
    order = np.argsort(codes, kind="stable")
    counts = np.bincount(codes)
    starts = np.cumsum(counts) - counts
    earlier = np.empty(len(codes), np.int64)
    earlier[order] = np.arange(len(codes)) - starts[codes[order]]
    return earlier


def _encode(column: pa.ChunkedArray) -> Codes:
    chunks = column.dictionary_encode(null_encoding="encode").chunks
    return np.concatenate([np.empty(0, np.int64), *(c.indices.to_numpy() for c in chunks)])
