"""The tweets in one JSON object of Twitter's API v1.1 or v2, and the users that each links to.

A retweet links to the author of the original and to nobody else, since its mentions are copies. Any
other tweet links to each user that it mentions, the user it replies to, and the author it quotes.
Tweets that an object only embeds, such as the original of a retweet, give no links of their own.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from enum import Enum, auto
from functools import lru_cache, partial
from typing import Any, NamedTuple

from sparklink.io.readers.json_text import JsonObject

RETWEET, MENTION, REPLY = "RT", "MT", "RE"
# A stream sends objects with these keys between its tweets. A page without results has only `meta`.
NOTICES = frozenset(
    {
        "delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning",
        "friends", "friends_str", "event", "info", "errors", "meta",
    }
)  # fmt: skip
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
V1_TIME = re.compile(rf"\w{{3}} ({'|'.join(MONTHS)}) (\d\d) ([\d:]{{8}}) ([+-]\d{{4}}) (\d{{4}})")
# Since November 2010, an id's bits from the 22nd up are the milliseconds after this moment.
SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
SNOWFLAKE_IDS = range(10**14, 2**63)
AT_NAME = re.compile(r"(?<!\w)@\w", re.ASCII)


class Tweet(NamedTuple):
    """A tweet's links. `time` is in epoch seconds, and each target is a layer and a user's id."""

    id: str
    author: str
    time: int
    targets: list[tuple[str, str]]


class BadTweet(Exception):
    """An object gives no sure links. The message is the cause of a bad row."""


class Finding(Enum):
    """Something that is no fault in one tweet, but may show that a collection lacks a field."""

    REFERENCES = auto()
    RETWEET_BY_TEXT_ALONE = auto()
    NO_ENTITIES = auto()
    MENTION_WITHOUT_ID = auto()
    QUOTE_WITHOUT_AUTHOR = auto()


class _Includes(NamedTuple):
    """What a v2 response adds about the tweets and users that its own tweets refer to."""

    author_by_tweet: dict[str | None, str | None]
    user_by_name: dict[str, str | None]


NO_INCLUDES = _Includes({}, {})
# These arise where a field has another type than the API gives it.
SHAPE_ERRORS = (AttributeError, TypeError)
WRONG_SHAPE = "its fields are not those of a tweet"


def tweets_in(value: JsonObject, findings: Counter[Finding]) -> Iterator[Tweet | BadTweet]:
    """Yield each tweet of a line's object, or why it is bad, and count what `Finding` lists."""
    try:
        tweets, read = _unwrapped(value, findings)
    except BadTweet as error:
        yield error
        return
    for tweet in tweets:
        try:
            yield read(tweet)
        except BadTweet as error:
            yield error
        except SHAPE_ERRORS:
            yield BadTweet(WRONG_SHAPE)


def _unwrapped(
    value: JsonObject, findings: Counter[Finding]
) -> tuple[list[JsonObject], Callable[[JsonObject], Tweet]]:
    """Return the tweets of a line's object, and the function that reads their version."""
    read_v1 = partial(_read_v1, findings)
    if value.get("user"):
        return [value], read_v1
    if data := value.get("data"):
        read_v2 = partial(_read_v2, findings, _read_includes(value.get("includes") or {}))
        return data if isinstance(data, list) else [data], read_v2
    for key in ("statuses", "results"):  # These are the pages of v1.1's searches.
        if isinstance(value.get(key), list):
            return value[key], read_v1
    if "id_str" in value:
        return [value], read_v1
    if "id" in value:
        return [value], partial(_read_v2, findings, NO_INCLUDES)
    if NOTICES.isdisjoint(value):
        raise BadTweet("it is neither a tweet nor a notice of Twitter's")
    return [], read_v1


def _read_v1(findings: Counter[Finding], tweet: JsonObject) -> Tweet:
    tweet_id = _required(_id(tweet), "id_str")
    author = _required(_id(tweet.get("user")), "user.id_str")
    time = _time(tweet, tweet_id)
    if original := tweet.get("retweeted_status"):
        retweeted = _required(_id(original.get("user")), "retweeted_status.user.id_str")
        return Tweet(tweet_id, author, time, [(RETWEET, retweeted)])
    # A stream cuts a long tweet's own entities off at 140 characters.
    entities = (tweet.get("extended_tweet") or {}).get("entities") or tweet.get("entities")
    _count_missing_entities(findings, tweet, entities)
    mentioned = [_id(mention) for mention in (entities or {}).get("user_mentions") or ()]
    quoted = _id((tweet.get("quoted_status") or {}).get("user"))
    if tweet.get("quoted_status_id_str") and not quoted:
        findings[Finding.QUOTE_WITHOUT_AUTHOR] += 1
    replied_to = _id(tweet, "in_reply_to_user_id")
    return Tweet(tweet_id, author, time, _targets(quoted, mentioned, replied_to))


def _read_includes(includes: JsonObject) -> _Includes:
    try:
        return _Includes(
            {_id(tweet): _id(tweet, "author_id") for tweet in includes.get("tweets") or ()},
            {_username(user): _id(user) for user in includes.get("users") or ()},
        )
    except SHAPE_ERRORS:
        raise BadTweet(WRONG_SHAPE) from None


