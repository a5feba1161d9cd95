"""Finding the two ends in a table of links that has a header, or asking which they are.

Two columns are the ends only if the header names both, or if no others could be.
"""

import re
from itertools import combinations

from sparklink.errors import InputError
from sparklink.io.readers import end_names
from sparklink.io.readers.end_names import has_id_ending, stem
from sparklink.io.readers.optional_columns import MAYBE_WEIGHT
from sparklink.io.readers.other_layouts import refuse_matrix, refuse_node_table
from sparklink.io.readers.samples import (
    DATE,
    MAX_COMPARED_COLUMNS,
    Sample,
    are_distinct,
    are_fractions,
    are_numbers,
    are_years,
    mostly,
)
from sparklink.io.readers.time_columns import is_likely_time
from sparklink.io.schema import ENDS, ROW_NUMBER, SPELLINGS, TableKind, plain_name

Pair = tuple[int, int]  # the positions of the source and the target
NEVER_AN_END = "|".join(
    [ROW_NUMBER, MAYBE_WEIGHT, end_names.ATTRIBUTE]
    + [SPELLINGS[role] for role in ("weight", "time", "layer")]
)
MAX_CATEGORY_VALUES = 5  # A column of so few numbers is a flag or a category.


def find_ends(sample: Sample, kind: TableKind, free: list[int]) -> Pair:
    """Return the source and the target among the free columns."""
    if kind.adds_nodes:
        refuse_matrix(sample)
    by_name = {plain_name(sample.names[at]): at for at in free}
    if by_name.keys() >= set(ENDS):
        return by_name["src"], by_name["dst"]
    possible = [at for at in free if at < sample.width and _may_be_an_end(sample, at)]
    return _named_ends(sample, kind, free, possible) or _only_ends(sample, kind, free, possible)


def _may_hold_ids(sample: Sample, position: int) -> bool:
    values = sample.values(position)
    if not sample.row_count:
        return True
    return bool(values) and not are_fractions(values) and not mostly(values, DATE)


def _may_be_an_end(sample: Sample, position: int) -> bool:
    """Return whether neither the column's name nor its values rule it out as an end."""
    if re.fullmatch(NEVER_AN_END, plain_name(sample.names[position])):
        return False
    return not is_likely_time(sample, position) and _may_hold_ids(sample, position)


def _named_ends(
    sample: Sample, kind: TableKind, free: list[int], possible: list[int]
) -> Pair | None:
    """Return the two columns that the header names as the ends, if no others have a claim."""

    def usable(pairs: list[Pair]) -> list[Pair]:
        return [pair for pair in pairs if all(_may_hold_ids(sample, at) for at in pair)]

    names = {at: sample.names[at] for at in free}
    one_kind = usable(end_names.named_pairs(names))
    # A table beside the graph pairs its nodes, so an item there only says where they met.
    two_kinds = usable(end_names.two_sided_pairs(names)) if kind.adds_nodes else []
    pairs = _most_specific(sample, one_kind + two_kinds)
    weak_pairs = [] if pairs else usable(end_names.weak_pairs(names))[:1]
    if len(pairs + weak_pairs) != 1:
        return None
    (pair,) = pairs + weak_pairs
    others = [at for at in possible if at not in pair and not _is_key(sample, at)]
    if weak_pairs:
        # Two other columns before these could be the ends instead, of which these are attributes.
        has_rival = sum(at < min(pair) for at in others) >= 2
    elif pair in two_kinds:
        has_rival = any(_may_be_a_second_person(sample, pair, at) for at in others)
    else:
        has_rival = any(at < min(pair) for at in others) and _may_mean_other_things(sample, pair)
    return None if has_rival else pair


def _most_specific(sample: Sample, pairs: list[Pair]) -> list[Pair]:
    """Return the pairs that are left if `user_id` is preferred to `id` and `user_name`.

    A pair without gaps goes before that.
    """

    def is_specific(at: int) -> bool:
        return stem(sample.names[at]) not in ("id", "name")

    pairs = [pair for pair in pairs if all(map(is_specific, pair))] or pairs
    by_id = [pair for pair in pairs if all(has_id_ending(sample.names[at]) for at in pair)]
    complete = [pair for pair in pairs if all(map(sample.is_complete, pair))]
    return [pair for pair in by_id if pair in complete] or complete or by_id or pairs


def _is_key(sample: Sample, position: int) -> bool:
    """Return whether the column is a leading one, such as `order_id`, that numbers the rows."""
    name = sample.names[position]
    is_named = has_id_ending(name) or plain_name(name) == "index"
    return position == 0 and is_named and are_distinct(sample.values(position))


def _may_be_a_second_person(sample: Sample, pair: Pair, position: int) -> bool:
    """Return whether a column beside a person and an item may hold people, as `opponent` does."""
    person, _ = pair
    if min(pair) < position < max(pair):
        return True
    if re.fullmatch(rf"\w+{stem(sample.names[person])}", stem(sample.names[position])):
        return True
    values = sample.values(position)
    is_category = are_numbers(values) and len(set(values)) <= MAX_CATEGORY_VALUES
    return not is_category and sample.shares_ids(person, position)


def _may_mean_other_things(sample: Sample, pair: Pair) -> bool:
    """Return whether `from` and `to` may bound a period, or `source` may be a provenance."""
    if all(are_years(sample.values(at)) for at in pair):
        return True
    src, dst = pair
    is_bare_source = plain_name(sample.names[src]) in ("source", "origin")
    return is_bare_source and dst < src and not sample.shares_ids(src, dst)


def _only_ends(sample: Sample, kind: TableKind, free: list[int], possible: list[int]) -> Pair:
    """Return the two columns that alone could be the ends, or ask which they are."""
    own = [at for at in free if at < sample.width]
    if kind.adds_nodes:
        refuse_node_table(sample, possible)
    if len(own) < 2:
        raise InputError(f"A link needs two columns, and it starts {sample}.")
    if len(possible) == 2 or len(own) == 2:
        first, second = possible if len(possible) == 2 else own
        starts_with_target = re.fullmatch(end_names.TO, stem(sample.names[first]))
        ends_with_source = re.fullmatch(end_names.FROM, stem(sample.names[second]))
        return (second, first) if starts_with_target or ends_with_source else (first, second)
    src, dst = _likeliest_ends(sample, possible if len(possible) > 2 else own)
    advice = kind.advice(f"src={sample.label(src)},dst={sample.label(dst)}")
    if kind.option and not sample.shares_ids(src, dst):
        advice += " That is only a guess."
    raise InputError(f"It is unclear which columns are the two ends in {sample}. {advice}")


def _likeliest_ends(sample: Sample, columns: list[int]) -> Pair:
    """Return the two columns to propose as the ends: those that share the most values."""
    columns = columns[:MAX_COMPARED_COLUMNS]
    likely = [
        at
        for at in columns
        if len(set(sample.values(at))) > 1
        if not _is_key(sample, at) and not are_years(sample.values(at))
    ]
    pairs = combinations(likely if len(likely) >= 2 else columns, 2)

    def likelihood(pair: Pair) -> tuple[bool, float]:
        share = sample.shared_share(*pair)
        # Columns of numbers share values by chance, and columns of words do not.
        return share > 0 and not are_numbers(sample.values(pair[0])), share

    return max(pairs, key=likelihood)
