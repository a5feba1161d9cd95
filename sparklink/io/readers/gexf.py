"""Reading GEXF, the format of Gephi.

ElementTree parses it. NetworkX's reader would merge parallel edges that share an id and drop `kind`
and timestamps, and it refuses a mix of directed and undirected edges.
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.edge_attributes import DIRECTIONS
from sparklink.io.readers.graph_xml import Key, elements
from sparklink.io.readers.property_graph import PropertyGraph, Record, label_attributes
from sparklink.io.times import NUMBER

Keys = dict[str | None, Key]
Event = tuple[str | None, str | None, dict[str, Any]]


def read_gexf(path: Path, options: ReadOptions) -> PropertyGraph:
    """Return the file's graph, with an edge for each period or moment at which one appears."""
    keys: dict[str, Keys] = defaultdict(dict)  # for nodes and for edges
    defaults: dict[str, dict[Key, str]] = defaultdict(dict)
    nodes: dict[str | None, Record] = {}
    node_starts: dict[str | None, str] = {}
    edges: list[Event] = []
    is_arc: list[bool] = []
    graph: dict[str, str] | None = None
    for event, element in elements(path, "gexf", options.encoding):
        if event == "start":
            if element.tag == "graph":
                if graph is not None:
                    raise InputError("It holds several graphs. Save each in a file of its own.")
                default = "directed" if options.directed else "undirected"
                graph = {"defaultedgetype": default} | element.attrib
        elif element.tag == "attributes":
            kind = element.get("class", "node")
            for attribute in element.findall("attribute"):
                name = attribute.get("title") or attribute.get("id", "")
                key = keys[kind][attribute.get("id")] = Key(name, attribute.get("type", "string"))
                if value := attribute.findtext("default"):
                    defaults[kind][key] = value
        elif element.tag == "node":
            values = defaults["node"] | dict(_values(element, keys["node"]))
            record = {key.name: key.node_value(text) for key, text in values.items()}
            nodes[element.get("id")] = record | {"label": element.get("label")}
            if start := _starts(element)[0]:
                node_starts[element.get("id")] = start
        elif element.tag == "edge" and graph:
            # A slice is the graph at one time.
            start = _starts(Element("graph", graph))[0] if graph.get("mode") == "slice" else None
            records = _edge_records(element, keys["edge"], defaults["edge"], start)
            edges += [(element.get("source"), element.get("target"), r) for r in records]
            direction = element.get("type", "").lower()
            direction = direction if direction in DIRECTIONS else graph["defaultedgetype"].lower()
            is_arc += [direction == "directed"] * len(records)
    _start_open_edges(edges, node_starts)
    return PropertyGraph.of_records(
        nodes, edges, directed=np.array(is_arc, bool), labels=label_attributes(nodes)
    )


def _key(value: Element, keys: Keys) -> Key:
    """Return the attribute of a value. GEXF 1.0 refers to it by `id`, and later ones by `for`."""
    name = value.get("for") or value.get("id", "")
    return keys.get(name) or Key(name, "string")


def _values(element: Element, keys: Keys) -> list[tuple[Key, str]]:
    """Return the values that hold at all times. A changing one would give away the future."""
    return [
        (_key(value, keys), value.get("value", ""))
        for value in _children(element, "attvalues")
        if not _is_timed(value)
    ]


def _children(element: Element, *groups: str) -> list[Element]:
    """Return the elements inside those children that have one of these tags."""
    return [child for group in element if group.tag in groups for child in group]


def _is_timed(value: Element) -> bool:
    return bool(value.attrib.keys() & {"start", "startopen", "end", "endopen", "timestamp"})


def _starts(element: Element) -> list[str | None]:
    """Return the start of each period or moment of an element, with None for an open start."""
    starts: list[str | None]
    if spells := _children(element, "spells", "slices"):
        return [_starts(spell)[0] for spell in spells]
    if moments := element.get("timestamps", "").strip("<[]> "):
        starts = [moment.strip() for moment in moments.split(",")]
    elif periods := re.findall(r"[\[(]\s*([^,\[(]*?)\s*,", element.get("intervals", "")):
        starts = periods
    else:
        starts = [element.get("start") or element.get("startopen") or element.get("timestamp")]
    return [None if (start or "-inf").lower().startswith("-inf") else start for start in starts]


def _edge_records(
    edge: Element, keys: Keys, defaults: dict[Key, str], graph_start: str | None
) -> list[dict[str, Any]]:
    """Return the attributes of each event of an edge: one for each timed weight, or else spell."""
    record = {key.name: text for key, text in defaults.items()}
    record |= {name: edge.attrib[name] for name in ("weight", "kind", "label") if edge.get(name)}
    if edge.get("type", "directed").lower() not in DIRECTIONS:  # NetworkX puts any `type` there.
        record["type"] = edge.attrib["type"]
    for key, text in _values(edge, keys):
        record["weight" if key.name.lower() == "weight" else key.name] = text
    events = [
        (_starts(value)[0], {"weight": value.get("value")})
        for value in _children(edge, "attvalues")
        if _is_timed(value) and _key(value, keys).name.lower() == "weight"
    ] or [(start, {}) for start in _starts(edge)]
    return [record | weight | {"start": start or graph_start} for start, weight in events]


def _start_open_edges(edges: list[Event], node_starts: dict[str | None, str]) -> None:
    """Turn each edge's `start` into its `time`, if any edge has a start.

    An edge without one is there from the first time of any edge, or from when both its nodes are.
    """
    starts = [record.pop("start") for _, _, record in edges]
    earliest = min(filter(None, starts), key=_time_order, default=None)
    if earliest is None:
        return
    for (source, target, record), start in zip(edges, starts, strict=True):
        bounds = (earliest, node_starts.get(source, earliest), node_starts.get(target, earliest))
        record["time"] = start or max(bounds, key=_time_order)


def _time_order(time: str) -> tuple[float, str]:
    """Return a key that sorts GEXF's times, which are numbers or ISO dates."""
    return (float(time), "") if re.match(NUMBER, time) else (0, time)
