"""A task of the join plan: the rows that reached a block of sources, ranked by the two-hop kernel.

The rows make a small graph that has all the paths from the block's sources. Its vertices and
middles are numbered anew in the same order, so sums and ties fall as they would in the whole graph.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.engine.shared import Shared
from sparklink.index.csr import NO_WEIGHTS, Csr, transpose
from sparklink.index.node_ids import number_ids
from sparklink.index.pair_keys import split_keys
from sparklink.scores.forms import NO_DIVISOR, Divisor
from sparklink.scores.heap import Selection, drain, new_heap
from sparklink.scores.join.batch import Quota
from sparklink.scores.ranking import ranks_within
from sparklink.scores.two_hop.arithmetic import Arithmetic
from sparklink.scores.two_hop.hubs import arrange_hubs
from sparklink.scores.two_hop.path_sums import PathSums
from sparklink.scores.two_hop.top_k import select_top

RANKED_SCHEMA = "u long, v long, score double, rank int"
MAX_LINKS_AT_ONCE = 1_000_000  # The kernel is called on as many sources as yield this many links.


class RowKind(IntEnum):
    """What a row of a sparse matrix holds. Each has `row`, `columns`, and perhaps `weights`."""

    SOURCE = 0  # a source's middles, with its `scale` and `out_size`
    MIDDLE = 1  # a middle's targets, with its `damping`, and their `sizes` if there is a divisor
    KNOWN = 2  # the targets of a source's known links
    BONUS = 3  # the targets for which a source has a bonus, with the bonuses as `weights`


class TaskSettings(NamedTuple):
    """What a task must know beside its rows."""

    divisor: Divisor
    overlap: bool
    channel_weights: tuple[float, ...]
    arithmetic: Arithmetic
    hops_are_known: bool  # whether the first hops are the known links, which then are not sent
    quota: Quota


def rank_task(
    settings: TaskSettings, hub_rows: Shared[pa.Table], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Yield the best new links of each block among the rows, which come in Arrow batches."""
    all_batches = list(batches)
    if not all_batches:
        return
    rows = pa.Table.from_batches(all_batches)
    for block in pc.unique(rows["block"]):
        in_block = pc.field("block") == block
        by_kind = {
            kind: rows.filter(in_block & (pc.field("kind") == kind.value)) for kind in RowKind
        }
        if len(by_kind[RowKind.SOURCE]):
            yield from _rank_block(settings.quota, *_block_graph(settings, by_kind, hub_rows.get()))


def _rank_block(
    quota: Quota, vertices: Array, sources: Array, paths: PathSums
) -> Iterator[pa.RecordBatch]:
    """Yield the sources' best new links. A pooled `rank` has no meaning."""
    hubs = arrange_hubs(paths)
    length = min(quota.length, len(vertices) * (len(sources) if quota.pooled else 1))
    step = len(sources) if quota.pooled else max(MAX_LINKS_AT_ONCE // length, 1)
    for start in range(0, len(sources), step):
        some_sources = sources[start : start + step]
        capacity = length if quota.pooled else length * len(some_sources)
        scores, ties = np.empty(capacity), np.empty(capacity, np.int64)
        selection = Selection(new_heap(length), quota.pooled, quota.upward, scores, ties)
        written = select_top(paths, hubs, some_sources, selection)
        if quota.pooled:
            written = drain(selection.heap, scores, ties, 0)
        dst, src = split_keys(ties[:written])
        rank = ranks_within(src).astype(np.int32)
        yield pa.record_batch(
            {"u": vertices[src], "v": vertices[dst], "score": scores[:written], "rank": rank}
        )


def _block_graph(
    settings: TaskSettings, rows: dict[RowKind, pa.Table], hub_rows: pa.Table
) -> tuple[Array, Array, PathSums]:
    """Return the block's vertices, and its sources and paths over positions among those."""
    first = rows[RowKind.SOURCE].sort_by("row")
    known = first if settings.hops_are_known else rows[RowKind.KNOWN].sort_by("row")
    bonus = rows[RowKind.BONUS].sort_by("row")
    first_columns = pc.list_flatten(first["columns"])
    second = _with_hubs(rows[RowKind.MIDDLE], hub_rows, first_columns).sort_by("row")

    channel_count = max(len(settings.channel_weights), 1)
    middle_count, first_z, second_z = _number_middles(first_columns, second["row"], channel_count)
    vertices, (u, v, known_u, known_v, bonus_u, bonus_v) = number_ids(
        [
            first["row"],
            pc.list_flatten(second["columns"]),
            known["row"],
            pc.list_flatten(known["columns"]),
            bonus["row"],
            pc.list_flatten(bonus["columns"]),
        ]
    )
    vertex_count = len(vertices)
    second_hop = _csr(second, second_z, v, middle_count)
    src_size = dst_size = NO_WEIGHTS
    if settings.divisor != NO_DIVISOR:
        src_size = _scattered(first["out_size"], u, vertex_count)
        dst_size = _scattered(pc.list_flatten(second["sizes"]), v, vertex_count)
    paths = PathSums(
        first_hop=_csr(first, u, first_z, vertex_count),
        second_hop=second_hop,
        second_hop_back=transpose(second_hop, vertex_count),
        known_links=_csr(known, known_u, known_v, vertex_count).unweighted,
        damping=_scattered(second["damping"], second_z, middle_count, default=np.inf),
        arithmetic=settings.arithmetic,
        scale=_scattered(first["scale"], u, vertex_count),
        overlap=settings.overlap,
        divisor=settings.divisor,
        src_size=src_size,
        dst_size=dst_size,
        channel_weights=np.array(settings.channel_weights, np.float64),
        bonus=_csr(bonus, bonus_u, bonus_v, vertex_count),
    )
    return vertices.to_numpy(), u, paths


def _with_hubs(shuffled: pa.Table, hub_rows: pa.Table, wanted: pa.ChunkedArray) -> pa.Table:
    """Return the rows of the middles that were shuffled, and of the hubs among `wanted`."""
    hubs = hub_rows.filter(pc.is_in(hub_rows["row"], pc.unique(wanted))).drop_columns("length")
    shuffled = shuffled.select(hubs.schema.names)
    return pa.concat_tables([shuffled, hubs.cast(shuffled.schema)])


def _number_middles(
    wanted: pa.ChunkedArray, rows: pa.ChunkedArray, channel_count: int
) -> tuple[int, Array, Array]:
    """Return how many new numbers there are, and both columns in them. Channels are kept."""
    middles = np.concatenate([np.asarray(column, np.int64) for column in (wanted, rows)])
    vertex, channel = np.divmod(middles, channel_count)
    vertices, position = np.unique(vertex, return_inverse=True)
    numbers = (position * channel_count + channel).astype(np.int32)
    return len(vertices) * channel_count, numbers[: len(wanted)], numbers[len(wanted) :]


def _csr(rows: pa.Table, row_numbers: Array, columns: Array, row_count: int) -> Csr:
    """Return the matrix of these sorted rows, given the new numbers of them and their columns."""
    lengths = np.zeros(row_count + 1, np.int64)
    lengths[row_numbers + 1] = pc.list_value_length(rows["columns"]).fill_null(0)
    weight = NO_WEIGHTS
    if "weights" in rows.schema.names:
        weight = np.array(pc.list_flatten(rows["weights"]), np.float64)  # Kernels take writables.
    return Csr(np.cumsum(lengths), columns, weight)


def _scattered(values: pa.ChunkedArray, positions: Array, size: int, default: float = 0.0) -> Array:
    """Return an array that has the values at these positions."""
    result = np.full(size, default)
    result[positions] = values.to_numpy()
    return result
