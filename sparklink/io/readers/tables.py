"""Opening any table: text, a workbook, JSON lines, Parquet, a DataFrame or an object in memory.

`Reader.open` settles a table's schema from its head, and `Reader.load` checks its rows in tasks and
writes them to scratch, with the columns named by their roles (see `io/schema.py`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import NullType

from sparklink.engine.progress import log
from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import EmptyInput, InputError, naming
from sparklink.io.input_schema import InputSchema
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.bad_rows import LINE, BadRow
from sparklink.io.readers.cells import as_text
from sparklink.io.readers.excel import LINKS_SHEET, NODES_SHEET, sheet_as_csv
from sparklink.io.readers.files import as_utf8, head_lines, plain_file, unpacked_head
from sparklink.io.readers.formats import check_format, detect_format
from sparklink.io.readers.in_memory import as_arrow
from sparklink.io.readers.inputs import Input, TableObject, inputs_of
from sparklink.io.readers.json_lines import parse_json_lines
from sparklink.io.readers.layout import detect_layout
from sparklink.io.readers.lines import SPLIT_BYTES
from sparklink.io.readers.loading import OpenTable, ParquetTable, TextTable
from sparklink.io.readers.partitions import partition_keys
from sparklink.io.readers.samples import SAMPLE_ROWS, Sample, sample_size
from sparklink.io.readers.settling import settle_schema
from sparklink.io.schema import EDGES, IDS, NODES, TableKind

# A path, table:NAME, a Spark DataFrame, or a list, an array or a table of pandas or Arrow.
TableSource: TypeAlias = str | PathLike[str] | DataFrame | Any
MAX_SAMPLE_CELLS = 200_000
# Of a wider DataFrame, only the columns with a role are computed. That takes one more Spark job.
MAX_SAVED_COLUMNS = 8


@dataclass
class Reader:
    """How tables are read, and the rows that were skipped on the way.

    Attributes:
        earlier: The schema of the graph's first input, which settles what a later one leaves open.
        can_skip: Whether the option `skip_bad_rows` applies to these tables.
    """

    run: Run
    options: ReadOptions = field(default_factory=ReadOptions)
    earlier: InputSchema | None = None
    can_skip: bool = True
    split_bytes: int = SPLIT_BYTES
    skipped: list[BadRow] = field(default_factory=list)
    _reported: set[str] = field(default_factory=set)

    @property
    def skip_bad_rows(self) -> bool:
        return self.options.skip_bad_rows

    @property
    def encoding(self) -> str | None:
        return self.options.encoding or (self.earlier.encoding if self.earlier else None)

    def sources(self, source: TableSource) -> list[Input]:
        """Return the inputs that a source stands for."""
        return inputs_of(self.run, source)

    def read(self, source: TableSource, kind: TableKind, usual: Sequence[str] = ()) -> StoragePath:
        """Return one scratch table with the checked rows of all that `source` stands for."""
        tables = [self.open(one, kind, usual) for one in self.sources(source)]
        if any(table.types != tables[0].types for table in tables):
            raise InputError(f"The files of {source} do not all have the same columns.")
        return self.run.concatenate([self.load(table) for table in tables])

    def load(self, table: OpenTable) -> StoragePath:
        """Return the table's checked rows in scratch."""
        self.report(table)
        loaded = table.load(self.skip_bad_rows if self.can_skip else None)
        self.skipped += loaded.bad
        return loaded.table

    def report(self, table: OpenTable) -> None:
        """Tell the user the table's schema, unless another table had the same."""
        if str(table.schema) not in self._reported:
            self._reported.add(str(table.schema))
            log.info("%s: %s.", table.name.rpartition("/")[2], table.schema)

    def format_of(self, source: StoragePath) -> str:
        """Return the format that the user has given, or else the one that the file shows."""
        if source.is_folder():
            return "parquet"
        if self.options.format:
            return check_format(self.options.format)
        with naming(source):
            found = detect_format(source.name, unpacked_head(self.run, source))
        # Only the user can have said that plain text is one of these.
        if found == "table" and self.earlier and self.earlier.format in ("matrix", "adjacency"):
            return self.earlier.format
        return found

    def text_file(self, source: StoragePath) -> Path:
        """Return the file on the driver's disk, unpacked and in UTF-8."""
        return as_utf8(self.run, plain_file(self.run, source), self.encoding)

    def open(self, source: Input, kind: TableKind, usual: Sequence[str] = ()) -> OpenTable:
        """Settle the schema of a table. `usual` gives the roles of columns without a header."""
        if isinstance(source, TableObject):
            with naming(source.name):
                return self._open_object(source, kind, usual)
        return self.open_file(source, self.format_of(source), kind, usual)

    def open_file(
        self, source: StoragePath, format: str, kind: TableKind, usual: Sequence[str] = ()
    ) -> OpenTable:
        """Settle the schema of a file or Parquet folder whose format is known."""
        name = str(source)
        keys = partition_keys(source)
        declared = InputSchema(format)
        with naming(source):
            if format == "parquet":
                return self.open_parquet(name, source, declared, kind, usual, keys=keys)
            if format == "jsonl":
                path = self.text_file(source)
                parsed, bad = parse_json_lines(self.run, name, path, self.split_bytes)
                table = self.open_parquet(name, parsed, declared, kind, usual, keys=keys)
                return replace(table, parsed_from=path, unparsed=bad)
            if format == "xlsx":
                path = self.run.new_path()
                usual_name = {EDGES: LINKS_SHEET, NODES: NODES_SHEET}.get(kind)
                sheet_as_csv(plain_file(self.run, source), path, self.options.sheet, usual_name)
                declared = replace(declared, separator=",")
            elif format in ("table", "konect", "multiplex"):
                path = self.text_file(source)
            else:
                raise InputError(f"It is in the format {format}, and a table is needed here.")
            return self.open_text(name, path, declared, kind, usual, keys)

    def open_text(
        self,
        name: str,
        path: Path,
        declared: InputSchema,
        kind: TableKind,
        usual: Sequence[str] = (),
        keys: dict[str, str] | None = None,
    ) -> TextTable:
        """Settle the schema of a local UTF-8 table, which messages call `name`."""
        layout, sample = detect_layout(
            head_lines(path), kind, self.options, self.earlier, declared.separator
        )
        sample = sample.with_keys(keys or {})
        declared = replace(
            declared, separator=layout.separator, encoding=self.encoding, comments=layout.comments
        )
        schema = settle_schema(declared, sample, kind, self.options, usual, self.earlier)
        key_values = _key_values(sample, keys)
        return TextTable(self.run, name, schema, key_values, path, layout, self.split_bytes)

    def open_parquet(
        self,
        name: str,
        table: StoragePath,
        declared: InputSchema,
        kind: TableKind,
        usual: Sequence[str] = (),
        names: Sequence[str] | None = None,
        keys: dict[str, str] | None = None,
    ) -> ParquetTable:
        """Settle the schema of a Parquet table. `names` replaces those of its columns."""
        fields = [column for column in self.run.schema(table) if column.name != LINE]
        own_names = [column.name for column in fields]
        if len(set(own_names)) < len(own_names):
            raise InputError(f"Two of its columns have the same name: {', '.join(own_names)}.")
        columns = _first_cells(self.run, table, own_names, sample_size(kind, self.earlier))
        sample = Sample(list(names or own_names), columns).with_keys(keys or {})
        schema = settle_schema(declared, sample, kind, self.options, usual, self.earlier)
        return ParquetTable(self.run, name, schema, _key_values(sample, keys), table, fields)

    def open_arrow(
        self,
        name: str,
        rows: pa.Table,
        declared: InputSchema,
        kind: TableKind,
        usual: Sequence[str] = (),
    ) -> ParquetTable:
        """Settle the schema of a table in memory."""
        if not rows.num_columns:
            raise EmptyInput("It is empty: it has no columns.")
        columns = [_writable(column) for column in rows.columns]
        table = self.run.put(pa.table(columns, list(map(str, range(len(columns))))))
        return self.open_parquet(name, table, declared, kind, usual, rows.schema.names)

    def _open_object(self, source: TableObject, kind: TableKind, usual: Sequence[str]) -> OpenTable:
        name, data = source
        if data is None:
            raise EmptyInput("It is empty.")
        if not isinstance(data, DataFrame):
            library = type(data).__module__.partition(".")[0]
            is_list = library == "builtins"
            declared = InputSchema("list" if is_list else library, has_exact_ids=is_list)
            return self.open_arrow(
                name, as_arrow(data, is_one_column=kind == IDS), declared, kind, usual
            )
        declared = InputSchema("spark")
        frame = data.toDF(*map(str, range(len(data.columns))))
        unused = {column.name for column in frame.schema if isinstance(column.dataType, NullType)}
        if len(frame.columns) > MAX_SAVED_COLUMNS:
            head = self.run.save(_with_nulls(frame, unused).limit(SAMPLE_ROWS))
            roles = self.open_parquet(
                name, head, declared, kind, usual, data.columns
            ).schema.columns
            unused = set(frame.columns) - set(map(str, roles.values()))
        table = self.run.save(_with_nulls(frame, unused))
        return self.open_parquet(name, table, declared, kind, usual, data.columns)


