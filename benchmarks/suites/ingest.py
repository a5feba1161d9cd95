"""Reading the DBLP dump against lxml, both large inputs, and quoted CSV."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import sparklink
from benchmarks.inputs import Dataset, Inputs
from benchmarks.peers import lxml_ingest
from benchmarks.timing import (
    Timing,
    print_relative,
    print_speedup,
    time_call,
    time_command,
    time_module,
)
from sparklink.engine.jit import Array
from sparklink.engine.run import Run
from sparklink.io.readers.dblp import parse_dump
from sparklink.io.sources import open_graph

# What `stats` calls the counts that the generators name otherwise.
NAMES_IN_STATS = {"authors": "nodes", "users": "nodes", "coauthor_pairs": "links"}


def run(inputs: Inputs) -> None:
    dblp = inputs.dblp()
    twitter = inputs.twitter()
    _compare_parsers(dblp.raw)
    ours = _time_ingest(dblp)
    theirs = time_module(lxml_ingest.__name__, dblp.raw, inputs.out("lxml"))
    print_speedup("Whole ingest of DBLP", ours, "lxml", theirs)
    print(f"Whole ingest of the Twitter-sized file: {_time_ingest(twitter)}")
    _check_counts(dblp)
    _check_counts(twitter)
    _compare_quotes(inputs)


def _compare_parsers(dump: Path) -> None:
    with Run(sparklink.session()) as spark_run:
        ours = time_call(lambda: parse_dump(spark_run, spark_run.locate(dump)), repeats=2)
    theirs = time_call(lambda: sum(1 for _ in lxml_ingest.read_records(dump)))
    print_speedup("Parse DBLP", ours, "lxml", theirs)


def _compare_quotes(inputs: Inputs) -> None:
    """Time the reading alone of one table without quotes, and in two ways with them."""
    rng = np.random.default_rng(0)
    src, dst = rng.integers(inputs.users, size=(2, inputs.users)).astype(str)
    times = rng.integers(1_500_000_000, 1_600_000_000, inputs.users).astype(str)
    notes = np.full(inputs.users, "see you")
    file = inputs.out("quotes.csv")

    def time_reading(notes: Array, quoting: str) -> Timing:
        table = pa.table({"src": src, "dst": dst, "time": times, "note": notes})
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(quoting_style=quoting))
        with Run(None) as run:
            return time_call(lambda: open_graph(run, file), repeats=3)

    plain = time_reading(notes, "none")
    print_relative(
        "Reading CSV with every cell quoted", time_reading(notes, "needed"), "no quotes", plain
    )
    two_lines = np.where(rng.random(inputs.users) < 0.1, "see\nyou", notes)
    print_relative(
        "The same with a line break in a tenth of the rows",
        time_reading(two_lines, "needed"),
        "no quotes",
        plain,
    )


def _time_ingest(dataset: Dataset) -> Timing:
    return time_command("ingest", dataset.raw, "--out", dataset.graph_folder)


def _check_counts(dataset: Dataset) -> None:
    true_counts = dataset.true_counts()
    stats = sparklink.stats(dataset.stored())
    for name, true_count in true_counts.items():
        count = stats[NAMES_IN_STATS.get(name, name)]
        if count != true_count:
            raise SystemExit(f"{dataset.raw} has {true_count:,} {name}, and {count:,} were read.")
    if true_counts:
        print(f"{dataset.raw.name}: the counts are the generator's")
