"""The default model on DBLP through 2011, and what each group of features adds to it."""

from typing import Any

import sparklink
from benchmarks.harness import Inputs

GROUPS = ("neighborhood", "nodes", "walks", "relative", "activity", "papers")


def run(inputs: Inputs) -> None:
    options: dict[str, Any] = {"train_until": 2011, "test_until": 2013, "score": "adamic_adar"}
    for count in range(len(GROUPS), 0, -1):
        kind = "default" if count == len(GROUPS) else "boosted"
        report = sparklink.evaluate(
            inputs.stored("dblp"), classifier=kind, features=GROUPS[:count], **options
        )
        recall, plain = (report.value(name, "recall_at_k") for name in (kind, "adamic_adar"))
        print(
            f"Up to {GROUPS[count - 1]}: recall {recall:.2%}, {recall / plain:.2f}x adamic_adar, AUC {report.value(kind, 'auc'):.3f}",
            flush=True,
        )
