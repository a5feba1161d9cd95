"""The verb `match`."""

from sparklink.api.inputs import read_table
from sparklink.api.job import open_job
from sparklink.api.options.layers import MatchOptions
from sparklink.api.rows import ResultFrame
from sparklink.api.verb import verb
from sparklink.engine.progress import step
from sparklink.io.schema import TEMPLATE
from sparklink.multiplex.match import match_template, parse_template


@verb(MatchOptions)
def match(options: MatchOptions) -> ResultFrame | None:
    """Find the graph nodes that can stand for each node of a small template.

    The template is an edge table: `src, dst` and optionally `layer`. This is non-induced subgraph
    matching: the matched nodes must have the template's links, and may have more.

    Returns:
        `template_node, id`; or None if the rows were written to `out`.

    Example:
        >>> edges = spark.createDataFrame([("ana", "bo"), ("bo", "cy")], "src string, dst string")
        >>> path = spark.createDataFrame([("x", "y"), ("y", "z")], "src string, dst string")
        >>> sparklink.match(edges, path).where("template_node = 'y'").collect()
        [Row(template_node='y', id='bo')]
    """
    with open_job(options.graph, options.out, options) as job:
        job.destination.require_rows()
        # Without a header, the template's columns are src, dst and layer, in that order.
        template_table = read_table(job, options.template, TEMPLATE, usual=TEMPLATE.roles)
        job.require_index(options.plan, needed_by=["match"])
        template = parse_template(job.run.collect(template_table), job.graph.metadata.find_layer)
        with step("Matching"):
            rows = match_template(job.run, job.index, template, job.directed)
        return job.destination.write_rows(job.run.put(rows))
