"""The verb `layers`."""

from sparklink.api.job import open_job
from sparklink.api.options.layers import LayersOptions
from sparklink.api.rows import ResultFrame
from sparklink.api.verb import verb
from sparklink.engine.progress import step
from sparklink.index.graph_view import ViewOptions
from sparklink.multiplex.comparison import check_layer_count, compare_layers, compare_layers_by_join
from sparklink.report.page import render_layers


@verb(LayersOptions)
def layers(options: LayersOptions) -> ResultFrame | None:
    """Measure how much each layer says about each other one, the target.

    `likelihood` and `aasn` are the share of the layer's links that the target has too, and
    `reverse_aasn` is the share of the target's that the layer has. The join plan gives no
    betweenness.

    Returns:
        A row for each ordered pair of layers, with `target, layer` and the measures; or None if
        the rows were written to `out`.

    Example:
        >>> rows = [("a", "b", "work"), ("b", "c", "work"), ("a", "b", "home")]
        >>> edges = spark.createDataFrame(rows, "src string, dst string, layer string")
        >>> sparklink.layers(edges).select("target", "layer", "likelihood").sort("target").show()
        +------+-----+----------+
        |target|layer|likelihood|
        +------+-----+----------+
        |  home| work|       0.5|
        |  work| home|       1.0|
        +------+-----+----------+
    """
    with open_job(options.graph, options.out, options) as job:
        job.destination.require_rows()
        page_output = job.extra_output(options.report)
        uses_join_plan = job.uses_join_plan(options.plan)
        check_layer_count(job.graph.metadata.layers)
        with step("Comparing layers"):
            if uses_join_plan:
                comparison = compare_layers_by_join(job.graph)
            else:
                graph = job.index.view(ViewOptions())
                comparison = compare_layers(graph, options.seed, options.pivots)
        if page_output:
            page_output.write_text(
                render_layers(job.title, comparison.names, comparison.measures())
            )
        return job.destination.write_rows(job.run.put(comparison.table()))
