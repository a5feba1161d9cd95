import gzip
import json
import os
import random
import shutil
import sys
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparklink
from sparklink import InputError
from sparklink.api import ingest as ingest_module
from tests.io.test_dblp import DUMP
from tests.processes import output_of

HEADER = "src,dst,date\n"
MONDAY = "a,b,2024-01-01\nb,c,2024-01-01\na,b,2024-01-01\n"
TUESDAY = "c,d,2024-01-02\na,b,2024-01-01\nd,e,2024-01-02\n"


def events(run, graph):
    rows = run.collect(graph.tables["edges"], graph.metadata.columns).to_pylist()
    return sorted(tuple(row.values()) for row in rows)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def append(spark, tmp_path):
    return lambda source, **more: sparklink.ingest(source, tmp_path / "graph", append=True, **more)


def test_days_appended_equal_days_read_together(run, write, append, tmp_path):
    days = [
        write(HEADER + MONDAY, "1.csv"),
        write(HEADER + TUESDAY.replace("01\n", "02\n"), "2.csv"),
    ]
    first, graph = append(days[0]), append(days[1])
    together = sparklink.ingest(days)
    assert events(run, graph) == events(run, together)
    assert "vertices" not in graph.tables and not (tmp_path / "graph/vertices").exists()
    assert sorted(row.id for row in first.vertices.collect()) == list("abcde")
    assert sparklink.stats(first) == sparklink.stats(together)
    links = [sparklink.recommend(g, score="adamic_adar").collect() for g in (graph, together)]
    assert links[0] == links[1]


def test_the_same_rows_again_change_nothing(run, write, append, tmp_path):
    sparklink.ingest(write(HEADER + MONDAY, "day-1.csv"), tmp_path / "graph")
    append(write(HEADER + TUESDAY, "day-2.csv"))
    before = contents(tmp_path / "graph")
    resaved = (HEADER + "".join(reversed(TUESDAY.splitlines(True)))).replace("\n", "\r\n")
    append([tmp_path / "day-*.csv", write(gzip.compress(resaved.encode()), "copy.csv.gz")])
    assert contents(tmp_path / "graph") == before
    write(HEADER + "e,f,2024-01-03\n", "day-3.csv")
    graph = append(tmp_path / "day-*.csv")
    assert [batch["rows"] for batch in graph.metadata.batches] == [3, 3, 1]
    assert graph.metadata.rows == 6


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        (["a,b,1 b,c,2", "a,b,1 b,c,2 c,d,2"], "a,b,1 b,c,2 c,d,2"),
        (["a,b,1 b,c,2", "b,c,2 b,c,2 c,d,3"], "a,b,1 b,c,2 b,c,2 c,d,3"),
        (["a,b,1", "a,b,2 c,d,2", "a,b,2 c,d,2"], "a,b,1 a,b,2 c,d,2"),
        (["a,b b,c", "a,b c,d", "a,b c,d d,e"], "a,b a,b b,c c,d d,e"),
    ],
    ids=["grown", "oldest day expired", "replaced daily", "without time"],
)
def test_new_versions_of_a_file_add_only_what_is_new(run, write, append, versions, expected):
    columns = "src,dst,time"[: 7 if expected[3] == " " else None]
    for text in versions:
        graph = append(write(text.replace(" ", "\n"), "today.csv"), columns=columns, header=False)
    assert " ".join(",".join(str(x)[0] for x in row) for row in events(run, graph)) == expected


def test_exports_of_all_history_add_each_event_once(run, write, append):
    days = [MONDAY, TUESDAY, "e,f,2024-01-03\n"]
    exports = [write(HEADER + "".join(days[:n]), f"export-{n}.csv") for n in (3, 2, 1)]
    append(exports[2])
    assert events(run, append(exports)) == events(run, sparklink.ingest(exports[0]))
    assert append(exports).metadata.rows == 7
    for rows, (wrong, right) in enumerate([("b,c", "b,x"), ("e,f", "e,x")], 8):
        exports[0].write_text(exports[0].read_text().replace(wrong, right))
        assert append(exports).metadata.rows == rows


