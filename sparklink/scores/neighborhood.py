"""A declared neighbourhood score under the broadcast plan."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from sparklink.adjacency.csr import NO_WEIGHTS, Csr, empty_csr
from sparklink.adjacency.network import Network
from sparklink.runtime.jit import Array
from sparklink.scores.declarations import (
    EXPLAINING_NEIGHBORS,
    LARGEST_EXPONENT,
    SUM_LIMIT,
    UNIT,
    Divisor,
    Neighborhood,
)
from sparklink.scores.hubs import Hubs, arrange_hubs
from sparklink.scores.predictor import Predictor, Rows, Selection
from sparklink.scores.top_k import new_scratch, select_top
from sparklink.scores.walk import Walk, fill_rows, pair_scores, strongest_middles


class TwoHop(Predictor):
    def __init__(self, network: Network, walk: Walk) -> None:
        super().__init__(network)
        self.walk = walk
        lengths = walk.right.lengths
        self.standing_steps = int(lengths @ lengths) // len(self.node) + 1

    @cached_property
    def hubs(self) -> Hubs:
        return arrange_hubs(self.walk)

    def prepare_ranking(self) -> None:
        _ = self.hubs

    def score_ranks(self, src: Array, dst: Array) -> Array:
        return pair_scores(self.walk, src, dst)

    def select(self, sources: Array, selection: Selection) -> int:
        return select_top(self.walk, self.hubs, sources, selection, new_scratch(self.walk))

    def rows(self, sources: Array) -> Iterator[Rows]:
        work = new_scratch(self.walk)
        return self.rows_filled_by(partial(fill_rows, self.walk, work.acc, work.touched), sources)

    def explain(self, src: Array, dst: Array) -> Array:
        best = strongest_middles(self.walk, self.rank[src], self.rank[dst], EXPLAINING_NEIGHBORS)
        return np.where(best >= 0, self.node[best], -1)


def neighborhood_walk(network: Network, score: Neighborhood) -> Walk:
    adjacency, weighted = network.adjacency, network.view.weighted
    out, into = adjacency.out, adjacency.into
    sizes = (NO_WEIGHTS, NO_WEIGHTS)
    if any(score.divisor):
        sizes = (out.totals(), into.totals()) if out is not into else (out.totals(),) * 2
    damp = score.weighted_damping if weighted and score.weighted_damping else score.damping
    with np.errstate(divide="ignore"):
        damping = damp(adjacency.both.totals(), np)
    # Such a node has one neighbour or no weight, and so lies on no path that counts.
    damping[~(damping > 0)] = np.inf
    if weighted and not score.overlap:
        out = out._replace(weight=np.sqrt(out.weight))
        into = into._replace(weight=np.sqrt(into.weight)) if network.view.directed else out
    return plain_walk(out, out, into, network.known, damping, score.overlap and weighted)._replace(
        src_size=sizes[0], dst_size=sizes[1], divisor=score.divisor
    )


def plain_walk(
    left: Csr, right: Csr, back: Csr, known: Csr, damping: Array, overlap: bool = False
) -> Walk:
    """Σ left(u, z) · right(z, v) / damping(z)."""
    if len(left.weight):
        heaviest = _row_maxima(right, right.weight)[left.node]
        joint = np.minimum(left.weight, heaviest) if overlap else left.weight * heaviest
        # Weights can span many orders of magnitude, so each source gets its own scale.
        largest_sum = _row_maxima(left, joint / damping[left.node]) * left.lengths
    else:
        largest_sum = np.array([2.0 * left.lengths.max(initial=1)])  # No term exceeds 1 / ln 2.
    with np.errstate(divide="ignore", over="ignore"):
        exponent = np.minimum(np.floor(np.log2(SUM_LIMIT / UNIT / largest_sum)), LARGEST_EXPONENT)
    scale, none = UNIT * 2.0**exponent, NO_WEIGHTS
    return Walk(
        left, right, back, known, damping, scale, none, none, Divisor(), overlap, none, empty_csr(0)
    )


def _row_maxima(csr: Csr, values: Array) -> Array:
    maxima, filled = np.zeros(len(csr.ptr) - 1), csr.lengths > 0
    maxima[filled] = np.maximum.reduceat(values, csr.ptr[:-1][filled])
    return maxima
