"""The limits of large graphs, on a graph whose hubs exceed every one of them."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from sparklink.features import limits
from sparklink.features.candidates.scratch import new_scratch
from sparklink.features.candidates.walks import walk_two_hops
from sparklink.features.featurizer import Featurizer
from sparklink.features.limits import LARGE_GRAPH_LIMITS as LIMITS
from sparklink.features.spec import make_feature_spec
from sparklink.index.graph_view import GraphView, ViewOptions
from tests.oracles import hub_events, matrix

NODES = 500
EVENTS = hub_events(0, nodes=NODES, rows=8000, weights=None)  # Random weights leave no ties.
LINKED = matrix(EVENTS) > 0
IS_NEW = ~LINKED & ~np.eye(NODES, dtype=bool)
SPEC = replace(make_feature_spec(EVENTS, ViewOptions(), "-rooted_pagerank", 0), limits=LIMITS)


def largest(values, count):
    """Return which are the largest positive values of each row."""
    rank = np.argsort(np.argsort(-values, axis=1), axis=1)
    return (rank < count) & (values > 0)


def highest_neighbors(count):
    """Return which are each node's neighbours of highest degree, with ties to the lower id."""
    priority = LINKED.sum(1) - np.arange(NODES) / NODES
    return largest(LINKED * priority, count)


@pytest.fixture(scope="module")
def dense():
    """The walks from every node, each cut off as the limits say."""
    weight = matrix(EVENTS, weight=EVENTS.weights(SPEC.half_life)) / SPEC.weight_unit
    strength = weight.sum(1).clip(1e-12)
    step = weight / strength[:, None]
    root_share = np.sqrt(weight / strength)
    second_hop = highest_neighbors(LIMITS.neighbor_entries)
    elsewhere = ~np.eye(NODES, dtype=bool)
    walk_2 = step @ (step * second_hop) * elsewhere
    from_pivots = walk_2 * largest(walk_2, LIMITS.pivots)
    return SimpleNamespace(
        strength=strength,
        step=step,
        root_share=root_share,
        exact_affinity=root_share @ np.sqrt(weight),
        affinity=root_share @ (np.sqrt(weight) * second_hop) * elsewhere,
        walk_2=walk_2,
        walk_3=from_pivots @ (step * highest_neighbors(LIMITS.pivot_entries)),
    )


def test_the_graph_exceeds_the_limits():
    assert (LINKED.sum(1) > LIMITS.neighbor_entries).sum() >= 2


def test_features_match_walks_that_are_cut_off_at_the_limits(dense):
    last_hop = highest_neighbors(LIMITS.target_entries)
    walk_3 = dense.walk_2 @ (dense.step * last_hop.T)

    def row_values(reduce, values):
        return reduce(values * IS_NEW, axis=1, keepdims=True) + 1e-20

    expected = {
        "common_neighbors": 1.0 * LINKED @ LINKED,
        "resource_allocation": LINKED / LINKED.sum(1).clip(1) @ LINKED,
        "affinity": dense.exact_affinity,
        "walk_2": dense.step @ dense.step,
        "walk_3": walk_3,
        "walk_4": dense.walk_3 @ (dense.step * last_hop.T),
        "affinity_3": dense.affinity @ (dense.root_share * last_hop).T,
        "reached_neighbors": np.sign(dense.affinity) @ last_hop.T / last_hop.sum(1).clip(1),
        "affinity_to_best": dense.exact_affinity / row_values(np.max, dense.affinity),
        "affinity_to_total": dense.exact_affinity / row_values(np.sum, dense.affinity),
        "walk_3_to_best": walk_3 / row_values(np.max, dense.walk_3),
        "two_hop_nodes": np.sign(dense.affinity) @ np.ones((NODES, NODES)),
    }
    src, dst = np.nonzero(IS_NEW)
    table = Featurizer(GraphView(EVENTS), SPEC).of_nodes(src, dst)
    for name, values in expected.items():
        actual = table[:, SPEC.names.index(name)]
        assert np.allclose(actual, values[src, dst], rtol=1e-4, atol=1e-12), name


@pytest.mark.parametrize(("k", "two_hop_count"), [(10, LIMITS.two_hop_candidates), (40, 80)])
def test_candidates_are_the_best_of_each_kind(dense, k, two_hop_count):
    two_hop = largest(dense.affinity * IS_NEW, two_hop_count)
    three_hop = largest(dense.walk_3 * (IS_NEW & ~two_hop), LIMITS.three_hop_candidates)
    popular = largest(dense.strength[None, :], LIMITS.popular_candidates) & IS_NEW

    graph = GraphView(EVENTS)
    node_of_vertex = graph.adjacency.node_of_vertex
    actual = np.zeros((NODES, NODES), int)
    for _, pairs in Featurizer(graph, SPEC, k).candidates(np.arange(NODES, dtype=np.int32)):
        np.add.at(actual, (node_of_vertex[pairs.src], node_of_vertex[pairs.dst]), 1)
    assert np.array_equal(actual, two_hop | three_hop | popular)


def test_one_link_too_many_switches_the_limits_and_the_default_set(monkeypatch):
    def spec_if_small_means(link_count):
        monkeypatch.setattr(limits, "MAX_SMALL_GRAPH_LINKS", link_count)
        return make_feature_spec(EVENTS, ViewOptions(), (), 0)

    small = spec_if_small_means(LINKED.sum() // 2)
    large = spec_if_small_means(LINKED.sum() // 2 - 1)
    assert small.limits == limits.SMALL_GRAPH_LIMITS
    assert large.limits == LIMITS
    assert small.names == (*large.names, "rooted_pagerank")


def test_a_position_in_a_row_too_long_for_float32_is_exact():
    arrays = Featurizer(GraphView(EVENTS), SPEC).arrays
    length = 2**24 + 1
    # Only the last vertex has a row. It repeats vertex 0, which spares memory, and ends with 1.
    indptr = np.zeros_like(arrays.links.indptr)
    indptr[-1] = length
    indices = np.zeros(length, arrays.links.indices.dtype)
    indices[-1] = 1
    arrays = arrays._replace(
        links=arrays.links._replace(indptr=indptr, indices=indices),
        entry_values=np.zeros((length, arrays.entry_values.shape[1]), np.float32),
    )
    scratch = new_scratch(arrays)
    walk_two_hops(arrays, NODES - 1, scratch)
    assert int(scratch.neighbor_position[1]) == length
