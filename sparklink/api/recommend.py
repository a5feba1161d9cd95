"""`recommend`."""

from typing import Unpack

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.api.catalog import SCORES, beyond_two_hops, chosen_scores
from sparklink.api.inputs import Job, Scoring, report_unknown, start
from sparklink.errors import InputError, check_range
from sparklink.io.output import PathName
from sparklink.io.roles import IDS, PAIRS
from sparklink.io.sources import GraphSource
from sparklink.io.tables import TableSource
from sparklink.runtime.location import Location
from sparklink.runtime.progress import step
from sparklink.scores.broadcast import best_links, top_links
from sparklink.scores.declarations import NEIGHBORHOOD
from sparklink.scores.join import join_top
from sparklink.scores.join_graph import join_graph
from sparklink.scores.join_scores import JoinScore
from sparklink.scores.neighborhood import TwoHop

EXPLAINING_SCORE = "resource_allocation"  # for scores that are no sum over common neighbours
MOST_PER_SOURCE = 100_000
MOST_OVERALL = 20_000_000


def recommend(
    graph: GraphSource,
    out: PathName | None = None,
    *,
    score: str = "resource_allocation",
    k: int | None = None,
    top: int | None = None,
    sources: TableSource | None = None,
    exclude: TableSource | None = None,
    explain: bool = False,
    plan: str = "auto",
    **options: Unpack[Scoring],
) -> DataFrame | None:
    """The `k` (10) best new links of each node, or the `top` best of the whole graph.

    Gives `src, dst, score, rank`, and with `explain` also `via`, the common neighbours that count
    most. Rows are written to `out`, or returned if there is none.
    """
    if k is not None and top is not None:
        raise InputError("Give --k for each node or --top for the whole graph, not both.")
    pooled = top is not None
    count = top if top is not None else 10 if k is None else k
    check_range("--top" if pooled else "--k", count, 1, MOST_OVERALL if pooled else MOST_PER_SOURCE)
    with start(graph, out, options, Scoring) as job:
        name, *more = chosen_scores(job, score)
        if more:
            raise InputError("recommend ranks by one score; `evaluate` compares several.")
        if job.uses_join(plan, beyond_two_hops([name])):
            links = _by_joins(job, name, count, pooled, sources, exclude, explain)
        else:
            network, chosen = job.network(exclude), job.sources(sources)
            with step("Ranking"):
                predictor, explainer = SCORES[name](network, job.settings), None
                if explain:
                    explainer = predictor
                    if not isinstance(predictor, TwoHop):
                        explainer = SCORES[EXPLAINING_SCORE](network, job.settings)
                rank = best_links if pooled else top_links
                links = rank(job.run, job.index.names, predictor, chosen, count, explainer)
        return job.destination.write_rows(links)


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
    score = JoinScore(graph, name, job.settings.seed)
    explainer = None
    if explain:
        explainer = score if name in NEIGHBORHOOD else JoinScore(graph, EXPLAINING_SCORE, 0)
    return join_top(score, chosen, count, pooled, explainer)
