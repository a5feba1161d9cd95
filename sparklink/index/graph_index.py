"""Opening a graph's index: mapping the stored one, or building it on the driver or an executor."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from sparklink.engine.cluster import on_executors
from sparklink.engine.jit import Array
from sparklink.engine.progress import log, step
from sparklink.engine.run import ROWS_PER_FILE, Run, write_parts
from sparklink.engine.shared import InMemory
from sparklink.engine.storage_path import StoragePath
from sparklink.index.adjacency import Adjacency, build_adjacency
from sparklink.index.events import Events
from sparklink.index.from_tables import SOURCE_TABLES, read_events
from sparklink.index.graph_view import GraphView, ViewOptions
from sparklink.index.layout import LAYOUT, map_index, write_index
from sparklink.index.node_ids import id_type
from sparklink.io.derived import can_keep, is_intact, keep
from sparklink.io.graph import DERIVED_TABLES, Graph, GraphMetadata
from sparklink.io.store import confirm_unchanged

BUILD_BYTES_PER_ROW = 120  # an estimate of the memory that indexing takes for each input row


@dataclass(frozen=True)
class GraphIndex:
    """A graph as arrays: the id of each node, and the events between the nodes."""

    ids: pa.Array
    events: Events
    stored_adjacency: Adjacency | None = None  # undirected and unweighted, over all layers

    def view(self, options: ViewOptions, excluded: tuple[Array, Array] | None = None) -> GraphView:
        """Return the graph as a predictor sees it, with pairs of nodes not to recommend."""
        graph = GraphView(self.events, options, excluded)
        if self.stored_adjacency:
            graph.cache[ViewOptions()] = self.stored_adjacency
        return graph


def build_bytes(graph: Graph) -> int:
    """Return an estimate of the memory that building the graph's index takes."""
    return graph.metadata.rows * BUILD_BYTES_PER_ROW


def index_fits(run: Run, graph: Graph) -> bool:
    """Return whether one task has the memory to build the graph's index."""
    return run.task_can_hold(build_bytes(graph))


def indexed_if_large(run: Run, graph: Graph) -> Graph:
    """Return the graph, indexed by an executor if that is too much for a cluster's driver."""
    return with_index(run, graph) if on_executors(run, build_bytes(graph)) else graph


def open_index(run: Run, graph: Graph) -> GraphIndex:
    """Return the graph's stored index or, if it has none, build one in this process.

    A stored graph gets to keep the index that is built.
    """
    with step("Indexing"):
        index = _stored_index(run, graph)
        if index is None and can_keep(graph) and not graph.metadata.bipartite:
            index = _load(graph.metadata, run.fetch(_build_tables(run, graph)["index"]) / LAYOUT)
        if index is None:
            index = GraphIndex(*read_events(graph.metadata, _fetch_source_tables(run, graph)))
    confirm_unchanged(graph)
    return index


def index_opener(run: Run, indexed: Graph) -> Callable[[], GraphIndex]:
    """Return a function that opens the index on any machine. `indexed` came from `with_index`."""
    metadata = indexed.metadata
    folder = run.share_path(run.fetch(indexed.tables["index"]) / LAYOUT)
    confirm_unchanged(indexed)
    return lambda: _load(metadata, folder.get())


def with_index(run: Run, graph: Graph) -> Graph:
    """Return the graph with its `index` and `vertices` tables, which are built if it lacks them."""
    with step("Indexing"):
        if _stored_index(run, graph):
            return graph
        return replace(graph, tables=graph.tables | _build_tables(run, graph))


def _load(metadata: GraphMetadata, folder: Path) -> GraphIndex:
    return GraphIndex(*map_index(folder, metadata))


def _stored_index(run: Run, graph: Graph) -> GraphIndex | None:
    """Return the stored index, or None if it is missing or damaged."""
    if "index" not in graph.tables:
        return None
    table = graph.tables["index"]
    with suppress(EOFError, KeyError, OSError, ValueError):
        if is_intact(run, graph, "index"):
            return _load(graph.metadata, run.fetch(table) / LAYOUT)
    confirm_unchanged(graph)
    log.warning("The index %s is damaged or of another layout, and is built again.", table)
    return None


def _fetch_source_tables(run: Run, graph: Graph) -> dict[str, Path]:
    return {name: run.fetch(graph.tables[name]) for name in graph.tables.keys() & SOURCE_TABLES}


def _build_tables(run: Run, graph: Graph) -> dict[str, StoragePath]:
    """Return a new `index` and `vertices` on the driver's disk. A stored graph keeps copies."""
    if graph.stored and "index" not in graph.tables:
        log.info("%s has no index of its present rows, so one is built.", graph.stored.folder)
    folder = _build_folder(run, graph)
    built = {name: run.locate(folder / name) for name in sorted(DERIVED_TABLES)}
    keep(run, graph, built)
    return built


def _build_folder(run: Run, graph: Graph) -> Path:
    """Return a local folder with `index` and `vertices`. On a cluster, a task builds large ones."""
    cluster = on_executors(run, build_bytes(graph))
    share = run.share_path if cluster else InMemory
    sources = {name: share(folder) for name, folder in _fetch_source_tables(run, graph).items()}
    # A task gets these two, since the graph and the run cannot be pickled.
    metadata = graph.metadata
    token = run.token

    def build(folder: Path) -> None:
        tables = {name: source.get() for name, source in sources.items()}
        _write_tables(folder, metadata, tables, token)

    if cluster:
        return cluster.build_folder(build)
    folder = run.new_path()
    build(folder)
    return folder


def _write_tables(
    folder: Path, metadata: GraphMetadata, sources: Mapping[str, Path], token: str
) -> None:
    ids, events = read_events(metadata, sources)
    write_index(folder / "index" / LAYOUT, ids, events, build_adjacency(events, directed=False))
    write_parts(_id_tables(ids), folder / "vertices", token)


def _id_tables(ids: pa.Array) -> Iterator[pa.Table]:
    for start in range(0, len(ids), ROWS_PER_FILE):
        yield pa.table({"id": ids[start : start + ROWS_PER_FILE].cast(id_type(ids))})
