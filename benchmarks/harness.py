"""Timing, memory and the inputs that the suites share."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

import sparklink
from sparklink.adjacency.index import Index, open_index
from sparklink.io.sources import open_graph
from sparklink.runtime.run import Run


@dataclass(frozen=True)
class Inputs:
    work: Path
    data: Path

    def raw(self, name: str) -> Path:
        return self.work / name / ("dblp.xml" if name == "dblp" else "event_multiplex.edges")

    def stored(self, name: str) -> Path:
        graph = self.work / f"{name}.graph"
        if not graph.exists():
            sparklink.ingest(self.raw(name), graph)
        return graph

    def index(self, name: str) -> Index:
        with Run(sparklink.session()) as run:
            return open_index(run, open_graph(run, self.stored(name)))

    def out(self, name: str = "out") -> Path:
        return self.work / "results" / name


class Timing(NamedTuple):
    seconds: float
    gigabytes: float | None = None
    stopped: bool = False

    def __str__(self) -> str:
        memory = f" ({self.gigabytes:.1f} GB)" if self.gigabytes else ""
        return f"{'over ' * self.stopped}{self.seconds:.1f} s{memory}"


def timed(work: Callable[[], Any], repeats: int = 1) -> Timing:
    """The fastest of the repeats."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return Timing(min(seconds))


def timed_module(module: str, *arguments: object, limit: float = float("inf")) -> Timing:
    """A whole program in a new process, with the peak memory of it and all that it starts."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", module, *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        if time.perf_counter() - started > limit:
            process.kill()
            process.wait()
            return Timing(limit, peak / 1e9, stopped=True)
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit(f"{module} failed")
    return Timing(time.perf_counter() - started, peak / 1e9)


def timed_command(*arguments: object) -> Timing:
    return timed_module("sparklink", *arguments, "--overwrite")


def compare(work: str, ours: Timing, peer: str, theirs: Timing) -> None:
    ratio = f"{'over ' * theirs.stopped}{theirs.seconds / ours.seconds:.2f}x"
    print(f"{work}: sparklink {ours}, {peer} {theirs}, {ratio}", flush=True)


def relate(work: str, timing: Timing, base: str, base_timing: Timing) -> None:
    ratio = timing.seconds / base_timing.seconds
    print(f"{work}: {timing}, {ratio:.2f} times {base} ({base_timing})", flush=True)
