"""scripts/bench WORK_FOLDER [SUITE ...]"""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Inputs

SUITES = sorted(path.stem for path in Path(__file__).with_name("suites").glob("[!_]*.py"))

parser = argparse.ArgumentParser(description="Time sparklink beside its peers.")
parser.add_argument("work", type=Path, help="holds dblp/dblp.xml and twitter/*_multiplex.edges")
parser.add_argument("suites", nargs="*", default=SUITES, help=f"any of: {', '.join(SUITES)}")
parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="public data sets")
arguments = parser.parse_args()
for suite in arguments.suites:
    print(f"\n## {suite}", flush=True)
    import_module(f"benchmarks.suites.{suite}").run(Inputs(arguments.work, arguments.data))
