"""The layers of a graph, and how much each says about a target layer."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparklink.algorithms.betweenness import betweenness
from sparklink.engine.jit import Array
from sparklink.index.csr import Csr
from sparklink.index.graph_view import GraphView, ViewOptions
from sparklink.index.sorted_arrays import run_starts

# Betweenness is estimated from sampled sources, the pivots. Unless `pivots` is given, there are as
# many as read this number of entries in all, and at least MIN_PIVOTS.
BETWEENNESS_STEPS = 100_000_000
MIN_PIVOTS = 16


class CentralitySimilarity(NamedTuple):
    """For each layer, 1 − the mean difference from the target in the nodes' betweenness."""

    plain: Array  # as published, which is almost 1 on any large graph
    scaled: Array  # with each layer's highest betweenness at 1, over nodes that have any in either


def ratio(numerator: Array, denominator: Array) -> Array:
    """Return the quotients, with 0 where the denominator is 0."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.inf))


def default_pivot_count(link_counts: Array) -> int:
    """Return how many pivots to sample in each layer, given the layers' numbers of links."""
    entry_count = 2 * int(link_counts.sum())
    return max(BETWEENNESS_STEPS // max(entry_count, 1), MIN_PIVOTS)


def layers_of(graph: GraphView) -> "Layers":
    """Return the graph's layers, which are built once."""
    return graph.cached("layers", lambda: Layers(graph))


class Layers:
    """A graph's layers as undirected graphs, which all use the vertices of the merged graph.

    A layer, the target included, is given by its position in `names`. A *pair number* is a link's
    position in `events.pairs`, the links of the merged graph.
    """

    def __init__(self, graph: GraphView) -> None:
        self.events = graph.events
        self.names = graph.events.layers
        self.adjacency = GraphView(graph.events, ViewOptions(), cache=graph.cache).adjacency
        self.pair_of_entry = graph.pair_of_entry
        self._betweenness_cache: dict[tuple[int, int], list[Array]] = {}

    @cached_property
    def pairs(self) -> list[Array]:
        """The rising pair numbers of each layer's links."""
        pair_of_event = self.events.repeat_per_event(np.arange(len(self.events.pairs.keys)))
        pairs = []
        for layer in range(len(self.names)):
            with_repeats = pair_of_event[self.events.layer == layer]
            pairs.append(with_repeats[run_starts(with_repeats)])
        return pairs

    @cached_property
    def links(self) -> list[Csr]:
        """The links of each layer, listed from both ends."""
        merged = self.adjacency.undirected
        return [
            merged.filter(self._pair_mask(layer)[self.pair_of_entry])
            for layer in range(len(self.names))
        ]

    @property
    def link_counts(self) -> Array:
        """The number of links in each layer."""
        return np.array([len(pairs) for pairs in self.pairs])

    def shared_with(self, target: int) -> list[Array]:
        """Return, for each layer, the pair numbers of the links that the target has too."""
        in_target = self._pair_mask(target)
        return [pairs[in_target[pairs]] for pairs in self.pairs]

    def overlap(self, target: int) -> Array:
        """Return the number of each layer's links that the target has too."""
        return np.array([len(shared) for shared in self.shared_with(target)])

    def likelihood(self, target: int) -> Array:
        """Return the share of each layer's links that the target has too."""
        return ratio(self.overlap(target), self.link_counts)

    def centrality_similarity(
        self, target: int, seed: int, pivots: int | None = None
    ) -> CentralitySimilarity:
        """Return how alike each layer and the target are in betweenness, or 0 if either is empty.

        Betweenness is estimated from `pivots` sampled sources.
        """
        by_layer = self._betweenness(seed, pivots)
        plain = np.zeros(len(self.names))
        scaled = np.zeros(len(self.names))
        for layer, values in enumerate(by_layer):
            if len(self.pairs[layer]) and len(self.pairs[target]):
                plain[layer] = 1 - np.abs(values - by_layer[target]).mean()
                scaled[layer] = _scaled_similarity(values, by_layer[target])
        return CentralitySimilarity(plain, scaled)

    def _pair_mask(self, layer: int) -> Array:
        """Return whether the layer has the link of each pair number."""
        mask = np.zeros(len(self.events.pairs.keys), bool)
        mask[self.pairs[layer]] = True
        return mask

    def _betweenness(self, seed: int, pivots: int | None) -> list[Array]:
        """Return the betweenness of the vertices in each layer, which is computed once."""
        pivots = pivots or default_pivot_count(self.link_counts)
        key = (pivots, seed)
        if key not in self._betweenness_cache:
            self._betweenness_cache[key] = [
                betweenness(links, pivots, seed) for links in self.links
            ]
        return self._betweenness_cache[key]


def _scaled_similarity(first: Array, second: Array) -> float:
    """Return `CentralitySimilarity.scaled` for two layers' betweenness, or 1 if neither has any."""
    in_either = np.flatnonzero(first + second)
    first_scaled = ratio(first[in_either], first.max())
    second_scaled = ratio(second[in_either], second.max())
    return float(1 - np.abs(first_scaled - second_scaled).sum() / max(len(in_either), 1))
