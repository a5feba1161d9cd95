"""Settling one format for a column of times, from the user's options and its first rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

from sparklink.errors import InputError, check_choice
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.samples import numbers_in
from sparklink.io.schema import DATE_NAME, plain_name
from sparklink.io.times import (
    DATE_ORDERS,
    MAX_EPOCH_SECONDS,
    MAX_YEAR,
    MIN_EPOCH_SECONDS,
    MIN_YEAR,
    PER_SECOND,
    SECONDS_PER,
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
LIKELY_YEARS = range(1400, 2200)  # Under another name than year, other numbers are counts.
MIN_DATES_AMONG_COUNTS = 3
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
    if pattern := options.time_format or (earlier and _earlier_pattern(values, earlier)):
        if not re.search("%[YyGcxs]", pattern):
            raise InputError(f"`time_format` {pattern!r} needs a year, as in %d.%m.%Y.")
        return TimeFormat(is_dated=True, pattern=pattern)
    if not values and earlier:
        return earlier
    numbers = numbers_in(values)
    has_dates = 2 * len(numbers) < len(values)
    unit = _given_unit(options) or _inherited_unit(numbers, earlier)
    order = _day_order(values, options, earlier)
    if unit and not (has_dates and unit == "year"):
        is_dated = has_dates or _are_epoch_times(numbers, unit)
        form = TimeFormat(unit, is_unit_given=True, is_dated=is_dated)
    elif numbers and (numeric_order := _order_of_numbers(values, name, options, earlier)):
        return TimeFormat(is_dated=True, order=numeric_order)
    elif not numbers:
        form = TimeFormat(is_dated=True)
    else:
        form = _format_of_numbers(numbers, name, earlier)
        if has_dates:
            form = TimeFormat("s" if form.in_years else form.unit, is_dated=True)
    return replace(
        form,
        order=order if len(numbers) < len(values) else None,
        rounds_nanoseconds=bool(earlier and earlier.rounds_nanoseconds),
    )


def _are_epoch_times(numbers: list[float], unit: str) -> bool:
    """Return whether the numbers, in this unit, are surely times since 1970."""
    typical = median_low(numbers) if numbers else 0
    seconds = typical / PER_SECOND[unit] if unit in PER_SECOND else typical * SECONDS_PER[unit]
    return MIN_SURE_EPOCH <= seconds < MAX_EPOCH_SECONDS


def _inherited_unit(numbers: list[float], earlier: TimeFormat | None) -> str | None:
    """Return the unit that was given for an earlier input, unless these numbers prove another."""
    if not earlier or not earlier.is_unit_given:
        return None
    fitting = [unit for unit in ("s", *PER_SECOND) if _are_epoch_times(numbers, unit)]
    return None if earlier.is_dated and fitting and earlier.unit not in fitting else earlier.unit


def _day_order(
    values: Sequence[str], options: ReadOptions, earlier: TimeFormat | None
) -> str | None:
    """Return whether the day or the month comes first in written dates, if that is known."""
    orders = (_given_order(options), date_order(values), earlier and earlier.order)
    return next((order for order in orders if order in ("dmy", "mdy")), None)


def _order_of_numbers(
    values: Sequence[str], name: str, options: ReadOptions, earlier: TimeFormat | None
) -> str | None:
    """Return `ymd` or `serial` if the numbers are such dates, and otherwise None."""
    typical = median_low(numbers_in(values))
    if _given_order(options) == "serial" and typical < 10 * MAX_SERIAL:
        return "serial"
    # A count that earlier inputs began may pass through a number such as 200105.
    follows_counts = earlier is not None and not earlier.is_dated and not earlier.in_years
    if date_order(values) == "ymd":
        may_be_count = follows_counts and (
            typical < 1e6 or len(set(values)) < MIN_DATES_AMONG_COUNTS
        )
        return None if may_be_count and "date" not in name.lower() else "ymd"
    is_called_date = "date" in name.lower() or (earlier and earlier.order == "serial")
    return "serial" if is_called_date and MIN_SERIAL <= typical < MAX_SERIAL else None


def _given_order(options: ReadOptions) -> str | None:
    return options.date_order and check_choice("date order", options.date_order, DATE_ORDERS)


def _earlier_pattern(values: Sequence[str], earlier: TimeFormat) -> str | None:
    """Return the earlier input's pattern, unless these values are ISO dates and need none."""
    is_iso = any(re.match(r"\d{4}-\d\d-\d\d", value) for value in values[:1])
    return None if is_iso and not (earlier.pattern or "").startswith("%Y-") else earlier.pattern


def _given_unit(options: ReadOptions) -> str | None:
    if options.time_unit is None:
        return None
    word = options.time_unit.strip().lower()
    return UNIT_OF_WORD.get(word) or check_choice("`time_unit`", word, UNIT_NAMES)


def _format_of_numbers(numbers: list[float], name: str, earlier: TimeFormat | None) -> TimeFormat:
    """Return the format that the size of the numbers shows. Rows that do not fit it are bad."""
    typical = median_low(sorted(map(abs, numbers)))
    largest = max(map(abs, numbers))
    named_unit = re.search(r"(?i)[_ (](ms|us|ns)\)?$", name)
    if named_unit and not MIN_SURE_EPOCH <= typical < MAX_EPOCH_SECONDS:
        return TimeFormat(named_unit[1].lower(), is_unit_given=True)
    if re.fullmatch(DATE_NAME, plain_name(name)) and 10_000 <= typical < MIN_EPOCH_SECONDS:
        raise InputError(
            f"The date {typical:.0f} could be digits in some order, or a count. Say which, as in "
            "`time_format='%d%m%Y'` or `time_unit='s'`."
        )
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
    are_likely = all(number in LIKELY_YEARS for number in map(int, numbers))
    return are_likely or (has_placeholders and 2 * recent_count > len(numbers))
