"""Reading edge tables of any format into one graph.

All inputs are opened first, to find a schema that fits them all. Tasks then convert each input's
rows to it, and count them in a `Tally`, from which the graph's metadata is summed. The rows of one
input are a *batch*, whose number they keep so that appending can find repeats (see
`io/repeats.py`).
"""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from sparklink.engine.progress import log
from sparklink.engine.record import without_secrets
from sparklink.engine.run import Output
from sparklink.engine.shared import Shared
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import EmptyInput, InputError
from sparklink.io.graph import BATCH, Graph
from sparklink.io.readers.cells import cell_type
from sparklink.io.readers.files import plain_file
from sparklink.io.readers.multiplex import EDGES_FILE, Names, open_mpx, open_multiplex_edges
from sparklink.io.readers.partitions import partition_values
from sparklink.io.readers.tables import OpenTable, Reader, naming
from sparklink.io.readers.text import decode, head_lines
from sparklink.io.schema import EDGES
from sparklink.io.tally import Tally, edge_schema, total_metadata, with_defaults

Years = tuple[int, int]  # the first and the last, both included


def read_edges(
    reader: Reader,
    sources: Sequence[StoragePath | DataFrame],
    years: Years | None,
    layer_per_file: bool | None,
) -> Graph:
    """Return the graph of all the sources' rows, as tables in the run's scratch.

    With `layer_per_file`, a source without a layer column is a layer named after its file. If that
    is None, it holds for several sources that all pass `_may_be_a_layer`.
    """
    run = reader.run
    opened = _open_all(reader, sources)
    tables = [table for table, _, _ in opened]
    if layer_per_file is None:
        layer_per_file = len(tables) > 1 and all(map(_may_be_a_layer, tables))
    schema = _common_schema(tables, layer_per_file)
    if years and "time" not in schema.names:
        raise InputError("`years` needs a time column, and the input has none.")
    parts, tallies, batches = [], [], []
    for batch, (table, names, constants) in enumerate(opened):
        layer = re.sub(r"(\.[A-Za-z]\w*)+$", "", table.name.rpartition("/")[2])
        defaults = {"layer": layer, BATCH: batch} | constants
        finish = partial(_finish, run.share(names), defaults, schema, years)
        skipped_before = len(reader.skipped)
        part, notes = table.load(finish, schema)
        parts.append(part)
        tallies += notes
        own = total_metadata(notes, schema)
        span = Tally.of_graph(own).span
        source, skipped = without_secrets(table.name), len(reader.skipped) - skipped_before
        batches.append({"source": source, "rows": own.rows, "span": span, "skipped": skipped})
    metadata = total_metadata(tallies, schema, skipped_rows=len(reader.skipped), batches=batches)
    if not metadata.rows:
        cause = "no row lies in those years" if years else "it has no usable rows"
        error = InputError if reader.skipped else EmptyInput
        raise error(f"{tables[0].name} is empty: {cause}.")
    stored = {"edges": run.concatenate(parts)}
    if listed := [names.attributes for _, names, _ in opened if names.attributes]:
        stored["attributes"] = run.put(pa.concat_tables(listed, promote_options="default"))
    return Graph(run.connect, metadata, stored)


def _open_all(
    reader: Reader, sources: Sequence[StoragePath | DataFrame]
) -> list[tuple[OpenTable, Names, dict[str, object]]]:
    """Return each source's table, `Names` and values from folders, passing over empty sources."""
    opened, empty = [], []
    for source in sources:
        try:
            table, names = _open(reader, source)
            opened.append((table, names, _from_folders(reader, source, table)))
        except EmptyInput as error:
            empty.append(error)
    if not opened:
        raise empty[0]
    for reason in empty:
        log.warning("%s It is passed over.", reason)
    return opened


