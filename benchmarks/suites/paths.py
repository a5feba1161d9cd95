"""Path scores for every node of both large graphs, and how close the approximate rankings are."""

import time

import numpy as np

from benchmarks.harness import Inputs
from sparklink.adjacency.csr import pair_keys
from sparklink.adjacency.network import View
from sparklink.scores.catalog import SCORES
from sparklink.scores.predictor import Settings

PATH_SCORES = ("graph_distance", "local_path", "katz", "rooted_pagerank", "hitting_time", "simrank")


def run(inputs: Inputs) -> None:
    for graph in ("dblp", "twitter"):
        index = inputs.index(graph)
        network, count = index.network(View()), len(index.names)
        sample = np.random.default_rng(0).choice(count, 5000, replace=False)
        for name in PATH_SCORES:
            default = SCORES[name](network, Settings(workload=count))
            found, started = default.top(sample[:100], 10), time.perf_counter()
            default.top(sample, 10)
            seconds = (time.perf_counter() - started) * count / len(sample)
            # Sums of scores, because ties make the lists themselves differ for no reason.
            close = SCORES[name](network, Settings(steps=3_000_000))
            best = close.top(sample[:100], 10)
            kept = (
                (close.score(*found[:2]) - close.floor).sum() / (best.score - close.floor).sum()
                if default.accuracy
                else 1
            )
            same = np.isin(pair_keys(*best[:2]), pair_keys(*found[:2])).mean()
            print(
                f"{graph}, {name}: {seconds:.0f} core-seconds, "
                f"{same:.0%} of the top 10, {kept:.0%} of its score",
                flush=True,
            )
