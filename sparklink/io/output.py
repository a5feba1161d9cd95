"""Writing results so that an earlier one is replaced only on request, and only by a whole one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from sparklink.errors import InputError
from sparklink.io.catalog import CatalogTable
from sparklink.io.csv_file import append_csv
from sparklink.io.manifest import MANIFEST, UNFINISHED, describe, read_manifest
from sparklink.io.publish import publish, recover
from sparklink.runtime.location import Location
from sparklink.runtime.lock import Confirm, locked
from sparklink.runtime.progress import log, step
from sparklink.runtime.run import Run, read_parquet

PathName = str | PathLike[str]
FILES = (".csv", ".html", ".htm")
# Hidden files, and what a writer that died in an object store can leave unlisted.
LEFTOVER = r"[._].*|part-.*\.parquet|[a-z]+-[0-9a-f]{12}"


class Destination:
    """Where a result goes. Without a name it is kept for as long as the Spark session lasts.

    Making one checks that the place is free, so make it before the work starts.
    """

    def __init__(self, run: Run, out: PathName | None, overwrite: bool) -> None:
        self.run, self.overwrite = run, overwrite
        self.name = None if out is None else str(out)
        self.table = CatalogTable.named(run, self.name)
        folder = self.table.folder() if self.table else self.name
        self.location = None if folder is None else run.locate(folder)
        self._confirm: Confirm | None = None
        self._check()

    @property
    def in_object_store(self) -> bool:
        return bool(self.location and self.location.in_object_store)

    def write_rows(self, rows: Location) -> DataFrame | None:
        """Publish a scratch table as CSV, a catalog table or Parquet; unnamed, return it."""
        run, count = self.run, self.run.count(rows)
        with step("Writing"):
            if self.table and not self.location:
                self._check()
                manifest = describe(run, "table", rows=count).decode()
                self.table.commit(run.frame(rows), manifest, self.overwrite)
            elif self.location and self.location.name.lower().endswith(".csv"):
                file = run.new_path()
                for part in run.files(rows):
                    append_csv(pq.read_table(part), file)
                self._write_file(run.locate(file), "table", rows=count)
            else:
                whole = _as_one_file(run, rows) if self.in_object_store else rows
                rows = self._write_folder(whole, "table", rows=count)
        if self.name is None:
            return run.frame(rows)
        log.info("Wrote %s rows to %s.", f"{count:,}", self.name)
        return None

    def write_folder(self, folder: Location, kind: str, **facts: Any) -> Location:
        """Publish a scratch folder, with a manifest that marks it as sparklink's."""
        self.require_path()
        return self._write_folder(folder, kind, **facts)

    def write_text(self, text: str) -> None:
        self.require_path()
        file = self.run.new_path()
        file.write_bytes(text.encode())
        self._write_file(self.run.locate(file), "page")

    def require_path(self) -> None:
        if self.table:
            raise InputError(f"This output is a folder or file, so it cannot be {self.name}.")

    @contextmanager
    def turn(self) -> Iterator[Confirm]:
        """Be the only writer. Hold it from the start if the result builds on the earlier one."""
        assert self.location
        if self._confirm:
            yield self._confirm
            return
        with locked(self.location) as self._confirm:
            try:
                recover(self.location)
                yield self._confirm
            finally:
                self._confirm = None

    def _write_folder(self, folder: Location, kind: str, **facts: Any) -> Location:
        (folder / MANIFEST).write(describe(self.run, kind, **facts, entries=folder.names()))
        if not self.location:
            return self.run.keep(folder)
        with self.turn() as confirm:
            self._check()
            if self.table:
                self.table.release()
            publish(folder, self.location, confirm)
            if self.table:
                self.table.point_to(self.location.uri)
        return self.location

    def _write_file(self, file: Location, kind: str, **facts: Any) -> None:
        assert self.location
        manifest = self.run.new_path()
        manifest.write_bytes(describe(self.run, kind, **facts))
        beside = _manifest_of(self.location)
        with self.turn() as confirm:
            self._check()
            publish(file, self.location, confirm)
            recover(beside)
            publish(self.run.locate(manifest), beside, confirm)

    def _check(self) -> None:
        exists = f"{self.name} already exists. Pass --overwrite to replace it."
        if self.table and self.table.exists():
            if str(self.table) in self.run.input_tables:
                raise InputError(f"Replacing {self.name} would delete the input.")
            if self.table.holds_foreign_rows():
                raise InputError(f"{self.name} is a table that sparklink did not write; it stays.")
            if not self.overwrite:
                raise InputError(exists)
        target = self.location
        if not target or not target.exists() or (target.is_folder() and not target.names()):
            return
        manifest = read_manifest(target)
        if manifest.get("kind") == UNFINISHED:
            return
        if not self.overwrite:
            raise InputError(exists)
        for source in self.run.inputs:
            if target.contains(source) or (source.contains(target) and read_manifest(source)):
                raise InputError(f"Replacing {target} would delete the input {source}.")
        if target.is_folder():
            _check_own(target, manifest)
        elif not target.name.lower().endswith(FILES) and not _manifest_of(target).exists():
            raise InputError(f"{target} is a file that sparklink did not write; it stays.")


def _manifest_of(file: Location) -> Location:
    return file.sibling(f".{file.name}.sparklink.json")


def _check_own(folder: Location, manifest: dict[str, Any]) -> None:
    if "sparklink" not in manifest:
        raise InputError(f"{folder} is a folder that sparklink did not write; it stays.")
    for name in set(folder.names()) - set(manifest.get("entries", ())):
        if not re.fullmatch(LEFTOVER, name) or (name[0] in "._" and (folder / name).is_folder()):
            raise InputError(
                f"{folder} also holds {name}, which was not written with it. Move that out first."
            )


def _as_one_file(run: Run, rows: Location) -> Location:
    """An object store replaces one file at once, but not several."""
    folder, parts = run.new_path(), run.files(rows)
    folder.mkdir()
    with pq.ParquetWriter(folder / "part-0.parquet", pq.read_schema(parts[0])) as file:
        for part in parts:
            file.write_table(read_parquet(part))
    return run.locate(folder)
