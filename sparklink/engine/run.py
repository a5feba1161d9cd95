"""One run of a command: its scratch folders and the Parquet tables that its tasks write.

A table in scratch is the form in which rows pass between the driver, tasks and Spark:

- `put` writes an Arrow table there, and `collect` reads one back;
- `save` writes a DataFrame there, and `frame` reads one back;
- `produce`, `transform` and `scan` run a function in tasks, and write its rows there.

Such a function returns an `Output`: its rows, and a *note*, which is any small value for the
driver. `share` hands a value, such as a predictor, to all tasks. `ClusterRun`, in `cluster.py`,
offers the same methods on a cluster.
"""

import re
import tempfile
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from sparklink.engine.file_set import FileSet
from sparklink.engine.hadoop import on_hadoop
from sparklink.engine.machine import machine_memory
from sparklink.engine.scratch import process_folder
from sparklink.engine.session import jvm, local_disk, session
from sparklink.engine.shared import InMemory, Mapped, Shared, write_mapped
from sparklink.engine.storage_path import StoragePath
from sparklink.engine.workers import Item, Result, Threads
from sparklink.errors import InputError

ROWS_PER_FILE = 2_000_000
# In local mode, an input with fewer rows is handled in threads even if Spark is running.
ROWS_WORTH_TASKS = 2_000_000
SMALL_FILE = 4 << 20  # Of many small files, a task takes enough to have this many bytes.
SCHEME = r"[A-Za-z][\w+.-]*:/"
# These columns have few distinct values, so Parquet's dictionaries and statistics pay for them.
FEW_VALUES = ("batch", "layer", "rank", "time", "type")
# A task's rows, and a small note for the driver.
Output = tuple[pa.Table, Any]


@dataclass(frozen=True)
class InputSplit:
    """A task's part of a file, with a margin on either side for records that cross its ends.

    Bytes `start` to `stop` of `data` are the task's own.
    """

    data: pa.Buffer
    start: int
    stop: int
    offset: int  # where `data` starts in the file


def attempt(function: Callable[..., Result], *arguments: Any) -> Result | InputError:
    """Call the function, and return an `InputError` instead of raising it.

    Spark would retry a task that raised, and bury the message. `checked` raises it on the driver.
    """
    try:
        return function(*arguments)
    except InputError as error:
        return error


def checked(results: Sequence[Result | InputError]) -> list[Result]:
    """Return the results of `attempt`, or raise the first error among them."""
    for result in results:
        if isinstance(result, InputError):
            raise result
    return [result for result in results if not isinstance(result, InputError)]


def part_name(token: str, number: int) -> str:
    """Return the name of one file of a table, which sorts by its number.

    The run's token is part of it, so that a reader cannot mix the files of two versions.
    """
    return f"part-{number:07}-{token}.parquet"


def write_parquet(table: pa.Table, path: Path) -> None:
    # Ids are too many for a dictionary to pay, and their statistics prune nothing.
    few_values = [name for name in FEW_VALUES if name in table.schema.names]
    # Event ids often rise with time, so that their range tells an append which parts to read.
    ranged = [*few_values, "event"]
    pq.write_table(table, path, use_dictionary=few_values, write_statistics=ranged)


def write_parts(parts: Iterable[pa.Table], folder: Path, token: str) -> None:
    folder.mkdir()
    for number, part in enumerate(parts):
        write_parquet(part, folder / part_name(token, number))


