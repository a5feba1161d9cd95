"""What one pass of a ranking is asked for: which sources, and how many of their links."""

from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


class Batch(NamedTuple):
    """Some sources that are ranked together, with one shuffle."""

    sources: DataFrame | None  # `u`, for the sources of all batches; None stands for every node
    number: int
    batch_count: int
    block_count: int  # A block is the sources that one call of the kernel ranks.

    def of(self, frame: DataFrame) -> DataFrame:
        """Return the rows whose `u` is a source of this batch."""
        frame = frame.where(F.col("u") % self.batch_count == self.number)
        return frame if self.sources is None else frame.join(self.sources, "u", "semi")


class Quota(NamedTuple):
    """The links that a ranking needs at least."""

    length: int  # the best so many of each source or, if pooled, of all sources together
    pooled: bool
    upward: bool  # whether only those to a higher vertex count
