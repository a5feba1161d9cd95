"""Opening any source that a user gives as a graph, by choosing the reader that fits it.

A source is a stored graph, which `ingest` wrote, or it is raw: files of links or papers, catalog
tables, DataFrames, a GraphFrame or an object in memory. The readers are in `readers/`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

from graphframes import GraphFrame
from pyspark.sql.types import NumericType

from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.append import append_rows
from sparklink.io.attributes import with_attributes
from sparklink.io.catalog import TABLE_PREFIX
from sparklink.io.graph import Graph, GraphMetadata
from sparklink.io.input_files import Selection
from sparklink.io.input_schema import InputSchema
from sparklink.io.output import PathName
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.bad_rows import save_skipped
from sparklink.io.readers.dblp import read_dblp
from sparklink.io.readers.edges import Years, read_edges
from sparklink.io.readers.in_memory import is_list_of_rows
from sparklink.io.readers.inputs import Input, graph_inputs, inputs_of
from sparklink.io.readers.papers import is_paper_table, read_paper_table
from sparklink.io.readers.tables import Reader, TableSource
from sparklink.io.sides import with_sides
from sparklink.io.store import open_stored
from sparklink.io.times import MIN_DATE, TimeFormat

GraphSource: TypeAlias = Graph | GraphFrame | TableSource | Sequence[TableSource]


def open_graph(
    run: Run, source: GraphSource, out: PathName | None = None, options: ReadOptions | None = None
) -> Graph:
    """Return the source as a `Graph`, reading raw input into the run's scratch.

    Skipped rows are saved beside `out`, or in the working folder.
    """
    options = options or ReadOptions()
    if isinstance(source, GraphFrame):
        if options.nodes is None:
            options = replace(options, nodes=_numeric_vertices(source))
        source = source.edges
    graph = _stored(run, _listed(source))
    if not graph:
        return read_raw(run, list_inputs(run, source), options, out)
    if options.years is not None:
        raise InputError("`years` applies to raw input, and this is a stored graph.")
    run.input_rows = graph.metadata.rows
    if options.nodes is None:
        return graph
    reader = side_reader(run, options, graph.metadata)
    return with_attributes(graph, options.nodes, reader, must_match=True)


def list_inputs(run: Run, source: GraphSource) -> Sequence[Input]:
    """Return the inputs that a raw source stands for, without reading them."""
    return [found for one in _listed(source) for found in graph_inputs(run, inputs_of(run, one))]


def read_raw(
    run: Run,
    inputs: Sequence[Input],
    options: ReadOptions,
    out: PathName | None = None,
    stored: GraphMetadata | None = None,
) -> Graph:
    """Return the graph of the inputs, in scratch. `stored` is that of a graph to append to."""
    reader = Reader(run, options, _stored_schema(stored))
    years = _parse_years(options.years)
    files = [source for source in inputs if isinstance(source, StoragePath)]
    is_all_files = len(files) == len(inputs)
    if is_all_files and all(reader.format_of(file) == "dblp" for file in files):
        graph = _with_paper_schema(read_dblp(reader, files, years), "dblp", options)
    elif is_all_files and len(files) == 1 and is_paper_table(run, files[0]):
        graph = _with_paper_schema(read_paper_table(run, files[0], years), "parquet", options)
    else:
        graph = read_edges(reader, inputs, years, stored)
        if not stored and _has_several_files_of_tweets(graph.metadata):
            graph = append_rows(run, None, graph, Selection([], [], []), options).graph or graph
    if reader.skipped:
        save_skipped(run, reader.skipped, out)
    run.input_rows = graph.metadata.rows
    if not stored:
        graph = with_sides(run, graph)
    if options.nodes is None:
        return graph
    reader = side_reader(run, options, graph.metadata)
    return with_attributes(graph, options.nodes, reader, must_match=not stored)


def side_reader(run: Run, options: ReadOptions, graph: GraphMetadata | None = None) -> Reader:
    """Return a reader for a table beside the graph, such as `pairs`.

    It knows the names of the graph's ends, and the options that say how text is written.
    """
    schema = _stored_schema(graph)
    shared = ReadOptions(encoding=options.encoding, comments=options.comments)
    return Reader(run, shared, schema and replace(schema, format="table"), can_skip=False)


def _listed(source: GraphSource) -> Sequence[Any]:
    """Return the sources in a list of them, or else the one source."""
    if not isinstance(source, list | tuple) or is_list_of_rows(source):
        return [source]
    if not source:
        raise InputError("No input was given.")
    return source


def _numeric_vertices(graph: GraphFrame) -> TableSource:
    numeric = [f.name for f in graph.vertices.schema if isinstance(f.dataType, NumericType)]
    return graph.vertices[["id", *(f"`{name}`" for name in numeric if name != "id")]]


def _stored(run: Run, sources: Sequence[Any]) -> Graph | None:
    """Return the stored graph that the sources name, or None if they are all raw input."""
    for source in sources:
        if isinstance(source, Graph) and source.stored:
            folder = source.stored.folder  # It may have been appended to since it was opened.
        elif isinstance(source, str | PathLike) and not str(source).startswith(TABLE_PREFIX):
            folder = run.locate(str(source))
        else:
            continue
        graph = open_stored(run, folder)
        if graph:
            if len(sources) > 1:
                raise InputError("A stored graph cannot be combined with other inputs.")
            run.inputs.append(folder)
            for name in graph.tables.keys() - {"index"}:  # Only the driver reads the index.
                graph.tables[name] = run.reachable(graph.tables[name])
            return graph
        if isinstance(source, Graph):
            raise InputError(f"{folder} no longer holds a stored graph.")
    return None


def _stored_schema(stored: GraphMetadata | None) -> InputSchema | None:
    """Return the schema of a stored graph. For one of format 1, it says how that was read."""
    if stored is None or stored.schema:
        return stored.schema if stored else None
    time = None
    if stored.last_time is not None:
        unit = "year" if stored.in_years else "s"
        time = TimeFormat(unit, is_dated=stored.last_time >= MIN_DATE, rounds_nanoseconds=True)
    return InputSchema(has_exact_ids=not stored.integer_ids, time=time)


def _has_several_files_of_tweets(metadata: GraphMetadata) -> bool:
    """Return whether the inputs may hold one tweet twice, as overlapping collections do."""
    return bool(metadata.schema and metadata.schema.format == "tweets" and metadata.batches[1:])


def _with_paper_schema(graph: Graph, format: str, options: ReadOptions) -> Graph:
    schema = InputSchema(format, directed=options.directed, bipartite=options.bipartite)
    metadata = replace(graph.metadata, schema=schema, directed=bool(options.directed))
    return replace(graph, metadata=metadata)


def _parse_years(text: str | int | None) -> Years | None:
    """Return the first and last year of the option `years`. An open end is 0 or 9999."""
    if text is None:
        return None
    found = re.fullmatch(r"(\d{4})?\s*([-–:]|\.\.)?\s*(\d{4})?", str(text).strip())
    if not found or not (found[1] or found[3]) or int(found[1] or 0) > int(found[3] or 9999):
        raise InputError(f"`years` {text}: write 2011, 2007-2011, 2007- or -2011.")
    return int(found[1] or 0), int(found[3] or (9999 if found[2] else found[1]))
