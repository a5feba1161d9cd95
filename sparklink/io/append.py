"""Adding new inputs to a stored graph.

A batch is what one input gave, and each stored row has its batch's number. `union.py` finds the
rows to add where events have an identity, and `repeats.py` where they have none.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.credentials import without_secrets
from sparklink.engine.file_set import FileSet
from sparklink.engine.progress import step
from sparklink.engine.run import Output, Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.graph import DERIVED_TABLES, Batch, Graph, GraphMetadata
from sparklink.io.input_files import (
    FileGroup,
    Selection,
    batch_key,
    file_records,
    without_name,
)
from sparklink.io.new_rows import NewRows, StoredEdges, count_by_batch, prepare_rows
from sparklink.io.read_options import ReadOptions
from sparklink.io.removals import Removals
from sparklink.io.repeats import contents_of, unrepeated_rows
from sparklink.io.store import verify
from sparklink.io.tally import Tally, edge_schema, rows_by_batch, schema_of, with_tallies
from sparklink.io.union import unseen_events


@dataclass(frozen=True)
class Appended:
    """The joint graph, which is None if no table changes, and what became of the rows read."""

    graph: Graph | None
    added: int = 0
    passed_over: int = 0  # because the graph or another input had them
    removed: int = 0  # because they are of a removed node or pair
    learned: GraphMetadata | None = None  # with no graph, the metadata if later appends need it


def append_rows(
    run: Run, old: Graph | None, new: Graph, selection: Selection, options: ReadOptions
) -> Appended:
    """Return the result of adding `new`, which was read from the selection, to a stored graph."""
    with step("Appending"):
        schema = _joint_schema(run, old, new)
        base = (old or new).metadata
        stored = StoredEdges(run, old, _stored_batches(run, old), schema)
        numbers, batches, groups = _new_batches(new, selection, len(stored.batches))
        removals = _removals(run, old)
        rows = prepare_rows(run, new.tables["edges"], schema, numbers, batches, removals)
        if base.has_event_identity:
            table, tallies = unseen_events(run, stored, rows)
            holds: dict[int, tuple[int, ...]] = {}
        else:
            records = base.input_files
            present = {records[file.key]["batch"] for file in selection.unread}
            by_years = options.years is not None
            table, tallies, holds = unrepeated_rows(run, stored, rows, present, by_years)
            _require_growth(groups, holds)
        added = sum(tally.rows for tally in tallies)
        counts = Appended(None, added, rows.rows - added, new.metadata.rows - rows.rows)
        attributes = _joint_attributes(run, old, new, schema, removals)
        all_batches = _record(stored.batches, rows, rows_by_batch(tallies), holds)
        is_unchanged = not added and not attributes
        is_known = base.schema and _are_known(all_batches, holds)
        if is_unchanged and is_known:
            return counts

        files = _files_by_batch(groups, selection, base, run, options)
        base = replace(_with_schema(base, new.metadata), batches=all_batches, input_files=files)
        if is_unchanged:
            return replace(counts, learned=base)
        tables = _source_tables(old) | {"edges": _joint_edges(stored, table)}
        if attributes:
            tables["attributes"] = attributes
        metadata = with_tallies(
            base,
            [*tallies, Tally.of_graph(base)] if old else tallies,
            schema,
            skipped_rows=sum(batch["skipped"] for batch in all_batches),
        )
    return replace(counts, graph=Graph(run.connect, metadata, tables))


def append_attributes(run: Run, old: Graph, listed: Graph) -> Appended:
    """Return the result of adding only the attributes of `listed` to a stored graph."""
    schema = schema_of(old.metadata)
    attributes = _joint_attributes(run, old, listed, schema, _removals(run, old))
    if not attributes:
        return Appended(None)
    metadata = replace(old.metadata, batches=_stored_batches(run, old))
    return Appended(Graph(run.connect, metadata, _source_tables(old) | {"attributes": attributes}))


def with_copies(old: Graph, selection: Selection) -> Graph:
    """Return the stored graph with the records of the copies that the selection has found."""
    records = old.metadata.input_files | selection.copies
    return replace(old, metadata=replace(old.metadata, input_files=records))


def require_edge_tables(metadata: GraphMetadata) -> None:
    if metadata.papers:
        raise InputError(
            "`append` takes edge tables. New papers can merge authors that were apart, so ingest "
            "all papers again with `overwrite`."
        )


def _joint_schema(run: Run, old: Graph | None, new: Graph) -> pa.Schema:
    """Return the schema that holds the edges of both graphs, or refuse to join them."""
    require_edge_tables(new.metadata)
    if not old:
        return schema_of(new.metadata)
    had, has = old.metadata, new.metadata
    _require_same_kind(had, has)
    integers = had.integer_ids and (has.integer_ids or _ids_are_integers(run, new))
    return edge_schema(integers, schema_of(had).names)


def _with_schema(had: GraphMetadata, has: GraphMetadata) -> GraphMetadata:
    """Return the graph's metadata. One of format 1 takes the input schema of its first append."""
    if had.schema or not has.schema:
        return had
    schema = replace(has.schema, directed=had.directed, bipartite=had.bipartite, unlike_ends=False)
    return replace(had, schema=schema, was_format_1=True)


