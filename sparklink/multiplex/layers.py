"""The layers of a network, and how much each says about another."""

from functools import cached_property

import numpy as np

from sparklink.adjacency.csr import Csr
from sparklink.adjacency.network import Network, View
from sparklink.multiplex.betweenness import betweenness
from sparklink.runtime.jit import Array

PIVOT_STEPS = 100_000_000
LEAST_PIVOTS = 16


def ratio(top: Array, bottom: Array) -> Array:
    """Zero where the divisor is."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))


def layers_of(network: Network) -> "Layers":
    return network.once("layers", lambda: Layers(network))


class Layers:
    """Undirected layers over one ranking of the nodes, that of the merged graph."""

    def __init__(self, network: Network) -> None:
        self.events, self.names = network.events, network.events.layers
        self.adjacency = Network(network.events, View(), built=network.built).adjacency
        self.pair_of_entry = network.pair_of_entry
        self._centrality: dict[tuple[int, int], list[Array]] = {}

    @cached_property
    def pairs(self) -> list[Array]:
        """For each layer, the numbers of its pairs among those of the merged graph."""
        number = self.events.per_row(np.arange(len(self.events.pairs[0])))
        rows = (number[self.events.layer == layer] for layer in range(len(self.names)))
        return [own[np.diff(own, prepend=-1) > 0] for own in rows]

    @cached_property
    def links(self) -> list[Csr]:
        return [
            self.adjacency.both.keep(self._has(layer)[self.pair_of_entry])
            for layer in range(len(self.names))
        ]

    def _has(self, layer: int) -> Array:
        has = np.zeros(len(self.events.pairs[0]), bool)
        has[self.pairs[layer]] = True
        return has

    def shared_with(self, target: int) -> list[Array]:
        """For each layer, the numbers of the pairs that it shares with the target."""
        in_target = self._has(target)
        return [own[in_target[own]] for own in self.pairs]

    def overlap(self, target: int) -> Array:
        return np.array([len(shared) for shared in self.shared_with(target)])

    def likelihood(self, target: int) -> Array:
        """The share of each layer's links that the target has too."""
        return ratio(self.overlap(target), np.array([len(own) for own in self.pairs]))

    def centrality_similarity(
        self, target: int, seed: int, pivots: int | None = None
    ) -> tuple[Array, Array]:
        """1 - the mean difference in betweenness: as published, and with each maximum at 1."""
        pivots = pivots or max(PIVOT_STEPS // max(2 * sum(map(len, self.pairs)), 1), LEAST_PIVOTS)
        if (pivots, seed) not in self._centrality:
            self._centrality[pivots, seed] = [betweenness(own, pivots, seed) for own in self.links]
        central = self._centrality[pivots, seed]
        plain, scaled = np.zeros((2, len(central)))
        for layer, own in enumerate(central):
            if len(self.pairs[layer]) and len(self.pairs[target]):
                plain[layer] = 1 - np.abs(own - central[target]).mean()
                either = np.flatnonzero(own + central[target])
                one, other = (ratio(b[either], b.max()) for b in (own, central[target]))
                # Layers in which nobody lies between others agree on that.
                scaled[layer] = 1 - np.abs(one - other).sum() / max(len(either), 1)
        return plain, scaled
