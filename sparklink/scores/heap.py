"""The best pairs so far, as a heap with the worst at its root.

Pairs compare by score, then by the target's rank, then by the source's.
"""

from typing import NamedTuple

import numpy as np

from sparklink.runtime.jit import Array, inline, lean

NO_TIE = np.iinfo(np.int64).max


class Heap(NamedTuple):
    """Always full: placeholders hold the score `floor`, which a pair must exceed."""

    score: Array
    tie: Array
    floor: float


def new_heap(size: int, floor: float = 0.0) -> Heap:
    return Heap(np.full(size, floor), np.full(size, NO_TIE), floor)


@inline
def tie_key(src: int, dst: int) -> int:
    return np.int64(dst) << 32 | src  # type: ignore[return-value]


@inline
def admits(heap: Heap, score: float, tie: int) -> bool:
    return score > heap.score[0] or (score == heap.score[0] and tie > heap.tie[0])


@inline
def _sift(heap: Heap, size: int, score: float, tie: int) -> None:
    scores, ties, at = heap.score, heap.tie, 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            lower, level = scores[child + 1] < scores[child], scores[child + 1] == scores[child]
            child += lower | (level & (ties[child + 1] < ties[child]))
        if (scores[child] > score) | ((scores[child] == score) & (ties[child] >= tie)):
            break
        scores[at], ties[at] = scores[child], ties[child]
        at = child
    scores[at], ties[at] = score, tie


@inline
def offer(heap: Heap, score: float, tie: int) -> None:
    if admits(heap, score, tie):
        _sift(heap, len(heap.score), score, tie)


@lean
def drain(heap: Heap, scores: Array, ties: Array, written: int) -> int:
    """Append the heap's pairs, best first, and refill it with placeholders."""
    size = len(heap.score)
    for place in range(size):
        written += heap.tie[place] != NO_TIE
    at = written
    for last in range(size - 1, -1, -1):
        if heap.tie[0] != NO_TIE:
            at -= 1
            scores[at], ties[at] = heap.score[0], heap.tie[0]
        _sift(heap, last, heap.score[last], heap.tie[last])
    for place in range(size):
        heap.score[place], heap.tie[place] = heap.floor, NO_TIE
    return written
