import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

import sparklink
from sparklink import InputError
from sparklink.errors import EmptyInput
from sparklink.io.readers import excel
from sparklink.io.readers.excel import sheet_as_csv

LINKS = [["src", "dst"], ["ana", "bo"]]
NODES = [["id"], ["ana"]]
SHEET = "xl/worksheets/sheet1.xml"


def workbook(folder, sheets, change=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def edited(path, *replacements):
    """Return a copy of the workbook with text replaced in the XML of its first sheet."""
    copy = path.with_name("edited.xlsx")
    with ZipFile(path) as source, ZipFile(copy, "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            content = source.read(name).decode()
            for old, new in replacements if name == SHEET else ():
                assert old in content
                content = content.replace(old, new)
            target.writestr(name, content)
    return copy


def lines(path, sheet=None):
    sheet_as_csv(path, path.with_name("sheet.csv"), sheet)
    return path.with_name("sheet.csv").read_text("utf-8").splitlines()


def test_cells_are_written_as_they_were_typed(tmp_path):
    cells = [
        ("007", "007"),
        (7, "7"),
        (-2.5, "-2.5"),
        (999_999_999_999_999, "999999999999999"),
        (725300176525598721, "7.25300176525599E+17"),
        ("725300176525598721", "725300176525598721"),
        (datetime.date(2024, 1, 31), "2024-01-31"),
        (datetime.datetime(2024, 1, 31, 8, 5), "2024-01-31T08:05:00"),
        (True, "TRUE"),
        ("#N/A", "#N/A"),
        ('Zoë "Z", PhD', '"Zoë ""Z"", PhD"'),
        ("two\nlines", "two lines"),
    ]
    path = workbook(tmp_path, {"Sheet": [[cell] for cell, _ in cells]})
    assert lines(path) == [text for _, text in cells]


def test_lines_are_the_rows_of_the_sheet(tmp_path):
    rows = [[], [None, "Calls"], [], [None, "src", "dst"], [None, "ana", "bo"]]
    assert lines(workbook(tmp_path, {"Sheet": rows})) == ["", "Calls,", "", "src,dst", "ana,bo"]


def test_cells_merged_down_a_column_share_their_value(tmp_path):
    def merge(book):
        book.active.merge_cells("B1:C1")
        book.active.merge_cells("B2:B3")

    rows = [[None, "Calls"], [None, "ana", "bo"], [None, None, "cy"], [None, None, "di"]]
    assert lines(workbook(tmp_path, {"S": rows}, merge)) == ["Calls,", "ana,bo", "ana,cy", ",di"]


@pytest.mark.parametrize(
    "sheets",
    [
        {"Sheet1": [], "Sheet2": LINKS},
        {"nodes": NODES, "LINKS": LINKS},
        {"Group Edges": NODES, "Edges": LINKS, "Vertices": NODES},
        {"Ledger": NODES, "call_edge_list": LINKS},
    ],
)
def test_the_sheet_of_links_is_found(tmp_path, sheets):
    assert lines(workbook(tmp_path, sheets)) == ["src,dst", "ana,bo"]


@pytest.mark.parametrize("names", [("May", "June"), ("Edges", "Edges 2024")])
def test_it_asks_which_of_several_sheets_to_read(tmp_path, names):
    path = workbook(tmp_path, dict(zip(names, (NODES[:1], LINKS), strict=True)))
    with pytest.raises(InputError, match=f"{names[0]}, {names[1]}.*`sheet='{names[1]}'`"):
        lines(path)
    assert lines(path, names[1].lower()) == ["src,dst", "ana,bo"]
    with pytest.raises(InputError, match=f"Unknown sheet 'July'.*{names[1]}"):
        lines(path, "July")


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    sheets = {"Calls": LINKS, "Lookup": NODES}
    path = workbook(tmp_path, sheets, lambda book: setattr(book["Lookup"], "sheet_state", "hidden"))
    assert (lines(path)[0], lines(path, "Lookup")[0]) == ("src,dst", "id")


@pytest.mark.parametrize("sheets", [{"A": []}, {"A": [], "B": []}])
def test_a_workbook_without_data_is_empty(tmp_path, sheets):
    with pytest.raises(EmptyInput):
        lines(workbook(tmp_path, sheets))


def test_size_is_that_of_the_filled_cells_whatever_the_sheet_claims(tmp_path):
    path = workbook(tmp_path, {"Sheet": LINKS})
    styled = '<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>'
    assert len(lines(edited(path, ("A1:B2", "A1:XFD1048576"), ("</sheetData>", styled)))) == 2
    unnumbered = '<row r="1048576">' + "<c/>" * 30 + "<c><v>1</v></c></row></sheetData>"
    for replacement in [('r="B2"', 'r="XFD1048576"'), ("</sheetData>", unnumbered)]:
        with pytest.raises(InputError, match="limit of 20,000,000 cells"):
            lines(edited(path, replacement))


def test_the_unpacked_size_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "MAX_UNPACKED_BYTES", 1 << 20)
    path = edited(workbook(tmp_path, {"Sheet": LINKS}), ("ana", "a" * (1 << 20)))
    with pytest.raises(InputError, match="limit of 1 MB"):
        lines(path)


def test_an_external_entity_is_never_opened(tmp_path):
    (tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE x [<!ENTITY leak SYSTEM "file://{tmp_path}/secret">]><worksheet'
    path = edited(workbook(tmp_path, {"S": LINKS}), ("<worksheet", doctype), ("ana", "&leak;"))
    with pytest.raises(InputError, match="DOCTYPE"):
        lines(path)


def test_a_damaged_workbook_is_refused(tmp_path):
    path = workbook(tmp_path, {"Sheet": LINKS})
    missing_string = ('t="inlineStr"><is><t>ana</t></is>', 't="s"><v>99</v>')
    for replacement in [("</sheetData>", ""), ('r="B2"', 'r="2B"'), missing_string]:
        with pytest.raises(InputError, match=r"not a readable \.xlsx"):
            lines(edited(path, replacement))
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"not a readable \.xlsx"):
        lines(path)


def test_a_workbook_is_a_graph_unless_excel_rounded_an_id(spark, tmp_path):
    day = datetime.date(2024, 1, 31)
    rows = [["Calls"], [], ["src", "dst", "date"], [1, 2, day], [2, "007", day], [7, 1, day]]
    counts = sparklink.stats(workbook(tmp_path, {"nodes": NODES, "edges": rows}))
    assert (counts["nodes"], counts["links"], counts["last_time"]) == (4, 3, "2024-01-31 00:00:00")
    with pytest.raises(InputError, match=r"book\.xlsx, row 7: .*rounded"):
        sparklink.stats(workbook(tmp_path, {"Sheet": [*rows, [725300176525598721, 1, day]]}))
