"""The graph: Parquet tables of links with optional weight, time and layer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphframes import GraphFrame
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sparklink.engine.session import require_graphframes
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError, check_choice
from sparklink.io.input_schema import InputSchema
from sparklink.io.parts import Part

BATCH = "batch"  # the column of `edges` that says which input a row came from
EVENT = "event"  # the column of `edges` with the user's own id of each event, if there is one
DERIVED_TABLES = frozenset({"index", "vertices"})  # Both can be built from the other tables.
Batch = dict[str, Any]  # the record of one input: its `source`, `rows`, time `span` and more


@dataclass(frozen=True)
class GraphMetadata:
    """What the readers learned about a graph. A stored graph keeps it in its manifest."""

    columns: list[str]
    integer_ids: bool
    rows: int
    self_loops: int
    total_weight: float
    layers: list[str] = field(default_factory=list)
    first_time: float | None = None
    last_time: float | None = None
    papers: int = 0
    authorships: int = 0
    aliases: int = 0
    skipped_rows: int = 0
    batches: list[Batch] = field(default_factory=list)  # one for each input
    schema: InputSchema | None = None  # that of the first input; graphs of format 1 have none
    directed: bool = False
    bipartite: bool = False  # whether `src` and `dst` are two sides, each with ids of its own
    has_id_at_both_ends: bool = False  # True once such an id has been found
    negative_rows: int = 0
    time_unit: str | None = None  # "years" or "seconds"; None leaves it to the times' range
    disambiguation_pages: int = 0
    withdrawn_papers: int = 0
    has_events: bool = False  # whether `edges` has event ids
    input_files: dict[str, dict[str, Any]] = field(default_factory=dict)  # see `input_files.py`
    was_format_1: bool = False  # whether `schema` is that of the first append to such a graph
    removal_salt: str | None = None  # set once anything has been removed; see `removals.py`

    @property
    def in_years(self) -> bool:
        """Whether times are calendar years. Otherwise they are seconds."""
        if self.time_unit:
            return self.time_unit == "years"
        return (self.first_time or 0) >= 1000 and (self.last_time or 0) < 3000

    @property
    def has_event_identity(self) -> bool:
        """Whether equal rows in two inputs are one event, which takes ids or exact times."""
        return self.has_events or ("time" in self.columns and not self.in_years)

    def find_layer(self, name: str) -> str:
        """Return the layer that the name spells, in any letter case."""
        if not self.layers:
            raise InputError(f"Layer {name!r} was asked for, but the graph has no layers.")
        return check_choice("layer", name, self.layers)

    def require_time(self, purpose: str) -> float:
        """Return the graph's last time, or refuse `purpose` if it has none."""
        if self.last_time is None:
            raise InputError(f"{purpose} needs a time column, and the graph has none.")
        return self.last_time


class Stored(NamedTuple):
    """Where a graph is stored, and which version of it was opened."""

    folder: StoragePath
    version: str  # the id of the run that wrote it
    entries: dict[str, str]  # the name of each table's folder
    parts: dict[str, dict[str, Part]]  # of each table that is not derived, by their files' names
    bipartite: bool  # as stored, whatever a job was told
    has_checksums: bool = True  # Format 1 has none.


@dataclass(frozen=True)
class Graph:
    """A graph as Parquet tables, which `ingest` returns and every verb accepts.

    Its DataFrames show a stored graph as it is now, and `facts` as it was when it was returned.

    Attributes:
        tables: The folder of each table. `edges` has a row for each event. `attributes`, `papers`
            and `removed` are optional. `vertices`, which lists every node, and `index`, the CSR
            index, are there if they are up to date.
    """

    connect: Callable[[], SparkSession]
    metadata: GraphMetadata
    tables: dict[str, StoragePath]
    stored: Stored | None = None
    reopen: "Callable[[], Graph] | None" = field(default=None, repr=False)

    @property
    def facts(self) -> GraphMetadata:
        """What the readers learned, such as `rows`, `layers`, `first_time` and `last_time`."""
        return self.metadata

    @property
    def spark(self) -> SparkSession:
        """The Spark session, which is started if need be."""
        return self.connect()

    def frame(self, name: str) -> DataFrame:
        """Return one of the `tables` as a DataFrame."""
        graph = self._latest()
        if name == "vertices" and name not in graph.tables:
            return graph.vertices
        return self.spark.read.parquet(*graph.tables[name].patterns)

    @property
    def edges(self) -> DataFrame:
        """The events: `src, dst`, and any of `weight, time, layer`."""
        graph = self._latest()
        return graph.frame("edges").select(graph.metadata.columns)

    @property
    def vertices(self) -> DataFrame:
        """The `id` of every node, including those without links.

        A graph with two sides lists the ids of its links, each with its `side`, "src" or "dst".
        """
        graph = self._latest()
        if "vertices" in graph.tables:
            return graph.frame("vertices")
        if graph.metadata.bipartite:
            sides = "stack(2, src, 'src', dst, 'dst') AS (id, side)"
            return graph.edges.selectExpr(sides).distinct()
        ids = graph.edges.selectExpr("explode(array(src, dst)) AS id")
        if "attributes" in graph.tables:
            ids = ids.union(graph.frame("attributes").select("id"))
        if "papers" in graph.tables:
            ids = ids.union(graph.frame("papers").selectExpr("explode(authors)"))
        return ids.distinct()

    def to_graphframe(self) -> GraphFrame:
        """Return the graph as a GraphFrame, with any attributes on its vertices.

        With two sides, an id starts with its side, as in "src:1" and "dst:1", and the vertices keep
        the user's id as `original_id`.
        """
        require_graphframes(self.spark)
        graph = self._latest()
        vertices, edges = graph.vertices, graph.edges
        if "attributes" in graph.tables:
            vertices = vertices.join(graph.frame("attributes"), "id", "left")
        if graph.metadata.bipartite:
            vertices = vertices.withColumns(
                {"original_id": F.col("id"), "id": F.concat_ws(":", "side", "id")}
            )
            edges = edges.withColumns({e: F.concat_ws(":", F.lit(e), e) for e in ("src", "dst")})
        return GraphFrame(vertices, edges)

    def _latest(self) -> "Graph":
        return self.reopen() if self.reopen else self
