"""Turning the options of the scoring verbs into a view of the graph and score parameters."""

from collections.abc import Mapping

from sparklink import defaults
from sparklink.api.inputs import read_place_rows
from sparklink.api.job import Job
from sparklink.api.options.shared import LinkOptions, ScoringOptions
from sparklink.errors import InputError, check_range
from sparklink.index.graph_view import GraphView, ViewOptions
from sparklink.io.graph import GraphMetadata
from sparklink.io.schema import LOCATIONS
from sparklink.io.time_options import PLAIN_NUMBERS, may_count_days, parse_duration
from sparklink.io.times import DAY
from sparklink.location.node_locations import with_locations
from sparklink.scores.predictor import ScoreParameters
from sparklink.scores.signs import NodePairs, without_negative_events

MAX_LAYER_WEIGHT = 1_000_000


def view_options(job: Job, options: LinkOptions) -> ViewOptions:
    """Return how the graph's events are to be read as links. `options` may be a model's."""
    metadata = job.graph.metadata
    half_life = None if options.half_life is None else _half_life(options.half_life, metadata)
    layer = None if options.layer is None else metadata.find_layer(str(options.layer))
    return ViewOptions(
        directed=job.directed if options.directed is None else bool(options.directed),
        weighted=half_life is not None
        or (isinstance(options, ScoringOptions) and options.weighted),
        half_life=half_life,
        layer=layer,
        merged=layer is not None and isinstance(options, ScoringOptions) and options.merged,
    )


def open_view(job: Job, options: LinkOptions, excluded: NodePairs | None = None) -> GraphView:
    """Return all that a predictor may see: the links, any positions, and the excluded pairs."""
    if options.locations is None and options.infer_locations:
        raise InputError("`infer_locations` needs `locations` to start from.")
    link_view = view_options(job, options)
    index, excluded = without_negative_events(job.index, excluded)
    if options.locations is not None:
        places = read_place_rows(job, options.locations, LOCATIONS, options.location_columns)
        index = with_locations(index, places, options.infer_locations, options.seed)
    return index.view(link_view, excluded)


def score_parameters(
    options: ScoringOptions, k: int = defaults.LIST_LENGTH, source_count: int = 1
) -> ScoreParameters:
    """Return the parameters for scoring `source_count` sources, for lists of length `k`."""
    return ScoreParameters(
        seed=options.seed,
        k=k,
        beta=options.beta,
        length=options.length,
        steps=options.steps,
        layer_weights=parse_layer_weights(options.layer_weights),
        source_count=source_count,
    )


def parse_layer_weights(given: str | Mapping[str, float] | None) -> tuple[tuple[str, float], ...]:
    """Return (layer, weight) pairs from a mapping, or from text such as MT=0.5,RE=0.2."""
    items: list[tuple[str, str | float]] = []
    if isinstance(given, str):
        for assignment in given.split(","):
            layer, _, text = assignment.rpartition("=")
            items.append((layer, text))
    elif given is not None:
        items.extend(given.items())
    try:
        weights = tuple((layer, float(weight)) for layer, weight in items)
    except ValueError:
        raise InputError(f"`layer_weights` {given}: write them as in MT=0.5,RE=0.2.") from None
    for layer, weight in weights:
        check_range(f"The weight of layer {layer}", weight, 0, MAX_LAYER_WEIGHT)
    return weights


def _half_life(given: str | float, metadata: GraphMetadata) -> float:
    """Return the half-life in the graph's unit of time."""
    metadata.require_time("`half_life`")
    half_life = parse_duration(given, metadata.in_years, "`half_life`")
    if half_life >= DAY and may_count_days(metadata.first_time, metadata.last_time):
        raise InputError(
            f"`half_life` {given} is longer than the graph's whole history. "
            f"{PLAIN_NUMBERS} `half_life` in the same unit, as in `half_life=30`."
        )
    return half_life
