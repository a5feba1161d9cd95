"""A file or folder, wherever it is. On the local disk it needs no JVM."""

import glob
import os
import re
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sparklink.errors import InputError


class Stamp(NamedTuple):
    """What a write to a file changes. Programs can set back `modified_ns`, but not `changed_ns`."""

    bytes: int
    modified_ns: int
    changed_ns: int


class StoragePath:
    """A path on the local disk. Its subclass `HadoopPath` is one on any other file system.

    `local` is the resolved path on the driver's disk, or None on another file system, and `uri` is
    the full name with its scheme.
    """

    local: Path | None

    def __init__(self, path: Path) -> None:
        self._given = Path(os.path.abspath(path.expanduser()))  # A link keeps its own name.
        self.local = self._path = path.expanduser().resolve()  # so that paths compare
        self.uri, self.name = f"file:{self._path}", self._given.name

    def __str__(self) -> str:
        return str(self.local or self.uri)

    def __truediv__(self, name: str) -> "StoragePath":
        return StoragePath(self._path / name)

    def sibling(self, name: str) -> "StoragePath":
        return StoragePath(self._given.parent / name)

    def parents(self) -> Iterator["StoragePath"]:
        """Yield the folders above this path, from the innermost to the root."""
        return map(StoragePath, self._path.parents)

    @property
    def pattern(self) -> str:
        """The URI with glob characters escaped, since Spark's readers take every path as a glob."""
        return re.sub(r"([][{}*?\\])", r"\\\1", self.uri)

    @property
    def patterns(self) -> list[str]:
        """The paths that give Spark's readers this table."""
        return [self.pattern]

    def is_read_only(self) -> bool:
        """Return whether it is known, without trying, that nothing can be written here."""
        return not os.access(self._path, os.W_OK)

    def is_fixed(self) -> bool:
        """Return whether this is a folder that cannot be renamed, so a result must go inside it.

        Such a *fixed* folder is a mount point, the working folder, or one whose parent is
        read-only. Every path in an object store counts as fixed too.
        """
        path = self._path
        pinned = path.is_mount() or path == Path.cwd() or not os.access(path.parent, os.W_OK)
        return pinned and path.is_dir()

    def contains(self, other: "StoragePath") -> bool:
        """Return whether the other path is this one or lies below it."""
        return f"{other.uri}/".startswith(f"{self.uri.rstrip('/')}/")

    def exists(self) -> bool:
        return self._path.exists()

    def is_folder(self) -> bool:
        return self._path.is_dir()

    def names(self) -> list[str]:
        """Return the sorted names of all of the folder's entries, hidden ones included."""
        return sorted(os.listdir(self._path))

    def modified(self) -> float:
        return self._path.stat().st_mtime

    def size(self) -> int:
        return self._path.stat().st_size

    def stamp(self) -> Stamp:
        status = self._path.stat()
        return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def children(self) -> list["StoragePath"]:
        """Return the entries that hold data. As in Hadoop, a leading `.` or `_` hides a name."""
        return [self / name for name in self.names() if name[0] not in "._"]

    def matches(self) -> Sequence["StoragePath"]:
        """Return this path if it exists, or else its matches as a glob. Raise if there is none."""
        if found := [self] if self.exists() else [m for m in self._glob() if m.name[0] not in "._"]:
            return found
        raise InputError(f"{self} does not exist.")

    def _glob(self) -> Sequence["StoragePath"]:
        root = next(folder for folder in self._path.parents if folder.exists())
        found = glob.glob(str(self._path.relative_to(root)), root_dir=root)
        return [StoragePath(root / path) for path in sorted(found)]

    def read_text(self) -> str:
        return self._path.read_text("utf-8")

    def write(self, content: bytes) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.write_bytes(content)

    def make_folder(self) -> None:
        self._path.mkdir(parents=True, exist_ok=True)

    def copy_to(self, target: "StoragePath") -> None:
        if not self.is_folder():
            target._receive(self)
            return
        target.make_folder()
        for name in self.names():
            if (self / name).exists():  # Some stores list a folder for a while after it is gone.
                (self / name).copy_to(target / name)

    def move_to(self, target: "StoragePath") -> None:
        """Move the file or folder by a rename if possible, and otherwise by copying it."""
        if not target._take(self):
            self.copy_to(target)
            self.delete()

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            (shutil.rmtree if self.is_folder() else os.unlink)(self._path)

    def _take(self, source: "StoragePath") -> bool:
        """Rename the source to this path if that gives what a copy would. Return whether it did."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        if not source.local or source.local.stat().st_dev != self._path.parent.stat().st_dev:
            return False
        if _inheritance(self._path.parent) not in (None, _inheritance(source.local.parent)):
            return False
        with suppress(OSError):  # Two mounts of one device refuse too.
            return bool(source.local.rename(self._path))
        return False

    def _receive(self, file: "StoragePath") -> None:
        """Copy a file from any file system to this path."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        file._send(self._path)

    def _send(self, path: Path) -> None:
        """Copy this file to a path on the local disk."""
        shutil.copyfile(self._path, path)


def _inheritance(folder: Path) -> tuple[int | None, bytes | None] | None:
    """Return the group and the ACL that new entries of the folder get, or None if it sets neither.

    An entry that is renamed into the folder gets neither.
    """
    status, default_acl = folder.stat(), None
    group = status.st_gid if status.st_mode & stat.S_ISGID else None
    with suppress(OSError, AttributeError):  # macOS has no `getxattr`.
        default_acl = os.getxattr(folder, "system.posix_acl_default")
    return None if group is None and default_acl is None else (group, default_acl)
