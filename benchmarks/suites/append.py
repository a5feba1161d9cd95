"""Appending to the Twitter-sized graph against its whole ingest, and a month of the daily job."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import sparklink
from benchmarks.inputs import Inputs
from benchmarks.timing import ROOT, Timing, print_relative, time_command, time_program

DAYS = 30
EVENTS_A_DAY = 100_000
LATE_SECONDS = 600  # Each day's file starts this long before the last one ends.
FIRST_DAY = np.datetime64("2024-01-01T00:00:00")
REPEATS = 3


def run(inputs: Inputs) -> None:
    _append_to_twitter(inputs)
    _daily_job(inputs.out("daily"), inputs.users)


def _append_to_twitter(inputs: Inputs) -> None:
    graph = inputs.out("appended.graph")
    whole = time_command("ingest", inputs.twitter().raw, "--out", graph, repeats=2)
    more = inputs.twitter(users=inputs.users // 100).raw
    append = _time_append(graph, graph.parent, more, "--out", graph, "--append")
    print_relative("Appending 1% to the Twitter-sized graph", append, "its whole ingest", whole)


def _daily_job(folder: Path, users: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    events, graph = folder / "lake/events", folder / "lake/graph"
    events.mkdir(parents=True)
    timings = {}
    for day in range(1, DAYS + 1):
        _write_day(events / f"day-{day:02}.csv", day, users)
        if day in (2, DAYS):
            sparklink.stats(graph)  # As yesterday's `recommend` did, this leaves an index.
            timings[day] = _time_append(graph, folder, "--config", ROOT / "conf/daily.toml")
        else:
            sparklink.ingest(events / "*.csv", graph, append=True)
    if (rows := sparklink.stats(graph)["rows"]) != DAYS * EVENTS_A_DAY:
        raise SystemExit(f"{DAYS * EVENTS_A_DAY:,} events were appended, and {rows:,} are stored.")
    print_relative(f"The daily ingest on day {DAYS}", timings[DAYS], "day 2", timings[2])


def _write_day(file: Path, day: int, users: int) -> None:
    rng = np.random.default_rng(day)
    seconds = np.sort(rng.integers(-LATE_SECONDS, 86_400, EVENTS_A_DAY)) + day * 86_400
    src, dst = (users * rng.random((2, EVENTS_A_DAY)) ** 3).astype(np.int64)
    pd.DataFrame({"src": src, "dst": dst, "time": FIRST_DAY + seconds}).to_csv(file, index=False)


def _time_append(graph: Path, folder: Path, *arguments: object) -> Timing:
    """Return the fastest of some runs of `ingest` in the folder, each on the graph as it is now."""
    before = graph.with_name(f"{graph.name}.before")
    shutil.rmtree(before, ignore_errors=True)
    graph.rename(before)
    command = [sys.executable, "-m", "sparklink", "ingest", *arguments]
    # With a Java home that has no Java, a run that needs a JVM fails.
    variables = {"JAVA_HOME": str(folder), "PYTHONPATH": str(ROOT)}
    timings = []
    for _ in range(REPEATS):
        shutil.rmtree(graph, ignore_errors=True)
        shutil.copytree(before, graph)
        timings.append(time_program(command, variables=variables, folder=folder))
    shutil.rmtree(before)
    return min(timings, key=lambda timing: timing.seconds)
