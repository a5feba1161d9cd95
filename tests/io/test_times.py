import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparklink
from sparklink import InputError
from sparklink.io.graph import GraphMetadata
from sparklink.io.time_options import parse_cut
from sparklink.io.times import TimeFormat, parse_times

JANUARY_31 = 1706659200


@pytest.mark.parametrize(
    "time",
    ["1706659200", "1706659200000", "2024-01-31", "2024-01-31T01:00:00+01:00", "2024/01/31",
     "31.01.2024", "01/31/2024", "20240131", "20240131000000", "45322", "31 Jan 2024",
     '"January 31, 2024"'],
)  # fmt: skip
def test_spellings_of_a_time(rows, write, time):
    assert rows(write(f"src,dst,date\na,b,{time}")) == [("a", "b", 1706659200.0)]


def test_a_date_that_reads_both_ways_needs_an_order(rows, write):
    path = write("src,dst,date\na,b,01/02/2024")
    with pytest.raises(InputError, match=r"row 2.*ambiguous.*`date_order="):
        rows(path)
    assert rows(path, date_order="dmy")[0][2] == 1706745600
    with pytest.raises(InputError, match=r"row 3.*ambiguous"):
        rows(write("src,dst,date\na,b,45322\nb,c,01/02/2024"))


def test_a_spreadsheets_day_numbers(rows, write):
    assert rows(write("src;dst;Date\na;b;45322,5"))[0][2] == 1706659200 + 12 * 3600
    counted, dated = (
        write("src,dst,time\na,b,45322"),
        write("src,dst,time\nb,c,2024-02-01", "2.csv"),
    )
    assert rows(counted)[0][2] == 45322
    with pytest.raises(InputError, match=r"2\.csv has dates.*`date_order='serial'`"):
        rows([counted, dated])
    assert [row[2] for row in rows([counted, dated], date_order="serial")] == [
        1706659200,
        1706745600,
    ]


@pytest.mark.parametrize(
    "days", [[20240131, 20240201], ["20240131", "20240201"], ["31/01/2024", "01/02/2024"]]
)
def test_date_keys_in_parquet_and_dataframes_are_dates(spark, rows, tmp_path, days):
    path, expected = tmp_path / "e.parquet", [(1, 2, 1706659200), (2, 3, 1706745600)]
    pq.write_table(pa.table({"src": [1, 2], "dst": [2, 3], "day": days}), path)
    assert rows(path) == rows(path, date_order="dmy") == expected
    assert rows(spark.read.parquet(str(path)).coalesce(1)) == expected


def test_each_time_has_its_own_offset():
    ten = ["2024-01-31T02:00:00-08:00", "2024-01-31 10:00:00", "2024-01-31 12:00 GMT+2",
           "31 Jan 2024 12:00 UTC+02:00", "31 Jan 2024 10:00", "2024-01-31 10:00:00 UTC",
           "Wed Jan 31 2024 12:00:00 GMT+0200 (Eastern European Time)", "2024-01-31T10:00Z",
           "Wed Jan 31 11:00:00 +0100 2024", "Jan 31 2024 10:00 AM"]  # fmt: skip
    for texts in (ten, ten[::-1]):
        assert set(parse_times(pa.array(texts), TimeFormat())) == {JANUARY_31 + 10 * 3600}


def test_a_named_zone_is_refused(rows, write):
    with pytest.raises(InputError, match="give an offset"):
        rows(write("src,dst,time\na,b,2024-01-31 10:00:00 EST"))


def test_every_form_of_a_time_gives_the_same_number():
    millis = JANUARY_31 * 1000 + np.random.default_rng(0).integers(10**10, size=500)
    moments = millis.astype("datetime64[ms]")
    forms = [
        (moments, "s"),
        (moments.astype(str), "s"),
        (millis * 1000, "us"),
        (millis * 10**6, "ns"),
        ((millis / 1000).astype(str), "s"),
    ]
    expected = parse_times(pa.array(millis), TimeFormat("ms")).tolist()
    for values, unit in forms:
        assert parse_times(pa.array(values), TimeFormat(unit)).tolist() == expected


def test_a_bad_row_does_not_hide_that_numbers_are_dates(rows, write):
    path = write("src,dst,day\na,b,20240131\nb,c,NULL")
    assert rows(path, out=path.with_name("graph"), skip_bad_rows=True) == [("a", "b", JANUARY_31)]


@pytest.mark.parametrize(
    "column", [{"time": [datetime.time(9)]}, {"weight": [datetime.date(2024, 1, 31)]}]
)
def test_a_column_of_another_type_is_named(rows, tmp_path, column):
    pq.write_table(pa.table({"src": [1], "dst": [2], **column}), tmp_path / "e.parquet")
    with pytest.raises(InputError, match=f"row 1: the {next(iter(column))} '"):
        rows(tmp_path / "e.parquet")


def spanning(first, last):
    return GraphMetadata(["src", "dst", "time"], True, 2, 0, 2, first_time=first, last_time=last)


@pytest.mark.parametrize(
    "text",
    [
        "2023",
        "2023-12",
        "Dec 2023",
        "12/2023",
        "2023-12-31",
        "20231231",
        "2023/12/31",
        "31 Dec 2023",
    ],
)
def test_a_cut_includes_the_whole_period_that_it_names(text):
    new_year = JANUARY_31 - 30 * 86_400
    assert new_year - 1e-3 < parse_cut(text, spanning(1e9, 2e9), "--until") < new_year


