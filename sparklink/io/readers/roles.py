"""Giving a table's columns their roles: as the user says, as before, or as its head shows."""

from collections.abc import Mapping, Sequence

from sparklink.errors import InputError, check_choice, split_names
from sparklink.io.input_schema import InputSchema
from sparklink.io.read_options import Columns
from sparklink.io.readers.link_columns import link_roles
from sparklink.io.readers.node_columns import node_roles
from sparklink.io.readers.samples import Sample
from sparklink.io.readers.unnamed_columns import unnamed_roles
from sparklink.io.schema import SKIP, TableKind, plain_name


def find_roles(
    sample: Sample,
    kind: TableKind,
    columns: Columns | None = None,
    usual: Sequence[str] = (),
    earlier: InputSchema | None = None,
) -> dict[str, int]:
    """Return the position of each role that the table has.

    `columns` is the user's option. By position it gives all roles, and by name it leaves the others
    to the header. `usual` gives the roles of unnamed columns where the format fixes them, and
    `earlier` is the schema of an earlier input of the same graph.
    """
    chosen: dict[str, int | None] = {}
    ignored: set[int] = set()
    if by_name := named_columns(columns):
        chosen = _by_name(by_name, sample, kind)
    elif columns:
        return _by_position(split_names(columns), sample, kind)  # type: ignore[arg-type]
    elif earlier and not usual:
        chosen, ignored = _as_earlier(earlier, sample, kind)
    if not sample.has_names and not chosen.keys() >= set(kind.form_with(chosen).required):
        chosen = {**unnamed_roles(sample, kind, usual), **chosen}
    if not sample.has_names:
        ignored |= set(range(sample.width))
    if kind.has_ends:
        return link_roles(sample, kind, chosen, ignored)
    if not sample.has_names:
        return {role: at for role, at in chosen.items() if at is not None}
    return node_roles(sample, kind, chosen)


def named_columns(columns: Columns | None) -> dict[str, str]:
    """Return the column's name for each role, or nothing if the roles are listed by position."""
    if isinstance(columns, Mapping):
        return {str(role): str(name) for role, name in columns.items()}
    if not isinstance(columns, str) and not all(isinstance(item, str) for item in columns or ()):
        raise InputError("List the columns' roles, as in ['src', 'dst'], or map roles to names.")
    items = split_names(columns or ())
    if not any("=" in item for item in items):
        return {}
    assignments = [item.partition("=") for item in items]
    by_role = {role.strip(): name.strip() for role, _, name in assignments}
    if len(by_role) < len(items) or not all(sign for _, sign, _ in assignments):
        raise InputError(f"Write the roles {','.join(items)!r} as role=name, each role once.")
    return by_role


def _role_choices(kind: TableKind) -> list[str]:
    return list(dict.fromkeys(role for form in kind.forms for role in form.roles))


def _by_position(listed: list[str], sample: Sample, kind: TableKind) -> dict[str, int]:
    roles = [check_choice("column role", role, [*_role_choices(kind), SKIP]) for role in listed]
    required = kind.form_with(roles).required
    used = [role for role in roles if role != SKIP]
    if len(set(used)) < len(used) or not set(required) <= set(used):
        raise InputError(f"`{kind.option}` must name {' and '.join(required)}, and no role twice.")
    if len(roles) > len(sample.names):
        raise InputError(
            f"`{kind.option}` names {len(roles)} columns, but it has {sample.width}: {sample}."
        )
    return {role: position for position, role in enumerate(roles) if role != SKIP}


def _by_name(by_name: dict[str, str], sample: Sample, kind: TableKind) -> dict[str, int | None]:
    chosen: dict[str, int | None] = {}
    for given_role, name in by_name.items():
        role = check_choice("column role", given_role, _role_choices(kind))
        is_off = name in ("", SKIP) and role not in kind.required
        chosen[role] = None if is_off else _position(name, sample)
        if not is_off and chosen[role] is None:
            raise InputError(f"There is no column {name!r} in {sample}.")
    ends = [chosen.get("src"), chosen.get("dst")]
    if ends.count(None) == 1 or (ends[0] is not None and ends[0] == ends[1]):
        raise InputError(f"`{kind.option}` must name both src and dst, as two columns, or neither.")
    if "link" in chosen and "weight" not in chosen and chosen["link"] is not None:
        is_weight = plain_name(sample.names[chosen["link"]]) in ("weight", "value", "count")
        chosen |= {"weight": chosen["link"]} if is_weight else {}
    return chosen


def _position(name: str, sample: Sample) -> int | None:
    """Return the column with this name, in any spelling, or else with this number from 1."""
    if name in sample.names:
        return sample.names.index(name)
    if name.isdecimal():
        return int(name) - 1 if 1 <= int(name) <= len(sample.names) else None
    plain = list(map(plain_name, sample.names))
    return plain.index(plain_name(name)) if plain.count(plain_name(name)) == 1 else None


def _as_earlier(
    earlier: InputSchema, sample: Sample, kind: TableKind
) -> tuple[dict[str, int | None], set[int]]:
    """Return the roles that an earlier input settles for this one, and the columns it left unused.

    Columns are matched by name. Without a header they are matched by position, if as many.
    """
    roles = {role: at for role, at in earlier.columns.items() if role in kind.roles}
    if not roles.keys() >= set(kind.required):
        return {}, set()
    if not sample.has_names or sample.names == earlier.names:
        fits = len(sample.names) == len(earlier.names) and (sample.has_names or kind.adds_nodes)
        return (dict(roles), set(range(len(sample.names)))) if fits else ({}, set())
    positions = {at: _position(name, sample) for at, name in enumerate(earlier.names) if name}
    chosen = {role: positions[at] for role, at in roles.items() if positions.get(at) is not None}
    ends = {chosen.get(role) for role in kind.required}
    if None in ends or len(ends) < len(kind.required):
        return {}, set()
    return chosen, {position for position in positions.values() if position is not None}
