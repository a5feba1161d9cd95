"""Changing a stored graph in its folder, where the parts that it keeps stay as they are.

A writer first lists in a journal the files that it will add and those that it will retire. It then
adds its files, replaces the manifest, which commits, and deletes the retired ones. Readers take
only the parts that the manifest lists, and the next writer deletes what a dead one left.
"""

import json
from dataclasses import asdict, replace
from typing import Any

from sparklink.engine.lock import Confirm
from sparklink.engine.progress import step
from sparklink.engine.run import Run, part_name
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.graph import DERIVED_TABLES, Graph, GraphMetadata, Stored
from sparklink.io.manifest import (
    JOURNAL,
    MANIFEST,
    UNFINISHED,
    build_manifest,
    encode_manifest,
    leftovers,
    read_manifest,
)
from sparklink.io.output import Destination
from sparklink.io.parts import Part, describe_parts
from sparklink.io.publish import publish, recover
from sparklink.io.store import graph_at, manifest_contents, open_listed, verify_manifest


def open_for_update(run: Run, destination: Destination) -> Graph | None:
    """Return the destination's graph, if any, which no other writer can change during this run."""
    folder = destination.location
    assert folder
    confirm = run.cleanup.enter_context(destination.lock())
    manifest = read_manifest(folder)
    kind = manifest.get("kind")
    if kind in (None, UNFINISHED):
        return None
    if kind != "graph":
        raise InputError(f"{folder} is not a stored graph, so it cannot be changed.")
    verify_manifest(folder, manifest)  # It decides which files are deleted.
    _clean_up(folder, confirm)
    return open_listed(run, folder)


def update(
    run: Run, destination: Destination, old: Graph, new: Graph, anonymous: bool = False
) -> Graph:
    """Replace the stored graph `old` with `new`, whose tables have some of its parts and new ones.

    An `anonymous` manifest names neither the run's options nor its inputs.
    """
    stored = old.stored
    assert stored
    folder = stored.folder
    entries = {name: stored.entries.get(name, name) for name in new.tables.keys() | DERIVED_TABLES}
    parts: dict[str, dict[str, Part]] = {}
    moves: dict[str, StoragePath] = {}  # the new files, by their paths within the folder
    retired = [entries[name] for name in DERIVED_TABLES]
    for name in sorted(new.tables.keys() - DERIVED_TABLES):
        earlier = stored.parts.get(name, {})
        parts[name], added = _plan_table(run, new.tables[name], folder, earlier)
        moves |= {f"{entries[name]}/{part}": file for part, file in added.items()}
        retired += [f"{entries[name]}/{part}" for part in earlier if part not in parts[name]]
    new_folders = [entries[name] for name in parts.keys() - stored.parts.keys()]
    journal = {"version": run.token, "added": [*moves, *new_folders], "retired": retired}
    contents = manifest_contents(dict(sorted(entries.items())), parts, new.metadata)
    manifest = run.new_path()
    manifest.write_bytes(build_manifest(run, "graph", anonymous=anonymous, **contents))
    with destination.lock() as confirm, step("Writing"):
        _commit(folder, journal, moves | {MANIFEST: run.locate(manifest)}, confirm)
    stored = Stored(folder, run.token, entries, parts, new.metadata.bipartite)
    return graph_at(run, stored, new.metadata)


def update_metadata(
    run: Run, destination: Destination, old: Graph, metadata: GraphMetadata
) -> Graph:
    """Replace the metadata of a stored graph whose rows stay. So do its version and its index."""
    stored = old.stored
    assert stored
    if not stored.has_checksums:
        return update(run, destination, old, replace(old, metadata=metadata))
    manifest = run.new_path()
    manifest.write_bytes(
        encode_manifest(read_manifest(stored.folder) | {"facts": asdict(metadata)})
    )
    with destination.lock() as confirm:
        publish(run.locate(manifest), stored.folder / MANIFEST, confirm)
    return replace(old, metadata=metadata)


def _plan_table(
    run: Run, table: StoragePath, folder: StoragePath, earlier: dict[str, Part]
) -> tuple[dict[str, Part], dict[str, StoragePath]]:
    """Return the records of the table's parts, and its new files, both by their stored names."""
    files = table.children()
    parts = {file.name: earlier[file.name] for file in files if folder.contains(file)}
    new_files = [file for file in files if file.name not in parts]
    described = list(zip(new_files, describe_parts(run, new_files), strict=True))
    with_rows = [(file, part) for file, part in described if part["rows"]]
    if not parts and not with_rows:
        with_rows = described[:1]  # An empty table still needs a file for its schema.
    added = {}
    for number, (file, part) in enumerate(with_rows, len(earlier)):
        name = part_name(run.token, number)
        parts[name], added[name] = part, file
    return parts, added


def _commit(
    folder: StoragePath, journal: dict[str, Any], moves: dict[str, StoragePath], confirm: Confirm
) -> None:
    """Move the files into the folder in order, of which the manifest is the last."""
    confirm()
    try:
        (folder / JOURNAL).write(json.dumps(journal).encode())
        for path, file in moves.items():
            publish(file, folder / path, confirm)
    finally:
        _clean_up(folder, confirm)


def _clean_up(folder: StoragePath, confirm: Confirm) -> None:
    """Delete the files that the last change retired or, if it was not committed, added."""
    if not (folder / JOURNAL).exists():
        return
    confirm()
    for path in leftovers(folder, read_manifest(folder)):
        recover(folder / path)
        (folder / path).delete()
    (folder / JOURNAL).delete()
