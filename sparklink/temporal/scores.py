"""Scores from Louvain communities of the scored graph, and from its evolution rules."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from sparklink.adjacency.csr import Csr, build_csr, find
from sparklink.adjacency.network import Network
from sparklink.runtime.jit import Array, lean
from sparklink.scores.catalog import Factory
from sparklink.scores.neighborhood import TwoHop, plain_walk
from sparklink.scores.predictor import Predictor, Rows, Selection, Settings
from sparklink.temporal.germ import Germ
from sparklink.temporal.partition import louvain


def communities_of(network: Network, seed: int) -> Array:
    """By rank. Directions and weights play no part."""
    key = ("louvain", network.scored_layer, seed)
    return network.once(key, lambda: louvain(network.adjacency.both.unweighted, seed))


class SameCommunity(Predictor):
    """1 for two nodes of one community, and otherwise 0."""

    def __init__(self, network: Network, settings: Settings) -> None:
        super().__init__(network)
        self.community, count = communities_of(network, settings.seed), len(self.node)
        self.members = build_csr(count, self.community, np.arange(count))
        self.standing_steps = int(self.members.lengths @ self.members.lengths) // count + 1

    def score_ranks(self, src: Array, dst: Array) -> Array:
        return np.asarray(self.community[src] == self.community[dst], np.float64)

    def rows(self, sources: Array) -> Iterator[Rows]:
        return self._best_connected(sources, len(self.node))

    def select(self, sources: Array, selection: Selection) -> int:
        # All members tie and the higher degree wins, so the rest of a community need not be read.
        most = len(selection.heap.score)
        if selection.pooled:  # Nor need a target that the best pairs so far already outrank.
            return sum(
                self.select_from(
                    self._best_connected(some, most, _weakest_target(selection)), selection
                )
                for some in np.array_split(sources, len(sources) // 1000 + 1)
            )
        return self.select_from(self._best_connected(sources, most), selection)

    def _best_connected(self, sources: Array, most: int, lowest: int = 0) -> Iterator[Rows]:
        fill = partial(_fill_rows, self.members, self.community, self.known, most, lowest)
        return self.rows_filled_by(fill, sources)


def _weakest_target(selection: Selection) -> int:
    return int(selection.heap.tie[0] >> 32) if selection.heap.score[0] else 0


@lean
def _fill_rows(
    members: Csr,
    community: Array,
    known: Csr,
    most: int,
    lowest: int,
    sources: Array,
    ptr: Array,
    node: Array,
    score: Array,
) -> int:
    written = 0
    for row, source in enumerate(sources):
        if written + len(community) > len(node):
            return row
        own = community[source]
        for at in range(members.ptr[own + 1] - 1, members.ptr[own] - 1, -1):
            target = members.node[at]
            if written - ptr[row] == most or target < lowest:
                break
            node[written], score[written] = target, 1.0
            written += target != source and find(known, source, target) < 0
        ptr[row + 1] = written
    return len(sources)


def community_resource_allocation(network: Network, settings: Settings) -> Predictor:
    """Σ 1 / k(z) over common neighbours in the ends' own community (Soundarajan and Hopcroft)."""
    adjacency, community = network.adjacency, communities_of(network, settings.seed)
    out, into = (
        links.keep(community[links.rows] == community[links.node])
        for links in (adjacency.out, adjacency.into)
    )
    damping = np.maximum(adjacency.both.totals(), 1)
    return TwoHop(network, plain_walk(out, out, into, network.known, damping))


SCORES: dict[str, Factory] = {
    "same_community": SameCommunity,
    "community_resource_allocation": community_resource_allocation,
    "germ": Germ,
}