def test_a_cut_in_counted_times_is_a_count():
    assert parse_cut("2024-01-31 00:00", spanning(1e9, 2e9), "--until") == JANUARY_31
    assert parse_cut("31 Jan 2024 3 PM", spanning(1e9, 2e9), "--until") == JANUARY_31 + 15 * 3600
    assert parse_cut(1970, spanning(1e7, 3e8), "--until") == pytest.approx(365 * 86_400)
    for count in (2000, 20240131):
        assert parse_cut(count, spanning(0, 5e7), "--until") == count
    with pytest.raises(InputError, match="small numbers"):
        parse_cut("2024-01-31", spanning(45000, 45400), "--until")


def times(rows, write, cells, header="src,dst,time", **options):
    text = "\n".join([header, *(f"a,b,{cell}" for cell in cells)])
    return [row[2] for row in rows(write(text), **options)]


def test_a_placeholder_among_compact_dates_is_a_bad_row(rows, write, tmp_path):
    cells = [20240131, 20240201, "00000000"]
    with pytest.raises(InputError, match="row 4: the time '00000000'"):
        times(rows, write, cells)
    found = times(rows, write, cells, out=tmp_path / "graph", skip_bad_rows=True)
    assert found == [JANUARY_31, JANUARY_31 + 86_400]


def test_a_column_of_epoch_times_has_one_unit(rows, write):
    seconds = [63_072_000, 157_766_400]  # 1972 and 1975
    assert times(rows, write, [second * 1000 for second in seconds]) == seconds
    with pytest.raises(InputError, match="`time_unit='ms'`"):
        times(rows, write, [seconds[0] * 1000])
    assert times(rows, write, [seconds[0] * 1000], time_unit="milliseconds") == seconds[:1]
    for stray in (JANUARY_31 * 1000, 2024):
        with pytest.raises(InputError, match=r"row 4.*does not fit.*`time_unit`"):
            times(rows, write, [JANUARY_31, JANUARY_31, stray])


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("date,time", "2024-01-31,0930"),
        ("date,time", "20240131,930"),
        ("Time,Date", "9:30 AM,31/01/2024"),
        ("year,month,day,time", "2024,1,31,09:30:00"),
    ],
)
def test_a_time_spread_over_columns_is_joined(rows, write, header, cells):
    assert times(rows, write, [cells], f"src,dst,{header}") == [JANUARY_31 + 9.5 * 3600]


def test_a_small_time_beside_a_date_is_asked_about(rows, write):
    with pytest.raises(InputError, match="'date' and 'time' could each be the time"):
        times(rows, write, ["2024-01-31,75"], "src,dst,date,time")


@pytest.mark.parametrize("name", ["day", "time"])
def test_a_counter_does_not_turn_into_years(write, tmp_path, name):
    for day in (999, 1000):
        path = write(f"src,dst,{name}\na,b,{day}", f"{day}.csv")
        graph = sparklink.ingest(path, tmp_path / "graph", append=True)
    for found in (graph, sparklink.ingest([tmp_path / "999.csv", path])):
        assert (found.metadata.in_years, found.metadata.last_time) == (False, 1000)


def test_a_placeholder_does_not_turn_years_into_seconds(rows, write):
    with pytest.raises(InputError, match=r"row 4: the time '0'.*years"):
        times(rows, write, [2019, 2020, 0])


def test_a_given_unit_or_pattern_is_followed_and_kept_for_appends(rows, write, tmp_path):
    assert times(rows, write, [19753], time_unit="days") == [JANUARY_31]
    out = {"out": tmp_path / "graph", "append": True}
    assert times(rows, write, ["310124"], time_format="%d%m%y", **out) == [JANUARY_31]
    assert times(rows, write, ["010224"], **out) == [JANUARY_31, JANUARY_31 + 86_400]


@pytest.mark.parametrize("cell", ["2024-13-01", "09:30:00.123456", "14/13/2024", "01/14/2024"])
def test_no_date_is_completed_or_reordered(rows, write, cell):
    with pytest.raises(InputError, match="row 3"):
        times(rows, write, ["13/01/2024", cell, "2024-01-31"])


def test_a_count_that_passes_through_a_date_stays_a_count(rows, write, tmp_path):
    out = {"out": tmp_path / "graph", "append": True}
    times(rows, write, [0, 86_000], **out)
    assert times(rows, write, [200105], **out) == [0, 86_000, 200105]
    assert times(rows, write, range(1000, 3500))[-1] == 3499


def test_a_given_unit_yields_to_later_epoch_times_in_another(rows, write, tmp_path):
    out = {"out": tmp_path / "graph", "append": True}
    times(rows, write, [JANUARY_31 * 1000], time_unit="ms", **out)
    assert times(rows, write, [JANUARY_31], **out) == [JANUARY_31]
    with pytest.raises(InputError, match="small numbers"):
        times(rows, write, [5000], **out)


def test_nanoseconds_are_cut_alike_in_every_notation():
    nanos = JANUARY_31 * 10**9 + np.random.default_rng(0).integers(10**15, size=500)
    expected = (nanos // 1000 / 1e6).tolist()
    moments = nanos.astype("datetime64[ns]")
    decimals = [f"{n // 10**9}.{n % 10**9:09}" for n in nanos]
    forms = [(nanos, "ns"), (nanos.astype(str), "ns"), (moments, "s"), (moments.astype(str), "s")]
    for values, unit in [*forms, (decimals, "s")]:
        assert parse_times(pa.array(values), TimeFormat(unit)).tolist() == expected


@pytest.mark.parametrize("cell", ["24-01-31", "240131", "31012024"])
def test_digits_in_an_unknown_order_are_asked_about(rows, write, cell):
    with pytest.raises(InputError, match="`time_format"):
        times(rows, write, [cell], "src,dst,date")


def test_a_unit_in_the_name_is_believed(rows, write):
    assert times(rows, write, [2000, 2010], "src,dst,timestamp_ms") == [2, 2.01]
