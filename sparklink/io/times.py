"""Times as numbers: calendar years as they are, everything else as UTC epoch seconds."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.errors import InputError
from sparklink.runtime.jit import Array

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b"
COMPACT_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
DAY = 86_400
YEAR = 365.25 * DAY
UNITS = {"s": 1, "min": 60, "h": 3600, "d": DAY, "w": 7 * DAY, "mo": YEAR / 12, "y": YEAR}
SPELLINGS = {
    "s": "sec second",
    "min": "minute",
    "h": "hr hour hourly",
    "d": "day daily",
    "w": "wk week weekly",
    "mo": "mon mth month monthly",
    "y": "yr year yearly annual",
}
# Epoch seconds stay below this until the year 5138, so larger numbers are in a finer unit.
LARGEST_SECONDS = 1e11
PLAIN_NUMBERS = (
    "Plain numbers are read as seconds. If these count days or steps, as a spreadsheet's dates "
    "do, give"
)


def date_order(sample: Iterable[str]) -> str | None:
    """`dmy`, `mdy` or `ymd` (as in 20160131) if the sample proves it."""
    values = list(sample)
    if values and all(re.fullmatch(COMPACT_DATE, value) for value in values):
        return "ymd"
    for value in values:
        if (found := re.match(DAY_AND_MONTH, value)) and max(map(int, found.groups())) > 12:
            return "dmy" if int(found[1]) > 12 else "mdy"
    return None


def parse_times(column: pa.Array, order: str | None) -> Array:
    """NaN marks what cannot be read, and dates whose day and month could be either way round."""
    if pa.types.is_temporal(column.type):
        micros = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        return micros.to_numpy(zero_copy_only=False) / 1e6
    if order == "ymd" or not pa.types.is_string(column.type):
        if order != "ymd":
            return _in_seconds(column.cast(pa.float64(), safe=False))
        column = pc.replace_substring_regex(column.cast(pa.string()), r"^(....)(..)", r"\1-\2-")
    numeric = pc.match_substring_regex(column, NUMBER)
    times = _in_seconds(pc.if_else(numeric, column, None).cast(pa.float64()))
    written = np.flatnonzero(~numeric.fill_null(True).to_numpy(zero_copy_only=False))
    if len(written):
        dates = column.take(written).dictionary_encode()
        times[written] = _parse_dates(dates.dictionary, order)[dates.indices.to_numpy()]
    return times


def _in_seconds(numbers: pa.Array) -> Array:
    times: Array = numbers.to_numpy(zero_copy_only=False, writable=True)
    for _finer_unit in ("milli", "micro", "nano"):
        times[np.abs(times) >= LARGEST_SECONDS] /= 1000
    return times


def _parse_dates(texts: pa.Array, order: str | None) -> Array:
    import pandas as pd  # Slow to import, and only dates need it.

    text = texts.to_pandas()
    parts = text.str.extract(DAY_AND_MONTH).astype(float)
    month = parts[1 if order == "dmy" else 0] if order else parts.min(axis=1)
    either_way = (parts.max(axis=1) <= 12) & (parts[0] != parts[1]) & (order is None)
    has_year = text.str.contains(r"\d{4}|\d[./ -]\w+[./ -]\d\d")
    text = text.where(has_year & ~either_way & ~(month > 12))
    dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    for day_first in (True, False):
        rest = dates.isna() & ((parts[0].notna() & (order == "dmy")) == day_first)
        dates[rest] = pd.to_datetime(
            text[rest], format="mixed", dayfirst=day_first, utc=True, errors="coerce"
        )
    return np.asarray((dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds())


def split_duration(text: str | float, option: str) -> tuple[float | None, str]:
    """The number and the key of UNITS in `30d`, `2 Weeks` or `month`. Either may be missing."""
    found = re.fullmatch(r"(?:(\d+\.?\d*|\.\d+)[\s_-]*)?([a-z]*)", str(text).strip().lower())
    if found and found[2] == "m":
        raise InputError(f"{option} {text}: write min for minutes or mo for months.")
    units = {word: unit for unit, words in SPELLINGS.items() for word in (unit, *words.split())}
    unit = found and units.get(found[2], units.get(found[2].removesuffix("s")))
    if not found or not (unit if found[2] else found[1]) or not float(found[1] or 1):
        raise InputError(f"{option} {text}: give a positive number with {', '.join(UNITS)}.")
    return float(found[1]) if found[1] else None, unit or ""


def parse_duration(text: str | float, in_years: bool, option: str) -> float:
    """`30d`, `1 year` and the like, or a bare number, in the graph's own unit of time."""
    number, unit = split_duration(text, option)
    return (number or 1) * (UNITS[unit] / (YEAR if in_years else 1) if unit else 1)


def parse_cut(text: str | float, in_years: bool, option: str) -> float:
    """The last moment that `text` includes: a year, month or day stands for its whole length."""
    text = str(text).strip()
    if not in_years and re.fullmatch(r"(19|20)\d\d(-\d\d){0,2}", text):
        try:
            return float((np.datetime64(text) + 1).astype("datetime64[s]").astype(int)) - 1e-3
        except ValueError:
            raise InputError(f"{option} {text} is not a date.") from None
    moment = float(parse_times(pa.array([text]), date_order([text]))[0])
    if np.isnan(moment) or (in_years and not 1000 <= moment < 3000):
        wanted = "a year, as the graph's times are" if in_years else "an ISO date or epoch seconds"
        raise InputError(f"{option} {text} is not {wanted}.")
    return moment


def may_count_days(first: float | None, last: float | None) -> bool:
    """Whether times that were read as seconds span under a day, and end before 1971."""
    return first is not None and last is not None and last - first < DAY and last < YEAR


def show_time(moment: float, in_years: bool) -> str:
    # Small numbers count from the start of a recording, not from 1970.
    if in_years or abs(moment) < 10 * YEAR:
        return f"{moment:.0f}"
    return datetime.fromtimestamp(int(moment), UTC).strftime("%Y-%m-%d %H:%M:%S")
