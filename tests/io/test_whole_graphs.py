"""Graphs that are read whole, against what NetworkX, igraph, SciPy and pandas write."""

import json
import random
import subprocess
import sys
from collections import Counter

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse

from sparklink.errors import InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.objects import is_graph_object, parse_object
from sparklink.io.readers.whole import MEGABYTE, WHOLE_FORMATS, read_whole

CLASSES = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]


@pytest.fixture
def read(tmp_path):
    def read(format, text, **options):
        (tmp_path / "file").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_whole(format, tmp_path / "file", ReadOptions(**options))

    return read


def edges(parsed):
    """Return the edges as sorted text, such as "a>b 2; b>c 1", with "a-b" if undirected."""
    is_unordered = parsed.directed is False and not parsed.bipartite
    shown = []
    for row in parsed.edges.to_pylist():
        ends = [str(row.pop("src")), str(row.pop("dst"))]
        if "weight" in row:
            row["weight"] = f"{float(row['weight']):g}"
        link = "-".join(sorted(ends)) if is_unordered else ">".join(ends)
        shown.append(" ".join([link, *map(str, row.values())]))
    return "; ".join(sorted(shown))


def ids(parsed):
    return sorted(parsed.nodes["id"].to_pylist())


def random_graph(kind):
    """Return a weighted graph with a loop, a lone node and, if it can, parallel edges."""
    rng = random.Random(1)
    names = ["007", "7", "Özsu & Søn", "a b", "NA", *(f"v{number}" for number in range(10))]
    graph = kind()
    graph.add_nodes_from([*names, "alone"])
    for source, target in [("7", "7"), *(rng.sample(names, 2) for _ in range(80))]:
        graph.add_edge(source, target, weight=rng.choice([1e-05, 2.5, -3.0, 1e20]))
    return graph


def assert_same(parsed, graph):
    def count(rows):
        order = tuple if graph.is_directed() else frozenset
        return Counter((order((source, target)), float(weight)) for source, target, weight in rows)

    assert parsed.directed is graph.is_directed()
    assert ids(parsed) == sorted(graph)
    rows = zip(*parsed.edges.to_pydict().values(), strict=True)
    assert count(rows) == count(graph.edges(data="weight"))


def as_json(to_data, **options):
    return lambda graph, path: path.write_text(json.dumps(to_data(graph, **options)))


def by_igraph(method):
    def write(graph, path):
        converted = igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")
        converted.vs["id" if method == "write_pajek" else "name"] = converted.vs["name"]
        getattr(converted, method)(str(path))

    return write


WRITERS = [
    ("graphml", nx.write_graphml),
    ("gexf", nx.write_gexf),
    ("gml", nx.write_gml),
    ("pajek", nx.write_pajek),
    ("node-link", as_json(nx.node_link_data, edges="links")),
    ("node-link", as_json(nx.node_link_data, edges="edges")),
    ("node-link", as_json(nx.adjacency_data)),
    ("node-link", as_json(nx.cytoscape_data)),
    ("graphml", by_igraph("write_graphml")),
    ("gml", by_igraph("write_gml")),
]


@pytest.mark.parametrize(("format", "write"), WRITERS)
def test_what_networkx_and_igraph_write(format, write, tmp_path):
    for graph in map(random_graph, CLASSES):
        write(graph, tmp_path / "file")
        assert_same(read_whole(format, tmp_path / "file", ReadOptions()), graph)


def graphml(body, keys="", default="undirected"):
    return f'<graphml>{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


def gexf(edges, nodes="", graph="", attributes=""):
    return (
        f'<gexf xmlns="http://gexf.net/1.3"><graph {graph}>{attributes}<nodes>{nodes}</nodes>'
        f"<edges>{edges}</edges></graph></gexf>"
    )


def labelled(*labels):
    return "".join(f'<node id="{node}" label="{label}"/>' for node, label in labels)


AB = 'source="a" target="b"'
BC = 'source="b" target="c"'
ZERO_ONE = '<edge source="0" target="1"/>'
THREE = '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n'
BANNER = "%%MatrixMarket matrix coordinate"

