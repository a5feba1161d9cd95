"""Starting a run, and the kind of run whose tasks cannot see the driver's disk.

`start_run` gives a plain `Run` (see `run.py`) in local mode, and a `ClusterRun` otherwise. The
latter keeps its tables in a scratch folder that every machine can reach.
"""

import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import AccumulatorParam
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from sparklink.engine.chunks import CHUNKS, Chunk, assemble, cut, received
from sparklink.engine.containers import driver_bytes, task_bytes
from sparklink.engine.machine import machine_memory
from sparklink.engine.run import (
    InputSplit,
    Output,
    Run,
    attempt,
    checked,
    read_input_split,
    read_parquet,
)
from sparklink.engine.session import can_defer_spark, require_supported_java, session
from sparklink.engine.shared import Mapped, OnEachExecutor, Shared, executor_disk, write_mapped
from sparklink.engine.shared_scratch import SharedFolder, clear_abandoned, results_folder
from sparklink.engine.storage_path import StoragePath
from sparklink.engine.workers import Item, Result
from sparklink.errors import InputError, SetupError

SCRATCH_PROPERTY = "spark.sparklink.scratch"
DRIVER_BYTES_PROPERTY = "spark.sparklink.driverIndexBytes"
MODEST_BYTES = 1 << 28  # what any driver or executor is taken to have room for
# Executors may register late, and dynamic allocation asks for them only when tasks are waiting.
MIN_PLANNED_SLOTS = 32
# Files travel in chunks of these sizes: to executors as broadcasts, and back as a table's rows.
BROADCAST_BYTES, ROW_BYTES = 32 << 20, 1 << 16

# Executors delete their copies for these runs when a later run's task starts.
_ended_runs: deque[str] = deque(maxlen=1000)


def start_run(spark: SparkSession | None = None) -> Run:
    """Return the run that fits the session's master. A plain local session is not started yet."""
    if not spark and can_defer_spark():
        return Run(None)
    spark = spark or session()
    require_supported_java()
    master = str(spark.sparkContext.master)
    if master == "local" or master.startswith("local["):
        return Run(spark)
    shared = spark.conf.get(SCRATCH_PROPERTY, None) or spark.sparkContext.getCheckpointDir()
    if not shared:
        raise SetupError(
            "On a cluster sparklink needs a scratch folder that every machine can reach: "
            f"add --conf {SCRATCH_PROPERTY}=hdfs:///tmp/sparklink, or set a checkpoint folder."
        )
    return ClusterRun(spark, shared)


def on_executors(run: Run, size: int) -> "ClusterRun | None":
    """Return the run if arrays of `size` bytes are better built on its executors, or else None."""
    if not isinstance(run, ClusterRun):
        return None
    return (
        run if size > int(run.spark.conf.get(DRIVER_BYTES_PROPERTY, None) or MODEST_BYTES) else None
    )


class _Notes(AccumulatorParam):
    """Accumulates the tasks' notes by the key of their work, so that a retried task counts once."""

    def zero(self, value: dict) -> dict:
        return {}

    def addInPlace(self, value1: dict, value2: dict) -> dict:
        return value1 | value2


