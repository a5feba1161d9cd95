"""`nlflp` and `layers` on the Twitter-sized graph, against resource allocation."""

from functools import partial

import sparklink
from benchmarks.harness import Inputs, relate, timed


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
