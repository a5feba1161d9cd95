"""Running the product in processes of its own."""

import os
import subprocess
from pathlib import Path

import pyspark

ROOT = Path(__file__).parents[1]
SUBMIT = Path(pyspark.__file__).parent / "bin" / "spark-submit"


def environment(**changes):
    """A change to None removes the variable."""
    merged = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "SPARKLINK_DEBUG": None} | changes
    return {name: str(value) for name, value in merged.items() if value is not None}


def in_new_process(*command, cwd=None, **changes):
    return subprocess.run(
        list(map(str, command)),
        env=environment(**changes),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=900,
    )


def output_of(*command, **options):
    done = in_new_process(*command, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout.strip()
