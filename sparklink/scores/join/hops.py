"""A two-hop score laid out as DataFrames, as `two_hop.path_sums.PathSums` lays it out as arrays."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.scores.forms import NO_DIVISOR, Divisor, NeighborhoodForm
from sparklink.scores.join.graph import JoinGraph


@dataclass(frozen=True)
class Hops:
    """The two hops of every path, and how a pair's paths make its score.

    With C channels, the middle z * C + c is vertex z in channel c.
    """

    first: DataFrame  # u, z, first_weight
    second: DataFrame  # z, v, second_weight
    middles: DataFrame  # z, damping; only those whose paths count
    sources: DataFrame  # u, out_size, hop_count; every vertex, with its number of first hops
    weighted: bool  # if not, every weight is 1
    are_arcs: bool = False  # whether both hops are just the graph's arcs
    overlap: bool = False  # whether a path weighs the lesser of its hops, not their product
    divisor: Divisor = NO_DIVISOR
    channel_weights: tuple[float, ...] = ()  # empty if there are no channels
    bonus: DataFrame | None = None  # u, v, bonus; an amount that is added to that pair's score

    @property
    def channel_count(self) -> int:
        return max(len(self.channel_weights), 1)

    @property
    def has_divisor(self) -> bool:
        return self.divisor != NO_DIVISOR


def neighborhood_hops(graph: JoinGraph, form: NeighborhoodForm) -> Hops:
    """Return the hops of a neighbourhood score."""
    weighted = graph.options.weighted
    overlap = form.overlap and weighted
    # With square roots, the product of a path's two hops is the geometric mean of its weights.
    weight = F.col("weight") if overlap else F.sqrt("weight")
    damping = form.damping_for(weighted)(F.col("size"), F)
    middles = graph.nodes.select(F.col("vertex").alias("z"), damping.alias("damping"))
    return Hops(
        first=graph.arcs.select("u", F.col("v").alias("z"), weight.alias("first_weight")),
        second=graph.arcs.select(F.col("u").alias("z"), "v", weight.alias("second_weight")),
        middles=middles.where(F.col("damping") > 0),
        sources=graph.nodes.selectExpr("vertex AS u", "out_size", "out_degree AS hop_count"),
        weighted=weighted,
        are_arcs=True,
        overlap=overlap,
        divisor=form.divisor,
    )
