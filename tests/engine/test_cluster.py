"""The code that a cluster runs, tried in the shared local session."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest
from pyspark import SparkContext, TaskContext

import sparklink
from sparklink import InputError
from sparklink.engine import shared_scratch
from sparklink.engine.cluster import ClusterRun
from sparklink.engine.workers import Threads
from sparklink.scores.predictor import Cost
from tests.io.test_dblp import DUMP
from tests.oracles import as_csv, hub_events


@pytest.fixture
def as_cluster(spark, tmp_path, monkeypatch):
    def switch():
        shared = str(tmp_path / "shared")
        monkeypatch.setattr("sparklink.api.job.start_run", lambda _: ClusterRun(spark, shared))
        monkeypatch.setattr("sparklink.engine.cluster.MODEST_BYTES", 0)
        monkeypatch.setattr(Cost, "sources_per_task", 10)

    return switch


def test_results_equal_local_mode(write, tmp_path, as_cluster):
    edges, dump = write(as_csv(hub_events(0))), write(DUMP, "dblp.xml")

    def results(name):
        out = tmp_path / name
        sparklink.recommend(edges, out / "top.csv", score="adamic_adar", explain=True)
        sparklink.score(edges, out / "top.csv", out / "pairs.csv", score="jaccard")
        sparklink.ingest(dump, out / "graph")
        texts = [sorted((out / file).read_text().splitlines()) for file in ("top.csv", "pairs.csv")]
        return texts, sparklink.stats(out / "graph")

    local = results("local")
    as_cluster()
    assert results("cluster") == local
    assert not list((tmp_path / "shared").iterdir())


@pytest.mark.parametrize("damage", [Path.unlink, Path.touch], ids=["missing", "empty"])
def test_a_damaged_index_is_built_again(write, tmp_path, as_cluster, damage):
    graph = sparklink.ingest(write(as_csv(hub_events(0))), tmp_path / "graph")

    def links(graph):
        return sorted(sparklink.recommend(graph, score="jaccard", weighted=True).collect())

    expected, weights = links(graph), next(tmp_path.glob("graph/index/*/weight.npy"))
    weights.rename(tmp_path / "weights")
    weights.touch()
    damage(weights)
    assert links(graph) == expected
    sparklink.ingest(graph, tmp_path / "copy")
    assert next(tmp_path.glob("copy/index/*/weight.npy")).stat().st_size
    as_cluster()
    assert links(graph) == expected


def test_a_large_graph_is_ranked_in_the_sessions_tasks(spark, write, tmp_path, monkeypatch):
    monkeypatch.setattr(Cost, "sources_per_task", 10)
    edges, tracker = write(as_csv(hub_events(0))), spark.sparkContext.statusTracker()

    def ranked(name):
        before = set(tracker.getJobIdsForGroup())
        sparklink.recommend(edges, tmp_path / name, score="adamic_adar")
        return (tmp_path / name).read_text(), len(set(tracker.getJobIdsForGroup()) - before)

    in_threads, jobs = ranked("small.csv")
    monkeypatch.setattr("sparklink.engine.run.ROWS_WORTH_TASKS", 1)
    assert (jobs, ranked("large.csv")) == (0, (in_threads, 1))


def test_a_killed_drivers_scratch_is_removed_after_a_week(spark, tmp_path):
    for name, days in (("sparklink-a-shared", 8), ("sparklink-b-shared", 6), ("theirs", 8)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "started").touch()
        os.utime(tmp_path / name / "started", (0, time.time() - days * 86_400))
    ClusterRun(spark, str(tmp_path)).cleanup.close()
    assert {path.name for path in tmp_path.iterdir()} == {"sparklink-b-shared", "theirs"}


def test_kept_results_are_cleared_once_their_driver_is_silent(spark, tmp_path, monkeypatch):
    def keep_in(root):
        with ClusterRun(spark, str(root)) as run:
            return run.keep(run.put(pa.table({"n": [1]})))

    def age(root):
        for file in root.rglob("*"):
            os.utime(file, (0, time.time() - 8 * 86_400))

    silent = keep_in(tmp_path / "killed")
    monkeypatch.setattr(shared_scratch, "HEARTBEAT_SECONDS", 0.01)
    alive = keep_in(tmp_path / "alive")
    assert silent.exists() and alive.exists()
    age(tmp_path)
    for _ in range(1000):
        if time.time() - alive.sibling("started").modified() < 3600:
            break
        time.sleep(0.01)
    monkeypatch.undo()
    for name in ("killed", "alive"):
        ClusterRun(spark, str(tmp_path / name)).cleanup.close()
    assert alive.exists() and not list((tmp_path / "killed").iterdir())


def test_an_executor_keeps_a_runs_files_until_it_is_over(spark, write, tmp_path):
    def copy_on_executor(run):
        shared = run.share_path(write("text"))
        return run.ask(shared.get)

    with ClusterRun(spark, str(tmp_path / "shared")) as first:
        first_copy = copy_on_executor(first)
        with ClusterRun(spark, str(tmp_path / "shared")) as second:
            second_copy = copy_on_executor(second)
            copy_on_executor(first)
            assert first_copy.read_text() == second_copy.read_text() == "text"
        copy_on_executor(first)
        assert first_copy.exists() and not second_copy.exists()


def test_two_verbs_at_once_give_what_each_gives_alone(write, tmp_path, as_cluster):
    inputs = [write(as_csv(hub_events(seed)), f"{seed}.csv") for seed in range(2)]

    def links(edges):
        out = edges.with_suffix(".links.csv")
        sparklink.recommend(edges, out, score="jaccard", overwrite=True)
        return sorted(out.read_text().splitlines())

    alone = list(map(links, inputs))
    as_cluster()
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(links, inputs)) == alone


@pytest.mark.parametrize(("count", "tasks"), [(150, 1), (1200, 12), (5000, 50), (10**6, 1000)])
def test_work_on_a_cluster_is_cut_by_its_size(spark, tmp_path, count, tasks):
    with ClusterRun(spark, str(tmp_path)) as run:
        assert run.slots == 2 and len(run.blocks(count, least=100, most=1000)) == tasks


def test_a_long_overall_list_is_collected_from_few_tasks(write, tmp_path, as_cluster, monkeypatch):
    edges, task_counts = write(as_csv(hub_events(0))), []

    def in_threads(run, function, items):
        task_counts.append(len(items))
        return Threads.map(run, function, items)

    sparklink.recommend(edges, tmp_path / "local.csv", score="jaccard", top=20)
    as_cluster()
    monkeypatch.setattr(Cost, "sources_per_task", 1)
    monkeypatch.setattr(ClusterRun, "map", in_threads)
    monkeypatch.setattr("sparklink.scores.ranking.MAX_COLLECTED_PAIRS", 120)
    sparklink.recommend(edges, tmp_path / "cluster.csv", score="jaccard", top=20)
    assert (tmp_path / "cluster.csv").read_text() == (tmp_path / "local.csv").read_text()
    assert task_counts[-1] == 6


def test_local_work_is_cut_for_the_cores(run):
    assert len(run.blocks(5000, least=100, most=10_000)) == 4


def test_executors_that_register_late_are_counted(spark, tmp_path, monkeypatch):
    with ClusterRun(spark, str(tmp_path)) as run:
        monkeypatch.setattr(SparkContext, "defaultParallelism", 400)
        assert (run.slots, len(run.blocks(10**6, least=100, most=10**6))) == (400, 800)


def test_small_files_are_not_packed_for_the_cores_that_there_are_now(spark, tmp_path):
    with ClusterRun(spark, str(tmp_path)) as run:
        rows = pa.table({"n": range(60)})
        table = run.spread(run.put(rows), least_per_file=10)
        copy, tasks = run.transform(
            lambda part: (part, TaskContext.get().partitionId()), table, rows.schema
        )
        assert len(set(tasks)) == 6 and run.collect(copy).sort_by("n") == rows


def test_bad_input_in_a_task_is_one_message(write, as_cluster):
    as_cluster()
    with pytest.raises(InputError, match="cut off"):
        sparklink.stats(write(DUMP[:300], "dblp.xml"))
