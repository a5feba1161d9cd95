"""Settling one format for a column of times, from the user's options and its first rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

from sparklink.errors import InputError, check_choice
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.samples import numbers_in
from sparklink.io.schema import plain_name
from sparklink.io.times import (
    DATE_ORDERS,
    MAX_YEAR,
    MIN_YEAR,
    UNIT_NAMES,
    TimeFormat,
    date_order,
    epoch_unit,
)

UNIT_OF_WORD = {
    word: unit for unit, name in UNIT_NAMES.items() for word in (unit, name, name.removesuffix("s"))
} | {"sec": "s", "millis": "ms", "micros": "us", "nanos": "ns", "y": "year"}
COUNTER_NAME = r"(day|week|hour|minute|second|step|tick|round|frame|t)s?"
MIN_SERIAL, MAX_SERIAL = 20_000, 80_000  # a spreadsheet's dates from 1954 to 2119
# No recording counts seconds from its start for this long, so such numbers are epoch times.
MIN_SURE_EPOCH = 9e8
# From here up, milliseconds are dates from 1973 on, and seconds would be past the year 5000.
MIN_SURE_MILLISECONDS = 1e11


def settle_time_format(
    values: Sequence[str], name: str, options: ReadOptions, earlier: TimeFormat | None
) -> TimeFormat:
    """Return the format of the column `name`, which starts with these values.

    The user's options go first, then what the values prove, and then the format of an earlier input
    of the same graph.
    """
    has_earlier = earlier is not None
    earlier = earlier or TimeFormat()
    if pattern := options.time_format or _earlier_pattern(values, earlier):
        if not re.search("%[YyGcxs]", pattern):
            raise InputError(f"`time_format` {pattern!r} needs a year, as in %d.%m.%Y.")
        return TimeFormat(is_dated=True, pattern=pattern)
    numbers = numbers_in(values)
    has_dates = 2 * len(numbers) < len(values)
    unit = _given_unit(options) or (earlier.unit if earlier.is_unit_given else None)
    order = _order(values, name, options, earlier, has_unit=unit is not None)
    if unit and not (has_dates and unit == "year"):
        return TimeFormat(unit, is_unit_given=True, is_dated=has_dates, order=order)
    if not numbers or order in ("ymd", "serial"):
        return TimeFormat(is_dated=True, order=order) if values else earlier
    form = _format_of_numbers(numbers, name, earlier if has_earlier else None)
    if has_dates:
        return TimeFormat("s" if form.in_years else form.unit, is_dated=True, order=order)
    return replace(form, order=order) if len(numbers) < len(values) else form


def _earlier_pattern(values: Sequence[str], earlier: TimeFormat) -> str | None:
    """Return the earlier input's pattern, unless these values are ISO dates and need none."""
    is_iso = any(re.match(r"\d{4}-\d\d-\d\d", value) for value in values[:1])
    return None if is_iso and not (earlier.pattern or "").startswith("%Y-") else earlier.pattern


def _given_unit(options: ReadOptions) -> str | None:
    if options.time_unit is None:
        return None
    word = options.time_unit.strip().lower()
    return UNIT_OF_WORD.get(word) or check_choice("`time_unit`", word, UNIT_NAMES)


def _order(
    values: Sequence[str], name: str, options: ReadOptions, earlier: TimeFormat, has_unit: bool
) -> str | None:
    """Return the date order. That of day and month says nothing about dates that are numbers."""
    given = options.date_order and check_choice("date order", options.date_order, DATE_ORDERS)
    proven = date_order(values)
    numbers = numbers_in(values)
    are_serials = numbers and MIN_SERIAL <= median_low(numbers) < MAX_SERIAL
    if not has_unit and proven == "ymd":
        return "ymd"
    if not has_unit and are_serials and ("date" in name.lower() or earlier.order == "serial"):
        return "serial"
    if given == "serial" and numbers:
        return "serial" if median_low(numbers) < 10 * MAX_SERIAL else None
    day_orders = (given, proven, earlier.order)
    return next((order for order in day_orders if order in ("dmy", "mdy")), None)


def _format_of_numbers(numbers: list[float], name: str, earlier: TimeFormat | None) -> TimeFormat:
    """Return the format that the size of the numbers shows. Rows that do not fit it are bad."""
    typical = median_low(sorted(map(abs, numbers)))
    largest = max(map(abs, numbers))
    if epoch_unit(typical) != "s":
        is_sure = largest >= MIN_SURE_MILLISECONDS or (earlier and earlier.unit == "ms")
        if not is_sure:
            raise InputError(
                f"The time {typical:.0f} could count milliseconds since 1970, or another unit "
                "since some start. Say which, as in `time_unit='ms'`."
            )
        return TimeFormat(epoch_unit(typical), is_dated=True)
    if typical >= MIN_SURE_EPOCH:
        return TimeFormat(is_dated=True)
    return TimeFormat("year" if _are_years(numbers, name, earlier) else "s")


def _are_years(numbers: list[float], name: str, earlier: TimeFormat | None) -> bool:
    """Return whether small numbers are calendar years, and not counts that pass through them."""
    in_range = [number for number in numbers if MIN_YEAR <= number < MAX_YEAR + 1]
    if earlier and not earlier.is_dated:
        return earlier.in_years
    if re.search("year|^yr$", plain_name(name)):
        return bool(in_range)
    if re.fullmatch(COUNTER_NAME, plain_name(name)) and max(in_range, default=0) < 1900:
        return False
    # A few placeholders such as 0 or 9999 among recent years are bad rows.
    recent_count = sum(1900 <= number <= 2100 for number in in_range)
    has_placeholders = set(numbers) - set(in_range) <= {-1, 0, 9999}
    return len(in_range) == len(numbers) or (has_placeholders and 2 * recent_count > len(numbers))
