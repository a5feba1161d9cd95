"""Locks that let one writer at a time change an output, and that a dead writer cannot keep.

On the local disk this is the system's file lock, which ends with its process. On any other file
system it is a lease: a claim file that its writer keeps renewing, and that others may delete once
it is older than LEASE_SECONDS.
"""

import fcntl
import os
import random
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from sparklink.engine.progress import step
from sparklink.engine.storage_path import StoragePath

LEASE_SECONDS = 60.0
# The lock of a local folder that cannot be renamed lies inside it, under this name.
LOCK_INSIDE = ".sparklink.lock"
WAITING = "Waiting for another writer"
Confirm = Callable[[], None]  # raises unless the lock is still held


def locked(target: StoragePath, wait: bool = True) -> AbstractContextManager[Confirm]:
    """Return a context that waits for the target's lock, and holds it until the block ends.

    It yields a function that raises if the lock has been lost, as a stalled writer's lease can be.
    Without `wait`, a lock that another holds is a `BlockingIOError`.
    """
    lock = _lock_of(target)
    return _system_lock(lock.local, wait) if lock.local else _lease(lock, wait)


def probe(target: StoragePath) -> None:
    """File a claim on a remote target and withdraw it, which raises if nothing may be written.

    If the process dies in between, the claim expires like any other.
    """
    claim = _new_claim(_lock_of(target))
    claim.write(b"")
    claim.delete()


def _lock_of(target: StoragePath) -> StoragePath:
    inside = target.local and target.is_fixed()
    return target / LOCK_INSIDE if inside else target.sibling(f".{target.name}.lock")


def _new_claim(lock: StoragePath) -> StoragePath:
    return lock.sibling(f"{lock.name}-{uuid.uuid4().hex}")


@contextmanager
def _system_lock(path: Path, wait: bool) -> Iterator[Confirm]:
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with open(path, "a") as file:
            with step(WAITING):
                fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.fstat(file.fileno()).st_nlink:  # Otherwise the last holder has removed it.
                try:
                    yield lambda: None
                finally:
                    path.unlink()
                return


@contextmanager
def _lease(lock: StoragePath, wait: bool) -> Iterator[Confirm]:
    """Hold a lock on a file system that has no locks of its own.

    Each writer files a claim and proceeds if it sees no other, so no atomic create is needed. Two
    that see each other both withdraw, and try again after a random wait.
    """
    own, released = _new_claim(lock), threading.Event()

    def confirm() -> None:
        if not own.exists():
            raise OSError(f"This run stalled, and another writer has taken {lock}.")

    def renew() -> None:
        while not released.wait(LEASE_SECONDS / 6):
            with suppress(OSError):
                confirm()
                own.write(b"")

    renewing = threading.Thread(target=renew, daemon=True)
    with step(WAITING):
        while not _claim(lock, own):
            if not wait:
                raise BlockingIOError(f"Another writer holds {lock}.")
            time.sleep(random.uniform(0, LEASE_SECONDS / 30))
    renewing.start()
    try:
        yield confirm
    finally:
        released.set()
        renewing.join()
        own.delete()


def _claim(lock: StoragePath, own: StoragePath) -> bool:
    """File a claim and delete expired ones. If another is live, withdraw and return False."""
    own.write(b"")
    now = own.modified()  # The store's own clock, so machines need not agree.
    for name in lock.sibling(".").names():
        if name.rpartition("-")[0] == lock.name and name != own.name:
            with suppress(FileNotFoundError):
                if now - lock.sibling(name).modified() <= LEASE_SECONDS:
                    own.delete()
                    return False
                lock.sibling(name).delete()
    return True
