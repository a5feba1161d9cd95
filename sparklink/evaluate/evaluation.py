"""Running a protocol over its repeats, and gathering each predictor's metrics."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sparklink.adjacency.events import Events
from sparklink.adjacency.network import Network, View
from sparklink.evaluate import metrics
from sparklink.evaluate.metrics import Estimate
from sparklink.evaluate.probe import SAMPLE, Answers, Probe, ask, draw_probe
from sparklink.evaluate.splits import Holdout, TimeSplit
from sparklink.runtime.jit import Array
from sparklink.runtime.progress import step
from sparklink.runtime.workers import Workers
from sparklink.scores.distance import Distance
from sparklink.scores.predictor import Predictor, Settings

Factory = Callable[[Network, Settings, Workers], Predictor]
GRID = np.linspace(0, 1, 201)
SMALL_GRAPH_ROWS = 1_000_000
DEGREE_GROUPS = {"0": 0, "1-2": 2, "3-9": 9, "10-49": 49, "50+": np.inf}
DISTANCE_GROUPS = {"1": 1, "2": 2, "3": 3, "4+": 1e18, "no path": np.inf}


@dataclass(frozen=True)
class Protocol:
    splitter: TimeSplit | Holdout
    view: View
    settings: Settings
    repeats: int = 1
    sample: int = SAMPLE

    @property
    def depth(self) -> int:
        """How far the recall curve reaches."""
        return max(30, self.settings.k)


@dataclass
class Outcome:
    """One predictor's results. `groups` has (by, group): share of links, recall_at_k and auc."""

    metrics: dict[str, Estimate]
    curves: dict[str, Array]
    groups: dict[tuple[str, str], Array]
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Evaluation:
    """With several repeats, an estimate's `error` is the standard deviation between them."""

    protocol: Protocol
    counts: dict[str, int]
    outcomes: dict[str, Outcome]
    in_years: bool
    weight_errors: dict[str, dict[str, float]] = field(default_factory=dict)

    def ranking(self) -> list[str]:
        def merit(name: str) -> tuple[float, float]:
            found = self.outcomes[name].metrics
            return found["recall_at_k"].value, found["auc"].value

        return sorted(self.outcomes, key=merit, reverse=True)

    def margin(self, estimate: Estimate) -> float:
        """Half the width of a 95% interval."""
        from scipy.special import stdtrit

        repeats = self.protocol.repeats
        return float(
            (stdtrit(repeats - 1, 0.975) if repeats > 1 else 1.96) * estimate.error / repeats**0.5
        )


def run_protocol(
    workers: Workers,
    events: Events,
    protocol: Protocol,
    factories: Mapping[str, Factory],
    on_driver: bool = False,
) -> Evaluation:
    """`on_driver` is for predictors that need the Spark session to be built."""
    if protocol.repeats > 1 and len(events) <= SMALL_GRAPH_ROWS and not on_driver:
        shared = workers.share(events)
        runs = workers.map(
            lambda n: _run_once(Workers(), shared.get(), protocol, factories, n),
            range(protocol.repeats),
        )
    else:
        runs = [_run_once(workers, events, protocol, factories, n) for n in range(protocol.repeats)]
    if len(runs) == 1:
        return runs[0]
    outcomes = {name: _average([run.outcomes[name] for run in runs]) for name in runs[0].outcomes}
    return Evaluation(protocol, runs[0].counts, outcomes, events.in_years)


def _average(outcomes: list[Outcome]) -> Outcome:
    first = outcomes[0]
    values = {name: [o.metrics[name].value for o in outcomes] for name in first.metrics}
    groups = {}
    for key in sorted({key for outcome in outcomes for key in outcome.groups}):
        rows = np.array([outcome.groups[key] for outcome in outcomes if key in outcome.groups])
        groups[key] = np.append(
            rows[:, 0].sum() / len(outcomes), np.average(rows[:, 1:], 0, rows[:, 0])
        )
    return Outcome(
        {name: Estimate(float(np.mean(v)), float(np.std(v, ddof=1))) for name, v in values.items()},
        {name: np.mean([o.curves[name] for o in outcomes], axis=0) for name in first.curves},
        groups,
        first.details,
    )


