"""Making an input file plain: local, unpacked and, if it is text, in UTF-8."""

import codecs
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import EmptyInput, InputError

CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
COPY_BYTES = 8 << 20
FORMAT_HEAD_BYTES = 64 << 10
HEAD_BYTES = 1 << 20  # the part of a text file that the driver looks at


def plain_file(run: Run, source: StoragePath) -> Path:
    """Return the file as a path on the driver's disk, unpacked if it is compressed."""
    path = run.fetch(source)
    if Path(source.name).suffix.lower() in CODECS:
        path = run.new_path()
        with _unpacking(run, source) as stream, open(path, "wb") as file:
            shutil.copyfileobj(stream, file, COPY_BYTES)
    if not path.stat().st_size:
        raise EmptyInput("The file is empty.")
    return path


def as_utf8(run: Run, path: Path, encoding: str | None) -> Path:
    """Return the text file in UTF-8. `encoding` is the user's, for files that are not in that."""
    if encoding is None or _is_utf8(path):
        return path
    converted = run.new_path()
    try:
        with (
            open(path, encoding=encoding, newline="") as text,
            open(converted, "w", encoding="utf-8", newline="") as file,
        ):
            shutil.copyfileobj(text, file, COPY_BYTES)
    except LookupError:
        raise InputError(f"`encoding` {encoding!r} is not the name of an encoding.") from None
    except UnicodeError as error:
        raise InputError(f"It is not in the `encoding` {encoding}: {error}") from None
    if not converted.stat().st_size:
        raise EmptyInput("The file is empty.")
    return converted


def _is_utf8(path: Path) -> bool:
    """Return whether the file is UTF-8 text. UTF-16 can pass for that, but it has zero bytes."""
    try:
        with open(path, encoding="utf-8", newline="") as text:
            return not any("\0" in block for block in iter(lambda: text.read(COPY_BYTES), ""))
    except UnicodeError:
        return False


def head_lines(path: Path) -> list[str]:
    """Return the whole lines in the first HEAD_BYTES of a UTF-8 file, with their line ends."""
    with open(path, "rb") as file:
        head = file.read(HEAD_BYTES + 1)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("It is UTF-16 text, not UTF-8. Read it with `encoding='utf-16'`.")
    if b"\0" in head:
        order = "be" if head[0] == 0 else "le"
        raise InputError(
            "It has zero bytes, so it is not UTF-8 text. If it is UTF-16, read it with "
            f"`encoding='utf-16-{order}'`."
        )
    lines = head.splitlines(keepends=True)
    if len(head) > HEAD_BYTES and len(lines) == 1:
        raise InputError(f"A line is longer than the limit of {HEAD_BYTES:,} bytes.")
    return _decoded(lines[:-1] if len(head) > HEAD_BYTES else lines)


def all_lines(path: Path) -> list[str]:
    """Return the lines of a small UTF-8 file, without line ends or a byte-order mark."""
    return _decoded(path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines())


def _decoded(lines: list[bytes]) -> list[str]:
    try:
        return [line.decode() for line in lines]
    except UnicodeDecodeError as error:
        raise InputError(
            f"Row {lines.index(bytes(error.object)) + 1} is not UTF-8 text. Name its encoding, as "
            "in `encoding='cp1252'` for a file from Windows."
        ) from None


def unpacked_head(run: Run, source: StoragePath) -> bytes:
    """Return the first bytes of the file, from which its format is told."""
    with _unpacking(run, source) as stream:
        return bytes(stream.read(FORMAT_HEAD_BYTES))


def unpacks_to(run: Run, packed: StoragePath, plain: StoragePath) -> bool:
    """Return whether a compressed file has the same content as a plain one."""
    with _unpacking(run, packed) as stream, open(run.fetch(plain), "rb") as file:
        while block := stream.read(COPY_BYTES):
            if block != file.read(len(block)):
                return False
        return not file.read(1)


@contextmanager
def _unpacking(run: Run, source: StoragePath) -> Iterator[pa.NativeFile]:
    """Yield a stream of the file's content, and report damage to a compressed one."""
    codec = CODECS.get(Path(source.name).suffix.lower())
    with pa.input_stream(run.fetch(source), compression=codec) as stream:
        try:
            yield stream
        except OSError as error:
            if error.errno:  # The system failed, as with a full disk, and not the codec.
                raise
            raise InputError(f"The compressed file is damaged or cut off: {error}") from None
