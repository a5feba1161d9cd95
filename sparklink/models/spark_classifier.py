"""Applying a classifier that Spark ML has fitted, in NumPy, so that any task can do it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sparklink.engine.jit import Array, njit
from sparklink.models.log_odds import logistic

TREE_KINDS = ("decision_tree", "random_forest")
DRAWN_DEPTH = 3  # A report draws this many levels of a decision tree's tests.
NO_CHILD = -1


class Trees(NamedTuple):
    """Decision trees, with all their nodes in one list. The fields' names are saved with them."""

    roots: Array
    feature: Array
    cut: Array  # the threshold of the node's test, in standardised units
    yes: Array  # the child of the rows whose feature is at most the cut, or NO_CHILD
    no: Array
    share: Array  # the share of links among the node's examples


@dataclass
class SparkClassifier:
    """A classifier that was fitted on balanced classes and on standardised features.

    The keys of `parameters` depend on the kind, and are part of the saved format:

    - `svm` and `logistic`: `weights` and `bias`;
    - `mlp`: those for its output, and `hidden` and `hidden_bias` for its hidden layer;
    - `naive_bayes`: `mean`, `variance` and the log `prior`, each for non-links and then links;
    - `decision_tree` and `random_forest`: the fields of `Trees`.
    """

    kind: str
    mean: list[float]  # the mean of each feature after `signed_log1p`, as `std` is its deviation
    std: list[float]
    parameters: dict[str, list]
    importance: list[float]
    threshold = 0.5

    def predict(self, table: Array) -> Array:
        """Return a score from 0 to 1 for each row."""
        inputs = standardize(table, self.mean, self.std)
        parameters = {name: np.array(values) for name, values in self.parameters.items()}
        if self.kind in TREE_KINDS:
            return _mean_leaf_share(Trees(**parameters), inputs)
        if self.kind == "naive_bayes":
            return _naive_bayes(inputs, **parameters)
        if self.kind == "mlp":
            inputs = logistic(inputs @ parameters["hidden"] + parameters["hidden_bias"])
        return logistic(inputs @ parameters["weights"] + parameters["bias"])

    def top_of_tree(
        self, names: Sequence[str], node: int = 0, depth: int = DRAWN_DEPTH
    ) -> dict[str, Any]:
        """Return the top levels of a decision tree, with its tests in the features' own units."""
        tree = self.parameters
        if depth == 0 or tree["yes"][node] == NO_CHILD:
            return {"share": tree["share"][node]}
        column = tree["feature"][node]
        log_cut = tree["cut"][node] * self.std[column] + self.mean[column]
        cut = np.sign(log_cut) * np.expm1(abs(log_cut))
        return {
            "test": f"{names[column]} ≤ {cut:.3g}",
            "yes": self.top_of_tree(names, tree["yes"][node], depth - 1),
            "no": self.top_of_tree(names, tree["no"][node], depth - 1),
        }


def signed_log1p(table: Array) -> Array:
    """Return the features with their long tails shortened, and 0 for a missing value."""
    table = np.nan_to_num(table.astype(np.float64))
    return np.asarray(np.sign(table) * np.log1p(np.abs(table)))


def standardize(table: Array, mean: Sequence[float], std: Sequence[float]) -> Array:
    """Return the features as Spark ML's classifiers take them."""
    return np.asarray((signed_log1p(table) - mean) / std)


def _naive_bayes(inputs: Array, mean: Array, variance: Array, prior: Array) -> Array:
    """Return a score that rises with the log odds under Gaussian naive Bayes."""
    non_link_likelihood, link_likelihood = (
        -0.5 * ((inputs - class_mean) ** 2 / class_variance + np.log(class_variance)).sum(axis=1)
        for class_mean, class_variance in zip(mean, variance, strict=True)
    )
    non_link_prior, link_prior = prior
    log_odds = link_likelihood - non_link_likelihood + link_prior - non_link_prior
    # The odds are so extreme that a sigmoid would round the best pairs to one value.
    return np.asarray(0.5 + np.arctan(log_odds) / np.pi)


@njit
def _mean_leaf_share(trees: Trees, inputs: Array) -> Array:
    """Return the share of links in each row's leaf, averaged over the trees."""
    sums = np.zeros(len(inputs))
    for row in range(len(inputs)):
        for root in trees.roots:
            node = root
            while trees.yes[node] != NO_CHILD:
                is_yes = inputs[row, trees.feature[node]] <= trees.cut[node]
                node = trees.yes[node] if is_yes else trees.no[node]
            sums[row] += trees.share[node]
    return sums / len(trees.roots)
