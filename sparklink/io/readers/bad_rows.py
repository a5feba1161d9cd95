"""Rows that cannot be read: stopping at them, or saving them beside the output."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from sparklink.engine.credentials import without_secrets
from sparklink.engine.progress import log
from sparklink.engine.run import Run
from sparklink.errors import InputError
from sparklink.io.catalog import TABLE_PREFIX
from sparklink.io.csv_file import append_csv
from sparklink.io.output import PathName

BAD_ROWS_FILE = r"\.bad-rows(-\d+)?\.csv$"  # matches the files that `save_skipped` writes
# A table that was parsed from text may have this column, with each row's byte offset in the file.
LINE = "__offset__"
MAX_SHOWN_TEXT = 200


class BadRow(NamedTuple):
    """A row that could not be read. `row` counts from 1, and in a text file is the line number."""

    file: str
    row: int
    cause: str
    text: str


def check_bad_rows(bad: Sequence[BadRow], good_count: int, skip: bool | None) -> None:
    """Refuse an input that has bad rows, unless they are to be skipped and are not most of it.

    `skip` is None for a table whose rows cannot be skipped.
    """
    if not bad:
        return
    is_mostly_bad = len(bad) > good_count
    if skip and not is_mostly_bad:
        return
    first = bad[0]
    shown = first.text[:MAX_SHOWN_TEXT]
    message = f"{first.file}, row {first.row}: {first.cause}: {shown!r}."
    if is_mostly_bad:
        raise InputError(
            f"{message} {len(bad):,} of its {len(bad) + good_count:,} rows are bad, so it is "
            "probably not read as it should be."
        )
    more = f" {len(bad) - 1:,} more rows are bad too." if len(bad) > 1 else ""
    advice = "" if skip is None else " `skip_bad_rows` leaves bad rows out and saves them."
    raise InputError(f"{message}{more}{advice}")


def save_skipped(run: Run, rows: list[BadRow], out: PathName | None) -> None:
    """Save bad rows as CSV beside `out`. An earlier file with other rows keeps its name."""
    stem = "sparklink" if out is None or str(out).startswith(TABLE_PREFIX) else str(out).rstrip("/")
    file = run.new_path()
    saved = [row._asdict() | {"file": without_secrets(row.file)} for row in rows]
    append_csv(pa.Table.from_pylist(saved), file)
    target, copy = run.locate(f"{stem}.bad-rows.csv"), 1
    while target.exists() and target.read_text() != run.locate(file).read_text():
        copy += 1
        target = run.locate(f"{stem}.bad-rows-{copy}.csv")
    if not target.exists():
        run.locate(file).move_to(target)
    log.warning("Skipped %s bad rows and saved them in %s.", f"{len(rows):,}", target)
