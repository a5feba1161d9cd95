"""The join plan's counterpart of a predictor, with one class for each kind of form."""

from abc import ABC, abstractmethod
from functools import cached_property

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from sparklink.scores.forms import (
    NeighborhoodForm,
    PopularityForm,
    RandomForm,
    combine,
    random_score,
)
from sparklink.scores.join.batch import Batch, Quota
from sparklink.scores.join.blocks import BlockRanker
from sparklink.scores.join.frames import aggregate_value, numbered, stored
from sparklink.scores.join.graph import JoinGraph
from sparklink.scores.join.hops import Hops, neighborhood_hops
from sparklink.scores.join.path_sums import JoinPathSums
from sparklink.scores.predictor import ScoreParameters
from sparklink.scores.registry import Score


class JoinScore(ABC):
    """Scores pairs of vertices, which are the columns `u` and `v`."""

    graph: JoinGraph
    entry_cost = 1  # how many times an entry counts in the size of a block

    @abstractmethod
    def score_pairs(self, pairs: DataFrame) -> DataFrame:
        """Return `u`, `v` and `score` for these distinct pairs."""

    @abstractmethod
    def best_links(self, batch: Batch, quota: Quota) -> DataFrame:
        """Return `u`, `v`, `score` and `rank` for each source's best new links that score above 0.

        For a pooled quota, return any new links that include the best, with any `rank`.
        """

    def shuffled_entries(self, sources: DataFrame | None) -> int:
        """Return how many entries of paths are shuffled to rank these sources, or all for None."""
        return 0


class TwoHopJoinScore(JoinScore):
    """A sum over two-hop paths, which a kernel ranks on each block of the sources."""

    def __init__(self, graph: JoinGraph, hops: Hops) -> None:
        self.graph = graph
        self.paths = JoinPathSums(graph, hops)
        self.ranker = BlockRanker(self.paths)
        self.entry_cost = self.ranker.entry_cost

    def score_pairs(self, pairs: DataFrame) -> DataFrame:
        return self.paths.score_pairs(pairs)

    def best_links(self, batch: Batch, quota: Quota) -> DataFrame:
        return self.ranker.best_links(batch, quota)

    def shuffled_entries(self, sources: DataFrame | None) -> int:
        return self.ranker.shuffled_entries(sources)


class PopularityJoinScore(JoinScore):
    """A score of the ends' degrees, whose candidates are the targets of highest in-degree."""

    def __init__(self, graph: JoinGraph, form: PopularityForm) -> None:
        self.graph = graph
        self.form = form
        self.common = neighborhood_sums(graph, NeighborhoodForm()) if form.common else None

    def score_pairs(self, pairs: DataFrame) -> DataFrame:
        common = F.lit(0.0)
        if self.common:
            pairs = self.common.score_pairs(pairs)
            common = F.col("score")
        source_sizes = self.graph.nodes.select(F.col("vertex").alias("u"), "out_size")
        pairs = pairs.join(source_sizes, "u", "inner").join(self.graph.target_sizes, "v", "inner")
        score = combine(self.form, common, F.col("out_size"), F.col("in_size"))
        return pairs.select("u", "v", score.alias("score"))

    def best_links(self, batch: Batch, quota: Quota) -> DataFrame:
        graph = self.graph
        targets = numbered(
            graph.run, graph.target_sizes, "v_position", F.asc("in_size"), F.asc("v")
        )
        ranks = _needed_ranks(graph, batch, quota, self._path_counts if self.common else None)
        positions = ranks.select("u", (graph.node_count - F.col("rank")).alias("v_position"))
        return _best_at(self, positions, targets, batch, quota)

    def shuffled_entries(self, sources: DataFrame | None) -> int:
        if not self.common:
            return 0
        counts = self._path_counts
        if sources is not None:
            counts = counts.join(sources, "u", "semi")
        return int(aggregate_value(counts, F.sum("paths"), 0))

    @cached_property
    def _path_counts(self) -> DataFrame:
        """`u` and `paths`, the number of two-hop paths from it."""
        middles = self.graph.nodes.select(F.col("vertex").alias("v"), "out_degree")
        first_hops = self.graph.arcs.join(middles, "v", "inner")
        counts = first_hops.groupBy("u").agg(F.sum("out_degree").alias("paths"))
        return stored(self.graph.run, counts)


