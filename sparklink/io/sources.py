"""Opening any input that a user gives as a graph, by choosing the reader that fits it.

An input is a stored graph, which `ingest` wrote, or it is raw: edge tables (as files, catalog
tables, DataFrames or a GraphFrame), the DBLP dump, or a table of papers. The readers are in
`readers/`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from graphframes import GraphFrame
from pyspark.sql import DataFrame
from pyspark.sql.types import NumericType

from sparklink.engine.progress import log
from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import EmptyInput, InputError
from sparklink.io.catalog import TABLE_PREFIX
from sparklink.io.graph import Graph, GraphMetadata
from sparklink.io.input_schema import InputSchema
from sparklink.io.manifest import is_result
from sparklink.io.output import PathName
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.bad_rows import BAD_ROWS_FILE, save_skipped
from sparklink.io.readers.dblp import is_dblp, read_dblp
from sparklink.io.readers.edges import Years, read_edges
from sparklink.io.readers.multiplex import EDGES_FILE
from sparklink.io.readers.papers import is_paper_table, read_paper_table
from sparklink.io.readers.tables import Reader, TableSource
from sparklink.io.schema import NODES, OTHER
from sparklink.io.sides import with_sides
from sparklink.io.store import open_stored

GraphSource: TypeAlias = Graph | GraphFrame | TableSource | Sequence[TableSource]


def open_graph(
    run: Run, source: GraphSource, out: PathName | None = None, options: ReadOptions | None = None
) -> Graph:
    """Return the source as a `Graph`, reading raw input into the run's scratch.

    Skipped rows are saved beside `out`, or in the working folder.
    """
    options = options or ReadOptions()
    nodes = options.nodes
    if isinstance(source, GraphFrame):
        numeric = [f.name for f in source.vertices.schema if isinstance(f.dataType, NumericType)]
        listed = source.vertices[["id", *(f"`{name}`" for name in numeric if name != "id")]]
        source, nodes = source.edges, listed if nodes is None else nodes
    listed_sources = (
        [source] if isinstance(source, str) or not isinstance(source, Sequence) else source
    )
    graph = _stored(run, listed_sources)
    if not graph:
        return read_raw(run, list_inputs(run, source), replace(options, nodes=nodes), out)
    if options.years is not None:
        raise InputError("`years` applies to raw input, and this is a stored graph.")
    run.input_rows = graph.metadata.rows
    return graph if nodes is None else _with_attributes(run, graph, nodes)


def _stored(run: Run, sources: Sequence[Graph | TableSource]) -> Graph | None:
    """Return the stored graph that the sources name, or None if they are all raw input."""
    if not sources:
        raise InputError("No input was given.")
    for source in sources:
        if isinstance(source, DataFrame) or str(source).startswith(TABLE_PREFIX):
            continue
        # A Graph is opened again too, because its folder may have been appended to since.
        stored = source.stored if isinstance(source, Graph) else None
        folder = stored.folder if stored else run.locate(str(source))
        graph = open_stored(run, folder)
        if graph:
            if len(sources) > 1:
                raise InputError("A stored graph cannot be combined with other inputs.")
            run.inputs.append(folder)
            for name in graph.tables.keys() - {"index"}:  # Only the driver reads the index.
                graph.tables[name] = run.reachable(graph.tables[name])
            return graph
    return None


def is_in_memory(source: object) -> bool:
    """Return whether the source is a pandas, Arrow, NetworkX, igraph or SciPy object, or pairs."""
    if isinstance(source, list | tuple):
        return bool(source) and (isinstance(source[0], list | tuple) or is_in_memory(source[0]))
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    return not libraries.isdisjoint({"pandas", "pyarrow", "numpy", "networkx", "igraph", "scipy"})


def list_inputs(run: Run, source: Any, by_file: bool = False) -> Sequence[Any]:
    """Return the inputs that the source stands for, without reading them.

    A file, or a Parquet folder, is a `StoragePath`. With `by_file`, each file of a Parquet folder
    is an input of its own. The batch of a path has `without_secrets(str(path))` as its source.
    """
    sources = [source] if isinstance(source, str) or not isinstance(source, Sequence) else source
    reader = Reader(run)
    parts = [part for one in sources for part in _graph_files(run, reader.sources(one))]
    if not by_file:
        return parts
    return [
        file
        for part in parts
        for file in (
            part.children() if isinstance(part, StoragePath) and part.is_folder() else [part]
        )
    ]


def side_reader(run: Run, options: ReadOptions, graph: GraphMetadata | None = None) -> Reader:
    """Return a reader for a table beside the graph, such as `pairs`, under the job's options."""
    return Reader(run)


