"""`train`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pyarrow as pa

from sparklink.adjacency.names import id_type
from sparklink.adjacency.network import Network
from sparklink.api.inputs import Scoring, start
from sparklink.errors import check_choice, check_range
from sparklink.evaluate.metrics import Estimate
from sparklink.io.output import PathName
from sparklink.io.sources import GraphSource
from sparklink.io.time_options import parse_cut
from sparklink.learn.model import Model
from sparklink.learn.training import CLASSIFIERS, Course, cross_validate, fit, links_found, prepare
from sparklink.runtime.record import recorded


@dataclass
class Training:
    """What `train` gives. `recall` is at 10, on validation links that the model was not taught."""

    model: Model
    examples: int
    links: int
    recall: float | None
    cross_validation: dict[str, Estimate]


@recorded
def train(
    graph: GraphSource,
    out: PathName | None = None,
    *,
    classifier: str = "boosted",
    features: str | Sequence[str] = (),
    train_until: str | float | None = None,
    folds: int | None = None,
    export: PathName | None = None,
    plan: str = "auto",
    **options: Unpack[Scoring],
) -> Training:
    """Learn which pairs become links, and save the model in `out`.

    `folds` also cross-validates the classifier, and `export` writes the labelled table.
    """
    kind = check_choice("classifier", classifier, CLASSIFIERS)
    check_range("--folds", 2 if folds is None else folds, 2, 100)
    with start(graph, out, options, Scoring) as job:
        run, seed = job.run, job.settings().seed
        job.destination.require_folder("model")
        exported = job.also(export)
        job.uses_join(plan, ["train"])
        network, names = job.network(), job.index.names
        if train_until is not None:
            cut = parse_cut(train_until, job.graph.facts, "--train-until")
            events, seen = network.events.as_of(cut)
            network, names = Network(events, job.view), names.filter(seen)
        course = prepare(run, network, features, seed)
        model, examples = fit(run, course, kind), course.examples
        validated = cross_validate(run, kind, examples, folds, seed) if folds else {}
        if out is not None:
            model.save(run, job.destination)
        if exported:
            exported.write_rows(run.put(_labelled_table(course, names)))
        recall = (
            links_found(course, course.examinee(model)) / course.exam_links
            if course.exam_links
            else None
        )
        return Training(model, len(examples.label), int(examples.label.sum()), recall, validated)


def _labelled_table(course: Course, names: pa.Array) -> pa.Table:
    examples, names = course.examples, names.cast(id_type(names))
    columns = {
        "src": names.take(examples.src),
        "dst": names.take(examples.dst),
        "label": examples.label.astype(np.int32),
        "weight": examples.weight * np.where(examples.label, 1, np.exp(examples.offset)),
    }
    return pa.table(columns | dict(zip(course.recipe.names, examples.table.T, strict=True)))
