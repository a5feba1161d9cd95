"""An evaluation in plain words, for the terminal and the page."""

import math
from typing import Any, NamedTuple

from sparklink.evaluation.protocol import Evaluation
from sparklink.evaluation.splits import Holdout, TimeSplit
from sparklink.io.times import show_time


class MetricWording(NamedTuple):
    """How a metric is presented. In the texts, {k} stands for the length of a list."""

    heading: str
    number_format: str
    meaning: str


METRICS = {
    "recall_at_k": MetricWording(
        "Recall@{k}",
        ".1%",
        "The share of test links that are among their node's top {k}.",
    ),
    "auc": MetricWording(
        "AUC",
        ".3f",
        "The chance that a test link outscores a random non-link; 0.5 is guessing. "
        "It flatters every method, because most non-links are easy.",
    ),
    "average_precision": MetricWording(
        "Avg. precision",
        ".3f",
        "The area under the precision-recall curve, with links and non-links weighted equally.",
    ),
    "precision": MetricWording(
        "Precision",
        ".1%",
        "The share of test links among the best n pairs of the graph, where n is their number.",
    ),
    "lift": MetricWording("Lift", ",.0f", "Precision over what guessing would give."),
    "mrr": MetricWording(
        "MRR",
        ".3f",
        "The mean of 1 / rank of a test link among all its node's non-links, ties at mid-rank.",
    ),
    "hits_at_k": MetricWording(
        "Hits@{k}",
        ".1%",
        "The share of test links for which that rank is {k} or better.",
    ),
    "accuracy": MetricWording(
        "Accuracy", ".1%", "Of a classifier, with links and non-links weighted equally."
    ),
    "f1": MetricWording(
        "F1", ".3f", "The harmonic mean of that classifier's precision and recall."
    ),
}


def format_stat(value: Any) -> str:
    """Return one value of `stats` as text."""
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.0f}" if value == round(value) else f"{value:,.2f}"
    return str(value)


def heading(metric: str, evaluation: Evaluation) -> str:
    """Return the title of a metric's column."""
    return METRICS[metric].heading.format(k=evaluation.protocol.parameters.k)


def format_metric(metric: str, value: float) -> str:
    """Return a value of the metric as text."""
    return format(value, METRICS[metric].number_format)


def measured_metrics(evaluation: Evaluation) -> list[str]:
    """Return the metrics that any predictor has, in the order in which they are shown."""
    results = evaluation.results.values()
    return [metric for metric in METRICS if any(metric in result.metrics for result in results)]


def protocol_sentences(evaluation: Evaluation) -> list[str]:
    """Return sentences that say how the graph was split and sampled."""
    splitter = evaluation.protocol.splitter
    if isinstance(splitter, TimeSplit):
        sentences = _time_split_sentences(evaluation, splitter)
    else:
        sentences = _holdout_sentences(evaluation, splitter)
    counts = evaluation.counts
    ends_per_link = 1 if evaluation.protocol.view_options.directed else 2
    if counts["sampled_links"] < counts["test_links"] * ends_per_link:
        sentences.append(
            f"Results are estimated from a seeded sample of {counts['sampled_links']:,} links."
        )
    if counts["sampled_nodes"] < counts["training_nodes"]:
        sentences.append(f"Precision is estimated from {counts['sampled_nodes']:,} of the nodes.")
    return sentences


def verdict(evaluation: Evaluation) -> str:
    """Return sentences that name the best predictor by recall, and any that it does not beat.

    A lead is clear if it exceeds the two margins of error added in quadrature.
    """
    best, *others = evaluation.ranking()
    recall = {name: result.metrics["recall_at_k"] for name, result in evaluation.results.items()}

    def is_clearly_behind(name: str) -> bool:
        gap = recall[best].value - recall[name].value
        return gap > math.hypot(evaluation.margin(recall[best]), evaluation.margin(recall[name]))

    if best == "random" or not is_clearly_behind("random"):
        return "No predictor is clearly better than guessing on this graph."
    winner = (
        f"{best} ranks first: it puts {recall[best].value:.1%} of the test links in their node's "
        f"top {evaluation.protocol.parameters.k}."
    )
    tied = [name for name in others if not is_clearly_behind(name)]
    if tied:
        return f"{winner} Within the margin of error of it: {', '.join(tied)}."
    second = others[0]
    return f"{winner} It is clearly ahead of {second}, at {recall[second].value:.1%}."


def _kind_of_links(evaluation: Evaluation) -> str:
    view_options = evaluation.protocol.view_options
    links = "directed links" if view_options.directed else "links"
    return f"{links} of layer {view_options.layer}" if view_options.layer else links


def _time_split_sentences(evaluation: Evaluation, split: TimeSplit) -> list[str]:
    counts = evaluation.counts
    cut = show_time(split.train_until, evaluation.in_years)
    end = ""
    if split.test_until is not None:
        end = f" up to {show_time(split.test_until, evaluation.in_years)}"
    return [
        f"Predictors saw everything up to {cut} and were tested on the {counts['test_links']:,} "
        f"new {_kind_of_links(evaluation)} that followed{end}.",
        f"Left out: {counts['cold_start_links']:,} links of newcomers, whom no predictor could "
        f"know (cold start), and {counts['repeated_links']:,} pairs that were linked before.",
    ]


def _holdout_sentences(evaluation: Evaluation, holdout: Holdout) -> list[str]:
    protocol = evaluation.protocol
    where = ""
    if protocol.view_options.layer:
        where = " in every layer" if holdout.all_layers else " in that layer only"
    draws = f", in each of {protocol.repeats} draws" if protocol.repeats > 1 else ""
    hidden = (
        f"{holdout.share:.0%} of the {_kind_of_links(evaluation)} "
        f"({evaluation.counts['test_links']:,}) were hidden at random{where}, "
        f"and predictors saw the rest{draws}."
    )
    if holdout.keep_connected:
        return [hidden, "A spanning forest was never hidden, so the graph stayed connected."]
    return [hidden, "Hiding can split the graph, which itself hints at the hidden links."]
