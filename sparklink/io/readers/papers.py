"""Turning papers, from the DBLP dump or from a Parquet table, into a graph of co-authors.

An author's aliases are first replaced by one main name. Each two authors of a paper then get an
event, whose time is the paper's year. A *team* is the authors of one paper.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array, njit
from sparklink.engine.progress import log, step
from sparklink.engine.run import Output, Run
from sparklink.engine.shared import Shared
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError, naming
from sparklink.io.graph import Graph
from sparklink.io.readers.dblp_records import MAX_AUTHORS, PAPERS
from sparklink.io.readers.edges import Years, relabel
from sparklink.io.readers.tables import is_parquet
from sparklink.io.tally import Tally, total_metadata

COAUTHORS = pa.schema(
    {"src": pa.string(), "dst": pa.string(), "weight": pa.float64(), "time": pa.float64()}
)


def is_paper_table(run: Run, source: StoragePath) -> bool:
    """Return whether the source is Parquet with a list of `authors` in each row."""
    if not (source.is_folder() or is_parquet(source)):
        return False
    with naming(source):
        return any(f.name == "authors" and pa.types.is_nested(f.type) for f in run.schema(source))


def read_paper_table(run: Run, source: StoragePath, years: Years | None) -> Graph:
    """Return the co-author graph of a table with the columns of PAPERS. Missing ones are null."""

    def conform(rows: pa.Table) -> Output:
        rows = rows.rename_columns(["type" if n == "tag" else n for n in rows.schema.names])
        columns = [rows[n] if n in rows.schema.names else pa.nulls(len(rows)) for n in PAPERS.names]
        try:
            papers = pa.table(columns, PAPERS.names).cast(PAPERS)
        except pa.ArrowException as error:
            raise InputError(f"Its columns are not those of papers: {error}") from None
        team = pc.list_value_length(papers["authors"])
        if (pc.max(team).as_py() or 0) > MAX_AUTHORS or pc.list_flatten(
            papers["authors"]
        ).null_count:
            raise InputError(f"A paper has a null author, or over {MAX_AUTHORS:,} authors.")
        return in_years(papers.filter(pc.greater(team, 0)), years), None

    with step(f"Reading {source.name}"), naming(source):
        papers = run.transform(conform, source, PAPERS)[0]
    return coauthor_graph(run, str(source), papers, [])


def in_years(papers: pa.Table, years: Years | None) -> pa.Table:
    """Return the papers of those years, or all of them if no years are given."""
    year = pc.field("year")
    return papers.filter((year >= years[0]) & (year <= years[1])) if years else papers


def coauthor_graph(
    run: Run, name: str, signed: StoragePath, alias_groups: Iterable[list[str]]
) -> Graph:
    """Return the graph of the papers in `signed`, whose authors are named as on each paper.

    Each alias group lists the names of one person. `name` is the input's name, for messages.
    """
    aliases = _main_names(alias_groups)
    with step("Merging aliases"):
        merge = partial(_merge_aliases, run.share(aliases))
        papers, counts = run.transform(merge, signed, PAPERS)
    total, authorships, undated = np.sum(counts, axis=0).tolist()
    if not total:
        raise InputError(f"{name} is empty: it has no papers, or none in the years asked for.")
    if undated:
        log.info("%s papers have no year; their links count as the latest.", f"{undated:,}")
    with step("Linking co-authors"):
        edges, tallies = run.transform(_coauthors, papers, COAUTHORS)
    more = {"papers": total, "authorships": authorships, "aliases": len(aliases)}
    metadata = total_metadata(tallies, COAUTHORS, **more)
    return Graph(run.connect, metadata, {"edges": edges, "papers": papers})


def _main_names(groups: Iterable[list[str]]) -> pa.Table:
    """Return a table of each alias and its main name, which its person's group lists first.

    Groups that share a name are merged, by union-find.
    """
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
    """Return the papers under main names, with counts of papers, authorships and undated papers."""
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


@njit
def _team_pairs(offsets: Array) -> tuple[Array, Array, Array]:
    """Return the paper of each pair of co-authors, and their positions in the flat author list."""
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
    """Return an event for each pair of authors on each paper, and the events' `Tally`.

    Among n authors a pair weighs 1 / (n - 1), so each author's events from a paper sum to 1.
    """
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
