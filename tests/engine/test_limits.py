"""Memory and cores, as Spark's settings and Linux's control groups define them."""

import os

import psutil
import pytest

from sparklink.engine import machine
from sparklink.engine.containers import driver_bytes, task_bytes

MB = 1 << 20


def settings(master, text):
    pairs = (pair.split("=") for pair in text.split())
    return {"spark.master": master} | {f"spark.{name}": value for name, value in pairs}


@pytest.mark.parametrize(
    ("master", "given", "megabytes"),
    [
        ("yarn", "", 384),
        ("yarn", "executor.memory=40g", 4096),
        ("yarn", "executor.memory=2g executor.memoryOverheadFactor=3", 6144),
        ("yarn", "executor.memoryOverhead=700 executor.memoryOverheadFactor=3", 700),
        ("yarn", "executor.minMemoryOverhead=1GB", 1024),
        ("yarn", "executor.memory=10g kubernetes.memoryOverheadFactor=0.4", 1024),
        ("k8s://x", "executor.memory=10g kubernetes.memoryOverheadFactor=0.4", 4096),
        ("k8s://x", "executor.memoryOverheadFactor=2 kubernetes.memoryOverheadFactor=0.4", 2048),
        ("yarn", "executor.pyspark.memory=8g executor.cores=4 executor.memoryOverhead=9g", 2048),
        ("spark://x", "executor.pyspark.memory=8g executor.cores=4", 2048),
        ("spark://x", "executor.memoryOverhead=9g", None),
    ],
)
def test_a_tasks_memory(master, given, megabytes):
    assert task_bytes(settings(master, given)) == (megabytes and megabytes * MB)


@pytest.mark.parametrize(
    ("master", "given", "megabytes"),
    [
        ("yarn", "submit.deployMode=client driver.memoryOverhead=6g", None),
        ("yarn", "submit.deployMode=cluster driver.memoryOverhead=6g", 6144),
        ("yarn", "submit.deployMode=cluster driver.memory=2g driver.memoryOverheadFactor=2", 4096),
        ("k8s://x", "submit.deployMode=client kubernetes.submitInDriver=true", 384),
    ],
)
def test_a_drivers_memory(master, given, megabytes):
    assert driver_bytes(settings(master, given)) == (megabytes and megabytes * MB)


@pytest.mark.parametrize(
    ("own", "files", "is_limited"),
    [
        ("0::/", {"memory.max": 5 * MB, "cpu.max": "50000 100000"}, True),
        (
            "0::/slice/job",
            {
                "slice/memory.max": 5 * MB,
                "slice/job/memory.max": 9 * MB,
                "slice/cpu.max": "max 100000",
                "slice/job/cpu.max": "100000 100000",
                "other/memory.max": MB,
            },
            True,
        ),
        (
            "4:memory:/docker/one\n3:cpu,cpuacct:/yarn/two\n0::/",
            {
                "memory/memory.limit_in_bytes": 5 * MB,
                "cpu/yarn/two/cpu.cfs_quota_us": 100_000,
                "cpu/yarn/two/cpu.cfs_period_us": 100_000,
            },
            True,
        ),
        (
            "4:memory:/\n3:cpu:/\n0::/",
            {
                "memory/memory.limit_in_bytes": 9223372036854771712,
                "cpu/cpu.cfs_quota_us": -1,
                "cpu/cpu.cfs_period_us": 100_000,
                "memory.max": "max",
            },
            False,
        ),
    ],
    ids=["v2", "nested", "v1", "none"],
)
def test_control_groups(tmp_path, monkeypatch, own, files, is_limited):
    for name, content in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "GROUP_MOUNTS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    expected = (5 * MB, 1) if is_limited else (psutil.virtual_memory().total, 8)
    assert (machine.machine_memory(), machine.local_slots()) == expected
