"""Reading a file of raw tweets as links between users, in parallel byte ranges.

`tweet_objects.py` finds the tweets on a line, and whom each retweets, mentions and replies to. This
module makes rows of those, and drops the later copies of a tweet that is in the file twice.
"""

import json
from collections import Counter
from pathlib import Path

import pyarrow as pa

from sparklink.engine.progress import log
from sparklink.engine.run import InputSplit, Output, Run
from sparklink.engine.storage_path import StoragePath
from sparklink.errors import InputError
from sparklink.io.readers.bad_rows import BadRow
from sparklink.io.readers.json_text import bad_line, objects_on, one_object_a_line, own_raw_lines
from sparklink.io.readers.lines import BadLine, numbered
from sparklink.io.readers.repeated_records import KEY, POSITION, without_repeats
from sparklink.io.readers.tweet_objects import BadTweet, Finding, tweets_in

LONGEST_PAGE = 16 << 20  # A line may be a whole response, of up to 500 tweets and their includes.
SPLIT_BYTES = 32 << 20
LINKS = pa.schema(
    {
        "src": pa.string(),
        "dst": pa.string(),
        "time": pa.timestamp("us", "UTC"),
        "layer": pa.string(),
        "event": pa.string(),
    }
)
# The key is the tweet's id. Its position is its line's byte offset plus its place on that line.
KEYED_LINKS = LINKS.append(pa.field(KEY, pa.string())).append(pa.field(POSITION, pa.int64()))


def parse_tweets(
    run: Run, name: str, path: Path, split_bytes: int = SPLIT_BYTES
) -> tuple[StoragePath, list[BadRow]]:
    """Return a scratch table of the tweets' links, and the bad rows. Messages call the file `name`.

    The table has the columns of LINKS. An `event` is the tweet's id, the layer and the target.
    """
    lines_path = one_object_a_line(run, path)
    ranges = run.blocks(lines_path.stat().st_size, max(split_bytes // 3, 1), split_bytes)
    keyed, notes = run.scan(_parse_split, lines_path, ranges, LONGEST_PAGE, KEYED_LINKS)
    counts, findings, bad = zip(*notes, strict=True)
    _check_findings(name, sum(findings, Counter()), has_links=any(counts))
    links, repeats = without_repeats(run, keyed, LINKS)
    if repeats:
        log.info("%s has %s repeats of tweets, which count once.", name, f"{repeats:,}")
    return links, numbered(name, path, [line for lines in bad for line in lines])


def _parse_split(split: InputSplit) -> Output:
    """Return the links of the split's tweets. The note has their count, findings and bad lines."""
    rows = []
    findings: Counter[Finding] = Counter()
    bad: list[BadLine] = []
    decoder = json.JSONDecoder(strict=False)
    for offset, line, value in objects_on(*own_raw_lines(split, LONGEST_PAGE), decoder, bad):
        for position, tweet in enumerate(tweets_in(value, findings), offset):
            if isinstance(tweet, BadTweet):
                bad.append(bad_line(offset, str(tweet), line))
                continue
            microseconds = tweet.time * 10**6
            for layer, target in tweet.targets:
                event = f"{tweet.id}:{layer}:{target}"
                rows.append((tweet.author, target, microseconds, layer, event, tweet.id, position))
    links = pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(KEYED_LINKS)))
    return pa.table(links), (len(rows), findings, bad)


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
