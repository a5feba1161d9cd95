"""Values that reach each machine once and are memory-mapped by its tasks."""

import fcntl
import mmap
import pickle
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pyspark import Broadcast, SparkContext, SparkFiles, cloudpickle

Value = TypeVar("Value")
Held = TypeVar("Held", covariant=True)
ALIGNMENT = 64
CHUNK_BYTES = 64 << 20


class Shared(Protocol[Held]):
    def get(self) -> Held: ...


@dataclass
class InMemory(Generic[Value]):
    value: Value

    def get(self) -> Value:
        return self.value


@dataclass
class Mapped(Generic[Value]):
    """A pickle whose arrays lie in one file. On a cluster, broadcasts carry that file."""

    path: Path
    spans: list[tuple[int, int]]
    chunks: list[Broadcast] = field(default_factory=list)

    @classmethod
    def write(cls, value: Value, path: Path) -> "Mapped[Value]":
        buffers: list[pickle.PickleBuffer] = []
        skeleton = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        spans = []
        with open(path, "wb") as file:
            for content in [memoryview(skeleton), *(buffer.raw() for buffer in buffers)]:
                file.write(bytes(-file.tell() % ALIGNMENT))
                spans.append((file.tell(), content.nbytes))
                file.write(content)
        return cls(path, spans)

    def broadcast(self, context: SparkContext) -> None:
        with open(self.path, "rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                self.chunks.append(context.broadcast(chunk))

    def get(self) -> Value:
        with open(self._executor_copy() if self.chunks else self.path, "rb") as file:
            # A private mapping is writable, so Numba sees the types it has already compiled.
            mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        skeleton, *buffers = (mapped[start : start + size] for start, size in self.spans)
        value: Value = pickle.loads(skeleton, buffers=buffers)
        return value

    def _executor_copy(self) -> Path:
        if SparkContext._active_spark_context:
            return self.path
        root = Path(SparkFiles.getRootDirectory(), "sparklink")
        copy = root / self.path.parent.name / self.path.name
        root.mkdir(exist_ok=True)
        with open(root / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not copy.exists():
                for earlier_run in set(root.glob("*/")) - {copy.parent}:
                    shutil.rmtree(earlier_run, ignore_errors=True)
                copy.parent.mkdir(exist_ok=True)
                with open(copy.with_suffix(".part"), "wb") as file:
                    file.writelines(self._received())
                copy.with_suffix(".part").rename(copy)
        return copy

    def _received(self) -> Iterator[bytes]:
        for chunk in self.chunks:
            yield chunk.value
            del chunk._value  # Otherwise the worker keeps a second copy on its heap.
