"""Reading adjacency lists, in which each line has a node and then its neighbours.

The forms are `a b c`, `a,b,c`, `a<TAB>b,c`, `a: b c` and `a,"[b, c]"`, with any usual separator.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, dropwhile
from pathlib import Path

import numpy as np
import pyarrow as pa

from sparklink.errors import EmptyInput, InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.property_graph import MAX_EDGES, PropertyGraph, check_size
from sparklink.io.readers.sparse_matrix import Entries, one_sided_graph, two_sided_graph
from sparklink.io.schema import plain_name, spells

SAMPLE_LINES = 2000
SEPARATORS = "\t;,|"
UNUSED = "\x1f"  # the separator of lists that are not to be split
COMMENT = r"[#%]($|[\s#%])"
BRACKETED = r"^(?:\[(.*)\]|\{([^:]+)\})$"  # a list or a set
QUOTED = r'"[^"]*"'
# A node ends at an arrow, at a colon before a space, or at the only colon of its line.
MARKED_NODE = re.compile(r"([^\t]+?(?=->|:\s|:$)|[^\t:]++(?=:[^:]*$))\s*(?:->|:)\s*(.*)")
LIST_NAME = r"(adjacent|adjacency|neighbou?r|friend|follow|link|target|connection|contact|adj)\w*"
# A weight after a neighbour, as in b:0.5 or (b, 0.5), or NetworkX's dictionary of attributes.
WEIGHTED = r"[^:]+:[\d.]+|\(.*[^)]|\([^,]*,.*|\{('.*|\})"


def read_adjacency_list(path: Path, options: ReadOptions) -> PropertyGraph:
    """Return the file's graph. It is undirected if every link is listed from both ends."""
    lines = _data_lines(path, options.comments)
    if not lines:
        raise EmptyInput("It has no rows.")
    if options.header is None:
        lines = _without_titles(lines)
    rows = _split_lines(lines)
    if _has_header(rows, options.header):
        del rows[0]
    _check_plain(rows)
    counts = [len(row) - 1 for row in rows]
    check_size(sum(counts), MAX_EDGES, "links")
    nodes = pa.array([row[0] for row in rows], pa.string())
    neighbors = pa.array(chain.from_iterable(row[1:] for row in rows), pa.string())
    del rows
    if options.bipartite:
        sources, targets = nodes.dictionary_encode(), neighbors.dictionary_encode()
        entries = Entries(np.repeat(sources.indices, counts), targets.indices.to_numpy())
        return two_sided_graph(entries, sources.dictionary, targets.dictionary)
    encoded = pa.concat_arrays([nodes, neighbors]).dictionary_encode()
    positions = encoded.indices.to_numpy()
    entries = Entries(np.repeat(positions[: len(nodes)], counts), positions[len(nodes) :])
    graph = one_sided_graph(entries, encoded.dictionary, otherwise=None)
    graph.bipartite = None  # Unlike a square matrix, a list does not say that it has one side.
    return graph


def filled_lines(path: Path) -> list[str]:
    """Return the lines of a file that have any cell, without Excel's line such as `sep=;`."""
    text = re.sub(r"\Asep=.\n", "", path.read_text("utf-8-sig"))
    return [line for line in text.split("\n") if line.strip(SEPARATORS + " ")]


def _data_lines(path: Path, has_comments: bool | None) -> list[str]:
    """Return the lines that are neither blank nor comments."""
    lines = [line.strip(" ") for line in filled_lines(path)]
    if has_comments is not None:
        return [line for line in lines if not (has_comments and line.startswith(("#", "%")))]
    # NetworkX starts with its command line, such as #export.py, and then the time.
    if len(lines) > 1 and lines[1].startswith("# GMT"):
        del lines[0]
    lines = [line for line in lines if not re.match(COMMENT, line)]
    if unclear := next((line for line in lines if line.startswith(("#", "%"))), None):
        raise InputError(
            f"The line {unclear[:80]!r} could be a comment, or start with an id. Say which with "
            "`comments=True` or `comments=False`."
        )
    return lines


def _without_titles(lines: list[str]) -> list[str]:
    """Return lists of numbers without the lines of words above them, and others as they are."""
    rest = list(dropwhile(lambda line: not re.search(r"\b\d", line), lines))
    are_numbers = rest and not any(re.search(r"[^\W\d]", line) for line in rest[:SAMPLE_LINES])
    return rest if are_numbers else lines


def _split_lines(lines: list[str]) -> list[list[str]]:
    """Return the node and the neighbours of each line."""
    sample = lines[:SAMPLE_LINES]
    linked = [line for line in sample if re.search(r"[\s:;,|]", line)]
    if linked and all(_is_marked(line) for line in linked):
        marked = (MARKED_NODE.fullmatch(line.strip()) or (line, line, "") for line in lines)
        return _split_lists([[found[1].strip('" '), found[2]] for found in marked])
    separator = _first_separator(sample)
    if separator == " ":
        lines = [line.replace("\t", " ") for line in lines]
    rows = [_cells(_split(line, separator)) for line in lines]
    return _split_lists(rows) if max(map(len, rows)) <= 2 else _split_cells(rows, separator)