def _read_v2(findings: Counter[Finding], includes: _Includes, tweet: JsonObject) -> Tweet:
    tweet_id = _required(_id(tweet), "id")
    author = _required(_v2_author(tweet), "author_id")
    time = _time(tweet, tweet_id)
    # twarc's flattened form has the fields of a referenced tweet in the reference itself.
    referenced = {
        reference.get("type"): _v2_author(reference) or includes.author_by_tweet.get(_id(reference))
        for reference in tweet.get("referenced_tweets") or ()
    }
    entities = tweet.get("entities")
    mentions = (entities or {}).get("mentions") or []
    if referenced:
        findings[Finding.REFERENCES] += 1
    elif (tweet.get("text") or "").startswith("RT @"):
        findings[Finding.RETWEET_BY_TEXT_ALONE] += 1
    if "retweeted" in referenced:
        retweeted = referenced["retweeted"] or _author_in_retweet_text(mentions, includes)
        fields = "includes.tweets or entities.mentions, which name whom it retweets"
        return Tweet(tweet_id, author, time, [(RETWEET, _required(retweeted, fields))])
    _count_missing_entities(findings, tweet, entities)
    # `note_tweet` has the whole of a tweet that is over 280 characters long.
    long_entities = (tweet.get("note_tweet") or {}).get("entities") or {}
    mentions = [*mentions, *(long_entities.get("mentions") or ())]
    mentioned = [_mentioned_user(mention, includes) for mention in mentions]
    findings[Finding.MENTION_WITHOUT_ID] += mentioned.count(None)
    if "quoted" in referenced and not referenced["quoted"]:
        findings[Finding.QUOTE_WITHOUT_AUTHOR] += 1
    replied_to = _id(tweet, "in_reply_to_user_id") or referenced.get("replied_to")
    if "replied_to" in referenced:
        _required(replied_to, "in_reply_to_user_id")
    return Tweet(tweet_id, author, time, _targets(referenced.get("quoted"), mentioned, replied_to))


def _v2_author(tweet: JsonObject) -> str | None:
    return _id(tweet, "author_id") or _id(tweet.get("author"))


def _author_in_retweet_text(mentions: list[JsonObject], includes: _Includes) -> str | None:
    """Return the user of a retweet's opening "RT @name", unless that mention is left out."""
    opening = [mention for mention in mentions if mention.get("start", 0) <= len("RT ")]
    return _mentioned_user(opening[0], includes) if opening else None


def _mentioned_user(mention: JsonObject, includes: _Includes) -> str | None:
    """Return the id of a mention's user. Older v2 responses give a mention only a name."""
    return _id(mention) or includes.user_by_name.get(_username(mention))


def _username(user: JsonObject) -> str:
    return str(user.get("username") or "").lower()


def _count_missing_entities(findings: Counter[Finding], tweet: JsonObject, entities: Any) -> None:
    if entities is None and AT_NAME.search(tweet.get("text") or tweet.get("full_text") or ""):
        findings[Finding.NO_ENTITIES] += 1


def _targets(
    quoted: str | None, mentioned: list[str | None], replied_to: str | None
) -> list[tuple[str, str]]:
    """Return the distinct layers and users that a tweet links to, if it is not a retweet."""
    targets = [(RETWEET, quoted), *((MENTION, user) for user in mentioned), (REPLY, replied_to)]
    return [(layer, user) for layer, user in dict.fromkeys(targets) if user]


def _id(owner: JsonObject | None, key: str = "id") -> str | None:
    """Return an id as text, from `key`_str if there is one, or None if the id is absent."""
    value = owner and (owner.get(key + "_str") or owner.get(key))
    if not value or value in (-1, "-1"):  # -1 is the id of an account that no longer exists.
        return None
    if type(value) is int or (type(value) is str and value.isprintable()):
        return str(value)
    raise BadTweet(f"its {key} {value!r:.40} is not an exact id")


def _required(value: str | None, field: str) -> str:
    if not value:
        raise BadTweet(f"the tweet lacks {field}")
    return value


def _time(tweet: JsonObject, tweet_id: str) -> int:
    """Return when the tweet was sent, in epoch seconds, from `created_at` or else from its id."""
    created_at = tweet.get("created_at")
    if isinstance(created_at, str):
        return _parse_time(created_at)
    if re.fullmatch("[0-9]{1,19}", tweet_id) and int(tweet_id) in SNOWFLAKE_IDS:
        return ((int(tweet_id) >> 22) + SNOWFLAKE_EPOCH_MS) // 1000
    raise BadTweet("the tweet lacks created_at as text")


@lru_cache(maxsize=1024)
def _parse_time(text: str) -> int:
    """Return the epoch seconds of v2's ISO time or of v1.1's "Wed Oct 10 20:19:24 +0000 2018"."""
    iso = text
    if parts := V1_TIME.fullmatch(text):  # `strptime` reads months in the language of the locale.
        month, day, clock, zone, year = parts.groups()
        iso = f"{year}-{MONTHS.index(month) + 1:02}-{day}T{clock}{zone}"
    try:
        moment = datetime.fromisoformat(iso)
    except ValueError:
        raise BadTweet(f"its created_at {text[:40]!r} is not a time") from None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
