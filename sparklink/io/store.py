"""A stored graph: a folder of Parquet tables, and a manifest that lists their parts."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from sparklink.engine.cluster import start_run
from sparklink.engine.file_set import FileSet
from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.derived import RECORD, build_record, recorded_parts
from sparklink.io.graph import DERIVED_TABLES, Graph, GraphMetadata, Stored
from sparklink.io.input_schema import InputSchema
from sparklink.io.manifest import (
    CHECKSUM,
    MANIFEST,
    UNFINISHED,
    leftovers,
    manifest_checksum,
    read_manifest,
    version_of,
)
from sparklink.io.output import Destination
from sparklink.io.parts import Checksum, Part, content_fault, describe_parts, listing_fault

FORMAT_VERSION = 2
RESTORE = "Restore the folder from a copy, or ingest the graph again."


def open_stored(run: Run, folder: StoragePath) -> Graph | None:
    """Return the graph in the folder, with all its tables verified, or None if it holds none."""
    graph = _open_verified(run, folder)
    if graph and not (graph.metadata.rows or graph.metadata.papers):
        raise InputError(f"{folder} has no links left: all of them were removed.")
    return graph


def open_listed(run: Run, folder: StoragePath) -> Graph | None:
    """Return the graph in the folder, or None. Its parts are listed, but are still to `verify`."""
    manifest = read_manifest(folder)
    if manifest.get("kind") == UNFINISHED:
        raise InputError(f"{folder} is still being written, or its writer died.")
    if manifest.get("kind") != "graph":
        return None
    verify_manifest(folder, manifest)
    has_checksums = manifest["format"] > 1
    parts = manifest["parts"] if has_checksums else _parts_of_format_1(run, folder, manifest)
    metadata = _metadata(manifest["facts"])
    version = version_of(manifest)
    stored = Stored(folder, version, manifest["tables"], parts, metadata.bipartite, has_checksums)
    graph = graph_at(run, stored, metadata)
    for name, recorded in parts.items():
        entry = stored.entries[name]
        if listing_fault(folder / entry, recorded):
            ignored = _leftovers_in(entry, folder, manifest)
            _refuse_damage(graph, listing_fault(folder / entry, recorded, ignored))
    if (rows := sum(part["rows"] for part in parts["edges"].values())) != graph.metadata.rows:
        expected = graph.metadata.rows
        _refuse_damage(graph, f"{graph.tables['edges']} has {rows:,} rows, and not {expected:,}.")
    return graph


def verify_manifest(folder: StoragePath, manifest: dict[str, Any]) -> None:
    """Refuse a graph's manifest if it is of a later format, or has changed since it was written."""
    format = manifest.get("format")
    if isinstance(format, int) and format > FORMAT_VERSION:
        raise InputError(
            f"{folder} has graph format {format}, and this sparklink reads up to "
            f"{FORMAT_VERSION}. Upgrade sparklink."
        )
    if format == 1 and CHECKSUM not in manifest:
        is_intact = _is_whole_in_format_1(manifest)
    else:
        is_intact = manifest.get(CHECKSUM) == manifest_checksum(manifest)
    if not is_intact:
        raise InputError(
            f"{folder} is damaged. {folder / MANIFEST} has changed since it was written. {RESTORE}"
        )


def graph_at(run: Run, stored: Stored, metadata: GraphMetadata) -> Graph:
    """Return the graph of a stored version, with those derived tables that are up to date."""
    tables: dict[str, StoragePath] = {}
    for name, entry in stored.entries.items():
        table = stored.folder / entry
        if name in stored.parts:
            tables[name] = FileSet(table, [table / part for part in stored.parts[name]])
        elif recorded_parts(table, stored.version) if stored.has_checksums else table.exists():
            tables[name] = table
    return Graph(run.connect, metadata, tables, stored)


def verify(run: Run, graph: Graph, name: str, files: Iterable[StoragePath]) -> None:
    """Refuse the stored graph if one of these parts of the table `name` has changed."""
    assert graph.stored
    recorded = graph.stored.parts[name]
    _refuse_damage(graph, content_fault(run, [(file, recorded[file.name]) for file in files]))


def verify_tables(run: Run, graph: Graph) -> None:
    """Refuse the stored graph if any part of a table that is not derived has changed."""
    assert graph.stored
    if not graph.stored.has_checksums:
        return
    parts: list[tuple[StoragePath, Checksum]] = [
        (graph.tables[name] / file, part)
        for name, recorded in graph.stored.parts.items()
        for file, part in recorded.items()
    ]
    _refuse_damage(graph, content_fault(run, parts))


