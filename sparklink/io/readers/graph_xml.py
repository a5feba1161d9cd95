"""Parsing the XML of GraphML and GEXF as a stream, without opening anything but the file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, XMLParser, iterparse
from xml.parsers import expat

from sparklink.errors import InputError

NUMERIC_TYPES = {"int", "integer", "long", "short", "byte", "float", "double", "bigdecimal"}
BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
UNDECLARED_ENTITY = rb"&(?!(amp|lt|gt|quot|apos);)\w+;"


class Key(NamedTuple):
    """The declaration of an attribute."""

    name: str
    type: str

    def node_value(self, text: str) -> str | float | bool | None:
        """Return a node's value in the declared type. A number that cannot be read is missing."""
        if self.type == "boolean":
            return BOOLEANS.get(text.strip().lower())
        if self.type not in NUMERIC_TYPES:
            return text
        try:
            return int(text) if text.strip().isdecimal() else float(text)
        except ValueError:
            return None


def elements(path: Path, root: str, encoding: str | None) -> Iterator[tuple[str, Element]]:
    """Yield "start" and "end" with each element, whose tag has lost its namespace.

    An element has its children only at its end. Nodes and edges are emptied after that.
    """
    _check_doctype(path, encoding)
    with path.open("rb") as file:
        events = iterparse(file, ("start", "end"), XMLParser(encoding=encoding))
        for position, (event, element) in enumerate(events):
            if event == "start":
                element.tag = element.tag.rpartition("}")[2]
            if position == 0 and element.tag != root:
                raise InputError(f"Its root element is <{element.tag}>, not <{root}>.")
            yield event, element
            if event == "end" and element.tag in ("node", "edge"):
                element.clear()


def _check_doctype(path: Path, encoding: str | None) -> None:
    """Refuse a DOCTYPE with declarations, whose entities could name files or grow without bound."""

    def check(name: str, system_id: str | None, public_id: str | None, has_subset: bool) -> None:
        if has_subset:
            raise InputError(
                "Its DOCTYPE holds declarations, such as entities, which are not read. Write the "
                "entities out, and remove the DOCTYPE."
            )
        # The DTD is never opened, and the parser would drop its entities from ids without a word.
        if entity := re.search(UNDECLARED_ENTITY, path.read_bytes()):
            raise InputError(
                f"It uses the entity {entity[0].decode()}, but its DTD is not read. Write the "
                "character itself."
            )

    started = []
    parser = expat.ParserCreate(encoding)
    parser.StartDoctypeDeclHandler = check
    parser.StartElementHandler = lambda name, attributes: started.append(name)
    with path.open("rb") as file:
        while not started and (block := file.read(1 << 20)):
            parser.Parse(block)
