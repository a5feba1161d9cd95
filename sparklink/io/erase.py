"""Erasing nodes and pairs from every table of a stored graph.

Each part is first searched, and only those that have something to erase are written again.
"""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.file_set import FileSet
from sparklink.engine.progress import log, step
from sparklink.engine.run import Output, Run, read_parquet
from sparklink.engine.shared import Shared
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.graph import DERIVED_TABLES, Graph, GraphMetadata
from sparklink.io.input_files import without_name
from sparklink.io.kinds import has_declared_sides
from sparklink.io.removals import REMOVED, Removals, pair_text
from sparklink.io.repeats import stored_rows
from sparklink.io.row_codes import Mask
from sparklink.io.schema import ENDS
from sparklink.io.sides import INTEGER
from sparklink.io.tally import Tally, rows_by_batch, schema_of, with_tallies

SALT_BYTES = 16


@dataclass(frozen=True)
class Targets:
    """What to erase, as text: the ids at each end of a row, and ordered pairs of ids."""

    ids: dict[str, pa.Array]
    pairs: pa.Table

    @classmethod
    def anywhere(cls, nodes: pa.Array) -> "Targets":
        """Return the targets that are these ids at either end, and no pairs."""
        return cls(dict.fromkeys(ENDS, nodes), pa.table(dict.fromkeys(ENDS, nodes[:0])))

    @property
    def nodes(self) -> pa.Array:
        return pa.concat_arrays(list(self.ids.values())).unique()

    @property
    def pair_texts(self) -> pa.Array:
        return pair_text(self.pairs["src"], self.pairs["dst"]).combine_chunks()


@dataclass(frozen=True)
class Search:
    """What one part holds of the targets, and the counts of the rows that would be left of it."""

    has_targets: bool
    ids: dict[str, pa.Array]  # the target ids that it has, by column
    pair_texts: pa.Array | None
    remainder: Any


# Returns a part's rows without the targets, and what was found.
Eraser = Callable[[Targets, pa.Table], tuple[pa.Table, Search]]


def erase(
    run: Run, graph: Graph, nodes: pa.Array, pairs: pa.Table, side: str | None
) -> Graph | None:
    """Return the stored graph without these text ids and pairs, or None if it is unchanged.

    On a graph with two sides, a node is on the given `side`, or else on the one that has its id.
    """
    metadata = graph.metadata
    if side and not metadata.bipartite:
        raise InputError("`side` applies to a graph with two sides, and this one has one.")
    earlier = Removals.of(run, graph) or Removals(
        secrets.token_hex(SALT_BYTES), REMOVED.empty_table()
    )
    with step("Removing"):
        targets = Targets(_ids_by_end(run, graph, nodes, side, earlier), _ordered(metadata, pairs))
        tables = {name: t for name, t in graph.tables.items() if name not in DERIVED_TABLES}
        shared = run.share(targets)
        searches = {}
        for name in tables.keys() & ERASERS.keys():
            tables[name], searches[name] = _erase_from(run, tables[name], ERASERS[name], shared)
        found = [search for table in searches.values() for search in table]
        _warn_of_unknown(nodes, pairs, metadata, found, earlier)

        removals = earlier.adding("pair", pa.chunked_array([targets.pair_texts]))
        for end, ids in targets.ids.items():
            removals = removals.adding(end, pa.chunked_array([ids]))
        if len(removals.table) == len(earlier.table) and not any(s.has_targets for s in found):
            return None
        tables["removed"] = run.put(removals.table.sort_by("hash"))
    return Graph(run.connect, _remaining(metadata, searches, removals.salt), tables)


def ids_in_graph(run: Run, graph: Graph, ids: pa.Array) -> set[str]:
    """Return those of the text ids that any table of the stored graph has."""
    if graph.metadata.integer_ids:  # This spares most searches.
        ids = ids.filter(pc.match_substring_regex(ids, INTEGER))
    if not len(ids):
        return set()
    targets = run.share(Targets.anywhere(ids))
    return {
        id_
        for name in graph.tables.keys() & ERASERS.keys()
        for search in _search(run, graph.tables[name], ERASERS[name], targets)
        for found in search.ids.values()
        for id_ in found.to_pylist()
    }


def _is_ordered(metadata: GraphMetadata) -> bool:
    return metadata.directed or has_declared_sides(metadata)