def _open(reader: Reader, source: StoragePath | DataFrame) -> tuple[OpenTable, Names]:
    """Open one source, in the format that its name or first line shows.

    Activity logs and KONECT files have no header, but a usual order of columns.
    """
    if isinstance(source, DataFrame) or source.is_folder():
        return reader.open(source, EDGES), Names()
    name = source.name.lower()
    if re.fullmatch(EDGES_FILE, name):
        return open_multiplex_edges(reader, source)
    if re.search(r"\.mpx(\.gz)?$", name):
        return open_mpx(reader, source)
    if name.endswith((".parquet", ".pq")):
        return reader.open(source, EDGES), Names()
    with naming(source):
        path = plain_file(reader.run, source)
        usual: tuple[str, ...] = ()
        if re.search(r"[_-]activity(_time)?\.", name):
            usual = ("src", "dst", "time", "layer")
        elif konect := re.match(r"%\s*(a?sym|bip)\b", decode(head_lines(path)[:1])[0]):
            if konect[1] == "bip" and not reader.columns:
                raise InputError(
                    "It is bipartite, and its two sides reuse the same ids. Make the ids "
                    "distinct and name the columns with `columns`."
                )
            usual = ("src", "dst", "weight", "time")
        return reader.open_text(str(source), path, EDGES, usual), Names()


def _from_folders(
    reader: Reader, source: StoragePath | DataFrame, table: OpenTable
) -> dict[str, object]:
    """Return any time or layer that only a `key=value` folder gives, and add it to the types."""
    if isinstance(source, DataFrame) or reader.columns:
        return {}
    lacking = [role for role in ("time", "layer") if role not in table.types]
    with naming(source):
        values = partition_values(source, lacking, reader.date_order)
    table.types |= {role: cell_type(role, pa.string()) for role in values}
    return values


def _may_be_a_layer(table: OpenTable) -> bool:
    """Return whether the table may be one whole layer.

    Files with times, and Spark's part files, are taken for slices of one table instead.
    """
    return not ({"layer", "time"} & table.types.keys() or "/part-" in table.name)


def _common_schema(tables: Sequence[OpenTable], layer_per_file: bool) -> pa.Schema:
    """Return the schema for all tables' events. Ids are integers only if they are in every one."""
    for role in ("time",) if layer_per_file else ("time", "layer"):
        without = [table.name for table in tables if role not in table.types]
        if 0 < len(without) < len(tables):
            raise InputError(f"{without[0]} has no {role} column, but other inputs have one.")
    integers = all(table.types[end] == pa.int64() for table in tables for end in ("src", "dst"))
    roles = {role for table in tables for role in table.types}
    return edge_schema(integers, roles | {"layer"} if layer_per_file else roles)


def relabel(values: pa.ChunkedArray, old: pa.Array, new: pa.Array) -> pa.ChunkedArray:
    """Return the values, with each that is in `old` replaced by its counterpart in `new`."""
    return pc.coalesce(new.take(pc.index_in(values, old)), values)


def _finish(
    shared: Shared[Names], defaults: dict, schema: pa.Schema, years: Years | None, rows: pa.Table
) -> Output:
    """Return a task's rows of the wanted years as events, with labels applied, and their tally."""
    names = shared.get()
    columns = {name: rows[name] for name in rows.schema.names}
    if names.nodes:
        old, new = (column.combine_chunks() for column in names.nodes.columns)
        columns |= {end: relabel(columns[end], old, new) for end in ("src", "dst")}
    if names.layers and "layer" in columns:
        old, new = pa.array(names.layers.keys()), pa.array(names.layers.values())
        columns["layer"] = relabel(columns["layer"], old, new)
    edges = with_defaults(columns, schema, **defaults)
    if years:
        time = edges["time"].to_numpy()
        dated = time.astype("datetime64[s]").astype("datetime64[Y]").astype(int) + 1970
        # A time from 1000 to below 3000 is a calendar year already, and any other is epoch seconds.
        year = np.where((time >= 1000) & (time < 3000), time, dated)
        edges = edges.filter((year >= years[0]) & (year <= years[1]))
    return edges, Tally.of(edges)
