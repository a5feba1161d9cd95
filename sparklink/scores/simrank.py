"""SimRank, as the discounted chance that random walks from the two ends meet."""

import math
from collections.abc import Iterator

import numpy as np

from sparklink.adjacency.csr import Csr, count_common
from sparklink.adjacency.network import Network
from sparklink.errors import InputError
from sparklink.runtime.jit import Array, kernel
from sparklink.scores.declarations import NEIGHBORHOOD
from sparklink.scores.neighborhood import TwoHop, neighborhood_walk
from sparklink.scores.predictor import Predictor, Rows, Settings, rows_of
from sparklink.scores.spread import GOLDEN, degree, next_random, random_neighbor

DECAY = 0.8
STEPS_PER_WALK = 2 / (1 - DECAY)
LEAST_CANDIDATES = 20
MOST_WALKS = 2000


class SimRank(Predictor):
    """A meeting at the first step is counted exactly, and later ones are sampled.

    Rankings are drawn from the pairs with the highest first term.
    """

    def __init__(self, network: Network, settings: Settings) -> None:
        super().__init__(network)
        if self.directed:
            raise InputError("simrank needs undirected links.")
        self.links, self.seed = network.adjacency.both, settings.seed
        self.first_term = TwoHop(
            network, neighborhood_walk(network, NEIGHBORHOOD["leicht_holme_newman"])
        )
        self.candidates = max(2 * settings.k, LEAST_CANDIDATES)
        affordable = settings.steps_per_source / (LEAST_CANDIDATES * STEPS_PER_WALK)
        self.walks = int(min(max(affordable, 4), MOST_WALKS))
        error = DECAY**2 * math.sqrt(math.log(2 / 0.05) / (2 * self.walks))
        self.accuracy = f"{self.walks:,} walks a pair: each score is within {error:.2g} at 95%"
        self.pairs_per_task = int(20_000_000 / (self.walks * STEPS_PER_WALK))
        self.standing_steps = int(self.candidates * self.walks * STEPS_PER_WALK)
        self.sources_per_task = self.pairs_per_task // self.candidates + 1

    def prepare_ranking(self) -> None:
        self.first_term.prepare_ranking()

    def score_ranks(self, src: Array, dst: Array) -> Array:
        return _simrank(self.links, src, dst, self.walks, self.seed)

    def rows(self, sources: Array) -> Iterator[Rows]:
        for chunk in np.array_split(sources, len(sources) // 100_000 + 1) if len(sources) else ():
            near = self.first_term.top(self.node[chunk], self.candidates)
            src, dst = self.rank[near.src], self.rank[near.dst]
            yield rows_of(chunk, src, dst, self.score_ranks(src, dst))


@kernel
def _simrank(links: Csr, src: Array, dst: Array, walks: int, seed: int) -> Array:
    scores, going_on = np.zeros(len(src)), int(DECAY * 2**32)
    for pair in range(len(src)):
        low, high = min(src[pair], dst[pair]), max(src[pair], dst[pair])
        if not degree(links, low):
            continue
        state, met = next_random(next_random(seed) ^ (low << 32 | high)), 0
        for _ in range(walks):
            one, other, time = low, high, 0
            while one != other and (time < 2 or next_random(state) & 0xFFFFFFFF < going_on):
                one = random_neighbor(links, one, state + GOLDEN)
                other = random_neighbor(links, other, state + GOLDEN + GOLDEN)
                state, time = state + GOLDEN + GOLDEN + GOLDEN, time + 1
            met += one == other and time > 1
        first = count_common(links, low, links, high) / (degree(links, low) * degree(links, high))
        scores[pair] = DECAY * first + DECAY**2 * met / walks
    return scores
