import json
from datetime import UTC, datetime

import pytest

import sparklink
from sparklink import InputError
from sparklink.io.readers.tweets import parse_tweets

SENT = datetime(2018, 10, 10, 20, 19, 24, tzinfo=UTC)
AUTHOR = 725300176525598721
# Tweet 1 mentions two users, 2 retweets it, 3 replies to it, and 4 quotes it with a mention.
LINKS = [
    ("1", AUTHOR, "MT", 11),
    ("1", AUTHOR, "MT", 12),
    ("2", 13, "RT", AUTHOR),
    ("3", 11, "MT", AUTHOR),
    ("3", 11, "RE", AUTHOR),
    ("4", 14, "RT", AUTHOR),
    ("4", 14, "MT", 12),
]


def v1(number, author, mentions=(), **more):
    def ids(value):
        return {"id": value, "id_str": str(value)}

    entities = {"user_mentions": [ids(user) for user in mentions]}
    created_at = "Wed Oct 10 22:19:24 +0200 2018"
    return (
        ids(number) | {"created_at": created_at, "user": ids(author), "entities": entities} | more
    )


def v2(number, author, mentions=(), text="Hello", **references):
    tweet = {"id": str(number), "author_id": str(author), "text": text}
    tweet["created_at"] = "2018-10-10T20:19:24.000Z"
    if mentions:
        users = [
            {"start": 3 + 9 * n, "username": f"u{m}", "id": str(m)} for n, m in enumerate(mentions)
        ]
        tweet["entities"] = {"mentions": users}
    if references:
        tweet["referenced_tweets"] = [{"type": k, "id": str(v)} for k, v in references.items()]
    return tweet


def without(value, *keys):
    if isinstance(value, dict):
        return {key: without(item, *keys) for key, item in value.items() if key not in keys}
    return [without(item, *keys) for item in value] if isinstance(value, list) else value


def as_lines(objects):
    return "".join(f"{json.dumps(value)}\r\n" for value in objects)


def flattened(tweet):
    references = [FIRST | reference for reference in tweet.get("referenced_tweets", [])]
    return tweet | {"author": {"id": tweet["author_id"]}, "referenced_tweets": references}


def with_names_only(tweet):
    return tweet | {"entities": without(tweet["entities"], "id")}


ORIGINAL = v1(1, AUTHOR, [11, 12, 11, -1])
V1 = [
    ORIGINAL,
    v1(2, 13, [AUTHOR, 11, 12], retweeted_status=ORIGINAL),
    v1(3, 11, [AUTHOR], in_reply_to_user_id=AUTHOR, in_reply_to_user_id_str=str(AUTHOR)),
    v1(4, 14, [12], quoted_status=ORIGINAL),
]
FIRST = v2(1, AUTHOR, [11, 12])
V2 = [
    FIRST,
    v2(2, 13, [AUTHOR, 11, 12], "RT @someone: Hello", retweeted=1),
    v2(3, 11, [AUTHOR], replied_to=1),
    v2(4, 14, [12], quoted=1),
]
USERS = [{"id": str(user), "username": f"U{user}"} for user in (AUTHOR, 11, 12)]
INCLUDES = {"tweets": [FIRST], "users": USERS}
NOTICES = [{"delete": {"status": {"id_str": "0"}}}, {"limit": {"track": 5}}]
FORMS = {
    "v1": as_lines([NOTICES[0], *V1, NOTICES[1]]) + "\r\n",
    "v1 with numbers": as_lines(without(V1, "id_str", "in_reply_to_user_id_str")),
    "v1 extended": as_lines([v1(1, AUTHOR, [11], extended_tweet=ORIGINAL), *V1[1:]]),
    "v1 search": as_lines([{"statuses": V1, "search_metadata": {}}]),
    "v1 array": json.dumps(V1, indent=1),
    "v1 repeated": as_lines([V1[0], *V1, *V1[::-1]]),
    "v2 stream": as_lines({"data": tweet, "includes": INCLUDES} for tweet in V2),
    "v2 pages": as_lines([{"data": V2, "includes": INCLUDES}, {"meta": {"result_count": 0}}]),
    "v2 overlapping pages": as_lines({"data": V2[:n], "includes": INCLUDES} for n in (2, 4)),
    "v2 old mentions": as_lines([{"data": list(map(with_names_only, V2)), "includes": INCLUDES}]),
    "v2 flattened": as_lines(map(flattened, V2)),
    "both versions": as_lines([*V1[:3], *map(flattened, V2[1:])]),
}


