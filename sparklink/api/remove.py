"""`remove`."""

import pyarrow as pa

from sparklink.api.options.graphs import RemoveOptions
from sparklink.api.verb import verb
from sparklink.engine.cluster import start_run
from sparklink.engine.progress import log
from sparklink.engine.run import Run
from sparklink.errors import EmptyInput, InputError
from sparklink.io.erase import erase
from sparklink.io.graph import Graph
from sparklink.io.manifest import read_manifest
from sparklink.io.output import Destination
from sparklink.io.read_options import ReadOptions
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
        return run.collect(reader.read(source, kind), as_text.names).cast(as_text)
    except EmptyInput as reason:
        log.warning("`%s` removes nothing. %s", option, reason)
        return as_text.empty_table()
