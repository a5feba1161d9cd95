"""What every score and model can do. Callers use node numbers; subclasses work in ranks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sparklink.adjacency.csr import lower_bound, split_keys
from sparklink.adjacency.network import Network
from sparklink.runtime.jit import Array, kernel, lean
from sparklink.scores.heap import Heap, drain, new_heap, offer, tie_key

ROW_ENTRIES = 4_000_000
STEPS_IN_ALL = 3_000_000_000
STEPS_PER_SOURCE = (1000, 3_000_000)


class Links(NamedTuple):
    """Scored pairs. Rankings list them best first, source by source."""

    src: Array
    dst: Array
    score: Array


class Rows(NamedTuple):
    """For each of some sources, the nodes that score above the floor, in any order."""

    sources: Array
    ptr: Array
    node: Array
    score: Array


class Selection(NamedTuple):
    """Where a kernel puts the pairs that it selects."""

    heap: Heap
    pooled: bool  # one ranking over all sources
    upward: bool  # only targets of a higher rank, so that an undirected pair counts once
    scores: Array
    ties: Array


class Standing(NamedTuple):
    """A pair's score in its source's ranking, and how many new links score above it or the same."""

    score: Array
    above: Array
    equal: Array


@dataclass(frozen=True)
class Settings:
    """The options of those scores that have any."""

    seed: int = 0
    k: int = 10
    beta: float = 0.005
    length: int = 4
    steps: int | None = None
    layer_weights: tuple[tuple[str, float], ...] = ()
    workload: int = 1  # how many sources will be asked about

    @property
    def steps_per_source(self) -> int:
        """Approximate scores share a fixed amount of work out among the sources."""
        return self.steps or int(np.clip(STEPS_IN_ALL // self.workload, *STEPS_PER_SOURCE))


class Predictor:
    """Subclasses give `score_ranks` and `rows`, and may replace what is derived from `rows`."""

    floor = 0.0  # the score of a pair that `rows` leaves out
    symmetric = True  # on undirected links
    needs_common_neighbor = False  # all such scores are zero for the same pairs
    sources_per_task = 20_000  # at least this many are worth a Spark task
    pairs_per_task = 200_000
    standing_steps = 1  # the work of ranking all nodes for one source, where that is large
    accuracy: str | None = None  # the error of an approximation, in words
    threshold: float | None = None  # above which a classifier calls a pair a link

    def __init__(self, network: Network) -> None:
        self.node, self.rank = network.adjacency.node, network.adjacency.rank
        self.known = network.known
        self.directed = network.view.directed

    def score(self, src: Array, dst: Array) -> Array:
        return self.score_ranks(self.rank[src], self.rank[dst])

    def top(self, sources: Array, k: int) -> Links:
        """Each source's k best new links."""
        k = min(k, len(self.node))
        return self._select(sources, k, k * len(sources), pooled=False, upward=False)

    def best(self, sources: Array, count: int, each_pair_once: bool) -> Links:
        """The best new links of all these sources together."""
        count = min(count, len(sources) * len(self.node))
        upward = each_pair_once and not self.directed
        return self._select(sources, count, count, pooled=True, upward=upward)

    def merge_best(self, rankings: list[Links], count: int) -> Links:
        src, dst, score = map(np.concatenate, zip(*rankings, strict=True))
        order = np.lexsort((self.rank[src], self.rank[dst], score))[::-1][:count]
        return Links(src[order], dst[order], score[order])

    def standing(self, src: Array, dst: Array) -> Standing:
        order = np.argsort(self.rank[src], kind="stable")
        ordered = self.standing_of_ranks(self.rank[src][order], self.rank[dst][order])
        return Standing(*(column[np.argsort(order)] for column in ordered))

    def details(self) -> dict[str, Any]:
        """What a report should say about the predictor."""
        return {"accuracy": self.accuracy} if self.accuracy else {}

    def check_ranking(self, sources: int) -> None:
        """Refuse to rank for this many sources, if that would take too long."""

    def prepare_ranking(self) -> None:
        """Build what `top` and `best` need, so that each task need not."""

    def explain(self, src: Array, dst: Array) -> Array | None:
        """For each pair, the common neighbours that count most; -1 fills the rest of a row."""
        return None

    def rows_filled_by(self, fill: Callable[..., int], sources: Array) -> Iterator[Rows]:
        """`fill(sources, ptr, node, score)` writes as many rows as fit, and says how many."""
        room = len(self.node) + 1 + min(ROW_ENTRIES, len(self.node) * len(sources))
        node, score = np.empty(room, np.int32), np.empty(room)
        while len(sources):
            ptr = np.zeros(len(sources) + 1, np.int64)
            done = fill(sources, ptr, node, score)
            yield Rows(sources[:done], ptr[: done + 1], node[: ptr[done]], score[: ptr[done]])
            sources = sources[done:]

    def score_ranks(self, src: Array, dst: Array) -> Array:
        raise NotImplementedError

    def rows(self, sources: Array) -> Iterator[Rows]:
        """The sources' new links, a bounded number at a time."""
        raise NotImplementedError

    def select(self, sources: Array, selection: Selection) -> int:
        """Offer the sources' new links to the selection; returns how many it wrote."""
        return self.select_from(self.rows(sources), selection)

    def select_from(self, chunks: Iterator[Rows], selection: Selection) -> int:
        written = 0
        for rows in chunks:
            written = _select_rows(rows, selection, written)
        return written

    def standing_of_ranks(self, src: Array, dst: Array) -> Standing:
        """As `standing`, for sources in rising order."""
        score, counts = np.full(len(src), self.floor), np.zeros((2, len(src)), np.int64)
        unlisted = len(self.node) - 1 - (self.known.ptr[src + 1] - self.known.ptr[src])
        for rows in self.rows(np.unique(src)):
            _read_rows(
                rows, src, dst, score, unlisted, np.full(len(self.node), self.floor), self.floor
            )
            counts += count_outranking(rows.sources, rows.ptr, rows.score, src, score)
        return Standing(score, counts[0], counts[1] + np.where(score <= self.floor, unlisted, 0))

    def _select(self, sources: Array, size: int, room: int, pooled: bool, upward: bool) -> Links:
        heap = new_heap(max(size, 1), self.floor)
        selection = Selection(heap, pooled, upward, np.empty(room), np.empty(room, np.int64))
        written = self.select(self.rank[sources], selection)
        if pooled:
            written = drain(heap, selection.scores, selection.ties, 0)
        dst, src = split_keys(selection.ties[:written])
        return Links(self.node[src], self.node[dst], selection.scores[:written])


