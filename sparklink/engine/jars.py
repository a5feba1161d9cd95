"""The GraphFrames jars that fit the installed PySpark, and getting jars from Maven."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import pyspark
from pyspark.find_spark_home import _find_spark_home

from sparklink.engine.java import require_java
from sparklink.engine.machine import cache_folder
from sparklink.errors import SetupError


class MissingJarsError(SetupError):
    """Jars are not on this machine, and could not be downloaded."""


def graphframes_coordinates() -> str:
    """Return the Maven coordinates of the jar for the installed PySpark and graphframes-py."""
    spark_major = int(pyspark.__version__.split(".")[0])
    scala = "2.12" if spark_major == 3 else "2.13"
    return f"io.graphframes:graphframes-spark{spark_major}_{scala}:{version('graphframes-py')}"


def graphframes_jars() -> list[str]:
    """Return the paths of the GraphFrames jar and of those that it needs."""
    return maven_jars(graphframes_coordinates(), os.environ.get("SPARKLINK_JARS"))


def maven_jars(
    coordinates: str, kept_in: str | None = None, excluded: Sequence[str] = ()
) -> list[str]:
    """Return the paths of a jar and of those that it needs, downloading them on first use.

    They are kept in the folder `kept_in`, or else in the user's cache. `excluded` lists
    dependencies to leave out, as `group:artifact`.
    """
    folder = Path(kept_in or cache_folder() / coordinates.replace(":", "_"))
    if not any(folder.glob("*.jar")):
        with tempfile.TemporaryDirectory() as scratch:
            downloaded = _download(coordinates, excluded, Path(scratch))
            _move_into_place(downloaded, folder)
    return sorted(str(jar) for jar in folder.glob("*.jar"))


def _download(coordinates: str, excluded: Sequence[str], scratch: Path) -> Path:
    """Return a folder in `scratch` with the jars.

    An empty job is submitted with `--packages`, so that Spark's repository settings apply.
    """
    require_java()
    empty_job = scratch / "empty.py"
    empty_job.touch()
    spark_submit = Path(_find_spark_home(), "bin", "spark-submit")
    options = ["--packages", coordinates, "--conf", f"spark.jars.ivy={scratch}"]
    options += ["--master", "local", "--deploy-mode", "client"]  # whatever the site's are
    options += ["--conf", f"spark.jars.excludes={','.join(excluded)}"]
    job = subprocess.run([spark_submit, *options, empty_job], capture_output=True, text=True)
    if job.returncode != 0:
        raise MissingJarsError(
            f"Could not get {coordinates} from Maven. Put that jar and its "
            "graphframes-graphx jar in a folder and name the folder in SPARKLINK_JARS."
        )
    return scratch / "jars"


def _move_into_place(downloaded: Path, folder: Path) -> None:
    """Make `folder` appear in one rename, so that no other process sees half of the jars."""
    staged = folder.with_name(f".{downloaded.parent.name}")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(downloaded, staged)
    except OSError as error:
        raise MissingJarsError(
            f"Could not keep jars in {folder}: {error.strerror}. "
            "Name a writable folder in SPARKLINK_JARS."
        ) from error
    try:
        staged.replace(folder)
    except OSError:  # Another process was first.
        shutil.rmtree(staged)
