"""Text tables against Python's csv module, however they are cut into byte ranges."""

import csv
import io
import os
import random

import pytest

from sparklink import InputError
from sparklink.engine.run import Run
from sparklink.io.read_options import ReadOptions
from sparklink.io.readers.tables import Reader
from sparklink.io.schema import EDGES
from tests.io.test_fuzz import damaged

EFFORT = int(os.environ.get("SPARKLINK_FUZZ", 1))
NOTE_PIECES = [
    "word",
    " ",
    ",",
    ";",
    "\t",
    '"',
    '""',
    "\n",
    "\r\n",
    "\n\n",
    "# no comment",
    "é",
    "a,b\n",
]
IDS = ["ann", "bo b", 'c"y', "Kim, Jo", "d;e", "007", "Zoë", '"quoted"', "f|g"]


def read(path, split_bytes, **options):
    with Run(None) as run:
        reader = Reader(run, ReadOptions(**options), split_bytes=split_bytes)
        rows = run.collect(reader.read(path, EDGES)).to_pylist()
    return [(row["src"], row["dst"]) for row in rows], reader.skipped


def random_table(rng):
    pairs = [(rng.choice(IDS), rng.choice(IDS)) for _ in range(rng.randrange(2, 30))]
    separator = rng.choice(",;\t| ")
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=separator,
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=csv.QUOTE_ALL
        if separator == " "
        else rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerow(["src", "dst", "note"])
    for pair in pairs:
        writer.writerow([*pair, "".join(rng.choices(NOTE_PIECES, k=rng.randrange(1, 5)))])
    return pairs, text.getvalue()


def test_what_the_csv_module_writes_is_read_back_at_any_split_size(tmp_path):
    rng, path = random.Random(0), tmp_path / "edges.csv"
    for _ in range(120 * EFFORT):
        pairs, text = random_table(rng)
        path.write_bytes(text.encode())
        assert read(path, rng.choice([60, 200, 1 << 20])) == (pairs, []), text


def test_damaged_text_gives_the_same_outcome_however_it_is_split(tmp_path):
    rng, path, outcomes = random.Random(1), tmp_path / "edges.csv", set()

    def outcome(split_bytes):
        try:
            return read(path, split_bytes, skip_bad_rows=True, comments=True)
        except InputError:
            return None

    for _ in range(120 * EFFORT):
        path.write_bytes(damaged(random_table(rng)[1], rng))
        whole = outcome(1 << 20)
        assert outcome(150) == whole, path.read_bytes()
        outcomes.add(whole is None)
    assert outcomes == {True, False}


def test_a_range_may_start_inside_a_cell_far_into_a_file(tmp_path):
    path = tmp_path / "edges.csv"
    note = '"' + "x,y,z\n" * 30 + '"'
    path.write_text("src,dst,note\n" + "".join(f"{n},{n + 1},{note}\n" for n in range(15_000)))
    assert read(path, 300_000)[0] == [(str(n), str(n + 1)) for n in range(15_000)]


def test_a_stray_quote_costs_its_own_row_only(write):
    text = 'src\tdst\tnote\na\tb\t5" disk\nb\tc\t"unclosed\nc\td\tfine\nd\te\tsaid "hi"\n'
    pairs, skipped = read(write(text), 1 << 20, skip_bad_rows=True)
    assert pairs == [("a", "b"), ("c", "d"), ("d", "e")]
    assert [(bad.row, bad.cause[:21]) for bad in skipped] == [(3, "a quote is not closed")]


def test_two_stray_quotes_do_not_make_one_node_of_many_rows(write):
    with pytest.raises(InputError, match="row 3: the src spans several rows"):
        read(write('src,dst\nx,y\n"a,b\nc,d\ne",f\ny,z'), 1 << 20)


def test_bad_rows_keep_their_line_numbers_after_cells_of_many_lines(write):
    with pytest.raises(InputError, match="row 5: the dst is missing"):
        read(write('src,dst,note\na,b,"1\n2\n3"\nc,,x\nd,e,y'), 1 << 20)


def test_rows_may_lack_or_add_empty_cells_at_their_end(write):
    assert read(write("src,dst,note\na,b,x\nb,c\nc,d,y,,\nd,e,z"), 1 << 20)[0] == [
        ("a", "b"), ("b", "c"), ("c", "d"), ("d", "e"),
    ]  # fmt: skip