def _are_known(batches: Sequence[Batch], holds: dict[int, tuple[int, ...]]) -> bool:
    """Return whether the graph already knows that inputs of these names have the rows `holds`.

    If not, it must remember them, or a copy that later grows would be taken for a new input.
    """
    known = defaultdict[str, set[int]](set)
    for number, batch in enumerate(batches):
        if number not in holds:
            known[batch_key(batch)].update(contents_of(number, batch))
    return all(known[batch_key(batches[number])].issuperset(holds[number]) for number in holds)


def _require_same_kind(had: GraphMetadata, has: GraphMetadata) -> None:
    """Refuse a stored graph or GraphFrame that does not fit. The readers refuse other inputs."""
    differences = [f"column {name}" for name in {*schema_of(had).names} ^ {*schema_of(has).names}]
    if had.in_years != has.in_years:
        differences.append("unit of time")
    for name, meaning in (("directed", "direction"), ("bipartite", "sides")):
        if getattr(has.schema, name, None) not in (None, getattr(had, name)):
            differences.append(meaning)
    if differences:
        raise InputError(f"The graph and the input differ in their {min(differences)}.")


def _ids_are_integers(run: Run, graph: Graph) -> bool:
    """Return whether each of the graph's text ids is an integer, written as integers are."""

    def check(rows: pa.Table) -> Output:
        ids = [rows[name] for name in ("src", "dst", "id") if name in rows.schema.names]
        try:
            return rows[:0], all(c.cast(pa.int64()).cast(c.type).equals(c) for c in ids)
        except pa.ArrowInvalid:
            return rows[:0], False

    tables = [graph.tables[name] for name in ("edges", "attributes") if name in graph.tables]
    return all(all(run.transform(check, table, run.schema(table))[1]) for table in tables)


def _source_tables(graph: Graph | None) -> dict[str, StoragePath]:
    tables = graph.tables if graph else {}
    return {name: table for name, table in tables.items() if name not in DERIVED_TABLES}


def _removals(run: Run, graph: Graph | None) -> Removals | None:
    if not graph or "removed" not in graph.tables:
        return None
    verify(run, graph, "removed", graph.tables["removed"].children())
    return Removals.of(run, graph)


def _stored_batches(run: Run, graph: Graph | None) -> list[Batch]:
    """Return the graph's batches. Format 1 does not say how many rows are stored under each."""
    if not graph:
        return []
    batches = graph.metadata.batches
    if all("stored" in batch or "holds" not in batch for batch in batches):
        return batches
    counts = count_by_batch(run, graph)
    return [batch | {"stored": counts[number]} for number, batch in enumerate(batches)]


def _new_batches(
    new: Graph, selection: Selection, first: int
) -> tuple[list[int], dict[int, Batch], dict[int, FileGroup]]:
    """Merge the batches that were read into one for each input, numbered from `first`.

    Return the new number of each batch that was read, and the records and files by new number.
    """
    group_of = {
        without_secrets(str(path)): group for group in selection.groups for path in group.paths
    }
    numbers: list[int] = []
    batches: dict[int, Batch] = {}
    number_of: dict[object, int] = {}
    groups = {}
    for position, read in enumerate(new.metadata.batches):
        found = group_of.get(read["source"])
        # A stored graph is one input, whatever it was read from.
        identity = "graph" if new.stored else ("files", id(found)) if found else position
        number = number_of.setdefault(identity, first + len(number_of))
        numbers.append(number)
        source = str(new.stored.folder) if new.stored else found.source if found else read["source"]
        blank = {"source": without_secrets(source), "rows": 0, "span": [], "skipped": 0}
        batch = batches.setdefault(number, blank)
        times = [*batch["span"], *read["span"]]
        batch["span"] = [min(times), max(times)] if times else []
        batch["rows"] += read.get("stored", read["rows"])
        batch["skipped"] += read["skipped"]
        if found:
            groups[number] = found
        if found and found.key:
            batch["key"] = found.key
    return numbers, batches, groups


