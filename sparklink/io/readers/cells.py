"""Converting raw columns to their types, and finding the rows that fail.

A column's role, such as `src`, `weight` or `lat`, decides its type and its checks (see
`io/schema.py`).
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.io.input_schema import InputSchema
from sparklink.io.readers import ids
from sparklink.io.readers.complaints import complaint
from sparklink.io.readers.numbers import THOUSANDS_OR_DECIMAL, parse_numbers, parse_truths
from sparklink.io.schema import AUXILIARY_ROLES, DEGREES, ID_ROLES, OTHER
from sparklink.io.times import (
    NUMBER,
    TimeFormat,
    parse_times,
    parse_times_of_day,
)

TEXT_ROLES = ("layer", "event")
MAX_WEIGHT = 1e100  # A row with a larger weight, or more visits, is a bad row.
# A spreadsheet runs a cell that starts like this. Leading apostrophes match too, so that escaping
# can be undone exactly.
FORMULA_START = r"'*[=+\-@\t\r]"


def cell_type(role: str, raw: pa.DataType) -> pa.DataType:
    """Return the type in which a column of this role and raw type is stored."""
    if role == "label":
        return pa.int64() if pa.types.is_signed_integer(raw) else pa.string()
    if role in ID_ROLES:
        return ids.id_type(role, raw)
    return pa.string() if role in TEXT_ROLES else pa.float64()


def text_bytes(text: pa.Array) -> Array:
    """Return the bytes of all the cells, end to end, without copying them."""
    _, offsets, data = text.buffers()
    if not len(text) or data is None:
        return np.empty(0, np.uint8)
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]]


def has_byte(text: pa.Array, character: str) -> bool:
    """Return whether any cell has the ASCII character. That is far faster than searching each."""
    return bool((text_bytes(text) == ord(character)).any())


def escape_formulas(text: pa.Array) -> pa.Array:
    """Put an apostrophe before each cell that a spreadsheet would run. Numbers stay as they are."""
    escaped = pc.replace_substring_regex(text, f"^({FORMULA_START})", r"'\1")
    return pc.if_else(pc.match_substring_regex(text, NUMBER), text, escaped)


def unescape_formulas(text: pa.Array) -> pa.Array:
    """Undo `escape_formulas`, so that sparklink's own CSV reads back unchanged."""
    if not has_byte(text, "'"):
        return text
    return pc.replace_substring_regex(text, f"^'({FORMULA_START})", r"\1")


def as_text(column: pa.Array) -> pa.Array:
    """Return a column of any type as text."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return as_text(column.dictionary).take(column.indices)
    if ("binary" in str(kind) and not pa.types.is_nested(kind)) or kind == pa.uuid():
        return ids.text_of_bytes(column)
    if pa.types.is_decimal(kind):
        text = pc.replace_substring_regex(column.cast(pa.string()), r"^0E-\d+$", "0")
        return pc.replace_substring_regex(text, ids.WHOLE_FLOAT, r"\1")
    if pa.types.is_timestamp(kind):  # Without its zone a timestamp is shown in UTC.
        return column.cast(pa.timestamp("us"), safe=False).cast(pa.string())
    if (
        pa.types.is_nested(kind)
        or pa.types.is_duration(kind)
        or isinstance(kind, pa.BaseExtensionType)
    ):
        cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
        return pa.array(cells, pa.string())
    return column.cast(pa.string())


def clean_columns(
    raw: dict[str, pa.Array],
    schema: InputSchema,
    problems: dict[int, str],
    is_not_data: Array | None = None,
) -> pa.Table:
    """Return the rows that have no problem and are links, given the raw column of each role.

    The first problem of each other row is added to `problems`, under the row's position. Rows that
    are in it already are left out too, as are those that the mask `is_not_data` marks.
    """
    raw = {role: _in_a_usable_type(role, column) for role, column in raw.items()}
    if "month" in raw and "time" in raw:
        parts = [as_text(raw[role]) for role in ("time", "month", "day") if role in raw]
        raw["time"] = pc.binary_join_element_wise(*parts, "-")
    row_count = len(next(iter(raw.values())))
    is_kept = np.ones(row_count, bool) if is_not_data is None else ~is_not_data
    columns = {}
    for role in sorted(raw, key=lambda role: role != "link"):
        values, is_bad = _convert(role, raw, schema)
        for row in np.flatnonzero(is_bad & is_kept).tolist():
            problems.setdefault(row, complaint(role, raw[role][row].as_py(), schema))
        if role == "link":  # What else is wrong with a row that is no link does not matter.
            is_kept &= values != 0
        columns[role] = values
    if "time_of_day" in columns and "time" in columns:
        columns["time"] = columns["time"] + columns["time_of_day"]
    table = pa.table({role: columns[role] for role in raw if role not in AUXILIARY_ROLES})
    is_kept[list(problems)] = False
    table = table if is_kept.all() else table.filter(is_kept)
    return _with_one_target_a_row(table) if "dst_list" in raw else table


def _with_one_target_a_row(rows: pa.Table) -> pa.Table:
    """Return a row for each target that a cell lists between commas or semicolons."""
    if rows["dst"].type != pa.string():
        return rows
    lists = pc.split_pattern(pc.replace_substring(rows["dst"].combine_chunks(), ";", ","), ",")
    targets = pc.utf8_trim(lists.flatten(), " \t\r\n[]'\"")
    position = rows.schema.get_field_index("dst")
    split = rows.take(lists.value_parent_indices()).set_column(position, "dst", targets)
    return split.filter(pc.not_equal(targets, ""))


def _in_a_usable_type(role: str, column: pa.Array) -> pa.Array:
    """Return the column as it is if it holds numbers, or moments for a time, and else as text."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if role == "weight" and column.type == pa.float32():
        return as_text(column)  # Widened as a float, 0.1 would differ from 0.1 in another export.
    kind = column.type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    is_moment = pa.types.is_timestamp(kind) or pa.types.is_date(kind)
    is_flag = pa.types.is_boolean(kind) and (role == "weight" or role.startswith(OTHER))
    return column if is_number or is_flag or (is_moment and role == "time") else as_text(column)


