"""Reading any table (text, Parquet, a catalog table or a DataFrame) into checked Parquet.

`Reader.sources` expands a name into tables, `Reader.open` works out a table's columns, and
`OpenTable.load` checks its rows in tasks and writes them to scratch.

The result's columns are named by their roles, such as `src` and `time`. A `shape` lists the roles
of one kind of table (see `io/schema.py`), and `usual` gives those of unnamed columns where a file's
format fixes them.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from sparklink.engine.progress import step
from sparklink.engine.run import InputSplit, Output, Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError, check_choice, naming
from sparklink.io.catalog import CatalogTable
from sparklink.io.manifest import read_manifest
from sparklink.io.readers.bad_rows import BadRow
from sparklink.io.readers.cells import ID_ROLES, cell_type, clean_columns
from sparklink.io.readers.files import plain_file
from sparklink.io.readers.layout import SAMPLE_ROWS, Layout, detect_layout
from sparklink.io.readers.partitions import first_partition_file, read_partitions
from sparklink.io.readers.text import (
    LONGEST_LINE,
    decode,
    head_lines,
    parse_input_split,
    row_numbers,
)
from sparklink.io.schema import SKIP, TableSchema, given_roles, named_roles
from sparklink.io.times import DATE_ORDERS, date_order

UNNAMED = "The DataFrame"  # stands for the name of a DataFrame in messages and manifests
TEXT_FILE = r"(?i)\.(csv|tsv|txt|dat|edges|gz|bz2|zst)$"
SPLIT_BYTES = 24 << 20  # the most of a text file that one task parses
TableSource = str | PathLike[str] | DataFrame


@dataclass
class Reader:
    """How tables are read, and the rows that were skipped on the way."""

    run: Run
    columns: str | Sequence[str] | None = None
    header: bool | None = None
    date_order: str | None = None
    skip_bad_rows: bool = False
    piece_bytes: int = SPLIT_BYTES
    skipped: list[BadRow] = field(default_factory=list)
    _frame_names: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.date_order:
            self.date_order = check_choice("date order", self.date_order, DATE_ORDERS)

    def sources(self, source: TableSource | StoragePath) -> Sequence[StoragePath | DataFrame]:
        """Return the tables that a source stands for, and note them as the run's inputs.

        A catalog table or a Parquet folder is one table. Any other folder, or a glob, gives one for
        each file.
        """
        if isinstance(source, DataFrame):
            return [self._noted(source, UNNAMED)]
        if table := CatalogTable.named(self.run, source):
            self.run.input_tables.add(str(table))
            return [self._noted(table.read(), str(table))]
        found: list[StoragePath | DataFrame] = []
        for match in self.run.locate(str(source)).matches():
            self.run.inputs.append(match)
            if not (parts := self._within(match)):
                raise InputError(f"{match} is empty.")
            found += parts
        return found

    def _within(self, entry: StoragePath) -> list[StoragePath | DataFrame]:
        """Return the tables in a file or folder, leaving out subfolders that sparklink wrote."""
        self.run.input_files.add(entry.uri)
        if not entry.is_folder():
            return [entry]
        names, children = set(entry.names()), entry.children()
        # These are the layouts of Delta Lake, Hudi and Iceberg.
        if names & {"_delta_log", ".hoodie"} or names == {"data", "metadata"}:
            raise InputError(
                f"{entry} holds a table's old versions too. Read it from a catalog, as table:NAME."
            )
        folders = [child for child in children if child.is_folder()]
        file = first_partition_file(entry)
        if file and not re.search(TEXT_FILE, file.name):  # Hive's Parquet files have no ending.
            frame = read_partitions(self.run, entry, file, one_time=not self.columns)
            return [self._noted(frame, str(entry))]
        if children and not folders and all(map(is_parquet, children)):
            self.run.input_files.update(child.uri for child in children)
            return [entry]
        results = [folder for folder in folders if read_manifest(folder)]
        return [part for child in children if child not in results for part in self._within(child)]

    def _noted(self, frame: DataFrame, name: str) -> DataFrame:
        """Return the DataFrame, after noting its name for messages and its files as inputs."""
        self._frame_names[id(frame)] = name
        self.run.input_files.update(unquote(f).replace(":///", ":/") for f in frame.inputFiles())
        return frame

    def read(
        self, source: TableSource, shape: TableSchema, usual: Sequence[str] = ()
    ) -> StoragePath:
        """Return one scratch table with the checked rows of all that `source` stands for."""
        tables = [self.open(part, shape, usual).load() for part in self.sources(source)]
        return self.run.concatenate([table for table, _ in tables])

    def open(
        self, source: StoragePath | DataFrame, shape: TableSchema, usual: Sequence[str] = ()
    ) -> "OpenTable":
        """Work out the columns of one of the tables that `sources` returned."""
        if isinstance(source, DataFrame):
            name = self._frame_names.get(id(source), UNNAMED)
            with naming(name):
                roles = self._roles(source.columns, shape)
            frame = source.toDF(*map(str, range(len(roles))))
            chosen = [i for i, role in enumerate(roles) if role != SKIP]
            table = self.run.save(frame.select([str(i) for i in chosen]))
            return self._open_parquet(name, table, [roles[i] for i in chosen])
        with naming(source):
            if source.is_folder() or is_parquet(source):
                names = self.run.schema(source).names
                return self._open_parquet(str(source), source, self._roles(names, shape))
            return self.open_text(str(source), plain_file(self.run, source), shape, usual)

    def open_text(
        self, name: str, path: Path, shape: TableSchema, usual: Sequence[str]
    ) -> "OpenTable":
        """Work out the columns of an unpacked local text file, which messages call `name`."""
        head = head_lines(path)
        layout = detect_layout(decode(head), shape, self.columns, self.header, usual)
        layout = replace(layout, date_order=self.order_given(layout.date_order))
        types = {role: cell_type(role, pa.string()) for role in layout.roles if role != SKIP}
        return TextTable(
            self, name, types, path, layout, sum(map(len, head[: layout.header_lines]))
        )

    def order_given(self, proven: str | None) -> str | None:
        """Return the date order to use, given the one that a sample has proved (see `io/times.py`).

        The user's order wins, except over dates that are plain numbers, about which an order of day
        and month says nothing.
        """
        return proven if proven in ("ymd", "serial") else self.date_order or proven

    def _roles(self, names: list[str], shape: TableSchema) -> list[str]:
        if self.columns:
            return given_roles(self.columns, shape, len(names))
        return named_roles(names, shape)

    def _open_parquet(self, name: str, table: StoragePath, roles: list[str]) -> "OpenTable":
        fields = zip(roles, self.run.schema(table), strict=True)
        used = {role: column for role, column in fields if role != SKIP}
        with naming(name):
            types = {role: cell_type(role, column.type) for role, column in used.items()}
        names = {role: column.name for role, column in used.items()}
        return ParquetTable(self, name, types, table, names)


def _as_read(rows: pa.Table) -> Output:
    return rows, None


@dataclass
class OpenTable:
    """A table whose columns are known and whose rows are still to be read."""

    reader: Reader
    name: str
    types: dict[str, pa.DataType]

    def load(
        self, finish: Callable[[pa.Table], Output] = _as_read, schema: pa.Schema | None = None
    ) -> tuple[StoragePath, list[Any]]:
        """Check the rows and store them in scratch. Return that table, and the notes of `finish`.

        Tasks call `finish` on their good rows. It returns rows in `schema`, and a small note for
        the driver. A bad row is an error unless the reader skips bad rows.
        """
        with step(f"Reading {self.name.rpartition('/')[2]}"), naming(self.name):
            table, notes, bad = self._load(finish, schema or pa.schema(self.types))
        if bad and not self.reader.skip_bad_rows:
            more = f" {len(bad) - 1:,} more rows are bad too." if len(bad) > 1 else ""
            raise InputError(
                f"{self.name}, row {bad[0].row}: {bad[0].cause}: {bad[0].text[:200]!r}.{more} "
                "`skip_bad_rows` leaves bad rows of a graph out and saves them."
            )
        self.reader.skipped += bad
        return table, notes

    def _load(
        self, finish: Callable[[pa.Table], Output], schema: pa.Schema
    ) -> tuple[StoragePath, list[Any], list[BadRow]]:
        raise NotImplementedError


@dataclass
class TextTable(OpenTable):
    """A text file, which tasks parse in byte ranges. Its rows begin at the byte `data_start`."""

    path: Path
    layout: Layout
    data_start: int

    def _load(
        self, finish: Callable[[pa.Table], Output], schema: pa.Schema
    ) -> tuple[StoragePath, list[Any], list[BadRow]]:
        run, size, layout, start = (
            self.reader.run,
            self.reader.piece_bytes,
            self.layout,
            self.data_start,
        )

        def parse(piece: InputSplit) -> Output:
            rows, bad = parse_input_split(piece, layout, start)
            rows, note = finish(rows)
            return rows.select(schema.names), (note, bad)

        ranges = run.blocks(self.path.stat().st_size, max(size // 3, 1), size)
        table, notes = run.scan(parse, self.path, ranges, LONGEST_LINE, schema)
        bad = [row for _, rows in notes for row in rows]
        numbers = row_numbers(self.path, [offset for offset, _, _ in bad])
        numbered = [BadRow(self.name, n, *row[1:]) for n, row in zip(numbers, bad, strict=True)]
        return table, [note for note, _ in notes], numbered


@dataclass
class ParquetTable(OpenTable):
    """A Parquet table, which tasks check file by file. `names` has the column of each role."""

    table: StoragePath
    names: dict[str, str]

    def _load(
        self, finish: Callable[[pa.Table], Output], schema: pa.Schema
    ) -> tuple[StoragePath, list[Any], list[BadRow]]:
        names, order = self.names, self.reader.order_given(self._proven_order())
        integers = [role for role in ID_ROLES if self.types.get(role) == pa.int64()]
        columns = set(self.reader.run.schema(self.table).names)

        def check(part: pa.Table) -> Output:
            if odd := columns.symmetric_difference(part.schema.names):
                raise InputError(f"Only some of its files have the column {min(odd)}.")
            raw = {role: part[name].combine_chunks() for role, name in names.items()}
            if mixed := [r for r in integers if cell_type(r, raw[r].type) != pa.int64()]:
                raise InputError(f"Its {mixed[0]} holds integers in some files and text in others.")
            problems: dict[int, str] = {}
            rows, note = finish(clean_columns(raw, order, problems))
            bad = [
                (row, cause, ",".join(str(column[row]) for column in raw.values()))
                for row, cause in sorted(problems.items())
            ]
            return rows.select(schema.names), (note, bad, len(part))

        table, notes = self.reader.run.transform(check, self.table, schema)
        numbered, before = [], 1
        for _, bad, size in notes:
            numbered += [BadRow(self.name, before + row, cause, text) for row, cause, text in bad]
            before += size
        return table, [note for note, _, _ in notes], numbered

    def _proven_order(self) -> str | None:
        """Return the date order that the first rows of the time column prove, if any."""
        if not (name := self.names.get("time")):
            return None
        for file in self.table.children() if self.table.is_folder() else [self.table]:
            with suppress(pa.ArrowException, KeyError):  # Reading its rows will name the fault.
                parts = pq.ParquetFile(self.reader.run.fetch(file))
                for rows in parts.iter_batches(SAMPLE_ROWS, columns=[name]):
                    return date_order(rows[name].drop_null().cast(pa.string()).to_pylist())
        return None


def is_parquet(file: StoragePath) -> bool:
    return file.name.lower().endswith((".parquet", ".pq"))
