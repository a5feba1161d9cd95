"""Scoring pairs for the window to come."""

import numpy as np

from sparklink.learn.forecast.lessons import Archive
from sparklink.learn.forecast.model import ForecastModel
from sparklink.learn.forecast.outlook import Outlook
from sparklink.runtime.jit import Array
from sparklink.runtime.workers import Workers

PAIRS_PER_TASK = (20_000, 4_000_000)


def next_outlook(archive: Archive) -> tuple[Outlook, Array]:
    """And the nodes that it keeps: those that have interacted."""
    past, seen = archive.timeline.before(archive.timeline.count)
    archive.prepare([past.count])
    return Outlook(past, seen, archive.snapshots, archive.design), seen


def chances(workers: Workers, outlook: Outlook, model: ForecastModel, pairs: Array) -> Array:
    shared = workers.share((outlook, model, pairs))

    def score_block(block: slice) -> Array:
        outlook, model, pairs = shared.get()
        return np.concatenate([np.empty(0), *map(model.predict, outlook.features(pairs[block]))])

    return np.concatenate(workers.map(score_block, workers.blocks(len(pairs), *PAIRS_PER_TASK)))
