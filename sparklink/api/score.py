"""The verb `score`."""

from sparklink.api.inputs import read_table
from sparklink.api.job import Job, open_job
from sparklink.api.options.links import ScoreOptions
from sparklink.api.predictors import (
    as_trained,
    build_score,
    chosen_scores,
    needing_the_index,
    open_model,
)
from sparklink.api.rows import ResultFrame
from sparklink.api.verb import verb
from sparklink.api.views import open_view, score_parameters, view_options
from sparklink.api.weights import check_weights, with_weights
from sparklink.engine.progress import log, step
from sparklink.engine.storage_path import StoragePath
from sparklink.io.schema import PAIRS
from sparklink.models.model import Model
from sparklink.models.predictor import ModelPredictor
from sparklink.scores.broadcast.pairs import score_table
from sparklink.scores.join.graph import join_graph
from sparklink.scores.join.pairs import score_table_by_joins
from sparklink.scores.join.scores import join_score
from sparklink.scores.registry import SCORES


@verb(ScoreOptions)
def score(options: ScoreOptions) -> ResultFrame | None:
    """Score every given pair, by some scores or by a model.

    A pair with an unknown node, or of a node with itself, keeps its row and scores null.

    Returns:
        `src, dst`, a column for each score, and `score` for a model; or None if the rows were
        written to `out`.

    Example:
        >>> edges = spark.createDataFrame([("ana", "bo"), ("bo", "cy")], "src string, dst string")
        >>> pairs = spark.createDataFrame([("ana", "cy")], "src string, dst string")
        >>> sparklink.score(edges, pairs, score=["jaccard", "resource_allocation"]).collect()
        [Row(src='ana', dst='cy', jaccard=1.0, resource_allocation=0.5)]
    """
    with open_job(options.graph, options.out, options) as job:
        job.destination.require_rows()
        names = chosen_scores(options, options.score)
        model = None if options.model is None else open_model(job, options.model)
        options = as_trained(options, model)
        weights = check_weights(options.predicts_weights, options)
        job.require_index(options.plan, needing_the_index(names, model) + weights)
        uses_joins = job.uses_join_plan(options.plan)
        pairs = read_table(job, options.pairs, PAIRS)
        with step("Scoring"):
            if uses_joins:
                table, null_count = _by_joins(job, options, pairs, names)
            else:
                table, null_count = _by_broadcast(job, options, pairs, names, model)
        if null_count:
            log.warning(
                "%s pairs have an unknown node or one node twice; they score null.",
                f"{null_count:,}",
            )
        return job.destination.write_rows(table)


def _by_broadcast(
    job: Job, options: ScoreOptions, pairs: StoragePath, names: list[str], model: Model | None
) -> tuple[StoragePath, int]:
    graph = open_view(job, options)
    max_sources = min(job.run.count(pairs), len(job.index.ids))
    parameters = score_parameters(options, source_count=max(max_sources, 1))
    predictors = {name: build_score(name, graph, parameters) for name in names}
    if model:
        predictors["score"] = ModelPredictor(graph, model)
    table, null_count = score_table(job.run, job.index.ids, predictors, pairs)
    return with_weights(job, options, graph, table), null_count


def _by_joins(
    job: Job, options: ScoreOptions, pairs: StoragePath, names: list[str]
) -> tuple[StoragePath, int]:
    given_view, layers = view_options(job, options), job.graph.metadata.layers
    parameters = score_parameters(options)
    views = {name: SCORES[name].join_view(given_view, layers) for name in names}
    graphs = {view: join_graph(job.run, job.graph, view) for view in set(views.values())}
    scores = {name: join_score(graphs[views[name]], SCORES[name], parameters) for name in names}
    return score_table_by_joins(job.run, scores, job.run.frame(pairs))