def _convert(
    role: str, raw: dict[str, pa.Array], schema: InputSchema
) -> tuple[pa.Array | Array, Array]:
    """Return the values of one role, and a mask of the rows in which they cannot be used."""
    column = raw[role]
    none_bad = np.zeros(len(column), bool)
    if role in ID_ROLES:
        return _convert_ids(role, column, schema)
    if role in TEXT_ROLES:
        text = column.cast(pa.string())
        if role in schema.float_ids:
            text = ids.without_point_zero(text)
        return text, ids.is_missing(text)
    if role == "label":
        labels = pc.if_else(_is_blank(column), None, column)
        return labels.cast(cell_type(role, column.type)), none_bad
    if role in DEGREES:
        degrees = parse_numbers(column, small=True)
        # With neither coordinate, the user's position is unknown.
        is_unknown = _is_blank(raw["lat"]) & _is_blank(raw["lon"])
        return degrees, ~(np.abs(degrees) <= DEGREES[role][1]) & ~is_unknown
    if role in ("time", "time_of_day"):
        form = schema.time or TimeFormat()
        times = parse_times(column, form) if role == "time" else parse_times_of_day(column)
        return times, ~np.isfinite(times)
    if role == "dst_list":
        return column, none_bad
    if role == "direction":
        is_directed = pc.equal(pc.utf8_lower(as_text(column)), "directed").fill_null(False)
        return column, (np.asarray(is_directed) != schema.directed) & ~_is_blank(column)
    if role == "link":
        truths = parse_truths(column)
        return truths, np.isnan(truths)
    is_text = pa.types.is_string(column.type)
    numbers = parse_numbers(column, schema.decimal_marks.get(role) if is_text else None)
    if role == "weight" and not schema.is_weight_guessed:
        return numbers, ~(np.abs(numbers) <= MAX_WEIGHT)
    if role in ("weight", "visits"):
        return numbers, ~((numbers >= 0) & (numbers <= MAX_WEIGHT))
    if role.startswith(OTHER) and is_text:
        # Words are missing values, but a number must not become one.
        is_unclear = pc.match_substring_regex(column, THOUSANDS_OR_DECIMAL).fill_null(False)
        return numbers, np.isnan(numbers) & np.asarray(is_unclear)
    return numbers, none_bad


def _convert_ids(role: str, column: pa.Array, schema: InputSchema) -> tuple[pa.Array, Array]:
    if pa.types.is_floating(column.type):
        values = ids.ids_of_floats(column)
    else:
        values = column.cast(cell_type(role, column.type))
    if values.type == pa.string() and not schema.has_exact_ids:
        if role in schema.float_ids:
            values = ids.without_point_zero(values)
        if has_byte(values, "+"):
            values = ids.without_exponents(values)
        if has_byte(values, "#"):
            is_error = pc.match_substring_regex(values, ids.SPREADSHEET_ERROR)
            values = pc.if_else(is_error, None, values)
        if schema.separator and has_byte(values, "\n"):
            # Such an id is most likely several rows between two stray quotes.
            spans_rows = pc.and_(
                pc.match_substring(values, "\n"), pc.match_substring(values, schema.separator)
            )
            values = pc.if_else(spans_rows, None, values)
    return values, ids.is_missing(values)


def _is_blank(column: pa.Array) -> Array:
    """Return whether each cell is null, NaN or empty."""
    blank = column.is_null(nan_is_null=True)
    if pa.types.is_string(column.type):
        blank = pc.or_kleene(blank, pc.equal(column, ""))
    return np.asarray(blank)
