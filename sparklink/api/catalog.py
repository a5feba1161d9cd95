"""The scores of every layer of the package, and checking a choice among them."""

from collections.abc import Sequence

from sparklink.api.inputs import Job
from sparklink.errors import InputError, check_choice
from sparklink.scores import catalog
from sparklink.scores.declarations import RANDOM, TWO_HOP_SCORES, WEIGHTED_SCORES

SCORES = {**catalog.SCORES}


def chosen_scores(job: Job, names: str | Sequence[str]) -> list[str]:
    """Names may also come joined by commas."""
    listed = [
        part for name in ([names] if isinstance(names, str) else names) for part in name.split(",")
    ]
    chosen = list(dict.fromkeys(check_choice("score", name, SCORES) for name in listed))
    if job.options.get("weighted") or "half_life" in job.options:
        for name in set(chosen) - {*WEIGHTED_SCORES, RANDOM}:
            raise InputError(
                f"{name} has no weighted form. These have: {', '.join(WEIGHTED_SCORES)}."
            )
    return chosen


def beyond_two_hops(names: Sequence[str]) -> list[str]:
    return [name for name in names if name not in TWO_HOP_SCORES]
