"""The fitted model of a forecast, which turns window features into probabilities.

Pairs fall into three strata: past pairs, which have interacted, the other candidates, and all the
rest (see `sparklink.features.window.rows`).
"""

from dataclasses import dataclass

import numpy as np

from sparklink.engine.jit import Array
from sparklink.features.window.rows import PAST, FeatureRows
from sparklink.models.boosted import BoostedTrees
from sparklink.models.forecast.linear import LogLinearModel
from sparklink.models.log_odds import logistic
from sparklink.models.model import Classifier
from sparklink.temporal.baselines import PRESENCE_DECAY

MIN_PROBABILITY = 1e-9  # keeps log odds finite


@dataclass(frozen=True)
class CalibratedClassifier:
    """A classifier whose log odds are brought to the true class ratio of each stratum."""

    classifier: Classifier
    columns: Array  # the positions of the features that it reads
    intercepts: Array  # the log odds that each stratum adds
    slope: float = 1.0  # the factor on the classifier's own log odds
    # Among past pairs, a second model may have a share in the log odds.
    log_linear: LogLinearModel | None = None
    log_linear_share: float = 0.0

    def predict(self, features: FeatureRows) -> Array:
        """Return the probability that each pair interacts."""
        table = features.table
        if len(self.columns) < table.shape[1]:
            table = table.take(self.columns, axis=1)
        log_odds = self.slope * classifier_log_odds(self.classifier, table)
        log_odds = log_odds + self.intercepts[features.stratum]
        if self.log_linear:
            is_past = features.stratum == PAST
            difference = self.log_linear.log_odds(table[is_past]) - log_odds[is_past]
            log_odds[is_past] += self.log_linear_share * difference
        return logistic(log_odds)


@dataclass(frozen=True)
class ForecastModel:
    """A classifier, and a filter that drops the pairs that have not lately shared a community.

    Without a classifier it ranks by decayed presence, which counts the windows in which a pair
    interacted and discounts the older ones.
    """

    classifier: CalibratedClassifier | None = None
    filter_method: str | None = None  # the filter's community method, or None for no filter
    reason: str = ""  # why there is no classifier, or else why the filter is on or off

    def predict(self, features: FeatureRows) -> Array:
        """Return the probability that each pair interacts, or DROPPED if the filter removes it."""
        if self.classifier:
            probability = self.classifier.predict(features)
        else:  # Scaled so that a pair that is present in every window approaches 1.
            probability = features.baseline("decayed_presence") * (1 - PRESENCE_DECAY)
        if self.filter_method is None:
            return probability
        return features.filter_by_community(probability, self.filter_method)


def classifier_log_odds(classifier: Classifier, table: Array) -> Array:
    """Return each row's log odds, reading a Spark ML classifier's score as a probability."""
    if isinstance(classifier, BoostedTrees):
        return classifier.log_odds(table)
    probability = classifier.predict(table).clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    return np.asarray(np.log(probability / (1 - probability)))
