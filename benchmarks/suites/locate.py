"""Five rounds on the Twitter-sized graph with 10% seeds, against a plain GraphFrames Pregel."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import Inputs, Timing, compare, timed_command, timed_module

ROUNDS, SEED_SHARE, CITIES = 5, 0.1, 500
PEER_SECONDS = 470


def seeds_file(inputs: Inputs) -> Path:
    """Generated positions, all distinct, around cities of very different sizes."""
    path = inputs.work / "twitter-seeds.parquet"
    if not path.exists():
        ids, rng = pq.read_table(inputs.stored("twitter") / "vertices"), np.random.default_rng(0)
        ids = ids.filter(rng.random(len(ids)) < SEED_SHARE)
        cities = rng.uniform([-50, -175], [65, 175], (CITIES, 2))
        city = (CITIES ** rng.random(len(ids))).astype(int)
        lat, lon = rng.normal(cities[city], 0.1).T
        pq.write_table(pa.table({"id": ids["id"], "lat": lat, "lon": lon}), path)
    return path


def ours(inputs: Inputs, plan: str, method: str) -> Timing:
    return timed_command(
        *("locate", inputs.stored("twitter"), "--seeds", seeds_file(inputs)),
        *("--out", inputs.out("located"), "--rounds", ROUNDS, "--plan", plan, "--method", method),
    )


def peer(inputs: Inputs) -> Timing:
    files = inputs.stored("twitter"), seeds_file(inputs), inputs.out("plain-pregel")
    return timed_module("benchmarks.peers.plain_pregel", *files, ROUNDS, limit=PEER_SECONDS)


def run(inputs: Inputs) -> None:
    theirs = peer(inputs)
    for plan in ("join", "broadcast"):
        compare(f"The {plan} plan", ours(inputs, plan, "robust"), "plain Pregel", theirs)
