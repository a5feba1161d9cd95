"""Logistic regression with an offset for each row, which Spark ML's does not support.

The offset is added to a row's log odds. It undoes the sampling of non-links, so that the fitted
model gives probabilities at the true class ratio (see `Examples`).
"""

from dataclasses import dataclass

import numpy as np

from sparklink.engine.jit import Array
from sparklink.models.examples import Examples
from sparklink.models.log_odds import logistic

MAX_NEWTON_STEPS = 30
MIN_IMPROVEMENT = 0.01  # Fitting stops when a step's first-order gain in the loss is below this.
RIDGE = 100.0  # the L2 penalty on the standardised coefficients of a `LogLinearModel`
SLIGHT_RIDGE = 0.01  # This penalty keeps a coefficient finite where one class is missing.
PSEUDOCOUNT = np.float32(0.01)  # This is added to each feature, so that 0 has a logarithm.
MIN_SCALE = 1e-3  # This is added to each column's standard deviation, which may be 0.


def fit_logistic(terms: Array, examples: Examples, ridge: Array | float = SLIGHT_RIDGE) -> Array:
    """Return the coefficients of the columns of `terms`, by Newton's method.

    `examples` gives each row's label, weight and offset. `ridge` may have a value for each column.
    """
    label = examples.label
    weight = examples.weight
    offset = examples.offset
    penalty = ridge * np.eye(terms.shape[1])

    def loss(coefficients: Array) -> float:
        log_odds = terms @ coefficients + offset
        log_loss = weight @ (np.logaddexp(0, log_odds) - label * log_odds)
        return float(log_loss + coefficients @ penalty @ coefficients / 2)

    # Start by undoing the offsets, which would otherwise leave every probability at 1.
    coefficients = np.linalg.solve(terms.T @ terms + penalty, terms.T @ (2 * label - 1 - offset))
    for _ in range(MAX_NEWTON_STEPS):
        probability = logistic(terms @ coefficients + offset)
        scaled_terms = terms * np.sqrt(weight * probability * (1 - probability))[:, None]
        hessian = scaled_terms.T @ scaled_terms + penalty
        descent = terms.T @ (weight * (label - probability)) - penalty @ coefficients
        step = np.linalg.solve(hessian, descent)
        if descent @ step < MIN_IMPROVEMENT:
            break
        current_loss = loss(coefficients)
        while loss(coefficients + step) > current_loss:
            step /= 2
        coefficients += step
    return np.asarray(coefficients)


@dataclass(frozen=True)
class LogLinearModel:
    """A logistic regression on the features' logarithms. With few links it beats trees."""

    coefficients: Array
    intercept: float

    @classmethod
    def fit(cls, examples: Examples) -> "LogLinearModel":
        logs = _logarithms(examples.table).astype(np.float64)
        mean = logs.mean(axis=0)
        scale = logs.std(axis=0) + MIN_SCALE
        terms = np.column_stack([(logs - mean) / scale, np.ones(len(logs))])
        ridge = np.append(np.full(len(mean), RIDGE), SLIGHT_RIDGE)
        fitted = fit_logistic(terms, examples, ridge)
        # Fold the standardisation into the coefficients. The last term is the constant.
        standardized = fitted[:-1]
        return cls(standardized / scale, float(fitted[-1] - standardized @ (mean / scale)))

    def log_odds(self, table: Array) -> Array:
        return np.asarray((_logarithms(table) * self.coefficients).sum(axis=1) + self.intercept)


def _logarithms(table: Array) -> Array:
    """Return the logarithms of a table, in which missing and negative values count as zero."""
    return np.asarray(np.log(np.fmax(table, 0) + PSEUDOCOUNT))
