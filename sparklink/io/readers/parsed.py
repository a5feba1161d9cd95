"""A graph that a library has read whole, or that the user has given as an object."""

from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class ParsedGraph:
    """The links and nodes of a graph in memory.

    Attributes:
        format: The name of the file format, or of the library that the object is from.
        edges: The columns `src` and `dst`, of int64 or text, and any of `weight`, `time` and
            `layer`. These are checked and converted like the cells of any table, so a time may
            still be text.
        nodes: The column `id`, of the ends' type, and float64 attributes. It lists the nodes
            without links too. A two-sided graph has none, because an id does not say its side.
        directed: What the format declares, or None if it declares nothing.
        bipartite: Likewise. If it is True, `src` is one side and `dst` the other.
    """

    format: str
    edges: pa.Table
    nodes: pa.Table | None = None
    directed: bool | None = None
    bipartite: bool | None = None
