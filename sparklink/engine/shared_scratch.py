"""Scratch folders that every machine reaches, and clearing those of drivers that were killed.

Each folder holds a file that its driver rewrites while it lives, since folders in an object store
have no time of their own. A folder whose file has grown old is abandoned.
"""

import atexit
import re
import threading
import time
import uuid
from contextlib import suppress

from py4j.protocol import Py4JError

from sparklink.engine.storage_path import StoragePath

FOLDER_NAME = r"sparklink-\w+-shared"
HEARTBEAT = "started"
HEARTBEAT_SECONDS = 3600.0
ABANDONED_SECONDS = 7 * 86_400

_results_lock = threading.Lock()
_results: dict[tuple[str, str], "SharedFolder"] = {}  # by application and root


class SharedFolder:
    """A new folder in `root`, which no other driver clears until it is abandoned."""

    def __init__(self, root: StoragePath) -> None:
        self.path = root / f"sparklink-{uuid.uuid4().hex}-shared"
        (self.path / HEARTBEAT).write(b"")
        self._deleted = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, daemon=True)
        self._heartbeat.start()

    def delete(self) -> None:
        self._deleted.set()
        self._heartbeat.join()
        self.path.delete()

    def _beat(self) -> None:
        while not self._deleted.wait(HEARTBEAT_SECONDS):
            with suppress(OSError, Py4JError):
                (self.path / HEARTBEAT).write(b"")


def clear_abandoned(root: StoragePath) -> None:
    """Delete the folders in `root` whose drivers have long been dead."""
    for folder in (root / name for name in root.names() if re.fullmatch(FOLDER_NAME, name)):
        with suppress(OSError):  # It may be another user's.
            if time.time() - (folder / HEARTBEAT).modified() > ABANDONED_SECONDS:
                folder.delete()


def results_folder(root: StoragePath, application: str) -> StoragePath:
    """Return the folder in `root` for results that are kept until this process ends."""
    key = application, root.uri
    with _results_lock:
        if key not in _results:
            _results[key] = SharedFolder(root)
            atexit.register(_delete_if_reachable, _results[key])
        return _results[key].path


def _delete_if_reachable(folder: SharedFolder) -> None:
    with suppress(Py4JError, OSError):
        folder.delete()