def read_raw(
    run: Run,
    inputs: Sequence[Any],
    options: ReadOptions,
    out: PathName | None = None,
    stored: GraphMetadata | None = None,
) -> Graph:
    """Return the graph of the inputs, in scratch. `stored` is that of a graph to append to."""
    reader = Reader(run, options.columns, options.header, options.date_order, options.skip_bad_rows)  # type: ignore[arg-type]
    years = _parse_years(options.years)
    dumps = [part for part in inputs if isinstance(part, StoragePath) and is_dblp(part)]
    if dumps:
        if len(dumps) < len(inputs):
            raise InputError(f"{dumps[0]} is XML, which cannot be in one graph with edge tables.")
        graph = read_dblp(run, dumps, years)
    elif len(inputs) == 1 and isinstance(inputs[0], StoragePath) and is_paper_table(run, inputs[0]):
        graph = read_paper_table(run, inputs[0], years)
    else:
        graph = read_edges(reader, inputs, years, options.layer_per_file)
    if reader.skipped:
        save_skipped(run, reader.skipped, out)
    schema = InputSchema(directed=options.directed, bipartite=options.bipartite)
    metadata = replace(
        graph.metadata,
        schema=schema,
        directed=bool(schema.directed),
        bipartite=bool(schema.bipartite),
    )
    graph = replace(graph, metadata=metadata)
    run.input_rows = metadata.rows
    if not stored:
        graph = with_sides(run, graph)
    return graph if options.nodes is None else _with_attributes(run, graph, options.nodes)


def _graph_files(
    run: Run, parts: Sequence[StoragePath | DataFrame]
) -> Sequence[StoragePath | DataFrame]:
    """Return the inputs that hold the graph, without sparklink's own outputs among them.

    If there is a DBLP dump or a `*_multiplex.edges` file, the other files are taken only to
    describe it, as in a data set's folder.
    """
    files = [part for part in parts if isinstance(part, StoragePath)]
    # Predictions that were saved beside the links must not come back as links.
    own = {file.uri for file in files if is_result(file) or re.search(BAD_ROWS_FILE, file.name)}
    if 0 < len(own) < len(parts):
        log.info("Passing over sparklink's own outputs among the inputs, such as %s.", min(own))
        run.input_files -= own
        parts = [part for part in parts if isinstance(part, DataFrame) or part.uri not in own]
    dump = any("dblp" in file.name.lower() for file in files)
    main = [f for f in files if re.fullmatch(EDGES_FILE, f.name) or (dump and is_dblp(f))]
    if 0 < len(main) < len(parts):
        log.info("Of those files, %s holds the graph.", ", ".join(file.name for file in main))
    return main or parts


def _parse_years(text: str | int | None) -> Years | None:
    """Return the first and last year of the option `years`. An open end is 0 or 9999."""
    if text is None:
        return None
    found = re.fullmatch(r"(\d{4})?\s*([-–:]|\.\.)?\s*(\d{4})?", str(text).strip())
    if not found or not (found[1] or found[3]) or int(found[1] or 0) > int(found[3] or 9999):
        raise InputError(f"`years` {text}: write 2011, 2007-2011, 2007- or -2011.")
    return int(found[1] or 0), int(found[3] or (9999 if found[2] else found[1]))


def _with_attributes(run: Run, graph: Graph, nodes: TableSource) -> Graph:
    """Return the graph with the numeric columns of the table `nodes` as its nodes' attributes.

    Listed nodes belong to the graph even without links, so its vertex table and index are dropped
    as out of date.
    """
    try:
        table = run.collect(Reader(run).read(nodes, NODES))
    except EmptyInput as error:  # An append must not take it for a day without links.
        raise InputError(f"`nodes` {error}") from None
    try:
        ids = table["id"].cast(pa.int64() if graph.metadata.integer_ids else pa.string())
    except pa.ArrowInvalid as error:
        raise InputError(f"The graph's ids are integers, but `nodes` has others: {error}") from None
    counts = pc.value_counts(ids)
    if len(counts) < len(ids):
        twice = counts.field("values").filter(pc.greater(counts.field("counts"), 1))[0]
        raise InputError(f"`nodes` lists {twice} more than once.")
    numbers = {n.removeprefix(OTHER): table[n].to_numpy() for n in table.schema.names if n != "id"}
    numeric = {name: values for name, values in numbers.items() if not np.isnan(values).all()}
    tables = {name: t for name, t in graph.tables.items() if name not in ("vertices", "index")}
    return replace(graph, tables=tables | {"attributes": run.put(pa.table({"id": ids, **numeric}))})
