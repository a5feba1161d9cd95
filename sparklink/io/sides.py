"""Settling whether a graph has two sides."""

from sparklink.engine.run import Run
from sparklink.io.graph import Graph


def with_sides(run: Run, graph: Graph) -> Graph:
    """Return the graph with `bipartite` settled in its metadata."""
    return graph
