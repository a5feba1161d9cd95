"""What was settled about an input from its head. A stored graph keeps it, for later appends."""

from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class InputSchema:
    """How one input is read.

    Attributes:
        directed: True or False if an option or the format says so, and otherwise None.
        bipartite: Likewise, or if the header says so. None leaves it to the links.
        unlike_ends: Whether the ends' columns have unlike names of unknown meaning.
    """

    format: str = "table"
    columns: dict[str, int] = field(default_factory=dict)
    directed: bool | None = None
    bipartite: bool | None = None
    unlike_ends: bool = False

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Return the schema of which `dataclasses.asdict` gave this dictionary."""
        return cls(**stored)
