"""Progress and messages on standard error while a command runs."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module

from py4j.protocol import Py4JError
from pyspark import SparkContext
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from sparklink.runtime.progress import active_steps, log
from sparklink.spark import session

SECONDS_BETWEEN_LINES = 15
stderr = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(record.getMessage())


@contextmanager
def running(spark_properties: Mapping[str, str]) -> Iterator[None]:
    handler, stopped = _Messages(), threading.Event()
    log.addHandler(handler)
    log.setLevel(logging.DEBUG if os.environ.get("SPARKLINK_DEBUG") else logging.INFO)
    with ThreadPoolExecutor() as threads:
        threads.submit(import_module, "sparklink.api.inputs")  # While the JVM starts.
        threads.submit(_show_progress, session(spark_properties).sparkContext, stopped)
        try:
            yield
        finally:
            stopped.set()
            log.removeHandler(handler)


def _show_progress(context: SparkContext, stopped: threading.Event) -> None:
    """A live bar on a terminal; in a log, a line now and then."""
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
    )
    display = Progress(*columns, console=stderr, transient=True, redirect_stdout=False)
    bar, last_line = display.add_task("", total=None), time.monotonic()
    with suppress(Py4JError):
        while not stopped.wait(0.5):
            label = ": ".join(active_steps)
            tracker = context.statusTracker()
            stages = [s for s in map(tracker.getStageInfo, tracker.getActiveStageIds()) if s]
            done, total = sum(s.numCompletedTasks for s in stages), sum(s.numTasks for s in stages)
            if stderr.is_terminal:
                display.update(bar, description=label, completed=done, total=total or 1)
                (display.start if label else display.stop)()
            elif label and time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
                stderr.print(f"{label}: {done} of {total} tasks done" if total else f"{label} ...")
                last_line = time.monotonic()
    if stderr.is_terminal:
        display.stop()
