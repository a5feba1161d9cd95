"""Turning a table or a list that the user holds in memory into an Arrow table."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from sparklink.errors import EmptyInput, InputError
from sparklink.io.readers.end_names import named_pairs

TABLE_LIBRARIES = {"pandas", "pyarrow", "numpy", "polars"}
MAX_LINK_COLUMNS = 5  # the ends, a weight, a time and a layer
GRAPH_LIBRARIES = {"networkx", "igraph", "scipy"}


def is_in_memory(source: object) -> bool:
    """Return whether a graph's source is an object of one of the libraries, or a list of links."""
    if isinstance(source, list | tuple):
        first = source[0] if source else None
        return isinstance(first, list | tuple | Mapping) or is_in_memory(first)
    return not _libraries(source).isdisjoint(TABLE_LIBRARIES | GRAPH_LIBRARIES)


def is_list_of_rows(source: object) -> bool:
    """Return whether the source is a list of links, and not a list of several sources."""
    return isinstance(source, list | tuple) and any(map(_is_row, source[:1]))


def as_arrow(data: Any, is_one_column: bool) -> pa.Table:
    """Return the data as a table. Columns without names of their own get empty names.

    Unless one column is wanted, a pandas Series stands for its index and its values.
    """
    if "pandas" in _libraries(data) and hasattr(data, "index") and data.ndim == 1:
        if not is_one_column and not any(map(_is_row, data.iloc[:1])):
            levels = map(data.index.get_level_values, range(data.index.nlevels))
            return _unnamed([*levels, data])
        data = data.to_numpy()
    if isinstance(data, pa.Table | pa.RecordBatch):
        return pa.table(data)
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return pa.table([data], [""])
    if "pandas" in _libraries(data) and hasattr(data, "columns"):
        return _from_pandas(data)
    if hasattr(data, "columns") and hasattr(data, "__arrow_c_stream__"):
        return pa.table(data)
    if isinstance(data, pa.RecordBatchReader):
        return data.read_all()
    if isinstance(data, np.ndarray) and data.ndim == 2:
        if len(data) == 2 and data.shape[1] > MAX_LINK_COLUMNS:
            raise InputError("The array has a column for each link. Give its transpose, array.T.")
        return _unnamed([np.ascontiguousarray(column) for column in np.asarray(data).T])
    if getattr(data, "ndim", None) == 1:
        return _unnamed([data]) if not any(map(_is_row, data[:1])) else _from_rows(list(data))
    if isinstance(data, Mapping) and not isinstance(data, Set):  # NetworkX's views are both.
        return _from_mapping(data)
    if isinstance(data, Iterable):
        return _from_rows(list(data))
    raise InputError(f"A {type(data).__name__} is not a path, a table or a list.")


def _libraries(value: object) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(value).__mro__}


def _is_row(value: object) -> bool:
    return isinstance(value, list | tuple | Mapping) or (
        isinstance(value, np.ndarray) and value.ndim == 1
    )


def _from_pandas(frame: Any) -> pa.Table:
    """Return the columns, after the index if that has a name or holds more than row numbers."""
    index = frame.index
    if any(name is not None for name in index.names) or index.dtype.kind not in "iu":
        unused = [name if name not in frame.columns else "" for name in index.names]
        frame = frame.reset_index(names=[name or "" for name in unused], allow_duplicates=True)
    columns = [_column(frame.iloc[:, position]) for position in range(frame.shape[1])]
    return pa.table(columns, names=list(map(str, frame.columns)))


def _from_mapping(mapping: Mapping[Any, Any]) -> pa.Table:
    """Return a row for each key, which is an id or a pair, and its value or values."""
    if all(isinstance(value, Mapping) for value in mapping.values()):
        return _from_rows([{"id": key, **value} for key, value in mapping.items()])
    if any(isinstance(value, list | Set | np.ndarray) for value in mapping.values()):
        raise InputError("A dictionary of lists could be columns or rows. Give a pandas DataFrame.")
    return _from_rows([(*_as_tuple(key), *_as_tuple(value)) for key, value in mapping.items()])


def _as_tuple(value: Any) -> tuple:
    return value if isinstance(value, tuple) else (value,)


def _from_rows(rows: list[Any]) -> pa.Table:
    if not rows:
        raise EmptyInput("The list is empty.")
    if all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        columns = [_column([row.get(key) for row in rows]) for key in keys]
        return pa.table(columns, names=list(map(str, keys)))
    if not any(map(_is_row, rows)):
        return _unnamed([rows])
    if not all(map(_is_row, rows)):
        raise InputError("Some items of the list are rows, and others are single values.")
    if all(len(row) == 3 and isinstance(row[2], Mapping) for row in rows):  # as NetworkX gives
        return _from_rows([{**values, "src": src, "dst": dst} for src, dst, values in rows])
    first = rows[0]
    if all(isinstance(cell, str) for cell in first) and _has_ends(first):  # as a CSV reader gives
        return _from_rows([dict(zip(first, row, strict=False)) for row in rows[1:]])
    table = _unnamed([list(cells) for cells in zip_longest(*rows)])
    # Named tuples and Spark's rows carry their columns' names.
    names = getattr(rows[0], "_fields", None) or getattr(rows[0], "__fields__", None)
    return table.rename_columns(list(names)) if names else table


def _has_ends(names: Sequence[str]) -> bool:
    return any(
        min(len(names[at]) for at in pair) > 1 for pair in named_pairs(dict(enumerate(names)))
    )


def _unnamed(columns: Sequence[Any]) -> pa.Table:
    return pa.table([_column(column) for column in columns], names=[""] * len(columns))


def _column(values: Any) -> pa.Array:
    """Return the values as an array, which is text if they are of several types."""
    if str(getattr(values, "dtype", "")).startswith("period"):  # Arrow would store their ordinals.
        values = values.astype(str).where(values.notna())
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        import pandas as pd  # Slow to import, and only mixed columns need it.

        cells = [None if pd.isna(value) is True else str(value) for value in values]
        return pa.array(cells, pa.string())
