"""A run whose tasks cannot see the driver's disk."""

import atexit
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark import AccumulatorParam
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from sparklink.errors import InputError, SetupError
from sparklink.runtime.location import Location
from sparklink.runtime.run import Output, Piece, Run, attempt, checked, cut_piece, read_parquet
from sparklink.runtime.shared import Mapped, Shared
from sparklink.runtime.workers import Item
from sparklink.spark import jvm, session

SCRATCH_PROPERTY = "spark.sparklink.scratch"


def start_run(spark: SparkSession | None = None) -> Run:
    spark = spark or session()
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


class _Notes(AccumulatorParam):
    """Notes by task, so that a retried task counts once."""

    def zero(self, value: dict) -> dict:
        return {}

    def addInPlace(self, value1: dict, value2: dict) -> dict:
        return value1 | value2


class ClusterRun(Run):
    """Arrays travel as broadcasts, and tables through Spark's readers and writers."""

    def __init__(self, spark: SparkSession, shared_folder: str) -> None:
        super().__init__(spark)
        self.scratch = self.locate(shared_folder) / f"{self.disk.name}-shared"
        self.cleanup.callback(self.scratch.delete)

    def memory(self) -> int:
        heap = self.spark.sparkContext.getConf().get("spark.executor.memory", "1g")
        executor = jvm(self.spark).org.apache.spark.util.Utils.memoryStringToMb(heap) << 20
        # Executors map only the finished index, a quarter of what building it takes.
        return min(super().memory(), 4 * int(executor))

    def keep(self, folder: Location) -> Location:
        kept = super().keep(folder)
        atexit.register(_delete_if_reachable, kept)
        return kept

    def count(self, table: Location) -> int:
        return self.frame(table).count()

    def share(self, value: Item) -> Shared[Item]:
        mapped = Mapped.write(value, self.new_path())
        mapped.broadcast(self.spark.sparkContext)
        for chunk in mapped.chunks:
            self.cleanup.callback(chunk.destroy)
        return mapped

    def produce(
        self, function: Callable[[Item], Output], items: Sequence[Item], schema: pa.Schema
    ) -> tuple[Location, list[Any]]:
        numbers = self.spark.range(len(items), numPartitions=len(items)).toDF("key")
        return self._apply(lambda row: function(items[row["key"][0].as_py()]), numbers, schema)

    def transform(
        self, function: Callable[[pa.Table], Output], table: Location, schema: pa.Schema
    ) -> tuple[Location, list[Any]]:
        def apply(row: pa.RecordBatch) -> Output:
            return function(read_parquet(pa.BufferReader(row["content"][0].as_buffer())))

        return self._apply(apply, self._whole_files(table), schema)

    def scan(
        self,
        function: Callable[[Piece], Output],
        file: Path,
        ranges: Sequence[slice],
        margin: int,
        schema: pa.Schema,
    ) -> tuple[Location, list[Any]]:
        # Python tasks cannot seek in a Hadoop file, so each range becomes a file of its own.
        staged, bounds = self.new_location(), []
        for number, own in enumerate(ranges):
            piece, path = cut_piece(file, own, margin), self.new_path()
            path.write_bytes(piece.data)
            self.locate(path).move_to(staged / f"{number:07}")
            bounds.append((piece.start, piece.stop, piece.offset))

        def apply(row: pa.RecordBatch) -> Output:
            number = int(row["key"][0].as_py().rpartition("/")[2])
            return function(Piece(row["content"][0].as_buffer(), *bounds[number]))

        return self._apply(apply, self._whole_files(staged), schema)

    def _whole_files(self, folder: Location) -> DataFrame:
        files = self.spark.read.format("binaryFile").load(folder.uri)
        return files.select(F.col("path").alias("key"), "content")

    def _apply(
        self, function: Callable[[pa.RecordBatch], Output], work: DataFrame, schema: pa.Schema
    ) -> tuple[Location, list[Any]]:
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


def _delete_if_reachable(folder: Location) -> None:
    with suppress(Py4JError, OSError):
        folder.delete()
