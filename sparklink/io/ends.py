"""Counting the ids at the two ends of a graph's links, from its `edges` and without an index.

The ends are the columns `src` and `dst`. Each is counted apart, as a two-sided graph needs.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.cluster import ClusterRun
from sparklink.engine.run import Run
from sparklink.io.graph import Graph
from sparklink.io.schema import ENDS

BYTES_PER_ROW = 60  # an estimate of the memory that counting takes on the driver
MAX_SHARED_IDS = 1000


class Ends(ABC):
    """The `src` and `dst` of a graph's events."""

    @abstractmethod
    def id_count(self, end: str) -> int:
        """Return the number of distinct ids at this end."""

    @abstractmethod
    def shared_ids(self) -> pa.Array:
        """Return up to MAX_SHARED_IDS of the ids that occur at both ends."""

    @abstractmethod
    def link_count(self, negative_only: bool = False) -> int:
        """Return the number of distinct ordered pairs, or of those with a negative event."""

    @abstractmethod
    def loop_count(self) -> int:
        """Return the number of rows that have the same id at both ends."""


def open_ends(run: Run, graph: Graph) -> Ends:
    """Return the graph's ends. In local mode Spark counts them only if memory is too small."""
    if isinstance(run, ClusterRun) or graph.metadata.rows * BYTES_PER_ROW > run.memory():
        return _SparkEnds(graph)
    return _ArrowEnds(run, graph)


def ids_in_both(src: pa.Array | pa.ChunkedArray, dst: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return the distinct ids that both columns have."""
    return src.filter(pc.is_in(src, dst)).unique()


class _ArrowEnds(Ends):
    def __init__(self, run: Run, graph: Graph) -> None:
        self.run = run
        self.graph = graph

    def id_count(self, end: str) -> int:
        return len(self._encoded[end].dictionary)

    def shared_ids(self) -> pa.Array:
        return ids_in_both(*(self._encoded[end].dictionary for end in ENDS))[:MAX_SHARED_IDS]

    def link_count(self, negative_only: bool = False) -> int:
        src, dst = (self._encoded[end].indices.to_numpy() for end in ENDS)
        keys = src.astype(np.int64) * self.id_count("dst") + dst
        if negative_only:
            keys = keys[self._column("weight").to_numpy() < 0]
        keys.sort()
        return int(np.count_nonzero(keys[1:] != keys[:-1])) + min(len(keys), 1)

    def loop_count(self) -> int:
        return int(pc.sum(pc.equal(self._column("src"), self._column("dst"))).as_py())

    @cached_property
    def _encoded(self) -> dict[str, pa.DictionaryArray]:
        """Each end as its distinct ids, and each row's position among them."""
        id_type = pa.int64() if self.graph.metadata.integer_ids else pa.large_string()
        return {
            end: self._column(end).cast(id_type).dictionary_encode().combine_chunks()
            for end in ENDS
        }

    def _column(self, name: str) -> pa.ChunkedArray:
        return self.run.collect(self.graph.tables["edges"], [name])[name]


class _SparkEnds(Ends):
    def __init__(self, graph: Graph) -> None:
        self.edges = graph.edges

    def id_count(self, end: str) -> int:
        return self.edges.select(end).distinct().count()

    def shared_ids(self) -> pa.Array:
        shared = self.edges.select("src").intersect(self.edges.select("dst"))
        return pa.array([row.src for row in shared.take(MAX_SHARED_IDS)])

    def link_count(self, negative_only: bool = False) -> int:
        events = self.edges.where("weight < 0") if negative_only else self.edges
        return events.select(*ENDS).distinct().count()

    def loop_count(self) -> int:
        return self.edges.where("src = dst").count()
