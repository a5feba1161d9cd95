"""Template matching: the graph nodes that each node of a small template can stand for.

A node of the template is called a *role* here. An *embedding* gives every role a different graph
node, so that each link of the template is in the graph. A role's *candidate set* is the nodes that
it has in at least one embedding. The sets are found in two steps.

1. Filter: rule out a node for a role if it has too few links, or no neighbour that could take a
   neighbouring role.
2. Search: for each role and node that remain, look for one embedding by backtracking. An embedding
   confirms all its nodes at once, so the many embeddings around a hub are never listed.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparklink.engine.jit import Array, njit, njit_inline
from sparklink.engine.workers import Workers
from sparklink.errors import InputError
from sparklink.index.csr import Csr, build_csr, find
from sparklink.index.events import Events
from sparklink.index.graph_index import GraphIndex
from sparklink.index.node_ids import id_type

MAX_ROLES = 5  # A larger template is refused: the search can take time exponential in its roles.
MIN_NODES_PER_TASK = 20_000
MAX_NODES_PER_TASK = 2_000_000
UNASSIGNED = -1
LEAF_PENALTY = 1 << 40  # more than the length of any row
MAX_COST = 1 << 62


class TemplateLink(NamedTuple):
    """A link between two roles."""

    src: int
    dst: int
    layer: str | None  # None stands for any layer


class Template(NamedTuple):
    """A small graph to look for. A role is a position in `role_names`."""

    role_names: list[str | int]  # the template's own ids
    links: list[TemplateLink]


class Relation(NamedTuple):
    """A kind of neighbour: by a link of one layer, followed in one direction."""

    layer: str | None
    backward: bool


class Constraints(NamedTuple):
    """The template's links, each listed from both ends.

    Constraint i holds if the node of `neighbor_role[i]` is in row `row_offset[i]` + (the node of
    `role[i]`) of `Search.neighbors`.
    """

    role: Array
    neighbor_role: Array
    row_offset: Array


class Search(NamedTuple):
    """What the search kernel reads."""

    neighbors: Csr  # a row for each node in the first relation, then in the second, and so on
    constraints: Constraints
    allowed: Array  # for each role and node, whether it has passed the filter
    is_leaf: Array  # whether each role has only one neighbouring role


class Stack(NamedTuple):
    """For each depth of the search, the role being assigned and the entries still to be tried."""

    role: Array
    next_entry: Array
    stop_entry: Array


def parse_template(edges: pa.Table, find_layer: Callable[[str], str]) -> Template:
    """Return the template in a table of `src`, `dst` and maybe `layer`.

    `find_layer` returns the graph's spelling of a layer's name.
    """
    if edges["src"].type != edges["dst"].type:
        edges = edges.cast(pa.schema(dict.fromkeys(edges.column_names, pa.string())))
    rows = edges.to_pylist()
    if not rows:
        raise InputError("The template is empty.")
    role_names = sorted({row[end] for row in rows for end in ("src", "dst")})
    role_of = {name: role for role, name in enumerate(role_names)}
    links = []
    for row in rows:
        layer = find_layer(row["layer"]) if "layer" in row else None
        links.append(TemplateLink(role_of[row["src"]], role_of[row["dst"]], layer))
    return Template(role_names, links)


def match_template(
    workers: Workers, index: GraphIndex, template: Template, directed: bool
) -> pa.Table:
    """Return a row of `template_node` and `id` for each node in each role's candidate set."""
    roles, nodes = np.nonzero(candidate_sets(workers, index.events, template.links, directed))
    role_names = pa.array(template.role_names).take(roles)
    ids = index.ids.take(nodes).cast(id_type(index.ids))
    return pa.table({"template_node": role_names, "id": ids})


def candidate_sets(
    workers: Workers, events: Events, links: Sequence[TemplateLink], directed: bool
) -> Array:
    """Return, for each role and node, whether some embedding gives the role that node."""
    search = _prepare_search(events, links, directed)
    shared_search = workers.share(search)

    def search_from(nodes: slice) -> Array:
        return np.flatnonzero(_confirm_candidates(shared_search.get(), nodes.start, nodes.stop))

    tasks = workers.blocks(events.node_count, MIN_NODES_PER_TASK, MAX_NODES_PER_TASK)
    is_candidate = np.zeros(search.allowed.shape, bool)
    for confirmed in workers.map(search_from, tasks):
        is_candidate.flat[confirmed] = True
    return is_candidate


