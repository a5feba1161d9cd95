"""Each option, declared once. Defaults live in the API, so an option that is not given is None."""

from typing import Annotated, Any

from typer import Argument, Option

READING, SCORING = "Reading raw input", "Scoring"


def option(
    kind: Any, help: str, *names: str, panel: str | None = None, metavar: str | None = None
) -> Any:
    return Annotated[
        kind | None,
        Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False),
    ]


def flag(name: str, help: str, panel: str | None = None) -> Any:
    return option(bool, help, name, panel=panel)


def file(help: str, panel: str | None = None) -> Any:
    return option(str, help, panel=panel, metavar="FILE")


GRAPH = Annotated[str, Argument(help="A stored graph, a raw input file, or table:NAME.")]
INPUTS = Annotated[list[str], Argument(help="Edge tables, multiplex files or DBLP XML.")]
OUT = Annotated[str, Option(help="A .csv file, table:NAME, or else a Parquet folder.")]
OUT_FOLDER = Annotated[str, Option(help="The folder to write.", metavar="DIR")]
PAIRS = Annotated[str, Option(help="The pairs to score: src and dst.", metavar="FILE")]
TEMPLATE = Annotated[str, Option(help="Its links: src, dst and maybe layer.", metavar="FILE")]

COMMON = {
    "columns": option(
        str, "Roles of the columns, as in src,dst,weight,time,layer; _ skips one.", panel=READING
    ),
    "header": option(
        bool, "Whether the first row names the columns, if that is unclear.", panel=READING
    ),
    "date_order": option(
        str, "dmy or mdy for dates such as 01/02/2024, or serial for 45323.", panel=READING
    ),
    "years": option(str, "Keep these years only, as in 2007-2011.", panel=READING),
    "layer_per_file": option(bool, "Whether each input file is a layer.", panel=READING),
    "skip_bad_rows": flag(
        "--skip-bad-rows", "Count bad rows and save them, instead of stopping.", READING
    ),
    "nodes": file("Numeric node attributes, by id.", READING),
    "seed": option(int, "Seeds every random choice. Default 0."),
    "overwrite": flag("--overwrite", "Replace an existing output once the new one is complete."),
}
LOCATIONS = {
    "locations": file("Positions or check-ins, for geo_distance and a model's features.", SCORING),
    "infer_locations": flag(
        "--infer-locations", "Infer the positions that --locations lacks from the links.", SCORING
    ),
    "location_columns": option(
        str, "Roles of the columns of --locations, as in id,_,lat,lon.", panel=READING
    ),
}
VIEW = {
    "directed": flag("--directed", "Follow links one way only.", SCORING),
    "weighted": flag("--weighted", "Use the score's weighted form.", SCORING),
    "half_life": option(
        str, "Halve an event's weight at this age, as in 30d or 2y.", panel=SCORING
    ),
    "layer": option(str, "Predict this layer's links.", panel=SCORING),
    "merged": flag("--merged", "With --layer, score on the links of all layers.", SCORING),
    "layer_weights": option(
        str, "Replace measured layer weights, as in MT=0.5,RE=0.2.", panel=SCORING
    ),
    "beta": option(float, "Katz's factor for each step. Default 0.005.", panel=SCORING),
    "length": option(int, "Katz's longest walk. Default 4.", panel=SCORING),
    "steps": option(
        int, "Work for each source in approximate scores; more is closer.", panel=SCORING
    ),
    **LOCATIONS,
}
PLAN = option(str, "auto, broadcast or join. Default auto.", panel=SCORING)
WEIGHTS = {
    "weights": flag("--weights", "With --layer, add each link's predicted `weight`."),
    "weight_method": option(str, "formula, median or regressor. By default, what measures best."),
}
MODEL = option(str, "A model that `train` saved.", metavar="DIR")
FEATURES = option(
    list[str], "Features or groups, as in default,embedding or -papers.", metavar="NAMES"
)
SCORES = option(list[str], "A score; repeat for more.", metavar="NAME")
