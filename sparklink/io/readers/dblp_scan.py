"""A kernel that finds DBLP's records and their few needed fields in raw bytes.

It is no general XML parser: it visits each `<`, and passes over every tag that it does not know. A
tag's number is its position in RECORD_TYPES + FIELDS, so those up to PERSON open a record and the
later ones a field. A *span* is a range of bytes, such as a field's text or an attribute's value.
"""

import numpy as np

from sparklink.engine.jit import Array, njit, njit_inline, njit_no_alloc, prefetch

RECORD_TYPES = (
    "article", "inproceedings", "proceedings", "book", "incollection",
    "phdthesis", "mastersthesis", "data", "www", "person",
)  # fmt: skip
FIELDS = ("author", "title", "year", "journal", "booktitle", "school", "note")
_NAMES = RECORD_TYPES + FIELDS
# The types of record from WWW on are not papers.
WWW, PERSON = RECORD_TYPES.index("www"), RECORD_TYPES.index("person")
AUTHOR, TITLE, YEAR, JOURNAL, BOOKTITLE, SCHOOL, NOTE = range(len(RECORD_TYPES), len(_NAMES))
# These tag spans of attributes: a record's `publtype` or a note's `type`, and an author's `pid`.
LABEL, PERSON_ID = len(_NAMES), len(_NAMES) + 1
UNKNOWN = -1
SPANS_AHEAD = 8  # Spans lie far apart, so their bytes are fetched before they are needed.
# These are the statuses that `scan_records` returns.
FINE, CUT_OFF, MISNESTED, OPEN_COMMENT = range(4)
LESS, GREATER, SLASH, BANG, DASH, SPACE, EQUALS, QUOTE, APOSTROPHE = b"<>/!- =\"'"
KEY_NAME, PUBLTYPE_NAME, TYPE_NAME, PID_NAME = (
    np.array(list(name), np.uint8) for name in (b"key", b"publtype", b"type", b"pid")
)

TAG_TEXT = np.array([list(name.encode().ljust(16, b"\0")) for name in _NAMES], np.uint8)
# The first two letters and the length single out each tag, so a lookup compares one candidate.
# A letter's lowest five bits are its place in the alphabet.
TAG_BY_SHAPE = np.full((32, 32, 16), UNKNOWN, np.int8)
for _tag, _name in enumerate(_NAMES):
    TAG_BY_SHAPE[ord(_name[0]) & 31, ord(_name[1]) & 31, len(_name)] = _tag


@njit_inline
def _tag_at(data: Array, at: int) -> tuple[int, int]:
    """Return the number of the tag whose name starts at `at`, or UNKNOWN, and the name's end."""
    end = at
    while end < len(data) and data[end] > SPACE and data[end] != GREATER and data[end] != SLASH:
        end += 1
    if not 2 < end - at < 16:
        return UNKNOWN, end
    tag = TAG_BY_SHAPE[data[at] & 31, data[at + 1] & 31, end - at]
    if tag != UNKNOWN:
        for i in range(end - at):
            if data[at + i] != TAG_TEXT[tag, i]:
                return UNKNOWN, end
    return tag, end


@njit_inline
def _opens_comment(data: Array, at: int) -> bool:
    return at + 3 < len(data) and data[at + 1] == BANG and data[at + 2] == DASH


@njit_no_alloc
def _after_comment(data: Array, at: int) -> int:
    """Return the position after the comment that opens at `at`, or -1 if it never ends."""
    for i in range(at + 6, len(data)):
        if data[i] == GREATER and data[i - 1] == DASH and data[i - 2] == DASH:
            return i + 1
    return -1


@njit_inline
def _is_named(data: Array, quote: int, name: Array) -> bool:
    """Return whether the attribute whose value opens at `quote` has that name."""
    stop = quote
    while stop > 0 and (data[stop - 1] <= SPACE or data[stop - 1] == EQUALS):
        stop -= 1
    start = stop - len(name)
    if start < 1 or data[start - 1] > SPACE:
        return False
    matched = 0
    while matched < len(name) and data[start + matched] == name[matched]:
        matched += 1
    return matched == len(name)


