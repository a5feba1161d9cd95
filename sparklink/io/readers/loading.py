"""Checking the rows of an open table in tasks, and writing them to scratch as Parquet."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.engine.progress import log, step
from sparklink.engine.run import InputSplit, Output, Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError, naming
from sparklink.io.input_schema import InputSchema
from sparklink.io.readers.bad_rows import LINE, BadRow, check_bad_rows
from sparklink.io.readers.cells import as_text, cell_type, clean_columns
from sparklink.io.readers.layout import Layout
from sparklink.io.readers.lines import LONGEST_LINE, BadLine, numbered
from sparklink.io.readers.records import find_records
from sparklink.io.readers.text import split_cells
from sparklink.io.schema import AUXILIARY_ROLES, ENDS, ID_ROLES

Finish = Callable[[pa.Table], Output]


class Loaded(NamedTuple):
    """A table in scratch, the notes of `finish`, and the rows that were left out as bad."""

    table: StoragePath
    notes: list[Any]
    bad: list[BadRow]


class _TaskNote(NamedTuple):
    finished: Any  # the note of `finish`
    row_count: int  # of good and bad rows
    bad: list[BadLine]
    span: tuple[int, int] = (0, 0)
    comment_count: int = 0


def _as_read(rows: pa.Table) -> Output:
    return rows, None


@dataclass
class OpenTable(ABC):
    """A table whose schema is settled and whose rows are still to be read.

    Attributes:
        name: What messages and manifests call it.
        keys: The values of the enclosing `key=value` folders, which are its last columns.
    """

    run: Run
    name: str
    schema: InputSchema
    keys: list[str]

    @property
    def types(self) -> dict[str, pa.DataType]:
        """The type of each role that is stored."""
        stored = {r: at for r, at in self.schema.columns.items() if r not in AUXILIARY_ROLES}
        with naming(self.name):
            return {role: cell_type(role, self._raw_type(at)) for role, at in stored.items()}

    def load(
        self,
        skip_bad_rows: bool | None = None,
        finish: Finish = _as_read,
        output: pa.Schema | None = None,
    ) -> Loaded:
        """Check the rows and store them in scratch.

        Tasks call `finish` on their good rows. It returns rows in the schema `output`, and a small
        note for the driver. A bad row is an error unless bad rows are skipped, and None says that
        they cannot be.
        """
        with step(f"Reading {self.name.rpartition('/')[2]}"), naming(self.name):
            table, notes, bad = self._load(finish, output or pa.schema(self.types))
            good_count = sum(note.row_count - len(note.bad) for note in notes)
            check_bad_rows(bad, good_count, skip_bad_rows)
        return Loaded(table, [note.finished for note in notes], bad)

    def _raw_type(self, position: int) -> pa.DataType:
        return pa.string()

    @abstractmethod
    def _load(
        self, finish: Finish, output: pa.Schema
    ) -> tuple[StoragePath, list[_TaskNote], list[BadRow]]:
        """Return the scratch table, the tasks' notes, and the bad rows with their numbers."""


def _own_positions(schema: InputSchema, keys: list[str]) -> list[int]:
    """Return the positions of the columns with a role that the table itself holds."""
    return sorted({at for at in schema.columns.values() if at < len(schema.names) - len(keys)})


def _by_role(
    columns: dict[int, pa.Array], schema: InputSchema, keys: list[str], row_count: int
) -> dict[str, pa.Array]:
    """Return the raw column of each role, given the table's own columns by position."""
    return {
        role: columns[at] if at in columns else pa.repeat(keys[at - len(schema.names)], row_count)
        for role, at in schema.columns.items()
    }


def _repeats_header(raw: dict[str, pa.Array], schema: InputSchema) -> Array | None:
    """Return a mask of the rows whose ends are their columns' names, as in joined files."""
    if not schema.has_header or not set(ENDS) <= raw.keys():
        return None
    matches = []
    for end in ENDS:
        name = schema.names[schema.columns[end]]
        spellings = pa.array([name, name.lower(), name.upper(), name.title()])
        matches.append(np.asarray(pc.is_in(raw[end], spellings)))
        if not matches[-1].any():
            return None
    return matches[0] & matches[1]


