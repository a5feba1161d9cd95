"""Remembering the files that a graph was read from, so that an append reads only the others.

A file is unchanged if it has the size and the times that it had, or else the same checksum. Files
are remembered under a digest of their name.
"""

import hashlib
import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from sparklink.engine.record import without_secrets
from sparklink.engine.run import Run
from sparklink.engine.storage_path import Stamp, StoragePath
from sparklink.io.graph import Batch, GraphMetadata
from sparklink.io.parts import checksum
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.inputs import is_parquet

# Spark gives the files of one write one UUID. Those of Hadoop and Hive have none, and a folder
# holds one write.
UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
PART_FILE = rf"part-(?:[mr]-)?\d{{5,}}(?:-(?:tid-\d+-)?({UUID})|\.|$)|\d{{6}}_0(?:\.gz)?$"
PARTITION_FOLDERS = r"(/[^/=]+=[^/]*)+$"
# These options do not change the rows that a readable file gives.
OPTIONS_WITHOUT_EFFECT = ("nodes", "skip_bad_rows", "directed", "bipartite")
# Two writes within these times may leave a file the same time of change.
FINE_TICK_SECONDS = 0.02
COARSE_TICK_SECONDS = 2.0


@dataclass(frozen=True)
class InputFile:
    """A file as it was just before it was read."""

    path: StoragePath
    stamp: Stamp

    @property
    def name(self) -> str:
        return without_secrets(str(self.path))


@dataclass(frozen=True)
class FileGroup:
    """Files that are together one input, and whose rows are therefore never repeats of each other.

    Attributes:
        source: The name of the input, which its earlier versions share.
        is_one_write: Whether the files' names show that Spark wrote them together.
        has_unchanged: Whether some of the files were read before, and have not changed since.
    """

    source: str
    files: list[InputFile]
    is_one_write: bool
    has_unchanged: bool = False

    @cached_property
    def paths(self) -> list[StoragePath]:
        """What to read: the files, or their folder where they are a whole Parquet table."""
        by_folder = defaultdict(list)
        for file in self.files:
            by_folder[file.path.uri.rpartition("/")[0]].append(file.path)
        paths = []
        for files in by_folder.values():
            folder = files[0].sibling(".")
            is_table = len(files) > 1 and all(map(is_parquet, files))
            is_whole = is_table and {f.uri for f in folder.children()} == {f.uri for f in files}
            paths += [folder] if is_whole else files  # Tasks read a folder's files at once.
        return paths


@dataclass(frozen=True)
class Selection:
    """What an append must read: `groups` of files, and `others`, such as DataFrames."""

    groups: list[FileGroup]
    others: list[Any]
    unread: list[InputFile]


def name_key(name: str) -> str:
    """Return the digest under which a file or another input is remembered."""
    return hashlib.blake2b(name.encode(errors="surrogateescape"), digest_size=12).hexdigest()


def batch_key(batch: Batch) -> str:
    """Return the digest of the name of the batch's input."""
    return str(batch.get("key") or name_key(batch["source"]))


def stamp_files(inputs: Sequence[Any]) -> list[InputFile]:
    """Return the files of the inputs, once any further write to them would change their stamps."""
    paths = {file.uri: file for path in inputs for file in _files_in(path)}
    files = [InputFile(path, path.stamp()) for path in paths.values()]
    now, wait = time.time(), 0.0
    for file in files:
        changed = file.stamp.changed_ns / 1e9
        tick = FINE_TICK_SECONDS if file.stamp.changed_ns % 10**9 else COARSE_TICK_SECONDS
        wait = max(wait, min(changed + tick - now, tick))
    time.sleep(wait)
    return files


def select_inputs(
    run: Run, inputs: Sequence[Any], stored: GraphMetadata | None, options: ReadOptions
) -> Selection:
    """Return what to read of the inputs of an append, which `list_inputs` gave file by file."""
    files = stamp_files(inputs)
    records = stored.input_files if stored else {}
    unchanged = _unchanged(run, files, records, options)
    by_rows = bool(stored and not stored.has_event_identity)
    groups, unread = [], []
    for group in _group(files, stored if by_rows else None):
        changed = [file for file in group.files if file.name not in unchanged]
        was_read = any(name_key(file.name) in records for file in changed)
        # Without an identity, a file that only joins a folder is compared on its own.
        if changed and (was_read or group.is_one_write or not by_rows):
            groups.append(replace(group, has_unchanged=len(changed) < len(group.files)))
            continue
        if changed:
            groups.append(replace(group, files=changed))
        unread += [file for file in group.files if file.name in unchanged]
    others = [source for source in inputs if not isinstance(source, StoragePath)]
    return Selection(groups, others, unread)


