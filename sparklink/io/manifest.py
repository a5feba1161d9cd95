"""The JSON that says what an output is, and which run made it."""

import json
import platform
import time
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from pyspark import SparkContext
from pyspark import __version__ as spark_version

from sparklink.engine.credentials import without_secrets
from sparklink.engine.record import current_record
from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.version import __version__

MANIFEST = "_sparklink.json"
JOURNAL = "_journal.json"  # lists the files of a change to a graph, until that is complete
UNFINISHED = "unfinished"  # the kind of a folder whose first writer has not committed
CHECKSUM = "crc32"  # the key of a graph's manifest that has the checksum of the others
LIBRARIES = ("graphframes-py", "numba", "numpy", "pyarrow", "xgboost", "xgboost-cpu")


def build_manifest(run: Run, kind: str, *, anonymous: bool = False, **contents: Any) -> bytes:
    """Return the manifest of an output of this kind, with what `contents` say about it.

    Spark's properties stay out, because credentials are among them. An `anonymous` manifest
    leaves out the options, inputs and steps too, since even a file's name may be a person's.
    """
    record = current_record()
    context = SparkContext._active_spark_context
    inputs = dict.fromkeys([*map(str, run.inputs), *sorted(run.input_tables)])
    about_run = {
        "id": run.token,
        "command": record.command,
        "options": record.options,
        "inputs": [without_secrets(name) for name in inputs],
        "input_rows": run.input_rows,
        "versions": _versions(),
        "master": without_secrets(str(context.master)) if context else None,
        "application": context.applicationId if context else None,
        "started": datetime.fromtimestamp(record.started, UTC).isoformat(timespec="seconds"),
        "seconds": round(time.time() - record.started, 2),
        "step_seconds": {label: round(seconds, 2) for label, seconds in record.seconds.items()},
    }
    if anonymous:
        about_run |= {"options": {}, "inputs": [], "step_seconds": {}}
    manifest = {"kind": kind, "sparklink": __version__, **contents, "run": about_run}
    return encode_manifest(manifest)


def encode_manifest(manifest: dict[str, Any]) -> bytes:
    """Return the manifest as JSON. That of a graph gets its checksum."""
    if manifest["kind"] == "graph":
        manifest = manifest | {CHECKSUM: manifest_checksum(manifest)}
    return json.dumps(manifest, indent=1).encode()


def manifest_checksum(manifest: dict[str, Any]) -> int:
    """Return the CRC-32 of the manifest's JSON, without its spacing and its own checksum."""
    others = {key: value for key, value in manifest.items() if key != CHECKSUM}
    return zlib.crc32(json.dumps(others).encode())


def read_manifest(folder: StoragePath) -> dict[str, Any]:
    """Return the folder's manifest, which is empty if sparklink did not write the folder."""
    if not folder.is_folder():
        return {}
    # Where replacing a manifest takes two renames, the old one stands between them.
    for name in (MANIFEST, f".{MANIFEST}.old", MANIFEST):
        try:
            manifest = dict(json.loads((folder / name).read_text()))
        except FileNotFoundError:
            continue
        except (ValueError, TypeError):
            raise InputError(f"{folder / name} is damaged.") from None
        kind = manifest.get("kind")
        if ("sparklink" in manifest and not kind) or (CHECKSUM in manifest and kind != "graph"):
            raise InputError(f"{folder / name} is damaged.")
        return manifest
    return {}


def version_of(manifest: dict[str, Any]) -> str:
    """Return the id of the run that wrote the manifest."""
    return str(manifest.get("run", {}).get("id"))


def leftovers(folder: StoragePath, manifest: dict[str, Any]) -> list[str]:
    """Return the paths in a graph's folder that only an unfinished change accounts for."""
    try:
        journal = json.loads((folder / JOURNAL).read_text())
    except (FileNotFoundError, ValueError):  # A writer adds nothing before its journal is whole.
        return []
    return list(journal["retired" if journal["version"] == version_of(manifest) else "added"])


def manifest_beside(file: StoragePath) -> StoragePath:
    """Return the path of the hidden manifest of an output that is a single file."""
    return file.sibling(f".{file.name}.sparklink.json")


def is_result(entry: StoragePath) -> bool:
    """Return whether sparklink wrote this file or folder, and not just one of the same name."""
    manifest = manifest_beside(entry)
    with suppress(LookupError, TypeError, ValueError):
        if manifest.exists():
            return bool(json.loads(manifest.read_text())["bytes"] == entry.size())
    return bool(read_manifest(entry))


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "spark": spark_version}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):  # Managed runtimes bundle some without metadata.
            versions[name] = version(name)
    return versions
