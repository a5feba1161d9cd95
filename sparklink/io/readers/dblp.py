"""Reading the DBLP dump, an XML file of publications, in parallel byte ranges.

A record belongs to the range in which it opens. `dblp_records.py` parses one range, and `papers.py`
turns the papers into a graph of co-authors.
"""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

from sparklink.engine.progress import step
from sparklink.engine.run import InputSplit, Output, Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError, naming
from sparklink.io.graph import Graph
from sparklink.io.readers.dblp_records import LONGEST_RECORD, PAPERS, parse_records
from sparklink.io.readers.edges import Years
from sparklink.io.readers.files import plain_file
from sparklink.io.readers.papers import coauthor_graph, in_years

SPLIT_BYTES = 96 << 20  # the most of the dump that one task parses


def is_dblp(file: StoragePath) -> bool:
    """Return whether the file is named as XML. Any XML input is taken for a DBLP dump."""
    return bool(re.search(r"\.xml(\.gz|\.bz2|\.zst)?$", file.name.lower()))


def parse_dump(
    run: Run, file: StoragePath, years: Years | None = None, piece_bytes: int = SPLIT_BYTES
) -> tuple[StoragePath, list[list[str]]]:
    """Return a table of the papers, and the groups of names that are one person.

    The authors are still named as on each paper.
    """
    with step(f"Parsing {file.name}"), naming(file):
        path = plain_file(run, file)
        encoding = _declared_encoding(path)

        def parse(piece: InputSplit) -> Output:
            papers, aliases = parse_records(piece, encoding)
            return in_years(papers, years), aliases

        ranges = run.blocks(path.stat().st_size, max(piece_bytes // 3, 1), piece_bytes)
        papers, notes = run.scan(parse, path, ranges, LONGEST_RECORD, PAPERS)
        _check_ending(path)
    return papers, [group for groups in notes for group in groups]


def read_dblp(
    run: Run, files: Sequence[StoragePath], years: Years | None, piece_bytes: int = SPLIT_BYTES
) -> Graph:
    """Return the co-author graph of the papers in all the files."""
    parsed = [parse_dump(run, file, years, piece_bytes) for file in files]
    signed = run.concatenate([papers for papers, _ in parsed])
    return coauthor_graph(run, str(files[0]), signed, (g for _, groups in parsed for g in groups))


def _declared_encoding(path: Path) -> str:
    with open(path, "rb") as file:
        declared = re.search(rb"<\?xml[^>]*encoding\s*=\s*[\"']([\w.-]+)", file.read(200))
    name = declared[1].decode() if declared else "utf-8"
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise InputError(f"It declares the unknown encoding {name}.") from None


def _check_ending(path: Path) -> None:
    """Refuse a dump that opens `<dblp>` and never closes it, as an interrupted download does."""
    with open(path, "rb") as file:
        has_root = b"<dblp" in file.read(4096)
        file.seek(max(path.stat().st_size - (64 << 10), 0))
        if has_root and b"</dblp" not in file.read():
            raise InputError("The dump is cut off: it does not end with </dblp>.")
