"""Public data sets load with their published counts."""

import pytest

import sparklink

TIMED = {"columns": "src,dst,time"}
CASES = [
    ("dblp/papers.parquet", {}, {"papers": 2358724, "nodes": 1362296, "links": 5184676}),
    ("dblp/excerpts/head.xml", {}, {"papers": 55, "nodes": 61, "links": 28}),
    ("dblp/excerpts/fragment.xml", {}, {"papers": 1052, "nodes": 608, "links": 582}),
    ("dblp/excerpts/aliases.xml", {}, {"papers": 521, "nodes": 1227, "links": 2224}),
    ("multiplex/sanremo2016", {}, {"nodes": 56562, "layer_names": ["MT", "RE", "RT"]}),
    ("multiplex/sanremo2016/*activity*", {}, {"nodes": 55897, "layers": 3, "rows": 466678}),
    ("multiplex/twitter-foursquare", {}, {"layer_names": ["TF1", "TF2"], "rows": 32561}),
    ("multiplex/cs-aarhus", {}, {"nodes": 61, "links": 353, "layers": 5}),
    ("multiplex/aucs.mpx", {}, {"nodes": 61, "links": 353, "layers": 5}),
    ("multiplex/lazega", {}, {"nodes": 71, "layers": 3}),
    ("multiplex/pierre-auger", {}, {"nodes": 514, "layers": 16}),
    ("location/gowalla/friends.txt", {}, {"rows": 46001}),
    ("location/lastfm-asia/edges.csv", {}, {"nodes": 7624, "links": 27806}),
    ("temporal/CollegeMsg.txt.gz", TIMED, {"nodes": 1899, "rows": 59835}),
    ("temporal/email-Eu-core-temporal.txt.gz", TIMED, {"nodes": 986, "first_time": "0"}),
    ("temporal/out.munmun_digg_reply", {}, {"nodes": 30398, "rows": 87627}),
    ("static/CA-CondMat.txt", {}, {"nodes": 23133, "links": 93439}),
    ("static/CA-GrQc.txt", {}, {"nodes": 5242, "links": 14484}),
    ("static/USAir-weighted.txt", {}, {"nodes": 332, "links": 2126}),
    ("static/seal", {}, {"layers": 8}),
    ("static/seal/NS.txt", {}, {"nodes": 1461, "links": 2742}),
]


@pytest.mark.parametrize(("path", "options", "expected"), CASES, ids=[case[0] for case in CASES])
def test_counts(data, path, options, expected):
    counts = sparklink.stats(data / path, **options)
    assert {name: counts[name] for name in expected} == expected
