"""Gradient-boosted trees, which XGBoost fits and the kernel of `forest` applies."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sparklink.engine.jit import Array
from sparklink.models.examples import Examples
from sparklink.models.forest import DEPTH, Forest, margins, read_forest
from sparklink.models.log_odds import logistic

BOOSTED = "boosted"
ROUNDS = 160
ROUGH_ROUNDS = 30  # A ranking uses this many of the first trees to shortlist its candidates.
XGBOOST_PARAMETERS = {
    "objective": "binary:logistic",
    "learning_rate": 0.1,
    "max_depth": DEPTH,
    "min_child_weight": 5,
    "reg_lambda": 10,
    "colsample_bynode": 0.5,
    "max_delta_step": 3,
    "max_bin": 128,
}


@dataclass
class BoostedTrees:
    """A classifier that gives the probability of a link at the graph's true class ratio."""

    trees: str  # the booster, in XGBoost's own JSON
    prior: float  # the log odds that a pair of which nothing is known is a link
    importance: list[float]  # the total gain of each feature's splits

    def __post_init__(self) -> None:
        self._forest = read_forest(self.trees, len(self.importance))

    @property
    def threshold(self) -> float:
        """The score above which a pair is more likely a link, if the classes weigh the same."""
        return float(logistic(self.prior))

    def predict(self, table: Array) -> Array:
        """Return the probability that each row is a link."""
        return logistic(self.log_odds(table))

    def log_odds(self, table: Array) -> Array:
        """Return the log odds that each row is a link."""
        return self._log_odds_by(self._forest, table)

    def rough_log_odds(self, table: Array) -> Array:
        """Return the log odds by the first trees only, whose order is close to the final one."""
        return self._log_odds_by(self._forest.first(ROUGH_ROUNDS), table)

    def _log_odds_by(self, forest: Forest, table: Array) -> Array:
        assert table.shape[1] == len(self.importance)  # The kernel checks no bounds.
        leaf_sums = margins(forest, np.ascontiguousarray(table, np.float32))
        return np.asarray(leaf_sums, np.float64) + self.prior


def fit_boosted(
    examples: Examples, seed: int, threads: int, rounds: int = ROUNDS, **changes: Any
) -> BoostedTrees:
    """Return `rounds` trees fitted on the examples. `changes` replace XGBoost's parameters."""
    import xgboost

    pair_counts = examples.pairs_represented
    prior = float(np.log(pair_counts[examples.label].sum() / pair_counts[~examples.label].sum()))
    parameters = XGBOOST_PARAMETERS | changes | {"seed": seed, "nthread": threads}
    # Keeping non-links at a rate r raises the sample's log odds by -ln r, which is the offset. With
    # that in the base margin, the trees learn the log odds of the whole graph.
    data = xgboost.QuantileDMatrix(
        examples.table,
        examples.label,
        weight=examples.weight,
        base_margin=prior + examples.offset,
        max_bin=parameters["max_bin"],
        nthread=threads,
    )
    booster = xgboost.train(parameters, data, rounds)
    gains: dict[str, Any] = booster.get_score(importance_type="total_gain")
    feature_count = examples.table.shape[1]
    importance = [float(gains.get(f"f{column}", 0)) for column in range(feature_count)]
    return BoostedTrees(booster.save_raw("json").decode(), prior, importance)
