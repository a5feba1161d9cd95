"""The scores of every layer of the package."""

from sparklink.learn.embedding import Embedding
from sparklink.multiplex import scores as multiplex
from sparklink.scores import catalog

SCORES: dict[str, catalog.Factory] = {**catalog.SCORES, **multiplex.SCORES, "embedding": Embedding}
