"""Scores that every pair has, so that the top k ranges over all nodes."""

import numpy as np

from sparklink.adjacency.csr import Csr, build_csr, count_common, find
from sparklink.adjacency.network import Network
from sparklink.runtime.jit import Array, inline, lean
from sparklink.scores.declarations import NEIGHBORHOOD, Popularity, combine, random_score
from sparklink.scores.heap import admits, drain, offer, tie_key
from sparklink.scores.neighborhood import TwoHop, neighborhood_walk
from sparklink.scores.predictor import Predictor, Selection, Standing, count_outranking

_combine = inline(combine)
_random_score = inline(random_score)


class ByPopularity(Predictor):
    def __init__(self, network: Network, form: Popularity) -> None:
        super().__init__(network)
        self.form = form
        self.out, self.into = network.adjacency.out, network.adjacency.into
        self.src_size, self.dst_size = self.out.totals(), self.into.totals()
        self.by_size = np.argsort(self.dst_size, kind="stable").astype(np.int32)
        self.out_places = self.out
        if self.directed and form.common:
            places = np.argsort(self.by_size)[self.out.node]
            self.out_places = build_csr(len(self.node), self.out.rows, places)
        self.common = None
        if form.common:
            self.common = TwoHop(
                network, neighborhood_walk(network, NEIGHBORHOOD["common_neighbors"])
            )

    def score_ranks(self, src: Array, dst: Array) -> Array:
        return self._score(src, dst, self.common.score_ranks(src, dst) if self.common else 0)

    def select(self, sources: Array, selection: Selection) -> int:
        return _select_popular(
            self.form,
            self.out,
            self.out_places,
            self.into,
            self.known,
            self.by_size,
            sources,
            selection,
        )

    def standing_of_ranks(self, src: Array, dst: Array) -> Standing:
        score = self.score_ranks(src, dst)
        # Count as if no pair had common neighbours, size by size, then correct for those that do.
        sizes, nodes = np.unique(self.dst_size, return_counts=True)
        counts = np.zeros((2, len(src)), np.int64)
        for size, count in zip(sizes, nodes, strict=True):
            plain = combine(self.form, 0, self.src_size[src], size)
            counts += count * np.array([plain > score, plain == score])
        sources = np.unique(src)
        ptr, owner, taken = _taken(self.known, sources)
        counts -= count_outranking(sources, ptr, self._score(owner, taken, 0), src, score)
        for rows in self.common.rows(sources) if self.common else ():
            plain = self._score(np.repeat(rows.sources, np.diff(rows.ptr)), rows.node, 0)
            counts -= count_outranking(rows.sources, rows.ptr, plain, src, score)
            plain += self.form.common * rows.score
            counts += count_outranking(rows.sources, rows.ptr, plain, src, score)
        return Standing(score, *counts)

    def _score(self, src: Array, dst: Array, common: Array | int) -> Array:
        return np.asarray(combine(self.form, common, self.src_size[src], self.dst_size[dst]))


class Random(Predictor):
    def __init__(self, network: Network, seed: int) -> None:
        super().__init__(network)
        self.by_place = np.argsort(spark_hash(self.node.astype(np.int64) + (seed << 32)))
        self.place = np.empty_like(self.by_place)
        self.place[self.by_place] = np.arange(len(self.node))

    def score_ranks(self, src: Array, dst: Array) -> Array:
        return np.asarray(random_score(self.place[src], self.place[dst], len(self.node)))

    def select(self, sources: Array, selection: Selection) -> int:
        return _select_random(self.place, self.by_place, self.known, sources, selection)

    def standing_of_ranks(self, src: Array, dst: Array) -> Standing:
        score = self.score_ranks(src, dst)
        # Each source gives every score from 1/n to 1 to exactly one node.
        counts = np.array([np.rint(len(self.node) * (1 - score)), np.ones(len(src))], np.int64)
        sources = np.unique(src)
        ptr, owner, taken = _taken(self.known, sources)
        counts -= count_outranking(sources, ptr, self.score_ranks(owner, taken), src, score)
        return Standing(score, *counts)


