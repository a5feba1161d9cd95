"""The union of events that have an identity: an `event` id, or else an exact time.

Without an id, an event is its ends in their given order, its time, its layer and its weight. Its
count in the union is its largest count in any one input, and the stored graph is one such input.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.progress import log
from sparklink.engine.run import ROWS_PER_FILE, Output, Run
from sparklink.engine.shared import Shared
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.graph import BATCH, EVENT
from sparklink.io.new_rows import NewRows, StoredEdges, merged
from sparklink.io.row_codes import Codes, Mask, occurrences, pair_codes, row_codes
from sparklink.io.tally import Tally
from sparklink.io.times import DAY

MIN_ROWS_WITH_A_CORRECTION = 3


@dataclass(frozen=True)
class _ShardReport:
    """What one shard added, and what it found about the rows that it passed over."""

    tally: Tally
    passed_over: int
    within_days: int  # of those, the rows whose time is not a whole day
    matched: Counter[int] = field(default_factory=Counter)  # by batch, rows with a known id
    other_ends: Counter[int] = field(default_factory=Counter)  # of those, rows with new ends


def unseen_events(run: Run, stored: StoredEdges, new: NewRows) -> tuple[StoragePath, list[Tally]]:
    """Return the new rows that the union adds to the stored ones, and their tallies."""
    has_ids = EVENT in new.schema.names
    ranges = new.event_ranges if has_ids else [batch["span"] for batch in new.batches.values()]
    ranges = sorted(filter(None, ranges))
    column = EVENT if has_ids else "time"
    parts = stored.parts_within(column, ranges)
    are_apart = all(first[1] < second[0] for first, second in pairwise(ranges))
    if not ranges or (not parts and are_apart and not new.has_rows_without_id):
        return new.table, new.tallies

    ids = None
    if has_ids and parts and new.rows <= ROWS_PER_FILE:
        ids = run.share(run.collect(new.table, [EVENT])[EVENT].combine_chunks())
    bounds = ranges[0][0], max(high for _, high in ranges)
    earlier = stored.read(parts, partial(_may_match, column, bounds, ids))
    shards = merged(run, earlier, new, [EVENT] if has_ids else ["src", "dst"])
    table, reports = run.transform(partial(_add_unseen, new.first_batch), shards, new.schema)
    if has_ids:
        _check_ids(reports, new)
    elif any(r.passed_over for r in reports) and not any(r.within_days for r in reports):
        log.warning(
            "The times of the rows that were passed over are whole days, so a real repeat in "
            "another file looks like an overlap. To count both, give each event an id in a column "
            "named event, or in the one that `columns='event=NAME'` names, and ingest anew."
        )
    return table, [report.tally for report in reports]


def _may_match(
    column: str, bounds: Sequence[Any], ids: Shared[pa.Array] | None, rows: pa.Table
) -> pa.ChunkedArray:
    """Return a mask of the stored rows that may equal a new one."""
    values = rows[column]
    if ids:
        return pc.is_in(values, ids.get())
    within = pc.and_(pc.greater_equal(values, bounds[0]), pc.less_equal(values, bounds[1]))
    return within.fill_null(True)


def _add_unseen(first_batch: int, rows: pa.Table) -> Output:
    """Return the rows of a shard that the union adds. Those before `first_batch` are stored."""
    rows = rows.sort_by(BATCH)
    # All stored rows are one input, with the number 0.
    inputs = np.maximum(rows[BATCH].to_numpy().astype(np.int64) - first_batch + 1, 0)
    columns = [name for name in rows.schema.names if name != BATCH]
    is_added = _beyond_earlier_inputs(row_codes(rows, columns), inputs)
    if EVENT not in columns:
        times = rows["time"].to_numpy()[(inputs > 0) & ~is_added]
        added = rows.filter(is_added)
        return added, _ShardReport(Tally.of(added), len(times), int(np.count_nonzero(times % DAY)))

    # An id says how many rows its event gains. They are taken from those with unseen contents,
    # which matters where an event has several rows, as a message to several people does.
    ids = row_codes(rows, [EVENT])
    has_id = rows[EVENT].is_valid().to_numpy()
    gained = np.bincount(ids[_beyond_earlier_inputs(ids, inputs)], minlength=len(rows))
    candidates = np.flatnonzero(is_added & has_id)
    is_added[candidates] = occurrences(ids[candidates]) < gained[ids[candidates]]

    is_matched = has_id & (_first_input(ids, inputs) < inputs)
    ids_with_ends = pair_codes(ids, row_codes(rows, ["src", "dst"]))
    has_other_ends = is_matched & ~is_added & (_first_input(ids_with_ends, inputs) == inputs)
    batches = rows[BATCH].to_numpy()
    added = rows.filter(is_added)
    return added, _ShardReport(
        Tally.of(added),
        passed_over=int(np.count_nonzero(inputs)) - len(added),
        within_days=0,
        matched=Counter(batches[is_matched & ~is_added].tolist()),
        other_ends=Counter(batches[has_other_ends].tolist()),
    )


def _beyond_earlier_inputs(codes: Codes, inputs: Codes) -> Mask:
    """Return a mask of the new rows that are an nth copy, where no earlier input has n copies."""
    copy_numbers = occurrences(pair_codes(codes, inputs))
    return (occurrences(pair_codes(codes, copy_numbers)) == 0) & (inputs > 0)


def _first_input(codes: Codes, inputs: Codes) -> Codes:
    """Return, for each row, the first input that has its code."""
    first = np.full(len(codes), inputs.max(initial=0))
    np.minimum.at(first, codes, inputs)
    return first[codes]


def _check_ids(reports: Sequence[_ShardReport], new: NewRows) -> None:
    """Refuse an input whose ids mostly name other events than in the graph or an earlier input."""
    matched = sum((report.matched for report in reports), Counter[int]())
    other_ends = sum((report.other_ends for report in reports), Counter[int]())
    for number, count in sorted(other_ends.items()):
        # One changed event among several new ones is taken for a correction.
        is_correction = count == 1 and new.batches[number]["rows"] >= MIN_ROWS_WITH_A_CORRECTION
        if 2 * count > matched[number] and not is_correction:
            raise InputError(
                f"{new.batches[number]['source']}: {count:,} of the {matched[number]:,} event ids "
                "that were seen before have other ends here, so the ids seem to restart in each "
                "file. Make them unique, as by putting the day in front. Or build the graph anew "
                "without them, with `columns='event=_'`. If those rows are corrections, leave them "
                "out."
            )
    if other_ends:
        log.warning(
            "%s rows have a known event id with other ends. The events stay as first stored.",
            f"{other_ends.total():,}",
        )
