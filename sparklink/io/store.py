"""A stored graph: a folder of Parquet tables and a manifest with the format version."""

from dataclasses import asdict

from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.graph import Graph, GraphMetadata, Stored
from sparklink.io.input_schema import InputSchema
from sparklink.io.manifest import UNFINISHED, read_manifest
from sparklink.io.output import Destination

FORMAT_VERSION = 1


def open_stored(run: Run, folder: StoragePath) -> Graph | None:
    """Return the graph in the folder, or None if it holds none."""
    manifest = read_manifest(folder)
    if manifest.get("kind") == UNFINISHED:
        raise InputError(f"{folder} is still being written, or its writer died.")
    if manifest.get("kind") != "graph":
        return None
    if manifest["format"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} has graph format {manifest['format']}, and this sparklink reads up to "
            f"{FORMAT_VERSION}. Upgrade sparklink."
        )
    tables = {name: folder / entry for name, entry in manifest["tables"].items()}
    for name, table in list(tables.items()):
        if not table.exists():
            if name != "index":
                raise InputError(f"{folder} is damaged: its {name} table is missing.")
            del tables[name]  # The index is a cache, and is built again.
    stored = Stored(folder, manifest["run"]["id"])
    return Graph(run.connect, _metadata(manifest["facts"]), tables, stored)


def _metadata(facts: dict) -> GraphMetadata:
    schema = facts.get("schema")
    return GraphMetadata(**facts | {"schema": schema and InputSchema.from_json(schema)})


def confirm_unchanged(graph: Graph) -> None:
    """Raise if the stored graph was replaced since it was opened.

    Call this once its tables are read, so that parts of two versions never make a result.
    """
    if graph.stored:
        folder, version = graph.stored
        if read_manifest(folder).get("run", {}).get("id") != version:
            raise OSError(f"{folder} was replaced while it was being read. Run this again.")


def store(run: Run, graph: Graph, destination: Destination) -> Graph:
    """Publish the graph's tables with a manifest, and return the graph at its new place."""
    # In a folder that cannot be renamed, the new tables lie beside the old ones until the manifest
    # is replaced.
    suffix = f"-{run.token}" if destination.is_fixed else ""
    entries = {name: name + suffix for name in sorted(graph.tables)}
    staging = run.new_location()
    for name, table in graph.tables.items():
        if run.owns(table):
            table.move_to(staging / entries[name])
        else:
            table.copy_to(staging / entries[name])
    contents = {"format": FORMAT_VERSION, "tables": entries, "facts": asdict(graph.metadata)}
    folder = destination.write_folder(staging, "graph", **contents)
    tables = {name: folder / entry for name, entry in entries.items()}
    return Graph(run.connect, graph.metadata, tables, Stored(folder, run.token))
