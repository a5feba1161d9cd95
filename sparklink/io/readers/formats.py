"""Telling a file's format from its first bytes and its name.

Content decides before the name's ending. Text that shows no other format is a table. A format that
sparklink does not read is refused by its name, because many would pass for a table of wrong links.
"""

import codecs
import json
import re
from pathlib import PurePosixPath
from typing import NamedTuple

from sparklink.errors import InputError, check_choice

FORMATS = (
    "table", "parquet", "dblp", "graphml", "gml", "gexf", "pajek", "mtx", "adjacency", "matrix",
    "node-link", "xlsx", "jsonl", "tweets", "konect", "multiplex", "mpx",
)  # fmt: skip
SYNONYMS = {
    "table": ("csv", "tsv", "txt", "text", "edges", "edgelist", "edge-list", "ncol"),
    "pajek": ("net",),
    "mtx": ("mm", "matrixmarket", "matrix-market"),
    "adjacency": ("adjlist", "adjacency-list"),
    "matrix": ("adjacency-matrix",),
    "node-link": ("nodelink", "d3"),
    "xlsx": ("excel",),
    "jsonl": ("ndjson", "jsonlines", "json-lines"),
    "tweets": ("twitter",),
}

UNPACK = "Unpack it first."
RECOMPRESS = "Unpack it, or compress it as .gz, .bz2 or .zst."
EXPORT = "Export its links as CSV or Parquet."
CONVERT = "Convert it to GraphML or to a CSV table of links."
SAVE_SHEET = "Save it as .xlsx or CSV."
LOAD = "Load it in Python and pass the graph or table to sparklink, or export its links as CSV."


class Unread(NamedTuple):
    """A format that sparklink does not read, and what to do with such a file."""

    kind: str
    advice: str


ZIP = rb"PK\x03\x04"
# These patterns match from the first byte, and the first match decides. None matches plain text,
# which may well start with an id such as PAR1 or ORC1.
BINARY_SIGNATURES: dict[bytes, str | Unread] = {
    rb"PAR1[\x00\x15]": "parquet",
    ZIP + rb".*xl/workbook\.bin": Unread("a binary Excel workbook (.xlsb)", SAVE_SHEET),
    ZIP + rb"(.*PK\x03\x04)?.{26}xl/": "xlsx",
    ZIP + rb".{26}mimetype.*opendocument": Unread("an OpenDocument file (.ods)", SAVE_SHEET),
    ZIP + rb"(.*PK\x03\x04)?.{26}(word|ppt)/": Unread("a Word or PowerPoint file", EXPORT),
    ZIP + rb".{26}\w+\.npy": Unread("a NumPy or SciPy archive (.npz)", LOAD),
    ZIP + rb".{26}Project_xml": Unread("a Gephi project", "Export the graph as GEXF."),
    rb"PK(\x03\x04|\x05\x06)": Unread("a zip archive", UNPACK),
    rb".{257}ustar(\x00|  \x00)": Unread("a tar archive", UNPACK),
    rb"7z\xbc\xaf\x27\x1c": Unread("a 7z archive", UNPACK),
    rb"Rar!\x1a\x07": Unread("a RAR archive", UNPACK),
    rb"\xfd7zXZ\x00": Unread("compressed with xz", RECOMPRESS),
    rb"\x04\x22\x4d\x18": Unread("compressed with LZ4", RECOMPRESS),
    rb"\xff\x06\x00\x00sNaPpY|\x82SNAPPY": Unread("compressed with Snappy", RECOMPRESS),
    rb"\x1f\x9d": Unread("compressed with Unix compress (.Z)", RECOMPRESS),
    rb"\x1f\x8b": Unread("compressed with gzip", "Unpack it, or add .gz to its name."),
    rb"BZh\d1AY&SY": Unread("compressed with bzip2", "Unpack it, or add .bz2 to its name."),
    rb"\x28\xb5\x2f\xfd": Unread("compressed with Zstandard", "Add .zst to its name."),
    rb"\x80[\x02-\x05]": Unread("a Python pickle", LOAD),
    rb"\x93NUMPY": Unread("a NumPy array (.npy)", LOAD),
    rb"MATLAB \d\.\d MAT-file": Unread("a MATLAB file", LOAD),
    rb"\x89HDF\r\n": Unread("an HDF5 file", LOAD),
    rb"RD[ABX][23]\n[ABX]\n|X\n\x00\x00\x00": Unread("an R data file (RData or RDS)", EXPORT),
    rb"SQLite format 3\x00": Unread("an SQLite database", EXPORT),
    rb".{8}DUCK.\x00": Unread("a DuckDB database", EXPORT),
    rb"Obj\x01": Unread("an Avro file", "Read it with Spark, and pass the DataFrame."),
    rb"ORC[^\x00]{0,200}\x00": Unread("an ORC file", "Read it with Spark, and pass the DataFrame."),
    rb"(ARROW1|FEA1)\x00|\xff{4}": Unread("an Arrow IPC (Feather) file", LOAD),
    rb"\xd0\xcf\x11\xe0": Unread("an old (.xls) or encrypted Excel workbook", SAVE_SHEET),
    rb"<stata_dta>": Unread("a Stata file", EXPORT),
    rb"\$FL[23]@": Unread("an SPSS file", EXPORT),
    rb"\xe2\x9b\xbe gt": Unread("a graph-tool file (.gt)", CONVERT),
    rb"%PDF-\d": Unread("a PDF document", EXPORT),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": Unread("an image", "Give the graph's data instead."),
}

