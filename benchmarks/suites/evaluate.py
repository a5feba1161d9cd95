"""`evaluate` of all neighbourhood scores on DBLP, against the time of one `recommend`."""

from functools import partial

import sparklink
from benchmarks.harness import Inputs, relate, timed, timed_command
from sparklink.report.terminal import print_evaluation


def run(inputs: Inputs) -> None:
    graph, out = inputs.stored("dblp"), inputs.out()
    base = timed(
        partial(sparklink.recommend, graph, out, score="resource_allocation", overwrite=True), 3
    )
    out = inputs.out("evaluation")
    evaluate = partial(sparklink.evaluate, graph, out, train_until=2011, overwrite=True)
    print_evaluation(evaluate().evaluation)
    relate("evaluate", timed(evaluate), "recommend", base)
    print(
        "The whole command:", timed_command("evaluate", graph, "--train-until", 2011, "--out", out)
    )
