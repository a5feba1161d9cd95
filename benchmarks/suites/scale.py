"""`ingest` and `recommend` at ten times the Twitter size, from WORK/twitter44."""

from benchmarks.harness import Inputs, relate, timed_command

SCORE = "--score", "resource_allocation"


def run(inputs: Inputs) -> None:
    timings = []
    for name in ("twitter", "twitter44"):
        graph = inputs.out(f"{name}.graph")
        ingest = timed_command("ingest", inputs.raw(name), "--out", graph)
        timings.append((ingest, timed_command("recommend", graph, *SCORE, "--out", inputs.out())))
    for work, usual, large in zip(("ingest", "recommend"), *timings, strict=True):
        relate(f"{work}, 44 million users", large, "4.4 million", usual)
