"""`stats`."""

from typing import Any, NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.api.job import Job, open_job
from sparklink.api.options.graphs import StatsOptions
from sparklink.api.verb import verb
from sparklink.index.events import Events
from sparklink.index.graph_index import index_fits
from sparklink.index.sorted_arrays import sorted_unique
from sparklink.io.ends import open_ends
from sparklink.io.times import show_time


class _Counts(NamedTuple):
    """The counts that a graph's metadata lacks. Those that its kind does not have are None."""

    nodes: int
    links: int
    negative_links: int
    reciprocity: float | None = None
    src_nodes: int | None = None
    dst_nodes: int | None = None


@verb(StatsOptions)
def stats(options: StatsOptions) -> dict[str, Any]:
    """Count a graph's nodes, links, layers and papers, and say what kind of graph it is.

    Returns:
        The counts by name. `links` are distinct pairs without self-loops, which are ordered if the
        graph is `directed` or `bipartite`, and `negative_links` are those with a negative event.
        `rows` and `self_loops` count rows of the input. `reciprocity` is the share of a directed
        graph's links that are returned, and `src_nodes` and `dst_nodes` count the two sides.

    Example:
        >>> rows = [("ana", "bo"), ("bo", "ana"), ("cy", "cy")]
        >>> counts = sparklink.stats(spark.createDataFrame(rows, "src string, dst string"))
        >>> counts["nodes"], counts["links"], counts["self_loops"], counts["rows"]
        (3, 1, 1, 3)
    """
    with open_job(options.graph, None, options) as job:
        return graph_stats(job)


def graph_stats(job: Job) -> dict[str, Any]:
    """Return what `stats` gives for the job's graph."""
    metadata = job.graph.metadata
    if metadata.bipartite:
        counts = _count_two_sides(job)
    elif index_fits(job.run, job.graph):
        counts = _count_in_index(job)
    else:
        counts = _count_in_spark(job)

    def shown(time: float | None) -> str | None:
        form = metadata.schema and metadata.schema.time
        is_dated = bool(form and form.is_dated)
        return None if time is None else show_time(time, metadata.in_years, is_dated)

    return {
        "nodes": counts.nodes,
        "src_nodes": counts.src_nodes,
        "dst_nodes": counts.dst_nodes,
        "links": counts.links,
        "negative_links": counts.negative_links,
        "directed": metadata.directed,
        "reciprocity": counts.reciprocity,
        "bipartite": metadata.bipartite,
        "self_loops": metadata.self_loops,
        "rows": metadata.rows,
        "total_weight": round(metadata.total_weight, 6),
        "layers": len(metadata.layers),
        "layer_names": metadata.layers,
        "papers": metadata.papers,
        "authorships": metadata.authorships,
        "aliases": metadata.aliases,
        "disambiguation_pages": metadata.disambiguation_pages,
        "withdrawn_papers": metadata.withdrawn_papers,
        "skipped_rows": metadata.skipped_rows,
        "first_time": shown(metadata.first_time),
        "last_time": shown(metadata.last_time),
    }


def _count_two_sides(job: Job) -> _Counts:
    ends = open_ends(job.run, job.graph)
    src_nodes, dst_nodes = ends.id_count("src"), ends.id_count("dst")
    return _Counts(
        nodes=src_nodes + dst_nodes,
        links=ends.link_count(),
        negative_links=job.graph.metadata.negative_rows and ends.link_count(negative_only=True),
        src_nodes=src_nodes,
        dst_nodes=dst_nodes,
    )


def _count_in_index(job: Job) -> _Counts:
    metadata = job.graph.metadata
    events = job.index.events

    def link_count(events: Events) -> int:
        keys = sorted_unique(events.keys(directed=True)) if metadata.directed else events.pairs.keys
        return len(keys)

    links = link_count(events)
    return _Counts(
        nodes=len(job.index.ids),
        links=links,
        negative_links=metadata.negative_rows and link_count(events.take(events.weights() < 0)),
        reciprocity=_reciprocity(links, len(events.pairs.keys)) if metadata.directed else None,
    )


def _count_in_spark(job: Job) -> _Counts:
    metadata = job.graph.metadata
    events = job.graph.edges.where("src != dst")

    def link_count(events: DataFrame, directed: bool = metadata.directed) -> int:
        unordered = events.select(F.least("src", "dst"), F.greatest("src", "dst"))
        return (events.select("src", "dst") if directed else unordered).distinct().count()

    links = link_count(events)
    return _Counts(
        nodes=job.graph.vertices.count(),
        links=links,
        negative_links=metadata.negative_rows and link_count(events.where("weight < 0")),
        reciprocity=_reciprocity(links, link_count(events, False)) if metadata.directed else None,
    )


def _reciprocity(directed_links: int, unordered_pairs: int) -> float | None:
    """Return the share of the links whose reverse is a link too, or None if there are no links."""
    mutual_pairs = directed_links - unordered_pairs
    return 2 * mutual_pairs / directed_links if directed_links else None
