"""Fitting a model, and checking it against the plain scores on links that it has not seen."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from sparklink.adjacency.csr import contained, distinct, pair_keys, split_keys
from sparklink.adjacency.network import Network, View
from sparklink.errors import InputError
from sparklink.evaluate import metrics
from sparklink.evaluate.splits import Holdout
from sparklink.learn.boosted import fit_boosted
from sparklink.learn.catalog import SCORES
from sparklink.learn.examples import Examples, Lesson, draw_examples, join_examples, plan_splits
from sparklink.learn.features import Recipe, make_recipe
from sparklink.learn.model import Classifier, Learned, Model
from sparklink.learn.spark_ml import SPARK_CLASSIFIERS, fit_spark
from sparklink.runtime.jit import Array
from sparklink.runtime.progress import log, step
from sparklink.runtime.run import Run
from sparklink.runtime.workers import Workers
from sparklink.scores.declarations import WEIGHTED_SCORES
from sparklink.scores.everyone import spark_hash
from sparklink.scores.predictor import Predictor, Settings

CLASSIFIERS = ("boosted", *SPARK_CLASSIFIERS)
RIVALS = (
    "resource_allocation",
    "adamic_adar",
    "common_neighbors",
    "jaccard",
    "preferential_attachment",
)
LEAST_LINKS = 20
LEAST_LINKS_BY_DEFAULT = 300
VALIDATION_SHARE = 0.1
VALIDATION_SOURCES = 5000


@dataclass
class Course:
    """Examples drawn from a graph, and a lesson with sources that they leave out."""

    network: Network
    recipe: Recipe
    examples: Examples
    exam: Lesson
    exam_sources: Array

    @property
    def exam_links(self) -> int:
        return int(np.isin(split_keys(self.exam.links)[0], self.exam_sources).sum())

    def examinee(self, model: Model) -> Learned:
        return Learned(self.exam.network, model, featurizer=self.exam.featurizer(self.recipe))


def prepare(
    workers: Workers,
    network: Network,
    features: str | Sequence[str],
    seed: int,
    like: Holdout | None = None,
) -> Course:
    if len(network.events.of_layer(network.view.layer).pairs[0]) < LEAST_LINKS:
        raise InputError(f"Learning needs at least {LEAST_LINKS} links.")
    count, splits = plan_splits(network, like, seed)
    parts = []
    for number, split in enumerate(splits):
        with step("Drawing examples"):
            lesson = Lesson.of(split, network)
            nodes = np.random.default_rng([seed, number]).permutation(split.train.node_count)
            if number == 0:
                recipe = make_recipe(network.events, network.view, features, seed, split.train)
                exam, (held, nodes) = (
                    lesson,
                    np.split(nodes, [int(len(nodes) * min(count * VALIDATION_SHARE, 0.9))]),
                )
                held = held[contained(held, distinct(split_keys(lesson.links)[0]))][
                    :VALIDATION_SOURCES
                ]
                # An examined link must not be taught from its other end either.
                examined = lesson.links[contained(split_keys(lesson.links)[0], np.sort(held))]
                examined = np.sort(
                    pair_keys(*(lesson.original[end] for end in split_keys(examined)[::-1]))
                )
            drawn = draw_examples(workers, lesson, recipe, nodes, 1 / count, [seed, number])
            parts.append(
                drawn.take(~contained(pair_keys(drawn.src, drawn.dst), examined))
                if number == 0
                else drawn
            )
    examples = join_examples(parts)
    if examples.label.all() or not examples.label.any():
        raise InputError("Learning needs both links and non-links.")
    return Course(network, recipe, examples, exam, held)


def fit_classifier(workers: Workers, kind: str, examples: Examples, seed: int) -> Classifier:
    if kind == "boosted":
        return fit_boosted(examples, seed, workers.slots)
    assert isinstance(workers, Run)
    return fit_spark(workers, kind, examples, seed)


def fit(workers: Workers, course: Course, kind: str) -> Model:
    view, events = course.network.view, course.network.events
    with step(f"Fitting {kind}"):
        classifier = fit_classifier(workers, kind, course.examples, course.recipe.seed)
    return Model(
        kind, classifier, course.recipe, view.directed, view.layer, events.in_years, events.now
    )


def classification_metrics(classifier: Classifier, examples: Examples) -> dict[str, float]:
    scores = classifier.predict(examples.table)
    positive, negative = scores[examples.label], scores[~examples.label]
    accuracy, f1 = metrics.accuracy_and_f1(positive, negative, classifier.threshold)
    return {
        "accuracy": accuracy.value,
        "auc": metrics.auc(positive, negative).value,
        "f1": f1.value,
    }


def cross_validate(
    workers: Workers, kind: str, examples: Examples, folds: int, seed: int
) -> dict[str, metrics.Estimate]:
    """Each metric's mean and standard deviation. A pair and its reverse share a fold."""
    pair = pair_keys(np.minimum(examples.src, examples.dst), np.maximum(examples.src, examples.dst))
    fold = spark_hash(pair + seed) % folds
    if any(len(set(examples.label[fold == number])) < 2 for number in range(folds)):
        raise InputError(f"There are too few examples for {folds} folds.")

    def one_fold(number: int) -> dict[str, float]:
        classifier = fit_classifier(workers, kind, examples.take(fold != number), seed)
        return classification_metrics(classifier, examples.take(fold == number))

    # Spark ML's small jobs mostly wait on the scheduler, so several folds run at once.
    with (
        step(f"Cross-validating {kind}"),
        ThreadPoolExecutor(1 if kind == "boosted" else 4) as threads,
    ):
        results = list(threads.map(one_fold, range(folds)))
    values = {name: [result[name] for result in results] for name in results[0]}
    return {
        name: metrics.Estimate(float(np.mean(v)), float(np.std(v, ddof=1)))
        for name, v in values.items()
    }


