"""The tables beside a graph are read by the same rules as the graph."""

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sparklink
from sparklink import InputError
from sparklink.io.readers.tables import Reader
from sparklink.io.schema import IDS, PAIRS

PATH = "src,dst\nann,bob\nbob,cy"


@pytest.fixture
def attributes(run, write):
    def attributes(text):
        graph = sparklink.ingest(write(PATH), nodes=write(text, "nodes.csv"))
        return run.collect(graph.tables["attributes"]).to_pydict()

    return attributes


@pytest.fixture
def table(run):
    return lambda source, kind: run.collect(Reader(run).read(source, kind)).to_pydict()


@pytest.mark.parametrize(
    "text",
    [
        'id,pay\nann,"52,000.50"\nbob,"1,200"',
        "id;pay\nann;52.000,50\nbob;1.200",
        "id;pay\nann;52 000,5\nbob;1200",
        ",pay\nann,52000.5\nbob,1200",
        ",member,pay\n0,ann,52000.5\n1,bob,1200",
        "pay,name\n52000.5,ann\n1200,bob",
    ],
)
def test_attributes_keep_their_values(attributes, text):
    assert attributes(text) == {"id": ["ann", "bob"], "pay": [52000.5, 1200]}


def test_a_number_that_cannot_be_read_is_not_taken_for_a_missing_one(attributes):
    assert np.isnan(attributes("id,pay\nann,5\nbob,NA")["pay"][1])
    with pytest.raises(InputError, match="thousands or decimals"):
        attributes('id,pay\nann,"52,000"\nbob,700')
    assert np.isnan(attributes("id,pay\nann,5\nbob,unknown")["pay"][1])


def test_attributes_without_a_header_lose_no_row(attributes):
    assert attributes("ann,30\nbob,41") == {"id": ["ann", "bob"], "column_2": [30, 41]}


def test_attributes_under_other_ids_than_the_graphs_are_refused(attributes):
    with pytest.raises(InputError, match="No id of `nodes`"):
        attributes("id,name,age\n1,ann,30\n2,bob,41")


def test_sources_with_two_columns_of_ids_are_asked_about(table, write):
    with pytest.raises(InputError, match="'id' and 'user_id' could each be the id"):
        table(write("id,user_id\n1,ann\n2,bob"), IDS)
    for text in ("user_id,name\nann,Ann Lee\nbob,Bob", "id\nann\nbob", "ann\nbob"):
        assert table(write(text), IDS) == {"id": ["ann", "bob"]}
    assert table(write("#spark\nKim, Jo"), IDS) == {"id": ["#spark", "Kim, Jo"]}


def test_pairs_follow_the_names_of_the_graphs_ends(write):
    graph = write("no,boss,clerk\n1,ann,bob\n2,bob,cy")
    pairs = write("clerk,ticket,boss\ncy,7,ann", "pairs.csv")
    scored = sparklink.score(graph, pairs, score="jaccard", columns="src=boss,dst=clerk")
    assert [tuple(row) for row in scored.collect()] == [("ann", "cy", 1.0)]


@pytest.mark.parametrize(
    "pairs",
    [
        [(1, 2), (3, 4)],
        {1: 2, 3: 4},
        pd.Series([2, 4], [1, 3]),
        nx.Graph([(1, 2), (3, 4)]).edges,
        [{"dst": 2, "src": 1}, {"dst": 4, "src": 3}],
        np.array([[1, 2], [3, 4]]),
        pd.DataFrame([[1.0, 2], [3.0, 4]]),
        pd.DataFrame({"dst": [2, 4]}, pd.Index([1, 3], name="src")),
        pa.table({"target": [2, 4], "tags": [["x"], []], "source": [1, 3]}),
    ],
)
def test_pairs_in_memory(table, pairs):
    assert table(pairs, PAIRS) == {"src": [1, 3], "dst": [2, 4]}


@pytest.mark.parametrize("ids", [[7, 8], range(7, 9), pd.Series([7, 8]), pa.array([7, 8])])
def test_ids_in_memory(table, ids):
    assert table(ids, IDS) == {"id": [7, 8]}


def test_a_lone_header_of_unknown_names_is_no_pair(table, write):
    with pytest.raises(InputError, match="a header and no rows"):
        table(write("user_id,blocked_id"), PAIRS)
    assert table(write("david,ingrid"), PAIRS) == {"src": ["david"], "dst": ["ingrid"]}


def test_blocked_pairs_are_not_read_as_people_and_items(table, write):
    assert table(write("user_id,blocked_id,group_id\nann,cy,g1"), PAIRS)["dst"] == ["cy"]
    for text in ("user_id,muted,group_id\nann,cy,g1", "ticket,by,whom\nT1,ann,cy"):
        with pytest.raises(InputError, match="Give it a header"):
            table(write(text), PAIRS)


@pytest.mark.parametrize(
    "text", ["id,source,student\nann,1,1\nbob,2,2", "handle,2019,2020\nann,1,1\nbob,2,2"]
)
def test_attributes_may_have_names_like_ids_or_numbers(attributes, text):
    assert list(attributes(text).values()) == [["ann", "bob"], [1, 2], [1, 2]]


def test_a_row_of_totals_is_no_node(attributes):
    with pytest.raises(InputError, match="holds totals"):
        attributes("id,pay\nann,5\nbob,6\nTotal,11")
    assert attributes("id,pay\nann,5\nbob,6\nTotal,2")["id"][-1] == "Total"
