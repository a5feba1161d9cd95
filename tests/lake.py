"""A data lake on loopback: SeaweedFS for S3, and Iceberg tables."""

import json
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress

import pyspark

from sparklink.jars import maven_jars

WEED = shutil.which("weed")
BUCKET, KEY, SECRET = "lake", "test-key", "test-secret"
ON_SPARK_3 = pyspark.__version__.startswith("3")
ICEBERG = "org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.12.0"


def s3_jars():
    return maven_jars(f"org.apache.hadoop:hadoop-aws:{'3.3.4' if ON_SPARK_3 else '3.5.0'}")


def lake_properties(warehouse):
    jars = (s3_jars() if WEED else []) + (maven_jars(ICEBERG) if ON_SPARK_3 else [])
    return {
        "spark.driver.extraClassPath": ":".join(jars),
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": str(warehouse),
    }


def _free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in sockets]


@contextmanager
def s3_server(folder):
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    user = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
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


def _request(url, method):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        with suppress(OSError), direct.open(urllib.request.Request(url, method=method)):
            return
        time.sleep(0.2)
    raise TimeoutError(f"The S3 server did not answer at {url}.")
