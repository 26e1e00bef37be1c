import pytest

from padflow.core.errors import PadflowError
from padflow.core.spreadsheet import as_text, parse_sheet

CLEAN = "path,attack_type\nZoë.mp4,007\nb.mp4,NA\n"
ROWS = [{"path": "Zoë.mp4", "attack_type": "007"}, {"path": "b.mp4", "attack_type": "NA"}]


def parse(content):
    return parse_sheet(content, ["path", "attack_type"], origin="t.csv", aliases={"file": "path"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        'Our videos, 2024; "draft"\n,\n File , Attack Type ,\n"Zoë.mp4", 007 ,\n\n,,\nb.mp4,NA',
        ",path,attack_type\n0,Zoë.mp4,007\n,path,attack_type\n1,b.mp4,NA",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, encoding):
    assert parse(text.encode(encoding)).rows == ROWS


@pytest.mark.parametrize("name", ["é", "Ñ", "李", "Иван", "Øyvind Åß", "ğİş", "“x”", "😀", "a\u00a0b", "½", "Yé王°c"])
def test_utf_8_is_never_taken_for_another_encoding(name):
    assert parse(f"path,attack_type\n{name},{name}".encode()).rows[0]["path"] == name


def test_rows_know_their_line_and_may_be_short():
    rows = parse(b'title\n\npath,attack_type\n"two\nlines",x\n\nc').rows
    assert [(row.line, row["attack_type"]) for row in rows] == [(4, "x"), (7, "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "t.csv is empty"),
        (b"title\npath;type\na;b", 'no column "attack_type".* line 2 has: path, type'),
        (b"path,attack_type,Path\n", 'two columns are called "path"'),
        (b"path,attack_type\na,b,c", "line 2 has 3 cells, but the header has 2"),
        (b'path,attack_type\na,"b\nc,d', "line 2 is not valid CSV"),
        (b"PK\x03\x04path,attack_type", "cannot be read as a spreadsheet"),
        ("path,attack_type\nŁukasz,a".encode("cp1250"), 'line 2 is not UTF-8 text.* save it as "CSV UTF-8"'),
    ],
)
def test_a_table_that_is_unclear_is_refused(content, message):
    with pytest.raises(PadflowError, match=message):
        parse(content)


def test_formulas_become_text():
    assert [as_text(cell) for cell in ["=1+1", "@a", "'b", "a=1"]] == ["'=1+1", "'@a", "''b", "a=1"]
