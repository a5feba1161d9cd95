"""The `sparklink` entry point, and its exit statuses."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from sparklink.cli.app import build_app
from sparklink.cli.commands import ALL_OPTION_NAMES
from sparklink.cli.flags import with_flags
from sparklink.engine.credentials import without_secrets
from sparklink.errors import InputError, SetupError

INTERRUPTED = 130
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command that the arguments name, and exit with its status."""
    # Searching Numba's and pandas' objects for cycles, as they load and again at the exit, would
    # take a quarter of a small job's time.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        build_app()(arguments, prog_name="sparklink")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:  # Python would wait for the threads that are in a kernel.
            os._exit(INTERRUPTED)
        raise
    except (InputError, SetupError, OSError) as error:
        if os.environ.get("SPARKLINK_DEBUG"):
            raise
        message = with_flags(without_secrets(str(error)), ALL_OPTION_NAMES)
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
