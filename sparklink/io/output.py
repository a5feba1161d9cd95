"""Writing results so that an earlier one is replaced only on request, and only by a whole one."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from sparklink.engine.lock import Confirm, locked
from sparklink.engine.progress import log, step
from sparklink.engine.run import Run, read_parquet
from sparklink.engine.session import require_spark
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.catalog import CatalogTable
from sparklink.io.csv_file import append_csv
from sparklink.io.manifest import MANIFEST, build_manifest, manifest_beside
from sparklink.io.overwriting import FILE_SUFFIXES, check_path, check_table, check_writable
from sparklink.io.publish import publish, recover

if TYPE_CHECKING:
    import pandas as pd

PathName = str | PathLike[str]
ResultFrame: TypeAlias = "DataFrame | pd.DataFrame"


class Destination:
    """Where a result goes. Without a name it is kept for as long as the Spark session lasts.

    Making one checks that the place is free and writable, so make it before the work starts.
    With `as_pandas`, rows without a name are returned as a pandas DataFrame, which needs no JVM.
    """

    def __init__(
        self, run: Run, out: PathName | None, overwrite: bool, as_pandas: bool = False
    ) -> None:
        self.run = run
        self.overwrite = overwrite
        self.as_pandas = as_pandas
        self.name = None if out is None else str(out)
        self.table = CatalogTable.named(run, self.name)
        folder = self.table.folder() if self.table else self.name
        self.location = None if folder is None else run.locate(folder)
        if self.location and self.location.local:
            self.location = run.locate(self.location.local)  # This resolves a symbolic link.
        self._confirm: Confirm | None = None
        self._check()
        if self.location:
            check_writable(self.location, str(self.name))

    @property
    def is_fixed(self) -> bool:
        """Whether the output is a folder that cannot be renamed, so it is filled in place."""
        return bool(self.location and self.location.is_fixed())

    def write_rows(self, rows: StoragePath) -> "ResultFrame | None":
        """Publish a scratch table as CSV, a catalog table or Parquet; unnamed, return it."""
        run = self.run
        if self.name is None and self.as_pandas:
            return _to_pandas(run.collect(rows))
        count = run.count(rows)
        with step("Writing"):
            if self.table and not self.location:
                self._check()
                manifest = build_manifest(run, "table", rows=count).decode()
                self.table.commit(run.frame(rows), manifest, self.overwrite)
            elif self.location and self.location.name.lower().endswith(".csv"):
                file = run.new_path()
                for part in run.files(rows):
                    append_csv(pq.read_table(part), file)
                self._write_file(run.locate(file), "table", rows=count)
            else:
                whole = _as_one_file(run, rows) if self.is_fixed else rows
                rows = self._write_folder(whole, "table", rows=count)
        if self.name is None:
            return run.frame(rows)
        log.info("Wrote %s rows to %s.", f"{count:,}", self.name)
        return None

    def write_folder(self, folder: StoragePath, kind: str, **metadata: Any) -> StoragePath:
        """Publish a scratch folder, with a manifest that marks it as sparklink's."""
        self.require_folder()
        return self._write_folder(folder, kind, **metadata)

    def write_text(self, text: str) -> None:
        """Publish a page as one file."""
        self._require_path()
        file = self.run.new_path()
        file.write_bytes(text.encode())
        self._write_file(self.run.locate(file), "page")

    def require_rows(self) -> None:
        """Refuse now, before long work, if rows are to be returned and Spark cannot start."""
        if self.name is None and not self.as_pandas:
            require_spark()

    def require_folder(self, kind: str | None = None) -> None:
        """Refuse now, before long work, unless a folder of this kind can be written."""
        self._require_path()
        target = self.location
        if target and _names_a_file(target):
            raise InputError(f"This output is a folder, but {self.name} names a file.")
        if kind:
            self._check(kind)

    def _require_path(self) -> None:
        if self.table:
            raise InputError(f"This output is a folder or file, so it cannot be {self.name}.")

    @contextmanager
    def lock(self) -> Iterator[Confirm]:
        """Hold the output's lock. Take it at the start if the result builds on the earlier one."""
        assert self.location
        if self._confirm:
            yield self._confirm
            return
        with locked(self.location) as self._confirm:
            try:
                recover(self.location)
                if self.location.is_folder():
                    recover(self.location / MANIFEST)
                yield self._confirm
            finally:
                self._confirm = None

    def _write_folder(self, folder: StoragePath, kind: str, **metadata: Any) -> StoragePath:
        contents = {"entries": folder.names(), **metadata}
        (folder / MANIFEST).write(build_manifest(self.run, kind, **contents))
        if not self.location:
            return self.run.keep(folder)
        with self.lock() as confirm:
            self._check(kind)
            publish(folder, self.location, confirm)
            if self.table:
                self.table.point_to(self.location.uri)
        return self.location

    def _write_file(self, file: StoragePath, kind: str, **metadata: Any) -> None:
        assert self.location
        manifest = self.run.new_path()
        manifest.write_bytes(build_manifest(self.run, kind, **metadata, bytes=file.size()))
        beside = manifest_beside(self.location)
        with self.lock() as confirm:
            self._check()
            publish(file, self.location, confirm)
            recover(beside)
            publish(self.run.locate(manifest), beside, confirm)

    def _check(self, kind: str | None = None) -> None:
        if self.table:
            check_table(self.run, self.table, str(self.name), self.overwrite)
        if self.location:
            check_path(self.run, self.location, str(self.name), self.overwrite, kind)


def _to_pandas(rows: pa.Table) -> "pd.DataFrame":
    """Return the rows with lists as Python lists, and with integers exact even beside nulls."""
    import pandas as pd

    frame = rows.to_pandas()
    for name, column in zip(rows.schema.names, rows.columns, strict=True):
        if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
            frame[name] = pd.Series(column.to_pylist(), dtype=object)
        elif pa.types.is_integer(column.type) and column.null_count:
            frame[name] = pd.array(column.to_pylist(), dtype="Int64")
    return frame


def _names_a_file(target: StoragePath) -> bool:
    is_file = target.exists() and not target.is_folder()
    return is_file or target.name.lower().endswith(FILE_SUFFIXES)


def _as_one_file(run: Run, rows: StoragePath) -> StoragePath:
    """Return the table as one file, which can be replaced in one step in a fixed folder."""
    parts = run.files(rows)
    folder = run.new_path()
    folder.mkdir()
    with pq.ParquetWriter(folder / "part-0.parquet", pq.read_schema(parts[0])) as file:
        for part in parts:
            file.write_table(read_parquet(part))
    return run.locate(folder)
