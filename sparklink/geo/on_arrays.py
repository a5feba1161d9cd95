"""The broadcast plan's propagation: rounds over the CSR index, in this process's threads."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pyarrow as pa

from sparklink.adjacency.csr import Csr, build_csr, count_common, ordered_sums, split_keys
from sparklink.adjacency.events import Events
from sparklink.adjacency.index import Index
from sparklink.adjacency.names import look_up
from sparklink.geo.choice import NOWHERE, Ballot, choose, place_of, seed_states, tie_codes
from sparklink.geo.methods import Method
from sparklink.geo.propagation import Describe, Tally, Ties
from sparklink.machine import local_slots
from sparklink.runtime.jit import Array, kernel
from sparklink.runtime.location import Location
from sparklink.runtime.run import Run

ENTRIES_PER_BLOCK = 500_000


class ArrayRounds:
    def __init__(self, events: Events, ties: Ties) -> None:
        self.ties, self.links = ties, _strengths(events, ties)
        cuts = np.searchsorted(
            self.links.ptr, np.arange(0, len(self.links.node), ENTRIES_PER_BLOCK)[1:]
        )
        self.blocks = list(pairwise([0, *cuts.tolist(), events.node_count]))
        self.codes: dict[Method, Array] = {}

    def start(self, ballot: Ballot, seeds: Array, places: Array) -> None:
        if ballot.method not in self.codes:
            self.codes[ballot.method] = self._codes(ballot.method)
        self.ballot = ballot
        self.state = np.full(len(self.links.ptr) - 1, NOWHERE, np.int64)
        self.state[seeds] = seed_states(places)
        self.changed = self.state != NOWHERE
        self.round = np.where(self.changed, 0, NOWHERE).astype(np.int32)
        self.fixed = self.earlier = place_of(self.state)

    def advance(self, number: int) -> Tally:
        with ThreadPoolExecutor(local_slots()) as threads:
            chosen = np.concatenate(list(threads.map(self._choose, self.blocks)))
        state = np.where(chosen == NOWHERE, self.state, chosen)
        old, new = place_of(self.state), place_of(state)
        reached = (old == NOWHERE) & (new != NOWHERE)
        moved = (old != NOWHERE) & (new != old)
        self.round[reached] = number
        counted = self.round > 0, reached, moved, moved & (new == self.earlier)
        self.changed, self.state, self.earlier = state != self.state, state, old
        return Tally(*(int(np.count_nonzero(users)) for users in counted))

    def states_of(self, users: Array) -> Array:
        return np.asarray(self.state[users])

    def _choose(self, block: tuple[int, int]) -> Array:
        codes = self.codes[self.ballot.method]
        ptr, messages = _messages(self.links, codes, self.state, self.changed, *block)
        return choose(self.ballot, self.fixed[slice(*block)], ptr, messages)

    def _codes(self, method: Method) -> Array:
        links = self.links
        weighted = (self.ties.weighted or method.weighted) and len(links.node)
        strength = links.weight / links.weight.mean() if weighted else 1.0
        common = _common_neighbors(links) if method.common else 0
        ties = method.tie(strength, common, links.lengths[links.node])
        return np.asarray(tie_codes(ties, np), np.int64)


class IndexPlan(ArrayRounds):
    def __init__(self, run: Run, index: Index, ties: Ties) -> None:
        super().__init__(index.events, ties)
        self.run, self.names = run, index.names

    def numbers(self, ids: pa.ChunkedArray) -> Array:
        return look_up(self.names, ids)[0]

    def rows(self, describe: Describe, schema: pa.Schema) -> Location:
        return self.run.put(describe(self.names, self.state, self.round).cast(schema))


def _strengths(events: Events, ties: Ties) -> Csr:
    """Each tie, from both ends: its two directions' weights added, or if mutual the lesser."""
    weight = events.weights()
    if ties.layer_weights:
        factors = dict(ties.layer_weights)
        weight = weight * np.array([factors.get(name, 0) for name in events.layers])[events.layer]
    keys, starts = events.pairs
    bounds, upward = np.append(starts, len(events)), events.src < events.dst
    up, down = (ordered_sums(bounds, weight * way) for way in (upward, ~upward))
    strength = np.minimum(up, down) if ties.mutual else up + down
    low, high = split_keys(keys[strength > 0])
    both_ways = np.append(low, high), np.append(high, low), np.tile(strength[strength > 0], 2)
    return build_csr(events.node_count, *both_ways)


@kernel
def _common_neighbors(links: Csr) -> Array:
    common, mirror = np.empty(len(links.node), np.int32), links.ptr.copy()
    for row in range(len(links.ptr) - 1):
        # Lower rows have already filled this row's entries up to `mirror`.
        for at in range(mirror[row], links.ptr[row + 1]):
            other = links.node[at]
            common[at] = common[mirror[other]] = count_common(links, row, links, other)
            mirror[other] += 1
    return common


@kernel
def _messages(
    links: Csr, codes: Array, state: Array, changed: Array, start: int, stop: int
) -> tuple[Array, Array]:
    """A user whose neighbours would only repeat themselves gets none."""
    ptr = np.zeros(stop - start + 1, np.int64)
    messages, size = np.empty(links.ptr[stop] - links.ptr[start], np.int64), 0
    for user in range(start, stop):
        first, last, news = links.ptr[user], links.ptr[user + 1], False
        for at in range(first, last):
            news |= changed[links.node[at]]
        for at in range(first, last if news else first):
            messages[size] = state[links.node[at]] + codes[at]
            size += state[links.node[at]] != NOWHERE
        ptr[user - start + 1] = size
    return ptr, messages
