"""Files as people keep them are read right, or asked about with advice that reads them right."""

import ast
import gzip
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sparklink
from sparklink import InputError
from sparklink.io.readers.tables import Reader
from sparklink.io.schema import EDGES

CASES = Path(__file__).parents[1] / "cases"
# The nodes, the links and any other counts of each file.
READ = {
    "two_line_cell.csv": (3, 2, {}),
    "key_column.csv": (4, 4, {"first_time": "2024-01-01 00:00:00"}),
    "spells.csv": (4, 4, {}),
    "triples_scored.tsv": (5, 6, {"layer_names": ["binds", "inhibits"], "total_weight": 3}),
    "word_header.csv": (7, 6, {"bipartite": True}),
    "neo4j_property.csv": (8, 6, {"bipartite": True}),
    "neo4j_simple.csv": (4, 3, {"layers": 2, "bipartite": False}),
    "gephi_kind.csv": (3, 3, {"directed": True, "layer_names": ["Mention", "Retweet"]}),
    "creation_date.csv": (7, 6, {"last_time": "2010-04-06 01:46:40", "bipartite": False}),
    "nx_comma.csv": (3, 2, {"total_weight": 7}),
    "float_ids.csv": (4, 3, {}),
    "user_item.csv": (7, 6, {"bipartite": True, "total_weight": 19.5}),
    "jodie.csv": (6, 6, {"bipartite": True, "last_time": "160"}),
    "bipartite.konect": (5, 4, {"bipartite": True, "self_loops": 0}),
}
ASKED = {
    "hash_ids.csv": (4, 4, {}),
    "dyads.csv": (4, 3, {}),
    "matrix_pandas.csv": (6, 7, {}),
    "matrix_r.csv": (4, 3, {}),
    "matrix_gephi.csv": (4, 3, {}),
    "friend_lists.txt": (6, 5, {}),
    "triples_numeric.txt": (6, 5, {"layer_names": ["_kind_of", "_part_of"]}),
    "multilayer.edges": (4, 4, {"layers": 2, "total_weight": 11}),
}


def advice(source, match=None, **options):
    """Return the first option that the refusal of the source gives with a value."""
    with pytest.raises(InputError, match=match) as refusal:
        sparklink.stats(source, **options)
    name, value = re.search(r"`(\w+)=([^`]+)`", str(refusal.value)).groups()
    return {name: ast.literal_eval(value)}


def check(counts, nodes, links, others):
    expected = {"nodes": nodes, "links": links, **others}
    assert {name: counts[name] for name in expected} == expected


@pytest.mark.parametrize("name", READ)
def test_a_file_that_is_sure_needs_no_options(name):
    check(sparklink.stats(CASES / name), *READ[name])


@pytest.mark.parametrize("name", ASKED)
def test_the_advice_for_a_doubtful_file_reads_it_right(name):
    check(sparklink.stats(CASES / name, **advice(CASES / name)), *ASKED[name])


@pytest.mark.parametrize(
    ("name", "cause"), [("gephi_nodes.csv", "table of nodes"), ("rounded_ids.csv", "rounded")]
)
def test_a_file_that_holds_no_graph_says_why(name, cause):
    with pytest.raises(InputError, match=cause):
        sparklink.stats(CASES / name)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("transaction_id,payer,payee", "{n},{a},{b}"),
        ("sent_at,caller,callee", "2024-01-1{n},{a},{b}"),
        ("user_id,friend_id,source", "{a},{b},web"),
        ("id,user_id,friend_id,source,target_app", "{n},{a},{b},ios,web"),
        ("account,node,count", "{a},{b},3"),
        ("cited,citing", "{b},{a}"),
        ("node,member,amount,note", "{a},{b},2.5,fine"),
        ("h,r,t", "{a},7,{b}"),
        ("protein1,protein2,experiments,combined_score", "{a},{b},0,700"),
        ("year,station_from,station_to,carrier", "2020,{a},{b},x"),
        ('"from" "to"', '"{m}" "{a}" "{b}"'),
    ],
)
def test_the_two_people_are_the_ends(rows, write, header, row):
    pairs = [("101", "102"), ("102", "103"), ("103", "104"), ("101", "104")]
    lines = [row.format(n=n, m=n + 1, a=a, b=b) for n, (a, b) in enumerate(pairs)]
    assert [found[:2] for found in rows(write("\n".join([header, *lines])))] == pairs