@njit_inline
def _read_attributes(data: Array, at: int, tag: int) -> tuple[int, int, int, int, int]:
    """Return the position of the tag's `>`, and the spans of two of its attributes.

    The first is `key`. The second is `publtype` in a record, `type` in a note and `pid` in an
    author. An attribute that is absent has an empty span.
    """
    key_start = key_stop = other_start = other_stop = at
    while at < len(data) and data[at] != GREATER:
        if data[at] == QUOTE or data[at] == APOSTROPHE:
            opening = at
            at += 1
            while at < len(data) and data[at] != data[opening]:
                at += 1
            if _is_named(data, opening, KEY_NAME):
                key_start, key_stop = opening + 1, at
            elif (
                (tag <= PERSON and _is_named(data, opening, PUBLTYPE_NAME))
                or (tag == NOTE and _is_named(data, opening, TYPE_NAME))
                or (tag == AUTHOR and _is_named(data, opening, PID_NAME))
            ):
                other_start, other_stop = opening + 1, at
        at += 1
    return at, key_start, key_stop, other_start, other_stop


@njit_no_alloc
def scan_records(
    data: Array, marks: Array, start: int, stop: int, spans: Array
) -> tuple[int, int, int]:
    """Fill `spans` with (tag, start, stop) for the records that open from `start` to `stop`.

    `marks` are the positions of every `<`. A record gives its type with its key, then its fields.
    A LABEL follows the record's first span, and a PERSON_ID comes just before its author's.
    Returns the number of spans, a status, and the position that the status is about.
    """
    count, resume = 0, 0
    record, record_at, field, field_at = UNKNOWN, 0, UNKNOWN, 0
    for at in marks:
        if at < resume:
            continue
        if at >= stop and record == UNKNOWN:
            break
        if _opens_comment(data, at):
            resume = _after_comment(data, at)
            if resume < 0:
                return count, OPEN_COMMENT, at
            continue
        if at < start:
            continue
        closing = at + 1 < len(data) and data[at + 1] == SLASH
        if closing and field == UNKNOWN and at + 2 < len(data) and data[at + 2] == ord("c"):
            continue  # </cite> and </crossref> are a third of all tags.
        tag, name_end = _tag_at(data, at + 1 + closing)
        if name_end == len(data):
            is_root = closing and name_end - at == len("</dblp")
            return count, FINE if is_root and record == UNKNOWN else CUT_OFF, at
        if tag == UNKNOWN or (record == UNKNOWN and (closing or tag > PERSON)):
            continue
        if tag == NOTE and (closing or record < WWW):
            continue  # Only the type of a person's note is needed.
        if closing:
            if tag == field and at >= field_at:  # An opening tag may have lost its `>`.
                spans[count, 0], spans[count, 1], spans[count, 2] = field, field_at, at
                count, field = count + 1, UNKNOWN
            elif tag == record and field == UNKNOWN:
                record = UNKNOWN
            else:
                return count, MISNESTED, record_at
            continue
        tag_end, key_start, key_stop, other_start, other_stop = _read_attributes(
            data, name_end, tag
        )
        if tag_end >= len(data):
            return count, CUT_OFF, at
        if data[tag_end - 1] == SLASH and tag != NOTE:
            continue
        if field != UNKNOWN or (tag <= PERSON and record != UNKNOWN):
            return count, MISNESTED, record_at
        if tag <= PERSON:
            record, record_at = tag, at
            spans[count, 0], spans[count, 1], spans[count, 2] = tag, key_start, key_stop
            count += 1
        elif tag != NOTE:
            field, field_at = tag, tag_end + 1
        if other_stop > other_start:
            kind = PERSON_ID if tag == AUTHOR else LABEL
            spans[count, 0], spans[count, 1], spans[count, 2] = kind, other_start, other_stop
            count += 1
    return count, FINE if record == UNKNOWN else CUT_OFF, record_at


@njit
def gather_text(data: Array, starts: Array, stops: Array) -> tuple[Array, Array, Array]:
    """Return the spans as Arrow offsets and bytes, and which of them need more than copying.

    Those hold an entity, a tag, a byte that is not printable ASCII, or a space to be trimmed.
    """
    offsets = np.zeros(len(starts) + 1, np.int32)
    offsets[1:] = np.cumsum(stops - starts)
    text = np.empty(offsets[-1], np.uint8)
    special = np.zeros(len(starts), np.bool_)
    for i in range(len(starts)):
        prefetch(data, starts[min(i + SPANS_AHEAD, len(starts) - 1)])
        source, target = data[starts[i] : stops[i]], text[offsets[i] : offsets[i + 1]]
        odd, previous = False, np.uint8(SPACE)
        for j in range(len(source)):
            byte = target[j] = source[j]
            odd |= (byte < SPACE) | (byte > 126) | (byte == ord("&")) | (byte == LESS)
            odd |= (byte == SPACE) & (previous == SPACE)
            previous = byte
        special[i] = odd or (len(source) > 0 and previous == SPACE)
    return offsets, text, special
