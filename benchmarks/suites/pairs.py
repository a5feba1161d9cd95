"""Given pairs and rooted PageRank on DBLP, against NetworKit and igraph.

Peers get their graph and numbered pairs in memory for free. sparklink goes from the stored graph
and a Parquet file of names to Parquet. A peer that is too slow is timed on a sample and scaled.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import igraph
import networkit as nk
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import sparklink
from benchmarks.harness import Inputs, Timing, compare, timed
from sparklink.adjacency.csr import split_keys

PAIRS, SOURCES = 1_000_000, 1000
FOUR = {
    "common_neighbors": nk.linkprediction.CommonNeighborsIndex,
    "jaccard": nk.linkprediction.JaccardIndex,
    "adamic_adar": nk.linkprediction.AdamicAdarIndex,
    "resource_allocation": nk.linkprediction.ResourceAllocationIndex,
}


def scaled(work: Callable[[Any], Any], items: list, sample: int) -> Timing:
    return Timing(timed(partial(work, items[:sample])).seconds * len(items) / sample)


def run(inputs: Inputs) -> None:
    index, rng = inputs.index("dblp"), np.random.default_rng(0)
    names, (low, high) = index.names, split_keys(index.events.pairs[0])
    # The ends of two random links: active authors come up as often as they do in real queries.
    src, dst = rng.choice(np.append(low, high), (2, PAIRS))
    pairs, file = list(zip(src.tolist(), dst.tolist(), strict=True)), inputs.work / "pairs.parquet"
    pq.write_table(pa.table({"src": names.take(src), "dst": names.take(dst)}), file)
    score = partial(sparklink.score, inputs.stored("dblp"), file, inputs.out(), overwrite=True)
    graph = nk.Graph(len(names))
    graph.addEdges((low.astype(np.uint64), high.astype(np.uint64)))
    peer = igraph.Graph(len(names), np.column_stack([low, high]))

    theirs = timed(lambda: [kind(graph).runOn(pairs) for kind in FOUR.values()])
    compare(
        "1M pairs, four scores", timed(partial(score, score=list(FOUR)), 2), "NetworKit", theirs
    )
    theirs = scaled(nk.linkprediction.KatzIndex(graph, 4, 0.005).runOn, pairs, 100)
    compare("1M pairs, Katz of length 4", timed(partial(score, score="katz")), "NetworKit", theirs)
    ours = timed(partial(score, score="graph_distance"))

    def by_networkit(sample: list) -> None:
        # A new search for each pair: one that is reused gives wrong distances.
        for source, target in sample:
            nk.distance.BidirectionalBFS(graph, source, target, False).run()

    compare("1M pairs, distance", ours, "NetworKit", scaled(by_networkit, pairs, 20_000))
    theirs = scaled(lambda sample: [peer.distances(*pair) for pair in sample], pairs, 20)
    compare("1M pairs, distance", ours, "igraph", theirs)
    _pagerank(inputs, names, peer, rng.choice(np.unique(low), SOURCES, replace=False).tolist())


def _pagerank(inputs: Inputs, names: pa.Array, peer: igraph.Graph, sources: list[int]) -> None:
    file, degree, exact = inputs.work / "sources.parquet", np.array(peer.degree()), {}
    pq.write_table(pa.table({"id": names.take(sources)}), file)
    recommend = partial(sparklink.recommend, inputs.stored("dblp"), inputs.out(), overwrite=True)
    ours = timed(partial(recommend, score="rooted_pagerank", sources=file))

    def by_igraph(sample: list[int]) -> None:
        exact.update({s: peer.personalized_pagerank(reset_vertices=s) for s in sample})

    theirs = scaled(by_igraph, sources, 20)
    compare("Rooted PageRank, top 10 of 1,000 sources", ours, "igraph", theirs)
    found, hits, wanted = pq.read_table(inputs.out()).to_pandas(), 0, 0
    for source, forward in exact.items():
        both = np.array(forward) * (1 + degree[source] / np.maximum(degree, 1))
        both[[source, *peer.neighbors(source)]] = 0
        tenth = max(np.sort(both)[-10], 1e-12)
        # A node that ties with the tenth is as right as the tenth.
        right = set(names.take(np.flatnonzero(both >= tenth * (1 - 1e-6))).to_pylist())
        hits += found[found["src"] == names[source].as_py()]["dst"].isin(right).sum()
        wanted += min(len(right), 10)
    print(f"Share of igraph's top 10 found: {hits / wanted:.1%} of {wanted}")