COMMENTS = r"(?:\s|[#%].*|//.*|/\*[\s\S]*?\*/)*+"
# These patterns match from the start of the text in any letter case, and the first match decides.
TEXT_SIGNATURES: dict[str, str | Unread] = {
    r"%+ *MatrixMarket": "mtx",
    r"% *(sym|asym|bip)\b(?!-)": "konect",
    r"(--.*\s*)*+# *TYPE\s+multi(plex|layer)": "mpx",
    COMMENTS + r"\*(network\b|vertices\s+\d|(arcs|edges)(list)?\s)": "pajek",
    COMMENTS + r'(\w+\s+("[^"]*"|[\d.]+)\s+)*+graph\s*\[': "gml",
    r"version https://git-lfs": Unread("a Git LFS pointer", "Fetch the data with git lfs pull."),
    r"/annex/objects/": Unread("a git-annex pointer", "Fetch the data with git annex get."),
    COMMENTS + r'(strict\s+)?(di)?graph\s*("[^"]*"|[\w.]+)?\s*\{(?![\'}])': Unread(
        "a Graphviz DOT file", CONVERT
    ),
    r"dl[\s,]+(n[rcm]?\s*=|n\s+\d+\s+format|format\s*=)": Unread("a UCINET DL file", CONVERT),
    r"(c\b.*\s*)*+p +[a-z]{2,} +\d+ +\d+\s": Unread("a DIMACS file", CONVERT),
    COMMENTS + r"LEDA\.GRAPH": Unread("a LEDA file", CONVERT),
    r'\(tlp\s+"': Unread("a Tulip file", CONVERT),
    r"\*(node|tie) +(data|properties)": Unread("a NetDraw VNA file", CONVERT),
    COMMENTS + r"\*nodes\b": Unread("a Network Workbench file", CONVERT),
    r"nodedef>": Unread("a GUESS GDF file", CONVERT),
    r"1 \D.*\n2 \D.*\n(\d.*\n)*+#\s*\n\d+ \d": Unread("a Trivial Graph Format (TGF) file", CONVERT),
    r">>(graph6|sparse6|digraph6)<<": Unread("a graph6 file", CONVERT),
    COMMENTS + r"(@?prefix +\S*: *<|@base +<|(<\S+>|_:\S+)\s+<\w+:\S+>\s.*\.\s*(\n|$))": Unread(
        "RDF", "Export its triples as CSV with the header src,layer,dst."
    ),
    COMMENTS + r"@relation\s": Unread("an ARFF file", EXPORT),
    COMMENTS + r"@(article|book|inproceedings|misc|string)\s*\{": Unread("a BibTeX file", EXPORT),
    r"(--.*\s*)*+(create +table|insert +into) ": Unread("an SQL dump", EXPORT),
    r"\{\\rtf": Unread("an RTF document", "Save it as plain text."),
}

