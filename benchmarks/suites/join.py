"""The join plan on DBLP, with its shuffle, against a self-join that is stopped once far behind."""

import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

from py4j.protocol import Py4JJavaError

import sparklink
from benchmarks.harness import Inputs, compare, timed
from benchmarks.peers.self_join import self_join
from benchmarks.watch import peak, size_on_disk

STOP_PEER_AT_RATIO = 5


def run(inputs: Inputs) -> None:
    spark = sparklink.session({"spark.local.dir": str(inputs.out("spark"))})
    graph, disk = inputs.stored("dblp"), Path(spark.sparkContext._temp_dir).parents[1]
    shuffle = partial(size_on_disk, disk, "blockmgr-*/*/*")
    recommend = partial(sparklink.recommend, graph, inputs.out(), overwrite=True)
    with peak(shuffle) as our_disk:
        ours = timed(partial(recommend, score="resource_allocation", plan="join"))
    print(f"The join plan: {ours}, and at most {our_disk.gigabytes:.1f} GB of shuffle", flush=True)
    limit = threading.Timer(STOP_PEER_AT_RATIO * ours.seconds, spark.sparkContext.cancelAllJobs)

    def peer() -> None:
        with suppress(Py4JJavaError):
            self_join(spark, graph, inputs.out("self-join"))

    limit.start()
    with peak(shuffle) as their_disk:
        theirs = timed(peer)._replace(stopped=not limit.is_alive())
    limit.cancel()
    compare("DBLP, join plan", ours, f"self-join ({their_disk.gigabytes:.1f} GB on disk)", theirs)
