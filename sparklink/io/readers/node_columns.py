"""Finding the roles in a table with a header that has a row for a node: ids, attributes, places."""

import re
from collections.abc import Sequence

from sparklink.errors import InputError
from sparklink.io.readers.end_names import has_id_ending
from sparklink.io.readers.samples import Sample, are_fractions
from sparklink.io.schema import OTHER, ROW_NUMBER, TableKind, plain_name, spells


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
        claims = _claims(sample, role, free)
        if len(claims) > 1:
            clash = " and ".join(repr(sample.names[at]) for at in claims)
            advice = kind.advice(f"{role}={sample.label(claims[-1])}")
            raise InputError(f"Columns {clash} could each be the {role}. {advice}")
        if claims:
            roles[role] = claims[0]
    for role in kind.required:
        if role not in roles:
            roles[role] = _only_possible(sample, kind, role, roles)
    if kind.keep_others:
        others = [at for at in _described(sample) if at not in roles.values()]
        roles |= {OTHER + sample.names[at]: at for at in others}
    return roles


def _claims(sample: Sample, role: str, free: list[int]) -> list[int]:
    """Return the free columns with the best claim to the role."""
    spelled = [at for at in free if spells(sample.names[at], role)]
    if role == "id":
        # `id` may number the rows, so it has no better claim than `user_id` or `user`.
        unnamed = [at for at in spelled if not re.search("(name|s)$", plain_name(sample.names[at]))]
        by_id = [at for at in unnamed if has_id_ending(sample.names[at])]
        is_specific = len(by_id) == 1 and plain_name(sample.names[by_id[0]]) != "id"
        return by_id if is_specific else unnamed or spelled[:1]
    return [at for at in spelled if plain_name(sample.names[at]) == role] or spelled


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
        has_row_numbers = (
            first[:2] in (["0", "1"], ["1", "2"]) and not sample.values(possible[0])[0].isdigit()
        )
        return possible[0] if has_row_numbers else free[0]
    if role in ("id", "label") and len(possible) == 1:
        return possible[0]
    wanted = "lat, lon or label" if role == "label" else role
    advice = kind.advice(",".join(kind.required))
    raise InputError(f"There is no {wanted} column among: {', '.join(sample.names)}. {advice}")
