"""`score`."""

from collections.abc import Sequence
from typing import Unpack

from pyspark.sql import DataFrame

from sparklink.api.catalog import SCORES, beyond_two_hops, chosen_scores
from sparklink.api.inputs import Scoring, start
from sparklink.errors import InputError
from sparklink.io.output import PathName
from sparklink.io.roles import PAIRS
from sparklink.io.sources import GraphSource
from sparklink.io.tables import TableSource
from sparklink.runtime.progress import log, step
from sparklink.scores.broadcast import score_pairs
from sparklink.scores.join import join_pairs
from sparklink.scores.join_graph import join_graph
from sparklink.scores.join_scores import JoinScore


def score(
    graph: GraphSource,
    pairs: TableSource,
    out: PathName | None = None,
    *,
    score: str | Sequence[str] = (),
    plan: str = "auto",
    **options: Unpack[Scoring],
) -> DataFrame | None:
    """`src, dst` and a column for each score, for every given pair.

    A pair with an unknown node, or of a node with itself, keeps its row and scores null.
    """
    if not score:
        raise InputError("Name at least one --score.")
    with start(graph, out, options, Scoring) as job:
        run, names = job.run, chosen_scores(job, score)
        join = job.uses_join(plan, beyond_two_hops(names))
        given = job.table(pairs, PAIRS)
        with step("Scoring"):
            if join:
                joined = join_graph(run, job.graph, job.view, None)
                scores = [JoinScore(joined, name, job.settings.seed) for name in names]
                table, unscored = join_pairs(scores, run.frame(given))
            else:
                network = job.network()
                predictors = {name: SCORES[name](network, job.settings) for name in names}
                table, unscored = score_pairs(run, job.index.names, predictors, given)
        if unscored:
            log.warning(
                "%s pairs have an unknown node or one node twice; they score null.", f"{unscored:,}"
            )
        return job.destination.write_rows(table)
