import csv
import datetime
import gzip
import uuid
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from graphframes import GraphFrame

import sparklink
from sparklink import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.tables import Reader
from sparklink.io.schema import EDGES


@pytest.mark.parametrize(
    "content",
    [
        "1 2\n2 3\n3 4",
        "1\t2\n2\t3\n3\t4\n",
        "1,2\r\n2,3\r\n3,4\r\n",
        "1;2\r2;3\r3;4\r",
        "1\u00a0,2\n2,3\n3,4",
        "1|2\n2|3\n3|4",
        "   1    2\n  2\t3 \n3 4",
        "\ufeff1,2\n\n2,3\n,\n3,4\n\n",
        "# a comment, with a comma\n% another\n1 2\n# between\n2 3\n3 4",
        "\ufeffSource;Target\n1;2\n2;3\n3;4",
        "FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t4",
        "dst,src\n2,1\n3,2\n4,3",
        "# dst src\n2 1\n3 2\n4 3",
        "src,dst\n1,2\nsrc,dst\n2,3\n3,4",
        "u,v\n1,2\n2,3\n3,4",
        '"src","dst"\n"1","2"\n"2", "3"\n"3","4"',
        "Friends of the club, 2024\n\nsrc,dst\n1,2\n2,3\n3,4",
        "Friends of the club\n1 2\n2 3\n3 4",
        "Friends\n1,2\n2,3\n3,4",
        "sep=;\nfrom;to;;\n1;2;;\n2;3;;\n3;4;;",
        ",src,dst\n0,1,2\n1,2,3\n2,3,4",
        "id,user_id,friend_id\n7,1,2\n8,2,3\n9,3,4",
        "src_ip,src_port,dst_ip,dst_port\n1,80,2,80\n2,80,3,80\n3,80,4,80",
        "\ufeffsrc,dst\n1,2\n\ufeffsrc,dst\n2,3\n3,4",
        "#Nodes: #4\n#Edges: #3\n1 2\n2 3\n3 4",
        "1 2 {}\n2 3 {'colour': 'red, or blue'}\n3 4 {}",
    ],
)
def test_files_as_people_save_them_are_one_graph(rows, write, content):
    assert rows(write(content)) == [("1", "2"), ("2", "3"), ("3", "4")]


def test_ids_stay_as_typed(rows, write, tmp_path):
    pairs = [
        ("NA", "null"),
        ("725300176525598721", "725300176525598722"),
        ("007", "7"),
        ("7", "NA"),
    ]
    path = write("\n".join(" ".join(pair) for pair in pairs))
    assert rows(path) == pairs
    assert sparklink.stats(path)["nodes"] == 6
    sparklink.recommend(path, tmp_path / "out.csv", score="common_neighbors")
    assert "007,NA,1,1" in (tmp_path / "out.csv").read_text().splitlines()


def test_ids_that_look_like_column_names_are_kept(rows, write):
    pairs = [("user1", "user2"), ("user3", "user4")]
    assert rows(write("user1,user2\nuser3,user4")) == pairs
    assert rows(write("a,b\nsource,target\nb,c"))[1] == ("source", "target")
    assert rows(write("user1,user2\nana,bo")) == [("ana", "bo")]
    assert rows(write("source,target\nwalmart,target")) == [("walmart", "target")]
    assert rows(write("from_address,to_address\nana,bo")) == [("ana", "bo")]


def test_a_column_that_may_number_the_rows_is_not_guessed_to_be_an_end(rows, write, tmp_path):
    pq.write_table(pa.table({"row_id": [0], "boss": [5], "clerk": [6]}), tmp_path / "e.parquet")
    assert rows(tmp_path / "e.parquet") == [(5, 6)]
    body = "".join(f"\n{n},{n + 1},7,8" for n in range(5))
    for header in (
        "id,friend_id,since,x",
        "row,col,data,x",
        "u,v,from_date,to_date",
        "caller,callee,source_country,target_country",
    ):
        assert rows(write(header + body))[0] == ("0", "1")
    for header in ("id,boss,clerk,x", "boss,clerk,source_country,target_country"):
        with pytest.raises(InputError, match="unclear which"):
            rows(write(header + body))


def test_hashtags_are_ids_where_links_lead_to_them(rows, write):
    text = "# tags seen together\n#spark,#python\n#python,#numba\n#numba,ana"
    assert rows(write(text)) == [("#spark", "#python"), ("#python", "#numba"), ("#numba", "ana")]


def test_networkx_weights_are_read(rows, write):
    text = "a b {'year': 2020, 'weight': 0.5}\nb c {'weight': np.float64(2.0)}\nc d {}"
    assert rows(write(text)) == [("a", "b", 0.5), ("b", "c", 2.0), ("c", "d", 1.0)]


def test_names_may_hold_spaces_and_quoted_separators(rows, write):
    assert rows(write('Ana Lee,"Kim, Jo"\nBo Yu,Ana Lee')) == [
        ("Ana Lee", "Kim, Jo"),
        ("Bo Yu", "Ana Lee"),
    ]


