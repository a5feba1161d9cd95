"""Every `sh` and `python` block of the README and the manual runs, page by page, and links lead on.

test_standalone.py runs the cluster's scripts.
"""

import os
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.processes import ROOT, output_of
from tests.samples import write_samples

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


# Spark ML takes seconds for each fit, and the studies make hundreds.
QUICKER = {
    "dblp-study": ["--folds", "2"],
    "jobs/interaction_study.py": ["--test-windows", "1", "--classifier", "naive_bayes"],
}


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def shell(line, patch):
    program, *arguments = shlex.split(line, comments=True) or [""]
    if program == "python" or program.endswith("sparklink"):  # In this process, to share its Spark.
        arguments += QUICKER.get(arguments[0], [])
        patch.setattr(
            sys, "argv", arguments if program == "python" else ["jobs/main.py", *arguments]
        )
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(sys.argv[0], run_name="__main__")
        assert stop.value.code == 0, line
    elif program != "scripts/test":
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        output_of("bash", "-c", line, PATH=path, PYSPARK_PYTHON=sys.executable)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.stem)
def test_the_examples_run(spark, page, tmp_path, monkeypatch):
    write_samples(tmp_path)
    for folder in ("conf", "jobs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sparklink.api.dblp_study.CLASSIFIERS", ("naive_bayes",))
    for language, code in examples(page):
        if language == "python":
            exec(code, {})
        else:
            for line in code.replace("\\\n", " ").splitlines():
                shell(line, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        text = (page.parent / path if path else page).read_text().lower()
        headings = [re.sub(r"[^\w -]", "", h) for h in re.findall(r"^#+ (.*)", text, re.MULTILINE)]
        assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings], anchor
