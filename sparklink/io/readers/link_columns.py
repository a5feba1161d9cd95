"""Finding the roles in a table of links that has a header, or asking where they are in doubt.

Two columns are the ends only if the header names both, or if no others could be. The optional
roles go to the columns whose names and values suit them.
"""

import re
from collections.abc import Callable, Sequence
from itertools import combinations

from sparklink.errors import InputError
from sparklink.io.readers import end_names
from sparklink.io.readers.end_names import stem
from sparklink.io.readers.other_layouts import refuse_matrix, refuse_node_table
from sparklink.io.readers.samples import (
    DATE,
    MAX_COMPARED_COLUMNS,
    MIN_SHARED_IDS,
    TIME_OF_DAY,
    Sample,
    are_distinct,
    are_fractions,
    are_moments,
    are_numbers,
    is_number,
    mostly,
    numbers_in,
    shared_share,
)
from sparklink.io.schema import (
    DAY,
    ENDS,
    MOMENT,
    PERIOD,
    ROW_NUMBER,
    SKIP,
    SPELLINGS,
    TableKind,
    plain_name,
)

# A column with such a plain name has the role only if its values suit it.
MAYBE_WEIGHT = (
    r"\w*(weight|score|amount|freq|frequency|(?<!ac)count|rating)"
    r"|\w*value\w*|peso|poids|gewicht|n|nbr|nombre|num(?!ber[12ab]?$)\w*|stars|plays|volume|sim|synapses"
)
MAYBE_LAYER = "kind|rel|r|p|edgetype"
MAYBE_MOMENT = r"\w*(time|timestamp|date|ts|at|on|utc)\w{0,2}|since|when|created|epoch\w*"
FIRST_MOMENT = r"(start|begin|from|first|creat|sent|onset)\w*"
OTHER_MOMENT = r"\w*(birth|dob|expir|updat|modif|load|ingest|export)\w*|(end|to|last|until)\w*"
LINK = "label|(is|has)?(link|edge|tie|friend)(ed|s)?|connected|exists?|y|class"
EMAIL = r"[^\s,;@<>]+@[^\s,;@<>]+"
DIRECTIONS = {"directed", "undirected", "mutual"}
TRUTH_VALUES = {"0": 0, "0.0": 0, "false": 0, "no": 0, "1": 1, "1.0": 1, "true": 1, "yes": 1}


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
        if kind.adds_nodes:
            refuse_matrix(sample)
        ends = _named_ends(sample, free) or _only_possible_ends(sample, kind, free)
        roles |= dict(zip(ENDS, ends, strict=True))
    free = [at for at in free if at not in roles.values()]
    settled = _as_option(sample, chosen)
    found = _optional_roles(sample, kind, free, chosen)
    if "link" in kind.roles and "link" not in chosen:
        _refuse_non_links(sample, roles | found, free, settled)
    if "dst_list" in kind.roles and "dst_list" not in chosen and not ignored:
        found |= _target_lists(sample, roles, settled)
    return roles | found


def _as_option(sample: Sample, chosen: dict[str, int | None]) -> str:
    """Return the settled roles as the start of the option `columns`, so that advice keeps them."""
    labels = {role: SKIP if at is None else sample.label(at) for role, at in chosen.items()}
    return "".join(f"{role}={label}," for role, label in labels.items())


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


