"""Reading JSON lines, a file with one object on each line, as a table.

The head of the file gives the columns and their types. Tasks parse blocks of lines with Arrow. A
block that Arrow refuses, for a bad line or a value of another type, is parsed by Python's `json`.
If any value does not fit its column, the file is parsed once more with types that fit them all.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from sparklink.engine.jit import Array
from sparklink.engine.run import InputSplit, Output, Run, read_input_split
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import EmptyInput, InputError
from sparklink.io.readers.bad_rows import LINE, BadRow
from sparklink.io.readers.ids import MAX_EXACT_FLOAT
from sparklink.io.readers.json_text import JsonObject, objects_on, one_object_a_line, own_raw_lines
from sparklink.io.readers.lines import LONGEST_LINE, SPLIT_BYTES, BadLine, numbered

HEAD_BYTES = 1 << 20
BLOCK_BYTES = 256 << 10  # One bad line sends this much to the slower parser.
MAX_KEYS = 1_000
MAX_DEPTH = 8  # Objects that are nested deeper give no columns.
LIST_TYPE = pa.list_(pa.string())
KeyPath = tuple[str, ...]  # the keys that lead from a line's object to a value


class _Fraction(str):
    """A JSON number with a point or an exponent, as it was written."""


class Kind(Flag):
    """The kinds of value that a column holds. Null and objects are of no kind."""

    NONE = 0
    INTEGER = auto()
    LONG_INTEGER = auto()  # an integer of 64 bits that a float would round
    FRACTION = auto()
    BOOLEAN = auto()
    TEXT = auto()  # also an integer of over 64 bits
    LIST = auto()


INTEGERS = Kind.INTEGER | Kind.LONG_INTEGER
KIND_OF_TYPE = {_Fraction: Kind.FRACTION, bool: Kind.BOOLEAN, str: Kind.TEXT, list: Kind.LIST}


@dataclass(frozen=True)
class _Column:
    """A key of the file, with the kinds of its values in the head and in all that has been read."""

    path: KeyPath
    head_kinds: Kind
    kinds: Kind

    @property
    def name(self) -> str:
        return _as_text(".".join(self.path))

    @property
    def type(self) -> pa.DataType:
        """The narrowest type that keeps every value exactly."""
        if self.is_list:
            return LIST_TYPE
        scalars = self.kinds & ~Kind.LIST
        if scalars and scalars in INTEGERS:
            return pa.int64()
        if scalars and scalars in Kind.INTEGER | Kind.FRACTION:
            return pa.float64()
        return pa.string()

    @property
    def parsed_type(self) -> pa.DataType:
        """The type that Arrow expects of the values. Integers and booleans become text exactly."""
        if self.head_kinds == Kind.BOOLEAN:
            return pa.bool_()
        if self.type == pa.string() and self.head_kinds and self.head_kinds in INTEGERS:
            return pa.int64()
        return self.type

    @property
    def is_list(self) -> bool:
        return self.head_kinds == Kind.LIST


def parse_json_lines(
    run: Run, name: str, path: Path, split_bytes: int = SPLIT_BYTES
) -> tuple[StoragePath, list[BadRow]]:
    """Return a scratch table of the file's objects, and its bad rows. Messages call it `name`.

    The table has a column for each key in the head of the file, such as `user.id` for a nested one,
    and LINE. The items of lists are not read. A key that holds lists has a column of empty ones, so
    that two other keys are never taken for the only ones that could be the ends.
    """
    lines_path = one_object_a_line(run, path)
    columns = _head_columns(lines_path)
    ranges = run.blocks(lines_path.stat().st_size, max(split_bytes // 3, 1), split_bytes)

    def scan(columns: list[_Column]) -> tuple[StoragePath, list[Any]]:
        parse = partial(_parse_split, columns)
        return run.scan(parse, lines_path, ranges, LONGEST_LINE, _schema(columns))

    table, notes = scan(columns)
    widened = _widened(columns, [kinds for kinds, _ in notes])
    if _schema(widened) != _schema(columns):
        table, notes = scan(widened)
    return table, numbered(name, path, [line for _, bad in notes for line in bad])


def _schema(columns: Sequence[_Column]) -> pa.Schema:
    return pa.schema({column.name: column.type for column in columns} | {LINE: pa.int64()})


def _widened(columns: Sequence[_Column], found: Sequence[Sequence[Kind]]) -> list[_Column]:
    """Return the columns with more kinds. Each item of `found` has those of every column."""
    widened = list(columns)
    for kinds in {tuple(kinds) for kinds in found}:
        widened = [
            replace(column, kinds=column.kinds | more)
            for column, more in zip(widened, kinds, strict=True)
        ]
    return widened


def _decoder() -> json.JSONDecoder:
    """Return a decoder that rounds no number, and reads Python's NaN and Infinity as null."""
    return json.JSONDecoder(parse_float=_Fraction, parse_constant=lambda _: None, strict=False)


