"""Converting a column of any type to ids, which are 64-bit integers or text."""

import re
import uuid
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.errors import InputError

SCIENTIFIC = r"^\d(\.\d+)?[eE]\+\d{1,2}$"
WHOLE_FLOAT = r"^(-?\d+)\.0+$"
SPREADSHEET_ERROR = r"^#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)$"
MAX_EXACT_FLOAT = 2**53  # A float holds every integer below this.
# R writes 100000 as 1e+05 and loses nothing. Spreadsheets round from this size up.
MIN_ROUNDED = 10**11
UUID_BYTES = 16


def id_type(role: str, raw: pa.DataType) -> pa.DataType:
    """Return the type of the ids in a column of this raw type."""
    if pa.types.is_dictionary(raw):
        raw = raw.value_type
    if pa.types.is_nested(raw):
        raise InputError(f"The {role} column holds {raw}; ids must be integers or text.")
    is_integer = pa.types.is_integer(raw) and raw != pa.uint64()
    return pa.int64() if is_integer or pa.types.is_floating(raw) else pa.string()


def are_whole_floats(values: Sequence[str]) -> bool:
    """Return whether all the values end in .0, as when a column of integers became floats."""
    return bool(values) and all(re.match(f"{WHOLE_FLOAT}|{SCIENTIFIC}", value) for value in values)


def has_whole_floats(values: Sequence[str]) -> bool:
    return any(re.match(WHOLE_FLOAT, value) for value in values if value.endswith(".0"))


def ids_of_floats(column: pa.Array) -> pa.Array:
    """Return floats as integers, with null for a fraction or one that may have been rounded."""
    exact_limit = 2 ** (np.finfo(column.type.to_pandas_dtype()).nmant + 1)
    values = column.cast(pa.float64()).to_numpy(zero_copy_only=False)
    is_exact = (np.abs(values) < exact_limit) & (values == np.floor(values))
    return pa.array(np.where(is_exact, values, 0).astype(np.int64), mask=~is_exact)


def without_point_zero(text: pa.Array) -> pa.Array:
    """Return 7.0 as 7, with null for a number so large that a float has rounded it."""
    digits = pc.replace_substring_regex(text, WHOLE_FLOAT, r"\1")
    is_long = pc.match_substring_regex(text, r"^-?(\d{17,}|9\d{15})\.0+$")
    return pc.if_else(is_long, None, digits)


def without_exponents(text: pa.Array) -> pa.Array:
    """Return 1e+05 as 100000, with null for a number such as 9.06E+17 that has lost digits."""
    is_scientific = pc.match_substring_regex(text, SCIENTIFIC).fill_null(False)
    written = text.filter(is_scientific).dictionary_encode()
    exact = pa.array(map(_exact_digits, written.dictionary.to_pylist()), pa.string())
    return pc.replace_with_mask(text, is_scientific, exact.take(written.indices))


def _exact_digits(scientific: str) -> str | None:
    number = Decimal(scientific)
    has_all_digits = len(number.as_tuple().digits) > number.adjusted()
    limit = MAX_EXACT_FLOAT if has_all_digits else MIN_ROUNDED
    return str(int(number)) if number < limit and number == int(number) else None


def text_of_bytes(column: pa.Array) -> pa.Array:
    """Return binary ids as text: as they are if they are printable, or as UUIDs or hexadecimal."""
    is_uuid = column.type == pa.uuid()
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.storage
    encoded = column.cast(pa.binary()).dictionary_encode()
    texts = [_printed(value, is_uuid) for value in encoded.dictionary.to_pylist()]
    return pa.array(texts, pa.string()).take(encoded.indices)


def _printed(value: bytes, is_uuid: bool) -> str:
    text = value.decode(errors="surrogateescape")
    if text.isprintable() and not is_uuid:
        return text
    return str(uuid.UUID(bytes=value)) if len(value) == UUID_BYTES else value.hex()


def is_missing(ids: pa.Array) -> Array:
    missing = ids.is_null() if ids.type == pa.int64() else pc.equal(ids, "").fill_null(True)
    return np.asarray(missing)
