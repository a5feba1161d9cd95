"""What this machine has: memory, cores and a cache folder."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

OWN_GROUPS, GROUP_MOUNTS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def machine_memory() -> int:
    """Return the bytes of memory, within the limits of this process's control groups."""
    limits = [int(psutil.virtual_memory().total)]
    for group in _control_groups("memory"):
        limits += _numbers(group, "memory.max", "memory.limit_in_bytes")
    return min(limits)


def local_slots() -> int:
    """Return how many cores this process may use, within the limits of its control groups."""
    cores = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):  # macOS lacks it.
        cores = len(os.sched_getaffinity(0))
    for group in _control_groups("cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                cores = min(cores, math.ceil(quota / period))
    return cores


def _control_groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's group and of those above it, whose limits all apply.

    In a container the mount may begin at the group itself, and then the others do not exist.
    """
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []:
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # Version 2 lists none.
            mount = GROUP_MOUNTS / controller if controllers else GROUP_MOUNTS
            group = Path(name.lstrip("/"))
            yield from (mount / folder for folder in (group, *group.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """Return the numbers in those of the files that exist, but for "max" and -1: no limit."""
    words = []
    for name in names:
        with suppress(OSError):
            words += (group / name).read_text().split()
    return [int(word) for word in words if word.isdigit()]


def cache_folder() -> Path:
    """Return the user's folder for jars, compiled kernels and the JVM's class archive."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sparklink"