@pytest.mark.parametrize(
    "header", ["order_id,boss,clerk", "post,user,mentioned", "id,boss,clerk", "#,Line Boss,Clerk"]
)
def test_ends_in_doubt_are_proposed(rows, write, header):
    path = write(f"{header}\n".replace("#", "no") + "7,ann,bob\n8,bob,cy\n9,cy,ann")
    assert rows(path, **advice(path, "unclear which"))[0] == ("ann", "bob")


@pytest.mark.parametrize("header", ["buyer,seller", "gene1,gene2", "citing,cited", "boss,clerk"])
def test_a_header_above_text_ids_is_no_link(write, header):
    text = (CASES / "word_header.csv").read_text().replace("user,item", header)
    check(sparklink.stats(write(text)), 7, 6, {"bipartite": False})


def test_a_first_row_that_could_be_either_is_asked_about(rows, write):
    path = write("boss,clerk\nann,bob\nbob,cy")
    assert advice(path, "'boss, clerk' / 'ann, bob'") == {"header": False}
    assert len(rows(path, header=False)) == 3
    assert rows(path, header=True) == [("ann", "bob"), ("bob", "cy")]


def test_a_first_row_is_data_if_its_id_recurs_anywhere_in_the_head(rows, write):
    middle = [f"{'x' * (n % 50 + 2)},{'y' * (n // 50 + 2)}" for n in range(2500)]
    assert len(rows(write("\n".join(["ann,bob", *middle, "bob,cy", ""])))) == 2502


def test_integers_under_unlike_names_need_a_word_on_sides(write):
    path = write("plant,insect\n1,1\n1,2\n2,1")
    assert advice(path, "unlike things") == {"bipartite": True}
    check(sparklink.stats(path, bipartite=True), 4, 3, {})
    check(sparklink.stats(path, bipartite=False), 2, 1, {})


@pytest.mark.parametrize("name", ["weight", "rating", "sign"])
def test_negative_weights_are_read(rows, write, name):
    assert rows(write(f"src,dst,{name}\nann,bob,5\nann,cy,-10"))[1] == ("ann", "cy", -10)


def test_labelled_pairs_are_not_all_taken_for_links(rows, write):
    path = write("src,dst,label\na,b,1\na,c,0\nb,d,true")
    assert rows(path, **advice(path, "which rows are links")) == [("a", "b"), ("b", "d")]
    assert len(rows(path, columns="link=_")) == 3


def test_a_column_of_words_is_never_proposed_as_the_weight(write):
    path = write("1 2 red\n2 3 blue\n3 1 red")
    assert advice(path) == {"columns": "src,dst,layer"}


def test_a_mostly_bad_file_is_not_skipped_through(write):
    path = write("src,dst,weight\na,b,1\nb,c,\nc,d,\nd,e,")
    for skip in (False, True):
        with pytest.raises(InputError, match="3 of its 4 rows are bad") as refusal:
            sparklink.stats(path, skip_bad_rows=skip)
        assert "skip_bad_rows" not in str(refusal.value)


def test_a_comment_with_all_of_a_rows_cells_is_reported(rows, write, caplog):
    assert rows(write("1,2\n#2,3\n# 3,4\n# the end\n4,5")) == [("1", "2"), ("4", "5")]
    assert "2 lines among the rows" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_the_refusal_of_an_encoding_names_it(rows, write, encoding):
    path = write("src\tdst\r\nZoë\tRené\r\n".encode(encoding))
    assert advice(path) == {"encoding": encoding}
    assert rows(path, encoding=encoding) == [("Zoë", "René")]


def test_an_encoding_serves_side_files_and_leaves_utf_8_alone(write):
    graph = write("src,dst\nZoë,René\nRené,Aimé".encode("cp1252"))
    for encoding in ("cp1252", "utf-8"):
        sources = write("Zoë".encode(encoding), "sources.txt")
        links = sparklink.recommend(graph, score="jaccard", sources=sources, encoding="cp1252")
        assert [(row.src, row.dst) for row in links.collect()] == [("Zoë", "Aimé")]


def test_only_the_links_of_a_konect_folder_are_read(write, tmp_path):
    write("% sym unweighted\n1 2\n2 3", "out.club")
    write("name: Club\ncode: CL", "meta.club")
    write("ann\nbob\ncy", "ent.club.person.name")
    write("A club, of three.", "README.club")
    check(sparklink.stats(tmp_path), 3, 2, {"layers": 0})


