"""The interface through which array code runs in parallel, with or without Spark.

Such code cuts its work into `blocks`, `share`s what all of them read, and `map`s a function over
them. `Workers` does that serially, `Threads` in threads, and `Run` (in `run.py`) also in Spark
tasks. A slot is room for one task to run, which is usually a core.
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sparklink.engine.machine import local_slots
from sparklink.engine.shared import InMemory, Shared

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """Runs everything in the calling thread. A task uses it for work that a driver would spread."""

    @property
    def slots(self) -> int:
        """How many tasks can run at once now."""
        return 1

    @property
    def planned_slots(self) -> int:
        """The slots that work is cut for, which are more where executors may yet register."""
        return self.slots

    def share(self, value: Item) -> Shared[Item]:
        """Return a handle whose `get` gives the value in any task."""
        return InMemory(value)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Return the function's result for each item, in the order of the items."""
        return [function(item) for item in items]

    def blocks(self, count: int, least: int, most: int) -> list[slice]:
        """Cut `range(count)` into even slices of about `least` to `most` items.

        Within those sizes it aims at two slices for each planned slot. Several slices are rounded
        up to a multiple of the slots, so that no slot is idle at the end.
        """
        pieces = max(-(-count // most), min(count // least, 2 * self.planned_slots), 1)
        if pieces > 1:
            pieces = min(pieces + -pieces % self.slots, count)
        return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]


class Threads(Workers):
    """Runs tasks in threads, since kernels, NumPy, Arrow and XGBoost all release the GIL."""

    def __init__(self, slots: int | None = None) -> None:
        self._slots = slots or local_slots()

    @property
    def slots(self) -> int:
        return self._slots

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if len(items) <= 1:
            return super().map(function, items)
        threads = ThreadPoolExecutor(min(self.slots, local_slots()))
        try:
            return list(threads.map(function, items))
        finally:  # A kernel cannot be stopped, and Ctrl-C should not wait for it.
            threads.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt))
