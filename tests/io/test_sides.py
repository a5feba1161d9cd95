"""Whether a graph has two sides, where only its links can tell."""

import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import sparklink
from sparklink import InputError
from sparklink.io import ends, sides
from sparklink.io.graph import Graph
from sparklink.io.input_schema import InputSchema
from sparklink.io.sides import with_sides
from sparklink.io.tally import Tally, total_metadata

OPEN = InputSchema()
UNLIKE = InputSchema(unlike_ends=True)


def graph_of(run, pairs, schema=OPEN):
    src, dst = zip(*pairs, strict=True)
    edges = pa.table({"src": src, "dst": dst})
    metadata = replace(total_metadata([Tally.of(edges)], edges.schema), schema=schema)
    return Graph(run.connect, metadata, {"edges": run.put(edges, least_per_file=300)})


def purchases(count):
    """Return this many distinct links of 40 users, among which no id is at both ends."""
    return [(f"user{n % 40}", f"item{n // 40}") for n in range(count)]


@pytest.mark.parametrize(
    ("pairs", "bipartite"),
    [
        (purchases(1001), True),
        (purchases(1000), False),
        (purchases(1000) * 3, False),
        ([*purchases(2000), ("item0", "item1")], False),
        ([*purchases(2000), ("loop", "loop")], False),
        ([(n, n + 5000) for n in range(1001)], True),
        ([(0, n) for n in range(1, 2000)], False),
    ],
    ids=["over", "at the limit", "repeats", "last row", "loop", "integers", "star"],
)
def test_the_links_decide_where_nothing_else_does(run, pairs, bipartite):
    assert with_sides(run, graph_of(run, pairs)).metadata.bipartite is bipartite


def test_the_way_out_is_told(run, caplog):
    with caplog.at_level(logging.INFO, "sparklink"):
        with_sides(run, graph_of(run, purchases(1001)))
    assert "`bipartite=False`" in caplog.text


def test_what_was_said_holds_and_two_sides_have_no_loops(run):
    two = with_sides(run, graph_of(run, [(1, 1), (1, 2)], InputSchema(bipartite=True))).metadata
    assert (two.bipartite, two.self_loops) == (True, 0)
    for schema in (InputSchema(bipartite=False), None):
        assert not with_sides(run, graph_of(run, purchases(1001), schema)).metadata.bipartite


def test_papers_have_one_side(write):
    record = '<article key="{0}"><author>A{0}</author><author>B{0}</author></article>'
    dump = write("\n".join(map(record.format, range(1100))), "dblp.xml")
    assert not sparklink.stats(dump)["bipartite"]
    with pytest.raises(InputError, match="`bipartite"):
        sparklink.stats(dump, bipartite=True)


@pytest.mark.parametrize("pairs", [[(1, 2), (2, 3)], [("1", "2"), ("2", "3")]])
def test_integers_under_unlike_names_are_asked_about(run, pairs):
    with pytest.raises(InputError, match=r"id 2 .*`bipartite=True`.*`bipartite=False`"):
        with_sides(run, graph_of(run, pairs, UNLIKE))


@pytest.mark.parametrize("pairs", [[("ana", "bo"), ("bo", "7")], [(1, 3), (2, 4)]])
def test_other_ids_under_unlike_names_are_not(run, pairs):
    assert not with_sides(run, graph_of(run, pairs, UNLIKE)).metadata.bipartite


def test_a_sample_settles_an_ordinary_graph_and_is_not_taken_twice(run, monkeypatch):
    monkeypatch.setattr(sides, "open_ends", None)
    settled = with_sides(run, graph_of(run, [(n, n + 1) for n in range(5000)]))
    assert settled.metadata.has_id_at_both_ends
    assert with_sides(run, replace(settled, tables={})).metadata == settled.metadata


def test_an_append_can_show_that_there_is_one_side(tmp_path):
    assert sparklink.ingest(purchases(1001), tmp_path / "graph").facts.bipartite
    graph = sparklink.ingest([("item0", "item0")], tmp_path / "graph", append=True)
    assert (graph.facts.bipartite, graph.facts.self_loops) == (False, 1)


def test_arrow_and_spark_count_as_sets_do(run, monkeypatch):
    rng = np.random.default_rng(0)
    src, dst = rng.integers(0, 30, 900).tolist(), rng.integers(25, 70, 900).tolist()
    graph = graph_of(run, list(zip(src, dst, strict=True)))
    expected = len(set(src)), len(set(zip(src, dst, strict=True))), set(src) & set(dst)
    for bytes_per_row in (1, 1 << 60):
        monkeypatch.setattr(ends, "BYTES_PER_ROW", bytes_per_row)
        counter = ends.open_ends(run, graph)
        shared = set(counter.shared_ids().to_pylist())
        assert (counter.id_count("src"), counter.link_count(), shared) == expected
        assert counter.loop_count() == np.equal(src, dst).sum() > 0
