"""Two-hop paths u → z → v and the sums over them: the arithmetic that the kernels share."""

import math
from typing import NamedTuple

import numpy as np

from sparklink.adjacency.csr import Csr, find, next_common, weight_at
from sparklink.runtime.jit import Array, inline, kernel, lean, prefetch
from sparklink.scores.declarations import Divisor, divide

# Marks a node in the accumulator that must not be offered. No sum can lift it to zero.
BLOCKED = -(1 << 62)
_divide = inline(divide)


class Walk(NamedTuple):
    """A score laid out for the kernels.

    With several channels, middle z * channels + c is node z in channel c. Each channel's sum x
    then counts as mix[c] * x / (1 + x), and `bonus` adds to given pairs.
    """

    left: Csr  # source → middles
    right: Csr  # middle → targets
    back: Csr  # target → middles, the transpose of `right`
    known: Csr
    damping: Array  # of each middle
    scale: Array  # of each source's integer sums, or one for all
    src_size: Array  # empty if the score has no divisor
    dst_size: Array
    divisor: Divisor
    overlap: bool
    mix: Array
    bonus: Csr


@inline
def channel_count(walk: Walk) -> int:
    return max(len(walk.mix), 1)


@inline
def channel_of(walk: Walk, middle: int) -> int:
    return middle % len(walk.mix) if len(walk.mix) > 1 else 0


@inline
def scale_of(walk: Walk, source: int) -> float:
    return walk.scale[source if len(walk.scale) > 1 else 0]


@inline
def size_of(walk: Walk, target: int) -> float:
    return walk.dst_size[target] if len(walk.dst_size) else 0.0


@inline
def term(walk: Walk, source: int, at: int, right_weight: float) -> int:
    """What the path through entry `at` of the source's row adds."""
    left_weight = weight_at(walk.left, at)
    joint = min(left_weight, right_weight) if walk.overlap else left_weight * right_weight
    return math.ceil(scale_of(walk, source) / walk.damping[walk.left.node[at]] * joint)


@inline
def finish_sum(walk: Walk, source: int, total: int, dst_size: float) -> float:
    common = total / scale_of(walk, source)
    if not len(walk.src_size) or total == 0:
        return common
    low, high = min(walk.src_size[source], dst_size), max(walk.src_size[source], dst_size)
    geometric = math.sqrt(low * high) if walk.divisor.geometric else 0.0
    # No true sum exceeds the smaller size, so clipping only tightens bounds.
    return _divide(walk.divisor, min(common, low), low, high, geometric)


@inline
def finish(walk: Walk, source: int, sums: Array, dst_size: float) -> float:
    """The score from each channel's sum. It never falls when a sum rises."""
    if not len(walk.mix):
        return finish_sum(walk, source, sums[0], dst_size)
    score = 0.0
    for channel in range(len(walk.mix)):
        score += walk.mix[channel] * (sums[channel] / (scale_of(walk, source) + sums[channel]))
    return score


@inline
def _with_bonus(walk: Walk, source: int, target: int, sums: Array) -> float:
    score = finish(walk, source, sums, size_of(walk, target))
    at = find(walk.bonus, source, target) if len(walk.bonus.node) else -1
    return score + walk.bonus.weight[at] if at >= 0 else score


@lean
def pair_score(walk: Walk, source: int, target: int, sums: Array) -> float:
    left, back = walk.left, walk.back
    for channel in range(len(sums)):
        sums[channel] = 0
    i_stop, j_stop = left.ptr[source + 1], back.ptr[target + 1]
    i, j = next_common(left, left.ptr[source], i_stop, back, back.ptr[target], j_stop)
    while i < i_stop:
        sums[channel_of(walk, left.node[i])] += term(walk, source, i, weight_at(back, j))
        i, j = next_common(left, i + 1, i_stop, back, j + 1, j_stop)
    return _with_bonus(walk, source, target, sums)


@kernel
def pair_scores(walk: Walk, src: Array, dst: Array) -> Array:
    scores, sums = np.empty(len(src)), np.empty(channel_count(walk), np.int64)
    for i in range(len(src)):
        if i + 8 < len(src):
            prefetch(walk.back.ptr, dst[i + 8])
            prefetch(walk.left.ptr, src[i + 8])
            prefetch(walk.back.node, walk.back.ptr[dst[i + 4]])
            prefetch(walk.left.node, walk.left.ptr[src[i + 4]])
        scores[i] = pair_score(walk, src[i], dst[i], sums)
    return scores


