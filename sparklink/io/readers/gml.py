"""Reading GML with NetworkX."""

import re
from pathlib import Path

import numpy as np

from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.property_graph import PropertyGraph, build_graph

DIRECTED = "declared_direction"  # what the key `directed`, of the graph or an edge, is renamed to
# NetworkX would misread or refuse each of these, apart from a string on one line.
TO_REWRITE = re.compile(
    r"""(?P<string>"[^"]*")
    | (?P<comment>\#.*)
    | \b(?P<graph>graph\s*\[)
    | \b(?P<directed>directed)\b
    | \b(?P<id_key>id|source|target|label)\s+(?P<id>[^\s"\[\]]+)
    | (?<=\s)(?P<mantissa>[+-]?\d+)(?P<exponent>[eE][+-]?\d+)(?![^\s\]])
    | (?<=\s)(?P<special>[+-]?(NaN|nan|Inf|inf))(?![^\s\]])
    """,
    re.VERBOSE,
)


def read_gml(path: Path, options: ReadOptions) -> PropertyGraph:
    """Return the file's graph. Without the key `directed`, it is undirected by default."""
    import networkx as nx  # Slow to import, and only GML needs it.

    text = TO_REWRITE.sub(_rewrite, path.read_text("utf-8-sig"))
    try:
        graph = nx.parse_gml(text.split("\n"), label=None)
    except nx.NetworkXError as error:
        raise InputError(f"It cannot be read as GML: {str(error)[:300]}") from error
    default = graph.graph.get(DIRECTED, options.directed)
    is_arc = [
        record.pop(DIRECTED, default) not in (0, None, "0", "false")
        for _, _, record in graph.edges(data=True)
    ]
    nodes, edges = graph.nodes(data=True), graph.edges(data=True)
    return build_graph(nodes, edges, np.array(is_arc, bool), labels=("label", "name"))


def _rewrite(found: re.Match[str]) -> str:
    """Return a token in the form that NetworkX reads as its writer meant it."""
    if found["string"]:
        # NetworkX writes all other characters as entities, and reads nothing else.
        one_line = found["string"].replace("\n", " ")
        return one_line.encode("ascii", "xmlcharrefreplace").decode()
    if found["graph"]:  # Only in such a graph does NetworkX keep every edge as it is written.
        return "graph [ multigraph 1 directed 1 "
    if found["directed"]:
        return DIRECTED
    if found["id"]:  # An id such as 007 or 4f2a is text.
        return f'{found["id_key"]} "{found["id"]}"'.encode("ascii", "xmlcharrefreplace").decode()
    if found["mantissa"]:  # NetworkX takes 1e-05 for the number 1 and a key named e.
        return f"{found['mantissa']}.0{found['exponent']}"
    return (found["special"] or "").upper()
