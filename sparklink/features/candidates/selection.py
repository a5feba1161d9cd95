"""The candidate kernel's second step: choosing the targets that a model will score for a source.

No candidate is listed twice, and none is a known link. They are of five kinds, in this order:

1. the vertices two hops away of highest affinity, a weighted sum over common neighbours that
   `scratch` defines;
2. the neighbours that are linked to the source only in another layer or the other way;
3. the vertices at which a random walk of three steps is likeliest to end;
4. the popular vertices, which have the highest strength in the graph;
5. the extra candidates that features ask for, such as the geographically nearest.
"""

from typing import NamedTuple

from sparklink.engine.jit import njit_inline, njit_no_alloc
from sparklink.features.arrays import ROOT_WEIGHT, FeatureArrays
from sparklink.features.candidates.scratch import AFFINITY, WALK_3, Scratch
from sparklink.index.csr import find
from sparklink.scores.heap import drain, offer, worst_score


class SourceSummary(NamedTuple):
    """A source's number of candidates in `chosen`, and the inputs of its `relative` features."""

    candidate_count: int
    two_hop_count: int
    best_affinity: float
    total_affinity: float
    best_walk_3: float


@njit_no_alloc
def select_candidates(
    arrays: FeatureArrays, source: int, scratch: Scratch, two_hop_count: int, touched_count: int
) -> SourceSummary:
    """Write the source's candidates to `chosen`, kind by kind and the best of each kind first."""
    total_affinity = _offer_two_hop(arrays, source, scratch, two_hop_count)
    count = drain(scratch.two_hop_heap, scratch.chosen_scores, scratch.chosen, 0)
    best_affinity = scratch.chosen_scores[0] if count else 0.0

    _offer_neighbors(arrays, source, scratch, count)
    count = drain(scratch.two_hop_heap, scratch.chosen_scores, scratch.chosen, count)

    best_walk_3 = _offer_three_hop(arrays, source, scratch, two_hop_count, touched_count, count)
    count = drain(scratch.three_hop_heap, scratch.chosen_scores, scratch.chosen, count)

    for target in arrays.popular:
        count = _append_if_new(arrays, source, scratch, count, target)
    extra = arrays.extra_candidates
    if len(extra.indices):
        for entry in range(extra.indptr[source], extra.indptr[source + 1]):
            count = _append_if_new(arrays, source, scratch, count, extra.indices[entry])
    return SourceSummary(count, two_hop_count, best_affinity, total_affinity, best_walk_3)


@njit_inline
def is_chosen(scratch: Scratch, count: int, target: int) -> bool:
    """Return whether the target is among the first `count` of `chosen`."""
    is_listed = False
    for position in range(count):  # With no early exit, the loop runs on vector instructions.
        is_listed |= scratch.chosen[position] == target
    return is_listed


@njit_inline
def _offer_two_hop(
    arrays: FeatureArrays, source: int, scratch: Scratch, two_hop_count: int
) -> float:
    """Offer the vertices two hops away to their heap, by affinity.

    Return the summed affinity of those that are not also neighbours of the source.
    """
    heap = scratch.two_hop_heap
    total_affinity = 0.0
    for position in range(two_hop_count - 1, -1, -1):
        target = scratch.touched[position]
        affinity = scratch.reached[target, AFFINITY]
        total_affinity += affinity if scratch.neighbor_position[target] == 0 else 0.0
        # The heap's worst score is tested first, since that spares most searches for the link.
        if affinity >= worst_score(heap) and _is_new_link(arrays, source, target):
            offer(heap, affinity, target)
    return total_affinity


@njit_inline
def _offer_neighbors(arrays: FeatureArrays, source: int, scratch: Scratch, count: int) -> None:
    """Offer, by weight, the neighbours that are linked only in another layer or the other way."""
    links = arrays.links
    for entry in range(links.indptr[source], links.indptr[source + 1]):
        neighbor = links.indices[entry]
        if _is_new_link(arrays, source, neighbor) and not is_chosen(scratch, count, neighbor):
            offer(scratch.two_hop_heap, arrays.entry_values[entry, ROOT_WEIGHT], neighbor)


@njit_inline
def _offer_three_hop(
    arrays: FeatureArrays, source: int, scratch: Scratch, start: int, stop: int, count: int
) -> float:
    """Offer `touched[start:stop]` by the probability of a three-step walk, and return the best."""
    heap = scratch.three_hop_heap
    best = 0.0
    for position in range(stop - 1, start - 1, -1):
        target = scratch.touched[position]
        probability = scratch.reached[target, WALK_3]
        if probability >= worst_score(heap) and _is_new_link(arrays, source, target):
            best = max(best, probability)
            if not is_chosen(scratch, count, target):
                offer(heap, probability, target)
    return best


@njit_inline
def _append_if_new(
    arrays: FeatureArrays, source: int, scratch: Scratch, count: int, target: int
) -> int:
    """Make the target a candidate if it can be one and is not yet, and return the new count."""
    if _is_new_link(arrays, source, target) and not is_chosen(scratch, count, target):
        scratch.chosen[count] = target
        return count + 1
    return count


@njit_inline
def _is_new_link(arrays: FeatureArrays, source: int, target: int) -> bool:
    return target != source and find(arrays.known_links, source, target) < 0
