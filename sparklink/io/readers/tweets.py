"""Reading a file of raw tweets as links between users, in parallel byte ranges.

`tweet_objects.py` finds the tweets on a line, and whom each retweets, mentions and replies to. This
module makes rows of those, and drops the later copies of a tweet that is in the file twice.
"""

import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.engine.progress import log
from sparklink.engine.run import InputSplit, Output, Run
from sparklink.engine.shared import Shared
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.readers.bad_rows import BadRow
from sparklink.io.readers.json_text import bad_line, objects_on, one_object_a_line, own_raw_lines
from sparklink.io.readers.lines import BadLine, numbered
from sparklink.io.readers.tweet_objects import BadTweet, Finding, Tweet, tweets_in

LONGEST_PAGE = 16 << 20  # A line may be a whole response, of up to 500 tweets and their includes.
SPLIT_BYTES = 96 << 20
LINKS = pa.schema(
    {
        "src": pa.string(),
        "dst": pa.string(),
        "time": pa.timestamp("us", "UTC"),
        "layer": pa.string(),
        "event": pa.string(),
    }
)
# A tweet's position is its line's byte offset plus its place on the line, so no two share one.
POSITION = "position"
PLACED_LINKS = LINKS.append(pa.field(POSITION, pa.int64()))
PLACED_TWEETS = pa.schema({"id": pa.large_string(), POSITION: pa.int64()})


class _Note(NamedTuple):
    """What a task tells the driver. `tweets` has the columns of PLACED_TWEETS."""

    tweets: pa.Table
    findings: Counter[Finding]
    bad: list[BadLine]


def parse_tweets(
    run: Run, name: str, path: Path, split_bytes: int = SPLIT_BYTES
) -> tuple[StoragePath, list[BadRow]]:
    """Return a scratch table of the tweets' links, and the bad rows. Messages call the file `name`.

    The table has the columns of LINKS. An `event` is the tweet's id, the layer and the target.
    """
    lines_path = one_object_a_line(run, path)
    ranges = run.blocks(lines_path.stat().st_size, max(split_bytes // 3, 1), split_bytes)
    placed, notes = run.scan(_parse_split, lines_path, ranges, LONGEST_PAGE, PLACED_LINKS)
    tweets = pa.concat_tables(note.tweets for note in notes)
    _check_findings(name, sum((note.findings for note in notes), Counter()), len(tweets) > 0)
    repeats = _repeated_positions(tweets)
    if len(repeats):
        log.info("%s has %s repeats of tweets, which count once.", name, f"{len(repeats):,}")
    links = run.transform(partial(_without_repeats, run.share(repeats)), placed, LINKS)[0]
    return links, numbered(name, path, [line for note in notes for line in note.bad])


def _parse_split(split: InputSplit) -> Output:
    """Return the links of the tweets on the split's own lines, and a `_Note`."""
    tweets: dict[int, Tweet] = {}  # those that have links, by position
    findings: Counter[Finding] = Counter()
    bad: list[BadLine] = []
    decoder = json.JSONDecoder(strict=False)
    for offset, line, value in objects_on(*own_raw_lines(split, LONGEST_PAGE), decoder, bad):
        for position, tweet in enumerate(tweets_in(value, findings), offset):
            if isinstance(tweet, BadTweet):
                bad.append(bad_line(offset, str(tweet), line))
            elif tweet.targets:
                tweets[position] = tweet
    rows = [
        (tweet.author, dst, tweet.time * 10**6, layer, f"{tweet.id}:{layer}:{dst}", position)
        for position, tweet in tweets.items()
        for layer, dst in tweet.targets
    ]
    links = pa.Table.from_struct_array(pa.array(rows, pa.struct(PLACED_LINKS)))
    ids = [tweet.id for tweet in tweets.values()]
    return links, _Note(pa.table([ids, list(tweets)], schema=PLACED_TWEETS), findings, bad)


def _check_findings(name: str, findings: Counter[Finding], has_links: bool) -> None:
    """Refuse a collection whose missing fields would give wrong links, and report lesser gaps."""
    if findings[Finding.RETWEET_BY_TEXT_ALONE] and not findings[Finding.REFERENCES]:
        raise InputError(
            "Its tweets lack the field referenced_tweets, so retweets cannot be told from "
            "mentions. Collect them with the tweet fields author_id, created_at, entities, "
            "in_reply_to_user_id and referenced_tweets."
        )
    gaps = {
        Finding.NO_ENTITIES: "tweets with an @name lack the field entities",
        Finding.MENTION_WITHOUT_ID: "mentions have no id, and their user is not in includes.users",
        Finding.QUOTE_WITHOUT_AUTHOR: "quotes are of a tweet whose author is not in the file",
    }
    found = [f"{findings[kind]:,} {gap}" for kind, gap in gaps.items() if findings[kind]]
    if found and not has_links:
        raise InputError(f"Its tweets give no links: {'; '.join(found)}.")
    for gap in found:
        log.warning("In %s, %s. Those give no link.", name, gap)


def _repeated_positions(tweets: pa.Table) -> Array:
    """Return the positions of the tweets whose id also has an earlier position."""
    first = tweets.group_by("id").aggregate([(POSITION, "min")])[f"{POSITION}_min"]
    return np.setdiff1d(tweets[POSITION].to_numpy(), first.to_numpy(), assume_unique=True)


def _without_repeats(repeats: Shared[Array], links: pa.Table) -> Output:
    is_repeat = pc.is_in(links[POSITION], pa.array(repeats.get()))
    return links.filter(pc.invert(is_repeat)).drop_columns(POSITION), None
