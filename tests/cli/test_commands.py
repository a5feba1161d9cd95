import json
import os
import shutil
import sys

import pytest

import sparklink
from sparklink.cli.main import main
from sparklink.engine.jars import graphframes_jars
from tests.processes import ROOT, SUBMIT, in_new_process


@pytest.fixture
def cli(spark, capsys):
    def cli(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return cli


def test_ingest_stats_recommend_and_score(cli, write, tmp_path):
    graph, top, scores = tmp_path / "graph", tmp_path / "top.csv", tmp_path / "scores.csv"
    assert (
        cli("ingest", write("a b 2\nb c 8"), "--out", graph, "--columns", "src,dst,weight")[0] == 0
    )
    assert json.loads(cli("stats", graph, "--json")[1])["links"] == 2
    assert cli("recommend", graph, "--score", "common_neighbors", "--weighted", "--out", top)[
        :2
    ] == (0, "")
    assert [line[:4] for line in top.read_text().splitlines()] == ["src,", "a,c,", "c,a,"]
    assert float(top.read_text().splitlines()[1].split(",")[2]) == pytest.approx(4)
    cli("score", graph, "--pairs", top, "--score", "jaccard", "--score", "salton", "--out", scores)
    assert scores.read_text() == "src,dst,jaccard,salton\na,c,1,1\nc,a,1,1\n"


def test_bad_input_is_one_line_and_status_two(cli, write, monkeypatch):
    monkeypatch.delenv("SPARKLINK_DEBUG", raising=False)
    status, out, error = cli("stats", write("a,b\nb,c\nd"))
    schema, message = error.splitlines()
    assert (status, out) == (2, "") and "src=" in schema and "row 3" in message
    assert cli("stats", "--no-such-option")[0] == 2


def test_an_option_file_gives_defaults_and_flags_win(cli, write, tmp_path):
    out = tmp_path / "out.csv"
    toml = f'overwrite = true\nscore = "jaccard"\n[recommend]\nk = 1\nout = "{out}"\n'
    arguments = "recommend", write("h,a\nh,b\nh,c"), "--config", write(toml, "job.toml")
    assert cli(*arguments)[0] == 0 and len(out.read_text().splitlines()) == 4
    assert cli(*arguments, "--k", 2)[0] == 0 and len(out.read_text().splitlines()) == 7
    assert cli(*arguments, "--top", 1)[0] == 0 and len(out.read_text().splitlines()) == 2
    assert "colour" in cli("stats", out, "--config", write("colour = 1", "bad.toml"))[2]


def test_a_fresh_process_prints_no_spark_noise(write):
    done = in_new_process(sys.executable, "-m", "sparklink", "stats", write("a,b"), "--json")
    (schema,) = done.stderr.splitlines()
    assert json.loads(done.stdout)["nodes"] == 2 and schema.startswith("edges.csv: ")


@pytest.mark.parametrize(
    ("environment", "remedy"),
    [
        ({"JAVA_HOME": "/no/java"}, "Install Java 17"),
        ({"SPARK_REMOTE": "sc://127.0.0.1:1"}, "Spark Connect"),
    ],
)
def test_a_missing_requirement_is_one_line(environment, remedy):
    needs_spark = "stats", "table:any"
    done = in_new_process(sys.executable, "-m", "sparklink", *needs_spark, **environment)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1) and remedy in done.stderr


def test_a_cluster_asks_for_a_shared_folder_at_the_start(spark, monkeypatch):
    monkeypatch.setattr(spark.sparkContext, "master", "yarn")
    with pytest.raises(sparklink.SetupError, match=r"spark\.sparklink\.scratch"):
        sparklink.stats("unread.csv")


def test_a_jar_of_another_version_is_named(spark, monkeypatch):
    monkeypatch.setattr("sparklink.engine.session.version", lambda package: "0.0.1")
    with pytest.raises(sparklink.SetupError, match=r"does not match.*--packages"):
        sparklink.recommend("unread.csv", score="jaccard", plan="join")


def test_zipped_code_runs_on_a_cluster_with_no_writable_home(write, tmp_path):
    code = shutil.make_archive(str(tmp_path / "code"), "zip", ROOT, "sparklink")
    spark = (
        "--master",
        "local-cluster[2,1,1024]",
        "--py-files",
        code,
        "--jars",
        ",".join(graphframes_jars()),
    )
    scratch = "--conf", f"spark.sparklink.scratch={tmp_path / 'shared'}"
    job = (
        ROOT / "jobs/main.py",
        "score",
        write("a,b\nb,c"),
        "--pairs",
        write("a,c", "p.csv"),
        "--score",
        "jaccard",
    )
    environment = {
        "HOME": os.devnull,
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": str(tmp_path / "spark"),
    }
    (tmp_path / "spark").mkdir()  # Workers write their logs under Spark's home.
    for part in ("bin", "jars", "python"):
        (tmp_path / "spark" / part).symlink_to(SUBMIT.parents[1] / part)
    done = in_new_process(
        SUBMIT, *spark, *scratch, *job, "--out", tmp_path / "o.csv", **environment
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    assert (tmp_path / "o.csv").read_text() == "src,dst,jaccard\na,c,1\n"


def test_spark_submit_names_the_missing_jar_before_reading(tmp_path):
    job = ROOT / "jobs/main.py", "recommend", "unread.csv", "--plan", "join", "--score", "jaccard"
    done = in_new_process(
        SUBMIT, "--master", "local[1]", *job, "--out", tmp_path / "o", PYSPARK_PYTHON=sys.executable
    )
    assert done.returncode == 1 and "--packages io.graphframes:" in done.stdout + done.stderr


def test_ctrl_c_does_not_wait_for_running_tasks():
    job = """
import os, signal, threading, time, sparklink
from sparklink.cli.main import main
from sparklink.engine.workers import Threads
def endless(first):
    if first:
        time.sleep(1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    threading.Event().wait()
signal.signal(signal.SIGINT, signal.default_int_handler)
sparklink.stats = lambda graph: Threads().map(endless, [True, False])
main(["stats", "any"])
"""
    assert in_new_process(sys.executable, "-c", job).returncode == 130
