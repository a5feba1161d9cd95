"""Building a graph's table of nodes where no index gives it."""

from dataclasses import replace

import pyarrow as pa

from sparklink.engine.cluster import on_executors
from sparklink.engine.run import Run
from sparklink.io.derived import keep
from sparklink.io.ends import BYTES_PER_ROW
from sparklink.io.graph import Graph
from sparklink.io.schema import ENDS


def with_vertices(run: Run, graph: Graph) -> Graph:
    """Return the graph with its table `vertices`. A stored graph that lacks one gets to keep it."""
    if "vertices" in graph.tables:
        return graph
    size = graph.metadata.rows * BYTES_PER_ROW
    if graph.metadata.bipartite and size <= run.memory() and not on_executors(run, size):
        vertices = run.put(pa.concat_tables([_side(run, graph, end) for end in ENDS]))
    else:
        tables = {name: run.reachable(t) for name, t in graph.tables.items() if name != "index"}
        vertices = run.save(replace(graph, tables=tables).vertices)
    keep(run, graph, {"vertices": vertices})
    return replace(graph, tables=graph.tables | {"vertices": vertices})


def _side(run: Run, graph: Graph, end: str) -> pa.Table:
    ids = run.collect(graph.tables["edges"], [end])[end].unique()
    return pa.table({"id": ids, "side": pa.repeat(end, len(ids))})