def test_an_export_that_added_nothing_stays_known_when_a_day_grows(write, append):
    texts = {"1.csv": MONDAY, "2.csv": TUESDAY, "all.csv": MONDAY + TUESDAY}
    files = [write(HEADER + text, name) for name, text in texts.items()]
    append(files[:2])
    write(HEADER + TUESDAY + "x,y,2024-01-02", "2.csv")
    assert [append(files).metadata.rows for _ in range(2)] == [7, 7]


def test_many_days_keep_true_counts(write, append):
    days = [write(f"src,dst,weight,time\na,{n},2,{n}\na,a,1,{n}", f"{n}.csv") for n in range(12)]
    graph = [append(day) for day in days][-1]
    assert sparklink.stats(graph) == sparklink.stats(days)


def test_an_input_that_only_resembles_a_grown_one_is_added(write, append):
    append(write("a,b\nb,c", "log.csv"))
    append(write("a,b\nb,c\nc,d", "log.csv"))
    assert append(write("c,d\nx,y\ny,z", "other.csv")).metadata.rows == 6


def test_copies_empty_days_and_bad_rows_count_once(write, append, tmp_path):
    days = {"1": "a,b\nb,c\nd", "2": "p,q", "2-resent": "p,q", "3": "", "4": "src,dst"}
    for name, text in days.items():
        write(text, f"day-{name}.csv")
    append(tmp_path / "day-*", skip_bad_rows=True)
    write("x,y\ny,z\nz,x", "day-5.csv")
    metadata = append(tmp_path / "day-*", skip_bad_rows=True).metadata
    assert (metadata.rows, metadata.skipped_rows, metadata.layers) == (6, 1, [])
    assert len(list(tmp_path.glob("*bad-rows*"))) == 1


def test_types_and_attributes_are_joined(spark, run, write, append):
    append(spark.createDataFrame([(1, 2)], "src long, dst long"), nodes=write("id,age\n1,5\n9,6"))
    graph = append(write("src,dst\n2,x", "w.csv"), nodes=write("id,age\n9,7"))
    assert events(run, graph) == [("1", "2"), ("2", "x")]
    ages = run.collect(graph.tables["attributes"]).to_pydict()
    assert ages == {"id": ["1", "9"], "age": [5, 7]} and sparklink.stats(graph)["nodes"] == 4


def test_what_cannot_be_joined_is_refused_and_nothing_is_lost(write, append, tmp_path):
    append(write(HEADER + MONDAY))
    before = contents(tmp_path / "graph")
    for source, cause in [
        (write("a,b\nb,c", "1.csv"), "1.csv has none"),
        (write("src,dst,year\na,b,2020", "2.csv"), "in years"),
        (write(HEADER + "a,b,2024-01-05\nc", "3.csv"), "row 3"),
        (write(DUMP, "dblp.xml"), "edge tables"),
    ]:
        with pytest.raises(InputError, match=cause):
            append(source)
    assert contents(tmp_path / "graph") == before
    sparklink.recommend(tmp_path / "graph", tmp_path / "links", score="jaccard")
    with pytest.raises(InputError, match="not a stored graph"):
        sparklink.ingest(write("a,b"), tmp_path / "links", append=True)
    assert json.loads((tmp_path / "links" / "_sparklink.json").read_text())["kind"] == "table"


def day(number, timed=True):
    """Two rows, as columns."""
    ends = {"src": [f"a{number}", "b"], "dst": ["b", f"a{number + 1}"]}
    start = 1_700_000_000 + number * 86_400
    return pa.table(ends | {"time": [start, start + 60]} if timed else ends)


