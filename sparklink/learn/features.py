"""The feature table of pairs: which features a graph allows, and computing a chosen list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sparklink.adjacency.csr import NO_WEIGHTS, Csr, empty_csr, run_starts
from sparklink.adjacency.events import Events
from sparklink.adjacency.network import Network, View
from sparklink.errors import InputError, check_choice, listed
from sparklink.geo import features as geo
from sparklink.geo.scores import GEO_DISTANCE
from sparklink.learn import embedding
from sparklink.learn.catalog import SCORES
from sparklink.learn.node_features import node_features
from sparklink.learn.surroundings import MEASURES, Reach, most_candidates, new_work, survey
from sparklink.learn.terrain import (
    DEEP,
    build_terrain,
    natural_half_life,
    reach_for,
    typical_weight,
)
from sparklink.multiplex.features import PairFeature, feature_names, layer_features
from sparklink.runtime.jit import Array
from sparklink.scores.declarations import NEIGHBORHOOD, POPULARITY, RANDOM, combine, divide
from sparklink.scores.predictor import Settings

ROWS_AT_A_TIME = 100_000
STEPS_OF_A_SCORE = 20_000  # for approximate scores that serve as features
FARTHEST = 30.0  # stands for the distance where there is no path
ENDS = ("src", "dst")
OPT_IN = ("scores", "embedding", "sums")


@dataclass(frozen=True)
class Recipe:
    """All that it takes to compute the same features again, on this graph or a later one."""

    names: tuple[str, ...]
    half_life: float | None
    weight_unit: float  # fixed, so that a weight gives the same features as the graph grows
    reach: Reach
    seed: int


class Pairs(NamedTuple):
    """In ranks. `place` is the target's among its source's candidates, or -1."""

    src: Array
    dst: Array
    place: Array
    measures: Array

    def take(self, rows: Array) -> "Pairs":
        return Pairs(*(column[rows] for column in self))


def feature_groups(events: Events, view: View, every_layer: bool = False) -> dict[str, list[str]]:
    """Every feature that the graph allows."""
    groups = {
        "neighborhood": [*NEIGHBORHOOD, *POPULARITY],
        "walks": [
            "affinity",
            "walk_2",
            "walk_3",
            "walk_4",
            "affinity_3",
            "reached_neighbors",
            "graph_distance",
        ],
        "relative": ["affinity_to_best", "affinity_to_total", "walk_3_to_best", "two_hop_nodes"],
    }
    for group, features in node_features(events, view.directed).items():
        groups[group] = [f"{end}_{name}" for name in features for end in ENDS]
    groups["attributes"] += [f"gap_attribute_{name}" for name in events.attributes]
    if "activity" in groups:
        groups["activity"] += ["strongest_path", "recent_common", "weighted_common"]
    if events.time is not None:
        groups["activity"] += ["fresh_common", "freshest_path"]
    if events.authorships:
        groups["papers"].append("venue_similarity")
        groups["sums"] = ["sum_of_papers"]
    if view.directed or view.layer:
        groups["layers"] = ["own_link", *feature_names(events, view.layer, every_layer)]
    if events.whereabouts:
        groups["geo"] = [GEO_DISTANCE, *geo.FEATURES]
    groups["embedding"] = list(embedding.FEATURES)
    taken = {name for names in groups.values() for name in names}
    unfit = {RANDOM, GEO_DISTANCE} | ({"germ"} if events.time is None else set())
    groups["scores"] = [name for name in SCORES if name not in taken | unfit]
    return {group: names for group, names in groups.items() if names}


def choose_features(
    wanted: str | Sequence[str], choices: Mapping[str, Sequence[str]], kind: str
) -> tuple[str, ...]:
    """`-name` drops a choice. If none is added, they are dropped from the choice `default`."""
    asked = [name.strip() for name in listed(wanted)]
    names = dict.fromkeys(choices["default"] if all(n.startswith("-") for n in asked) else ())
    for name in asked:
        named = choices[check_choice(kind, name.removeprefix("-"), choices)]
        if name.startswith("-"):
            names = {kept: None for kept in names if kept not in named}
        else:
            names |= dict.fromkeys(named)
    if not names:
        raise InputError("--features leaves no feature.")
    return tuple(names)


def make_recipe(
    events: Events, view: View, wanted: str | Sequence[str], seed: int, taught: Events | None = None
) -> Recipe:
    """`taught` is the part of `events` that examples come from, which may allow fewer features."""
    groups = feature_groups(events if taught is None else taught, view)
    choices = {name: [name] for names in groups.values() for name in names}
    default = [name for group, names in groups.items() if group not in OPT_IN for name in names]
    reach = reach_for(events)
    default += ["rooted_pagerank"] * (reach == DEEP)
    choices = {"default": default, **groups} | {n: c for n, c in choices.items() if n not in groups}
    return Recipe(
        choose_features(wanted, choices, "feature for this graph"),
        view.half_life or natural_half_life(events),
        typical_weight(events),
        reach,
        seed,
    )


def scoring_network(network: Network) -> Network:
    """Models read weights and times themselves, and see every layer."""
    return network.seen_as(weighted=False, half_life=None, merged=network.view.layer is not None)


class Featurizer:
    def __init__(self, network: Network, recipe: Recipe, k: int = 10) -> None:
        """`k` is the length of the rankings that the candidates must fill."""
        network = scoring_network(network)
        events, self.names = network.events, recipe.names
        allowed = {
            name for names in feature_groups(events, network.view, True).values() for name in names
        }
        if missing := [name for name in recipe.names if name not in allowed]:
            remedy = " Give --locations." * bool({*missing} & {GEO_DISTANCE, *geo.FEATURES})
            raise InputError(
                f"The model needs what this graph lacks: {', '.join(missing)}.{remedy}"
            )
        reach = recipe.reach._replace(near=max(recipe.reach.near, 2 * k))
        self.terrain = build_terrain(network, recipe.half_life, recipe.weight_unit, reach)
        if GEO_DISTANCE in recipe.names:
            self.terrain = self.terrain._replace(nearby=geo.nearest_strangers(network))
        self.rank = network.adjacency.rank
        self.degree = self.terrain.links.totals().astype(np.float32)
        groups = node_features(events, network.view.directed).values()
        needed = {name.partition("_")[2].replace("of_papers", "papers") for name in recipe.names}
        per_node = {
            name: make for group in groups for name, make in group.items() if name in needed
        }
        self.node_columns = list(per_node)
        self.nodes = np.empty((events.node_count, len(per_node)), np.float32)
        for column, make in enumerate(per_node.values()):
            self.nodes[:, column] = make(network, self.terrain)
        self.stacked = _stacked(network, recipe)

    def candidates(self, sources: Array, asked: Csr | None = None) -> Iterator[tuple[Array, Pairs]]:
        """The sources' candidates, and any targets in their rows of `asked`, some at a time."""
        return self._survey(sources, asked or empty_csr(len(sources)), with_candidates=True)

    def of_pairs(self, src: Array, dst: Array) -> Iterator[tuple[Array, Array]]:
        """Positions among the given pairs, and their features, some at a time."""
        order, done = np.argsort(src, kind="stable"), 0
        starts = run_starts(src[order])
        asked = Csr(np.append(starts, len(src)), dst[order], NO_WEIGHTS)
        for _, pairs in self._survey(src[order][starts], asked, with_candidates=False):
            yield order[done : done + len(pairs.src)], self.table(pairs)
            done += len(pairs.src)

    def of_nodes(self, src: Array, dst: Array) -> Array:
        """The features of pairs of node numbers, as one table."""
        table = np.empty((len(src), len(self.names)), np.float32)
        for rows, values in self.of_pairs(self.rank[src], self.rank[dst]):
            table[rows] = values
        return table

    def table(self, pairs: Pairs) -> Array:
        """A row for each pair and a column for each name."""
        ends = {"src": self.nodes.take(pairs.src, 0), "dst": self.nodes.take(pairs.dst, 0)}
        known = dict(zip(MEASURES, pairs.measures.T, strict=True))
        for place, name in enumerate(self.node_columns):
            known |= {f"{end}_{name}": values[:, place] for end, values in ends.items()}
        sizes, common = (
            (self.degree[pairs.src], self.degree[pairs.dst]),
            known["common_neighbors"].copy(),
        )
        low, high = np.minimum(*sizes).clip(1), np.maximum(*sizes).clip(1)
        table = np.empty((len(self.names), len(pairs.src)), np.float32)
        for column, name in zip(table, self.names, strict=True):
            if name in known:
                column[:] = known[name]
            elif name in NEIGHBORHOOD:
                column[:] = divide(
                    NEIGHBORHOOD[name].divisor, common, low, high, np.sqrt(low * high)
                )
            elif name in POPULARITY:
                column[:] = combine(POPULARITY[name], common, *sizes)
            elif name.startswith("gap_"):
                column[:] = np.abs(known[f"src_{name[4:]}"] - known[f"dst_{name[4:]}"])
            elif name == "sum_of_papers":
                column[:] = known["src_papers"] + known["dst_papers"]
            elif name == "graph_distance":
                # Only pairs that the short walks have not joined need a search.
                evidence = [known["own_link"] > 0, common > 0, known["reached_neighbors"] > 0]
                column[:] = np.select(evidence, [-1, -2, -3], 0)
                far = np.flatnonzero(column == 0)
                column[far] = self.stacked[name](pairs.src[far], pairs.dst[far]).clip(-FARTHEST)
            elif name == GEO_DISTANCE:
                column[:] = self.stacked[name](pairs.src, pairs.dst)
                column[np.isinf(column)] = np.nan
            else:
                column[:] = self.stacked[name](pairs.src, pairs.dst)
        return np.ascontiguousarray(table.T)

    def _survey(
        self, sources: Array, asked: Csr, with_candidates: bool
    ) -> Iterator[tuple[Array, Pairs]]:
        work = new_work(self.terrain)
        rooms = asked.lengths + with_candidates * most_candidates(self.terrain)
        starts = [*run_starts(np.cumsum(rooms) // ROWS_AT_A_TIME), len(sources)]
        for start, stop in pairwise(starts):
            room = rooms[start:stop].sum()
            pairs, measures = (
                np.empty((room, 3), np.int32),
                np.empty((room, len(MEASURES)), np.float32),
            )
            own = asked._replace(ptr=asked.ptr[start : stop + 1])
            size = survey(
                self.terrain, sources[start:stop], own, with_candidates, work, pairs, measures
            )
            yield sources[start:stop], Pairs._make([*pairs[:size].T.copy(), measures[:size]])


def _stacked(network: Network, recipe: Recipe) -> dict[str, PairFeature]:
    """Features that another predictor computes. They ignore direction."""
    plain = network.seen_as(directed=False)
    settings = Settings(recipe.seed, steps=STEPS_OF_A_SCORE)
    features = layer_features(network, recipe.names) | geo.geo_features(plain, recipe.names)
    if set(embedding.FEATURES) & set(recipe.names):
        features |= embedding.Embedding(plain, settings).features()
    for name in recipe.names:
        if name in SCORES and name not in {*NEIGHBORHOOD, *POPULARITY, *features}:
            features[name] = SCORES[name](plain, settings).score_ranks
    return features