def _head_columns(path: Path) -> list[_Column]:
    """Return a column for each key of the objects in the file's first HEAD_BYTES."""
    head = read_input_split(path, slice(0, HEAD_BYTES), LONGEST_LINE)
    bad: list[BadLine] = []
    parsed = objects_on(*own_raw_lines(head, LONGEST_LINE), _decoder(), bad)
    objects = [value for _, _, value in parsed]
    if not objects and bad:
        raise InputError(
            f"It starts with {bad[0].text[:80]!r}, and {bad[0].cause}. Each link must be an "
            'object, as in {"src": "ana", "dst": "bo"}.'
        )
    if len(objects) == 1:
        _check_is_no_document(objects[0])
    paths = dict.fromkeys(path for value in objects for path in _key_paths(value))
    if not paths:
        raise EmptyInput("The file is empty.")
    if len(paths) > MAX_KEYS:
        raise InputError(
            f"Its objects have over {MAX_KEYS:,} different keys. Ids must be values and not keys, "
            'as in {"src": "ana", "dst": "bo"}.'
        )
    parents = {path[:length] for path in paths for length in range(1, len(path))}
    kinds = {path: _kinds_of(_values_at(objects, path)) for path in paths}
    # A key that is null in some lines and an object in the others has no column of its own.
    columns = [_Column(p, kinds[p], kinds[p]) for p in paths if kinds[p] or p not in parents]
    names = [LINE, *(column.name for column in columns)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two of its keys would both be the column {repeated[0]!r}. Rename one.")
    return columns


def _check_is_no_document(only_object: JsonObject) -> None:
    """Refuse a file whose one object holds the records, as in {"nodes": [...], "links": [...]}."""
    for path in _key_paths(only_object):
        [value] = _values_at([only_object], path)
        if isinstance(value, list) and value and isinstance(value[0], dict | list):
            raise InputError(
                f"It is one JSON object with lists in it, such as {'.'.join(path)!r}. Save the "
                "list of links alone, as an array of objects or with one object on each line."
            )


def _key_paths(value: JsonObject, parent: KeyPath = ()) -> Iterator[KeyPath]:
    """Yield the path of each value in the object that is not an object."""
    for key, child in value.items():
        if not isinstance(child, dict):
            yield (*parent, key)
        elif len(parent) + 1 < MAX_DEPTH:
            yield from _key_paths(child, (*parent, key))


def _values_at(objects: list[Any], path: KeyPath) -> list[Any]:
    """Return each object's value at the path, or None where it has none."""
    values = objects
    for key in path:
        values = [value.get(key) if type(value) is dict else None for value in values]
    return values


def _kinds_of(values: list[Any]) -> Kind:
    types = set(map(type, values))
    kinds = Kind.NONE
    for found in types:
        kinds |= KIND_OF_TYPE.get(found, Kind.NONE)
    if int in types:
        integers = [value for value in values if type(value) is int]
        kinds |= _integer_kind(min(integers), max(integers))
    return kinds


def _integer_kind(low: int, high: int) -> Kind:
    if low < -(2**63) or high >= 2**63:
        return Kind.TEXT
    return Kind.LONG_INTEGER if max(-low, high) >= MAX_EXACT_FLOAT else Kind.INTEGER


def _parse_split(columns: list[_Column], split: InputSplit) -> Output:
    """Return the rows of the split's lines. The note has each column's kinds, and the bad lines."""
    offsets, lines = own_raw_lines(split, LONGEST_LINE)
    schema = _schema(columns)
    options = pyarrow.json.ParseOptions(
        explicit_schema=pa.schema(_nested_fields([c for c in columns if not c.is_list])),
        unexpected_field_behavior="infer",  # Arrow does not check the syntax of what it ignores.
    )
    tables = [schema.empty_table()]
    found = []
    bad: list[BadLine] = []
    block_starts = np.unique(offsets // BLOCK_BYTES, return_index=True)[1]
    for start, stop in pairwise([*block_starts, len(offsets)]):
        block = (offsets[start:stop], lines[start:stop])
        parsed = _parse_by_arrow(columns, options, *block) or _parse_by_python(columns, bad, *block)
        arrays, kinds = parsed
        tables.append(pa.table(arrays, schema=schema))
        found.append(kinds)
    return pa.concat_tables(tables), ([column.kinds for column in _widened(columns, found)], bad)


def _nested_fields(columns: Sequence[_Column], depth: int = 0) -> list[pa.Field]:
    """Return Arrow's fields for columns whose paths agree in their first `depth` keys."""
    by_key: dict[str, list[_Column]] = {}
    for column in columns:
        by_key.setdefault(column.path[depth], []).append(column)
    fields = []
    for key, group in by_key.items():
        nested = [column for column in group if len(column.path) > depth + 1]
        type_ = pa.struct(_nested_fields(nested, depth + 1)) if nested else group[0].parsed_type
        fields.append(pa.field(_as_text(key), type_))
    return fields


def _parse_by_arrow(
    columns: list[_Column], options: pyarrow.json.ParseOptions, offsets: Array, lines: pa.Array
) -> tuple[list[pa.Array], list[Kind]] | None:
    """Return the lines' columns with LINE, and their kinds, or None if Arrow cannot be exact."""
    trimmed = pc.ascii_trim_whitespace(lines.view(pa.string()))
    is_filled = pc.binary_length(trimmed).to_numpy() > 0
    # Arrow ignores line breaks. Lines in braces that give as many rows hold one object each.
    in_braces = pc.and_(pc.starts_with(trimmed, "{"), pc.ends_with(trimmed, "}"))
    if in_braces.true_count != is_filled.sum():
        return None
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), b"")[0].as_buffer()
    one_block = pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(text), one_block, options)
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    if len(table) != is_filled.sum():
        return None
    parsed = [_arrow_values(table, column) for column in columns]
    kinds = [_arrow_kinds(values) for values in parsed]
    if Kind.FRACTION | Kind.LONG_INTEGER in kinds:
        return None
    arrays = [v.cast(c.type, safe=False) for v, c in zip(parsed, columns, strict=True)]
    return [*arrays, pa.array(offsets[is_filled])], kinds


