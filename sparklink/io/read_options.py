"""The user's options for reading raw input. Each settles something that a file may leave open."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

# Roles by position, as in "src,dst,_,time", or by name, as in "src=payer" or {"src": "payer"}.
Columns = str | Sequence[str] | Mapping[str, str]


@dataclass(frozen=True, eq=False)
class ReadOptions:
    """The options of every verb that reads a graph. None leaves a question to the input."""

    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None
    comments: bool | None = None
    columns: Columns | None = None
    time_unit: str | None = None
    time_format: str | None = None
    date_order: str | None = None
    directed: bool | None = None
    bipartite: bool | None = None
    years: str | int | None = None
    layer_per_file: bool | None = None
    skip_bad_rows: bool = False
    nodes: Any = None  # a table of node attributes, in any form that `Reader.sources` takes

    @classmethod
    def of(cls, options: object) -> Self:
        """Return the reading options among a verb's options."""
        return cls(**{field.name: getattr(options, field.name) for field in fields(cls)})
