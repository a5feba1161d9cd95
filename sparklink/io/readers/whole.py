"""Reading the formats that cannot be split, and so are read whole on the driver."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import pyarrow as pa

from sparklink.errors import EmptyInput, InputError
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.adjacency_list import read_adjacency_list
from sparklink.io.readers.adjacency_matrix import read_adjacency_matrix
from sparklink.io.readers.excel import sheet_as_csv
from sparklink.io.readers.formats import ZIP
from sparklink.io.readers.gexf import read_gexf
from sparklink.io.readers.gml import read_gml
from sparklink.io.readers.graphml import read_graphml
from sparklink.io.readers.matrix_market import read_matrix_market
from sparklink.io.readers.node_link import read_node_link
from sparklink.io.readers.pajek import read_pajek
from sparklink.io.readers.parsed import ParsedGraph
from sparklink.io.readers.property_graph import PropertyGraph, to_parsed

MEGABYTE = 1_000_000
HEAD_BYTES = 1024
XML_FORMATS = ("graphml", "gexf")  # These declare their own encoding.
TABLE_FORMATS = ("adjacency", "matrix")  # These may be a sheet of a workbook.
# The parsers report damage as their own errors, and a value of the wrong kind as Python's.
DAMAGE = (
    ParseError, ExpatError, csv.Error, pa.ArrowException,
    ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError,
)  # fmt: skip


class WholeFormat(NamedTuple):
    """A format that is read whole. Its size limit keeps the reader within a few GB of memory."""

    title: str
    read: Callable[[Path, ReadOptions], PropertyGraph]
    max_megabytes: int


WHOLE_FORMATS = {
    "graphml": WholeFormat("GraphML", read_graphml, 500),
    "gexf": WholeFormat("GEXF", read_gexf, 500),
    "gml": WholeFormat("GML", read_gml, 150),
    "node-link": WholeFormat("node-link JSON", read_node_link, 200),
    "pajek": WholeFormat("Pajek", read_pajek, 100),
    "mtx": WholeFormat("Matrix Market", read_matrix_market, 750),
    "adjacency": WholeFormat("an adjacency list", read_adjacency_list, 150),
    "matrix": WholeFormat("an adjacency matrix", read_adjacency_matrix, 250),
}


def read_whole(format: str, path: Path, options: ReadOptions) -> ParsedGraph:
    """Return the graph in a local, unpacked file of one of WHOLE_FORMATS.

    Text other than XML must be UTF-8.
    """
    title, read, max_megabytes = WHOLE_FORMATS[format]
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise EmptyInput("It is empty.")
    if (size := path.stat().st_size) > max_megabytes * MEGABYTE:
        raise InputError(
            f"It has {size / MEGABYTE:,.0f} MB, and {title} is read whole, up to {max_megabytes} "
            "MB. Give its links as CSV or Parquet, which have no limit."
        )
    if format in TABLE_FORMATS and re.match(ZIP, head):
        with TemporaryDirectory() as folder:
            sheet_as_csv(path, Path(folder, "sheet.csv"), options.sheet)
            return read_whole(format, Path(folder, "sheet.csv"), options)
    if format not in XML_FORMATS and b"\0" in head:
        raise InputError(
            "It has zero bytes, so it is not UTF-8 text. If it is UTF-16, read it with "
            "`encoding='utf-16'`."
        )
    try:
        return to_parsed(format, read(path, options), options)
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(
            "It is not UTF-8 text. Name its encoding, as in `encoding='cp1252'` for a file from "
            "Windows."
        ) from None
    except DAMAGE as error:
        cause = str(error).partition("; use `")[0]  # NumPy adds advice about its own options.
        raise InputError(f"It cannot be read as {title}: {cause:.300}") from error
