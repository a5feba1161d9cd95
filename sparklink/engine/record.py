"""What a verb was asked and how long its steps took, for the manifest of its output."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from sparklink.engine.credentials import hiding_secrets, without_secrets


@dataclass
class Record:
    """One call of a verb. `seconds` has the total time of each step, by the step's label."""

    command: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    started: float = field(default_factory=time.time)
    seconds: dict[str, float] = field(default_factory=dict)


_current: ContextVar[Record] = ContextVar("record")


def current_record() -> Record:
    """Return the record of the verb that is running, or a blank one outside any verb."""
    return _current.get(Record())


@contextmanager
def recording(command: str, options: Mapping[str, Any]) -> Iterator[None]:
    """Make this call the one that manifests describe, and keep credentials out of its errors."""
    outer = _current.set(Record(command, _plain(options)))
    try:
        with hiding_secrets():
            yield
    finally:
        _current.reset(outer)


def _plain(value: Any) -> Any:
    """Return the value as JSON can hold it. An object such as a DataFrame leaves only its type."""
    if isinstance(value, str | PathLike):
        return without_secrets(str(value))
    if isinstance(value, Mapping):
        return {without_secrets(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [_plain(item) for item in value]
    if getattr(value, "ndim", None) == 0:  # A NumPy scalar.
        return value.item()
    return value if isinstance(value, int | float) else f"a {type(value).__name__}"
