"""Both plans on DBLP with Spark already up, and the default command, against a self-join."""

from functools import partial
from pathlib import Path

import sparklink
from benchmarks.harness import Inputs, compare, timed, timed_command
from benchmarks.peers.self_join import self_join
from benchmarks.watch import peak, size_on_disk


def run(inputs: Inputs) -> None:
    spark, graph = sparklink.session(), inputs.stored("dblp")
    blocks = spark.sparkContext._jvm.org.apache.spark.SparkEnv.get().blockManager()  # type: ignore[union-attr]
    shuffle = partial(size_on_disk, Path(blocks.diskBlockManager().localDirs()[0].getPath()))
    recommend = partial(sparklink.recommend, graph, inputs.out(), overwrite=True)
    with peak(shuffle) as our_disk:
        ours = timed(partial(recommend, score="resource_allocation", plan="join"))
    print(f"The join plan took {ours}, and at most {our_disk.gigabytes:.1f} GB.", flush=True)
    with peak(shuffle) as their_disk:
        theirs = timed(partial(self_join, spark, graph, inputs.out("self-join")))
    compare("DBLP, join plan", ours, "self-join", theirs)
    print(f"Shuffle and spill: {our_disk.gigabytes:.1f} GB against {their_disk.gigabytes:.1f} GB")
    broadcast = timed(partial(recommend, score="resource_allocation"), repeats=3)
    compare("DBLP, broadcast plan", broadcast, "self-join", theirs)
    learned = timed_command("recommend", graph, "--out", inputs.out())
    compare("DBLP, train and recommend", learned, "self-join", theirs)
