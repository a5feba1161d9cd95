"""What positions say about a pair, besides the distance between its ends. NaN means unknown."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sparklink.adjacency.csr import Csr
from sparklink.adjacency.network import Network
from sparklink.geo.positions import positions
from sparklink.geo.scores import GeoDistance
from sparklink.geo.sphere import crowd_sizes, km_between
from sparklink.runtime.jit import Array, kernel
from sparklink.scores.predictor import Settings

KINDS = ("location_confidence", "people_nearby", "friends_nearby", "friends_near_other")
FEATURES = tuple(f"{end}_{kind}" for kind in KINDS for end in ("src", "dst"))
NEARBY_KM = 25.0  # a friend this far away counts by half
MOST_FRIENDS = 16  # read of each node
NEAREST_CANDIDATES = 10
PairFeature = Callable[[Array, Array], Array]


def geo_features(network: Network, names: Sequence[str]) -> dict[str, PairFeature]:
    """Those of the named features that are of positions. They take the ranks of the two ends."""
    if not set(names) & set(FEATURES):
        return {}
    (points, confidence), links = positions(network), network.adjacency.both
    placed, everyone = ~np.isnan(confidence), np.arange(len(points), dtype=np.int32)
    people = np.full(len(points), np.nan)
    people[placed] = crowd_sizes(points[placed]) / max(placed.sum(), 1)
    near = partial(_friends_near, points, links)
    kinds = (
        partial(_own, confidence),
        partial(_own, people),
        partial(_own, near(everyone, everyone)),
        near,
    )
    features: dict[str, PairFeature] = {}
    for kind, measure in zip(KINDS, kinds, strict=True):
        features |= {f"src_{kind}": measure, f"dst_{kind}": partial(_swapped, measure)}
    return {name: features[name] for name in names if name in features}


def nearest_strangers(network: Network) -> Csr:
    """For each rank, the closest nodes that it has no link to."""
    adjacency = network.adjacency
    nearest = GeoDistance(network, Settings()).top(adjacency.node, NEAREST_CANDIDATES)
    return adjacency.links(nearest.src, nearest.dst, directed=True)


def _own(values: Array, src: Array, dst: Array) -> Array:
    return np.asarray(values[src])


def _swapped(measure: PairFeature, src: Array, dst: Array) -> Array:
    return measure(dst, src)


@kernel
def _friends_near(points: Array, links: Csr, nodes: Array, others: Array) -> Array:
    """The share of each node's located friends who live near the other node."""
    shares = np.empty(len(nodes))
    for pair, node in enumerate(nodes):
        start, stop, near, placed = links.ptr[node], links.ptr[node + 1], 0.0, 0.0
        for at in range(start, stop, (stop - start - 1) // MOST_FRIENDS + 1 if stop > start else 1):
            km = km_between(points, links.node[at], others[pair])
            if km >= 0:
                near += 1 / (1 + (km / NEARBY_KM) ** 2)
                placed += 1
        shares[pair] = near / placed
    return shares
