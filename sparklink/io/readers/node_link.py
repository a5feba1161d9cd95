"""Reading node-link JSON, as d3, NetworkX, Cytoscape.js, vis.js and graphology write it."""

import json
from pathlib import Path
from typing import Any

from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.property_graph import Edge, PropertyGraph, build_graph

Object = dict[str, Any]

GRAPH_KEYS = ("graph", "elements", "data")  # A graph may lie inside one of these.
EDGE_LISTS = ("links", "edges")
ATTRIBUTE_KEYS = ("data", "attributes", "metadata", "properties")  # and attributes inside these
END_KEYS = (("source", "target"), ("from", "to"), ("src", "dst"), ("_outV", "_inV"))
ID_KEYS = ("id", "key", "_id", "name", "label")


def read_node_link(path: Path, options: ReadOptions) -> PropertyGraph:
    """Return the file's graph. Its edges may refer to nodes by id or, as in d3, by position."""
    document = _find_graph(json.loads(path.read_text("utf-8-sig")))
    listed = _node_records(document.get("nodes") or document.get("vertices") or [])
    id_key = next((key for key in ID_KEYS if all(key in node for node in listed)), None)
    ids = [_text(node[id_key]) for node in listed] if id_key else []
    edges = _edges(document, ids, id_key)
    ends = [end for source, target, _ in edges for end in (source, target)]
    labels: tuple[str, ...] = ()
    # NetworkX 1 wrote positions beside ids, and its graph's attributes as a list.
    has_ids = id_key not in ("name", "label", None) and not isinstance(document.get("graph"), list)
    if _are_positions(ends, ids if has_ids else None, len(listed)):
        ids, labels = list(map(str, range(len(listed)))), ("id", "name", "label")
    elif not id_key:
        ids = _ids_under_any_key(listed, ends)
    elif len(set(ids)) < len(ids) and id_key in ("name", "label"):
        raise InputError(f"Its nodes have no id, and some have the same {id_key}.")
    else:
        listed = [{key: node[key] for key in node if key != id_key} for node in listed]
    by_text = ((_text(source), _text(target), record) for source, target, record in edges)
    return build_graph(zip(ids, listed, strict=True), by_text, _direction(document), labels)


def _find_graph(document: Any) -> Object:
    """Return the object that holds the list of edges."""
    if isinstance(document, dict):
        inner = [document[key] for key in GRAPH_KEYS if isinstance(document.get(key), dict)]
        graphs = document.get("graphs")
        for graph in [document, *inner, *(graphs if graphs and len(graphs) == 1 else [])]:
            if any(isinstance(graph.get(key), list) for key in (*EDGE_LISTS, "adjacency")):
                return {"directed": document.get("directed")} | graph
    raise InputError(
        "It is JSON, but not one graph with a list named links or edges. Export its links as CSV."
    )


def _flatten(record: Object) -> Object:
    """Return a node's or edge's attributes, wherever its writer keeps them."""
    nested = [key for key in ATTRIBUTE_KEYS if isinstance(record.get(key), dict)]
    if not nested:
        return record
    inner = {name: value for key in nested for name, value in record[key].items()}
    return inner | {name: value for name, value in record.items() if name not in nested}


def _node_records(nodes: list[Any] | Object) -> list[Object]:
    """Return the nodes' attributes. They may be listed as bare ids, or be kept under their ids."""
    if isinstance(nodes, dict):
        return [_flatten(record) | {"id": node} for node, record in nodes.items()]
    return [_flatten(node) if isinstance(node, dict) else {"id": node} for node in nodes]


def _edges(document: Object, ids: list[str | None], id_key: str | None) -> list[Edge]:
    """Return each edge's ends, as the file gives them, and its other attributes."""
    lists = [document[key] for key in EDGE_LISTS if document.get(key)]
    if len(lists) > 1:
        raise InputError("It has both links and edges. Keep one of the two lists.")
    if not lists and "adjacency" in document:
        return _adjacency_edges(document, ids)
    edges: list[Edge] = []
    for edge in lists[0] if lists else []:
        if isinstance(edge, list) and len(edge) == 2:
            edge = dict(zip(END_KEYS[0], edge, strict=True))
        record = _flatten(edge) if isinstance(edge, dict) else {}
        keys = next((keys for keys in END_KEYS if keys[0] in record and keys[1] in record), None)
        if keys is None:
            raise InputError(f"Edge {len(edges) + 1} has no source and target: {edge!r:.100}")
        # After a simulation, d3 has replaced each end by the node itself.
        source, target = (
            _text(end[id_key]) if isinstance(end, dict) else end for end in map(record.pop, keys)
        )
        edges.append((source, target, record))
    return edges


def _adjacency_edges(document: Object, ids: list[str | None]) -> list[Edge]:
    """Return the edges of NetworkX's `adjacency_data`, which has undirected ones at both ends."""
    positions = {node: position for position, node in enumerate(ids)}
    return [
        (node, target, record)
        for node, records in zip(ids, document["adjacency"], strict=True)
        for record in records
        if positions[target := _text(record.pop("id"))] >= positions[node] or document["directed"]
    ]


def _are_positions(ends: list[Any], ids: list[str | None] | None, count: int) -> bool:
    """Return whether the ends are positions in the list of `count` nodes, rather than any `ids`."""
    if not ends or not all(type(end) is int and 0 <= end < count for end in ends):
        return False
    known = set(ids or ())
    are_ids = {str(end) in known for end in ends}
    if are_ids == {True, False}:
        raise InputError(
            "Its edges could refer to nodes by position, or by ids of which some are not listed. "
            "Make every source and target the id of a listed node."
        )
    return are_ids == {False}


def _ids_under_any_key(nodes: list[Object], ends: list[Any]) -> list[str | None]:
    """Return the nodes' values of the first attribute that holds every end."""
    wanted = set(map(_text, ends))
    for key in nodes[0]:
        ids = [_text(node.get(key)) for node in nodes]
        if wanted <= set(ids):
            return ids
    raise InputError("Not all of its nodes have an id.")


def _text(node: Any) -> str | None:
    """Return an id as text. JSON has one kind of number, so 1.0 is 1."""
    if isinstance(node, float) and node.is_integer():
        if abs(node) > 2**53:
            raise InputError(f"The id {node} has been rounded. Write such ids in quotes.")
        node = int(node)
    return None if node is None else str(node)


def _direction(document: Object) -> bool | None:
    """Return the direction that NetworkX's or graphology's key declares, if any."""
    if document.get("directed") in (True, False):
        return bool(document["directed"])
    settings = document.get("options")
    kind = settings.get("type") if isinstance(settings, dict) else None
    return {"directed": True, "undirected": False}.get(str(kind))
