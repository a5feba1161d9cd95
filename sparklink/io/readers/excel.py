"""Writing a sheet of an Excel workbook (.xlsx) as CSV, for the reader of text tables.

python-calamine reads the sheet whole. It allocates the rectangle around all filled cells, and
aborts the process if it cannot, so that rectangle is measured first.
"""

import csv
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time
from pathlib import Path
from typing import Any
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from sparklink.engine.progress import log
from sparklink.errors import EmptyInput, InputError, check_choice

MAX_UNPACKED_BYTES = 256 << 20
MAX_CELLS = 20_000_000  # in the rectangle from A1 to a sheet's last filled row and column
ROUNDED_FROM = 10**15  # Excel keeps 15 digits of a number.
# NodeXL's "Group Edges" sums up its "Edges".
LINKS_SHEET = r"(?i)(?<![a-z])(?<!group )(edge|link)s?(list)?(?![a-z])"
NODES_SHEET = r"(?i)(?<![a-z])(?<!group )(nodes?|vertex|vertices)(list)?(?![a-z])"
LINE_BREAK = re.compile(r"\r\n|[\r\n]")
SAVE_AS_CSV = "Save the table as CSV, which has no limit."


def sheet_as_csv(
    path: Path, target: Path, sheet: str | None = None, usual_name: str | None = LINKS_SHEET
) -> None:
    """Write the workbook's table to `target` as UTF-8 CSV, with a line for each row of the sheet.

    The table is on the sheet that `sheet` names, or else on the only one with data, or else on the
    only one whose name matches `usual_name`.
    """
    with _as_input_error(), open(path, "rb") as file:
        _check_size(ZipFile(file))
        file.seek(0)
        chosen = _choose_sheet(CalamineWorkbook.from_filelike(file), sheet, usual_name)
        with open(target, "w", encoding="utf-8", newline="") as output:
            csv.writer(output).writerows(_rows(chosen))


@contextmanager
def _as_input_error() -> Iterator[None]:
    """Turn the errors that libraries raise for a damaged workbook into `InputError`."""
    damage = (
        CalamineError, BadZipFile, zlib.error, expat.ExpatError,
        EOFError, LookupError, OverflowError, RuntimeError, ValueError,
    )  # fmt: skip
    try:
        yield
    except InputError:
        raise
    except BaseException as error:
        # A panic in Rust is a BaseException whose class cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, damage)):
            raise
        raise InputError(f"It is not a readable .xlsx workbook: {error}") from None


def _check_size(archive: ZipFile) -> None:
    """Refuse a workbook that unpacks to too many bytes, or that has too large a sheet."""
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 20} MB"
        raise InputError(f"The workbook unpacks to more than the limit of {limit}. {SAVE_AS_CSV}")
    has_sheet = False
    for part in archive.infolist():
        with archive.open(part) as file:
            content = file.read(part.file_size + 1)  # A part that understates its size fails here.
        if part.filename.lower().endswith(".xml") and b"sheetData" in content:
            has_sheet = True
            parser = expat.ParserCreate()
            parser.StartDoctypeDeclHandler = _refuse_doctype
            parser.StartElementHandler = _SheetExtent().visit
            parser.Parse(content, True)
    if not has_sheet:
        raise InputError("It is not an .xlsx workbook. Save it as .xlsx or CSV.")


def _refuse_doctype(*_: object) -> None:
    raise InputError("A sheet has a DOCTYPE, which no workbook needs. Save it again in Excel.")


class _SheetExtent:
    """Follows the elements of a sheet's XML, and refuses it once its filled cells span too many.

    The sheet's own `dimension` is no guide: it may be missing, or count cells that are only styled.
    """

    def __init__(self) -> None:
        self.row = 0
        self.cell = ""  # the last reference, such as "B7", in this row
        self.cells_after = 0  # A row or cell without a reference follows the one before it.
        self.height = 0
        self.width = 0

    def visit(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if tag == "row":
            self.row = int(attributes.get("r", self.row + 1))
            self.cell = ""
            self.cells_after = 0
        elif tag == "c" and "r" in attributes:
            self.cell = attributes["r"]
            self.cells_after = 0
        elif tag == "c":
            self.cells_after += 1
        elif tag in ("v", "is"):  # These hold a cell's value.
            self._extend()

    def _extend(self) -> None:
        letters = self.cell.rstrip("0123456789")
        column = 0
        for letter in letters[:8].upper():
            column = column * 26 + ord(letter) - ord("A") + 1
        self.width = max(self.width, column + self.cells_after)
        self.height = max(self.height, self.row, int(self.cell[len(letters) :] or 0))
        if self.height * self.width > MAX_CELLS:
            raise InputError(
                f"A sheet spans at least {self.height:,} rows and {self.width:,} columns, which is "
                f"over the limit of {MAX_CELLS:,} cells. {SAVE_AS_CSV}"
            )


def _choose_sheet(
    workbook: CalamineWorkbook, wanted: str | None, usual_name: str | None
) -> CalamineSheet:
    """Return the sheet that holds the table. A hidden sheet is read only if it is named."""

    def load(name: str) -> CalamineSheet:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)

    sheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        return load(check_choice("sheet", wanted, [sheet.name for sheet in sheets]))
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if len(sheets) == 1:
        return load(sheets[0].name)
    heights = {name: load(name).height for name in visible}
    filled = [name for name in visible if heights[name]]
    if not filled:
        raise EmptyInput("The workbook's visible sheets are empty.")
    named = [name for name in filled if usual_name and re.search(usual_name, name)]
    likeliest = max(named or filled, key=heights.__getitem__)
    if len(filled) > 1 and len(named) != 1:
        advice = f"Name the one to read, as in `sheet={likeliest!r}`."
        if usual_name != LINKS_SHEET:  # The option names the graph's sheet only.
            advice = "Save the one to read as a file of its own."
        raise InputError(f"Several sheets have data: {', '.join(filled)}. {advice}")
    log.info("Reading the sheet %s.", likeliest)
    return load(likeliest)


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """Yield the text of every row from the first, without the empty columns on the left.

    Cells of one column that are merged, as pandas merges a repeated index, all get their value.
    """
    if sheet.start is None:
        raise EmptyInput(f"The sheet {sheet.name} is empty.")
    first_column = sheet.start[1]
    last_merged_row = {
        (top, left - first_column): bottom
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ()
        if left == right
    }
    merged: dict[int, tuple[int, str]] = {}  # each column's latest merge: its last row and its text
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows):
        row = [_cell_text(cell) for cell in cells]
        for column, text in enumerate(row if last_merged_row else ()):
            if (number, column) in last_merged_row:
                merged[column] = (last_merged_row[number, column], text)
            elif column in merged and number <= merged[column][0]:
                row[column] = merged[column][1]
        yield row if any(row) else []


def _cell_text(cell: Any) -> str:
    """Return a cell as text on one line. A number that Excel may have rounded has an exponent."""
    if isinstance(cell, str):
        return LINE_BREAK.sub(" ", cell)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        if abs(cell) >= ROUNDED_FROM:
            return f"{cell:.14E}"
        return repr(cell).removesuffix(".0")
    if isinstance(cell, date | time):
        return cell.isoformat()
    return cell.value if isinstance(cell, CellError) else str(cell)
