"""The options of `ingest`, `remove`, `stats` and `demo`."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated

from sparklink.api.options.declaration import Option, Options
from sparklink.api.options.shared import (
    READING,
    FolderOut,
    GraphArgument,
    PathName,
    ReadingOptions,
    RunOptions,
)
from sparklink.errors import InputError

if TYPE_CHECKING:
    from sparklink.io.graph import Graph
    from sparklink.io.readers.tables import TableSource
    from sparklink.io.sources import GraphSource


@dataclass(frozen=True, eq=False)
class IngestOptions(ReadingOptions):
    """Read raw input into a stored graph."""

    inputs: Annotated[
        "GraphSource",
        Option("Edge tables, multiplex files or DBLP XML.", argument=True, repeatable=True),
    ]
    out: FolderOut = None
    _: KW_ONLY
    append: Annotated[bool, Option("Add to the stored graph the events that it lacks.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.append and (self.out is None or self.overwrite):
            raise InputError("`append` needs `out`, and cannot go with `overwrite`.")


@dataclass(frozen=True, eq=False)
class RemoveOptions(Options):
    """Erase nodes or pairs from a stored graph, for good."""

    graph: Annotated["Graph | PathName", Option("A stored graph.", argument=True)]
    _: KW_ONLY
    nodes: Annotated[
        "TableSource | None", Option("The ids to erase, with all their links.", metavar="FILE")
    ] = None
    pairs: Annotated[
        "TableSource | None",
        Option("The pairs to erase: one way on a directed graph, else both.", metavar="FILE"),
    ] = None
    side: Annotated[
        str | None,
        Option("The side of `nodes` in a graph with two: src or dst.", choices=("src", "dst")),
    ] = None
    encoding: Annotated[
        str | None,
        Option("The encoding of text that is not UTF-8.", section=READING, metavar="NAME"),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nodes is None and self.pairs is None:
            raise InputError("Give `nodes` or `pairs` to remove.")


@dataclass(frozen=True, eq=False)
class StatsOptions(ReadingOptions):
    """Count a graph's nodes, links, layers and papers."""

    graph: GraphArgument


@dataclass(frozen=True, eq=False)
class DemoOptions(RunOptions):
    """Run the whole flow on a small generated graph."""

    out: Annotated[PathName, Option("The folder to write.", metavar="DIR")] = "sparklink-demo"
