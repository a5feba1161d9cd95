"""Reading the tables that a verb takes beside its graph: pairs, sources, exclusions and places."""

from collections.abc import Sequence, Sized
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sparklink.api.job import Job
from sparklink.engine.jit import Array
from sparklink.engine.progress import log
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import EmptyInput, InputError
from sparklink.index.node_ids import UNKNOWN, look_up
from sparklink.index.sorted_arrays import sorted_unique
from sparklink.io.readers.bad_rows import save_skipped
from sparklink.io.readers.inputs import Input, TableObject
from sparklink.io.readers.tables import Reader, TableSource
from sparklink.io.schema import IDS, PAIRS, TableKind
from sparklink.io.sources import side_reader
from sparklink.location.seeds import read_places
from sparklink.scores.signs import NodePairs


def read_table(
    job: Job, source: TableSource, schema: TableKind, usual: Sequence[str] = ()
) -> StoragePath:
    """Return a table in scratch. `usual` gives the roles of columns that have no header."""
    return _reader(job).read(source, schema, usual)


def read_place_rows(
    job: Job, source: TableSource, schema: TableKind, columns: str | Sequence[str] | None
) -> pa.Table:
    """Return the rows of a table of positions or labels."""
    reader = replace(_reader(job), can_skip=True)
    reader.options = replace(
        reader.options, columns=columns, skip_bad_rows=job.options.skip_bad_rows
    )
    rows = read_places(reader, source, schema)
    if reader.skipped:
        save_skipped(job.run, reader.skipped, job.out)
    return rows


def read_exclude_table(job: Job, exclude: TableSource | None) -> StoragePath | None:
    """Return the excluded pairs of ids as a table in scratch, or None if there are none."""
    if exclude is None or _is_empty_collection(exclude):
        return None
    reader = _reader(job)
    parts = reader.sources(exclude)
    # A header says that nothing is blocked, while no bytes at all suggest a failed export.
    if parts and all(map(_has_no_bytes, parts)):
        raise InputError(f"`exclude` {exclude} is empty. To block nothing, give it a header.")
    tables = []
    for part in parts:
        with suppress(EmptyInput):
            tables.append(reader.load(reader.open(part, PAIRS)))
    if not tables:
        return None
    table = job.run.concatenate(tables)
    return table if job.run.count(table) else None


def read_excluded(job: Job, exclude: TableSource | None) -> NodePairs | None:
    """Return the two ends of the excluded pairs as node numbers, or None if there are none."""
    table = read_exclude_table(job, exclude)
    if table is None:
        return None
    pairs = job.run.collect(table)
    src, dst = look_up(job.index.ids, pairs["src"], pairs["dst"])
    has_some_end = (src != UNKNOWN) | (dst != UNKNOWN)
    has_both_ends = (src != UNKNOWN) & (dst != UNKNOWN)
    report_unknown_excluded(len(pairs), int(has_some_end.sum()), int(has_both_ends.sum()))
    return src[has_both_ends], dst[has_both_ends]


def report_unknown_excluded(total: int, with_some_end: int, with_both_ends: int) -> None:
    """Warn of excluded pairs that the graph lacks, and refuse them if it has none of their ids."""
    if not with_some_end:
        raise InputError(
            "No id of `exclude` is in the graph, so the pairs that it is meant to block would be "
            "listed. Give it the graph's own ids or, to block nothing, only the header src,dst."
        )
    report_unknown("`exclude` pairs", total - with_both_ends, total, fatal=False)


def read_sources(job: Job, sources: TableSource | None) -> Array:
    """Return the listed nodes as sorted node numbers, or all nodes if there is no list."""
    if sources is None:
        return np.arange(len(job.index.ids), dtype=np.int32)
    ids = job.run.collect(read_table(job, sources, IDS))["id"]
    (nodes,) = look_up(job.index.ids, ids)
    report_unknown("`sources`", int((nodes == UNKNOWN).sum()), len(nodes), fatal=True)
    return sorted_unique(nodes[nodes != UNKNOWN])


def report_unknown(what: str, unknown: int, total: int, fatal: bool) -> None:
    """Warn of rows whose nodes the graph lacks. If `fatal`, refuse a table that has no other."""
    if fatal and unknown == total:
        raise InputError(f"None of the {what} is in the graph.")
    if unknown:
        log.warning("%s of the %s %s are not in the graph.", f"{unknown:,}", f"{total:,}", what)


def _is_empty_collection(source: object) -> bool:
    return isinstance(source, Sized) and not isinstance(source, str) and not len(source)


def _has_no_bytes(part: Input) -> bool:
    if isinstance(part, TableObject):
        return part.data is None
    return not part.is_folder() and not part.size()


def _reader(job: Job) -> Reader:
    return side_reader(job.run, job.read_options, job.graph.metadata)
