"""Building a graph's arrays from its tables, and keeping them beside a stored graph."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.adjacency.csr import NO_WEIGHTS, Csr
from sparklink.adjacency.events import Authorships, Events
from sparklink.adjacency.names import id_type, number_ids
from sparklink.adjacency.network import Adjacency, Network, View
from sparklink.graph import Graph
from sparklink.runtime.jit import Array
from sparklink.runtime.progress import step
from sparklink.runtime.run import Run

# The index is a cache: one of another layout is ignored, and built again from the tables.
LAYOUT = "layout-1"
BUILD_BYTES_PER_ROW = 120
EVENT_COLUMNS = ("src", "dst", "weight", "time", "layer")


@dataclass(frozen=True)
class Index:
    names: pa.Array
    events: Events
    plain: Adjacency | None = None  # undirected and unweighted, over all layers

    def network(self, view: View, excluded: tuple[Array, Array] | None = None) -> Network:
        return Network(self.events, view, excluded, {View(): self.plain} if self.plain else {})


def index_fits(run: Run, graph: Graph) -> bool:
    return graph.facts.rows * BUILD_BYTES_PER_ROW <= run.memory()


def open_index(run: Run, graph: Graph) -> Index:
    with step("Indexing"):
        stored = graph.tables.get("index")
        if stored and (stored / LAYOUT).exists():
            return _load(graph, run.fetch(stored / LAYOUT))
        return _build(run, graph)


def with_index(run: Run, graph: Graph) -> Graph:
    """The graph with its `vertices` and `index` tables."""
    index = open_index(run, graph)
    with step("Indexing"):
        folder = run.new_path()
        _save(index, folder / LAYOUT)
        vertices = run.put(pa.table({"id": index.names.cast(id_type(index.names))}))
    return replace(graph, tables=graph.tables | {"index": run.locate(folder), "vertices": vertices})


def _build(run: Run, graph: Graph) -> Index:
    facts, tables = graph.facts, graph.tables
    ids = {end: run.collect(tables["edges"], [end])[end] for end in ("src", "dst")}
    if "attributes" in tables:
        attributes = run.collect(tables["attributes"])
        ids["listed"] = attributes["id"]
    if "papers" in tables:
        papers = run.collect(tables["papers"], ["year", "venue", "authors"])
        ids["author"] = pc.list_flatten(papers["authors"])
    names, numbered = number_ids(list(ids.values()))
    arrays = dict(zip(ids, numbered, strict=True))
    del ids, numbered
    rest = run.collect(tables["edges"], facts.columns[2:])
    if "weight" in facts.columns:
        arrays["weight"] = rest["weight"].to_numpy()
    if "time" in facts.columns:
        arrays["time"] = rest["time"].fill_null(facts.last_time or 0).to_numpy()
    if "layer" in facts.columns:
        arrays["layer"] = np.array(pc.index_in(rest["layer"], pa.array(facts.layers)), np.int16)
    if "papers" in tables:
        team = pc.list_value_length(papers["authors"]).to_numpy()
        venues = pc.index_in(papers["venue"], papers["venue"].unique().drop_null().sort())
        year = papers["year"].fill_null(int(facts.last_time or 0))
        for name, column in (("year", year), ("venue", venues.fill_null(-1)), ("team", team)):
            arrays[name] = np.repeat(np.array(column, np.int32), team)
    if "attributes" in tables:
        for name in attributes.schema.names[1:]:
            arrays[f"attribute {name}"] = values = np.full(len(names), np.nan)
            values[arrays["listed"]] = attributes[name].to_numpy()
    pa.default_memory_pool().release_unused()
    return Index(names, _events(graph, len(names), arrays).sorted())


def _events(graph: Graph, node_count: int, arrays: dict[str, Array]) -> Events:
    written = [arrays[column.name] for column in fields(Authorships) if "author" in arrays]
    return Events(
        node_count,
        arrays["src"],
        arrays["dst"],
        arrays.get("weight"),
        arrays.get("time"),
        arrays.get("layer"),
        layers=tuple(graph.facts.layers),
        in_years=graph.facts.in_years,
        now=graph.facts.last_time,
        authorships=Authorships(*written) if written else None,
        attributes={
            name.removeprefix("attribute "): values
            for name, values in arrays.items()
            if name.startswith("attribute ")
        },
    )


def _save(index: Index, folder: Path) -> None:
    events, plain = index.events, index.network(View()).adjacency
    arrays = {name: getattr(events, name) for name in EVENT_COLUMNS}
    arrays |= vars(events.authorships) if events.authorships else {}
    arrays |= {
        "node": plain.node,
        "rank": plain.rank,
        "ptr": plain.both.ptr,
        "row": plain.both.node,
    }
    folder.mkdir(parents=True)
    for name, values in arrays.items():
        if values is not None:
            np.save(folder / name, values)
    nodes = pa.table([index.names, *events.attributes.values()], ["id", *events.attributes])
    with pa.ipc.new_file(str(folder / "nodes.arrow"), nodes.schema) as file:
        file.write_table(nodes)


def _load(graph: Graph, folder: Path) -> Index:
    arrays = {file.stem: np.asarray(np.load(file, mmap_mode="c")) for file in folder.glob("*.npy")}
    nodes = pa.ipc.open_file(pa.memory_map(str(folder / "nodes.arrow"))).get_batch(0)
    arrays |= {f"attribute {name}": nodes[name].to_numpy() for name in nodes.schema.names[1:]}
    both = Csr(arrays["ptr"], arrays["row"], NO_WEIGHTS)
    plain = Adjacency(arrays["node"], arrays["rank"], both, both, both)
    return Index(nodes["id"], _events(graph, len(nodes), arrays), plain)
