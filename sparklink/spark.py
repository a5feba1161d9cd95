"""The Spark session: the caller's, spark-submit's, or a local one sized to the machine."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import psutil
import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.find_spark_home import _find_spark_home
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from sparklink.errors import SetupError

JAVA_REMEDY = "Install Java 17 or later (Debian: apt install default-jre-headless)"


def session(properties: Mapping[str, str] | None = None) -> SparkSession:
    """The active session, or a new one with these Spark properties."""
    if {"SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED"} & os.environ.keys():
        raise SetupError("sparklink needs a classic Spark session; Spark Connect is not supported.")
    if active := SparkSession.getActiveSession():
        return active
    if SparkContext._gateway or "PYSPARK_GATEWAY_PORT" in os.environ:
        return SparkSession.builder.config(map=dict(properties or {})).getOrCreate()
    return _launch(properties or {})


def machine_memory() -> int:
    """Bytes of memory, within the container's limit if there is one."""
    limit = Path("/sys/fs/cgroup/memory.max")
    text = limit.read_text().strip() if limit.exists() else ""
    total = int(psutil.virtual_memory().total)
    return min(total, int(text)) if text.isdigit() else total


def jvm(spark: SparkSession) -> Any:
    return spark.sparkContext._jvm


def graphframes_coordinates() -> str:
    major = int(pyspark.__version__.split(".")[0])
    scala = "2.12" if major == 3 else "2.13"
    return f"io.graphframes:graphframes-spark{major}_{scala}:{version('graphframes-py')}"


def graphframes_jars() -> list[str]:
    """The GraphFrames jar and those it needs, resolved from Maven once and then cached."""
    coordinates = graphframes_coordinates()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sparklink"
    folder = Path(os.environ.get("SPARKLINK_JARS") or cache / coordinates.replace(":", "_"))
    if not any(folder.glob("*.jar")):
        _resolve(coordinates, folder)
    return sorted(str(jar) for jar in folder.glob("*.jar"))


def require_graphframes(spark: SparkSession) -> None:
    """Stop with the remedy unless the session has the jar that matches the Python package."""
    try:
        coordinates = graphframes_coordinates()
    except PackageNotFoundError:
        return  # Managed runtimes bundle a matching pair without package metadata.
    loader = jvm(spark).Thread.currentThread().getContextClassLoader()
    found = loader.getResource("org/graphframes/GraphFrame.class")
    remedy = f"Start Spark with --packages {coordinates}, or give those jars with --jars."
    if found is None:
        raise SetupError(f"This Spark session has no GraphFrames jar. {remedy}")
    jar = found.toString().partition("!")[0].rpartition("/")[2]
    if "graphframes-spark" in jar and not jar.endswith(f"-{version('graphframes-py')}.jar"):
        raise SetupError(f"{jar} does not match the installed graphframes-py. {remedy}")


def _resolve(coordinates: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as ivy:
        nothing = Path(ivy, "nothing.py")
        nothing.touch()
        submit = Path(_find_spark_home(), "bin", "spark-submit")
        options = ["--packages", coordinates, "--conf", f"spark.jars.ivy={ivy}"]
        done = subprocess.run([submit, *options, nothing], capture_output=True, text=True)
        if "UnsupportedClassVersionError" in done.stderr:
            raise SetupError(f"This Java is too old. {JAVA_REMEDY}.")
        if done.returncode:
            raise SetupError(
                f"Could not get {coordinates} from Maven. Put that jar and its "
                "graphframes-graphx jar in a folder and name the folder in SPARKLINK_JARS."
            )
        folder.parent.mkdir(parents=True, exist_ok=True)
        # A rename, so that a second process never sees half of the jars.
        staged = shutil.move(Path(ivy, "jars"), folder.with_name(f".{Path(ivy).name}"))
        try:
            os.replace(staged, folder)
        except OSError:
            shutil.rmtree(staged)


def _local_properties() -> dict[str, str]:
    return {
        "spark.master": "local[*]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        # Kernels run in Python, outside the heap, so the JVM gets the smaller share.
        "spark.driver.memory": f"{max(machine_memory() // 4 >> 20, 1024)}m",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
        "spark.driver.maxResultSize": "0",
        "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
        "spark.ui.enabled": "false",
    }


def _launch(properties: Mapping[str, str]) -> SparkSession:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=f"{home}/bin" if home else None):
        raise SetupError(f"Java was not found. {JAVA_REMEDY}, or correct JAVA_HOME.")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = {"spark.app.name": "sparklink", "spark.ui.showConsoleProgress": "false"}
    local = properties.get("spark.master", "local").startswith("local")
    if local:
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings |= _local_properties()
    settings |= properties
    jars = filter(None, [*graphframes_jars(), settings.get("spark.jars")])
    conf = SparkConf().setAll(list((settings | {"spark.jars": ",".join(jars)}).items()))
    with open(os.environ.get("SPARKLINK_SPARK_LOG", os.devnull), "ab") as log:
        try:
            gateway = launch_gateway(conf, {"stdout": log, "stderr": log})
        except RuntimeError as error:
            raise SetupError(
                f"Spark did not start. {JAVA_REMEDY}; SPARKLINK_SPARK_LOG=FILE keeps its log."
            ) from error
    return SparkSession(SparkContext(conf=conf, gateway=gateway))
