"""The strongest evolution rules, drawn."""

from collections.abc import Sequence
from itertools import permutations

from sparklink.report.page import template
from sparklink.temporal.patterns import nodes_of, spell
from sparklink.temporal.rules import Rule
from sparklink.temporal.timeline import Timeline

DRAWN = 6  # of each kind
KINDS = {
    "triadic closure": "Two nodes with a common neighbour link up.",
    "closure": "Two nodes of the body link up, in a pattern of four nodes.",
    "growth": "The body gains a node.",
}
CORNERS = {3: ((80, 20), (22, 112), (138, 112)), 4: ((30, 20), (130, 20), (130, 112), (30, 112))}


def render_rules(title: str, timeline: Timeline, rules: Sequence[Rule], least_support: int) -> str:
    return template("rules.html").render(
        title=title,
        timeline=timeline,
        least_support=least_support,
        count=len(rules),
        kinds=KINDS,
        strongest={kind: [rule for rule in rules if rule.kind == kind][:DRAWN] for kind in KINDS},
        places=_places,
        known=nodes_of,
        spell=spell,
    )


def _places(rule: Rule) -> tuple[tuple[int, int], ...]:
    """Each node's corner, chosen for the shortest lines, which then never cross."""
    return min(
        permutations(CORNERS[len(nodes_of(rule.pattern))]),
        key=lambda at: sum(
            abs(at[a][0] - at[b][0]) + abs(at[a][1] - at[b][1]) for a, b, _ in rule.pattern
        ),
    )
