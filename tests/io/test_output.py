import gzip
import json
import os
import stat
import struct
import time
import uuid
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparklink
from sparklink import InputError
from sparklink.engine.cluster import ClusterRun
from sparklink.io.output import Destination
from tests.lake import viewfs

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


@pytest.fixture
def team_folder(tmp_path):
    """A folder with setgid, of a group that is not this process's own."""
    groups = [4242] if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not groups:
        pytest.skip("this user has no second group")
    folder = tmp_path / "team"
    folder.mkdir()
    os.chown(folder, -1, min(groups))
    folder.chmod(0o2775)
    return folder


@pytest.mark.parametrize("name", ["links", "links.csv", "new/links", "."])
def test_an_output_is_in_the_group_of_a_setgid_folder(write, team_folder, name):
    group = team_folder.stat().st_gid
    for _ in range(2):
        recommend(write(PATH), team_folder / name, overwrite=True)
        assert {path.stat().st_gid for path in [team_folder, *team_folder.rglob("*")]} == {group}


def test_a_graph_stays_in_the_group_of_a_setgid_folder(write, team_folder):
    graph = team_folder / "graph"
    for text in (PATH, "d,e\ne,f"):
        sparklink.ingest(write(text, f"{len(text)}.csv"), graph, append=True, header=False)
        recommend(graph, team_folder / "links", overwrite=True)
    entries = [path.stat() for path in team_folder.rglob("*")]
    assert {entry.st_gid for entry in entries} == {team_folder.stat().st_gid}
    assert all(entry.st_mode & stat.S_ISGID for entry in entries if stat.S_ISDIR(entry.st_mode))


def test_an_output_gets_its_folders_default_acl(write, tmp_path):
    # Linux's format: a version, then a tag, rights and id for the owner, the group, group 4242,
    # the mask and the others.
    entries = [(1, 7, -1), (4, 5, -1), (8, 5, 4242), (16, 5, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    (tmp_path / "team").mkdir()
    try:
        os.setxattr(tmp_path / "team", "system.posix_acl_default", acl)
    except (OSError, AttributeError):
        pytest.skip("this file system has no ACLs")
    recommend(write(PATH), tmp_path / "team/links")
    part = next(tmp_path.glob("team/links/part-*"))
    assert struct.pack("<HHi", *entries[2]) in os.getxattr(part, "system.posix_acl_access")


@pytest.mark.parametrize("name", [".", "links", "links.csv", "new/links"])
def test_a_read_only_folder_is_refused_before_reading(spark, tmp_path, monkeypatch, name):
    folder, access = tmp_path / "locked", os.access
    folder.mkdir(mode=0o555)
    if os.geteuid() == 0:  # Modes do not bind root.
        monkeypatch.setattr(os, "access", lambda path, mode: path != folder and access(path, mode))
    with pytest.raises(InputError, match="locked is read-only"):
        recommend(tmp_path / "unread.csv", folder / name)


def test_an_output_below_a_file_is_refused_before_reading(write, tmp_path):
    with pytest.raises(InputError, match=r"edges\.csv is a file"):
        recommend(tmp_path / "unread.csv", write(PATH) / "new" / "links")


def test_scratch_and_output_under_different_viewfs_mounts(spark, tmp_path):
    mounts = {name: tmp_path / name for name in ("scratch", "data")}
    for folder in mounts.values():
        folder.mkdir()
    root = viewfs(spark, uuid.uuid4().hex, **mounts)
    with ClusterRun(spark, f"{root}/scratch") as run:
        for count in (2, 3):
            rows = run.put(pa.table({"n": range(count)}))
            Destination(run, f"{root}/data/rows", overwrite=True).write_rows(rows)
            assert len(pq.read_table(tmp_path / "data/rows")) == count
        with pytest.raises(InputError, match="read-only"):
            Destination(run, f"{root}/rows", overwrite=False)
    assert os.listdir(tmp_path / "data") == ["rows"] and not os.listdir(tmp_path / "scratch")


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
