"""Link prediction for big graphs on PySpark and GraphFrames."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparklink.errors import InputError, SetupError
from sparklink.version import __version__

if TYPE_CHECKING:
    from sparklink.api.evaluate import evaluate as evaluate

# Imported on first use, so that the command line and Spark's workers start quickly.
_MODULES = {
    "Graph": "graph",
    "PairFeatures": "learn.transformer",
    "dblp_study": "api.dblp_study",
    "demo": "api.demo",
    "evaluate": "api.evaluate",
    "forecast": "api.forecast",
    "ingest": "api.ingest",
    "interaction_study": "api.interaction_study",
    "layers": "api.layers",
    "locate": "api.locate",
    "location_study": "api.location_study",
    "match": "api.layers",
    "multiplex_study": "api.multiplex_study",
    "recommend": "api.recommend",
    "rules": "api.rules",
    "score": "api.score",
    "session": "spark",
    "stats": "api.ingest",
    "train": "api.train",
}
__all__ = ["InputError", "SetupError", "__version__", *_MODULES]

# Python binds a subpackage's name when it first loads it, which would hide the verb `evaluate`.
import_module("sparklink.evaluate")
globals().pop("evaluate", None)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sparklink' has no attribute {name!r}")
    return getattr(import_module(f"sparklink.{_MODULES[name]}"), name)