@inline
def look_ahead(walk: Walk, sources: Array, position: int) -> None:
    """Load the next sources' rows, a step of the pointer chase each; memory is the bottleneck."""
    left, right = walk.left, walk.right
    if position + 4 >= len(sources):
        return
    prefetch(left.ptr, sources[position + 4])
    prefetch(walk.known.ptr, sources[position + 4])
    prefetch(left.node, left.ptr[sources[position + 3]])
    for middle in left.node[left.ptr[sources[position + 2]] : left.ptr[sources[position + 2] + 1]]:
        prefetch(right.ptr, middle)
        prefetch(walk.damping, middle)
    if len(walk.bonus.node):
        bonus, soon, next_up = walk.bonus, sources[position + 2], sources[position + 1]
        prefetch(bonus.ptr, sources[position + 4])
        prefetch(bonus.node, bonus.ptr[sources[position + 3]])
        prefetch(bonus.weight, bonus.ptr[sources[position + 3]])
        for target in bonus.node[bonus.ptr[soon] : bonus.ptr[soon + 1]]:
            prefetch(walk.back.ptr, target)
        for target in bonus.node[bonus.ptr[next_up] : bonus.ptr[next_up + 1]]:
            prefetch(walk.back.node, walk.back.ptr[target])
    for middle in left.node[left.ptr[sources[position + 1]] : left.ptr[sources[position + 1] + 1]]:
        start, stop = right.ptr[middle], right.ptr[middle + 1]
        for at in range(stop - 1, max(start - 16, stop - 128), -16):
            prefetch(right.node, at)


@inline
def set_sums(walk: Walk, acc: Array, node: int, value: int) -> None:
    for channel in range(channel_count(walk)):
        acc[node * channel_count(walk) + channel] = value


@inline
def mark_known(walk: Walk, source: int, acc: Array, value: int) -> None:
    set_sums(walk, acc, source, value)
    for at in range(walk.known.ptr[source], walk.known.ptr[source + 1]):
        set_sums(walk, acc, walk.known.node[at], value)


@inline
def accumulate(walk: Walk, source: int, at: int, acc: Array, touched: Array, count: int) -> int:
    """Add the paths through entry `at` to `acc`, and list the nodes that are new to it."""
    right, middle = walk.right, walk.left.node[at]
    targets = right.node[right.ptr[middle] : right.ptr[middle + 1]]
    channels, channel = channel_count(walk), channel_of(walk, middle)
    if len(right.weight):
        for i in range(len(targets) - 1, -1, -1):
            added = term(walk, source, at, right.weight[right.ptr[middle] + i])
            slot = np.uint64(targets[i] * channels + channel)
            touched[np.uint64(count)] = targets[i]
            count += (acc[slot] == 0) & (added > 0)
            acc[slot] += added
    else:
        added = term(walk, source, at, 1.0)
        for i in range(len(targets) - 1 if added else -1, -1, -1):  # Winners of ties first.
            target = targets[np.uint64(i)]
            # Unsigned indices spare Numba its test for negative ones.
            slot = np.uint64(target * channels + channel)
            touched[np.uint64(count)] = target
            count += acc[slot] == 0
            acc[slot] += added
    return count


@lean
def fill_rows(
    walk: Walk, acc: Array, touched: Array, sources: Array, ptr: Array, node: Array, score: Array
) -> int:
    """Every new link of as many sources as surely fit; returns how many those were."""
    channels, written = channel_count(walk), 0
    for row, source in enumerate(sources):
        if written + len(walk.known.ptr) > len(node):
            return row
        mark_known(walk, source, acc, BLOCKED)
        count = 0
        for at in range(walk.left.ptr[source], walk.left.ptr[source + 1]):
            count = accumulate(walk, source, at, acc, touched, count)
        if len(walk.bonus.node):
            for at in range(walk.bonus.ptr[source], walk.bonus.ptr[source + 1]):
                touched[count] = walk.bonus.node[at]
                count += acc[touched[count] * channels] >= 0
        for target in touched[:count]:
            sums = acc[target * channels : (target + 1) * channels]
            if sums[0] >= 0:
                node[written], score[written] = target, _with_bonus(walk, source, target, sums)
                written += score[written] > 0
                sums[0] = BLOCKED
        for target in touched[:count]:
            set_sums(walk, acc, target, 0)
        mark_known(walk, source, acc, 0)
        ptr[row + 1] = written
    return len(sources)


@kernel
def strongest_middles(walk: Walk, src: Array, dst: Array, most: int) -> Array:
    """For each pair, the common neighbours that add most, best first; -1 fills the rest."""
    best = np.full((len(src), most), -1, np.int32)
    added = np.zeros(most, np.int64)
    left, back = walk.left, walk.back
    for pair in range(len(src)):
        added[:] = 0
        i_stop, j_stop = left.ptr[src[pair] + 1], back.ptr[dst[pair] + 1]
        i, j = next_common(left, left.ptr[src[pair]], i_stop, back, back.ptr[dst[pair]], j_stop)
        while i < i_stop:
            middle, amount = left.node[i] // channel_count(walk), 0
            while i < i_stop and left.node[i] // channel_count(walk) == middle:
                amount += term(walk, src[pair], i, weight_at(back, j))
                i, j = next_common(left, i + 1, i_stop, back, j + 1, j_stop)
            # Middles come by rising degree, and among equals the rarer one says more.
            for place in range(most):
                if amount > added[place]:
                    for later in range(most - 1, place, -1):
                        added[later], best[pair, later] = added[later - 1], best[pair, later - 1]
                    added[place], best[pair, place] = amount, middle
                    break
    return best
