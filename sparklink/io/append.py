"""Adding events to a stored graph.

A batch is what one input file gave, and each stored row has its batch's number. A tally holds the
counts of some rows, from which the graph's metadata is summed.
"""

from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.progress import log, step
from sparklink.engine.run import Output, Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.graph import BATCH, Graph
from sparklink.io.repeats import without_repeats
from sparklink.io.tally import Tally, edge_schema, total_metadata, with_defaults

# The stored edges are compacted once they have SPARE_FILES more files than their rows warrant.
SPARE_FILES = 32
MIN_ROWS_PER_FILE = 100_000


def appended(run: Run, old: Graph | None, new: Graph) -> Graph | None:
    """Return both graphs as one, or None if the new one adds nothing."""
    schema = _joint_schema(old or new, new)  # The first append has only its own schema.
    old_batches = old.metadata.batches if old else []
    batches = old_batches + new.metadata.batches
    has_exact_times = "time" in schema.names and not new.metadata.in_years
    with step("Appending"):
        old_edges = [_edges_in_schema(run, old, schema)] if old else []
        conform = partial(_conform, schema, first_batch=len(old_batches))
        new_edges, tallies = run.transform(conform, new.tables["edges"], schema)
        all_edges = [*old_edges, new_edges]
        remainder = without_repeats(run, all_edges, batches, len(old_batches), has_exact_times)
        if remainder is not None:  # Some rows may be repeats, so the rest is tallied again.
            unseen, batches = remainder
            new_edges, tallies = run.transform(partial(_conform, schema), unseen, schema)
        added_rows = sum(tally.rows for tally in tallies)
        if added_rows < new.metadata.rows:
            log.info(
                "%s rows were added before, and are left out.",
                f"{new.metadata.rows - added_rows:,}",
            )
        attributes, attributes_changed = _joint_attributes(run, old, new, schema.field("src").type)
        if not added_rows and not attributes_changed:
            return None
        # Joining moves the files, so those of the stored graph are copied to scratch first.
        tables = {"edges": run.concatenate([*map(run.owned, old_edges), new_edges])}
    if attributes:
        tables["attributes"] = attributes
    if old:
        tallies.append(Tally.of_graph(old.metadata))
    skipped = sum(batch["skipped"] for batch in batches)
    metadata = total_metadata(tallies, schema, skipped_rows=skipped, batches=batches)
    return replace(new, metadata=metadata, tables=tables, stored=None)


def _edges_in_schema(run: Run, graph: Graph, schema: pa.Schema) -> StoragePath:
    """Return the graph's edges, rewritten only for a wider schema or to merge many small files."""
    edges = graph.tables["edges"]
    metadata = graph.metadata
    has_few_files = len(edges.children()) <= SPARE_FILES + metadata.rows // MIN_ROWS_PER_FILE
    if has_few_files and edge_schema(metadata.integer_ids, metadata.columns) == schema:
        return edges
    rewritten, _ = run.transform(partial(_conform, schema), edges, schema)
    return rewritten


def _joint_schema(old: Graph, new: Graph) -> pa.Schema:
    """Return the schema that holds the edges of both graphs, or refuse to join them."""
    if old.metadata.papers or new.metadata.papers:
        raise InputError(
            "`append` takes edge tables. New papers can merge authors that were apart, so ingest "
            "all papers again with `overwrite`."
        )
    for role in ("time", "layer"):
        if (role in old.metadata.columns) != (role in new.metadata.columns):
            has, lacks = ("graph", "input") if role in old.metadata.columns else ("input", "graph")
            hint = " `layer_per_file` names a layer after its file." if role == "layer" else ""
            raise InputError(f"The {has} has a {role} column, and the {lacks} has none.{hint}")
    if old.metadata.in_years != new.metadata.in_years:
        raise InputError("One of the graph and the input counts time in years, the other in dates.")
    integers = old.metadata.integer_ids and new.metadata.integer_ids
    return edge_schema(integers, {*old.metadata.columns, *new.metadata.columns})


def _conform(schema: pa.Schema, rows: pa.Table, first_batch: int = 0) -> Output:
    """Return the rows in the schema, with `first_batch` added to their batch numbers."""
    columns = {name: rows[name] for name in rows.schema.names}
    edges = with_defaults(columns | {BATCH: pc.add(rows[BATCH], first_batch)}, schema)
    return edges, Tally.of(edges)


def _joint_attributes(
    run: Run, old: Graph | None, new: Graph, id_type: pa.DataType
) -> tuple[StoragePath | None, bool]:
    """Return the attributes of both graphs, and whether they differ from the stored ones.

    A node that the new input lists replaces its earlier row.
    """
    tables = []
    for graph in (old, new):
        if graph and "attributes" in graph.tables:
            table = run.collect(graph.tables["attributes"])
            tables.append(table.set_column(0, "id", table["id"].cast(id_type)).sort_by("id"))
    if not tables:
        return None, False
    earlier, later = tables[0], tables[-1]  # One table is both, and then replaces itself.
    kept = earlier.filter(~pc.field("id").isin(later["id"]))
    joint = pa.concat_tables([kept, later], promote_options="default").sort_by("id")
    had_attributes = "attributes" in (old or new).tables
    is_unchanged = had_attributes and earlier.to_pandas().equals(joint.to_pandas())
    return run.put(joint), not is_unchanged
