import gzip
import json
import os
import time
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparklink
from sparklink import InputError
from sparklink.io.output import Destination

PATH = "a,b\nb,c\nc,d"


def recommend(graph, out, **options):
    sparklink.recommend(graph, out, score="common_neighbors", **options)


@pytest.mark.parametrize("name", ["out", "out.csv"])
def test_an_output_is_replaced_only_on_request(write, tmp_path, name):
    recommend(write(PATH), tmp_path / name)
    with pytest.raises(InputError, match="`overwrite`"):
        recommend(write(PATH), tmp_path / name)
    recommend(write("x,y\ny,z\nsrc2,x", "other.csv"), tmp_path / name, overwrite=True, header=False)
    assert sparklink.stats(tmp_path / name)["links"] == 2
    assert {path.name for path in tmp_path.glob("[!.]*")} == {name, "edges.csv", "other.csv"}


def test_overwrite_spares_inputs_and_foreign_folders(write, tmp_path):
    path, graph = write(PATH), tmp_path / "graph"
    sparklink.ingest(path, graph)
    for source, out in [(path, path), (graph, graph), (graph, graph / "edges"), (graph, tmp_path)]:
        with pytest.raises(InputError, match=r"the input|did not write"):
            recommend(source, out, overwrite=True)
    assert path.read_text() == PATH and sparklink.stats(graph)["links"] == 3


def test_overwrite_spares_inputs_within_folders_and_dataframes(spark, write, tmp_path):
    (tmp_path / "days").mkdir()
    day = write(PATH, "days/1.csv")
    for source in (tmp_path / "days", spark.read.csv(str(day))):
        with pytest.raises(InputError, match="delete the input"):
            recommend(source, day, overwrite=True)
    sparklink.ingest(day, tmp_path / "graph")
    with pytest.raises(InputError, match="holds a graph"):
        recommend(day, tmp_path / "graph", overwrite=True)


def test_the_working_folder_is_filled_and_modes_are_kept(write, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    for text in (PATH, "a,b"):
        sparklink.ingest(write(text), ".", overwrite=True)
    assert sparklink.stats(".")["links"] == 1 and len(os.listdir()) == 4
    write("", "private.csv").chmod(0o600)
    recommend(write(PATH), tmp_path / "private.csv", overwrite=True)
    assert (tmp_path / "private.csv").stat().st_mode & 0o777 == 0o600


def test_odd_but_real_paths(write, tmp_path):
    folder = tmp_path / "my days [old] 100%"
    (folder / "2027").mkdir(parents=True)
    (folder / "2027/1.csv.gz").symlink_to(write(gzip.compress(b"src,dst,t\na,b,1"), "blob"))
    (folder / "2.csv").write_text("src,dst,t\nb,c,2")
    (folder / "_SUCCESS").touch()
    assert sparklink.stats(folder)["links"] == sparklink.stats(folder / "*")["links"] == 2
    assert sparklink.ingest(folder, tmp_path / "g [1]").edges.count() == 2
    (folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match="table:NAME"):
        sparklink.stats(folder)


def test_a_folder_never_replaces_a_file(write, tmp_path):
    mine = write("x,y", "all.csv")
    for options in ({"append": True}, {"overwrite": True}):
        with pytest.raises(InputError, match="names a file"):
            sparklink.ingest(write(PATH), mine, **options)
    with pytest.raises(InputError, match="no folder replaces"):
        recommend(write(PATH), write("<p>", "page.html"), overwrite=True)
    assert (mine.read_text(), (tmp_path / "page.html").read_text()) == ("x,y", "<p>")
    with pytest.raises(InputError, match="lies in the output"):
        sparklink.evaluate(mine, tmp_path / "ev", report=tmp_path / "ev" / "report.html")


def test_outputs_beside_the_input_do_not_come_back_as_links(write, tmp_path):
    write("src,dst\na,b\nb,c\nshort")
    for _ in range(2):
        recommend(tmp_path, tmp_path / "links.csv", skip_bad_rows=True, overwrite=True)
    for source in (tmp_path, tmp_path / "*.csv"):
        assert (
            sparklink.ingest(source, tmp_path / "g", append=True, skip_bad_rows=True).metadata.rows
            == 2
        )
    assert sparklink.ingest(write("", "none.txt"), tmp_path / "g", append=True).metadata.rows == 2
    with pytest.raises(InputError, match=r"`nodes`.*empty"):
        sparklink.ingest(write("c,d", "new.txt"), tmp_path / "g", append=True, nodes=write("", "n"))
    assert sparklink.stats(tmp_path / "links.csv")["links"] == 1
    write("src,dst\nx,y", "links.csv"), write("src,dst\na,b")
    assert sparklink.stats(tmp_path / "*.csv")["links"] == 2


def test_overwrite_spares_what_a_user_put_in_an_output(write, tmp_path):
    recommend(write(PATH), tmp_path / "out")
    (tmp_path / "out" / "notes").mkdir()
    with pytest.raises(InputError, match="also holds notes"):
        recommend(write(PATH), tmp_path / "out", overwrite=True)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "part-0.parquet").touch()
    with pytest.raises(InputError, match="did not write"):
        recommend(write(PATH), tmp_path / "mine", overwrite=True)
    with pytest.raises(InputError, match="did not write"):
        recommend(write(PATH), write("my notes", "notes.txt"), overwrite=True)


