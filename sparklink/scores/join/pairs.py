"""Scoring given pairs under the join plan."""

from collections.abc import Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.engine.run import Run
from sparklink.engine.storage_path import StoragePath
from sparklink.scores.join.frames import stored
from sparklink.scores.join.scores import JoinScore


def score_table_by_joins(
    run: Run, scores: Mapping[str, JoinScore], pairs: DataFrame
) -> tuple[StoragePath, int]:
    """Return the pairs with a column for each score, and the number that score null.

    A pair scores null if an end is not in the graph, or if its ends are the same node.
    """
    # These two columns restore the order of the input, which the joins lose.
    input_order = [F.input_file_name().alias("file"), F.monotonically_increasing_id().alias("row")]
    table = pairs.select("src", "dst", *input_order)
    is_valid = F.coalesce(F.col("u") != F.col("v"), F.lit(False))
    # Scores may see different views of the graph, and each numbers the vertices in its own way.
    for graph in dict.fromkeys(score.graph for score in scores.values()):
        table = pairs = stored(run, graph.with_vertices(table.drop("u", "v")))
        distinct_pairs = pairs.where(is_valid).select("u", "v").distinct()
        for name, score in scores.items():
            if score.graph is graph:
                column = score.score_pairs(distinct_pairs).withColumnRenamed("score", name)
                table = table.join(column, ["u", "v"], "left")
    table = table.orderBy("file", "row").select("src", "dst", *scores)
    return run.save(table), pairs.where(~is_valid).count()
