"""The study of "Interaction Prediction in Dynamic Networks exploiting Community Discovery".

It backtests a forecast with each alternative of `sparklink.models.forecast.comparisons`. It then
forecasts weak ties, which are the interactions between communities, under each community method.
"""

from dataclasses import replace
from typing import Any

from sparklink.algorithms.communities import COMMUNITY_METHODS
from sparklink.api.job import open_job
from sparklink.api.options.studies import InteractionStudyOptions
from sparklink.api.predictors import chosen_classifier
from sparklink.api.timelines import open_timeline
from sparklink.api.verb import verb
from sparklink.engine.progress import log, step
from sparklink.engine.run import Run
from sparklink.errors import InputError, split_names
from sparklink.features.window.spec import WindowFeatureSpec
from sparklink.models.forecast.backtest import FORECAST, Backtest
from sparklink.models.forecast.pipeline import ForecastPipeline
from sparklink.models.forecast.settings import ForecastSettings
from sparklink.models.spark_ml import SPARK_CLASSIFIERS
from sparklink.report.forecast import WEAK_TIES_COMPARISON, render_backtest, weak_ties_row_name
from sparklink.temporal.timeline import Timeline


@verb(InteractionStudyOptions)
def interaction_study(options: InteractionStudyOptions) -> Backtest:
    """Measure what each community method, forecaster, feature group and classifier adds.

    Weak ties, which are the interactions between communities, are forecast too.

    Returns:
        A `Backtest`, whose `rows` have the metrics of each comparison, predictor and window.

    Example:
        >>> study = sparklink.interaction_study("edges.csv", test_windows=1, classifier=[])
        >>> sorted(study.means())
        ['baselines', 'communities', 'forecasters', 'groups', 'series', 'weak_ties']
    """
    classifiers = [
        chosen_classifier(name, choices=SPARK_CLASSIFIERS)
        for name in split_names(options.classifier)
    ]
    with open_job(options.graph, options.out, options) as job:
        report_out = job.extra_output(options.report)
        window = options.window
        if window is None:
            window = "1y" if job.graph.metadata.in_years else "30d"
        timeline = open_timeline(job, options, window, "The study")
        timeline.require_windows(3, "the study")

        spec = WindowFeatureSpec(directed=job.directed, seed=options.seed)
        backtest = ForecastPipeline(job.run, timeline, ForecastSettings(spec)).backtest(
            options.test_windows, compare=True, other_classifiers=classifiers
        )
        for method in COMMUNITY_METHODS:
            backtest.rows += _weak_tie_rows(job.run, timeline, spec, method, options.test_windows)

        if options.out is not None:
            job.destination.write_rows(job.run.put(backtest.as_table()))
        if report_out:
            report_out.write_text(render_backtest(job.title, timeline.window_size.text, backtest))
        return backtest


def _weak_tie_rows(
    run: Run, timeline: Timeline, spec: WindowFeatureSpec, method: str, test_windows: int
) -> list[dict[str, Any]]:
    """Return the figures of the forecast and the best baseline between a method's communities."""
    spec = replace(spec, community_methods=(method,))
    settings = ForecastSettings(spec, community_filter=False, weak_ties=True)
    try:
        with step(f"Weak ties by {method}"):
            backtest = ForecastPipeline(run, timeline, settings).backtest(test_windows)
    except InputError as reason:
        log.warning("Weak ties by %s are left out. %s", method, reason)
        return []
    rows = []
    for row in backtest.rows:
        if row["predictor"] in (FORECAST, backtest.best_baseline):
            name = weak_ties_row_name(method, row["predictor"])
            rows.append(row | {"comparison": WEAK_TIES_COMPARISON, "predictor": name})
    return rows