def rows_of(sources: Array, src: Array, dst: Array, score: Array) -> Rows:
    """From pairs that follow the order of `sources`, though not every source need have any."""
    order = np.argsort(sources)
    row = order[np.searchsorted(sources, src, sorter=order)]
    return Rows(sources, np.searchsorted(row, np.arange(len(sources) + 1)), dst, score)


@lean
def _read_rows(
    rows: Rows, src: Array, dst: Array, score: Array, unlisted: Array, dense: Array, floor: float
) -> None:
    """Copy the pairs' scores out of the rows, and take the rows' lengths off `unlisted`."""
    for row, source in enumerate(rows.sources):
        for at in range(rows.ptr[row], rows.ptr[row + 1]):
            dense[rows.node[at]] = rows.score[at]
        first = lower_bound(src, 0, len(src), source)
        for query in range(first, lower_bound(src, first, len(src), source + 1)):
            score[query] = dense[dst[query]]
            unlisted[query] -= rows.ptr[row + 1] - rows.ptr[row]
        for at in range(rows.ptr[row], rows.ptr[row + 1]):
            dense[rows.node[at]] = floor


@lean
def _select_rows(rows: Rows, selection: Selection, written: int) -> int:
    for row, source in enumerate(rows.sources):
        for at in range(rows.ptr[row], rows.ptr[row + 1]):
            if not selection.upward or rows.node[at] > source:
                offer(selection.heap, rows.score[at], tie_key(source, rows.node[at]))
        if not selection.pooled:
            written = drain(selection.heap, selection.scores, selection.ties, written)
    return written


@kernel
def count_outranking(sources: Array, ptr: Array, values: Array, src: Array, score: Array) -> Array:
    """For each (src, score), sorted by src: the values in src's row above it, and equal to it."""
    counts = np.zeros((2, len(src)), np.int64)
    for row, source in enumerate(sources):
        first = lower_bound(src, 0, len(src), source)
        last = lower_bound(src, first, len(src), source + 1)
        own = values[ptr[row] : ptr[row + 1]]
        if last - first > 48:
            ordered = np.sort(own)
            at_most = np.searchsorted(ordered, score[first:last], side="right")
            counts[0, first:last] = len(own) - at_most
            counts[1, first:last] = at_most - np.searchsorted(ordered, score[first:last])
        else:
            for query in range(first, last):
                above, level, wanted = 0, 0, score[query]
                for at in range(len(own)):
                    above += own[at] > wanted
                    level += own[at] == wanted
                counts[0, query], counts[1, query] = above, level
    return counts
