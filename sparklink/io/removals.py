"""The nodes and pairs that were removed from a graph, which it remembers only by salted hashes.

A hash is that of a role and an id: `src` or `dst` for a node at that end of a row, and `pair` for
both ends in their order. So the hashes mean the same whatever the graph's direction and sides.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.run import Run
from sparklink.io.graph import Graph
from sparklink.io.row_codes import Mask

HASH_BYTES = 16
REMOVED = pa.schema({"role": pa.string(), "hash": pa.binary()})  # the table `removed`


@dataclass(frozen=True)
class Removals:
    """The rows of a graph's table `removed`, and the salt of their hashes."""

    salt: str
    table: pa.Table

    @classmethod
    def of(cls, run: Run, graph: Graph) -> Self | None:
        """Return what was removed from the graph, or None if nothing was."""
        if not graph.metadata.removal_salt:
            return None
        return cls(graph.metadata.removal_salt, run.collect(graph.tables["removed"]))

    def adding(self, role: str, values: pa.ChunkedArray) -> Self:
        """Return these removals and those of the values, which are ids or from `pair_text`."""
        distinct = values.unique()
        hashes = self._hashes(
            role, distinct.filter(~self.covers(role, pa.chunked_array([distinct])))
        )
        added = pa.table([pa.repeat(role, len(hashes)), hashes], schema=REMOVED)
        return type(self)(self.salt, pa.concat_tables([self.table, added]))

    def covers(self, role: str, values: pa.ChunkedArray) -> Mask:
        """Return a mask of the values that were removed in that role."""
        known = self.table["hash"].filter(pc.equal(self.table["role"], role))
        if not len(known):
            return np.zeros(len(values), bool)
        distinct = values.unique()
        is_removed = pc.is_in(self._hashes(role, distinct), known.combine_chunks())
        return np.asarray(pc.is_in(values, distinct.filter(is_removed)), bool)

    def covers_nodes(self, ids: pa.ChunkedArray) -> Mask:
        """Return a mask of the ids that were removed, from either side if the graph has two."""
        return self.covers("src", ids) | self.covers("dst", ids)

    def covers_edges(self, edges: pa.Table) -> Mask:
        """Return a mask of the rows that have a removed node or are a removed pair."""
        has_node = self.covers("src", edges["src"]) | self.covers("dst", edges["dst"])
        if "pair" not in self.table["role"].unique().to_pylist():
            return has_node
        return has_node | self.covers("pair", pair_text(edges["src"], edges["dst"]))

    def _hashes(self, role: str, values: pa.Array) -> pa.Array:
        start = hashlib.blake2b(
            digest_size=HASH_BYTES, salt=bytes.fromhex(self.salt), person=role.encode()
        )

        def digests(texts: Iterable[bytes]) -> Iterable[bytes]:
            for text in texts:
                state = start.copy()
                state.update(text)
                yield state.digest()

        texts = values.cast(pa.string()).cast(pa.binary()).to_pylist()
        return pa.array(list(digests(texts)), pa.binary())


def pair_text(src: pa.ChunkedArray, dst: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return each ordered pair as one text. The first id's length keeps all pairs distinct."""
    first, second = src.cast(pa.string()), dst.cast(pa.string())
    return pc.binary_join_element_wise(
        pc.binary_length(first).cast(pa.string()), first, second, ":"
    )
