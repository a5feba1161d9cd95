"""What locations add to link prediction: none, a few, inferred ones and all, on the same splits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from sparklink.adjacency.events import Events, Whereabouts
from sparklink.adjacency.network import Network, View
from sparklink.api.inputs import Common, start
from sparklink.errors import check_range
from sparklink.evaluate.evaluation import Factory, Protocol, run_protocol
from sparklink.evaluate.splits import Holdout
from sparklink.geo.positions import with_locations
from sparklink.io.output import PathName
from sparklink.io.roles import LOCATIONS
from sparklink.io.sources import GraphSource
from sparklink.io.tables import TableSource
from sparklink.learn.catalog import SCORES
from sparklink.learn.model import Learned
from sparklink.learn.training import fit, prepare
from sparklink.runtime.jit import Array
from sparklink.runtime.progress import step
from sparklink.runtime.record import recorded
from sparklink.runtime.workers import Workers
from sparklink.scores.predictor import Predictor, Settings

MODEL = "boosted"
BASELINE = (MODEL, "none")
# Each predictor, with the locations that it gets.
COMPARED = (
    ("resource_allocation", "none"),
    *(("geo_distance", locations) for locations in ("seeds", "inferred", "true")),
    *((MODEL, locations) for locations in ("none", "seeds", "inferred", "true")),
)
METRICS = ("recall_at_k", "auc")


@recorded
def location_study(
    graph: GraphSource,
    locations: TableSource,
    out: PathName | None = None,
    *,
    known: float = 0.2,
    holdout: float = 0.1,
    repeats: int = 5,
    location_columns: str | Sequence[str] | None = None,
    **options: Unpack[Common],
) -> list[dict[str, Any]]:
    """Recall at 10 and AUC on hidden links, by predictor and by the locations that it gets.

    `seeds` are the share `known` of the true locations, and `inferred` adds what they and the
    training links imply. `recall_gain` is over the model with no locations, split by split.
    """
    check_range("--known", known, 0.001, 1)
    check_range("--holdout", holdout, 0.001, 0.9)
    check_range("--repeats", repeats, 2, 1000)
    with start(graph, out, options, Common) as job:
        seed, places = job.settings().seed, job.places(locations, LOCATIONS, location_columns)
        shared = job.run.share(with_locations(job.index, places, False, seed).events)

        def measure(repeat: int) -> Array:
            return _measure(shared.get(), known, Holdout(holdout, (seed + repeat) % 2**31))

        with step("Comparing predictors"):
            results = np.array(job.run.map(measure, range(repeats)))
        gains = results[:, :, :1] - results[:, [COMPARED.index(BASELINE)], :1]
        results, rows = np.concatenate([results, gains], axis=2), []
        for (predictor, given), values in zip(COMPARED, results.transpose(1, 2, 0), strict=True):
            row: dict[str, Any] = {"predictor": predictor, "locations": given}
            for metric, own in zip((*METRICS, "recall_gain"), values, strict=True):
                row |= {metric: float(own.mean()), f"{metric}_std": float(own.std(ddof=1))}
            rows.append(row)
        if out is not None:
            job.destination.write_rows(job.run.put(pa.Table.from_pylist(rows)))
        return rows


def _measure(events: Events, known: float, splitter: Holdout) -> Array:
    assert events.whereabouts
    true = events.whereabouts.known
    placed = np.random.default_rng(splitter.seed).permutation(np.flatnonzero(true[:, 2] > 0))
    seeds = true.copy()
    seeds[placed[max(round(known * len(placed)), 1) :]] = np.nan
    given = {
        "none": None,
        "seeds": Whereabouts(seeds),
        "inferred": Whereabouts(seeds, infer=True),
        "true": Whereabouts(true),
    }
    factories = {
        f"{name} {locations}": _factory(name, given[locations], splitter)
        for name, locations in COMPARED
    }
    protocol = Protocol(splitter, View(), Settings(splitter.seed))
    outcomes = run_protocol(Workers(), events, protocol, factories).outcomes
    return np.array([[outcomes[name].metrics[m].value for m in METRICS] for name in factories])


def _factory(name: str, whereabouts: Whereabouts | None, splitter: Holdout) -> Factory:
    def make(training: Network, settings: Settings, workers: Workers) -> Predictor:
        network = Network(replace(training.events, whereabouts=whereabouts), training.view)
        if name != MODEL:
            return SCORES[name](network, settings)
        course = prepare(workers, network, (), settings.seed, splitter)
        return Learned(network, fit(workers, course, MODEL), settings.k)

    return make
