"""Remembering the files that a graph was read from, so that an append reads only the others.

A file is unchanged if it has the size and the times that it had, or else the same checksum. Files
are remembered under a digest of their name.
"""

import hashlib
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from sparklink.engine.credentials import without_secrets
from sparklink.engine.run import Run
from sparklink.engine.storage_path import Stamp, StoragePath
from sparklink.io.graph import Batch, GraphMetadata
from sparklink.io.parts import checksum
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.inputs import is_parquet
from sparklink.io.readers.partitions import partition_keys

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

Records = dict[str, dict[str, Any]]  # of files, by their keys


@dataclass(frozen=True)
class InputFile:
    """A file as it was just before it was read."""

    path: StoragePath
    stamp: Stamp

    @property
    def name(self) -> str:
        return without_secrets(str(self.path))

    @property
    def key(self) -> str:
        return name_key(self.name)

    @property
    def context(self) -> str:
        """The digest of what a copy of the file shares beside its bytes: partition and write."""
        write = _write_of_file(self.name)
        return name_key(repr((partition_keys(self.path), write and (write[1] or write[0]))))


@dataclass(frozen=True)
class FileGroup:
    """Files that are together one input, and whose rows are therefore never repeats of each other.

    Attributes:
        source: The name of the input, which its earlier versions share.
        is_one_write: Whether the files are always read together, as those of a Spark write are.
        must_grow: Whether it must hold all rows of its earlier version, because they are stored
            together with those of files that have not changed or are gone.
        key: The digest of the name of its earlier version, if its files' records give one.
        folder: The Parquet folder that the files make up, if it is to be read under that name.
    """

    source: str
    files: list[InputFile]
    is_one_write: bool
    must_grow: bool = False
    key: str | None = None
    folder: StoragePath | None = None

    @cached_property
    def paths(self) -> list[StoragePath]:
        """What to read: the files, or their folder where they are a whole Parquet table."""
        if self.folder:
            return [self.folder]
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
    """What an append must read: `groups` of files, and `others`, such as DataFrames.

    `copies` has the records of new files that need no reading, since they are copies of known ones.
    """

    groups: list[FileGroup]
    others: list[Any]
    unread: list[InputFile]
    copies: Records = field(default_factory=dict)


def name_key(name: str) -> str:
    """Return the digest under which a file or another input is remembered."""
    return hashlib.blake2b(name.encode(errors="surrogateescape"), digest_size=12).hexdigest()


def batch_key(batch: Batch) -> str:
    """Return the digest of the name of the batch's input."""
    return str(batch.get("key") or name_key(batch["source"]))


def write_of(batch: Batch) -> tuple[str, str | None] | None:
    """Return the key of the table and the UUID of the write of which the batch is a part, if any.

    An ingest without `append` makes a batch of each part file of text, and of each Parquet folder.
    """
    if "write" in batch:
        return batch["write"] and tuple(batch["write"])  # type: ignore[no-any-return]
    source = batch["source"]
    if write := _write_of_file(source):
        return name_key(write[0]), write[1]
    table = re.sub(PARTITION_FOLDERS, "", source)
    return (name_key(table), None) if table != source else None


def without_name(batch: Batch, number: int) -> Batch:
    """Return the batch's record with only digests of its input's name, which may be a node's."""
    return batch | {"source": f"input {number}", "key": batch_key(batch), "write": write_of(batch)}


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
    run: Run,
    inputs: Sequence[Any],
    stored: GraphMetadata | None,
    options: ReadOptions,
    are_layers: bool,
) -> Selection:
    """Return what to read of the inputs of an append. `are_layers` makes each input a layer."""
    files = stamp_files(inputs)
    records = stored.input_files if stored else {}
    by_rows = bool(stored and not stored.has_event_identity)
    copies = _copies(run, files, records, options) if by_rows and not are_layers else {}
    records = records | copies
    unchanged = _unchanged(run, files, records, options)
    if by_rows:
        siblings = _siblings(files, unchanged, records)
        unchanged |= _unchanged(run, siblings, records, options)
        files += siblings
    batches = stored.batches if stored else []
    folders = _whole_folders(run, inputs, batches, records, are_layers, by_rows)
    groups, unread = [], []
    for group in _group(files, folders, batches if by_rows else [], records if by_rows else {}):
        changed = [file for file in group.files if file.name not in unchanged]
        was_read = any(file.key in records for file in changed)
        # Without an identity, a file that only joins a folder is compared on its own.
        if changed and (was_read or group.is_one_write or not by_rows):
            must_grow = group.must_grow or len(changed) < len(group.files)
            distinct = _without_copies(group.files, unchanged, records)
            groups.append(replace(group, files=distinct, must_grow=must_grow))
            continue
        if changed:
            groups.append(replace(group, files=changed))
        unread += [file for file in group.files if file.name in unchanged]
    others = [source for source in inputs if not isinstance(source, StoragePath)]
    return Selection(groups, others, unread, copies)


