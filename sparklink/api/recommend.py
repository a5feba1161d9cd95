"""`recommend`."""

from typing import Unpack

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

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
from sparklink.runtime.location import Location
from sparklink.runtime.progress import log, step
from sparklink.scores.broadcast import best_links, top_links
from sparklink.scores.declarations import NEIGHBORHOOD
from sparklink.scores.join import join_top
from sparklink.scores.join_graph import join_graph
from sparklink.scores.join_scores import JoinScore
from sparklink.scores.neighborhood import TwoHop
from sparklink.scores.predictor import Predictor, Settings

PLAIN_SCORE = "resource_allocation"  # also explains whatever is no sum over common neighbours
MOST_PER_SOURCE = 100_000
MOST_OVERALL = 20_000_000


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
        if job.uses_join(
            plan,
            (["--model"] if saved else beyond_two_hops(names))
            + check_weights(job, weights, weight_method),
        ):
            if not names:
                log.info("Using %s: the join plan has no index to learn from.", PLAIN_SCORE)
            links = _by_joins(
                job, [*names, PLAIN_SCORE][0], count, pooled, sources, exclude, explain
            )
        else:
            network, chosen = job.network(exclude), job.sources(sources)
            settings = job.settings(k=10 if pooled else count, workload=len(chosen))
            predictor, explainer = _predictor(job, names, saved, network, settings), None
            if explain:
                is_sum = isinstance(predictor, TwoHop)
                plain = network.seen_as(merged=True) if isinstance(predictor, Learned) else network
                explainer = predictor if is_sum else predictor_named(PLAIN_SCORE, plain, settings)
            with step("Ranking"):
                rank = best_links if pooled else top_links
                links = rank(job.run, job.index.names, predictor, chosen, count, explainer)
        return job.destination.write_rows(with_weights(job, links, weights, weight_method))


def _predictor(
    job: Job, names: list[str], model: Model | None, network: Network, settings: Settings
) -> Predictor:
    if names:
        return predictor_named(names[0], network, settings)
    if model:
        return Learned(network, model, settings.k)
    return best_predictor(job.run, network, settings)


def _by_joins(
    job: Job,
    name: str,
    count: int,
    pooled: bool,
    sources: TableSource | None,
    exclude: TableSource | None,
    explain: bool,
) -> Location:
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
