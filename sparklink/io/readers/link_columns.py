"""Giving the columns of a table of links their roles, and asking if a row may not be one link."""

import re

from sparklink.errors import InputError
from sparklink.io.readers import optional_columns
from sparklink.io.readers.end_columns import find_ends
from sparklink.io.readers.numbers import NO_VALUE, TRUTH_VALUES
from sparklink.io.readers.samples import Sample, mostly
from sparklink.io.readers.time_columns import time_columns, time_parts
from sparklink.io.schema import ENDS, SKIP, TableKind

# An earlier role here has first claim to a column.
FINDERS = {
    "direction": optional_columns.direction_columns,
    "time": time_columns,
    "weight": optional_columns.weight_columns,
    "layer": optional_columns.layer_columns,
    "event": optional_columns.event_columns,
}
LABEL = "label|(is|has)?(link|edge|tie|friend)(ed|s)?|connected|exists?|y|class"
EMAIL = r"[^\s,;@<>]+@[^\s,;@<>]+"
# The links often come first, so a label that is 1 in this many rows may still be 0 further down.
MIN_ROWS_OF_ONES = 100
MIN_PAIRS_OF_A_GRID = 6


def link_roles(
    sample: Sample, kind: TableKind, chosen: dict[str, int | None], ignored: set[int]
) -> dict[str, int]:
    """Return the position of each role.

    `chosen` has the roles that are settled already, with None for one that no column has. The
    `ignored` columns get no other role.
    """
    roles = {role: at for role, at in chosen.items() if at is not None}
    taken = {at for role, at in roles.items() if role != "dst_list"} | ignored
    free = [at for at in range(len(sample.names)) if at not in taken]
    if not set(ENDS) <= roles.keys():
        roles |= dict(zip(ENDS, find_ends(sample, kind, free), strict=True))
    free = [at for at in free if at not in roles.values()]
    roles |= _optional_roles(sample, kind, free, chosen)
    if "link" in kind.roles and "link" not in chosen:
        _refuse_non_links(sample, roles, free, _as_option(sample, chosen))
    if "dst_list" in kind.roles and "dst_list" not in chosen and not ignored:
        roles |= _target_lists(sample, roles, _as_option(sample, chosen))
    return roles


def _as_option(sample: Sample, chosen: dict[str, int | None]) -> str:
    """Return the settled roles as the start of the option `columns`, so that advice keeps them."""
    labels = {role: SKIP if at is None else sample.label(at) for role, at in chosen.items()}
    return "".join(f"{role}={label}," for role, label in labels.items())


def _optional_roles(
    sample: Sample, kind: TableKind, free: list[int], chosen: dict[str, int | None]
) -> dict[str, int]:
    """Return the optional roles that the free columns have. A file's own go before its folders'."""
    roles: dict[str, int] = {}
    free = [at for at in free if any(sample.columns[at]) or not sample.row_count]
    for role, find in FINDERS.items():
        if role not in kind.roles or role in chosen:
            continue
        own = [at for at in free if at < sample.width]
        claims = find(sample, own) or find(sample, [at for at in free if at >= sample.width])
        parts = time_parts(sample, claims, own) if role == "time" and claims else {}
        if len(claims) > 1 and not parts:
            clash = " and ".join(repr(sample.names[at]) for at in claims)
            advice = kind.advice(f"{_as_option(sample, chosen)}{role}={sample.label(claims[0])}")
            raise InputError(f"Columns {clash} could each be the {role}. {advice}")
        if claims:
            roles |= parts or {role: claims[0]}
        free = [at for at in free if at not in roles.values()]
    return roles


def _refuse_non_links(sample: Sample, roles: dict[str, int], free: list[int], settled: str) -> None:
    """Ask if a column may mark the rows that are not links.

    That is so if it is named like a label and holds 0 and 1, or if it has zeros in a table that
    lists every pair of its nodes.
    """
    lists_all_pairs = _lists_all_pairs(sample, roles)
    labels = sample.named(free, LABEL)
    for at in free if lists_all_pairs else labels:
        if at >= sample.width or at == roles.get("time"):
            continue
        values = {value for value in sample.lowered(at) if not re.match(NO_VALUE, value)}
        truths = {TRUTH_VALUES.get(value) for value in values}
        is_binary = bool(truths) and None not in truths
        is_label = (
            is_binary and at in labels and (0 in truths or sample.row_count >= MIN_ROWS_OF_ONES)
        )
        is_tie = (is_binary or at == roles.get("weight")) and 0 in truths and len(truths) > 1
        if is_label or (lists_all_pairs and is_tie):
            raise InputError(
                f"In {sample}, the column {sample.names[at]!r} may say which rows are links. If a "
                f"row with 0 there is no link, give `columns='{settled}link={sample.label(at)}'`. "
                f"If every row is a link, give `columns='{settled}link=_'`."
            )


def _lists_all_pairs(sample: Sample, roles: dict[str, int]) -> bool:
    """Return whether the first rows pair each of their sources with most of their targets."""
    sources, targets = (sample.columns[roles[end]] for end in ENDS)
    pair_count = len(set(zip(sources, targets, strict=True)))
    grid_size = len(set(sources)) * len(set(targets))
    return pair_count >= MIN_PAIRS_OF_A_GRID and 2 * pair_count > grid_size


def _target_lists(sample: Sample, roles: dict[str, int], settled: str) -> dict[str, int]:
    """Return the role `dst_list` for e-mail addresses, and ask if other targets look like lists."""
    cells = sample.values(roles["dst"])
    if mostly(cells, rf"{EMAIL}(\s*[,;]\s*{EMAIL})*[,;]?$"):
        return {"dst_list": roles["dst"]}
    nodes = {*sample.values(roles["src"]), *cells}
    lists = [re.split(r"\s*[,;]\s*", cell.strip("[]")) for cell in cells if re.search("[,;]", cell)]
    items = [item.strip("'\"") for listed in lists for item in listed]
    if 2 * sum(item in nodes for item in items) > len(items):
        label = sample.label(roles["dst"])
        raise InputError(
            f"Its targets include {', '.join(lists[0])[:100]!r}, which looks like a list of nodes. "
            f"If so, give `columns='{settled}dst_list={label}'`. If each cell is one node, give "
            f"`columns='{settled}dst_list=_'`."
        )
    return {}