def _arrow_values(table: pa.Table, column: _Column) -> pa.ChunkedArray | pa.Array:
    """Return the column's values from a table of nested structs."""
    if column.is_list:
        return _empty_lists(len(table))
    first, *others = map(_as_text, column.path)
    values = table[first]
    for key in others:
        values = pc.struct_field(values, [key])
    return pa.nulls(len(table)) if pa.types.is_struct(values.type) else values


def _arrow_kinds(values: pa.ChunkedArray | pa.Array) -> Kind:
    """Return the kinds of the values. A float that may be a rounded integer counts as both."""
    if values.null_count == len(values) or values.type == LIST_TYPE:
        return Kind.NONE
    if values.type == pa.string():
        return Kind.TEXT
    if values.type == pa.bool_():
        return Kind.BOOLEAN
    low, high = pc.min_max(values).as_py().values()
    if values.type == pa.int64():
        return _integer_kind(low, high)
    return Kind.FRACTION | (Kind.LONG_INTEGER if max(-low, high) >= MAX_EXACT_FLOAT else Kind.NONE)


def _parse_by_python(
    columns: list[_Column], bad: list[BadLine], offsets: Array, lines: pa.Array
) -> tuple[list[pa.Array], list[Kind]]:
    """Return the good lines' columns with LINE, and their kinds. Add the other lines to `bad`."""
    good = list(objects_on(offsets, lines, _decoder(), bad))
    objects = [value for _, _, value in good]
    arrays = []
    kinds = []
    for column in columns:
        values = [None] * len(objects) if column.is_list else _values_at(objects, column.path)
        kinds.append(_kinds_of(values))
        if column.is_list:
            arrays.append(_empty_lists(len(values)))
        elif replace(column, kinds=column.kinds | kinds[-1]).type != column.type:
            arrays.append(pa.nulls(len(values), column.type))  # The file will be parsed again.
        else:
            arrays.append(_as_array(values, column.type))
    return [*arrays, pa.array([offset for offset, _, _ in good], pa.int64())], kinds


def _empty_lists(count: int) -> pa.Array:
    return pa.ListArray.from_arrays(np.zeros(count + 1, np.int32), pa.array([], pa.string()))


def _as_array(values: list[Any], type_: pa.DataType) -> pa.Array:
    """Return values that fit the type as an array. Lists and objects become null."""
    convert: Callable[[Any], object] = _as_text
    if type_ != pa.string():
        convert = int if type_ == pa.int64() else float
    scalars = [None if v is None or type(v) in (list, dict) else convert(v) for v in values]
    return pa.array(scalars, type_)


def _as_text(value: str | int | bool) -> str:
    """Return a scalar as it was written. Half of a surrogate pair is no text, and stays escaped."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    return str(value).lower()
