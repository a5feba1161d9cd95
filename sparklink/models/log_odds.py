"""Turning a classifier's log odds into probabilities."""

import numpy as np

from sparklink.engine.jit import Array


def logistic(log_odds: Array | float) -> Array:
    """Return the probabilities that have these log odds. Tiny ones stay distinct."""
    with np.errstate(over="ignore"):  # An overflow gives the probability 0, which is right.
        return np.asarray(1 / (1 + np.exp(-log_odds)))