def test_a_compressed_copy_beside_a_file_is_passed_over(write, tmp_path):
    shutil.copy(CASES / "dblp_person.xml", tmp_path / "dblp.xml")
    write(gzip.compress((tmp_path / "dblp.xml").read_bytes()), "dblp.xml.gz")
    assert sparklink.stats(tmp_path)["papers"] == 2
    write("src,dst,year\na,b,2020", "log.csv")
    for text, row_count in (("src,dst,year\na,b,2020", 1), ("src,dst,year\na,c,2019", 2)):
        write(gzip.compress(text.encode()), "log.csv.gz")
        assert sparklink.stats(tmp_path / "log.*")["rows"] == row_count


def test_the_schema_is_printed_once_and_stored(write, tmp_path, caplog):
    days = [write(f"payer;payee;memo;sent_at\na;b;x;1{n}/01/2024", f"{n}.csv") for n in (3, 4)]
    with caplog.at_level("INFO", "sparklink"):
        sparklink.ingest(days, tmp_path / "graph")
    line = (
        "table, semicolons, header; src=payer, dst=payee, time=sent_at; "
        "times are dates in the order dmy; not used: memo."
    )
    assert caplog.text.count(line) == 1
    stored = sparklink.ingest(write("a;c;y;01/02/2024"), tmp_path / "graph", append=True)
    assert sparklink.stats(stored)["last_time"] == "2024-02-01 00:00:00"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("title,gender,image,id", "Person {n},male,https://example.org/{n}.jpg,{n}"),
        ("Id,Label,role,born", "Ann {n},Ann {n},writer,16{n}"),
        ("filmId:ID,title,year:int,:LABEL", "tt{n},Film {n},1999,Film"),
        ("AirportID,Name,City", "{n},Field {n},Town"),
    ],
)
def test_a_table_of_nodes_is_no_graph(write, header, row):
    path = write("\n".join([header, *(row.format(n=n) for n in range(10, 30))]))
    with pytest.raises(InputError, match="table of nodes"):
        sparklink.stats(path)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("peru r1 chad\nchad r2 fiji\nfiji r3 chad\nperu r4 fiji", "src,layer,dst"),
        ("1291597340 7 8 MED ADM\n1291597360 8 9 ADM MED\n1291597380 9 7 MED MED", "time,src,dst"),
        ("2B,AER,KZN\n2B,KZN,LED\n2B,LED,AER", "layer,src,dst"),
        ("1::1::5::978300760\n1::2::3::978300761\n2::1::4::978300762", "src,dst,weight,time"),
    ],
)
def test_the_proposal_for_unnamed_columns(write, text, columns):
    assert advice(write(text)) == {"columns": columns}


def test_movielens_users_are_not_taken_for_its_films(write):
    path = write("1::1::5\n1::2::3\n2::1::4")
    options = {"columns": "src,dst,weight"}
    check(sparklink.stats(path, **options, **advice(path, **options)), 4, 3, {"total_weight": 12})


def test_a_matrix_with_a_named_corner_is_recognised(write):
    assert advice(write("Row,ab,cd,ef\nab,0,1,0\ncd,1,0,2\nef,0,2,0")) == {"format": "matrix"}


def test_large_ids_are_no_times(rows, write):
    path = write("Person.id|Firm.id|startYear\n8796093022220|2435|2008\n6597069766746|7893|2003")
    assert rows(path)[0] == ("8796093022220", "2435", 2008)


def test_undirected_layers_beside_directed_ones_go_both_ways(rows, write):
    text = "#LAYERS\nhelp,DIRECTED\nplay,UNDIRECTED\n#EDGES\na,b,help\nb,c,play"
    arcs = [("a", "b", "help"), ("b", "c", "play"), ("c", "b", "play")]
    assert rows(write(text, "x.mpx")) == arcs
    assert rows(write(text, "x.mpx"), directed=False) == arcs[:2]


def test_a_tweet_in_two_files_counts_once(tmp_path):
    for name in ("a.jsonl", "b.jsonl"):
        shutil.copy(CASES / "tweets.jsonl", tmp_path / name)
    assert sparklink.stats(tmp_path)["rows"] == 5
    for append in (False, True):
        graph = sparklink.ingest(tmp_path / "*.jsonl", tmp_path / f"{append}.graph", append=append)
        assert sparklink.stats(graph)["rows"] == 5


