"""Reading the DBLP dump, an XML file of publications, in parallel byte ranges.

A record belongs to the range in which it opens. `dblp_records.py` parses one range, and `papers.py`
turns the papers into a graph of co-authors.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pyarrow.compute as pc

from sparklink.engine.progress import log, step
from sparklink.engine.run import InputSplit, Output, Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError, naming
from sparklink.io.graph import Graph
from sparklink.io.readers.bad_rows import BadRow, check_bad_rows
from sparklink.io.readers.dblp_records import (
    LONGEST_RECORD,
    SIGNED_PAPERS,
    RecordNote,
    parse_records,
)
from sparklink.io.readers.edges import Years
from sparklink.io.readers.files import plain_file
from sparklink.io.readers.lines import numbered
from sparklink.io.readers.papers import coauthor_graph, filter_by_year
from sparklink.io.readers.repeated_records import POSITION, without_repeats
from sparklink.io.readers.tables import Reader

SPLIT_BYTES = 96 << 20  # the most of the dump that one task parses
MAX_DUMP_BYTES = 1 << 40  # The positions of papers in two dumps lie this far apart.


def read_dblp(
    reader: Reader,
    files: Sequence[StoragePath],
    years: Years | None,
    split_bytes: int = SPLIT_BYTES,
) -> Graph:
    """Return the co-author graph of the papers in all the files.

    A paper that is in several of them counts once, as the last one has it.
    """
    run = reader.run
    tables = []
    notes: list[RecordNote] = []
    skipped: list[BadRow] = []
    for number, file in enumerate(files):
        # The copy of a paper with the lowest position is the one that counts.
        papers, file_notes, bad = parse_dump(
            run, file, years, split_bytes, -number * MAX_DUMP_BYTES
        )
        check_bad_rows(bad, sum(note.paper_count for note in file_notes), reader.skip_bad_rows)
        tables.append(papers)
        notes += file_notes
        skipped += bad
    reader.skipped += skipped
    signed = run.concatenate(tables)
    if len(files) > 1:
        signed, repeats = without_repeats(run, signed, SIGNED_PAPERS)
        if repeats:
            log.info("The dumps have %s repeats of papers, which count once.", f"{repeats:,}")
    pages = [page for note in notes for page in note.disambiguation_pages]
    return coauthor_graph(run, str(files[0]), signed, _alias_groups(notes), pages, len(skipped))


def parse_dump(
    run: Run,
    file: StoragePath,
    years: Years | None = None,
    split_bytes: int = SPLIT_BYTES,
    first_position: int = 0,
) -> tuple[StoragePath, list[RecordNote], list[BadRow]]:
    """Return a table of SIGNED_PAPERS, the note of each byte range, and the bad records.

    A paper's position is `first_position` plus the byte offset of its key.
    """
    with step(f"Parsing {file.name}"), naming(file):
        path = plain_file(run, file)
        encoding = _declared_encoding(path)

        def parse(split: InputSplit) -> Output:
            papers, note = parse_records(split, encoding)
            positions = pc.add(papers[POSITION], first_position)
            papers = papers.drop_columns(POSITION).append_column(POSITION, positions)
            return filter_by_year(papers, years), note

        ranges = run.blocks(path.stat().st_size, max(split_bytes // 3, 1), split_bytes)
        papers, notes = run.scan(parse, path, ranges, LONGEST_RECORD, SIGNED_PAPERS)
        _check_ending(path)
    return papers, notes, numbered(str(file), path, [line for note in notes for line in note.bad])


def _alias_groups(notes: Sequence[RecordNote]) -> list[list[str]]:
    """Return the groups of names that are one person, each with its main name first.

    A person's page has no records of the co-authors, whose names are tied by their `pid` instead.
    The longest of those is the main name, since the others mostly abbreviate it.
    """
    groups = [group for note in notes for group in note.alias_groups]
    main_names = {group[0] for group in groups}
    names_by_id = defaultdict(set)
    for note in notes:
        for person_id, name in note.names_by_id:
            names_by_id[person_id].add(name)
    for names in names_by_id.values():
        groups.append(sorted(names, key=lambda name: (name not in main_names, -len(name), name)))
    return groups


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
