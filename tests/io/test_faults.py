"""Writers that die, run out of disk or collide. Killed executors are in test_standalone.py."""

import itertools
import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa
import pytest

import sparklink
from sparklink import InputError
from sparklink.engine import lock
from sparklink.engine.hadoop import HadoopPath
from sparklink.engine.storage_path import StoragePath
from sparklink.io import publish
from sparklink.io.output import Destination
from tests.processes import in_new_process

OLD, NEW = "src,dst\na,b\nb,c", "src,dst\np,q\nq,r\nr,s"


class Killed(BaseException):
    pass


@pytest.fixture(params=["disk", "s3"])
def folder(request, tmp_path):
    return str(tmp_path / "out") if request.param == "disk" else request.getfixturevalue("bucket")


@pytest.fixture
def deaths(monkeypatch):
    """Runs a writer again and again, each time dead from a later change of its target onward."""

    def each_death(write, folder, stride=1):
        for survived in itertools.count(0, stride):
            changes = itertools.count()

            def mortal(change, changes=changes, survived=survived):
                def guarded(*arguments):
                    aimed = any(folder in str(a) and ".lock" not in str(a) for a in arguments)
                    if aimed and next(changes) >= survived:
                        raise Killed
                    return change(*arguments)

                return guarded

            with monkeypatch.context() as patch:
                for kind in (StoragePath, HadoopPath):
                    for name in ("write", "_take", "_receive", "delete"):
                        patch.setattr(kind, name, mortal(getattr(kind, name)))
                patch.setattr(publish, "_exchange", mortal(publish._exchange))
                try:
                    write()
                    return
                except Killed:
                    pass
            yield

    return each_death


def numbers(run, out, count):
    rows = run.put(pa.table({"n": range(count)}), least_per_file=1)
    Destination(run, out, overwrite=True).write_rows(rows)


def test_a_graph_is_whole_wherever_its_writer_dies(write, folder, deaths):
    graph, new = f"{folder}/graph", write(NEW, "new.csv")
    sparklink.ingest(write(OLD), graph)
    dying = deaths(
        lambda: sparklink.ingest(new, graph, overwrite=True), folder, 1 + 3 * ("s3a" in folder)
    )
    seen = [sparklink.stats(graph)["links"] for _ in dying]
    assert seen[0] == 2 and set(seen) <= {2, 3} and sparklink.stats(graph)["links"] == 3


@pytest.mark.parametrize("name", ["rows", "rows.csv"])
def test_a_table_is_whole_wherever_its_writer_dies(run, folder, deaths, name):
    out = f"{folder}/{name}"

    def rows():
        run.locate(out).copy_to(run.locate(copy := run.new_path()))
        return len(pd.read_csv(copy) if "." in name else pd.read_parquet(copy))

    numbers(run, out, 8)
    seen = [rows() for _ in deaths(lambda: numbers(run, out, 20), folder)]
    assert seen[0] == 8 and set(seen) <= {8, 20} and rows() == 20
    assert set(run.locate(folder).names()) - {f".{name}.sparklink.json"} == {name}


@pytest.mark.parametrize("can_swap", [True, False])
def test_a_graph_is_whole_wherever_an_append_or_a_removal_dies(
    write, tmp_path, deaths, monkeypatch, can_swap
):
    if not can_swap:
        monkeypatch.setattr(publish, "_exchange", lambda one, other: False)
    graph, old, new = tmp_path / "out" / "graph", write(OLD), write(NEW, "new.csv")
    nodes, erased = write("id,age\nq,5", "nodes.csv"), write("id\na", "erased.csv")
    changes = {
        5: lambda: sparklink.ingest(new, graph, append=True, nodes=nodes),
        1: lambda: sparklink.remove(graph, nodes=erased),
    }
    for links, change in changes.items():
        seen = []
        sparklink.ingest(old, graph, overwrite=True)
        for _ in deaths(change, str(graph.parent)):
            seen.append(sparklink.stats(graph)["links"])
            assert change().metadata.rows == links
            manifest = json.loads((graph / "_sparklink.json").read_text())
            assert set(os.listdir(graph / "edges")) == set(manifest["parts"]["edges"])
            assert set(os.listdir(graph)) <= {*manifest["entries"], "_sparklink.json"}
            sparklink.ingest(old, graph, overwrite=True)
        assert [count for count, _ in itertools.groupby(seen)] == [2, links]


def test_without_an_atomic_swap_a_rerun_restores_the_graph(write, tmp_path, deaths, monkeypatch):
    monkeypatch.setattr(publish, "_exchange", lambda one, other: False)
    graph, new = tmp_path / "out" / "graph", write(NEW, "new.csv")
    sparklink.ingest(write(OLD), graph)
    for _ in deaths(lambda: sparklink.ingest(new, graph, overwrite=True), str(graph.parent)):
        if not graph.exists():
            break
    assert not graph.exists()
    assert sparklink.stats(sparklink.ingest(new, graph, append=True))["links"] == 5


