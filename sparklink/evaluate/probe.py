"""Asking predictors about a bounded sample of a split, in one pass of tasks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparklink.adjacency.csr import distinct, pair_keys, run_starts, split_keys
from sparklink.adjacency.network import View
from sparklink.errors import InputError
from sparklink.evaluate.negatives import draw_non_links
from sparklink.evaluate.splits import Split
from sparklink.runtime.jit import Array
from sparklink.runtime.workers import Workers
from sparklink.scores.broadcast import ranks_within
from sparklink.scores.predictor import Links, Predictor, count_outranking

SAMPLED_SOURCES = 100_000
MOST_PAIRS = 200_000
LEAST_NEGATIVES = 2000
STANDING_STEPS = 1_000_000_000
STANDING_SOURCES = (200, 10_000)


@dataclass(frozen=True)
class Probe:
    """Sampled sources in random order, their test links by source, and non-links."""

    sources: Array
    src: Array
    dst: Array
    negatives: tuple[Array, Array]
    non_link_count: int  # in the whole split
    whole: bool  # every node is a source

    @property
    def keys(self) -> Array:
        return pair_keys(self.src, self.dst)


class Answers(NamedTuple):
    """One predictor's view of a probe. Arrays of links follow `Probe.src`."""

    positive: Array
    negative: Array
    place: Array  # in the source's list of recommendations; inf beyond the depth asked for
    rank: Array  # among the source's non-links; NaN if not measured
    best: Links


def draw_probe(split: Split, view: View, sample: int, rng: np.random.Generator) -> Probe:
    count, (src, dst) = split.train.node_count, split_keys(split.test)
    if not view.directed:
        src, dst = split_keys(np.sort(np.append(split.test, pair_keys(dst, src))))
    nodes = rng.permutation(count).astype(np.int32)
    reached = np.cumsum(np.bincount(src, minlength=count)[nodes])
    # Fewer sources where test links are dense, and more where they are scarce.
    most, least = np.searchsorted(reached, [MOST_PAIRS, min(reached[-1], sample // 20 + 1)]) + 1
    sources = nodes[: max(min(sample, most), least)]
    chosen = np.zeros(count, bool)
    chosen[sources] = True
    src, dst = src[chosen[src]], dst[chosen[src]]
    known = split.train.of_layer(view.layer)
    links = distinct(np.append(known.keys(True) if view.directed else known.pairs[0], split.test))
    negatives = draw_non_links(count, links, max(len(src), LEAST_NEGATIVES), view.directed, rng)
    if not len(negatives[0]):
        raise InputError("Nothing to test against: every pair of nodes is linked.")
    non_links = count * (count - 1) // (1 if view.directed else 2) - len(links)
    return Probe(sources, src, dst, negatives, non_links, len(sources) == count)


def ask(
    workers: Workers, predictors: Mapping[str, Predictor], probe: Probe, depth: int
) -> dict[str, Answers]:
    for predictor in predictors.values():
        predictor.check_ranking(len(probe.sources))
        predictor.prepare_ranking()
    shared = workers.share((predictors, probe))
    least = min(predictor.sources_per_task for predictor in predictors.values()) // len(predictors)
    parts = min(len(workers.blocks(len(probe.sources), least + 1, 1 << 31)), workers.slots)

    def ask_part(part: int) -> dict[str, Answers]:
        predictors, probe = shared.get()
        return {
            name: _answer(predictor, probe, depth, part, parts)
            for name, predictor in predictors.items()
        }

    answered = workers.map(ask_part, range(parts))
    merged = {}
    for name, predictor in predictors.items():
        *columns, rankings = zip(*(answers[name] for answers in answered), strict=True)
        best = predictor.merge_best(list(rankings), wanted_best(probe, predictor.directed))
        merged[name] = Answers(*(np.fmin.reduce(column) for column in columns), best)  # type: ignore[call-arg]
    return merged


def wanted_best(probe: Probe, directed: bool) -> int:
    """As many as there are test links to find."""
    return len(probe.src) // 2 if probe.whole and not directed else len(probe.src)


def _answer(predictor: Predictor, probe: Probe, depth: int, part: int, parts: int) -> Answers:
    """Fills this part's share of each array, and leaves NaN in the rest."""
    positive, place, rank = np.full((3, len(probe.src)), np.nan)
    negative = np.full(len(probe.negatives[0]), np.nan)
    own = np.flatnonzero(probe.src % parts == part)
    src, dst = probe.src[own], probe.dst[own]
    positive[own] = predictor.score(src, dst)
    negative[part::parts] = predictor.score(*(end[part::parts] for end in probe.negatives))
    top = predictor.top(distinct(src), depth)
    _, found, listed = np.intersect1d(probe.keys[own], pair_keys(top.src, top.dst), True, True)
    place[own], place[own[found]] = np.inf, ranks_within(top.src)[listed]
    affordable = np.clip(STANDING_STEPS // predictor.standing_steps, *STANDING_SOURCES)
    ranked = own[np.isin(src, probe.sources[np.isin(probe.sources, probe.src)][:affordable])]
    rank[ranked] = _mid_ranks(predictor, probe.src[ranked], probe.dst[ranked])
    best = predictor.best(
        probe.sources[part::parts], wanted_best(probe, predictor.directed), probe.whole
    )
    return Answers(positive, negative, place, rank, best)


def _mid_ranks(predictor: Predictor, src: Array, dst: Array) -> Array:
    score, above, equal = predictor.standing(src, dst)
    # The source's other test links are not non-links, so they do not count against this one.
    starts = run_starts(src)
    fellow_above, fellow_equal = count_outranking(
        src[starts], np.append(starts, len(src)), score, src, score
    )
    return np.asarray(1 + above - fellow_above + (equal - fellow_equal) / 2)
