"""The scores of every layer of the package."""

from sparklink.geo import scores as geo
from sparklink.learn.embedding import Embedding
from sparklink.multiplex import scores as multiplex
from sparklink.scores import catalog
from sparklink.temporal import scores as temporal

SCORES: dict[str, catalog.Factory] = {
    **catalog.SCORES,
    **multiplex.SCORES,
    **geo.SCORES,
    **temporal.SCORES,
    "embedding": Embedding,
}
