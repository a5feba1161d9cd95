"""Finding the columns that hold an event's time, or its parts, in a table that has a header."""

import re

from sparklink.io.readers.end_names import has_id_ending
from sparklink.io.readers.samples import (
    DATE,
    TIME_OF_DAY,
    Sample,
    are_moments,
    are_numbers,
    are_years,
    mostly,
)
from sparklink.io.schema import DATE_NAME, MOMENT_NAME, PERIOD_NAME, plain_name

# A column with such a plain name is a time only if its values are dates or epoch times.
MAYBE_MOMENT = (
    r"\w*(time|timestamp|(?<!candi)date|utc)\w{0,2}|\w+ed(at|on)|sent(at|on)|since|when|created"
    r"|epoch\w*"
)
MOMENT_ENDING = r"(?i).*[_ ](at|on|ts)"
START = r"(start|begin|from|first|creat|sent|onset)\w*"
# These times are not when the event happened.
OTHER_MOMENT = r"\w*(birth|dob|expir|updat|modif|load|ingest|export)\w*|(end|to|last|until)\w*"
COUNTER = "starttime|onset|(time)?step"
HOURS_AND_MINUTES = r"([01]?\d|2[0-3])?[0-5]\d([0-5]\d)?|\d"


def time_columns(sample: Sample, free: list[int]) -> list[int]:
    """Return the columns with the best claim to be the time, or to be the parts of it."""
    moments = sample.named(free, "time") or sample.named(free, MOMENT_NAME)
    if moments and all(are_moments(sample.values(at)) for at in moments):
        return moments
    dates = sample.named(free, DATE_NAME) or _other_dates(sample, free)
    periods = sample.named(free, PERIOD_NAME)
    if sample.named(free, "month") and not sample.named(periods, "year|yr"):
        periods = []  # A day of the month is no time without its year.
    if moments:  # They are not dates themselves, so a date beside them has a claim too.
        return [*(dates or (periods if len(periods) > 1 else [])), *moments]
    counters = [at for at in sample.named(free, COUNTER) if are_numbers(sample.values(at))]
    return dates or periods or counters


def is_likely_time(sample: Sample, position: int) -> bool:
    """Return whether a column has a name like `sent_at` or `classYear`, and values to match."""
    name = sample.names[position]
    if plain_name(name).endswith("year"):
        return are_years(sample.values(position))
    is_named = re.fullmatch(MAYBE_MOMENT, plain_name(name)) or re.fullmatch(MOMENT_ENDING, name)
    return bool(is_named) and not has_id_ending(name) and are_moments(sample.values(position))


def time_parts(sample: Sample, claims: list[int], free: list[int]) -> dict[str, int]:
    """Return the roles of a time that is spread over several columns, or nothing if it is not."""
    parts = {}
    clocks = [at for at in claims if _is_time_of_day(sample, at)]
    if len(clocks) == 1 and len(claims) > 1:
        parts["time_of_day"] = clocks[0]
    dates = [at for at in claims if at not in parts.values()]
    years = sample.named(dates, "year|yr")
    months = sample.named(free, "month")
    days = sample.named(dates, "day")
    if years and months and set(dates) == {*years, *days}:
        parts |= {"time": years[0], "month": months[0]}
        return parts | {"day": days[0]} if days else parts
    if parts and len(dates) == 1 and are_moments(sample.values(dates[0])):
        return parts | {"time": dates[0]}
    return {}


def _other_dates(sample: Sample, free: list[int]) -> list[int]:
    """Return the columns of dates under less usual names. Of several, a start is preferred."""
    excluded = set(sample.named(free, f"{OTHER_MOMENT}|{PERIOD_NAME}|weight|layer"))
    dates = [
        at
        for at in free
        if at not in excluded and (mostly(sample.values(at), DATE) or is_likely_time(sample, at))
    ]
    return sample.named(dates, START)[:1] or dates


def _is_time_of_day(sample: Sample, position: int) -> bool:
    values = sample.values(position)
    if mostly(values, TIME_OF_DAY):
        return True
    are_digits = all(re.fullmatch(HOURS_AND_MINUTES, value) for value in values)
    has_hours = any(len(value) > 2 for value in values)
    return plain_name(sample.names[position]) == "time" and are_digits and has_hours
