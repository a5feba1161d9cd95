"""A path on any file system that Hadoop can reach."""

from contextlib import closing
from pathlib import Path
from typing import Any, Self

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from sparklink.errors import InputError
from sparklink.spark import jvm


class Location:
    def __init__(self, spark: SparkSession, path: str | Path) -> None:
        self._spark = spark
        self._hadoop: Any = spark.sparkContext._jsc.hadoopConfiguration()
        text = str(path.absolute().as_posix() if isinstance(path, Path) else path)
        if not text:
            raise InputError("A path is empty.")
        given = jvm(spark).org.apache.hadoop.fs.Path(text)
        try:
            system = given.getFileSystem(self._hadoop)
        except Py4JJavaError as error:
            raise InputError(f"Cannot open {text}: {error.java_exception.getMessage()}") from None
        on_disk = system.getUri().getScheme() == "file"
        if on_disk:
            # The raw system writes no checksum files. Links are resolved so paths compare.
            system = system.getRaw()
            real = Path(given.toUri().getPath()).expanduser().resolve()
            given = jvm(spark).org.apache.hadoop.fs.Path(str(real))
        self._system = system
        self._path = system.makeQualified(given)
        self.uri: str = self._path.toString()
        self.name: str = self._path.getName()
        self.local = Path(self._path.toUri().getPath()) if on_disk else None

    def __str__(self) -> str:
        return str(self.local or self.uri)

    def __truediv__(self, name: str) -> Self:
        return type(self)(self._spark, f"{self.uri}/{name}")

    def sibling(self, name: str) -> Self:
        return type(self)(self._spark, f"{self.uri.rpartition('/')[0]}/{name}")

    def contains(self, other: "Location") -> bool:
        return f"{other.uri}/".startswith(f"{self.uri.rstrip('/')}/")

    def exists(self) -> bool:
        return bool(self._system.exists(self._path))

    def is_folder(self) -> bool:
        return bool(self._system.isDirectory(self._path))

    def names(self) -> list[str]:
        return sorted(entry.getPath().getName() for entry in self._system.listStatus(self._path))

    def children(self) -> list[Self]:
        """The entries that hold data: Hadoop hides names that start with a dot or underscore."""
        return [self / name for name in self.names() if name[0] not in "._"]

    def matches(self) -> list[Self]:
        """This path if it exists, or else the paths that it matches as a glob."""
        if self.exists():
            return [self]
        found = sorted(entry.getPath().toString() for entry in self._glob())
        if not found:
            raise InputError(f"{self} does not exist.")
        return [type(self)(self._spark, uri) for uri in found]

    def _glob(self) -> list[Any]:
        return list(self._system.globStatus(self._path) or [])

    def read_text(self) -> str:
        with closing(self._system.open(self._path)) as stream:
            return str(jvm(self._spark).org.apache.commons.io.IOUtils.toString(stream, "UTF-8"))

    def write(self, content: bytes) -> None:
        with closing(self._system.create(self._path, True)) as stream:
            stream.write(content)

    def make_folder(self) -> None:
        self._system.mkdirs(self._path)

    def copy_to(self, target: "Location") -> None:
        files = jvm(self._spark).org.apache.hadoop.fs.FileUtil
        files.copy(self._system, self._path, target._system, target._path, False, self._hadoop)

    def move_to(self, target: "Location") -> None:
        target.sibling(".").make_folder()
        if not self._system.getUri().equals(target._system.getUri()):
            self.copy_to(target)
            self.delete()
        elif not self._system.rename(self._path, target._path):
            raise OSError(f"Could not move {self} to {target}.")

    def delete(self) -> None:
        self._system.delete(self._path, True)
