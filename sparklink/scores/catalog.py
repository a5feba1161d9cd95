"""Every score by name."""

from collections.abc import Callable
from functools import partial

from sparklink.adjacency.network import Network
from sparklink.scores.declarations import NEIGHBORHOOD, POPULARITY, RANDOM
from sparklink.scores.everyone import ByPopularity, Random
from sparklink.scores.neighborhood import TwoHop, neighborhood_walk
from sparklink.scores.predictor import Predictor, Settings

Factory = Callable[[Network, Settings], Predictor]


def _two_hop(name: str, network: Network, settings: Settings) -> Predictor:
    if name in POPULARITY:
        return ByPopularity(network, POPULARITY[name])
    return TwoHop(network, neighborhood_walk(network, NEIGHBORHOOD[name]))


SCORES: dict[str, Factory] = {
    **{name: partial(_two_hop, name) for name in (*NEIGHBORHOOD, *POPULARITY)},
    RANDOM: lambda network, settings: Random(network, settings.seed),
}
