"""Damaged input gives a result or a clear error. SPARKLINK_FUZZ multiplies the cases."""

import json
import os
import random
from zipfile import ZipFile

import pytest

import sparklink
from sparklink import InputError
from sparklink.engine.run import Run, read_input_split
from sparklink.io.readers.dblp_records import parse_records
from sparklink.io.readers.excel import sheet_as_csv
from sparklink.io.readers.json_lines import parse_json_lines
from sparklink.io.readers.tweets import parse_tweets
from tests.io.test_dblp import DISAMBIGUATION_PAGES, DUMP, PERSON_PAGE
from tests.io.test_excel import LINKS, SHEET, workbook
from tests.io.test_tweets import FORMS

EFFORT = int(os.environ.get("SPARKLINK_FUZZ", 1))
SPLINTERS = [
    *b"< > </ /> <!-- --> <![CDATA[ ]]> & &#0; &#xD800; &#99999999999;".split(),
    *b"\" ' , ; # - . = 1e999".split(),
    *b"<author> </author> <year> </year> <www </article> #EDGES #ACTORS nan -1 layerID".split(),
    *b'<note </note> <person pid="1" publtype="withdrawn" { } [ ] : null true \\ud83d \\'.split(),
    *(b"\0", b"\xff", b"\xc3", b"\n", b"\r", b"\t", b" ", b"9" * 30, "²".encode(), b"utf-16"),
]
MPX = """#TYPE
multiplex
#LAYERS
work,UNDIRECTED
#ACTOR ATTRIBUTES
age,NUMERIC
#EDGE ATTRIBUTES
work,weight,NUMERIC
#ACTORS
ann,30
bob,41
#EDGES
ann,bob,work,2
bob,cy,lunch
"""
FILE_SETS = {
    "dblp.xml": {"dblp.xml": DUMP},
    "a.mpx": {"a.mpx": MPX},
    "a_multiplex.edges": {
        "a_multiplex.edges": "1 1 2 1\n1 2 3 2\n2 1 3 1\n",
        "a_layers.txt": "layerID layerLabel\n1 RT\n2 MT\n",
        "a_nodes.txt": "nodeID nodeLabel age\n1 ann 30\n2 bob 41\n3 cy 9\n",
    },
    "a-activity.txt": {"a-activity.txt": "1 2 1455000000 RT\n2 3 1455000060 MT\n"},
}


def damaged(text, rng):
    data = bytearray(text.encode())
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, span = rng.randrange(len(data) + 1), rng.choice([0, 0, 1, 4, 30, 1000])
        copied = data[rng.randrange(len(data) + 1) :][: rng.randrange(60)]
        data[at : at + span] = rng.choice([b"", copied, *rng.sample(SPLINTERS, 2)])
    return bytes(data)


def test_the_dblp_scanner_gives_the_same_outcome_however_it_is_split(tmp_path):
    rng, path, results = random.Random(0), tmp_path / "dblp.xml", set()

    dumps = [DUMP, DUMP, PERSON_PAGE + "".join(DISAMBIGUATION_PAGES)]
    noted = ("alias_groups", "disambiguation_pages", "bad")

    def parsed(*bounds):
        try:
            pieces = [read_input_split(path, slice(*own), 1 << 20) for own in bounds]
            tables, notes = zip(*(parse_records(piece, "utf-8") for piece in pieces), strict=True)
        except InputError:
            return None
        papers = [row for table in tables for row in table.to_pylist()]
        lists = [[item for note in notes for item in getattr(note, name)] for name in noted]
        return papers, lists, {pair for note in notes for pair in note.names_by_id}

    for _ in range(1500 * EFFORT):
        if size := path.write_bytes(damaged(rng.choice(dumps), rng)):
            middle = rng.randrange(size)
            whole, halves = parsed((0, size)), parsed((0, middle), (middle, size))
            assert halves is None or whole == halves, path.read_bytes()
            results.add(whole is None)
    assert results == {True, False}