# Preparing the search


def _prepare_search(events: Events, links: Sequence[TemplateLink], directed: bool) -> Search:
    adjacency_matrix = _checked_adjacency_matrix(links)
    constraints, relations = _constraints(links, directed, events.node_count)
    neighbors = _neighbors_by_relation(events, relations, directed)
    allowed = np.ones((len(adjacency_matrix), events.node_count), bool)
    _filter_candidates(neighbors, constraints, allowed)
    is_leaf = adjacency_matrix.sum(axis=1) == 1
    return Search(neighbors, constraints, allowed, is_leaf)


def _checked_adjacency_matrix(links: Sequence[TemplateLink]) -> Array:
    """Return the template's undirected adjacency matrix, or refuse the template."""
    role_count = max(max(link.src, link.dst) for link in links) + 1
    if role_count > MAX_ROLES:
        raise InputError(f"The template has {role_count} nodes; the limit is {MAX_ROLES}.")
    matrix = np.zeros((role_count, role_count), int)
    for link in links:
        matrix[link.src, link.dst] = 1
        matrix[link.dst, link.src] = 1
    has_self_loop = matrix.trace() > 0
    is_connected = np.linalg.matrix_power(matrix + np.eye(role_count), role_count).all()
    if has_self_loop or not is_connected:
        raise InputError("The template must be connected, and have no self-loop.")
    return matrix


def _constraints(
    links: Sequence[TemplateLink], directed: bool, node_count: int
) -> tuple[Constraints, list[Relation]]:
    """Return the template's distinct constraints, and the relations in the order of their rows."""
    relations: list[Relation] = []

    def row_offset(relation: Relation) -> int:
        if relation not in relations:
            relations.append(relation)
        return relations.index(relation) * node_count

    distinct = set()
    for link in links:
        distinct.add((link.src, link.dst, row_offset(Relation(link.layer, backward=False))))
        distinct.add((link.dst, link.src, row_offset(Relation(link.layer, backward=directed))))
    roles, neighbor_roles, row_offsets = np.array(sorted(distinct)).T.copy()
    return Constraints(roles, neighbor_roles, row_offsets), relations


def _neighbors_by_relation(events: Events, relations: Sequence[Relation], directed: bool) -> Csr:
    """Return `Search.neighbors`. Without `directed`, a relation follows its links both ways."""
    rows = []
    neighbors = []
    for number, relation in enumerate(relations):
        row_offset = number * events.node_count
        layer_events = events.of_layer(relation.layer)
        if not relation.backward:
            rows.append(layer_events.src + row_offset)
            neighbors.append(layer_events.dst)
        if relation.backward or not directed:
            rows.append(layer_events.dst + row_offset)
            neighbors.append(layer_events.src)
    row_count = len(relations) * events.node_count
    return build_csr(row_count, np.concatenate(rows), np.concatenate(neighbors))


# Step 1: the filter


def _filter_candidates(neighbors: Csr, constraints: Constraints, allowed: Array) -> None:
    """Clear `allowed` for each role and node whose neighbours cannot meet the constraints."""
    role_count, node_count = allowed.shape
    needed_neighbors = defaultdict(list)
    for role, neighbor_role, row_offset in zip(*constraints, strict=True):
        needed_neighbors[role, row_offset].append(neighbor_role)

    degrees = neighbors.row_lengths
    for (role, row_offset), neighbor_roles in needed_neighbors.items():
        allowed[role] &= degrees[row_offset : row_offset + node_count] >= len(neighbor_roles)

    for _ in range(role_count):  # Each pass carries what is ruled out at least one link further.
        for role, neighbor_role, row_offset in zip(*constraints, strict=True):
            _require_allowed_neighbor(neighbors, row_offset, allowed[role], allowed[neighbor_role])