@dataclass
class TextTable(OpenTable):
    """A text file, which tasks parse in byte ranges of up to `split_bytes`."""

    path: Path
    layout: Layout
    split_bytes: int

    def _load(
        self, finish: Finish, output: pa.Schema
    ) -> tuple[StoragePath, list[_TaskNote], list[BadRow]]:
        # A task gets these, since the run cannot be pickled.
        layout = self.layout
        schema = self.schema
        keys = self.keys

        def parse(split: InputSplit) -> Output:
            records = find_records(split, layout)
            problems: dict[int, str] = {}
            columns = split_cells(records, layout, _own_positions(schema, keys), problems)
            raw = _by_role(columns, schema, keys, len(records.text))
            rows, finished = finish(
                clean_columns(raw, schema, problems, _repeats_header(raw, schema))
            )
            bad = records.bad + [
                BadLine(int(records.offsets[row]), cause, records.text[row].as_py().strip())
                for row, cause in problems.items()
            ]
            row_count = len(records.text) + len(records.bad)
            note = _TaskNote(finished, row_count, bad, records.span, records.comment_count)
            return rows.select(output.names), note

        size = self.path.stat().st_size
        ranges = self.run.blocks(size, max(self.split_bytes // 3, 1), self.split_bytes)
        table, notes = self.run.scan(parse, self.path, ranges, LONGEST_LINE, output)
        for before, after in pairwise(note.span for note in notes):
            if before[1] != after[0]:
                raise InputError(
                    f"It is unclear where a quoted cell ends near byte {after[0]:,}. A quote may "
                    f"have strayed, or a row is over the limit of {LONGEST_LINE:,} bytes."
                )
        if comment_count := sum(note.comment_count for note in notes):
            log.warning(
                "%s: %s lines among the rows start with # or %%, and are passed over as comments.",
                self.name,
                f"{comment_count:,}",
            )
        return table, notes, numbered(self.name, self.path, [b for note in notes for b in note.bad])


@dataclass
class ParquetTable(OpenTable):
    """A Parquet table, which tasks check file by file.

    Attributes:
        fields: The columns as the files have them.
        parsed_from: The text file that the table was parsed from, if its rows have a LINE in that.
        unparsed: The bad rows of that parsing.
    """

    table: StoragePath
    fields: list[pa.Field]
    parsed_from: Path | None = None
    unparsed: list[BadRow] = field(default_factory=list)

    def _raw_type(self, position: int) -> pa.DataType:
        return self.fields[position].type if position < len(self.fields) else pa.string()

    def _load(
        self, finish: Finish, output: pa.Schema
    ) -> tuple[StoragePath, list[_TaskNote], list[BadRow]]:
        # A task gets these, since the run cannot be pickled.
        schema = self.schema
        keys = self.keys
        names = [column.name for column in self.fields]
        integer_roles = [role for role in ID_ROLES if self.types.get(role) == pa.int64()]

        def check(part: pa.Table) -> Output:
            if odd := set(names).symmetric_difference(part.schema.names) - {LINE}:
                raise InputError(f"Only some of its files have the column {min(odd)}.")
            columns = {at: part[names[at]].combine_chunks() for at in _own_positions(schema, keys)}
            raw = _by_role(columns, schema, keys, len(part))
            for role in integer_roles:
                if cell_type(role, raw[role].type) != pa.int64():
                    raise InputError(f"Its {role} holds integers in some files and text in others.")
            problems: dict[int, str] = {}
            rows, finished = finish(clean_columns(raw, schema, problems))
            bad = _bad_lines(part, raw, problems)
            return rows.select(output.names), _TaskNote(finished, len(part), bad)

        table, notes = self.run.transform(check, self.table, output)
        if self.parsed_from:
            lines = [line for note in notes for line in note.bad]
            return (
                table,
                notes,
                sorted(self.unparsed + numbered(self.name, self.parsed_from, lines)),
            )
        bad = list(self.unparsed)
        rows_before = 0
        for note in notes:
            bad += [BadRow(self.name, rows_before + at + 1, *rest) for at, *rest in note.bad]
            rows_before += note.row_count
        return table, notes, bad


def _bad_lines(part: pa.Table, raw: dict[str, pa.Array], problems: dict[int, str]) -> list[BadLine]:
    """Return the bad rows of one file, each at its LINE or else at its position in the file."""
    if not problems:
        return []
    rows = sorted(problems)
    places = part[LINE].take(rows).to_pylist() if LINE in part.schema.names else rows
    cells = [as_text(column.take(rows)).fill_null("").to_pylist() for column in raw.values()]
    texts = map(",".join, zip(*cells, strict=True))
    return list(map(BadLine, places, map(problems.__getitem__, rows), texts))
