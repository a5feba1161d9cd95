"""Link prediction for big graphs on PySpark and GraphFrames."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparklink.errors import InputError, SetupError
from sparklink.version import __version__

if TYPE_CHECKING:
    from sparklink.api.demo import demo
    from sparklink.api.evaluate import Report, evaluate
    from sparklink.api.forecast import EvaluatedForecast, forecast
    from sparklink.api.ingest import ingest
    from sparklink.api.layers import layers
    from sparklink.api.locate import LocationReport, locate
    from sparklink.api.match import match
    from sparklink.api.recommend import recommend
    from sparklink.api.remove import remove
    from sparklink.api.rules import rules
    from sparklink.api.score import score
    from sparklink.api.stats import stats
    from sparklink.api.train import Training, train
    from sparklink.engine.session import session
    from sparklink.features.transformer import PairFeatures, PairFeaturesModel
    from sparklink.io.graph import Graph
    from sparklink.models.forecast.backtest import Backtest
    from sparklink.models.model import Model
    from sparklink.studies.dblp import dblp_study
    from sparklink.studies.interaction import interaction_study
    from sparklink.studies.location import location_study
    from sparklink.studies.multiplex import multiplex_study

__all__ = [
    "Backtest",
    "EvaluatedForecast",
    "Graph",
    "InputError",
    "LocationReport",
    "Model",
    "PairFeatures",
    "PairFeaturesModel",
    "Report",
    "SetupError",
    "Training",
    "__version__",
    "dblp_study",
    "demo",
    "evaluate",
    "forecast",
    "ingest",
    "interaction_study",
    "layers",
    "locate",
    "location_study",
    "match",
    "multiplex_study",
    "recommend",
    "remove",
    "rules",
    "score",
    "session",
    "stats",
    "train",
]

# Each is imported on first use, so that the command line and Spark's workers start quickly.
_MODULE_OF = {
    "Backtest": "models.forecast.backtest",
    "EvaluatedForecast": "api.forecast",
    "Graph": "io.graph",
    "LocationReport": "api.locate",
    "Model": "models.model",
    "PairFeatures": "features.transformer",
    "PairFeaturesModel": "features.transformer",
    "Report": "api.evaluate",
    "Training": "api.train",
    "dblp_study": "studies.dblp",
    "demo": "api.demo",
    "evaluate": "api.evaluate",
    "forecast": "api.forecast",
    "ingest": "api.ingest",
    "interaction_study": "studies.interaction",
    "layers": "api.layers",
    "locate": "api.locate",
    "location_study": "studies.location",
    "match": "api.match",
    "multiplex_study": "studies.multiplex",
    "recommend": "api.recommend",
    "remove": "api.remove",
    "rules": "api.rules",
    "score": "api.score",
    "session": "engine.session",
    "stats": "api.stats",
    "train": "api.train",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A type checker would take any misspelt name for an attribute.

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'sparklink' has no attribute {name!r}")
        return getattr(import_module(f"sparklink.{_MODULE_OF[name]}"), name)
