"""Saying why a cell was refused."""

import re

from sparklink.io.input_schema import InputSchema
from sparklink.io.readers import ids
from sparklink.io.readers.numbers import THOUSANDS_OR_DECIMAL
from sparklink.io.schema import DEGREES, ID_ROLES, OTHER
from sparklink.io.times import DAY_AND_MONTH, NAMED_ZONE, NUMBER, TimeFormat


def complaint(role: str, value: object, schema: InputSchema) -> str:
    """Return why a cell was refused, as a clause for a message."""
    name = role.removeprefix(OTHER).replace("_", " ")
    if role == "weight" and schema.is_weight_guessed:
        return (
            f"the column that was taken for the weight has {value!r} (`columns='weight=_'` reads "
            "no weight, and naming it allows negative ones)"
        )
    if value is None or value == "" or value != value:
        return f"the {name} is missing"
    if role in ID_ROLES:
        if re.match(ids.SPREADSHEET_ERROR, str(value)):
            return f"the {role} is the spreadsheet error {value}"
        if "\n" in str(value):
            return f"the {role} spans several rows, as if a quote had strayed"
        return (
            f"the id {value!r} is a fraction, or was rounded as a float; export the ids again as "
            "text or integers"
        )
    if role in DEGREES:
        name, limit = DEGREES[role]
        return f"the {name} {value!r} is not a number of degrees from -{limit} to {limit}"
    if role == "time":
        return _time_complaint(str(value), schema.time or TimeFormat())
    if role == "time_of_day":
        return f"{value!r} is not a time of day"
    if role == "direction":
        return f"the type {value!r} differs from that of the first rows (see `directed`)"
    if re.match(THOUSANDS_OR_DECIMAL, str(value)):
        return f"the mark in the {name} {value!r} could be for thousands or decimals"
    bound = " of 0 or more" if role == "visits" else ""
    return f"the {name} {value!r} is not a finite number{bound}"


def _time_complaint(text: str, form: TimeFormat) -> str:
    if form.pattern:
        return f"the time {text!r} is not {form}"
    if re.search(NAMED_ZONE, text):
        return f"the time {text!r} names its zone; give an offset such as -05:00"
    if re.match(NUMBER, text) or form.in_years:
        return f"the time {text!r} does not fit the others, which are {form} (see `time_unit`)"
    if re.match(DAY_AND_MONTH, text):
        orders = "`date_order='dmy'` or `date_order='mdy'`"
        return f"the date {text!r} is ambiguous or impossible (give {orders}, or `time_format`)"
    return f"the time {text!r} is not a number or a date (see `time_format`)"
