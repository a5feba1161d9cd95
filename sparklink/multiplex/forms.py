"""The form of a multiplex score: a few choices and formulas, which both plans compute it from.

As in `scores.forms`, a formula is plain arithmetic that serves NumPy's arrays and Spark's columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sparklink.engine.jit import Array
from sparklink.errors import check_choice
from sparklink.scores.forms import Damping
from sparklink.scores.predictor import ScoreParameters

# It takes a layer's weight, the layer's mean degree, a common neighbour's degree in the layer, and
# the module that has `log` and the like. It returns the weight of a link to that neighbour.
HopWeight = Callable[[Any, Any, Any, Any], Any]


@dataclass(frozen=True)
class MultiplexForm:
    """A score for a target layer, which has at most one of `within_layers` and `across_layers`."""

    # Whether each other layer that links the pair adds its weight.
    counts_links: bool = False
    # Whether the other layers' weights are multiplied by their similarity to the target in
    # betweenness. The target's own weight is then 1.
    by_similarity: bool = False
    # With this damping, each layer's common neighbours sum to some x, and the layer adds its weight
    # times x / (1 + x).
    within_layers: Damping | None = None
    # With this, a hop weighs the sum over the layers that have it, and each common neighbour adds
    # the product of its two hops. A layer counts only where the neighbour has several links.
    across_layers: HopWeight | None = None

    def __post_init__(self) -> None:
        if self.within_layers and self.across_layers:
            raise ValueError("A form counts common neighbours within layers or across them.")

    def layer_weights(
        self,
        names: Sequence[str],
        target: int,
        parameters: ScoreParameters,
        likelihood: Array,
        similarity: Callable[[], Array],
    ) -> Array:
        """Return each layer's weight, from its likelihood unless the user has set one.

        `similarity` returns each layer's similarity to the target, and is called only if needed.
        """
        weights = likelihood.copy()
        weights[target] = 1
        for name, weight in parameters.layer_weights:
            weights[names.index(check_choice("layer", name, names))] = weight
        if self.by_similarity:
            weights *= similarity()
            weights[target] = 1
        return weights
