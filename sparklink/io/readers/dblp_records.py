"""One byte range of DBLP XML as a table of papers, and what its other records say of names.

A person's record is a `www` or `person` record whose key starts with `homepages/`, and its authors
are that person's names. If it is a *disambiguation page*, its names stand for many people whom DBLP
has not yet told apart. `dblp_scan.py` finds where the records and their fields lie, and this module
gathers those spans into columns.
"""

import html
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparklink.engine.jit import Array
from sparklink.engine.run import InputSplit
from sparklink.errors import InputError
from sparklink.io.readers import dblp_scan as scan
from sparklink.io.readers.lines import BadLine
from sparklink.io.readers.repeated_records import KEY, POSITION

# A task reads this far around its range. DBLP's largest records are under 200 KB.
LONGEST_RECORD = 2 << 20
# A paper with more authors is refused. Its number of co-author pairs is quadratic in them.
MAX_AUTHORS = 10_000
EXCERPT_BYTES = 90  # how much of a record a message shows
MARKUP = re.compile(r"<!\[CDATA\[(.*?)]]>|<!--.*?-->|<[^>]*>", re.DOTALL)
# These are papers as the input has them, with the authors named as on each paper.
SIGNED_PAPERS = pa.schema(
    {
        KEY: pa.string(),
        "type": pa.string(),
        "year": pa.int32(),
        "venue": pa.string(),
        "title": pa.string(),
        "authors": pa.list_(pa.string()),
        "withdrawn": pa.bool_(),
        POSITION: pa.int64(),
    }
)
COMPLAINTS = {
    scan.CUT_OFF: "The dump is cut off inside a record, or the record is over 2 MB long",
    scan.MISNESTED: "A record's tags do not nest, as if it were cut off",
    scan.OPEN_COMMENT: "A comment never ends, or is over 2 MB long",
}


class RecordNote(NamedTuple):
    """What the records of a range hold beside the rows of their papers."""

    paper_count: int
    alias_groups: list[list[str]]  # each person's names, if there are several
    disambiguation_pages: list[list[str]]  # each page's names
    names_by_id: list[tuple[str, str]]  # the pid and name of authors, which a person's page gives
    bad: list[BadLine]


def parse_records(split: InputSplit, encoding: str) -> tuple[pa.Table, RecordNote]:
    """Return the papers of the records that open in the split's own range, and a note of the rest.

    A paper's POSITION is the byte offset of its key. One with an unreadable year is a bad row.
    """
    records = _Records(split, encoding)
    is_paper = (records.type < scan.WWW) & (records.team > 0)
    papers, bad = _papers(records, is_paper)
    is_ambiguous = records.labeled("disambiguation")
    alias_groups = _names_of_people(records, (records.team > 1) & ~is_ambiguous)
    pages = _names_of_people(records, (records.team > 0) & is_ambiguous)
    return papers, RecordNote(len(papers), alias_groups, pages, records.names_by_id(), bad)


class _Records:
    """The records of a split. An argument `wanted` is a mask over them, and `spans` picks spans.

    Attributes:
        type: Each record's position in RECORD_TYPES.
        team: Each record's number of authors.
    """

    def __init__(self, split: InputSplit, encoding: str) -> None:
        self._split = split
        self._encoding = encoding
        self._data = np.frombuffer(split.data, np.uint8)
        self._marks = np.flatnonzero(self._data == scan.LESS)
        spans = np.empty((len(self._marks) + 2, 3), np.int32)
        count, status, at = scan.scan_records(
            self._data, self._marks, split.start, split.stop, spans
        )
        if status != scan.FINE:
            offset = split.offset + at
            raise InputError(f"{COMPLAINTS[status]}: at byte {offset:,}, {self._excerpt(at)!r}.")
        self._tag, self._starts, self._stops = np.ascontiguousarray(spans[:count].T)
        # A record's first span covers its key, and its other spans follow.
        is_head = self._tag <= scan.PERSON
        self._heads = np.flatnonzero(is_head)
        self._record = np.cumsum(is_head) - 1
        self._is_author = (self._tag == scan.AUTHOR) & (self._stops > self._starts)
        self.type = self._tag[self._heads]
        self.team = np.bincount(self._record[self._is_author], minlength=len(self._heads))

    def keys(self, wanted: Array) -> pa.Array:
        return self._text(self._heads[wanted])

    def key_offsets(self, wanted: Array) -> Array:
        """Return where in the file each wanted record's key is, or would be."""
        return self._starts[self._heads[wanted]].astype(np.int64) + self._split.offset

    def bad_line(self, key_offset: int, cause: str) -> BadLine:
        """Return the record with its key at that offset as a bad row, from its opening tag on."""
        at = self._marks[np.searchsorted(self._marks, key_offset - self._split.offset) - 1]
        return BadLine(self._split.offset + int(at), cause, self._excerpt(at))

    def _excerpt(self, at: int) -> str:
        return self._data[at : at + EXCERPT_BYTES].tobytes().decode(self._encoding, "replace")

    def authors(self, wanted: Array) -> pa.ListArray:
        offsets = np.concatenate([[0], np.cumsum(self.team[wanted])]).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, self._text(self._is_author & wanted[self._record]))

    def first(self, wanted: Array, *fields: int) -> pa.Array:
        """Return each wanted record's first field of the earliest listed kind that it has."""
        position = np.full(len(self._heads), -1)
        for field in reversed(fields):
            found = np.flatnonzero(self._tag == field)[::-1]
            position[self._record[found]] = found
        present = position[wanted] >= 0
        values = self._text(position[wanted][present])
        return values.take(pa.array(np.cumsum(present) - 1, mask=~present))

    def labeled(self, word: str) -> Array:
        """Return which records have the word in their `publtype`, or in the `type` of a note."""
        labels = np.flatnonzero(self._tag == scan.LABEL)
        matches = pc.match_substring_regex(self._text(labels), f"(^| ){word}( |$)")
        has_word = np.zeros(len(self._heads), bool)
        has_word[self._record[labels[matches.to_numpy(zero_copy_only=False)]]] = True
        return has_word

    def names_by_id(self) -> list[tuple[str, str]]:
        """Return the distinct pairs of a `pid` and the name of an author who has it."""
        ids = np.flatnonzero((self._tag[:-1] == scan.PERSON_ID) & self._is_author[1:])
        pairs = zip(self._text(ids).to_pylist(), self._text(ids + 1).to_pylist(), strict=True)
        return list(dict.fromkeys(pairs))

    def _text(self, spans: Array) -> pa.Array:
        return _decode(self._data, self._starts[spans], self._stops[spans], self._encoding)


