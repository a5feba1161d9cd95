"""Telling which rows of new inputs a stored graph already has.

A batch is what one input gave. The manifest records each batch's `source`, and the `rows` and time
`span` of the whole input. If some of its rows were stored before, `holds` lists the batches that
have them. The records suggest which earlier batches a new one overlaps, the rows confirm it, and
the rows of the overlapped batches are then subtracted from the new one.
"""

from collections.abc import Iterable
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.io.graph import BATCH
from sparklink.io.readers.inputs import UNNAMED

Batch = dict[str, Any]
BatchPairs = set[tuple[int, int]]  # the numbers of an earlier batch and of a new one


class PossibleOverlaps(NamedTuple):
    """What the batches' records suggest. Only `versions` need no proof from the rows."""

    copies: BatchPairs  # as many rows, over the same span
    versions: BatchPairs  # the same source again, with exact times
    grown: BatchPairs  # the same source again, without exact times
    wider: BatchPairs  # another source with more rows, whose span covers the earlier one


class Overlaps(NamedTuple):
    """The confirmed overlaps of the new batches. One that only copies another is left out."""

    holds: dict[int, set[int]]  # for each new batch, the batches whose rows it repeats
    extends: dict[int, int]  # for a new batch, the earlier one of the same source


def without_repeats(
    run: Run, tables: list[StoragePath], batches: list[Batch], first_new: int, timed: bool
) -> tuple[StoragePath, list[Batch]] | None:
    """Return the unseen rows of the last table and the batches to record, or None if all are new.

    The batches from number `first_new` on are those of the last table.
    """
    possible = _possible_overlaps(batches, first_new, timed)
    if not any(possible):
        return None
    new_rows = run.frame(tables[-1])
    all_rows = reduce(DataFrame.union, map(run.frame, tables))
    overlaps = _confirm(run, possible, batches, first_new, all_rows, new_rows)
    unseen = _unseen_rows(run, all_rows.where(F.col(BATCH) < first_new), new_rows, overlaps.holds)
    unseen_counts = {row[BATCH]: row["count"] for row in unseen.groupBy(BATCH).count().collect()}
    recorded, new_numbers = _record(batches, first_new, overlaps, unseen_counts)
    renumbered = unseen.withColumn(BATCH, F.lit(new_numbers)[F.col(BATCH)])
    return run.save(renumbered), recorded


def _possible_overlaps(batches: list[Batch], first_new: int, timed: bool) -> PossibleOverlaps:
    """Return the pairs of batches whose records suggest an overlap. `timed` means exact times."""
    possible = PossibleOverlaps(set(), set(), set(), set())
    with_rows = [number for number, batch in enumerate(batches) if batch["rows"]]
    new_with_rows = [number for number in with_rows if number >= first_new]
    for old, new in product(with_rows, new_with_rows):
        earlier, later = batches[old], batches[new]
        if old < new and (earlier["rows"], earlier["span"]) == (later["rows"], later["span"]):
            possible.copies.add((old, new))
        same_source = old < first_new and earlier["source"] == later["source"]
        if same_source and _spans_meet(earlier["span"], later["span"]):
            # Without exact times an equal row may be a new event, unless all earlier ones recur.
            if timed and later["source"] != UNNAMED:
                possible.versions.add((old, new))
            else:
                possible.grown.add((old, new))
        elif timed and later["rows"] > earlier["rows"] and _covers(later["span"], earlier["span"]):
            possible.wider.add((old, new))
    return possible


def _spans_meet(first: list[float], second: list[float]) -> bool:
    """Return whether two spans share a moment. Inputs without time have empty spans, which do."""
    return not first or (first[0] <= second[1] and second[0] <= first[1])


