"""The working arrays of the candidate kernel, which are allocated once for many sources."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sparklink.engine.jit import Array
from sparklink.features.arrays import FeatureArrays
from sparklink.scores.heap import Heap, new_heap

# The columns of `Scratch.reached`, for the vertex v and the source u. z is a neighbour of u, w a
# link's recent weight and s a vertex's strength (see `sparklink.features.arrays`).
NEIGHBOR_POSITION = 0  # holds `Scratch.neighbor_position`
AFFINITY = 1  # Σ √(w(u, z) w(z, v) / s(z)), over the entries that were read
WALK_2 = 2  # the probability that a random walk from u is at v after two steps
WALK_3 = 3  # the same after three steps, counting only the walks through a pivot
REACHED_COLUMNS = 4


class Measure(IntEnum):
    """What the kernel computes for a pair. Each is described by the feature of the same name."""

    COMMON_NEIGHBORS = 0
    ADAMIC_ADAR = 1
    RESOURCE_ALLOCATION = 2
    AFFINITY = 3
    STRONGEST_PATH = 4
    RECENT_COMMON = 5
    WEIGHTED_COMMON = 6
    FRESH_COMMON = 7
    FRESHEST_PATH = 8
    WALK_2 = 9
    WALK_3 = 10
    WALK_4 = 11
    AFFINITY_3 = 12
    REACHED_NEIGHBORS = 13
    AFFINITY_TO_BEST = 14
    AFFINITY_TO_TOTAL = 15
    WALK_3_TO_BEST = 16
    TWO_HOP_NODES = 17
    VENUE_SIMILARITY = 18
    OWN_LINK = 19


class Scratch(NamedTuple):
    """What the kernel knows of the current source. The dense arrays are zero between sources."""

    reached: Array  # a row for each vertex
    neighbor_position: Array  # 1 + a vertex's position in the source's row, or 0 if it has none
    touched: Array  # the vertices reached by two hops, then those reached by three
    source_venues: Array  # the source's venue vector, dense
    two_hop_heap: Heap
    three_hop_heap: Heap
    pivot_heap: Heap  # picks the pivots: the vertices two hops away that the third hop starts from
    chosen: Array  # the vertices drained from the heaps: first the pivots, later the candidates
    chosen_scores: Array
    measures: Array  # the current pair's values, indexed by `Measure`


def max_candidates(arrays: FeatureArrays) -> int:
    """Return the most candidates that one source can get."""
    limits = arrays.limits
    # A neighbour in another layer or direction can be a candidate. Those reuse the two-hop heap.
    other_neighbors = limits.two_hop_candidates
    extra = int(arrays.extra_candidates.row_lengths.max(initial=0))
    by_walks = limits.two_hop_candidates + limits.three_hop_candidates
    return by_walks + other_neighbors + limits.popular_candidates + extra


def new_scratch(arrays: FeatureArrays) -> Scratch:
    """Return working arrays for this graph."""
    vertex_count = len(arrays.strength)
    limits = arrays.limits
    max_chosen = max_candidates(arrays) + limits.pivots
    reached = np.zeros((vertex_count, REACHED_COLUMNS), np.float32)
    return Scratch(
        reached=reached,
        # It shares a cache line with the vertex's other values. It is an integer, because a float32
        # would round the positions in a row of over 2²⁴ entries.
        neighbor_position=reached.view(np.int32)[:, NEIGHBOR_POSITION],
        # A vertex is listed once for each of two hops, and a write may go one past the end.
        touched=np.empty(2 * vertex_count + 1, np.int32),
        source_venues=np.zeros(arrays.venues.indices.max(initial=0) + 1),
        two_hop_heap=new_heap(limits.two_hop_candidates),
        three_hop_heap=new_heap(limits.three_hop_candidates),
        pivot_heap=new_heap(limits.pivots),
        chosen=np.empty(max_chosen, np.int64),
        chosen_scores=np.empty(max_chosen),
        measures=np.zeros(len(Measure)),
    )
