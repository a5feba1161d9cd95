"""Telling which rows of new inputs a graph already has. A batch is what one input gave."""

from functools import reduce
from itertools import combinations

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.graph import BATCH
from sparklink.io.tables import UNNAMED
from sparklink.runtime.location import Location
from sparklink.runtime.run import Run

Pairs = list[tuple[int, int]]  # of an earlier batch and a new one


def without_repeats(
    run: Run, tables: list[Location], batches: list[dict], first_new: int, timed: bool
) -> tuple[Location, list[dict]] | None:
    """The unseen rows of the last table and the batches that remain, unless all are plainly new."""
    copies: Pairs = []
    versions: Pairs = []
    grown: Pairs = []
    renamed: Pairs = []
    for pair in combinations(range(len(batches)), 2):
        before, now = (batches[number] for number in pair)
        if pair[1] < first_new or not before["rows"] or not now["rows"]:
            continue
        if (before["rows"], before["span"]) == (now["rows"], now["span"]):
            copies.append(pair)
        if pair[0] < first_new and before["source"] == now["source"] and _overlap(before, now):
            # Without exact times an equal row may be a new event, unless all earlier ones recur.
            (versions if timed and now["source"] != UNNAMED else grown).append(pair)
        elif pair[0] < first_new and timed and _could_hold(now, before):
            renamed.append(pair)
    copied = {new for _, new in copies}
    renamed = [pair for pair in renamed if pair[1] not in copied]
    if not (copies or versions or grown or renamed):
        return None
    added = run.frame(tables[-1])
    rows = reduce(DataFrame.union, map(run.frame, tables))
    whole = _held_in_full(run, rows, added, sorted({*copies, *grown, *renamed}))
    repeated = {new for old, new in copies if (old, new) in whole}
    merged = sorted(p for p in {*versions, *whole.intersection(grown)} if p[1] not in repeated)
    added = added.where(~F.col(BATCH).isin(*repeated))
    if held := merged + sorted(whole.intersection(renamed)):
        added = added.exceptAll(_paired(run, rows, held).select(added.columns))
    unseen = run.frame(run.save(added))
    sizes = {row[0]: row[1] for row in unseen.groupBy(BATCH).count().collect()}
    kept, extends, numbers = batches[:first_new], {new: old for old, new in merged}, []
    for new, batch in list(enumerate(batches))[first_new:]:
        if new in sizes:
            if new in extends:
                kept[extends[new]] = _extended(kept[extends[new]], batch, sizes[new])
            else:
                kept.append(batch)
        numbers.append(extends.get(new, len(kept) - 1))
    renumbered = F.lit(numbers)[F.col(BATCH) - first_new]
    return run.save(unseen.withColumn(BATCH, renumbered)), kept


def _overlap(one: dict, other: dict) -> bool:
    return not one["span"] or (
        one["span"][0] <= other["span"][1] and other["span"][0] <= one["span"][1]
    )


def _could_hold(whole: dict, part: dict) -> bool:
    (first, last), (start, end) = whole["span"], part["span"]
    return bool(whole["rows"] > part["rows"] and first <= start and end <= last)


def _extended(before: dict, now: dict, added: int) -> dict:
    times = before["span"] + now["span"]
    return now | {"rows": before["rows"] + added, "span": times and [min(times), max(times)]}


def _paired(run: Run, rows: DataFrame, pairs: Pairs) -> DataFrame:
    """Each earlier batch's rows, once for each new batch that it is paired with."""
    listed = run.put(pa.table([*np.array(pairs, np.int32).T.copy()], ["earlier", BATCH]))
    earlier = rows.withColumnRenamed(BATCH, "earlier")
    return earlier.join(F.broadcast(run.frame(listed)), "earlier", "inner")


def _held_in_full(
    run: Run, rows: DataFrame, added: DataFrame, pairs: Pairs
) -> set[tuple[int, int]]:
    if not pairs:
        return set()
    before = (
        _paired(run, rows, pairs)
        .groupBy("earlier", *added.columns)
        .agg(F.count("*").alias("before"))
    )
    now = added.groupBy(*added.columns).agg(F.count("*").alias("now"))
    held = before.join(now, added.columns, "left").groupBy("earlier", BATCH)
    in_full = held.agg(F.every(F.coalesce("now", F.lit(0)) >= F.col("before"))).collect()
    return {(old, new) for old, new, whole in in_full if whole}
