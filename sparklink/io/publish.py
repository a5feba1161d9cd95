"""Putting a finished file or folder in place, so that readers see the old one or the new one.

The caller holds the target's lock, so whatever lies under the staging names is a dead writer's.

A *fixed* folder, such as a mount point or one in an object store, cannot be renamed. It is filled
entry by entry instead, with the manifest last.
"""

import ctypes
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from sparklink.engine.lock import LOCK_INSIDE, Confirm
from sparklink.engine.storage_path import StoragePath
from sparklink.io.manifest import MANIFEST, UNFINISHED

AT_FDCWD = -100
RENAME_EXCHANGE = 2  # RENAME_SWAP on macOS has the same value.


def publish(finished: StoragePath, target: StoragePath, confirm: Confirm) -> None:
    """Put the finished file or folder at the target. `confirm` raises if the lock is lost."""
    if not target.is_fixed():
        _rename_into_place(finished, target, confirm)
    elif finished.is_folder():
        _fill(finished, target, confirm)
    else:
        confirm()
        finished.copy_to(target)


def recover(target: StoragePath) -> None:
    """Restore the old output if a writer died between two renames, and delete its leftovers."""
    staged, replaced = _staging(target)
    if replaced.exists() and not target.exists():
        replaced.move_to(target)
    for leftover in (staged, replaced):
        if leftover.exists():
            leftover.delete()


def _staging(target: StoragePath) -> tuple[StoragePath, StoragePath]:
    """Return where the new output waits, and where the old one lies while it is replaced."""
    return target.sibling(f".{target.name}.new"), target.sibling(f".{target.name}.old")


def _rename_into_place(finished: StoragePath, target: StoragePath, confirm: Confirm) -> None:
    staged, replaced = _staging(target)
    try:
        _stage(finished, staged, target)  # Possibly a slow copy, so the old output stays meanwhile.
        confirm()
        is_exchanged = staged.local and target.local and _exchange(staged.local, target.local)
        if not is_exchanged:
            if target.exists():
                target.move_to(replaced)
            staged.move_to(target)
    finally:
        confirm()
        recover(target)


def _stage(finished: StoragePath, staged: StoragePath, target: StoragePath) -> None:
    """Move the new output beside the target, with the group and mode of what it will replace."""
    if not (staged.local and target.local and target.exists()):
        finished.move_to(staged)
    elif finished.is_folder():
        # The folder comes first, so that its entries inherit its group and its default ACL.
        staged.make_folder()
        _copy_group(target.local, staged.local)
        shutil.copystat(target.local, staged.local)
        for name in finished.names():
            (finished / name).move_to(staged / name)
    else:
        finished.move_to(staged)
        _copy_group(target.local, staged.local)
        shutil.copymode(target.local, staged.local)


def _copy_group(old: Path, new: Path) -> None:
    with suppress(OSError):  # Only a member may choose a group, and some mounts have none.
        os.chown(new, -1, old.stat().st_gid)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two entries in one step if both exist and the system can, and return whether it did."""
    libc = ctypes.CDLL(None)
    rename = getattr(libc, "renameat2", None) or getattr(libc, "renameatx_np", None)
    if rename is None:
        return False
    status = rename(AT_FDCWD, os.fsencode(first), AT_FDCWD, os.fsencode(second), RENAME_EXCHANGE)
    return bool(status == 0)


def _fill(finished: StoragePath, target: StoragePath, confirm: Confirm) -> None:
    """Move the entries one by one into a folder that cannot be renamed. The manifest commits."""
    if not (target / MANIFEST).exists():
        (target / MANIFEST).write(json.dumps({"kind": UNFINISHED}).encode())
    names = finished.names()
    manifest_last = sorted(names, key=lambda name: name == MANIFEST)
    for name in manifest_last:
        confirm()
        if (finished / name).is_folder():
            (target / name).delete()
            (finished / name).move_to(target / name)
        else:
            recover(target / name)
            publish(finished / name, target / name, confirm)
    for name in set(target.names()) - {*names, LOCK_INSIDE}:
        (target / name).delete()
