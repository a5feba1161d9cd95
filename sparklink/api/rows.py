"""The type of the rows that a verb returns: a DataFrame of Spark's or of pandas'."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sparklink.io.output import ResultFrame
else:  # Annotations are evaluated, and pandas is slow to import.
    from pyspark.sql import DataFrame as ResultFrame

__all__ = ["ResultFrame"]
