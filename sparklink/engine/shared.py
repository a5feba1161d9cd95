"""Values that reach each machine once and are memory-mapped by its tasks.

A task's closure holds only a small handle, a `Shared`. The value is pickled into a file with its
arrays out of band, so the tasks of one machine read the same pages and copy no array.
"""

import fcntl
import mmap
import os
import pickle
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pyspark import SparkContext, cloudpickle

Value = TypeVar("Value")
Held = TypeVar("Held", covariant=True)
ALIGNMENT = 64  # Each buffer starts at a multiple of this many bytes.
WORD = 8  # the bytes of the offset that ends a file


class Shared(Protocol[Held]):
    """A handle that can be sent to tasks, where `get` returns the value."""

    def get(self) -> Held: ...


@dataclass
class InMemory(Generic[Value]):
    """A handle that holds the value itself, for use in one process or for a small value."""

    value: Value

    def get(self) -> Value:
        return self.value


@dataclass
class Mapped(Generic[Value]):
    """A handle to a value in a file that `write_mapped` wrote. Each `get` maps the file anew."""

    file: Shared[Path]

    def get(self) -> Value:
        with open(self.file.get(), "rb") as file:
            # A private mapping is writable, so Numba sees the types it has already compiled.
            mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        spans = pickle.loads(mapped[int.from_bytes(mapped[-WORD:]) : -WORD])
        skeleton, *buffers = (mapped[start : start + size] for start, size in spans)
        value: Value = pickle.loads(skeleton, buffers=buffers)
        return value


def write_mapped(value: object, path: Path) -> Path:
    """Write the value for `Mapped` to read, and return the path.

    The file holds the pickle without its arrays (the skeleton), then each array's buffer, then a
    pickled list of the start and size of all those, and last the offset of that list.
    """
    buffers: list[pickle.PickleBuffer] = []
    skeleton = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    spans = []
    with open(path, "wb") as file:
        for content in [memoryview(skeleton), *(buffer.raw() for buffer in buffers)]:
            file.write(bytes(-file.tell() % ALIGNMENT))
            spans.append((file.tell(), content.nbytes))
            file.write(content)
        file.write(pickle.dumps(spans) + file.tell().to_bytes(WORD))
    return path


def executor_disk() -> Path:
    """Return a folder that Spark removes when the executor ends. Only a task may call this."""
    return Path(os.environ["SPARK_LOCAL_DIRS"].split(",")[0])


@dataclass
class OnEachExecutor:
    """A file or folder that the first task on each executor makes, and the rest reuse."""

    on_driver: Path
    make: Callable[[Path], object]
    ended_runs: tuple[str, ...]  # the names of the folders of runs that are over

    def get(self) -> Path:
        """Return the path on this machine, making it if need be.

        On an executor, this also deletes the copies of runs that are over. Those of any other run
        stay, since its tasks may be reading them.
        """
        path = self.on_driver
        if not SparkContext._active_spark_context:  # Only the driver has a context.
            root = executor_disk() / "sparklink"
            path = root / path.parent.name / path.name
            path.parent.mkdir(parents=True, exist_ok=True)
            for ended_run in set(os.listdir(root)).intersection(self.ended_runs):
                shutil.rmtree(root / ended_run, ignore_errors=True)
        with open(path.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                self.make(path.with_suffix(".part"))
                path.with_suffix(".part").rename(path)
        return path
