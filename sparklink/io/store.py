"""A stored graph: a folder of Parquet tables and a manifest with the format version."""

from dataclasses import asdict

from sparklink.errors import InputError
from sparklink.graph import Facts, Graph
from sparklink.io.output import Destination, read_manifest
from sparklink.runtime.location import Location
from sparklink.runtime.run import Run

FORMAT_VERSION = 1


def open_stored(run: Run, folder: Location) -> Graph | None:
    """The graph in the folder, if it holds one."""
    manifest = read_manifest(folder)
    if manifest.get("kind") != "graph":
        return None
    if manifest["format"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} has graph format {manifest['format']}, and this sparklink reads up to "
            f"{FORMAT_VERSION}. Upgrade sparklink."
        )
    tables = {name: folder / name for name in manifest["tables"]}
    for name, table in list(tables.items()):
        if not table.exists():
            if name != "index":
                raise InputError(f"{folder} is damaged: its {name} table is missing.")
            del tables[name]
    run.inputs.append(folder)
    return Graph(run.spark, Facts(**manifest["facts"]), tables)


def store(run: Run, graph: Graph, destination: Destination) -> Graph:
    folder = run.new_location()
    for name, table in graph.tables.items():
        if run.scratch.contains(table):
            table.move_to(folder / name)
        else:
            table.copy_to(folder / name)
    about = {"format": FORMAT_VERSION, "tables": sorted(graph.tables), "facts": asdict(graph.facts)}
    stored = destination.write_folder(folder, "graph", **about)
    return Graph(run.spark, graph.facts, {name: stored / name for name in graph.tables})
