"""The join plan's view of a graph: its numbered nodes and weighted links, as DataFrames."""

from dataclasses import dataclass
from functools import cached_property

from graphframes import GraphFrame
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparklink.engine.run import Run
from sparklink.index.graph_view import ViewOptions
from sparklink.index.node_ids import DIGITS
from sparklink.io.graph import Graph
from sparklink.io.store import confirm_unchanged
from sparklink.scores.join.frames import numbered, ordered_sum, stored


@dataclass(frozen=True, eq=False)
class JoinGraph:
    """A graph that is numbered as the index would number it.

    A size is a degree or, with weights, a summed weight. An arc is a link in one direction.
    """

    run: Run
    tables: Graph
    options: ViewOptions
    events: DataFrame  # the rows of `tables.edges` that make the arcs
    nodes: DataFrame  # id, node, vertex, size, degree, out_size, in_size, out_degree
    arcs: DataFrame  # u, v, weight; both ways round if undirected
    known_links: DataFrame  # u, v
    knows_only_arcs: bool  # whether `known_links` are just the arcs

    @cached_property
    def node_count(self) -> int:
        return self.nodes.count()

    @property
    def target_sizes(self) -> DataFrame:
        """`v` and `in_size` for every node."""
        return self.nodes.select(F.col("vertex").alias("v"), "in_size")

    def arcs_by_layer(self, directed: bool) -> DataFrame:
        """Return `u`, `v`, `layer` and `weight` for each layer's arcs. Layers are numbered."""
        names = self.tables.metadata.layers
        layer_number = F.map_from_arrays(F.lit(list(names)), F.lit(list(range(len(names)))))
        layer = layer_number[F.col("layer")].alias("layer")
        weight = _link_weight(self.tables, self.options).alias("weight")
        links = self.events.groupBy(*_link_ends(directed), layer).agg(weight)
        arcs = stored(self.run, _arcs(links, self.nodes, directed, "layer", "weight"))
        confirm_unchanged(self.tables)
        return arcs

    def with_vertices(self, pairs: DataFrame) -> DataFrame:
        """Add `u` and `v`, the vertices of the ids `src` and `dst`, which are null if unknown."""
        return _look_up_ends(pairs, self.nodes, "vertex", "left")

    def count_known_ends(self, pairs: DataFrame) -> tuple[int, int, int]:
        """Return the number of pairs of ids, and of those with some end and both in the graph."""
        has_src, has_dst = F.col("u").isNotNull(), F.col("v").isNotNull()
        counts = F.count("*"), F.count_if(has_src | has_dst), F.count_if(has_src & has_dst)
        total, with_some_end, with_both_ends = self.with_vertices(pairs).agg(*counts).collect()[0]
        return total, with_some_end, with_both_ends

    def find_sources(self, listed: DataFrame) -> tuple[DataFrame, int]:
        """Return `u` for the nodes among the listed `id`s, and the number of distinct ids."""
        as_text = F.col("id").cast("string")
        ids = listed.select(as_text).distinct()
        vertices = self.nodes.select(as_text, F.col("vertex").alias("u"))
        return vertices.join(ids, "id", "semi").select("u"), ids.count()


def join_graph(
    run: Run, graph: Graph, options: ViewOptions, excluded: DataFrame | None = None
) -> JoinGraph:
    """Number the graph's nodes and merge its events into links. `excluded` has pairs of ids.

    Negative events make no link, and their pairs are excluded (see `scores.signs`).
    """
    all_events = graph.edges.where(F.col("src") != F.col("dst"))
    never_listed = [] if excluded is None else [excluded]
    if graph.metadata.negative_rows:
        never_listed.append(all_events.where(F.col("weight") < 0))
        all_events = all_events.where(F.col("weight") >= 0)
    layer_events = all_events
    if options.layer:
        layer_events = all_events.where(F.col("layer") == options.layer)
    # With `merged`, scores see every layer, while only the target layer's links count as known.
    events = all_events if options.merged else layer_events

    nodes = _number_nodes(run, graph.vertices)
    weight = _link_weight(graph, options).alias("weight")
    unordered_ends = _link_ends(directed=False)
    undirected_links = _between_nodes(run, events.groupBy(*unordered_ends).agg(weight), nodes)
    links = undirected_links
    if options.directed:
        links = _between_nodes(run, events.groupBy("src", "dst").agg(weight), nodes)
    nodes = _with_sizes(run, nodes, undirected_links, links, options)
    nodes = numbered(run, nodes, "vertex", F.asc("degree"), F.desc("node"))

    # `links` now have nodes for their ends, so this table offers nodes as the keys to look up.
    vertex_of_node = nodes.select(F.col("node").alias("id"), "vertex")
    arcs = stored(run, _arcs(links, vertex_of_node, options.directed, "weight"))
    known_links = arcs.select("u", "v")
    if options.merged:
        known_links = _arcs(layer_events, nodes, options.directed)
    for pairs in never_listed:
        known_links = known_links.union(_arcs(pairs, nodes, options.directed))
    confirm_unchanged(graph)
    knows_only_arcs = not (options.merged or never_listed)
    return JoinGraph(run, graph, options, events, nodes, arcs, known_links, knows_only_arcs)


