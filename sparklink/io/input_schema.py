"""What was settled about an input from its head. A stored graph keeps it, for later appends."""

from dataclasses import dataclass, field
from typing import Any, Self

from sparklink.io.schema import OTHER
from sparklink.io.times import TimeFormat

SEPARATOR_NAMES = {
    ",": "commas",
    ";": "semicolons",
    "\t": "tabs",
    "|": "bars",
    " ": "spaces",
    "::": "double colons",
    "\x01": "Hive's separator",
}


@dataclass(frozen=True)
class InputSchema:
    """How one input is read. It holds nothing of the input's rows.

    Attributes:
        separator: What separates the cells of a text table. A space stands for any run of spaces.
        encoding: What the user gave as the encoding of text that is not UTF-8.
        comments: Whether a whole row that starts with # or % is a comment, if that is known.
        names: The name of each column, which is empty without a header. The keys of enclosing
            `key=value` folders follow the table's own columns.
        columns: The position in `names` of each role.
        has_exact_ids: Whether ids such as 7.0 and 1e+05 stay as they are written.
        float_ids: The roles whose ids are whole numbers written as floats, such as 7.0.
        decimal_marks: The decimal mark of each role whose numbers have marks for thousands.
        is_weight_guessed: Whether the weight has a name like `amount`, taken for its values.
        directed: True or False if an option or the format says so, and otherwise None.
        bipartite: Likewise, or if the header says so. None leaves it to the links.
        unlike_ends: Whether the ends' columns have unlike names of unknown meaning.
    """

    format: str = "table"
    separator: str | None = None
    encoding: str | None = None
    has_header: bool = False
    comments: bool | None = None
    names: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)
    has_exact_ids: bool = False
    float_ids: list[str] = field(default_factory=list)
    decimal_marks: dict[str, str] = field(default_factory=dict)
    is_weight_guessed: bool = False
    time: TimeFormat | None = None
    directed: bool | None = None
    bipartite: bool | None = None
    unlike_ends: bool = False

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Return the schema of which `dataclasses.asdict` gave this dictionary."""
        fields: dict[str, Any] = stored | {"time": stored["time"] and TimeFormat(**stored["time"])}
        return cls(**fields)

    def __str__(self) -> str:
        """Return the schema as one line for the user."""
        clauses = [self._format_clause(), self._roles_clause()]
        if self.time:
            clauses.append(f"times are {self.time}")
        if self.directed is not None:
            clauses.append("directed" if self.directed else "undirected")
        if self.bipartite is not None:
            clauses.append("two sides" if self.bipartite else "one side")
        used = set(self.columns.values())
        unused = [self._label(at) for at in range(len(self.names)) if at not in used]
        if unused:
            more = f" and {len(unused) - 8:,} more" if len(unused) > 8 else ""
            clauses.append(f"not used: {', '.join(unused[:8])}{more}")
        return "; ".join(filter(None, clauses))

    def _format_clause(self) -> str:
        if self.separator is None or self.format in ("xlsx", "mpx"):
            return self.format
        parts = [self.format, SEPARATOR_NAMES.get(self.separator, "one column")]
        parts.append("header" if self.has_header else "no header")
        return ", ".join(parts)

    def _roles_clause(self) -> str:
        roles = [role for role in self.columns if not role.startswith(OTHER)]
        labels = {role: self._label(self.columns[role]) for role in roles}
        parts = [role if label == role else f"{role}={label}" for role, label in labels.items()]
        if attribute_count := len(self.columns) - len(roles):
            parts.append(f"{attribute_count:,} other columns")
        return ", ".join(parts)

    def _label(self, position: int) -> str:
        return " ".join(self.names[position].split()) or f"column {position + 1}"
