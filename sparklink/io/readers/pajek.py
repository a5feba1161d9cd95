"""Reading Pajek's networks (.net), which are sections of cells between spaces.

NetworkX's reader would merge vertices that share a label, take arcs that follow edges as edges, and
read lists and two-mode networks wrongly.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.property_graph import GraphBuilder, PropertyGraph, check_size

Link = tuple[str, str, dict[str, object]]
Vertices = dict[str, dict[str, object]]

MAX_VERTICES = 5_000_000
LINK_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
# A project file (.paj) has these beside its network. Each has a *Vertices section of its own.
OTHER_OBJECTS = ("partition", "vector", "permutation", "cluster", "hierarchy")
VERTEX = r'([0-9]+)(?:\s+(?:"(.*?)"(?!\S)|(\S+)).*)?'
RELATION = r':\s*(\d+)\s*"?([^"]*)'
PERIODS = r"\[([\d\s,*-]+)\]"  # such as [1-3,7,9-*]


class Section(NamedTuple):
    """A line that starts with `*`, and the numbered lines below it."""

    name: str
    arguments: str
    lines: list[tuple[int, str]]


def read_pajek(path: Path, options: ReadOptions) -> PropertyGraph:
    """Return the file's network. Its relations are layers."""
    sections = _network_sections(path)
    vertices = next((section for section in sections if section.name == "vertices"), None)
    nodes, first_side = _vertices(vertices) if vertices else ({}, 0)
    relations = {
        found[1]: found[2].strip()
        for section in sections
        if (found := re.match(RELATION, section.arguments)) and found[2].strip()
    }
    builder = GraphBuilder()
    for position, (node, record) in enumerate(nodes.items()):
        builder.add_node(
            node, record | {"bipartite": position >= first_side} if first_side else record
        )
    is_arc: list[bool] = []
    links: Iterable[Link]
    for section in sections:
        if section.name not in LINK_SECTIONS:
            continue
        if section.name == "matrix":
            links, directed = _matrix_links(section, list(nodes), first_side)
        else:
            links, directed = _listed_links(section, nodes), section.name.startswith("arcs")
        relation = re.match(RELATION, section.arguments)
        for source, target, record in links:
            if number := record.pop("relation", relation and relation[1]):
                record["layer"] = relations.get(number, number)
            builder.add_edge(source, target, record)
            is_arc.append(directed)
    return builder.build(np.array(is_arc, bool), labels=["label"])


def _network_sections(path: Path) -> list[Section]:
    """Return the sections of the file's one network."""
    sections: list[Section] = []
    is_in_network = True
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if heading := line.startswith("*") and re.match(r"\*\s*([a-zA-Z]+)\s*(.*)", line):
                name = heading[1].lower()
                if name == "network" or name in OTHER_OBJECTS:
                    is_in_network = name == "network"
                elif name not in ("vertices", *LINK_SECTIONS):
                    raise InputError(f"Line {number} starts *{heading[1]}, which is not read.")
                if is_in_network:
                    sections.append(Section(name, heading[2], []))
            elif sections and is_in_network and line and not line.startswith(("%", "#", "/*")):
                sections[-1].lines.append((number, line))
    if sum(section.name == "vertices" for section in sections) > 1:
        raise InputError("It holds several networks. Save each in a file of its own.")
    return sections


def _vertices(section: Section) -> tuple[Vertices, int]:
    """Return each vertex's attributes, and the size of the first side, or 0 if there is one."""
    sizes = re.match(r"([0-9]+)(?:\s+([0-9]+))?", section.arguments)
    if not sizes:
        raise InputError("Its line *Vertices does not give their number.")
    count, first_side = int(sizes[1]), int(sizes[2] or 0)
    check_size(count, MAX_VERTICES, "vertices")
    labels = {}
    for number, line in section.lines:
        vertex = re.fullmatch(VERTEX, line)
        if not vertex or _vertex(vertex[1]) in labels:
            raise InputError(f"Line {number} does not start with a new vertex's number: {line:.80}")
        labels[_vertex(vertex[1])] = vertex[2] or vertex[3]
    # Pajek numbers its vertices from 1, but a full list from another program may not.
    ids = sorted(labels, key=int) if len(labels) == count else list(map(str, range(1, count + 1)))
    if not labels.keys() <= set(ids):
        raise InputError(f"It declares {count:,} vertices, but lists others than 1 to {count:,}.")
    nodes: Vertices = {node: {"label": labels[node]} if node in labels else {} for node in ids}
    return nodes, first_side if first_side < count else 0


def _vertex(cell: str) -> str:
    return cell.lstrip("0") or "0"


def _listed_links(section: Section, nodes: Vertices) -> Iterator[Link]:
    """Yield the links of a section that has one on each line, or a vertex and its neighbours."""
    for number, line in section.lines:
        record: dict[str, object] = {}
        if relation := ":" in line and re.match(r"(\d+)\s*:(.*)", line):
            record["relation"], line = relation[1], relation[2]
        cells = line.split()
        is_list = section.name.endswith("list")
        ends = [_vertex(cell) for cell in (cells if is_list else cells[:2])]
        are_known = all(end in nodes if nodes else end.isdecimal() for end in ends)
        if not are_known or len(ends) < (1 if is_list else 2):
            raise InputError(f"Line {number} does not link the numbers of vertices: {line:.80}")
        if is_list:
            yield from ((ends[0], end, dict(record)) for end in ends[1:])
            continue
        # Drawing parameters, which start with a word, may follow the weight or stand in its place.
        if len(cells) > 2 and (cells[2][0] in "+-.0123456789" or cells[2].lower() == "nan"):
            record["weight"] = cells[2]
        periods = "[" in line and re.search(PERIODS, re.sub(r'"[^"]*"', "", line))
        if periods:
            starts = (period.partition("-")[0].strip() for period in periods[1].split(","))
            yield from ((ends[0], ends[1], record | {"time": start}) for start in starts)
        else:
            yield ends[0], ends[1], record


def _matrix_links(section: Section, ids: list[str], first_side: int) -> tuple[list[Link], bool]:
    """Return the links of a matrix, and whether they are directed."""
    rows, columns = (ids[:first_side], ids[first_side:]) if first_side else (ids, ids)
    values = np.array(" ".join(line for _, line in section.lines).split(), np.float64)
    if len(values) != len(rows) * len(columns):
        raise InputError(
            f"Its matrix has {len(values):,} cells, not {len(rows):,} by {len(columns):,}."
        )
    matrix = values.reshape(len(rows), len(columns))
    directed = not first_side and not np.array_equal(matrix, matrix.T)
    if not directed and not first_side:
        matrix = np.triu(matrix)
    is_weighted = not np.isin(matrix, (0, 1)).all()
    links: list[Link] = [
        (rows[row], columns[column], {"weight": str(matrix[row, column])} if is_weighted else {})
        for row, column in np.argwhere(matrix).tolist()
    ]
    return links, directed
