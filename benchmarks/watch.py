"""The most memory or disk that some work takes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass
class Peak:
    gigabytes: float = 0.0


@contextmanager
def peak(measure: Callable[[], int], every: float = 1.0) -> Iterator[Peak]:
    most, done = Peak(), threading.Event()

    def watch() -> None:
        while not done.wait(every):
            with suppress(OSError, psutil.Error):
                most.gigabytes = max(most.gigabytes, measure() / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield most
    finally:
        done.set()


def size_on_disk(folder: Path, pattern: str) -> int:
    return sum(file.stat().st_size for file in folder.glob(pattern))


def resident(*processes: psutil.Process) -> int:
    """With all that they have started. Mapped files count once for each process."""
    family = [member for one in processes for member in (one, *one.children(recursive=True))]
    return sum(member.memory_info().rss for member in family)