def save(table, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(table, path)
        return path
    lines = [table.schema.names, *(row.values() for row in table.to_pylist())]
    text = "".join(",".join(map(str, line)) + "\n" for line in lines).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def days(*numbers):
    return pa.concat_tables(map(day, numbers))


@pytest.fixture
def files_read(monkeypatch):
    """The names of the inputs that appends have parsed."""
    names, read_raw = [], ingest_module.read_raw

    def recording(run, inputs, *arguments):
        names.extend(path.name for path in inputs)
        return read_raw(run, inputs, *arguments)

    monkeypatch.setattr(ingest_module, "read_raw", recording)
    return names


def test_a_parquet_folder_under_any_of_its_names(append, tmp_path):
    folder = tmp_path / "lake"
    files = [save(day(n), folder / f"day-{n}.parquet") for n in range(3)]
    counts = [append(source).metadata.rows for source in (folder, files[1], folder / "*.parquet")]
    save(day(3), folder / "later" / "day-3.parquet")
    assert [*counts, append(folder).metadata.rows] == [6, 6, 6, 8]


@pytest.mark.parametrize(
    ("exports", "rows"),
    [
        ([(1, 2, 3), (3,), (4,)], 8),
        ([(1, 2, 3), (2, 3, 4), (3, 4, 5)], 10),
        ([(1, 2, 3), (1, 3, 4)], 8),
    ],
    ids=["history and days", "rolling", "an old day deleted"],
)
@pytest.mark.parametrize("at_once", [False, True])
def test_overlapping_exports(append, tmp_path, exports, rows, at_once):
    files = [save(days(*numbers), tmp_path / f"{n}.csv") for n, numbers in enumerate(exports)]
    graphs = [append(source) for source in ([files] if at_once else files)]
    assert graphs[-1].metadata.rows == rows


def test_a_later_export_without_one_old_row_adds_only_the_new_rows(append, tmp_path, caplog):
    append(save(days(1, 2), tmp_path / "first.csv"))
    with caplog.at_level("INFO", "sparklink"):
        graph = append(save(days(1, 2, 3)[1:], tmp_path / "second.csv"))
    assert graph.metadata.rows == 6
    assert "Added 2 rows, and passed over 3" in caplog.text and "whole days" not in caplog.text


def test_a_corrected_row_is_one_more_and_a_gzipped_copy_none(append, tmp_path):
    file = save(days(1, 2), tmp_path / "log.csv")
    append(file)
    before = file.stat()
    file.write_text(file.read_text().replace("a3", "a9"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))  # Its size is the same, too.
    assert append(file).metadata.rows == 5
    (tmp_path / "log.csv.gz").write_bytes(gzip.compress(file.read_bytes()))
    assert append(tmp_path / "log.csv.gz").metadata.rows == 5


@pytest.mark.parametrize("starts_plain", [False, True])
def test_an_untimed_folder_that_keeps_its_last_three_days(append, tmp_path, starts_plain):
    folder = tmp_path / "lake"
    for number in range(6):
        save(day(number, timed=False), folder / f"day-{number}.parquet")
        (folder / f"day-{number - 3}.parquet").unlink(missing_ok=True)
        if starts_plain and number == 2:
            sparklink.ingest(folder, tmp_path / "graph")
        elif number > 2 or not starts_plain:
            graph = append(folder)
    assert graph.metadata.rows == 12


def test_an_untimed_folder_that_was_read_whole_may_grow_but_not_change(append, tmp_path):
    folder = tmp_path / "lake"
    files = [save(day(n, timed=False), folder / f"{n}.parquet") for n in range(2)]
    sparklink.ingest(folder, tmp_path / "graph")
    save(pa.concat_tables([day(1, timed=False), day(0, timed=False)]), files[1])
    assert append(folder).metadata.rows == 6
    save(day(7, timed=False), files[1])
    with pytest.raises(InputError, match="read as one table"):
        append(folder)


def test_the_ends_of_an_event_have_an_order(write, append):
    append(write(HEADER + "a,b,2024-01-01 10:00:01", "1.csv"))
    assert append(write(HEADER + "b,a,2024-01-01 10:00:01", "2.csv")).metadata.rows == 2


def test_whole_days_that_are_passed_over_name_the_remedy(write, append, caplog):
    append(write(HEADER + MONDAY, "1.csv"))
    assert append(write(HEADER + TUESDAY, "2.csv")).metadata.rows == 5
    assert "whole days" in caplog.text and "event" in caplog.text


def test_event_ids_tell_equal_rows_apart_and_unequal_ones_together(run, write, append):
    def export(name, *rows):
        return append(write("\n".join(["src,dst,date,event", *rows]), name))

    export("1.csv", "a,b,2024-01-01,e1", "a,b,2024-01-01,e2", "m,x,2024-01-01,e3")
    graph = export(
        "2.csv",
        "a,b,2024-02-09,e2",  # Its time was corrected.
        "a,b,2024-01-01,e4",
        "m,y,2024-01-01,e3",  # A message has gained a recipient.
        "m,x,2024-01-01,e3",
    )
    rows = run.collect(graph.tables["edges"], ["event", "dst"]).to_pylist()
    assert sorted(row["event"] + row["dst"] for row in rows) == ["e1b", "e2b", "e3x", "e3y", "e4b"]
    with pytest.raises(InputError, match=r"3\.csv.*restart"):
        export("3.csv", "p,q,2024-03-01,e1", "q,r,2024-03-01,e2", "r,s,2024-03-01,e9")
    with pytest.raises(InputError, match="event"):
        append(write(HEADER + "a,b,2024-05-05", "4.csv"))


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("timed", [True, False])
def test_the_parts_of_one_spark_write_are_one_input(append, tmp_path, suffix, timed):
    def part(number, write):
        name = f"part-{number:05}-{write * 8}-0000-4000-8000-{write * 12}-c000{suffix}"
        return save(day(1, timed), tmp_path / write / name)

    append(part(0, "a"))
    part(1, "a")
    assert append(tmp_path / "a").metadata.rows == 4
    assert append([part(0, "b"), part(1, "b")]).metadata.rows == 4


def test_only_new_and_changed_files_are_read(append, tmp_path, files_read):
    files = [save(day(1), tmp_path / "lake" / f"{n}.csv") for n in range(3)]
    assert sparklink.ingest(tmp_path / "lake/*.csv", tmp_path / "graph").metadata.rows == 6
    files_read.clear()
    files[0].touch()
    save(day(2), files[1])
    save(day(3), tmp_path / "lake/3.csv")
    assert [append(tmp_path / "lake").metadata.rows for _ in range(2)] == [10, 10]
    assert files_read == ["1.csv", "3.csv"]


def test_a_file_is_read_again_for_other_years(write, append):
    file = write(HEADER + "a,b,2023-01-01\nb,c,2024-01-01")
    assert [append(file, years=years).metadata.rows for years in (2023, None)] == [1, 2]


def test_stored_parts_stay_and_only_those_of_the_same_times_are_read(append, tmp_path):
    append(save(day(1), tmp_path / "1.csv"))
    append(save(day(2), tmp_path / "2.csv"))
    first, second = sorted((tmp_path / "graph/edges").iterdir())
    stamp = second.stat().st_ino, second.stat().st_ctime_ns
    first.write_bytes(bytes(first.stat().st_size))
    assert append(save(days(2, 3), tmp_path / "3.csv")).metadata.rows == 6
    assert (second.stat().st_ino, second.stat().st_ctime_ns) == stamp
    with pytest.raises(InputError, match=first.name):
        append(save(days(1, 4), tmp_path / "4.csv"))


def test_integer_ids_stay_integers_unless_an_id_is_other_text(run, write, append, tmp_path):
    append(save(pa.table({"src": [7], "dst": [8], "time": [5]}), tmp_path / "1.parquet"))
    graph = append(write("src,dst,time\n7,8,5\n8,9,6", "2.csv"))
    assert events(run, graph) == [(7, 8, 5), (8, 9, 6)]
    graph = append(write("src,dst,time\n7,8,5\n007,8,5", "3.csv"))
    assert events(run, graph) == [("007", "8", 5), ("7", "8", 5), ("8", "9", 6)]


def test_changed_attributes_land_without_a_new_file(run, write, append):
    edges = write(HEADER + MONDAY)
    append(edges, nodes=write("id,age\na,5", "nodes.csv"))
    graph = append(edges, nodes=write("id,age\na,6", "nodes.csv"))
    assert run.collect(graph.tables["attributes"]).to_pylist() == [{"id": "a", "age": 6}]


def test_a_stored_graph_is_one_input(write, append, tmp_path):
    sparklink.ingest([write(HEADER + MONDAY, f"{n}.csv") for n in range(2)], tmp_path / "other")
    append(write(HEADER + TUESDAY))
    assert [append(tmp_path / "other").metadata.rows for _ in range(2)] == [8, 8]
    with pytest.raises(InputError, match="differ in their column time"):
        append(sparklink.ingest(write("src,dst\na,b")))


@pytest.mark.parametrize("seed", range(8))
def test_overlapping_exports_of_one_log_store_their_union(run, append, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    has_ids = seed % 2
    if seed >= 4:
        monkeypatch.setattr("sparklink.io.new_rows.ROWS_PER_FILE", 20)
    # So few values make many equal rows.
    times = sorted(1_700_000_000 + 7 * rng.randrange(12) for _ in range(80))
    log = [
        {"src": rng.randrange(3), "dst": rng.randrange(3), "weight": rng.choice([1.0, 0.1])}
        | {"time": time, "layer": rng.choice("xy")}
        | ({"event": number} if has_ids else {})
        for number, time in enumerate(times)
    ]
    files, union = [], Counter()
    for number in range(7):
        start = rng.randrange(70)
        rows = [row for row in log[start : start + rng.randrange(10, 40)] if rng.random() < 0.9]
        rng.shuffle(rows)
        union |= Counter(tuple(map(str, row.values())) for row in rows)
        suffix = rng.choice([".csv", ".csv.gz", ".parquet"])
        files.append(save(pa.Table.from_pylist(rows), tmp_path / f"{number}{suffix}"))
    files += [shutil.copy(files[0], tmp_path / f"copy-{files[0].name}"), files[1]]
    rng.shuffle(files)
    while files:
        count = rng.randint(1, 3)
        graph, files = append(files[:count], bipartite=False), files[count:]
    stored = run.collect(graph.tables["edges"], list(log[0])).to_pylist()
    assert (
        Counter(tuple(str(v) for v in (r | {"time": int(r["time"])}).values()) for r in stored)
        == union
    )
    assert graph.metadata.rows == union.total()
    assert graph.metadata.total_weight == pytest.approx(sum(float(r[2]) for r in union.elements()))


def test_appending_and_removing_start_no_jvm(tmp_path):
    for number in range(2):
        save(days(number, number + 1), tmp_path / f"timed-{number}.csv")
        save(day(1, timed=False), tmp_path / f"untimed-{number}.parquet")
    (tmp_path / "erased.csv").write_text("id\na0\n")
    program = """
import pyspark, sparklink
for name in ("timed-0.csv", "timed-1.csv", "untimed-0.parquet", "untimed-1.parquet"):
    graph = sparklink.ingest(name, name[:5], append=True)
graphs = graph, sparklink.remove("timed", nodes="erased.csv"), sparklink.ingest("timed-0.csv")
print([sparklink.stats(graph)["rows"] for graph in graphs], pyspark.SparkContext._gateway)
"""
    assert output_of(sys.executable, "-c", program, cwd=tmp_path) == "[2, 5, 4] None"
