import math

import openpyxl
import pandas as pd
import pytest

from eigenlips.errors import InputError
from eigenlips.storage import tables

CLEAN = [["007", "1,5"], ["NA", ""]]


@pytest.mark.parametrize(
    "text",
    [
        'subject,score\n007,"1,5"\nNA,\n',
        "\ufeffSubject;SCORE\r\n007;1,5\r\n;\r\nNA\r\n",
        "Pilot, May\n\n subject \tscore\t\n007\t1,5\t\nNA\t\t\n",
        'sep=,\nsubject, score\n007, "1,5"\nsubject, score\nNA,\n',
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert tables.read_table(tmp_path / "t.csv", ["subject", "score"]).to_numpy().tolist() == CLEAN


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [["Title"], ["Who", "score"], *CLEAN]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    table = tables.read_table(tmp_path / "t.xlsx", ["subject"], aliases={"who": "subject"})
    assert table.to_numpy().tolist() == CLEAN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("subject;points\n1;2\n", "no column named score.*subject, points"),
        ("", "It is empty"),
        ('subject,typed\n1,"317\n"\n', "no column named score"),
        ("subject,score\n1,2,5\n", "line 2, has 3 cells"),
        ("subject,score,Score\n1,2,5\n", "two columns"),
        ("subject,score\n1,2\nscore,subject\n3,4\n", "line 3, is a second header"),
        ('subject,score\n1,"2\n3,4\n', "quote"),
    ],
)
def test_an_unreadable_table_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=rf"t\.csv.*{cause}"):
        tables.read_table(tmp_path / "t.csv", ["subject", "score"])


def test_an_oversized_table_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(tables.MAX_TABLE_BYTES + 1)
    with pytest.raises(InputError, match="limit for a table"):
        tables.read_table(tmp_path / "t.csv", ["subject"])


def test_text_is_no_formula_in_a_spreadsheet_and_reads_back_whole(tmp_path):
    texts = ["=1+1", "-x", "@a", "'=b", "it's", "-20.0", "-2+3"]
    tables.write_table(tmp_path / "t.csv", pd.DataFrame({"text": texts, "number": -1.5}))
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines[1:3] == ["'=1+1,-1.5", "'-x,-1.5"]
    assert lines[-2:] == ["-20.0,-1.5", "'-2+3,-1.5"]
    assert tables.read_table(tmp_path / "t.csv", ["text"])["text"].tolist() == texts


def test_empty_columns_of_a_spreadsheet_take_no_room(tmp_path):
    (tmp_path / "t.csv").write_text("subject" + "," * 16_000 + "\n01\n")
    assert tables.read_rows(tmp_path / "t.csv", ["subject"]) == (["subject"], [(2, ["01"])])


def test_a_second_sheet_of_the_same_table_is_never_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for title in ("May", "June"):
            pd.DataFrame({"subject": [title]}).to_excel(book, sheet_name=title, index=False)
    sheets = tables.read_sheets(tmp_path / "t.xlsx", ["subject"])
    assert [sheet.rows for sheet in sheets] == [[(2, ["May"])], [(2, ["June"])]]
    with pytest.raises(InputError, match="'May' and 'June'"):
        tables.read_rows(tmp_path / "t.xlsx", ["subject"])


def test_aliases_can_tell_columns_apart_by_letter_case(tmp_path):
    (tmp_path / "t.csv").write_text("X_0, x_0, Y_0\n1,2,3\n")
    aliases = {"x_0": "x0", "X_0": "solid_x0", "y_0": "y0"}
    names, _ = tables.read_rows(tmp_path / "t.csv", ["x0"], aliases=aliases)
    assert names == ["solid_x0", "x0", "y0"]


def test_numbers_as_people_write_them():
    written = {"1,5": 1.5, " 1.5 ": 1.5, "−2": -2, "１２，５": 12.5, "1,5E-3": 0.0015, ".5": 0.5}
    assert {text: tables.parse_number(text) for text in written} == written
    for text in ("", "NA", "1_2", "1.234,5", "1 2"):
        assert math.isnan(tables.parse_number(text))


@pytest.mark.parametrize(
    "text",
    [  # as R's write.table saves it with its defaults, and with others
        '"subject" "typed" "score"\n"1" "007" "a b" 1.5\n"2" "8" "" NA\n',
        '"subject" "typed" "score"\n"007" "a b" 1.5\n"8" "" NA\n',
        '"subject"\t"typed"\t"score"\r\n"1"\t"007"\t"a b"\t1.5\r\n"2"\t"8"\t""\tNA\r\n',
        '"subject","typed","score"\n"7","007","a b",1.5\n"9","8","",NA\n',
        '"subject","typed","score"\n"007","a b",1.5,\n"8","",NA,\n',  # and no row names
    ],
)
def test_a_table_from_r_is_read_without_its_row_names(tmp_path, text):
    (tmp_path / "t.txt").write_bytes(text.encode())
    table = tables.read_table(tmp_path / "t.txt", ["subject", "score"])
    assert table.to_numpy().tolist() == [["007", "a b", "1.5"], ["8", "", "NA"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("subject typed score\n1 a 2\n2 a b 3\n", "line 3, has 4 cells.*write.csv"),
        ("subject typed score\n1 a 2\n2  3\n", "line 3, has 2 cells.*write.csv"),
        ("subject typed score\n1 7 a 2\n", "line 2, has 4 cells.*write.csv"),
        ("subject\tscore\n1\t7\t2\n", "line 2, has 3 cells.*row.names = FALSE"),
        ('"subject" "points"\n"1" "7" 2\n', "no column named score.*be: subject, points"),
    ],
)
def test_a_table_from_r_without_quotes_is_refused_if_it_is_unclear(tmp_path, text, cause):
    (tmp_path / "t.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        tables.read_table(tmp_path / "t.txt", ["subject", "score"])
