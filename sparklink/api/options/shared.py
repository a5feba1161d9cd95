"""The options that several verbs share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Annotated

from sparklink import defaults
from sparklink.api.options.declaration import Option, Options

if TYPE_CHECKING:
    from sparklink.io.readers.tables import TableSource
    from sparklink.io.sources import GraphSource
    from sparklink.models.model import Model

READING = "Reading raw input"
SCORING = "Scoring"
MAX_INT32 = 2**31 - 1

PathName = str | PathLike[str]
Names = str | Sequence[str]  # in a list, or joined by commas
Time = str | float  # a moment or a duration, as typed

GraphArgument = Annotated[
    "GraphSource", Option("A stored graph, a raw input file, or table:NAME.", argument=True)
]
RowsOut = Annotated[
    PathName | None,
    Option("A .csv file, table:NAME, or else a Parquet folder.", required_by_command=True),
]
FolderOut = Annotated[
    PathName | None, Option("The folder to write.", metavar="DIR", required_by_command=True)
]
Plan = Annotated[
    str,
    Option(
        "How the work is distributed: auto, broadcast (on the index) or join (by Spark SQL).",
        choices=("auto", "broadcast", "join"),
    ),
]
Scores = Annotated[Names, Option("A score; repeat for more.", metavar="NAME", repeatable=True)]
SavedModel = Annotated[
    "Model | PathName | None", Option("A model that train saved.", metavar="DIR")
]
Features = Annotated[
    Names,
    Option(
        "Features or groups, as in default,embedding or -papers.", metavar="NAMES", repeatable=True
    ),
]
Classifier = Annotated[
    str,
    Option(
        "boosted, decision_tree, random_forest, svm, logistic, mlp or naive_bayes.", metavar="NAME"
    ),
]
Exclude = Annotated["TableSource | None", Option("Pairs never to list.", metavar="FILE")]
LocationColumns = Annotated[
    Names | None,
    Option("Roles of the columns of `locations`, as in id,_,lat,lon.", section=READING),
]


@dataclass(frozen=True, kw_only=True, eq=False)
class RunOptions(Options):
    """The options of every verb."""

    seed: Annotated[int, Option("Seeds every random choice.", between=(0, MAX_INT32))] = 0
    overwrite: Annotated[
        bool, Option("Replace an existing output once the new one is complete.")
    ] = False


@dataclass(frozen=True, kw_only=True, eq=False)
class ReadingOptions(RunOptions):
    """The options of every verb that reads a graph."""

    format: Annotated[
        str | None,
        Option(
            "The format, such as matrix or adjacency, if the file does not show it.",
            section=READING,
            metavar="NAME",
        ),
    ] = None
    encoding: Annotated[
        str | None,
        Option(
            "The encoding of text that is not UTF-8, as in cp1252 or utf-16.",
            section=READING,
            metavar="NAME",
        ),
    ] = None
    sheet: Annotated[
        str | None,
        Option("The sheet of a workbook that holds the links.", section=READING, metavar="NAME"),
    ] = None
    columns: Annotated[
        Names | Mapping[str, str] | None,
        Option(
            "Roles of the columns: by name, as in src=payer,dst=payee, or by position, as in "
            "src,dst,_,time.",
            section=READING,
        ),
    ] = None
    header: Annotated[
        bool | None,
        Option(
            "Whether the first row names the columns, if that is unclear.",
            section=READING,
            negatable=True,
        ),
    ] = None
    comments: Annotated[
        bool | None,
        Option(
            "Whether rows that start with # or % are comments, if that is unclear.",
            section=READING,
            negatable=True,
        ),
    ] = None
    time_unit: Annotated[
        str | None,
        Option(
            "What numbers count in the time column: s, ms, us, ns, min, h, d, w, year or step.",
            section=READING,
            metavar="UNIT",
        ),
    ] = None
    time_format: Annotated[
        str | None,
        Option("How times are written, as in %d%m%Y.", section=READING, metavar="FORMAT"),
    ] = None
    date_order: Annotated[
        str | None,
        Option("dmy or mdy for dates such as 01/02/2024, or serial for 45323.", section=READING),
    ] = None
    directed: Annotated[
        bool | None,
        Option(
            "Whether a link goes one way only. By default, as the graph says.",
            section=READING,
            negatable=True,
        ),
    ] = None
    bipartite: Annotated[
        bool | None,
        Option(
            "Whether src and dst are two kinds of node, with ids of their own.",
            section=READING,
            negatable=True,
        ),
    ] = None
    years: Annotated[
        str | int | None, Option("Keep these years only, as in 2007-2011.", section=READING)
    ] = None
    layer_per_file: Annotated[
        bool | None, Option("Whether each input file is a layer.", section=READING, negatable=True)
    ] = None
    skip_bad_rows: Annotated[
        bool, Option("Count bad rows and save them, instead of stopping.", section=READING)
    ] = False
    nodes: Annotated[
        "TableSource | None",
        Option("Numeric node attributes, by id.", section=READING, metavar="FILE"),
    ] = None


@dataclass(frozen=True, kw_only=True, eq=False)
class LinkOptions(ReadingOptions):
    """The options that say which links are predicted, and what is known beside them."""

    half_life: Annotated[
        Time | None,
        Option("Halve an event's weight at this age, as in 30d or 2y.", section=SCORING),
    ] = None
    layer: Annotated[str | None, Option("Predict this layer's links.", section=SCORING)] = None
    locations: Annotated[
        "TableSource | None",
        Option(
            "Positions or check-ins, for geo_distance and a model's features.",
            section=SCORING,
            metavar="FILE",
        ),
    ] = None
    infer_locations: Annotated[
        bool, Option("Infer the positions that `locations` lacks from the links.", section=SCORING)
    ] = False
    location_columns: LocationColumns = None


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoringOptions(LinkOptions):
    """The options of every verb that applies scores."""

    weighted: Annotated[bool, Option("Use the score's weighted form.", section=SCORING)] = False
    merged: Annotated[
        bool, Option("With `layer`, score on the links of all layers.", section=SCORING)
    ] = False
    layer_weights: Annotated[
        str | Mapping[str, float] | None,
        Option("Replace measured layer weights, as in MT=0.5,RE=0.2.", section=SCORING),
    ] = None
    beta: Annotated[
        float, Option("Katz's factor for each step.", between=(1e-9, 1), section=SCORING)
    ] = defaults.KATZ_BETA
    length: Annotated[int, Option("Katz's longest walk.", between=(2, 12), section=SCORING)] = (
        defaults.KATZ_LENGTH
    )
    steps: Annotated[
        int | None,
        Option(
            "Work for each source in approximate scores; more is closer.",
            between=(10, 10**12),
            section=SCORING,
        ),
    ] = None

    @property
    def is_weighted(self) -> bool:
        """Whether scores take their weighted form, which a half-life implies."""
        return bool(self.weighted) or self.half_life is not None
