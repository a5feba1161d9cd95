"""Real S3, HDFS, Iceberg and Delta."""

import json
import sys

import pyarrow as pa
import pytest

import sparklink
from sparklink import InputError
from sparklink.engine.cluster import ClusterRun
from sparklink.engine.hadoop import HadoopPath
from sparklink.io.output import Destination
from sparklink.io.overwriting import check_writable
from tests.lake import ON_SPARK_3, READER, SECRET, delta_jars, hdfs_server
from tests.oracles import as_csv, hub_events
from tests.processes import output_of

on_spark_3 = pytest.mark.skipif(not ON_SPARK_3, reason="Iceberg has no jar for this Spark")


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    with hdfs_server(tmp_path_factory.mktemp("hdfs")) as address:
        yield address


@pytest.fixture(params=["s3", "hdfs"])
def lake(request):
    if request.param == "s3":
        return request.getfixturevalue("bucket")
    return f"{request.getfixturevalue('hdfs')}/lake"


def test_a_daily_job_in_a_lake_equals_one_on_disk(spark, run, write, lake):
    days = [write(as_csv(hub_events(day)), f"{day}.csv") for day in range(2)]
    graphs, parts = [], []
    for day in days:
        run.locate(day).copy_to(run.locate(f"{lake}/events/{day.name}"))
        graphs.append(sparklink.ingest(f"{lake}/events/*.csv", f"{lake}/graph", append=True))
        parts += graphs[-1].tables["edges"].children()
        sparklink.recommend(f"{lake}/graph", f"{lake}/links", score="jaccard", overwrite=True)
    expected = sparklink.recommend(days, score="jaccard")
    assert sorted(spark.read.parquet(f"{lake}/links").collect()) == sorted(expected.collect())
    assert sparklink.stats(f"{lake}/graph") == sparklink.stats(days)
    assert len(parts) == 3 and parts[0].exists()
    sparklink.recommend(days, f"{lake}/links.csv", score="jaccard")
    assert run.locate(f"{lake}/links.csv").read_text().count("\n") == expected.count() + 1
    assert run.locate(lake).names() == [
        ".links.csv.sparklink.json",
        "events",
        "graph",
        "links",
        "links.csv",
    ]
    manifest = run.locate(f"{lake}/links/_sparklink.json").read_text()
    assert f"{lake}/graph" in manifest and SECRET not in manifest


def test_an_output_on_hdfs_is_in_its_folders_group(spark, hdfs):
    with ClusterRun(spark, f"{hdfs}/scratch") as run:
        team = run.locate(f"{hdfs}/team")
        team.make_folder()
        team._system.setOwner(team._at, None, "analysts")
        Destination(run, f"{team}/rows", overwrite=False).write_rows(run.put(pa.table({"n": [1]})))
    written = [team / "rows", *(team / "rows").children()]
    assert [team._system.getFileStatus(path._at).getGroup() for path in written] == ["analysts"] * 2


def test_a_read_only_folder_on_hdfs_is_refused(run, hdfs):
    folder = run.locate(f"{hdfs}/theirs")
    folder.make_folder()
    # This process's user is the server's superuser, whom modes do not bind.
    system = folder._classes.hadoop.fs.FileSystem.get(folder._at.toUri(), folder._settings, "guest")
    with pytest.raises(InputError, match="theirs is read-only"):
        check_writable(HadoopPath(folder._classes, system, folder._at) / "new/links", "links")


def test_a_read_only_bucket_is_refused(run, bucket):
    folder = run.locate(bucket)
    settings = folder._classes.hadoop.conf.Configuration(folder._settings)
    settings.set("fs.s3a.access.key", READER)
    system = folder._classes.hadoop.fs.FileSystem.newInstance(folder._at.toUri(), settings)
    with pytest.raises(InputError, match="read-only"):
        check_writable(HadoopPath(folder._classes, system, folder._at) / "links", "links")


@on_spark_3
def test_iceberg_tables_in_and_out(spark, tmp_path):
    events = spark.createDataFrame([(1, 2), (2, 3)], "src long, dst long")
    events.writeTo("lake.social.events").create()
    source, graph, out = "table:lake.social.events", tmp_path / "graph", "table:lake.social.links"
    sparklink.recommend(sparklink.ingest(source, graph, append=True), out, score="jaccard")
    spark.sql("INSERT INTO lake.social.events VALUES (3, 4)")
    assert sparklink.ingest(source, graph, append=True).metadata.rows == 3
    with pytest.raises(InputError, match="`overwrite`"):
        sparklink.recommend(graph, out, score="jaccard")
    sparklink.recommend(graph, out, score="jaccard", overwrite=True)
    pairs = {tuple(row) for row in spark.table("lake.social.links").select("src", "dst").collect()}
    assert pairs == {(1, 3), (3, 1), (2, 4), (4, 2)}
    assert spark.table("lake.social.links.snapshots").count() == 2
    properties = dict(spark.sql("SHOW TBLPROPERTIES lake.social.links").collect())
    assert json.loads(properties["sparklink.manifest"])["rows"] == 4
    with pytest.raises(InputError, match="did not write"):
        sparklink.recommend(graph, source, score="jaccard", overwrite=True)


def test_delta_tables_in_and_out(tmp_path):
    """In a process of its own, because Delta replaces the session's catalog."""
    properties = {
        "spark.driver.extraClassPath": ":".join(delta_jars()),
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.sources.default": "delta",
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -XX:TieredStopAtLevel=1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.shuffle.partitions": "1",
    }
    odd = tmp_path / 'it\'s "${env:HOME}" é.csv'
    odd.write_text("src,dst\n1,4")
    job = f"""
import sparklink
spark = sparklink.session({properties!r})
spark.sql("CREATE TABLE events USING delta AS VALUES (1, 2), (2, 3) AS t(src, dst)")
sparklink.recommend("table:events", "table:links", score="jaccard")
spark.sql("INSERT INTO events VALUES (3, 4)")
sparklink.recommend("table:events", "table:links", score="jaccard", exclude={str(odd)!r},
    explain=True, overwrite=True)
print([spark.sql(f"SELECT * FROM links VERSION AS OF {{n}}").count() for n in (0, 1)])
print(spark.table("links").columns[-1])
print(dict(spark.sql("SHOW TBLPROPERTIES links").collect())["sparklink.manifest"])
"""
    counts, last, manifest = output_of(sys.executable, "-c", job, cwd=tmp_path).split("\n", 2)
    assert (counts, last) == ("[2, 4]", "via")
    assert json.loads(manifest)["run"]["options"]["exclude"] == str(odd)
