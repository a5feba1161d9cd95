"""A graph whose nodes and edges have named attributes, and its conversion to a `ParsedGraph`.

Every reader of whole graphs builds a `PropertyGraph`. So the rules are here once: which attribute
is the weight, time or layer, when labels replace ids, and what direction and two sides do to edges.
"""

from array import array
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from sparklink.engine.jit import Array
from sparklink.engine.progress import log
from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.edge_attributes import Column, edge_columns, named_attributes
from sparklink.io.readers.parsed import ParsedGraph

Record = Mapping[Any, Any]  # the attributes of one node or edge
Edge = tuple[Hashable, Hashable, Record]

MAX_NODES = 20_000_000
MAX_EDGES = 50_000_000
MAX_CELLS = 300_000_000  # nodes or edges, times their distinct attributes
# The node attributes in which NetworkX and igraph keep a node's side.
SIDE_ATTRIBUTES = ("bipartite", "type")
# Gephi and d3 save these attributes of a drawing. A layout is computed from all links, so as a
# feature it would give away the hidden ones.
DRAWINGS = (
    ({"r", "g", "b"}, {"x", "y", "z", "size"}),
    ({"vx", "vy"}, {"x", "y", "fx", "fy", "index"}),
)


@dataclass
class PropertyGraph:
    """Nodes and edges as a format or a library holds them.

    Attributes:
        src, dst: The ends of each edge, as positions in `ids`.
        directed: What the format declares, for the graph or as an array for each edge.
        bipartite: Whether the format declares two sides, which `src` and `dst` then are.
        labels: The node attributes that may replace the ids, best first.
    """

    ids: pa.Array
    src: Array
    dst: Array
    node_attributes: dict[str, Column] = field(default_factory=dict)
    edge_attributes: dict[str, Column] = field(default_factory=dict)
    directed: bool | Array | None = None
    bipartite: bool | None = None
    labels: Sequence[str] = ()


