"""Reading GraphML.

ElementTree parses it. NetworkX's reader would drop nested graphs and merge parallel edges that
share an id, and it refuses a mix of directed and undirected edges.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.graph_xml import BOOLEANS, Key, elements
from sparklink.io.readers.property_graph import (
    GraphBuilder,
    PropertyGraph,
    Record,
    label_attributes,
)

GENERATED_ID = r"n\d+(::n\d+)*"  # as igraph, yEd and Neo4j write


def read_graphml(path: Path, options: ReadOptions) -> PropertyGraph:
    """Return the file's graph, with the nodes and edges of any graphs nested in it."""
    keys: dict[str | None, Key] = {}
    defaults: dict[str, dict[Key, str]] = defaultdict(dict)  # for nodes and for edges
    builder = GraphBuilder()
    directions: list[bool | None] = []
    open_graphs: list[bool | None] = []  # the default direction of each graph that has begun
    has_graph = False
    for event, element in elements(path, "graphml", options.encoding):
        if element.tag == "graph" and event == "start":
            if has_graph and not open_graphs:
                raise InputError("It holds several graphs. Save each in a file of its own.")
            has_graph = True
            open_graphs.append(_default_direction(element, open_graphs))
        elif event == "start":
            continue
        elif element.tag == "graph":
            open_graphs.pop()
        elif element.tag == "key":
            name = element.get("attr.name") or element.get("id", "")
            key = keys[element.get("id")] = Key(name, element.get("attr.type", "string"))
            for kind in ("node", "edge"):
                if element.get("for", "all") in (kind, "all") and element.findtext("default"):
                    defaults[kind][key] = element.findtext("default", "")
        elif element.tag == "node" and open_graphs:
            builder.add_node(element.get("id"), _node_record(element, defaults["node"], keys))
        elif element.tag == "edge" and open_graphs:
            values = defaults["edge"] | _data(element, keys)
            record = {key.name: text for key, text in values.items()}
            if "label" in element.attrib:  # Neo4j writes a relationship's type there.
                record["relationship"] = element.attrib["label"]
            builder.add_edge(element.get("source"), element.get("target"), record)
            directions.append(BOOLEANS.get(element.get("directed", "").lower(), open_graphs[-1]))
        elif element.tag == "hyperedge":
            raise InputError("It has hyperedges. Write each as edges between pairs of nodes.")
    is_declared = any(direction is not None for direction in directions)
    directed = np.array(directions, bool) if is_declared else None
    return builder.build(directed, _labels(builder.nodes))


def _default_direction(graph: Element, outer: list[bool | None]) -> bool | None:
    """Return whether a graph's edges are directed, as it or the graph around it declares."""
    declared = {"directed": True, "undirected": False}.get(graph.get("edgedefault", "").lower())
    return outer[-1] if declared is None and outer else declared


def _data(element: Element, keys: dict[str | None, Key]) -> dict[Key, str]:
    """Return the text of each attribute. One that is not declared is named by its key."""
    return {
        keys.get(data.get("key")) or Key(data.get("key", ""), "string"): data.text
        for data in element.findall("data")
        if data.text and not len(data)
    }


def _node_record(node: Element, defaults: dict[Key, str], keys: dict[str | None, Key]) -> Record:
    values = defaults | _data(node, keys)
    record = {key.name: key.node_value(text) for key, text in values.items()}
    if label := node.findtext("data//NodeLabel", "").strip():  # yEd's
        record.setdefault("label", label)
    return record


def _labels(ids: Collection[str | None]) -> tuple[str, ...]:
    """Return the attributes that may replace these ids."""
    if all(re.fullmatch(GENERATED_ID, node or "") for node in ids):
        return ("name", "label", "id")
    return label_attributes(ids)
