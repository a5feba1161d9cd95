"""The ranking driver: scoring and ranking with any predictor, in node numbers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from sparklink.engine.jit import Array
from sparklink.engine.workers import Workers
from sparklink.index.pair_keys import split_keys
from sparklink.index.sorted_arrays import run_starts
from sparklink.scores.forms import NeighborhoodForm
from sparklink.scores.heap import Selection, drain, new_heap
from sparklink.scores.neighborhood import resource_allocation
from sparklink.scores.predictor import Predictor
from sparklink.scores.rank_counts import RankCounts

MAX_COLLECTED_PAIRS = 10_000_000
Explainer = TypeVar("Explainer")


class ScoredPairs(NamedTuple):
    """Pairs of nodes with their scores. A ranking lists them best first, source by source."""

    src: Array
    dst: Array
    score: Array


class RankingRequest(NamedTuple):
    """What either plan is asked to rank."""

    length: int  # of each source's list or, if pooled, of the one list
    pooled: bool = False  # whether all sources share one ranking
    explain: bool = False  # whether to list the common neighbours that count most


def choose_explainer(
    own_sums: Explainer | None, build: Callable[[NeighborhoodForm], Explainer]
) -> Explainer:
    """Return the sums over common neighbours whose largest terms explain a link.

    They are the predictor's own if it has some, and otherwise those of resource allocation, which
    `build` makes for the plan at hand.
    """
    return build(resource_allocation()) if own_sums is None else own_sums


def score_nodes(predictor: Predictor, src: Array, dst: Array) -> Array:
    """Return the score of each pair of nodes."""
    return predictor.score_pairs(predictor.vertex_of_node[src], predictor.vertex_of_node[dst])


def top_k(predictor: Predictor, sources: Array, k: int) -> ScoredPairs:
    """Return the k best new links of each source."""
    k = min(k, predictor.node_count)
    return _select(predictor, sources, k, pooled=False, upward=False)


def top_overall(
    predictor: Predictor, sources: Array, count: int, each_pair_once: bool
) -> ScoredPairs:
    """Return the best new links of all these sources together.

    With `each_pair_once`, an undirected pair is ranked only with its lower vertex as the source.
    """
    count = min(count, len(sources) * predictor.node_count)
    upward = each_pair_once and not predictor.directed
    return _select(predictor, sources, count, pooled=True, upward=upward)


def merge_top(predictor: Predictor, rankings: Sequence[ScoredPairs], count: int) -> ScoredPairs:
    """Return the best pairs of several results of `top_overall`, with ties broken as there."""
    src, dst, score = map(np.concatenate, zip(*rankings, strict=True))
    vertex_of_node = predictor.vertex_of_node
    worst_first = np.lexsort((vertex_of_node[src], vertex_of_node[dst], score))
    best = worst_first[::-1][:count]
    return ScoredPairs(src[best], dst[best], score[best])


def top_overall_in_tasks(
    workers: Workers, predictor: Predictor, sources: Array, count: int
) -> ScoredPairs:
    """Return the best new links of all these distinct sources, with an undirected pair once."""
    has_all_nodes = len(sources) == predictor.node_count
    # Among some sources only, a pair can turn up from both its ends, so twice as many are needed.
    may_repeat = not has_all_nodes and not predictor.directed
    needed = 2 * count if may_repeat else count
    shared = workers.share((predictor, sources))

    def rank_block(block: slice) -> ScoredPairs:
        predictor, sources = shared.get()
        return top_overall(predictor, sources[block], needed, each_pair_once=has_all_nodes)

    # Each block sends the driver its own best pairs, so a long list is cut into fewer blocks.
    max_blocks = max(MAX_COLLECTED_PAIRS // needed, 2 * workers.slots)
    min_sources = max(predictor.cost.sources_per_task, len(sources) // max_blocks)
    blocks = workers.blocks(len(sources), min_sources, predictor.node_count)
    links = merge_top(predictor, workers.map(rank_block, blocks), needed)
    if not may_repeat:
        return links
    # If both ends are sources, keep the pair only with its lower vertex as the source.
    is_downward = predictor.vertex_of_node[links.dst] < predictor.vertex_of_node[links.src]
    is_repeat = is_downward & np.isin(links.dst, sources)
    return ScoredPairs(*(column[~is_repeat][:count] for column in links))


def rank_counts(predictor: Predictor, src: Array, dst: Array) -> RankCounts:
    """Return where each new link stands among all new links of its source."""
    src_vertices = predictor.vertex_of_node[src]
    dst_vertices = predictor.vertex_of_node[dst]
    order = np.argsort(src_vertices, kind="stable")
    counts = predictor.count_ranks(src_vertices[order], dst_vertices[order])
    given_order = np.argsort(order)
    return RankCounts(*(column[given_order] for column in counts))


def ranks_within(src: Array) -> Array:
    """Return 1, 2, ... along each run of one source, which is the rank of each pair in `top_k`."""
    starts = run_starts(src)
    run_lengths = np.diff(starts, append=len(src))
    return np.arange(1, len(src) + 1) - np.repeat(starts, run_lengths)


def _select(
    predictor: Predictor, sources: Array, heap_size: int, pooled: bool, upward: bool
) -> ScoredPairs:
    capacity = heap_size if pooled else heap_size * len(sources)
    heap = new_heap(max(heap_size, 1), predictor.floor)
    selection = Selection(heap, pooled, upward, np.empty(capacity), np.empty(capacity, np.int64))
    written = predictor.select(predictor.vertex_of_node[sources], selection)
    if pooled:
        written = drain(heap, selection.scores, selection.ties, 0)
    dst, src = split_keys(selection.ties[:written])
    node_of_vertex = predictor.node_of_vertex
    return ScoredPairs(node_of_vertex[src], node_of_vertex[dst], selection.scores[:written])
