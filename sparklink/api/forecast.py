"""The verb `forecast`, which predicts who interacts in the next window."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparklink.api.inputs import read_excluded, read_table, report_unknown
from sparklink.api.job import Job, open_job
from sparklink.api.options.temporal import ForecastOptions
from sparklink.api.predictors import chosen_classifier
from sparklink.api.rows import ResultFrame
from sparklink.api.timelines import open_timeline
from sparklink.api.verb import verb
from sparklink.engine.progress import log, step
from sparklink.engine.storage_path import StoragePath
from sparklink.features.window.spec import parse_window_features
from sparklink.index.node_ids import look_up
from sparklink.io.schema import PAIRS
from sparklink.models.forecast.backtest import Backtest
from sparklink.models.forecast.pipeline import FittedForecast, ForecastPipeline
from sparklink.models.forecast.ranking import rank_candidates, score_given_pairs
from sparklink.models.forecast.settings import ForecastSettings
from sparklink.models.forecast.tables import members_table, ranking_table, scored_pairs_table
from sparklink.report.forecast import render_backtest


class EvaluatedForecast(NamedTuple):
    """A forecast, together with the figures of the same method on the last windows.

    Attributes:
        links: The rows of `forecast`, or None if they were written to `out`.
        backtest: The metrics of the forecast and of the baselines.
    """

    links: ResultFrame | None
    backtest: Backtest


@verb(ForecastOptions)
def forecast(options: ForecastOptions) -> ResultFrame | EvaluatedForecast | None:
    """Forecast which pairs interact in the window after the last event, repeats included.

    All candidates are given, best first, or the `top` best, or the given `pairs`. With `weak_ties`
    the nodes are communities, each named after its best-connected member. `evaluate` also
    forecasts the last `test_windows` in turn, and saves the figures and a report beside `out`.

    Returns:
        `src, dst, score`, where the score is the chance of an interaction; or None if the rows
        were written to `out`. With `evaluate` or `report`, an `EvaluatedForecast`.

    Example:
        >>> links = sparklink.forecast("messages.csv", window="30d", top=100)
        >>> links.columns, links.count()
        (['src', 'dst', 'score'], 100)
    """
    settings = _settings(options)
    wants_backtest = bool(options.evaluate or options.report)
    with open_job(options.graph, options.out, options) as job:
        job.destination.require_rows()
        report_out = job.output_beside(options.report, "report.html") if wants_backtest else None
        metrics_out = job.output_beside(None, "metrics.csv") if options.evaluate else None
        members_out = job.extra_output(options.members)
        given_pairs = None
        if options.pairs is not None:
            given_pairs = job.run.collect(read_table(job, options.pairs, PAIRS))
        timeline = open_timeline(job, options, options.window, "forecast", options.plan)
        timeline.require_windows(2, "a forecast")
        excluded = read_excluded(job, options.exclude)

        settings = replace(settings, spec=replace(settings.spec, directed=job.directed))
        pipeline = ForecastPipeline(job.run, timeline, settings)
        backtest = None
        if wants_backtest:
            timeline.require_windows(3, "evaluating a forecast")
            compare = options.compare and report_out is not None  # Only a report shows it.
            backtest = pipeline.backtest(options.test_windows, compare)
        fitted = pipeline.fit()
        with step("Ranking"):
            if given_pairs is None:
                ranking = rank_candidates(fitted.cache, fitted.model, options.top, excluded)
                rows = ranking_table(job.run, job.index.ids, ranking)
            else:
                rows = _score_table(job, fitted, given_pairs)

        links = job.destination.write_rows(rows)
        if members_out and fitted.representatives is not None:
            members_out.write_rows(members_table(job.run, job.index.ids, fitted.representatives))
        if backtest is None:
            return links
        if metrics_out:
            metrics_out.write_rows(job.run.put(backtest.as_table()))
        if report_out:
            report_out.write_text(render_backtest(job.title, timeline.window_size.text, backtest))
            log.info("Wrote the report to %s.", report_out.name)
        return EvaluatedForecast(links, backtest)


def _settings(options: ForecastOptions) -> ForecastSettings:
    spec = parse_window_features(
        communities=options.communities,
        forecaster=options.forecaster,
        features=options.features,
        seed=options.seed,
    )
    return ForecastSettings(
        spec,
        classifier=chosen_classifier(options.classifier, options.features),
        community_filter=options.community_filter,
        weak_ties=options.weak_ties,
    )


def _score_table(job: Job, fitted: FittedForecast, pairs: pa.Table) -> StoragePath:
    """Return the user's pairs with their scores, and warn of those that cannot be scored."""
    src, dst = look_up(job.index.ids, pairs["src"], pairs["dst"])
    scores = score_given_pairs(fitted.cache, fitted.model, src, dst)
    report_unknown("`pairs`", int(np.isnan(scores).sum()), len(scores), fatal=False)
    return scored_pairs_table(job.run, pairs, scores)
