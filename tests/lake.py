"""A data lake on loopback: SeaweedFS for S3, HDFS, and Iceberg and Delta tables."""

import json
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyspark

from sparklink.engine.jars import maven_jars
from sparklink.engine.java import require_java
from tests.processes import SUBMIT

WEED = shutil.which("weed")
BUCKET, KEY, SECRET = "lake", "test-key", "test-secret"
READER = "reader-key"  # has the same secret, and may not write
ON_SPARK_3 = pyspark.__version__.startswith("3")
ICEBERG = "org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.12.0"
DELTA = "io.delta:delta-spark_2.12:3.3.2" if ON_SPARK_3 else "io.delta:delta-spark_4.3_2.13:4.5.0"
HADOOP = "3.3.4" if ON_SPARK_3 else "3.5.0"


def s3_jars():
    return maven_jars(f"org.apache.hadoop:hadoop-aws:{HADOOP}")


def delta_jars():
    """Delta's own jars. Spark has the other libraries, and no Unity Catalog is used."""
    unity = [f"io.unitycatalog:unitycatalog-{part}" for part in ("client", "hadoop")]
    return [jar for jar in maven_jars(DELTA, excluded=unity) if Path(jar).match("io.delta_*")]


def lake_properties(warehouse):
    jars = (s3_jars() if WEED else []) + (maven_jars(ICEBERG) if ON_SPARK_3 else [])
    return {
        "spark.driver.extraClassPath": ":".join(jars),
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": str(warehouse),
    }


def viewfs(spark, name, **mounts):
    """Return the address of a ViewFS whose top folders are mounts of local ones."""
    settings = spark.sparkContext._jsc.hadoopConfiguration()
    for mount, folder in mounts.items():
        settings.set(f"fs.viewfs.mounttable.{name}.link./{mount}", folder.as_uri())
    return f"viewfs://{name}"


def _free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in sockets]


@contextmanager
def s3_server(folder):
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    users = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in ((KEY, ["Admin"]), (READER, ["Read", "List"]))
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": users}))
    options = [f"-{name}={port}" for name, port in ports.items()]
    options += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=."]
    options += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-volume.max=50"]
    options += ["-master.volumeSizeLimitMB=1000"]
    with open(folder / "log", "w") as log:
        server = subprocess.Popen([WEED, "server", *options], cwd=folder, stdout=log, stderr=log)
    try:
        _request(f"http://127.0.0.1:{ports['filer.port']}/buckets/{BUCKET}/", "POST")
        _request(f"http://127.0.0.1:{ports['s3.port']}/status", "GET")
        yield {
            "fs.s3a.endpoint": f"http://127.0.0.1:{ports['s3.port']}",
            "fs.s3a.endpoint.region": "us-east-1",
            "fs.s3a.path.style.access": "true",
            # Only these keys: the default providers would ask a cloud's metadata service.
            "fs.s3a.aws.credentials.provider": (
                "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"
            ),
            "fs.s3a.access.key": KEY,
            "fs.s3a.secret.key": SECRET,
        }
    finally:
        server.kill()
        server.wait()


@contextmanager
def hdfs_server(folder):
    """A name node and a data node; gives the address."""
    names = ["namenode.rpc-", "namenode.http-", "datanode.", "datanode.ipc.", "datanode.http."]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    address = f"hdfs://127.0.0.1:{ports['namenode.rpc-']}"
    options = [f"-Ddfs.{name}address=127.0.0.1:{port}" for name, port in ports.items()]
    options += [f"-Dfs.defaultFS={address}", f"-Dhadoop.tmp.dir={folder}"]
    options += ["-Ddfs.datanode.hostname=127.0.0.1"]
    jars = maven_jars(f"org.apache.hadoop:hadoop-client-minicluster:{HADOOP}")
    path = ":".join(
        [f"{SUBMIT.parents[1]}/jars/*", *(jar for jar in jars if "minicluster-" in jar)]
    )
    with open(folder / "log", "w") as log, ExitStack() as running:

        def start(node, *more):
            main = f"org.apache.hadoop.hdfs.server.{node.lower()}.{node}"
            java = require_java(), "-Xmx400m", "-XX:TieredStopAtLevel=1", "-cp", path
            server = subprocess.Popen([*java, main, *options, *more], stdout=log, stderr=log)
            running.enter_context(server)
            running.callback(server.kill)
            return server

        start("NameNode", "-format").wait()
        start("NameNode")
        start("DataNode")
        state = "jmx?get=Hadoop:service=NameNode,name=FSNamesystemState::NumLiveDataNodes"
        _request(f"http://127.0.0.1:{ports['namenode.http-']}/{state}", "GET", b'Nodes" : 1')
        yield address


def _request(url, method, awaited=b""):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        with suppress(OSError), direct.open(urllib.request.Request(url, method=method)) as reply:
            if awaited in reply.read():
                return
        time.sleep(0.2)
    raise TimeoutError(f"The server did not answer at {url}.")
