"""Sums over two-hop paths in Spark SQL, term for term as `sparklink.scores.two_hop` takes them.

A path runs from the source `u` through the middle `z`, a common neighbour, to the target `v`. Its
term is its weight over the middle's damping (see `two_hop.path_sums`). In fixed point the term is
multiplied by the source's scale and rounded up (see `two_hop.arithmetic`).
"""

import math

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparklink.scores.forms import divide
from sparklink.scores.join.frames import aggregate_value, ordered_sum, stored
from sparklink.scores.join.graph import JoinGraph
from sparklink.scores.join.hops import Hops
from sparklink.scores.two_hop.arithmetic import (
    FIXED_POINT,
    Arithmetic,
    arithmetic_for,
    fixed_point_scale,
    unweighted_scale,
)
from sparklink.scores.two_hop.explain import EXPLAINING_NEIGHBORS


class JoinPathSums:
    """The sums over these hops, in the arithmetic that the broadcast plan would choose.

    first_hops    u, z, first_weight, damping, scale
    sources       u, out_size, scale
    """

    def __init__(self, graph: JoinGraph, hops: Hops) -> None:
        self.graph = graph
        self.hops = hops
        first_hops = hops.first.join(hops.middles, "z", "inner")
        sources = hops.sources
        if hops.weighted:
            sources = self._with_largest_sums(sources, first_hops)
            self.arithmetic = self._weighted_arithmetic(sources, hops.middles)
            scale = F.lit(1.0)
        else:
            self.arithmetic = FIXED_POINT
            longest_row = aggregate_value(sources, F.max("hop_count"), 0)
            smallest_damping = aggregate_value(hops.middles, F.min("damping"), math.inf)
            scale = F.lit(unweighted_scale(int(longest_row), smallest_damping))
        if hops.weighted and self.arithmetic.is_fixed_point:
            scale = fixed_point_scale(F.coalesce("largest_sum", F.lit(1.0)), F)
            first_hops = first_hops.join(sources.select("u", scale.alias("scale")), "u", "inner")
        else:
            first_hops = first_hops.withColumn("scale", scale)
        self.first_hops = first_hops
        self.sources = sources.select("u", "out_size", scale.alias("scale"))

    def score_pairs(self, pairs: DataFrame) -> DataFrame:
        """Return `u`, `v` and `score` for these distinct pairs."""
        if self.hops.channel_weights:
            scores = self._channel_scores(pairs)
        else:
            scores = self._plain_scores(pairs)
        if self.hops.bonus is None:
            return scores
        score = F.col("score") + F.coalesce("bonus", F.lit(0.0))
        scores = scores.join(self.hops.bonus, ["u", "v"], "left")
        return scores.select("u", "v", score.alias("score"))

    def explain(self, pairs: DataFrame) -> DataFrame:
        """Return `u`, `v` and `via`, the ids of the common neighbours that add most to a pair."""
        vertex = F.expr(f"z div {self.hops.channel_count}").alias("vertex")
        neighbors = self._paths_between(pairs).groupBy("u", "v", vertex).agg(self._total())
        ids = self.graph.nodes.select("vertex", "id")
        neighbors = neighbors.where(F.col("total") > 0).join(ids, "vertex", "inner")
        best_first = F.sort_array(F.collect_list(F.struct(-F.col("total"), "vertex", "id")))
        via = F.slice(best_first, 1, EXPLAINING_NEIGHBORS)["id"]
        return neighbors.groupBy("u", "v").agg(via.alias("via"))

    def _channel_scores(self, pairs: DataFrame) -> DataFrame:
        """Return the pairs' scores, bonus aside, as `score_of_totals` mixes the channels."""
        channel = (F.col("z") % self.hops.channel_count).cast("int").alias("channel")
        totals = self._paths_between(pairs).groupBy("u", "v", channel).agg(self._total())
        weight = F.lit(list(self.hops.channel_weights))[F.col("channel")]
        saturated = F.col("total") / (F.col("scale") + F.col("total"))
        score = ordered_sum(weight * saturated, by=F.col("channel")).alias("score")
        scores = totals.join(self.sources, "u", "inner").groupBy("u", "v").agg(score)
        return pairs.join(scores, ["u", "v"], "left").fillna(0, ["score"])

    def _plain_scores(self, pairs: DataFrame) -> DataFrame:
        """Return the pairs' scores, bonus aside, when there are no channels."""
        totals = self._paths_between(pairs).groupBy("u", "v").agg(self._total())
        pairs = pairs.join(totals, ["u", "v"], "left").fillna(0, ["total"])
        pairs = pairs.join(self.sources, "u", "inner")
        score = F.col("total") / F.col("scale")
        if self.hops.has_divisor:
            pairs = pairs.join(self.graph.target_sizes, "v", "inner")
            low = F.least("out_size", "in_size")
            high = F.greatest("out_size", "in_size")
            divided = divide(self.hops.divisor, F.least(score, low), low, high, F.sqrt(low * high))
            score = F.when(F.col("total") > 0, divided).otherwise(0.0)
        return pairs.select("u", "v", score.alias("score"))

    def _total(self) -> Column:
        """Return `total`, the aggregate of a group of paths' terms."""
        term = F.col("term")
        total = F.sum(term) if self.arithmetic.is_fixed_point else ordered_sum(term, by=F.col("z"))
        return total.alias("total")

    def _paths_between(self, pairs: DataFrame) -> DataFrame:
        """Return `u`, `v`, `z` and `term` for each two-hop path between the distinct pairs."""
        first, second = self.first_hops, self.hops.second
        # Each pair starts from its end of lower degree, which is the lower vertex.
        is_upward = F.col("u") < F.col("v")
        from_u = pairs.where(is_upward).join(first, "u", "inner").join(second, ["z", "v"], "inner")
        from_v = pairs.where(~is_upward).join(second, "v", "inner").join(first, ["u", "z"], "inner")
        weight = self._path_weight(F.col("second_weight"))
        if self.arithmetic.is_fixed_point:
            term = F.ceil(F.col("scale") / F.col("damping") * weight)
        else:
            term = weight / F.col("damping")
        return from_u.unionByName(from_v).select("u", "v", "z", term.alias("term"))

    def _path_weight(self, second_weight: Column) -> Column:
        first_weight = F.col("first_weight")
        return (
            F.least(first_weight, second_weight)
            if self.hops.overlap
            else first_weight * second_weight
        )

    def _with_largest_sums(self, sources: DataFrame, first_hops: DataFrame) -> DataFrame:
        """Add `largest_sum`, a bound on each source's totals, which is null if it has no path."""
        heaviest = self.hops.second.groupBy("z").agg(F.max("second_weight").alias("heaviest"))
        largest_term = F.max(self._path_weight(F.col("heaviest")) / F.col("damping"))
        terms = first_hops.join(heaviest, "z", "inner").groupBy("u").agg(largest_term.alias("term"))
        sources = sources.join(terms.where(F.col("term") > 0), "u", "left")
        largest_sum = (F.col("term") * F.col("hop_count")).alias("largest_sum")
        return stored(self.graph.run, sources.select("u", "out_size", largest_sum))

    def _weighted_arithmetic(self, sources: DataFrame, middles: DataFrame) -> Arithmetic:
        weighty_hops = self.hops.second.where(F.col("second_weight") > 0)
        lightest = aggregate_value(weighty_hops, F.min("second_weight"), math.inf)
        return arithmetic_for(
            lightest_path=lightest if self.hops.overlap else lightest * lightest,
            largest_damping=aggregate_value(middles, F.max("damping"), 0),
            largest_sum=aggregate_value(sources, F.max("largest_sum"), 0),
        )
