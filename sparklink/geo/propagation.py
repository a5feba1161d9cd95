"""Synchronous rounds of label propagation, and when they stop, whichever plan runs them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import pyarrow as pa

from sparklink.geo.choice import Ballot
from sparklink.runtime.jit import Array
from sparklink.runtime.location import Location
from sparklink.runtime.progress import step

ROUNDS = 100
STILL = 0.001  # Rounds end once no more than this share of the inferred users moves.
# Makes the result's rows from users' ids, states and rounds.
Describe = Callable[[pa.ChunkedArray, Array, Array], pa.Table]


@dataclass(frozen=True)
class Ties:
    """Which links count, and how much."""

    layer_weights: tuple[tuple[str, float], ...] = ()  # if any, other layers are left out
    weighted: bool = False
    mutual: bool = False


class Tally(NamedTuple):
    """What one round did, in users."""

    inferred: int  # located so far, without the seeds
    reached: int  # for the first time
    moved: int
    returned: int  # moved back to the place of two rounds ago


class Rounds(Protocol):
    """A graph's users, with a state and a round each."""

    def start(self, ballot: Ballot, seeds: Array, places: Array) -> None:
        """Begin anew, with these users fixed in these places."""

    def advance(self, number: int) -> Tally: ...

    def states_of(self, users: Array) -> Array: ...


class Plan(Rounds, Protocol):
    """Also knows the users' ids."""

    def numbers(self, ids: pa.ChunkedArray) -> Array:
        """Each id's user, or UNKNOWN."""

    def rows(self, describe: Describe, schema: pa.Schema) -> Location:
        """A row for every user, in id order."""


class Ending(NamedTuple):
    rounds: int
    last: Tally

    @property
    def converged(self) -> bool:
        return not self.last.reached and self.last.moved <= STILL * self.last.inferred

    @property
    def finished(self) -> bool:
        """Users who swap places with each other would do so for ever."""
        unsettled = self.last.moved - self.last.returned
        return not self.last.reached and unsettled <= STILL * self.last.inferred


def propagate(plan: Rounds, ballot: Ballot, seeds: Array, places: Array, limit: int) -> Ending:
    plan.start(ballot, seeds, places)
    for number in range(1, limit + 1):
        with step(f"Round {number}"):
            ending = Ending(number, plan.advance(number))
        if ending.finished:
            break
    return ending
