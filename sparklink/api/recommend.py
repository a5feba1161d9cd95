"""`recommend`."""

from functools import partial
from typing import NamedTuple, Unpack

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.adjacency.index import build_bytes
from sparklink.adjacency.network import Network
from sparklink.api.inputs import Job, Scoring, report_unknown, start
from sparklink.api.predictors import (
    ModelSource,
    beyond_two_hops,
    chosen_scores,
    open_model,
    predictor_named,
)
from sparklink.api.weights import check_weights, with_weights
from sparklink.errors import InputError, check_range
from sparklink.io.output import PathName
from sparklink.io.roles import IDS, PAIRS
from sparklink.io.sources import GraphSource
from sparklink.io.tables import TableSource
from sparklink.learn.model import Learned, Model
from sparklink.learn.training import best_predictor
from sparklink.runtime.cluster import ClusterRun, on_executors
from sparklink.runtime.jit import Array
from sparklink.runtime.location import Location
from sparklink.runtime.progress import log, step
from sparklink.runtime.record import recorded
from sparklink.scores.broadcast import Ranking, best_links, top_links
from sparklink.scores.catalog import Factory
from sparklink.scores.declarations import NEIGHBORHOOD, TWO_HOP_SCORES
from sparklink.scores.join import join_top
from sparklink.scores.join_graph import join_graph
from sparklink.scores.join_scores import JoinScore
from sparklink.scores.neighborhood import TwoHop
from sparklink.scores.predictor import Predictor, Settings

PLAIN_SCORE = "resource_allocation"  # also explains whatever is no sum over common neighbours
LEARNING_BYTES_PER_ROW = 400
MOST_PER_SOURCE = 100_000
MOST_OVERALL = 20_000_000


class Request(NamedTuple):
    wanted: int
    pooled: bool  # so many of the whole graph, not of each source
    sources: TableSource | None
    exclude: TableSource | None
    explain: bool


@recorded
def recommend(
    graph: GraphSource,
    out: PathName | None = None,
    *,
    score: str | None = None,
    model: ModelSource | None = None,
    k: int | None = None,
    top: int | None = None,
    sources: TableSource | None = None,
    exclude: TableSource | None = None,
    explain: bool = False,
    weights: bool = False,
    weight_method: str | None = None,
    plan: str = "auto",
    **options: Unpack[Scoring],
) -> DataFrame | None:
    """The `k` (10) best new links of each node, or the `top` best of the whole graph.

    With no `score` or `model`, a boosted model is trained on the graph and used.

    Gives `src, dst, score, rank`, and with `explain` also `via`, the common neighbours that count
    most. Rows are written to `out`, or returned if there is none.
    """
    if k is not None and top is not None:
        raise InputError("Give --k for each node or --top for the whole graph, not both.")
    pooled = top is not None
    count = top if top is not None else 10 if k is None else k
    check_range("--top" if pooled else "--k", count, 1, MOST_OVERALL if pooled else MOST_PER_SOURCE)
    if score is not None and model is not None:
        raise InputError("Give --score or --model, not both.")
    with start(graph, out, options, Scoring) as job:
        names = [] if score is None else chosen_scores(job, score)
        if len(names) > 1:
            raise InputError("recommend ranks by one score; `evaluate` compares several.")
        saved = None if model is None else open_model(job, model)
        request = Request(count, pooled, sources, exclude, explain)
        needs_index = ["--model"] if saved else beyond_two_hops(names)
        join = job.uses_join(plan, needs_index + check_weights(job, weights, weight_method))
        method = saved or (names[0] if names else None)
        if method is None and (join or not _can_learn(job)):
            why = "the join plan has no index" if join else "the driver has too little memory"
            log.info("Using %s: %s to learn from this graph.", PLAIN_SCORE, why)
            method = PLAIN_SCORE
        links = _by_joins(job, str(method), request) if join else _by_index(job, method, request)
        return job.destination.write_rows(with_weights(job, links, weights, weight_method))


def _can_learn(job: Job) -> bool:
    return job.graph.facts.rows * LEARNING_BYTES_PER_ROW <= job.run.memory()


def _by_index(job: Job, method: str | Model | None, request: Request) -> Location:
    run, count = job.run, request.wanted
    cluster = on_executors(run, build_bytes(job.graph))
    if cluster and method in TWO_HOP_SCORES and not request.pooled:
        return _by_executors(job, cluster, str(method), request)
    network, chosen = job.network(request.exclude), job.sources(request.sources)
    settings = job.settings(k=10 if request.pooled else count, workload=len(chosen))
    make = partial(_predictor, job, method)
    ranking = _ranking(job.index.names, network, chosen, make, settings, request.explain)
    with step("Ranking"):
        if request.pooled:
            return best_links(run, ranking, count)
        return top_links(run, run.share(ranking.prepared()), ranking.outline(), count)


def _by_executors(job: Job, cluster: ClusterRun, name: str, request: Request) -> Location:
    """Each executor prepares the score for itself, so that the driver stays small."""
    open_index, settings, explain = job.index_opener(), job.settings(), request.explain
    excluded, chosen = job.network(request.exclude).excluded, job.sources(request.sources)
    asked = cluster.share((job.view, excluded, chosen))

    def build() -> Ranking:
        index, (view, excluded, chosen) = open_index(), asked.get()
        network, make = index.network(view, excluded), partial(predictor_named, name)
        return _ranking(index.names, network, chosen, make, settings, explain).prepared()

    with step("Ranking"):
        shared = cluster.derive(build)
        outline = cluster.ask(lambda: shared.get().outline())
        return top_links(cluster, shared, outline, request.wanted)


def _predictor(
    job: Job, method: str | Model | None, network: Network, settings: Settings
) -> Predictor:
    if isinstance(method, str):
        return predictor_named(method, network, settings)
    if method:
        return Learned(network, method, settings.k)
    return best_predictor(job.run, network, settings)


def _ranking(
    names: pa.Array,
    network: Network,
    sources: Array,
    make: Factory,
    settings: Settings,
    explain: bool,
) -> Ranking:
    explainer = predictor = make(network, settings)
    if explain and not isinstance(predictor, TwoHop):
        plain = network.seen_as(merged=True) if isinstance(predictor, Learned) else network
        explainer = predictor_named(PLAIN_SCORE, plain, settings)
    return Ranking(names, predictor, explainer if explain else None, sources)


def _by_joins(job: Job, name: str, request: Request) -> Location:
    count, pooled, sources, exclude, explain = request
    run = job.run
    excluded = None if exclude is None else run.frame(job.table(exclude, PAIRS))
    with step("Numbering nodes"):
        graph = join_graph(run, job.graph, job.view, excluded)
    chosen = None
    if sources is not None:
        listed = run.frame(job.table(sources, IDS)).select(F.col("id").cast("string")).distinct()
        nodes = graph.nodes.select(F.col("id").cast("string"), F.col("node").alias("u"))
        chosen, total = nodes.join(listed, "id", "semi").select("u"), listed.count()
        report_unknown("--sources", total - chosen.count(), total, fatal=True)
    score = JoinScore(graph, name, job.settings().seed)
    explainer = None
    if explain:
        explainer = score if name in NEIGHBORHOOD else JoinScore(graph, PLAIN_SCORE, 0)
    return join_top(score, chosen, count, pooled, explainer)
