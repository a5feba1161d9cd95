"""`ingest` and `stats`."""

from dataclasses import replace
from typing import Any, Unpack

from pyspark.sql import functions as F

from sparklink.adjacency.index import index_fits, with_index
from sparklink.api.inputs import Common, Job, start
from sparklink.graph import Graph
from sparklink.io.output import PathName
from sparklink.io.sources import GraphSource
from sparklink.io.store import store
from sparklink.io.times import show_time
from sparklink.runtime.progress import log


def ingest(inputs: GraphSource, out: PathName | None = None, **options: Unpack[Common]) -> Graph:
    """Read raw input into a stored graph, which other verbs open at once.

    Without `out`, the graph lasts as long as the Spark session.
    """
    with start(inputs, out, options, Common) as job:
        run, graph = job.run, job.graph
        if index_fits(run, graph):
            graph = with_index(run, graph)
        else:
            graph = replace(graph, tables=graph.tables | {"vertices": run.save(graph.vertices)})
        stored = store(run, graph, job.destination)
        if out is not None:
            nodes = run.count(stored.tables["vertices"])
            log.info(
                "Stored %s nodes and %s rows in %s.", f"{nodes:,}", f"{graph.facts.rows:,}", out
            )
        return stored


def stats(graph: GraphSource, **options: Unpack[Common]) -> dict[str, Any]:
    """Counts of a graph. `links` are distinct unordered pairs, without self-loops."""
    with start(graph, None, options, Common) as job:
        return summary(job)


def summary(job: Job) -> dict[str, Any]:
    graph, facts = job.graph, job.graph.facts
    if index_fits(job.run, graph):
        nodes, links = len(job.index.names), len(job.index.events.pairs[0])
    else:
        pairs = graph.edges.where("src != dst").select(
            F.least("src", "dst"), F.greatest("src", "dst")
        )
        nodes, links = graph.vertices.count(), pairs.distinct().count()
    span = {"first_time": facts.first_time, "last_time": facts.last_time}
    return {
        "nodes": nodes,
        "links": links,
        "self_loops": facts.self_loops,
        "rows": facts.rows,
        "total_weight": round(facts.total_weight, 6),
        "layers": len(facts.layers),
        "layer_names": facts.layers,
        "papers": facts.papers,
        "authorships": facts.authorships,
        "aliases": facts.aliases,
        "skipped_rows": facts.skipped_rows,
        **{
            name: time if time is None else show_time(time, facts.in_years)
            for name, time in span.items()
        },
    }