def _covers(outer: list[float], inner: list[float]) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _confirm(
    run: Run,
    possible: PossibleOverlaps,
    batches: list[Batch],
    first_new: int,
    all_rows: DataFrame,
    new_rows: DataFrame,
) -> Overlaps:
    """Return those of the possible overlaps that the rows bear out."""
    # The rows of an input are stored under its own batch and under those that it holds.
    stored_under = [{number, *batch.get("holds", ())} for number, batch in enumerate(batches)]
    copied_parts = {(part, new) for old, new in possible.copies for part in stored_under[old]}
    recurs = _recurs_in_full(run, all_rows, new_rows, copied_parts | possible.grown)
    copies = {
        new
        for old, new in possible.copies
        if all(recurs.get((part, new), True) for part in stored_under[old])
    }
    extending = possible.versions | {pair for pair in possible.grown if recurs.get(pair)}
    extending = {(old, new) for old, new in extending if new not in copies}

    wider = {pair for pair in possible.wider if copies.isdisjoint(pair)}
    one_row_each = all_rows.dropDuplicates([BATCH])  # That rules out most pairs cheaply.
    for rows in (one_row_each, all_rows):
        recurs = _recurs_in_full(run, rows, new_rows, wider)
        wider = {pair for pair in wider if recurs.get(pair)}

    # The smaller new batches come first, so that a larger one inherits all that they hold.
    for old, new in sorted(extending | wider, key=lambda pair: batches[pair[1]]["rows"]):
        stored_under[new] |= stored_under[old]
    kept = [new for new in range(first_new, len(batches)) if new not in copies]
    return Overlaps(
        holds={new: stored_under[new] - {new} for new in kept},
        extends={new: old for old, new in sorted(extending)},
    )


def _rows_for_pairs(run: Run, rows: DataFrame, pairs: Iterable[tuple[int, int]]) -> DataFrame:
    """Return each earlier batch's rows once for each new batch that it is paired with.

    The column `earlier` has the rows' own batch, and the batch column has the new one.
    """
    earlier, new = zip(*sorted(pairs), strict=True)
    table = pa.table({"earlier": pa.array(earlier, pa.int32()), BATCH: pa.array(new, pa.int32())})
    paired = F.broadcast(run.frame(run.put(table)))
    return rows.withColumnRenamed(BATCH, "earlier").join(paired, "earlier", "inner")


def _recurs_in_full(
    run: Run, rows: DataFrame, new_rows: DataFrame, pairs: BatchPairs
) -> dict[tuple[int, int], bool]:
    """Return, by pair, whether the new batch has each row of the earlier one at least as often.

    A pair is left out if its earlier batch has no rows of its own.
    """
    if not pairs:
        return {}
    columns = new_rows.columns
    earlier_rows = _rows_for_pairs(run, rows, pairs)
    earlier_counts = earlier_rows.groupBy("earlier", *columns).agg(F.count("*").alias("before"))
    new_counts = new_rows.groupBy(*columns).agg(F.count("*").alias("now"))
    counts = earlier_counts.join(new_counts, columns, "left")
    recurs = F.coalesce("now", F.lit(0)) >= F.col("before")
    by_pair = counts.groupBy("earlier", BATCH).agg(F.every(recurs)).collect()
    return {(old, new): in_full for old, new, in_full in by_pair}


def _unseen_rows(
    run: Run, stored_rows: DataFrame, new_rows: DataFrame, holds: dict[int, set[int]]
) -> DataFrame:
    """Return each new batch's rows, less those of the batches that it holds.

    A new batch that holds other new ones waits for them, so that no row is subtracted twice.
    """
    unseen = new_rows.limit(0)
    waiting = set(holds)
    while ready := {new for new in waiting if waiting.isdisjoint(holds[new])}:
        rows = new_rows.where(F.col(BATCH).isin(*ready))
        pairs = {(old, new) for new in ready for old in holds[new]}
        if pairs:
            repeated = _rows_for_pairs(run, stored_rows.union(unseen), pairs)
            rows = rows.exceptAll(repeated.select(new_rows.columns))
        unseen = run.frame(run.save(unseen.union(rows)))
        waiting -= ready
    return unseen


def _record(
    batches: list[Batch], first_new: int, overlaps: Overlaps, unseen_counts: dict[int, int]
) -> tuple[list[Batch], list[int]]:
    """Return the batches to record, and each given batch's number among them.

    A batch that extends an earlier one is merged into it.
    """
    holds, extends = overlaps
    separate = [new for new in holds if new not in extends and batches[new]["rows"]]
    recorded = batches[:first_new] + [batches[new] for new in separate]
    numbers = list(range(len(batches)))
    for new, old in extends.items():
        numbers[new] = old
    for position, new in enumerate(separate):
        numbers[new] = first_new + position

    merged = unseen_counts.keys() & extends.keys()
    for new in (*separate, *merged):
        batch = batches[new]
        if new in extends:
            earlier = recorded[numbers[new]]
            times = earlier["span"] + batch["span"]
            span = [min(times), max(times)] if times else []
            batch = batch | {"rows": earlier["rows"] + unseen_counts[new], "span": span}
        held = sorted({numbers[part] for part in holds[new]} - {numbers[new]})
        recorded[numbers[new]] = batch | {"holds": held} if held else batch
    return recorded, numbers
