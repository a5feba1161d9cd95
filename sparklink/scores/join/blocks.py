"""Ranking by a two-hop score: bringing each block of sources the rows that it needs.

A block needs the row of each of its sources' middles, which lists that middle's targets. A row of d
targets is wanted by about d sources, so shuffling the rows of hubs would cost d² entries each. They
are broadcast once instead. Any other row is shuffled, once to each block that needs it.
"""

import math
from functools import cached_property, partial, reduce

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparklink.engine.shared import Shared
from sparklink.scores.join.batch import Batch, Quota
from sparklink.scores.join.frames import aggregate_value, stored
from sparklink.scores.join.path_sums import JoinPathSums
from sparklink.scores.join.task import RANKED_SCHEMA, RowKind, TaskSettings, rank_task

MIN_HUB_ROW = 32  # Shorter rows are never broadcast.
# The longest rows are broadcast, up to this many entries in all. An entry takes 4 to 20 bytes.
MAX_BROADCAST_ENTRIES = 10_000_000
# A task has arrays over its vertices in each channel. So in the budgets of the broadcast and of a
# block, an entry counts once for every so many channels.
CHANNELS_PER_ENTRY = 4
# Blocks are hashed to partitions, so spare partitions make it rarer for a task to get several.
PARTITIONS_PER_BLOCK = 2


class BlockRanker:
    """Ranks sources by these path sums. The rows that it builds serve every batch."""

    def __init__(self, paths: JoinPathSums) -> None:
        self.paths = paths
        self.graph = paths.graph
        self.hops = paths.hops
        self.entry_cost = math.ceil(paths.hops.channel_count / CHANNELS_PER_ENTRY)

    def shuffled_entries(self, sources: DataFrame | None) -> int:
        """Return at most how many entries of hops reach these sources `u`, or all for None."""
        first_hops = self.hops.first
        if sources is not None:
            first_hops = first_hops.join(sources, "u", "semi")
        uses = first_hops.groupBy("z").count()
        lengths = self._second_rows.where(~self._is_hub).selectExpr("row AS z", "length")
        entries = F.col("count") * (1 + F.coalesce("length", F.lit(0)))
        return int(aggregate_value(uses.join(lengths, "z", "left"), F.sum(entries), 0))

    def best_links(self, batch: Batch, quota: Quota) -> DataFrame:
        """Return `u`, `v`, `score` and `rank` for the best new links of each block."""
        hops = self.hops
        sources = batch.of(self.paths.sources).withColumnRenamed("u", "row")
        how = "inner" if hops.bonus is None else "left"  # A bonus needs no first hop.
        rows = {RowKind.SOURCE: sources.join(self._first_rows.drop("sizes"), "row", how)}
        if hops.bonus is not None:
            rows[RowKind.BONUS] = self._rows(batch.of(hops.bonus), "u", "v", weights="bonus")
        hops_are_known = hops.are_arcs and self.graph.knows_only_arcs
        if not hops_are_known:
            rows[RowKind.KNOWN] = self._rows(batch.of(self.graph.known_links), "u", "v")
        block = F.pmod(F.xxhash64("row"), F.lit(batch.block_count)).cast("int")
        rows = {kind: frame.withColumn("block", block) for kind, frame in rows.items()}

        first_hops = batch.of(hops.first).select(F.col("u").alias("row"), "z")
        wanted = first_hops.select(block.alias("block"), F.col("z").alias("row"))
        # One shuffle by row serves both the removal of repeats and the join.
        wanted = wanted.repartition("row").distinct()
        rows[RowKind.MIDDLE] = wanted.join(self._middle_rows(~self._is_hub), "row", "inner")

        tagged = [frame.withColumn("kind", F.lit(kind.value)) for kind, frame in rows.items()]
        all_rows = reduce(partial(DataFrame.unionByName, allowMissingColumns=True), tagged)
        all_rows = all_rows.drop("length")
        settings = TaskSettings(
            hops.divisor,
            hops.overlap,
            hops.channel_weights,
            self.paths.arithmetic,
            hops_are_known,
            quota,
        )
        by_block = all_rows.repartition(PARTITIONS_PER_BLOCK * batch.block_count, "block")
        return by_block.mapInArrow(partial(rank_task, settings, self._hub_rows), RANKED_SCHEMA)  # type: ignore[arg-type]

    @cached_property
    def _first_rows(self) -> DataFrame:
        """Each source's middles."""
        if self.hops.are_arcs:
            return self._second_rows
        values = {"weights": "first_weight"} if self.hops.weighted else {}
        return stored(self.graph.run, self._rows(self.hops.first, "u", "z", **values))

    @cached_property
    def _second_rows(self) -> DataFrame:
        """Each middle's targets, with only what the score needs of them."""
        second_hops = self.hops.second
        values = {"weights": "second_weight"} if self.hops.weighted else {}
        if self.hops.has_divisor:
            second_hops = second_hops.join(self.graph.target_sizes, "v", "inner")
            values["sizes"] = "in_size"
        return stored(self.graph.run, self._rows(second_hops, "z", "v", **values))

    @cached_property
    def _is_hub(self) -> Column:
        """Whether a row is among the longest, which together fit in the broadcast."""
        long_rows = self._second_rows.where(F.col("length") >= MIN_HUB_ROW)
        # Rows of m entries in all have fewer than √(2m) different lengths.
        histogram = long_rows.groupBy("length").count().collect()
        entry_count = 0
        for length, row_count in sorted(histogram, reverse=True):
            entry_count += length * row_count
            if entry_count * self.entry_cost > MAX_BROADCAST_ENTRIES:
                return F.col("length") > length
        return F.col("length") >= MIN_HUB_ROW

    @cached_property
    def _hub_rows(self) -> Shared[pa.Table]:
        run = self.graph.run
        return run.share(run.collect(run.save(self._middle_rows(self._is_hub))).combine_chunks())

    def _middle_rows(self, condition: Column) -> DataFrame:
        """Return the rows of second hops that meet the condition, each with its `damping`."""
        middles = self.hops.middles.withColumnRenamed("z", "row")
        return self._second_rows.where(condition).join(middles, "row", "inner")

    def _rows(self, entries: DataFrame, row: str, column: str, **values: str) -> DataFrame:
        """Return `row`, its `length` and its sorted `columns`, from a sparse matrix's entries.

        Each keyword names a further array, parallel to `columns`, and the field that fills it.
        """
        # Columns fill most of a shuffle, so they take the narrowest type that holds them.
        middle_count = self.graph.node_count * self.hops.channel_count
        entry = F.col(column).cast("int" if middle_count < 2**31 else "long")
        arrays = [F.col("entries").alias("columns")]
        if values:
            fields = [F.col(field).alias(name) for name, field in values.items()]
            entry = F.struct(entry.alias("columns"), *fields)
            arrays = [F.col("entries")[name].alias(name) for name in ["columns", *values]]
        # A row's entries are scattered, so collecting them before the shuffle would gain nothing.
        by_row = entries.repartition(row).groupBy(F.col(row).alias("row"))
        rows = by_row.agg(F.sort_array(F.collect_list(entry)).alias("entries"))
        return rows.select("row", F.size("entries").alias("length"), *arrays)