def _ordered(metadata: GraphMetadata, pairs: pa.Table) -> pa.Table:
    """Return the pairs, with their reverses unless the graph's ends have an order."""
    pairs = pairs.select(ENDS)
    if _is_ordered(metadata):
        return pairs
    return pa.concat_tables([pairs, pairs.select(ENDS[::-1]).rename_columns(list(ENDS))])


def _ids_by_end(
    run: Run, graph: Graph, nodes: pa.Array, side: str | None, earlier: Removals
) -> dict[str, pa.Array]:
    """Return the ids to erase at each end of a row, or ask for the side of one that needs it."""
    if side:
        return {end: nodes if end == side else nodes[:0] for end in ENDS}
    # Where only the links show two sides, no id is on both, so an id names one node.
    if not (has_declared_sides(graph.metadata) and len(nodes)):
        return dict.fromkeys(ENDS, nodes)
    anywhere = run.share(Targets.anywhere(nodes))
    searches = _search(run, graph.tables["edges"], _erase_edges, anywhere)
    is_at = {}
    for end in ENDS:
        found = pa.concat_arrays([search.ids[end] for search in searches])
        # An id that was removed from one side must not pass for the other side's the next time.
        is_at[end] = _is_in(nodes, found) | earlier.covers(end, pa.chunked_array([nodes]))
    for position in np.flatnonzero(is_at["src"] == is_at["dst"])[:1]:
        where = "both sides" if is_at["src"][position] else "neither side"
        raise InputError(
            f"The graph has two sides, and the id {nodes[position].as_py()!r} is on {where}. "
            "Say which is meant, with `side='src'` or `side='dst'`."
        )
    return {end: nodes.filter(is_at[end]) for end in ENDS}


def _search(run: Run, table: StoragePath, eraser: Eraser, targets: Shared[Targets]) -> list[Search]:
    """Return what each of the table's parts holds of the targets."""

    def search(content: pa.Buffer) -> Search:
        return eraser(targets.get(), read_parquet(pa.BufferReader(content)))[1]

    return run.map_files(search, table.children())


def _erase_from(
    run: Run, table: StoragePath, eraser: Eraser, targets: Shared[Targets]
) -> tuple[StoragePath, list[Search]]:
    """Return the table without the targets, and the search of each of its parts."""
    searches = _search(run, table, eraser, targets)
    parts = list(zip(table.children(), searches, strict=True))
    changed = [file for file, search in parts if search.has_targets]
    if not changed:
        return table, searches
    rewrite = partial(_rewrite, eraser, targets)
    rewritten, _ = run.transform(rewrite, FileSet(table, changed), run.schema(table))
    unchanged = [file for file, search in parts if not search.has_targets]
    return FileSet(table, [*unchanged, *rewritten.children()]), searches


def _rewrite(eraser: Eraser, targets: Shared[Targets], rows: pa.Table) -> Output:
    return eraser(targets.get(), rows)[0], None


def _is_in(values: pa.Array | pa.ChunkedArray, wanted: pa.Array) -> Mask:
    return np.asarray(pc.is_in(values, wanted), bool)


def _erase_edges(targets: Targets, rows: pa.Table) -> tuple[pa.Table, Search]:
    ends = pa.table({end: rows[end].cast(pa.string()) for end in ENDS})
    is_target = {end: _is_in(ends[end], targets.ids[end]) for end in ENDS}
    ids = {end: ends[end].filter(is_target[end]).unique() for end in ENDS}
    is_erased = is_target["src"] | is_target["dst"]

    candidates = np.flatnonzero(_is_in(ends["src"], targets.pairs["src"].unique()))
    texts = pair_text(ends["src"].take(candidates), ends["dst"].take(candidates))
    is_pair = _is_in(texts, targets.pair_texts)
    is_erased[candidates[is_pair]] = True
    kept = rows.filter(~is_erased)
    return kept, Search(bool(is_erased.any()), ids, texts.filter(is_pair).unique(), Tally.of(kept))


def _erase_attributes(targets: Targets, rows: pa.Table) -> tuple[pa.Table, Search]:
    ids = rows["id"].cast(pa.string())
    is_erased = _is_in(ids, targets.nodes)
    found = {"id": ids.filter(is_erased).unique()}
    return rows.filter(~is_erased), Search(bool(is_erased.any()), found, None, None)


