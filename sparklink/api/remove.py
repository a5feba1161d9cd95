"""`remove`."""

import pyarrow as pa

from sparklink.api.options.graphs import RemoveOptions
from sparklink.api.verb import verb
from sparklink.engine.cluster import start_run
from sparklink.engine.progress import log
from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import EmptyInput, InputError
from sparklink.io.erase import erase, ids_in_graph
from sparklink.io.graph import Graph
from sparklink.io.manifest import read_manifest
from sparklink.io.output import Destination
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.loading import OpenTable
from sparklink.io.schema import IDS, PAIRS, TableKind
from sparklink.io.sources import side_reader
from sparklink.io.store import following_changes, verify_tables
from sparklink.io.update import open_for_update, update


@verb(RemoveOptions)
def remove(options: RemoveOptions) -> Graph:
    """Erase nodes or pairs from every table of a stored graph.

    The graph remembers them by salted hashes, so that no later append brings them back.

    Returns:
        The stored `Graph`.

    Example:
        >>> rows = [("ana", "bo"), ("bo", "cy"), ("cy", "ana")]
        >>> edges = spark.createDataFrame(rows, "src string, dst string")
        >>> graph = sparklink.ingest(edges, "friends.graph")
        >>> sparklink.remove("friends.graph", nodes=["ana"]).facts.rows
        1
    """
    given = options.graph
    name = given.stored.folder.uri if isinstance(given, Graph) and given.stored else str(given)
    with start_run() as run:
        if read_manifest(run.locate(name)).get("kind") != "graph":
            raise InputError(
                f"{name} is not a stored graph. Only what ingest wrote can be changed."
            )
        destination = Destination(run, name, overwrite=True)
        old = open_for_update(run, destination)
        assert old
        verify_tables(run, old)
        nodes = _read_ids(run, options, old, "nodes", IDS)["id"].unique()
        pairs = _read_ids(run, options, old, "pairs", PAIRS)
        run.input_rows = old.metadata.rows
        new = erase(run, old, nodes, pairs, options.side)
        graph = update(run, destination, old, new, anonymous=True) if new else old
    rows = graph.metadata.rows
    log.info(
        "Removed %s rows. %s has %s rows.",
        f"{old.metadata.rows - rows:,}",
        destination.location,
        f"{rows:,}",
    )
    return following_changes(graph)


def _read_ids(
    run: Run, options: RemoveOptions, graph: Graph, option: str, kind: TableKind
) -> pa.Table:
    """Return the table that an option gives, with its ids as text. It may have no rows."""
    as_text = pa.schema(dict.fromkeys(kind.required, pa.string()))
    source = getattr(options, option)
    if source is None:
        return as_text.empty_table()
    reader = side_reader(run, ReadOptions(encoding=options.encoding), graph.metadata)
    try:
        for file in reader.sources(source):
            if isinstance(file, StoragePath):
                _check_header(run, graph, reader.open(file, kind), kind)
        return run.collect(reader.read(source, kind), as_text.names).cast(as_text)
    except EmptyInput as reason:
        log.warning("`%s` removes nothing. %s", option, reason)
        return as_text.empty_table()


def _check_header(run: Run, graph: Graph, table: OpenTable, kind: TableKind) -> None:
    """Refuse a text table whose header may as well be a node or a pair to erase."""
    schema = table.schema
    if schema.separator is None or not schema.has_header:
        return
    names = [schema.names[schema.columns[role]] for role in kind.required]
    if ids_in_graph(run, graph, pa.array(names, pa.string())) == set(names):
        header = ",".join(kind.required)
        other = "source,target" if kind.has_ends else "node_id"
        raise InputError(
            f"{table.name}: the first line could be a header, but the graph has "
            f"{' and '.join(map(repr, names))} among its ids. If that is to be erased, put the "
            f"line {other if ','.join(names) == header else header} above it. If not, put that "
            "line in its place."
        )
