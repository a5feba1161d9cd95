"""The tables that are derived from a graph's others, `index` and `vertices`, in its folder.

A change to the graph drops them, and the next job that builds them keeps them. Each has a record of
its own, with its files' checksums and the version of the graph that it was built from. So a reader
never writes the manifest, and a table that was left half written, or is out of date, is ignored.
"""

import json
from collections.abc import Iterator, Mapping

from sparklink.engine.lock import locked
from sparklink.engine.progress import log, step
from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.io.graph import DERIVED_TABLES, Graph
from sparklink.io.manifest import read_manifest, version_of
from sparklink.io.parts import Checksum, checksum

RECORD = "_parts.json"


def build_record(run: Run, table: StoragePath, version: str) -> bytes:
    """Return the record of a derived table that was built from that version of its graph."""
    return json.dumps({"version": version, "parts": _checksums(run, table)}, indent=1).encode()


def recorded_parts(table: StoragePath, version: str) -> dict[str, Checksum] | None:
    """Return the checksums of the table's files, or None unless it is whole and of that version."""
    try:
        record = json.loads((table / RECORD).read_text())
        return dict(record["parts"]) if record["version"] == version else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def is_intact(run: Run, graph: Graph, name: str) -> bool:
    """Return whether the derived table's files are as recorded. This fetches them to the driver."""
    table, stored = graph.tables[name], graph.stored
    if not stored or not stored.has_checksums or run.owns(table):
        return True
    return recorded_parts(table, stored.version) == _checksums(run, run.locate(run.fetch(table)))


def can_keep(graph: Graph) -> bool:
    """Return whether tables that are derived from this graph may be kept in its folder."""
    stored = graph.stored
    if not stored or not stored.has_checksums or stored.folder.is_read_only():
        return False
    # A job's own `nodes` or `bipartite` must not reach the stored tables.
    sources = graph.tables.keys() - DERIVED_TABLES
    has_own_tables = all(graph.tables[name].name == stored.entries.get(name) for name in sources)
    return has_own_tables and graph.metadata.bipartite == stored.bipartite


def keep(run: Run, graph: Graph, built: Mapping[str, StoragePath]) -> None:
    """Copy newly built tables into the graph's folder, unless it is busy, changed or read-only.

    An `index` that the graph has already is damaged, and is replaced.
    """
    if not graph.stored or not can_keep(graph):
        return
    stored = graph.stored
    try:
        with locked(stored.folder, wait=False) as confirm, step("Writing"):
            if version_of(read_manifest(stored.folder)) != stored.version:
                return
            for name, table in built.items():
                target = stored.folder / stored.entries[name]
                is_damaged = name == "index" and name in graph.tables
                if is_damaged or recorded_parts(target, stored.version) is None:
                    confirm()
                    _replace(target, table, build_record(run, table, stored.version))
    except OSError as error:
        log.debug("What was built for %s is not kept there: %s", stored.folder, error)


def _replace(target: StoragePath, table: StoragePath, record: bytes) -> None:
    (target / RECORD).delete()
    target.delete()
    try:
        table.copy_to(target)
        (target / RECORD).write(record)
    except OSError:
        target.delete()  # Half an index would only keep a full disk full.
        raise


def _checksums(run: Run, table: StoragePath) -> dict[str, Checksum]:
    files = dict(_walk(table))
    return dict(zip(files, run.map_files(checksum, list(files.values())), strict=True))


def _walk(folder: StoragePath, prefix: str = "") -> Iterator[tuple[str, StoragePath]]:
    """Yield each file below the folder, after its relative name."""
    for child in folder.children():
        if child.is_folder():
            yield from _walk(child, f"{prefix}{child.name}/")
        else:
            yield prefix + child.name, child