# fmt: off
FILES = [
    ("graphml", graphml(f'<edge id="e" {AB}/><edge id="e" {AB}/>'), "a-b; a-b"),
    ("graphml", graphml(f'<node id="g"><graph><edge {AB}/></graph></node><edge {BC}/>'),
     "a-b; b-c"),
    ("graphml", graphml(f'<edge {AB} directed="true"/><edge {BC}/>'), "a>b; b>c; c>b"),
    ("graphml", graphml(f'<edge {AB}/><edge {BC}><data key="d">3</data></edge>',
                        '<key id="d" for="edge" attr.name="Weight"><default>2</default></key>'),
     "a-b 2; b-c 3"),
    ("graphml", graphml(f'<edge {AB}><data key="amount">5</data><data key="sent_at">2020-01-02'
                        '</data><data key="updated_at">2021-01-02</data></edge>'),
     "a-b 5 2020-01-02"),
    ("graphml", graphml(f'<edge {AB}><data key="score">-5</data><data key="at">3</data></edge>'),
     "a-b"),
    ("graphml", graphml(f'<edge {AB} label="KNOWS"/>', default="directed"), "a>b KNOWS"),
    ("graphml", graphml(f'<edge {AB}><data key="type">Directed</data></edge>'), "a-b"),
    ("graphml", graphml(f'<edge {AB}><data key="value">high</data></edge>'), "a-b"),
    ("graphml", graphml(f'<edge {AB}><data key="relation">x</data></edge><edge {BC}/>'),
     "a-b x; b-c (none)"),
    ("graphml", graphml('<node id="n0"><data key="g"><y:S xmlns:y="y"><y:NodeLabel>a</y:NodeLabel>'
                        '</y:S></data></node><edge source="n0" target="n0"/>'), "a-a"),
    ("graphml", '<!DOCTYPE graphml SYSTEM "missing.dtd">' + graphml(f"<edge {AB}/>"), "a-b"),
    ("gexf", gexf(ZERO_ONE, labelled((0, "a"), (1, "b"))), "a-b"),
    ("gexf", gexf(ZERO_ONE, labelled((0, "a"), (1, "a"))), "0-1"),
    ("gexf", gexf(ZERO_ONE, labelled((0, "a"), (1, ""))), "0-1"),
    ("gexf", gexf(f"<edge {AB}/>", labelled(("a", "Ann"), ("b", "Bo"))), "a-b"),
    ("gexf", gexf(f'<edge {AB} kind="x" weight="2"/><edge {AB} kind="y"/>'), "a-b 1 y; a-b 2 x"),
    ("gexf", gexf(f'<edge {AB}/><edge {BC} type="mutual"/>', graph='defaultedgetype="directed"'),
     "a>b; b>c; c>b"),
    ("gexf", gexf(f'<edge {AB} start="9"/><edge {BC} start="10"/><edge source="a" target="c"/>'
                  '<edge source="a" target="d"/>', '<node id="d" start="12"/>'),
     "a-b 9; a-c 9; a-d 12; b-c 10"),
    ("gexf", gexf(f'<edge {AB}><spells><spell start="1" end="2"/><spell timestamp="5"/></spells>'
                  f'</edge><edge {BC} intervals="&lt;[3, 4]; [7, 8]&gt;"/>'),
     "a-b 1; a-b 5; b-c 3; b-c 7"),
    ("gexf", gexf(f'<edge {AB} timestamps="&lt;[2020-01-01T12:00:00]&gt;"/>',
                  graph='timezone="Asia/Tokyo"'), "a-b 2020-01-01T12:00:00+09:00"),
    ("gexf", gexf(f'<edge {AB}><attvalues><attvalue for="weight" value="2" start="2001"/>'
                  '<attvalue for="weight" value="4" start="2002"/></attvalues></edge>'),
     "a-b 2 2001; a-b 4 2002"),
    ("gexf", gexf(f"<edge {AB}/>", graph='mode="slice" timestamp="2007"'), "a-b 2007"),
    ("gml", 'Creator "x"\ngraph [ node [ id 0 label "é\n1" ] node [ id 1 label "#b" ] # a "note\n'
            "edge [ source 0 target 1 value 2e-1 ] edge [ source 1 target 0 ] ]",
     "#b-é 1 0.2; #b-é 1 1"),
    ("gml", 'graph [ node [ id 007 label "a" x NaN ] node [ id 7 label "a" ] node [ id 4f ]\n'
            "edge [ source 7 target 007 directed 1 ] edge [ source 7 target 4f ] ]",
     "4f>7; 7>007; 7>4f"),
    ("node-link", '{"nodes": [{"name": "a"}, {"name": "b"}], "links": '
                  '[{"source": 1, "target": 0, "value": 3}]}', "b>a 3"),
    ("node-link", '{"nodes": [{"id": 1}, {"id": 0}], "links": [{"source": 1, "target": "0"}]}',
     "1>0"),
    ("node-link", '{"graph": [], "nodes": [{"id": 1}, {"id": 0}], "links": '
                  '[{"source": 1, "target": 0}]}', "0>1"),
    ("node-link", '{"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": 0, "target": 1}]}',
     "a>b"),
    ("node-link", '{"nodes": [{"id": "a"}], "links": [{"source": {"id": "a"}, "target": "z"}]}',
     "a>z"),
    ("node-link", '{"graph": {"directed": false, "nodes": {"a": {}, "b": {}}, "edges": '
                  '[{"from": "a", "to": "b", "metadata": {"year": 2001}}]}}', "a-b 2001"),
    ("pajek", THREE + "*Arcs\n*Edges\n1 2\n", "a-b"),
    ("pajek", THREE + "*Edges\n1 2 2\n*Arcs\n3 2 c Blue\n", "a>b 2; b>a 2; c>b 1"),
    ("pajek", THREE + "*Arcslist\n1 2 3\n2\n", "a>b; a>c"),
    ("pajek", THREE + "*edgeslist\n3 1 2\n", "a-c; b-c"),
    ("pajek", THREE + "*Matrix\n0 1 0\n1 0 1\n0 1 0\n", "a-b; b-c"),
    ("pajek", THREE + "*Matrix\n0 .5 0 0 0\n2 0 0 0\n", "a>b 0.5; b>c 2"),
    ("pajek", THREE + '*Arcs :1 "likes"\n1 2\n*Arcs\n1: 2 3\n2: 3 1\n',
     "a>b likes; b>c likes; c>a 2"),
    ("pajek", THREE + '*Edges\n1 2 1 l "[9]" [1-3,7]\n', "a-b 1 1; a-b 1 7"),
    ("pajek", THREE + "*Edges\n1 2\n*Partition p\n*Vertices 3\n1\n1\n2\n", "a-b"),
    ("pajek", '*Vertices 2\n1 "a"\n2 "a"\n*Edges\n1 2\n', "1-2"),
    ("pajek", "*Vertices 3\n% none listed\n*Edges\n1 3\n", "1-3"),
    ("pajek", '*Vertices 2\n0 "O\'Hara "Jr""\n1 b 0.1 0.2\n*Arcs\n0 1\n', 'O\'Hara "Jr">b'),
    ("mtx", "%MatrixMarket matrix coordinate pattern symmetric \n3 3 2\n2 1\n3 1", "1-2; 1-3"),
    ("mtx", f"{BANNER} real symmetric\n2 2 2\n2 1 3\n1 2 3\n", "1-2 3"),
    ("mtx", f"{BANNER} integer general\n3 3 2\n1 2 1.5\n2 3 0\n", "1>2 1.5"),
    ("mtx", f"{BANNER} real skew-symmetric\n2 2 1\n2 1 3\n", "1>2 -3; 2>1 3"),
    ("mtx", "3 3 1\n2 1\n", "2>1"),
    ("matrix", '"a" "b"\n"a" 0 2\n"b" 0 0\n', "a>b 2"),
    ("matrix", '"","V1","V2"\n"1",0,1\n"2",1,0\n', "1-2"),
    ("matrix", ",A.B,X2\nA B,NA,1\n2,1,NA\n", "2-A B"),
    ("matrix", "sep=;\nA title;\nAnn;Bo\nann;0;1\nbo;0;0\n", "ann>bo"),
    ("adjacency", "Friends of all\nid friends\n1\t2 3\n", "1>2; 1>3"),
    ("matrix", ",b,a\na,1,0\nb,0,0\n", "a>b"),
    ("matrix", "A title;;\n;a;b;\na;;0,5;\nb;0,5;;\n", "a-b 0.5"),
    ("matrix", ",1,1\n1,,\n1,,\n", "0-1; 0-2"),
    ("matrix", "id,7,9\n7,0,1\n9,0,0\n", "7>9"),
    ("matrix", "a,FALSE,TRUE\nb,FALSE,FALSE\n", "a>b"),
    ("matrix", ",#a,#b\n#a,0,1\n#b,0,0\n", "#a>#b"),
]
LISTS = [
    "a b c\nb c\n", "a,b,c\nb,c,\n", "a;b;c\nb;c\nc\n", "a\tb\tc\nb\tc\n", "a\tb,c\nb\tc\nc\t\n",
    "a\tb c\nb\tc\n", "a: b c\nb: c\nc:\n", "a:b,c\nb:c\n", "a -> b, c\nb -> c\n", "a b,c\nb c\n",
    "a [b, c]\nb [c]\nc []\n", 'id,friends\na,"b,c"\nb,c\n', "a,b;c\nb,c\n",
    "user,neighbors\na,\"['b', 'c']\"\nb,['c']\n", "a b, c\nb c\n", "# note\na b\na c\nb c",
]
REFUSALS = [
    ("graphml", graphml("<hyperedge/>"), "hyperedges"),
    ("graphml", "<graphml><graph/><graph/></graphml>", "several graphs"),
    ("graphml", graphml('<edge source="a"/>'), "has no id"),
    ("graphml", graphml(f"<edge {AB}/>")[:-5], "cannot be read as GraphML"),
    ("graphml", '<!DOCTYPE graphml SYSTEM "x">' + graphml('<node id="&Ouml;z"/>'), "&Ouml;"),
    ("gexf", graphml(""), "root element is <graphml>"),
    ("gml", "graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", "undefined target"),
    ("gml", "graph [ " + "a [ " * 5000, "cannot be read as GML"),
    ("node-link", '{"nodes": [1, 2, 3], "links": [[0, 1], [1, 2]]}', "by position"),
    ("node-link", '{"links": [[7.2530017652559872e17, 1]]}', "rounded"),
    ("pajek", THREE + "*Edges\n1 4\n", "Line 6"),
    ("pajek", THREE + "*Edges\n1 2\n*Network b\n" + THREE, "several networks"),
    ("pajek", "*Vertices 4000000000\n", "limit"),
    ("mtx", f"{BANNER} pattern general\n3 3 2\n2 1\n", "cut off"),
    ("mtx", f"{BANNER} pattern general\n3 3 1\n0 1\n", "Entry 1 is not in rows"),
    ("mtx", f"{BANNER} pattern general\n3 3 1\n2 1 7\n", "3 cells"),
    ("mtx", f"{BANNER} complex general\n3 3 1\n2 1 7 1\n", "complex"),
    ("mtx", f"{BANNER} pattern general\n3 3 9000000000000\n2 1\n", "limit"),
    ("mtx", f"{BANNER} pattern general\n9000000000 9000000000 1\n2 1\n", "limit"),
    ("mtx", "%%MatrixMarket matrix array real general\n7000 7000\n1\n", "but 1 follow"),
    ("adjacency", 'a,"b\nb,c,d\n', "cannot be read as an adjacency list"),
    ("adjacency", "1.0\t2,3\n2.0\t1\n", "both 2 and 2.0"),
    ("adjacency", "1 2:0.5 3:1.5\n2 3:1\n", "weights"),
    ("adjacency", "\n".join(nx.generate_multiline_adjlist(nx.path_graph(3))), "attributes"),
    ("adjacency", "1 2 2 3\n2 1 1\n3 2 1 4\n4 1 3\n", "counts its neighbours"),
    ("adjacency", "4 3\n2 3\n1\n1 4\n3\n", "METIS"),
    ("matrix", ",a,b\na,0,1\nb,1\n", "Row 2 of the matrix has 2 cells"),
    ("matrix", ",a,b\na,0,x\nb,1,0\n", "holds 'x'"),
    ("matrix", ",a,a\na,0,1\nb,1,0\n", "twice"),
    ("matrix", ",x,y,Total\na,0,1,1\nb,1,1,2\n", "totals"),
]
TWO_LAYERS = graphml(f'<edge {AB}><data key="type">x</data><data key="kind">y</data></edge>')
QUESTIONS = [
    ("graphml", TWO_LAYERS, {"columns": "layer=type"}, "a-b x"),
    ("graphml", graphml(f'<edge {AB}><data key="year">2001</data></edge><edge {BC}/>'),
     {"columns": "time=_"}, "a-b; b-c"),
    ("adjacency", "#a b\nb c\n", {"comments": False}, "#a>b; b>c"),
    ("adjacency", "who whom\na b\nb c\n", {"header": True}, "a>b; b>c"),
    ("matrix", "0,1,2,3\n1,0,1,0\n2,1,0,0\n3,0,0,0\n", {"header": True}, "1-2"),
    ("matrix", "5,3,9\n0,1,0\n1,0,0\n0,0,0\n", {"header": True}, "3-5"),
    ("matrix", ",a,b,c\na,0,1,1\nb,1,0,0\n", {"bipartite": False}, "a>b; a>c; b>a"),
]
# fmt: on


