"""Ranking under the broadcast plan, with a block of sources for each task."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparklink.engine.cluster import ClusterRun
from sparklink.engine.jit import Array
from sparklink.engine.run import Output, Run
from sparklink.engine.shared import Shared
from sparklink.engine.storage_path import StoragePath
from sparklink.index.graph_view import GraphView
from sparklink.index.node_ids import id_type
from sparklink.scores.predictor import Predictor
from sparklink.scores.ranking import (
    RankingRequest,
    ScoredPairs,
    choose_explainer,
    ranks_within,
    top_k,
    top_overall_in_tasks,
)
from sparklink.scores.two_hop.predictor import NeighborhoodPredictor, TwoHopPredictor

ROWS_PER_TASK = 2_000_000  # A block yields at most this many rows, unless it grows as below.
MAX_BLOCK_FACTOR = 10  # A block has at most this many times the sources that are worth a task.
# Each task maps the index and clears an array over all vertices, which costs more in a larger
# graph. So blocks grow by a factor of up to MAX_BLOCK_GROWTH, as long as every slot, which runs one
# task at a time, still gets AMPLE_TASKS_PER_SLOT tasks.
AMPLE_TASKS_PER_SLOT = 25
MAX_BLOCK_GROWTH = 4


class Workload(NamedTuple):
    """What the driver must know of a ranker to hand out its sources."""

    source_count: int
    sources_per_task: int
    schema: pa.Schema


@dataclass(frozen=True)
class Ranker:
    """Everything that a task needs to rank some of the sources and write their rows."""

    ids: pa.Array
    sources: Array
    predictor: Predictor
    explainer: TwoHopPredictor | None

    @property
    def schema(self) -> pa.Schema:
        """The columns of the result."""
        ids = id_type(self.ids)
        columns = {"src": ids, "dst": ids, "score": pa.float64(), "rank": pa.int32()}
        if self.explainer:
            columns["via"] = pa.list_(ids)
        return pa.schema(columns)

    @property
    def workload(self) -> Workload:
        return Workload(len(self.sources), self.predictor.cost.sources_per_task, self.schema)

    def table(self, links: ScoredPairs, rank: Array) -> pa.Table:
        """Return the links as rows of the result, in the user's ids."""
        columns = [self.ids.take(links.src), self.ids.take(links.dst), links.score, rank]
        if self.explainer:
            via = self.explainer.explain(links.src, links.dst)
            is_node = via >= 0
            offsets = np.append(0, np.cumsum(is_node.sum(axis=1))).astype(np.int32)
            columns.append(pa.ListArray.from_arrays(offsets, self.ids.take(via[is_node])))
        return pa.table(columns, self.schema.names).cast(self.schema)


def new_ranker(
    ids: pa.Array, graph: GraphView, sources: Array, predictor: Predictor, request: RankingRequest
) -> Ranker:
    """Return a ranker that is ready to be shared with tasks."""
    predictor.prepare_ranking(len(sources))
    explainer = None
    if request.explain:
        own_sums = predictor if isinstance(predictor, TwoHopPredictor) else None
        explainer = choose_explainer(own_sums, partial(NeighborhoodPredictor, graph))
    return Ranker(ids, sources, predictor, explainer)


def rank_links(run: Run, ranker: Ranker, request: RankingRequest) -> StoragePath:
    """Return a table of the best new links, by a ranker that the driver has built."""
    if request.pooled:
        return _write_top_overall(run, ranker, request.length)
    return _write_top_k(run, run.share(ranker), ranker.workload, request.length)


def rank_links_on_executors(
    cluster: ClusterRun, build_ranker: Callable[[], Ranker], k: int
) -> StoragePath:
    """Return a table of each source's best links, by a ranker that each executor builds.

    The driver then never holds the predictor, and so can stay small.
    """
    shared = cluster.derive(build_ranker)
    return _write_top_k(cluster, shared, cluster.ask(lambda: shared.get().workload), k)


def _write_top_k(run: Run, shared: Shared[Ranker], workload: Workload, k: int) -> StoragePath:
    def rank_block(block: slice) -> Output:
        ranker = shared.get()
        links = top_k(ranker.predictor, ranker.sources[block], k)
        return ranker.table(links, ranks_within(links.src)), None

    max_sources = max(min(ROWS_PER_TASK // k, MAX_BLOCK_FACTOR * workload.sources_per_task), 1)
    growth = workload.source_count // (AMPLE_TASKS_PER_SLOT * max_sources * run.slots)
    max_sources *= int(np.clip(growth, 1, MAX_BLOCK_GROWTH))
    blocks = run.blocks(workload.source_count, workload.sources_per_task, max_sources)
    table, _ = run.produce(rank_block, blocks, workload.schema)
    return table


def _write_top_overall(run: Run, ranker: Ranker, count: int) -> StoragePath:
    predictor = ranker.predictor
    links = top_overall_in_tasks(run, predictor, ranker.sources, count)
    has_all_nodes = len(ranker.sources) == predictor.node_count
    if has_all_nodes and predictor.symmetric and not predictor.directed:
        # Neither end is the source in particular, so the lower id comes first.
        links = links._replace(
            src=np.minimum(links.src, links.dst), dst=np.maximum(links.src, links.dst)
        )
    return run.put(ranker.table(links, np.arange(1, len(links.src) + 1)))
