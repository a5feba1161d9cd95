"""Reading times as numbers: calendar years stay as they are, and all else becomes seconds.

Dates become UTC epoch seconds. A column has one `TimeFormat`, which `readers/time_formats.py`
settles from its first rows.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.errors import InputError

NUMBER = r"^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$"
DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b"
COMPACT_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])((0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){0,2})?)?"
# A time that names its zone is refused, since IST, for one, is India's, Ireland's and Israel's.
NAMED_ZONE = r":\d\d(?:\.\d+)?\s*(?:[AP]M\s*)?(?!UTC|GMT|[AP]M)[A-Z]{3,5}\b(?! \d\d?\b)"
# A lenient parser would complete or reorder these: a time of day alone, the year 0 and month 13.
NO_DATE = r"(?i)\d\d?:[\d:.]+ ?(?:[ap]m)?(?:z|[+-][\d:]+)?$|0000|\d{4}[-/.](?:00|1[3-9]|[2-9]\d)"
SERIAL_EPOCH = 25_569  # the serial date of 1970-01-01
DATE_ORDERS = ("dmy", "mdy", "serial")
DAY = 86_400
YEAR = 365.25 * DAY
MIN_DATE = 10 * YEAR  # Smaller numbers count from the start of a recording, not from 1970.
MIN_YEAR, MAX_YEAR = 1000, 2999
# As seconds this is in the year 2128, and as milliseconds in February 1970. So each unit of epoch
# time has a range of its own, which ends at this many of it and starts at a thousandth of that.
MAX_EPOCH_SECONDS = 5e9
MIN_EPOCH_SECONDS = 1e8  # Among dates, a smaller number is a year, a count or a placeholder.
MAX_SECONDS = 2.5e11  # about the end of the year 9999
PER_SECOND = {"ms": 1e3, "us": 1e6, "ns": 1e9}
SECONDS_PER = {"s": 1, "min": 60, "h": 3600, "d": DAY, "w": 7 * DAY, "step": 1, "year": 1}
UNIT_NAMES = {
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
    "min": "minutes",
    "h": "hours",
    "d": "days",
    "w": "weeks",
    "year": "years",
    "step": "steps",
}


@dataclass(frozen=True)
class TimeFormat:
    """How a column's times are read.

    Attributes:
        unit: What its numbers count, as a key of UNIT_NAMES.
        is_unit_given: Whether the user named the unit. If not, a number must fit it to be read.
        is_dated: Whether its first rows are dates or epoch times, and not counts from some start.
        order: `dmy` or `mdy` for 01/02/2016, `ymd` if a number such as 20160131 is a date, or
            `serial` if a number is a spreadsheet's count of days.
        pattern: The user's `strptime` pattern, which every time must then follow.
        rounds_nanoseconds: Whether a number of nanoseconds is rounded as a float, as it was for
            graphs of format 1. Otherwise it is cut to microseconds, as every other notation is.
    """

    unit: str = "s"
    is_unit_given: bool = False
    is_dated: bool = False
    order: str | None = None
    pattern: str | None = None
    rounds_nanoseconds: bool = False

    @property
    def in_years(self) -> bool:
        return self.unit == "year"

    def __str__(self) -> str:
        if self.pattern:
            return f"written as {self.pattern}"
        if self.order == "serial":
            return "a spreadsheet's dates"
        if self.order:
            return f"dates in the order {self.order}"
        if self.is_dated:
            return f"dates or epoch {UNIT_NAMES[self.unit]}"
        if self.unit == "s" and not self.is_unit_given:
            return "plain numbers, taken as seconds"
        return UNIT_NAMES[self.unit]


def date_order(sample: Iterable[str]) -> str | None:
    """Return the order `ymd`, `dmy` or `mdy` if a sample of a column proves it, or else None."""
    values = list(sample)
    numbers = [value for value in values if re.match(NUMBER, value)]
    compact = [number for number in numbers if re.fullmatch(rf"{COMPACT_DATE}(\.0)?", number)]
    if 2 * len(compact) > len(numbers):
        return "ymd"
    for value in values:
        found = re.match(DAY_AND_MONTH, value)
        may_start_with_year = re.match(r"\d\d-\d\d-([012]\d|3[01])\b", value)
        if (
            found
            and not may_start_with_year
            and min(map(int, found.groups())) <= 12 < max(map(int, found.groups())) <= 31
        ):
            return "dmy" if int(found[1]) > 12 else "mdy"
    return None


def epoch_unit(number: float) -> str:
    """Return the unit in which an epoch time of this size lies before the year 2128."""
    units = {"s": 1.0} | PER_SECOND
    return next(
        (unit for unit, per in units.items() if abs(number) < MAX_EPOCH_SECONDS * per), "ns"
    )


def parse_times(column: pa.Array, form: TimeFormat) -> Array:
    """Return a column of timestamps, numbers or text as times.

    NaN marks what cannot be read, what does not fit the column's unit, and dates whose day and
    month could be either way round.
    """
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        micros = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        return micros.to_numpy(zero_copy_only=False) / 1e6
    if form.pattern:
        return _parse_by_pattern(column.cast(pa.string()), form.pattern)
    if form.unit == "ns" and not form.rounds_nanoseconds:
        with suppress(pa.ArrowInvalid):  # A float would lose their last digits.
            micros = pc.divide(column.cast(pa.int64()), 1000)
            return parse_times(micros, replace(form, unit="us"))
    if form.order == "ymd":
        column = _with_dashes(column.cast(pa.string()))
    elif not pa.types.is_string(column.type):
        return _from_numbers(column.cast(pa.float64(), safe=False), form)
    elif pc.all(pc.ascii_is_decimal(column)).as_py():
        return _from_numbers(column.cast(pa.float64()), form)
    if not form.in_years and (iso_times := _parse_uniform_iso(column)) is not None:
        return iso_times
    column = pc.replace_substring_regex(column, r"^(\d+),(\d{1,2}|\d{4,})$", r"\1.\2")
    if not form.rounds_nanoseconds and form.unit == "s":
        column = pc.replace_substring_regex(column, r"^(\d{10}\.\d{6})\d{3}$", r"\1")
    is_number = pc.match_substring_regex(column, NUMBER)
    times = _from_numbers(pc.if_else(is_number, column, None).cast(pa.float64()), form)
    written = np.flatnonzero(~is_number.fill_null(True).to_numpy(zero_copy_only=False))
    if len(written) and not form.in_years:
        dates = column.take(written).dictionary_encode()
        times[written] = _parse_dates(dates.dictionary, form.order)[dates.indices.to_numpy()]
    return times


def parse_times_of_day(column: pa.Array) -> Array:
    """Return times such as 9:30:00 PM, 0930 or 093000 as seconds after midnight, or as NaN."""
    text = column.cast(pa.string())
    are_digits = pc.ascii_is_decimal(text)
    has_seconds = (pc.max(pc.binary_length(text.filter(are_digits))).as_py() or 0) > len("0930")
    digits = pc.utf8_rpad(pc.utf8_lpad(text, 6 if has_seconds else 4, "0"), 6, "0")
    text = pc.if_else(are_digits, digits, text)
    text = pc.replace_substring_regex(text, r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3")
    text = pc.if_else(pc.match_substring(text, ":"), text, None)
    return parse_times(pc.binary_join_element_wise("1970-01-01", text, " "), TimeFormat())


def _with_dashes(text: pa.Array) -> pa.Array:
    """Return the text with compact dates, such as 20240131 or 202401, in ISO 8601."""
    text = pc.replace_substring_regex(text, r"^(\d{4})(\d\d)(\.0)?$", r"\1-\2-01")
    with_zeros = pc.replace_substring_regex(text, r"^(\d{8}(?:\d\d){0,3})(?:\.0)?$", r"\1 000000")
    fields = r"^(\d{4})(\d\d)(\d\d) ?(\d\d) ?(\d\d) ?(\d\d)[ 0]*$"
    return pc.replace_substring_regex(with_zeros, fields, r"\1-\2-\3T\4:\5:\6")


def _from_numbers(column: pa.Array, form: TimeFormat) -> Array:
    """Return the numbers as times, with NaN for those that do not fit the format.

    A finer unit becomes seconds in one last division, as a date does. So a moment rounds alike in
    every notation, and appending finds repeated rows equal.
    """
    numbers: Array = column.to_numpy(zero_copy_only=False)
    if form.order == "serial":
        times = np.round((numbers - SERIAL_EPOCH) * DAY)
    elif form.unit == "ns":
        times = np.round(numbers / 1000) / PER_SECOND["us"]
    elif form.unit in PER_SECOND:
        times = numbers / PER_SECOND[form.unit]
    else:
        times = numbers * SECONDS_PER[form.unit]
    times[~_fits(times, form)] = np.nan
    return times


def _fits(times: Array, form: TimeFormat) -> Array:
    """Return whether each converted number is a likely time for a column of this format."""
    size = np.abs(times)
    if form.order == "ymd":  # Every date was rewritten, so these numbers are not dates.
        return np.zeros(len(times), bool)
    if form.in_years and not form.is_unit_given:
        return (times >= MIN_YEAR) & (times < MAX_YEAR + 1)
    if form.is_unit_given or form.order == "serial":
        return size < MAX_SECONDS
    if form.unit in PER_SECOND:
        return (size >= MAX_EPOCH_SECONDS / 1000) & (size < MAX_EPOCH_SECONDS)
    # Data sets such as KONECT's give 0 to an event from before their records began.
    is_too_small = form.is_dated & (size < MIN_EPOCH_SECONDS) & (size > 0)
    return (size < MAX_EPOCH_SECONDS) & ~is_too_small


def _parse_uniform_iso(text: pa.Array) -> Array | None:
    """Return the epoch seconds of a column that is wholly ISO 8601, or else None.

    Arrow reads those many times faster than pandas does. Either all have an offset, or none.
    """
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            text[:1].cast(pa.timestamp("ns", zone))  # A cast that fails is slow on many rows.
            return parse_times(text.cast(pa.timestamp("ns", zone)), TimeFormat())
    return None


def _parse_by_pattern(text: pa.Array, pattern: str) -> Array:
    import pandas as pd  # Slow to import, and only dates need it.

    try:
        dates = pd.to_datetime(text.to_pandas(), format=pattern, utc=True, errors="coerce")
    except (ValueError, re.error) as error:
        raise InputError(f"`time_format` {pattern!r} is not a strptime pattern: {error}") from None
    return _epoch_seconds(dates.dt.tz_localize(None).to_numpy("datetime64[us]"))


def _epoch_seconds(micros: Array) -> Array:
    return np.where(np.isnat(micros), np.nan, micros.astype(np.int64) / 1e6)


def _parse_dates(texts: pa.Array, order: str | None) -> Array:
    """Return written dates as epoch seconds, trying ISO 8601 first and then any other format.

    A date is NaN if it has no year, names its zone, or has an ambiguous or impossible month.
    """
    import pandas as pd  # Slow to import, and only dates need it.

    # pandas takes GMT+2 for two hours behind, as POSIX does and people do not.
    offset_alone = r"(?:GMT|UTC)([+-][\d:]+)(?:\s*\(.*\)$)?"
    text = pc.replace_substring_regex(texts, offset_alone, r"\1").to_pandas()
    parts = text.str.extract(DAY_AND_MONTH).astype(float)
    known = order in ("dmy", "mdy")
    month = parts[1 if order == "dmy" else 0] if known else parts.min(axis=1)
    # Without a known order, 13/01 and 01/14 could otherwise both be read in one column.
    is_ambiguous = parts[0].notna() & (parts[0] != parts[1]) & (not known)
    has_year = text.str.contains(r"\d{4}|\d[./ -]\w+[./ -]\d\d") & ~text.str.match(NO_DATE)
    text = text.where(has_year & ~is_ambiguous & ~(month > 12) & ~text.str.contains(NAMED_ZONE))
    seconds = np.full(len(text), np.nan)
    # In one call, pandas would give a time without an offset that of the row before it.
    offset = text.str.contains(r"\d[T ]\d.*[Z+-]", na=False).to_numpy()
    day_first = parts[0].notna().to_numpy() & (order == "dmy")
    attempts = [("ISO8601", rows, False) for rows in (offset, ~offset)]
    attempts += [("mixed", day_first == first, first) for first in (True, False)]
    for form, rows, first in attempts:
        rows = rows & np.isnan(seconds)
        dates = pd.to_datetime(text[rows], format=form, dayfirst=first, utc=True, errors="coerce")
        seconds[rows] = _epoch_seconds(dates.dt.tz_localize(None).to_numpy("datetime64[us]"))
    return seconds


def check_one_unit(spans: Sequence[tuple[str, Sequence[float]]]) -> None:
    """Refuse inputs of which one has dates, and another has small numbers.

    The latter would pass for moments of early 1970. `spans` has each input's name, with its first
    and last time. A long recording that counts seconds from 0 has inputs in between, and passes.
    """
    last_times = {name: span[1] for name, span in spans if span}
    counted = [name for name, last in last_times.items() if 0 <= last < YEAR]
    dated = [name for name, span in spans if span and span[0] >= MIN_DATE]
    has_between = any(span[0] < MIN_DATE and span[1] >= YEAR for _, span in spans if span)
    if counted and dated and not has_between:
        raise InputError(
            f"{dated[0]} has dates, but the times of {counted[0]} are small numbers. Say what they "
            "count with `time_unit` or, if they are a spreadsheet's dates, `date_order='serial'`."
        )


def show_time(moment: float, in_years: bool, is_dated: bool = False) -> str:
    """Return a time for people to read: a year or small number as such, or else a UTC date.

    With `is_dated`, a small number is a date near 1970.
    """
    if in_years or (abs(moment) < MIN_DATE and not is_dated):
        return f"{moment:.0f}"
    return datetime.fromtimestamp(int(moment), UTC).strftime("%Y-%m-%d %H:%M:%S")
