"""The default forecast over the last three windows, beside the baselines."""

from typing import Any

import sparklink
from benchmarks.harness import Inputs
from sparklink.temporal.baselines import BASELINES

BEFORE_THE_GAP = 50_000_000


def run(inputs: Inputs) -> None:
    messages, papers = inputs.data / "temporal", inputs.data / "dblp/papers.parquet"
    timed: dict[str, Any] = {"columns": "src,dst,time"}
    graphs: dict[str, tuple[Any, dict[str, Any]]] = {
        "email-Eu-core": (
            messages / "email-Eu-core-temporal.txt.gz",
            timed | {"window": "30d", "until": BEFORE_THE_GAP},
        ),
        "CollegeMsg": (messages / "CollegeMsg.txt.gz", timed | {"window": "7d"}),
        "DBLP, 2009 to 2013": (papers, {"window": "1y", "years": "2009-2013"}),
        "DBLP": (papers, {"window": "1y"}),
    }
    print(f"| Graph | {' | '.join(BASELINES)} | forecast | Ratio | Balanced AUC |")
    for name, (path, options) in graphs.items():
        trial = sparklink.forecast(path, top=1, evaluate=True, **options).trial
        cells = [f"{trial.value(predictor):.3f}" for predictor in (*BASELINES, "forecast")]
        ratio, auc = trial.value() / trial.value(trial.best_baseline), trial.value(metric="auc")
        print(f"| {name} | {' | '.join(cells)} | {ratio:.2f} | {auc:.3f} |", flush=True)
