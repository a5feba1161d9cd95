"""The driver's memory for WORK/twitter44, on a standalone master with two workers."""

import os
import subprocess
import tempfile
from pathlib import Path

import psutil
import pyspark

from benchmarks.harness import Inputs, timed_program
from benchmarks.suites.scale import SCORE
from benchmarks.watch import peak, resident

SCRIPTS = Path(__file__).parents[2] / "scripts"


def run(inputs: Inputs) -> None:
    os.environ |= {"SPARK_HOME": str(Path(pyspark.__file__).parent), "SPARK_LOCAL_IP": "127.0.0.1"}
    graph = inputs.out("cluster.graph")
    with tempfile.TemporaryDirectory(dir=inputs.work) as folder:
        subprocess.run([SCRIPTS / "package", f"{folder}/package"], check=True)
        master = subprocess.check_output([SCRIPTS / "cluster", "start", folder], text=True).strip()
        submit = f"{folder}/package/submit", "--master", master, "--driver-memory", "1g"
        settings = "--conf", f"spark.sparklink.scratch={folder}/scratch", "--executor-memory", "1g"
        jobs = [
            ("ingest", inputs.raw("twitter44"), "--out", graph),
            ("recommend", graph, *SCORE, "--out", inputs.out()),
        ]
        workers = [psutil.Process(int(pid.read_text())) for pid in Path(folder).glob("worker*.pid")]
        try:
            for job in jobs:
                with peak(lambda: resident(*workers)) as rest:
                    driver = timed_program(*submit, *settings, "--", *job, "--overwrite")
                print(f"{job[0]}: driver {driver}, workers {rest.gigabytes:.1f} GB", flush=True)
        finally:
            subprocess.run([SCRIPTS / "cluster", "stop", folder], check=True)
