"""Negative events, which are no evidence of a link, and whose pairs are never recommended."""

import numpy as np

from sparklink.engine.jit import Array
from sparklink.index.graph_index import GraphIndex

NodePairs = tuple[Array, Array]


def without_negative_events(
    index: GraphIndex, excluded: NodePairs | None
) -> tuple[GraphIndex, NodePairs | None]:
    """Return the index without its negative events, and the excluded pairs with theirs added."""
    events = index.events
    if events.weight is None or events.weight.min(initial=0) >= 0:
        return index, excluded
    is_negative = events.weight < 0
    src, dst = events.src[is_negative], events.dst[is_negative]
    if excluded is not None:
        excluded_src, excluded_dst = excluded
        src, dst = np.append(src, excluded_src), np.append(dst, excluded_dst)
    return GraphIndex(index.ids, events.take(~is_negative)), (src, dst)
