"""The two sides of an append in one schema: the new rows, and the stored ones that may matter."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.file_set import FileSet
from sparklink.engine.run import ROWS_PER_FILE, Output, Run
from sparklink.engine.shared import Shared
from sparklink.engine.storage_path import StoragePath
from sparklink.io.graph import BATCH, EVENT, Batch, Graph
from sparklink.io.parts import may_hold
from sparklink.io.removals import Removals
from sparklink.io.store import verify
from sparklink.io.tally import Tally, rows_by_batch, with_defaults


@dataclass(frozen=True)
class NewRows:
    """The rows of an append's inputs, without those of removed nodes and pairs.

    Attributes:
        batches: The record of each input, by its number in the joint graph. Its `id_sums` are
            equal in inputs with the same rows, in whatever order and format.
        event_ranges: The least and the greatest event id of each input that has some.
    """

    table: StoragePath
    schema: pa.Schema
    tallies: list[Tally]
    batches: dict[int, Batch]
    event_ranges: list[list[str]]
    has_rows_without_id: bool

    @property
    def first_batch(self) -> int:
        return min(self.batches)

    @property
    def rows(self) -> int:
        return sum(tally.rows for tally in self.tallies)

    @property
    def rows_by_batch(self) -> dict[int, int]:
        counts = rows_by_batch(self.tallies)
        return {number: counts[number] for number in self.batches}


class Selected(NamedTuple):
    """Some stored rows, as a table in scratch."""

    table: StoragePath
    rows: int


@dataclass(frozen=True)
class StoredEdges:
    """The edges of the graph that is appended to, if there is one yet."""

    run: Run
    graph: Graph | None
    batches: list[Batch]
    schema: pa.Schema  # that of the joint graph

    def parts_within(self, column: str, ranges: Collection[Sequence[Any]]) -> list[StoragePath]:
        """Return the parts that may have a value of the column in one of the inclusive ranges."""
        if not self.graph:
            return []
        assert self.graph.stored
        recorded = self.graph.stored.parts["edges"]
        files = self.graph.tables["edges"].children()
        return [file for file in files if may_hold(recorded[file.name], column, ranges)]

    def read(
        self, parts: list[StoragePath], select: Callable[[pa.Table], pa.ChunkedArray] | None = None
    ) -> Selected | None:
        """Return the rows of the parts in the joint schema, or those that `select` marks."""
        if not self.graph or not parts:
            return None
        verify(self.run, self.graph, "edges", parts)
        files = FileSet(self.graph.tables["edges"], parts)
        table, counts = self.run.transform(
            partial(_select, self.schema, select), files, self.schema
        )
        return Selected(table, sum(counts))


class _Note(NamedTuple):
    """What a task found in its new rows."""

    tally: Tally
    id_sums: dict[int, list[int]]
    event_ranges: dict[int, list[str]]
    has_rows_without_id: bool


def prepare_rows(
    run: Run,
    edges: StoragePath,
    schema: pa.Schema,
    numbers: Sequence[int],
    batches: Mapping[int, Batch],
    removals: Removals | None,
) -> NewRows:
    """Return rows that were just read as `NewRows`. `numbers` maps their batches to new ones."""
    shared = run.share(removals) if removals else None
    table, notes = run.transform(partial(_prepare, schema, numbers, shared), edges, schema)
    records, event_ranges = {}, []
    for number, batch in batches.items():
        sums = [note.id_sums[number] for note in notes if number in note.id_sums]
        records[number] = batch | {"id_sums": [sum(s[end] for s in sums) for end in (0, 1)]}
        if ids := [id_ for note in notes for id_ in note.event_ranges.get(number, ())]:
            event_ranges.append([min(ids), max(ids)])
    tallies = [note.tally for note in notes]
    has_rows_without_id = any(note.has_rows_without_id for note in notes)
    return NewRows(table, schema, tallies, records, event_ranges, has_rows_without_id)


def merged(run: Run, earlier: Selected | None, new: NewRows, key: list[str]) -> StoragePath:
    """Return the earlier and new rows as shards: files that each have all rows of their keys."""
    tables = [new.table, earlier.table] if earlier else [new.table]
    rows = new.rows + (earlier.rows if earlier else 0)
    return run.partition(tables, key, max(math.ceil(rows / ROWS_PER_FILE), 1))


def count_by_batch(run: Run, graph: Graph) -> Counter[int]:
    """Return the number of stored rows of each batch, by reading them all."""
    edges = graph.tables["edges"]
    _, tallies = run.transform(lambda rows: (rows[:0], Tally.of(rows)), edges, run.schema(edges))
    return rows_by_batch(tallies)


def _in_schema(schema: pa.Schema, rows: pa.Table) -> pa.Table:
    return with_defaults({name: rows[name] for name in rows.schema.names}, schema)


def _select(
    schema: pa.Schema, select: Callable[[pa.Table], pa.ChunkedArray] | None, rows: pa.Table
) -> Output:
    selected = _in_schema(schema, rows.filter(select(rows)) if select else rows)
    return selected, len(selected)


def _prepare(
    schema: pa.Schema, numbers: Sequence[int], removals: Shared[Removals] | None, rows: pa.Table
) -> Output:
    batches = pa.array(np.array(numbers, np.int32)[rows[BATCH].to_numpy()])
    rows = _in_schema(schema, rows.drop_columns(BATCH).append_column(BATCH, batches))
    if removals:
        rows = rows.filter(~removals.get().covers_edges(rows))
    tally = Tally.of(rows)
    has_ids = EVENT in schema.names
    id_sums, event_ranges = {}, {}
    for number in tally.rows_by_batch:
        own = rows if len(tally.rows_by_batch) == 1 else rows.filter(pc.equal(rows[BATCH], number))
        id_sums[number] = [_byte_sum(own[end]) for end in ("src", "dst")]
        if has_ids and own[EVENT].null_count < len(own):
            event_ranges[number] = list(pc.min_max(own[EVENT]).as_py().values())
    return rows, _Note(tally, id_sums, event_ranges, has_ids and rows[EVENT].null_count > 0)


def _byte_sum(ids: pa.ChunkedArray) -> int:
    """Return the sum of the bytes of the ids as text."""
    text = ids.cast(pa.large_string()).combine_chunks()
    _, offsets, data = text.buffers()
    start, stop = np.frombuffer(offsets, np.int64)[[text.offset, text.offset + len(text)]]
    return int(np.frombuffer(data, np.uint8)[start:stop].sum(dtype=np.int64))
