"""Ranking under the join plan. Sources go in batches, so that no shuffle outgrows the disks."""

import math
from collections.abc import Iterator
from functools import partial

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from sparklink.engine.progress import log, step
from sparklink.engine.storage_path import StoragePath
from sparklink.scores.join.frames import aggregate_value, stored
from sparklink.scores.join.graph import JoinGraph
from sparklink.scores.join.path_sums import JoinPathSums
from sparklink.scores.join.scores import Batch, JoinScore, NeighborhoodJoinScore
from sparklink.scores.ranking import RankingRequest, choose_explainer

# A batch has about this many two-hop paths at most for each slot, which runs one task at a time.
PATHS_PER_SLOT = 40_000_000
PATHS_PER_TASK = 2_000_000  # A task gets fewer if a slot would otherwise be idle.


def rank_links_by_joins(
    score: JoinScore, sources: DataFrame | None, request: RankingRequest
) -> StoragePath:
    """Return a table of the best new links of these sources `u`, or of all nodes for None."""
    graph, run = score.graph, score.graph.run
    tables = []
    for batch in _batches(score, sources):
        links = score.candidates(batch, request.length).where(F.col("score") > 0)
        if request.pooled:
            links = _each_pair_once(graph, links, sources)
            links = links.orderBy(*_best_first()).limit(request.length)
        else:
            links = _with_rank(links, within=F.col("u")).where(F.col("rank") <= request.length)
        tables.append(run.save(links))
        run.free_shuffles()

    links = run.frame(run.concatenate(tables))
    if request.pooled:
        links = _with_rank(links.orderBy(*_best_first()).limit(request.length), within=F.lit(0))
    if request.explain:
        own_sums = score.paths if isinstance(score, NeighborhoodJoinScore) else None
        explainer = choose_explainer(own_sums, partial(JoinPathSums, graph))
        links = links.join(explainer.explain(links.select("u", "v")), ["u", "v"], "left")
        links = links.withColumn("via", F.coalesce("via", F.array()))
    return run.save(_result(graph, links, request, has_all_nodes=sources is None))


def _best_first() -> list[Column]:
    """Return the order of a ranking, which breaks ties as `scores.heap` does."""
    return [F.desc("score"), F.desc("v"), F.desc("u")]


def _with_rank(links: DataFrame, within: Column) -> DataFrame:
    window = Window.partitionBy(within).orderBy(*_best_first())
    return links.withColumn("rank", F.row_number().over(window))


def _batches(score: JoinScore, sources: DataFrame | None) -> Iterator[Batch]:
    """Yield the sources in batches of about equally many two-hop paths."""
    graph, run = score.graph, score.graph.run
    if sources is None:
        sources = graph.nodes.select(F.col("vertex").alias("u"))
    if score.reads_paths:
        sources = stored(run, sources.join(_path_counts(graph), "u", "left").fillna(0))
    else:
        sources = sources.withColumn("paths", F.lit(0))
    path_count = int(aggregate_value(sources, F.sum("paths"), 0))
    batch_count = max(math.ceil(path_count / (PATHS_PER_SLOT * run.slots)), 1)
    task_count = max(path_count // batch_count // PATHS_PER_TASK, run.slots)
    log.info(
        "The join plan walks %s two-hop paths, in %s batches.",
        f"{path_count:,}",
        f"{batch_count:,}",
    )
    for number in range(batch_count):
        with step(f"Ranking batch {number + 1} of {batch_count}"):
            members = sources.where(F.col("u") % batch_count == number)
            yield Batch(members, graph.known_links.join(members, "u", "semi"), task_count)


def _path_counts(graph: JoinGraph) -> DataFrame:
    """Return `u` and `paths`, the number of two-hop paths from it."""
    middles = graph.nodes.select(F.col("vertex").alias("v"), "out_degree")
    first_hops = graph.arcs.join(middles, "v", "inner")
    return first_hops.groupBy("u").agg(F.sum("out_degree").alias("paths"))


def _each_pair_once(graph: JoinGraph, links: DataFrame, sources: DataFrame | None) -> DataFrame:
    """Keep an undirected pair of two sources only from its lower vertex."""
    if graph.options.directed:
        return links
    is_upward = F.col("v") > F.col("u")
    if sources is None:
        return links.where(is_upward)
    downward = links.where(~is_upward).join(sources.select(F.col("u").alias("v")), "v", "anti")
    return links.where(is_upward).unionByName(downward)


def _result(
    graph: JoinGraph, links: DataFrame, request: RankingRequest, has_all_nodes: bool
) -> DataFrame:
    """Return the links in the user's ids, in the columns and the order of the result."""
    for vertex, end in (("u", "src"), ("v", "dst")):
        nodes = graph.nodes.select(F.col("vertex").alias(vertex), F.struct("node", "id").alias(end))
        links = links.join(nodes, vertex, "inner")
    if request.pooled and has_all_nodes and not graph.options.directed:
        # Neither end is the source in particular, so the lower id comes first.
        links = links.withColumns({"src": F.least("src", "dst"), "dst": F.greatest("src", "dst")})
    links = links.orderBy("rank") if request.pooled else links.orderBy("src.node", "rank")
    columns = ["score", "rank", "via"] if request.explain else ["score", "rank"]
    return links.select(F.col("src.id").alias("src"), F.col("dst.id").alias("dst"), *columns)
