"""Choosing what to score with: named scores, or a saved model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from sparklink.api.job import Job
from sparklink.api.options.shared import ScoringOptions
from sparklink.engine.progress import log
from sparklink.engine.session import require_spark
from sparklink.errors import InputError, check_choice, split_names
from sparklink.index.graph_view import GraphView
from sparklink.io.output import PathName
from sparklink.models.factories import needs_spark
from sparklink.models.fitting import CLASSIFIERS
from sparklink.models.model import Model
from sparklink.models.model_format import load_model
from sparklink.scores.forms import RandomForm
from sparklink.scores.predictor import Predictor, ScoreParameters
from sparklink.scores.registry import SCORES, Need

ChosenOptions = TypeVar("ChosenOptions", bound=ScoringOptions)
ModelSource = Model | PathName


def chosen_scores(options: ScoringOptions, names: str | Sequence[str]) -> list[str]:
    """Return the scores' registered names, each once, and check that they suit the options."""
    chosen = list(dict.fromkeys(check_choice("score", name, SCORES) for name in split_names(names)))
    for name in chosen:
        if options.is_weighted and not SCORES[name].weighted:
            raise InputError(f"{name} has no weighted form; try {', '.join(_weighted_scores())}.")
        if Need.SPARK in SCORES[name].needs:
            require_spark()
    return chosen


def chosen_classifier(
    name: str, features: str | Sequence[str] = (), choices: Sequence[str] = CLASSIFIERS
) -> str:
    """Return the classifier's standard name, and check that Spark can start if it is needed."""
    kind = check_choice("classifier", name, choices)
    if needs_spark([kind], features):
        require_spark()
    return kind


def _weighted_scores() -> list[str]:
    return [
        name
        for name, score in SCORES.items()
        if score.weighted and not isinstance(score.form, RandomForm)
    ]


def needing_the_index(names: Sequence[str], model: Model | None) -> list[str]:
    """Return what the join plan cannot compute of these scores and this model."""
    if model:
        return ["`model`"]
    return [name for name in names if not SCORES[name].has_join_plan]


def build_score(name: str, graph: GraphView, parameters: ScoreParameters) -> Predictor:
    """Return the named score's predictor, and log its error if it is approximate."""
    predictor = SCORES[name].build(graph, parameters)
    if predictor.details.accuracy:
        log.info("%s: %s. `steps` buys accuracy.", name, predictor.details.accuracy)
    return predictor


def open_model(job: Job, source: ModelSource) -> Model:
    """Return the model, and load it first if it is given by its path."""
    if isinstance(source, Model):
        return source
    folder = job.run.locate(str(source))
    job.run.inputs.append(folder)
    return load_model(folder)


def as_trained(options: ChosenOptions, model: Model | None) -> ChosenOptions:
    """Return the options with the direction and layer of the model's training, if there is one."""
    if model is None:
        return options
    for name, given, trained in (
        ("directed", options.directed, model.directed),
        ("layer", options.layer, model.layer),
    ):
        if given is not None and str(given).lower() != str(trained).lower():
            how = f"without `{name}`" if trained is None else f"with `{name}={trained!r}`"
            raise InputError(f"The model was trained {how}, so it cannot take `{name}={given!r}`.")
    return replace(options, directed=model.directed, layer=model.layer)