def _run_once(
    workers: Workers,
    events: Events,
    protocol: Protocol,
    factories: Mapping[str, Factory],
    repeat: int,
) -> Evaluation:
    with step("Splitting"):
        split = protocol.splitter.split(events, protocol.view, repeat)
        rng = np.random.default_rng([protocol.settings.seed, repeat, 2])
        probe = draw_probe(split, protocol.view, protocol.sample, rng)
    network = Network(split.train, protocol.view)
    seed = (protocol.settings.seed + repeat) % 2**31
    settings = replace(protocol.settings, seed=seed, workload=4 * len(probe.nodes))
    with step("Preparing predictors"):
        predictors = {name: make(network, settings, workers) for name, make in factories.items()}
    with step("Measuring"):
        answers = ask(workers, predictors, probe, protocol.depth)
    groups = _groups(network, probe)
    outcomes = {
        name: _outcome(predictors[name], answers[name], probe, groups, protocol)
        for name in predictors
    }
    counts = {
        "training_nodes": split.train.node_count,
        "training_links": len(split.train.of_layer(protocol.view.layer).pairs[0]),
        "test_links": len(split.test),
        "cold_start_links": split.cold_start,
        "repeated_links": split.repeats,
        "sampled_links": len(probe.src),
        "sampled_nodes": len(probe.nodes),
    }
    return Evaluation(protocol, counts, outcomes, events.in_years)


def _groups(network: Network, probe: Probe) -> dict[tuple[str, str], Array]:
    """The probe's links by their source's degree, and by how far apart their ends were."""
    adjacency = network.adjacency
    measures = {
        "degree": (adjacency.both.lengths[adjacency.rank[probe.src]], DEGREE_GROUPS),
        "distance": (-Distance(network).score(probe.src, probe.dst), DISTANCE_GROUPS),
    }
    groups: dict[tuple[str, str], Array] = {}
    for by, (values, bounds) in measures.items():
        group = np.searchsorted(list(bounds.values()), values)
        groups |= {(by, name): group == i for i, name in enumerate(bounds) if (group == i).any()}
    return groups


def _outcome(
    predictor: Predictor,
    answers: Answers,
    probe: Probe,
    groups: Mapping[tuple[str, str], Array],
    protocol: Protocol,
) -> Outcome:
    positive, negative, k = answers.positive, answers.negative, protocol.settings.k
    found, measured = answers.place <= k, ~np.isnan(answers.rank)
    rank, ranked_src = answers.rank[measured], probe.src[measured]
    share, chance = probe.precision(answers.best), probe.chance
    precision = Estimate(share, np.sqrt(share * (1 - share) / probe.wanted))
    results = {
        "recall_at_k": metrics.mean_by_source(found, probe.src),
        "auc": metrics.auc(positive, negative),
        "average_precision": metrics.average_precision(positive, negative),
        "precision": precision,
        "lift": Estimate(precision.value / chance, precision.error / chance),
        "mrr": metrics.mean_by_source(1 / rank, ranked_src),
        "hits_at_k": metrics.mean_by_source(rank <= k, ranked_src),
    }
    if predictor.threshold is not None:
        results["accuracy"], results["f1"] = metrics.accuracy_and_f1(
            positive, negative, predictor.threshold
        )
    false_rate, recall, precisions = metrics.curves(positive, negative)
    curves = {
        "roc": np.interp(GRID, np.append(0, false_rate), np.append(0, recall)),
        "precision_recall": precisions[np.minimum(np.searchsorted(recall, GRID), len(recall) - 1)],
        "recall_at_k": np.searchsorted(
            np.sort(answers.place), np.arange(1, protocol.depth + 1), "right"
        )
        / len(found),
    }
    by_group = {
        key: np.array(
            [links.mean(), found[links].mean(), metrics.auc(positive[links], negative).value]
        )
        for key, links in groups.items()
    }
    return Outcome(results, curves, by_group, predictor.details())
