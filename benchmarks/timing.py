"""Timing calls and whole programs, and printing the times side by side."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.peak_usage import resident_bytes, track_peak
from sparklink.engine.kernel_cache import user_folder

ROOT = Path(__file__).parents[1]
MEMORY_INTERVAL_SECONDS = 0.2


class Timing(NamedTuple):
    """Wall-clock seconds, and for a whole program its peak memory and whether it was cut short."""

    seconds: float
    gigabytes: float | None = None
    stopped: bool = False

    def __str__(self) -> str:
        bound = "over " if self.stopped else ""
        memory = f" ({self.gigabytes:.1f} GB)" if self.gigabytes else ""
        return f"{bound}{self.seconds:.1f} s{memory}"


def time_once(work: Callable[[], object]) -> Timing:
    """Return the time of exactly one call."""
    started = time.perf_counter()
    work()
    return Timing(time.perf_counter() - started)


def time_call(work: Callable[[], object], repeats: int = 1) -> Timing:
    """Return the time of the fastest of some calls in this process."""
    return _fastest(partial(time_once, work), repeats)


def time_command(*arguments: object, repeats: int = 1) -> Timing:
    """Return the time of a whole `sparklink` command, which may replace its output."""
    return time_module("sparklink", *arguments, "--overwrite", repeats=repeats)


def time_module(
    module: str, *arguments: object, repeats: int = 1, max_seconds: float | None = None
) -> Timing:
    """Return the time of `python -m module`."""
    command = [sys.executable, "-m", module, *arguments]
    return time_program(command, repeats=repeats, max_seconds=max_seconds)


def time_program(
    command: Sequence[object],
    *,
    repeats: int = 1,
    max_seconds: float | None = None,
    variables: Mapping[str, str] | None = None,
    folder: Path = ROOT,
) -> Timing:
    """Return the time of a new process in the `folder`, with more environment `variables`."""
    environment = os.environ | dict(variables or {})
    return _fastest(partial(_run_program, command, environment, max_seconds, folder), repeats)


def print_speedup(work: str, ours: Timing, peer: str, theirs: Timing) -> None:
    """Print how many times faster sparklink is than a peer."""
    bound = "over " if theirs.stopped else ""
    print(f"{work}: sparklink {ours}, {peer} {theirs}, {bound}{theirs.seconds / ours.seconds:.2f}x")


def print_relative(work: str, timing: Timing, baseline: str, baseline_timing: Timing) -> None:
    """Print how many times longer some work of sparklink's takes than other work."""
    ratio = timing.seconds / baseline_timing.seconds
    print(f"{work}: {timing}, {ratio:.2f} times {baseline} ({baseline_timing})")


def _fastest(measure: Callable[[], Timing], repeats: int) -> Timing:
    """Return the fastest of some runs, with one more run if the first had to compile kernels."""
    kernels_before = _cached_kernel_count()
    timings = [measure()]
    if _cached_kernel_count() > kernels_before:
        timings.clear()
    while len(timings) < repeats:
        timings.append(measure())
    return min(timings, key=lambda timing: timing.seconds)


def _cached_kernel_count() -> int:
    folder = user_folder()
    return len(list(folder.rglob("*.pickle"))) if folder else 0


def _run_program(
    command: Sequence[object],
    environment: Mapping[str, str],
    max_seconds: float | None,
    folder: Path,
) -> Timing:
    arguments = [str(argument) for argument in command]
    started = time.perf_counter()
    process = psutil.Popen(arguments, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    stopped = False
    with track_peak(partial(resident_bytes, [process]), MEMORY_INTERVAL_SECONDS) as memory:
        try:
            if process.wait(max_seconds) != 0:
                raise SystemExit(f"Failed: {' '.join(arguments)}")
        except psutil.TimeoutExpired:
            stopped = True
            _kill_with_descendants(process)
    return Timing(time.perf_counter() - started, memory.gigabytes, stopped)


def _kill_with_descendants(parent: psutil.Process) -> None:
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    parent.wait()
