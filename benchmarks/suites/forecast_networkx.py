"""50,000 DBLP papers, Parquet to Parquet with Spark already up, against NetworkX."""

from functools import partial

import pandas as pd

import sparklink
from benchmarks.harness import Inputs, compare, timed
from benchmarks.peers.networkx_forecast import forecast

PAPERS = 50_000


def run(inputs: Inputs) -> None:
    papers = pd.read_parquet(inputs.data / "dblp/papers.parquet", filters=[("year", ">=", 2009)])
    # Whole venues keep their authors' histories, which a random choice of papers would thin out.
    file, out = inputs.out("papers.parquet"), inputs.out("forecast")
    file.parent.mkdir(parents=True, exist_ok=True)
    papers.sort_values(["venue", "year"], kind="stable").head(PAPERS).to_parquet(file, index=False)
    ours = timed(partial(sparklink.forecast, file, out, window="1y", overwrite=True), repeats=2)
    theirs = timed(lambda: forecast(pd.read_parquet(file)).to_parquet(inputs.out("peer.parquet")))
    compare(f"Forecast from {PAPERS:,} papers", ours, "NetworkX and scikit-learn", theirs)
