"""The join plan gives the rows that the broadcast plan gives."""

import numpy as np
import pytest

import sparklink
from sparklink.engine.run import Run
from sparklink.index.graph_view import GraphView
from sparklink.scores.registry import SCORES
from sparklink.scores.two_hop.hubs import MAX_SHORT_ROW
from tests.oracles import all_pairs, as_csv, hub_events

JOIN_SCORES = [name for name, declared in SCORES.items() if declared.form is not None]
WEIGHTED_JOIN_SCORES = [name for name in JOIN_SCORES if SCORES[name].weighted]
PLANS = ("broadcast", "join")
EVENTS = hub_events(4, nodes=40, rows=150, layers=("RT", "MT"))


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plans")
    (folder / "edges.csv").write_text(as_csv(EVENTS))
    (folder / "pairs.csv").write_text("\n".join(f"{u},{v}" for u, v in [*all_pairs(41).T, (3, 3)]))
    (folder / "sources.txt").write_text("\n".join(map(str, range(0, 50, 2))))
    (folder / "exclude.csv").write_text("\n".join(f"{u},{u + 1}" for u in range(45)))
    sparklink.ingest(folder / "edges.csv", folder / "graph")
    return folder


def assert_same(expected, actual):
    expected, actual = (
        frame.toPandas().sort_values(["src", "dst"], ignore_index=True)
        for frame in (expected, actual)
    )
    assert len(expected) > 0
    assert list(expected.dtypes.items()) == list(actual.dtypes.items())
    for name in expected:
        if expected[name].dtype == float:
            assert np.allclose(expected[name], actual[name], rtol=1e-13, atol=0, equal_nan=True)
        else:
            assert list(map(str, expected[name])) == list(map(str, actual[name]))


@pytest.mark.parametrize(
    "options",
    [
        {"score": "jaccard", "directed": True, "k": 3, "explain": True},
        {"score": "adamic_adar", "half_life": "2y", "top": 25},
        # This half-life spreads the weights over 48 digits, so sums are in floating point.
        {"score": "common_neighbors", "half_life": 0.0625, "k": 20, "explain": True},
        {
            "score": "total_neighbors",
            "top": 30,
            "sources": "sources.txt",
            "layer": "RT",
            "explain": True,
        },
        {
            "score": "random",
            "k": 4,
            "seed": 7,
            "exclude": "exclude.csv",
            "layer": "mt",
            "merged": True,
        },
    ],
    ids=lambda options: options["score"],
)
def test_recommendations_agree(folder, options):
    options = {k: folder / v if k in ("sources", "exclude") else v for k, v in options.items()}
    assert_same(*(sparklink.recommend(folder / "graph", plan=plan, **options) for plan in PLANS))


@pytest.mark.parametrize(
    "options",
    [
        {"score": JOIN_SCORES},
        {"score": WEIGHTED_JOIN_SCORES, "weighted": True, "directed": True},
        {"score": ["jaccard", "resource_allocation"], "half_life": 0.0625},
    ],
    ids=["plain", "weighted", "steep"],
)
def test_pair_scores_agree(folder, options):
    graph, pairs = folder / "graph", folder / "pairs.csv"
    assert_same(*(sparklink.score(graph, pairs, plan=plan, **options) for plan in PLANS))


def test_batches_partitions_and_sql_modes_change_nothing(spark, run, folder, monkeypatch):
    expected = sparklink.recommend(folder / "graph", score="resource_allocation")
    changes = {"sql.shuffle.partitions": "7", "sql.adaptive.enabled": "false"}
    changes["sql.ansi.enabled"] = str(spark.conf.get("spark.sql.ansi.enabled") != "true").lower()
    for name, value in changes.items():
        run.cleanup.callback(spark.conf.set, f"spark.{name}", spark.conf.get(f"spark.{name}"))
        spark.conf.set(f"spark.{name}", value)
    shuffled = spark.read.parquet(str(folder / "graph" / "edges")).repartition(7)
    assert_same(expected, sparklink.recommend(shuffled, score="resource_allocation"))
    monkeypatch.setattr("sparklink.scores.join.ranking.ENTRIES_PER_SLOT", 600)
    assert_same(expected, sparklink.recommend(shuffled, score="resource_allocation", plan="join"))


@pytest.fixture(scope="module")
def graph_with_hubs(spark, tmp_path_factory):
    """A graph whose three longest rows are long enough for the kernel to prune."""
    folder = tmp_path_factory.mktemp("hubs")
    events = hub_events(5, nodes=1200, rows=14_000)
    assert np.sum(GraphView(events).adjacency.undirected.row_lengths > MAX_SHORT_ROW) >= 3
    (folder / "edges.csv").write_text(as_csv(events))
    sparklink.ingest(folder / "edges.csv", folder / "graph")
    return folder / "graph"


@pytest.mark.parametrize(
    "options",
    [
        {"score": "resource_allocation"},
        {"score": "jaccard", "weighted": True, "top": 200, "sources": list(range(0, 1200, 2))},
    ],
    ids=lambda options: options["score"],
)
def test_broadcast_and_shuffled_hubs_give_the_same_rows(graph_with_hubs, options, monkeypatch):
    # The longest rows are broadcast, and at least one that is still a hub is shuffled.
    monkeypatch.setattr("sparklink.scores.join.blocks.MAX_BROADCAST_ENTRIES", 1000)
    monkeypatch.setattr("sparklink.scores.join.ranking.ENTRIES_PER_BLOCK", 200_000)
    shared_rows = []
    share = Run.share
    expected = sparklink.recommend(graph_with_hubs, **options)
    monkeypatch.setattr(
        Run, "share", lambda run, rows: shared_rows.append(rows) or share(run, rows)
    )
    assert_same(expected, sparklink.recommend(graph_with_hubs, plan="join", **options))
    (hub_rows,) = shared_rows
    assert 1 <= len(hub_rows) < 3
    assert sum(map(len, hub_rows["columns"])) <= 1000
