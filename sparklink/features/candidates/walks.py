"""The candidate kernel's first step: walks of two and three hops out from a source.

The walks are summed and not sampled: `scratch.reached` gets the probability that a random walk,
led by the links' recent weights, is at each vertex. Two things bound the work. Only the end of a
long row is read, and the third hop starts only from the pivots, which are the likeliest vertices
two hops away.

`scratch.touched` lists the vertices that were reached. A branch on whether a vertex is new could
not be predicted, so the inner loops always write it to the end of the list, and advance the end
only if it is new. Unsigned indices spare Numba's test for negative ones.
"""

import numpy as np

from sparklink.engine.jit import njit_inline, njit_no_alloc, prefetch
from sparklink.features.arrays import ROOT_SHARE, ROOT_WEIGHT, FeatureArrays
from sparklink.features.candidates.scratch import (
    AFFINITY,
    WALK_2,
    WALK_3,
    Scratch,
)
from sparklink.index.csr import Csr
from sparklink.scores.heap import drain, offer

MIN_PROBABILITY = 1e-35  # Marks a vertex as touched even if its probability underflows.


@njit_inline
def last_entries(links: Csr, vertex: int, max_count: int) -> range:
    """Return the end of a vertex's row, which holds its neighbours of highest degree."""
    stop = links.indptr[vertex + 1]
    return range(max(links.indptr[vertex], stop - max_count), stop)


@njit_no_alloc
def walk_two_hops(arrays: FeatureArrays, source: int, scratch: Scratch) -> int:
    """Fill `neighbor_position`, AFFINITY and WALK_2, and return the length of `touched`."""
    links = arrays.links
    reached = scratch.reached
    touched_count = 0
    row_start = links.indptr[source]
    reached[source, AFFINITY] = 1  # Keeps the source out of `touched`.
    for first_entry in range(row_start, links.indptr[source + 1]):
        neighbor = links.indices[first_entry]
        scratch.neighbor_position[neighbor] = first_entry - row_start + 1
        root_share = arrays.entry_values[first_entry, ROOT_SHARE]
        probability_per_weight = np.float32(root_share * root_share / arrays.strength[source])
        for entry in last_entries(links, neighbor, arrays.limits.neighbor_entries):
            target = np.uint64(links.indices[entry])
            root_weight = arrays.entry_values[entry, ROOT_WEIGHT]
            scratch.touched[touched_count] = target
            touched_count += reached[target, AFFINITY] == 0
            reached[target, AFFINITY] += root_share * root_weight
            reached[target, WALK_2] += probability_per_weight * root_weight * root_weight
    reached[source, AFFINITY] = 0
    reached[source, WALK_2] = 0
    return touched_count


@njit_no_alloc
def walk_third_hop(arrays: FeatureArrays, scratch: Scratch, two_hop_count: int) -> int:
    """Walk on from the likeliest vertices two hops away, and return the new length of `touched`."""
    links = arrays.links
    reached = scratch.reached
    for position in range(two_hop_count - 1, -1, -1):
        vertex = scratch.touched[position]
        offer(scratch.pivot_heap, reached[vertex, WALK_2], vertex)
    pivot_count = drain(scratch.pivot_heap, scratch.chosen_scores, scratch.chosen, 0)
    pivots = scratch.chosen[:pivot_count]
    for pivot in pivots:
        prefetch(links.indptr, pivot)

    touched_count = two_hop_count
    for pivot in pivots:
        probability_per_weight = np.float32(reached[pivot, WALK_2] / arrays.strength[pivot])
        for entry in last_entries(links, pivot, arrays.limits.pivot_entries):
            target = np.uint64(links.indices[entry])
            root_weight = arrays.entry_values[entry, ROOT_WEIGHT]
            scratch.touched[touched_count] = target
            touched_count += reached[target, WALK_3] == 0
            probability = probability_per_weight * root_weight * root_weight
            reached[target, WALK_3] += probability + np.float32(MIN_PROBABILITY)
    return touched_count


@njit_inline
def clear_walks(links: Csr, source: int, scratch: Scratch, touched_count: int) -> None:
    """Set back to zero what the walks from this source have written."""
    for neighbor in links.indices[links.indptr[source] : links.indptr[source + 1]]:
        scratch.neighbor_position[neighbor] = 0
    for vertex in scratch.touched[:touched_count]:
        scratch.reached[vertex, AFFINITY] = 0
        scratch.reached[vertex, WALK_2] = 0
        scratch.reached[vertex, WALK_3] = 0
