"""Finding the roles in a table with a header that has a row for a node: ids, attributes, places."""

import re
from collections.abc import Sequence

from sparklink.errors import InputError
from sparklink.io.readers.end_names import has_id_ending
from sparklink.io.readers.samples import Sample, are_fractions, are_numbers
from sparklink.io.schema import COORDINATES, OTHER, ROW_NUMBER, TableKind, plain_name, spells


def spells_required(names: Sequence[str], kind: TableKind) -> bool:
    """Return whether the names spell every role that one form of the table must have."""
    return any(
        all(any(spells(name, role) for name in names) for role in form.required)
        for form in kind.forms
    )


def node_roles(sample: Sample, kind: TableKind, chosen: dict[str, int | None]) -> dict[str, int]:
    """Return the position of each role. `chosen` has those that are settled already."""
    spelled = [role for role in kind.roles if any(spells(name, role) for name in sample.names)]
    kind = kind.form_with([*spelled, *chosen])
    roles = {role: at for role, at in chosen.items() if at is not None}
    for role in kind.roles:
        if role in chosen:
            continue
        free = [at for at in range(sample.width) if at not in roles.values()]
        claims = _claims(sample, kind, role, free)
        if len(claims) > 1:
            clash = " and ".join(repr(sample.names[at]) for at in claims)
            advice = kind.advice(f"{role}={sample.label(claims[-1 if role == 'id' else 0])}")
            raise InputError(f"Columns {clash} could each be the {role}. {advice}")
        if claims:
            roles[role] = claims[0]
    for role in kind.required:
        if role not in roles:
            roles[role] = _only_possible(sample, kind, role, roles)
    if kind.keep_others:
        others = [at for at in _described(sample) if at != roles["id"]]
        roles |= {OTHER + sample.names[at]: at for at in others}
    return roles


def _claims(sample: Sample, kind: TableKind, role: str, free: list[int]) -> list[int]:
    """Return the free columns with the best claim to the role."""
    spelled = [at for at in free if spells(sample.names[at], role)]
    if role == "id":
        return _id_claims(sample, kind, spelled)
    in_words = [at for at in spelled if len(plain_name(sample.names[at])) > 1]
    return sample.named(spelled, role) or in_words or spelled


def _id_claims(sample: Sample, kind: TableKind, spelled: list[int]) -> list[int]:
    """Return the columns that could be the id. Beside `user_id`, `id` may only number the rows."""
    by_id = [at for at in spelled if has_id_ending(sample.names[at])]
    plain_ids = sample.named(by_id, "id")
    if by_id and not plain_ids:
        return by_id
    if plain_ids:
        return sorted({*by_id, *sample.named(spelled, "user|node")})
    # Further right, a column of numbers named like `student` is an attribute.
    first = _described(sample)[:1]
    claims = [
        at
        for at in spelled
        if at in first or not are_numbers(sample.values(at)) or not kind.keep_others
    ]
    return (sample.named(claims, r".*(?<!name)(?<!s)") or claims)[:1]


def _described(sample: Sample) -> list[int]:
    """Return the columns that do not just number the rows."""
    own = range(sample.width)
    return [at for at in own if not re.fullmatch(ROW_NUMBER, plain_name(sample.names[at]))]


def _only_possible(sample: Sample, kind: TableKind, role: str, roles: dict[str, int]) -> int:
    """Return the column for a required role that no name spells, or ask which it is.

    Coordinates are never guessed, since a wrong guess would give plausible, wrong results.
    """
    free = [at for at in range(sample.width) if at not in roles.values()]
    possible = [
        at for at in free if at in _described(sample) and not are_fractions(sample.values(at))
    ]
    if role == "id" and free and not possible:
        return free[0]  # pandas and R write the ids under an empty name.
    # A table of attributes starts with its key, and so does one of just an id and a label.
    starts_with_id = kind.keep_others or ("label" in kind.required and len(free) == 2)
    if role == "id" and starts_with_id:
        first = sample.values(free[0])
        has_row_numbers = first[:2] in (["0", "1"], ["1", "2"]) and not are_numbers(
            sample.values(possible[0])
        )
        return possible[0] if has_row_numbers else free[0]
    if role in ("id", "label") and len(possible) == 1:
        return possible[0]
    wanted = "lat, lon or label" if role == "label" else role
    roles_to_name = COORDINATES if role == "label" and sample.width > 2 else (role,)
    advice = kind.advice(",".join(f"{name}=NAME" for name in roles_to_name))
    raise InputError(f"There is no {wanted} column among: {', '.join(sample.names)}. {advice}")
