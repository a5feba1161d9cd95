import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sparklink
from sparklink import InputError
from tests.io.test_append import contents, events

LOG = """src,dst,time
ann,zebedee,1700000001
zebedee,bob,1700000002
ann,bob,1700000003
bob,ann,1700000004
bob,cy,1700000005
"""
RATINGS = "src,dst\n1,1\n1,2\n2,1\n3,4"


@pytest.fixture
def graph(tmp_path):
    return tmp_path / "graph"


def has_trace(folder, text):
    """Whether any file has the text, as bytes or, since Parquet is compressed, as a value."""
    files = contents(folder)
    tables = [pq.read_table(file).to_pylist() for file in files if file.suffix == ".parquet"]
    return text in f"{tables}{list(files)}" or any(text.encode() in c for c in files.values())


def links(run, graph):
    return [f"{row[0]}-{row[1]}" for row in events(run, graph)]


def test_a_node_leaves_no_trace_and_no_append_brings_it_back(run, write, graph):
    nodes = write("id,age\nzebedee,40\nann,30", "nodes.csv")
    sparklink.ingest(write(LOG, "zebedee.csv"), graph, nodes=nodes)
    assert has_trace(graph, "zebedee")
    after = sparklink.remove(graph, nodes=write("id\nzebedee", "erase-zebedee.csv"))
    assert not has_trace(graph, "zebedee") and after.metadata.first_time == 1700000003

    more = write(LOG + "cy,zebedee,1700000006\ncy,dan,1700000007", "old.csv")
    after = sparklink.ingest(more, graph, append=True, nodes=nodes)
    assert links(run, after) == ["ann-bob", "bob-ann", "bob-cy", "cy-dan"]
    assert sparklink.stats(graph)["nodes"] == 4 and (graph / "index").exists()
    assert not has_trace(graph, "zebedee")
    copy = sparklink.ingest(graph, graph.with_name("copy"))
    assert sparklink.ingest(write(LOG), copy.stored.folder.local, append=True).metadata.rows == 4


def test_only_parts_with_something_to_erase_are_written_again(write, graph, caplog):
    sparklink.ingest(write(LOG), graph)
    sparklink.ingest(write("src,dst,time\nx,y,1800000000", "more.csv"), graph, append=True)
    first, second = sorted((graph / "edges").iterdir())
    erased = write("id\nzebedee\nnobody", "erased.csv")
    sparklink.remove(graph, nodes=erased)
    assert second.exists() and not first.exists() and "1 of the 2 `nodes`" in caplog.text
    before = contents(graph)
    sparklink.remove(graph, nodes=erased)
    assert contents(graph) == before
    late = write("src,dst,time\nx,nobody,1800000001", "late.csv")
    assert sparklink.ingest(late, graph, append=True).metadata.rows == 4


@pytest.mark.parametrize(("directed", "left"), [(True, ["bob-ann"]), (None, [])])
def test_a_pair_goes_one_way_only_on_a_directed_graph(run, write, graph, directed, left):
    sparklink.ingest(write(LOG), graph, directed=directed)
    sparklink.remove(graph, pairs=write("src,dst\nann,bob", "pairs.csv"))
    after = sparklink.ingest(write(LOG, "again.csv"), graph, append=True)
    assert links(run, after) == ["ann-zebedee", *left, "bob-cy", "zebedee-bob"]
    assert after.metadata.directed == bool(directed)


def test_an_untimed_file_is_still_known_after_a_removal(run, write, graph):
    sparklink.ingest(write("src,dst\na,b\nb,c\nc,d"), graph, append=True)
    sparklink.remove(graph, nodes=write("id\na", "erased.csv"))
    sparklink.ingest(write("src,dst\nc,d\nb,c\na,b", "copy.csv"), graph, append=True)
    after = sparklink.ingest(write("src,dst\na,b\nb,c\nc,d\nd,e"), graph, append=True)
    assert links(run, after) == ["b-c", "c-d", "d-e"]


def test_a_node_of_a_two_sided_graph_has_a_side(run, write, graph):
    sparklink.ingest(write(RATINGS), graph, bipartite=True)
    one, three = write("id\n1", "one.csv"), write("id\n3", "three.csv")
    with pytest.raises(InputError, match=r"both sides.*`side='src'`"):
        sparklink.remove(graph, nodes=one)
    sparklink.remove(graph, nodes=three)
    assert links(run, sparklink.remove(graph, nodes=one, side="src")) == ["2-1"]
    with pytest.raises(InputError, match="both sides"):
        sparklink.remove(graph, nodes=one)
    after = sparklink.ingest(write("src,dst\n1,9\n3,9\n9,3\n9,1", "more.csv"), graph, append=True)
    assert links(run, after) == ["2-1", "9-1", "9-3"] and after.metadata.bipartite


