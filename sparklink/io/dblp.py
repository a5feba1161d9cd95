"""The DBLP dump as a co-author graph that keeps its papers."""

import codecs
import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.errors import InputError
from sparklink.graph import Graph
from sparklink.io.dblp_records import LONGEST_RECORD, PAPERS, parse_records
from sparklink.io.edges import Tally, Years, relabel, total_facts
from sparklink.io.tables import naming
from sparklink.io.text import plain_file
from sparklink.runtime.jit import Array, kernel
from sparklink.runtime.location import Location
from sparklink.runtime.progress import log, step
from sparklink.runtime.run import Output, Piece, Run
from sparklink.runtime.shared import Shared

PIECE_BYTES = 96 << 20
COAUTHORS = pa.schema(
    {"src": pa.string(), "dst": pa.string(), "weight": pa.float64(), "time": pa.float64()}
)


def is_dblp(file: Location) -> bool:
    return bool(re.search(r"\.xml(\.gz|\.bz2|\.zst)?$", file.name.lower()))


def parse_dump(
    run: Run, file: Location, years: Years | None = None, piece_bytes: int = PIECE_BYTES
) -> tuple[Location, list[list[str]]]:
    """The papers as they are signed, and the groups of names that are one person."""
    with step(f"Parsing {file.name}"), naming(file):
        path = plain_file(run, file)
        encoding = _declared_encoding(path)

        def parse(piece: Piece) -> Output:
            papers, aliases = parse_records(piece, encoding)
            if years:
                papers = papers.filter(
                    (pc.field("year") >= years[0]) & (pc.field("year") <= years[1])
                )
            return papers, aliases

        ranges = run.blocks(path.stat().st_size, max(piece_bytes // 3, 1), piece_bytes)
        papers, notes = run.scan(parse, path, ranges, LONGEST_RECORD, PAPERS)
        _check_ending(path)
    return papers, [group for groups in notes for group in groups]


def read_dblp(
    run: Run, files: Sequence[Location], years: Years | None, piece_bytes: int = PIECE_BYTES
) -> Graph:
    parsed = [parse_dump(run, file, years, piece_bytes) for file in files]
    aliases = _main_names(group for _, groups in parsed for group in groups)
    with step("Merging aliases"):
        merge = partial(_merge_aliases, run.share(aliases))
        signed = run.concatenate([papers for papers, _ in parsed])
        papers, counts = run.transform(merge, signed, PAPERS)
    total, authorships, undated = np.sum(counts, axis=0).tolist()
    if not total:
        raise InputError(f"{files[0]} is empty: it has no papers{' in those years' * bool(years)}.")
    if undated:
        log.info("%s papers have no year; their links count as the latest.", f"{undated:,}")
    with step("Linking co-authors"):
        edges, tallies = run.transform(_coauthors, papers, COAUTHORS)
    more = {"papers": total, "authorships": authorships, "aliases": len(aliases)}
    facts = total_facts(tallies, COAUTHORS, **more)
    return Graph(run.spark, facts, {"edges": edges, "papers": papers})


def _declared_encoding(path: Path) -> str:
    with open(path, "rb") as file:
        declared = re.search(rb"<\?xml[^>]*encoding\s*=\s*[\"']([\w.-]+)", file.read(200))
    name = declared[1].decode() if declared else "utf-8"
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise InputError(f"It declares the unknown encoding {name}.") from None


def _check_ending(path: Path) -> None:
    with open(path, "rb") as file:
        has_root = b"<dblp" in file.read(4096)
        file.seek(max(path.stat().st_size - (64 << 10), 0))
        if has_root and b"</dblp" not in file.read():
            raise InputError("The dump is cut off: it does not end with </dblp>.")


def _main_names(groups: Iterable[list[str]]) -> pa.Table:
    """Each alias with the name that its person's record lists first."""
    parent: dict[str, str] = {}

    def main(name: str) -> str:
        while name in parent:
            name = parent[name]
        return name

    for first, *others in sorted(groups):
        for other in others:
            if main(other) != main(first):
                parent[main(other)] = main(first)
    names = {"alias": list(parent), "name": [main(alias) for alias in parent]}
    return pa.table(names, schema=pa.schema(dict.fromkeys(names, pa.string())))


def _merge_aliases(shared: Shared[pa.Table], papers: pa.Table) -> Output:
    alias, name = (column.combine_chunks() for column in shared.get().columns)
    teams = papers["authors"].combine_chunks()
    authors = relabel(teams.flatten(), alias, name)
    paper = teams.value_parent_indices().to_numpy()
    # Someone listed twice, or under two names, is one author of the paper.
    code = authors.dictionary_encode().indices.to_numpy()
    once = np.sort(np.unique(paper.astype(np.int64) << 32 | code, return_index=True)[1])
    offsets = np.searchsorted(paper[once], np.arange(len(papers) + 1)).astype(np.int32)
    merged = pa.ListArray.from_arrays(offsets, authors.take(once))
    counts = (len(papers), len(once), papers["year"].null_count)
    return papers.drop_columns("authors").append_column("authors", merged), counts


@kernel
def _team_pairs(offsets: Array) -> tuple[Array, Array, Array]:
    sizes = np.diff(offsets).astype(np.int64)
    total = (sizes * (sizes - 1) // 2).sum()
    paper, first, second = np.empty((3, total), np.int32)
    at = 0
    for team in range(len(sizes)):
        for one in range(offsets[team], offsets[team + 1]):
            for other in range(one + 1, offsets[team + 1]):
                paper[at], first[at], second[at] = team, one, other
                at += 1
    return paper, first, second


def _coauthors(papers: pa.Table) -> Output:
    """A row for each pair on each paper. A paper gives each author a weight of 1 to share out."""
    teams = papers["authors"].combine_chunks()
    offsets = np.array(teams.offsets)
    paper, first, second = _team_pairs(offsets)
    weight = 1 / (np.diff(offsets)[paper] - 1)
    columns = [
        teams.values.take(first),
        teams.values.take(second),
        weight,
        papers["year"].take(paper),
    ]
    edges = pa.table(columns, names=COAUTHORS.names).cast(COAUTHORS)
    return edges, Tally.of(edges)
