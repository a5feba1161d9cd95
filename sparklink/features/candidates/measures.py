"""The candidate kernel's third step: computing every `Measure` of a pair.

`walks` has left in `scratch.reached` what arrives at each vertex from the source. Scanning the
target's row extends those walks by one hop and finds the common neighbours. Only the end of a long
row is scanned. The rest is intersected with the source's row, so that the sums over common
neighbours stay exact. The features of the same names, in `sparklink.features.groups`, define the
measures.
"""

import numpy as np

from sparklink.engine.jit import Array, njit_inline, prefetch
from sparklink.features.arrays import (
    ENTRY_COLUMNS,
    FRESHNESS,
    INVERSE_DEGREE,
    INVERSE_LOG_DEGREE,
    INVERSE_ROOT_TOTAL_STRENGTH,
    ROOT_SHARE,
    ROOT_TOTAL_WEIGHT,
    ROOT_WEIGHT,
    FeatureArrays,
)
from sparklink.features.candidates.scratch import (
    AFFINITY,
    WALK_2,
    WALK_3,
    Measure,
    Scratch,
)
from sparklink.features.candidates.selection import SourceSummary
from sparklink.features.candidates.walks import last_entries
from sparklink.index.csr import Csr, next_common

MIN_DIVISOR = 1e-20  # Added to a divisor that is 0 when the source's walks reach nothing.
FLOATS_PER_CACHE_LINE = 16


@njit_inline
def measure_pair(
    arrays: FeatureArrays, source: int, target: int, scratch: Scratch, summary: SourceSummary
) -> None:
    """Fill `scratch.measures` for one target of the source that `scratch` describes."""
    measures = scratch.measures
    for measure in range(len(measures)):
        measures[measure] = 0
    scanned = last_entries(arrays.links, target, arrays.limits.target_entries)
    _add_unscanned_neighbors(arrays, source, target, scanned.start, measures)
    _scan_target_row(arrays, source, scanned, scratch)
    measures[Measure.WALK_2] /= arrays.strength[source]
    if len(arrays.venues.indices):
        measures[Measure.VENUE_SIMILARITY] = _venue_similarity(arrays.venues, target, scratch)
    if scratch.neighbor_position[target]:
        own_entry = _entry_to(arrays.links, source, target, scratch)
        measures[Measure.OWN_LINK] = arrays.entry_values[own_entry, ROOT_WEIGHT]

    affinity = measures[Measure.AFFINITY]
    walk_3 = measures[Measure.WALK_3]
    measures[Measure.AFFINITY_TO_BEST] = affinity / (summary.best_affinity + MIN_DIVISOR)
    measures[Measure.AFFINITY_TO_TOTAL] = affinity / (summary.total_affinity + MIN_DIVISOR)
    measures[Measure.WALK_3_TO_BEST] = walk_3 / (summary.best_walk_3 + MIN_DIVISOR)
    measures[Measure.TWO_HOP_NODES] = summary.two_hop_count


@njit_inline
def set_source_venues(venues: Csr, source: int, scratch: Scratch, scale: float) -> None:
    """Write the source's venue vector, times `scale`, to `scratch`. A scale of 0 clears it."""
    if len(venues.indices):
        for entry in range(venues.indptr[source], venues.indptr[source + 1]):
            scratch.source_venues[venues.indices[entry]] = scale * venues.weight[entry]


@njit_inline
def prefetch_target(arrays: FeatureArrays, target: int) -> None:
    """Start loading into the cache what `measure_pair` will read of this target."""
    row_start = arrays.links.indptr[target]
    prefetch(arrays.links.indices, row_start)
    prefetch(arrays.entry_values, ENTRY_COLUMNS * row_start)
    prefetch(arrays.entry_values, ENTRY_COLUMNS * row_start + FLOATS_PER_CACHE_LINE)
    if len(arrays.venues.indices):
        prefetch(arrays.venues.indices, arrays.venues.indptr[target])
        prefetch(arrays.venues.weight, arrays.venues.indptr[target])