@pytest.fixture
def parse(run, write):
    run.input_rows = 1  # Threads parse a small input, and start sooner than Spark's tasks.

    def parse(content, split_bytes=1 << 20):
        text = content if isinstance(content, str) else as_lines(content)
        table, bad = parse_tweets(run, "t.jsonl", write(text, "t.jsonl"), split_bytes)
        return run.collect(table).to_pylist(), bad

    return parse


def ends(rows):
    return [(row["layer"], int(row["dst"])) for row in rows]


@pytest.mark.parametrize("split_bytes", [150, 1 << 20])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_events(parse, form, split_bytes):
    expected = [
        {"src": str(a), "dst": str(b), "time": SENT, "layer": layer, "event": f"{n}:{layer}:{b}"}
        for n, a, layer, b in LINKS
    ]
    assert parse(FORMS[form], split_bytes) == (expected, [])


def test_without_includes_a_retweet_is_of_its_opening_mention(parse, caplog):
    rows, bad = parse([V2[1], V2[2] | {"in_reply_to_user_id": "9"}, V2[3]])
    assert (ends(rows), bad) == ([("RT", AUTHOR), ("MT", AUTHOR), ("RE", 9), ("MT", 12)], [])
    assert "1 quotes are of a tweet whose author is not in the file" in caplog.text


def test_a_long_tweet_has_the_mentions_of_its_note(parse):
    assert ends(parse([v2(1, 9, [11]) | {"note_tweet": FIRST}])[0]) == [("MT", 11), ("MT", 12)]


def test_an_id_gives_the_time_that_a_tweet_lacks(parse):
    [row], _ = parse([without(v2(1050118621198921728, 9, [11]), "created_at")])
    assert row["time"] == SENT


LATER_MENTION = {"entities": {"mentions": [{"start": 20, "id": "11"}]}}


@pytest.mark.parametrize(
    ("tweet", "cause"),
    [
        (without(FIRST, "author_id"), "lacks author_id"),
        (without(FIRST, "created_at"), "lacks created_at"),
        (without(V2[1], "entities"), "lacks includes.tweets or entities.mentions"),
        (V2[1] | LATER_MENTION, "lacks includes.tweets or entities.mentions"),
        (V2[2], "lacks in_reply_to_user_id"),
        (ORIGINAL | {"user": {"id": 7.253001765255987e17}}, "not an exact id"),
        (ORIGINAL | {"created_at": "yesterday"}, "not a time"),
        (ORIGINAL | {"entities": "none"}, "not those of a tweet"),
        ({"src": 1, "dst": 2}, "neither a tweet nor a notice"),
    ],
)
def test_a_tweet_without_sure_links_is_a_bad_row(parse, tweet, cause):
    rows, [bad] = parse([V1[1], tweet])
    assert (ends(rows), bad.row) == ([("RT", AUTHOR)], 2)
    assert cause in bad.cause


def test_a_cut_off_line_is_a_bad_row(parse):
    rows, [bad] = parse(as_lines(V1[:2])[:-40])
    assert (len(rows), bad.row, bad.cause) == (2, 2, "it is not valid JSON")


@pytest.mark.parametrize(
    ("tweets", "field"),
    [
        (without(V2, "referenced_tweets"), "referenced_tweets"),
        ([v2(1, 9, text="Hello @ana")], "entities"),
        ([with_names_only(FIRST)], "includes.users"),
    ],
)
def test_a_collection_that_lacks_a_field_is_refused_by_its_name(parse, tweets, field):
    with pytest.raises(InputError, match=field):
        parse(tweets)


def test_a_page_may_be_megabytes_long(parse):
    page = {"data": [v2(n, 9, [11], "x" * 5000) for n in range(1, 501)]}
    assert len(parse([page, v2(501, 9, [11])])[0]) == 501


def test_sparks_tasks_drop_repeats_across_their_ranges(run, write):
    table, _ = parse_tweets(run, "t", write(FORMS["v1 repeated"], "t.jsonl"), split_bytes=3000)
    assert (len(run.files(table)) > 1, run.count(table)) == (True, len(LINKS))


def test_overlapping_collections_append_exactly(run, write, tmp_path):
    sparklink.ingest(write(as_lines(V1[:3]), "monday.json"), out=tmp_path / "graph")
    tuesday = write(as_lines([{"data": V2[1:], "includes": INCLUDES}]), "tuesday.json")
    graph = sparklink.ingest(tuesday, out=tmp_path / "graph", append=True)
    edges = run.collect(graph.tables["edges"], ["src", "layer", "dst", "time"]).to_pylist()
    expected = [(str(a), layer, str(b), SENT.timestamp()) for _, a, layer, b in LINKS]
    assert sorted(tuple(edge.values()) for edge in edges) == sorted(expected)
    assert graph.metadata.directed
