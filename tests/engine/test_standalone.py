"""spark-submit on a standalone master with two workers, from a package, against local mode.

The workers see neither the checkout's code nor, with S3 at hand, any folder that the driver uses.
SPARKLINK_CLUSTER=full runs every command.
"""

import os
import subprocess
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest

from sparklink.api.demo import growing_network
from sparklink.cli.commands import OPTION_NAMES
from sparklink.cli.main import main
from tests.lake import BUCKET, WEED, s3_jars
from tests.processes import ROOT, SUBMIT, environment, output_of
from tests.samples import COMMANDS, write_samples

FULL = os.environ.get("SPARKLINK_CLUSTER") == "full"
DYNAMIC = {
    "spark.dynamicAllocation.enabled": "true",
    "spark.dynamicAllocation.shuffleTracking.enabled": "true",
}


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("standalone")
    write_samples(folder)
    return folder


@pytest.fixture(scope="module")
def submit(folder, request):
    package = folder / "package"
    output_of(ROOT / "scripts/package", package)
    properties = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "4",
        "spark.sparklink.scratch": folder / "scratch",
        "spark.sparklink.driverIndexBytes": "1",
    }
    if WEED:
        properties |= {f"spark.hadoop.{k}": v for k, v in request.getfixturevalue("s3").items()}
        properties["spark.sparklink.scratch"] = f"s3a://{BUCKET}/scratch"
        # As on real clusters, the store's jars are on the machines already.
        for role in ("driver", "executor"):
            properties[f"spark.{role}.extraClassPath"] = ":".join(s3_jars())
    master = output_of(ROOT / "scripts/cluster", "start", folder / "cluster")

    def submit(*arguments, **more):
        settings = [f"--conf={name}={value}" for name, value in (properties | more).items()]
        with open(folder / "driver.log", "w") as log:
            return subprocess.Popen(
                [package / "submit", "--master", master, *settings, "--", *arguments],
                cwd=folder,
                env=environment(
                    SPARK_HOME=SUBMIT.parents[1],
                    HOME=os.devnull,
                    PYSPARK_PYTHON=None,
                    PYTHONPATH=None,
                ),
                stdout=log,
                stderr=log,
            )

    yield submit
    output_of(ROOT / "scripts/cluster", "stop", folder / "cluster")


def finish(driver, folder):
    assert driver.wait(900) == 0, (folder / "driver.log").read_text()[-5000:]


def locally(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(arguments))
    assert stop.value.code == 0


def result(out):
    """An output's rows, in an order that does not depend on its files."""
    if (out / "classifier.json").exists():
        return pd.DataFrame([(out / "classifier.json").read_text()])
    out = next(
        (
            out / part
            for part in ("evaluation/metrics.csv", "metrics.csv", "edges")
            if (out / part).exists()
        ),
        out,
    )
    rows = pd.read_csv(out) if out.suffix == ".csv" else pd.read_parquet(out)
    assert len(rows)
    return rows.loc[rows.astype(str).sort_values(list(rows.columns)).index].reset_index(drop=True)


def test_the_samples_cover_every_command():
    assert {arguments[0] for arguments in COMMANDS.values()} == set(OPTION_NAMES)


@pytest.mark.parametrize("name", COMMANDS if FULL else ["ingest"])
def test_a_command_gives_what_it_gives_in_local_mode(submit, folder, name, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    arguments = COMMANDS[name]
    if name == "stats":
        finish(submit(*arguments, **DYNAMIC), folder)
        locally(*arguments)
        counts = capsys.readouterr().out.splitlines()
        assert counts and set(counts) <= set((folder / "driver.log").read_text().splitlines())
        return
    if name == "remove":
        for mode in ("cluster", "local"):
            locally("ingest", "edges.csv", "--out", f"{name}-{mode}")
        finish(submit(name, f"{name}-cluster", *arguments[2:], **DYNAMIC), folder)
        locally(name, f"{name}-local", *arguments[2:])
    else:
        finish(submit(*arguments, "--out", f"{name}-cluster", **DYNAMIC), folder)
        locally(*arguments, "--out", f"{name}-local")
    results = (result(folder / f"{name}-{mode}") for mode in ("cluster", "local"))
    # Spark ML adds in the order of its partitions.
    pd.testing.assert_frame_equal(*results, atol=0.02 if name == "dblp-study" else 1e-9)


def test_a_killed_executor_changes_nothing(submit, folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "large.csv").write_text(growing_network(0, members=90_000, links_a_year=20_000))
    job = "recommend", "large.csv", "--score", "adamic_adar", "--explain", "--out"
    driver = submit(*job, "survived")
    worker = psutil.Process(int((folder / "cluster/worker-1.pid").read_text()))
    # An executor has the index on its disk once the ranking has begun.
    while driver.poll() is None and not any(folder.glob("cluster/worker-1-disk/**/nodes.arrow")):
        time.sleep(0.05)
    executors = worker.children()
    for executor in executors:
        with suppress(psutil.NoSuchProcess):
            executor.kill()
    finish(driver, folder)
    assert executors and "Lost executor" in (folder / "driver.log").read_text()
    locally(*job, "undisturbed")
    pd.testing.assert_frame_equal(result(folder / "survived"), result(folder / "undisturbed"))
