"""Taking NetworkX graphs, igraph graphs and SciPy's sparse matrices as input."""

import sys
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.parsed import ParsedGraph
from sparklink.io.readers.property_graph import PropertyGraph, build_graph, to_parsed
from sparklink.io.readers.sparse_matrix import (
    Entries,
    has_two_sides,
    one_sided_graph,
    two_sided_graph,
)


def is_graph_object(value: object) -> bool:
    """Return whether the value is a NetworkX or igraph graph, or a sparse matrix of SciPy."""
    return _library(value) is not None


def parse_object(graph: Any, options: ReadOptions | None = None) -> ParsedGraph:
    """Return the edges and nodes of a value for which `is_graph_object` holds."""
    options = options or ReadOptions()
    match _library(graph):
        case "networkx":
            return to_parsed("networkx", _from_networkx(graph), options)
        case "igraph":
            return to_parsed("igraph", _from_igraph(graph), options)
        case "scipy.sparse":
            return to_parsed("scipy", _from_scipy(graph, options), options)
    raise InputError(f"A {type(graph).__name__} is not a graph of NetworkX, igraph or SciPy.")


def _library(value: object) -> str | None:
    """Return the module whose graph the value is. One that is not imported yet has made none."""
    classes = {
        "networkx": ("Graph",),
        "igraph": ("Graph",),
        "scipy.sparse": ("spmatrix", "sparray"),
    }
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
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    entries = Entries.of_values(cells.row, cells.col, cells.data.astype(np.float64, copy=False))
    if has_two_sides(matrix.shape, options.bipartite):
        return two_sided_graph(entries, *(pa.array(np.arange(size)) for size in matrix.shape))
    return one_sided_graph(entries, pa.array(np.arange(max(matrix.shape))), otherwise=True)