def test_files_are_matched_by_column_name(rows, write):
    files = [write("src,dst\na,b", "one.csv"), write("dst,src\nc,b", "two.csv")]
    assert rows(files) == [("a", "b", "one"), ("b", "c", "two")]
    assert rows(files, layer_per_file=False) == [("a", "b"), ("b", "c")]


def test_repeats_and_reverses_are_one_link(write):
    counts = sparklink.stats(write("a,b\na,b\nb,a\nb,b"))
    assert (counts["nodes"], counts["links"], counts["self_loops"]) == (2, 1, 1)


def test_an_unnamed_third_column_needs_columns(rows, write):
    path = write("1 2 3\n2 3 1\n")
    with pytest.raises(InputError, match="`columns"):
        rows(path)
    assert rows(path, columns="weight,src,dst") == [("2", "3", 1.0), ("3", "1", 2.0)]
    assert rows(path, columns="src,_,dst") == [("1", "3"), ("2", "1")]


def test_a_decimal_comma(rows, write):
    assert rows(write("src;dst;weight\na;b;0,5")) == [("a", "b", 0.5)]
    assert rows(write("src dst weight\na b 0,5")) == [("a", "b", 0.5)]
    assert rows(write("a b 0,5"), columns="src,dst,weight") == [("a", "b", 0.5)]
    assert rows(write("a b 0,5"), columns="src,dst") == [("a b 0", "5")]
    with pytest.raises(InputError, match="separator or a decimal mark"):
        rows(write("a b 0,5"))
    for unclear in ("a;b;1,234", "a;b;0,5\nb;c;1.200"):
        with pytest.raises(InputError, match="thousands"):
            rows(write(f"src;dst;weight\n{unclear}"))


BAD_ROWS = {
    "c": "the dst is missing",
    "c,d,heavy,2000": "the weight 'heavy'",
    "c,d,NaN,2000": "the weight 'NaN'",
    "c,d,1,soon": "the time 'soon'",
    "c,d,1,2000,e": "it has more than 4 fields",
}


@pytest.mark.parametrize(("row", "cause"), BAD_ROWS.items())
def test_a_bad_row_is_named(rows, write, row, cause):
    with pytest.raises(InputError, match=f"edges.csv, row 4: {cause}"):
        rows(write(f"src,dst,weight,time\na,b,1,2000\n\n{row}\nb,c,1,2001"))


def test_skipped_rows_are_counted_and_saved(write, tmp_path):
    path = write("\n".join(["src,dst,weight,time", "a,b,1,2000", *BAD_ROWS, *["a,b,1,2000"] * 4]))
    graph = sparklink.ingest(path, tmp_path / "graph", skip_bad_rows=True)
    assert (graph.metadata.rows, graph.metadata.skipped_rows) == (5, 5)
    saved = csv.DictReader((tmp_path / "graph.bad-rows.csv").read_text().splitlines())
    assert [(int(row["row"]), row["text"]) for row in saved] == list(enumerate(BAD_ROWS, start=3))


def test_pieces_keep_every_row_and_its_number(run, write):
    lines = [f"{n},{n + 1}" if n != 76 else "76" for n in range(100)]
    reader = Reader(run, ReadOptions(skip_bad_rows=True), split_bytes=97)
    table = run.collect(reader.read(write("\r\n".join(lines)), EDGES))
    assert table["src"].to_pylist() == [str(n) for n in range(100) if n != 76]
    assert [bad.row for bad in reader.skipped] == [77]


@pytest.mark.parametrize("content", ["", "\n\n", "# only a comment\n", "src,dst\n"])
def test_an_empty_file_says_so(write, content):
    with pytest.raises(InputError, match=r"edges\.csv.*empty"):
        sparklink.stats(write(content))


def test_other_encodings_and_missing_files_are_named(write, tmp_path):
    with pytest.raises(InputError, match="UTF-8"):
        sparklink.stats(write("a,b\né,c".encode("latin-1")))
    with pytest.raises(InputError, match="does not exist"):
        sparklink.stats(tmp_path / "nothing.csv")


def test_konect_activity_and_year_filter(rows, write):
    assert rows(write("% sym positive\n1 2 3 1225229529", "out.x")) == [
        ("1", "2", 3.0, 1225229529.0)
    ]
    log = write(gzip.compress(b"1 2 1455385362 MT\n2 3 1255385362 RT"), "x-activity.txt.gz")
    assert rows(log, years=2016) == [("1", "2", 1455385362.0, "MT")]


def test_a_multiplex_takes_its_layer_and_node_names(rows, write, tmp_path):
    write("layerID layerLabel\n1 RT\n2 MT\n", "x_layers.txt")
    write("nodeID nodeLabel\n1 ana\n2 bo\n3 cy\n4 alone\n", "x_nodes.txt")
    path = write("1 1 2 1\n2 2 3 4\n", "x_multiplex.edges")
    assert rows(path) == rows(tmp_path) == [("ana", "bo", 1.0, "RT"), ("bo", "cy", 4.0, "MT")]
    assert sparklink.stats(path)["nodes"] == 4


