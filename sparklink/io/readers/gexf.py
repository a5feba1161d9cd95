"""Reading GEXF, the format of Gephi.

ElementTree parses it. NetworkX's reader would merge parallel edges that share an id and drop `kind`
and timestamps, and it refuses a mix of directed and undirected edges.
"""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element
from zoneinfo import ZoneInfo

import numpy as np

from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.graph_xml import Key, elements
from sparklink.io.readers.optional_columns import DIRECTIONS
from sparklink.io.readers.property_graph import (
    GraphBuilder,
    PropertyGraph,
    Record,
    label_attributes,
)
from sparklink.io.times import NUMBER

Keys = dict[str | None, Key]


def read_gexf(path: Path, options: ReadOptions) -> PropertyGraph:
    """Return the file's graph, with an edge for each period or moment at which one appears."""
    keys: dict[str, Keys] = defaultdict(dict)  # for nodes and for edges
    defaults: dict[str, dict[Key, str]] = defaultdict(dict)
    builder = GraphBuilder()
    node_starts: dict[str | None, str] = {}
    starts: list[str | None] = []
    is_arc: list[bool] = []
    graph: dict[str, str] = {}
    for boundary, element in elements(path, "gexf", options.encoding):
        if boundary == "start":
            if element.tag == "graph":
                if graph:
                    raise InputError("It holds several graphs. Save each in a file of its own.")
                default = "directed" if options.directed else "undirected"
                graph = {"defaultedgetype": default} | element.attrib
        elif element.tag == "attributes":
            kind = element.get("class", "node")
            for attribute in element.findall("attribute"):
                name = attribute.get("title") or attribute.get("id", "")
                name = "weight" if kind == "edge" and name.lower() == "weight" else name
                key = keys[kind][attribute.get("id")] = Key(name, attribute.get("type", "string"))
                if value := attribute.findtext("default"):
                    defaults[kind][key] = value
        elif element.tag == "node":
            values = defaults["node"] | dict(_values(element, keys["node"]))
            attributes = {key.name: key.node_value(text) for key, text in values.items()}
            builder.add_node(element.get("id"), attributes | {"label": element.get("label")})
            if start := _starts(element)[0]:
                node_starts[element.get("id")] = start
        elif element.tag == "edge" and graph:
            for record, start in _events(element, keys["edge"], defaults["edge"]):
                builder.add_edge(element.get("source"), element.get("target"), record)
                starts.append(start or _slice_time(graph))
                is_arc.append(_direction(element, graph) == "directed")
    result = builder.build(np.array(is_arc, bool), label_attributes(builder.nodes))
    if any(starts):
        times, zone = _fill_open_starts(starts, result, node_starts), graph.get("timezone")
        result.edge_attributes["time"] = [_in_zone(time, zone) for time in times] if zone else times
    return result


def _direction(edge: Element, graph: dict[str, str]) -> str:
    declared = edge.get("type", "").lower()
    return declared if declared in DIRECTIONS else graph["defaultedgetype"].lower()


def _slice_time(graph: dict[str, str]) -> str | None:
    """Return the time of a slice, which is a graph at one time, or None for any other graph."""
    return graph.get("timestamp", graph.get("start")) if graph.get("mode") == "slice" else None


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


def _events(edge: Element, keys: Keys, defaults: dict[Key, str]) -> list[tuple[Record, str | None]]:
    """Return the attributes and start of each timed weight of an edge, or else of each spell."""
    record = {key.name: text for key, text in defaults.items()}
    record |= {name: edge.attrib[name] for name in ("weight", "kind", "label") if edge.get(name)}
    if edge.get("type", "directed").lower() not in DIRECTIONS:  # NetworkX puts any `type` there.
        record["type"] = edge.attrib["type"]
    record |= {key.name: text for key, text in _values(edge, keys)}
    timed_weights: list[tuple[Record, str | None]] = [
        (record | {"weight": value.get("value", "")}, _starts(value)[0])
        for value in _children(edge, "attvalues")
        if _is_timed(value) and _key(value, keys).name == "weight"
    ]
    return timed_weights or [(record, start) for start in _starts(edge)]


def _fill_open_starts(
    starts: list[str | None], graph: PropertyGraph, node_starts: dict[str | None, str]
) -> list[str]:
    """Return the time of each edge.

    One without a start is there from the first time of any edge, or from when both its nodes are.
    """
    earliest = min(filter(None, starts), key=_time_order)
    of_nodes = [node_starts.get(node, earliest) for node in graph.ids.to_pylist()]
    return [
        start or max(earliest, of_nodes[source], of_nodes[target], key=_time_order)
        for start, source, target in zip(starts, graph.src, graph.dst, strict=True)
    ]


def _time_order(time: str) -> tuple[float, str]:
    """Return a key that sorts GEXF's times, which are numbers or ISO dates."""
    return (float(time), "") if re.match(NUMBER, time) else (0, time)


def _in_zone(time: str, zone: str) -> str:
    """Return a time of day that has no offset with that of the graph's time zone."""
    if ":" not in time:
        return time
    moment = datetime.fromisoformat(time)
    return time if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone)).isoformat()