@pytest.mark.parametrize(("format", "text", "expected"), FILES)
def test_files_as_people_keep_them(read, format, text, expected):
    assert edges(read(format, text)) == expected


@pytest.mark.parametrize(("format", "text", "cause"), REFUSALS)
def test_refusals_name_their_cause(read, format, text, cause):
    with pytest.raises(InputError, match=cause):
        read(format, text)


@pytest.mark.parametrize(("format", "text", "answer", "expected"), QUESTIONS)
def test_following_the_advice_gives_the_graph(read, format, text, answer, expected):
    ((option, value),) = answer.items()
    with pytest.raises(InputError, match=f"`{option}={value!r}`"):
        read(format, text)
    assert edges(read(format, text, **answer)) == expected


def test_columns_name_attributes(read):
    text = gexf('<edge source="0" target="1" weight="2" label="x"/>', labelled((0, "a"), (1, "b")))
    assert edges(read("gexf", text, columns="layer=label,id=id")) == "0-1 2 x"
    assert edges(read("gexf", text, columns="src,dst")) == "a-b"
    with pytest.raises(InputError, match="Choose from: weight, label"):
        read("gexf", text, columns={"weight": "cost"})


def test_the_option_directed(read):
    assert edges(read("graphml", graphml(f"<edge {AB}/>"), directed=True)) == "a>b; b>a"
    assert edges(read("matrix", "0 1\n1 0\n", directed=True)) == "0>1; 1>0"
    undeclared = "graph [ node [ id 0 ] node [ id 1 ] edge [ source 1 target 0 ] ]"
    assert edges(read("gml", undeclared, directed=True)) == "1>0"
    assert edges(read("pajek", THREE + "*Edges\n1 2\n*Arcs\n2 3\n", directed=False)) == "a-b; b-c"


