"""`ingest`."""

import re
from dataclasses import replace
from os import PathLike

from graphframes import GraphFrame

from sparklink.api.job import Job, open_job
from sparklink.api.options.graphs import IngestOptions
from sparklink.api.verb import verb
from sparklink.engine.progress import log
from sparklink.errors import EmptyInput
from sparklink.index.graph_index import index_fits, with_index
from sparklink.io.append import (
    Appended,
    append_attributes,
    append_rows,
    require_edge_tables,
    with_copies,
)
from sparklink.io.attributes import with_attributes
from sparklink.io.catalog import TABLE_PREFIX
from sparklink.io.graph import Graph, GraphMetadata
from sparklink.io.input_files import (
    Selection,
    select_inputs,
    stamp_files,
    with_files,
)
from sparklink.io.manifest import UNFINISHED, read_manifest
from sparklink.io.readers.edges import SLICE_NAME
from sparklink.io.readers.inputs import Input
from sparklink.io.sides import with_sides
from sparklink.io.sources import list_inputs, read_raw, side_reader
from sparklink.io.store import following_changes, store
from sparklink.io.update import open_for_update, update, update_metadata
from sparklink.io.vertices import with_vertices


@verb(IngestOptions)
def ingest(options: IngestOptions) -> Graph:
    """Read raw input into a stored graph, which other verbs open at once.

    Without `out`, the graph lasts as long as the Spark session or, with none, the process. With
    `append`, the events that the graph in `out` lacks are added to it, if there is one.

    Returns:
        The stored `Graph`, which every verb accepts in place of a path.

    Example:
        >>> edges = spark.createDataFrame([("ana", "bo"), ("bo", "cy")], "src string, dst string")
        >>> graph = sparklink.ingest(edges, "friends.graph")
        >>> graph.vertices.count(), graph.edges.count()
        (3, 2)
    """
    if options.append:
        return following_changes(_append(options))
    with open_job(options.inputs, options.out, options) as job:
        job.destination.require_folder()
        graph = _read_all(job)
        folder = job.destination.location
        had_removals = folder and read_manifest(folder).get("facts", {}).get("removal_salt")
        stored = _store(job, graph)
        if had_removals and had_removals != graph.metadata.removal_salt:
            log.warning("The new graph does not know what was removed from the one it replaces.")
        return following_changes(stored)


def _read_all(job: Job) -> Graph:
    """Return the graph of all the inputs, with what a later append needs to pass over its files."""
    if _is_graph(job):
        return job.graph
    inputs = list_inputs(job.run, job.source)
    files = stamp_files(inputs)
    graph = read_raw(job.run, inputs, job.read_options, job.out)
    return replace(graph, metadata=with_files(job.run, graph.metadata, files, job.read_options))


def _is_graph(job: Job) -> bool:
    """Return whether the source is a GraphFrame or a stored graph, and not a list of inputs."""
    for source in job.source if isinstance(job.source, tuple) else [job.source]:
        if isinstance(source, Graph | GraphFrame):
            return True
        is_path = isinstance(source, str | PathLike) and not str(source).startswith(TABLE_PREFIX)
        kind = is_path and read_manifest(job.run.locate(str(source))).get("kind")
        if kind in ("graph", UNFINISHED):
            return True
    return False


