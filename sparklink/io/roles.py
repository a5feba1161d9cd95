"""What a table's columns mean, and the names that people give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sparklink.errors import InputError, check_choice
from sparklink.runtime.progress import log

NODE = "(node|user|vertex|author|actor|person|account|member|name|id)"
SUFFIX = f"{NODE}?(id)?"
SPELLINGS = {
    "src": f"(src|source|from|sender|head|follower|origin|ego){SUFFIX}|{NODE}(id)?[1a](id)?",
    "dst": (
        "(dst|dest|destination|target|to|receiver|recipient|tail|followee|followed|friend|alter)"
        f"{SUFFIX}|{NODE}(id)?[2b](id)?"
    ),
    "weight": "(edge|link)?(weights?|w|wt|count|strength|value)",
    "time": "(event|unix|created)?(time|timestamp|ts|t|date|datetime|year|day|epoch)(utc|ms)?"
    "|createdat",
    "layer": "(edge|link)?(layer|type|relation|relationship|interaction)(id|name|label)?",
    "id": f"{NODE}(id|name)?s?|src|sources?",
}
SKIP = "_"
OTHER = "attribute "  # starts the role of a column that is kept under its own name


@dataclass(frozen=True)
class Shape:
    """The roles that one kind of table has."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    keep_others: bool = False  # Other named columns are node attributes.

    @property
    def roles(self) -> tuple[str, ...]:
        return self.required + self.optional


EDGES = Shape(("src", "dst"), ("weight", "time", "layer"))
PAIRS = Shape(("src", "dst"))
TEMPLATE = Shape(("src", "dst"), ("layer",))
IDS = Shape(("id",))
NODES = Shape(("id",), keep_others=True)


def spelled_roles(names: Sequence[str], shape: Shape) -> list[str]:
    """Each column's role by its name. A column named exactly as a role has first claim."""
    plain = [re.sub(r"\(.*\)|[\W_]", "", name.lower()) for name in names]
    roles = [SKIP] * len(names)
    for role in shape.roles:
        free = [i for i in range(len(names)) if roles[i] == SKIP]
        found = [i for i in free if plain[i] == role]
        found = found or [i for i in free if re.fullmatch(SPELLINGS[role], plain[i])]
        if len(found) > 1 and role != "id":
            clash = " and ".join(repr(names[i]) for i in found)
            raise InputError(f"Columns {clash} could each be {role}. Choose with --columns.")
        if found:
            roles[found[0]] = role
    return roles


def named_roles(names: Sequence[str], shape: Shape) -> list[str]:
    """As `spelled_roles`; required roles that no name spells take the first free columns."""
    roles = spelled_roles(names, shape)
    for role in shape.required:
        if role not in roles:
            if SKIP not in roles:
                raise InputError(f"There is no {role} column among: {', '.join(names)}.")
            log.info("Taking the column %r as %s.", names[roles.index(SKIP)], role)
            roles[roles.index(SKIP)] = role
    if shape.keep_others:
        return [
            OTHER + n if role == SKIP and n else role for role, n in zip(roles, names, strict=True)
        ]
    return roles


def given_roles(columns: str | Sequence[str], shape: Shape, width: int) -> list[str]:
    """The roles of --columns, padded to the table's width."""
    listed = columns.split(",") if isinstance(columns, str) else columns
    roles = [check_choice("column role", role, [*shape.roles, SKIP]) for role in listed]
    used = [role for role in roles if role != SKIP]
    if len(set(used)) < len(used) or not set(shape.required) <= set(used):
        raise InputError(f"--columns must name {' and '.join(shape.required)}, and no role twice.")
    if len(roles) > width:
        raise InputError(f"--columns names {len(roles)} columns, but rows have {width}.")
    return roles + [SKIP] * (width - len(roles))