def test_numeric_node_attributes_are_kept_but_no_layout(read):
    graph = nx.Graph([("a", "b")])
    graph.add_node("a", age=30, town="Oslo", x=0.5, y=0.1, r=1, g=2, b=3)
    nodes = read("graphml", "".join(nx.generate_graphml(graph))).nodes.to_pandas()
    assert list(nodes) == ["id", "age"]
    assert nodes.age.fillna(-1).tolist() == [30, -1]


def test_entities_are_refused_unopened(read, tmp_path):
    (tmp_path / "other").write_text("a")
    external = f'<!ENTITY e9 SYSTEM "{(tmp_path / "other").as_uri()}">'
    bomb = '<!ENTITY e0 "a">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for format in ("graphml", "gexf"):
        for declarations in (external, bomb):
            for encoding in ("utf-8", "utf-16"):
                text = f"<!DOCTYPE {format} [{declarations}]><{format}>&e9;</{format}>"
                with pytest.raises(InputError, match="DOCTYPE holds declarations"):
                    read(format, text.encode(encoding))


@pytest.mark.parametrize("format", WHOLE_FORMATS)
def test_a_large_file_is_refused_before_it_is_parsed(format, tmp_path):
    limit = WHOLE_FORMATS[format].max_megabytes
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(limit * MEGABYTE + 1)
    with pytest.raises(InputError, match=f"up to {limit} MB"):
        read_whole(format, tmp_path / "sparse", ReadOptions())