WEB_PAGE = Unread("a web page (HTML)", "Download the raw file, not the page that shows it.")
XML_ROOTS: dict[str, str | Unread] = {
    "graphml": "graphml",
    "gexf": "gexf",
    "dblp": "dblp",
    "dblpperson": "dblp",
    "html": WEB_PAGE,
    "graph": Unread("an XGMML file", CONVERT),
    "gxl": Unread("a GXL file", CONVERT),
    "rdf": Unread("RDF", EXPORT),
    "svg": Unread("an image (SVG)", "Give the graph's data instead."),
    "workbook": Unread("an Excel 2003 XML workbook", SAVE_SHEET),
}
OTHER_XML = Unread("XML other than GraphML, GEXF or DBLP's", CONVERT)
# This matches the root element's name, or the same name in a DOCTYPE.
XML_ROOT = r"(?is)(?:\s|<\?.*?\?>|<!--.*?-->)*+<(?:!DOCTYPE\s+)?(?:[\w.-]+:)?([\w.-]+)[\s/>]"
DBLP_TYPES = "article|inproceedings|proceedings|book|incollection|phdthesis|mastersthesis|www"
DBLP_RECORD = rf"<({DBLP_TYPES})\s[^<>]*\b(key|mdate)\s*=|<(article|inproceedings)>\s*<author\b"

OTHER_JSON = Unread(
    "JSON that is neither a node-link graph nor a list of records",
    "Write one object for each link, with the keys src and dst.",
)
JSON_START = r'\{\s*("[^"\n]*"\s*:|\}\s*$|$)|\[\s*(\{\s*["}]|\[\s*["\d\]-]|\]?\s*$|"[^"\n]*"\s*,)'
NODE_LINK_KEY = r'"(nodes|vertices|edges)"\s*:\s*[\[{]|"links"\s*:\s*\[\s*[\[{]'
# A tweet matches both patterns of a pair. The pairs are for v1.1 and v2 of Twitter's API.
TWEET_KEYS = (
    (r'"user"\s*:\s*\{', r'"(retweeted_status|user_mentions|in_reply_to_user_id(_str)?|id_str)"'),
    (r'"author_id"\s*:', r'"(referenced_tweets|edit_history_tweet_ids|entities|text)"\s*:'),
    (r'"text"\s*:', r'"(referenced_tweets|edit_history_tweet_ids)"\s*:'),
)

# These endings decide for text that shows no signature.
ENDINGS: dict[str, str | Unread] = {
    ".adjlist": "adjacency",
    ".mpx": "mpx",
    ".gml": "gml",
    ".metis": Unread("a METIS file", CONVERT),
    ".lgl": Unread("an LGL file", CONVERT),
    ".tgf": Unread("a Trivial Graph Format (TGF) file", CONVERT),
    ".dl": Unread("a UCINET DL file", CONVERT),
    **dict.fromkeys((".g6", ".s6", ".d6"), Unread("a graph6 file", CONVERT)),
    **dict.fromkeys((".dot", ".gv"), Unread("a Graphviz DOT file", CONVERT)),
    **dict.fromkeys((".ttl", ".n3", ".nt", ".nq"), Unread("RDF", EXPORT)),
    **dict.fromkeys((".hb", ".rb", ".rua", ".rsa"), Unread("a Harwell-Boeing matrix", LOAD)),
    **dict.fromkeys((".pkl", ".pickle", ".gpickle"), Unread("a Python pickle", LOAD)),
    **dict.fromkeys((".yaml", ".yml"), Unread("a YAML file", EXPORT)),
    **dict.fromkeys((".html", ".htm"), WEB_PAGE),
    ".sql": Unread("an SQL dump", EXPORT),
}
# Plain text under one of these endings is more likely a failed download than a table.
NEVER_TABLES = (".parquet", ".xlsx", ".xml", ".graphml", ".gexf", ".json", ".jsonl", ".ndjson")
MULTIPLEX_NAME = r"(?i).*[_-]multiplex\.edges"


def check_format(name: str) -> str:
    """Return the one of FORMATS that a name or its synonym spells, in any letter case."""
    spelled = name.strip().lower().lstrip(".").replace("_", "-")
    for known, synonyms in SYNONYMS.items():
        if spelled in synonyms:
            return known
    return check_choice("format", spelled, FORMATS)


def detect_format(name: str, head: bytes) -> str:
    """Return the one of FORMATS that a file has, or refuse a format that is not read.

    Args:
        name: The file's name, which may end in .gz, .bz2 or .zst.
        head: The first 64 KB of the file, unpacked.
    """
    name = re.sub(r"(?i)\.(gz|bz2|zst)$", "", name)
    ending = PurePosixPath(name).suffix.lower()
    text = _decode(head).lstrip()
    found = (
        _binary_format(head, text, ending)
        or _text_format(text)
        or _xml_format(text, ending)
        or _json_format(text, ending)
        or _format_by_name(name, ending, text)
    )
    if isinstance(found, Unread):
        raise InputError(f"It is {found.kind}, which sparklink does not read. {found.advice}")
    return found