def test_authors_and_their_pairs_leave_the_papers(run, write, graph):
    teams = {"Zebedee20": "Zebedee Ann Bob", "Zebedee21": "Zebedee", "x": "Ann Cy", "y": "Cy Bob"}
    records = [
        f'<article key="{key}"><author>{"</author><author>".join(team.split())}</author>'
        "<year>2020</year></article>"
        for key, team in teams.items()
    ]
    sparklink.ingest(write("\n".join(records), "dblp.xml"), graph)
    nodes, pairs = write("id\nZebedee", "nodes.csv"), write("src,dst\nCy,Ann", "pairs.csv")
    after = sparklink.remove(graph, nodes=nodes, pairs=pairs)
    assert run.collect(after.tables["papers"])["authors"].to_pylist() == [
        ["Ann", "Bob"],
        ["Cy", "Bob"],
    ]
    counts = sparklink.stats(graph)
    assert [counts[name] for name in ("nodes", "links", "papers", "authorships")] == [3, 2, 2, 4]
    assert not has_trace(graph, "Zebedee")


def test_a_graph_of_format_1_can_be_erased_from(write, tmp_path, graph):
    samples = Path(__file__).parents[1] / "formats"
    shutil.copytree(samples / "graph-1", graph)
    header, *rows = (samples / "edges.csv").read_text().splitlines()
    node = rows[0].split(",")[0]
    left = [row for row in rows if node not in row.split(",")[:2]]
    sparklink.remove(graph, nodes=write(f"id\n{node}", "erased.csv"))
    after = sparklink.ingest(write("\n".join([header, *rows])), graph, append=True)
    assert after.metadata.rows == len(left) < len(rows)
    assert node not in {row.id for row in after.vertices.collect()}
    assert json.loads((graph / "_sparklink.json").read_text())["format"] == 2


def test_a_graph_without_links_says_so_and_can_grow_again(write, graph):
    sparklink.ingest(write("src,dst\na,b\na,c"), graph)
    assert sparklink.remove(graph, nodes=write("id\na", "erased.csv")).edges.count() == 0
    with pytest.raises(InputError, match="no links left"):
        sparklink.stats(graph)
    sparklink.ingest(write("src,dst\na,b\nb,c", "more.csv"), graph, append=True)
    assert sparklink.stats(graph)["links"] == 1


def test_what_cannot_be_removed_is_refused(write, graph):
    ids = write("id\nann", "ids.csv")
    with pytest.raises(InputError, match="not a stored graph"):
        sparklink.remove(write(LOG), nodes=ids)
    sparklink.ingest(write(LOG), graph)
    with pytest.raises(InputError, match="`nodes` or `pairs`"):
        sparklink.remove(graph)
    with pytest.raises(InputError, match="two sides"):
        sparklink.remove(graph, nodes=ids, side="src")


def test_a_jobs_own_attributes_do_not_bring_a_node_back(write, graph):
    sparklink.ingest(write(LOG), graph)
    sparklink.remove(graph, nodes=["zebedee"])
    nodes = write("id,age\nzebedee,40\nann,30\ndan,20", "nodes.csv")
    assert sparklink.stats(graph, nodes=nodes)["nodes"] == 4


def test_a_pair_stays_erased_when_inferred_sides_become_one(write, graph):
    rows = "".join(f"u{n % 2},i{n}\n" for n in range(1100))
    assert sparklink.ingest(write("src,dst\n" + rows), graph).metadata.bipartite
    sparklink.remove(graph, pairs=[("u0", "i0")])
    after = sparklink.ingest(write("src,dst\ni0,u0\ni1,u0", "more.csv"), graph, append=True)
    assert (after.metadata.rows, after.metadata.bipartite) == (1100, False)


def test_a_header_that_is_also_an_id_is_asked_about(run, write, graph):
    sparklink.ingest(write("src,dst\nname,b\nk,c\nb,c\nfrom,to"), graph)
    with pytest.raises(InputError, match="line id above it"):
        sparklink.remove(graph, nodes=write("name\nk", "nodes.csv"))
    with pytest.raises(InputError, match="line src,dst above it"):
        sparklink.remove(graph, pairs=write("from,to\nk,c", "pairs.csv"))
    nodes, pairs = write("id\nname\nk", "nodes.csv"), write("src,dst\nfrom,to\nk,c", "pairs.csv")
    assert links(run, sparklink.remove(graph, nodes=nodes, pairs=pairs)) == ["b-c"]
