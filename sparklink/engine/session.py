"""The Spark session: the caller's, spark-submit's, or a local one sized to the machine.

Many commands never start Spark, so Java and the GraphFrames jars are looked for only when it is
needed. Work that will need them calls `require_spark` or `require_graphframes` before reading data.
"""

import os
import sys
import threading
import zlib
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.find_spark_home import _find_spark_home
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from sparklink.engine.jars import MissingJarsError, graphframes_coordinates, graphframes_jars
from sparklink.engine.java import check_java_version, require_java
from sparklink.engine.machine import cache_folder, local_slots, machine_memory
from sparklink.engine.site import site_properties
from sparklink.errors import SetupError

# Any of these variables means that the user has set Spark up, perhaps for a cluster.
SETUP_VARIABLES = {"HADOOP_CONF_DIR", "PYSPARK_SUBMIT_ARGS", "SPARK_CONF_DIR", "SPARK_HOME"}
CONNECT_VARIABLES = {"SPARK_REMOTE", "SPARK_CONNECT_MODE_ENABLED"}
LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
MEGABYTE = 1 << 20
MIN_HEAP_MEGABYTES = 1024
HEAP_SHARE_OF_MEMORY = 0.25  # Kernels run in Python, outside the heap, and get the rest.
SHUFFLE_PARTITIONS_PER_CORE = 4

_start_lock = threading.Lock()
_configured: dict[str, str] = {}
_missing_jars: MissingJarsError | None = None  # why the session was started without GraphFrames


def configure(properties: Mapping[str, str]) -> None:
    """Set the Spark properties of the session that will be started."""
    _configured.clear()
    _configured.update(properties)


def session(properties: Mapping[str, str] | None = None) -> SparkSession:
    """Return the active session, or else start one with these Spark properties."""
    _refuse_connect()
    properties = _configured | dict(properties or {})
    with _start_lock:
        active = SparkSession.getActiveSession()
        if active is not None:
            return active
        if _jvm_is_running():
            require_supported_java()
            return SparkSession.builder.config(map=dict(properties)).getOrCreate()
        return _launch(properties)


def can_defer_spark() -> bool:
    """Return whether the session would be a plain local one, so that work may begin without it."""
    _refuse_connect()
    by_properties = any(name == "spark.master" or "hadoop" in name for name in _configured)
    by_variables = bool(SETUP_VARIABLES & os.environ.keys())
    return not (by_properties or by_variables or _jvm_is_running())


def require_spark() -> None:
    """Raise a `SetupError` with the remedy if Spark could not be started later. Start nothing."""
    _refuse_connect()
    if not _jvm_is_running():
        require_java()


def require_supported_java() -> None:
    """Raise a `SetupError` with the remedy if the JVM that is already running would fail."""
    SparkContext._ensure_initialized()  # This connects to spark-submit's JVM.
    java: Any = SparkContext._jvm
    check_java_version(java.System.getProperty("java.version"))


def require_graphframes(spark: SparkSession) -> None:
    """Raise a `SetupError` with the remedy unless the session has the jar for graphframes-py."""
    try:
        coordinates = graphframes_coordinates()
    except PackageNotFoundError:
        return  # Managed runtimes bundle a matching pair without package metadata.
    class_loader = jvm(spark).Thread.currentThread().getContextClassLoader()
    class_url = class_loader.getResource("org/graphframes/GraphFrame.class")
    remedy = f"Start Spark with --packages {coordinates}, or give those jars with --jars."
    if class_url is None:
        raise _missing_jars or SetupError(f"This Spark session has no GraphFrames jar. {remedy}")
    jar_url = class_url.toString().partition("!")[0]  # as in jar:file:/a/b.jar!/org/...
    jar = jar_url.rpartition("/")[2]
    if "graphframes-spark" in jar and not jar.endswith(f"-{version('graphframes-py')}.jar"):
        raise SetupError(f"{jar} does not match the installed graphframes-py. {remedy}")


def local_disk() -> str | None:
    """Return the first folder that the user has named for Spark's temporary files, if any."""
    folders = os.environ.get("SPARK_LOCAL_DIRS") or _configured.get("spark.local.dir")
    return folders.split(",")[0] if folders else None


