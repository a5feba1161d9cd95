"""One call of a verb: its run, its graph and its outputs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from graphframes import GraphFrame
from pyspark.sql import DataFrame

from sparklink.api.options.shared import PathName, ReadingOptions
from sparklink.engine.cluster import start_run
from sparklink.engine.record import current_record
from sparklink.engine.run import Run
from sparklink.engine.session import require_graphframes
from sparklink.errors import InputError
from sparklink.index.graph_index import (
    GraphIndex,
    index_fits,
    index_opener,
    indexed_if_large,
    open_index,
)
from sparklink.io.catalog import TABLE_PREFIX
from sparklink.io.graph import Graph
from sparklink.io.kinds import as_told, check_graph, check_options
from sparklink.io.output import Destination
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.in_memory import is_in_memory
from sparklink.io.sources import GraphSource, open_graph

# The versions of the graphs that were ingested from Python objects, and last only for this process.
_ingested_from_memory: set[str] = set()


@dataclass(frozen=True)
class Job:
    """What a verb works with. The graph is read when it is first asked for."""

    verb: str  # as the command line spells it
    run: Run
    source: GraphSource
    out: PathName | None
    options: ReadingOptions
    destination: Destination

    @cached_property
    def graph(self) -> Graph:
        """The graph's tables, with the direction and sides that hold for this job."""
        options = self.read_options
        graph = as_told(open_graph(self.run, self.source, self.out, options), options)
        check_graph(self.verb, graph, options)
        return graph

    @property
    def read_options(self) -> ReadOptions:
        """The options for reading raw input."""
        return ReadOptions.of(self.options)

    @property
    def directed(self) -> bool:
        """Whether links go one way: as the options say, or else as the graph does."""
        return self.graph.metadata.directed

    @cached_property
    def index(self) -> GraphIndex:
        """The graph as arrays on the driver."""
        return open_index(self.run, self._indexed_graph)

    def index_opener(self) -> Callable[[], GraphIndex]:
        """Return a function with which a task on a cluster opens the index."""
        return index_opener(self.run, self._indexed_graph)

    @cached_property
    def _indexed_graph(self) -> Graph:
        return indexed_if_large(self.run, self.graph)

    @property
    def title(self) -> str:
        """What a report calls the graph."""
        return Path(self.source).name if isinstance(self.source, str | Path) else "a graph"

    def extra_output(self, name: PathName | None) -> Destination | None:
        """Return the destination of a further output, if the user has named one."""
        if name is None:
            return None
        main = self.destination
        extra = Destination(self.run, name, main.overwrite)
        if main.location and extra.location and main.location.contains(extra.location):
            raise InputError(f"{name} lies in the output {self.out}, which is written as a whole.")
        return extra

    def output_beside(self, name: PathName | None, suffix: str) -> Destination | None:
        """Return the destination `name`, or else one named after the main output."""
        if name is None and self.out is not None:
            stem = str(self.out).removeprefix(TABLE_PREFIX).rstrip("/").removesuffix(".csv")
            name = f"{stem}.{suffix}"
        return self.extra_output(name)

    def uses_join_plan(self, plan: str) -> bool:
        """Return whether the job runs under the join plan, and check that it can."""
        if not self._needs_join_plan(plan):
            return False
        require_graphframes(self.run.spark)
        return True

    def require_index(self, plan: str, needed_by: Sequence[str]) -> None:
        """Refuse the join plan if anything was asked for that only the index can do."""
        if needed_by and self._needs_join_plan(plan):
            why = "" if plan == "join" else " This graph's index may not fit in memory;"
            raise InputError(
                f"{', '.join(needed_by)} cannot run under the join plan, which sees two hops "
                f'only.{why} use `plan="broadcast"` with enough memory, or a neighbourhood score.'
            )

    def _needs_join_plan(self, plan: str) -> bool:
        return plan == "join" or (plan == "auto" and not index_fits(self.run, self.graph))


@contextmanager
def open_job(source: GraphSource, out: PathName | None, options: ReadingOptions) -> Iterator[Job]:
    """Start a run in the session of the source, if it has one, and check that `out` is free."""
    verb = str(current_record().command)
    check_options(verb, ReadOptions.of(options))
    edges = source.edges if isinstance(source, GraphFrame) else source
    spark = edges.sparkSession if isinstance(edges, DataFrame) else None
    with start_run(spark) as run:
        as_pandas = _is_from_memory(source)
        if as_pandas and verb == "ingest" and out is None:
            _ingested_from_memory.add(run.token)
        destination = Destination(run, out, options.overwrite, as_pandas)
        yield Job(verb, run, source, out, options, destination)


def _is_from_memory(source: GraphSource) -> bool:
    """Return whether the graph is a Python object, or was ingested from one without `out`."""
    if isinstance(source, Graph):
        return source.stored is not None and source.stored.version in _ingested_from_memory
    return is_in_memory(source)
