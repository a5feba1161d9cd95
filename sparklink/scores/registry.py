"""The registry of scores. The verbs, both plans, the features and the reference all read it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from inspect import getdoc
from typing import TypeVar

from sparklink.errors import InputError
from sparklink.index.graph_view import GraphView, ViewOptions
from sparklink.registry import Registry
from sparklink.scores.forms import Form, NeighborhoodForm, PopularityForm
from sparklink.scores.join.graph import JoinGraph
from sparklink.scores.join.hops import Hops
from sparklink.scores.popularity import PopularityPredictor, RandomPredictor
from sparklink.scores.predictor import Predictor, ScoreParameters
from sparklink.scores.two_hop.predictor import NeighborhoodPredictor

PredictorFactory = Callable[[GraphView, ScoreParameters], Predictor]
SomeForm = TypeVar("SomeForm", bound=Form)


class Need(Enum):
    """What a score cannot do without. Each value completes the sentence "It needs ..."."""

    UNDIRECTED = "undirected links"
    TIME = "a time column"
    LAYER = "a `layer` to predict"
    LOCATIONS = "`locations`"
    SPARK = "a Spark session"

    def is_met(self, graph: GraphView) -> bool:
        """Return whether the graph has this. A Spark session is started on demand."""
        if self is Need.TIME:
            return graph.events.time is not None
        if self is Need.LOCATIONS:
            return graph.events.node_locations is not None
        return not self.is_ruled_out(graph.options)

    def is_ruled_out(self, options: ViewOptions) -> bool:
        """Return whether no graph has this under these options."""
        if self is Need.UNDIRECTED:
            return options.directed
        return self is Need.LAYER and options.layer is None


@dataclass(frozen=True)
class Score:
    """The declaration of a score."""

    name: str
    group: str
    formula: str
    paper: str  # authors, title and year; or what the score is, if no paper defines it
    factory: PredictorFactory
    description: str  # the docstring of the declaration, which holds the example
    weighted: bool = False  # whether `weighted` and `half_life` may be given
    needs: Collection[Need] = ()
    form: Form | None = None
    # For a score with no `form`: lays it out for the join plan, on the view of all layers merged.
    merged_hops: Callable[[JoinGraph, ScoreParameters], Hops] | None = None

    @property
    def has_join_plan(self) -> bool:
        """Whether the join plan can compute this score."""
        return self.form is not None or self.merged_hops is not None

    def build(self, graph: GraphView, parameters: ScoreParameters) -> Predictor:
        """Return the predictor that computes this score on the graph."""
        for need in self.needs:
            if not need.is_met(graph):
                raise self._refusal(need, graph.events.layers)
        return self.factory(graph, parameters)

    def join_view(self, options: ViewOptions, layers: Sequence[str]) -> ViewOptions:
        """Return the view that the join plan computes this score on, of a graph of these layers."""
        for need in self.needs:
            if need.is_ruled_out(options):
                raise self._refusal(need, layers)
        return replace(options, merged=True) if self.merged_hops else options

    def _refusal(self, need: Need, layers: Sequence[str]) -> InputError:
        return InputError(f"{self.name} needs {need.value}.{_advice(need, layers)}")


SCORES: Registry[Score] = Registry(
    [
        "sparklink.scores.neighborhood",
        "sparklink.scores.paths.scores",
        "sparklink.multiplex.scores",
        "sparklink.location.scores",
        "sparklink.temporal.scores",
        "sparklink.scores.embedding",
    ]
)


def score(
    *, group: str, formula: str, paper: str, weighted: bool = False, needs: Collection[Need] = ()
) -> Callable[[PredictorFactory], PredictorFactory]:
    """Declare a score that is named after the decorated function, which builds its predictor."""

    def register(factory: PredictorFactory) -> PredictorFactory:
        declaration = Score(
            name=factory.__name__,
            group=group,
            formula=formula,
            paper=paper,
            factory=factory,
            description=getdoc(factory) or "",
            weighted=weighted,
            needs=needs,
        )
        SCORES.add(declaration.name, declaration, factory.__module__)
        return factory

    return register


def neighborhood_score(
    *, formula: str, paper: str
) -> Callable[[Callable[[], SomeForm]], Callable[[], SomeForm]]:
    """Declare a score that is named after the decorated function, which returns its form."""

    def register(declare: Callable[[], SomeForm]) -> Callable[[], SomeForm]:
        form = declare()
        declaration = Score(
            name=declare.__name__,
            group="neighborhood",
            formula=formula,
            paper=paper,
            factory=partial(_predictor_of_form, form),
            description=getdoc(declare) or "",
            weighted=form.takes_weights,
            form=form,
        )
        SCORES.add(declaration.name, declaration, declare.__module__)
        return declare

    return register


def scores_in(group: str) -> list[str]:
    """Return the names of a group's scores, in the order of the registry."""
    return [name for name, declared in SCORES.items() if declared.group == group]


def _predictor_of_form(form: Form, graph: GraphView, parameters: ScoreParameters) -> Predictor:
    if isinstance(form, NeighborhoodForm):
        return NeighborhoodPredictor(graph, form)
    if isinstance(form, PopularityForm):
        return PopularityPredictor(graph, form)
    return RandomPredictor(graph, parameters.seed)


def _advice(need: Need, layers: Sequence[str]) -> str:
    if need is Need.UNDIRECTED:
        return " Give `directed=False` to read them so."
    if need is not Need.LAYER:
        return ""
    return f" Choose from: {', '.join(layers)}." if layers else " This graph has no layers."
