"""The published formula for a new link's weight, from the weights of its ends' best links."""

import numpy as np

from sparklink.adjacency.csr import run_starts, split_keys
from sparklink.adjacency.events import Events
from sparklink.adjacency.network import Network, View
from sparklink.multiplex.layers import layers_of, ratio
from sparklink.multiplex.scores import nlflp
from sparklink.runtime.jit import Array
from sparklink.scores.predictor import Settings


def link_weights(events: Events, view: View) -> tuple[Array, Array]:
    """The target layer's links as sorted keys, and their summed weights."""
    own = events.of_layer(view.layer)
    keys, link = np.unique(own.keys(view.directed), return_inverse=True)
    return keys, np.bincount(link, own.weights(), len(keys))


class WeightFormula:
    """W_XY = ½ [(1 + ρ S_XY / S_AX) W_AX + (1 + ρ S_XY / S_BY) W_BY], with S from `nlflp`."""

    def __init__(self, network: Network, settings: Settings) -> None:
        events, self.scores = network.events, nlflp(network, settings)
        keys, weight = link_weights(events, network.view)
        self.median = float(np.median(weight)) if len(weight) else 0.0
        sizes = [len(pairs) for pairs in layers_of(network).pairs]
        own = sizes[events.layers.index(str(network.view.layer))]
        self.rho = min(own, sum(sizes) - own) / max(own, sum(sizes) - own, 1)
        node = np.concatenate(split_keys(keys))
        score, weight = np.tile(self.scores.score(*split_keys(keys)), 2), np.tile(weight, 2)
        order = np.lexsort((-weight, -score, node))  # Of links that score alike, the heavier.
        best = order[run_starts(node[order])]
        self.best_score, self.best_weight = (
            np.zeros(events.node_count),
            np.full(events.node_count, self.median),
        )
        self.best_score[node[best]], self.best_weight[node[best]] = score[best], weight[best]

    def __call__(self, src: Array, dst: Array) -> Array:
        score = self.scores.score(src, dst)
        one, other = (
            (1 + self.rho * ratio(score, self.best_score[end])) * self.best_weight[end]
            for end in (src, dst)
        )
        return np.asarray((one + other) / 2)
