import gzip
import random
from collections import Counter
from itertools import combinations

import pytest

import sparklink
from sparklink import InputError
from sparklink.engine.run import read_input_split
from sparklink.io.readers.dblp import parse_dump, read_dblp
from sparklink.io.readers.dblp_records import parse_records
from sparklink.io.readers.tables import Reader

HEAD = (
    '<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE dblp SYSTEM "/missing.dtd">\n<dblp>\n'
)
RECORDS = """<article mdate="2016" key="j/1"><author>M. Tamer &Ouml;zsu</author>
<author orcid="0>1">Wei Wang 0001</author><author>Wei Wang 0002</author><author>Ren&#233;e</author>
<title>On <i>k</i>-cores &amp; &lt;more&gt;</title>
<year>2010</year><journal>J</journal></article><inproceedings
   key='c/2' mdate="2016">
      <author>T. Ozsu</author>
      <author>
         Ana   Lee
      </author><!-- <author>Nobody</author> -->
      <title>Two</title><year>2012</year><booktitle>C</booktitle><cite>x</cite>
</inproceedings>
<!-- <article key="j/0"><author>Ghost</author><author>Other</author><year>1999</year></article> -->
<proceedings key="c/0"><editor>E One</editor><editor>E Two</editor><year>2012</year></proceedings>
<phdthesis key="p/3"><author>Solo</author><title/><year>2001</year><school>S</school></phdthesis>
<www key="www/site"><author>Ana Lee</author><author>Solo</author></www>
<www key="homepages/o/1"><author>M. Tamer &Ouml;zsu</author><author>T. Ozsu</author></www>
"""
DUMP = f"{HEAD}{RECORDS}</dblp>\n"
OZSU = "M. Tamer Özsu"
PAPERS = [
    (
        "j/1",
        "article",
        2010,
        "J",
        "On k-cores & <more>",
        [OZSU, "Wei Wang 0001", "Wei Wang 0002", "Renée"],
    ),
    ("c/2", "inproceedings", 2012, "C", "Two", [OZSU, "Ana Lee"]),
    ("p/3", "phdthesis", 2001, "S", None, ["Solo"]),
]


def papers_of(run, graph):
    papers = run.collect(graph.tables["papers"]).drop_columns("unassigned_authors")
    return [tuple(row.values()) for row in papers.to_pylist()]


def links_of(run, graph):
    edges = run.collect(graph.tables["edges"]).to_pylist()
    return sorted((*sorted([edge["src"], edge["dst"]]), edge["weight"]) for edge in edges)


def record(tag, key, names, attributes="", fields="<year>2020</year>"):
    authors = "".join(f"<author>{name}</author>" for name in names)
    return f'<{tag} key="{key}" {attributes}>{authors}{fields}</{tag}>\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("dblp.xml", DUMP),
        ("crlf.xml", DUMP.replace("\n", "\r\n")),
        ("one-line.XML", DUMP.replace("\n", " ")),
        ("fragment.xml", RECORDS),
        ("latin.xml", DUMP.replace("&Ouml;", "Ö").encode("latin-1")),
        ("utf.xml", DUMP.replace("&Ouml;", "Ö").replace("ISO-8859-1", "UTF-8")),
        ("dblp.xml.gz", gzip.compress(DUMP.encode())),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_every_spelling_gives_the_same_papers(run, write, name, content):
    graph = sparklink.ingest(write(content, name))
    assert papers_of(run, graph) == PAPERS
    counts = sparklink.stats(graph)
    assert (counts["nodes"], counts["links"], counts["papers"], counts["aliases"]) == (6, 7, 3, 1)


def test_links_carry_their_year_and_share_of_the_paper(run, write):
    edges = run.collect(sparklink.ingest(write(DUMP, "d.xml")).tables["edges"]).to_pylist()
    assert {(e["weight"], e["time"]) for e in edges} == {(1 / 3, 2010), (1, 2012)}


