"""Giving a graph the attributes in the table `nodes`."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sparklink.engine.jit import Array
from sparklink.engine.run import Run
from sparklink.errors import EmptyInput, InputError
from sparklink.io.graph import DERIVED_TABLES, Graph
from sparklink.io.readers.tables import Reader, TableSource
from sparklink.io.removals import Removals
from sparklink.io.schema import ENDS, NODES, OTHER

TOTALS = r"(?i)(grand )?(totals?|sum):?"


def with_attributes(graph: Graph, nodes: TableSource, reader: Reader, must_match: bool) -> Graph:
    """Return the graph with the numeric columns of the table `nodes` as its nodes' attributes.

    Listed nodes belong to the graph even without links, so its vertex table and index are dropped
    as out of date. With `must_match`, some listed node must have a link.
    """
    run = reader.run
    if graph.metadata.bipartite:
        raise InputError("The graph has two sides, and `nodes` does not say which an id is on.")
    try:
        table = run.collect(reader.read(nodes, NODES))
    except EmptyInput as error:  # An append must not take it for a day without links.
        raise InputError(f"`nodes` {error}") from None
    try:
        ids = table["id"].cast(pa.int64() if graph.metadata.integer_ids else pa.string())
    except pa.ArrowInvalid as error:
        raise InputError(f"The graph's ids are integers, but `nodes` has others: {error}") from None
    counts = pc.value_counts(ids)
    if len(counts) < len(ids):
        twice = counts.field("values").filter(pc.greater(counts.field("counts"), 1))[0]
        raise InputError(f"`nodes` lists {twice} more than once.")
    if removals := Removals.of(run, graph):
        is_kept = ~removals.covers_nodes(ids)
        table = table.filter(is_kept)
        ids = ids.filter(is_kept)
    if must_match and len(ids) > 1 and not _has_link(run, graph, ids):
        raise InputError(
            f"No id of `nodes`, such as {ids[0].as_py()!r}, has a link in the graph. "
            "Give the name id to the column that has the graph's ids."
        )
    numbers = {n.removeprefix(OTHER): table[n].to_numpy() for n in table.schema.names if n != "id"}
    numeric = {name: values for name, values in numbers.items() if not np.isnan(values).all()}
    _refuse_totals(ids, numeric)
    tables = {name: t for name, t in graph.tables.items() if name not in DERIVED_TABLES}
    return replace(graph, tables=tables | {"attributes": run.put(pa.table({"id": ids, **numeric}))})


def _refuse_totals(ids: pa.ChunkedArray, numeric: dict[str, Array]) -> None:
    """Refuse a last row that sums the others, as spreadsheets add."""
    if len(ids) < 2 or not re.fullmatch(TOTALS, str(ids[-1])):
        return
    if any(np.isclose(np.nansum(values[:-1]), values[-1]) for values in numeric.values()):
        raise InputError(f"The last row of `nodes`, {ids[-1]}, holds totals. Remove it.")


def _has_link(run: Run, graph: Graph, ids: pa.ChunkedArray) -> bool:
    """Return whether any of the ids is an end of a link. The first rows nearly always show one."""
    for file in graph.tables["edges"].children():
        for rows in pq.ParquetFile(run.fetch(file)).iter_batches(1 << 20, columns=ENDS):
            if any(pc.any(pc.is_in(ids, rows[end].cast(ids.type))).as_py() for end in ENDS):
                return True
    return False
