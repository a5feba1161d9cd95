"""Pair features as a stage of a Spark ML Pipeline."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.ml import Estimator, Model
from pyspark.ml.functions import array_to_vector
from pyspark.ml.param import Param, Params
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparklink.engine.cluster import start_run
from sparklink.engine.run import Output, Run
from sparklink.features.featurizer import Featurizer
from sparklink.features.limits import FanOutLimits
from sparklink.features.spec import FeatureSpec, make_feature_spec
from sparklink.index.graph_index import indexed_if_large, open_index
from sparklink.index.graph_view import GraphView, ViewOptions
from sparklink.index.node_ids import UNKNOWN, look_up
from sparklink.io.kinds import as_told, check_graph, check_options
from sparklink.io.read_options import ReadOptions
from sparklink.io.schema import LOCATIONS
from sparklink.io.sources import open_graph, side_reader
from sparklink.io.time_options import parse_cut
from sparklink.location.node_locations import with_locations
from sparklink.location.seeds import read_places

# Spark ML saves a stage under its class's module and name, and imports that to load it. The stages
# set `__module__` to this name, which never changes, so that saved pipelines keep loading.
SAVED_MODULE = "sparklink.learn.transformer"
STAGE_NAME = "PairFeatures"
SEED = 0
MIN_PAIRS_PER_TASK = 10_000
VECTOR_SCHEMA = pa.schema(
    {"_src": pa.string(), "_dst": pa.string(), "_features": pa.list_(pa.float64())}
)


class _OpenGraph(NamedTuple):
    ids: pa.Array  # of each node
    view: GraphView


def _param(name: str, doc: str) -> Param:
    return Param(Params._dummy(), name, doc)


class _PairFeatureStage(Params, DefaultParamsReadable, DefaultParamsWritable):
    """The parameters and the work that the fitted and the unfitted stage share."""

    graph = _param("graph", "the path of a stored graph or a raw input file")
    features = _param("features", "names of features and groups; none for the default set")
    until = _param("until", "the last time that features may see")
    layer = _param("layer", "the layer whose links are predicted")
    locations = _param("locations", "the path of users' positions, for the geographic features")
    directed = _param("directed", "whether links go one way only; none to follow the graph")
    bipartite = _param("bipartite", "False if the graph's ends are one kind of node")
    srcCol = _param("srcCol", "the column of the pairs' first ends")
    dstCol = _param("dstCol", "the column of the pairs' second ends")
    outputCol = _param("outputCol", "the column to add")

    def _spec_for(self, graph: GraphView) -> FeatureSpec:
        """Return the spec of the features to compute on this graph."""
        raise NotImplementedError

    def _open_graph(self, run: Run) -> _OpenGraph:
        """Return the graph as it is now, cut at `until`."""
        told = ReadOptions(
            directed=self.getOrDefault(self.directed), bipartite=self.getOrDefault(self.bipartite)
        )
        check_options(STAGE_NAME, told)
        graph = as_told(open_graph(run, self.getOrDefault(self.graph), options=told), told)
        check_graph(STAGE_NAME, graph, told)
        index = open_index(run, indexed_if_large(run, graph))
        locations = self.getOrDefault(self.locations)
        if locations:
            places = read_places(side_reader(run, told, graph.metadata), locations, LOCATIONS)
            index = with_locations(index, places, infer=False, seed=SEED)
        ids = index.ids
        events = index.events
        until = self.getOrDefault(self.until)
        if until is not None:
            events, is_seen = events.as_of(parse_cut(until, graph.metadata, "`until`"))
            ids = ids.filter(is_seen)
        layer = self.getOrDefault(self.layer)
        options = ViewOptions(
            directed=graph.metadata.directed,
            layer=graph.metadata.find_layer(layer) if layer else None,
        )
        return _OpenGraph(ids, GraphView(events, options))

    def _add_features(self, dataset: DataFrame) -> DataFrame:
        """Return the dataset with a vector of features. Each distinct pair is computed once."""
        keys = {"_src": self.getOrDefault(self.srcCol), "_dst": self.getOrDefault(self.dstCol)}
        keyed = dataset.withColumns(
            {key: F.coalesce(F.col(name).cast("string"), F.lit("")) for key, name in keys.items()}
        )
        with start_run(dataset.sparkSession) as run:
            graph = self._open_graph(run)
            shared = run.share((graph.ids, Featurizer(graph.view, self._spec_for(graph.view))))

            def add_vectors(pairs: pa.Table) -> Output:
                ids, featurizer = shared.get()
                return pairs.append_column("_features", _vectors(ids, featurizer, pairs)), None

            distinct = run.spread(run.save(keyed.select(*keys).distinct()), MIN_PAIRS_PER_TASK)
            computed, _ = run.transform(add_vectors, distinct, VECTOR_SCHEMA)
            vectors = run.frame(run.keep(computed))
        joined = keyed.join(vectors, list(keys), "left")
        vector = array_to_vector(F.col("_features"))
        output_column = self.getOrDefault(self.outputCol)
        return joined.withColumn(output_column, vector).drop(*VECTOR_SCHEMA.names)


class PairFeaturesModel(_PairFeatureStage, Model):
    """A fitted `PairFeatures`. It computes the same features however its graph has changed."""

    __module__ = SAVED_MODULE

    featureNames = _param("featureNames", "the entries of the vector, in order")
    halfLife = _param("halfLife", "the age at which an event's weight is halved, if it has one")
    weightUnit = _param("weightUnit", "the weight that counts as 1")
    fanOutLimits = _param("fanOutLimits", "the bounds on walks, by name")

    def __init__(self) -> None:
        super().__init__()
        # A stage that was saved without these was fitted on undirected links of one side.
        self._setDefault(directed=False, bipartite=False)

    def feature_names(self) -> list[str]:
        """Return the names of the vector's entries, in order."""
        return list(self.getOrDefault(self.featureNames))

    def _spec_for(self, graph: GraphView) -> FeatureSpec:
        return FeatureSpec(
            names=tuple(self.feature_names()),
            half_life=self.getOrDefault(self.halfLife),
            weight_unit=self.getOrDefault(self.weightUnit),
            limits=FanOutLimits(**self.getOrDefault(self.fanOutLimits)),
            seed=SEED,
        )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._add_features(dataset)


