"""The options of `layers` and `match`."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated

from sparklink.api.options.declaration import Option
from sparklink.api.options.shared import GraphArgument, PathName, Plan, ReadingOptions, RowsOut

if TYPE_CHECKING:
    from sparklink.io.readers.tables import TableSource


@dataclass(frozen=True, eq=False)
class LayersOptions(ReadingOptions):
    """Measure how alike each two layers are."""

    graph: GraphArgument
    out: RowsOut = None
    _: KW_ONLY
    pivots: Annotated[
        int | None,
        Option(
            "Nodes to estimate betweenness from. By default, sized to the graph.",
            between=(1, 2**31),
        ),
    ] = None
    report: Annotated[
        PathName | None, Option("Also save heat maps as an HTML page.", metavar="FILE")
    ] = None
    plan: Plan = "auto"


@dataclass(frozen=True, eq=False)
class MatchOptions(ReadingOptions):
    """Find the nodes that can take each place in a small template."""

    graph: GraphArgument
    template: Annotated[
        "TableSource", Option("The template's links: src, dst and maybe layer.", metavar="FILE")
    ]
    out: RowsOut = None
    _: KW_ONLY
    plan: Plan = "auto"
