import pytest
from gradebook.records import rows

from normlab.errors import UserError
from normlab.systems import sheets


@pytest.mark.parametrize(
    ("cell", "value"),
    [("7", 7), ("7.5", 7.5), ("7,5", 7.5), (" +2 ", 2), ("−1,25", -1.25), (".5", 0.5), ("７", 7)]
    + [("7.5E+00", 7.5), ("-1,25E+01", -12.5)],
)
def test_numbers_as_people_type_them(cell, value):
    assert sheets.number(cell) == value


@pytest.mark.parametrize("cell", ["", "-", "nan", "inf", "1e3", "5%", "3/4", "=1+1", "1_0", "1-2"])
def test_what_is_no_number(cell):
    assert sheets.number(cell) is None


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"])
def test_text_never_starts_a_formula(tmp_path, text):
    sheets.write(tmp_path / "t.csv", [[text, f"a;{text.strip()}", -2.5]])
    ((alone, after_semicolon, number),) = rows(tmp_path / "t.csv")
    assert alone.startswith("'")
    assert after_semicolon.startswith("a;'")
    assert number == "-2.5"


def test_excel_is_told_of_names_beyond_ascii(tmp_path):
    sheets.write(tmp_path / "t.csv", [["Zoë"]])
    assert (tmp_path / "t.csv").read_bytes() == "Zoë\r\n".encode("utf-8-sig")


def test_a_huge_table_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(sheets.MAX_BYTES + 1)
    with pytest.raises(UserError, match="past the limit of 64 MB"):
        sheets.read(tmp_path / "t.csv", bool, "anything")


def test_control_characters_stay_out_and_hide_no_formula(tmp_path):
    sheets.write(tmp_path / "t.csv", [["a\x1b[2J\x07\x9b\u202eb", "\0=1", "two\nlines"]])
    assert rows(tmp_path / "t.csv") == [["a[2Jb", "'=1", "two\nlines"]]