class GraphBuilder:
    """Collects nodes and edges one by one, and keeps the edges as columns to save memory."""

    def __init__(self) -> None:
        self.nodes: dict[Any, Record] = {}
        self._positions: dict[Hashable, int] = {}
        self._ends = array("q")
        self._edge_columns: dict[Any, list[Any]] = defaultdict(list)

    def add_node(self, node: Hashable, record: Record) -> None:
        self._position(node)
        self.nodes[node] = record

    def add_edge(self, source: Hashable, target: Hashable, record: Record) -> None:
        """Add an edge. An end that is never added as a node becomes one without attributes."""
        count = len(self._ends) // 2
        self._ends.extend((self._position(source), self._position(target)))
        for name, value in record.items():
            column = self._edge_columns[name]
            if len(column) < count:
                self._pad(column, count)
            column.append(value)

    def build(self, directed: bool | Array | None, labels: Sequence[str] = ()) -> PropertyGraph:
        """Return the graph. The arguments are those of `PropertyGraph`."""
        ends = np.array(self._ends, np.int64)
        for column in self._edge_columns.values():
            self._pad(column, len(ends) // 2)
        records = [self.nodes.get(node, {}) for node in self._positions]
        names = dict.fromkeys(name for record in records for name in record)
        check_size(len(names) * len(records), MAX_CELLS, "cells of node attributes")
        return PropertyGraph(
            _id_array(list(self._positions)),
            ends[0::2],
            ends[1::2],
            {str(name): [record.get(name) for record in records] for name in names},
            {str(name): column for name, column in self._edge_columns.items()},
            directed,
            labels=labels,
        )

    def _position(self, node: Hashable) -> int:
        return self._positions.setdefault(node, len(self._positions))

    def _pad(self, column: list[Any], count: int) -> None:
        check_size(len(self._edge_columns) * count, MAX_CELLS, "cells of edge attributes")
        column.extend([None] * (count - len(column)))


def build_graph(
    nodes: Iterable[tuple[Hashable, Record]],
    edges: Iterable[Edge],
    directed: bool | Array | None,
    labels: Sequence[str] = (),
) -> PropertyGraph:
    """Return the graph of these nodes and edges."""
    builder = GraphBuilder()
    for node in nodes:
        builder.add_node(*node)
    for edge in edges:
        builder.add_edge(*edge)
    return builder.build(directed, labels)


def check_size(count: int, limit: int, things: str) -> None:
    """Refuse a count that is beyond its limit."""
    if count > limit:
        raise InputError(
            f"It has {count:,} {things}, and the limit of a graph that is read whole is {limit:,}. "
            "Give its links as CSV or Parquet, which have no limit."
        )


def numbered_ids(first: int, count: int) -> pa.Array:
    """Return `count` consecutive numbers as text, which is how a file's ids are kept."""
    check_size(count, MAX_NODES, "nodes")
    return pa.array(np.arange(first, first + count)).cast(pa.string())


def label_attributes(ids: Collection[str | None]) -> tuple[str, ...]:
    """Return the attributes that may replace these ids: `label`, if the ids only count the nodes.

    Any other ids, such as those of accounts, mean something outside the file, and so they stay.
    """
    numbers = {(node or "").removesuffix(".0") for node in ids}
    counts = (set(map(str, range(first, first + len(ids)))) for first in (0, 1))
    return ("label",) if numbers in counts else ()


def _id_array(ids: Sequence[Any]) -> pa.Array:
    """Return distinct ids as integers if they all are, and otherwise as text."""
    if all(_is_int64(node) for node in ids):
        return pa.array([int(node) for node in ids], pa.int64())
    texts: dict[str, Any] = {}
    for node in ids:
        if node is None or node == "" or (isinstance(node, float) and np.isnan(node)):
            raise InputError("A node, or an end of an edge, has no id.")
        if str(node) in texts:
            raise InputError(
                f"The nodes {texts[str(node)]!r} and {node!r} would have the same id as text. "
                "Rename one of them."
            )
        texts[str(node)] = node
    return pa.array(list(texts), pa.string())


def to_parsed(format: str, graph: PropertyGraph, options: ReadOptions) -> ParsedGraph:
    """Return the graph's edges and nodes as tables."""
    named = named_attributes(options.columns)
    id_attribute = named.pop("id", None)
    columns = edge_columns(graph.edge_attributes, named)
    src, dst, bipartite = _between_sides(graph, options)
    directed, both_ways = _direction(graph, options)
    ids, label = _final_ids(graph, id_attribute, dst if bipartite else None)
    edges = pa.table({"src": ids.take(src), "dst": ids.take(dst), **columns})
    if not bipartite and both_ways.any():
        swapped = edges.filter(both_ways & (src != dst)).rename_columns(["dst", "src", *columns])
        edges = pa.concat_tables([edges, swapped.select(edges.column_names)])
    nodes = None if bipartite else pa.table({"id": ids, **_numeric_attributes(graph, label)})
    return ParsedGraph(format, edges, nodes, directed, bipartite)


def _is_int64(value: object) -> bool:
    is_integer = isinstance(value, int | np.integer) and not isinstance(value, bool)
    return is_integer and -(2**63) <= int(value) < 2**63  # type: ignore[call-overload]


def _direction(graph: PropertyGraph, options: ReadOptions) -> tuple[bool | None, Array]:
    """Return whether the graph is directed, and which edges then stand for an arc each way."""
    if graph.directed is None:
        return None, np.zeros(len(graph.src), bool)
    is_arc = np.asarray(graph.directed, bool)
    directed = bool(is_arc.any()) if options.directed is None else options.directed
    return directed, np.broadcast_to(~is_arc & directed, len(graph.src))


def _between_sides(graph: PropertyGraph, options: ReadOptions) -> tuple[Array, Array, bool | None]:
    """Return the edges' ends, with the first side in `src`, and whether there are two sides."""
    src, dst = graph.src, graph.dst
    if graph.bipartite is not None:
        bipartite = graph.bipartite
    elif options.bipartite is False:
        bipartite = False
    elif (is_second := _second_side(graph)) is None:
        bipartite = None
    elif not np.any(graph.directed):
        backwards = is_second[src]
        src, dst, bipartite = np.where(backwards, dst, src), np.where(backwards, src, dst), True
    else:
        # Two sides cannot hold arcs that run both ways. The nodes' ids differ, so one side can.
        bipartite = len(np.unique(is_second[src])) == 1
    if options.bipartite and not bipartite:
        if len(shared := np.intersect1d(src, dst)):
            raise InputError(
                f"`bipartite=True` does not fit, because the node {graph.ids[shared[0]]} is both a "
                "source and a target. Give each node an attribute named bipartite, of 0 or 1."
            )
        bipartite = True
    return src, dst, bipartite


def _second_side(graph: PropertyGraph) -> Array | None:
    """Return which nodes an attribute puts on the second side, if every edge joins the sides."""
    for name in SIDE_ATTRIBUTES:
        values = graph.node_attributes.get(name, [None])
        texts = [str(value).lower().removesuffix(".0") for value in values]
        kinds = sorted(set(texts))
        # Any two values of `bipartite` are sides, but a `type` may be any kind of node.
        is_flag = kinds in (["0", "1"], ["false", "true"])
        if is_flag or (name == "bipartite" and len(kinds) == 2 and "none" not in kinds):
            is_second = np.array(texts) == kinds[1]
            if np.all(is_second[graph.src] != is_second[graph.dst]):
                return is_second
    return None


def _final_ids(
    graph: PropertyGraph, chosen: str | None, second_side: Array | None
) -> tuple[pa.Array, str | None]:
    """Return the nodes' ids, and the name of the attribute that they are from, if any.

    Labels replace ids only if every node has one, and no two nodes of a side share it. `chosen` is
    the attribute that the user named, where `id` stands for the format's own ids.
    """
    if chosen == "id" and "id" not in graph.node_attributes:
        return graph.ids, None
    for name in [chosen] if chosen else graph.labels:
        if name in graph.node_attributes:
            labels = _distinct_labels(graph, list(graph.node_attributes[name]), second_side)
            if labels is not None:
                log.info("Taking the node attribute %r as the id.", name)
                return labels, name
            log.info("The node attribute %r cannot be the id: it repeats, or is missing.", name)
    if chosen:
        raise InputError(
            f"`columns` names {chosen!r} as the id, but not every node has a value of its own for "
            f"it. The nodes' attributes are: {', '.join(graph.node_attributes) or 'none'}."
        )
    return graph.ids, None


def _distinct_labels(
    graph: PropertyGraph, labels: list[Any], second_side: Array | None
) -> pa.Array | None:
    """Return the labels with the type of ids, or None if they do not tell the nodes apart."""
    if any(label is None or label != label or not str(label).strip() for label in labels):
        return None
    is_second = np.zeros(len(labels), bool)
    if second_side is not None:
        is_second[second_side] = True
    texts = [str(label) for label in labels]
    if len(set(zip(texts, is_second.tolist(), strict=True))) < len(labels):
        return None
    if graph.ids.type == pa.int64() and all(map(_is_int64, labels)):
        return pa.array([int(label) for label in labels], pa.int64())
    return pa.array(texts, pa.string())


def _numeric_attributes(graph: PropertyGraph, label: str | None) -> dict[str, pa.Array]:
    """Return the node attributes that hold numbers, without ids and those of a drawing."""
    skipped = {"id", "label", label}
    for marks, others in DRAWINGS:
        if marks <= graph.node_attributes.keys():
            skipped |= marks | others
    numeric = {}
    for name, values in graph.node_attributes.items():
        is_numeric = all(value is None or isinstance(value, Real | np.bool_) for value in values)
        if is_numeric and name not in skipped and not name.startswith("_"):
            with suppress(OverflowError):  # An integer that no float holds is no measurement.
                numbers = np.array(values, np.float64)
                if np.isfinite(numbers).any():
                    numeric[name] = pa.array(numbers)
    return numeric