def test_a_stored_graph_may_have_papers_and_no_links(tmp_path):
    graph = sparklink.ingest(CASES / "dblp_disambiguation.xml", tmp_path / "graph")
    check(sparklink.stats(graph), 2, 0, {"disambiguation_pages": 1, "withdrawn_papers": 1})


def test_a_list_of_recipients_gives_a_link_to_each(rows, write):
    mail = write('From,To\na@x.org,"b@x.org, c@x.org"\nb@x.org,a@x.org;')
    assert [dst[0] for _, dst in rows(mail)] == ["b", "c", "a"]
    path = write('no,boss,clerk\n1,ann,"bob;cy"\n2,ann,bob\n3,cy,ann')
    options = advice(path, "list of nodes", columns="src=boss,dst=clerk")
    assert rows(path, **options) == [("ann", "bob"), ("ann", "cy"), ("ann", "bob"), ("cy", "ann")]
    assert rows(write('src,dst\nann,"Kim, Jo"\nann,bob'))[0] == ("ann", "Kim, Jo")


@pytest.mark.parametrize(
    "text",
    [
        '"ab" "cd" "ef"\n"ab" 0 1 0\n"cd" 1 0 2\n"ef" 0 2 0',
        ",0,1,2\n0,0,1,0\n1,1,0,2\n2,0,2,0\n,,,",
    ],
)
def test_labelled_matrices_are_recognised(write, text):
    path = write(text)
    check(sparklink.stats(path, **advice(path, "matrix")), 3, 2, {"total_weight": 3})


def test_a_stray_cell_below_a_matrix_does_not_turn_its_labels_into_weights(write):
    with pytest.raises(InputError, match="label"):
        sparklink.stats(write(",0,1,2\n0,0,1,0\n1,1,0,2\n2,0,2,0\n,,, -"), format="matrix")


@pytest.mark.parametrize(
    "text",
    [
        "player,opponent,game\n1,2,1\n2,3,2\n3,1,3",
        "user,post,mentioned\nann,p1,bob\nbob,p2,cy\ncy,p3,ann",
        "drug,target,source\nd1,t1,bank\nd2,t1,bank\nd2,t2,paper",
        "person,company,from,to\nann,acme,2001,2005\nbob,acme,2005,2009\nbob,bolt,2009,2011",
    ],
)
def test_usual_names_are_not_trusted_beside_a_rival(write, text):
    with pytest.raises(InputError, match="unclear which"):
        sparklink.stats(write(text))


@pytest.mark.parametrize("comment", ["# Type: directed", "# user friend network", "% the links"])
def test_prose_is_no_header(rows, write, comment):
    width = len(comment.split()) - 1
    lines = [" ".join(row[:width]) for row in (["1", "2", "0.5"], ["2", "3", "0.5"])]
    assert rows(write("\n".join([comment, *lines])))[0] == ("1", "2", 0.5)[:width]


@pytest.mark.parametrize("header", ["ipv4_client,ipv4_server", "p1,p2"])
def test_a_header_with_digits_is_not_taken_for_codes(write, header):
    prefix = "p" if header == "p1,p2" else "10.0.0."
    lines = [f"{prefix}{n},{prefix}{n + 1}" for n in range(10, 20)]
    with pytest.raises(InputError, match="data or a header"):
        sparklink.stats(write("\n".join([header, *lines])))


def test_a_header_that_is_repeated_in_another_spelling_is_no_link(rows, write):
    text = 'src,dst,weight\na,b,1\n"SRC","DST","WEIGHT"\nb,c,2'
    assert rows(write(text)) == [("a", "b", 1), ("b", "c", 2)]
    assert rows([("src", "dst"), ("a", "b")]) == [("a", "b")]


def test_two_kinds_of_people_may_be_numbered_apart(write):
    assert advice(write("customer_id,account_id\n1,2\n2,1")) == {"bipartite": True}


def test_a_table_of_all_pairs_may_have_words_and_gaps(rows, write):
    ties = {(1, 2): "T", (2, 3): "T"} | {(n, n): "NA" for n in (1, 2, 3)}
    lines = [f"{a},{b},{ties.get((a, b), 'F')}" for a in (1, 2, 3) for b in (1, 2, 3)]
    path = write("\n".join(["ego,alter,helps", *lines]))
    assert rows(path, **advice(path)) == [("1", "2"), ("2", "3")]


