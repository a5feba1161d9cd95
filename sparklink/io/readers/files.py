"""Making an input file plain: local, unpacked and, if it is text, in UTF-8."""

import shutil
from pathlib import Path

import pyarrow as pa

from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import EmptyInput, InputError

CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
COPY_BYTES = 8 << 20


def plain_file(run: Run, source: StoragePath) -> Path:
    """Return the file as a path on the driver's disk, unpacked if it is compressed."""
    path = run.fetch(source)
    if codec := CODECS.get(Path(source.name).suffix.lower()):
        packed, path = path, run.new_path()
        with pa.input_stream(packed, compression=codec) as stream, open(path, "wb") as file:
            try:
                shutil.copyfileobj(stream, file, COPY_BYTES)
            except OSError as error:
                if error.errno:  # The system failed, as with a full disk, and not the codec.
                    raise
                raise InputError(f"The compressed file is damaged or cut off: {error}") from None
    if not path.stat().st_size:
        raise EmptyInput("The file is empty.")
    return path
