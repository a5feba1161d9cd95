"""Opening the two file formats of multiplex graphs, whose links lie in several layers.

- `NAME_multiplex.edges` has rows of layer, source, target and weight. The files `NAME_layers.txt`
  and `NAME_nodes.txt` beside it may give labels for its numbers.
- `.mpx` is one file with sections, such as `#ACTORS` and `#EDGES`. An actor is a node.
"""

import csv
import re
from dataclasses import dataclass, field, replace

import pyarrow as pa

from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError, naming
from sparklink.io.input_schema import InputSchema
from sparklink.io.readers.dialect import WHITESPACE, split_line
from sparklink.io.readers.files import all_lines
from sparklink.io.readers.loading import OpenTable
from sparklink.io.readers.numbers import parse_numbers
from sparklink.io.readers.tables import Reader
from sparklink.io.schema import EDGES

EDGES_FILE = r"(?i)(.*)[_-]multiplex\.edges(\.gz|\.bz2|\.zst)?"
MPX_SECTIONS = r"#\s*(TYPE|VERSION|LAYERS|ACTORS|VERTICES|EDGES|\w+ ATTRIBUTES)\b"


@dataclass
class Names:
    """What comes with an edge file: labels for its ids, and its nodes with their attributes."""

    layers: dict[str, str] = field(default_factory=dict)
    nodes: pa.Table | None = None  # id and label
    attributes: pa.Table | None = None


def open_multiplex_edges(reader: Reader, file: StoragePath) -> tuple[OpenTable, Names]:
    """Open a `*_multiplex.edges` file, and read the labels and attributes that lie beside it."""
    table = reader.open_file(file, "multiplex", EDGES, usual=("layer", "src", "dst", "weight"))
    stem = re.sub(EDGES_FILE, r"\1", file.name)
    names = Names()
    if rows := _companion(reader, file.sibling(f"{stem}_layers.txt")):
        names.layers = {row[0]: " ".join(row[1:]) or row[0] for row in rows if row[0].isdigit()}
    if rows := _companion(reader, file.sibling(f"{stem}_nodes.txt")):
        header = ["nodeID", "nodeLabel"] if rows[0][0].isdigit() else rows.pop(0)
        if len(header) == 2:  # A lone label may hold spaces.
            rows = [[row[0], " ".join(row[1:])] for row in rows]
        columns = _columns(header, rows)
        ids = columns.pop(header[0])
        labels = columns.pop(next((n for n in header if n.lower() == "nodelabel"), ""), ids)
        # Labels that repeat would merge nodes, so the ids stay then.
        if labels != ids and all(labels) and len(set(labels)) == len(labels):
            names.nodes = pa.table({"id": ids, "label": labels})
            ids = labels
        names.attributes = _attributes(ids, columns)
    return table, names


def open_mpx(reader: Reader, file: StoragePath) -> tuple[OpenTable, Names]:
    """Open the edges of an `.mpx` file, by copying them to a CSV file, and read its actors."""
    with naming(file):
        lines = _lines(reader, file)
        sections: dict[str, list[list[str]]] = {}
        section, edge_lines = "EDGES", []
        for line in lines:
            if heading := re.match(MPX_SECTIONS, line.strip().upper()):
                section = heading[1]
                if "MULTILAYER" in line.upper():
                    sections["TYPE"] = [["multilayer"]]
            is_row = line.strip(" \t,") and not line.lstrip().startswith(("#", "--"))
            if is_row:
                sections.setdefault(section, []).append(split_line(line, ","))
            # Other lines become blank, so that row numbers in messages stay true.
            edge_lines.append(line if is_row and section == "EDGES" else "")
        if sections.get("TYPE", [[""]])[0][0].lower() == "multilayer":
            raise InputError("It is a multilayer network; only multiplex ones can be read.")
        path = reader.run.new_path()
        declared = sections.get("EDGE ATTRIBUTES", [])
        layers = [row for row in sections.get("LAYERS", []) if len(row) > 1]
        directed_layers = {row[0] for row in layers if row[1].upper() == "DIRECTED"}
        directed = bool(directed_layers) if layers else None
        edges = [_mpx_edge(line, declared) for line in edge_lines]
        if directed and reader.options.directed is not False:
            edges += _missing_reverses(edges, directed_layers)
        with open(path, "w", encoding="utf-8", newline="") as output:
            csv.writer(output, quoting=csv.QUOTE_ALL).writerows(edges)
        usual = ("src", "dst", "layer", "weight")
        headerless = replace(reader, options=replace(reader.options, header=False))
        table = headerless.open_text(
            str(file), path, InputSchema("mpx", separator=",", directed=directed), EDGES, usual
        )
    header = ["id", *(row[0] for row in sections.get("ACTOR ATTRIBUTES", []))]
    columns = _columns(header, sections.get("ACTORS", []))
    return table, Names(attributes=_attributes(columns.pop("id"), columns))


def _mpx_edge(line: str, declared: list[list[str]]) -> list[str]:
    """Return the cells of an edge's line: its actors, its layer and any weight.

    `declared` has the rows of the section EDGE ATTRIBUTES: layer, name and type for an attribute of
    one layer, or name and type for one of all layers.
    """
    cells = split_line(line, ",")
    if len(cells) < 3:
        return cells
    own = [row[1] for row in declared if len(row) == 3 and row[0] == cells[2]]
    names = own + [row[0] for row in declared if len(row) == 2]
    values = dict(zip(map(str.lower, names), cells[3:], strict=False))
    weighted = any(row[-2].lower() == "weight" for row in declared if len(row) > 1)
    return cells[:3] + ([values.get("weight", "1")] if weighted else [])


def _missing_reverses(edges: list[list[str]], directed_layers: set[str]) -> list[list[str]]:
    """Return the arcs that make each edge of an undirected layer go both ways."""
    whole = [edge for edge in edges if len(edge) >= 3]
    listed = {tuple(edge[:3]) for edge in whole}
    return [
        [dst, src, layer, *weight]
        for src, dst, layer, *weight in whole
        if layer not in directed_layers and (dst, src, layer) not in listed
    ]


def _lines(reader: Reader, file: StoragePath) -> list[str]:
    return all_lines(reader.text_file(file))


def _companion(reader: Reader, file: StoragePath) -> list[list[str]]:
    """Return the cells of each line of a file of labels, or nothing if there is no such file."""
    if not file.exists():
        return []
    with naming(file):
        lines = [line for line in _lines(reader, file) if line.strip()]
    return [split_line(line, WHITESPACE) if '"' in line else line.split() for line in lines]


def _columns(header: list[str], rows: list[list[str]]) -> dict[str, list[str]]:
    return {name: [row[i] if i < len(row) else "" for row in rows] for i, name in enumerate(header)}


def _attributes(ids: list[str], columns: dict[str, list[str]]) -> pa.Table | None:
    """Return a table of the ids and those columns that hold any number, or None without ids."""
    numbers = {name: parse_numbers(pa.array(cells, pa.string())) for name, cells in columns.items()}
    numeric = {name: values for name, values in numbers.items() if (values == values).any()}
    return pa.table({"id": ids, **numeric}) if ids else None