def confirm_unchanged(graph: Graph) -> None:
    """Raise if the stored graph was replaced since it was opened.

    Call this once its tables are read, so that parts of two versions never make a result.
    """
    stored = graph.stored
    if stored and version_of(read_manifest(stored.folder)) != stored.version:
        raise OSError(f"{stored.folder} was replaced while it was being read. Run this again.")


def store(run: Run, graph: Graph, destination: Destination) -> Graph:
    """Publish the graph's tables with a manifest, and return the graph at its new place."""
    # In a folder that cannot be renamed, the new tables lie beside the old ones until the manifest
    # is replaced.
    suffix = f"-{run.token}" if destination.is_fixed else ""
    entries = {name: name + suffix for name in sorted(graph.tables.keys() | DERIVED_TABLES)}
    staging = run.new_location()
    parts = {}
    for name, table in graph.tables.items():
        staged = staging / entries[name]
        (table.move_to if run.owns(table) else table.copy_to)(staged)
        if name in DERIVED_TABLES:
            (staged / RECORD).write(build_record(run, staged, run.token))
        else:
            parts[name] = _describe_table(run, staged.children())
    contents = manifest_contents(entries, parts, graph.metadata)
    folder = destination.write_folder(staging, "graph", **contents)
    stored = Stored(folder, run.token, entries, parts, graph.metadata.bipartite)
    return graph_at(run, stored, graph.metadata)


def manifest_contents(
    entries: Mapping[str, str], parts: Mapping[str, Mapping[str, Part]], metadata: GraphMetadata
) -> dict[str, Any]:
    """Return what a graph's manifest says about it."""
    return {
        "format": FORMAT_VERSION,
        "tables": entries,
        "facts": asdict(metadata),
        "parts": parts,
        "entries": sorted(entries.values()),
    }


def following_changes(graph: Graph) -> Graph:
    """Return the stored graph for a user to hold, whose DataFrames show the folder as it is."""
    assert graph.stored
    return replace(graph, reopen=partial(_reopen, graph))


def _reopen(graph: Graph) -> Graph:
    assert graph.stored
    with start_run(graph.spark) as run:
        latest = _open_verified(run, graph.stored.folder)
    if not latest:
        raise InputError(f"{graph.stored.folder} no longer holds a graph.")
    return latest


def _open_verified(run: Run, folder: StoragePath) -> Graph | None:
    graph = open_listed(run, folder)
    if not graph:
        return None
    try:
        verify_tables(run, graph)
        _verify_vertices(run, graph)
    except OSError:  # A writer may have deleted a part of this version.
        confirm_unchanged(graph)
        raise
    return graph


def _verify_vertices(run: Run, graph: Graph) -> None:
    assert graph.stored
    table = graph.tables.get("vertices")
    if table and (recorded := recorded_parts(table, graph.stored.version)):
        parts = [(table / name, part) for name, part in recorded.items()]
        fault = listing_fault(table, recorded) or content_fault(run, parts)
        _refuse_damage(graph, fault, f"Delete {table}, and it is built again.")


def _refuse_damage(graph: Graph, fault: str | None, advice: str = RESTORE) -> None:
    if fault:
        assert graph.stored
        confirm_unchanged(graph)
        raise InputError(f"{graph.stored.folder} is damaged. {fault} {advice}")


def _is_whole_in_format_1(manifest: dict[str, Any]) -> bool:
    """Return whether a manifest without a checksum has all that opening its graph takes."""
    try:
        _metadata(manifest["facts"])
        return "edges" in manifest["tables"]
    except (KeyError, TypeError, AttributeError):
        return False


def _parts_of_format_1(
    run: Run, folder: StoragePath, manifest: dict[str, Any]
) -> dict[str, dict[str, Part]]:
    """Return the records that a manifest of format 1 lacks, from the files as they are now."""
    parts = {}
    for name, entry in manifest["tables"].items():
        if name in DERIVED_TABLES:
            continue
        files = (folder / entry).children() if (folder / entry).exists() else []
        if not files:
            raise InputError(f"{folder} is damaged: its {name} table is missing. {RESTORE}")
        ignored = _leftovers_in(entry, folder, manifest)
        parts[name] = _describe_table(run, [file for file in files if file.name not in ignored])
    return parts


def _leftovers_in(entry: str, folder: StoragePath, manifest: dict[str, Any]) -> set[str]:
    """Return the names of the files in a table's folder that belong to an unfinished change."""
    return {path.removeprefix(f"{entry}/") for path in leftovers(folder, manifest)}


def _describe_table(run: Run, files: list[StoragePath]) -> dict[str, Part]:
    return {file.name: part for file, part in zip(files, describe_parts(run, files), strict=True)}


def _metadata(facts: dict) -> GraphMetadata:
    schema = facts.get("schema")
    return replace(GraphMetadata(**facts), schema=InputSchema.from_json(schema) if schema else None)
