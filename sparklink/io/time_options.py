"""Durations and cuts as users type them, in a graph's own unit of time.

A cut is the moment at which events are divided into earlier and later ones. The unit is years if
the graph's times are calendar years, and otherwise seconds (see `times.py`).
"""

import re

import numpy as np
import pyarrow as pa

from sparklink.errors import InputError
from sparklink.io.graph import GraphMetadata
from sparklink.io.times import (
    DAY,
    MIN_DATE,
    NUMBER,
    YEAR,
    TimeFormat,
    date_order,
    epoch_unit,
    parse_times,
)

MONTH_ALONE = r"\d{4}[-/]\d\d?|(\d\d?[-/]|[A-Za-z]+\.?,?[ -])\d{4}"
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
UNIT_OF_WORD = {word: unit for unit, words in SPELLINGS.items() for word in (unit, *words.split())}
DURATION = r"(?:(?P<number>\d+\.?\d*|\.\d+)[\s_-]*)?(?P<word>[a-z]*)"
# A time of day, or so many digits that they can only be epoch seconds.
EXACT_MOMENT = r"(?i):|\dT\d|\d{9}|\d ?am\b"
MICROSECOND = 1e-6
# The start of a message, which the caller ends with its own option.
PLAIN_NUMBERS = (
    "Plain numbers are read as seconds. If these are a spreadsheet's dates, read them with "
    "`date_order='serial'`. If they count days, read them with `time_unit='d'`, or else give"
)


def split_duration(text: str | float, option: str) -> tuple[float | None, str]:
    """Return the number and the key of UNITS in `30d`, `2 Weeks` or `month`.

    Either may be missing. `option` is how an error names the value.
    """
    malformed = InputError(f"{option} {text}: give a positive number with {', '.join(UNITS)}.")
    match = re.fullmatch(DURATION, str(text).strip().lower())
    if not match or not match[0]:
        raise malformed
    word = match["word"]
    if word == "m":
        raise InputError(f"{option} {text}: write min for minutes or mo for months.")
    number = float(match["number"]) if match["number"] else None
    unit = UNIT_OF_WORD.get(word) or UNIT_OF_WORD.get(word.removesuffix("s"), "")
    if number == 0 or (word and not unit):
        raise malformed
    return number, unit


def parse_duration(text: str | float, in_years: bool, option: str) -> float:
    """Return a duration in the graph's own unit of time, which a bare number is in already."""
    number, unit = split_duration(text, option)
    if not unit:
        return number or 1
    unit_length = UNITS[unit] / (YEAR if in_years else 1)
    return (number or 1) * unit_length


def parse_cut(text: str | float, metadata: GraphMetadata, option: str) -> float:
    """Return the last moment that `text` includes. A year, month or day stands for all of it."""
    text = str(text).strip()
    order = date_order([text])
    is_year = bool(re.fullmatch(r"(19|20)\d\d", text))
    has_small_times = 0 <= metadata.require_time(option) < MIN_DATE
    # The dates of the 1970s are small numbers too, but none is as small as a year.
    is_year_of_dates = is_year and int(text) < DAY <= (metadata.first_time or 0)
    times_are_counts = has_small_times and not is_year_of_dates
    is_plain_number = bool(re.match(NUMBER, text)) and (times_are_counts or not (order or is_year))

    if is_plain_number:
        moment = _parse_time(text, None)
    else:
        moment = _parse_time(f"{text}-01" if is_year else text, order)
    if metadata.in_years and not 1000 <= moment < 3000:
        raise InputError(f"{option} {text} is not a year, as the graph's times are.")
    if np.isnan(moment):
        raise InputError(f"{option} {text} is not an ISO date or epoch seconds.")
    if is_plain_number:
        return moment
    if times_are_counts and moment >= MIN_DATE:
        raise InputError(f"{option} {text} is a date, but the graph's times are small numbers.")
    if moment % DAY or re.search(EXACT_MOMENT, text):
        return moment
    if is_year:
        return _end_of(moment, "Y")
    return _end_of(moment, "M" if re.fullmatch(MONTH_ALONE, text) else "D")


def may_count_days(first: float | None, last: float | None) -> bool:
    """Return whether times that were read as seconds span under a day, and end before 1971."""
    return first is not None and last is not None and last - first < DAY and last < YEAR


def _parse_time(text: str, order: str | None) -> float:
    unit = epoch_unit(float(text)) if re.match(NUMBER, text) else "s"
    form = TimeFormat(unit, is_unit_given=True, order=order)
    return float(parse_times(pa.array([text]), form)[0])


def _end_of(moment: float, unit: str) -> float:
    """Return the last moment of the year, month or day, in NumPy's letters, that holds this one."""
    following = np.datetime64(int(moment), "s").astype(f"datetime64[{unit}]") + 1
    return float(following.astype("datetime64[s]").astype(int)) - MICROSECOND
