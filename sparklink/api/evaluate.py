"""`evaluate`."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from sparklink import defaults
from sparklink.api.job import Job, open_job
from sparklink.api.options.links import EvaluateOptions
from sparklink.api.predictors import as_trained, chosen_classifier, chosen_scores, open_model
from sparklink.api.rows import ResultFrame
from sparklink.api.stats import graph_stats
from sparklink.api.verb import verb
from sparklink.api.views import open_view, score_parameters
from sparklink.api.weights import check_weights
from sparklink.engine.session import session
from sparklink.errors import InputError, split_names
from sparklink.evaluation.protocol import Evaluation, Protocol, run_protocol, score_factory
from sparklink.evaluation.splits import Holdout, TimeSplit, default_cut
from sparklink.index.graph_view import GraphView
from sparklink.io.csv_file import append_csv
from sparklink.io.output import Destination
from sparklink.io.time_options import parse_cut
from sparklink.models.factories import DEFAULT, learner_factory, needs_spark, saved_model_factory
from sparklink.models.fitting import CLASSIFIERS
from sparklink.models.weights import weight_errors
from sparklink.report.tables import breakdown_rows, metric_rows
from sparklink.scores.registry import SCORES, Need, scores_in

REPEATS_OF_A_SMALL_GRAPH = 5
# Without a `score`, these are compared, as far as the options allow them.
ACROSS_LAYERS = ("nlflp", "layer_likelihood")
BY_POSITION = ("geo_distance",)
BASELINE = "random"


@dataclass(frozen=True)
class Report:
    """What `evaluate` found.

    Attributes:
        evaluation: The protocol, the sizes of the split, and each predictor's metrics and curves.
        data: What `stats` gives for the graph.
    """

    evaluation: Evaluation
    data: dict[str, Any]
    _as_pandas: bool = field(default=False, repr=False)

    def value(self, predictor: str, metric: str) -> float:
        """Return one figure, such as `value("jaccard", "recall_at_k")`."""
        return float(self.evaluation.results[predictor].metrics[metric].value)

    def rows(self) -> list[dict[str, Any]]:
        """Return the rows of metrics.csv."""
        return metric_rows(self.evaluation)

    @property
    def metrics(self) -> ResultFrame:
        """The rows of metrics.csv as a DataFrame of `predictor, metric, value, std`."""
        if self._as_pandas:
            import pandas as pd

            return pd.DataFrame(self.rows()).astype({"value": float, "std": float})
        schema = "predictor string, metric string, value double, std double"
        return session().createDataFrame([tuple(row.values()) for row in self.rows()], schema)


@verb(EvaluateOptions)
def evaluate(options: EvaluateOptions) -> Report:
    """Hide some links, and measure how well each predictor finds them from the rest.

    A graph with time is split by time unless a holdout option is given. `out` receives
    metrics.csv, breakdown.csv and report.html.

    Returns:
        A `Report` with each predictor's metrics.

    Example:
        >>> report = sparklink.evaluate("edges.csv", score="adamic_adar", train_until=2023)
        >>> round(report.value("adamic_adar", "auc"), 1), round(report.value("random", "auc"), 1)
        (0.8, 0.5)
    """
    features = split_names(options.features)
    choices = (DEFAULT, *CLASSIFIERS)
    kinds = [chosen_classifier(name, features, choices) for name in split_names(options.classifier)]
    with open_job(options.graph, options.out, options) as job:
        job.destination.require_folder("evaluation")
        page = job.extra_output(options.report)
        model = None if options.model is None else open_model(job, options.model)
        options = as_trained(options, model)
        scores = [*chosen_scores(options, options.score or _default_scores(options)), BASELINE]
        job.require_index(options.plan, ["evaluate", *check_weights(options.weights, options)])

        graph = open_view(job, options)
        protocol = _protocol(job, options, graph)
        factories = {name: score_factory(SCORES[name]) for name in scores}
        factories |= {kind: learner_factory(kind, features, protocol.splitter) for kind in kinds}
        uses_spark = needs_spark(kinds, features)
        uses_spark |= any(Need.SPARK in SCORES[name].needs for name in scores)
        if model:
            factories["model"] = saved_model_factory(model, protocol.splitter)
            uses_spark |= needs_spark([model.kind], model.spec.names)

        evaluation = run_protocol(job.run, graph.events, protocol, factories, on_driver=uses_spark)
        if options.weights:
            evaluation.weight_errors = weight_errors(graph, protocol.splitter, protocol.parameters)
        report = Report(evaluation, graph_stats(job), job.destination.as_pandas)
        if options.out is not None or page:
            _write(job, report, page)
        return report


def _default_scores(options: EvaluateOptions) -> list[str]:
    names = scores_in("neighborhood")
    if options.locations is not None:
        names += BY_POSITION
    if options.layer is not None:
        names += ACROSS_LAYERS
    if options.is_weighted:
        return [name for name in names if SCORES[name].weighted and name != BASELINE]
    return names


def _protocol(job: Job, options: EvaluateOptions, graph: GraphView) -> Protocol:
    parameters = score_parameters(options, options.k)
    time_split = None if options.asks_for_holdout else _time_split(job, options, graph)
    if time_split:
        return Protocol(time_split, graph.options, parameters, sample=options.sample)
    holdout = Holdout(
        share=options.holdout or defaults.HOLDOUT_SHARE,
        seed=options.seed,
        keep_connected=options.keep_connected,
        all_layers=options.hide_in == "all",
    )
    is_small = graph.events.node_count <= options.sample
    repeats = options.repeats or (REPEATS_OF_A_SMALL_GRAPH if is_small else 1)
    return Protocol(holdout, graph.options, parameters, repeats, options.sample)


def _time_split(job: Job, options: EvaluateOptions, graph: GraphView) -> TimeSplit | None:
    """Return the split by time, or None if no time was given and the graph allows no cut."""
    metadata = job.graph.metadata
    events = graph.events
    test_until = None
    if options.test_until is not None:
        test_until = parse_cut(options.test_until, metadata, "`test_until`")
    if options.train_until is not None:
        train_until = parse_cut(options.train_until, metadata, "`train_until`")
        if test_until is not None and test_until <= train_until:
            raise InputError("`test_until` must be later than `train_until`.")
        return TimeSplit(train_until, test_until)
    if test_until is not None:
        events = events.until(test_until)
    cut = default_cut(events.of_layer(graph.options.layer))
    if cut is None and test_until is not None:
        raise InputError(
            f"Nothing to test: the links up to {options.test_until} all have one time."
        )
    return None if cut is None else TimeSplit(cut, test_until)


def _write(job: Job, report: Report, page: Destination | None) -> None:
    from sparklink.report.evaluation_page import render_evaluation  # It imports Matplotlib.

    evaluation = report.evaluation
    html = render_evaluation(job.title, evaluation, report.data)
    if job.out is not None:
        folder = job.run.new_path()
        folder.mkdir()
        (folder / "report.html").write_bytes(html.encode())
        append_csv(pa.Table.from_pylist(metric_rows(evaluation)), folder / "metrics.csv")
        append_csv(pa.Table.from_pylist(breakdown_rows(evaluation)), folder / "breakdown.csv")
        job.destination.write_folder(job.run.locate(folder), "evaluation", **evaluation.counts)
    if page:
        page.write_text(html)
