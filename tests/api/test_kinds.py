"""Directed, two-sided and signed graphs, in every verb."""

import inspect

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import sparklink
from sparklink import InputError
from sparklink.cli.commands import COMMANDS
from sparklink.cli.main import main
from tests.processes import ROOT

CASES = ROOT / "tests" / "cases"
PATH = "src,dst,year\na,b,2020\nb,c,2021"
SIGNED = "src,dst,{}\nann,bob,5\nbob,cy,5\nann,cy,-10\ncy,di,1"
PURCHASES = "src,dst\n" + "\n".join(f"user{n % 40},item{n // 30}" for n in range(1200))
NOT_PREDICTING = {"demo", "ingest", "stats", "remove"}
VERBS = [name.replace("-", "_") for name in COMMANDS if name not in NOT_PREDICTING]


@pytest.fixture
def rows(tmp_path):
    """A function that calls a verb and returns its rows, without the time that Spark takes."""

    def rows(verb, graph, *arguments, **options):
        verb(graph, *arguments, out=tmp_path / "rows", overwrite=True, **options)
        return pd.read_parquet(tmp_path / "rows")

    return rows


def pairs_of(frame):
    return set(zip(frame["src"], frame["dst"], strict=True))


def call(name, graph, write):
    """Call the verb with as few options as it takes."""
    pairs = write("src,dst\nann,cy", "pairs.csv")
    homes = write("id,lat,lon\nann,1,2", "homes.csv")
    given = {"pairs": pairs, "template": pairs, "seeds": homes, "locations": homes, "window": "1y"}
    verb = getattr(sparklink, name)
    parameters = inspect.signature(verb).parameters.values()
    options = {
        p.name: given[p.name] for p in parameters if p.default is p.empty and p.name in given
    }
    return verb(graph, **options, **({"score": "jaccard"} if name == "score" else {}))


def random_events(seed=0, nodes=60, count=900):
    rng = np.random.default_rng(seed)
    columns = {"src": rng.integers(nodes, size=count), "dst": rng.integers(nodes, size=count)}
    return pd.DataFrame(columns | {"weight": rng.choice([-2, 1, 2, 3], count)})