def test_a_first_write_that_died_is_unreadable_and_does_not_block_a_rerun(write, bucket, deaths):
    graph, edges = f"{bucket}/graph", write(OLD)
    for _ in zip(range(4), deaths(lambda: sparklink.ingest(edges, graph), bucket), strict=False):
        with pytest.raises(InputError, match=r"does not exist|still being written"):
            sparklink.stats(graph)
    assert sparklink.stats(sparklink.ingest(edges, graph))["links"] == 2


def test_a_driver_killed_while_it_holds_the_lock(write, tmp_path):
    graph, new = tmp_path / "graph", write(NEW, "new.csv")
    sparklink.ingest(write(OLD), graph)
    job = f"""
import os, sparklink, sparklink.io.publish
sparklink.io.publish._exchange = lambda one, other: os.kill(os.getpid(), 9)
sparklink.ingest({str(new)!r}, {str(graph)!r}, append=True)
"""
    assert in_new_process(sys.executable, "-c", job).returncode == -signal.SIGKILL
    assert (graph / "_journal.json").exists() and sparklink.stats(graph)["links"] == 2
    assert sparklink.stats(sparklink.ingest(new, graph, append=True))["links"] == 5
    assert not list(tmp_path.rglob(".*")) and not (graph / "_journal.json").exists()


def test_a_full_disk(write, tmp_path):
    if in_new_process("sh", "-c", f"unshare -rm mount -t tmpfs none {tmp_path}").returncode:
        pytest.skip("this machine lets no process mount a small disk of its own")
    large = write("\n".join(f"{n},{n * 7919 % 100_003}" for n in range(100_000)), "large.csv")
    job = f"""
import os, subprocess, sparklink
from sparklink.cli.main import main
def status(*arguments):
    try:
        main(arguments)
    except SystemExit as stop:
        return stop.code
def resize(size):
    subprocess.run(["mount", "-o", f"remount,size={{size}}", "disk"], check=True)
os.mkdir("disk")
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=600k", "none", "disk"], check=True)
append = "ingest", {str(large)!r}, "--out", "disk/graph", "--append"
sparklink.ingest({str(write(OLD))!r}, "disk/graph")
failed = status(*append)
print([failed, sparklink.stats("disk/graph")["rows"], len(os.listdir("disk"))])
resize("100m")
print([status(*append), sparklink.stats("disk/graph")["rows"], len(os.listdir("disk"))])
"""
    done = in_new_process("unshare", "-rm", sys.executable, "-c", job, cwd=tmp_path)
    results = list(map(json.loads, done.stdout.splitlines()))
    assert results == [[1, 2, 1], [0, 100_002, 1]], done.stderr
    assert "No space left" in done.stderr and "Traceback" not in done.stderr


def test_two_writers_at_once(spark, write, folder, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 12)
    inputs, together = [write(OLD, "old.csv"), write(NEW, "new.csv")], threading.Barrier(2)

    def writer(edges):
        together.wait()
        sparklink.ingest(edges, f"{folder}/graph", append=True)
        together.wait()
        try:
            sparklink.recommend(edges, f"{folder}/links", score="jaccard")
        except InputError as refusal:
            assert "already exists" in str(refusal)
            return 0
        return {"old.csv": 2, "new.csv": 4}[edges.name]

    with ThreadPoolExecutor() as threads:
        refused, written = sorted(threads.map(writer, inputs))
    assert sparklink.stats(f"{folder}/graph")["links"] == 5
    assert (refused, written) == (0, spark.read.parquet(f"{folder}/links").count())


def test_a_dead_writers_lease_runs_out_and_a_stalled_one_cannot_commit(run, bucket, monkeypatch):
    target = run.locate(f"{bucket}/out")
    with lock.locked(target) as stalled:
        monkeypatch.setattr(lock, "LEASE_SECONDS", 1)
        with lock.locked(target), pytest.raises(OSError, match="another writer"):
            stalled()


def test_a_reader_does_not_mix_two_versions_of_a_graph(write, tmp_path, monkeypatch):
    graph = tmp_path / "graph"
    sparklink.ingest(write(OLD), graph)
    load = sparklink.index.graph_index._load

    def replace_first(*arguments):
        sparklink.ingest(write(NEW), graph, overwrite=True)
        return load(*arguments)

    monkeypatch.setattr("sparklink.index.graph_index._load", replace_first)
    with pytest.raises(OSError, match="replaced while it was being read"):
        sparklink.stats(graph)
