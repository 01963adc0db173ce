import pytest

from eigenlips.errors import InputError
from eigenlips.storage.outputs import check_replaceable, deliver


def test_a_file_is_replaced_only_by_its_own_kind_and_never_while_it_is_read(tmp_path):
    path = tmp_path / "words.csv"
    check_replaceable(path, "file,word", "a transcript")
    path.write_text("file,word\na,one\n")
    check_replaceable(path, "file,word", "a transcript")
    with pytest.raises(InputError, match="is being read"):
        check_replaceable(path, "file,word", "a transcript", inputs=[path])
    with pytest.raises(InputError, match=r"words\.csv exists, and is not a model"):
        check_replaceable(path, "eigenlips-model", "a model")


def test_a_folder_loses_earlier_output_and_keeps_what_the_user_made_or_edited(tmp_path):
    folder = tmp_path / "out"

    def write(version, *names, **options):
        (tmp_path / version).mkdir()
        for name in names:
            (tmp_path / version / name).write_text(version)
        deliver(tmp_path / version, folder, "tables", names=r"\w+\.csv", **options)
        return {path.name: path.read_text() for path in folder.glob("*.csv")}

    write("first", "a.csv", "b.csv", "c.csv")
    (folder / "c.csv").write_text("edited")
    (folder / "d.csv").write_text("mine")
    expected = {"a.csv": "second", "c.csv": "edited", "d.csv": "mine"}
    assert write("second", "a.csv") == expected
    with pytest.raises(InputError, match=r"d\.csv is not as eigenlips wrote it"):
        write("third", "a.csv", "d.csv")
    assert (folder / "a.csv").read_text() == "second"

    (folder / "a.csv").write_text("my sums")
    found = write("fourth", "a.csv", overwrite=True)
    assert found["a.csv"] == "fourth" and "my sums" in found.values()
