"""The lines of a JSON file, and the object on each. JSON lines and tweets are both read this way.

A line that does not hold one object is a bad row. That includes a line that is not UTF-8, because a
collector that is killed may stop within a character.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sparklink.engine.jit import Array
from sparklink.engine.run import InputSplit, Run
from sparklink.errors import InputError
from sparklink.io.readers.bad_rows import MAX_SHOWN_TEXT
from sparklink.io.readers.lines import BOM, BadLine, line_bounds, own_bounds

JsonObject = dict[str, Any]
# The limit for a file whose objects are not on lines of their own, which the driver reads whole.
MAX_WHOLE_BYTES = 256 << 20
# Such a file opens an array, or opens an object and ends the line.
SPANS_LINES = re.compile(rb"\s*(\[|\{[ \t]*[\r\n])")
BETWEEN_OBJECTS = re.compile(r"[ \t\r\n,\[\]]*")


def one_object_a_line(run: Run, path: Path) -> Path:
    """Return the file, or for an array or indented objects a copy with one object on each line.

    Each object keeps its byte offset, so an offset in the copy gives a line of the original.
    """
    with open(path, "rb") as file:
        opening = SPANS_LINES.match(file.read(4096).removeprefix(BOM))
    if not opening:
        return path
    if path.stat().st_size > MAX_WHOLE_BYTES:
        raise InputError(
            f"A JSON array or indented JSON is read whole, up to {MAX_WHOLE_BYTES >> 20} MB. "
            "Write one object on each line, which has no limit."
        )
    # In Latin-1 a character is a byte, and JSON's own syntax reads as it does in UTF-8.
    text = path.read_bytes().decode("latin-1")
    copy = run.new_path()
    with open(copy, "w", encoding="latin-1", newline="") as file:
        written = 0
        for start, stop in _value_spans(text):
            file.write("\n".rjust(start - written) if start > written else "")
            file.write(text[start:stop].replace("\n", " ").replace("\r", " "))
            written = stop
        file.write("\n")
    if opening[1] == b"[" and "]" not in text[written:]:
        raise InputError("The JSON array is cut off: it does not end with ].")
    return copy


def _value_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each value in the text that is not itself an array."""
    decoder = json.JSONDecoder(strict=False)
    stop = len(BOM) if text.startswith(BOM.decode("latin-1")) else 0
    while (gap := BETWEEN_OBJECTS.match(text, stop)) and gap.end() < len(text):
        try:
            stop = decoder.raw_decode(text, gap.end())[1]
        except (ValueError, RecursionError) as error:
            raise InputError(f"The JSON is damaged or cut off: {error}.") from None
        yield gap.end(), stop


def own_raw_lines(split: InputSplit, longest: int) -> tuple[Array, pa.Array]:
    """Return the file offsets and the bytes, with line ends, of the split's own lines.

    The split must have a margin of `longest` bytes, which is the limit for a line.
    """
    split = _without_margins(split)
    bounds = own_bounds(split, line_bounds(split))
    if np.diff(bounds).max(initial=0) >= longest:
        raise InputError(
            f"A line is longer than the limit of {longest >> 20} MB. Write one object on each line."
        )
    buffers = [None, pa.py_buffer(bounds), split.data]
    lines = pa.Array.from_buffers(pa.binary(), max(len(bounds) - 1, 0), buffers)
    return bounds[:-1].astype(np.int64) + split.offset, lines


def _without_margins(split: InputSplit) -> InputSplit:
    """Return the split with only the bytes around it that are needed to find its own lines."""
    first = max(split.start - len(BOM), 0)
    line_end = re.compile(b"\n").search(memoryview(split.data), split.stop)
    data = split.data[first : line_end.end() if line_end else len(split.data)]
    return InputSplit(data, split.start - first, split.stop - first, split.offset + first)


def objects_on(
    offsets: Array, lines: pa.Array, decoder: json.JSONDecoder, bad: list[BadLine]
) -> Iterator[tuple[int, bytes, JsonObject]]:
    """Yield the offset, bytes and object of each good line, and add the bad lines to `bad`."""
    for offset, line in zip(offsets.tolist(), lines.to_pylist(), strict=True):
        line = line.removeprefix(BOM).strip()  # Files that were joined have a BOM within.
        if not line:
            continue
        try:
            value = decoder.decode(line.decode())
        except UnicodeDecodeError:
            bad.append(bad_line(offset, "it is not UTF-8, and no other `encoding` is named", line))
        except (ValueError, RecursionError):
            bad.append(bad_line(offset, "it is not valid JSON", line))
        else:
            if isinstance(value, dict):
                yield offset, line, value
            else:
                bad.append(bad_line(offset, "it is not a JSON object", line))


def bad_line(offset: int, cause: str, line: bytes) -> BadLine:
    """Return the line as a bad row. It keeps only its start, as a page of tweets has megabytes."""
    return BadLine(offset, cause, line[: 5 * MAX_SHOWN_TEXT].decode(errors="replace"))
