"""Reading Matrix Market files (.mtx). Nodes keep the file's numbers, which start at 1.

NumPy parses the entries. SciPy's reader allocates whatever the size line asks for, and it passes
over a fraction in a matrix of integers and any further cells on a line.
"""

import re
import warnings
from pathlib import Path
from typing import TextIO

import numpy as np

from sparklink.engine.jit import Array
from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.property_graph import (
    MAX_EDGES,
    MAX_NODES,
    PropertyGraph,
    check_size,
    numbered_ids,
)
from sparklink.io.readers.sparse_matrix import (
    Entries,
    has_two_sides,
    one_sided_graph,
    two_sided_graph,
)

AS_TABLE = "To read it as a table of links, remove any size line and give `format='table'`."


def read_matrix_market(path: Path, options: ReadOptions) -> PropertyGraph:
    """Return the graph of the file's matrix."""
    with path.open(encoding="utf-8-sig") as file:
        banner, sizes = _read_head(file)
        with warnings.catch_warnings(action="ignore"):  # NumPy warns of a matrix without entries.
            cells = np.loadtxt(file, comments=("%", "#"), ndmin=2)
    height, width = sizes[:2]
    is_symmetric, is_skew = bool(banner & {"symmetric", "hermitian"}), "skew-symmetric" in banner
    if (is_symmetric or is_skew) and height != width:
        raise InputError(f"It is declared symmetric, but is {height:,} by {width:,}.")
    if "array" in banner:
        entries = _array_entries(cells.ravel(), height, width, is_symmetric, is_skew)
    else:
        entries = _coordinate_entries(cells, sizes, "pattern" in banner)
    del cells
    is_two_sided = has_two_sides((height, width), options.bipartite)
    if is_skew or (is_symmetric and is_two_sided):
        entries = _mirrored(entries, -1 if is_skew else 1)
    if is_two_sided:
        return two_sided_graph(entries, numbered_ids(1, height), numbered_ids(1, width))
    return one_sided_graph(entries, numbered_ids(1, max(height, width)), not is_symmetric)


def _read_head(file: TextIO) -> tuple[set[str], list[int]]:
    """Return the words of the banner and the numbers of the size line, and check the limits."""
    banner: set[str] = set()
    for line in file:
        if re.match(r"(?i)\s*%+ *MatrixMarket", line):
            banner = set(line.lower().split())
        elif line.strip() and not line.lstrip().startswith(("%", "#")):
            break
    else:
        raise InputError("It has no size line.")
    if banner & {"complex", "vector"}:
        raise InputError("It holds complex numbers or a vector, not the weights of links.")
    sizes = line.split()
    if len(sizes) != (2 if "array" in banner else 3) or not all(map(str.isdecimal, sizes)):
        raise InputError(f"{line.strip()[:80]!r} is not the size of a matrix. {AS_TABLE}")
    numbers = list(map(int, sizes))
    check_size(max(numbers[:2]), MAX_NODES, "rows or columns")
    check_size(numbers[2] if numbers[2:] else numbers[0] * numbers[1], MAX_EDGES, "entries")
    return banner, numbers


def _coordinate_entries(cells: Array, sizes: list[int], is_pattern: bool) -> Entries:
    """Return the entries of lines that have a row, a column and perhaps a value."""
    height, width, count = sizes
    if len(cells) != count:
        raise InputError(
            f"Its size line declares {count:,} entries, but {len(cells):,} follow, so it may have "
            f"been cut off. {AS_TABLE}"
        )
    if not count:
        return Entries(np.zeros(0, np.int32), np.zeros(0, np.int32))
    if cells.shape[1] not in ((2,) if is_pattern else (2, 3)):
        raise InputError(
            f"Its lines have {cells.shape[1]} cells, which its banner does not declare. {AS_TABLE}"
        )
    ends = cells[:, :2]
    is_inside = ((ends >= 1) & (ends <= (height, width)) & (ends == np.floor(ends))).all(axis=1)
    if not is_inside.all():
        raise InputError(
            f"Entry {is_inside.argmin() + 1:,} is not in rows 1 to {height:,} and columns 1 to "
            f"{width:,}. {AS_TABLE}"
        )
    rows, columns = (ends[:, end].astype(np.int32) - 1 for end in (0, 1))
    if cells.shape[1] == 2:
        return Entries(rows, columns)
    return Entries(rows, columns, cells[:, 2].copy()).where(cells[:, 2] != 0)


def _array_entries(
    values: Array, height: int, width: int, is_symmetric: bool, is_skew: bool
) -> Entries:
    """Return the entries of a dense matrix, or of its lower triangle, listed column by column."""
    columns: Array
    rows: Array
    if is_symmetric or is_skew:
        columns, rows = np.triu_indices(height, int(is_skew))
    else:
        columns, rows = np.indices((width, height), np.int32).reshape(2, -1)
    if len(values) != len(rows):
        raise InputError(
            f"Its size line declares {len(rows):,} values, but {len(values):,} follow."
        )
    return Entries(rows, columns, values).where(values != 0)


def _mirrored(entries: Entries, sign: int) -> Entries:
    """Return the whole matrix of one triangle, whose mirror image has this sign."""
    mirror = entries.where(entries.rows != entries.columns)
    weights = None
    if entries.weights is not None and mirror.weights is not None:
        weights = np.concatenate([entries.weights, sign * mirror.weights])
    return Entries(
        np.concatenate([entries.rows, mirror.columns]),
        np.concatenate([entries.columns, mirror.rows]),
        weights,
    )
