"""One run of a command: its scratch folders and the Parquet tables that its tasks write."""

import tempfile
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from sparklink.errors import InputError
from sparklink.runtime.location import Location
from sparklink.runtime.shared import Mapped, Shared
from sparklink.runtime.workers import Item, Result, Workers
from sparklink.spark import jvm, machine_memory

ROWS_PER_FILE = 2_000_000
# A task's rows, and a small note for the driver.
Output = tuple[pa.Table, Any]


@dataclass(frozen=True)
class Piece:
    """Bytes `start` to `stop` of `data` are one task's; the rest is context on either side."""

    data: pa.Buffer
    start: int
    stop: int
    offset: int  # of `data` in its file


def attempt(function: Callable[..., Result], *arguments: Any) -> Result | InputError:
    """Bad input travels back as a value, because Spark would retry it and bury the message."""
    try:
        return function(*arguments)
    except InputError as error:
        return error


def checked(results: Sequence[Result | InputError]) -> list[Result]:
    for result in results:
        if isinstance(result, InputError):
            raise result
    return [result for result in results if not isinstance(result, InputError)]


def write_parquet(table: pa.Table, path: Path) -> None:
    # Ids are too many for a dictionary to pay, and their statistics prune nothing.
    few_values = [name for name in ("layer", "rank", "time", "type") if name in table.schema.names]
    pq.write_table(table, path, use_dictionary=few_values, write_statistics=few_values)


class Run(Workers):
    """Local mode, where tasks read and write the driver's disk directly with Arrow."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        self.slots = spark.sparkContext.defaultParallelism
        self.cleanup = ExitStack()
        self.inputs: list[Location] = []
        self.input_tables: set[str] = set()
        # Spark removes its own folder when the application ends, even after a crash in Python.
        self._session_disk = Path(spark.sparkContext._temp_dir)
        scratch = tempfile.TemporaryDirectory(prefix="sparklink-", dir=self._session_disk)
        self.disk = Path(self.cleanup.enter_context(scratch))
        self.scratch = self.locate(self.disk)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.cleanup.close()

    def memory(self) -> int:
        """Bytes that arrays may take on the smallest machine involved."""
        return machine_memory() * 3 // 4

    def locate(self, path: str | Path) -> Location:
        return Location(self.spark, path)

    def new_path(self) -> Path:
        """A free name on the driver's disk."""
        return self.disk / uuid.uuid4().hex

    def new_location(self) -> Location:
        """A free name that tasks can reach."""
        return self.scratch / uuid.uuid4().hex

    def keep(self, folder: Location) -> Location:
        """Move a result out of this run's scratch, to last as long as the Spark session."""
        kept = self.scratch.sibling(f"sparklink-result-{uuid.uuid4().hex}")
        folder.move_to(kept)
        return kept

    def fetch(self, source: Location) -> Path:
        """A file or folder as a path on the driver's disk."""
        if source.local:
            return source.local
        copy = self.new_path() / source.name
        source.copy_to(self.locate(copy))
        return copy

    def frame(self, table: Location) -> DataFrame:
        return self.spark.read.parquet(table.uri)

    def save(self, frame: DataFrame) -> Location:
        table = self.new_location()
        frame.write.option("maxRecordsPerFile", ROWS_PER_FILE).parquet(table.uri)
        return table

    def put(self, rows: pa.Table, least_per_file: int = 200_000) -> Location:
        """Store rows that the driver holds."""
        folder = self.new_path()
        folder.mkdir()
        for number, block in enumerate(self.blocks(len(rows), least_per_file, ROWS_PER_FILE)):
            write_parquet(rows[block], folder / f"part-{number:05}.parquet")
        table = self.new_location()
        self.locate(folder).move_to(table)
        return table

    def collect(self, table: Location, columns: list[str] | None = None) -> pa.Table:
        return pq.read_table(self.fetch(table), columns=columns)

    def count(self, table: Location) -> int:
        return sum(pq.read_metadata(file).num_rows for file in self.files(table))

    def schema(self, table: Location) -> pa.Schema:
        first = table.children()[0] if table.is_folder() else table
        try:
            return pq.read_schema(self.fetch(first))
        except pa.ArrowInvalid as error:
            raise InputError(f"It is not readable Parquet: {error}") from None

    def spread(self, table: Location, least_per_file: int) -> Location:
        """The table in enough files to keep every slot busy, if it has the rows for that."""
        rows, files = self.count(table), len(table.children())
        if files < min(self.slots, rows // least_per_file) and rows <= ROWS_PER_FILE * files:
            return self.put(self.collect(table), max(least_per_file, rows // self.slots))
        return table

    def concatenate(self, tables: Sequence[Location]) -> Location:
        """Move the files of scratch tables with one schema into one table, in order."""
        if len(tables) == 1:
            return tables[0]
        whole = self.new_location()
        for number, file in enumerate(file for table in tables for file in table.children()):
            file.move_to(whole / f"part-{number:05}.parquet")
        return whole

    def share(self, value: Item) -> Shared[Item]:
        return Mapped.write(value, self.new_path())

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if len(items) <= 1:  # Not worth starting a worker for.
            return super().map(function, items)
        tasks = self.spark.sparkContext.parallelize(items, len(items))
        return checked(tasks.map(lambda item: attempt(function, item)).collect())

    def produce(
        self, function: Callable[[Item], Output], items: Sequence[Item], schema: pa.Schema
    ) -> tuple[Location, list[Any]]:
        """A table of each item's rows, and each item's note."""
        folder = self.new_path()
        folder.mkdir()

        def write(numbered: tuple[int, Item]) -> Any:
            rows, note = function(numbered[1])
            write_parquet(rows.cast(schema), folder / f"part-{numbered[0]:05}.parquet")
            return note

        return self.locate(folder), self.map(write, list(enumerate(items)))

    def transform(
        self, function: Callable[[pa.Table], Output], table: Location, schema: pa.Schema
    ) -> tuple[Location, list[Any]]:
        """`produce`, over the files of a table."""
        return self.produce(lambda file: function(read_parquet(file)), self.files(table), schema)

    def scan(
        self,
        function: Callable[[Piece], Output],
        file: Path,
        ranges: Sequence[slice],
        margin: int,
        schema: pa.Schema,
    ) -> tuple[Location, list[Any]]:
        """`produce`, over byte ranges of a file that the driver has."""
        return self.produce(lambda own: function(cut_piece(file, own, margin)), ranges, schema)

    def free_shuffles(self) -> None:
        """Spark deletes a finished shuffle's files only once the JVM has collected its plan."""
        jvm(self.spark).System.gc()

    def files(self, table: Location) -> list[Path]:
        path = self.fetch(table)
        return sorted(path.glob("[!._]*")) if path.is_dir() else [path]


def read_parquet(source: Path | pa.BufferReader) -> pa.Table:
    return pq.ParquetFile(source, coerce_int96_timestamp_unit="us").read()


def cut_piece(file: Path, own: slice, margin: int) -> Piece:
    with pa.memory_map(str(file)) as mapped:
        offset = max(own.start - margin, 0)
        mapped.seek(offset)
        data = mapped.read_buffer(own.stop + margin - offset)
    return Piece(data, own.start - offset, own.stop - offset, offset)
