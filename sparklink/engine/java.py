"""Finding Java, and refusing a version that the installed Spark does not run on."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pyspark

from sparklink.errors import SetupError

# The versions that each Spark's manual names, by the first Spark that has them. Under Spark 3.5,
# Java 21 starts, and fails only when rows first pass through Arrow.
JAVA_VERSIONS = {(3, 5): (17, 11, 8), (4, 0): (17, 21), (4, 2): (17, 21, 25)}


def require_java() -> Path:
    """Return the `java` that Spark would run, or raise a `SetupError` with the remedy."""
    java_home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=f"{java_home}/bin" if java_home else None)
    if java is None:
        raise SetupError(f"Java was not found. {java_remedy()}.")
    check_java_version(_version_of(java))
    return Path(java)


def check_java_version(version: str) -> None:
    """Refuse a Java of this version, such as "21.0.4" or "1.8.0", unless Spark runs on it."""
    major = int(re.findall(r"\d+", version.removeprefix("1."))[0])
    if not min(_supported()) <= major <= max(_supported()):
        raise SetupError(
            f"Spark {pyspark.__version__} does not work with Java {major}. {java_remedy()}."
        )


def java_remedy() -> str:
    """Return the advice that names the versions of Java that work."""
    *others, last = map(str, _supported())
    return f"Install Java {', '.join(others)} or {last}, and name its folder in JAVA_HOME"


def _supported() -> tuple[int, ...]:
    spark = tuple(map(int, pyspark.__version__.split(".")[:2]))
    return JAVA_VERSIONS[max(first for first in JAVA_VERSIONS if first <= spark)]


@cache
def _version_of(java: str) -> str:
    answer = subprocess.run([java, "-version"], capture_output=True, text=True)
    if found := re.search(r'version "(\d[^"]*)"', answer.stderr):
        return found[1]
    raise SetupError(f"{java} does not run. {java_remedy()}.")
