"""The kinds of table that sparklink reads, and the roles that their columns can have.

A column's *role* is its meaning, such as `src`, `time` or `lat`. The *ends* are the roles `src` and
`dst`. `readers/roles.py` decides which column has which role.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

ENDS = ("src", "dst")
ID_ROLES = (*ENDS, "id")
COORDINATES = ("lat", "lon")
DEGREES = {"lat": ("latitude", 90), "lon": ("longitude", 180)}
# These roles say how a row is read, and are not stored. The first three complete `time`. A row
# whose `link` is 0 is no link, and `direction` is Gephi's word Directed or Undirected. If `dst`
# is also the `dst_list`, each of its cells may list several targets.
TIME_PARTS = ("month", "day", "time_of_day")
AUXILIARY_ROLES = (*TIME_PARTS, "link", "direction", "dst_list")
OTHER = "attribute "  # starts the role of a column that is kept under its own name
SKIP = "_"  # in the option `columns`, a column that is not read

# These patterns are matched against plain names.
PERSON = (
    "user|u|person|people|member|account|author|actor|customer|client|buyer|reviewer|reader"
    "|visitor|viewer|listener|player|student|patient|employee"
)
NODE = f"{PERSON}|node|vertex|entity|name|id"
ROW_NUMBER = r"|indexlevel\d|unnamed\d+|row(id|num|number)|(edge|link)id"  # or the empty name
MOMENT_NAME = "(event|unix|created)?(time|timestamp|ts|t|datetime|epoch)(utc|s|ms|us|ns)?|createdat"
DATE_NAME = "(event|created)?(date|dt|ds)"
PERIOD_NAME = "year|yr|day"
SPELLINGS = {
    "weight": "(edge|link|tie)?(weights?|w|wt|count|strength|value|rating|sign)",
    "time": f"{MOMENT_NAME}|{DATE_NAME}|{PERIOD_NAME}",
    "layer": "(edge|link)?(layer|type|relation|relationship|interaction|predicate)"
    "(id|name|label|type)?",
    "event": "event(id|uuid|key)?",
    "id": f"({NODE})(id|name)?s?|src|sources?",
    "lat": "(home|user|geo|gps|decimal)?(lat|latitude|y)(deg|degrees)?",
    "lon": "(home|user|geo|gps|decimal)?(lon|lng|long|longitude|x)(deg|degrees)?",
    "label": "(home)?(label|target|class|category|country|region|state|city|location|place)"
    "(id|name|code)?",
    "visits": "(n|num)?(visits?|checkins?|count|weight)(count)?",
    "confidence": "confidence",
    "round": "round",
}
NEO4J_TYPE = r"(?<=\w):(int|long|float|double|string|boolean|date|datetime|localdatetime)$"


@lru_cache(maxsize=1 << 16)
def plain_name(name: str) -> str:
    """Return the name's letters and digits in lower case, without a type or a part in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", re.sub(NEO4J_TYPE, "", name.lower()))


def spells(name: str, role: str) -> bool:
    """Return whether a column's name is a usual one for the role."""
    return bool(re.fullmatch(SPELLINGS[role], plain_name(name)))


@dataclass(frozen=True)
class TableKind:
    """The roles that one kind of table has.

    Attributes:
        keep_others: Whether its other columns are node attributes.
        otherwise: The kind that it is instead if it has none of the roles that only this one needs.
        option: The option with which the user names its roles, if there is one.
        adds_nodes: Whether its ids become nodes. If not, a header that is taken for a row does no
            harm, since it is reported as an unknown id.
    """

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    keep_others: bool = False
    otherwise: "TableKind | None" = None
    option: str | None = None
    adds_nodes: bool = False

    @property
    def roles(self) -> tuple[str, ...]:
        return self.required + self.optional

    @property
    def has_ends(self) -> bool:
        return self.required == ENDS

    @property
    def forms(self) -> tuple["TableKind", ...]:
        """The kinds that the table may be: this one, and any `otherwise`."""
        return (self, self.otherwise) if self.otherwise else (self,)

    def form_with(self, roles: Iterable[str]) -> "TableKind":
        """Return the one of `forms` that fits a table with these roles."""
        if self.otherwise and not set(roles) & (set(self.required) - set(self.otherwise.roles)):
            return self.otherwise
        return self

    def advice(self, columns: str) -> str:
        """Return a sentence that tells how to give the roles, with `columns` as the example."""
        if self.option:
            return f"Give their roles, as in `{self.option}='{columns}'`."
        names = " and ".join(self.required)
        return f"Give it a header that has {names}, and no other name that could mean the same."


EDGES = TableKind(
    ENDS, ("weight", "time", "layer", "event", *AUXILIARY_ROLES), option="columns", adds_nodes=True
)
PAIRS = TableKind(ENDS)
TEMPLATE = TableKind(ENDS, ("layer",))
IDS = TableKind(("id",))
NODES = TableKind(("id",), keep_others=True, adds_nodes=True)
# What `locate` writes has a confidence and a round.
LOCATIONS = TableKind(
    ("id", *COORDINATES), ("visits", "confidence", "round"), option="location_columns"
)
SEEDS = TableKind(
    ("id", *COORDINATES),
    ("visits",),
    otherwise=TableKind(("id", "label"), option="seed_columns"),
    option="seed_columns",
)
