"""The commands."""

import json as json_format
from typing import Any

import sparklink
from sparklink.cli import options as o
from sparklink.cli.app import command


@command(inputs=o.INPUTS, out=o.OUT_FOLDER)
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
    score=o.option(str, "Rank by this score.", metavar="NAME"),
    k=o.option(int, "New links for each node. Default 10.", "--k", "-k"),
    top=o.option(int, "Instead, the best N of the whole graph.", metavar="N"),
    sources=o.file("Recommend for these nodes only."),
    exclude=o.file("Pairs never to recommend."),
    explain=o.flag("--explain", "Add `via`: the common neighbours that count most."),
    **o.VIEW,
    plan=o.PLAN,
)
def recommend(**options: Any) -> None:
    """Find the most likely new links."""
    sparklink.recommend(**options)


@command(graph=o.GRAPH, pairs=o.PAIRS, out=o.OUT, score=o.SCORES, **o.VIEW, plan=o.PLAN)
def score(**options: Any) -> None:
    """Score given pairs."""
    sparklink.score(**options)
