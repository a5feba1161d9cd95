"""The multiplex scores under the join plan give the rows that the broadcast plan gives."""

import pytest

import sparklink
from sparklink.errors import InputError
from tests.oracles import all_pairs, as_csv, hub_events
from tests.scores.test_plans import PLANS, assert_same

EVENTS = hub_events(6, nodes=30, rows=330, layers=("RT", "MT", "RE"))


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("multiplex_plans")
    (folder / "edges.csv").write_text(as_csv(EVENTS))
    (folder / "pairs.csv").write_text("\n".join(f"{u},{v}" for u, v in all_pairs(31).T))
    sparklink.ingest(folder / "edges.csv", folder / "graph")
    return folder


@pytest.mark.parametrize(
    "options",
    [
        {"score": "layer_likelihood", "top": 40, "layer_weights": "RT=0.25"},
        {"score": "nlflp", "k": 5, "directed": True, "weighted": True, "explain": True, "seed": 3},
    ],
    ids=lambda options: options["score"],
)
def test_recommendations_agree(folder, options, monkeypatch):
    # So few steps make betweenness a sample, and some rows are long enough to be broadcast.
    monkeypatch.setattr("sparklink.multiplex.layers.BETWEENNESS_STEPS", 1)
    monkeypatch.setattr("sparklink.scores.join.blocks.MIN_HUB_ROW", 6)
    graph = folder / "graph"
    assert_same(*(sparklink.recommend(graph, layer="MT", plan=plan, **options) for plan in PLANS))


def test_pair_scores_agree_beside_a_score_of_one_layer(folder):
    scores = ["nlflp", "jaccard", "multiplex_adamic_adar"]
    graph, pairs = folder / "graph", folder / "pairs.csv"
    assert_same(
        *(sparklink.score(graph, pairs, score=scores, layer="RE", plan=plan) for plan in PLANS)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a `layer` to predict. Choose from: MT, RE, RT"),
        ({"layer": "RE", "directed": True}, "needs undirected links"),
    ],
)
def test_unmet_needs_are_refused(folder, options, message):
    with pytest.raises(InputError, match=message):
        sparklink.recommend(folder / "graph", score="multiplex_adamic_adar", plan="join", **options)
