"""A trained model, its file, and ranking with it."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sparklink.adjacency.network import Network
from sparklink.errors import InputError
from sparklink.io.manifest import read_manifest
from sparklink.io.output import Destination
from sparklink.learn.boosted import Boosted
from sparklink.learn.features import Featurizer, Recipe, scoring_network
from sparklink.learn.spark_ml import SparkClassifier
from sparklink.learn.surroundings import Reach
from sparklink.runtime.jit import Array, kernel
from sparklink.runtime.location import Location
from sparklink.runtime.run import Run
from sparklink.scores.predictor import Predictor, Rows, Selection, rows_of

FORMAT_VERSION = 1
CLASSIFIER_FILE = "classifier.json"
Classifier = Boosted | SparkClassifier


@dataclass
class Model:
    """`trained_until` is the last time that training saw, if the graph had times."""

    kind: str
    classifier: Classifier
    recipe: Recipe
    directed: bool
    layer: str | None
    in_years: bool
    trained_until: float | None

    @property
    def importance(self) -> dict[str, float]:
        total = sum(self.classifier.importance) or 1
        shares = zip(self.recipe.names, self.classifier.importance, strict=True)
        return {name: amount / total for name, amount in sorted(shares, key=lambda s: -s[1])}

    def save(self, run: Run, destination: Destination) -> None:
        folder, about = run.new_location(), asdict(self)
        # In a folder that stays, the old manifest keeps its own classifier until it is replaced.
        file = f"classifier-{run.token}.json" if destination.is_fixed else CLASSIFIER_FILE
        (folder / file).write(json.dumps(about.pop("classifier")).encode())
        about["classifier"], about["features"] = about.pop("kind"), about["recipe"].pop("names")
        about["recipe"]["reach"] = self.recipe.reach._asdict()
        destination.write_folder(folder, "model", format=FORMAT_VERSION, **about)

    @classmethod
    def load(cls, folder: Location) -> "Model":
        about = read_manifest(folder)
        if about.get("kind") != "model":
            raise InputError(f"{folder} is not a model that `sparklink train` saved.")
        if about["format"] > FORMAT_VERSION:
            raise InputError(f"{folder} has model format {about['format']}. Upgrade sparklink.")
        file, kind = folder / about["entries"][0], about["classifier"]
        try:
            numbers = json.loads(file.read_text() if file.exists() else "")
            classifier = Boosted(**numbers) if kind == "boosted" else SparkClassifier(**numbers)
            if len(classifier.importance) != len(about["features"]):
                raise ValueError
        except (LookupError, TypeError, ValueError):
            raise InputError(f"{file} is missing or damaged.") from None
        reach = Reach(**about["recipe"].pop("reach"))
        recipe = Recipe(tuple(about["features"]), reach=reach, **about["recipe"])
        rest = (about[name] for name in ("directed", "layer", "in_years", "trained_until"))
        return cls(kind, classifier, recipe, *rest)


class Learned(Predictor):
    """Any pair can be scored; rankings are drawn from each source's candidates."""

    symmetric = False
    sources_per_task = 2000
    pairs_per_task = 10_000

    def __init__(
        self, network: Network, model: Model, k: int = 10, featurizer: Featurizer | None = None
    ) -> None:
        super().__init__(scoring_network(network))
        timed = model.trained_until is not None and network.events.time is not None
        if timed and model.in_years != network.events.in_years:
            raise InputError(
                "One of the model and the graph counts time in years, the other in seconds."
            )
        self.model, self.threshold = model, model.classifier.threshold
        self.featurizer = featurizer or Featurizer(network, model.recipe, k)
        self.standing_steps = 200_000

    def details(self) -> dict[str, Any]:
        details: dict[str, Any] = {"importance": self.model.importance}
        if (
            isinstance(self.model.classifier, SparkClassifier)
            and self.model.kind == "decision_tree"
        ):
            details["tree"] = self.model.classifier.drawing(self.model.recipe.names)
        return details

    def score_ranks(self, src: Array, dst: Array) -> Array:
        scores = np.empty(len(src))
        for positions, table in self.featurizer.of_pairs(src, dst):
            scores[positions] = self.model.classifier.predict(table)
        return scores

    def select(self, sources: Array, selection: Selection) -> int:
        shortlist = None if selection.pooled else 2 * len(selection.heap.score)
        return self.select_from(self.rows(sources, shortlist), selection)

    def rows(self, sources: Array, shortlist: int | None = None) -> Iterator[Rows]:
        """With `shortlist`, only that many of a source's candidates get the full model."""
        classifier = self.model.classifier
        for block, pairs in self.featurizer.candidates(sources):
            table, src, dst = self.featurizer.table(pairs), pairs.src, pairs.dst
            if shortlist and isinstance(classifier, Boosted):
                kept = _leading(src, classifier.rough(table), shortlist)
                table, src, dst = table[kept], src[kept], dst[kept]
            yield rows_of(block, src, dst, classifier.predict(table))


@kernel
def _leading(src: Array, score: Array, count: int) -> Array:
    """The best `count` rows of each run of one source, and any that tie with them."""
    kept, start = np.ones(len(src), np.bool_), 0
    for stop in range(1, len(src) + 1):
        if stop == len(src) or src[stop] != src[start]:
            own = score[start:stop]
            for place in range(len(own) if len(own) > count else 0):
                better = 0
                for other in range(len(own)):
                    better += own[other] > own[place]
                kept[start + place] = better < count
            start = stop
    return kept
