"""The published formula for a new link's weight, from the weights of its ends' best links."""

from typing import NamedTuple

import numpy as np

from sparklink.engine.jit import Array
from sparklink.index.events import Events
from sparklink.index.graph_view import GraphView, ViewOptions
from sparklink.index.pair_keys import split_keys
from sparklink.index.sorted_arrays import run_starts
from sparklink.multiplex.layers import layers_of, ratio
from sparklink.scores.predictor import ScoreParameters
from sparklink.scores.ranking import score_nodes
from sparklink.scores.registry import SCORES


class LinkWeights(NamedTuple):
    """Links as sorted pair keys, with the summed weight of each link's events."""

    keys: Array
    weights: Array


def link_weights(events: Events, view_options: ViewOptions) -> LinkWeights:
    """Return the target layer's links and their weights."""
    target_events = events.of_layer(view_options.layer)
    keys, link_of_event = np.unique(target_events.keys(view_options.directed), return_inverse=True)
    return LinkWeights(keys, np.bincount(link_of_event, target_events.weights(), len(keys)))


class WeightFormula:
    """Predicts the weight W of a new link between the nodes X and Y.

        W_XY = ½ [(1 + ρ S_XY / S_AX) W_AX + (1 + ρ S_XY / S_BY) W_BY]

    S is the score `nlflp`, and A and B are the best-scoring neighbours of X and Y in the target
    layer. ρ compares the target's size with that of the other layers. A quotient is 0 where its
    divisor is, and an end with no link brings the layer's median weight.
    """

    def __init__(self, graph: GraphView, parameters: ScoreParameters) -> None:
        self.predictor = SCORES["nlflp"].factory(graph, parameters)
        self.rho = _size_ratio(graph)
        keys, weights = link_weights(graph.events, graph.options)
        src, dst = split_keys(keys)
        scores = score_nodes(self.predictor, src, dst)

        # List each link from both ends, and take each node's best: by score, and then by weight.
        ends = np.concatenate([src, dst])
        end_scores = np.tile(scores, 2)
        end_weights = np.tile(weights, 2)
        order = np.lexsort((-end_weights, -end_scores, ends))
        best = order[run_starts(ends[order])]

        median_weight = float(np.median(weights)) if len(weights) else 0.0
        self.best_score = np.zeros(graph.events.node_count)
        self.best_weight = np.full(graph.events.node_count, median_weight)
        self.best_score[ends[best]] = end_scores[best]
        self.best_weight[ends[best]] = end_weights[best]

    def __call__(self, src: Array, dst: Array) -> Array:
        """Return the predicted weight of each pair of nodes."""
        scores = score_nodes(self.predictor, src, dst)
        return np.asarray((self._estimate(src, scores) + self._estimate(dst, scores)) / 2)

    def _estimate(self, ends: Array, scores: Array) -> Array:
        """Return the formula's term for one end of each pair, given the pairs' scores."""
        factor = 1 + self.rho * ratio(scores, self.best_score[ends])
        return np.asarray(factor * self.best_weight[ends])


def _size_ratio(graph: GraphView) -> float:
    """Return ρ, the smaller over the larger of the target's links and all other layers' links."""
    layers = layers_of(graph)
    target = layers.names.index(str(graph.options.layer))
    target_links = int(layers.link_counts[target])
    other_links = int(layers.link_counts.sum()) - target_links
    return min(target_links, other_links) / max(target_links, other_links, 1)
