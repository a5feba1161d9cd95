"""Progress and messages on standard error while a command runs."""

import logging
import os
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from py4j.protocol import Py4JError, Py4JJavaError, Py4JNetworkError
from pyspark import SparkContext
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import SparkSession
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from sparklink.cli.commands import ALL_OPTION_NAMES
from sparklink.cli.flags import with_flags
from sparklink.engine.progress import active_steps, log
from sparklink.engine.session import can_defer_spark, configure, java_cause, session
from sparklink.errors import SetupError

SECONDS_BETWEEN_UPDATES = 0.5
SECONDS_BETWEEN_LINES = 15
stderr = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


class _Messages(logging.Handler):
    """Prints the package's log on standard error, with options spelled as flags."""

    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(with_flags(record.getMessage(), ALL_OPTION_NAMES))


@contextmanager
def running(spark_properties: Mapping[str, str]) -> Iterator[None]:
    """Show messages and progress during the block, and turn Spark's errors into one line."""
    handler = _Messages()
    stopped = threading.Event()
    configure(spark_properties)
    if not can_defer_spark():
        threading.Thread(target=_start_spark, daemon=True).start()
    log.addHandler(handler)
    log.setLevel(logging.DEBUG if os.environ.get("SPARKLINK_DEBUG") else logging.INFO)
    with ThreadPoolExecutor() as threads:
        threads.submit(_show_progress, stopped)
        try:
            yield
        except Py4JJavaError as error:
            raise OSError(f"Spark failed: {java_cause(error)}") from error
        except PythonException as error:
            raise OSError(f"A task failed: {str(error).strip().splitlines()[-1]}") from error
        except PySparkException as error:
            raise OSError(f"Spark failed: {str(error).strip().splitlines()[0]}") from error
        except (Py4JNetworkError, ConnectionRefusedError) as error:
            raise OSError(
                "Spark's JVM has ended; SPARKLINK_SPARK_LOG=FILE keeps its log."
            ) from error
        except MemoryError as error:
            raise OSError(f"The driver is out of memory. {error}") from error
        finally:
            stopped.set()
            log.removeHandler(handler)


def _start_spark() -> None:
    """Start Spark while the command's modules load. If this fails, the command will say why."""
    with suppress(SetupError, Py4JError):
        session()


def _show_progress(stopped: threading.Event) -> None:
    with suppress(Py4JError):  # Spark may end before the command does.
        if stderr.is_terminal:
            _show_bar(stopped)
        else:
            _show_lines(stopped)


def _show_bar(stopped: threading.Event) -> None:
    """Keep a live bar on the terminal while a step is running."""
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
    )
    display = Progress(*columns, console=stderr, transient=True, redirect_stdout=False)
    bar = display.add_task("", total=None)
    try:
        while not stopped.wait(SECONDS_BETWEEN_UPDATES):
            label = _current_step()
            done, total = _task_counts()
            display.update(bar, description=label, completed=done, total=total or 1)
            if label:
                display.start()
            else:
                display.stop()
    finally:
        display.stop()


def _show_lines(stopped: threading.Event) -> None:
    """Print a line now and then, which suits a log file."""
    while not stopped.wait(SECONDS_BETWEEN_LINES):
        label = _current_step()
        if label:
            done, total = _task_counts()
            stderr.print(f"{label}: {done} of {total} tasks done" if total else f"{label} ...")


def _current_step() -> str:
    return ": ".join(dict.fromkeys(active_steps))


def _task_counts() -> tuple[int, int]:
    """Return how many tasks of Spark's running stages are done, and how many there are."""
    context = SparkContext._active_spark_context
    if not (context and SparkSession._instantiatedSession):
        return 0, 0
    tracker = context.statusTracker()
    stages = [stage for stage in map(tracker.getStageInfo, tracker.getActiveStageIds()) if stage]
    return sum(stage.numCompletedTasks for stage in stages), sum(stage.numTasks for stage in stages)