class Run(Threads):
    """A run in local mode, where tasks read and write the driver's disk directly with Arrow.

    `disk` is the run's folder on the driver, and `scratch` is one that tasks can reach, which here
    is the same. Both are deleted when the run's `with` block ends. `token` is the run's random id.
    The readers list what they read in `inputs`, `input_tables` and `input_files`, so that no output
    replaces it.
    """

    def __init__(self, spark: SparkSession | None) -> None:
        """With no session, one is started when a DataFrame first needs it."""
        super().__init__(spark.sparkContext.defaultParallelism if spark else None)
        self._had_session = spark is not None
        self.connect = (lambda: spark) if spark else session
        hadoop = spark and spark.sparkContext._jsc.hadoopConfiguration()
        self._on_disk_by_default = not hadoop or hadoop.get("fs.defaultFS").startswith("file:")
        self.cleanup = ExitStack()
        self.inputs: list[StoragePath] = []
        self.input_tables: set[str] = set()
        self.input_files: set[str] = set()  # URIs
        self.input_rows: int | None = None
        self._fetched: dict[str, Path] = {}
        self.token = uuid.uuid4().hex[:12]
        # Spark removes its own folder when the application ends, even after a crash in Python.
        parent = spark.sparkContext._temp_dir if spark else process_folder(local_disk())
        scratch = tempfile.TemporaryDirectory(prefix="sparklink-", dir=parent)
        self.disk = Path(self.cleanup.enter_context(scratch))
        self.scratch = self.locate(self.disk)

    @cached_property
    def spark(self) -> SparkSession:
        return self.connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.cleanup.close()

    def memory(self) -> int:
        """Return the bytes that the driver's arrays may take."""
        return machine_memory() * 3 // 4

    def task_can_hold(self, size: int) -> bool:
        """Return whether a task has the memory for arrays of `size` bytes."""
        return size <= self.memory()

    def locate(self, path: str | Path) -> StoragePath:
        """Return the path that a name stands for.

        A `Path` is always local. Text without a scheme is on Hadoop's default file system.
        """
        if not str(path):
            raise InputError("A path is empty.")
        if isinstance(path, Path) or (self._on_disk_by_default and not re.match(SCHEME, path)):
            return StoragePath(Path(path))
        if re.match("file:/[^/]", path):
            return StoragePath(Path(path.removeprefix("file:")))
        return on_hadoop(self.spark, path)

    def new_path(self) -> Path:
        """Return an unused path on the driver's disk."""
        return self.disk / uuid.uuid4().hex

    def new_location(self) -> StoragePath:
        """Return an unused path that tasks can reach."""
        return self.scratch / uuid.uuid4().hex

    def owns(self, path: StoragePath) -> bool:
        """Return whether the path lies in one of this run's scratch folders."""
        return self.scratch.contains(path) or self.locate(self.disk).contains(path)

    def keep(self, folder: StoragePath) -> StoragePath:
        """Move a result out of this run's scratch, to last as long as the Spark session."""
        kept = self._results_folder() / f"sparklink-result-{uuid.uuid4().hex}"
        folder.move_to(kept)
        return kept

    def fetch(self, source: StoragePath) -> Path:
        """Return a file or folder as a path on the driver's disk. A remote one is copied once."""
        if isinstance(source, FileSet):
            links = self.new_path()
            links.mkdir()
            for file in source.children():
                (links / file.name).symlink_to(self.fetch(file))
            return links
        if source.local:
            return source.local
        if source.uri not in self._fetched:
            self._fetched[source.uri] = self.new_path() / source.name
            source.copy_to(self.locate(self._fetched[source.uri]))
        return self._fetched[source.uri]

    def reachable(self, table: StoragePath) -> StoragePath:
        """Return the table, or a copy of it, at a place where tasks can read it."""
        return table

    def frame(self, table: StoragePath) -> DataFrame:
        return self.spark.read.parquet(*self.reachable(table).patterns)

    def save(self, frame: DataFrame) -> StoragePath:
        table = self.new_location()
        frame.write.option("maxRecordsPerFile", ROWS_PER_FILE).parquet(table.uri)
        return table

    def put(self, rows: pa.Table, least_per_file: int = 200_000) -> StoragePath:
        """Write rows that the driver holds to a scratch table, in files for tasks to share out."""
        folder, blocks = self.new_path(), self.blocks(len(rows), least_per_file, ROWS_PER_FILE)
        write_parts((rows[block] for block in blocks), folder, self.token)
        table = self.new_location()
        self.locate(folder).move_to(table)
        return table

    def collect(self, table: StoragePath, columns: list[str] | None = None) -> pa.Table:
        return pq.read_table(self.fetch(table), columns=columns)

    def count(self, table: StoragePath) -> int:
        return sum(pq.read_metadata(file).num_rows for file in self.files(table))

    def schema(self, table: StoragePath) -> pa.Schema:
        first = table.children()[0] if table.is_folder() else table
        try:
            return pq.read_schema(self.fetch(first))
        except pa.ArrowInvalid as error:
            raise InputError(f"It is not readable Parquet: {error}") from None

    def spread(self, table: StoragePath, least_per_file: int) -> StoragePath:
        """Return the table, rewritten as more files if it has the rows to keep more slots busy."""
        rows, files = self.count(table), len(table.children())
        has_few_files = files < min(self.planned_slots, rows // least_per_file)
        if has_few_files and rows <= ROWS_PER_FILE * min(files, self.slots):
            return self.put(self.collect(table), max(least_per_file, rows // self.planned_slots))
        return table

    def concatenate(self, tables: Sequence[StoragePath]) -> StoragePath:
        """Move the files of scratch tables with one schema into one table, in order."""
        if len(tables) == 1:
            return tables[0]
        whole = self.new_location()
        for number, file in enumerate(file for table in tables for file in table.children()):
            file.move_to(whole / part_name(self.token, number))
        return whole

    def share(self, value: Item) -> Shared[Item]:
        return Mapped(self.share_path(write_mapped(value, self.new_path())))

    def share_path(self, path: Path) -> Shared[Path]:
        """Return a handle that gives a file or folder of the driver's on any machine's own disk."""
        return InMemory(path)

    def should_use_spark(self) -> bool:
        """Return whether `map` uses Spark tasks and not threads.

        Starting Spark, or even its Python workers, takes seconds that threads do not. So it takes a
        session that was already there, and an input that is large or of unknown size.
        """
        return self._had_session and (self.input_rows or ROWS_WORTH_TASKS) >= ROWS_WORTH_TASKS

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if len(items) <= 1 or not self.should_use_spark():
            return super().map(function, items)
        tasks = self.spark.sparkContext.parallelize(items, len(items))
        return checked(tasks.map(lambda item: attempt(function, item)).collect())

    def produce(
        self, function: Callable[[Item], Output], items: Sequence[Item], schema: pa.Schema
    ) -> tuple[StoragePath, list[Any]]:
        """Call the function on each item in tasks. Return a table of all rows, and the notes."""
        return self._produce(function, [[item] for item in items], schema)

    def transform(
        self, function: Callable[[pa.Table], Output], table: StoragePath, schema: pa.Schema
    ) -> tuple[StoragePath, list[Any]]:
        """Do as `produce` does, with the rows of each of the table's files as an item."""
        files = self.files(table)
        groups: list[list[Path]] = []
        size = SMALL_FILE
        for file in files:  # A task costs more than a small file does, so it takes several.
            if len(files) <= 4 * self.slots or size >= SMALL_FILE:
                groups, size = [*groups, []], 0
            groups[-1].append(file)
            size += file.stat().st_size
        return self._produce(lambda file: function(read_parquet(file)), groups, schema)

    def scan(
        self,
        function: Callable[[InputSplit], Output],
        file: Path,
        ranges: Sequence[slice],
        margin: int,
        schema: pa.Schema,
    ) -> tuple[StoragePath, list[Any]]:
        """Do as `produce` does, with each byte range of a file on the driver as an item.

        The function also gets up to `margin` bytes on either side of its range.
        """
        return self.produce(
            lambda own: function(read_input_split(file, own, margin)), ranges, schema
        )

    def map_files(
        self, function: Callable[[pa.Buffer], Result], files: Sequence[StoragePath]
    ) -> list[Result]:
        """Return the function's result for the bytes of each file."""

        def apply(path: Path) -> Result:
            with pa.memory_map(str(path)) as mapped:
                return function(mapped.read_buffer())

        return Threads.map(self, apply, [self.fetch(file) for file in files])

    def partition(self, tables: Sequence[StoragePath], key: list[str], count: int) -> StoragePath:
        """Return the rows of tables with one schema in `count` files, with equal keys in one."""
        files = [file for table in tables for file in self.files(table)]
        schema = pq.read_schema(files[0])
        shards = [files]
        if count > 1:
            pieces = self.new_path()
            pieces.mkdir()
            split = partial(_split_by_key, pieces, key, count)
            shards = list(map(list, zip(*self.map(split, list(enumerate(files))), strict=True)))
        return self._produce(lambda file: (read_parquet(file), None), shards, schema)[0]

    def free_shuffles(self) -> None:
        """Free the disk that finished shuffles take.

        Spark deletes a shuffle's files only once the JVM has garbage-collected its query plan.
        """
        jvm(self.spark).System.gc()

    def _results_folder(self) -> StoragePath:
        """Return the folder for kept results, which is cleared if the driver is killed."""
        return self.locate(self.disk.parent)

    def _produce(
        self, function: Callable[[Item], Output], groups: list[list[Item]], schema: pa.Schema
    ) -> tuple[StoragePath, list[Any]]:
        """Run a task for each group of items, which writes the group's rows as one file."""
        folder, token = self.new_path(), self.token
        folder.mkdir()

        def write(numbered: tuple[int, list[Item]]) -> Sequence[Any]:
            tables, notes = zip(*map(function, numbered[1]), strict=True)
            rows = pa.concat_tables([table.cast(schema) for table in tables])
            write_parquet(rows, folder / part_name(token, numbered[0]))
            return notes

        written = self.map(write, list(enumerate(groups)))
        return self.locate(folder), [note for notes in written for note in notes]

    def files(self, table: StoragePath) -> list[Path]:
        """Return the table's data files in order, as paths on the driver's disk."""
        if isinstance(table, FileSet):
            return [self.fetch(file) for file in table.children()]
        path = self.fetch(table)
        return sorted(path.glob("[!._]*")) if path.is_dir() else [path]


def read_parquet(source: Path | pa.BufferReader) -> pa.Table:
    try:
        return pq.ParquetFile(source, coerce_int96_timestamp_unit="us").read()
    except pa.ArrowInvalid as error:
        name = source.name if isinstance(source, Path) else "A file"
        raise InputError(f"{name} is not readable Parquet: {error}") from None


def _split_by_key(
    folder: Path, key: list[str], count: int, numbered: tuple[int, Path]
) -> list[Path]:
    """Split a file's rows by a hash of their key into `count` new files, and return those."""
    import pandas as pd

    number, file = numbered
    rows = read_parquet(file)
    # Most keys are distinct, so looking for equal ones first would cost more than hashing all.
    keys = rows.select(key).to_pandas(deduplicate_objects=False)
    hashes = pd.util.hash_pandas_object(keys, index=False, categorize=False).to_numpy()
    shard_of_row = hashes % count
    pieces = [folder / f"{shard}-{number}" for shard in range(count)]
    for shard, piece in enumerate(pieces):
        write_parquet(rows.filter(shard_of_row == shard), piece)
    return pieces


def read_input_split(file: Path, own: slice, margin: int) -> InputSplit:
    with pa.memory_map(str(file)) as mapped:
        offset = max(own.start - margin, 0)
        mapped.seek(offset)
        data = mapped.read_buffer(own.stop + margin - offset)
    return InputSplit(data, own.start - offset, own.stop - offset, offset)