class ClusterRun(Run):
    """A run on a cluster.

    Shared values travel as broadcasts, and tables pass through Spark's readers and writers.
    """

    def __init__(self, spark: SparkSession, shared_folder: str) -> None:
        super().__init__(spark)
        self.cleanup.callback(_ended_runs.append, self.disk.name)
        self._root = self.locate(shared_folder)
        self._root.make_folder()
        clear_abandoned(self._root)
        folder = SharedFolder(self._root)
        self.cleanup.callback(folder.delete)
        self.scratch = folder.path

    @property
    def slots(self) -> int:
        return int(self.spark.sparkContext.defaultParallelism)

    @property
    def planned_slots(self) -> int:
        return max(self.slots, MIN_PLANNED_SLOTS)

    def memory(self) -> int:
        return driver_bytes(self._settings) or super().memory()

    def task_can_hold(self, size: int) -> bool:
        if size <= MODEST_BYTES:
            return True
        return size <= (task_bytes(self._settings) or self.ask(machine_memory) * 3 // 4)

    def should_use_spark(self) -> bool:
        return True

    def reachable(self, table: StoragePath) -> StoragePath:
        # With scratch on a mounted disk, other local paths are taken to be mounted too.
        if not table.local or self.scratch.local:
            return table
        copy = self.new_location() / table.name
        table.copy_to(copy)
        return copy

    def count(self, table: StoragePath) -> int:
        return self.frame(table).count()

    def share_path(self, path: Path) -> Shared[Path]:
        chunks = [self.spark.sparkContext.broadcast(chunk) for chunk in cut(path, BROADCAST_BYTES)]
        for chunk in chunks:
            self.cleanup.callback(chunk.destroy)
        link = self.new_path()
        link.symlink_to(path)
        return OnEachExecutor(link, lambda copy: assemble(received(chunks), copy), (*_ended_runs,))

    def derive(self, build: Callable[[], Item]) -> Shared[Item]:
        """Return a shared value that each executor builds for itself, when a task first gets it."""
        path = self.new_path()
        return Mapped(
            OnEachExecutor(path, lambda file: write_mapped(build(), file), (*_ended_runs,))
        )

    def ask(self, question: Callable[[], Result]) -> Result:
        """Return the answer of a function that is called on an executor.

        It is called in as many tasks as there are slots, so that the executors build any value from
        `derive` that it reads at the same time.
        """
        return self.map(lambda _: question(), range(max(self.slots, 2)))[0]

    def build_folder(self, build: Callable[[Path], None]) -> Path:
        """Have one task fill a folder with `build`, and return a copy on the driver's disk."""

        def built(_: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            with tempfile.TemporaryDirectory(dir=executor_disk()) as disk:
                build(Path(disk, "built"))
                for chunk in cut(Path(disk, "built"), ROW_BYTES):
                    yield pa.RecordBatch.from_pylist([chunk._asdict()], CHUNKS)

        one_task = self.spark.range(1, numPartitions=1)
        rows = one_task.mapInArrow(built, from_arrow_schema(CHUNKS))  # type: ignore[arg-type]
        table, folder = self.new_location(), self.new_path()
        # A row group is held on the executor's heap, which broadcasts have already half filled.
        small_groups = {"parquet.enable.dictionary": "false", "parquet.block.size": "8000000"}
        rows.write.options(**small_groups).parquet(table.uri)
        for file in self.files(table):
            reader = pq.ParquetFile(file, pre_buffer=False)
            for group in range(reader.num_row_groups):
                for batch in reader.iter_batches(64, [group]):
                    assemble((Chunk(**row) for row in batch.to_pylist()), folder)
        table.delete()
        return folder

    def produce(
        self, function: Callable[[Item], Output], items: Sequence[Item], schema: pa.Schema
    ) -> tuple[StoragePath, list[Any]]:
        numbers = self.spark.range(len(items), numPartitions=len(items)).toDF("key")
        return self._apply(lambda row: function(items[row["key"][0].as_py()]), numbers, schema)

    def transform(
        self, function: Callable[[pa.Table], Output], table: StoragePath, schema: pa.Schema
    ) -> tuple[StoragePath, list[Any]]:
        def apply(row: pa.RecordBatch) -> Output:
            return function(read_parquet(pa.BufferReader(row["content"][0].as_buffer())))

        return self._apply(apply, self._files_for_tasks(self.reachable(table)), schema)

    def scan(
        self,
        function: Callable[[InputSplit], Output],
        file: Path,
        ranges: Sequence[slice],
        margin: int,
        schema: pa.Schema,
    ) -> tuple[StoragePath, list[Any]]:
        # Python tasks cannot seek in a Hadoop file, so each range becomes a file of its own.
        staged, bounds = self.new_location(), []
        for number, own in enumerate(ranges):
            piece, path = read_input_split(file, own, margin), self.new_path()
            path.write_bytes(piece.data)
            self.locate(path).move_to(staged / f"{number:07}")
            bounds.append((piece.start, piece.stop, piece.offset))

        def apply(row: pa.RecordBatch) -> Output:
            number = int(row["key"][0].as_py().rpartition("/")[2])
            return function(InputSplit(row["content"][0].as_buffer(), *bounds[number]))

        return self._apply(apply, self._files_for_tasks(staged), schema)

    def map_files(
        self, function: Callable[[pa.Buffer], Result], files: Sequence[StoragePath]
    ) -> list[Result]:
        remote = [file for file in files if not file.local]
        if not remote:
            return super().map_files(function, files)
        no_rows = pa.table({"none": pa.array([], pa.int32())})

        def apply(row: pa.RecordBatch) -> Output:
            name = _folder_and_name(row["key"][0].as_py())
            return no_rows, (name, function(row["content"][0].as_buffer()))

        work = self._whole_files([file.pattern for file in remote])
        results = dict(self._apply(apply, work, no_rows.schema)[1])
        # The driver takes its own files, and the empty ones, which Spark passes over.
        rest = [file for file in files if file.local or _folder_and_name(file.uri) not in results]
        on_driver = dict(zip(rest, super().map_files(function, rest), strict=True))
        return [
            on_driver[file] if file in on_driver else results[_folder_and_name(file.uri)]
            for file in files
        ]

    def partition(self, tables: Sequence[StoragePath], key: list[str], count: int) -> StoragePath:
        shards = self.new_location()
        rows = reduce(DataFrame.union, map(self.frame, tables)).repartition(count, *key)
        rows.write.option("maxRecordsPerFile", 0).parquet(shards.uri)
        return shards

    def _results_folder(self) -> StoragePath:
        return results_folder(self._root, self.spark.sparkContext.applicationId)

    @cached_property
    def _settings(self) -> dict[str, str]:
        return dict(self.spark.sparkContext.getConf().getAll())

    def _files_for_tasks(self, table: StoragePath) -> DataFrame:
        """Do as `_whole_files` does for a table, in a task for each file or each planned slot.

        One reader would pack small files into as few tasks as there are cores now.
        """
        files = [file.pattern for file in table.children()] if table.is_folder() else table.patterns
        count = min(len(files), self.planned_slots)
        if count <= self.slots:
            return self._whole_files(table.patterns)
        return reduce(DataFrame.union, (self._whole_files(files[i::count]) for i in range(count)))

    def _whole_files(self, patterns: list[str]) -> DataFrame:
        """Return a row for each file, with its path as `key` and its bytes as `content`."""
        files = self.spark.read.format("binaryFile").load(patterns)
        return files.select(F.col("path").alias("key"), "content")

    def _apply(
        self, function: Callable[[pa.RecordBatch], Output], work: DataFrame, schema: pa.Schema
    ) -> tuple[StoragePath, list[Any]]:
        """Call the function on each row of `work`. Return a table, and notes in `key` order."""
        notes = self.spark.sparkContext.accumulator(dict[Any, Any](), _Notes())

        def apply(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for row in (batch[i : i + 1] for batch in batches for i in range(len(batch))):
                output = attempt(function, row)
                key = row["key"][0].as_py()
                notes.add({key: output if isinstance(output, InputError) else output[1]})
                if not isinstance(output, InputError):
                    yield from output[0].cast(schema).to_batches(100_000)

        table = self.save(work.mapInArrow(apply, from_arrow_schema(schema)))  # type: ignore[arg-type]
        return table, checked([notes.value[key] for key in sorted(notes.value)])


def _folder_and_name(uri: str) -> tuple[str, ...]:
    """Return the end of a part's address, which Spark and Hadoop spell alike."""
    return tuple(uri.split("/")[-2:])