def jvm(spark: SparkSession) -> Any:
    """Return the root of the session's Java packages, as in `jvm(spark).System.gc()`."""
    return spark.sparkContext._jvm


def java_cause(error: Py4JJavaError) -> str:
    """Return the innermost cause of a Java exception, in one line."""
    cause = error.java_exception
    while cause.getCause():
        cause = cause.getCause()
    lines = str(cause.getMessage() or cause.toString()).strip().splitlines()
    from_python_task = lines[0].startswith("Traceback")
    return lines[-1] if from_python_task else lines[0]


def _refuse_connect() -> None:
    if CONNECT_VARIABLES & os.environ.keys():
        raise SetupError("sparklink needs a classic Spark session; Spark Connect is not supported.")


def _jvm_is_running() -> bool:
    """Return whether this process has started Spark's JVM, or spark-submit has started it."""
    return bool(SparkContext._gateway) or "PYSPARK_GATEWAY_PORT" in os.environ


def _launch(properties: Mapping[str, str]) -> SparkSession:
    """Start a JVM and a session in it, with Spark's own log kept off the terminal."""
    require_spark()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = {"spark.app.name": "sparklink", "spark.ui.showConsoleProgress": "false"}
    site = site_properties()
    if (site | dict(properties)).get("spark.master", "local").startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings |= _local_properties()
        properties = LOOPBACK | dict(properties)  # A site's addresses are meant for its cluster.
    # Spark reads the site's settings for itself, and these defaults would take precedence.
    settings = {name: value for name, value in settings.items() if name not in site}
    settings |= properties
    jars = _graphframes_jars_if_available()
    if given_jars := settings.get("spark.jars") or site.get("spark.jars"):
        jars.append(given_jars)
    if jars:
        settings["spark.jars"] = ",".join(jars)
    conf = SparkConf().setAll(list(settings.items()))
    with open(os.environ.get("SPARKLINK_SPARK_LOG", os.devnull), "ab") as log:
        try:
            gateway = launch_gateway(conf, {"stdout": log, "stderr": log})
        except RuntimeError as error:
            raise SetupError(
                "Spark did not start. SPARKLINK_SPARK_LOG=FILE keeps its log."
            ) from error
    return SparkSession(SparkContext(conf=conf, gateway=gateway))


def _graphframes_jars_if_available() -> list[str]:
    """Return the jars, or none. Few jobs need them, so the error waits for one that does."""
    global _missing_jars
    try:
        return graphframes_jars()
    except MissingJarsError as error:
        _missing_jars = error
        return []


def _local_properties() -> dict[str, str]:
    """Return the properties of a session that uses all of this machine."""
    heap_megabytes = int(machine_memory() * HEAP_SHARE_OF_MEMORY) // MEGABYTE
    return {
        "spark.master": "local[*]",
        "spark.driver.memory": f"{max(heap_megabytes, MIN_HEAP_MEGABYTES)}m",
        "spark.driver.extraJavaOptions": f"-XX:+UseParallelGC {_class_archive_option()}",
        "spark.driver.maxResultSize": "0",
        "spark.sql.shuffle.partitions": str(SHUFFLE_PARTITIONS_PER_CORE * local_slots()),
        "spark.ui.enabled": "false",
    }


def _class_archive_option() -> str:
    """Return the JVM's option to read or write an archive of classes, which speeds up its start.

    Writing the archive takes seconds, which a container that starts Spark only once would never
    win back. So the first start leaves an empty file, the second fills it, and later ones read it.
    The JVM ignores an archive that is stale.
    """
    java = require_java().resolve()
    spark_jars = Path(_find_spark_home(), "jars")
    installation = f"{java} {java.stat().st_mtime} {spark_jars} {spark_jars.stat().st_mtime}"
    archive = cache_folder() / f"classes-{zlib.crc32(installation.encode()):08x}.jsa"
    try:
        started_before = archive.exists()
        if started_before and archive.stat().st_size > 0:
            return f'-XX:SharedArchiveFile="{archive}"'
        archive.parent.mkdir(parents=True, exist_ok=True)
        archive.touch()
    except OSError:
        return ""
    if not started_before:
        return ""
    return f'-XX:+IgnoreUnrecognizedVMOptions -XX:ArchiveClassesAtExit="{archive}"'
