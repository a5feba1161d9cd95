"""Settling whether a graph has two sides, such as users and items, each with ids of its own."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sparklink.engine.progress import log
from sparklink.engine.run import Run
from sparklink.errors import InputError
from sparklink.io.ends import Ends, ids_in_both, open_ends
from sparklink.io.graph import Graph
from sparklink.io.schema import ENDS

MAX_LINKS_BY_CHANCE = 1000  # This many links of one kind of node may have no id at both ends.
SAMPLE_ROWS = 20_000
INTEGER = "^-?[0-9]+$"


def with_sides(run: Run, graph: Graph) -> Graph:
    """Return the graph with `bipartite` settled in its metadata.

    What an option, the format or the header said holds. Otherwise the links decide.
    """
    metadata = graph.metadata
    schema = metadata.schema
    if schema is None:
        return graph
    if "papers" in graph.tables:
        if schema.bipartite:
            raise InputError("Papers link authors with authors, so leave out `bipartite`.")
        return graph
    if schema.bipartite:
        return _with_two_sides(graph)
    if schema.bipartite is False or metadata.has_id_at_both_ends or not metadata.rows:
        return _with_metadata(graph, bipartite=False)

    # A sample settles most graphs. Only where it finds no id at both ends are all rows read.
    sample = _first_rows(run, graph)
    shared_ids = ids_in_both(sample["src"], sample["dst"])
    if not len(shared_ids) and metadata.rows > min(len(sample), MAX_LINKS_BY_CHANCE):
        ends = open_ends(run, graph)
        shared_ids = ends.shared_ids()
        if not len(shared_ids) and _is_beyond_chance(ends):
            if not metadata.bipartite:
                log.info(
                    "No id is both a src and a dst, so the graph has two sides. If they are one "
                    "kind of node, give `bipartite=False`."
                )
            return _with_two_sides(graph)
    if len(shared_ids) and schema.unlike_ends:
        _refuse_integers(shared_ids)
    if len(shared_ids) and metadata.bipartite:
        log.info(
            "%r is now both a src and a dst, so the graph has one side.", shared_ids[0].as_py()
        )
        graph = _with_metadata(graph, self_loops=open_ends(run, graph).loop_count())
    return _with_metadata(graph, bipartite=False, has_id_at_both_ends=len(shared_ids) > 0)


def _first_rows(run: Run, graph: Graph) -> pa.RecordBatch:
    """Return the ends of up to SAMPLE_ROWS events, from the first file that has any."""
    files = (pq.ParquetFile(run.fetch(file)) for file in graph.tables["edges"].children())
    return next(rows for file in files for rows in file.iter_batches(SAMPLE_ROWS, columns=ENDS))


def _is_beyond_chance(ends: Ends) -> bool:
    """Return whether ends that share no id have enough links to be two sides.

    One node's links are a star, and say nothing about the kinds of node.
    """
    fewer, more = sorted(ends.id_count(end) for end in ENDS)
    return fewer > 1 and (more > MAX_LINKS_BY_CHANCE or ends.link_count() > MAX_LINKS_BY_CHANCE)


def _refuse_integers(shared_ids: pa.Array) -> None:
    """Ask about the sides if a shared id is an integer, as two numberings would also give."""
    text = shared_ids.cast(pa.string())
    integers = text.filter(pc.match_substring_regex(text, INTEGER))
    if len(integers):
        raise InputError(
            f"The id {integers[0]} occurs at both ends, which may be unlike things. Give "
            "`bipartite=True` if they are two kinds of node, such as users and items, or "
            "`bipartite=False` if an id means the same node in both."
        )


def _with_two_sides(graph: Graph) -> Graph:
    # A row with one id twice links two different nodes.
    return _with_metadata(graph, bipartite=True, self_loops=0)


def _with_metadata(graph: Graph, **changes: Any) -> Graph:
    return replace(graph, metadata=replace(graph.metadata, **changes))