@pytest.mark.parametrize("size", [1, 2, 7, 50, 333])
def test_any_split_size_gives_each_record_once(write, size):
    path = write(DUMP, "dblp.xml")
    pieces = [read_input_split(path, slice(at, at + size), 500) for at in range(0, len(DUMP), size)]
    parsed = [parse_records(piece, "latin-1") for piece in pieces]
    assert [key for papers, _ in parsed for key in papers["key"].to_pylist()] == [
        "j/1",
        "c/2",
        "p/3",
    ]
    assert [group for _, note in parsed for group in note.alias_groups] == [[OZSU, "T. Ozsu"]]


def test_tasks_parse_ranges_in_parallel(run, write):
    graph = read_dblp(Reader(run), [run.locate(write(DUMP, "dblp.xml"))], None, split_bytes=200)
    assert papers_of(run, graph) == PAPERS


def test_years_filter_papers_but_not_aliases(run, write):
    assert papers_of(run, sparklink.ingest(write(DUMP, "d.xml"), years="2011-")) == PAPERS[1:2]


def test_entities_have_no_limit(run, write):
    paper = '<article key="{0}"><author>&Ouml;&auml;{0}</author><year>2000</year></article>'
    path = write("".join(map(paper.format, range(40_000))), "many.xml")
    papers = run.collect(parse_dump(run, run.locate(path))[0])
    assert papers["authors"][-1].as_py() == ["Öä39999"]


def test_an_external_entity_is_never_opened(run, write):
    secret = write("secret", "secret.txt")
    doctype = f'<!DOCTYPE dblp [<!ENTITY leak SYSTEM "file://{secret}">]>'
    dump = f'{doctype}<dblp><book key="b"><author>&leak;</author></book></dblp>'
    assert papers_of(run, sparklink.ingest(write(dump, "d.xml")))[0][-1] == ["&leak;"]


@pytest.mark.parametrize(
    "end", ["<artic", "<article mdate=", "Wei Wa", "</journal></art", "</www>\n"]
)
def test_a_cut_off_dump_says_so(write, end):
    with pytest.raises(InputError, match=r"cut\.xml.*cut off"):
        sparklink.stats(write(DUMP[: DUMP.index(end) + len(end)], "cut.xml"))


def test_a_cut_off_gzip_says_so(write):
    with pytest.raises(InputError, match="cut off"):
        sparklink.stats(write(gzip.compress(DUMP.encode())[:-30], "cut.xml.gz"))


def test_a_tag_that_lost_its_end_is_refused(write):
    with pytest.raises(InputError, match="do not nest"):
        sparklink.stats(write(DUMP.replace("<year>2010", "<year 2010"), "d.xml"))


def test_too_many_authors_are_refused(write):
    authors = "".join(f"<author>{n}</author>" for n in range(10_001))
    with pytest.raises(InputError, match=r"big/1.*limit of 10,000"):
        sparklink.stats(write(f'<article key="big/1">{authors}</article>', "d.xml"))


WEI = ["Wei Wang", "W. Wang"]
DISAMBIGUATION_PAGES = [
    record("www", "homepages/1", WEI, 'publtype="disambiguation"', ""),
    record("www", "homepages/1", WEI, "publtype = 'noshow disambiguation'", ""),
    record("www", "homepages/1", WEI, "", '<note type="disambiguation">many</note>'),
    record("person", "homepages/1", WEI, 'publtype="disambiguation"', ""),
]


