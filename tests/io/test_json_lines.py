import json
import random

import pyarrow as pa
import pytest

import sparklink
from sparklink import InputError
from sparklink.errors import EmptyInput
from sparklink.io.readers import json_lines, json_text
from sparklink.io.readers.bad_rows import LINE
from sparklink.io.readers.json_lines import parse_json_lines

LONG_ID = 725300176525598721


def as_lines(records):
    return "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)


@pytest.fixture
def parse(run, write):
    run.input_rows = 1  # Threads parse a small input, and start sooner than Spark's tasks.

    def parse(content, split_bytes=1 << 20):
        table, bad = parse_json_lines(run, "a.jsonl", write(content, "a.jsonl"), split_bytes)
        return run.collect(table), bad

    return parse


@pytest.fixture
def short_head(monkeypatch):
    """The head is the first line, and a block a few lines, so a small file takes every path."""
    monkeypatch.setattr(json_lines, "HEAD_BYTES", 1)
    monkeypatch.setattr(json_lines, "BLOCK_BYTES", 64)


def test_keys_become_columns_and_each_row_has_its_offset(parse):
    first = '{"user": {"id": 1, "geo": null}, "to": "é", "tags": ["x"], "ok": true}\n'
    second = '{"to": "b", "user": {"geo": {"lat": 1.5}, "id": 2}, "tags": []}\n'
    table, bad = parse(f"{first}\n{second}")
    assert not bad
    assert table.to_pydict() == {
        "user.id": [1, 2],
        "to": ["é", "b"],
        "tags": [[], []],
        "ok": ["true", None],
        "user.geo.lat": [None, 1.5],
        LINE: [0, len(first.encode()) + 1],
    }


@pytest.mark.parametrize("split_bytes", [30, 1 << 20])
@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        ("1", LONG_ID, [1, LONG_ID]),
        ('"007"', '"7"', ["007", "7"]),
        (LONG_ID, '"007"', [str(LONG_ID), "007"]),
        ('"ana"', LONG_ID, ["ana", str(LONG_ID)]),
        ('"2024-01-31"', '"2024-01-31 10:00:00"', ["2024-01-31", "2024-01-31 10:00:00"]),
        ("1", "2.5", [1.0, 2.5]),
        ("2.50", LONG_ID, ["2.50", str(LONG_ID)]),
        (LONG_ID, "2.50", [str(LONG_ID), "2.50"]),
        ("1", 2**64, ["1", str(2**64)]),
        ("null", "7", [None, 7]),
        ("true", "7", ["true", "7"]),
        ("1.5", "NaN", [1.5, None]),
        ("1", '{"a": 2}', [1, None]),
        ('"a"', r'"cut \ud83d"', ["a", r"cut \ud83d"]),
    ],
)
def test_a_value_beyond_the_head_is_kept_exactly(
    parse, short_head, first, last, expected, split_bytes
):
    table, bad = parse(f'{{"id": {first}}}\n' * 20 + f'{{"id": {last}}}\n', split_bytes)
    assert not bad
    assert table["id"].combine_chunks() == pa.array(expected[:1] * 20 + expected[1:])


@pytest.mark.parametrize(
    "line",
    [
        b'{"a": 1',
        b'{"a": 1}{"a": 2}',
        b"null",
        b"[1]",
        b'{"a": "\xff"}',
        b'{"b": tru}',
        b"[" * 9999,
    ],
    ids=lambda line: repr(line[:20]),
)
def test_a_malformed_line_is_a_bad_row(parse, line):
    table, bad = parse(b'{"a": 1}\r\n\r\n' + line + b'\r\n{"a": 3}')
    assert table["a"].to_pylist() == [1, 3]
    assert [(row.file, row.row) for row in bad] == [("a.jsonl", 3)]


def test_two_objects_on_a_line_do_not_hide_one_over_two_lines(parse):
    table, bad = parse('{"a": 1}\n{"a": 2}{"a": 3}\n{"a":\n4}\n')
    assert (table["a"].to_pylist(), [row.row for row in bad]) == ([1], [2, 3, 4])