def _is_marked(line: str) -> bool:
    """Return whether a colon or an arrow ends the line's node, and is no part of a later cell."""
    found = MARKED_NODE.fullmatch(line.strip())
    return bool(found and not re.search(r"[;,|]|^\d+ \d", found[1]))


def _split(text: str, separator: str, quote: str = '"') -> list[str]:
    """Return the cells of one line, or of one list."""
    if quote not in text:
        return text.split(separator)
    # A hub's list may be one cell, and longer than the default limit.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return next(
        csv.reader([text], delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True)
    )


def _cells(row: Iterable[str]) -> list[str]:
    """Return the trimmed cells of a row, without the blank ones that pad it."""
    node, *others = map(str.strip, row)
    if not node:
        raise InputError(f"A line has neighbours but no node: {', '.join(others):.80}")
    return [node, *filter(None, others)]


def _first_separator(lines: Sequence[str]) -> str:
    """Return the separator that ends the node on most lines."""
    unquoted = [re.sub(QUOTED, "_", line) for line in lines]
    firsts = Counter(found[0] for line in unquoted if (found := re.search("[\t;,|]", line)))
    if not firsts:
        return " "
    separator = firsts.most_common(1)[0][0]
    # Spaces are inside ids, unless they stand only where a node ends, as in `a b,c`.
    cells = [line.split(separator) for line in unquoted]
    is_space_in_later_cell = any(" " in cell.strip() for row in cells for cell in row[1:])
    is_space_in_first = all(" " in row[0].strip() for row in cells if len(row) > 1)
    return " " if is_space_in_first and not is_space_in_later_cell else separator


def _split_cells(rows: list[list[str]], separator: str) -> list[list[str]]:
    """Return rows of many cells, splitting again those that were a list with spaces in it."""
    if separator == " " and any(cell.endswith((",", ";")) for row in rows for cell in row):
        return _split_lists([[row[0], " ".join(row[1:])] for row in rows])
    return rows


def _split_lists(rows: list[list[str]]) -> list[list[str]]:
    """Return rows of a node and one cell, with that cell split into neighbours.

    A character that a node's id holds is no separator.
    """
    in_nodes = set("".join(row[0] for row in rows))
    lists = [re.sub(BRACKETED, r"\1\2", "".join(row[1:])) for row in rows]
    in_lists = set("".join(lists))
    separator = next((mark for mark in SEPARATORS + " " if mark in in_lists - in_nodes), UNUSED)
    split = []
    for row, text in zip(rows, lists, strict=True):
        quote = "'" if text.startswith("'") else '"'
        split.append(_cells([row[0], *_split(text, separator, quote)]))
    return split


def _has_header(rows: list[list[str]], header: bool | None) -> bool:
    """Return whether the first row names the columns, or ask if that is unclear."""
    if header is not None:
        return header
    first = set(rows[0])
    if len(first) < 2 or not all(first.isdisjoint(row) for row in rows[1:]):
        return False
    names = list(map(plain_name, rows[0]))
    if spells(names[0], "id") and re.fullmatch(LIST_NAME, names[1]):
        return True
    if len(rows) == 1 or names[0].isdecimal():
        return False
    raise InputError(
        f"Its first row, {' '.join(rows[0]):.80}, could be a header, because no other row has "
        "those ids. Say which with `header=True` or `header=False`."
    )


def _check_plain(rows: list[list[str]]) -> None:
    """Refuse lists that hold more than ids, whose other cells would become nodes."""
    nodes = {row[0] for row in rows}
    others = [cell for row in rows[:SAMPLE_LINES] for cell in row[1:] if cell not in nodes]
    are_numbers = all(map(str.isdecimal, nodes))
    has_colons = any(":" in node for node in nodes)
    for cell in others:
        is_fraction = re.fullmatch(r"\d*\.\d+", cell) and are_numbers
        if is_fraction or (re.fullmatch(WEIGHTED, cell) and not has_colons):
            raise InputError(
                f"Its lists hold weights or attributes, such as {cell!r}. Write one link on each "
                "line, under the header src,dst,weight."
            )
    if twin := next((cell for cell in others if f"{cell}.0" in nodes), None):
        raise InputError(f"It has both {twin} and {twin}.0 as ids. Write each id in one way.")
    if len(rows) > 3 and all(row[1:2] == [str(len(row) - 2)] for row in rows):
        raise InputError("The second cell of each line counts its neighbours. Remove that column.")
    sizes = rows[0] if rows else []
    if sizes[1:2] == [str(sum(map(len, rows[1:])) // 2)] and _is_metis(sizes[0], rows[1:]):
        raise InputError(
            "It is a METIS file, whose lines do not start with their node. Remove its first line, "
            "and start each other line with its number."
        )


def _is_metis(size: str, rows: list[list[str]]) -> bool:
    """Return whether the rows could list the neighbours of the nodes 1 to `size`."""
    is_repeated = len({row[0] for row in rows}) < len(rows)
    return size.isdecimal() and int(size) >= len(rows) > 2 and is_repeated