@pytest.mark.parametrize("page", DISAMBIGUATION_PAGES, ids=["type", "types", "note", "person"])
def test_a_disambiguation_page_links_nobody_but_counts_in_a_team(run, write, page):
    papers = [
        record("article", "j/1", ["Wei Wang", "Ann"]),
        record("article", "j/2", ["Bob", "W. Wang", "Wei Wang 0001"], 'publtype="informal"'),
        record("article", "j/3", ["Wei Wang", "Ann", "Wei Wang", "Cy", "Bob"]),
        record("article", "j/4", ["Ann", "Di"], 'publtype="informal withdrawn"'),
        record("www", "homepages/2", ["Cy"], "", '<note type="award">disambiguation</note>'),
    ]
    graph = sparklink.ingest(write("".join([*papers, page]), "dblp.xml"))
    links = [("Ann", "Bob", 0.25), ("Ann", "Cy", 0.25), ("Bob", "Cy", 0.25)]
    assert links_of(run, graph) == [*links, ("Bob", "Wei Wang 0001", 0.5)]
    counts = sparklink.stats(graph)
    assert (counts["nodes"], counts["papers"], counts["aliases"]) == (4, 3, 0)
    assert (graph.metadata.disambiguation_pages, graph.metadata.withdrawn_papers) == (1, 1)
    again = sparklink.ingest(graph.tables["papers"].local)
    assert links_of(run, again) == links_of(run, graph)


PERSON_PAGE = """<dblpperson name="Ada One" pid="1/1">
<person key="homepages/1/1"><author pid="1/1">A. One</author><author pid="1/1">Ada One</author>
<note type="affiliation">Somewhere</note></person>
<homonyms><h>
<person key="homepages/1/2"><author pid="1/2">A. One 0002</author></person></h></homonyms>
<r><article key="j/1"><author pid="1/1">Ada One</author>
<author pid="2/2">B. Two</author></article></r>
<r><article key="j/2"><author pid="2/2">Bob Two</author>
<author pid="1/1">A. One</author></article></r>
<coauthors><co><na pid="2/2">Bob Two</na></co></coauthors>
</dblpperson>
"""


def test_a_persons_page_ties_names_by_its_record_and_by_pid(run, write):
    graph = sparklink.ingest(write(PERSON_PAGE, "ada.xml"))
    assert links_of(run, graph) == [("A. One", "Bob Two", 1)] * 2
    assert graph.metadata.aliases == 2


BAD_YEAR = "".join(
    [
        "<dblp>\n",
        record("article", "j/1", "AB"),
        record("article", "j/2", "BC", fields='<year>" "</year>').replace(" key", "\nkey"),
        "</dblp>\n",
    ]
)


def test_a_bad_year_stops_with_its_record_and_line(write):
    with pytest.raises(InputError, match=r"d\.xml, row 3: record j/2 has the year.*skip_bad_rows"):
        sparklink.stats(write(BAD_YEAR, "d.xml"))


def test_a_bad_year_can_be_skipped(write, tmp_path):
    graph = sparklink.ingest(write(BAD_YEAR, "d.xml"), out=tmp_path / "g", skip_bad_rows=True)
    counts = sparklink.stats(graph)
    assert (counts["nodes"], counts["links"], counts["skipped_rows"]) == (2, 1, 1)
    assert "j/2" in (tmp_path / "g.bad-rows.csv").read_text()


def test_overlapping_dumps_give_each_paper_once_as_the_last_has_it(run, write):
    rng, latest, files = random.Random(0), {}, []
    for number in range(3):
        papers = {
            f"j/{key}": (rng.sample("ABCDEFG", 3), rng.choice(["", "", 'publtype="withdrawn"']))
            for key in rng.sample(range(20), 12)
        }
        latest |= papers
        records = [record("article", key, *paper) for key, paper in papers.items()]
        without_key = "<article><author>X</author><author>Y</author></article>"
        files.append(write("".join([*records, without_key]), f"{number}.xml"))
    graph = sparklink.ingest(files)
    teams = [sorted(team) for team, withdrawn in latest.values() if not withdrawn]
    expected = Counter((*pair, 0.5) for team in teams for pair in combinations(team, 2))
    assert Counter(links_of(run, graph)) == expected + Counter({("X", "Y", 1): 3})
    assert graph.metadata.withdrawn_papers == len(latest) - len(teams)
