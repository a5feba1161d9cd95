"""Choosing what to score with: named scores, a saved model, or the default."""

from collections.abc import Sequence

from sparklink.adjacency.network import Network
from sparklink.api.inputs import Job
from sparklink.errors import InputError, check_choice, listed
from sparklink.io.output import PathName
from sparklink.learn.catalog import SCORES
from sparklink.learn.model import Model
from sparklink.runtime.progress import log
from sparklink.scores.declarations import RANDOM, TWO_HOP_SCORES, WEIGHTED_SCORES
from sparklink.scores.predictor import Predictor, Settings

ACROSS_LAYERS = ("nlflp", "layer_likelihood")  # which take weights too
ModelSource = Model | PathName


def chosen_scores(job: Job, names: str | Sequence[str]) -> list[str]:
    chosen = list(dict.fromkeys(check_choice("score", name, SCORES) for name in listed(names)))
    unweighted = [name for name in chosen if name not in (*WEIGHTED_SCORES, *ACROSS_LAYERS, RANDOM)]
    if unweighted and job.weighted:
        raise InputError(
            f"{unweighted[0]} has no weighted form; try {', '.join(WEIGHTED_SCORES)}, nlflp."
        )
    return chosen


def beyond_two_hops(names: Sequence[str]) -> list[str]:
    return [name for name in names if name not in TWO_HOP_SCORES]


def predictor_named(name: str, network: Network, settings: Settings) -> Predictor:
    predictor = SCORES[name](network, settings)
    if predictor.accuracy:
        log.info("%s: %s. --steps buys accuracy.", name, predictor.accuracy)
    return predictor


def open_model(job: Job, source: ModelSource) -> Model:
    """Load it, and have the job read the graph as the model's training did."""
    if isinstance(source, Model):
        model = source
    else:
        job.run.inputs.append(job.run.locate(str(source)))
        model = Model.load(job.run.inputs[-1])
    for option, trained in (("directed", model.directed), ("layer", model.layer)):
        if str(job.options.get(option, trained)).lower() != str(trained).lower():
            raise InputError(
                f"The model was trained with --{option} {trained}; leave that option out."
            )
        if trained:
            job.options[option] = trained
    return model
