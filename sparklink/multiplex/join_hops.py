"""A multiplex score under the join plan: the counterpart of `multiplex.path_sums`."""

from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.engine.jit import Array
from sparklink.multiplex.forms import HopWeight, MultiplexForm
from sparklink.multiplex.join_betweenness import scaled_similarity
from sparklink.multiplex.join_layers import JoinLayers, of_layer
from sparklink.scores.forms import Damping
from sparklink.scores.join.frames import ordered_sum, stored
from sparklink.scores.join.graph import JoinGraph
from sparklink.scores.join.hops import Hops
from sparklink.scores.predictor import ScoreParameters


def multiplex_hops(form: MultiplexForm, graph: JoinGraph, parameters: ScoreParameters) -> Hops:
    """Return the hops of the score that has this form, given the view of all layers merged."""
    layers = JoinLayers(graph)
    similarity = partial(scaled_similarity, layers, parameters.seed)
    weights = form.layer_weights(
        layers.names, layers.target, parameters, layers.likelihood, similarity
    )
    if form.within_layers:
        hops = _within_layers(layers, form.within_layers, weights)
    elif form.across_layers:
        hops = _across_layers(layers, form.across_layers, weights)
    else:
        hops = _undamped(graph, graph.arcs.limit(0), weighted=False)
    if form.counts_links:
        hops = replace(hops, bonus=_links_in_other_layers(layers, weights))
    return hops


def _within_layers(layers: JoinLayers, damping_of: Damping, weights: Array) -> Hops:
    """Return the hops within each layer, with a channel for each layer."""
    arcs = layers.scored_arcs
    weight = F.sqrt("weight")
    first = arcs.select("u", layers.middle("v").alias("z"), weight.alias("first_weight"))
    middles = layers.middles.where(of_layer(weights) > 0)
    middles = middles.select("z", damping_of(F.col("size"), F).alias("damping"))
    return Hops(
        first=first,
        second=arcs.select(layers.middle("u").alias("z"), "v", weight.alias("second_weight")),
        middles=middles.where(F.col("damping") > 0),
        sources=_sources(layers.graph, first),
        weighted=layers.graph.options.weighted,
        channel_weights=tuple(weights.tolist()),
    )


def _across_layers(layers: JoinLayers, hop_weight: HopWeight, weights: Array) -> Hops:
    """Return the hops of all layers together."""
    graph = layers.graph
    mean_degrees = 2 * layers.link_counts / graph.node_count
    weight = hop_weight(of_layer(weights), of_layer(mean_degrees), F.col("degree"), F)
    middles = layers.middles.where((F.col("degree") > 1) & (of_layer(weights) > 0))
    arcs = layers.arcs.select("u", "v", layers.middle("v").alias("z"))
    arcs = arcs.join(middles.select("z", weight.alias("weight")), "z", "inner")
    merged = arcs.groupBy("u", "v").agg(ordered_sum(F.col("weight")).alias("weight"))
    return _undamped(graph, stored(graph.run, merged), weighted=True)


def _undamped(graph: JoinGraph, arcs: DataFrame, weighted: bool) -> Hops:
    """Return the hops of the paths on which both ends have one of these arcs to the middle."""
    first = arcs.selectExpr("u", "v AS z", "weight AS first_weight")
    return Hops(
        first=first,
        second=arcs.selectExpr("v AS z", "u AS v", "weight AS second_weight"),
        middles=graph.nodes.select(F.col("vertex").alias("z"), F.lit(1.0).alias("damping")),
        sources=_sources(graph, first),
        weighted=weighted,
    )


def _sources(graph: JoinGraph, first_hops: DataFrame) -> DataFrame:
    """Return `Hops.sources` for these first hops."""
    counts = first_hops.groupBy("u").agg(F.count("*").alias("hop_count"))
    sources = graph.nodes.selectExpr("vertex AS u", "out_size").join(counts, "u", "left")
    return stored(graph.run, sources.fillna(0))


def _links_in_other_layers(layers: JoinLayers, weights: Array) -> DataFrame:
    """Return `u`, `v` and `bonus`, the summed weights of the layers but the target that link it."""
    weight = of_layer(weights)
    arcs = layers.scored_arcs.where((F.col("layer") != layers.target) & (weight > 0))
    # These are the orders in which the broadcast plan adds the weights.
    order = None if layers.graph.options.directed else F.col("layer")
    bonus = arcs.groupBy("u", "v").agg(ordered_sum(weight, by=order).alias("bonus"))
    return stored(layers.graph.run, bonus)
