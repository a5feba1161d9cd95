"""Listing the inputs that a source stands for, without reading them."""

import re
from collections.abc import Sequence
from os import PathLike
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote

from pyspark.sql import DataFrame

from sparklink.engine.progress import log
from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.catalog import CatalogTable
from sparklink.io.manifest import is_result, read_manifest
from sparklink.io.readers.bad_rows import BAD_ROWS_FILE
from sparklink.io.readers.files import CODECS, unpacked_head, unpacks_to

UNNAMED = "The DataFrame"  # stands for the name of any object in messages and manifests
# If a data set's folder has such a file, the others only describe it.
MAIN_FILE = r"(?i)(.*[_-]multiplex\.edges|.*dblp.*\.xml)(\.gz|\.bz2|\.zst)?"
NOT_DATA = r"(?i)(readme|licen[cs]e|copying)(\.(?!csv|tsv|parquet).*)?|citation\.(cff|bib)"


class TableObject(NamedTuple):
    """An input that is no file: a Spark DataFrame, or a table, list or graph in memory.

    For a folder without files, `data` is None.
    """

    name: str
    data: Any


Input: TypeAlias = StoragePath | TableObject


def inputs_of(run: Run, source: Any) -> list[Input]:
    """Return the inputs that one source stands for, and note them as the run's.

    A folder of Parquet files is one input. Any other folder, or a glob, gives one for each file.
    """
    if isinstance(source, DataFrame):
        return [_spark_input(run, UNNAMED, source)]
    if not isinstance(source, str | PathLike | StoragePath):
        return [TableObject(UNNAMED, source)]
    if table := CatalogTable.named(run, source):
        run.input_tables.add(str(table))
        return [_spark_input(run, str(table), table.read())]
    found: list[Input] = []
    for match in run.locate(str(source)).matches():
        run.inputs.append(match)
        found += _within(run, match) or [TableObject(str(match), None)]
    return found


def _spark_input(run: Run, name: str, frame: DataFrame) -> TableObject:
    run.input_files.update(unquote(file).replace(":///", ":/") for file in frame.inputFiles())
    return TableObject(name, frame)


def _within(run: Run, entry: StoragePath) -> list[StoragePath]:
    """Return the inputs in a file or folder, leaving out subfolders that sparklink wrote."""
    run.input_files.add(entry.uri)
    if not entry.is_folder():
        return [entry]
    names = set(entry.names())
    # These are the layouts of Delta Lake, Hudi and Iceberg.
    if names & {"_delta_log", ".hoodie"} or names == {"data", "metadata"}:
        raise InputError(
            f"{entry} holds a table's old versions too. Read it from a catalog, as table:NAME."
        )
    children = entry.children()
    folders = [child for child in children if child.is_folder()]
    if children and not folders and all(map(is_parquet, children)):
        run.input_files.update(child.uri for child in children)
        return [entry]
    results = [folder for folder in folders if read_manifest(folder)]
    data = [c for c in children if c not in results and not re.fullmatch(NOT_DATA, c.name)]
    return [found for child in data for found in _within(run, child)]


def is_parquet(file: StoragePath) -> bool:
    """Return whether the file is named as Parquet."""
    return file.name.lower().endswith((".parquet", ".pq"))


def graph_inputs(run: Run, inputs: Sequence[Input]) -> list[Input]:
    """Return those of one source's inputs that hold the graph."""
    files = [file for file in inputs if isinstance(file, StoragePath)]
    if len(files) <= 1:
        return list(inputs)
    # Any other inputs are empty folders, which add nothing beside these files.
    # Predictions that were saved beside the links must not come back as links.
    own = [file for file in files if is_result(file) or re.search(BAD_ROWS_FILE, file.name)]
    if 0 < len(own) < len(files):
        log.info("Passing over sparklink's own outputs among the inputs, such as %s.", own[0])
        run.input_files -= {file.uri for file in own}
        files = [file for file in files if file not in own]
    main = _main_files(run, files)
    if 0 < len(main) < len(files):
        log.info("Of those files, %s holds the graph.", ", ".join(file.name for file in main))
    return list(_without_packed_copies(run, main or files))


def _main_files(run: Run, files: list[StoragePath]) -> list[StoragePath]:
    main = [file for file in files if re.fullmatch(MAIN_FILE, file.name)]
    if any("dblp" in file.name.lower() for file in main):  # A dump may be cut into several files.
        return [file for file in files if file in main or ".xml" in file.name.lower()]
    named_as_konects = [
        file for file in files if file.name.startswith("out.") and not file.is_folder()
    ]
    return main + [file for file in named_as_konects if unpacked_head(run, file).startswith(b"%")]


def _without_packed_copies(run: Run, files: list[StoragePath]) -> list[StoragePath]:
    """Return the files without those, such as x.gz beside x, that unpack to another of them."""
    by_uri = {file.uri: file for file in files}
    kept = []
    for file in files:
        stem, dot, ending = file.uri.rpartition(".")
        unpacked = by_uri.get(stem) if dot + ending.lower() in CODECS else None
        if unpacked and unpacks_to(run, file, unpacked):
            log.info("Passing over %s, which is a copy of %s.", file.name, unpacked.name)
        else:
            kept.append(file)
    return kept
