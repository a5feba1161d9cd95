"""The names of window features, which a forecast learns from, and the choice of which to compute.

A forecaster predicts the next value of a measure from its values in the last few windows of time
(see `sparklink.temporal.series`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sparklink.algorithms.communities import COMMUNITY_METHODS
from sparklink.errors import check_choice, split_names
from sparklink.features.spec import choose_features
from sparklink.scores.registry import SCORES
from sparklink.temporal.series import FORECASTERS

HISTORY = "history"  # the pair's own events
ACTIVITY = "activity"  # the events of each end
PATHS = "paths"  # common neighbours over the whole past
# These three are series over the last windows, which a forecaster continues.
PAIR = "pair"
NODE = "node"
COMMUNITY = "community"
SERIES_GROUPS = (PAIR, NODE, COMMUNITY)
GROUPS = (HISTORY, ACTIVITY, PATHS, *SERIES_GROUPS)


class Column(NamedTuple):
    """A window feature, with the choices of a spec that it depends on. The others are None."""

    group: str | None
    name: str
    forecaster: str | None = None
    community_method: str | None = None
    score: str | None = None


@dataclass(frozen=True)
class WindowFeatureSpec:
    """The features to compute. `scores` names further ones, measured on the whole past."""

    community_methods: tuple[str, ...] = ("louvain",)
    forecasters: tuple[str, ...] = ("exponential_smoothing",)
    groups: tuple[str, ...] = GROUPS
    scores: tuple[str, ...] = ()
    directed: bool = False
    seed: int = 0

    def includes(self, column: Column) -> bool:
        """Return whether this spec makes every choice that the column depends on."""
        return (
            column.group in (None, *self.groups)
            and column.forecaster in (None, *self.forecasters)
            and column.community_method in (None, *self.community_methods)
            and column.score in (None, *self.scores)
        )

    def with_all_alternatives(self) -> "WindowFeatureSpec":
        """Return this spec with every community method, forecaster and group."""
        return replace(
            self,
            community_methods=tuple(COMMUNITY_METHODS),
            forecasters=tuple(FORECASTERS),
            groups=GROUPS,
        )


def parse_window_features(
    *,
    communities: str,
    forecaster: str | Sequence[str],
    features: str | Sequence[str],
    seed: int,
) -> WindowFeatureSpec:
    """Return the spec that the options of these names ask for, or refuse an unknown choice."""
    community_method = check_choice("community method", communities, COMMUNITY_METHODS)
    forecasters = [
        check_choice("forecaster", name, FORECASTERS) for name in split_names(forecaster)
    ]
    choices = {"default": GROUPS} | {name: [name] for name in (*GROUPS, *SCORES)}
    chosen = choose_features(features, choices, "feature")
    return WindowFeatureSpec(
        community_methods=(community_method,),
        forecasters=tuple(dict.fromkeys(forecasters)),
        groups=tuple(name for name in GROUPS if name in chosen),
        scores=tuple(name for name in SCORES if name in chosen),
        seed=seed,
    )
