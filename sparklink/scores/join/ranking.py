"""Ranking under the join plan. Sources go in batches, so that no shuffle outgrows the disks."""

import math
from collections.abc import Iterator
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.engine.progress import log, step
from sparklink.engine.storage_path import StoragePath
from sparklink.scores.join.batch import Batch, Quota
from sparklink.scores.join.frames import stored
from sparklink.scores.join.graph import JoinGraph
from sparklink.scores.join.scores import (
    JoinScore,
    TwoHopJoinScore,
    best_first,
    neighborhood_sums,
    with_rank,
)
from sparklink.scores.ranking import RankingRequest, choose_explainer

# A batch shuffles about this many entries at most for each slot, which runs one task at a time.
ENTRIES_PER_SLOT = 60_000_000
ENTRIES_PER_BLOCK = 4_000_000  # A block gets fewer if a slot would otherwise be idle.


def rank_links_by_joins(
    score: JoinScore, sources: DataFrame | None, request: RankingRequest
) -> StoragePath:
    """Return a table of the best new links of these sources `u`, or of all nodes for None."""
    graph, run = score.graph, score.graph.run
    if sources is not None:
        sources = stored(run, sources)
    quota = _quota(graph, request, has_all_nodes=sources is None)
    tables = []
    for batch in _batches(score, sources):
        links = score.best_links(batch, quota)
        if request.pooled:
            links = _each_pair_once(graph, links, sources)
            links = links.orderBy(*best_first()).limit(request.length)
        tables.append(run.save(links))
        run.free_shuffles()

    links = run.frame(run.concatenate(tables))
    if request.pooled:
        links = with_rank(links.orderBy(*best_first()).limit(request.length), within=F.lit(0))
    if request.explain:
        own_sums = score.paths if isinstance(score, TwoHopJoinScore) else None
        explainer = choose_explainer(own_sums, partial(neighborhood_sums, graph))
        links = links.join(explainer.explain(links.select("u", "v")), ["u", "v"], "left")
        links = links.withColumn("via", F.coalesce("via", F.array()))
    with step("Looking up ids"):
        return run.save(_result(graph, links, request, has_all_nodes=sources is None))


def _quota(graph: JoinGraph, request: RankingRequest, has_all_nodes: bool) -> Quota:
    """Return the links to ask for, so that enough are left after `_each_pair_once`."""
    if not request.pooled or graph.options.directed:
        return Quota(request.length, request.pooled, upward=False)
    if has_all_nodes:
        return Quota(request.length, pooled=True, upward=True)
    # Among some sources only, a pair can turn up from both its ends, so twice as many are needed.
    return Quota(2 * request.length, pooled=True, upward=False)


def _batches(score: JoinScore, sources: DataFrame | None) -> Iterator[Batch]:
    """Yield the sources in batches that shuffle about equally much."""
    slots = score.graph.run.slots
    with step("Measuring the shuffle"):
        entry_count = score.shuffled_entries(sources)
    batch_count = max(math.ceil(entry_count / (ENTRIES_PER_SLOT * slots)), 1)
    block_count = max(entry_count * score.entry_cost // batch_count // ENTRIES_PER_BLOCK, slots)
    log.info(
        "The join plan shuffles up to %s entries, in %s batches.",
        f"{entry_count:,}",
        f"{batch_count:,}",
    )
    for number in range(batch_count):
        with step(f"Ranking batch {number + 1} of {batch_count}"):
            yield Batch(sources, number, batch_count, block_count)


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
