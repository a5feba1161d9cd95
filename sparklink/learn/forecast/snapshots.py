"""One window's graph: its centralities and its communities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparklink.adjacency.csr import Csr, split_keys
from sparklink.adjacency.events import Events
from sparklink.adjacency.network import Network
from sparklink.learn.node_features import count_triangles
from sparklink.multiplex.betweenness import node_and_link_betweenness
from sparklink.runtime.jit import Array
from sparklink.temporal.communities import METHODS, describe

CENTRALITIES = ("degree", "pagerank", "betweenness")
PIVOTS = (16, 200)
PIVOT_STEPS = 2_000_000
DAMPING = 0.85
PAGERANK_ROUNDS = 30  # leave an error of under 1% in all


class Snapshot(NamedTuple):
    """Over its own nodes only, so that no other window can change it."""

    nodes: Array  # their numbers in the whole graph
    centrality: Array  # a column for each of CENTRALITIES
    link_betweenness: Array  # of each pair, in the order of their keys
    covers: dict[str, tuple[Csr, Array]]  # by method: nodes' communities, and what those are like


def measure_snapshot(pairs: Array, methods: Sequence[str], seed: int) -> Snapshot:
    """`pairs` are sorted keys, and there is at least one."""
    low, high = split_keys(pairs)
    events = Events(int(high.max()) + 1, low, high)
    seen = events.seen_nodes()
    network = Network(events.among(seen))
    links = network.adjacency.both
    degree, pivots = links.lengths, int(np.clip(PIVOT_STEPS // len(pairs), *PIVOTS))
    through, along = node_and_link_betweenness(links, pivots, seed)
    clustering = 2 * count_triangles(links) / np.maximum(degree * (degree - 1), 1)
    covers = {method: METHODS[method](links, seed) for method in methods}
    return Snapshot(
        np.flatnonzero(seen)[network.adjacency.node],
        np.column_stack([degree, _pagerank(links), through]).astype(np.float32),
        np.bincount(network.pair_of_entry, along).astype(np.float32),
        {method: (cover, describe(links, cover, clustering)) for method, cover in covers.items()},
    )


def _pagerank(links: Csr) -> Array:
    """Scaled to a mean of 1, so that snapshots of any size compare."""
    degree, rank = links.lengths, np.ones(len(links.ptr) - 1)
    for _ in range(PAGERANK_ROUNDS):
        rank = 1 - DAMPING + DAMPING * np.add.reduceat((rank / degree)[links.node], links.ptr[:-1])
    return rank