def test_mpx_weights_and_actors(rows, write):
    text = "#TYPE\nmultiplex\n#EDGE ATTRIBUTES\nwork,weight,NUMERIC\n#ACTORS\nz\n"
    text += "#EDGES\na,b,work,3\nb,c,lunch"
    assert rows(write(text, "x.mpx")) == [("a", "b", 3.0, "work"), ("b", "c", 1.0, "lunch")]
    assert sparklink.stats(write(text, "x.mpx"))["nodes"] == 4


def test_parquet_dataframes_graphframes_and_tables(spark, rows, tmp_path):
    day = datetime.date(2024, 1, 31)
    table = pa.table({"Target": [2, 3], "Source": [1, 2], "date": [day, day], "note": ["x", "y"]})
    pq.write_table(table, tmp_path / "edges.parquet")
    expected = [(1, 2, 1706659200.0), (2, 3, 1706659200.0)]
    assert rows(tmp_path / "edges.parquet") == expected
    frame = spark.read.parquet(str(tmp_path / "edges.parquet"))
    frame.write.partitionBy("date").parquet(str(tmp_path / "by_day"))
    frame.createOrReplaceTempView("friends")
    assert rows(frame) == rows("table:friends") == sorted(rows(tmp_path / "by_day")) == expected
    edges = frame.selectExpr("Source AS src", "Target AS dst")
    graph = sparklink.ingest(GraphFrame(spark.range(1, 6), edges))
    assert (sparklink.stats(graph)["nodes"], graph.to_graphframe().vertices.count()) == (5, 5)


def test_a_null_id_in_parquet_is_a_bad_row(rows, tmp_path):
    pq.write_table(pa.table({"src": [1, 2], "dst": [2, None]}), tmp_path / "e.parquet")
    with pytest.raises(InputError, match="row 2: the dst is missing"):
        rows(tmp_path / "e.parquet")


SOME_UUID = uuid.UUID(int=2**127 + 1)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([SOME_UUID.bytes], pa.uuid()), str(SOME_UUID)),
        (pa.array([SOME_UUID.bytes], pa.binary(16)), str(SOME_UUID)),
        (pa.array([b"\xff\x00"]), "ff00"),
        (pa.array([b"ann"]), "ann"),
        (pa.array([Decimal(10**20 + 1)], pa.decimal128(38, 0)), str(10**20 + 1)),
        (pa.array([Decimal("7.00")], pa.decimal128(9, 2)), "7"),
        (pa.array(["ann"], pa.string_view()), "ann"),
        (pa.array([7]).dictionary_encode(), 7),
        (pa.array([7.0]), 7),
    ],
)
def test_ids_of_any_parquet_type(rows, tmp_path, column, expected):
    table = pa.table({"src": column, "dst": column})
    pq.write_table(table, tmp_path / "e.parquet")
    assert rows(tmp_path / "e.parquet") == rows(table) == [(expected, expected)]


def test_ids_that_passed_through_floats_are_restored_if_exact(rows, write):
    assert rows(write("99999,1e+05\n1.000000000000000000e+00,2")) == [
        ("99999", "100000"),
        ("1", "2"),
    ]
    assert rows(write("src,dst\n1.0,1.1\n1.1,2.0\n2,3"), columns="src,dst")[0] == ("1.0", "1.1")
    for rounded in (
        write("src,dst\n1,725300176525598720.0"),
        pa.table({"src": [1], "dst": [7e17]}),
    ):
        with pytest.raises(InputError, match="rounded"):
            rows(rounded)


def test_columns_by_name_leave_other_roles_to_the_header(rows, write):
    path = write("a,b,c,Year,count\nx,y,z,2020,3")
    assert rows(path, columns="src=c,dst=A") == [("z", "x", 3, 2020)]
    assert rows(path, columns={"src": "2", "dst": "c", "weight": "_"}) == [("y", "z", 2020)]
    for columns, cause in [("src=c,dst=d", "no column 'd'"), ("src=c,dst", "role=name")]:
        with pytest.raises(InputError, match=cause):
            rows(path, columns=columns)


def test_a_wide_dataframe_is_read_by_its_roles(spark, rows):
    others = [f"CAST(id AS string) AS note_{letter}" for letter in "cdefghij"]
    frame = spark.range(1).selectExpr(*others, "id AS payer", "id + 1 AS payee", "NULL AS gone")
    assert rows(frame) == [(0, 1)]


@pytest.mark.parametrize("row", ["#N/A,b", "a,#REF!"])
def test_a_spreadsheets_error_is_no_node(rows, write, row):
    with pytest.raises(InputError, match=r"row 3: the ... is the spreadsheet error"):
        rows(write(f"src,dst\na,b\n{row}\nb,c"))


def test_a_workbook_gives_its_links_and_its_nodes(run, tmp_path):
    book = openpyxl.Workbook()
    for name, table in {
        "Edges": [["a; b", "c; d"], ["c; d", "e; f"]],
        "Vertices": [["id", "age"], ["a; b", 30]],
    }.items():
        sheet = book.create_sheet(name)
        for row in table:
            sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    graph = sparklink.ingest(path, nodes=path)
    assert sparklink.stats(graph)["nodes"] == 3
    assert run.collect(graph.tables["attributes"]).to_pylist() == [{"id": "a; b", "age": 30}]
