"""What the names of columns say about the two ends of a link: which they are, and their sides.

A name's *stem* is its letters and digits in lower case, without an ending such as `id`.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from sparklink.io.schema import NODE, PERSON, plain_name

ITEM = (
    "item|i|movie|film|product|asin|sku|book|isbn|song|track|artist|album|anime|game|video|venue"
    "|poi|place|location|business|restaurant|paper|article|news|page|post|tag|course|recipe|group"
)
FROM = "src|source|from|origin|origine|origen|orig|sender|send"
TO = "dst|dest|destination|destino|target|tgt|trg|to|receiver|receive|recipient"
PARTNER = "friend|followee|followed|following|neighbou?r|contact|coauthor|partner|peer|blocked"
# Each of these pairs of stems names the source and the target, among nodes of one kind.
NAMED_PAIRS = (
    (f"({FROM})({NODE})?|({NODE})({FROM})", f"({TO})({NODE})?|({NODE})({TO})"),
    (f"(start|head)({NODE})", f"(end|tail)({NODE})"),
    (NODE, f"({PARTNER})({NODE})?|({TO}|other)({NODE})"),
    ("follower", NODE),
    ("follower", "followee|followed|following|leader"),
    ("ego", "alter"),
    ("subject|subj", "object|obj"),
    ("citing(paper)?", "cited(paper)?"),
    ("caller", "callee|called"),
    ("payer", "payee"),
    ("buyer", "seller"),
    ("rater", "ratee|rated"),
    ("trust[eo]r", "trustee"),
    ("lender", "borrower"),
    ("exporter", "importer"),
    ("winner", "loser"),
    ("blocker", "blocked|blockee"),
    ("home(team)?", "away(team)?"),
    ("parent", "child"),
    ("regulator|tf", "target"),
    ("bait", "prey"),
    ("pre(synaptic)?", "post(synaptic)?"),
)
# These pairs name the ends too, but may name other things, as do twins such as gene1 and gene2.
WEAK_PAIRS = (
    ("start", "end"),
    ("head|h", "tail|t"),
    ("u", "v"),
    ("i", "j"),
    ("s", "t|o|d"),
    ("row", "col|column"),
    ("left", "right"),
)
TWIN_MARKS = (
    (f"{FROM}|start|head|left|first", f"{TO}|end|tail|right|second"),
    *zip("01axi", "12byj", strict=True),
    ("one", "two"),
)
# A column with such a stem describes a link or a node, and is not an end if another can be.
ATTRIBUTE = (
    r"\w*label|title|notes?|comments?|desc|description|text|colou?r|size|type|class|category|status"
    "|port|date|time|timestamp|timeset|year|lat|latitude|lo?ng?|longitude|age|gender|sex|weight"
    "|width|\\w*duration|directed|feat|feature|attr|attribute|value|url"
)
ID_ENDING = r"(?<=.)(ids?|idx|index|key|name|code|uuid|guid|symbol|col|no|nr)+$"
NEO4J_END = r"(?i).*:(START|END)_ID(?:\((.*)\))?"


@lru_cache(maxsize=1 << 16)
def stem(name: str) -> str:
    if neo4j := re.fullmatch(NEO4J_END, name):
        return f"{neo4j[1].lower()}node"
    return re.sub(ID_ENDING, "", plain_name(name))


def has_id_ending(name: str) -> bool:
    return plain_name(name).endswith("id")


def named_pairs(names: dict[int, str]) -> list[tuple[int, int]]:
    """Return each two positions whose names surely mean a source and a target of one kind."""
    return _pairs_matching(names, NAMED_PAIRS)


def two_sided_pairs(names: dict[int, str]) -> list[tuple[int, int]]:
    """Return each two positions whose names mean a person and an item."""
    return _pairs_matching(names, [(PERSON, ITEM)])


def weak_pairs(names: dict[int, str]) -> list[tuple[int, int]]:
    """Return each two positions whose names may mean a source and a target, leftmost first."""
    return sorted(_pairs_matching(names, WEAK_PAIRS) + _twins(names), key=min)


def has_two_sides(first: str, second: str) -> bool:
    """Return whether the names of the two ends say that each has ids of its own."""
    neo4j = [re.fullmatch(NEO4J_END, name) for name in (first, second)]
    if neo4j[0] and neo4j[1]:
        return neo4j[0][2] != neo4j[1][2]
    nouns = [re.sub(f"^({FROM}|{TO})(?=...)", "", stem(name)) for name in (first, second)]
    return bool(two_sided_pairs(dict(enumerate(nouns))))


def are_alike(first: str, second: str) -> bool:
    """Return whether the names of the two ends suggest nodes of one kind, or say nothing."""
    names = {0: first, 1: second}
    stems = [stem(first), stem(second)]
    vague = [word for word in stems if re.fullmatch(f".?|node|vertex|name|id|{FROM}|{TO}", word)]
    if len(vague) == 2 or (
        vague and all(word in vague or re.fullmatch(NODE, word) for word in stems)
    ):
        return True
    return bool(named_pairs(names) or weak_pairs(names))


def _pairs_matching(
    names: dict[int, str], patterns: Sequence[tuple[str, str]]
) -> list[tuple[int, int]]:
    stems = {position: stem(name) for position, name in names.items()}
    pairs: set[tuple[int, int]] = set()
    for source_pattern, target_pattern in patterns:
        sources = [at for at, word in stems.items() if re.fullmatch(source_pattern, word)]
        targets = [at for at, word in stems.items() if re.fullmatch(target_pattern, word)]
        pairs.update((src, dst) for src in sources for dst in targets if src != dst)
    return sorted(pairs)


def _twins(names: dict[int, str]) -> list[tuple[int, int]]:
    """Return the pairs like from_address and to_address, gene1 and gene2, or one name twice."""
    # pandas renames the second of two equal names by adding .1 to it.
    plain = {at: plain_name(name.removesuffix(".1")) for at, name in names.items() if name}
    stems = {at: stem(name) for at, name in plain.items()}
    all_stems = set(stems.values())
    pairs = set()
    for first_mark, second_mark in TWIN_MARKS:
        sources = _unmarked(stems, first_mark)
        targets = _unmarked(stems, second_mark)
        for noun in sources.keys() & targets.keys():
            # A third such name shows a numbered series, as of a matrix's columns.
            is_series = first_mark.isdigit() and f"{noun}{int(second_mark) + 1}" in all_stems
            if not is_series and not re.fullmatch(ATTRIBUTE, noun):
                pairs.add((sources[noun], targets[noun]))
    positions = defaultdict(list)
    for position, name in plain.items():
        positions[name].append(position)
    pairs.update((found[0], found[1]) for found in positions.values() if len(found) == 2)
    return sorted(pair for pair in pairs if pair[0] != pair[1])


def _unmarked(stems: dict[int, str], mark: str) -> dict[str, int]:
    """Return the first position of each noun that has the mark after it or, if a word, before."""
    pattern = f"(.*?)(?:{mark})" if len(mark) == 1 else f"(?:{mark})(.+?)|(.+?)(?:{mark})"
    nouns: dict[str, int] = {}
    for position, word in stems.items():
        if found := re.fullmatch(pattern, word):
            nouns.setdefault("".join(filter(None, found.groups())), position)
    return nouns
