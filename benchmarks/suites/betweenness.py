"""Betweenness of the Twitter-sized graph's largest layer, against NetworKit."""

from functools import partial

import networkit as nk
import numpy as np

from benchmarks.harness import Inputs, compare, timed
from sparklink.adjacency.network import View
from sparklink.multiplex.betweenness import betweenness
from sparklink.multiplex.layers import LEAST_PIVOTS, layers_of


def run(inputs: Inputs) -> None:
    stack = layers_of(inputs.index("twitter").network(View()))
    links = stack.links[stack.names.index("RT")]
    # Only linked nodes, so that the peer's pivots do as much as ours.
    once, first = links.rows < links.node, np.flatnonzero(links.lengths)
    peer = nk.Graph(len(first))
    peer.addEdges(
        tuple(
            np.searchsorted(first, end[once]).astype(np.uint64) for end in (links.rows, links.node)
        )
    )
    theirs = timed(nk.centrality.EstimateBetweenness(peer, LEAST_PIVOTS, True, True).run)
    compare(
        "Betweenness of RT",
        timed(partial(betweenness, links, LEAST_PIVOTS, 0)),
        "NetworKit",
        theirs,
    )