def file_records(
    run: Run, batches: Sequence[tuple[InputFile, int]], options: ReadOptions
) -> Records:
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
        file.key: {
            **file.stamp._asdict(),
            "crc32": crc32.get(file.name),
            "context": file.context,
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
    names = [one.name for one in fields(options) if one.name not in OPTIONS_WITHOUT_EFFECT]
    given = {name: getattr(options, name) for name in names if getattr(options, name) is not None}
    return dict(json.loads(json.dumps(given, default=str)))


def _unchanged(
    run: Run, files: Sequence[InputFile], records: Records, options: ReadOptions
) -> set[str]:
    """Return the names of the files that would give the rows that they gave before."""
    given = _given_options(options)
    unchanged, touched = set(), []
    for file in files:
        record = records.get(file.key)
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


def _write_of_file(name: str) -> tuple[str, str | None] | None:
    """Return the folder of the table and the UUID of the write, if the name is a part file's."""
    folder, _, base = name.rpartition("/")
    part = re.match(PART_FILE, base)
    if not part:
        return None
    return re.sub(PARTITION_FOLDERS, "", folder) if part[1] else folder, part[1]


def _file_counts(records: Records) -> Counter[int]:
    """Return the number of files that each batch was read from."""
    originals = {(record["batch"], record.get("copy_of", key)) for key, record in records.items()}
    return Counter(batch for batch, _ in originals)


def _copies(
    run: Run, files: Sequence[InputFile], records: Records, options: ReadOptions
) -> Records:
    """Return records for the new files that are copies of one of several files of a batch.

    Only checksums can show this, since the batch does not say which rows each of its files gave.
    """
    counts, given = _file_counts(records), _given_options(options)
    originals = {
        (record["bytes"], record["context"], record["crc32"]): {"copy_of": key} | record
        for key, record in records.items()
        if counts[record["batch"]] > 1
        and record["crc32"] is not None
        and _reads_alike(given, record["options"])
    }
    sizes = {size for size, _, _ in originals}
    new = [file for file in files if file.key not in records and file.stamp.bytes in sizes]
    sums = run.map_files(checksum, [file.path for file in new])
    return {
        file.key: original | file.stamp._asdict()
        for file, found in zip(new, sums, strict=True)
        if (original := originals.get((found["bytes"], file.context, found["crc32"])))
    }


def _without_copies(
    files: Sequence[InputFile], unchanged: set[str], records: Records
) -> list[InputFile]:
    """Return the files without each unchanged one whose rows are those of another's original."""
    seen, kept = set(), set()
    for file in sorted(files, key=lambda file: file.name in unchanged):
        original = records.get(file.key, {}).get("copy_of", file.key)
        if original not in seen or file.name not in unchanged:
            kept.add(file.name)
        seen.add(original)
    return [file for file in files if file.name in kept]


def _siblings(files: Sequence[InputFile], unchanged: set[str], records: Records) -> list[InputFile]:
    """Return the unlisted files that share a folder and a batch with a changed file."""
    counts = _file_counts(records)
    folders = {}
    for file in files:
        record = records.get(file.key)
        if record and file.name not in unchanged and counts[record["batch"]] > 1:
            folders[_folders_of(file.name)[0], record["batch"]] = file.path.sibling(".")
    listed = {file.key for file in files}
    found = []
    for (_, batch), folder in folders.items():
        for path in folder.children():
            key = _path_key(path)
            if key not in listed and records.get(key, {}).get("batch") == batch:
                found.append(path)
    return stamp_files(found)


def _path_key(path: StoragePath) -> str:
    return name_key(without_secrets(str(path)))


def _whole_folders(
    run: Run,
    inputs: Sequence[Any],
    batches: Sequence[Batch],
    records: Records,
    are_layers: bool,
    by_rows: bool,
) -> dict[str, StoragePath]:
    """Return the Parquet folders that are one input each, by their names.

    Those are layers, and new folders that may be copies of a batch whose files have no checksums.
    """
    names = set(map(batch_key, batches))
    with_sums = {record["batch"] for record in records.values() if record["crc32"] is not None}
    sizes = {batch["rows"] for number, batch in enumerate(batches) if number not in with_sums}
    if not are_layers and not (by_rows and sizes):
        return {}
    whole = {}
    for folder in inputs:
        if not isinstance(folder, StoragePath) or not folder.is_folder():
            continue
        keys = set(map(_path_key, folder.children()))
        if not names.isdisjoint(keys):  # Its files were inputs of their own.
            continue
        is_new = records.keys().isdisjoint(keys) and not partition_keys(folder)
        if are_layers or (is_new and run.count(folder) in sizes):
            whole[without_secrets(str(folder))] = folder
    return whole


def _group(
    files: Sequence[InputFile],
    whole: dict[str, StoragePath],
    batches: Sequence[Batch],
    records: Records,
) -> list[FileGroup]:
    """Return the files as inputs: one write or one of the `whole` folders together, others alone.

    `batches` and `records` are those of a stored graph whose events have no identity. An input can
    then be compared only with a whole earlier one, so files that were read together stay together.
    """
    latest = {batch_key(batch): number for number, batch in enumerate(batches)}
    counts = _file_counts(records)
    # A graph of format 1 knows the folders that it was read from, but not their files.
    without_files = set(latest.values()) - counts.keys()
    members = defaultdict(list)
    for file in files:
        source, uuid, batch = file.name, None, None
        folders = _folders_of(file.name)
        record = records.get(file.key)
        known = [folder for folder in folders if latest.get(name_key(folder)) in without_files]
        if folders[0] in whole:
            source = folders[0]
        elif known and not record:
            source = known[0]
        elif write := _write_of_file(file.name):
            source, uuid = write
        elif record:
            batch = record["batch"]
            source = folders[0] if counts[batch] > 1 else source
        members[source, uuid, batch].append(file)
    groups = []
    for (source, uuid, batch), found in members.items():
        group = FileGroup(source, found, bool(uuid) or source in whole, folder=whole.get(source))
        if batch is not None:
            is_partial = len(found) < counts[batch]
            group = replace(group, must_grow=is_partial, key=batch_key(batches[batch]))
        groups.append(group)
    return groups