@njit
def _require_allowed_neighbor(
    neighbors: Csr, row_offset: int, allowed: Array, allowed_neighbors: Array
) -> None:
    """Clear `allowed` for each node that has none of `allowed_neighbors` in its row."""
    for node in np.flatnonzero(allowed):
        row = row_offset + node
        allowed[node] = False
        for entry in range(neighbors.indptr[row], neighbors.indptr[row + 1]):
            if allowed_neighbors[neighbors.indices[entry]]:
                allowed[node] = True
                break


# Step 2: the search


@njit
def _confirm_candidates(search: Search, start: int, stop: int) -> Array:
    """Try each node from start to stop in each role, and mark all nodes of the embeddings found."""
    role_count = len(search.allowed)
    confirmed = np.zeros(search.allowed.shape, np.bool_)
    node_of_role = np.empty(role_count, np.int64)
    stack = Stack(
        role=np.empty(role_count, np.int64),
        next_entry=np.empty(role_count, np.int64),
        stop_entry=np.empty(role_count, np.int64),
    )
    for first_role in range(role_count):
        for node in range(start, stop):
            if confirmed[first_role, node] or not search.allowed[first_role, node]:
                continue
            node_of_role[:] = UNASSIGNED
            node_of_role[first_role] = node
            if _complete_embedding(search, node_of_role, stack):
                for role in range(role_count):
                    confirmed[role, node_of_role[role]] = True
    return confirmed


@njit_inline
def _complete_embedding(search: Search, node_of_role: Array, stack: Stack) -> bool:
    """Extend an assignment of one role to all roles, and return whether that is possible."""
    depth = 1
    _push_next_role(search, node_of_role, stack, depth)
    while depth > 0:
        if not _assign_next_node(search, node_of_role, stack, depth):
            depth -= 1
        elif depth == len(node_of_role) - 1:
            return True
        else:
            depth += 1
            _push_next_role(search, node_of_role, stack, depth)
    return False


@njit_inline
def _push_next_role(search: Search, node_of_role: Array, stack: Stack, depth: int) -> None:
    """Put on the stack the unassigned role that has the shortest row of nodes to choose from.

    Leaves come last, because no other role depends on them.
    """
    constraints = search.constraints
    indptr = search.neighbors.indptr
    best_cost = MAX_COST
    for constraint in range(len(constraints.role)):
        node = node_of_role[constraints.role[constraint]]
        next_role = constraints.neighbor_role[constraint]
        if node == UNASSIGNED or node_of_role[next_role] != UNASSIGNED:
            continue
        row = constraints.row_offset[constraint] + node
        cost = indptr[row + 1] - indptr[row]
        if search.is_leaf[next_role]:
            cost += LEAF_PENALTY
        if cost < best_cost:
            best_cost = cost
            stack.role[depth] = next_role
            stack.next_entry[depth] = indptr[row]
            stack.stop_entry[depth] = indptr[row + 1]


@njit_inline
def _assign_next_node(search: Search, node_of_role: Array, stack: Stack, depth: int) -> bool:
    """Give the role at this depth the next node that fits, and return whether there is one."""
    role = stack.role[depth]
    node_of_role[role] = UNASSIGNED
    for entry in range(stack.next_entry[depth], stack.stop_entry[depth]):
        node = search.neighbors.indices[entry]
        if _fits(search, node_of_role, role, node):
            node_of_role[role] = node
            stack.next_entry[depth] = entry + 1
            return True
    return False


@njit_inline
def _fits(search: Search, node_of_role: Array, role: int, node: int) -> bool:
    """Return whether the node is free, and has the role's links to all roles assigned so far."""
    if not search.allowed[role, node]:
        return False
    for assigned_node in node_of_role:
        if assigned_node == node:
            return False
    constraints = search.constraints
    for constraint in range(len(constraints.role)):
        neighbor = node_of_role[constraints.neighbor_role[constraint]]
        if constraints.role[constraint] != role or neighbor == UNASSIGNED:
            continue
        if find(search.neighbors, constraints.row_offset[constraint] + node, neighbor) < 0:
            return False
    return True
