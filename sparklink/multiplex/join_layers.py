"""The layers of a graph as DataFrames, for the join plan. `layers.Layers` has them as arrays."""

from functools import cached_property

import numpy as np
from graphframes import GraphFrame
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparklink.engine.jit import Array
from sparklink.multiplex.layers import ratio
from sparklink.scores.join.frames import ordered_sum, stored
from sparklink.scores.join.graph import JoinGraph


class JoinLayers:
    """A graph's layers as undirected graphs, which all use the vertices of the merged graph.

    A layer is given by its position in `names`. A *middle* is a vertex in one layer, and is
    numbered vertex · layers + layer.
    """

    def __init__(self, graph: JoinGraph) -> None:
        assert graph.options.layer is not None
        self.graph = graph
        self.names = graph.tables.metadata.layers
        self.target = self.names.index(graph.options.layer)
        self.arcs = graph.arcs_by_layer(directed=False)  # u, v, layer, weight

        links = self.arcs.where(F.col("u") < F.col("v"))
        in_target = links.where(F.col("layer") == self.target)
        in_target = in_target.select("u", "v", F.lit(True).alias("shared"))
        counts = links.join(in_target, ["u", "v"], "left").groupBy("layer")
        counts_by_layer = counts.agg(F.count("*"), F.count("shared")).collect()
        self.link_counts = np.zeros(len(self.names), np.int64)
        overlap = np.zeros_like(self.link_counts)
        for layer, link_count, shared_count in counts_by_layer:
            self.link_counts[layer] = link_count
            overlap[layer] = shared_count
        self.likelihood = ratio(overlap, self.link_counts)

    @cached_property
    def scored_arcs(self) -> DataFrame:
        """The same columns as `arcs`, but with the direction that scores see."""
        return self.graph.arcs_by_layer(directed=True) if self.graph.options.directed else self.arcs

    @property
    def middle_arcs(self) -> DataFrame:
        """`src`, `dst` and `weight` for the arcs of all layers, between middles."""
        ends = self.middle("u").alias("src"), self.middle("v").alias("dst")
        return self.arcs.select(*ends, "weight")

    @cached_property
    def middles(self) -> DataFrame:
        """`z`, `layer`, `degree` and `size` for each middle that has a link."""
        from graphframes.lib import AggregateMessages as AM  # It imports all of Spark ML.

        edges = self.middle_arcs
        message = F.struct(AM.edge["src"].alias("sender"), AM.edge["weight"].alias("weight"))
        size = F.sum(AM.msg["weight"])
        if self.graph.options.weighted:
            size = ordered_sum(AM.msg["weight"], by=AM.msg["sender"])
        sums = F.struct(F.count(AM.msg).alias("degree"), size.alias("size")).alias("sums")
        vertices = edges.select(F.col("src").alias("id")).distinct()
        received = GraphFrame(vertices, edges).aggregateMessages([sums], sendToDst=[message])
        self.graph.run.cleanup.callback(received.unpersist)
        layer = (F.col("id") % len(self.names)).cast("int").alias("layer")
        return stored(self.graph.run, received.select(F.col("id").alias("z"), layer, "sums.*"))

    def middle(self, vertex: str) -> Column:
        """Return the middle of the vertex in that column, in the row's `layer`."""
        return F.col(vertex) * len(self.names) + F.col("layer")


def of_layer(values: Array) -> Column:
    """Return the value of the row's `layer`, given one for each layer."""
    return F.lit(values.tolist())[F.col("layer")]