@pytest.mark.parametrize(
    ("name", "manifest"), [("out", "out/_sparklink.json"), ("o.csv", ".o.csv.sparklink.json")]
)
def test_each_run_leaves_a_manifest_without_secrets(spark, run, write, tmp_path, name, manifest):
    spark.conf.set("spark.hadoop.fs.s3a.secret.key", "hunter2")
    run.cleanup.callback(spark.conf.unset, "spark.hadoop.fs.s3a.secret.key")
    before = time.time()
    recommend(write(PATH), tmp_path / name, k=3, seed=5)
    after = time.time()
    text = (tmp_path / manifest).read_text()
    about = json.loads(text)["run"]
    assert (json.loads(text)["rows"], about["input_rows"], about["command"]) == (4, 3, "recommend")
    assert about["inputs"] == [str(tmp_path / "edges.csv")] and "hunter2" not in text
    assert {"k": 3, "seed": 5, "score": "common_neighbors"}.items() <= about["options"].items()
    assert about["versions"]["spark"] == spark.version
    # The start is cut to whole seconds, and durations are rounded to hundredths.
    assert int(before) <= datetime.fromisoformat(about["started"]).timestamp() <= after
    assert about["step_seconds"]["Reading edges.csv"] <= about["seconds"] <= after - before + 0.01


def test_csv_is_safe_in_a_spreadsheet_and_reads_back(run, write, tmp_path):
    names = ["=1+1", "@x", "'=kept", "-5", "<script>", "a,b", "#tag"]
    path = write("src,dst\n" + "\n".join(f'hub,"{name}"' for name in names).replace("'=", "''="))
    recommend(path, tmp_path / "out")
    recommend(path, tmp_path / "out.csv")
    assert set(pq.read_table(tmp_path / "out")["src"].to_pylist()) == set(names)
    assert "'=1+1" in (tmp_path / "out.csv").read_text()
    assert '"=1+1' not in (tmp_path / "out.csv").read_text()
    read_back = run.collect(sparklink.ingest(tmp_path / "out.csv").tables["edges"])
    assert set(read_back["src"].to_pylist()) == set(names)


def test_a_catalog_table(spark, write):
    recommend(write(PATH), "table:new_links")
    assert spark.table("new_links").count() == 4
    with pytest.raises(InputError, match="`overwrite`"):
        recommend(write(PATH), "table:new_links")
    with pytest.raises(InputError, match="delete the input"):
        recommend("table:NEW_links", "table:default.new_links", overwrite=True)
    recommend(write("x,y\ny,z"), "table:new_links", overwrite=True, header=False)
    assert spark.table("new_links").count() == 2
    recommend(write(PATH), "table:new_links", overwrite=True, explain=True)
    assert spark.table("new_links").select("via").count() == 4
    spark.sql("DROP TABLE new_links")
    assert sparklink.stats("table:new_links")["rows"] == 4
    spark.range(3).write.saveAsTable("precious")
    with pytest.raises(InputError, match="did not write"):
        recommend(write(PATH), "table:precious", overwrite=True)
    with pytest.raises(InputError, match="not a table's name"):
        recommend(write(PATH), "table:a; DROP TABLE precious")
    assert spark.table("precious").count() == 3


def test_a_stored_graph_needs_no_index_and_knows_its_format(write, tmp_path, run):
    graph = tmp_path / "graph"
    sparklink.ingest(write(PATH), graph)
    (graph / "index/layout-1/row.npy").write_text("")
    assert sparklink.stats(graph)["links"] == 3
    run.locate(graph / "index").delete()
    assert sparklink.stats(graph)["links"] == 3
    manifest = json.loads((graph / "_sparklink.json").read_text())
    (graph / "_sparklink.json").write_text(json.dumps(manifest | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        sparklink.stats(graph)


def test_rows_come_back_as_pandas_with_python_lists_and_exact_ids(run):
    columns = {"id": [725300176525598721, None], "via": [["a", "b"], []], "score": [0.5, 1.0]}
    destination = Destination(run, None, False, as_pandas=True)
    frame = destination.write_rows(run.put(pa.table(columns)))
    assert frame["id"][0] == 725300176525598721 and frame["id"].isna()[1]
    assert frame["via"].tolist() == [["a", "b"], []] and type(frame["via"][0]) is list
