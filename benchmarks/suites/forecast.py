"""`forecast` and `rules` on DBLP's last five years, beside the default `recommend`."""

import sparklink
from benchmarks.harness import Inputs, relate, timed_command


def run(inputs: Inputs) -> None:
    graph = inputs.out("dblp-2009-2013.graph")
    sparklink.ingest(inputs.data / "dblp/papers.parquet", graph, years="2009-2013", overwrite=True)
    yearly = (graph, "--window", "1y", "--out", inputs.out())
    forecast = timed_command("forecast", *yearly)
    relate("rules", timed_command("rules", *yearly), "forecast", forecast)
    relate(
        "forecast", forecast, "recommend", timed_command("recommend", graph, "--out", inputs.out())
    )
