"""The commands about locations."""

from typing import Annotated, Any

from typer import Option

import sparklink
from sparklink.cli import options as o
from sparklink.cli.app import command


@command(
    graph=o.GRAPH,
    seeds=Annotated[
        str, Option(help="id,lat,lon (many rows a user for check-ins) or id,label.", metavar="FILE")
    ],
    out=o.OUT,
    method=o.option(str, "robust (default), spatial or total_variation.", metavar="NAME"),
    layer=o.option(list[str], "Use this layer's links only; repeat for more.", metavar="NAME"),
    layer_weights=o.option(str, "Scale layers' tie weights, as in MT=2,RT=0.5."),
    weighted=o.flag("--weighted", "Count a tie by its summed weight."),
    mutual=o.flag("--mutual", "Use only ties that run both ways."),
    rounds=o.option(int, "The most rounds. Default 100."),
    min_confidence=o.option(float, "Leave users below this confidence, 0 to 1, without a place."),
    seed_columns=o.option(str, "Roles of the seeds' columns, as in id,_,lat,lon.", panel=o.READING),
    evaluate=o.flag("--evaluate", "Also test each method on hidden seeds."),
    folds=o.option(int, "The folds that seeds are hidden by. Default 5."),
    metrics=o.file("Where the evaluation's table goes. By default, beside --out."),
    report=o.file("Where the evaluation's page goes. By default, beside --out."),
    plan=o.option(str, "auto, broadcast (on the index) or join (on Pregel). Default auto."),
)
def locate(**options: Any) -> None:
    """Infer where users are from their friends."""
    from sparklink.report.location_text import print_accuracy

    if found := sparklink.locate(**options):
        print_accuracy(found.accuracy)


@command(
    graph=o.GRAPH,
    locations=Annotated[str, Option(help="True positions: id, lat and lon.", metavar="FILE")],
    out=o.option(str, "Also write the results here."),
    known=o.option(float, "The share of the positions that inference gets. Default 0.2."),
    holdout=o.option(float, "The share of the links to hide. Default 0.1."),
    repeats=o.option(int, "Default 5."),
    location_columns=o.LOCATIONS["location_columns"],
)
def location_study(**options: Any) -> None:
    """Link prediction with no locations, inferred ones and true ones."""
    from sparklink.report.location_text import print_location_study

    print_location_study(sparklink.location_study(**options))
