"""Reading a text table in parallel byte ranges.

A line belongs to the range in which it starts. Each task also gets the LONGEST_LINE bytes that
follow its range, so it can finish its last line. Every line break ends a row, even within quotes.
The file's `Layout` is worked out beforehand from its head, by `layout.py`.
"""

import mmap
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.engine.run import InputSplit
from sparklink.errors import InputError
from sparklink.io.readers.cells import clean_columns, unescape_formulas
from sparklink.io.readers.dialect import NETWORKX_DATA, WHITESPACE, WHOLE_LINE, split_line
from sparklink.io.readers.layout import Layout
from sparklink.io.schema import SKIP

LONGEST_LINE = 1 << 20
HEAD_BYTES = 1 << 20
BOM = b"\xef\xbb\xbf"


def head_lines(path: Path) -> list[bytes]:
    """Return the whole lines in the file's first HEAD_BYTES, with their line ends."""
    with open(path, "rb") as file:
        lines = file.read(HEAD_BYTES).splitlines(keepends=True)
        return lines[:-1] if file.read(1) and len(lines) > 1 else lines


def decode(lines: list[bytes]) -> list[str]:
    """Return UTF-8 lines as text, without line ends or a byte order mark."""
    try:
        text = [line.decode("utf-8-sig").rstrip("\r\n") for line in lines]
    except UnicodeDecodeError as error:
        row = lines.index(error.object) + 1 if error.object in lines else 1
        raise InputError(f"Row {row} is not UTF-8 text. Save the file as UTF-8.") from None
    return text


def parse_input_split(
    piece: InputSplit, layout: Layout, data_start: int
) -> tuple[pa.Table, list[tuple[int, str, str]]]:
    """Return the good rows that start in the piece, and the offset, cause and text of bad ones.

    Blank lines, comments, repeats of the header and all before the byte `data_start` are passed
    over.
    """
    starts, lines = _own_lines(piece)
    if pc.any(pc.starts_with(lines, BOM.decode())).as_py():  # Files were joined end to end.
        lines = pc.utf8_ltrim(lines, BOM.decode())
    trimmed = pc.ascii_trim_whitespace(lines)
    wanted = pc.not_equal(pc.ascii_ltrim(trimmed, ',;|" \t'), "")
    wanted = pc.and_(wanted, pc.not_equal(trimmed, layout.header))
    marked = pc.or_(pc.starts_with(trimmed, "#"), pc.starts_with(trimmed, "%"))
    comments = pc.match_substring_regex(trimmed.filter(marked), layout.comment)
    wanted = pc.and_not(wanted, pc.replace_with_mask(marked, marked, comments))
    kept = np.flatnonzero(wanted.to_numpy(zero_copy_only=False) & (starts >= data_start))
    # Trimming a tab-separated line would drop an empty first cell.
    lines = (lines if layout.separator == "\t" else trimmed).take(kept)
    rows = _split(_with_weight(lines) if layout.from_networkx else lines, layout.separator)
    bounds = rows.offsets.to_numpy()
    cells = rows.values
    if layout.separator != WHITESPACE:
        cells = pc.utf8_trim_whitespace(cells)
    problems = _overlong_rows(cells, bounds, len(layout.roles))
    raw = {}
    for place, role in enumerate(layout.roles):
        if role != SKIP:
            short = bounds[:-1] + place >= bounds[1:]
            raw[role] = unescape_formulas(cells.take(pa.array(bounds[:-1] + place, mask=short)))
    table = clean_columns(raw, layout.date_order, problems)
    return table, [
        (int(starts[kept[row]]), cause, lines[row].as_py().strip())
        for row, cause in sorted(problems.items())
    ]


def row_numbers(path: Path, offsets: list[int]) -> Iterator[int]:
    """Yield the line number, from 1, at each of the rising byte offsets."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        line_end = b"\n" if data.find(b"\n", 0, HEAD_BYTES) >= 0 else b"\r"
        row, position = 1, 0
        for offset in offsets:
            for start in range(position, offset, HEAD_BYTES):
                row += data[start : min(start + HEAD_BYTES, offset)].count(line_end)
            position = offset
            yield row


def _own_lines(piece: InputSplit) -> tuple[Array, pa.Array]:
    """Return the file offsets and the text of the lines that start in the piece's own range."""
    data = np.frombuffer(piece.data, np.uint8)
    breaks = np.flatnonzero((data == ord("\n")) | (data == ord("\r"))) + 1
    first = [len(BOM) if data[:3].tobytes() == BOM else 0] if piece.offset == 0 else []
    bounds = np.concatenate([first, breaks, [len(data)]]).astype(np.int32)
    low, high = np.searchsorted(bounds[:-1], [piece.start, piece.stop])
    bounds = bounds[low : high + 1]
    if np.diff(bounds).max(initial=0) >= LONGEST_LINE:
        raise InputError(f"A line is longer than the limit of {LONGEST_LINE:,} bytes.")
    lines = pa.StringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), piece.data)
    try:
        lines.validate(full=True)
    except pa.ArrowInvalid:
        where = piece.offset + piece.start
        raise InputError(f"Text after byte {where:,} is not UTF-8. Save it as UTF-8.") from None
    return bounds[:-1].astype(np.int64) + piece.offset, lines


def _with_weight(lines: pa.Array) -> pa.Array:
    """Return the lines with NetworkX's dictionary of attributes replaced by its weight, or by 1."""
    weight = r" \{.*'weight': (?:np\.\w+\()?([^,)}]+).*\}$"
    lines = pc.replace_substring_regex(lines, weight, r" \1")
    return pc.replace_substring_regex(lines, NETWORKX_DATA, " 1")


def _split(lines: pa.Array, separator: str) -> pa.ListArray:
    """Return each line's cells. Arrow's fast splitting knows no quotes, so those need Python's."""
    if separator == WHOLE_LINE or pc.any(pc.match_substring(lines, '"')).as_py():
        split = [split_line(line.rstrip("\r\n"), separator) for line in lines.to_pylist()]
        return pa.array(split, pa.list_(pa.string()))
    if separator == WHITESPACE:
        return pc.ascii_split_whitespace(lines)
    return pc.split_pattern(lines, separator)


def _overlong_rows(cells: pa.Array, bounds: Array, width: int) -> dict[int, str]:
    """Return the problem of each row that has a filled cell beyond the last column.

    That often means a separator inside an id. Row i has the cells from bounds[i] to bounds[i + 1].
    """
    if np.diff(bounds).max(initial=0) <= width:
        return {}
    filled = np.flatnonzero(pc.binary_length(cells).to_numpy())
    row = np.searchsorted(bounds, filled, side="right") - 1
    overlong = np.unique(row[filled - bounds[row] >= width]).tolist()
    return dict.fromkeys(overlong, f"it has more than {width} fields")