@njit_inline
def _add_unscanned_neighbors(
    arrays: FeatureArrays, source: int, target: int, target_stop: int, measures: Array
) -> None:
    """Add the common neighbours that the target's row holds before the entry `target_stop`."""
    links = arrays.links
    source_stop = links.indptr[source + 1]
    source_entry, target_entry = next_common(
        links, links.indptr[source], source_stop, links, links.indptr[target], target_stop
    )
    while source_entry < source_stop:
        _add_common_neighbor(arrays, source_entry, target_entry, measures)
        source_entry, target_entry = next_common(
            links, source_entry + 1, source_stop, links, target_entry + 1, target_stop
        )


@njit_inline
def _scan_target_row(arrays: FeatureArrays, source: int, scanned: range, scratch: Scratch) -> None:
    """Extend the source's walks to the target along these entries, and add common neighbours."""
    reached = scratch.reached
    measures = scratch.measures
    walk_3 = walk_4 = affinity_3 = reached_count = np.float32(0)
    for entry in scanned:
        # Unsigned indices spare Numba's test for negative ones.
        neighbor = np.uint64(arrays.links.indices[np.uint64(entry)])
        root_share = arrays.entry_values[np.uint64(entry), ROOT_SHARE]
        walk_3 += reached[neighbor, WALK_2] * root_share * root_share
        walk_4 += reached[neighbor, WALK_3] * root_share * root_share
        affinity_3 += reached[neighbor, AFFINITY] * root_share
        reached_count += np.float32(reached[neighbor, AFFINITY] > 0)
        if scratch.neighbor_position[neighbor]:
            source_entry = _entry_to(arrays.links, source, neighbor, scratch)
            _add_common_neighbor(arrays, source_entry, entry, measures)
    measures[Measure.WALK_3] = walk_3
    measures[Measure.WALK_4] = walk_4
    measures[Measure.AFFINITY_3] = affinity_3
    measures[Measure.REACHED_NEIGHBORS] = reached_count / max(scanned.stop - scanned.start, 1)


@njit_inline
def _add_common_neighbor(
    arrays: FeatureArrays, source_entry: int, target_entry: int, measures: Array
) -> None:
    """Add the terms of the common neighbour that both of these entries lead to."""
    values = arrays.entry_values
    terms = arrays.neighbor_terms
    neighbor = arrays.links.indices[source_entry]
    affinity = values[source_entry, ROOT_SHARE] * values[target_entry, ROOT_WEIGHT]
    freshness = values[source_entry, FRESHNESS] * values[target_entry, FRESHNESS]
    recent = values[source_entry, ROOT_WEIGHT] * values[target_entry, ROOT_WEIGHT]
    total = values[source_entry, ROOT_TOTAL_WEIGHT] * values[target_entry, ROOT_TOTAL_WEIGHT]
    measures[Measure.COMMON_NEIGHBORS] += 1
    measures[Measure.ADAMIC_ADAR] += terms[neighbor, INVERSE_LOG_DEGREE]
    measures[Measure.RESOURCE_ALLOCATION] += terms[neighbor, INVERSE_DEGREE]
    measures[Measure.AFFINITY] += affinity
    measures[Measure.STRONGEST_PATH] = max(measures[Measure.STRONGEST_PATH], affinity)
    measures[Measure.RECENT_COMMON] += recent
    measures[Measure.WEIGHTED_COMMON] += total * terms[neighbor, INVERSE_ROOT_TOTAL_STRENGTH]
    measures[Measure.FRESH_COMMON] += freshness * terms[neighbor, INVERSE_LOG_DEGREE]
    measures[Measure.FRESHEST_PATH] = max(measures[Measure.FRESHEST_PATH], freshness)
    measures[Measure.WALK_2] += affinity * affinity


@njit_inline
def _entry_to(links: Csr, source: int, neighbor: int | np.uint64, scratch: Scratch) -> int:
    """Return the entry of the source's row that leads to this neighbour."""
    return links.indptr[source] + scratch.neighbor_position[neighbor] - 1


@njit_inline
def _venue_similarity(venues: Csr, target: int, scratch: Scratch) -> float:
    similarity = 0.0
    for entry in range(venues.indptr[target], venues.indptr[target + 1]):
        similarity += scratch.source_venues[venues.indices[entry]] * venues.weight[entry]
    return similarity
