"""Finding repeated inputs where events have no identity: only years or no time, and no ids.

An equal row may then be a new event. So rows are passed over only if the new input holds all the
rows of an earlier one, and either has no others or has that one's name. The rows of an input are
stored under its own batch and under those that its record lists as `holds`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.run import Output, Run
from sparklink.engine.storage_path import StoragePath
from sparklink.io.graph import BATCH, Batch
from sparklink.io.input_files import batch_key, write_of
from sparklink.io.new_rows import NewRows, StoredEdges, merged
from sparklink.io.row_codes import Codes, Mask, occurrences, row_codes
from sparklink.io.tally import Tally


class Repeat(NamedTuple):
    """The claim that a new batch has every row of some earlier ones, at least as often.

    With `years`, it is a claim about only the rows from the first of them to the last.
    """

    new: int
    earlier: tuple[int, ...]
    years: tuple[float, ...] = ()


def unrepeated_rows(
    run: Run, stored: StoredEdges, new: NewRows, still_present: Collection[int], by_years: bool
) -> tuple[StoragePath, list[Tally], dict[int, tuple[int, ...]]]:
    """Return the new rows without repeats, their tallies, and the batches that new ones repeat.

    The inputs of the batches `still_present` were listed unchanged, so none has a new version.
    `by_years` says that only some years of the new inputs were read.
    """
    sizes = {number: stored_rows(batch) for number, batch in enumerate(stored.batches)}
    sizes |= new.rows_by_batch
    claims = list(_possible_repeats(stored.batches, new, sizes, still_present, by_years))
    if not claims:
        return new.table, new.tallies, {}
    wanted = sorted({number for claim in claims for number in claim.earlier})
    parts = stored.parts_within(BATCH, [(number, number) for number in wanted])
    earlier = stored.read(parts, partial(_in_batches, wanted))
    shards = merged(run, earlier, new, ["src", "dst"])
    _, found = run.transform(partial(_compare, claims), shards, new.schema)
    claimed, matched = np.sum(found, axis=0).T
    confirmed = [
        (count, claim)
        for claim, count, expected in zip(claims, matched, claimed, strict=True)
        if 0 < count == expected
    ]

    # Of several repeats, the largest comes last and counts.
    repeated = {claim.new: claim for _, claim in sorted(confirmed)}
    subtract = partial(_subtract, new.first_batch, repeated)
    table, tallies = run.transform(subtract, shards, new.schema)
    holds: dict[int, tuple[int, ...]] = {}
    for number, (_, numbers, _) in sorted(repeated.items()):
        holds[number] = tuple(
            sorted({*numbers, *(n for old in numbers for n in holds.get(old, ()))})
        )
    return table, tallies, holds


def stored_rows(batch: Batch) -> int:
    """Return the number of rows that are stored under the batch."""
    return int(batch["stored" if "stored" in batch else "rows"])


def contents_of(number: int, batch: Batch) -> tuple[int, ...]:
    """Return the batches under which the rows of the batch's input are stored."""
    return tuple(sorted({number, *batch.get("holds", ())}))


def _possible_repeats(
    stored: Sequence[Batch],
    new: NewRows,
    sizes: Mapping[int, int],
    still_present: Collection[int],
    by_years: bool,
) -> Iterator[Repeat]:
    """Yield the repeats that the batches' records leave possible."""

    def total(numbers: Iterable[int]) -> int:
        return sum(sizes[number] for number in numbers)

    by_total, by_name = defaultdict(list), defaultdict(list)
    for key, numbers in _stored_inputs(stored):
        contents = _union(contents_of(number, stored[number]) for number in numbers)
        id_sums = stored[numbers[0]].get("id_sums") if len(numbers) == 1 else None
        by_total[total(contents)].append((contents, id_sums))
        if not any(number in still_present for number in numbers):
            by_name[key].append(contents)

    for number, batch in new.batches.items():
        size = sizes[number]
        if not size:
            continue
        claims = {
            Repeat(number, contents)
            for contents, id_sums in by_total[size]
            if id_sums in (None, batch["id_sums"])
        }
        years = tuple(batch["span"]) if by_years else ()
        versions = by_name[batch_key(batch)]
        for earlier in {*versions, _union(versions)}:
            if total(earlier) and (years or total(earlier) <= size):
                claims.add(Repeat(number, earlier, years))
        yield from claims
        by_total[size].append(((number,), batch["id_sums"]))


def _stored_inputs(batches: Sequence[Batch]) -> list[tuple[str, list[int]]]:
    """Return the key and the batches of each earlier input: each batch, and each whole write."""
    inputs = [(batch_key(batch), [number]) for number, batch in enumerate(batches)]
    writes = defaultdict(list)
    versions = Counter[str]()  # Hadoop gives the files of each write the same names.
    for number, batch in enumerate(batches):
        if write := write_of(batch):
            versions[batch_key(batch)] += 1
            writes[*write, versions[batch_key(batch)]].append(number)
    return inputs + [(key, numbers) for (key, _, _), numbers in writes.items()]


def _union(contents: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(sorted({number for numbers in contents for number in numbers}))


def _in_batches(numbers: Sequence[int], rows: pa.Table) -> pa.ChunkedArray:
    return pc.is_in(rows[BATCH], pa.array(numbers, pa.int32()))


class _Shard:
    """The rows of a shard as codes, batch by batch."""

    def __init__(self, rows: pa.Table) -> None:
        self.rows = rows.sort_by(BATCH)
        self.batches = self.rows[BATCH].to_numpy()
        self._codes = row_codes(self.rows, [name for name in rows.schema.names if name != BATCH])

    def span(self, batch: int) -> slice:
        return slice(*np.searchsorted(self.batches, [batch, batch + 1]))

    def claimed(self, claim: Repeat) -> Codes:
        """Return the codes of the earlier rows that the new batch is claimed to have."""
        spans = map(self.span, claim.earlier)
        positions = np.concatenate([np.arange(span.start, span.stop) for span in spans])
        if claim.years:
            times = self.rows["time"].take(positions).to_numpy()
            positions = positions[(times >= claim.years[0]) & (times <= claim.years[1])]
        return self._codes[positions]

    def matched(self, claim: Repeat) -> Mask:
        """Return a mask of the new batch's rows that pair off with rows of the earlier ones."""
        own = self._codes[self.span(claim.new)]
        earlier = np.sort(self.claimed(claim))
        copies = np.searchsorted(earlier, own, "right") - np.searchsorted(earlier, own, "left")
        return occurrences(own) < copies


def _compare(claims: Sequence[Repeat], rows: pa.Table) -> Output:
    """Return no rows and, for each claim, how many of the shard's rows it claims and matches."""
    shard = _Shard(rows)
    return rows[:0], [(len(shard.claimed(claim)), shard.matched(claim).sum()) for claim in claims]


def _subtract(first_batch: int, repeated: Mapping[int, Repeat], rows: pa.Table) -> Output:
    """Return the shard's new rows, less those of the batches that they repeat, and a tally."""
    shard = _Shard(rows)
    is_added = shard.batches >= first_batch
    for number, claim in repeated.items():
        is_added[shard.span(number)] = ~shard.matched(claim)
    added = shard.rows.filter(is_added)
    return added, Tally.of(added)
