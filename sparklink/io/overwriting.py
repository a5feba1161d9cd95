"""What an output may replace: only on request, never an input, and never a user's own files."""

import re
from itertools import islice
from typing import Any

from sparklink.engine.lock import LOCK_INSIDE, probe
from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.catalog import CatalogTable
from sparklink.io.manifest import (
    JOURNAL,
    MANIFEST,
    UNFINISHED,
    leftovers,
    manifest_beside,
    read_manifest,
)

FILE_SUFFIXES = (".csv", ".html", ".htm")  # of the outputs that are single files
ADDED_BY_OTHER_PROGRAMS = r"\.DS_Store|_SUCCESS|\..*\.crc"
LEFT_BY_A_DEAD_WRITER = (
    r"(attributes|classifier|edges|index|papers|removed|vertices)-[0-9a-f]{12}(\.json)?"
    r"|\..*\.(new|old)"
)


def check_table(run: Run, table: CatalogTable, name: str, overwrite: bool) -> None:
    """Refuse to write the catalog table, which the user calls `name`, if it must stay."""
    if not table.exists():
        return
    if str(table) in run.input_tables:
        raise InputError(f"Replacing {name} would delete the input.")
    if table.is_foreign():
        raise InputError(f"{name} is a table that sparklink did not write; it stays.")
    _require_overwrite(name, overwrite)


def check_path(run: Run, target: StoragePath, name: str, overwrite: bool, kind: str | None) -> None:
    """Refuse to write at the path if what is there must stay. `kind` is that of a new folder."""
    for source in run.inputs:
        if source.contains(target) and source.uri != target.uri and read_manifest(source):
            raise InputError(f"{target} would lie inside the input {source}; write beside it.")
    if _is_free(target):
        return
    manifest = read_manifest(target)
    if manifest.get("kind") == UNFINISHED:
        return
    _require_overwrite(name, overwrite)
    for uri in [*(source.uri for source in run.inputs), *run.input_files]:
        if f"{uri}/".startswith(f"{target.uri}/"):
            raise InputError(f"Replacing {target} would delete the input {uri}.")
    if target.is_folder():
        _check_folder(target, manifest, kind)
    elif not target.name.lower().endswith(FILE_SUFFIXES) and not manifest_beside(target).exists():
        raise InputError(f"{target} is a file that sparklink did not write; it stays.")
    elif kind:
        raise InputError(f"{target} is a file, which no folder replaces; it stays.")


def check_writable(target: StoragePath, name: str) -> None:
    """Refuse an output that could not be put in place once the work is done."""
    if not target.local and target.is_fixed():  # An object store answers only if one tries.
        try:
            probe(target)
        except PermissionError as error:
            raise InputError(f"Cannot write {name}: its folder is read-only. {error}") from None
        return
    folders = [target] if target.is_folder() else []
    if not target.is_fixed():
        existing = (parent for parent in target.parents() if parent.exists())
        folders += islice(existing, 1)
    for folder in folders:
        if not folder.is_folder():
            raise InputError(f"Cannot write {name}: {folder} is a file.")
        if folder.is_read_only():
            raise InputError(f"Cannot write {name}: the folder {folder} is read-only.")


def _require_overwrite(name: str, overwrite: bool) -> None:
    if not overwrite:
        raise InputError(f"{name} already exists. Pass `overwrite` to replace it.")


def _is_free(target: StoragePath) -> bool:
    return not target.exists() or (target.is_folder() and set(target.names()) <= {LOCK_INSIDE})


def _check_folder(folder: StoragePath, manifest: dict[str, Any], kind: str | None) -> None:
    """Refuse a folder unless sparklink wrote all of it, as an output of the same kind."""
    if "sparklink" not in manifest:
        raise InputError(f"{folder} is a folder that sparklink did not write; it stays.")
    if kind and kind != manifest["kind"]:
        raise InputError(f"{folder} holds a {manifest['kind']}, not a {kind}; it stays.")
    written = {
        *manifest.get("entries", ()),
        MANIFEST,
        JOURNAL,
        LOCK_INSIDE,
        *leftovers(folder, manifest),
    }
    for name in set(folder.names()) - written:
        if not re.fullmatch(f"{ADDED_BY_OTHER_PROGRAMS}|{LEFT_BY_A_DEAD_WRITER}", name):
            raise InputError(
                f"{folder} also holds {name}, which was not written with it. Move that out first."
            )
