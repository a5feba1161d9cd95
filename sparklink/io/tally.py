"""The columns of a graph's `edges`, and the counts of its rows, which sum to its metadata."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sparklink.errors import InputError
from sparklink.io.graph import BATCH, EVENT, GraphMetadata
from sparklink.io.times import check_one_unit

OPTIONAL_COLUMNS = {
    "weight": pa.float64(),
    "time": pa.float64(),
    "layer": pa.string(),
    EVENT: pa.string(),
}
# More layers than this suggest that the wrong column was taken for the layer, and are refused.
MAX_LAYERS = 10_000
COUNTED_FIELDS = (
    "columns", "integer_ids", "has_events", "rows", "self_loops", "total_weight", "layers",
    "negative_rows", "first_time", "last_time",
)  # fmt: skip


@dataclass(frozen=True)
class Tally:
    """The counts of some events, such as one task's. `span` is their first and last time."""

    rows: int
    self_loops: int
    weight: float
    layers: list[str]
    span: list[float]
    negative_rows: int
    rows_by_batch: dict[int, int] = field(default_factory=dict)

    @classmethod
    def of(cls, edges: pa.Table) -> "Tally":
        has = edges.schema.names
        layers = edges["layer"].unique().to_pylist() if "layer" in has else []
        if len(layers) > MAX_LAYERS:
            raise InputError(f"There are over {MAX_LAYERS:,} layers. Is `columns` right?")
        batches = edges[BATCH].value_counts().to_pylist() if BATCH in has else []
        return cls(
            rows=len(edges),
            self_loops=pc.sum(pc.equal(edges["src"], edges["dst"])).as_py() or 0,
            weight=(pc.sum(edges["weight"]).as_py() or 0) if "weight" in has else len(edges),
            layers=layers,
            span=list(pc.min_max(edges["time"]).as_py().values()) if "time" in has else [],
            negative_rows=pc.sum(pc.less(edges["weight"], 0), min_count=0).as_py()
            if "weight" in has
            else 0,
            rows_by_batch={batch["values"]: batch["counts"] for batch in batches},
        )

    @classmethod
    def of_graph(cls, metadata: GraphMetadata) -> "Tally":
        span = [time for time in (metadata.first_time, metadata.last_time) if time is not None]
        return cls(
            metadata.rows,
            metadata.self_loops,
            metadata.total_weight,
            metadata.layers,
            span,
            metadata.negative_rows,
        )


def total_metadata(tallies: Sequence[Tally], schema: pa.Schema, **more: Any) -> GraphMetadata:
    """Return the metadata that the tallies add up to. `more` gives its other fields."""
    check_one_unit([(batch["source"], batch["span"]) for batch in more.get("batches", [])])
    times = [time for tally in tallies for time in tally.span if time is not None]
    return GraphMetadata(
        columns=[name for name in schema.names if name not in (BATCH, EVENT)],
        integer_ids=schema.field("src").type == pa.int64(),
        has_events=EVENT in schema.names,
        rows=sum(tally.rows for tally in tallies),
        self_loops=sum(tally.self_loops for tally in tallies),
        total_weight=math.fsum(tally.weight for tally in tallies),
        layers=sorted({layer for tally in tallies for layer in tally.layers}),
        negative_rows=sum(tally.negative_rows for tally in tallies),
        first_time=min(times, default=None),
        last_time=max(times, default=None),
        **more,
    )


def with_tallies(
    metadata: GraphMetadata, tallies: Sequence[Tally], schema: pa.Schema, **more: Any
) -> GraphMetadata:
    """Return a graph's metadata after a change to its edges, of which these are all the tallies."""
    total = total_metadata(tallies, schema)
    counted = {name: getattr(total, name) for name in COUNTED_FIELDS}
    if metadata.bipartite:
        counted["self_loops"] = 0  # A row with one id twice links two nodes.
    return replace(metadata, **counted, **more)


def rows_by_batch(tallies: Sequence[Tally]) -> Counter[int]:
    """Return the number of rows that the tallies count in each batch."""
    counts = Counter[int]()
    for tally in tallies:
        counts.update(tally.rows_by_batch)
    return counts


def schema_of(metadata: GraphMetadata) -> pa.Schema:
    """Return the schema of the `edges` of a graph that was read from edge tables."""
    roles = [*metadata.columns, EVENT] if metadata.has_events else metadata.columns
    return edge_schema(metadata.integer_ids, roles)


def edge_schema(integer_ids: bool, roles: Collection[str]) -> pa.Schema:
    """Return the schema of a graph's `edges` that has the optional columns among `roles`."""
    types = dict.fromkeys(("src", "dst"), pa.int64() if integer_ids else pa.string())
    types |= {role: kind for role, kind in OPTIONAL_COLUMNS.items() if role in roles}
    return pa.schema(types | {BATCH: pa.int32()})


def with_defaults(columns: dict[str, pa.Array], schema: pa.Schema, **defaults: object) -> pa.Table:
    """Return the columns in the schema. Missing ones take `defaults`, and a missing weight 1."""
    defaults, rows = {"weight": 1.0, **defaults}, len(columns["src"])
    filled = [columns[n] if n in columns else pa.repeat(defaults[n], rows) for n in schema.names]
    return pa.table(filled, names=schema.names).cast(schema)
