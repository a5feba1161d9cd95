"""The layers' similarity in betweenness, by joins. It takes the pivots that the index would take.

This is Brandes' algorithm, as in `algorithms.betweenness`, with the searches from all pivots of all
layers advancing together. A *level* has a row for each `pivot` and each middle `z` at one depth
from it, with `paths`, the number of shortest paths between them.
"""

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparklink.engine.jit import Array
from sparklink.engine.progress import step
from sparklink.engine.run import Run
from sparklink.multiplex.join_layers import JoinLayers, of_layer
from sparklink.multiplex.layers import default_pivot_count
from sparklink.scores.join.frames import numbered, stored

KEY = ["z", "pivot"]


def scaled_similarity(layers: JoinLayers, seed: int) -> Array:
    """Return `CentralitySimilarity.scaled` for each layer and the target."""
    has_links = layers.link_counts > 0
    if not has_links[layers.target]:
        return np.zeros(len(layers.names))
    with step("Measuring betweenness"):
        values = _betweenness(layers, seed)
    maxima = values.groupBy("layer").agg(F.max("value").alias("maximum"))
    scaled = values.join(maxima, "layer", "inner").withColumn("value", F.expr("value / maximum"))

    each_layer = F.explode(F.lit(np.flatnonzero(has_links).tolist())).alias("layer")
    in_target = scaled.where(F.col("layer") == layers.target)
    in_target = in_target.select("vertex", F.col("value").alias("target_value"), each_layer)
    in_either = scaled.join(in_target, ["vertex", "layer"], "full").fillna(0)
    differences = in_either.groupBy("layer").agg(F.mean(F.expr("abs(value - target_value)")))
    similarity = has_links.astype(np.float64)
    for layer, difference in differences.collect():
        similarity[layer] -= difference
    return similarity


def _betweenness(layers: JoinLayers, seed: int) -> DataFrame:
    """Return `vertex`, `layer` and `value` wherever a vertex has some betweenness in a layer."""
    graph = layers.graph
    linked_counts = np.zeros(len(layers.names), np.int64)
    for layer, count in layers.middles.groupBy("layer").count().collect():
        linked_counts[layer] = count
    pivot_count = default_pivot_count(layers.link_counts)
    pivots = _pivots(layers, linked_counts, pivot_count, seed)
    sums = _sum_dependencies(graph.run, layers.middle_arcs.drop("weight"), pivots)

    sums = sums.join(layers.middles, "z", "inner")
    linked_per_pivot = np.maximum(linked_counts / pivot_count, 1)
    pairs_of_others = max((graph.node_count - 1) * (graph.node_count - 2), 1)
    share = F.col("dependency") * of_layer(linked_per_pivot) / float(pairs_of_others)
    vertex = F.expr(f"z div {len(layers.names)}").alias("vertex")
    values = sums.select(vertex, "layer", F.least(share, F.lit(1.0)).alias("value"))
    return stored(graph.run, values)


def _pivots(layers: JoinLayers, linked_counts: Array, pivot_count: int, seed: int) -> DataFrame:
    """Return `z` for each layer's pivots, given how many vertices have a link in each."""
    run = layers.graph.run
    if linked_counts.max() <= pivot_count:
        return layers.middles.select("z")
    starts = np.cumsum(linked_counts) - linked_counts
    positions = [
        (int(start) + int(position),)
        for start, count in zip(starts, linked_counts, strict=True)
        if count
        for position in _start_of_permutation(run, count, pivot_count, seed)
    ]
    middles = numbered(run, layers.middles, "position", F.asc("layer"), F.asc("z"))
    sampled = run.spark.createDataFrame(positions, "position long")
    return stored(run, middles.join(F.broadcast(sampled), "position", "semi").select("z"))


def _start_of_permutation(run: Run, size: int, length: int, seed: int) -> Array:
    """Return `default_rng(seed).permutation(size)[:length]`, using the disk in place of memory."""
    file = run.new_path()
    numbers = np.asarray(np.memmap(file, np.min_scalar_type(size), "w+", shape=size))
    numbers[1:] = 1
    np.cumsum(numbers, dtype=numbers.dtype, out=numbers)
    np.random.default_rng(seed).shuffle(numbers)
    start = numbers[:length].copy()
    file.unlink()
    return start


def _sum_dependencies(run: Run, arcs: DataFrame, pivots: DataFrame) -> DataFrame:
    """Return `z` and `dependency`, the pivots' summed dependencies on it, where that is not 0."""
    levels = [pivots.select("z", F.col("z").alias("pivot"), F.lit(1.0).alias("paths"))]
    while True:
        # In an undirected graph, a level's neighbours are in it or in the levels on either side.
        reached = _send(levels[-1], arcs, F.col("paths"))
        for earlier in levels[-2:]:
            reached = reached.join(earlier, KEY, "anti")
        level = stored(run, reached.withColumnRenamed("received", "paths"))
        if level.isEmpty():
            break
        levels.append(level)

    # Going back, `received` is the dependency for each path, which is 0 in the deepest level.
    level = levels[-1].withColumn("received", F.lit(0.0))
    dependencies = level
    for nearer in reversed(levels[1:-1]):  # No path from a pivot runs through it.
        received = _send(level, arcs, 1 / F.col("paths") + F.col("received"))
        level = stored(run, nearer.join(received, KEY, "left").fillna(0))
        dependencies = dependencies.unionByName(level)
    dependency = F.sum(F.col("paths") * F.col("received")).alias("dependency")
    return dependencies.where(F.col("received") > 0).groupBy("z").agg(dependency)


def _send(level: DataFrame, arcs: DataFrame, value: Column) -> DataFrame:
    """Return `z`, `pivot` and `received`, the sum of the value over its neighbours in the level."""
    messages = level.select(F.col("z").alias("src"), "pivot", value.alias("message"))
    delivered = messages.join(arcs, "src", "inner")
    by_receiver = delivered.groupBy(F.col("dst").alias("z"), "pivot")
    return by_receiver.agg(F.sum("message").alias("received"))