@pytest.mark.parametrize("name", FILE_SETS)
def test_a_damaged_file_gives_counts_or_a_message_that_names_it(write, tmp_path, name):
    rng, files, results = random.Random(0), FILE_SETS[name], set()
    for _ in range(25 * EFFORT):
        victim = rng.choice(sorted(files))
        contents = files | {victim: damaged(files[victim], rng)}
        for file, content in contents.items():
            write(content, file)
        try:
            counts = sparklink.stats(tmp_path / name)
            assert counts["links"] <= counts["rows"], contents
            results.add("counts")
        except InputError as error:
            assert any(file in str(error) for file in files), (error, contents)
            results.add("message")
        except Exception as error:
            pytest.fail(f"{error!r} from {contents}")
    assert results == {"counts", "message"}


def test_json_lines_agree_with_pythons_parser_on_each_line(tmp_path):
    rng, path, results = random.Random(0), tmp_path / "a.jsonl", set()
    line = '{"id": "u%d", "to": {"id": 7, "tags": [1, {"a": null}]}, "w": 1.5, "ok": true}\n'
    for _ in range(150 * EFFORT):
        content = (line % 0).encode() + damaged("".join(line % n for n in range(4)), rng)
        path.write_bytes(content + (line % 9).encode() * 2)
        ids, bad_count = [], 0
        for text in filter(bytes.strip, path.read_bytes().splitlines()):
            try:
                ids.append(json.loads(text.strip().decode(), strict=False).get("id"))
            except (ValueError, AttributeError):
                bad_count += 1
        with Run(None) as run:
            table, bad = parse_json_lines(run, "a", path, rng.choice([200, 9999]))
            found = run.collect(table)["id"].to_pylist()
        assert (len(found), len(bad)) == (len(ids), bad_count), content
        assert all(a == b for a, b in zip(found, ids, strict=True) if isinstance(b, str)), content
        results.add(bool(bad))
    assert results == {True, False}


def test_damaged_tweets_give_links_and_bad_rows_or_a_message(tmp_path):
    rng, path, results = random.Random(0), tmp_path / "t.jsonl", set()

    def with_other_values(value):
        if rng.random() < 0.01:
            return rng.choice(
                [None, True, 1.5, -1, 10**30, "", "x", "\ud83d", [], [[]], {"id": {}}]
            )
        if isinstance(value, dict):
            return {key: with_other_values(item) for key, item in value.items()}
        return list(map(with_other_values, value)) if isinstance(value, list) else value

    for _ in range(150 * EFFORT):
        text = rng.choice(list(FORMS.values()))
        if text.startswith("{") and rng.random() < 0.7:
            objects = map(json.loads, text.strip().splitlines())
            path.write_text("\n".join(json.dumps(with_other_values(value)) for value in objects))
        else:
            path.write_bytes(b" " + damaged(text, rng))
        with Run(None) as run:
            try:
                table, bad = parse_tweets(run, "t", path)
            except InputError:
                results.add("message")
                continue
            assert not any(column.null_count for column in run.collect(table).columns)
        results.add("bad rows" if bad else "links")
    assert results == {"links", "bad rows", "message"}


def test_a_damaged_workbook_gives_rows_or_a_message(tmp_path):
    rng, path, results = random.Random(0), tmp_path / "damaged.xlsx", set()
    with ZipFile(workbook(tmp_path, {"Edges": [*LINKS, [1, 2.5]], "Other": LINKS})) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    for _ in range(150 * EFFORT):
        victim = rng.choice([SHEET, rng.choice(sorted(parts))])
        with ZipFile(path, "w") as book:
            for name, text in parts.items():
                book.writestr(name, damaged(text, rng) if name == victim else text)
        content = bytearray(path.read_bytes())
        content[-rng.randrange(1, 800)] ^= rng.choice([0, 0, 0, 1, 128])  # in the zip's directory
        path.write_bytes(content)
        try:
            sheet_as_csv(path, tmp_path / "sheet.csv")
            results.add("rows")
        except InputError:
            results.add("message")
    assert results == {"rows", "message"}
