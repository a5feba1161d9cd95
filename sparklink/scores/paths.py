"""Scores that spread outwards from each source: Katz, rooted PageRank and hitting times."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from sparklink.adjacency.csr import Csr
from sparklink.adjacency.network import Network
from sparklink.errors import InputError
from sparklink.runtime.jit import Array, kernel, lean
from sparklink.scores.predictor import Predictor, Rows, Settings
from sparklink.scores.spread import (
    Field,
    degree,
    extend_walks,
    lift_walks,
    new_field,
    next_random,
    spread_katz,
    spread_pagerank,
    spread_walks,
)

KATZ, PAGERANK, HITTING, COMMUTE, NORMALIZED_HITTING = range(5)
RESTART = 0.15
HORIZON = 10
MOST_WALKS = 5000
# Local push has taken about this many steps for each unit of 1 / tolerance.
PUSHES_PER_TOLERANCE = 2.0


class Method(NamedTuple):
    kind: int
    steps: float
    directed: bool
    seed: int
    beta: float
    length: int


class Spreading(Predictor):
    def __init__(self, network: Network, settings: Settings, kind: int) -> None:
        super().__init__(network)
        if self.directed and kind in (COMMUTE, NORMALIZED_HITTING):
            raise InputError("commute_time and normalized_hitting_time need undirected links.")
        self.out = network.adjacency.out
        steps = float(settings.steps_per_source)
        self.method = Method(
            kind, steps, self.directed, settings.seed, float(settings.beta), settings.length
        )
        self.floor = {HITTING: -1.0 * HORIZON, COMMUTE: -2.0 * HORIZON}.get(kind, 0.0)
        self.symmetric = kind in (KATZ, PAGERANK)
        walks = _walk_count(steps)
        if kind >= HITTING:
            steps = walks * HORIZON
            error = (HORIZON - 1) * math.sqrt(math.log(2 / 0.05) / (2 * walks))
            self.accuracy = (
                f"{walks:,} walks a source: each hitting time is within {error:.2g} at 95%"
            )
        elif kind == PAGERANK:
            self.accuracy = f"each score is at most {_tolerance(steps):.1g} · (k(u) + k(v)) too low"
        self.standing_steps = int(min(steps, 20 * len(self.out.node))) + 1
        self.sources_per_task = self.pairs_per_task = 50_000_000 // self.standing_steps + 1

    def score_ranks(self, src: Array, dst: Array) -> Array:
        order, scores = np.argsort(src), np.empty(len(src))
        field = new_field(len(self.node))
        scores[order] = _look_up(self.method, self.out, src[order], dst[order], field) + self.floor
        return scores

    def rows(self, sources: Array) -> Iterator[Rows]:
        fill = partial(_fill_rows, self.method, self.out, self.known, new_field(len(self.node)))
        for rows in self.rows_filled_by(fill, sources):
            yield rows._replace(score=rows.score + self.floor) if self.floor else rows


class Katz(Spreading):
    """Given pairs are always exact: their walks are counted from both ends, to the middle."""

    def __init__(self, network: Network, settings: Settings) -> None:
        super().__init__(network, settings, KATZ)
        self.into = network.adjacency.into
        self.pairs_per_task = 5000
        self.accuracy = (
            f"pairs are exact; rankings count up to {self.method.steps:,.0f} steps a level for "
            "each source, and past that their scores are lower bounds"
        )

    def score_ranks(self, src: Array, dst: Array) -> Array:
        fields = new_field(len(self.node)), new_field(len(self.node))
        return _katz_pairs(self.method, (self.out, self.into), fields, src, dst)


@lean
def _walk_count(steps: float) -> int:
    return int(min(max(steps / HORIZON, 1), MOST_WALKS))


@lean
def _tolerance(steps: float) -> float:
    return PUSHES_PER_TOLERANCE / steps


@lean
def _spread(method: Method, links: Csr, source: int, field: Field) -> int:
    """Leaves each touched node's score, less the floor, in `field.value`."""
    if method.kind == KATZ:
        return spread_katz(links, source, method.beta, method.length, method.steps, field)
    if method.kind == PAGERANK:
        count = spread_pagerank(links, source, RESTART, _tolerance(method.steps), field)
        if not method.directed and degree(links, source):
            for node in field.touched[:count]:  # The way back is k(u) / k(v) times as likely.
                field.value[node] *= 1 + degree(links, source) / degree(links, node)
        return count
    state, both_ways = next_random(method.seed << 32 | source), method.kind == COMMUTE
    count = spread_walks(links, source, state, _walk_count(method.steps), HORIZON, both_ways, field)
    for node in field.touched[:count]:
        if method.kind == NORMALIZED_HITTING:
            field.value[node] *= len(links.node) / degree(links, node)
        elif both_ways:
            field.value[node] = min(field.value[node], 2 * HORIZON - 2)
    return count


@lean
def _fill_rows(
    method: Method,
    links: Csr,
    known: Csr,
    field: Field,
    sources: Array,
    ptr: Array,
    node: Array,
    score: Array,
) -> int:
    written = 0
    for row, source in enumerate(sources):
        if written + len(field.value) > len(node):
            return row
        count = _spread(method, links, source, field)
        field.value[source] = 0
        for target in known.node[known.ptr[source] : known.ptr[source + 1]]:
            field.value[target] = 0
        for target in field.touched[:count]:
            node[written], score[written] = target, field.value[target]
            written += field.value[target] > 0
            field.value[target] = 0
        ptr[row + 1] = written
    return len(sources)


@kernel
def _look_up(method: Method, links: Csr, src: Array, dst: Array, field: Field) -> Array:
    scores, count = np.empty(len(src)), 0
    for pair in range(len(src)):
        if pair == 0 or src[pair] != src[pair - 1]:
            for node in field.touched[:count]:
                field.value[node] = 0
            count = _spread(method, links, src[pair], field)
        scores[pair] = field.value[dst[pair]]
    return scores


@kernel
def _katz_pairs(
    method: Method, ways: tuple[Csr, Csr], fields: tuple[Field, Field], src: Array, dst: Array
) -> Array:
    """Each step is taken from the end at which it costs less."""
    scores, sizes, costs = np.zeros(len(src)), np.ones(2, np.int64), np.zeros(2)
    for pair in range(len(src)):
        for side, end in enumerate((src[pair], dst[pair])):
            fields[side].queue[0], fields[side].mass[end] = end, 1.0
            sizes[side], costs[side] = 1, degree(ways[side], end)
        for step in range(1, method.length + 1):
            side = int(costs[1] < costs[0])
            links, own, other, through = ways[side], fields[side], fields[1 - side].mass, 0.0
            if step == method.length:  # The last step only reads the other side.
                for node in own.queue[: sizes[side]]:
                    arriving = 0.0
                    for target in links.node[links.ptr[node] : links.ptr[node + 1]]:
                        arriving += other[np.uint64(target)]
                    through += own.mass[node] * arriving
            else:
                lift_walks(own, sizes[side])
                sizes[side], costs[side] = extend_walks(links, own, sizes[side], 1.0, 0.0), 0
                for node in own.queue[: sizes[side]]:
                    through += own.mass[node] * other[node]
                    costs[side] += degree(links, node)
            scores[pair] += method.beta**step * through
        for side in range(2):
            lift_walks(fields[side], sizes[side])
    return scores
