"""The verb `locate`, and the report that it returns when it is evaluated."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sparklink import defaults
from sparklink.api.inputs import read_place_rows, report_unknown
from sparklink.api.job import Job, open_job
from sparklink.api.options.location import LocateOptions
from sparklink.api.rows import ResultFrame
from sparklink.api.verb import verb
from sparklink.api.views import parse_layer_weights
from sparklink.engine.jit import Array
from sparklink.engine.progress import log, step
from sparklink.errors import check_choice, split_names
from sparklink.index.node_ids import UNKNOWN
from sparklink.io.output import Destination
from sparklink.io.schema import SEEDS
from sparklink.location.broadcast_plan import BroadcastPlan
from sparklink.location.evaluation import Accuracy, cross_validate
from sparklink.location.methods import METHOD_NAMES, LinkWeighting, resolve_layers
from sparklink.location.propagation import Locator, Plan
from sparklink.location.seeds import Seeds, home_places
from sparklink.report.location_text import log_convergence


@dataclass
class LocationReport:
    """What `locate` returns with `evaluate`.

    Attributes:
        accuracy: How each method placed each hidden seed.
        locations: The rows of `locate`, or None if they were written to `out`.
    """

    accuracy: Accuracy
    locations: ResultFrame | None = None

    def rows(self) -> list[dict[str, Any]]:
        """Return `method, metric, value, std` for every metric. `std` is between the folds."""
        return [
            {"method": method, "metric": name, "value": metric.value, "std": metric.std}
            for method in self.accuracy.predictions
            for name, metric in self.accuracy.metrics(method).items()
        ]

    def value(self, method: str, metric: str) -> float:
        """Return one metric of one method, as in `value("robust", "median_error_km")`."""
        return self.accuracy.metrics(method)[metric].value


@verb(LocateOptions)
def locate(options: LocateOptions) -> ResultFrame | LocationReport | None:
    """Infer each user's place by spreading the places of the seeds along the links.

    Seeds are `id, lat, lon`, with many rows a user for check-ins, or `id, label`. `evaluate` also
    tests each method on hidden seeds, and saves the metrics and a report.

    Returns:
        For every node `id`, then `lat, lon` or `label`, then `confidence, round`; or None if the
        rows were written to `out`. With `evaluate`, a `LocationReport`.

    Example:
        >>> edges = spark.createDataFrame([("ana", "bo"), ("bo", "cy")], "src string, dst string")
        >>> seeds = spark.createDataFrame([("ana", "Oslo")], "id string, label string")
        >>> [(row.id, row.label, row.round) for row in sparklink.locate(edges, seeds).collect()]
        [('ana', 'Oslo', 0), ('bo', 'Oslo', 1), ('cy', 'Oslo', 2)]
    """
    method = check_choice("method", options.method, METHOD_NAMES)
    with open_job(options.graph, options.out, options) as job:
        job.destination.require_rows()
        page_output = metrics_output = None
        if options.is_evaluated:
            page_output = job.output_beside(options.report, "report.html")
            metrics_output = job.output_beside(options.metrics, "metrics.csv")
        uses_joins = job.uses_join_plan(options.plan)
        weighting = _link_weighting(job, options)
        seed_rows = read_place_rows(job, options.seeds, SEEDS, options.seed_columns)
        given_seeds = home_places(seed_rows, options.seed)
        plan = _open_plan(job, uses_joins, weighting)
        seeds, places = _seeds_in_graph(plan, given_seeds)
        locator = Locator(plan, options.rounds, options.min_confidence, options.seed)

        accuracy = None
        if options.is_evaluated:
            fold_count = options.folds or defaults.LOCATION_FOLDS
            accuracy = cross_validate(locator, METHOD_NAMES, seeds, places, fold_count)

        decoder, convergence = locator.locate(method, seeds, places)
        id_type = pa.int64() if job.graph.metadata.integer_ids else pa.string()
        with step("Naming places"):
            rows = plan.save_rows(decoder, id_type)
        locations = job.destination.write_rows(rows)
        log_convergence(convergence, len(seeds), options.mutual)
        if accuracy is None:
            return locations

        report = LocationReport(accuracy, locations)
        if metrics_output:
            metrics_output.write_rows(job.run.put(pa.Table.from_pylist(report.rows())))
        if page_output:
            _write_page(page_output, job.title, accuracy, method)
        return report


def _link_weighting(job: Job, options: LocateOptions) -> LinkWeighting:
    """Return which links count, and how much. `layer_weights` implies `weighted`."""
    metadata = job.graph.metadata
    given_weights = parse_layer_weights(options.layer_weights)
    return LinkWeighting(
        layer_weights=resolve_layers(metadata, split_names(options.layer), given_weights),
        weighted=options.weighted or bool(given_weights),
        mutual=options.mutual,
    )


def _open_plan(job: Job, uses_joins: bool, weighting: LinkWeighting) -> Plan:
    if uses_joins:
        from sparklink.location.pregel.plan import PregelPlan  # It imports all of Spark ML.

        return PregelPlan(job.run, job.graph, weighting)
    index = job.index  # Building it reports steps of its own.
    with step("Weighing links"):
        return BroadcastPlan(job.run, index, weighting)


def _seeds_in_graph(plan: Plan, seeds: Seeds) -> tuple[Array, pa.Table]:
    """Return the seeds that are in the graph, as users of the plan, and their places."""
    users = plan.find_users(seeds.ids)
    in_graph = users != UNKNOWN
    report_unknown("seeds", int((~in_graph).sum()), len(users), fatal=True)
    return users[in_graph], seeds.places.filter(in_graph)


def _write_page(output: Destination, title: str, accuracy: Accuracy, method: str) -> None:
    from sparklink.report.location_page import render_location_page  # Matplotlib is slow to import.

    output.write_text(render_location_page(title, accuracy, method))
    log.info("Wrote the report to %s.", output.name)
