"""The options of `forecast` and `rules`, which cut a graph into windows."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated

from sparklink import defaults
from sparklink.api.options.declaration import Conflict, Option
from sparklink.api.options.shared import (
    Classifier,
    Exclude,
    GraphArgument,
    Names,
    PathName,
    Plan,
    ReadingOptions,
    RowsOut,
    Time,
)
from sparklink.errors import InputError

if TYPE_CHECKING:
    from sparklink.io.readers.tables import TableSource

METHOD = "Method"
TESTING = "Testing"
TEST_WINDOWS = 3

WindowSize = Annotated[
    Time, Option("A length such as 30d or 1y, or a calendar unit: day, week, month, quarter.")
]


@dataclass(frozen=True, eq=False)
class TimelineOptions(ReadingOptions):
    """The options of every verb that cuts a graph into windows."""

    _: KW_ONLY
    until: Annotated[Time | None, Option("Ignore everything after this time.", metavar="TIME")] = (
        None
    )
    layer: Annotated[str | None, Option("Use this layer's events only.")] = None


@dataclass(frozen=True, eq=False)
class BacktestOptions(TimelineOptions):
    """The options of every verb that makes forecasts and tests them."""

    _: KW_ONLY
    test_windows: Annotated[
        int, Option("How many of the last windows to test on.", between=(1, 100), section=TESTING)
    ] = TEST_WINDOWS


@dataclass(frozen=True, eq=False)
class ForecastOptions(BacktestOptions):
    """Predict who interacts in the next window."""

    graph: GraphArgument
    out: RowsOut = None
    _: KW_ONLY
    window: WindowSize
    top: Annotated[
        int | None,
        Option(
            "Keep the best N pairs. By default, all candidates.", between=(1, 2**62), metavar="N"
        ),
    ] = None
    pairs: Annotated[
        "TableSource | None", Option("Instead, score these pairs.", metavar="FILE")
    ] = None
    exclude: Exclude = None
    weak_ties: Annotated[bool, Option("Forecast which communities interact.")] = False
    members: Annotated[
        PathName | None,
        Option("With `weak_ties`, also write each node's community here.", metavar="FILE"),
    ] = None
    communities: Annotated[
        str, Option("louvain, infomap or demon.", section=METHOD, metavar="NAME")
    ] = "louvain"
    community_filter: Annotated[
        bool | None,
        Option(
            "Keep only pairs that share a community. By default, if that helps.",
            section=METHOD,
            negatable=True,
        ),
    ] = None
    forecaster: Annotated[
        Names,
        Option(
            "last_value, mean, moving_average, linear_trend or exponential_smoothing.",
            section=METHOD,
            metavar="NAME",
            repeatable=True,
        ),
    ] = "exponential_smoothing"
    features: Annotated[
        Names,
        Option(
            "Groups or scores, as in default,germ or -node.",
            section=METHOD,
            metavar="NAMES",
            repeatable=True,
        ),
    ] = ()
    classifier: Classifier = "boosted"
    evaluate: Annotated[
        bool, Option("Also forecast the last windows, beside baselines.", section=TESTING)
    ] = False
    report: Annotated[
        PathName | None,
        Option("Evaluate, and save the HTML report here.", section=TESTING, metavar="FILE"),
    ] = None
    compare: Annotated[
        bool,
        Option(
            "Whether the report compares the methods. By default it does.",
            section=TESTING,
            negatable=True,
        ),
    ] = True
    plan: Plan = "auto"

    conflicts = (
        Conflict(
            ["pairs"],
            ["top", "exclude", "weak_ties"],
            "`pairs` scores every given pair; leave out `top`, `exclude`, `weak_ties`.",
        ),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.members is not None and not self.weak_ties:
            raise InputError("`members` lists the communities of `weak_ties`; add that option.")


@dataclass(frozen=True, eq=False)
class RulesOptions(TimelineOptions):
    """Mine the rules by which the graph grows."""

    graph: GraphArgument
    out: RowsOut = None
    _: KW_ONLY
    window: WindowSize
    min_support: Annotated[
        int | None,
        Option(
            "The least support. Default: a thousandth of the linked nodes, and at least 2.",
            between=(1, 2**31),
        ),
    ] = None
    min_confidence: Annotated[float, Option("The least confidence.", between=(0, 1))] = 0.0
    max_nodes: Annotated[int, Option("The most nodes of a rule.", between=(3, 4))] = 4
    max_edges: Annotated[int, Option("The most edges of a rule.", between=(2, 4))] = 4
    span: Annotated[
        int, Option("The most windows from a rule's first edge to its last.", between=(1, 7))
    ] = defaults.RULE_SPAN
    max_degree: Annotated[
        int | None, Option("Leave out the nodes with more links than this.", between=(2, 2**31))
    ] = None
    report: Annotated[
        PathName | None, Option("Also draw the strongest rules in an HTML page.", metavar="FILE")
    ] = None
    plan: Plan = "auto"
