"""Graphs, models and Pipelines as releases saved them. Never write these again: add new ones."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pyspark.ml import Pipeline, PipelineModel

import sparklink
from sparklink.io import store
from sparklink.io.output import Destination
from sparklink.models import model_format

HERE = Path(__file__).parent


def test_the_current_formats_have_their_samples():
    assert (HERE / f"graph-{store.FORMAT_VERSION}").exists()
    assert (HERE / f"model-{model_format.FORMAT_VERSION}").exists()


@pytest.mark.parametrize(
    ("name", "with_index"), [("graph-1", True), ("graph-1", False), ("graph-2", True)]
)
def test_a_graph_opens_whole_and_can_be_appended_to(write, tmp_path, name, with_index):
    graph = shutil.copytree(HERE / name, tmp_path / "graph")
    if not with_index:
        shutil.rmtree(graph / "index")
    fresh = sparklink.ingest(HERE / "edges.csv", nodes=HERE / "nodes.csv")
    assert sparklink.stats(graph) == sparklink.stats(fresh)
    options = {"score": "adamic_adar", "half_life": "2y", "layer": "work"}
    stored, expected = (sparklink.recommend(g, **options).collect() for g in (graph, fresh))
    assert stored == expected and stored
    more = write("src,dst,weight,time,layer\n1,999,1,2011,work")
    grown = sparklink.ingest([HERE / "edges.csv", more], graph, append=True)
    assert grown.metadata.rows == fresh.metadata.rows + 1 and "attributes" in grown.tables


@pytest.mark.parametrize("name", ["model-1", "model-1-logistic"])
def test_model_format_1_gives_the_scores_that_it_gave(spark, name):
    expected = pd.read_csv(HERE / f"{name}.csv")
    scores = sparklink.score(HERE / "graph-1", HERE / f"{name}.csv", model=HERE / name).toPandas()
    assert list(scores["score"]) == pytest.approx(list(expected["score"]), rel=1e-4)
    assert expected["score"].nunique() > 5


@pytest.mark.parametrize("name", ["model-1", "model-1-logistic"])
def test_a_model_is_written_as_format_1_was(run, tmp_path, name):
    model = model_format.load_model(run.locate(str(HERE / name)))
    model_format.save_model(model, run, Destination(run, tmp_path / name, False))

    def contents(folder):
        manifest = json.loads((folder / "_sparklink.json").read_text())
        about_the_model = {key: manifest[key] for key in manifest.keys() - {"run", "sparklink"}}
        return about_the_model, (folder / "classifier.json").read_text()

    assert contents(tmp_path / name) == contents(HERE / name)


# In the samples numbered 1, `PairFeatures` is a plain transformer. In 2 it has been fitted.
@pytest.mark.parametrize("name", ["pipeline-1", "pipeline-model-1", "pipeline-model-2"])
def test_a_saved_pipeline_gives_the_scores_that_it_gave(spark, monkeypatch, name):
    monkeypatch.chdir(HERE)  # The stage names its graph by a relative path.
    expected = pd.read_csv("pipeline-model-1.csv")
    pairs = spark.createDataFrame(expected[["src", "dst", "label"]])
    if name == "pipeline-1":
        fitted = Pipeline.load(str(HERE / name)).fit(pairs)
    else:
        fitted = PipelineModel.load(str(HERE / name))
    scores = [row.probability[1] for row in fitted.transform(pairs).sort("src").collect()]
    assert scores == pytest.approx(list(expected["score"]), rel=1e-4)
    assert expected["score"].nunique() > 5
    assert type(fitted.stages[0]).__module__ == "sparklink.learn.transformer"
