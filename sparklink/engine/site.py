"""The Spark properties that a site or the environment has set, before any JVM runs."""

import argparse
import os
import re
import shlex
from pathlib import Path

from pyspark.find_spark_home import _find_spark_home


def site_properties() -> dict[str, str]:
    """Return the properties of `spark-defaults.conf` and of PYSPARK_SUBMIT_ARGS, as Spark would."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--master")
    parser.add_argument("--properties-file")
    parser.add_argument("--conf", "-c", action="append", default=[])
    given, _ = parser.parse_known_args(shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", "")))
    folder = os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home(), "conf")
    properties = _read(Path(given.properties_file or Path(folder, "spark-defaults.conf")))
    properties.update(setting.partition("=")[::2] for setting in given.conf)
    if given.master:
        properties["spark.master"] = given.master
    return properties


def _read(file: Path) -> dict[str, str]:
    """Return the Spark properties in a file of Java's format, or none if there is no such file."""
    if not file.is_file():
        return {}
    text = re.sub(r"(?m)^[ \t]*[#!].*", "", file.read_text("utf-8", "replace"))
    text = re.sub(r"\\\n[ \t]*", "", text)  # A backslash continues a line.
    found = re.findall(r"(?m)^[ \t]*(spark\.[^\s=:]+)[ \t]*[=:]?(.*)", text)
    return {name: re.sub(r"\\(.)", r"\1", value.strip()) for name, value in found}
