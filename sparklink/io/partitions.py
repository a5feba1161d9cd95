"""Folders named `key=value`, which hold a column of the files inside them."""

from itertools import takewhile
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StringType, StructField, StructType

from sparklink.errors import InputError
from sparklink.io.cells import clean_columns
from sparklink.io.roles import SKIP, Shape, spelled_roles
from sparklink.io.times import date_order
from sparklink.runtime.location import Location
from sparklink.runtime.run import Run


def first_partition_file(folder: Location) -> Location | None:
    for child in folder.children():
        if "=" in child.name and child.is_folder():
            files = (entry for entry in child.children() if not entry.is_folder())
            if file := first_partition_file(child) or next(files, None):
                return file
    return None


def read_partitions(run: Run, folder: Location, file: Location) -> DataFrame:
    """The keys stay text, because Spark would take 007 and 7 for one value."""
    schema = run.frame(folder).schema
    keys = _keys(file).keys() - set(run.schema(file).names)
    fields = [StructField(f.name, StringType()) if f.name in keys else f for f in schema]
    return run.spark.read.schema(StructType(fields)).parquet(run.reachable(folder).pattern)


def partition_values(source: Location, wanted: list[str], order: str | None) -> dict[str, object]:
    """The values of those roles that the enclosing folders give."""
    keys = _keys(source)
    roles = spelled_roles(list(keys), Shape((), tuple(wanted)))
    raw = {
        role: pa.array([v]) for role, v in zip(roles, keys.values(), strict=True) if role != SKIP
    }
    problems: dict[int, str] = {}
    proven = date_order(raw["time"].to_pylist()) if "time" in raw else None
    values = clean_columns(raw, proven or order, problems).to_pylist()
    if problems:
        raise InputError(f"In its folder's name, {problems[0]}.")
    return values[0] if values else {}


def _keys(source: Location) -> dict[str, str]:
    *outer, name = source.uri.split("/")
    inner_first = [*outer, name][::-1] if "=" in name and source.is_folder() else outer[::-1]
    pairs = (part.split("=", 1) for part in takewhile(lambda part: "=" in part, inner_first))
    return {key: unquote(value) for key, value in pairs}