def file_records(
    run: Run, batches: Sequence[tuple[InputFile, int]], options: ReadOptions
) -> dict[str, dict[str, Any]]:
    """Return the records of files that were just read, each given with the number of its batch."""
    # Only a local file is cheap to read again. One that has changed meanwhile gets no checksum.
    local = [file for file, _ in batches if file.path.local and file.path.exists()]
    sums = run.map_files(checksum, [file.path for file in local])
    crc32 = {
        file.name: found["crc32"]
        for file, found in zip(local, sums, strict=True)
        if file.path.stamp() == file.stamp
    }
    given = _given_options(options)
    return {
        name_key(file.name): {
            **file.stamp._asdict(),
            "crc32": crc32.get(file.name),
            "options": given,
            "batch": number,
        }
        for file, number in batches
    }


def with_files(
    run: Run, metadata: GraphMetadata, files: Sequence[InputFile], options: ReadOptions
) -> GraphMetadata:
    """Return the metadata of a graph that was just read, with the records of its files."""
    numbers = {batch["source"]: number for number, batch in enumerate(metadata.batches)}
    batches = []
    for file in files:
        names = [name for name in (file.name, *_folders_of(file.name)) if name in numbers]
        if names:
            batches.append((file, numbers[names[0]]))
    return replace(metadata, input_files=file_records(run, batches, options))


def _files_in(source: Any) -> Iterator[StoragePath]:
    if not isinstance(source, StoragePath):
        return
    if not source.is_folder():
        yield source
        return
    for child in source.children():
        yield from _files_in(child)


def _folders_of(name: str) -> list[str]:
    """Return the names of the folders around a file, from the innermost."""
    return [name[: slash.start()] for slash in re.finditer("/", name)][::-1]


def _given_options(options: ReadOptions) -> dict[str, Any]:
    """Return the options that decide a file's rows, as they read back from a manifest."""
    names = [field.name for field in fields(options) if field.name not in OPTIONS_WITHOUT_EFFECT]
    given = {name: getattr(options, name) for name in names if getattr(options, name) is not None}
    return dict(json.loads(json.dumps(given, default=str)))


def _unchanged(
    run: Run, files: Sequence[InputFile], records: dict[str, dict[str, Any]], options: ReadOptions
) -> set[str]:
    """Return the names of the files that would give the rows that they gave before."""
    given = _given_options(options)
    unchanged, touched = set(), []
    for file in files:
        record = records.get(name_key(file.name))
        if not record or not _reads_alike(given, record["options"]):
            continue
        if file.stamp == tuple(record[name] for name in Stamp._fields):
            unchanged.add(file.name)
        elif file.stamp.bytes == record["bytes"] and record["crc32"] is not None:
            touched.append((file, record["crc32"]))
    sums = run.map_files(checksum, [file.path for file, _ in touched])
    for (file, crc32), found in zip(touched, sums, strict=True):
        if found["crc32"] == crc32:
            unchanged.add(file.name)
    return unchanged


def _reads_alike(given: dict[str, Any], earlier: dict[str, Any]) -> bool:
    """Return whether these options ask nothing new. The stored schema replaces omitted ones."""
    has_same_years = given.get("years") == earlier.get("years")
    return has_same_years and all(earlier.get(name) == value for name, value in given.items())


def _group(files: Sequence[InputFile], by_rows: GraphMetadata | None) -> list[FileGroup]:
    """Return the files as inputs: the parts of one write together, and any other file alone.

    `by_rows` is a stored graph whose events have no identity. An input can then be compared only
    with a whole earlier one, so files that were read as one folder stay together too.
    """
    batches = by_rows.batches if by_rows else []
    records = by_rows.input_files if by_rows else {}
    latest = {batch_key(batch): number for number, batch in enumerate(batches)}
    # A graph of format 1 knows the folders that it was read from, but not their files.
    without_files = set(latest.values()) - {record["batch"] for record in records.values()}
    members = defaultdict(list)
    for file in files:
        source, write, batch = file.name, None, None
        folders = _folders_of(file.name)
        record = records.get(name_key(file.name))
        known = [folder for folder in folders if latest.get(name_key(folder)) in without_files]
        if known and not record:
            source = known[0]
        elif part := re.match(PART_FILE, file.path.name):
            write = part[1]
            source = re.sub(PARTITION_FOLDERS, "", folders[0]) if write else folders[0]
        elif record:
            batch = record["batch"]
            key = batch_key(batches[batch])
            source = next((folder for folder in folders if name_key(folder) == key), source)
        members[source, write, batch].append(file)
    return [FileGroup(source, found, bool(write)) for (source, write, _), found in members.items()]
