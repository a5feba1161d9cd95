"""Writing results so that an earlier one is replaced only on request, and only by a whole one."""

import json
import uuid
from os import PathLike
from typing import Any

import pyarrow.parquet as pq
from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame

from sparklink.errors import InputError
from sparklink.io.csv_file import append_csv
from sparklink.io.tables import TABLE_PREFIX
from sparklink.runtime.location import Location
from sparklink.runtime.progress import log, step
from sparklink.runtime.run import Run
from sparklink.version import __version__

MANIFEST = "_sparklink.json"
PathName = str | PathLike[str]


class Destination:
    """Where a result goes. Without a name it is kept for as long as the Spark session lasts.

    Making one checks that the place is free, so make it before the work starts.
    """

    def __init__(self, run: Run, out: PathName | None, overwrite: bool) -> None:
        self.run, self.overwrite = run, overwrite
        self.name = None if out is None else str(out)
        self.table = self.location = None
        if self.name is not None and self.name.startswith(TABLE_PREFIX):
            self.table = self.name.removeprefix(TABLE_PREFIX)
        elif self.name is not None:
            self.location = run.locate(self.name)
        self._check()

    def write_rows(self, rows: Location) -> DataFrame | None:
        """Publish a scratch table as CSV, a catalog table or Parquet; unnamed, return it."""
        run, count = self.run, self.run.count(rows)
        with step("Writing"):
            if self.table:
                self._check()
                mode = "overwrite" if self.overwrite else "errorifexists"
                run.frame(rows).write.mode(mode).saveAsTable(self.table)
            elif self.location and self.location.name.lower().endswith(".csv"):
                file = run.new_path()
                for part in run.files(rows):
                    append_csv(pq.read_table(part), file)
                self.publish(run.locate(file))
            else:
                rows = self.write_folder(rows, "table", rows=count)
        if self.name is None:
            return run.frame(rows)
        log.info("Wrote %s rows to %s.", f"{count:,}", self.name)
        return None

    def write_folder(self, folder: Location, kind: str, **facts: Any) -> Location:
        """Publish a scratch folder, with a manifest that marks it as sparklink's."""
        manifest = {"kind": kind, "sparklink": __version__, **facts}
        (folder / MANIFEST).write(json.dumps(manifest, indent=1).encode())
        return self.publish(folder)

    def write_text(self, text: str) -> None:
        file = self.run.new_path()
        file.write_bytes(text.encode())
        self.publish(self.run.locate(file))

    def publish(self, finished: Location) -> Location:
        if self.table:
            raise InputError(f"This output is a folder or file, so it cannot be {self.name}.")
        if not self.location:
            return self.run.keep(finished)
        target, token = self.location, uuid.uuid4().hex[:12]
        staged = target.sibling(f".{target.name}.new-{token}")
        replaced = target.sibling(f".{target.name}.old-{token}")
        try:
            finished.move_to(staged)  # Possibly a slow copy, so the old output stays meanwhile.
            self._check()
            if target.exists():
                target.move_to(replaced)
            staged.move_to(target)
        except Py4JJavaError as error:
            raise OSError(f"Cannot write {target}: {error.java_exception.getMessage()}") from None
        finally:
            if replaced.exists() and not target.exists():
                replaced.move_to(target)
            staged.delete()
        replaced.delete()
        return target

    def _check(self) -> None:
        exists = f"{self.name} already exists. Pass --overwrite to replace it."
        if self.table and not self.overwrite and self.run.spark.catalog.tableExists(self.table):
            raise InputError(exists)
        if self.table and self.table.lower() in self.run.input_tables:
            raise InputError(f"Replacing {self.name} would delete the input.")
        target = self.location
        if not target or not target.exists() or (target.is_folder() and not target.names()):
            return
        if not self.overwrite:
            raise InputError(exists)
        for source in self.run.inputs:
            if target.contains(source) or (
                source.contains(target) and (source / MANIFEST).exists()
            ):
                raise InputError(f"Replacing {target} would delete the input {source}.")
        if target.is_folder() and not (target / MANIFEST).exists():
            raise InputError(f"{target} is a folder that sparklink did not write; it stays.")


def read_manifest(folder: Location) -> dict[str, Any]:
    """What sparklink wrote about the folder, or nothing."""
    file = folder / MANIFEST
    if not (folder.is_folder() and file.exists()):
        return {}
    try:
        return dict(json.loads(file.read_text()))
    except (ValueError, TypeError):
        raise InputError(f"{file} is damaged.") from None
