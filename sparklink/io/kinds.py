"""Directed, two-sided and signed graphs: following the user's word, and which verb takes which."""

from dataclasses import replace
from typing import Any

from sparklink.engine.progress import log
from sparklink.errors import InputError
from sparklink.io.graph import Graph, GraphMetadata
from sparklink.io.read_options import ReadOptions

TAKE_TWO_SIDES = ("ingest", "stats", "remove")
TAKE_NEGATIVE_WEIGHTS = (*TAKE_TWO_SIDES, "recommend", "score", "train")
# These are defined on undirected links, whatever the graph declares.
IGNORE_DIRECTION = ("layers", "locate", "rules", "dblp-study", "multiplex-study", "location-study")


def as_told(graph: Graph, options: ReadOptions) -> Graph:
    """Return the graph with the direction and sides that the options give, or else its own."""
    metadata = graph.metadata
    tables = graph.tables
    if options.directed is not None:
        metadata = _declaring(metadata, directed=bool(options.directed))
    if options.bipartite is not None and options.bipartite != metadata.bipartite:
        if metadata.bipartite and not has_declared_sides(metadata):
            # No id is at both ends, so the nodes are the same. Only `vertices` gives them sides.
            metadata = _declaring(metadata, bipartite=False)
            tables = {name: table for name, table in tables.items() if name != "vertices"}
        else:
            sides = "two sides" if metadata.bipartite else "one side"
            raise InputError(
                f"The graph was stored with {sides}. Leave out `bipartite={options.bipartite}`, "
                "or ingest its input again with that option."
            )
    return replace(graph, metadata=metadata, tables=tables)


def check_options(verb: str, options: ReadOptions) -> None:
    """Refuse, before any reading, options that ask for a graph on which the verb would be wrong."""
    if options.bipartite and verb not in TAKE_TWO_SIDES:
        raise InputError(_no_two_sides(verb))


def check_graph(verb: str, graph: Graph, options: ReadOptions) -> None:
    """Refuse a graph, as `as_told` gave it, on which the verb would be wrong."""
    metadata = graph.metadata
    if metadata.bipartite and verb not in TAKE_TWO_SIDES:
        action = "give"
        if graph.stored and has_declared_sides(metadata):
            action = "ingest its input again with"
        raise InputError(
            f"The graph is bipartite, as one of users and items is. {_no_two_sides(verb)} If "
            f"src and dst are one kind of node, {action} `bipartite=False`."
        )
    if metadata.negative_rows and verb not in TAKE_NEGATIVE_WEIGHTS:
        raise InputError(
            f"The graph has negative weights, in {metadata.negative_rows:,} of its rows, and "
            f"{verb} would take those for ordinary links. Remove such rows from the input or, if "
            "the sign does not matter, read the input with `columns='weight=_'`."
        )
    if metadata.directed and options.directed is None and verb == "evaluate":
        raise InputError(
            "The graph is directed, but evaluate does not test links that return an earlier one. "
            "Give `directed=True` to test the other new links by their direction, or "
            "`directed=False` to test all as undirected."
        )
    if metadata.directed and verb in IGNORE_DIRECTION:
        log.info("%s is defined on undirected links, and reads them so.", verb)


def has_declared_sides(metadata: GraphMetadata) -> bool:
    """Return whether the graph has two sides that no append can join, as it can inferred ones."""
    return bool(metadata.bipartite and metadata.schema and metadata.schema.bipartite)


def _declaring(metadata: GraphMetadata, **declared: Any) -> GraphMetadata:
    """Return the metadata with these values, in its schema too."""
    schema = metadata.schema and replace(metadata.schema, **declared)
    return replace(metadata, schema=schema, **declared)


def _no_two_sides(verb: str) -> str:
    return (
        f"{verb} works on one kind of node, and only {', '.join(TAKE_TWO_SIDES[:-1])} and "
        f"{TAKE_TWO_SIDES[-1]} take a graph with two sides."
    )
