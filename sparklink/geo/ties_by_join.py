"""Tie weights in Spark SQL, for the join plan."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.geo.choice import tie_codes
from sparklink.geo.methods import Method
from sparklink.geo.propagation import Ties
from sparklink.graph import Graph
from sparklink.runtime.run import Run
from sparklink.scores.join_graph import stored


def strengths(run: Run, graph: Graph, users: DataFrame, ties: Ties) -> DataFrame:
    """`a, b, strength`: each tie once, between the numbers that `users` gives to names."""
    edges = graph.edges.where(F.col("src") != F.col("dst"))
    weight = F.col("weight") if "weight" in edges.columns else F.lit(1.0)
    if ties.layer_weights:
        factors = F.create_map(*(F.lit(x) for item in ties.layer_weights for x in item))
        weight = weight * factors[F.col("layer")]
    edges = edges.select("src", "dst", weight.alias("weight")).where(F.col("weight") > 0)
    for end in ("src", "dst"):
        edges = edges.join(users.toDF("number", end).hint("shuffle_hash"), end, "inner").drop(end)
        edges = edges.withColumnRenamed("number", end)
    upward = F.col("src") < F.col("dst")
    up, down = (F.sum(F.when(way, F.col("weight")).otherwise(0.0)) for way in (upward, ~upward))
    pairs = edges.groupBy(F.least("src", "dst").alias("a"), F.greatest("src", "dst").alias("b"))
    links = pairs.agg((F.least(up, down) if ties.mutual else up + down).alias("strength"))
    return stored(run, links.where(F.col("strength") > 0))


def coded_arcs(run: Run, links: DataFrame, method: Method, ties: Ties) -> DataFrame:
    """`src, dst, code`: each tie from both ends."""
    strength = F.lit(1.0)
    if ties.weighted or method.weighted:
        strength = F.col("strength") / (links.agg(F.avg("strength")).collect()[0][0] or 1.0)
    if method.common or method.degree:
        links = _with_degrees(run, links)
    else:
        links = links.withColumns({"a_degree": F.lit(0), "b_degree": F.lit(0)})
    links = _with_common_neighbors(links) if method.common else links.withColumn("common", F.lit(0))
    arcs = [
        F.struct(
            F.col(sender).alias("src"),
            F.col(receiver).alias("dst"),
            tie_codes(method.tie(strength, F.col("common"), F.col(f"{sender}_degree")), F)
            .cast("long")
            .alias("code"),
        )
        for sender, receiver in ("ab", "ba")
    ]
    return stored(run, links.select(F.inline(F.array(*arcs))))


def _with_degrees(run: Run, links: DataFrame) -> DataFrame:
    """Turned so that `a` is the end of lower degree."""
    degrees = stored(run, links.select(F.explode(F.array("a", "b"))).groupBy("col").count())
    for end in "ab":
        links = links.join(degrees.toDF(end, f"{end}_degree").hint("shuffle_hash"), end, "inner")
    in_order = F.col("a_degree") <= F.col("b_degree")
    turned = {
        one + part: F.when(in_order, F.col(one + part)).otherwise(F.col(other + part))
        for one, other in ("ab", "ba")
        for part in ("", "_degree")
    }
    return stored(run, links.withColumns(turned))


def _with_common_neighbors(links: DataFrame) -> DataFrame:
    """A triangle is found from its corner of lowest degree, so a hub's links are never paired."""
    wedges = links.select("a", "b").join(
        links.select("a", F.col("b").alias("c")).hint("shuffle_hash"), "a", "inner"
    )
    closing = links.select(F.col("a").alias("b"), F.col("b").alias("c")).hint("shuffle_hash")
    triangles = wedges.where("b != c").join(closing, ["b", "c"], "semi")
    sides = triangles.selectExpr("stack(3, a, b, a, c, b, c) AS (a, b)")
    common = sides.groupBy("a", "b").agg(F.count("a").alias("common"))
    return links.join(common.hint("shuffle_hash"), ["a", "b"], "left").fillna({"common": 0})