def test_two_sides_come_from_the_format(read, tmp_path):
    graph = nx.Graph([("e1", "ann"), ("ann", "e2"), ("bo", "e2")])
    nx.set_node_attributes(graph, {"ann": 0, "bo": 0, "e1": 1, "e2": 1}, "bipartite")
    typed = igraph.Graph.Bipartite([1, 0, 1, 0], [(0, 1), (1, 2), (3, 2)])
    typed.vs["name"] = list(graph)
    typed.write_graphml(str(tmp_path / "typed"))
    two_mode = '*Vertices 4 2\n1 "ann"\n2 "bo"\n3 "e1"\n4 "e2"\n'
    for parsed in [
        parse_object(graph),
        parse_object(typed),
        read("graphml", (tmp_path / "typed").read_text()),
        read("gml", "\n".join(nx.generate_gml(graph))),
        read("pajek", two_mode + "*Edges\n3 1\n1 4\n2 4\n"),
        read("pajek", two_mode + "*Matrix\n1 1\n0 1\n"),
        read("matrix", ",e1,e2\nann,1,1\nbo,0,1\n"),
        read("adjacency", "ann e1 e2\nbo e2\n", bipartite=True),
    ]:
        assert (edges(parsed), parsed.bipartite) == ("ann>e1; ann>e2; bo>e2", True)
    assert not parse_object(graph, ReadOptions(bipartite=False)).bipartite
    assert not parse_object(nx.projected_graph(graph, ["ann", "bo"])).bipartite
    both_ways = parse_object(graph.to_directed())
    assert (both_ways.bipartite, len(both_ways.edges)) == (False, 6)
    with pytest.raises(InputError, match="both a source and a target"):
        parse_object(nx.path_graph(3), ReadOptions(bipartite=True))