def links_found(course: Course, predictor: Predictor, k: int = 10) -> int:
    """How many of the exam's links are in their source's top k."""
    adjacency = course.exam.network.adjacency
    top = predictor.top(adjacency.node[course.exam_sources], k)
    return int(
        contained(
            pair_keys(adjacency.rank[top.src], adjacency.rank[top.dst]), course.exam.links
        ).sum()
    )


def _rivals(view: View) -> list[str]:
    names = [name for name in RIVALS if name in WEIGHTED_SCORES or not view.weighted]
    return names if view.layer is None else ["nlflp", "layer_likelihood", *names]


def best_predictor(
    workers: Workers, network: Network, settings: Settings, like: Holdout | None = None
) -> Predictor:
    """The boosted model, unless a plain score validates better or the graph is too small."""
    view, links = network.view, len(network.events.of_layer(network.view.layer).pairs[0])
    rivals = _rivals(view)
    try:
        if links < LEAST_LINKS_BY_DEFAULT:
            raise InputError(f"With {links} links the graph is too small to learn from.")
        course = prepare(workers, network, (), settings.seed, like)
    except InputError as reason:
        log.info("Using %s. %s", rivals[0], reason)
        return SCORES[rivals[0]](network, settings)
    model = fit(workers, course, "boosted")
    with step("Validating"):
        exam = course.exam.network
        learned = links_found(course, course.examinee(model))
        plain = {
            name: links_found(course, SCORES[name](replace(exam, view=view), settings))
            for name in rivals
        }
    rival = max(plain, key=plain.__getitem__)
    found = f"on validation links the model found {learned:,} and {rival} found {plain[rival]:,}"
    del course, exam
    # A lead within the noise of a count is no evidence.
    if plain[rival] > learned + learned**0.5:
        log.info("Using %s: %s.", rival, found)
        return SCORES[rival](network, settings)
    log.info("Using the boosted model: %s.", found)
    return Learned(network, model, settings.k)