class RandomJoinScore(JoinScore):
    """The random score, from the same shuffle of the nodes as under the broadcast plan."""

    def __init__(self, graph: JoinGraph, seed: int) -> None:
        self.graph = graph
        shuffle = F.xxhash64(F.col("node") + (seed << 32))
        shuffled = numbered(graph.run, graph.nodes, "position", shuffle)
        self.sources = shuffled.selectExpr("vertex AS u", "position AS u_position")
        self.targets = shuffled.selectExpr("vertex AS v", "position AS v_position")

    def score_pairs(self, pairs: DataFrame) -> DataFrame:
        pairs = pairs.join(self.sources, "u", "inner").join(self.targets, "v", "inner")
        score = random_score(F.col("u_position"), F.col("v_position"), self.graph.node_count)
        return pairs.select("u", "v", score.alias("score"))

    def best_links(self, batch: Batch, quota: Quota) -> DataFrame:
        node_count = self.graph.node_count
        ranks = _needed_ranks(self.graph, batch, quota).join(self.sources, "u", "inner")
        # This inverts `random_score`: it is the position of the source's target of that rank.
        position = F.pmod(-F.col("rank") - F.col("u_position"), F.lit(node_count))
        positions = ranks.select("u", position.alias("v_position"))
        return _best_at(self, positions, self.targets, batch, quota)


def join_score(graph: JoinGraph, score: Score, parameters: ScoreParameters) -> JoinScore:
    """Return a declared score under the join plan, given the graph in its `join_view`."""
    if score.merged_hops:
        return TwoHopJoinScore(graph, score.merged_hops(graph, parameters))
    if isinstance(score.form, NeighborhoodForm):
        return TwoHopJoinScore(graph, neighborhood_hops(graph, score.form))
    if isinstance(score.form, PopularityForm):
        return PopularityJoinScore(graph, score.form)
    assert isinstance(score.form, RandomForm)
    return RandomJoinScore(graph, parameters.seed)


def neighborhood_sums(graph: JoinGraph, form: NeighborhoodForm) -> JoinPathSums:
    """Return the path sums of a neighbourhood score."""
    return JoinPathSums(graph, neighborhood_hops(graph, form))


def best_first() -> list[Column]:
    """Return the order of a ranking, which breaks ties as `scores.heap` does."""
    return [F.desc("score"), F.desc("v"), F.desc("u")]


def with_rank(links: DataFrame, within: Column) -> DataFrame:
    """Add `rank`, each link's place among those that have the same value of `within`."""
    window = Window.partitionBy(within).orderBy(*best_first())
    return links.withColumn("rank", F.row_number().over(window))


def _needed_ranks(
    graph: JoinGraph, batch: Batch, quota: Quota, path_counts: DataFrame | None = None
) -> DataFrame:
    """Return `u` and `rank`, from 1 to as far down its targets as a source's best can be.

    That is the quota, plus one for each target that may have to be passed over: the source itself,
    its known links, and at most one for each two-hop path, if a common neighbour lowers a score.
    """
    sources = batch.of(graph.nodes.select(F.col("vertex").alias("u")))
    sources = sources.join(batch.of(graph.known_links).groupBy("u").count(), "u", "left")
    needed = F.coalesce("count", F.lit(0)) + quota.length + 1
    if path_counts is not None:
        sources = sources.join(path_counts, "u", "left")
        needed += F.coalesce("paths", F.lit(0))
    ranks = F.sequence(F.lit(1).cast("long"), F.least(needed, F.lit(graph.node_count)))
    return sources.select("u", F.explode(ranks).alias("rank"))


def _best_at(
    score: JoinScore, positions: DataFrame, targets: DataFrame, batch: Batch, quota: Quota
) -> DataFrame:
    """Return `best_links`, from the pairs of each `u` with the target at its `v_position`."""
    pairs = positions.join(targets, "v_position", "inner").select("u", "v")
    pairs = pairs.where(F.col("u") != F.col("v"))
    new_links = pairs.join(batch.of(score.graph.known_links), ["u", "v"], "anti")
    links = score.score_pairs(new_links).where(F.col("score") > 0)
    if quota.pooled:
        return links.withColumn("rank", F.lit(0))
    return with_rank(links, within=F.col("u")).where(F.col("rank") <= quota.length)
