"""Reading numbers as people write them, with decimal commas and marks for thousands."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.io.times import NUMBER

NO_VALUE = r"(?i)^(|na|n/a|#n/a|nan|null|none|[?.-])$"
TRUTH_VALUES = dict.fromkeys(("0", "0.0", "false", "f", "no", "n"), 0) | dict.fromkeys(
    ("1", "1.0", "true", "t", "yes", "y"), 1
)
THOUSANDS_OR_DECIMAL = r"^[+-]?[1-9]\d{0,2}[,.]\d{3}$"
SPACES = r"[ '\x{a0}\x{202f}]"
GROUPED_BY_SPACES = rf"^[+-]?\d{{1,3}}({SPACES}\d{{3}})+([.,]\d+)?$"
# For each decimal mark, the numbers whose thousands have the other mark.
GROUPED = {
    ".": r"^[+-]?\d{1,3}(,\d{3})+(\.\d+)?$",
    ",": r"^[+-]?\d{1,3}(\.\d{3})+(,\d+)?$",
}
OTHER_MARK = {".": ",", ",": "."}


def decimal_mark(values: Sequence[str]) -> str | None:
    """Return the decimal mark if the values prove it by marking thousands, and otherwise None."""
    clear = [
        v
        for v in values
        if ("," in v or v.count(".") > 1) and not re.match(THOUSANDS_OR_DECIMAL, v)
    ]
    marks = [mark for mark, grouped in GROUPED.items() if any(re.match(grouped, v) for v in clear)]
    return marks[0] if len(marks) == 1 else None


def parse_numbers(column: pa.Array, mark: str | None = None, small: bool = False) -> Array:
    """Return the column as floats, with NaN for what is not a number.

    Thousands may be marked only if the column's decimal `mark` is known. Otherwise a comma is read
    as decimal unless it could be either, as in 1,234. `small` says that the numbers are below a
    thousand, as degrees are, so that it never could.
    """
    if mark:
        is_grouped = pc.match_substring_regex(column, GROUPED[mark])
        column = pc.if_else(is_grouped, pc.replace_substring(column, OTHER_MARK[mark], ""), column)
    try:
        numbers = column.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        text = pc.replace_substring(column, "−", "-")
        is_spaced = pc.match_substring_regex(text, GROUPED_BY_SPACES)
        text = pc.if_else(is_spaced, pc.replace_substring_regex(text, SPACES, ""), text)
        if not (mark or small) and pc.any(pc.match_substring(text, ",")).as_py():
            text = _without_unclear_marks(text)
        text = pc.replace_substring(text, ",", ".")
        numbers = pc.if_else(pc.match_substring_regex(text, NUMBER), text, None).cast(pa.float64())
    return np.asarray(numbers.to_numpy(zero_copy_only=False))


def parse_truths(column: pa.Array) -> Array:
    """Return numbers, and words such as yes and no, as numbers. A cell without a value is 0."""
    numbers = parse_numbers(column)
    if not pa.types.is_string(column.type):
        return np.nan_to_num(numbers)
    words = pc.index_in(pc.utf8_lower(column), pa.array(list(TRUTH_VALUES)))
    truths = pa.array(list(TRUTH_VALUES.values()), pa.float64()).take(words)
    has_no_value = pc.match_substring_regex(column, NO_VALUE).fill_null(True)
    return np.where(has_no_value, 0, np.fmax(numbers, truths.to_numpy(zero_copy_only=False)))


def _without_unclear_marks(text: pa.Array) -> pa.Array:
    """Return the text with null where a mark could be for thousands or decimals.

    A sure decimal comma, as in 0,5, settles 1,234. It leaves 1.234 open.
    """
    is_unclear = pc.match_substring_regex(text, THOUSANDS_OR_DECIMAL)
    has_one_comma = pc.match_substring_regex(text, r"^[+-]?\d+,\d+$")
    if pc.any(pc.and_not(has_one_comma, is_unclear)).as_py():
        is_unclear = pc.and_not(is_unclear, has_one_comma)
    return pc.if_else(is_unclear, None, text)
