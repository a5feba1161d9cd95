"""Reading the tables that a verb takes beside its graph: pairs, sources, exclusions and places."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from sparklink.api.job import Job
from sparklink.engine.jit import Array
from sparklink.engine.progress import log
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.index.node_ids import UNKNOWN, look_up
from sparklink.index.sorted_arrays import sorted_unique
from sparklink.io.readers.bad_rows import save_skipped
from sparklink.io.readers.tables import Reader, TableSource
from sparklink.io.schema import IDS, PAIRS, TableSchema
from sparklink.location.seeds import read_places


def read_table(
    job: Job, source: TableSource, schema: TableSchema, usual: Sequence[str] = ()
) -> StoragePath:
    """Return a table in scratch. `usual` gives the roles of columns that have no header."""
    return Reader(job.run).read(source, schema, usual)


def read_place_rows(
    job: Job, source: TableSource, schema: TableSchema, columns: str | Sequence[str] | None
) -> pa.Table:
    """Return the rows of a table of positions or labels."""
    reader = Reader(job.run, columns, skip_bad_rows=job.options.skip_bad_rows)
    rows = read_places(reader, source, schema)
    if reader.skipped:
        save_skipped(job.run, reader.skipped, job.out)
    return rows


def read_excluded(job: Job, exclude: TableSource | None) -> tuple[Array, Array] | None:
    """Return the two ends of the excluded pairs as node numbers, if there is such a table."""
    if exclude is None:
        return None
    pairs = job.run.collect(read_table(job, exclude, PAIRS))
    src, dst = look_up(job.index.ids, pairs["src"], pairs["dst"])
    in_graph = (src != UNKNOWN) & (dst != UNKNOWN)
    report_unknown("`exclude` pairs", int((~in_graph).sum()), len(src), fatal=False)
    return src[in_graph], dst[in_graph]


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
