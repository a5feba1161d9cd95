"""Choosing the attributes of a graph's edges that are their weight, time and layer."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.engine.progress import log
from sparklink.errors import InputError, check_choice, split_names
from sparklink.io.read_options import Columns
from sparklink.io.readers.numbers import parse_numbers
from sparklink.io.readers.optional_columns import DIRECTIONS, MAYBE_WEIGHT
from sparklink.io.readers.roles import named_columns
from sparklink.io.readers.samples import SAMPLE_ROWS, are_moments
from sparklink.io.readers.time_columns import MAYBE_MOMENT, OTHER_MOMENT, START
from sparklink.io.schema import SKIP, plain_name, spells
from sparklink.io.times import NUMBER

Column = Sequence[Any] | Array  # an attribute's value for each node or edge, or None

ROLES = ("weight", "time", "layer")
OTHER_LAYER_NAMES = ("kind", "labele")  # GEXF's and TinkerPop's
# Values of any other type are read as their text.
PLAIN_TYPES = (
    pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_string,
    pa.types.is_timestamp, pa.types.is_date,
)  # fmt: skip
NO_LAYER = "(none)"  # the layer of an edge that names none, beside edges that do


def named_attributes(columns: Columns | None) -> dict[str, str]:
    """Return the attribute that the option `columns` names for each role, or SKIP for none.

    A plain list of roles, such as `src,dst,weight`, skips the roles that it leaves out.
    """
    if named := named_columns(columns):
        choices = (*ROLES, "event", "id")
        return {check_choice("role", role, choices): name or SKIP for role, name in named.items()}
    listed = [
        role.strip() for role in split_names(columns if isinstance(columns, Sequence) else ())
    ]
    if listed and (listed[:2] != ["src", "dst"] or not set(listed[2:]) <= {*ROLES, SKIP}):
        raise InputError(
            "This graph has attributes, not columns, so name them as in "
            "`columns='weight=strength'`."
        )
    return {role: SKIP for role in ROLES if listed and role not in listed}


def edge_columns(attributes: Mapping[str, Column], named: Mapping[str, str]) -> dict[str, pa.Array]:
    """Return the column of each role that an attribute has. `named` has the user's choices."""
    chosen = {
        role: check_choice("edge attribute", name, attributes)
        for role, name in named.items()
        if name != SKIP
    }
    for role in ROLES:
        free = {name: values for name, values in attributes.items() if name not in chosen.values()}
        if role not in named and (name := _find_attribute(role, free)):
            chosen[role] = name
    for role, name in chosen.items():
        if name != role:
            log.info("Taking the edge attribute %r as the %s.", name, role)
    if unread := [name for name in attributes if name not in chosen.values()]:
        log.info("Not reading these edge attributes: %s.", ", ".join(unread[:20]))
    return {
        role: _complete_column(role, chosen[role], _to_arrow(attributes[chosen[role]]))
        for role in (*ROLES, "event")
        if role in chosen
    }


def _find_attribute(role: str, attributes: Mapping[str, Column]) -> str | None:
    """Return the attribute whose name spells the role. One named as the role has first claim."""
    found = [
        name
        for name, values in attributes.items()
        if _spells(role, name) and _could_hold(role, name, _to_arrow(values))
    ]
    found = [name for name in found if plain_name(name) == role] or found
    if len(found) > 1:
        raise InputError(
            f"The edge attributes {' and '.join(map(repr, found))} could each be the {role}. "
            f"Choose, as in `columns='{role}={found[0]}'`."
        )
    return found[0] if found else _likely_attribute(role, attributes)


def _likely_attribute(role: str, attributes: Mapping[str, Column]) -> str | None:
    """Return the one attribute whose name hints at the role and whose values suit it, if any."""
    hints = {
        "weight": MAYBE_WEIGHT,
        "time": f"(?!({OTHER_MOMENT})$)({START}|{MAYBE_MOMENT})",
    }
    found = []
    for name, values in attributes.items():
        if role in hints and re.fullmatch(hints[role], plain_name(name)):
            column = _to_arrow(values)
            if not len(column) or column.null_count:
                continue
            cells = column.cast(pa.string())
            if role == "time":
                is_suited = are_moments(cells[:SAMPLE_ROWS].to_pylist())
            else:
                is_suited = bool((parse_numbers(cells) >= 0).all())
            found += [name] if is_suited else []
    return found[0] if len(found) == 1 else None


def _spells(role: str, name: str) -> bool:
    return spells(name, role) or (role == "layer" and plain_name(name) in OTHER_LAYER_NAMES)


def _could_hold(role: str, name: str, column: pa.Array) -> bool:
    """Return whether an attribute's values leave open that it has the role that its name spells."""
    if column.null_count == len(column):
        return False
    if column.type != pa.string():
        return True
    if role == "layer":  # Gephi keeps the direction in an attribute `type`.
        return not set(pc.utf8_lower(column.drop_null().unique()).to_pylist()) <= DIRECTIONS
    if role == "weight" and plain_name(name) != role:
        numbers = pc.match_substring_regex(pc.replace_substring(column, ",", "."), NUMBER)
        return bool(pc.any(numbers).as_py())
    return True


def _to_arrow(values: Column) -> pa.Array:
    """Return the values as numbers, times or text. Blank text counts as missing."""
    try:
        column = pa.array(values)
        is_plain = any(is_kind(column.type) for is_kind in PLAIN_TYPES)
    except (pa.ArrowException, OverflowError, TypeError):  # The values have mixed or unknown types.
        is_plain = False
    if not is_plain:
        column = pa.array([None if value is None else str(value) for value in values], pa.string())
    if column.type == pa.string():
        column = pc.utf8_trim_whitespace(column)
        column = pc.if_else(pc.equal(column, ""), None, column)
    return column


def _complete_column(role: str, name: str, column: pa.Array) -> pa.Array:
    """Return a role's column with a value for every edge."""
    if role == "layer":
        if pa.types.is_floating(column.type):  # pandas and igraph mark a missing value with NaN.
            column = pc.if_else(pc.is_nan(column), None, column)
        return column.cast(pa.string()).fill_null(NO_LAYER)
    if role == "weight":
        if column.type == pa.string():
            return column.fill_null("1")
        return column.cast(pa.float64(), safe=False).fill_null(1.0)
    if missing := column.is_null(nan_is_null=True).true_count:
        raise InputError(
            f"The edge attribute {name!r} is the {role}, but {missing:,} of {len(column):,} edges "
            f"lack it. Give them one, or read the graph without it by `columns='{role}=_'`."
        )
    return column
