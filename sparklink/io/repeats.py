"""Finding repeated inputs where events have no identity: only years or no time, and no ids.

An equal row may then be a new event. So rows are passed over only if the new input holds all the
rows of an earlier one, and either has no others or has that one's name. The rows of an input are
stored under its own batch and under those that its record lists as `holds`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.run import Output, Run
from sparklink.engine.storage_path import StoragePath
from sparklink.io.graph import BATCH, Batch
from sparklink.io.input_files import batch_key
from sparklink.io.new_rows import NewRows, StoredEdges, merged
from sparklink.io.row_codes import Codes, Mask, occurrences, row_codes
from sparklink.io.tally import Tally


class Repeat(NamedTuple):
    """The claim that a new batch has every row of some earlier ones, at least as often."""

    new: int
    earlier: tuple[int, ...]


def unrepeated_rows(
    run: Run, stored: StoredEdges, new: NewRows, still_present: Collection[int]
) -> tuple[StoragePath, list[Tally], dict[int, tuple[int, ...]]]:
    """Return the new rows without repeats, their tallies, and the batches that new ones repeat.

    The inputs of the batches `still_present` were listed unchanged, so none has a new version.
    """
    sizes = {number: stored_rows(batch) for number, batch in enumerate(stored.batches)}
    sizes |= new.rows_by_batch
    claims = list(_possible_repeats(stored.batches, new, sizes, still_present))
    if not claims:
        return new.table, new.tallies, {}
    wanted = sorted({number for claim in claims for number in claim.earlier})
    parts = stored.parts_within(BATCH, [(number, number) for number in wanted])
    earlier = stored.read(parts, partial(_in_batches, wanted))
    shards = merged(run, earlier, new, ["src", "dst"])
    _, refuted = run.transform(partial(_refute, claims), shards, new.schema)
    confirmed = set(claims).difference(*refuted)

    # Of several repeats, the largest comes last and counts.
    by_size = sorted(
        confirmed, key=lambda claim: (sum(map(sizes.__getitem__, claim.earlier)), claim)
    )
    repeated = {claim.new: claim.earlier for claim in by_size}
    subtract = partial(_subtract, new.first_batch, repeated)
    table, tallies = run.transform(subtract, shards, new.schema)
    holds: dict[int, tuple[int, ...]] = {}
    for number, numbers in sorted(repeated.items()):
        holds[number] = tuple(
            sorted({*numbers, *(n for old in numbers for n in holds.get(old, ()))})
        )
    return table, tallies, holds


def stored_rows(batch: Batch) -> int:
    """Return the number of rows that are stored under the batch."""
    return int(batch["stored" if "stored" in batch else "rows"])


def _possible_repeats(
    stored: Sequence[Batch], new: NewRows, sizes: Mapping[int, int], still_present: Collection[int]
) -> Iterator[Repeat]:
    """Yield the repeats that the batches' records leave possible."""
    batches = dict(enumerate(stored)) | new.batches
    contents = {n: tuple(sorted({n, *batch.get("holds", ())})) for n, batch in batches.items()}
    total = {n: sum(sizes[held] for held in content) for n, content in contents.items()}
    by_total, by_name = defaultdict(list), defaultdict(list)
    for number, batch in batches.items():
        if total[number]:
            by_total[total[number]].append(number)
        if total[number] and number < new.first_batch and number not in still_present:
            by_name[batch_key(batch)].append(number)

    for number, batch in new.batches.items():
        copies = [
            contents[old]
            for old in by_total[total[number]]
            if old < number and batches[old].get("id_sums", batch["id_sums"]) == batch["id_sums"]
        ]
        versions = [contents[old] for old in by_name[batch_key(batch)]]
        all_versions = tuple(sorted({held for version in versions for held in version}))
        for earlier in {*copies, *versions, all_versions}:
            if 0 < sum(sizes[held] for held in earlier) <= total[number]:
                yield Repeat(number, earlier)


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

    def codes(self, batches: Sequence[int]) -> Codes:
        return np.concatenate([self._codes[self.span(batch)] for batch in batches])

    def matched(self, claim: Repeat) -> Mask:
        """Return a mask of the new batch's rows that pair off with rows of the earlier ones."""
        own = self.codes([claim.new])
        earlier = np.sort(self.codes(claim.earlier))
        copies = np.searchsorted(earlier, own, "right") - np.searchsorted(earlier, own, "left")
        return occurrences(own) < copies


def _refute(claims: Sequence[Repeat], rows: pa.Table) -> Output:
    """Return no rows, and the claims that the shard's rows contradict."""
    shard = _Shard(rows)
    sizes = Counter(shard.batches.tolist())
    refuted = [
        claim
        for claim in claims
        if shard.matched(claim).sum() < sum(sizes[batch] for batch in claim.earlier)
    ]
    return rows[:0], refuted


def _subtract(first_batch: int, repeated: Mapping[int, tuple[int, ...]], rows: pa.Table) -> Output:
    """Return the shard's new rows, less those of the batches that they repeat, and a tally."""
    shard = _Shard(rows)
    is_added = shard.batches >= first_batch
    for number, earlier in repeated.items():
        is_added[shard.span(number)] = ~shard.matched(Repeat(number, earlier))
    added = shard.rows.filter(is_added)
    return added, Tally.of(added)
