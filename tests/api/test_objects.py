"""Graphs and tables that are given as Python objects, and the rows that then come back."""

import json
import sys

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyspark.sql import DataFrame

import sparklink
from sparklink import InputError
from tests.processes import ROOT, output_of
from tests.samples import write_samples

KARATE = nx.Graph(nx.karate_club_graph().edges)
LINKS = list(KARATE.edges)
PAIRS = [(0, 9), (5, 24), (3, 33)]


def table(rows, *names):
    return pd.DataFrame(rows, columns=list(names))


@pytest.mark.parametrize(
    "graph",
    [
        table(LINKS, "src", "dst"),
        pa.Table.from_pandas(table(LINKS, "src", "dst")),
        LINKS,
        KARATE,
        igraph.Graph(LINKS),
        nx.to_scipy_sparse_array(KARATE, nodelist=range(34)),
    ],
    ids=lambda graph: type(graph).__module__.partition(".")[0],
)
def test_each_kind_of_graph_scores_as_networkx_does(graph):
    expected = table(nx.jaccard_coefficient(KARATE, PAIRS), "src", "dst", "jaccard")
    pd.testing.assert_frame_equal(sparklink.score(graph, PAIRS, score="jaccard"), expected)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pd.Index, pa.array])
@pytest.mark.parametrize("id_type", [int, str])
def test_sources_in_any_container_come_back_in_their_own_type(kind, id_type):
    graph = nx.relabel_nodes(KARATE, id_type)
    ids = [id_type(0), id_type(33)]
    links = sparklink.recommend(graph, score="jaccard", k=1, sources=kind(ids), explain=True)
    assert links["src"].tolist() == ids
    for link in links.itertuples():
        assert link.via and set(link.via) <= set(nx.common_neighbors(graph, link.src, link.dst))


@pytest.mark.parametrize("kind", [list, np.array, lambda rows: table(rows, "src", "dst")])
def test_excluded_pairs_in_any_container_are_not_listed(kind):
    path = [(1, 2), (2, 3), (3, 4)]
    links = sparklink.recommend(path, score="jaccard", top=9, exclude=kind([(3, 1)]))
    assert links[["src", "dst"]].to_numpy().tolist() == [[2, 4]]
    assert len(sparklink.recommend(path, score="jaccard", top=9, exclude=kind([]))) == 2
    with pytest.raises(InputError, match="No id of `exclude`"):
        sparklink.recommend(path, score="jaccard", exclude=kind([(7, 8)]))


def test_template_ids_come_back_in_their_own_type():
    matched = sparklink.match([("a", "b")], [(1, 2)], directed=True)
    assert matched.to_numpy().tolist() == [[1, "a"], [2, "b"]]


def test_one_end_of_a_table_may_be_integers_and_the_other_text():
    scored = sparklink.score([("1", "b"), ("b", "c")], [(1, "c")], score="jaccard")
    assert scored.to_numpy().tolist() == [[1, "c", 1.0]]
    assert len(sparklink.match([("a", "b")], [(1, "y")])) == 4


def test_only_a_graph_that_never_left_memory_gives_pandas(spark, tmp_path):
    kept, stored = sparklink.ingest(KARATE), sparklink.ingest(KARATE, tmp_path / "graph")
    assert isinstance(sparklink.recommend(kept, score="jaccard"), pd.DataFrame)
    assert isinstance(sparklink.recommend(stored, score="jaccard"), DataFrame)


def test_a_manifest_names_objects_and_holds_none_of_their_ids(tmp_path):
    graph = nx.path_graph(["secret-a", "secret-b", "secret-c", "secret-d"])
    given = {"sources": ["secret-a"], "exclude": [("secret-b", "secret-d")]}
    sparklink.recommend(list(graph.edges), tmp_path / "out", score="jaccard", **given)
    text = (tmp_path / "out" / "_sparklink.json").read_text()
    assert "secret" not in text and json.loads(text)["run"]["options"]["sources"] == "a list"


def test_no_verb_starts_a_jvm_for_a_graph_in_memory(tmp_path):
    write_samples(tmp_path)
    program = """
import pandas as pd, pyspark, sparklink

edges, homes = pd.read_csv("edges.csv"), pd.read_csv("homes.csv")
edges["layer"] = ["home", "work", "work"] * (len(edges) // 3) + ["home"] * (len(edges) % 3)
graph = sparklink.ingest(edges, nodes=homes[["id", "lat"]])
pairs = [("member-1", "member-2")]
for rows in [
    sparklink.recommend(graph, score="jaccard", sources=["member-1"], exclude=pairs),
    sparklink.score(edges, pairs, score="geo_distance", locations=homes),
    sparklink.evaluate(graph, score="jaccard").metrics,
    sparklink.layers(graph),
    sparklink.match(graph, [("x", "y")]),
    sparklink.locate(graph, [("member-1", "Oslo")]),
    sparklink.locate(edges, homes),
    sparklink.forecast(graph, window="1y", until=2019, pairs=pairs),
    sparklink.rules(graph, window="1y", max_nodes=3),
]:
    assert isinstance(rows, pd.DataFrame) and len(rows)
users_and_items = pd.DataFrame({"src": range(1500), "dst": range(2000, 3500)})
print(sparklink.stats(users_and_items)["bipartite"], pyspark.SparkContext._gateway)
"""
    printed = output_of(sys.executable, "-c", program, cwd=tmp_path, PYTHONPATH=ROOT)
    assert printed == "True None"
