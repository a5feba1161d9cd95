"""The roles in a table without a header: those that are sure, or else a proposal for the user."""

from collections.abc import Sequence
from itertools import combinations

from sparklink.errors import InputError
from sparklink.io.readers.other_layouts import refuse_matrix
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
    are_years,
    mostly,
    numbers_in,
    shared_share,
)
from sparklink.io.schema import OTHER, SKIP, TableKind

MAX_SURE_WEIGHT = 1000  # Larger fractions could be times.


def unnamed_roles(sample: Sample, kind: TableKind, usual: Sequence[str]) -> dict[str, int]:
    """Return the position of each role. `usual` gives their order where the format fixes it."""
    roles = _listed_roles(sample, kind, usual)
    return {role: position for position, role in enumerate(roles) if role != SKIP}


def _listed_roles(sample: Sample, kind: TableKind, usual: Sequence[str]) -> Sequence[str]:
    width = sample.width
    if kind.otherwise and width <= len(kind.otherwise.required):
        kind = kind.otherwise
    if width < len(kind.required):
        raise InputError(
            f"It needs columns for {' and '.join(kind.required)}, and it starts {sample}. Cells "
            "are separated by commas, semicolons, tabs, bars or spaces."
        )
    if usual:
        return usual[:width]
    if width == len(kind.required):
        return kind.required
    if kind.keep_others:
        return [*kind.required, *(f"{OTHER}column_{number}" for number in range(2, width + 1))]
    if "lat" in kind.required:
        return _check_in_roles(sample, kind)
    if kind.has_ends:
        return _link_roles(sample, kind)
    raise _question(sample, kind, kind.required)


def _question(sample: Sample, kind: TableKind, proposal: Sequence[str]) -> InputError:
    advice = kind.advice(",".join(proposal))
    if kind.adds_nodes:
        advice += " That is only a guess: after the ends may come a weight, a time or a layer."
    return InputError(f"It has {sample.width} unnamed columns: {sample}. {advice}")


def _check_in_roles(sample: Sample, kind: TableKind) -> Sequence[str]:
    """Return the roles for user, date, latitude, longitude and maybe venue, or ask.

    That is the order in which check-in data sets are published.
    """
    if sample.width <= 5 and mostly(sample.values(1), DATE):
        return ["id", SKIP, "lat", "lon"]
    fractions = [at for at in range(1, sample.width) if are_fractions(sample.values(at))]
    skipped = [SKIP] * (fractions[0] - 1) if len(fractions) > 1 else []
    raise _question(sample, kind, ["id", *skipped, "lat", "lon"])


def _link_roles(sample: Sample, kind: TableKind) -> Sequence[str]:
    """Return the roles of three or more columns of links, or ask.

    Only a third column of dates or of small fractions is sure, since it cannot be an end. Whole
    numbers could be an end, a weight, a time or a layer.
    """
    others = [sample.values(at) for at in range(2, sample.width)]
    ends = [sample.values(at) for at in range(2)]
    ends_are_ids = not any(are_fractions(values) or mostly(values, DATE) for values in ends)
    if not kind.adds_nodes:  # The other columns are not read, so they only must not be ends.
        if ends_are_ids and not any(_may_be_an_end(values, ends) for values in others):
            return kind.required
        raise _question(sample, kind, kind.required)
    refuse_matrix(sample)
    if ends_are_ids and len(others) == 1:
        if mostly(others[0], DATE):
            return [*kind.required, "time"]
        if are_fractions(others[0]) and max(map(abs, numbers_in(others[0]))) < MAX_SURE_WEIGHT:
            return [*kind.required, "weight"]
    raise _question(sample, kind, _proposal(sample))


def _may_be_an_end(values: list[str], ends: list[list[str]]) -> bool:
    """Return whether a later column of a table of pairs is more like an end than the first two."""
    is_label = set(values) <= {"0", "1"}
    overlap = max(shared_share(values, end) for end in ends)
    are_words = bool(values) and not are_numbers(values) and not mostly(values, DATE)
    is_unproved = are_words and not are_numbers(ends[1]) and not shared_share(*ends)
    return is_unproved or (not is_label and overlap > shared_share(*ends))


def _proposal(sample: Sample) -> list[str]:
    """Return the likeliest roles, for the user to confirm."""
    columns = [sample.values(at) for at in range(sample.width)]
    roles = dict(_proposed_ends(columns))
    suited = {at: _proposed_roles(values) for at, values in enumerate(columns) if at not in roles}
    # Several columns of words more likely describe the two ends than the link.
    has_one_layer = sum("layer" in choices for choices in suited.values()) == 1
    for position, choices in suited.items():
        choices = [role for role in choices if role != "layer" or has_one_layer]
        roles[position] = next((role for role in choices if role not in roles.values()), SKIP)
    listed = [roles[position] for position in range(sample.width)]
    while listed[-1] == SKIP:
        listed.pop()
    return listed


def _proposed_ends(columns: list[list[str]]) -> dict[int, str]:
    """Return the likeliest ends, with the columns that their place among the others explains."""
    ids = [at for at, values in enumerate(columns) if not _is_measure(values)]
    if len(ids) < 2:
        return {0: "src", 1: "dst"}
    if len(ids) == 2 or ids[:3] != [0, 1, 2]:
        return {ids[0]: "src", ids[1]: "dst"}
    first, second, third = columns[:3]
    if len(columns) > 3 and second == columns[3] and second != first:  # node layer node layer
        return {0: "src", 1: "layer", 2: "dst", 3: SKIP}
    is_predicate = not are_numbers(second) and not shared_share(first, second)
    has_alike_ends = are_numbers(first) == are_numbers(third)
    is_closed = shared_share(first, third) > shared_share(second, third)
    if is_predicate and has_alike_ends and (is_closed or len(set(second)) < len(set(third))):
        return {0: "src", 1: "layer", 2: "dst"}
    later_overlap = shared_share(second, third)
    if later_overlap > max(shared_share(first, second), shared_share(first, third)):
        if are_moments(first):
            return {0: "time", 1: "src", 2: "dst"}
        if are_distinct(first):
            return {0: SKIP, 1: "src", 2: "dst"}
        if 2 * len(set(first)) <= min(len(set(second)), len(set(third))):
            return {0: "layer", 1: "src", 2: "dst"}
    if not shared_share(first, second):
        # Columns of numbers share small values by chance, so only words are compared.
        words = [at for at in ids[:MAX_COMPARED_COLUMNS] if not are_numbers(columns[at])]
        for src, dst in combinations(words, 2):
            if shared_share(columns[src], columns[dst]) > 2 * MIN_SHARED_IDS:
                return {src: "src", dst: "dst"}
    return {0: "src", 1: "dst"}


def _is_measure(values: list[str]) -> bool:
    return (
        not values or are_fractions(values) or mostly(values, DATE) or mostly(values, TIME_OF_DAY)
    )


def _proposed_roles(values: list[str]) -> list[str]:
    """Return the roles that suit a column which is not an end, the likeliest first."""
    if not values:
        return []
    if are_moments(values):
        return ["time"]
    if mostly(values, TIME_OF_DAY):
        return ["time_of_day"]
    if not are_numbers(values):
        return ["layer"] if len(set(values)) <= max(len(values) // 2, 10) else []
    if set(values) == {"0", "1"}:
        return ["link"]
    numbers = numbers_in(values)
    is_rising = numbers == sorted(numbers) and len(set(numbers)) > 10
    return ["time", "weight"] if is_rising or are_years(values) else ["weight"]
