"""Taking NetworkX graphs, igraph graphs and SciPy's sparse matrices as input."""

import re
import sys
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.adjacency_matrix import check_labels, labelled_graph
from sparklink.io.readers.formats import check_format
from sparklink.io.readers.parsed import ParsedGraph
from sparklink.io.readers.property_graph import PropertyGraph, build_graph, check_size, to_parsed
from sparklink.io.readers.sparse_matrix import (
    Entries,
    has_two_sides,
    one_sided_graph,
    two_sided_graph,
)
from sparklink.io.schema import ROW_NUMBER, plain_name, spells

MAX_MATRIX_SIZE = 100_000_000  # Each row is a node, even in a matrix with few entries.
GRAPH_CLASSES = {
    "networkx": ("Graph",),
    "igraph": ("Graph",),
    "scipy.sparse": ("spmatrix", "sparray"),
}
DENSE_CLASSES = {"pandas": ("DataFrame",), "numpy": ("ndarray",)}


def is_graph_object(value: object, format: str | None = None) -> bool:
    """Return whether the value is a NetworkX or igraph graph, or a sparse matrix of SciPy.

    A pandas DataFrame or a NumPy array is one too if the option `format` calls it a matrix.
    """
    return _library(value, format) is not None


def parse_object(graph: Any, options: ReadOptions | None = None) -> ParsedGraph:
    """Return the edges and nodes of a value for which `is_graph_object` holds."""
    options = options or ReadOptions()
    match _library(graph, options.format):
        case "networkx":
            return to_parsed("networkx", _from_networkx(graph), options)
        case "igraph":
            return to_parsed("igraph", _from_igraph(graph), options)
        case "scipy.sparse":
            return to_parsed("scipy", _from_scipy(graph, options), options)
        case "pandas" | "numpy":
            return to_parsed("matrix", _from_dense(graph, options), options)
    raise InputError(f"A {type(graph).__name__} is not a graph of NetworkX, igraph or SciPy.")


def _library(value: object, format: str | None) -> str | None:
    """Return the module whose graph the value is. One that is not imported yet has made none."""
    is_matrix = format and check_format(format) == "matrix"
    classes = GRAPH_CLASSES | DENSE_CLASSES if is_matrix else GRAPH_CLASSES
    for name, kinds in classes.items():
        if isinstance(value, tuple(getattr(sys.modules.get(name), kind, ()) for kind in kinds)):
            return name
    return None


def _from_networkx(graph: Any) -> PropertyGraph:
    return build_graph(graph.nodes(data=True), graph.edges(data=True), graph.is_directed())


def _from_igraph(graph: Any) -> PropertyGraph:
    """Return the graph, whose ids are its vertices' names if they are distinct, or else numbers."""
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())
    return PropertyGraph(
        pa.array(np.arange(graph.vcount())),
        ends[0::2],
        ends[1::2],
        {name: graph.vs[name] for name in graph.vs.attributes()},
        {name: graph.es[name] for name in graph.es.attributes()},
        directed=graph.is_directed(),
        labels=("name", "_nx_name"),  # `Graph.from_networkx` keeps the ids in the latter.
    )


def _from_scipy(matrix: Any, options: ReadOptions) -> PropertyGraph:
    """Return the graph of an adjacency matrix, whose ids are its rows' and columns' numbers."""
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise InputError("An adjacency matrix has two dimensions, and real numbers.")
    check_size(max(matrix.shape), MAX_MATRIX_SIZE, "rows or columns")
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    entries = Entries.of_values(cells.row, cells.col, cells.data.astype(np.float64, copy=False))
    if has_two_sides(matrix.shape, options.bipartite):
        return two_sided_graph(entries, *(pa.array(np.arange(size)) for size in matrix.shape))
    return one_sided_graph(entries, pa.array(np.arange(max(matrix.shape))), otherwise=True)


def _from_dense(matrix: Any, options: ReadOptions) -> PropertyGraph:
    """Return the graph of a DataFrame or an array, in which a missing value is no link."""
    import pandas as pd  # Slow to import.

    try:
        frame = pd.DataFrame(matrix)
        # `read_csv` leaves the rows' labels in a column.
        first = str(next(iter(frame.columns), 0))
        names_labels = re.fullmatch(ROW_NUMBER, plain_name(first)) or spells(first, "id")
        if names_labels and isinstance(frame.index, pd.RangeIndex):
            frame = frame.set_index(frame.columns[0])
        values = frame.to_numpy(np.float64, na_value=0)
    except (TypeError, ValueError) as error:
        raise InputError(
            "An adjacency matrix has two dimensions and holds only numbers, with any labels in "
            f"its index and columns: {error}"
        ) from None
    rows, columns = frame.index.tolist(), frame.columns.tolist()
    if (
        isinstance(frame.index, pd.RangeIndex)
        and len(rows) == len(columns)
        and not options.bipartite
    ):
        rows = columns
    if not all(isinstance(label, int) for label in rows + columns):
        rows, columns = list(map(str, rows)), list(map(str, columns))
    check_labels(rows)
    check_labels(columns)
    linked = np.nonzero(values)
    entries = Entries.of_values(linked[0], linked[1], values[linked])
    return labelled_graph(entries, rows, columns, options.bipartite)
