"""The files of a stored table, its parts, and the records by which damage to them is found."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypedDict

import pyarrow as pa
import pyarrow.parquet as pq

from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError

# An append skips the parts whose range in one of these columns rules out an overlap.
RANGED_COLUMNS = ("time", "batch", "event")


class Checksum(TypedDict):
    bytes: int
    crc32: int


class Part(Checksum):
    """The record of one Parquet file. `ranges` has columns' least and greatest values, if known."""

    rows: int
    ranges: dict[str, list[Any]]


def checksum(content: pa.Buffer) -> Checksum:
    return {"bytes": len(content), "crc32": zlib.crc32(content)}


def describe_parts(run: Run, files: Sequence[StoragePath]) -> list[Part]:
    """Return the record of each Parquet file."""
    parts = []
    for file, part in zip(files, run.map_files(_describe, files), strict=True):
        if part is None:
            raise InputError(f"The part {file} is not readable Parquet.")
        parts.append(part)
    return parts


def may_hold(part: Part, column: str, ranges: Collection[Sequence[Any]]) -> bool:
    """Return whether the part may have a value of the column in one of the inclusive ranges."""
    if column not in part["ranges"]:
        return True
    least, greatest = part["ranges"][column]
    return any(low <= greatest and least <= high for low, high in ranges)


def listing_fault(
    folder: StoragePath, recorded: Mapping[str, Checksum], ignored: Collection[str] = ()
) -> str | None:
    """Return a sentence that names a missing or extra part of the folder, or None."""
    found = set(folder.names()) if folder.exists() else set()
    if missing := recorded.keys() - found:
        return f"The part {folder / min(missing)} is missing."
    for name in sorted(found.difference(recorded, ignored)):
        # A writer that gave up may have taken its part away since the listing.
        if name[0] not in "._" and (folder / name).exists():
            return f"{folder / name} is no part of the graph."
    return None


def content_fault(run: Run, parts: Sequence[tuple[StoragePath, Checksum]]) -> str | None:
    """Return a sentence that names a file that differs from its record, or None."""
    found = run.map_files(checksum, [file for file, _ in parts])
    for (file, recorded), actual in zip(parts, found, strict=True):
        if (actual["bytes"], actual["crc32"]) != (recorded["bytes"], recorded["crc32"]):
            return f"The part {file} has changed since it was written."
    return None


def _describe(content: pa.Buffer) -> Part | None:
    try:
        footer = pq.read_metadata(pa.BufferReader(content))
    except (pa.ArrowException, OSError):
        return None
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    ranges = {}
    for position, name in enumerate(footer.schema.names):
        if name not in RANGED_COLUMNS or not groups:
            continue
        statistics = [group.column(position).statistics for group in groups]
        if all(s is not None and s.has_min_max and s.null_count == 0 for s in statistics):
            ranges[name] = [min(s.min for s in statistics), max(s.max for s in statistics)]
    return {**checksum(content), "rows": footer.num_rows, "ranges": ranges}
