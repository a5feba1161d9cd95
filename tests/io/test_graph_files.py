"""Files and objects of whole graphs, through the verbs."""

import gzip
from pathlib import Path

import igraph
import networkx as nx
import pandas as pd
import pytest

import sparklink
from sparklink.errors import InputError

CASES = Path(__file__).parents[1] / "cases"


def counts(source, **options):
    stats = sparklink.stats(source, **options)
    return stats["nodes"], stats["links"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("small.graphml", (6, 7)),
        ("graphml.xml", (6, 7)),
        ("small.gml", (3, 2)),
        ("small.net", (3, 2)),
        ("pattern.mtx", (4, 3)),
        ("weighted.mtx", (4, 2)),
    ],
)
def test_formats_that_say_what_they_are(name, expected, tmp_path):
    (tmp_path / "graph.gz").write_bytes(gzip.compress((CASES / name).read_bytes()))
    assert counts(CASES / name) == counts(tmp_path / "graph.gz") == expected


@pytest.mark.parametrize(
    ("name", "format", "expected"),
    [
        ("matrix_pandas.csv", "matrix", (6, 7)),
        ("matrix_r.csv", "matrix", (4, 3)),
        ("matrix_gephi.csv", "matrix", (4, 3)),
        ("friend_lists.txt", "adjacency", (6, 5)),
    ],
)
def test_plain_text_is_asked_about(name, format, expected):
    with pytest.raises(InputError, match=f"`format='{format}'`"):
        counts(CASES / name)
    assert counts(CASES / name, format=format) == expected


def test_a_matrix_in_a_workbook(tmp_path):
    pd.read_csv(CASES / "matrix_pandas.csv", index_col=0).to_excel(tmp_path / "matrix.xlsx")
    with pytest.raises(InputError, match="`format='matrix'`"):
        counts(tmp_path / "matrix.xlsx")
    assert counts(tmp_path / "matrix.xlsx", format="matrix") == (6, 7)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_asked_about(encoding, rows, tmp_path):
    path = tmp_path / "old.net"
    path.write_text('*Vertices 2\n1 "Özsu"\n2 "Bo"\n*Arcs\n1 2\n', encoding)
    with pytest.raises(InputError, match=f"`encoding='{encoding}'`"):
        counts(path)
    assert rows(path, encoding=encoding) == [("Özsu", "Bo")]


def test_every_format_and_object_gives_the_scores_of_networkx(tmp_path):
    graph = nx.les_miserables_graph()
    pairs = list(nx.non_edges(graph))[:300]
    expected = {(u, v): score for u, v, score in nx.adamic_adar_index(graph, pairs)}
    writers = [nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek]
    sources = [graph, igraph.Graph.from_networkx(graph)]
    for write in writers:
        sources.append(tmp_path / write.__name__)
        write(graph, sources[-1])
    for number, source in enumerate(sources):
        assert sparklink.stats(source)["total_weight"] == graph.size("weight")
        out = tmp_path / f"{number}.csv"
        sparklink.score(source, pairs=pairs, score="adamic_adar", out=out)
        scored = pd.read_csv(out).set_index(["src", "dst"])["adamic_adar"]
        assert scored.to_dict() == pytest.approx(expected)


def test_times_layers_direction_and_lone_nodes_are_stored(rows, tmp_path):
    graph = nx.MultiDiGraph()
    graph.add_node("alone", age=3)
    graph.add_edge("a", "b", weight=-2, date="1970-01-02", relation="foe")
    graph.add_edge("a", "b", date="2001-09-09T01:46:40", relation="friend")
    nx.write_graphml(graph, tmp_path / "graph.xml")
    for source in (graph, tmp_path / "graph.xml"):
        assert rows(source) == [("a", "b", -2, 86_400, "foe"), ("a", "b", 1, 1e9, "friend")]
        stats = sparklink.stats(source)
        assert (stats["nodes"], stats["directed"]) == (3, True)


def test_a_row_of_a_rectangular_matrix_is_not_the_column_of_its_number(tmp_path):
    path = tmp_path / "ratings.mtx"
    path.write_text("%%MatrixMarket matrix coordinate pattern general\n3 2 3\n1 1\n2 2\n3 1\n")
    assert counts(path) == (5, 3)
