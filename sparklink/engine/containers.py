"""The memory that Spark's settings leave to Python, in a driver's or an executor's container."""

from collections.abc import Mapping

MEGABYTE = 1 << 20
UNITS = {"b": 1, "k": 1 << 10, "m": MEGABYTE, "g": 1 << 30, "t": 1 << 40, "p": 1 << 50}


def driver_bytes(settings: Mapping[str, str]) -> int | None:
    """Return what the driver's container has beside the heap, or None if Spark did not make one."""
    # On Kubernetes, the driver of a job in cluster mode is submitted again, in client mode.
    in_pod = settings.get("spark.kubernetes.submitInDriver") == "true"
    if in_pod or settings.get("spark.submit.deployMode") == "cluster":
        return _overhead(settings, "driver")
    return None


def task_bytes(settings: Mapping[str, str]) -> int | None:
    """Return what one task's Python may take, or None if only its machine limits it."""
    # Under every manager, each Python worker is held to its core's share of this.
    if for_python := _size(settings.get("spark.executor.pyspark.memory", "0")):
        return for_python // int(settings.get("spark.executor.cores", 1))
    if settings["spark.master"].startswith(("yarn", "k8s")):
        return _overhead(settings, "executor")
    return None


def _overhead(settings: Mapping[str, str], role: str) -> int:
    if size := settings.get(f"spark.{role}.memoryOverhead"):
        return _size(size)
    factor = "0.1"
    if settings["spark.master"].startswith("k8s"):  # Cluster mode sets this to 0.4 for Python.
        factor = settings.get("spark.kubernetes.memoryOverheadFactor", factor)
    factor = settings.get(f"spark.{role}.memoryOverheadFactor", factor)
    heap = _size(settings.get(f"spark.{role}.memory", "1g"))
    least = _size(settings.get(f"spark.{role}.minMemoryOverhead", "384m"))
    return max(int(float(factor) * heap), least)


def _size(text: str) -> int:
    """Return the bytes of a memory setting, such as `2g` or `2gb`. A bare number is megabytes."""
    text = text.strip().lower()
    number = text.rstrip("".join(UNITS))
    return int(number) * UNITS[text[len(number) :][:1] or "m"]
