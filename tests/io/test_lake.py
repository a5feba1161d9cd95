"""Real S3 and real Iceberg."""

import json

import pytest

import sparklink
from sparklink import InputError
from tests.lake import ON_SPARK_3, SECRET
from tests.oracles import as_csv, hub_events

needs_iceberg = pytest.mark.skipif(not ON_SPARK_3, reason="Iceberg has no jar for this Spark")


def test_a_daily_job_on_s3_equals_one_on_disk(spark, run, write, bucket):
    days = [write(as_csv(hub_events(day)), f"{day}.csv") for day in range(2)]
    graphs, parts = [], []
    for day in days:
        run.locate(day).copy_to(run.locate(f"{bucket}/events/{day.name}"))
        graphs.append(sparklink.ingest(f"{bucket}/events/*.csv", f"{bucket}/graph", append=True))
        parts += graphs[-1].tables["edges"].children()
        sparklink.recommend(f"{bucket}/graph", f"{bucket}/links", score="jaccard", overwrite=True)
    expected = sparklink.recommend(days, score="jaccard")
    assert sorted(spark.read.parquet(f"{bucket}/links").collect()) == sorted(expected.collect())
    assert sparklink.stats(f"{bucket}/graph") == sparklink.stats(days)
    first, last = (graph.tables["edges"] for graph in graphs)
    assert last.children() and not (first / parts[0].name).exists()
    manifest = run.locate(f"{bucket}/links/_sparklink.json").read_text()
    assert f"{bucket}/graph" in manifest and SECRET not in manifest


@needs_iceberg
def test_iceberg_tables_in_and_out(spark, tmp_path):
    events = spark.createDataFrame([(1, 2), (2, 3)], "src long, dst long")
    events.writeTo("lake.social.events").create()
    source, graph, out = "table:lake.social.events", tmp_path / "graph", "table:lake.social.links"
    sparklink.recommend(sparklink.ingest(source, graph, append=True), out, score="jaccard")
    spark.sql("INSERT INTO lake.social.events VALUES (3, 4)")
    assert sparklink.ingest(source, graph, append=True).facts.rows == 3
    with pytest.raises(InputError, match="--overwrite"):
        sparklink.recommend(graph, out, score="jaccard")
    sparklink.recommend(graph, out, score="jaccard", overwrite=True)
    pairs = {tuple(row) for row in spark.table("lake.social.links").select("src", "dst").collect()}
    assert pairs == {(1, 3), (3, 1), (2, 4), (4, 2)}
    assert spark.table("lake.social.links.snapshots").count() == 2
    properties = dict(spark.sql("SHOW TBLPROPERTIES lake.social.links").collect())
    assert json.loads(properties["sparklink.manifest"])["rows"] == 4
    with pytest.raises(InputError, match="did not write"):
        sparklink.recommend(graph, source, score="jaccard", overwrite=True)
