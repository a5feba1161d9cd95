"""Scores that predict one layer's links from all layers. They run on the two-hop kernels."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sparklink.adjacency.csr import NO_WEIGHTS, Csr, build_csr, empty_csr, transpose
from sparklink.adjacency.network import Network
from sparklink.errors import InputError, check_choice
from sparklink.multiplex.layers import layers_of
from sparklink.runtime.jit import Array
from sparklink.scores.catalog import Factory
from sparklink.scores.neighborhood import TwoHop, plain_walk
from sparklink.scores.predictor import Predictor, Settings

MOST_NODE_LAYERS = 400_000_000  # Each task keeps a sum for each node in each layer.


def layer_likelihood(network: Network, settings: Settings) -> Predictor:
    """Σ w_l · [the pair is linked in layer l], over the other layers."""
    network, target = _across_layers(network, "layer_likelihood")
    count = network.events.node_count
    no_paths = empty_csr(count)
    walk = plain_walk(no_paths, no_paths, no_paths, network.known, np.ones(count))
    return TwoHop(
        network, walk._replace(bonus=_linked(network, target, _weights(network, target, settings)))
    )


def nlflp(network: Network, settings: Settings) -> Predictor:
    """p_t + Σ w_l · S_l · ([linked in l] + p_l), where p = x / (1 + x) of resource allocation."""
    network, target = _across_layers(network, "nlflp")
    events, view, rank = network.events, network.view, network.adjacency.rank
    count, channels = events.node_count, len(events.layers)
    if count * channels > MOST_NODE_LAYERS:
        raise InputError(f"nlflp takes up to {MOST_NODE_LAYERS:,} nodes times layers.")
    src, dst = rank[events.src], rank[events.dst]
    weight = events.weights(view.half_life) if view.weighted else NO_WEIGHTS
    assert events.layer is not None

    def to_middles(ends: list[Array], others: list[Array]) -> Csr:
        middles = [other * channels + events.layer for other in others]
        return build_csr(
            count, np.concatenate(ends), np.concatenate(middles), np.tile(weight, len(ends))
        )

    with ThreadPoolExecutor(1) as beside:  # The rows are built while betweenness is measured.
        similarity = beside.submit(layers_of(network).centrality_similarity, target, settings.seed)
        left = back = both = to_middles([src, dst], [dst, src])
        if view.directed:
            left, back = to_middles([src], [dst]), to_middles([dst], [src])
        left, back = (rows._replace(weight=np.sqrt(rows.weight)) for rows in (left, back))
        right, known = transpose(back, count * channels), network.known
    mix = _weights(network, target, settings) * similarity.result()[1]
    mix[target] = 1
    sizes = np.bincount(both.node, both.weight if view.weighted else None, count * channels)
    damping = np.where((sizes > 0) & (np.tile(mix, count) > 0), sizes, np.inf)
    walk = plain_walk(left, right, back, known, damping)
    return TwoHop(network, walk._replace(mix=mix, bonus=_linked(network, target, mix)))


def multiplex_adamic_adar(network: Network, settings: Settings) -> Predictor:
    """Σ_z B[u, z] · B[v, z], with B[u, z] = Σ η_l A_l[u, z] / √(⟨k⟩_l ln k_l(z))."""
    network, target = _across_layers(network, "multiplex_adamic_adar")
    if network.view.directed:
        raise InputError("multiplex_adamic_adar needs undirected links.")
    count, parts = network.events.node_count, []
    for links, eta in zip(
        layers_of(network).links, _weights(network, target, settings), strict=True
    ):
        degree = links.lengths[links.node]
        kept = (degree > 1) & (eta > 0)
        values = eta / np.sqrt(len(links.node) / count * np.log(degree[kept]))
        parts.append((links.rows[kept], links.node[kept], values))
    rows = build_csr(count, *map(np.concatenate, zip(*parts, strict=True)))
    return TwoHop(
        network, plain_walk(rows, transpose(rows, count), rows, network.known, np.ones(count))
    )


SCORES: dict[str, Factory] = {
    score.__name__: score for score in (layer_likelihood, nlflp, multiplex_adamic_adar)
}


def _across_layers(network: Network, name: str) -> tuple[Network, int]:
    layers = network.events.layers
    if network.view.layer is None:
        choice = f"Choose from: {', '.join(layers)}." if layers else "This graph has no layers."
        raise InputError(f"{name} needs a --layer to predict. {choice}")
    return network.seen_as(merged=True), layers.index(network.view.layer)


def _weights(network: Network, target: int, settings: Settings) -> Array:
    """Each layer's likelihood, unless the user has set its weight."""
    weights, names = layers_of(network).likelihood(target), network.events.layers
    weights[target] = 1
    for name, weight in settings.layer_weights:
        weights[names.index(check_choice("layer", name, names))] = weight
    return weights


def _linked(network: Network, target: int, weights: Array) -> Csr:
    """For each pair, the summed weights of the other layers that link it."""
    events, others = network.events, weights * (np.arange(len(weights)) != target)
    layers, totals = layers_of(network), np.zeros(len(events.pairs[0]))
    if network.view.directed:
        assert events.layer is not None
        arcs = 2 * events.per_row(np.arange(len(totals))) + (events.src > events.dst)
        once = events.take(np.unique(arcs * len(weights) + events.layer, return_index=True)[1])
        return network.adjacency.links(once.src, once.dst, True, others[once.layer])
    for pairs, weight in zip(layers.pairs, others, strict=True):
        totals[pairs] += weight
    linked = layers.adjacency.both._replace(weight=totals[layers.pair_of_entry])
    return linked.keep(linked.weight > 0)
