import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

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
    with pytest.raises(InputError, match=r"row 2.*ambiguous.*`date_order`"):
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
