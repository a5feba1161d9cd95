"""Scores that predict the links of a target layer t from all layers. Each is a form.

w_l is the weight of layer l: the share of its links that t has too, unless the user has set it.
"""

from collections.abc import Callable, Collection
from functools import partial
from inspect import getdoc

from sparklink.multiplex.forms import MultiplexForm
from sparklink.multiplex.join_hops import multiplex_hops
from sparklink.multiplex.path_sums import multiplex_predictor
from sparklink.scores.forms import by_size
from sparklink.scores.registry import SCORES, Need, Score

Declaration = Callable[[], MultiplexForm]


def multiplex_score(
    *, formula: str, paper: str, weighted: bool = False, needs: Collection[Need] = ()
) -> Callable[[Declaration], Declaration]:
    """Declare a score that is named after the decorated function, which returns its form."""

    def register(declare: Declaration) -> Declaration:
        name, form = declare.__name__, declare()
        declaration = Score(
            name=name,
            group="multiplex",
            formula=formula,
            paper=paper,
            factory=partial(multiplex_predictor, name, form),
            description=getdoc(declare) or "",
            weighted=weighted,
            needs=[Need.LAYER, *needs],
            merged_hops=partial(multiplex_hops, form),
        )
        SCORES.add(name, declaration, declare.__module__)
        return declare

    return register


@multiplex_score(
    formula="Σ w_l · [linked in l]",
    paper='Sharma and Singh, "An efficient method for link prediction in weighted multiplex '
    'networks", 2016',
    weighted=True,
)
def layer_likelihood() -> MultiplexForm:
    """The summed weights of the other layers that link the pair.

    >>> from sparklink.scores.example import example_score
    >>> layers = {"work": "u-x x-v", "lunch": "u-x u-v"}
    >>> example_score("layer_likelihood", layers, layer="work")  # Work has half of lunch's links.
    0.5
    """
    return MultiplexForm(counts_links=True)


@multiplex_score(
    formula="p_t + Σ w_l · S_l · ([linked in l] + p_l)",
    paper='Mei and Zhen, "A Novel Location Free Link Prediction in Multiplex Social Networks"',
    weighted=True,
)
def nlflp() -> MultiplexForm:
    """Common neighbours in every layer and links in the others, by how like the target a layer is.

    p_l is x / (1 + x), where x is resource allocation in layer l. S_l is how closely the nodes'
    betweenness in l matches that in t. In the example p_t is 1/3, w_l is 2/3 and S_l is 0, since x
    lies between others only at work.

    >>> from sparklink.scores.example import example_score
    >>> example_score("nlflp", {"work": "u-x x-v", "lunch": "u-x x-v u-v"}, layer="work")
    0.3333
    """
    return MultiplexForm(counts_links=True, by_similarity=True, within_layers=by_size)


@multiplex_score(
    formula="Σ B[u, z] · B[v, z], with B[u, z] = Σ w_l · A_l[u, z] / √(⟨k⟩_l ln k_l(z))",
    paper='Aleta et al., "Link prediction in multiplex networks via triadic closure", 2020',
    needs=[Need.UNDIRECTED],
)
def multiplex_adamic_adar() -> MultiplexForm:
    """Adamic and Adar's score, where the two links to a common neighbour may be in any layers.

    A_l is the adjacency matrix of layer l, k_l a degree in it and ⟨k⟩_l the mean degree.

    >>> from sparklink.scores.example import example_score
    >>> example_score("multiplex_adamic_adar", {"work": "u-x x-v"}, layer="work")  # 1 / (4/3 ln 2)
    1.082
    """
    return MultiplexForm(
        across_layers=lambda weight, mean_degree, degree, module: (
            weight / module.sqrt(mean_degree * module.log(degree))
        )
    )
