"""Top 10 by resource allocation as a plain Spark self-join."""

from pathlib import Path

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F


def self_join(spark: SparkSession, graph: Path, out: Path) -> None:
    # Numbers for ids make the shuffle several times cheaper; the peer need not map them back.
    edges = spark.read.parquet(str(graph / "edges")).where("src != dst")
    edges = edges.select(F.xxhash64("src").alias("u"), F.xxhash64("dst").alias("v"))
    links = edges.union(edges.select("v", "u")).distinct().cache()
    share = links.groupBy(F.col("u").alias("z")).agg((1 / F.count("v")).alias("share"))
    paths = links.toDF("u", "z").join(share, "z").join(links.toDF("z", "v"), "z").where("u != v")
    scores = paths.groupBy("u", "v").agg(F.sum("share").alias("score"))
    rank = F.row_number().over(Window.partitionBy("u").orderBy(F.desc("score")))
    ranked = scores.join(links, ["u", "v"], "anti").withColumn("rank", rank)
    ranked.where("rank <= 10").write.mode("overwrite").parquet(str(out))
    links.unpersist()
