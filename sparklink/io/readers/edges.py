"""Reading inputs of any format but papers into one graph.

All inputs are opened first, to check that they fit together. Tasks then convert each input's rows
to the graph's columns, and count them in a `Tally`, from which the graph's metadata is summed. The
rows of one input are a *batch*, whose number they keep for appending.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.credentials import without_secrets
from sparklink.engine.progress import log
from sparklink.engine.run import Output
from sparklink.engine.shared import Shared
from sparklink.errors import EmptyInput, InputError
from sparklink.io.graph import BATCH, Batch, Graph, GraphMetadata
from sparklink.io.readers.agreement import (
    as_in_format_1,
    check_columns,
    check_time_units,
    joint_schema,
)
from sparklink.io.readers.graph_files import open_links
from sparklink.io.readers.inputs import Input
from sparklink.io.readers.loading import OpenTable
from sparklink.io.readers.multiplex import Names
from sparklink.io.readers.tables import Reader
from sparklink.io.tally import Tally, edge_schema, total_metadata, with_defaults
from sparklink.io.times import check_one_unit

Years = tuple[int, int]  # the first and the last, both included
# Spark and Hive name the slices of one table like this.
SLICE_NAME = r"/part[-.]|/\d{6}_\d|=[^/]*(/[^/]*)?$"


def read_edges(
    reader: Reader,
    inputs: Sequence[Input],
    years: Years | None,
    stored: GraphMetadata | None = None,
) -> Graph:
    """Return the graph of all the inputs' rows, as tables in the run's scratch.

    `stored` is the metadata of a graph that the rows will be appended to, and so must fit.
    """
    run = reader.run
    opened = _open_all(reader, inputs)
    if stored and stored.schema is None and not reader.options.columns:
        opened = [(as_in_format_1(table, stored), names) for table, names in opened]
    tables = [table for table, _ in opened]
    layer_per_file = reader.options.layer_per_file
    if layer_per_file is None:
        layer_per_file = not stored and len(tables) > 1 and all(map(_may_be_a_layer, tables))
    roles = check_columns(tables, layer_per_file, stored)
    schema = joint_schema(tables, stored)
    has_integer_ids = all(t.types[end] == pa.int64() for t in tables for end in ("src", "dst"))
    output = edge_schema(has_integer_ids, roles)
    if years and "time" not in roles:
        raise InputError("`years` needs a time column, and the input has none.")

    parts = []
    tallies = []
    batches: list[Batch] = []
    with_rows = []
    for batch, (table, names) in enumerate(opened):
        layer = re.sub(r"(\.[A-Za-z]\w*)+$", "", table.name.rpartition("/")[2])
        defaults = {"layer": layer, BATCH: batch}
        kept_times = years and _time_range(years, table)
        finish = partial(_finish, run.share(names), defaults, output, kept_times)
        reader.report(table)
        loaded = table.load(reader.skip_bad_rows, finish, output)
        reader.skipped += loaded.bad
        parts.append(loaded.table)
        tallies += loaded.notes
        own = Tally.of_graph(total_metadata(loaded.notes, output))
        source = without_secrets(table.name)
        batches.append(
            {"source": source, "rows": own.rows, "span": own.span, "skipped": len(loaded.bad)}
        )
        with_rows += [table] if own.rows else []
    if not with_rows:
        cause = "no row lies in those years" if years else "it has no usable rows"
        error = InputError if reader.skipped else EmptyInput
        raise error(f"{tables[0].name} is empty: {cause}.")

    time_unit = check_time_units(with_rows, stored)
    if stored and time_unit == "seconds":
        spans = [(batch["source"], batch["span"]) for batch in batches]
        check_one_unit([("the stored graph", Tally.of_graph(stored).span), *spans])
    metadata = replace(
        total_metadata(tallies, output, skipped_rows=len(reader.skipped), batches=batches),
        schema=schema,
        directed=bool(schema.directed),
        bipartite=bool(schema.bipartite),
        time_unit=time_unit,
    )
    scratch = {"edges": run.concatenate(parts)}
    if listed := [names.attributes for _, names in opened if names.attributes]:
        scratch["attributes"] = run.put(_joint_attributes(listed, output.field("src").type))
    return Graph(run.connect, metadata, scratch)


def _open_all(reader: Reader, inputs: Sequence[Input]) -> list[tuple[OpenTable, Names]]:
    """Return each input's table and `Names`, passing over empty inputs."""
    opened = []
    empty = []
    for source in inputs:
        try:
            table, names = open_links(reader, source)
        except EmptyInput as error:
            empty.append(error)
            continue
        opened.append((table, names))
        if reader.earlier is None:
            reader.earlier = table.schema
        elif table.schema.time and table.schema.time.order and reader.earlier.time:
            # The first input may not have proved whether the day or the month comes first.
            order = reader.earlier.time.order or table.schema.time.order
            reader.earlier = replace(reader.earlier, time=replace(reader.earlier.time, order=order))
    if not opened:
        raise empty[0]
    for reason in empty:
        log.warning("%s It is passed over.", reason)
    return opened


def _may_be_a_layer(table: OpenTable) -> bool:
    """Return whether the table may be one whole layer, and not a slice of one table."""
    return not ({"layer", "time"} & table.types.keys() or re.search(SLICE_NAME, table.name))


def _time_range(years: Years, table: OpenTable) -> tuple[float, float]:
    """Return the first time of the years and the first after them, in the table's unit."""
    first, last = years
    if table.schema.time and table.schema.time.in_years:
        return first, last + 1
    starts = (np.array([first, last + 1]) - 1970).astype("datetime64[Y]")
    start, stop = starts.astype("datetime64[s]").astype(float).tolist()
    return start, stop


def _joint_attributes(tables: list[pa.Table], id_type: pa.DataType) -> pa.Table:
    """Return one row for each node, with the last value that any table gives each attribute."""
    typed = [table.set_column(0, "id", table["id"].cast(id_type)) for table in tables]
    if len(typed) == 1:
        return typed[0]
    rows = pa.concat_tables(typed, promote_options="default").to_pandas()
    return pa.Table.from_pandas(rows.groupby("id", as_index=False).last(), preserve_index=False)


def relabel(values: pa.ChunkedArray, old: pa.Array, new: pa.Array) -> pa.ChunkedArray:
    """Return the values, with each that is in `old` replaced by its counterpart in `new`."""
    return pc.coalesce(new.take(pc.index_in(values, old)), values)


def _finish(
    shared: Shared[Names],
    defaults: dict[str, object],
    output: pa.Schema,
    kept_times: tuple[float, float] | None,
    rows: pa.Table,
) -> Output:
    """Return a task's rows of the wanted times as events, with labels applied, and their tally."""
    names = shared.get()
    columns = {name: rows[name] for name in rows.schema.names}
    if names.nodes:
        old, new = (column.combine_chunks() for column in names.nodes.columns)
        columns |= {end: relabel(columns[end], old, new) for end in ("src", "dst")}
    if names.layers and "layer" in columns:
        old, new = pa.array(names.layers.keys()), pa.array(names.layers.values())
        columns["layer"] = relabel(columns["layer"], old, new)
    edges = with_defaults(columns, output, **defaults)
    if kept_times:
        start, stop = kept_times
        edges = edges.filter((pc.field("time") >= start) & (pc.field("time") < stop))
    return edges, Tally.of(edges)