def _papers(records: _Records, wanted: Array) -> tuple[pa.Table, list[BadLine]]:
    """Return the wanted records as SIGNED_PAPERS, apart from the bad ones."""
    keys = records.keys(wanted)
    if records.team[wanted].max(initial=0) > MAX_AUTHORS:
        key = keys[int(records.team[wanted].argmax())]
        raise InputError(f"Record {key} has more authors than the limit of {MAX_AUTHORS:,}.")
    year = records.first(wanted, scan.YEAR)
    is_readable = pc.match_substring_regex(year, r"^[12]\d{3}$").fill_null(True)
    is_withdrawn = records.labeled("withdrawn")[wanted]
    offsets = records.key_offsets(wanted)
    columns = [
        keys,
        pa.array(scan.RECORD_TYPES).take(records.type[wanted]),
        pc.if_else(is_readable, year, None).cast(pa.int32()),
        records.first(wanted, scan.JOURNAL, scan.BOOKTITLE, scan.SCHOOL),
        records.first(wanted, scan.TITLE),
        records.authors(wanted),
        is_withdrawn,
        offsets,
    ]
    papers = pa.table(columns, schema=SIGNED_PAPERS)
    is_bad = ~(is_readable.to_numpy(zero_copy_only=False) | is_withdrawn)
    bad = []
    for row in np.flatnonzero(is_bad):
        cause = f"record {keys[row]} has the year {year[row].as_py()!r}"
        bad.append(records.bad_line(offsets[row], cause))
    return papers.filter(~is_bad) if bad else papers, bad


def _names_of_people(records: _Records, wanted: Array) -> list[list[str]]:
    """Return the names on each wanted record that is a person's."""
    wanted = wanted & (records.type >= scan.WWW)
    is_person = pc.starts_with(records.keys(wanted), "homepages/")
    return list(records.authors(wanted).filter(is_person).to_pylist())


def _decode(data: Array, starts: Array, stops: Array, encoding: str) -> pa.Array:
    """Return the spans as text. Only those that are not plain ASCII are decoded in Python."""
    offsets, content, special = scan.gather_text(data, starts, stops)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    raw = pa.Array.from_buffers(pa.binary(), len(starts), buffers)
    if not special.any():
        return raw.cast(pa.string())
    distinct = raw.filter(special).dictionary_encode()
    try:
        texts = [_plain(value.decode(encoding)) for value in distinct.dictionary.to_pylist()]
    except UnicodeDecodeError as error:
        raise InputError(f"{error.object[:80]!r} is not {encoding}, as it declares.") from None
    decoded = pa.array(texts, pa.binary()).take(distinct.indices)
    return pc.replace_with_mask(raw, special, decoded).cast(pa.string())


def _plain(markup: str) -> str:
    """Return the text without tags, entities or repeated spaces.

    DBLP's entities are HTML's, so its DTD is never needed.
    """
    if "<" in markup:
        markup = MARKUP.sub(lambda found: html.escape(found[1] or ""), markup)
    return " ".join(html.unescape(markup).split())