@pytest.mark.parametrize(
    ("name", "cell"),
    [("population", 12 * 10**8), ("discount", 5), ("src_followers_count", 7), ("event", "call")],
)
def test_no_role_is_invented(write, name, cell):
    graph = sparklink.ingest(write(f"src,dst,{name}\na,b,{cell}"))
    assert list(graph.metadata.schema.columns) == ["src", "dst"]


def test_a_weight_that_was_guessed_never_makes_a_negative_link(rows, write):
    path = write("src,dst,amount\n" + "a,b,5\n" * 2001 + "b,c,-3")
    assert advice(path, "taken for the weight") == {"columns": "weight=_"}
    assert rows(path, columns="weight=amount")[-1] == ("b", "c", -3)


def test_marks_for_thousands_hold_for_the_whole_column(run, write):
    path = write("src;dst;weight\na;b;1.234.567\n" + "a;b;1.234\n" * 50)
    weights = run.collect(Reader(run, split_bytes=100).read(path, EDGES))["weight"]
    assert set(weights.to_pylist()) == {1234567, 1234}


def test_data_files_are_not_passed_over_for_their_names(write, tmp_path):
    for name in ("citation.csv", "out.tsv", "other.csv"):
        write("1,2", name)
    assert sparklink.stats(tmp_path)["layer_names"] == ["citation", "other", "out"]


def test_typed_spaces_before_quotes(rows, write):
    assert rows(write('src, dst, note\nana, "di, jr", "x, ""y"""'))[0] == ("ana", "di, jr")


def test_empty_days_are_passed_over(write, tmp_path):
    (tmp_path / "days" / "2").mkdir(parents=True)
    write("", "days/2/_SUCCESS")
    write("src,dst\na,b", "days/1.csv")
    for source in (tmp_path / "days/*", tmp_path / "days/2", pd.DataFrame()):
        assert sparklink.ingest(source, tmp_path / "graph", append=True).metadata.rows == 1
    with pytest.raises(InputError, match="is empty"):
        sparklink.recommend(tmp_path / "graph", score="jaccard", exclude=tmp_path / "days/2")


def test_ids_with_a_point_stay_as_the_graph_has_them(write, tmp_path):
    sparklink.ingest(write("src,dst,time\n1.0,x,5\nq,y,5"), tmp_path / "graph")
    graph = sparklink.ingest(write("src,dst,time\n1.0,x,5"), tmp_path / "graph", append=True)
    assert graph.metadata.rows == 2
    assert sparklink.remove(graph, nodes=write("id\n1.0")).metadata.rows == 1


def test_odd_columns_of_pandas_do_no_harm(rows):
    frame = pd.DataFrame({"src": [1, 2], "dst": [2, 3], "mixed": ["a", pd.NA]})
    frame["bins"] = pd.cut([1, 5], 2)
    frame["grids"] = [np.eye(2), 1]
    frame["year"] = pd.period_range("2020", periods=2, freq="Y")
    assert rows(frame) == [(1, 2, 2020), (2, 3, 2021)]
    assert rows([("a", "b", {"weight": 2})]) == [("a", "b", 2)]
    with pytest.raises(InputError, match="transpose"):
        rows(np.arange(20).reshape(2, 10))


def test_later_inputs_keep_the_sides_and_weights_of_the_first(write, tmp_path):
    text = "user,item,weight,time\n1,2,0.1,5"
    sparklink.ingest(write(text), tmp_path / "graph", bipartite=False)
    again = pd.read_csv(write(text)).astype({"weight": "float32"})
    graph = sparklink.ingest(again, tmp_path / "graph", append=True)
    assert (graph.metadata.rows, graph.metadata.bipartite) == (1, False)


def test_early_dates_are_shown_as_dates(write):
    assert sparklink.stats(write("src,dst,date\na,b,1971-02-05"))["first_time"][:10] == "1971-02-05"


def test_distinct_pairs_of_two_kinds_of_id_are_links(write):
    lines = [f"d{n},p{n}" for n in range(20)]
    assert sparklink.stats(write("\n".join(["Drug_ID,Protein_ID", *lines])))["links"] == 20
