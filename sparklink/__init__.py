"""Link prediction for big graphs on PySpark and GraphFrames."""

from importlib import import_module
from typing import Any

from sparklink.errors import InputError, SetupError

# Imported on first use, so that the command line and Spark's workers start quickly.
_MODULES = {
    "Graph": "graph",
    "PairFeatures": "learn.transformer",
    "dblp_study": "api.dblp_study",
    "train": "api.train",
    "layers": "api.layers",
    "match": "api.layers",
    "multiplex_study": "api.multiplex_study",
    "demo": "api.demo",
    "evaluate": "api.evaluate",
    "ingest": "api.ingest",
    "recommend": "api.recommend",
    "score": "api.score",
    "session": "spark",
    "stats": "api.ingest",
}
__all__ = ["InputError", "SetupError", *_MODULES]  # noqa: PLE0604


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sparklink' has no attribute {name!r}")
    return getattr(import_module(f"sparklink.{_MODULES[name]}"), name)
