"""Counting a record once although it was read several times, as a tweet or a paper may be.

The driver holds only the keys and positions of the rows. Tasks rewrite the rows themselves.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.engine.run import Output, Run
from sparklink.engine.shared import Shared
from sparklink.engine.storage_path import StoragePath

KEY = "key"  # the column of a record's id. A record with an empty one is never a repeat.
POSITION = "position"  # the column of a number that only the rows of one copy of a record share


def without_repeats(run: Run, table: StoragePath, schema: pa.Schema) -> tuple[StoragePath, int]:
    """Return the rows of each key's lowest position, and the number of copies that were dropped.

    The table has the columns KEY and POSITION, and the result has those of `schema`.
    """
    rows = run.collect(table, [KEY, POSITION]).filter(pc.field(KEY) != "")
    first = rows.group_by(KEY).aggregate([(POSITION, "min")])[f"{POSITION}_min"]
    repeats = np.setdiff1d(rows[POSITION].to_numpy(), first.to_numpy())
    drop = partial(_drop_positions, run.share(repeats), schema.names)
    return run.transform(drop, table, schema)[0], len(repeats)


def _drop_positions(repeats: Shared[Array], columns: list[str], rows: pa.Table) -> Output:
    is_repeat = np.isin(rows[POSITION].to_numpy(), repeats.get())
    return rows.select(columns).filter(~is_repeat), None