def _number_nodes(run: Run, ids: DataFrame) -> DataFrame:
    """Add `node`, each id's position in the order of `index.node_ids.id_order`."""
    text = F.col("id").cast("string")
    digit_count = F.when(text.rlike(DIGITS), F.length(text))
    return numbered(run, ids, "node", digit_count.asc_nulls_last(), text.asc())


def _link_ends(directed: bool) -> list[Column]:
    """Return `src` and `dst` as they are the same for all events of a link."""
    if directed:
        return [F.col("src"), F.col("dst")]
    return [F.least("src", "dst").alias("src"), F.greatest("src", "dst").alias("dst")]


def _link_weight(graph: Graph, options: ViewOptions) -> Column:
    """Return the aggregate that gives a link its weight, from its events."""
    if not options.weighted:
        return F.lit(1.0)
    weight = F.col("weight") if "weight" in graph.metadata.columns else F.lit(1.0)
    if options.half_life:
        now = F.lit(graph.metadata.last_time)
        age = now - F.coalesce("time", now)
        weight = weight * F.pow(0.5, age / options.half_life)
    return ordered_sum(weight)


def _between_nodes(run: Run, links: DataFrame, nodes: DataFrame) -> DataFrame:
    """Return the links with nodes for their ids, since joins cost far less on numbers."""
    links = _look_up_ends(links, nodes, "node", "inner")
    return stored(run, links.select(F.col("u").alias("src"), F.col("v").alias("dst"), "weight"))


def _arcs(pairs: DataFrame, nodes: DataFrame, directed: bool, *other_columns: str) -> DataFrame:
    """Return the pairs as `u` and `v`, and if undirected also the other way round."""
    ways = "struct(u, v)" if directed else "struct(u, v), struct(v AS u, u AS v)"
    pairs = _look_up_ends(pairs, nodes, "vertex", "inner")
    return pairs.selectExpr(f"inline(array({ways}))", *other_columns)


def _look_up_ends(pairs: DataFrame, nodes: DataFrame, column: str, how: str) -> DataFrame:
    """Add `u` and `v`: that column of the nodes whose `id` is `src` and `dst`."""
    id_type = nodes.schema["id"].dataType
    for end, result in (("src", "u"), ("dst", "v")):
        key_type = id_type if pairs.schema[end].dataType == id_type else "string"
        lookup = nodes.select(F.col("id").cast(key_type).alias("key"), F.col(column).alias(result))
        pairs = pairs.join(lookup, F.col(end).cast(key_type) == F.col("key"), how).drop("key")
    return pairs


def _with_sizes(
    run: Run, nodes: DataFrame, undirected_links: DataFrame, links: DataFrame, options: ViewOptions
) -> DataFrame:
    """Add each node's `size` and `degree`, and the same of its outgoing and incoming links."""
    from graphframes.lib import AggregateMessages as AM  # It imports all of Spark ML.

    vertices = nodes.select(F.col("node").alias("id"))
    weight = [AM.edge["weight"]]
    size = ordered_sum(AM.msg) if options.weighted else F.sum(AM.msg)

    def totals(edges: DataFrame, prefix: str, **messages: list[Column]) -> DataFrame:
        sums = F.struct(size.alias(f"{prefix}size"), F.count(AM.msg).alias(f"{prefix}degree"))
        received = GraphFrame(vertices, edges).aggregateMessages([sums.alias("sums")], **messages)
        run.cleanup.callback(received.unpersist)
        return received.select(F.col("id").alias("node"), "sums.*")

    undirected = totals(undirected_links, "", sendToSrc=weight, sendToDst=weight)
    nodes = nodes.join(undirected, "node", "left")
    if options.directed:
        nodes = nodes.join(totals(links, "out_", sendToSrc=weight), "node", "left")
        nodes = nodes.join(totals(links, "in_", sendToDst=weight), "node", "left")
    else:
        nodes = nodes.withColumns(
            {"out_size": F.col("size"), "in_size": F.col("size"), "out_degree": F.col("degree")}
        )
    return nodes.fillna(0)
