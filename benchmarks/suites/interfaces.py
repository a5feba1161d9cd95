"""Every verb through the command line, the API and spark-submit, on inputs new to the code.

WORK/small and WORK/large hold Twitter-like multiplexes. Verbs that need time get Digg's replies and
DBLP's papers of 1997 to 2002. The studies make the fewest repeats that they accept.
SPARKLINK_BENCH_JOBS, such as `small demo,large train`, runs some rows only.
"""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark

import sparklink
from benchmarks.harness import Inputs, timed, timed_command, timed_module, timed_program

ROOT = Path(__file__).parents[2]
SUBMIT = Path(pyspark.__file__).parent / "bin" / "spark-submit"
LAST_YEAR = {"small": 1980, "large": 2002}
BARE_SPARK = "from pyspark.sql import SparkSession as S; S.builder.master('local[*]').getOrCreate()"


def jobs(inputs: Inputs, size: str) -> dict[str, tuple[str, Path | None, dict[str, Any]]]:
    graph, folder = inputs.stored(size), inputs.work / size
    ids, rng = pq.read_table(graph / "vertices")["id"], np.random.default_rng(0)
    src, dst = (ids.take(rng.permutation(len(ids))[: len(ids) // 5]) for _ in range(2))
    pq.write_table(pa.table({"src": src, "dst": dst}), folder / "pairs.parquet")
    (folder / "template.csv").write_text("src,dst,layer\na,b,RT\nb,c,MT\na,c,MT\n")
    places = {"lat": rng.uniform(-60, 60, len(src)), "lon": rng.uniform(-180, 180, len(src))}
    pq.write_table(pa.table({"id": src, **places}), folder / "seeds.parquet")
    papers, last = folder / "papers.graph", LAST_YEAR[size]
    years = {"first_year": last - 5, "train_until": last - 2, "test_until": last}
    sparklink.ingest(
        inputs.data / "dblp/papers.parquet", papers, years=f"{last - 5}-{last}", overwrite=True
    )
    dated, window = papers, {"window": "1y"}
    if size == "small":
        dated, window = inputs.data / "temporal/out.munmun_digg_reply", {"window": "2d"}
    plain = {"score": "resource_allocation"}
    return {
        **({"demo": ("demo", None, {})} if size == "small" else {}),
        "ingest": ("ingest", inputs.raw(size), {}),
        "stats": ("stats", graph, {}),
        "recommend --score": ("recommend", graph, plain),
        "recommend": ("recommend", graph, {}),
        "score": ("score", graph, plain | {"pairs": folder / "pairs.parquet"}),
        "evaluate": ("evaluate", graph, {}),
        "train": ("train", graph, {}),
        "layers": ("layers", graph, {}),
        "match": ("match", graph, {"template": folder / "template.csv"}),
        "locate": ("locate", graph, {"seeds": folder / "seeds.parquet"}),
        "forecast": ("forecast", dated, window),
        "rules": ("rules", dated, window),
        "dblp-study": ("dblp-study", papers, years | {"folds": 2}),
        "multiplex-study": ("multiplex-study", graph, {"repeats": 2}),
        "location-study": (
            "location-study",
            graph,
            {"locations": folder / "seeds.parquet", "repeats": 2},
        ),
        "interaction-study": ("interaction-study", dated, window | {"test_windows": 1}),
    }


def run(inputs: Inputs) -> None:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    os.chdir(ROOT)
    submit = SUBMIT, "--properties-file", "conf/local.properties", "jobs/main.py"
    bare = min(timed_program(sys.executable, "-c", BARE_SPARK) for _ in range(2))
    usage = min(timed_module("sparklink", "--help").seconds for _ in range(5))
    print(f"--help: {usage:.2f} s. A bare Spark start: {bare}", flush=True)
    sparklink.session()
    chosen = os.environ.get("SPARKLINK_BENCH_JOBS")
    for size in ("small", "large"):
        for name, (verb, graph, options) in jobs(inputs, size).items():
            if chosen and f"{size} {name}" not in chosen.split(","):
                continue
            options = options | ({} if verb == "stats" else {"out": inputs.out(f"{verb}-out")})
            given = [graph] if graph else []
            flags = (f"--{key.replace('_', '-')}={value}" for key, value in options.items())
            arguments, function = [verb, *given, *flags], getattr(sparklink, verb.replace("-", "_"))
            api = timed(partial(function, *given, **options, overwrite=True))
            command = timed_command(*arguments)
            submitted = timed_program(*submit, *arguments, "--overwrite")
            print(f"{size} {name}: API {api}, command {command}, submit {submitted}", flush=True)