def _with_nulls(frame: DataFrame, names: set[str]) -> DataFrame:
    """Return the DataFrame with nothing in the named columns, which keep their positions."""
    nulls = F.lit(None).cast("string")
    return frame.select([nulls.alias(n) if n in names else F.col(n) for n in frame.columns])


def _writable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the column in a type that Parquet can hold. Lists and structs can have no role."""
    value_type = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_nested(getattr(value_type, "storage_type", value_type)):
        return pa.chunked_array([pa.nulls(len(column), pa.list_(pa.string()))])
    if pa.types.is_string_view(value_type):
        return pa.chunked_array([as_text(chunk) for chunk in column.chunks], pa.string())
    return column


def _key_values(sample: Sample, keys: dict[str, str] | None) -> list[str]:
    return [(keys or {})[name] for name in sample.names[sample.width :]]


def _first_cells(run: Run, table: StoragePath, names: list[str], row_count: int) -> list[list[str]]:
    """Return the cells of the table's first rows as text, column by column."""
    wanted = min(row_count, MAX_SAMPLE_CELLS // max(len(names), 1) + 1)
    columns: list[list[str]] = [[] for _ in names]
    for file in table.children() if table.is_folder() else [table]:
        try:
            parquet = pq.ParquetFile(run.fetch(file), coerce_int96_timestamp_unit="us")
            rows = next(parquet.iter_batches(wanted - len(columns[0])), None)
        except (pa.ArrowException, OSError):
            break  # Reading its rows will name the fault.
        if rows is None or not set(names) <= set(rows.schema.names):
            continue
        for cells, name in zip(columns, names, strict=True):
            cells += [
                cell if cell and cell != "nan" else "" for cell in as_text(rows[name]).to_pylist()
            ]
        if len(columns[0]) >= wanted or not file.local:
            break
    return columns
