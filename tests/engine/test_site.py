"""A site's own Spark settings, and its Java."""

import json
import re
import shlex
import shutil
import sys

import pyspark
import pytest

import sparklink
from sparklink import SetupError
from sparklink.engine.java import require_java
from sparklink.engine.site import site_properties
from tests.processes import ROOT, SUBMIT, output_of

SITE = """\
# spark.master spark://elsewhere:7077 \\
spark.yarn.queue   research
spark.executor.memory=7g
spark.jars : {folder}/one.jar,\\
    file\\:{folder}/two.jar
spark.jars.packages
spark.driver.host 127.0.0.1
"""


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "site"
    folder.mkdir()
    (folder / "spark-defaults.conf").write_text(SITE.format(folder=folder))
    for name in ("one.jar", "two.jar"):
        (folder / name).touch()
    return folder


@pytest.fixture
def package(tmp_path):
    """A package whose job prints what spark-submit gave it, and starts no application."""
    folder = tmp_path / "package"
    for name in ("jars/own.jar", "environment.tar.gz"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    shutil.copy(ROOT / "scripts/submit", folder)
    shutil.copytree(ROOT / "conf", folder / "conf")
    return folder


def fake_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o700)


def test_the_documented_command_keeps_the_sites_settings(site, package):
    fake_program(package / "environment/bin/python", f'exec {sys.executable} "$@"')
    shutil.make_archive(package / "environment", "gztar", package / "environment")
    (package / "main.py").write_text(
        "import json, pyspark\n"
        "pyspark.SparkContext._ensure_initialized()\n"
        "print(json.dumps(dict(pyspark.SparkConf().getAll())))"
    )
    page = (ROOT / "docs/operations.md").read_text()
    options = shlex.split(re.search(r"submit --master yarn (.*?) \\", page)[1])
    printed = output_of(
        *(package / "submit", "--master", "local", *options, "--", "stats"),
        cwd=package,
        SPARK_HOME=SUBMIT.parents[1],
        SPARK_CONF_DIR=site,
    )
    given = json.loads(printed.splitlines()[-1])
    assert (given["spark.yarn.queue"], given["spark.executor.memory"]) == ("research", "2g")
    assert re.findall(r"\w+\.jar", given["spark.jars"]) == ["own.jar", "one.jar", "two.jar"]


def test_submit_adds_to_the_given_jars_and_follows_the_sites_deploy_mode(site, package, tmp_path):
    fake_program(tmp_path / "spark/bin/spark-submit", r'printf "%s\n" "$@"')
    site.rename(tmp_path / "spark/conf")
    with open(tmp_path / "spark/conf/spark-defaults.conf", "a") as file:
        file.write("spark.submit.deployMode cluster\nspark.archives site.zip")
    arguments = output_of(
        *(package / "submit", "--jars=a.jar", "--conf", "spark.jars=b.jar", "--", "stats"),
        SPARK_HOME=tmp_path / "spark",
        SPARK_CONF_DIR=None,
    ).splitlines()
    assert arguments[1] == f"{package}/environment.tar.gz#environment,site.zip"
    assert arguments[3] == f"{package}/jars/own.jar,a.jar,b.jar"
    assert "spark.pyspark.driver.python=./environment/bin/python" in arguments


def test_a_master_in_the_sites_settings_is_used(site, tmp_path):
    with open(site / "spark-defaults.conf", "a") as file:
        file.write("spark.master local[3]\nspark.sql.shuffle.partitions 5")
    settings = "sparklink.session().sparkContext.getConf().getAll()"
    code = f"import json, sparklink; print(json.dumps({settings}))"
    used = dict(json.loads(output_of(sys.executable, "-c", code, SPARK_CONF_DIR=site, cwd=ROOT)))
    assert (used["spark.master"], used["spark.sql.shuffle.partitions"]) == ("local[3]", "5")
    assert "two.jar" in used["spark.jars"] and "graphframes" in used["spark.jars"]


def test_submit_arguments_take_precedence_over_the_sites_file(site, monkeypatch):
    monkeypatch.setenv("SPARK_CONF_DIR", str(site))
    assert "spark.master" not in site_properties()
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", "--master yarn -c spark.yarn.queue=a=b pyspark-shell")
    assert site_properties() == {
        "spark.master": "yarn",
        "spark.yarn.queue": "a=b",
        "spark.executor.memory": "7g",
        "spark.jars": f"{site}/one.jar,file:{site}/two.jar",
        "spark.jars.packages": "",
        "spark.driver.host": "127.0.0.1",
    }


@pytest.mark.parametrize(
    ("spark_version", "java", "refusal"),
    [
        ("3.5.7", "21.0.4", "Java 21. Install Java 17, 11 or 8,"),
        ("3.5.7", "25", "Java 25. Install Java 17, 11 or 8,"),
        ("3.5.7", "1.8.0_402", None),
        ("4.0.1", "25.0.3", "Java 25. Install Java 17 or 21,"),
        ("4.3.0", "1.8.0_402", "Java 8. Install Java 17, 21 or 25,"),
        ("4.3.0", "11.0.2", "Java 11. Install Java 17, 21 or 25,"),
        ("4.3.0.dev1", "25-ea", None),
        ("4.3.0", "", "does not run. Install Java 17, 21 or 25,"),
    ],
)
def test_a_java_that_fails_is_refused(tmp_path, monkeypatch, spark_version, java, refusal):
    fake_program(tmp_path / "bin/java", f"""echo 'openjdk version "{java}" 2025-01-01' >&2""")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setattr(pyspark, "__version__", spark_version)
    if refusal:
        with pytest.raises(SetupError, match=refusal):
            require_java()
    else:
        assert require_java() == tmp_path / "bin/java"


def test_a_running_session_in_such_a_java_is_refused_before_reading(spark, monkeypatch):
    monkeypatch.setattr("sparklink.engine.java.JAVA_VERSIONS", {(3, 5): (7, 6)})
    with pytest.raises(SetupError, match="Install Java 7 or 6"):
        sparklink.stats("unread.csv")
    # Under spark-submit the JVM runs before the session, which such a Java may not even start.
    monkeypatch.setattr("pyspark.sql.SparkSession.getActiveSession", lambda: None)
    with pytest.raises(SetupError, match="Install Java 7 or 6"):
        sparklink.session()
