"""Scoring given pairs under the broadcast plan, with a file of pairs for each task."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from sparklink.engine.run import Output, Run
from sparklink.engine.storage_path import StoragePath
from sparklink.index.node_ids import UNKNOWN, look_up
from sparklink.scores.predictor import Predictor
from sparklink.scores.ranking import score_nodes
from sparklink.scores.two_hop.predictor import NeighborhoodPredictor


def score_table(
    run: Run, ids: pa.Array, predictors: Mapping[str, Predictor], pairs: StoragePath
) -> tuple[StoragePath, int]:
    """Return the pairs with a column for each predictor, and the number that score null.

    A pair scores null if an end is not in the graph, or if its ends are the same node.
    """
    given = run.schema(pairs)
    end_columns = {end: given.field(end).type for end in ("src", "dst")}
    schema = pa.schema(end_columns | dict.fromkeys(predictors, pa.float64()))
    pairs_per_task = min(predictor.cost.pairs_per_task for predictor in predictors.values())
    pairs = run.spread(pairs, pairs_per_task)
    shared = run.share((ids, predictors))
    table, null_counts = run.transform(lambda part: _score_part(part, *shared.get()), pairs, schema)
    return table, sum(null_counts)


def _score_part(pairs: pa.Table, ids: pa.Array, predictors: Mapping[str, Predictor]) -> Output:
    src, dst = look_up(ids, pairs["src"], pairs["dst"])
    is_valid = (src != UNKNOWN) & (dst != UNKNOWN) & (src != dst)
    # Sorted by source, consecutive pairs share rows that are already in the cache.
    valid_rows = np.flatnonzero(is_valid)[np.argsort(src[is_valid])]
    # A pair that one neighbourhood score gives zero has no common neighbour, so later ones skip it.
    near_rows = valid_rows
    scored = pairs.select(["src", "dst"])
    for name, predictor in predictors.items():
        scores = np.zeros(len(pairs))
        if isinstance(predictor, NeighborhoodPredictor):
            scores[near_rows] = score_nodes(predictor, src[near_rows], dst[near_rows])
            near_rows = near_rows[scores[near_rows] > 0]
        else:
            scores[valid_rows] = score_nodes(predictor, src[valid_rows], dst[valid_rows])
        scored = scored.append_column(name, pa.array(scores, mask=~is_valid))
    return scored, int((~is_valid).sum())
