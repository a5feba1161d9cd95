"""The graph: Parquet tables of links with optional weight, time and layer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from graphframes import GraphFrame
from pyspark.sql import DataFrame, SparkSession

from sparklink.engine.session import require_graphframes
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError, check_choice
from sparklink.io.input_schema import InputSchema

BATCH = "batch"  # the column of `edges` that says which input a row came from
EVENT = "event"  # the column of `edges` with the user's own id of each event, if there is one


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
    batches: list[dict[str, Any]] = field(default_factory=list)  # one for each input
    schema: InputSchema | None = None  # that of the first input; graphs of format 1 have none
    directed: bool = False
    bipartite: bool = False  # whether `src` and `dst` are two sides, each with ids of its own
    has_id_at_both_ends: bool = False  # True once such an id has been found
    negative_rows: int = 0
    time_unit: str | None = None  # "years" or "seconds"; None leaves it to the times' range
    disambiguation_pages: int = 0
    withdrawn_papers: int = 0

    @property
    def in_years(self) -> bool:
        """Whether times are calendar years. Otherwise they are seconds."""
        if self.time_unit:
            return self.time_unit == "years"
        return (self.first_time or 0) >= 1000 and (self.last_time or 0) < 3000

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


@dataclass(frozen=True)
class Graph:
    """A graph as Parquet tables, which `ingest` returns and every verb accepts.

    Attributes:
        tables: The folder of each table. `edges` has a row for each event, and `vertices` lists
            every node. `attributes` and `papers` are optional, and `index` is the CSR index.
    """

    connect: Callable[[], SparkSession]
    metadata: GraphMetadata
    tables: dict[str, StoragePath]
    stored: Stored | None = None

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
        return self.spark.read.parquet(self.tables[name].pattern)

    @property
    def edges(self) -> DataFrame:
        """The events: `src, dst`, and any of `weight, time, layer`."""
        return self.frame("edges").select(self.metadata.columns)

    @property
    def vertices(self) -> DataFrame:
        """The `id` of every node, including those without links."""
        if "vertices" in self.tables:
            return self.frame("vertices")
        ids = self.edges.selectExpr("explode(array(src, dst)) AS id")
        if "attributes" in self.tables:
            ids = ids.union(self.frame("attributes").select("id"))
        if "papers" in self.tables:
            ids = ids.union(self.frame("papers").selectExpr("explode(authors)"))
        return ids.distinct()

    def to_graphframe(self) -> GraphFrame:
        """Return the graph as a GraphFrame, with any attributes on its vertices."""
        require_graphframes(self.spark)
        vertices = self.vertices
        if "attributes" in self.tables:
            vertices = vertices.join(self.frame("attributes"), "id", "left")
        return GraphFrame(vertices, self.edges)
