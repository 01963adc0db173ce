import openpyxl
import pandas as pd
import pytest

from eigenlips import tables
from eigenlips.errors import InputError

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
        ("subject,score\n1,2,5\n", "line 2, has 3 cells"),
        ("subject,score,Score\n1,2,5\n", "two columns"),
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
    texts = ["=1+1", "-x", "@a", "'=b", "it's"]
    tables.write_table(tmp_path / "t.csv", pd.DataFrame({"text": texts, "number": -1.5}))
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines[1:3] == ["'=1+1,-1.5", "'-x,-1.5"]
    assert tables.read_table(tmp_path / "t.csv", ["text"])["text"].tolist() == texts


def test_empty_columns_of_a_spreadsheet_take_no_room(tmp_path):
    (tmp_path / "t.csv").write_text("subject" + "," * 16_000 + "\n01\n")
    assert tables.read_rows(tmp_path / "t.csv", ["subject"]) == (["subject"], [(2, ["01"])])
