"""Checksums, the tables that are built when needed, and graphs with two sides."""

import json
import os
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import sparklink
from sparklink import InputError
from sparklink.engine.cluster import ClusterRun
from sparklink.engine.lock import locked
from sparklink.index import graph_index
from tests.engine.test_standalone import FULL
from tests.io.test_append import contents, day, days, events, save


@pytest.fixture
def graph(write, tmp_path):
    nodes = write("id,age\nb,5", "nodes.csv")
    sparklink.ingest(save(days(1, 2), tmp_path / "1.csv"), tmp_path / "graph", nodes=nodes)
    return tmp_path / "graph"


@pytest.fixture
def appended(graph, tmp_path):
    sparklink.ingest(save(day(3), tmp_path / "2.csv"), graph, append=True)
    return graph


def zero_a_block(file):
    content, times = file.read_bytes(), file.stat()
    file.write_bytes(content[:-16] + bytes(8) + content[-8:])
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert file.read_bytes() != content


@pytest.mark.parametrize("table", ["edges", "attributes", "vertices"])
@pytest.mark.parametrize("damage", ["missing", "changed", "extra"])
def test_a_damaged_table_is_an_error_that_names_the_part(graph, table, damage):
    part = next((graph / table).glob("*.parquet"))
    if damage == "extra":
        part = shutil.copy(part, part.with_name("part-0000009-0123456789ab.parquet"))
    else:
        (Path.unlink if damage == "missing" else zero_a_block)(part)
    with pytest.raises(InputError, match=f"damaged.*{table}/{part.name}"):
        sparklink.stats(graph)


def test_format_1_misses_a_part_by_its_count_of_rows(tmp_path, spark):
    graph = shutil.copytree(Path(__file__).parents[1] / "formats/graph-1", tmp_path / "graph")
    (part,) = (graph / "edges").iterdir()
    pq.write_table(pq.read_table(part)[1:], part)
    with pytest.raises(InputError, match="295 rows, and not 296"):
        sparklink.stats(graph)


def test_a_damaged_index_is_built_again_and_kept(graph, caplog):
    before = contents(graph)
    zero_a_block(graph / "index/layout-1/row.npy")
    assert sparklink.stats(graph)["links"] == 3
    assert "built again" in caplog.text and contents(graph) == before


def test_the_index_is_kept_once_it_is_needed(appended, monkeypatch):
    manifest = (appended / "_sparklink.json").read_bytes()
    assert sparklink.stats(appended)["nodes"] == 5
    assert len(pq.read_table(appended / "vertices")) == 5
    monkeypatch.delattr(graph_index, "read_events")
    assert sparklink.stats(appended)["nodes"] == 5
    assert (appended / "_sparklink.json").read_bytes() == manifest


def test_nothing_is_kept_if_busy_read_only_or_of_other_nodes(run, write, appended, monkeypatch):
    before = contents(appended)
    with locked(run.locate(appended)):
        assert sparklink.stats(appended)["nodes"] == 5
    assert sparklink.stats(appended, nodes=write("id,age\nz,1", "other.csv"))["nodes"] == 6

    def refuse(*arguments):
        raise PermissionError

    with monkeypatch.context() as patch:  # File modes do not bind root.
        patch.setattr("sparklink.engine.storage_path.StoragePath._receive", refuse)
        assert sparklink.stats(appended)["nodes"] == 5
    assert contents(appended) == before


def test_an_index_is_not_kept_for_a_graph_that_changed_meanwhile(write, appended, monkeypatch):
    keep = graph_index.keep

    def remove_first(*arguments):
        sparklink.remove(appended, nodes=write("id\na1", "erased.csv"))
        keep(*arguments)

    monkeypatch.setattr(graph_index, "keep", remove_first)
    with pytest.raises(OSError, match="Run this again"):
        sparklink.stats(appended)
    assert not (appended / "index").exists() and not (appended / "vertices").exists()


def test_two_sides_keep_their_ids_apart(write, tmp_path):
    folder = tmp_path / "graph"
    graph = sparklink.ingest(write("src,dst\n1,1\n1,2"), folder, bipartite=True)
    stored = pq.read_table(folder / "vertices").to_pylist()
    assert sorted(row["side"] + str(row["id"]) for row in stored) == ["dst1", "dst2", "src1"]
    assert not (folder / "index").exists()
    after = sparklink.ingest(write("src,dst\n2,2", "more.csv"), folder, append=True)
    assert after.metadata.bipartite and after.metadata.self_loops == 0
    frame = graph.to_graphframe()
    assert sorted(row.id for row in frame.vertices.collect()) == [
        "dst:1",
        "dst:2",
        "src:1",
        "src:2",
    ]
    assert {tuple(row) for row in frame.edges.collect()} >= {("src:1", "dst:1")}


@pytest.mark.skipif(not FULL, reason="it is slow; set SPARKLINK_CLUSTER=full")
def test_a_cluster_appends_and_removes_in_an_object_store(
    spark, run, write, bucket, monkeypatch, tmp_path
):
    for module in ("job", "remove"):
        start = lambda *_: ClusterRun(spark, f"{bucket}/scratch")  # noqa: E731
        monkeypatch.setattr(f"sparklink.api.{module}.start_run", start)
    folder = f"{bucket}/graph"
    sparklink.ingest(save(days(1, 2), tmp_path / "1.csv"), folder, append=True)
    sparklink.ingest(save(days(2, 3), tmp_path / "2.csv"), folder, append=True)
    graph = sparklink.remove(folder, nodes=write("id\na1", "erased.csv"))
    expected = sorted(tuple(row.values()) for row in days(1, 2, 3)[1:].to_pylist())
    assert events(run, graph) == expected


@pytest.mark.parametrize("key", ["parts", "facts", "format", "tables", "kind", "crc32", None])
def test_a_damaged_manifest_is_an_error(graph, tmp_path, key):
    salt = sparklink.remove(graph, nodes=["b"]).metadata.removal_salt
    text = (graph / "_sparklink.json").read_text()
    manifest = json.loads(text if key else text.replace(salt, salt[::-1]))
    manifest.pop(key, None)
    (graph / "_sparklink.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="damaged"):
        sparklink.stats(graph)
    with pytest.raises(InputError, match="damaged"):
        sparklink.ingest(save(day(3), tmp_path / "2.csv"), graph, append=True)