RECORDS = [{"src": "é]", "dst": LONG_ID}, {"src": "b,\n{", "dst": 2}, {"src": "c", "dst": 3}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, ensure_ascii=False, separators=(",", ":")),
        "\ufeff" + json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        "\ufeff" + as_lines(RECORDS[:1]) + "\ufeff" + as_lines(RECORDS[1:]),
        as_lines(RECORDS).replace("\n", "\r"),
    ],
    ids=["array", "indented array", "indented objects", "joined files", "returns"],
)
def test_every_layout_gives_the_same_rows(parse, content):
    table, bad = parse(content, 25)
    assert (table.drop_columns(LINE).to_pylist(), bad) == (RECORDS, [])
    assert all(
        content.encode()[at:].lstrip(b"\xef\xbb\xbf")[:1] == b"{" for at in table[LINE].to_pylist()
    )


def test_a_bad_item_of_an_array_has_its_line(parse):
    assert [row.row for row in parse('[\n{\n"a": 1\n},\n5\n]')[1]] == [5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"a": 1}, {"a": 2}', "cut off"),
        ('[{"a": 1},\n{"a": ', "cut off.*line 2"),
        ("[[1, 2], [2, 3]]", "must be an object"),
        ('{"data": [{"a": 1}]}', "one JSON object"),
        ('{"a.b": 1, "a": {"b": 2}}', "'a.b'"),
        (as_lines({f"user{n}": n} for n in range(1001)), "1,000 different keys"),
        ('{"a": "' + "x" * (1 << 20) + '"}', "limit of 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_other_json_is_refused_with_its_cause(parse, content, message):
    with pytest.raises(InputError, match=message):
        parse(content)


@pytest.mark.parametrize("content", ["[]", "\n\n", "\ufeff", "{}"])
def test_a_file_without_values_is_empty(parse, content):
    with pytest.raises(EmptyInput):
        parse(content)


def test_only_an_array_has_a_size_limit(parse, monkeypatch):
    monkeypatch.setattr(json_text, "MAX_WHOLE_BYTES", 20)
    assert len(parse(as_lines(RECORDS))[0]) == 3
    with pytest.raises(InputError, match="read whole, up to"):
        parse(json.dumps(RECORDS))


def test_any_split_size_gives_each_line_once(parse, short_head):
    rng = random.Random(0)
    records = [{"a": n, "b": {"c": "x" * rng.randrange(40)}} for n in range(60)]
    for split_bytes in (17, 100, 999):
        table = parse(as_lines(records), split_bytes)[0].drop_columns(LINE)
        assert table.to_pylist() == [{"a": r["a"], "b.c": r["b"]["c"]} for r in records]


def test_a_graph_keeps_its_ids_and_names_a_bad_line(run, write, tmp_path):
    links = [
        {"from": {"id": LONG_ID}, "to": {"id": "007"}, "time": "2024-01-31"},
        {"from": {"id": LONG_ID + 1}, "to": {"id": 7}, "time": "2024-02-01"},
    ]
    path = write(
        as_lines([links[0], {"from": {"id": 1}, "time": "2024-02-01"}, links[1]]), "a.json"
    )
    with pytest.raises(InputError, match=r"a\.json, row 2: the dst is missing"):
        sparklink.stats(path)
    graph = sparklink.ingest(path, out=tmp_path / "graph", skip_bad_rows=True)
    edges = run.collect(graph.tables["edges"], ["src", "dst"]).to_pydict()
    assert edges == {"src": [str(LONG_ID), str(LONG_ID + 1)], "dst": ["007", "7"]}


@pytest.mark.parametrize("keys", [("from", "to", "subject"), ("user", "friends", "city")])
def test_a_list_does_not_leave_two_other_keys_as_the_ends(write, keys):
    rows = [("ana", ["bo", "cy"], "Rome"), ("bo", ["ana"], "Oslo")]
    path = write(as_lines(dict(zip(keys, row, strict=True)) for row in rows), "a.jsonl")
    with pytest.raises(InputError, match=r"holds list|unclear which columns"):
        sparklink.stats(path)
