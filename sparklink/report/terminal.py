"""The results of `stats`, `evaluate` and `train` as text on standard output."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from sparklink.evaluation.protocol import Evaluation
from sparklink.report.wording import (
    format_metric,
    format_stat,
    heading,
    measured_metrics,
    protocol_sentences,
    verdict,
)

STATS_SHOWN_WHEN_ZERO = (
    "nodes",
    "links",
    "directed",
    "reciprocity",
    "self_loops",
    "layers",
    "papers",
)
METRICS_SHOWN = ("recall_at_k", "auc", "precision", "mrr", "hits_at_k")  # as many as fit a line
FEATURES_SHOWN = 8
MIN_NAME_WIDTH = 12


def print_stats(stats: Mapping[str, Any]) -> None:
    """Print a line for each statistic, but skip a zero or empty one unless it is a main count."""
    shown = {
        name: value
        for name, value in stats.items()
        if value or (value is not None and name in STATS_SHOWN_WHEN_ZERO)
    }
    width = max(MIN_NAME_WIDTH, *map(len, shown))
    for name, value in shown.items():
        print(f"{name:<{width}}  {format_stat(value)}")


def print_evaluation(evaluation: Evaluation) -> None:
    """Print how the evaluation was made, a table of the predictors, and the verdict."""
    console = Console(markup=False, highlight=False, emoji=False)
    protocol = " ".join(protocol_sentences(evaluation))
    console.print(protocol, _metric_table(evaluation), verdict(evaluation))
    for method, error in evaluation.weight_errors.items():
        print(f"Weights by the {method}: MAE {error['mae']:.3f}, RMSE {error['rmse']:.3f}")


def print_importance(importance: Mapping[str, float]) -> None:
    """Print the first features of a mapping that is sorted by importance."""
    leading = list(importance.items())[:FEATURES_SHOWN]
    print("Features that count most:", ", ".join(f"{name} {share:.0%}" for name, share in leading))


def _metric_table(evaluation: Evaluation) -> Table:
    metrics = [metric for metric in measured_metrics(evaluation) if metric in METRICS_SHOWN]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("Predictor", no_wrap=True)
    for metric in metrics:
        table.add_column(heading(metric, evaluation), justify="right", no_wrap=True)
    for name in evaluation.ranking():
        estimates = evaluation.results[name].metrics
        cells = {metric: format_metric(metric, estimates[metric].value) for metric in metrics}
        cells["recall_at_k"] += f" ± {100 * evaluation.margin(estimates['recall_at_k']):.1f}"
        table.add_row(name, *cells.values())
    return table
