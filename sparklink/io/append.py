"""Adding events to a stored graph."""

from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sparklink.errors import InputError
from sparklink.graph import BATCH, Graph
from sparklink.io.edges import Tally, edge_schema, total_facts, with_defaults
from sparklink.io.repeats import without_repeats
from sparklink.runtime.location import Location
from sparklink.runtime.progress import log, step
from sparklink.runtime.run import Output, Run


def appended(run: Run, old: Graph | None, new: Graph) -> Graph | None:
    """Both graphs as one, or None if the new one adds nothing."""
    graphs = [old, new] if old else [new]
    schema, tables, tallies = _joint_schema(graphs[0], new), [], []
    batches: list[dict] = []
    with step("Appending"):
        for graph in graphs:
            conform = partial(_conform, schema, len(batches))
            table, own = run.transform(conform, graph.tables["edges"], schema)
            tables.append(table)
            tallies.append(own)
            batches += graph.facts.batches
        first_new = len(batches) - len(new.facts.batches)
        timed = "time" in schema.names and not new.facts.in_years
        if fewer := without_repeats(run, tables, batches, first_new, timed):
            unseen, batches = fewer
            tables[-1], tallies[-1] = run.transform(partial(_conform, schema, 0), unseen, schema)
    added = sum(tally.rows for tally in tallies[-1])
    if added < new.facts.rows:
        log.info("%s rows were added before, and are left out.", f"{new.facts.rows - added:,}")
    attributes, changed = _joint_attributes(run, graphs, schema.field("src").type)
    if not added and not changed:
        return None
    skipped = sum(batch["skipped"] for batch in batches)
    every_tally = [tally for own in tallies for tally in own]
    facts = total_facts(every_tally, schema, skipped_rows=skipped, batches=batches)
    listed = {"attributes": attributes} if attributes else {}
    return replace(
        new, facts=facts, tables={"edges": run.concatenate(tables), **listed}, stored=None
    )


def _joint_schema(old: Graph, new: Graph) -> pa.Schema:
    if old.facts.papers or new.facts.papers:
        raise InputError(
            "--append takes edge tables. New papers can merge authors that were apart, so ingest "
            "all papers again with --overwrite."
        )
    for role in ("time", "layer"):
        if (role in old.facts.columns) != (role in new.facts.columns):
            has, lacks = ("graph", "input") if role in old.facts.columns else ("input", "graph")
            hint = " --layer-per-file names a layer after its file." * (role == "layer")
            raise InputError(f"The {has} has a {role} column, and the {lacks} has none.{hint}")
    if old.facts.in_years != new.facts.in_years:
        raise InputError("One of the graph and the input counts time in years, the other in dates.")
    integers = old.facts.integer_ids and new.facts.integer_ids
    return edge_schema(integers, {*old.facts.columns, *new.facts.columns})


def _conform(schema: pa.Schema, first_batch: int, rows: pa.Table) -> Output:
    columns = {name: rows[name] for name in rows.schema.names}
    edges = with_defaults(columns | {BATCH: pc.add(rows[BATCH], first_batch)}, schema)
    return edges, Tally.of(edges)


def _joint_attributes(
    run: Run, graphs: list[Graph], ids: pa.DataType
) -> tuple[Location | None, bool]:
    """Newly listed nodes replace their earlier rows. Also says whether that changes anything."""
    listed = [
        table.set_column(0, "id", table["id"].cast(ids)).sort_by("id")
        for graph in graphs
        if "attributes" in graph.tables
        for table in [run.collect(graph.tables["attributes"])]
    ]
    if not listed:
        return None, False
    kept = listed[0].filter(~pc.field("id").isin(listed[-1]["id"]))
    joint = pa.concat_tables([kept, listed[-1]], promote_options="default").sort_by("id")
    had_them = "attributes" in graphs[0].tables and listed[0].to_pandas().equals(joint.to_pandas())
    return run.put(joint), not had_them
