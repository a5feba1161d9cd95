"""Recognising tables that are not lists of links, so that none is read as one."""

import re
from collections.abc import Sequence

from sparklink.errors import InputError
from sparklink.io.readers.end_names import named_pairs, two_sided_pairs
from sparklink.io.readers.samples import Sample, are_distinct, are_numbers, is_number, show_rows
from sparklink.io.schema import NODE, plain_name

MIN_MATRIX_SIZE = 3
MAX_CHECKED_ROWS = 50


def refuse_matrix(sample: Sample) -> None:
    """Ask for the format `matrix` if the table looks like an adjacency matrix."""
    if sample.width >= MIN_MATRIX_SIZE and sample.row_count and _is_matrix(sample):
        raise InputError(
            f"It looks like an adjacency matrix: {sample}. If so, give `format='matrix'`. If each "
            "row is one link, say which columns are its ends with `columns`."
        )


def _is_matrix(sample: Sample) -> bool:
    names = sample.names[: sample.width]
    row_labels = sample.columns[0]
    cells = [
        cell for column in sample.columns[1 : sample.width] for cell in column[:MAX_CHECKED_ROWS]
    ]
    if not are_numbers([cell or "0" for cell in cells]):
        return False
    shown = min(len(row_labels), len(names) - 1)
    if shown >= 2 and row_labels[:shown] == names[1 : shown + 1]:
        return True
    empty_count = sum(not cell or (is_number(cell) and not cell.strip("0.,e+")) for cell in cells)
    is_square = sample.row_count == len(names)
    has_empty_diagonal = is_square and all(
        not column[row].strip("0.,e+") for row, column in enumerate(sample.columns[: sample.width])
    )
    is_sparse = 3 * empty_count > len(cells) and len(set(cells)) <= sample.width
    has_id_columns = any(len(set(column)) > 10 for column in sample.columns[1:3])
    by_position = dict(enumerate(names))
    is_named = bool(named_pairs(by_position) or two_sided_pairs(by_position))
    is_wide = sample.width > 4 and is_sparse and not has_id_columns
    return not is_named and (has_empty_diagonal or (is_wide and not _repeats_rows(sample)))


def _repeats_rows(sample: Sample) -> bool:
    """Return whether the first column has ids that repeat, which no matrix's labels or cells do."""
    first = sample.values(0)
    return not are_distinct(first) and len(set(first)) > 2


def refuse_node_table(sample: Sample, possible_ends: Sequence[int]) -> None:
    """Refuse a table that lists nodes, as Gephi's and Neo4j's node tables do.

    Its id column has distinct values, and no other column refers to them from another row.
    """
    ids = [
        at
        for at in possible_ends
        if re.fullmatch("(node)?id|node|name", plain_name(sample.names[at]))
    ]
    if not ids or ids[0] != possible_ends[0] or not are_distinct(sample.values(ids[0])):
        return
    others = [at for at in possible_ends if at != ids[0] and plain_name(sample.names[at]) != "name"]
    has_label = any(re.fullmatch("label|name", plain_name(name)) for name in sample.names[1:])
    if len(others) >= 2 and not has_label:
        return  # The ids may number the links between two of the other columns.
    if any(_refers_to(sample, at, ids[0]) for at in others):
        return
    raise InputError(
        f"It looks like a table of nodes: {sample}. Give the table of links as the graph, and this "
        "one as `nodes`. If each row is one link, say which columns are its ends with `columns`."
    )


def _refers_to(sample: Sample, position: int, id_position: int) -> bool:
    """Return whether a column's name or values show that it holds the ids of other rows."""
    if re.search(f"({NODE})$", plain_name(sample.names[position])):
        return True
    ids = sample.columns[id_position]
    others = [cell for cell, own in zip(sample.columns[position], ids, strict=True) if cell != own]
    words = {cell for cell in others if not is_number(cell)}
    return 2 * len(words.intersection(ids)) > len(words)


def refuse_adjacency_list(rows: Sequence[Sequence[str]], has_header: bool) -> None:
    """Ask for the format `adjacency` if rows give a node and then a list of its neighbours."""
    first_cells = [row[0] for row in rows if row]
    if not are_distinct(first_cells):
        return
    nodes = {cell.removesuffix(":") for cell in first_cells}
    lists = [re.split(r"[,; ]+", row[1].strip("[](){}")) for row in rows if len(row) == 2]
    lists = [[item.strip("'\"") for item in items] for items in lists if len(items) > 1]
    listed = [item for items in lists for item in items]
    has_lists = bool(listed) and (
        all(item.isdigit() for item in listed)
        or 2 * sum(item in nodes for item in listed) > len(listed)
    )
    widths = {len(row) for row in rows}
    is_ragged = not has_header and len(widths) > 2 and max(widths) > 2
    has_colons = all(cell.endswith(":") for cell in first_cells)
    if has_lists or is_ragged or has_colons:
        raise InputError(
            f"It looks like an adjacency list: {show_rows(rows)}. If so, give "
            "`format='adjacency'`. If each row is one link, say which columns are its ends with "
            "`columns`."
        )
