"""The graph of a sparse matrix, whose rows are sources and whose columns are targets."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from sparklink.engine.jit import Array
from sparklink.io.readers.property_graph import PropertyGraph

# Cells that differ by less than this share are equal, since computed similarities are rounded.
SYMMETRY_TOLERANCE = 1e-9


class Entries(NamedTuple):
    """The cells of a matrix that are links, counted from 0. Without `weights`, each is 1."""

    rows: Array
    columns: Array
    weights: Array | None = None

    @classmethod
    def of_values(cls, rows: Array, columns: Array, values: Array) -> Self:
        """Return the cells that are not zero, with weights unless they all are 1."""
        entries = cls(rows, columns, values).where(values != 0)
        return entries._replace(weights=None) if np.all(entries.weights == 1) else entries

    def where(self, kept: Array) -> Self:
        """Return the entries that the mask keeps."""
        if kept.all():
            return self
        weights = None if self.weights is None else self.weights[kept]
        return type(self)(self.rows[kept], self.columns[kept], weights)

    def is_symmetric(self, size: int) -> bool:
        """Return whether the square matrix of this size equals its transpose."""
        if np.sum(self.rows < self.columns) != np.sum(self.rows > self.columns):
            return False
        from scipy.sparse import csr_array  # Slow to import.

        weights = np.ones(len(self.rows), np.float32) if self.weights is None else self.weights
        matrix = csr_array((weights, (self.rows, self.columns)), shape=(size, size))
        mirror = matrix.T.tocsr()
        return (
            np.array_equal(matrix.indptr, mirror.indptr)
            and np.array_equal(matrix.indices, mirror.indices)
            and np.allclose(matrix.data, mirror.data, rtol=SYMMETRY_TOLERANCE, atol=0)
        )


def one_sided_graph(entries: Entries, ids: pa.Array, otherwise: bool | None) -> PropertyGraph:
    """Return the graph of a square matrix.

    A symmetric matrix is undirected, and gives each link once. `otherwise` says whether any other
    matrix is directed.
    """
    directed = otherwise
    if entries.is_symmetric(len(ids)):
        entries, directed = entries.where(entries.rows <= entries.columns), False
    return _graph(entries, ids, directed, bipartite=False)


def two_sided_graph(entries: Entries, row_ids: pa.Array, column_ids: pa.Array) -> PropertyGraph:
    """Return the graph of a matrix whose rows and columns are two kinds of node."""
    shifted = entries._replace(columns=entries.columns + len(row_ids))
    return _graph(shifted, pa.concat_arrays([row_ids, column_ids]), None, bipartite=True)


def _graph(
    entries: Entries, ids: pa.Array, directed: bool | None, bipartite: bool
) -> PropertyGraph:
    graph = PropertyGraph(
        ids, entries.rows, entries.columns, directed=directed, bipartite=bipartite
    )
    if entries.weights is not None:
        graph.edge_attributes["weight"] = entries.weights
    return graph


def has_two_sides(shape: tuple[int, int], bipartite: bool | None) -> bool:
    """Return whether a matrix without labels has two sides, given the option `bipartite`."""
    return shape[0] != shape[1] if bipartite is None else bipartite
