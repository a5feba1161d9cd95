"""The verb `recommend`."""

from sparklink import defaults
from sparklink.api.inputs import (
    read_exclude_table,
    read_excluded,
    read_sources,
    read_table,
    report_unknown,
    report_unknown_excluded,
)
from sparklink.api.job import Job, open_job
from sparklink.api.options.links import RecommendOptions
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
from sparklink.engine.cluster import ClusterRun, on_executors
from sparklink.engine.jit import Array
from sparklink.engine.progress import log, step
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.index.graph_index import build_bytes
from sparklink.io.schema import IDS
from sparklink.models.default import default_predictor
from sparklink.models.model import Model
from sparklink.models.predictor import ModelPredictor
from sparklink.scores.broadcast.ranking import (
    Ranker,
    new_ranker,
    rank_links,
    rank_links_on_executors,
)
from sparklink.scores.join.graph import join_graph
from sparklink.scores.join.ranking import rank_links_by_joins
from sparklink.scores.join.scores import join_score
from sparklink.scores.ranking import RankingRequest
from sparklink.scores.registry import SCORES
from sparklink.scores.signs import NodePairs, without_negative_events

FALLBACK_SCORE = "resource_allocation"  # for when no model can be trained
LEARNING_BYTES_PER_ROW = 400


@verb(RecommendOptions)
def recommend(options: RecommendOptions) -> ResultFrame | None:
    """Find the `k` best new links of each node, or the `top` best of the whole graph.

    With no `score` or `model`, a boosted model is trained on the graph and used.

    Returns:
        `src, dst, score, rank`, and with `explain` also `via`; or None if the rows were written
        to `out`.

    Example:
        >>> edges = spark.createDataFrame([("ana", "bo"), ("bo", "cy")], "src string, dst string")
        >>> sparklink.recommend(edges, score="resource_allocation", explain=True).show()
        +---+---+-----+----+----+
        |src|dst|score|rank| via|
        +---+---+-----+----+----+
        |ana| cy|  0.5|   1|[bo]|
        | cy|ana|  0.5|   1|[bo]|
        +---+---+-----+----+----+
    """
    with open_job(options.graph, options.out, options) as job:
        job.destination.require_rows()
        names = [] if options.score is None else chosen_scores(options, options.score)
        if len(names) > 1:
            raise InputError("recommend ranks by one score; evaluate compares several.")
        model = None if options.model is None else open_model(job, options.model)
        options = as_trained(options, model)
        weights = check_weights(options.predicts_weights, options)
        job.require_index(options.plan, needing_the_index(names, model) + weights)
        name = names[0] if names else None

        if job.uses_join_plan(options.plan):
            name = name or _fallback("the join plan has no index")
            return job.destination.write_rows(_by_joins(job, options, name))
        if not (name or model or _can_learn(job)):
            name = _fallback("the driver has too little memory")
        return job.destination.write_rows(_by_broadcast(job, options, name, model))


def _request(options: RecommendOptions) -> RankingRequest:
    length = options.top or options.k or defaults.LIST_LENGTH
    return RankingRequest(length, pooled=options.top is not None, explain=options.explain)


def _can_learn(job: Job) -> bool:
    return job.graph.metadata.rows * LEARNING_BYTES_PER_ROW <= job.run.memory()


def _fallback(reason: str) -> str:
    """Return the score that stands in for a trained model, and say why it does."""
    log.info("Using %s: %s to learn from this graph.", FALLBACK_SCORE, reason)
    return FALLBACK_SCORE


def _by_broadcast(
    job: Job, options: RecommendOptions, name: str | None, model: Model | None
) -> StoragePath:
    """Rank by the named score, or by the model, or with neither by the default predictor."""
    request = _request(options)
    excluded = read_excluded(job, options.exclude)
    sources = read_sources(job, options.sources)
    cluster = on_executors(job.run, build_bytes(job.graph))
    # A form is quick to build, and comes out the same on every machine.
    needs_driver = request.pooled or options.predicts_weights
    if cluster and name and SCORES[name].form is not None and not needs_driver:
        return _by_executors(job, options, cluster, excluded, sources, name)

    graph = open_view(job, options, excluded)
    k = defaults.LIST_LENGTH if request.pooled else request.length
    parameters = score_parameters(options, k=k, source_count=len(sources))
    if name:
        predictor = build_score(name, graph, parameters)
    elif model:
        predictor = ModelPredictor(graph, model, k)
    else:
        predictor = default_predictor(job.run, graph, parameters)
    # A model sees all layers, so its explanation does.
    explained = graph.with_options(merged=True) if isinstance(predictor, ModelPredictor) else graph
    with step("Ranking"):
        ranker = new_ranker(job.index.ids, explained, sources, predictor, request)
        links = rank_links(job.run, ranker, request)
    del ranker, predictor  # Frees their memory for predicting weights.
    return with_weights(job, options, graph, links)


def _by_executors(
    job: Job,
    options: RecommendOptions,
    cluster: ClusterRun,
    excluded: NodePairs | None,
    sources: Array,
    name: str,
) -> StoragePath:
    """Rank by a score that each executor builds from its own copy of the index."""
    request = _request(options)
    parameters = score_parameters(options)
    open_index = job.index_opener()
    shared = cluster.share((view_options(job, options), excluded, sources))

    def build_ranker() -> Ranker:
        view, excluded, sources = shared.get()
        index, excluded = without_negative_events(open_index(), excluded)
        graph = index.view(view, excluded)
        return new_ranker(index.ids, graph, sources, build_score(name, graph, parameters), request)

    with step("Ranking"):
        return rank_links_on_executors(cluster, build_ranker, request.length)


def _by_joins(job: Job, options: RecommendOptions, name: str) -> StoragePath:
    run = job.run
    view = SCORES[name].join_view(view_options(job, options), job.graph.metadata.layers)
    parameters = score_parameters(options)
    exclude_table = read_exclude_table(job, options.exclude)
    excluded = None if exclude_table is None else run.frame(exclude_table)
    with step("Numbering nodes"):
        graph = join_graph(run, job.graph, view, excluded)
    if excluded is not None:
        report_unknown_excluded(*graph.count_known_ends(excluded))
    sources = None
    if options.sources is not None:
        sources, id_count = graph.find_sources(run.frame(read_table(job, options.sources, IDS)))
        report_unknown("`sources`", id_count - sources.count(), id_count, fatal=True)
    score = join_score(graph, SCORES[name], parameters)
    return rank_links_by_joins(score, sources, _request(options))