def spark_hash(values: Array) -> Array:
    """Spark's xxhash64 of 64-bit integers, so that both plans draw the same shuffle."""
    p1, p2, p3, p4, p5 = np.array(
        [
            0x9E3779B185EBCA87,
            0xC2B2AE3D27D4EB4F,
            0x165667B19E3779F9,
            0x85EBCA77C2B2AE63,
            0x27D4EB2F165667C5,
        ],
        np.uint64,
    )

    def rotated(word: Array, bits: int) -> Array:
        return word << bits | word >> (64 - bits)

    spark_seed_and_length = 42 + 8
    word = rotated(values.view(np.uint64) * p2, 31) * p1 ^ (p5 + spark_seed_and_length)
    word = rotated(word, 27) * p1 + p4
    word = (word ^ word >> 33) * p2
    word = (word ^ word >> 29) * p3
    return np.asarray(word ^ word >> 32).view(np.int64)


def _taken(known: Csr, sources: Array) -> tuple[Array, Array, Array]:
    """Each source paired with itself and its known links, as pointers, sources and targets."""
    at, owner = known.entries(sources)
    starts = np.searchsorted(owner, np.arange(len(sources) + 1))
    src = np.insert(sources[owner], starts[:-1], sources)
    return starts + np.arange(len(starts)), src, np.insert(known.node[at], starts[:-1], sources)


@inline
def _is_open(known: Csr, selection: Selection, source: int, target: int) -> bool:
    in_reach = target > source if selection.upward else target != source
    return in_reach and find(known, source, target) < 0


@inline
def _run_start(csr: Csr, row: int, value: int) -> int:
    """The lowest x such that the row holds all of x to `value`; above `value` if it lacks that."""
    at = find(csr, row, value)
    if at < 0:
        return value + 1
    low, high = csr.ptr[row], at
    while low < high:
        middle = (low + high) >> 1
        if value - csr.node[middle] == at - middle:
            high = middle
        else:
            low = middle + 1
    return csr.node[low]


@lean
def _select_popular(
    form: Popularity,
    out: Csr,
    out_places: Csr,
    into: Csr,
    known: Csr,
    by_size: Array,
    sources: Array,
    selection: Selection,
) -> int:
    written = 0
    for source in sources:
        src_size = out.ptr[source + 1] - out.ptr[source]
        place = len(by_size) if src_size or form.total else 0
        while place:
            place -= 1
            target = by_size[place]
            dst_size, tie = into.ptr[target + 1] - into.ptr[target], tie_key(source, target)
            if not admits(selection.heap, _combine(form, 0, src_size, dst_size), tie):
                break
            if src_size and not admits(selection.heap, _combine(form, 1, src_size, dst_size), tie):
                # Only a node with no common neighbour can still get in: skip the top hub's.
                first = _run_start(out_places, out.node[out.ptr[source + 1] - 1], place)
                if first <= place:
                    place = first
                    continue
            if _is_open(known, selection, source, target):
                common = count_common(out, source, into, target) if form.common else 0
                offer(selection.heap, _combine(form, common, src_size, dst_size), tie)
        if not selection.pooled:
            written = drain(selection.heap, selection.scores, selection.ties, written)
    return written


@lean
def _select_random(
    place: Array, by_place: Array, known: Csr, sources: Array, selection: Selection
) -> int:
    written, count = 0, len(place)
    for source in sources:
        for step in range(count):
            other = (count - 1 - step - place[source]) % count
            score, target = _random_score(place[source], other, count), by_place[other]
            if score < selection.heap.score[0]:
                break
            if _is_open(known, selection, source, target):
                offer(selection.heap, score, tie_key(source, target))
        if not selection.pooled:
            written = drain(selection.heap, selection.scores, selection.ties, written)
    return written
