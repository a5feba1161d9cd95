"""The join plan's propagation: GraphFrames' Pregel, with no index to hold.

Each round is one Pregel superstep whose result is stored as Parquet. So no round inherits the plan
or the size estimates of another, a lost executor costs only its tasks, and nothing is cached.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from graphframes import GraphFrame
from graphframes.lib import Pregel
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparklink.adjacency.names import DIGITS, UNKNOWN
from sparklink.geo.choice import NOWHERE, PLACE_SHIFT, Ballot, choose, place_of, seed_states
from sparklink.geo.methods import Method
from sparklink.geo.propagation import Describe, Tally, Ties
from sparklink.geo.ties_by_join import coded_arcs, strengths
from sparklink.graph import Graph
from sparklink.io.store import confirm_unchanged
from sparklink.runtime.jit import Array
from sparklink.runtime.location import Location
from sparklink.runtime.progress import step
from sparklink.runtime.run import Run
from sparklink.runtime.shared import Shared
from sparklink.scores.join_graph import stored


class PregelPlan:
    def __init__(self, run: Run, graph: Graph, ties: Ties) -> None:
        self.run, self.ties = run, ties
        with step("Numbering nodes"):
            # Rounds shuffle numbers, which are several times cheaper than text.
            numbers = F.monotonically_increasing_id().alias("id")
            self.users = stored(run, graph.vertices.select(numbers, F.col("id").alias("name")))
            self.links = strengths(run, graph, self.users, ties)
        confirm_unchanged(graph)
        self.arcs: dict[Method, DataFrame] = {}
        self.table: Location | None = None

    def numbers(self, ids: pa.ChunkedArray) -> Array:
        named = self.users.select(F.col("name").cast("string"), "id")
        return self._look_up(named, "name", ids.cast(pa.string()), "id", UNKNOWN)

    def start(self, ballot: Ballot, seeds: Array, places: Array) -> None:
        if ballot.method not in self.arcs:
            with step("Weighing ties"):
                self.arcs[ballot.method] = coded_arcs(
                    self.run, self.links, ballot.method, self.ties
                )
        self.method, self.update = ballot.method, _update(self.run.share(ballot))
        given = self.run.frame(self.run.put(pa.table({"id": seeds, "state": seed_states(places)})))
        state = F.coalesce("state", F.lit(NOWHERE))
        self._store(
            self.users.join(given, "id", "left").select(
                "id",
                state.alias("state"),
                F.when(state == NOWHERE, NOWHERE).otherwise(0).alias("round"),
                _place(state).alias("old"),
            )
        )

    def advance(self, number: int) -> Tally:
        before = self.vertices.select(
            "id", F.col("state").alias("before"), "round", F.col("old").alias("earlier")
        )
        sent = Pregel.src("state")
        pregel = (
            GraphFrame(before, self.arcs[self.method])
            .pregel.setMaxIter(1)
            .setCheckpointInterval(0)
            .setIntermediateStorageLevel(StorageLevel.NONE)
            .withVertexColumn("state", F.col("before"), self.update("state", "round", Pregel.msg()))
            .sendMsgToDst(F.when(sent != NOWHERE, sent + Pregel.edge("code")))
            .required_src_columns("state")
            .aggMsgs(F.collect_list(Pregel.msg()))
        )
        if hasattr(pregel, "required_edge_columns"):  # From GraphFrames 0.12 on.
            pregel = pregel.required_edge_columns("code")
        old, new, round = F.col("old"), _place(F.col("state")), F.col("round")
        reached, moved = (old == NOWHERE) & (new != NOWHERE), (old != NOWHERE) & (new != old)
        after = pregel.run().withColumn("old", _place(F.col("before")))
        first_round = F.when(reached, number).otherwise(round).alias("round")
        self._store(after.select("id", "state", first_round, "old", "earlier"))
        counted = round > 0, reached, moved, moved & (new == F.col("earlier"))
        return Tally(*self.vertices.select(*map(F.count_if, counted)).collect()[0])

    def states_of(self, users: Array) -> Array:
        return self._look_up(self.vertices, "id", users, "state", NOWHERE)

    def rows(self, describe: Describe, schema: pa.Schema) -> Location:
        text = F.col("name").cast("string")
        in_id_order = F.when(text.rlike(DIGITS), F.length(text)).asc_nulls_last(), text
        named = self.vertices.join(self.users, "id", "inner").select("name", "state", "round")
        table = self.run.save(stored(self.run, named).orderBy(*in_id_order))
        return self.run.transform(
            lambda rows: (describe(rows[0], rows[1].to_numpy(), rows[2].to_numpy()), None),
            table,
            schema,
        )[0]

    def _store(self, vertices: DataFrame) -> None:
        replaced, self.table = self.table, self.run.save(vertices)
        self.vertices = self.run.spark.read.schema(vertices.schema).parquet(self.table.uri)
        if replaced:
            replaced.delete()

    def _look_up(self, frame: DataFrame, key: str, keys: Any, column: str, absent: int) -> Array:
        asked = self.run.frame(self.run.put(pa.table({key: keys, "row": np.arange(len(keys))})))
        found = self.run.collect(self.run.save(asked.join(frame, key, "inner")["row", column]))
        values = np.full(len(keys), absent, np.int64)
        values[found["row"].to_numpy()] = found[column].to_numpy()
        return values


def _place(state: Column) -> Column:
    return F.shiftright(state, PLACE_SHIFT)


def _update(ballot: Shared[Ballot]) -> Callable[..., Column]:
    """The vertex program, which takes a batch of users at a time."""

    def update(states: pa.Array, rounds: pa.Array, inboxes: pa.Array) -> pa.Array:
        state, ptr = states.to_numpy(), inboxes.offsets.to_numpy().astype(np.int64)
        fixed = np.where(rounds.to_numpy() == 0, place_of(state), NOWHERE)
        chosen = choose(ballot.get(), fixed, ptr, np.array(inboxes.values, np.int64))
        return pa.array(np.where(chosen == NOWHERE, state, chosen))

    def with_pandas(states: pd.Series, rounds: pd.Series, inboxes: pd.Series) -> pd.Series:
        lists = pa.array(inboxes, pa.list_(pa.int64()))
        return update(pa.array(states), pa.array(rounds), lists).to_pandas()

    functions: Any = F
    if hasattr(F, "arrow_udf"):  # From Spark 4.1 on; pandas makes an object of every inbox.
        return functions.arrow_udf(update, "long")
    return functions.pandas_udf(with_pandas, "long")
