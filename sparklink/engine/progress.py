"""The package's logger, and the steps now running, which a progress display can read."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sparklink.engine.credentials import without_query, without_secrets
from sparklink.engine.record import current_record


def _hide_secrets(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    if without_secrets(message) != message:
        record.msg, record.args = without_secrets(message), ()
    return True


log = logging.getLogger("sparklink")
log.addFilter(_hide_secrets)
active_steps: list[str] = []


@contextmanager
def step(label: str) -> Iterator[None]:
    """List the block in `active_steps` while it runs, and add its time to the verb's record."""
    label = without_query(without_secrets(label))
    started = time.perf_counter()
    active_steps.append(label)
    try:
        yield
    finally:
        active_steps.remove(label)
        took, seconds = time.perf_counter() - started, current_record().seconds
        seconds[label] = seconds.get(label, 0) + took
        log.debug("%s: %.1f s", label, took)
