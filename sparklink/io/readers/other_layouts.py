"""Recognising tables that are not lists of links, so that none is read as one."""

import re
from collections.abc import Sequence
from itertools import combinations

from sparklink.errors import InputError
from sparklink.io.readers.end_names import has_id_ending, named_pairs, two_sided_pairs
from sparklink.io.readers.samples import (
    MAX_COMPARED_COLUMNS,
    Sample,
    are_distinct,
    are_numbers,
    is_number,
    show_rows,
)

MIN_MATRIX_SIZE = 3
MAX_CHECKED_ROWS = 50
MIN_ROWS_FOR_KEY = 10
NODE_KEY = r"(?i)(node[ _]?)?id|node|name|.*:ID(\(.*\))?"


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

    Such a table has a key, and no two of its columns hold the same nodes.
    """
    columns = possible_ends[:MAX_COMPARED_COLUMNS]
    if not columns or not _has_key(sample, columns):
        return
    if any(sample.shares_ids(*pair) for pair in combinations(columns, 2)):
        return
    raise InputError(
        f"It looks like a table of nodes: {sample}. Give the table of links as the graph, and this "
        "one as `nodes`. If each row is one link, say which columns are its ends with `columns`."
    )


def _has_key(sample: Sample, columns: Sequence[int]) -> bool:
    """Return whether one of the columns names each row's own node."""
    distinct = [at for at in columns if are_distinct(sample.values(at))]
    if any(re.fullmatch(NODE_KEY, sample.names[at]) for at in distinct):
        return True
    if sample.row_count < MIN_ROWS_FOR_KEY:
        return False
    # Two columns are a graph, unless each value of one goes with just one of the other.
    if len(columns) == 2:
        return len(distinct) == 2 and not all(has_id_ending(sample.names[at]) for at in columns)
    return columns[0] in distinct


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