@pytest.mark.parametrize("text", LISTS)
def test_forms_of_adjacency_lists(read, text):
    assert edges(read("adjacency", text)) == "a>b; a>c; b>c"


def test_adjacency_lists_keep_ids_whole(read, tmp_path):
    assert edges(read("adjacency", "A B: C D, E\nC D: E\n")) == "A B>C D; A B>E; C D>E"
    assert edges(read("adjacency", "A B,C D,E\nC D,E\n")) == "A B>C D; A B>E; C D>E"
    assert edges(read("adjacency", "u:1 u:2\nu:2 u:3\n")) == "u:1>u:2; u:2>u:3"
    assert edges(read("adjacency", "1\t2,3\n2\t1\n3\t1\n")) == "1-2; 1-3"
    graph = nx.relabel_nodes(nx.gnm_random_graph(30, 40, seed=1, directed=True), str)
    nx.write_adjlist(graph, tmp_path / "list")
    parsed = read_whole("adjacency", tmp_path / "list", ReadOptions())
    assert edges(parsed) == "; ".join(sorted(map(">".join, graph.edges)))
    assert ids(parsed) == sorted(graph)


def test_the_list_of_a_hub(read):
    leaves = ",".join(map(str, range(1, 30_001)))
    for text in (f"0\t{leaves}\n", f'0,"{leaves}"\n'):
        assert len(read("adjacency", text).edges) == 30_000


def random_matrices():
    rng = np.random.default_rng(2)
    square = rng.choice([0, 0, 0, 1, 2.5, -1], (7, 7))
    return {"directed": square, "symmetric": square + square.T, "two-sided": square[:4]}


def assert_matrix(parsed, kind, row_ids, column_ids):
    matrix = random_matrices()[kind]
    rebuilt = np.zeros_like(matrix)
    for source, target, weight in zip(*parsed.edges.to_pydict().values(), strict=True):
        rebuilt[list(row_ids).index(source), list(column_ids).index(target)] += weight
    if kind == "symmetric":
        rebuilt += rebuilt.T - np.diag(rebuilt.diagonal())
    assert np.array_equal(rebuilt, matrix)
    assert len(parsed.edges) == np.count_nonzero(np.triu(matrix) if kind == "symmetric" else matrix)
    assert parsed.directed is {"directed": True, "symmetric": False}.get(kind)
    assert parsed.bipartite is (kind == "two-sided")


