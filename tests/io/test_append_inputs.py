"""Appends that must recognise what an earlier ingest read, however that one grouped its files."""

import json
import shutil

import pyarrow as pa
import pytest

import sparklink
from sparklink import InputError
from tests.io.test_append import contents, day, save


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def put(tmp_path):
    """A function that saves the untimed rows of some days, two for each."""
    return lambda name, *numbers: save(
        pa.concat_tables(day(number, timed=False) for number in numbers), tmp_path / name
    )


def append(source, **options):
    return sparklink.ingest(source, "g", append=True, **options).metadata.rows


def ingest(source, format=2, **options):
    """Store a graph without `append`, in format 1 by taking out what format 2 adds."""
    folder = sparklink.ingest(source, "g", **options).stored.folder.local
    if format == 1:
        manifest = json.loads((folder / "_sparklink.json").read_text())
        del manifest["parts"], manifest["crc32"]
        for name in ("schema", "input_files", "time_unit", "bipartite", "has_id_at_both_ends"):
            del manifest["facts"][name]
        (folder / "_sparklink.json").write_text(json.dumps(manifest | {"format": 1}))


@pytest.mark.parametrize("format", [1, 2])
@pytest.mark.parametrize(
    "pattern",
    [
        "part-0000{n}-{uuid}-c000.csv",
        "layer={n}/part-00000-{uuid}-c000.parquet",
        "part-0000{n}.csv",
    ],
)
def test_a_write_that_was_ingested_is_known_again(put, pattern, format):
    def rewrite(digit, *last):
        shutil.rmtree("t", ignore_errors=True)
        uuid = f"{digit * 8}-0000-4000-8000-{digit * 12}"
        put("t/" + pattern.format(n=0, uuid=uuid), 0)
        put("t/" + pattern.format(n=1, uuid=uuid), *last)

    rewrite("a", 1)
    ingest("t", format)
    assert append("t") == 4
    rewrite("b", 1)
    assert append("t") == append(shutil.copytree("t", "u")) == 4
    sparklink.remove("g", nodes=["a0"])
    rewrite("c", 1, 2)
    assert append("t") == 5


@pytest.mark.parametrize("format", [1, 2])
def test_a_copy_of_a_parquet_folder_adds_nothing_and_may_grow(put, format):
    put("t/a.parquet", 0), put("t/b.parquet", 1)
    ingest("t", format)
    assert append(shutil.copytree("t", "u")) == 4
    put("u/b.parquet", 1, 2), put("u/c.parquet", 3)
    assert append("u") == 8


def test_one_file_of_a_parquet_folder_may_be_copied_or_grow(put):
    first = put("t/a.parquet", 0)
    put("t/b.parquet", 1)
    ingest("t")
    assert append(shutil.copy(first, "t/copy.parquet")) == 4
    assert append(put("t/b.parquet", 1, 2)) == append("t") == 6
    first.unlink(), first.with_name("copy.parquet").unlink()
    with pytest.raises(InputError, match="read as one table"):
        append(put("t/b.parquet", 1, 2, 3))


def test_the_same_file_in_another_partition_is_no_copy(put):
    put("t/layer=x/a.parquet", 0), put("t/layer=x/b.parquet", 1)
    ingest("t")
    shutil.copytree("t/layer=x", "t/layer=y")
    assert append("t") == 8


def test_overlapping_years_of_one_file_count_once(write):
    file = write("src,dst,year\na,b,2001\nb,c,2002\nc,d,2003\nd,e,2004\nd,e,2004")
    years = ["2001-2002", "2002-2003", 2002, 2004, "2003-", None]
    assert [append(file, years=some) for some in years] == [2, 3, 3, 5, 5, 5]


def test_a_copy_that_was_passed_over_may_grow(put, tmp_path):
    append(put("a.csv", 0))
    index = contents(tmp_path / "g/index")
    assert append(put("b.csv", 0)) == 2
    sparklink.stats("g")
    assert contents(tmp_path / "g/index") == index
    assert append(put("b.csv", 0, 1)) == 4


def test_one_corrected_event_is_no_restart(write):
    def export(rows):
        return append(write("src,dst,event\n" + rows.replace(" ", "\n")))

    export("1,2,10")
    assert export("1,3,10 5,6,11 7,8,12") == 3
    for restarted in ("4,5,10 6,7,11", "4,5,12 6,7,13", "4,5,11 6,7,12 1,9,13 2,9,14 3,9,15"):
        with pytest.raises(InputError, match="restart"):
            export(restarted)


def test_files_that_were_layers_are_followed_by_layers(put):
    ingest([put("follows.csv", 0), put("likes.csv", 1)])
    assert append(put("blocks.csv", 0)) == 6
    put("mutes/a.parquet", 2)
    assert append("mutes") == 8
    put("mutes/b.parquet", 3)
    graph = sparklink.ingest(["mutes", put("likes.csv", 1, 2)], "g", append=True)
    assert graph.metadata.layers == ["blocks", "follows", "likes", "mutes"]
    assert graph.metadata.rows == 12
    for unnamed in (day(5, timed=False), put("t/part-00000.csv", 5)):
        with pytest.raises(InputError, match="layer column"):
            append(unnamed)


def test_format_1_remembers_the_options_of_its_first_append(write):
    ingest(write("ann,bob\nbob,cy", "a.csv"), format=1, header=False)
    assert append(write("dan,eve\nfay,gus", "b.csv"), header=False) == 4
    assert append(write("hal,ian\njo,kim", "c.csv")) == 6


def test_a_feed_of_format_1_keeps_its_one_side_and_its_columns(write):
    def export(number):
        return write(f"user,item,rating\n{number},1,5", f"{number}.csv")

    ingest(export(1), format=1, columns="src,dst,_", bipartite=False)
    assert [append(export(number)) for number in (2, 3)] == [2, 3]
    assert sparklink.stats("g")["nodes"] == 3
