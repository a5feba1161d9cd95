"""A path on any file system that Hadoop can reach."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import IllegalArgumentException
from pyspark.sql import SparkSession

from sparklink.engine.credentials import without_secrets_of
from sparklink.engine.session import java_cause, jvm
from sparklink.engine.storage_path import Stamp, StoragePath
from sparklink.errors import InputError

# Under these schemes a folder cannot be renamed in one step, and a file appears only once closed.
OBJECT_STORES = ("s3", "s3a", "s3n", "gs", "oss", "cosn", "obs")
# These file systems have groups, and answer whether a user may write.
WITH_PERMISSIONS = ("hdfs", "viewfs", "webhdfs", "swebhdfs")
# ViewFS, HDFS and its routers refuse with these words to rename across their boundaries.
CANNOT_RENAME = r"across Mount points|encryption zone|destination in the same namespace"
ERROR_KINDS: dict[str, type[OSError]] = {
    "AccessControlException": PermissionError,
    "AccessDeniedException": PermissionError,
    "FileNotFoundException": FileNotFoundError,
}


def on_hadoop(spark: SparkSession, path: str) -> StoragePath:
    """Return the path as Hadoop resolves it, which is a plain `StoragePath` on the local disk."""
    classes, settings = jvm(spark).org.apache, spark.sparkContext._jsc.hadoopConfiguration()
    try:
        given = classes.hadoop.fs.Path(path)
        system = given.getFileSystem(settings)
    except (Py4JJavaError, IllegalArgumentException) as error:
        cause = java_cause(error) if isinstance(error, Py4JJavaError) else error
        raise InputError(without_secrets_of(path, f"Cannot open {path}: {cause}")) from None
    if system.getUri().getScheme() == "file":
        return StoragePath(Path(given.toUri().getPath()))
    return HadoopPath(classes, system, system.makeQualified(given))


class HadoopPath(StoragePath):
    """A `StoragePath` whose operations call Hadoop's `FileSystem` in the driver's JVM."""

    local = None

    def __init__(self, classes: Any, system: Any, path: Any) -> None:
        self._classes, self._system, self._at = classes, system, path
        self.uri = path.toString()
        self._scheme = self.uri.partition(":")[0]
        self.name = self.uri.rpartition("/")[2]

    def __truediv__(self, name: str) -> StoragePath:
        return self._at_path(self._classes.hadoop.fs.Path(f"{self.uri}/{name}"))

    def sibling(self, name: str) -> StoragePath:
        return self / f"../{name}"

    def parents(self) -> Iterator[StoragePath]:
        path = self._at
        while path := path.getParent():
            yield self._at_path(path)

    def is_read_only(self) -> bool:
        if self._scheme not in WITH_PERMISSIONS:
            return False
        try:
            with self._reporting("reach"):
                self._system.access(self._at, self._classes.hadoop.fs.permission.FsAction.WRITE)
        except PermissionError:
            return True
        return False

    def is_fixed(self) -> bool:
        return self._scheme in OBJECT_STORES

    def exists(self) -> bool:
        with self._reporting("reach"):
            return bool(self._system.exists(self._at))

    def is_folder(self) -> bool:
        with self._reporting("reach"):
            return bool(self._system.isDirectory(self._at))

    def names(self) -> list[str]:
        with self._reporting("list"):
            return sorted(entry.getPath().getName() for entry in self._system.listStatus(self._at))

    def modified(self) -> float:
        with self._reporting("reach"):
            return float(self._system.getFileStatus(self._at).getModificationTime() / 1000)

    def size(self) -> int:
        with self._reporting("reach"):
            return int(self._system.getFileStatus(self._at).getLen())

    def stamp(self) -> Stamp:
        with self._reporting("reach"):
            status = self._system.getFileStatus(self._at)
            modified_ns = status.getModificationTime() * 1_000_000
            return Stamp(status.getLen(), modified_ns, modified_ns)

    def _glob(self) -> list[StoragePath]:
        found = self._system.globStatus(self._at) or []
        return sorted((self._at_path(entry.getPath()) for entry in found), key=str)

    def read_text(self) -> str:
        with self._reporting("read"), closing(self._system.open(self._at)) as stream:
            return str(self._classes.commons.io.IOUtils.toString(stream, "UTF-8"))

    def write(self, content: bytes) -> None:
        with self._created() as stream:
            stream.write(content)

    def make_folder(self) -> None:
        with self._reporting("write"):
            self._system.mkdirs(self._at)

    def delete(self) -> None:
        with self._reporting("delete"):
            self._system.delete(self._at, True)

    def _take(self, source: StoragePath) -> bool:
        if not isinstance(source, HadoopPath) or not source._system.equals(self._system):
            return False
        self.sibling(".").make_folder()
        if self._scheme in WITH_PERMISSIONS and not source._join_group_of(self._at.getParent()):
            return False
        with self._reporting("write"):
            try:
                is_renamed = self._system.rename(source._at, self._at)
            except Py4JJavaError as error:
                # After any other failure a part may have moved, and a copy would lack it.
                if re.search(CANNOT_RENAME, java_cause(error)):
                    return False
                raise
        if not is_renamed:
            raise OSError(f"Could not move {source} to {self}.")
        return True

    def _join_group_of(self, folder: Any) -> bool:
        """Give this path the group that a new entry of the folder gets. Return whether it could.

        In HDFS that is the folder's own group, and a rename does not change it.
        """
        if folder.equals(self._at.getParent()):
            return True
        try:
            with self._reporting("write"):
                group = self._system.getFileStatus(folder).getGroup()
                if self._system.getFileStatus(self._at).getGroup() != group:
                    self._set_group(self._at, group)
        except PermissionError:  # Only a member may choose a group, but a copy inherits it.
            return False
        return True

    def _set_group(self, path: Any, group: str) -> None:
        self._system.setOwner(path, None, group)
        if self._system.isDirectory(path):
            for entry in self._system.listStatus(path):
                self._set_group(entry.getPath(), group)

    def _receive(self, file: StoragePath) -> None:
        if isinstance(file, HadoopPath):
            system, path = file._system, file._at
        else:
            system, path = self._disk, self._classes.hadoop.fs.Path(file.uri)
        with self._created() as stream, closing(system.open(path)) as content:
            self._classes.commons.io.IOUtils.copy(content, stream, 1 << 20)

    def _send(self, path: Path) -> None:
        files, target = self._classes.hadoop.fs, self._classes.hadoop.fs.Path(f"file:{path}")
        with self._reporting("fetch"):
            files.FileUtil.copy(self._system, self._at, self._disk, target, False, self._settings)

    @property
    def _settings(self) -> Any:
        return self._system.getConf()

    @property
    def _disk(self) -> Any:
        """The raw local system, which keeps no checksum files."""
        return self._classes.hadoop.fs.FileSystem.getLocal(self._settings).getRaw()

    def _at_path(self, path: Any) -> StoragePath:
        return HadoopPath(self._classes, self._system, path)

    @contextmanager
    def _created(self) -> Iterator[Any]:
        """Yield a stream that writes this file, and close it only if the block succeeds.

        An object store shows a file when it is closed, so half a file never appears there.
        """
        with self._reporting("write"):
            stream = self._system.create(self._at, True)
            try:
                yield stream
            except BaseException:
                if stream.hasCapability("fs.capability.outputstream.abortable"):
                    stream.abort()
                raise
            stream.close()

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        """Turn a Java exception into an `OSError` that names the action and hides credentials."""
        try:
            yield
        except Py4JJavaError as error:
            cause = error.java_exception.getClass().getSimpleName()
            kind = ERROR_KINDS.get(cause, OSError)
            message = f"Cannot {action} {self}: {java_cause(error)}"
            raise kind(without_secrets_of(self.uri, message)) from None