class PairFeatures(_PairFeatureStage, Estimator[PairFeaturesModel]):
    """A Pipeline stage that adds a vector of features to each (src, dst) row.

    For training, the graph must not hold the links that are labelled: label a later period and
    set `until`. A missing value, as of a node that the graph lacks, is 0.

    Fitting fixes the features' names, the direction, the half-life, the unit of weight and the
    fan-out limits, which are otherwise chosen to suit the graph. The graph itself is read at each
    `transform`.

    Args:
        graph: The path of a stored graph or of a raw input file.
        features: Names of features and groups. By default, the default set.
        until: The last time that the features may see.
        layer: The layer whose links are predicted.
        srcCol: The column of the pairs' first ends.
        dstCol: The column of the pairs' second ends.
        outputCol: The column to add.
        locations: The path of users' positions, for the geographic features.
        directed: Whether links go one way only. By default, as the graph says.
        bipartite: False if the ends are one kind of node, where the graph leaves that open.
    """

    __module__ = SAVED_MODULE

    def __init__(
        self,
        graph: str = "",
        features: Sequence[str] = (),
        until: str | float | None = None,
        layer: str | None = None,
        srcCol: str = "src",
        dstCol: str = "dst",
        outputCol: str = "features",
        locations: str | None = None,
        directed: bool | None = None,
        bipartite: bool | None = None,
    ) -> None:
        super().__init__()
        self._set(
            graph=str(graph),
            features=[features] if isinstance(features, str) else list(features),
            until=until,
            layer=layer,
            srcCol=srcCol,
            dstCol=dstCol,
            outputCol=outputCol,
            locations=str(locations) if locations else None,
            directed=directed,
            bipartite=bipartite,
        )

    def feature_names(self) -> list[str]:
        """Return the names of the vector's entries, in order, for the graph as it is now."""
        with start_run() as run:
            return list(self._spec_for(self._open_graph(run).view).names)

    def transform(self, dataset: DataFrame, params: dict[Param, Any] | None = None) -> DataFrame:
        """Return the dataset with the features that suit the graph as it is now, without a fit."""
        return self.copy(params)._add_features(dataset)

    def _spec_for(self, graph: GraphView) -> FeatureSpec:
        wanted = self.getOrDefault(self.features)
        return make_feature_spec(graph.events, graph.options, wanted, SEED)

    def _fit(self, dataset: DataFrame) -> PairFeaturesModel:
        with start_run(dataset.sparkSession) as run:
            graph = self._open_graph(run).view
            spec = self._spec_for(graph)
        model = self._copyValues(PairFeaturesModel())
        return model._set(
            directed=graph.options.directed,
            bipartite=False,
            featureNames=list(spec.names),
            halfLife=spec.half_life,
            weightUnit=spec.weight_unit,
            fanOutLimits=spec.limits._asdict(),
        )


def _vectors(ids: pa.Array, featurizer: Featurizer, pairs: pa.Table) -> pa.Array:
    """Return the feature vector of each pair of ids, with 0 for what is unknown."""
    src, dst = look_up(ids, pairs["_src"], pairs["_dst"])
    valid = np.flatnonzero((src != UNKNOWN) & (dst != UNKNOWN) & (src != dst))
    width = len(featurizer.names)
    table = np.zeros((len(pairs), width))
    table[valid] = np.nan_to_num(featurizer.of_nodes(src[valid], dst[valid]))
    return pa.FixedSizeListArray.from_arrays(table.ravel(), width)
