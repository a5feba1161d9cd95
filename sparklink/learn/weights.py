"""Predicting how heavy a new link will be: by the published formula, the median or a regressor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparklink.adjacency.csr import pair_keys, split_keys
from sparklink.adjacency.events import Events
from sparklink.adjacency.network import Network
from sparklink.evaluate.negatives import either_way
from sparklink.evaluate.splits import Holdout, Split, TimeSplit
from sparklink.learn.features import Featurizer, make_recipe
from sparklink.multiplex.weights import WeightFormula, link_weights
from sparklink.runtime.jit import Array
from sparklink.runtime.progress import log
from sparklink.scores.predictor import Settings

METHODS = ("median", "formula", "regressor")
MOST_LINKS = 30_000
LEAST_LINKS = 30
Weigher = Callable[[Array, Array], Array]


@dataclass
class Regressor:
    featurizer: Featurizer
    booster: Any
    lightest: float

    def __call__(self, src: Array, dst: Array) -> Array:
        predicted = np.expm1(self.booster.inplace_predict(self.featurizer.of_nodes(src, dst)))
        return np.asarray(np.maximum(predicted, self.lightest), np.float64)


def weigher(method: str, network: Network, settings: Settings, all_layers: bool = False) -> Weigher:
    weights = link_weights(network.events, network.view)[1]
    if method == "formula":
        return WeightFormula(network, settings)
    if method == "median" or len(weights) < LEAST_LINKS:
        median = float(np.median(weights)) if len(weights) else 0.0
        return lambda src, dst: np.full(len(src), median)
    import xgboost

    holdout = Holdout(0.15, settings.seed + 1, all_layers=all_layers)
    split = holdout.split(network.events, network.view)
    src, dst, true = _hidden_weights(network, holdout, split, settings.seed)
    recipe = make_recipe(split.train, network.view, "-rooted_pagerank", settings.seed)
    table = Featurizer(Network(split.train, network.view), recipe).of_nodes(src, dst)
    # The absolute error asks for a median, which the logarithm leaves where it is.
    parameters = {
        "objective": "reg:absoluteerror",
        "max_depth": 5,
        "eta": 0.15,
        "min_child_weight": 10,
    }
    booster = xgboost.train(parameters, xgboost.DMatrix(table, np.log1p(true)), 60)
    return Regressor(Featurizer(network, recipe), booster, float(weights.min()))


def weight_errors(
    network: Network, splitter: TimeSplit | Holdout, settings: Settings
) -> dict[str, dict[str, float]]:
    """Each method's mean absolute and root mean square error on the weights of hidden links."""
    split = splitter.split(network.events, network.view)
    src, dst, true = _hidden_weights(network, splitter, split, settings.seed)
    seen, errors = Network(split.train, network.view), {}
    for method in METHODS:
        error = (
            weigher(method, seen, settings, getattr(splitter, "all_layers", False))(src, dst) - true
        )
        errors[method] = {
            "mae": float(np.abs(error).mean()),
            "rmse": float(np.sqrt((error**2).mean())),
        }
    return errors


def best_weigher(network: Network, settings: Settings, method: str | None) -> Weigher:
    """The named method or else the one with the least absolute error on held-out links."""
    if not method and len(link_weights(network.events, network.view)[0]) >= LEAST_LINKS:
        errors = weight_errors(network, Holdout(0.1, settings.seed), settings)
        method = min(errors, key=lambda name: round(errors[name]["mae"], 4))
        measured = ", ".join(f"{name} {error['mae']:.3g}" for name, error in errors.items())
        log.info("Weights by the %s. Mean absolute error on held-out links: %s.", method, measured)
    return weigher(method or "median", network, settings)


def _hidden_weights(
    network: Network, splitter: TimeSplit | Holdout, split: Split, seed: int
) -> tuple[Array, Array, Array]:
    """Some test links, in the training graph's numbers, and what they really weigh."""
    events: Events = network.events
    if isinstance(splitter, TimeSplit) and splitter.test_until is not None:
        events = events.until(splitter.test_until)
    keys, weights = link_weights(events, network.view)
    rng = np.random.default_rng(seed)
    test = rng.permutation(split.test)[:MOST_LINKS]
    original = (
        test if split.nodes is None else pair_keys(*(split.nodes[end] for end in split_keys(test)))
    )
    return *either_way(test, network.view.directed, rng), weights[np.searchsorted(keys, original)]
