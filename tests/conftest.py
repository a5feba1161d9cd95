import os
from pathlib import Path

import pytest

import sparklink
from sparklink.runtime.run import Run

DATA = Path(os.environ.get("SPARKLINK_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    return sparklink.session(
        {
            "spark.master": "local[2]",
            "spark.driver.memory": "3g",
            "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -XX:TieredStopAtLevel=1",
            "spark.sql.shuffle.partitions": "3",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
    )


@pytest.fixture
def run(spark):
    with Run(spark) as run:
        yield run


@pytest.fixture
def data(spark):
    if not DATA.exists():
        pytest.skip(f"the public data sets are not in {DATA}; set SPARKLINK_DATA")
    return DATA


@pytest.fixture
def write(spark, tmp_path):
    def write(content, name="edges.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
