"""Reading users' places: one position each, check-ins to derive a home from, or labels."""

from os import PathLike
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.engine.progress import log
from sparklink.errors import InputError
from sparklink.index.node_ids import number_ids
from sparklink.index.sorted_arrays import run_starts
from sparklink.io.readers.tables import Reader, TableSource
from sparklink.io.schema import COORDINATES, TableKind
from sparklink.location.methods import COORDINATE_METHODS
from sparklink.location.place_table import PlaceTable, build_place_table, has_labels
from sparklink.location.voting import (
    NO_PLACE,
    VoteParameters,
    choose_states,
    encode_weights,
    place_of,
    seed_states,
)


class Seeds(NamedTuple):
    """One place for each user, in id order."""

    ids: pa.ChunkedArray
    places: pa.Table


def read_places(reader: Reader, source: TableSource, schema: TableKind) -> pa.Table:
    """Return the rows of the source that have a place. A user may have many."""
    rows = reader.run.collect(reader.read(source, schema))

    has_place = rows["label"].is_valid() if has_labels(rows) else pc.is_finite(rows["lat"])
    if "visits" in rows.schema.names:
        has_place = pc.and_(has_place, pc.greater(rows["visits"], 0))
    rows = rows.filter(has_place)
    if not len(rows):
        name = source if isinstance(source, str | PathLike) else "The table"
        raise InputError(f"{name} gives no user a place.")
    return _merge_letter_cases(rows) if has_labels(rows) else rows


def home_places(rows: pa.Table, random_seed: int) -> Seeds:
    """Return one place for each user in the rows of `read_places`.

    Of several positions, the home is the one with the least summed distance to all the user's
    visits. Several labels are an error.
    """
    _, (user_of_row,) = number_ids([rows["id"]])
    order = np.argsort(user_of_row, kind="stable")
    rows = rows.take(order)
    user_of_row = user_of_row[order]
    first_rows = run_starts(user_of_row)
    places = rows.select(["label"] if has_labels(rows) else COORDINATES)
    if len(first_rows) == len(rows):
        return Seeds(rows["id"], places)

    place_table, place_of_row = build_place_table(places, random_seed)
    if has_labels(rows):
        _check_one_label_each(rows, user_of_row, place_of_row, first_rows)
        homes = place_of_row[first_rows]
    else:
        homes = _medoids(rows, place_table, place_of_row, first_rows)
    return Seeds(rows["id"].take(first_rows), place_table.places.take(homes))


def _merge_letter_cases(rows: pa.Table) -> pa.Table:
    """Return the rows with labels that differ only in letter case in their commonest spelling."""
    if not pa.types.is_string(rows["label"].type):
        return rows
    counts = rows.group_by("label").aggregate([([], "count_all")])
    spellings = counts.sort_by([("count_all", "descending"), ("label", "ascending")])["label"]
    # `index_in` finds the first match, which is the commonest spelling.
    lowered_spellings = pc.utf8_lower(spellings).combine_chunks()
    spelling_of_row = pc.index_in(pc.utf8_lower(rows["label"]), lowered_spellings)
    merged = len(spellings) - len(spelling_of_row.unique())
    if merged:
        log.info("%s labels differ from others only in letter case, and count as those.", merged)
    label_column = rows.schema.names.index("label")
    return rows.set_column(label_column, "label", spellings.take(spelling_of_row))


def _medoids(
    rows: pa.Table, place_table: PlaceTable, place_of_row: Array, first_rows: Array
) -> Array:
    """Return the number of each user's most central place. The rows are sorted by user.

    This is a vote by the `spatial` method, in which each check-in is a message.
    """
    visits = rows["visits"].to_numpy() if "visits" in rows.schema.names else np.ones(len(rows))
    messages = seed_states(place_of_row) + encode_weights(visits)
    bounds = np.append(first_rows, len(rows))
    parameters = VoteParameters.of(COORDINATE_METHODS["spatial"], place_table)
    none_fixed = np.full(len(first_rows), NO_PLACE)
    return place_of(choose_states(parameters, none_fixed, bounds, messages))


def _check_one_label_each(
    rows: pa.Table, user_of_row: Array, place_of_row: Array, first_rows: Array
) -> None:
    """Refuse rows, sorted by user, in which a user has two labels."""
    first_row_of_user = first_rows[user_of_row]
    conflicts = np.flatnonzero(place_of_row != place_of_row[first_row_of_user])
    if not len(conflicts):
        return
    row = conflicts[0]
    first = rows["label"][first_row_of_user[row]].as_py()
    second = rows["label"][row].as_py()
    message = f"The seeds give {rows['id'][row]} conflicting labels, {first!r} and {second!r}."
    more_users = len(np.unique(user_of_row[conflicts])) - 1
    if more_users:
        message += f" {more_users:,} more users have several labels too."
    raise InputError(message)
