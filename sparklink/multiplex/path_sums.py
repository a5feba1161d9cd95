"""A multiplex score under the broadcast plan: its form, laid out for the two-hop kernels.

In `scores/two_hop/`, a *middle* is the common neighbour on a path of two hops, and a *bonus* is
added to a pair's score whatever its paths. To sum within layers, each vertex gets one middle for
each layer, numbered vertex · layers + layer. Each layer is then a *channel*, with a sum of its own.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sparklink.engine.jit import Array
from sparklink.errors import InputError
from sparklink.index.csr import NO_WEIGHTS, Csr, build_csr, empty_csr, transpose
from sparklink.index.graph_view import GraphView
from sparklink.multiplex.forms import HopWeight, MultiplexForm
from sparklink.multiplex.layers import layers_of
from sparklink.scores.forms import Damping
from sparklink.scores.predictor import Predictor, ScoreParameters
from sparklink.scores.two_hop.path_sums import PathSums
from sparklink.scores.two_hop.predictor import TwoHopPredictor
from sparklink.scores.two_hop.prepare import weighted_path_sums, with_root_weights

MAX_NODE_LAYERS = 400_000_000  # Each task keeps a sum for each node in each layer.


def multiplex_predictor(
    name: str, form: MultiplexForm, graph: GraphView, parameters: ScoreParameters
) -> Predictor:
    """Return the predictor of the score that has this name and form."""
    assert graph.options.layer is not None
    names = graph.events.layers
    node_count = graph.events.node_count
    if form.within_layers and node_count * len(names) > MAX_NODE_LAYERS:
        raise InputError(f"{name} takes up to {MAX_NODE_LAYERS:,} nodes times layers.")
    target = names.index(graph.options.layer)
    graph = graph.with_options(merged=True)
    layers = layers_of(graph)

    with ThreadPoolExecutor(1) as background:  # The hops are built while betweenness is measured.
        weights = background.submit(
            form.layer_weights,
            names,
            target,
            parameters,
            layers.likelihood(target),
            lambda: layers.centrality_similarity(target, parameters.seed).scaled,
        )
        if form.within_layers:
            paths = _within_layers(graph, form.within_layers, weights.result)
        elif form.across_layers:
            paths = _across_layers(graph, form.across_layers, weights.result())
        else:
            no_hops = empty_csr(node_count)
            undamped = np.ones(node_count)
            paths = weighted_path_sums(no_hops, no_hops, no_hops, graph.known_links, undamped)
    if form.counts_links:
        paths = paths._replace(bonus=_links_in_other_layers(graph, target, weights.result()))
    return TwoHopPredictor(graph, paths)


def _within_layers(
    graph: GraphView, damping_of: Damping, wait_for_weights: Callable[[], Array]
) -> PathSums:
    """Return the sums over each layer's own common neighbours, with a channel for each layer."""
    node_count = graph.events.node_count
    middle_count = node_count * len(graph.events.layers)
    undirected, outgoing, incoming = _hops_by_layer(graph)
    first_hop = with_root_weights(outgoing)
    second_hop_back = with_root_weights(incoming)
    second_hop = transpose(second_hop_back, middle_count)
    known_links = graph.known_links
    weights = wait_for_weights()

    hop_weights = undirected.weight if graph.options.weighted else None
    damping = damping_of(np.bincount(undirected.indices, hop_weights, middle_count), np)
    is_counted = (damping > 0) & (np.tile(weights, node_count) > 0)
    damping = np.where(is_counted, damping, np.inf)
    paths = weighted_path_sums(first_hop, second_hop, second_hop_back, known_links, damping)
    return paths._replace(channel_weights=weights)


def _across_layers(graph: GraphView, hop_weight: HopWeight, weights: Array) -> PathSums:
    """Return the sums over the common neighbours of all layers together."""
    node_count = graph.events.node_count
    rows, columns, values = [], [], []
    for links, weight in zip(layers_of(graph).links, weights, strict=True):
        mean_degree = len(links.indices) / node_count
        degree = links.row_lengths[links.indices]
        is_counted = (degree > 1) & (weight > 0)
        rows.append(links.entry_rows[is_counted])
        columns.append(links.indices[is_counted])
        values.append(hop_weight(weight, mean_degree, degree[is_counted], np))
    hops = build_csr(node_count, *map(np.concatenate, (rows, columns, values)))
    undamped = np.ones(node_count)
    return weighted_path_sums(hops, transpose(hops, node_count), hops, graph.known_links, undamped)


def _hops_by_layer(graph: GraphView) -> tuple[Csr, Csr, Csr]:
    """Return the undirected, outgoing and incoming links, with a middle for each layer's vertex."""
    events = graph.events
    src = graph.adjacency.vertex_of_node[events.src]
    dst = graph.adjacency.vertex_of_node[events.dst]
    weight = events.weights(graph.options.half_life) if graph.options.weighted else NO_WEIGHTS
    src_middle = src * len(events.layers) + events.layer
    dst_middle = dst * len(events.layers) + events.layer
    undirected = build_csr(
        events.node_count,
        np.append(src, dst),
        np.append(dst_middle, src_middle),
        np.tile(weight, 2),
    )
    if not graph.options.directed:
        return undirected, undirected, undirected
    outgoing = build_csr(events.node_count, src, dst_middle, weight)
    incoming = build_csr(events.node_count, dst, src_middle, weight)
    return undirected, outgoing, incoming


def _links_in_other_layers(graph: GraphView, target: int, weights: Array) -> Csr:
    """Return, for each pair, the summed weights of the layers but the target that link it."""
    events = graph.events
    pair_count = len(events.pairs.keys)
    weights = weights.copy()
    weights[target] = 0
    if graph.options.directed:
        assert events.layer is not None
        # A link counts once for each layer, however many events it has there.
        # An arc is a link in one direction, which its lowest bit gives.
        arc = 2 * events.repeat_per_event(np.arange(pair_count)) + (events.src > events.dst)
        _, first_events = np.unique(arc * len(weights) + events.layer, return_index=True)
        distinct = events.take(first_events)
        return graph.adjacency.to_csr(
            distinct.src, distinct.dst, directed=True, weight=weights[distinct.layer]
        )
    layers = layers_of(graph)
    totals = np.zeros(pair_count)
    for pairs, weight in zip(layers.pairs, weights, strict=True):
        totals[pairs] += weight
    links = layers.adjacency.undirected._replace(weight=totals[layers.pair_of_entry])
    return links.filter(links.weight > 0)
