"""The commands: each one's options, and what it prints of its verb's result.

The reports are imported only when there is something to print, so that --help stays quick.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from sparklink.api.options.declaration import Option, Options
from sparklink.api.options.graphs import DemoOptions, IngestOptions, RemoveOptions, StatsOptions
from sparklink.api.options.layers import LayersOptions, MatchOptions
from sparklink.api.options.links import (
    EvaluateOptions,
    RecommendOptions,
    ScoreOptions,
    TrainOptions,
)
from sparklink.api.options.location import LocateOptions
from sparklink.api.options.studies import (
    DblpStudyOptions,
    InteractionStudyOptions,
    LocationStudyOptions,
    MultiplexStudyOptions,
)
from sparklink.api.options.temporal import ForecastOptions, RulesOptions


class Command(NamedTuple):
    """A command calls the verb of its name, and passes the result and the options to `show`."""

    options: type[Options]
    show: Callable[[Any, dict[str, Any]], None] | None = None
    display_options: tuple[str, ...] = ()  # those that only `show` gets


@dataclass(frozen=True, kw_only=True, eq=False)
class StatsCommandOptions(StatsOptions):
    __doc__ = StatsOptions.__doc__

    json: Annotated[bool, Option("Print JSON.")] = False


def _show_stats(counts: Any, options: dict[str, Any]) -> None:
    if options.get("json"):
        print(json.dumps(counts, indent=1))
        return
    from sparklink.report.terminal import print_stats

    print_stats(counts)


def _show_evaluation(report: Any, options: dict[str, Any]) -> None:
    from sparklink.report.terminal import print_evaluation

    print_evaluation(report.evaluation)
    print(f"Report: {options['out'].rstrip('/')}/report.html")


def _show_demo(report: Any, options: dict[str, Any]) -> None:
    from sparklink.report.terminal import print_evaluation

    out = options.get("out", DemoOptions.out)
    print_evaluation(report.evaluation)
    print(f"Recommendations: {out}/recommendations.csv")
    print(f"Report: {out}/evaluation/report.html")


def _show_training(training: Any, options: dict[str, Any]) -> None:
    from sparklink.report.terminal import print_importance

    print(f"Trained on {training.examples:,} pairs, of which {training.links:,} are links.")
    if training.recall is not None:
        print(f"Recall at 10 on validation links: {training.recall:.1%}")
    for name, (mean, deviation) in training.cross_validation.items():
        print(f"Cross-validated {name}: {mean:.3f} ± {deviation:.3f}")
    print_importance(training.model.importance)


def _show_location_report(report: Any, options: dict[str, Any]) -> None:
    from sparklink.report.location_text import print_accuracy

    print_accuracy(report.accuracy)


def _show_forecast(evaluated: Any, options: dict[str, Any]) -> None:
    _, backtest = evaluated
    _show_backtest(backtest, options)


def _show_backtest(backtest: Any, options: dict[str, Any]) -> None:
    from sparklink.report.forecast import print_backtest

    print_backtest(backtest)


def _show_dblp_study(rows: Any, options: dict[str, Any]) -> None:
    from sparklink.report.studies import print_dblp_study

    print_dblp_study(rows)


def _show_multiplex_study(rows: Any, options: dict[str, Any]) -> None:
    from sparklink.report.studies import print_multiplex_study

    print_multiplex_study(rows)


def _show_location_study(rows: Any, options: dict[str, Any]) -> None:
    from sparklink.report.location_text import print_location_study

    print_location_study(rows)


COMMANDS = {
    "demo": Command(DemoOptions, _show_demo),
    "ingest": Command(IngestOptions),
    "remove": Command(RemoveOptions),
    "stats": Command(StatsCommandOptions, _show_stats, display_options=("json",)),
    "recommend": Command(RecommendOptions),
    "score": Command(ScoreOptions),
    "evaluate": Command(EvaluateOptions, _show_evaluation),
    "train": Command(TrainOptions, _show_training),
    "layers": Command(LayersOptions),
    "match": Command(MatchOptions),
    "locate": Command(LocateOptions, _show_location_report),
    "forecast": Command(ForecastOptions, _show_forecast),
    "rules": Command(RulesOptions),
    "dblp-study": Command(DblpStudyOptions, _show_dblp_study),
    "multiplex-study": Command(MultiplexStudyOptions, _show_multiplex_study),
    "location-study": Command(LocationStudyOptions, _show_location_study),
    "interaction-study": Command(InteractionStudyOptions, _show_backtest),
}
OPTION_NAMES = {
    name: {option.name for option in command.options.declared()}
    for name, command in COMMANDS.items()
}
ALL_OPTION_NAMES = set().union(*OPTION_NAMES.values())
