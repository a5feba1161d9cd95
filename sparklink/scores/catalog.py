"""Every score by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sparklink.adjacency.network import Network
from sparklink.scores import paths
from sparklink.scores.declarations import NEIGHBORHOOD, POPULARITY, RANDOM
from sparklink.scores.distance import Distance
from sparklink.scores.everyone import ByPopularity, Random
from sparklink.scores.neighborhood import TwoHop, neighborhood_walk
from sparklink.scores.paths import Katz, Spreading
from sparklink.scores.predictor import Predictor, Settings
from sparklink.scores.simrank import SimRank

Factory = Callable[[Network, Settings], Predictor]


def _two_hop(name: str, network: Network, settings: Settings) -> Predictor:
    if name in POPULARITY:
        return ByPopularity(network, POPULARITY[name])
    predictor = TwoHop(network, neighborhood_walk(network, NEIGHBORHOOD[name]))
    predictor.needs_common_neighbor = True
    return predictor


SCORES: dict[str, Factory] = {
    **{name: partial(_two_hop, name) for name in (*NEIGHBORHOOD, *POPULARITY)},
    RANDOM: lambda network, settings: Random(network, settings.seed),
    "graph_distance": lambda network, settings: Distance(network),
    "katz": Katz,
    "local_path": lambda network, settings: Katz(network, replace(settings, length=3)),
    "rooted_pagerank": partial(Spreading, kind=paths.PAGERANK),
    "simrank": SimRank,
    "hitting_time": partial(Spreading, kind=paths.HITTING),
    "commute_time": partial(Spreading, kind=paths.COMMUTE),
    "normalized_hitting_time": partial(Spreading, kind=paths.NORMALIZED_HITTING),
}
