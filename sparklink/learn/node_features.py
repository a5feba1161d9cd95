"""What is known of each node. A pair has each of these for both its ends."""

from collections.abc import Callable

import numpy as np

from sparklink.adjacency.csr import Csr
from sparklink.adjacency.events import Events
from sparklink.adjacency.network import Network
from sparklink.learn.surroundings import Terrain
from sparklink.runtime.jit import Array, kernel

LARGEST_COMPONENT = 1e9
# Gives a value for each rank.
NodeFeature = Callable[[Network, Terrain], Array]


def node_features(events: Events, directed: bool) -> dict[str, dict[str, NodeFeature]]:
    """The features that these events allow, by group."""
    groups: dict[str, dict[str, NodeFeature]] = {
        "nodes": {
            "degree": lambda network, terrain: terrain.links.lengths,
            "clustering": _clustering,
            "neighbor_degree": _neighbor_degree,
            "component_size": _component_size,
        }
    }
    if directed:
        groups["nodes"]["out_degree"] = lambda network, terrain: network.adjacency.out.lengths
        groups["nodes"]["in_degree"] = lambda network, terrain: network.adjacency.into.lengths
    if events.weight is not None or events.time is not None:
        groups["activity"] = {"strength": lambda network, terrain: terrain.strength}
    if events.time is not None:
        groups["activity"]["idle_time"] = lambda network, terrain: _age(network, np.fmin)
        groups["activity"]["active_time"] = lambda network, terrain: _age(network, np.fmax)
        groups["activity"]["new_neighbors"] = _new_neighbors
    if events.authorships:
        groups["papers"] = {
            "papers": lambda network, terrain: _papers(network, 1.0),
            "recent_papers": lambda network, terrain: _papers(network, 0.5),
            "team_size": lambda network, terrain: (
                _papers(network, 0.5, True) / _papers(network, 0.5).clip(1e-30)
            ),
        }
    groups["attributes"] = {f"attribute_{name}": _attribute(name) for name in events.attributes}
    return groups


def _attribute(name: str) -> NodeFeature:
    return lambda network, terrain: network.events.attributes[name][network.adjacency.node]


def _clustering(network: Network, terrain: Terrain) -> Array:
    degree = terrain.links.lengths
    return np.asarray(2 * count_triangles(terrain.links) / np.maximum(degree * (degree - 1), 1))


def _neighbor_degree(network: Network, terrain: Terrain) -> Array:
    links = terrain.links
    totals = np.append(0, np.cumsum(links.lengths[links.node]))
    return np.asarray(np.diff(totals[links.ptr]) / np.maximum(links.lengths, 1))


def _component_size(network: Network, terrain: Terrain) -> Array:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    links, count = terrain.links, len(terrain.strength)
    matrix = csr_array((np.ones(len(links.node), bool), links.node, links.ptr), (count, count))
    # The rows are symmetric, and this form of the search needs no transposed copy.
    component = connected_components(matrix, connection="strong")[1]
    # The largest gets a fixed size, so that it means the same once the graph has grown.
    sizes = np.bincount(component)
    return np.asarray(np.where(sizes == sizes.max(), LARGEST_COMPONENT, sizes)[component])


def _age(network: Network, pick: np.ufunc) -> Array:
    events = network.events
    assert events.time is not None and events.now is not None
    ages = np.full(events.node_count, np.nan)
    for end in (events.src, events.dst):
        pick.at(ages, end, events.now - events.time)
    return ages[network.adjacency.node]


def _new_neighbors(network: Network, terrain: Terrain) -> Array:
    """How quickly the node has lately been making first contacts."""
    events = network.events
    assert events.time is not None and events.now is not None
    starts = events.pairs[1]
    age = events.now - np.minimum.reduceat(events.time, starts)
    weight = 0.5 ** (age / terrain.half_life)
    counts = sum(
        np.bincount(end[starts], weight, events.node_count) for end in (events.src, events.dst)
    )
    return np.asarray(counts)[network.adjacency.node]


def _papers(network: Network, yearly_decay: float, by_team: bool = False) -> Array:
    events, papers = network.events, network.events.authorships
    assert papers
    weight = yearly_decay ** ((events.now or 0) - papers.year) * (papers.team if by_team else 1)
    return np.bincount(papers.author, weight, events.node_count)[network.adjacency.node]


@kernel
def count_triangles(links: Csr) -> Array:
    """Each triangle is found from its lowest rank, so a hub's row is never read whole."""
    count = len(links.ptr) - 1
    triangles, marked = np.zeros(count), np.full(count, -1, np.int32)
    for low in range(count):
        for at in range(links.ptr[low + 1] - 1, links.ptr[low] - 1, -1):
            middle = links.node[at]
            if middle < low:
                break
            for other in range(links.ptr[middle + 1] - 1, links.ptr[middle] - 1, -1):
                high = links.node[other]
                if high < middle:
                    break
                if marked[high] == low:
                    triangles[low] += 1
                    triangles[middle] += 1
                    triangles[high] += 1
            marked[middle] = low
    return triangles
