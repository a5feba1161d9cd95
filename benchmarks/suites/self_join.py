"""Stored DBLP graph to Parquet under both plans, against a plain Spark self-join."""

from functools import partial
from pathlib import Path

import sparklink
from benchmarks.harness import Inputs, compare, timed, timed_command
from benchmarks.peers.self_join import self_join
from benchmarks.watch import peak, size_on_disk


def run(inputs: Inputs) -> None:
    spark = sparklink.session({"spark.local.dir": str(inputs.out("spark"))})
    graph, disk = inputs.stored("dblp"), Path(spark.sparkContext._temp_dir).parents[1]
    shuffle = partial(size_on_disk, disk, "blockmgr-*/*/*")
    recommend = partial(
        sparklink.recommend, graph, inputs.out(), score="resource_allocation", overwrite=True
    )
    ours = {
        "resource allocation": timed(recommend, repeats=3),
        "train and recommend": timed_command("recommend", graph, "--out", inputs.out()),
    }
    with peak(shuffle) as our_disk:
        joined = timed(partial(recommend, plan="join"))
    ours[f"join plan ({our_disk.gigabytes:.1f} GB of shuffle)"] = joined
    with peak(shuffle) as their_disk:
        theirs = timed(partial(self_join, spark, graph, inputs.out("self-join")))
    for work, timing in ours.items():
        compare(f"DBLP, {work}", timing, f"self-join ({their_disk.gigabytes:.1f} GB)", theirs)