@pytest.mark.parametrize("kind", random_matrices())
def test_matrices_of_scipy_pandas_and_numpy(kind, tmp_path):
    matrix, path = random_matrices()[kind], tmp_path / "matrix.mtx"
    for form in (scipy.sparse.csr_array, scipy.sparse.coo_matrix, scipy.sparse.dok_array):
        assert_matrix(parse_object(form(matrix)), kind, range(7), range(7))
    for stored in (matrix, scipy.sparse.coo_array(matrix)):
        for symmetry in {"general", "symmetric" if kind == "symmetric" else "general"}:
            scipy.io.mmwrite(path, stored, symmetry=symmetry)
            assert_matrix(read_whole("mtx", path, ReadOptions()), kind, "1234567", "1234567")
    rows = ["a, b", "c d", "007", "7", "NA", "é", "g"][: len(matrix)]
    columns = list("tuvwxyz") if kind == "two-sided" else rows
    named, numbered = pd.DataFrame(matrix, rows, columns), pd.DataFrame(matrix)
    as_matrix = ReadOptions(format="matrix")
    assert_matrix(parse_object(named.replace(0, np.nan), as_matrix), kind, rows, columns)
    assert_matrix(parse_object(named.reset_index(names="id"), as_matrix), kind, rows, columns)
    assert_matrix(parse_object(matrix, as_matrix), kind, range(7), range(7))
    numbers = "0123456"
    for separator in ",;\t| ":
        decimal = "," if separator in ";\t" else "."
        for frame, options, row_ids, column_ids in [
            (named, {}, rows, columns),
            (named, {"index_label": "who"}, rows, columns),
            (named, {"index_label": False}, rows, columns),
            (named, {"index": False}, numbers if kind == "two-sided" else rows, columns),
            (named, {"header": False}, rows, numbers if kind == "two-sided" else rows),
            (numbered, {}, numbers, numbers),
            (numbered, {"header": False, "index": False}, numbers, numbers),
        ]:
            frame.to_csv(path, sep=separator, decimal=decimal, **options)
            assert_matrix(read_whole("matrix", path, ReadOptions()), kind, row_ids, column_ids)
    np.savetxt(path, matrix, header="a note")
    assert_matrix(read_whole("matrix", path, ReadOptions()), kind, numbers, numbers)


@pytest.mark.parametrize("kind", CLASSES)
def test_objects_of_networkx_and_igraph(kind):
    graph = random_graph(kind)
    assert_same(parse_object(graph), graph)
    assert_same(parse_object(igraph.Graph.from_networkx(graph)), graph)


def test_ids_of_objects():
    def types(*nodes):
        return parse_object(nx.path_graph(nodes)).edges["src"].type

    assert types(1, np.int32(5), 2**63 - 1) == pa.int64()
    assert types(1, "a") == types((0, 1), (1, 1)) == types(1, 2**63) == pa.string()
    with pytest.raises(InputError, match="same id as text"):
        types(1, "1")
    ring = igraph.Graph.Ring(3)
    ring.vs["name"] = ["a", "a", "b"]
    assert ids(parse_object(ring)) == [0, 1, 2]


def test_a_sparse_matrix_sums_its_repeats_and_is_left_unchanged():
    matrix = scipy.sparse.coo_array(([1, 2, 0], ([0, 0, 1], [1, 1, 2])), shape=(4, 4))
    parsed = parse_object(matrix)
    assert (edges(parsed), ids(parsed), matrix.nnz) == ("0>1 3", [0, 1, 2, 3], 3)


def test_telling_objects_imports_no_library():
    assert all(map(is_graph_object, [nx.MultiDiGraph(), igraph.Graph(), scipy.sparse.eye(2)]))
    assert not any(map(is_graph_object, ["a.csv", np.eye(2), pd.DataFrame(), [(1, 2)]]))
    code = (
        "import sys; from sparklink.io.readers.objects import is_graph_object; is_graph_object(1);"
        "sys.exit(bool({'networkx', 'igraph', 'scipy.sparse'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def damaged(data, rng):
    start = rng.randrange(len(data))
    end = start + rng.choice([0, 1, 1, 3, 20, len(data)])
    piece = rng.choice(
        [b"", b"\n", b'"', b"\0", b"\xff", b"-1", b",", b" ", b"[", b"1e999", b"null"]
    )
    return data[:start] + rng.choice([piece, data[rng.randrange(len(data)) :][:12]]) + data[end:]


def test_damaged_files_are_read_or_refused(read, rounds=8):
    rng = random.Random(3)
    outcomes = Counter()
    for format, text, _ in FILES + [("adjacency", text, "") for text in LISTS]:
        for _ in range(rounds):
            try:
                parsed = read(format, damaged(text.encode(), rng))
            except InputError:
                outcomes["refused"] += 1
                continue
            outcomes["read"] += 1
            ends = parsed.edges["src"].to_pylist() + parsed.edges["dst"].to_pylist()
            assert all(ends)
            if parsed.nodes is not None:
                assert len(set(ids(parsed))) == len(parsed.nodes)
                assert set(ends) <= set(ids(parsed))
    assert min(outcomes["read"], outcomes["refused"]) > 10 * rounds
