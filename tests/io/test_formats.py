"""Telling a file's format from its head, and refusing other formats by name."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import tarfile
import zipfile

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow.feather
import pyarrow.orc
import pytest
import scipy.io
import scipy.sparse

from sparklink.errors import InputError
from sparklink.io.readers.formats import FORMATS, check_format, detect_format

HEAD = 65536
GRAPH = nx.les_miserables_graph()
LARGE = nx.path_graph(5000)
FRAME = pd.DataFrame({"src": ["a", "b"], "dst": ["b", "c"]})
TWEET = {"id_str": "1", "user": {"id_str": "10"}, "entities": {"user_mentions": []}}
TWEET_V2 = {"id": "1", "author_id": "10", "text": "hello"}
ARTICLE = '<article key="j/1"><author>A</author></article>'


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def detect(name, content):
    return detect_format(name, (content.encode() if isinstance(content, str) else content)[:HEAD])


TEXTS = [
    ("graphml", "graphml.xml", "\n".join(nx.generate_graphml(GRAPH))),
    ("graphml", "a", '<?xml version="1.0"?><!-- <dblp> --><g:graphml xmlns:g="x">'),
    ("gexf", "dblp.xml.gz", "\n".join(nx.generate_gexf(GRAPH))),
    ("gml", "a.txt", "\n".join(nx.generate_gml(GRAPH))),
    ("gml", "a", 'Creator "M. N. on a Friday"\nVersion 1\ngraph\n[\n'),
    ("pajek", "a.txt", "\n".join(nx.generate_pajek(GRAPH))),
    ("pajek", "a", "% note\n*Network x\n*Vertices 2\n"),
    ("pajek", "a.net", "A title\n*vertices 2\n*edges\n1 2\n"),
    ("mtx", "a.txt", "%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n"),
    ("mtx", "a.mtx", "% no banner\n3 3 2\n2 1\n3 1\n"),
    ("node-link", "a", json.dumps(nx.node_link_data(GRAPH, edges="links"))),
    ("node-link", "a", json.dumps(nx.node_link_data(LARGE, edges="edges"), indent=1)),
    ("node-link", "a.json", json.dumps(nx.cytoscape_data(GRAPH))),
    ("adjacency", "a.adjlist.gz", "a b c\n"),
    ("dblp", "a", f'<?xml version="1.0"?>\n<!DOCTYPE dblp SYSTEM "dblp.dtd">\n<dblp>{ARTICLE}'),
    ("dblp", "a.xml", '<dblpperson name="A">'),
    ("dblp", "a.xml", ARTICLE + ARTICLE),
    ("dblp", "a.xml", f"<sample>{ARTICLE}</sample>"),
    ("jsonl", "a.txt", lines({"src": 1, "dst": 2})),
    ("jsonl", "a.json", lines({"id": 1, "edges": [2]}, {"id": 2, "edges": []})),
    ("jsonl", "a.json", FRAME.to_json(orient="records", indent=2)),
    ("jsonl", "a", lines(*[{"user": {"name": "a"}, "friend": "b"}] * 2)),
    ("tweets", "a", lines({"delete": {}}, TWEET)),
    ("tweets", "a.json", lines(TWEET_V2, TWEET_V2)),
    ("tweets", "a.jsonl", lines({"data": [TWEET_V2] * 3000})),
    ("konect", "out.a", "% bip unweighted\n1 1\n"),
    ("multiplex", "Lazega_multiplex.edges.gz", "1 1 2 1\n"),
    ("mpx", "a.mpx", "a,b,work\n"),
    ("mpx", "a.txt", "#TYPE\nmultiplex\n"),
    ("table", "a.net", "1 2\n2 3\n"),
    ("table", "a.mtx", "1 2 5\n2 3 1\n"),
    ("table", "a.graph", "1 2\n2 3\n"),
    ("table", "a.xls", "src\tdst\n"),
    ("table", "a.xml", ""),
]
# These tables start as some other format does.
LOOKALIKES = [
    "PAR1,F2R\n", "ORC1\tORC2\n", "<script>,b\n", "<a@x.org> <b@x.org>\n", "[a] [b]\n",
    "{1F},{2E}\n", "graph theory\n", "graph b {'weight': 2}\n", "graph b {}\n",
    "dl nl\n", "c d\np q 1 2\n", "% symbols\n1 2\n", "1 2\n2 3\n#\n3 4\n", "*a *b\n",
    "BZh1,x\n", "@ann @bo\n", "X\nY\n",
]  # fmt: skip


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_text_formats_in_any_encoding(encoding):
    for expected, name, text in TEXTS:
        assert detect(name, text.replace("\n", "\r\n").encode(encoding)) == expected, text[:80]


@pytest.mark.parametrize("text", LOOKALIKES)
def test_ids_that_look_like_a_signature(text):
    assert detect("links.txt", text) == "table"


def test_parquet_and_workbooks_under_any_name():
    workbook = io.BytesIO()
    openpyxl.Workbook().save(workbook)
    assert detect("000000_0", FRAME.to_parquet()) == "parquet"
    assert detect("export", workbook.getvalue()) == "xlsx"


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("links.csv", "a,b\n")


def write_tar(path):
    with tarfile.open(path, "w") as archive:
        archive.addfile(tarfile.TarInfo("links.csv"))


def write_sqlite(path):
    database = sqlite3.connect(path)
    FRAME.to_sql("links", database)
    database.close()


def with_file(write):
    def to_path(path):
        with path.open("wb") as file:
            write(file)

    return to_path


RING = igraph.Graph.Ring(4)
WRITERS = {
    "zip": write_zip,
    "tar": write_tar,
    "SQLite": write_sqlite,
    "xz": lambda path: path.write_bytes(lzma.compress(b"a,b")),
    "gzip": lambda path: path.write_bytes(gzip.compress(b"a,b")),
    "bzip2": lambda path: path.write_bytes(bz2.compress(b"a,b")),
    "pickle": lambda path: path.write_bytes(pickle.dumps(GRAPH)),
    "npy": with_file(lambda file: np.save(file, np.eye(2))),
    "npz": with_file(lambda file: scipy.sparse.save_npz(file, scipy.sparse.eye_array(2))),
    "MATLAB": with_file(lambda file: scipy.io.savemat(file, {"a": np.eye(2)})),
    "Arrow IPC": lambda path: pyarrow.feather.write_feather(FRAME, path),
    "ORC": lambda path: pyarrow.orc.write_table(pyarrow.table(FRAME), path),
    "Stata": lambda path: FRAME.to_stata(path, version=118),
    "DOT": lambda path: RING.write_dot(str(path)),
    "LEDA": lambda path: RING.write_leda(str(path), None, None),
    "DIMACS": lambda path: RING.write_dimacs(str(path), 0, 1, [1] * 4),
    "graph6": lambda path: nx.write_graph6(nx.path_graph(3), path),
    "XML other than": lambda path: FRAME.to_xml(path, parser="etree"),
    "JSON that is neither": lambda path: FRAME.to_json(path),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_what_other_libraries_write_is_refused_by_name(kind, tmp_path):
    WRITERS[kind](tmp_path / "file")
    with pytest.raises(InputError, match=kind):
        detect("links.csv", (tmp_path / "file").read_bytes())


@pytest.mark.parametrize(
    ("kind", "name", "content"),
    [
        ("web page", "a.csv", "\n\n<!DOCTYPE html>\n<html>"),
        ("Git LFS", "a.parquet", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n"),
        ("UCINET", "a.txt", "DL\nN=4 NM=1\nFORMAT = FULLMATRIX\n"),
        ("METIS", "a.graph", "3 2\n2\n1 3\n2\n"),
        ("TGF", "a.txt", "1 Ann\n2 Bo\n#\n1 2\n"),
        ("RDF", "a.txt", "<http://x/a> <http://x/knows> <http://x/b> .\n"),
        ("XGMML", "a.xml", '<graph label="x">'),
        ("XML other than", "a.xml", '<article article-type="x"><front/></article>'),
        ("JSON that is neither", "a", "[[1, 2], [2, 3]]"),
        ("format='table'", "a.parquet", "Not Found"),
        ("binary", "a.csv", bytes(range(256))),
    ],
)
def test_other_text_is_refused_by_name(kind, name, content):
    with pytest.raises(InputError, match=kind):
        detect(name, content)


def test_names_of_formats():
    assert [check_format(name) for name in FORMATS] == list(FORMATS)
    assert list(map(check_format, ["CSV", "node_link", ".net"])) == ["table", "node-link", "pajek"]
    with pytest.raises(InputError, match="Choose from: table, parquet"):
        check_format("dot")