@pytest.mark.parametrize("in_spark", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_stats_count_as_networkx_does(write, monkeypatch, directed, in_spark):
    if in_spark:
        monkeypatch.setattr("sparklink.api.stats.index_fits", lambda run, graph: False)
    events = random_events()
    links = events.query("src != dst")
    kind = nx.DiGraph if directed else nx.Graph
    graph, negative = (kind(pairs_of(part)) for part in (links, links.query("weight < 0")))
    counts = sparklink.stats(write(events.to_csv(index=False)), directed=directed)
    assert (counts["links"], counts["negative_links"]) == (graph.size(), negative.size())
    assert (counts["directed"], counts["bipartite"]) == (directed, False)
    assert counts["reciprocity"] == (nx.reciprocity(graph) if directed else None)


def test_stats_count_two_sides_apart(write):
    events = random_events()
    counts = sparklink.stats(write(events.to_csv(index=False)), bipartite=True)
    sides = events["src"].nunique(), events["dst"].nunique()
    assert (counts["src_nodes"], counts["dst_nodes"], counts["nodes"]) == (*sides, sum(sides))
    assert (counts["links"], counts["self_loops"]) == (len(pairs_of(events)), 0)
    assert counts["negative_links"] == len(pairs_of(events.query("weight < 0")))


@pytest.mark.parametrize(
    ("name", "nodes", "links"),
    [("user_item.csv", 7, 6), ("jodie.csv", 6, 6), ("bipartite.konect", 5, 4)],
)
def test_user_1_is_not_item_1(spark, tmp_path, name, nodes, links):
    for graph in (CASES / name, sparklink.ingest(CASES / name, tmp_path / "graph")):
        counts = sparklink.stats(graph)
        assert (counts["bipartite"], counts["nodes"], counts["links"]) == (True, nodes, links)


def test_the_summary_shows_the_kind_of_graph(write, capsys):
    with pytest.raises(SystemExit):
        main(["stats", str(write("src,dst\na,b\nb,a\nb,c\nc,d")), "--directed"])
    shown = dict(line.split() for line in capsys.readouterr().out.splitlines())
    assert (shown["links"], shown["directed"], shown["reciprocity"]) == ("4", "yes", "0.50")


def test_verbs_follow_the_stored_direction_unless_told(write, tmp_path, rows):
    graph = sparklink.ingest(write(PATH), tmp_path / "graph", directed=True)
    pairs = write("src,dst\na,c\nc,a", "pairs.csv")
    template = write("src,dst\nx,y", "template.csv")
    for told, is_directed in (({}, True), ({"directed": False}, False)):
        assert sparklink.stats(graph, **told)["directed"] is is_directed
        listed = pairs_of(rows(sparklink.recommend, graph, **told))
        assert listed == {("a", "c")} | (set() if is_directed else {("c", "a")})
        scored = rows(sparklink.score, graph, pairs, score="common_neighbors", **told)
        assert scored["common_neighbors"].tolist() == [1, 0 if is_directed else 1]
        assert len(rows(sparklink.match, graph, template, **told)) == (4 if is_directed else 6)


@pytest.fixture(scope="module")
def follows(spark, tmp_path_factory):
    """A stored directed graph, in which most links go from a higher id to a lower one."""
    folder = tmp_path_factory.mktemp("follows")
    events = random_events(count=1500).drop(columns="weight").query("src > dst - 5")
    events.assign(year=2020 + np.arange(len(events)) % 4).to_csv(folder / "e.csv", index=False)
    return sparklink.ingest(folder / "e.csv", folder / "graph", directed=True)


def test_a_forecast_follows_the_graph(follows, rows):
    for told in (None, False):
        listed = rows(sparklink.forecast, follows, window="1y", directed=told)
        pairs = pairs_of(listed)
        assert any((dst, src) in pairs for src, dst in pairs) == (told is None)


def test_a_model_keeps_the_direction_that_it_was_trained_with(follows, rows):
    model = sparklink.train(follows, features="neighborhood", directed=False).model
    links = pairs_of(pd.read_csv(follows.stored.folder.local.parent / "e.csv", dtype=str))
    listed = pairs_of(rows(sparklink.recommend, follows, model=model))
    assert listed and not listed & {(dst, src) for src, dst in links}
    with pytest.raises(InputError, match="trained with `directed=False`"):
        sparklink.recommend(follows, model=model, directed=True)


def test_pair_features_follow_the_graph_and_a_fit_keeps_that(follows, spark):
    path = str(follows.stored.folder)
    assert "own_link" not in sparklink.PairFeatures(path, directed=False).feature_names()
    fitted = sparklink.PairFeatures(path).fit(spark.range(1))
    assert "own_link" in fitted.feature_names() and fitted.getOrDefault("directed") is True


def test_evaluate_must_be_told_how_to_read_a_directed_graph(follows):
    with pytest.raises(InputError, match=r"`directed=True`.*`directed=False`"):
        sparklink.evaluate(follows, score="jaccard")
    for directed in (True, False):
        report = sparklink.evaluate(follows, score="jaccard", directed=directed)
        assert report.evaluation.protocol.view_options.directed is directed


def test_layers_stay_undirected(write, rows):
    graph = write("src,dst,layer\na,b,home\nb,a,work")
    assert rows(sparklink.layers, graph, directed=True)["likelihood"].tolist() == [1, 1]


@pytest.mark.parametrize("name", VERBS)
def test_a_verb_refuses_two_sides(write, name):
    with pytest.raises(InputError, match=r"take a graph with two sides.*`bipartite=False`"):
        call(name, write(PURCHASES), write)


def test_pair_features_refuse_two_sides_and_signs(write):
    with pytest.raises(InputError, match="two sides"):
        sparklink.PairFeatures(write(PURCHASES)).feature_names()
    assert sparklink.PairFeatures(write(PURCHASES), bipartite=False).feature_names()
    with pytest.raises(InputError, match="negative weights"):
        sparklink.PairFeatures(write(SIGNED.format("weight"))).feature_names()


def test_two_sides_are_refused_before_the_input_is_looked_for():
    with pytest.raises(InputError, match="two sides"):
        sparklink.recommend("no-such-file.csv", "unused.csv", bipartite=True)


def test_sides_that_contradict_a_stored_graph_are_honoured_or_refused(write, tmp_path, rows):
    by_links = sparklink.ingest(write(PURCHASES), tmp_path / "by-links")
    assert sparklink.stats(by_links)["bipartite"]
    listed = rows(sparklink.recommend, by_links, score="jaccard", bipartite=False)
    assert listed.equals(
        rows(sparklink.recommend, write(PURCHASES), score="jaccard", bipartite=False)
    )
    for bipartite in (True, False):
        declared = sparklink.ingest(write("src,dst\n1,1\n1,2"), bipartite=bipartite)
        with pytest.raises(InputError, match="ingest its input again"):
            sparklink.stats(declared, bipartite=not bipartite)


@pytest.mark.parametrize("column", ["weight", "rating", "sign"])
def test_cy_is_never_recommended_to_ann(write, rows, column):
    listed = pairs_of(rows(sparklink.recommend, write(SIGNED.format(column))))
    assert listed == {("bob", "di"), ("di", "bob")}


@pytest.mark.parametrize(
    "options",
    [
        {"score": "adamic_adar", "weighted": True},
        {"score": "adamic_adar", "weighted": True, "plan": "join"},
        {"score": "preferential_attachment", "top": 200},
        {"score": "katz", "directed": True},
        {},
    ],
    ids=str,
)
def test_negative_events_act_as_excluded_pairs(write, tmp_path, rows, options):
    events = random_events()
    signed = sparklink.ingest(write(events.to_csv(index=False)), tmp_path / "graph")
    positive = write(events.query("weight > 0").to_csv(index=False), "positive.csv")
    negative = events.query("weight < 0")
    exclude = write(negative.to_csv(index=False), "negative.csv")
    listed = rows(sparklink.recommend, signed, **options)
    expected = rows(sparklink.recommend, positive, exclude=exclude, **options | {"plan": "auto"})
    pd.testing.assert_frame_equal(listed, expected)
    assert len(listed) and not pairs_of(listed) & pairs_of(negative.astype(str))


def test_a_negative_event_is_no_evidence_for_a_pair(write, rows):
    pairs = write("src,dst\nann,di\nann,cy", "pairs.csv")
    scored = rows(sparklink.score, write(SIGNED.format("weight")), pairs, score="common_neighbors")
    assert scored["common_neighbors"].tolist() == [0, 1]


def test_a_graph_of_negative_links_only_gives_no_recommendation(write, rows):
    assert rows(sparklink.recommend, write("src,dst,weight\na,b,-1\nb,c,-1")).empty


@pytest.mark.parametrize("name", sorted(set(VERBS) - {"recommend", "score", "train"}))
def test_other_verbs_refuse_negative_weights(write, name):
    with pytest.raises(InputError, match="negative weights, in 1 of its rows"):
        call(name, write(SIGNED.format("weight")), write)


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        (sparklink.recommend, {}),
        (sparklink.recommend, {"plan": "join"}),
        (sparklink.forecast, {"window": "1y"}),
    ],
)
def test_an_exclude_with_no_id_of_the_graph_publishes_nothing(write, tmp_path, verb, options):
    exclude = write("src,dst\nA,C", "exclude.csv")
    with pytest.raises(InputError, match="No id of `exclude` is in the graph"):
        verb(write(PATH), tmp_path / "out.csv", exclude=exclude, **options)
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("text", ["src,dst\n", "src,dst\na,stranger\n"])
def test_an_exclude_may_block_nothing(write, rows, text):
    assert len(rows(sparklink.recommend, write(PATH), exclude=write(text, "exclude.csv"))) == 2


def test_a_file_with_only_a_header_does_not_hide_the_others_of_an_exclude(write, tmp_path, rows):
    write("src,dst\n", "blocked-1.csv")
    write("src,dst\na,c\n", "blocked-2.csv")
    assert rows(sparklink.recommend, write(PATH), exclude=tmp_path / "blocked-*.csv").empty


def test_an_exclude_of_no_bytes_is_taken_for_a_failed_export(write, rows):
    with pytest.raises(InputError, match="empty"):
        rows(sparklink.recommend, write(PATH), exclude=write("", "exclude.csv"))
