"""Turning papers, from the DBLP dump or from a Parquet table, into a graph of co-authors.

An author's aliases are first replaced by one main name, and the names of disambiguation pages are
left out. Each two authors of a paper then get an event, whose time is the paper's year. A *team* is
the authors of one paper.
"""

from collections.abc import Iterable, Sequence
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
from sparklink.io.readers.dblp_records import MAX_AUTHORS, SIGNED_PAPERS
from sparklink.io.readers.edges import Years, relabel
from sparklink.io.readers.inputs import is_parquet
from sparklink.io.tally import Tally, total_metadata

# This column counts the authors of a paper who are on a disambiguation page, and not in `authors`.
UNASSIGNED = "unassigned_authors"
PAPERS = pa.schema(
    [SIGNED_PAPERS.field(name) for name in ("key", "type", "year", "venue", "title", "authors")]
    + [pa.field(UNASSIGNED, pa.int32())]
)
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
        has_authors = pc.greater(pc.add(team, papers[UNASSIGNED].fill_null(0)), 0)
        return filter_by_year(papers.filter(has_authors), years), None

    with step(f"Reading {source.name}"), naming(source):
        papers = run.transform(conform, source, PAPERS)[0]
    return coauthor_graph(run, str(source), papers)


def filter_by_year(papers: pa.Table, years: Years | None) -> pa.Table:
    """Return the papers of those years, or all of them if no years are given."""
    year = pc.field("year")
    return papers.filter((year >= years[0]) & (year <= years[1])) if years else papers


def coauthor_graph(
    run: Run,
    name: str,
    signed: StoragePath,
    alias_groups: Iterable[list[str]] = (),
    disambiguation_pages: Sequence[list[str]] = (),
    skipped_rows: int = 0,
) -> Graph:
    """Return the graph of the papers in `signed`, whose authors are named as on each paper.

    The table has the columns of SIGNED_PAPERS or of PAPERS. Each alias group lists the names of one
    person, and each disambiguation page those of many. `name` is the input's name, for messages.
    """
    ambiguous = {author for page in disambiguation_pages for author in page}
    aliases = _main_names([n for n in group if n not in ambiguous] for group in alias_groups)
    with step("Merging aliases"):
        names = run.share((aliases, pa.array(sorted(ambiguous), pa.string())))
        papers, counts = run.transform(partial(_identify_authors, names), signed, PAPERS)
    total, authorships, undated, withdrawn = np.sum(counts, axis=0).tolist()
    if not total:
        raise InputError(f"{name} is empty: it has no papers, or none in the years asked for.")
    if not authorships:
        raise InputError(f"{name} is empty: each of its authors is a disambiguation page.")
    if undated:
        log.info("%s papers have no year; their links count as the latest.", f"{undated:,}")
    with step("Linking co-authors"):
        edges, tallies = run.transform(_coauthors, papers, COAUTHORS)
    metadata = total_metadata(
        tallies,
        COAUTHORS,
        papers=total,
        authorships=authorships,
        aliases=len(aliases),
        disambiguation_pages=len({page[0] for page in disambiguation_pages}),
        withdrawn_papers=withdrawn,
        skipped_rows=skipped_rows,
    )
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

    for first, *others in sorted(group for group in groups if group):
        for other in others:
            if main(other) != main(first):
                parent[main(other)] = main(first)
    names = {"alias": list(parent), "name": [main(alias) for alias in parent]}
    return pa.table(names, schema=pa.schema(dict.fromkeys(names, pa.string())))


def _identify_authors(names: Shared[tuple[pa.Table, pa.Array]], signed: pa.Table) -> Output:
    """Return the papers that are not withdrawn as PAPERS, with their authors under main names.

    `names` has the table of aliases, and the names of disambiguation pages. The note counts papers,
    authorships, undated papers and withdrawn papers.
    """
    aliases, ambiguous = names.get()
    papers = signed
    if "withdrawn" in signed.schema.names and pc.any(signed["withdrawn"]).as_py():
        papers = signed.filter(~pc.field("withdrawn"))
    teams = papers["authors"].combine_chunks()
    paper = teams.value_parent_indices().to_numpy()
    alias, name = (column.combine_chunks() for column in aliases.columns)
    authors = relabel(teams.flatten(), alias, name)
    encoded = authors.dictionary_encode()
    code = encoded.indices.to_numpy()
    is_ambiguous = pc.is_in(encoded.dictionary, ambiguous).to_numpy(zero_copy_only=False)[code]
    unassigned = np.bincount(paper[is_ambiguous], minlength=len(papers))
    if UNASSIGNED in papers.schema.names:
        unassigned += papers[UNASSIGNED].fill_null(0).to_numpy().clip(0)
    # Someone listed twice, or under two names, is one author of the paper.
    once = np.sort(np.unique(paper.astype(np.int64) << 32 | code, return_index=True)[1])
    kept = once[~is_ambiguous[once]]
    offsets = np.searchsorted(paper[kept], np.arange(len(papers) + 1)).astype(np.int32)
    identified = {"authors": pa.ListArray.from_arrays(offsets, authors.take(kept))}
    identified[UNASSIGNED] = pa.array(unassigned, pa.int32())
    columns = {n: identified[n] if n in identified else papers[n] for n in PAPERS.names}
    counts = (len(papers), len(kept), papers["year"].null_count, len(signed) - len(papers))
    return pa.table(columns), counts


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

    Among n authors a pair weighs 1 / (n - 1), so each author's events from a paper sum to 1. The
    unassigned authors are among the n, and their share goes to nobody.
    """
    teams = papers["authors"].combine_chunks()
    offsets = np.array(teams.offsets)
    paper, first, second = _team_pairs(offsets)
    team_size = np.diff(offsets) + papers[UNASSIGNED].to_numpy()
    weight = 1 / (team_size[paper] - 1)
    columns = [
        teams.values.take(first),
        teams.values.take(second),
        weight,
        papers["year"].take(paper),
    ]
    edges = pa.table(columns, names=COAUTHORS.names).cast(COAUTHORS)
    return edges, Tally.of(edges)
