"""Work on a small graph is done sooner than Spark's Python workers would have started."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from sparklink.adjacency.events import Events
from sparklink.runtime.workers import Item, Result, Workers

EVENTS_WORTH_TASKS = 1_000_000


class Threads(Workers):
    """The kernels, NumPy and XGBoost all release the interpreter's lock."""

    def __init__(self, slots: int = sys.maxsize) -> None:
        self.slots = min(slots, os.cpu_count() or 1)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        with ThreadPoolExecutor(self.slots) as threads:
            return list(threads.map(function, items))


def workers_for(workers: Workers, events: Events) -> Workers:
    return workers if len(events) >= EVENTS_WORTH_TASKS else Threads(workers.slots)
