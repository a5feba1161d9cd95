"""Stored DBLP graph to Parquet with Spark already up, against a plain Spark self-join."""

from functools import partial

import sparklink
from benchmarks.harness import Inputs, compare, timed, timed_command
from benchmarks.peers.self_join import self_join


def run(inputs: Inputs) -> None:
    spark, graph = sparklink.session(), inputs.stored("dblp")
    recommend = partial(sparklink.recommend, graph, inputs.out(), overwrite=True)
    ours = timed(partial(recommend, score="resource_allocation"), repeats=3)
    theirs = timed(partial(self_join, spark, graph, inputs.out("self-join")))
    compare("DBLP, resource allocation", ours, "self-join", theirs)
    compare(
        "DBLP, train and recommend",
        timed_command("recommend", graph, "--out", inputs.out()),
        "self-join",
        theirs,
    )