def _decode(head: bytes) -> str:
    """Return the head as text that is good enough to find signatures in, whatever its encoding."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return head.decode("utf-32", "replace")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return head.decode("utf-16", "replace")
    # Without a byte-order mark, UTF-16 shows as a zero byte beside each Latin letter.
    if re.match(rb"\x00?([\t-~]\x00){3}", head):
        head = head.replace(b"\0", b"")
    return re.sub(r"\r\n?", "\n", head.decode("utf-8-sig", "replace"))


def _binary_format(head: bytes, text: str, ending: str) -> str | Unread | None:
    """Return the format of a file that is not text, or None."""
    # A workbook's own parts may come after the head.
    if ending in (".xlsx", ".xlsm") and re.match(ZIP, head):
        return "xlsx"
    for signature, found in BINARY_SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return found
    is_binary = "\0" in text[:1024]
    if ending == ".parquet" and (is_binary or not head or head.startswith(b"PAR1")):
        return "parquet"  # Its reader reports the damage.
    return Unread("a binary file of an unknown format", EXPORT) if is_binary else None


def _text_format(text: str) -> str | Unread | None:
    """Return the format whose signature starts the text, or None."""
    for signature, found in TEXT_SIGNATURES.items():
        if re.match(signature, text, re.IGNORECASE):
            return found
    return None


def _xml_format(text: str, ending: str) -> str | Unread | None:
    """Return the format of XML or HTML, or None for other text, whose ids may look like tags."""
    if not text.startswith("<"):
        return None
    root = re.match(XML_ROOT, text)
    if root and root[1].lower() in XML_ROOTS:
        return XML_ROOTS[root[1].lower()]
    if re.search(DBLP_RECORD, text):
        return "dblp"
    is_markup = text.partition("\n")[0].rstrip().endswith(">") and re.search("</|/>", text)
    return OTHER_XML if is_markup or ending == ".xml" or text.startswith("<?xml") else None


def _json_format(text: str, ending: str) -> str | Unread | None:
    """Return the format of JSON, or None for other text, whose ids may be in brackets."""
    if not re.match(JSON_START, text):
        return None
    try:
        first, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):  # The first value may go on beyond the head.
        first, end = None, len(text)
    is_object = text.startswith("{")
    is_one_object = is_object and not text[end:].strip()
    if is_one_object and re.search(NODE_LINK_KEY, text):
        return "node-link"
    if any(all(re.search(key, text) for key in keys) for keys in TWEET_KEYS):
        return "tweets"
    if not is_object:
        return "jsonl" if re.match(r"\[\s*[{\]]", text) else OTHER_JSON
    is_flat = first is not None and not any(isinstance(v, list | dict) for v in first.values())
    is_record = not is_one_object or is_flat or ending in (".jsonl", ".ndjson")
    return "jsonl" if is_record else OTHER_JSON


def _format_by_name(name: str, ending: str, text: str) -> str | Unread:
    """Return the format of text that shows no signature."""
    if not text:
        return "table"
    if re.fullmatch(MULTIPLEX_NAME, name):
        return "multiplex"
    if ending in NEVER_TABLES:
        raise InputError(
            f"Its name ends in {ending}, but it holds plain text that starts {text[:40]!r}. If it "
            "is a table of links, give `format='table'`."
        )
    if ending in (".net", ".paj") and re.search(r"(?im)^[ \t]*\*vertices\s+\d", text):
        return "pajek"
    if ending == ".mtx" and _has_size_line(_rows(text)):
        return "mtx"
    # The lines of a METIS file list neighbours, so their lengths differ.
    if ending == ".graph" and len({len(row) for row in _rows(text)}) > 1:
        return ENDINGS[".metis"]
    return ENDINGS.get(ending, "table")


def _rows(text: str) -> list[list[str]]:
    """Return the cells of the whole lines that are neither blank nor comments."""
    lines = text.split("\n")[:-1]
    return [line.split() for line in lines if line.strip() and line.lstrip()[0] not in "#%"]


def _has_size_line(rows: list[list[str]]) -> bool:
    """Return whether the first row could give a matrix's rows, columns and number of entries."""
    if len(rows) < 2 or len(rows[0]) != 3 or min(map(len, rows)) < 2:
        return False
    indices = rows[0] + [cell for row in rows[1:] for cell in row[:2]]
    if not all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in indices):
        return False
    height, width, entries = map(int, rows[0])
    is_inside = all(int(row[0]) <= height and int(row[1]) <= width for row in rows[1:])
    return is_inside and entries >= len(rows) - 1
