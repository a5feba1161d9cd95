"""The default model on DBLP through 2011, and what each group of features adds to it."""

from typing import Any

import sparklink
from benchmarks.harness import Inputs

STAGES = ("neighborhood", "nodes,walks,relative", "activity", "papers")


def run(inputs: Inputs) -> None:
    options: dict[str, Any] = {"train_until": 2011, "test_until": 2013, "score": "adamic_adar"}
    for count, stage in enumerate(STAGES, start=1):
        kind = "default" if count == len(STAGES) else "boosted"
        report = sparklink.evaluate(
            inputs.stored("dblp"), classifier=kind, features=STAGES[:count], **options
        )
        recall, plain = (report.value(name, "recall_at_k") for name in (kind, "adamic_adar"))
        auc = report.value(kind, "auc")
        print(f"| + {stage} | {recall:.2%} | {recall / plain:.2f} | {auc:.3f} |", flush=True)
