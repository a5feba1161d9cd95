"""`nlflp` and `layers` on the Twitter-sized graph, and betweenness against NetworKit."""

from functools import partial

import networkit as nk
import numpy as np

import sparklink
from benchmarks.harness import Inputs, compare, relate, timed, timed_command
from sparklink.adjacency.network import View
from sparklink.multiplex.betweenness import betweenness
from sparklink.multiplex.layers import LEAST_PIVOTS, layers_of


def run(inputs: Inputs) -> None:
    graph, out = inputs.stored("twitter"), inputs.out()
    recommend = partial(sparklink.recommend, graph, out, overwrite=True)
    base = timed(partial(recommend, score="resource_allocation"), repeats=2)
    for layer in ("RE", "RT"):
        relate(
            f"nlflp for {layer}",
            timed(partial(recommend, score="nlflp", layer=layer)),
            "resource_allocation",
            base,
        )
    relate(
        "layers",
        timed(partial(sparklink.layers, graph, out, overwrite=True)),
        "resource_allocation",
        base,
    )
    print(
        "The whole command:",
        timed_command("recommend", graph, "--layer", "RE", "--score", "nlflp", "--out", out),
    )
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
