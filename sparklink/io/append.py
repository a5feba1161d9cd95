"""Adding events to a stored graph, leaving out the inputs that it already has."""

from collections.abc import Iterable
from functools import partial
from itertools import compress, product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.errors import InputError
from sparklink.graph import BATCH, Graph
from sparklink.io.edges import Tally, edge_schema, total_facts, with_defaults
from sparklink.runtime.location import Location
from sparklink.runtime.progress import log, step
from sparklink.runtime.run import Output, Run


def appended(run: Run, old: Graph, new: Graph) -> Graph | None:
    """Both graphs as one, or None if the new one adds nothing."""
    schema = _joint_schema(old, new)
    batches, first = old.facts.batches + new.facts.batches, len(old.facts.batches)

    def conformed(edges: Location, numbers: Iterable[int]) -> tuple[Location, list[Tally]]:
        return run.transform(partial(_conform, schema, pa.array(numbers)), edges, schema)

    with step("Appending"):
        earlier, tallies = conformed(old.tables["edges"], range(first))
        added, added_tallies = conformed(new.tables["edges"], range(first, len(batches)))
        if suspects := _suspects(batches, first):
            unseen, repeated = _unseen(run, run.frame(earlier), run.frame(added), suspects, batches)
            kept = np.isin(np.arange(len(batches)), list(repeated), invert=True)
            added, added_tallies = conformed(run.save(unseen), np.cumsum(kept) - 1)
            batches = list(compress(batches, kept))
    added_rows = sum(tally.rows for tally in added_tallies)
    if known := new.facts.rows - added_rows:
        log.info("%s rows were added before, and are left out.", f"{known:,}")
    attributes = _joint_attributes(run, old, new, schema.field("src").type)
    if not added_rows and attributes is None:
        return None
    tables = {"edges": run.concatenate([earlier, added])}
    if listed := attributes or old.tables.get("attributes"):
        tables["attributes"] = listed
    skipped = old.facts.skipped_rows + new.facts.skipped_rows
    facts = total_facts(tallies + added_tallies, schema, skipped_rows=skipped, batches=batches)
    return Graph(run.connect, facts, tables)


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


def _conform(schema: pa.Schema, batch_numbers: pa.Array, rows: pa.Table) -> Output:
    columns = {name: rows[name] for name in rows.schema.names}
    edges = with_defaults(columns | {BATCH: batch_numbers.take(rows[BATCH])}, schema)
    return edges, Tally.of(edges)


def _suspects(batches: list[dict], first_new: int) -> list[tuple[int, int]]:
    """Earlier and new inputs that may be one: the same size and span, or the same name, grown."""

    def may_hold(now: dict, before: dict) -> bool:
        if (now["rows"], now["span"]) == (before["rows"], before["span"]):
            return True
        covers = not before["span"] or (
            now["rows"] and now["span"][0] <= before["span"][0] <= now["span"][1]
        )
        return now["source"] == before["source"] and now["rows"] > before["rows"] and covers

    pairs = product(range(first_new), range(first_new, len(batches)))
    return [(old, new) for old, new in pairs if may_hold(batches[new], batches[old])]


def _unseen(
    run: Run,
    earlier: DataFrame,
    added: DataFrame,
    suspects: list[tuple[int, int]],
    batches: list[dict],
) -> tuple[DataFrame, set[int]]:
    """The added rows less each earlier input that they hold in full, and the mere repeats."""
    event = [name for name in added.columns if name != BATCH]

    def paired(pairs: list[tuple[int, int]]) -> DataFrame:
        listed = run.put(pa.table([*np.array(pairs, np.int32).T.copy()], ["earlier", BATCH]))
        rows = earlier.withColumnRenamed(BATCH, "earlier")
        return rows.join(F.broadcast(run.frame(listed)), "earlier", "inner")

    before = paired(suspects).groupBy("earlier", BATCH, *event).agg(F.count("*").alias("before"))
    now = added.groupBy(BATCH, *event).agg(F.count("*").alias("now"))
    held = before.join(now, [BATCH, *event], "left").groupBy("earlier", BATCH)
    in_full = held.agg(F.every(F.coalesce("now", F.lit(0)) >= F.col("before"))).collect()
    found = [(old, new) for old, new, whole in in_full if whole]
    repeated = {new for old, new in found if batches[old]["rows"] == batches[new]["rows"]}
    added = added.where(~F.col(BATCH).isin(*repeated))
    if grown := [pair for pair in found if pair[1] not in repeated]:
        added = added.exceptAll(paired(grown).select(added.columns))
    return added, repeated


def _joint_attributes(run: Run, old: Graph, new: Graph, ids: pa.DataType) -> Location | None:
    """Newly listed nodes replace their earlier rows. None if that changes nothing."""
    if "attributes" not in new.tables:
        return None
    *before, now = (
        table.set_column(0, "id", table["id"].cast(ids))
        for graph in (old, new)
        if "attributes" in graph.tables
        for table in [run.collect(graph.tables["attributes"])]
    )
    kept = [table.filter(~pc.field("id").isin(now["id"])) for table in before]
    joint = pa.concat_tables([*kept, now], promote_options="default").sort_by("id")
    if before and before[0].sort_by("id").to_pandas().equals(joint.to_pandas()):
        return None
    return run.put(joint)