def _named_ends(sample: Sample, free: list[int]) -> tuple[int, int] | None:
    """Return the two columns that the header names as the ends, if just two are."""
    plain = {plain_name(sample.names[at]): at for at in free}
    if plain.keys() >= set(ENDS):
        return plain["src"], plain["dst"]

    def usable(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
        return [pair for pair in pairs if all(_may_hold_ids(sample, at) for at in pair)]

    names = {at: sample.names[at] for at in free}
    one_kind = usable(end_names.named_pairs(names))
    two_kinds = usable(end_names.two_sided_pairs(names))
    if pairs := _most_specific(sample, one_kind + two_kinds):
        is_sure = len(pairs) == 1 and not (two_kinds and _has_second_person(sample, pairs[0], free))
        return pairs[0] if is_sure else None
    for pair in usable(end_names.weak_pairs(names))[:1]:
        # Two other columns before these could be the ends instead, of which these are attributes.
        before = [at for at in _possible_ends(sample, free) if at < min(pair)]
        if len([at for at in before if stem(sample.names[at]) not in ("id", "index")]) < 2:
            return pair
    return None


def _most_specific(sample: Sample, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the pairs that are left if `user_id` is preferred to `id` and `user_name`.

    A pair without gaps goes before that.
    """

    def is_specific(at: int) -> bool:
        return stem(sample.names[at]) not in ("id", "name")

    pairs = [pair for pair in pairs if all(map(is_specific, pair))] or pairs
    by_id = [
        pair for pair in pairs if all(end_names.has_id_ending(sample.names[at]) for at in pair)
    ]
    complete = [pair for pair in pairs if all(_is_complete(sample, at) for at in pair)]
    return [pair for pair in by_id if pair in complete] or complete or by_id or pairs


def _has_second_person(sample: Sample, pair: tuple[int, int], free: list[int]) -> bool:
    """Return whether another column may hold people, as in `user, mentioned, post`."""
    people = [value for value in sample.values(pair[0]) if len(value) > 3 or not is_number(value)]
    for at in set(_possible_ends(sample, free)) - set(pair):
        name = stem(sample.names[at])
        names_a_person = re.fullmatch(rf"\w+({stem(sample.names[pair[0]])})", name)
        if names_a_person or shared_share(people, sample.values(at)) > MIN_SHARED_IDS:
            return True
    return False


def _may_hold_ids(sample: Sample, position: int) -> bool:
    values = sample.values(position)
    if not sample.row_count:
        return True
    return bool(values) and not are_fractions(values) and not mostly(values, DATE)


def _possible_ends(sample: Sample, free: list[int]) -> list[int]:
    """Return the table's own columns that neither their names nor their values rule out as ends."""
    other_meanings = "|".join(
        [ROW_NUMBER, MAYBE_WEIGHT, *map(SPELLINGS.__getitem__, ("weight", "time", "layer"))]
    )

    def is_possible(at: int) -> bool:
        name = plain_name(sample.names[at])
        if re.fullmatch(f"{other_meanings}|{end_names.ATTRIBUTE}", name):
            return False
        return not _is_likely_time(sample, at) and _may_hold_ids(sample, at)

    return [at for at in free if at < sample.width and is_possible(at)]


def _only_possible_ends(sample: Sample, kind: TableKind, free: list[int]) -> tuple[int, int]:
    """Return the two columns that alone could be the ends, or ask which they are."""
    own = [at for at in free if at < sample.width]
    possible = _possible_ends(sample, free)
    if kind.adds_nodes:
        refuse_node_table(sample, possible)
    if len(own) < 2:
        raise InputError(f"A link needs two columns, and it starts {sample}.")
    if len(possible) == 2 or len(own) == 2:
        first, second = possible if len(possible) == 2 else own
        is_reversed = re.fullmatch(end_names.TO, stem(sample.names[first])) or re.fullmatch(
            end_names.FROM, stem(sample.names[second])
        )
        return (second, first) if is_reversed else (first, second)
    src, dst = _likeliest_ends(sample, possible if len(possible) > 2 else own)
    advice = kind.advice(f"src={sample.label(src)},dst={sample.label(dst)}")
    if kind.option and not sample.shares_ids(src, dst):
        advice += " That is only a guess."
    raise InputError(f"It is unclear which columns are the two ends in {sample}. {advice}")


def _likeliest_ends(sample: Sample, columns: list[int]) -> tuple[int, int]:
    """Return the two columns to propose as the ends: those that share the most values."""
    columns = columns[:MAX_COMPARED_COLUMNS]
    varying = [at for at in columns if len(set(sample.values(at))) > 1]
    columns = varying if len(varying) >= 2 else columns
    is_key = [
        are_distinct(sample.values(at)) and end_names.has_id_ending(sample.names[at])
        for at in columns
    ]
    if is_key[0] and len(columns) > 2:
        columns = columns[1:]
    return max(combinations(columns, 2), key=lambda pair: sample.shared_share(*pair))


def _optional_roles(
    sample: Sample, kind: TableKind, free: list[int], chosen: dict[str, int | None]
) -> dict[str, int]:
    """Return the optional roles that the free columns have. A file's own go before its folders'."""
    finders: dict[str, Callable[[Sample, list[int]], list[int]]] = {
        "direction": _direction_columns,
        "time": _time_columns,
        "weight": _weight_columns,
        "layer": _layer_columns,
        "event": _event_columns,
    }
    roles: dict[str, int] = {}
    free = [at for at in free if sample.values(at) or not sample.row_count]
    for role, find in finders.items():
        if role not in kind.roles or role in chosen:
            continue
        own = [at for at in free if at < sample.width]
        claims = find(sample, own) or find(sample, [at for at in free if at not in own])
        parts = _time_parts(sample, claims, own) if role == "time" and claims else {}
        if len(claims) > 1 and not parts:
            clash = " and ".join(repr(sample.names[at]) for at in claims)
            advice = kind.advice(f"{_as_option(sample, chosen)}{role}={sample.label(claims[0])}")
            raise InputError(f"Columns {clash} could each be the {role}. {advice}")
        if claims:
            roles |= parts or {role: claims[0]}
        free = [at for at in free if at not in roles.values()]
    return roles


def _named(sample: Sample, columns: Sequence[int], pattern: str) -> list[int]:
    return [at for at in columns if re.fullmatch(pattern, plain_name(sample.names[at]))]


def _is_complete(sample: Sample, position: int) -> bool:
    return all(sample.columns[position])


def _direction_columns(sample: Sample, free: list[int]) -> list[int]:
    named = _named(sample, free, "(edge)?type|direction")
    return [at for at in named if sample.row_count and _lowered(sample, at) <= DIRECTIONS]


def _lowered(sample: Sample, position: int) -> set[str]:
    return {value.lower() for value in sample.values(position)}


def _weight_columns(sample: Sample, free: list[int]) -> list[int]:
    if exact := _named(sample, free, "weight"):
        return exact
    if named := [at for at in _named(sample, free, SPELLINGS["weight"]) if _has_digits(sample, at)]:
        return named
    # A column that was never said to be a weight must not make bad rows or negative links.
    likely = []
    for at in _named(sample, free, MAYBE_WEIGHT):
        numbers = numbers_in(sample.columns[at])
        if len(numbers) == sample.row_count and min(numbers, default=0) >= 0:
            likely.append(at)
    return likely if len(likely) == 1 else _named(sample, likely, "(combined)?score")[:1]


def _has_digits(sample: Sample, position: int) -> bool:
    return not sample.row_count or mostly(sample.values(position), r"[+−-]?[.,]?\d")


def _layer_columns(sample: Sample, free: list[int]) -> list[int]:
    named = _named(sample, free, "layer") or _named(sample, free, SPELLINGS["layer"])
    likely = [
        at
        for at in _named(sample, free, MAYBE_LAYER)
        if _is_complete(sample, at) and not are_fractions(sample.values(at))
    ]
    return named or likely[:1]


def _event_columns(sample: Sample, free: list[int]) -> list[int]:
    """Return the columns of event ids. Values that repeat name a kind of event or an occasion."""
    named = _named(sample, free, SPELLINGS["event"])
    return [at for at in named if _is_complete(sample, at) and are_distinct(sample.values(at))]


def _time_columns(sample: Sample, free: list[int]) -> list[int]:
    """Return the columns with the best claim to be the time, or the parts of it."""
    moments = _named(sample, free, "time") or _named(sample, free, MOMENT)
    if moments and all(are_moments(sample.values(at)) for at in moments):
        return moments
    days = _named(sample, free, DAY)
    periods = _named(sample, free, PERIOD)
    dated = [
        at
        for at in free
        if at not in _named(sample, free, f"{OTHER_MOMENT}|{PERIOD}|weight|layer")
        if mostly(sample.values(at), DATE) or _is_likely_time(sample, at)
    ]
    dated = _named(sample, dated, FIRST_MOMENT)[:1] or dated
    if moments:  # They are not dates themselves, so a date beside them has a claim too.
        return (
            [*(days or dated or periods), *moments]
            if days or dated or len(periods) > 1
            else moments
        )
    starts = [
        at
        for at in _named(sample, free, "starttime|onset|(time)?step")
        if are_numbers(sample.values(at))
    ]
    return days or dated or periods or starts


def _is_likely_time(sample: Sample, position: int) -> bool:
    """Return whether a column has a name like `sent_at` or `classYear`, and values to match."""
    name = plain_name(sample.names[position])
    if name.endswith("year"):
        return mostly(sample.values(position), r"(19|20)\d\d$")
    is_named = re.fullmatch(MAYBE_MOMENT, name) and not end_names.has_id_ending(name)
    return bool(is_named) and are_moments(sample.values(position))


def _time_parts(sample: Sample, claims: list[int], free: list[int]) -> dict[str, int]:
    """Return the roles of a time that is spread over several columns, or nothing if it is not."""
    parts = {}
    clocks = [at for at in claims if _is_time_of_day(sample, at)]
    if len(clocks) == 1 and len(claims) > 1:
        parts["time_of_day"] = clocks[0]
    dates = [at for at in claims if at not in parts.values()]
    years = _named(sample, dates, "year|yr")
    months = _named(sample, free, "month")
    if years and months and set(dates) == {*years, *_named(sample, dates, "day")}:
        parts |= {"time": years[0], "month": months[0]}
        days = _named(sample, dates, "day")
        return parts | {"day": days[0]} if days else parts
    if parts and len(dates) == 1 and are_moments(sample.values(dates[0])):
        return parts | {"time": dates[0]}
    return {}


def _is_time_of_day(sample: Sample, position: int) -> bool:
    values = sample.values(position)
    is_hhmm = all(re.fullmatch(r"([01]?\d|2[0-3])?[0-5]\d|\d", value) for value in values)
    has_hours = any(len(value) > 2 for value in values)
    is_named_time = plain_name(sample.names[position]) == "time"
    return mostly(values, TIME_OF_DAY) or (is_named_time and is_hhmm and has_hours)


def _refuse_non_links(sample: Sample, roles: dict[str, int], free: list[int], settled: str) -> None:
    """Ask if a column may mark the rows that are not links.

    That is so if it is named like a label and holds 0 and 1, or if it has zeros in a table that
    lists every pair of its nodes.
    """
    lists_all_pairs = _lists_all_pairs(sample, roles)
    for at in free:
        values = _lowered(sample, at)
        if at >= sample.width or not values or at == roles.get("time"):
            continue
        is_binary = values <= TRUTH_VALUES.keys()
        zero_count = sum(TRUTH_VALUES.get(cell.lower()) == 0 for cell in sample.columns[at])
        is_label = is_binary and _named(sample, [at], LINK)
        # The links often come first, so a label that the sample shows only as 1 counts too.
        has_non_links = is_label and (zero_count or sample.row_count >= 1000)
        is_tie = is_binary or at == roles.get("weight")
        if has_non_links or (lists_all_pairs and is_tie and 0 < zero_count < sample.row_count):
            raise InputError(
                f"In {sample}, the column {sample.names[at]!r} may say which rows are links. If "
                f"a row with 0 is no link, give `columns='{settled}link={sample.label(at)}'`. If every "
                f"row is a link, give `columns='{settled}link=_'`."
            )


def _lists_all_pairs(sample: Sample, roles: dict[str, int]) -> bool:
    """Return whether the first rows pair each of their sources with most of their targets."""
    sources, targets = (sample.columns[roles[end]] for end in ENDS)
    pair_count = len(set(zip(sources, targets, strict=True)))
    return pair_count >= 6 and 2 * pair_count > len(set(sources)) * len(set(targets))
