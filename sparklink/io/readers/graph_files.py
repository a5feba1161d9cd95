"""Opening one input of a graph as a table of links, by the reader that its format needs."""

import re
from dataclasses import replace

from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError, naming
from sparklink.io.input_schema import InputSchema
from sparklink.io.readers.files import head_lines, plain_file
from sparklink.io.readers.inputs import Input, TableObject
from sparklink.io.readers.loading import OpenTable
from sparklink.io.readers.multiplex import Names, open_mpx, open_multiplex_edges
from sparklink.io.readers.objects import is_graph_object, parse_object
from sparklink.io.readers.parsed import ParsedGraph
from sparklink.io.readers.tables import Reader
from sparklink.io.readers.tweets import parse_tweets
from sparklink.io.readers.whole import WHOLE_FORMATS, XML_FORMATS, read_whole
from sparklink.io.schema import EDGES

# Files of these names have no header, but a usual order of columns. The second is Cytoscape's.
USUAL_ROLES = {
    r"(?i)[_-]activity(_time)?\.": ("src", "dst", "time", "layer"),
    r"(?i)\.sif(\.|$)": ("src", "layer", "dst"),
}
KONECT_KIND = r"\ufeff?\s*%\s*(a?sym|bip)\b"


def open_links(reader: Reader, source: Input) -> tuple[OpenTable, Names]:
    """Return the input's table of links, and any labels and nodes that come with it."""
    if isinstance(source, TableObject):
        if not is_graph_object(source.data, reader.options.format):
            return reader.open(source, EDGES), Names()
        return _open_parsed(reader, "The graph", parse_object(source.data, reader.options))
    format = reader.format_of(source)
    with naming(source):
        if format in WHOLE_FORMATS:
            is_xml = format in XML_FORMATS
            path = plain_file(reader.run, source) if is_xml else reader.text_file(source)
            return _open_parsed(reader, str(source), read_whole(format, path, reader.options))
        if format == "multiplex":
            return open_multiplex_edges(reader, source)
        if format == "mpx":
            return open_mpx(reader, source)
        if format == "tweets":
            return _open_tweets(reader, source), Names()
        if format == "konect":
            return _open_konect(reader, source), Names()
        if format == "dblp":
            raise InputError("It is DBLP's XML, which cannot be in one graph with other formats.")
    usual = next((roles for name, roles in USUAL_ROLES.items() if re.search(name, source.name)), ())
    return reader.open_file(source, format, EDGES, usual), Names()


def _open_parsed(reader: Reader, name: str, graph: ParsedGraph) -> tuple[OpenTable, Names]:
    # The parser has chosen the columns already.
    options = replace(reader.options, columns=graph.edges.schema.names)
    declared = InputSchema(
        graph.format, has_exact_ids=True, directed=graph.directed, bipartite=graph.bipartite
    )
    table = replace(reader, options=options).open_arrow(name, graph.edges, declared, EDGES)
    return table, Names(attributes=graph.nodes)


def _open_tweets(reader: Reader, source: StoragePath) -> OpenTable:
    links, bad = parse_tweets(reader.run, str(source), reader.text_file(source), reader.split_bytes)
    declared = InputSchema("tweets", directed=True, bipartite=False)
    return replace(reader.open_parquet(str(source), links, declared, EDGES), unparsed=bad)


def _open_konect(reader: Reader, source: StoragePath) -> OpenTable:
    """Open a file whose first line says `% sym`, `% asym` or `% bip`."""
    path = reader.text_file(source)
    declared = InputSchema("konect")
    if found := re.match(KONECT_KIND, "".join(head_lines(path)).lower()):
        directed = None if found[1] == "bip" else found[1] == "asym"
        declared = replace(declared, directed=directed, bipartite=found[1] == "bip")
    return reader.open_text(str(source), path, declared, EDGES, ("src", "dst", "weight", "time"))