def _require_growth(groups: dict[int, FileGroup], holds: dict[int, tuple[int, ...]]) -> None:
    """Refuse to add again the unchanged files of a folder in which another file has changed."""
    for number, group in groups.items():
        if group.must_grow and number not in holds:
            raise InputError(
                f"The files of {group.source} were read as one table, and rows of it have since "
                "been changed or deleted. Without exact times or event ids, its new rows cannot "
                "be told from the old. Append only the new files, or ingest with `overwrite`."
            )


def _joint_edges(stored: StoredEdges, added: StoragePath) -> StoragePath:
    """Return the stored edges and the added ones. Only a wider schema rewrites the stored parts."""
    if not stored.graph:
        return added
    edges = stored.graph.tables["edges"]
    if schema_of(stored.graph.metadata) == stored.schema:
        return FileSet(edges, [*edges.children(), *added.children()])
    rewritten = stored.read(edges.children())
    assert rewritten
    return stored.run.concatenate([rewritten.table, added])


def _record(
    earlier: Sequence[Batch], new: NewRows, added: Counter[int], holds: dict[int, tuple[int, ...]]
) -> list[Batch]:
    """Return the records of all batches. An input's earlier bad rows do not count again."""
    skipped = Counter[str]()
    for batch in earlier:
        skipped[batch_key(batch)] += batch["skipped"]
    batches = list(earlier)
    for number, batch in new.batches.items():
        is_version = added[number] < batch["rows"]
        counted = skipped[batch_key(batch)] if is_version else 0
        newly_skipped = max(batch["skipped"] - counted, 0) if added[number] else 0
        record = batch | {"stored": added[number], "skipped": newly_skipped}
        if not added[number]:  # Its rows may be those of a removed node, and so may its name.
            record = without_name(record, number)
        batches.append(record | {"holds": list(holds[number])} if number in holds else record)
    return batches


def _files_by_batch(
    groups: dict[int, FileGroup],
    selection: Selection,
    base: GraphMetadata,
    run: Run,
    options: ReadOptions,
) -> dict[str, dict]:
    """Return the records of all files so far, with new stamps for those that were only touched."""
    records = dict(base.input_files)
    for file in selection.unread:
        records[file.key] = records[file.key] | file.stamp._asdict()
    read = [(file, number) for number, group in groups.items() for file in group.files]
    return records | file_records(run, read, options)


def _joint_attributes(
    run: Run, old: Graph | None, new: Graph, schema: pa.Schema, removals: Removals | None
) -> StoragePath | None:
    """Return the attributes of both graphs, or None if they are the stored ones.

    A node that the new input lists replaces its earlier row.
    """
    id_type = schema.field("src").type
    has_new_ids = old is not None and schema_of(old.metadata).field("src").type != id_type

    def read(graph: Graph | None) -> pa.Table:
        if not graph or "attributes" not in graph.tables:
            return pa.table({"id": pa.array([], id_type)})
        table = run.collect(graph.tables["attributes"])
        return table.set_column(0, "id", table["id"].cast(id_type)).sort_by("id")

    if "attributes" not in new.tables and not has_new_ids:
        return None
    if old and "attributes" in old.tables:
        verify(run, old, "attributes", old.tables["attributes"].children())
    earlier, later = read(old), read(new)
    if removals:
        later = later.filter(~removals.covers_nodes(later["id"]))
    kept = earlier.filter(pc.invert(pc.is_in(earlier["id"], later["id"].combine_chunks())))
    joint = pa.concat_tables([kept, later], promote_options="default").sort_by("id")
    is_unchanged = not has_new_ids and earlier.to_pandas().equals(joint.to_pandas())
    return None if is_unchanged or not len(joint) else run.put(joint)