def _append(options: IngestOptions) -> Graph:
    replacing = replace(options, append=False, overwrite=True)
    with open_job(options.inputs, options.out, replacing) as job:
        run = job.run
        job.destination.require_folder()
        old = open_for_update(run, job.destination)
        if old:
            require_edge_tables(old.metadata)
        selection = Selection([], [], [])
        if not _is_graph(job):
            inputs = list_inputs(run, job.source)
            stored = old.metadata if old else None
            selection = select_inputs(
                run, inputs, stored, job.read_options, _are_layers(job, stored)
            )
        if old:
            old = with_copies(old, selection)
        new = _read_new(job, old, selection)
        job.destination.require_folder("graph")  # Only now are all the inputs known.
        if new:
            result = append_rows(run, old, new, selection, job.read_options)
        elif old and options.nodes is not None:
            reader = side_reader(run, job.read_options, old.metadata)
            listed = with_attributes(old, options.nodes, reader, must_match=False)
            result = append_attributes(run, old, listed)
        else:
            result = Appended(None)

        if not old:
            assert result.graph
            graph = _store(job, result.graph)
        elif result.graph:
            graph = update(run, job.destination, old, _with_joint_sides(job, result.graph))
        elif result.learned or selection.copies:
            graph = update_metadata(run, job.destination, old, result.learned or old.metadata)
        else:
            graph = old
        _report(job, result, len(selection.unread), graph)
        return graph


def _are_layers(job: Job, stored: GraphMetadata | None) -> bool:
    """Return whether each input is a layer: if the user says so, or the graph's inputs were."""
    if job.options.layer_per_file is not None or not stored or not stored.schema:
        return bool(job.options.layer_per_file)
    return "layer" in stored.columns and "layer" not in stored.schema.columns


def _read_new(job: Job, old: Graph | None, selection: Selection) -> Graph | None:
    """Return the graph of the inputs that `old` may lack, or None if they have no rows."""
    inputs: list[Input] = [path for group in selection.groups for path in group.paths]
    are_layers = _are_layers(job, old.metadata if old else None)
    # Unless the user says so, no layer is named after a DataFrame or a part of a table.
    if selection.others or any(re.search(SLICE_NAME, str(path)) for path in inputs):
        are_layers = bool(job.options.layer_per_file)
    options = replace(job.read_options, layer_per_file=are_layers)
    if old and old.metadata.was_format_1:  # What its inputs declare has never counted.
        settled = {name: getattr(old.metadata, name) for name in ("directed", "bipartite")}
        unasked = {name: value for name, value in settled.items() if getattr(options, name) is None}
        options = replace(options, **unasked)
    inputs += selection.others
    try:
        if inputs:
            return read_raw(job.run, inputs, options, job.out, old.metadata if old else None)
        return None if selection.unread else job.graph
    except EmptyInput as reason:
        if not old:
            raise
        log.warning("%s It is passed over.", reason)
        return None


def _with_joint_sides(job: Job, graph: Graph) -> Graph:
    """Return the joint graph with its sides settled again, if its links decide them."""
    schema = graph.metadata.schema
    if graph.metadata.has_id_at_both_ends or not schema or schema.bipartite is not None:
        return graph
    readable = replace(graph, tables={"edges": job.run.reachable(graph.tables["edges"])})
    return replace(graph, metadata=with_sides(job.run, readable).metadata)


def _report(job: Job, result: Appended, unread_files: int, graph: Graph) -> None:
    sentences = [
        f"Added {result.added:,} rows, and passed over {result.passed_over:,} repeated ones."
    ]
    if result.removed:
        sentences.append(f"Left out {result.removed:,} rows of removed nodes or pairs.")
    if unread_files:
        sentences.append(f"Did not read {unread_files:,} unchanged files.")
    log.info("%s %s has %s rows.", " ".join(sentences), job.out, f"{graph.metadata.rows:,}")


def _store(job: Job, graph: Graph) -> Graph:
    """Publish the graph with its table of nodes and, if it has one side and fits, its index."""
    run = job.run
    if index_fits(run, graph) and not graph.metadata.bipartite:
        graph = with_index(run, graph)
    else:
        tables = {name: table for name, table in graph.tables.items() if name != "index"}
        graph = with_vertices(run, replace(graph, tables=tables))
    stored = store(run, graph, job.destination)
    if job.out is not None:
        nodes = run.count(stored.tables["vertices"])
        log.info(
            "Stored %s nodes and %s rows in %s.", f"{nodes:,}", f"{graph.metadata.rows:,}", job.out
        )
    return stored
