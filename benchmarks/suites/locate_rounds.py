"""Whether Pregel's rounds slow down: a path of 60 nodes with one seed."""

from functools import partial

import numpy as np
import pyarrow as pa

import sparklink
from benchmarks.harness import Inputs, timed
from sparklink.geo.atlas import build_atlas
from sparklink.geo.choice import Ballot
from sparklink.geo.methods import FOR_COORDINATES
from sparklink.geo.on_pregel import PregelPlan
from sparklink.geo.ties import Ties
from sparklink.io.sources import open_graph
from sparklink.runtime.run import Run

NODES = 60


def run(inputs: Inputs) -> None:
    with Run(sparklink.session()) as run:
        path = run.spark.range(NODES - 1).selectExpr("id AS src", "id + 1 AS dst")
        plan = PregelPlan(run, open_graph(run, path), Ties())
        atlas, places = build_atlas(pa.table({"lat": [0.0], "lon": [0.0]}), 0)
        seeds = plan.numbers(pa.chunked_array([[0]]))
        plan.start(Ballot.of(FOR_COORDINATES["robust"], atlas), seeds, places)
        seconds = [timed(partial(plan.advance, number)).seconds for number in range(1, NODES)]
        located = plan.advance(NODES).inferred + 1
    first, last = np.median(seconds[:10]), np.median(seconds[-10:])
    print(f"{located} located. A round: {first:.2f} s in the first ten, {last:.2f} s in the last")
