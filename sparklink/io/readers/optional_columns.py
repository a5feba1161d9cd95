"""Finding the columns that have a claim to be a link's weight, layer, event id or direction.

Each function takes the free columns of a table that has a header.
"""

from sparklink.io.readers.end_names import FROM, TO
from sparklink.io.readers.samples import Sample, are_distinct, are_fractions, mostly, numbers_in
from sparklink.io.schema import SPELLINGS

# A column with such a plain name has the role only if all its values suit it.
MAYBE_WEIGHT = (
    r"\w*(weight|score|amount|freq|frequency|rating|(?<!ac)(?<!dis)count)|\w*value\w*"
    r"|n|nbr|num(?!ber)\w*|numberof\w+|stars|plays|volume|sim|synapses|peso|poids|nombre|gewicht"
)
MAYBE_LAYER = "kind|rel|r|p|edgetype"
OF_AN_END = rf"({FROM}|{TO}|user)\w+"  # such as src_followers_count
DIRECTIONS = {"directed", "undirected", "mutual"}
WORDS = r"[^\W\d]{3,}([ -][^\W\d]+)*$"


def direction_columns(sample: Sample, free: list[int]) -> list[int]:
    named = sample.named(free, "(edge)?type|direction")
    return [at for at in named if sample.row_count and sample.lowered(at) <= DIRECTIONS]


def weight_columns(sample: Sample, free: list[int]) -> list[int]:
    if exact := sample.named(free, "weight"):
        return exact
    if named := [at for at in sample.named(free, SPELLINGS["weight"]) if _has_digits(sample, at)]:
        return named
    # A column that was never said to be a weight must not make bad rows or negative links.
    likely = []
    for at in sample.named(free, MAYBE_WEIGHT):
        numbers = numbers_in(sample.columns[at])
        is_suited = len(numbers) == sample.row_count and min(numbers, default=0) >= 0
        if is_suited and at < sample.width and not sample.named([at], OF_AN_END):
            likely.append(at)
    return likely if len(likely) == 1 else sample.named(likely, "(combined)?score")[:1]


def layer_columns(sample: Sample, free: list[int]) -> list[int]:
    named = sample.named(free, "layer") or sample.named(free, SPELLINGS["layer"])
    likely = [
        at
        for at in sample.named(free, MAYBE_LAYER)
        if at < sample.width and sample.is_complete(at) and not are_fractions(sample.values(at))
    ]
    return named or likely[:1]


def event_columns(sample: Sample, free: list[int]) -> list[int]:
    """Return the columns of event ids. Words, or values that repeat, name kinds or occasions."""
    return [
        at
        for at in sample.named(free, SPELLINGS["event"])
        if at < sample.width and sample.is_complete(at) and are_distinct(sample.values(at))
        if not (sample.named([at], "event") and mostly(sample.values(at), WORDS))
    ]


def _has_digits(sample: Sample, position: int) -> bool:
    return not sample.row_count or mostly(sample.values(position), r"[+−-]?[.,]?\d")
