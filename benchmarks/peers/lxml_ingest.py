"""DBLP with lxml: `python -m benchmarks.peers.lxml_ingest DUMP OUT` writes sparklink's tables."""

import sys
from collections.abc import Iterator
from html.entities import name2codepoint
from itertools import combinations
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from lxml import etree

TAGS = (
    "article",
    "inproceedings",
    "proceedings",
    "book",
    "incollection",
    "phdthesis",
    "mastersthesis",
    "www",
)
Record = tuple[str, str, int | None, str | None, str | None, list[str]]


class Entities(etree.Resolver):
    def resolve(self, url: str, public_id: str, context: Any) -> Any:
        names = (name for name, code in name2codepoint.items() if 127 < code < 256)
        declared = "".join(f'<!ENTITY {name} "&#{name2codepoint[name]};">' for name in names)
        return self.resolve_string(declared, context)


def records(dump: Path) -> Iterator[Record]:
    parser = etree.iterparse(str(dump), tag=TAGS, load_dtd=True, resolve_entities=True)
    parser.resolvers.add(Entities())
    for _, record in parser:
        authors, year, venue, title = [], None, None, None
        for field in record.iterchildren("author", "title", "year", "journal", "booktitle"):
            tag = field.tag
            if tag == "author":
                authors.append(field.text)
            elif tag == "title":
                title = "".join(field.itertext()) if len(field) else field.text
            elif tag == "year":
                year = int(field.text)
            else:
                venue = field.text
        yield record.get("key"), record.tag, year, venue, title, authors
        record.clear()
        while record.getprevious() is not None:
            del record.getparent()[0]


def ingest(dump: Path, out: Path) -> None:
    papers, main_name = [], {}
    for record in records(dump):
        if record[1] == "www":
            main_name.update(dict.fromkeys(record[5][1:], record[5][0]))
        elif record[5]:
            papers.append(record)
    src, dst, weight, time, vertices = [], [], [], [], set()
    for _, _, year, _, _, authors in papers:
        authors[:] = dict.fromkeys(main_name.get(name, name) for name in authors)
        vertices.update(authors)
        for one, other in combinations(authors, 2):
            src.append(one)
            dst.append(other)
            weight.append(1 / (len(authors) - 1))
            time.append(year)
    out.mkdir(parents=True, exist_ok=True)
    names = ["key", "type", "year", "venue", "title", "authors"]
    columns = [[paper[i] for paper in papers] for i in range(len(names))]
    pq.write_table(pa.table(columns, names), out / "papers.parquet")
    edges = pa.table({"src": src, "dst": dst, "weight": weight, "time": time})
    pq.write_table(edges, out / "edges.parquet")
    pq.write_table(pa.table({"id": list(vertices)}), out / "vertices.parquet")


if __name__ == "__main__":
    ingest(*map(Path, sys.argv[1:]))
