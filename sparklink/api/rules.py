"""The verb `rules`, which mines the rules by which a graph grows."""

from sparklink.api.job import open_job
from sparklink.api.options.temporal import RulesOptions
from sparklink.api.rows import ResultFrame
from sparklink.api.timelines import open_timeline
from sparklink.api.verb import verb
from sparklink.report.rules import render_rules
from sparklink.temporal.rules.mining import mine_rules, rules_table


@verb(RulesOptions)
def rules(options: RulesOptions) -> ResultFrame | None:
    """Mine evolution rules: where the pattern `body` occurs, the edges `adds` follow.

    In a pattern, `a-b@1` is a link that first appeared one window after the rule's earliest.

    Returns:
        The rules, the most confident first, as `body, adds, kind, nodes, edges, support,
        body_support, confidence`; or None if they were written to `out`.

    Example:
        >>> found = sparklink.rules("edges.csv", window="1y", max_nodes=3, min_support=20)
        >>> found.where("support < 20 OR nodes > 3").count(), found.count() > 0
        (0, True)
    """
    with open_job(options.graph, options.out, options) as job:
        job.destination.require_rows()
        report_out = job.extra_output(options.report)
        timeline = open_timeline(job, options, options.window, "Mining rules", options.plan)
        timeline.require_windows(2, "a rule")
        mined = mine_rules(
            job.run,
            timeline,
            span=options.span,
            min_support=options.min_support,
            min_confidence=options.min_confidence,
            max_nodes=options.max_nodes,
            max_edges=options.max_edges,
            max_degree=options.max_degree,
        )
        rows = job.destination.write_rows(job.run.put(rules_table(mined.rules)))
        if report_out:
            report_out.write_text(render_rules(job.title, timeline, mined))
        return rows