def _erase_papers(targets: Targets, papers: pa.Table) -> tuple[pa.Table, Search]:
    """Take erased authors off their papers, and drop the papers that an erased pair wrote together.

    Those authors' papers lose their key and title too, since a key is made of authors' names.
    """
    teams = papers["authors"].combine_chunks()
    authors = teams.flatten()
    paper_of = teams.value_parent_indices().to_numpy()
    is_erased = _is_in(authors, targets.nodes)
    team_sizes = np.bincount(paper_of[~is_erased], minlength=len(papers))
    offsets = np.concatenate([[0], np.cumsum(team_sizes)]).astype(np.int32)
    columns = {name: papers[name] for name in papers.schema.names}
    columns["authors"] = pa.ListArray.from_arrays(offsets, authors.filter(~is_erased))
    lost_author = np.bincount(paper_of[is_erased], minlength=len(papers)) > 0
    for name in ("key", "title"):
        columns[name] = pc.if_else(lost_author, None, papers[name])

    is_dropped = team_sizes == 0
    if len(targets.pairs):
        authorships = pa.table({"paper": paper_of, "src": authors})
        sought = authorships.join(targets.pairs, "src", join_type="inner")
        joint = sought.join(authorships, ["paper", "dst"], ["paper", "src"], "left semi")
        is_other = pc.not_equal(joint["src"], joint["dst"])
        is_dropped[joint["paper"].filter(is_other).to_numpy()] = True
    kept = pa.table(columns).cast(papers.schema).filter(~is_dropped)
    found = {"authors": authors.filter(is_erased).unique()}
    counts = len(kept), int(team_sizes[~is_dropped].sum())
    return kept, Search(bool(is_erased.any() or is_dropped.any()), found, None, counts)


ERASERS: dict[str, Eraser] = {
    "edges": _erase_edges,
    "attributes": _erase_attributes,
    "papers": _erase_papers,
}


def _warn_of_unknown(
    nodes: pa.Array,
    pairs: pa.Table,
    metadata: GraphMetadata,
    searches: list[Search],
    earlier: Removals,
) -> None:
    """Warn of the nodes and pairs that the graph neither has nor had, which may be misspelt."""
    ids = [found for search in searches for found in search.ids.values()]
    is_known = _is_in(nodes, pa.concat_arrays(ids)) | earlier.covers_nodes(
        pa.chunked_array([nodes])
    )
    texts = pa.concat_arrays([s.pair_texts for s in searches if s.pair_texts is not None])
    is_linked = _is_in(pair_text(pairs["src"], pairs["dst"]), texts) | earlier.covers_edges(pairs)
    if not _is_ordered(metadata):
        is_linked |= _is_in(pair_text(pairs["dst"], pairs["src"]), texts)
    for name, known in (("nodes", is_known), ("pairs", is_linked)):
        if not known.all():
            log.warning(
                "%s of the %s `%s` are not in the graph. Later appends leave them out too.",
                f"{np.count_nonzero(~known):,}",
                f"{len(known):,}",
                name,
            )


def _remaining(
    metadata: GraphMetadata, searches: dict[str, list[Search]], salt: str
) -> GraphMetadata:
    """Return the metadata of what is left. Inputs lose their names, which may be those of nodes."""
    tallies = [search.remainder for search in searches["edges"]]
    counts = rows_by_batch(tallies)
    shrunk = {n for n, batch in enumerate(metadata.batches) if counts[n] != stored_rows(batch)}
    batches = []
    for number, batch in enumerate(metadata.batches):
        record = without_name(batch, number)
        if not shrunk.isdisjoint([number, *batch.get("holds", ())]):
            record.pop("id_sums", None)
        batches.append(record | {"stored": counts[number]})
    remaining = with_tallies(metadata, tallies, schema_of(metadata), batches=batches)
    if "time" in metadata.columns:  # What is left of the times must not change what they count.
        unit = metadata.time_unit or ("years" if metadata.in_years else "seconds")
        remaining = replace(remaining, time_unit=unit)
    if "papers" in searches:
        papers, authorships = np.sum([s.remainder for s in searches["papers"]], axis=0).tolist()
        remaining = replace(remaining, papers=papers, authorships=authorships)
    return replace(remaining, removal_salt=salt)
