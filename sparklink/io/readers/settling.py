"""Settling a table's schema from a sample of its first rows."""

from collections.abc import Sequence
from dataclasses import replace

from sparklink.errors import InputError
from sparklink.io.graph import EVENT
from sparklink.io.input_schema import InputSchema
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers import end_names
from sparklink.io.readers.dialect import DOUBLE_COLON
from sparklink.io.readers.ids import are_whole_floats, has_whole_floats
from sparklink.io.readers.numbers import decimal_mark
from sparklink.io.readers.roles import find_roles, named_columns
from sparklink.io.readers.samples import Sample
from sparklink.io.readers.time_formats import settle_time_format
from sparklink.io.schema import EDGES, ENDS, ID_ROLES, OTHER, TableKind, spells
from sparklink.io.times import TimeFormat


def settle_schema(
    declared: InputSchema,
    sample: Sample,
    kind: TableKind,
    options: ReadOptions,
    usual: Sequence[str] = (),
    earlier: InputSchema | None = None,
) -> InputSchema:
    """Return the whole schema of a table, given what its format has `declared`.

    `usual` gives the roles of unnamed columns where the format fixes them, and `earlier` is the
    schema of an earlier input of the same graph.
    """
    roles = find_roles(sample, kind, options.columns, usual, earlier)
    roles = {role: roles[role] for role in [*kind.roles, *roles] if role in roles}
    id_roles = [role for role in (*ID_ROLES, EVENT) if role in roles]
    float_ids = [role for role in id_roles if are_whole_floats(sample.values(roles[role]))]
    # Once a graph has ids such as 1.0 beside others, its later inputs and side files keep them too.
    as_written = [sample.values(roles[r]) for r in id_roles if r not in (*float_ids, EVENT)]
    has_exact_ids = declared.has_exact_ids or any(map(has_whole_floats, as_written))
    has_exact_ids |= bool(earlier and earlier.has_exact_ids)
    schema = replace(
        declared,
        has_header=sample.has_names,
        names=sample.names,
        columns=roles,
        has_exact_ids=has_exact_ids,
        float_ids=[] if has_exact_ids else float_ids,
        decimal_marks=_decimal_marks(sample, roles),
        is_weight_guessed=_is_weight_guessed(sample, roles, options, earlier),
        time=_time_format(sample, roles, options, earlier),
    )
    if kind != EDGES:
        return schema
    return _with_sides(_with_direction(schema, sample, options), options, earlier)


def _decimal_marks(sample: Sample, roles: dict[str, int]) -> dict[str, str]:
    numeric = [role for role in roles if role in ("weight", "visits") or role.startswith(OTHER)]
    marks = {role: decimal_mark(sample.columns[roles[role]]) for role in numeric}
    return {role: mark for role, mark in marks.items() if mark}


def _is_weight_guessed(
    sample: Sample, roles: dict[str, int], options: ReadOptions, earlier: InputSchema | None
) -> bool:
    """Return whether the weight is a column that neither its name nor the user calls one."""
    if (
        "weight" not in roles
        or not sample.has_names
        or spells(sample.names[roles["weight"]], "weight")
    ):
        return False
    if options.columns:
        by_name = named_columns(options.columns)
        return bool(by_name) and "weight" not in map(str.lower, by_name)
    return not (earlier and "weight" in earlier.columns) or bool(
        earlier and earlier.is_weight_guessed
    )


def _time_format(
    sample: Sample, roles: dict[str, int], options: ReadOptions, earlier: InputSchema | None
) -> TimeFormat | None:
    if "time" not in roles:
        return None
    if "month" in roles:  # The parts are joined into ISO dates.
        return TimeFormat(is_dated=True)
    position = roles["time"]
    earlier_format = earlier.time if earlier else None
    return settle_time_format(
        sample.values(position), sample.names[position], options, earlier_format
    )


def _with_direction(schema: InputSchema, sample: Sample, options: ReadOptions) -> InputSchema:
    """Return the schema with the direction that the user, or else a column of Gephi's, gives."""
    if options.directed is not None:
        columns = {role: at for role, at in schema.columns.items() if role != "direction"}
        return replace(schema, directed=bool(options.directed), columns=columns)
    if "direction" not in schema.columns:
        return schema
    kinds = {value.lower() == "directed" for value in sample.values(schema.columns["direction"])}
    if len(kinds) > 1:
        raise InputError(
            "It has both directed and undirected links. Give `directed=False` to read all as "
            "undirected, or `directed=True` to read each from its source to its target."
        )
    return replace(schema, directed=kinds.pop() if kinds else None)


def _with_sides(
    schema: InputSchema, options: ReadOptions, earlier: InputSchema | None
) -> InputSchema:
    """Return the schema with the sides that the user, the format or the ends' names give."""
    if options.bipartite is not None:
        return replace(schema, bipartite=bool(options.bipartite))
    if schema.separator == DOUBLE_COLON:
        return replace(schema, unlike_ends=True)
    if schema.bipartite is not None or not schema.has_header:
        return schema
    names = [schema.names[schema.columns[end]] for end in ENDS]
    if earlier and earlier.bipartite is not None and set(names) <= set(earlier.names):
        return replace(schema, bipartite=earlier.bipartite)
    if end_names.has_two_sides(*names):
        return replace(schema, bipartite=True)
    return replace(schema, unlike_ends=not end_names.are_alike(*names))
