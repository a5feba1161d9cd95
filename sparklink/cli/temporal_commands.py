"""The commands that cut a graph into windows."""

from typing import Annotated, Any

from typer import Option

import sparklink
from sparklink.cli import options as o
from sparklink.cli.app import command

METHOD, TESTING = "Method", "Testing"
WINDOW = Annotated[
    str, Option(help="A length such as 30d or 1y, or a calendar unit: day, week, month, quarter.")
]
TIMING = {
    "until": o.option(str, "Ignore everything after this time.", metavar="TIME"),
    "layer": o.option(str, "Use this layer's events only."),
}
DIRECTED = o.flag("--directed", "Forecast who contacts whom.")
TEST_WINDOWS = o.option(int, "How many of the last windows to test on. Default 3.", panel=TESTING)


@command(
    graph=o.GRAPH,
    window=WINDOW,
    out=o.OUT,
    top=o.option(int, "Keep the best N pairs. By default, all candidates.", metavar="N"),
    pairs=o.file("Instead, score these pairs."),
    exclude=o.file("Pairs never to list."),
    **TIMING,
    directed=DIRECTED,
    weak_ties=o.flag("--weak-ties", "Forecast which communities interact."),
    members=o.file("With --weak-ties, also write each node's community here."),
    communities=o.option(str, "louvain (default), infomap or demon.", panel=METHOD, metavar="NAME"),
    community_filter=o.option(
        bool, "Keep only pairs that share a community. By default, if that helps.", panel=METHOD
    ),
    forecaster=o.option(
        list[str],
        "last_value, mean, moving_average, linear_trend or exponential_smoothing (default).",
        panel=METHOD,
        metavar="NAME",
    ),
    features=o.option(
        list[str], "Groups or scores, as in default,germ or -node.", panel=METHOD, metavar="NAMES"
    ),
    classifier=o.option(str, "boosted (default), or one of Spark ML's.", panel=METHOD),
    evaluate=o.flag("--evaluate", "Also forecast the last windows, beside baselines.", TESTING),
    test_windows=TEST_WINDOWS,
    report=o.file("Evaluate, and save the HTML report here.", TESTING),
    compare=o.option(
        bool, "Whether the report compares the methods. By default it does.", panel=TESTING
    ),
    plan=o.PLAN,
)
def forecast(**options: Any) -> None:
    """Predict who interacts in the next window."""
    from sparklink.report.forecast import print_trial

    if evaluated := sparklink.forecast(**options):
        print_trial(evaluated.trial)


@command(
    graph=o.GRAPH,
    window=WINDOW,
    out=o.OUT,
    min_support=o.option(int, "Default a thousandth of the linked nodes, and at least 2."),
    min_confidence=o.option(float, "From 0 (default) to 1."),
    max_nodes=o.option(int, "3 or 4 (default)."),
    max_edges=o.option(int, "2 to 4 (default)."),
    span=o.option(int, "Most windows from a rule's first edge to its last, up to 7. Default 4."),
    max_degree=o.option(int, "Leave out the nodes with more links than this."),
    **TIMING,
    report=o.file("Also draw the strongest rules in an HTML page."),
    plan=o.PLAN,
)
def rules(**options: Any) -> None:
    """Mine the rules by which the graph grows."""
    sparklink.rules(**options)


@command(
    graph=o.GRAPH,
    window=o.option(str, "Default 1y where times are years, and otherwise 30d."),
    out=o.option(str, "Also write each window's figures here."),
    report=o.file("Also save the results as an HTML page."),
    **TIMING,
    directed=DIRECTED,
    test_windows=TEST_WINDOWS,
    classifier=o.option(
        list[str], "Spark ML classifiers. Default decision_tree and logistic.", metavar="NAME"
    ),
)
def interaction_study(**options: Any) -> None:
    """What communities, forecasters and feature groups add to a forecast."""
    from sparklink.report.forecast import print_trial

    print_trial(sparklink.interaction_study(**options))
