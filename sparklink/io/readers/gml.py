"""Reading GML with NetworkX."""

import re
from pathlib import Path

from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.property_graph import PropertyGraph

STRING = r'"[^"]*"'
# NetworkX would misread or refuse each of these, apart from a string on one line.
TO_REWRITE = re.compile(
    rf"""(?P<string>{STRING})
    | (?P<comment>\#.*)
    | \b(?P<graph>graph\s*\[)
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
    if options.directed and not re.search(r"(?<!\S)directed\s+\d", re.sub(STRING, "", text)):
        text = text.replace("[ multigraph 1", "[ directed 1 multigraph 1", 1)
    try:
        graph = nx.parse_gml(text.split("\n"), label=None)
    except nx.NetworkXError as error:
        raise InputError(f"It cannot be read as GML: {str(error)[:300]}") from error
    nodes = {str(node): record for node, record in graph.nodes(data=True)}
    edges = [(str(src), str(dst), record) for src, dst, record in graph.edges(data=True)]
    return PropertyGraph.of_records(
        nodes, edges, directed=graph.is_directed(), labels=("label", "name")
    )


def _rewrite(found: re.Match[str]) -> str:
    """Return a token in the form that NetworkX reads as its writer meant it."""
    if found["string"]:
        # NetworkX writes all other characters as entities, and reads nothing else.
        one_line = found["string"].replace("\n", " ")
        return one_line.encode("ascii", "xmlcharrefreplace").decode()
    if found["graph"]:  # Few writers declare their parallel edges.
        return "graph [ multigraph 1 "
    if found["id"]:  # An id such as 007 or 4f2a is text.
        return f'{found["id_key"]} "{found["id"]}"'.encode("ascii", "xmlcharrefreplace").decode()
    if found["mantissa"]:  # NetworkX takes 1e-05 for the number 1 and a key named e.
        return f"{found['mantissa']}.0{found['exponent']}"
    return (found["special"] or "").upper()
