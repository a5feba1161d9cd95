"""The commands."""

import json as json_format
from typing import Any

import sparklink
from sparklink.cli import options as o
from sparklink.cli.app import command


@command(
    inputs=o.INPUTS,
    out=o.OUT_FOLDER,
    append=o.flag("--append", "Add to the stored graph. An input that it has changes nothing."),
)
def ingest(**options: Any) -> None:
    """Read raw input into a stored graph."""
    sparklink.ingest(**options)


@command(graph=o.GRAPH, json=o.flag("--json", "Print JSON."))
def stats(json: bool = False, **options: Any) -> None:
    """Count a graph's nodes, links, layers and papers."""
    counts = sparklink.stats(**options)
    if json:
        print(json_format.dumps(counts, indent=1))
    else:
        from sparklink.report.terminal import print_facts

        print_facts(counts)


@command(
    graph=o.GRAPH,
    out=o.OUT,
    score=o.option(str, "Rank by this score. By default a model is trained.", metavar="NAME"),
    model=o.MODEL,
    k=o.option(int, "New links for each node. Default 10.", "--k", "-k"),
    top=o.option(int, "Instead, the best N of the whole graph.", metavar="N"),
    sources=o.file("Recommend for these nodes only."),
    exclude=o.file("Pairs never to recommend."),
    explain=o.flag("--explain", "Add `via`: the common neighbours that count most."),
    **o.WEIGHTS,
    **o.VIEW,
    plan=o.PLAN,
)
def recommend(**options: Any) -> None:
    """Find the most likely new links."""
    sparklink.recommend(**options)


@command(
    graph=o.GRAPH,
    pairs=o.PAIRS,
    out=o.OUT,
    score=o.SCORES,
    model=o.MODEL,
    **o.WEIGHTS,
    **o.VIEW,
    plan=o.PLAN,
)
def score(**options: Any) -> None:
    """Score given pairs."""
    sparklink.score(**options)


@command(
    graph=o.GRAPH,
    out=o.OUT_FOLDER,
    score=o.SCORES,
    classifier=o.option(
        list[str], "A classifier to train, or `default`; repeat for more.", metavar="NAME"
    ),
    features=o.FEATURES,
    model=o.MODEL,
    k=o.option(int, "The k of recall_at_k and hits_at_k. Default 10.", "--k", "-k"),
    train_until=o.option(str, "Predictors see everything up to this time."),
    test_until=o.option(str, "Test on the new links up to this time."),
    holdout=o.option(float, "Instead, hide this share of the links at random. Default 0.1."),
    repeats=o.option(int, "Random holdouts to draw. Default 5, or 1 on a large graph."),
    keep_connected=o.flag("--keep-connected", "Never hide a spanning forest."),
    hide_in=o.option(str, "With --layer, hide a pair in the `target` layer (default) or `all`."),
    sample=o.option(int, "Most test links and nodes to measure on. Default 40,000."),
    weights=o.flag("--weights", "With --layer, also measure predicted link weights."),
    report=o.file("Also save the HTML report here."),
    **o.VIEW,
    plan=o.PLAN,
)
def evaluate(**options: Any) -> None:
    """Compare predictors on links that they have not seen."""
    from sparklink.report.terminal import print_evaluation

    print_evaluation(sparklink.evaluate(**options).evaluation)
    print(f"Report: {options['out'].rstrip('/')}/report.html")


@command(
    {name: o.COMMON[name] for name in ("seed", "overwrite")},
    out=o.option(str, "The folder to write. Default sparklink-demo.", metavar="DIR"),
)
def demo(out: str = "sparklink-demo", **options: Any) -> None:
    """Run the whole flow on a small generated graph."""
    from sparklink.report.terminal import print_evaluation

    print_evaluation(sparklink.demo(out, **options).evaluation)
    print(f"Recommendations: {out}/recommendations.csv\nReport: {out}/evaluation/report.html")


@command(
    graph=o.GRAPH,
    out=o.OUT_FOLDER,
    classifier=o.option(str, "boosted (default), or one of Spark ML's.", metavar="NAME"),
    features=o.FEATURES,
    train_until=o.option(str, "Learn from everything up to this time."),
    folds=o.option(int, "Also cross-validate the classifier in this many folds."),
    export=o.file("Also write the labelled table here."),
    **{name: o.VIEW[name] for name in ("directed", "half_life", "layer")},
    **o.LOCATIONS,
    plan=o.PLAN,
)
def train(**options: Any) -> None:
    """Learn which pairs become links, and save the model."""
    from sparklink.report.terminal import print_importance

    training = sparklink.train(**options)
    print(f"Trained on {training.examples:,} pairs, of which {training.links:,} are links.")
    if training.recall is not None:
        print(f"Recall at 10 on validation links: {training.recall:.1%}")
    for name, (mean, deviation) in training.cross_validation.items():
        print(f"Cross-validated {name}: {mean:.3f} ± {deviation:.3f}")
    print_importance(training.model.importance)


@command(
    graph=o.GRAPH,
    out=o.option(str, "Also write the results here."),
    first_year=o.option(int, "The first training year. Default 2007."),
    train_until=o.option(int, "The last training year. Default 2011."),
    test_until=o.option(int, "The last test year. Default 2013."),
    pairs=o.option(int, "Links in each sample, with as many non-links. Default 5,000."),
    folds=o.option(int, "Default 10."),
)
def dblp_study(**options: Any) -> None:
    """Five classifiers on DBLP, under a published protocol and a leak-free one."""
    from sparklink.report.terminal import print_study

    print_study(sparklink.dblp_study(**options))


@command(
    graph=o.GRAPH,
    out=o.OUT,
    pivots=o.option(int, "Nodes to estimate betweenness from. By default, sized to the graph."),
    report=o.file("Also save heat maps as an HTML page."),
    plan=o.PLAN,
)
def layers(**options: Any) -> None:
    """Measure how alike each two layers are."""
    sparklink.layers(**options)


@command(graph=o.GRAPH, template=o.TEMPLATE, out=o.OUT, directed=o.VIEW["directed"], plan=o.PLAN)
def match(**options: Any) -> None:
    """Find the nodes that can take each place in a small template."""
    sparklink.match(**options)


@command(
    graph=o.GRAPH,
    out=o.option(str, "Also write the results here."),
    holdout=o.option(float, "The share of a layer's links to hide. Default 0.1."),
    repeats=o.option(int, "Default 20."),
)
def multiplex_study(**options: Any) -> None:
    """NLFLP against single-layer scores, with each layer as the target."""
    from sparklink.report.terminal import print_multiplex_study

    print_multiplex_study(sparklink.multiplex_study(**options))
