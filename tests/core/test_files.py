import hashlib
import zipfile

import numpy as np
import pytest

from eigenlips.errors import InputError
from eigenlips.numerics.seeds import stream
from eigenlips.storage import files


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(OSError, match="No space"), files.atomic(path) as partial:
        partial.write_text("ne")
        raise OSError(28, "No space left on device")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.txt", "old")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["zéro", "0,5\t1,0\tfünf\r\n", "one two", "1234", ""])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding, text):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert files.read_text(tmp_path / "a") == text


def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path):
    arabic = "صفر واحد اثنان ثلاثة أربعة خمسة ستة سبعة ثمانية تسعة"
    russian = "ноль один два три четыре пять шесть семь восемь девять"
    rng = stream(1, "labels")
    for words in (arabic.split(), russian.split()):
        for _ in range(40):
            text = "".join(f"{n}.1\t{n}.9\t{w}\n" for n, w in enumerate(rng.choice(words, 3)))
            (tmp_path / "a").write_bytes(text.encode())
            assert files.read_text(tmp_path / "a") == text


def test_an_encoding_is_never_guessed(tmp_path, caplog):
    (tmp_path / "a").write_bytes("ゼロ、いち、に。".encode("shift_jis"))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        files.read_text(tmp_path / "a")
    (tmp_path / "a").write_bytes(b"")
    assert files.read_text(tmp_path / "a") == "" and not caplog.records


def test_a_scratch_folder_is_as_open_as_any_other_and_is_removed(tmp_path):
    (tmp_path / "plain").mkdir()
    with files.scratch_folder(tmp_path) as folder:
        (folder / "a").touch()
        assert folder.stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert not folder.exists()


def test_arrays_reload_exactly_from_the_same_bytes(tmp_path):
    array = stream(1, "test").random((3, 4))
    for name in "ab":
        files.save_arrays(tmp_path / name, "coder", 1, {"x": array}, {"size": [3, 4]})
    arrays, facts = files.load_arrays(tmp_path / "a", "coder", 1)
    assert np.array_equal(arrays["x"], array) and facts["size"] == [3, 4]
    assert files.sha256(tmp_path / "a") == hashlib.sha256((tmp_path / "b").read_bytes()).hexdigest()


def test_an_array_whose_shape_was_damaged_is_refused(tmp_path):
    path = tmp_path / "a"
    files.save_arrays(path, "coder", 1, {"x": np.zeros(90_000)})
    path.write_bytes(path.read_bytes().replace(b"(90000,)", b"(10000,)"))
    with pytest.raises(InputError, match="damaged"):
        files.load_arrays(path, "coder", 1)


def test_a_newer_format_another_kind_and_a_pickle_are_refused(tmp_path):
    path = tmp_path / "a"
    files.save_arrays(path, "coder", 2, {})
    with pytest.raises(InputError, match="format version 2"):
        files.load_arrays(path, "coder", 1)
    with pytest.raises(InputError, match="not an eigenlips model"):
        files.load_arrays(path, "model", 2)
    with zipfile.ZipFile(path, "a") as archive, archive.open("x.npy", "w") as member:
        np.save(member, np.array([{}]), allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        files.load_arrays(path, "coder", 2)


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/x", "//host/share/x", "C:x"])
def test_a_stored_path_cannot_lead_out_of_its_folder(tmp_path, name):
    with pytest.raises(InputError, match=r"manifest\.csv names"):
        files.inside(tmp_path, name, named_in="manifest.csv")


def test_a_stream_depends_on_its_seed_and_purpose_alone():
    draws = [stream(*key).random() for key in [(1, "a"), (1, "a"), (2, "a"), (1, "a", "")]]
    assert draws[0] == draws[1] and len(set(draws)) == 3


def test_an_archive_that_would_swell_in_memory_is_refused(tmp_path):
    files.save_arrays(tmp_path / "a", "coder", 1, {})
    archive = zipfile.ZipFile(tmp_path / "a", "a", zipfile.ZIP_DEFLATED)
    with archive, archive.open("x.npy", "w") as member:
        np.save(member, np.zeros(100_000))
    with pytest.raises(InputError, match="damaged"):
        files.load_arrays(tmp_path / "a", "coder", 1)


@pytest.mark.parametrize("mapped", [False, True])
def test_an_array_reads_as_numpy_reads_it(tmp_path, mapped):
    numbers = np.arange(24).reshape(2, 3, 4)
    for array in (numbers, numbers.T, numbers.astype(">f4"), numbers[:0], np.array(True)):
        np.save(tmp_path / "a.npy", array)
        ours = files.load_npy(tmp_path / "a.npy", mapped=mapped)
        np.testing.assert_array_equal(ours, np.load(tmp_path / "a.npy"), strict=True)
        assert ours.flags.writeable != mapped
        del ours  # Windows cannot replace a file that is mapped


@pytest.mark.parametrize("mapped", [False, True])
def test_a_pickle_and_an_array_that_is_cut_short_are_refused(tmp_path, mapped):
    np.save(tmp_path / "pickle.npy", np.array([{}, []], object))
    np.save(tmp_path / "whole.npy", np.arange(100))
    for length in (0, 7, 9, 50, 500):
        (tmp_path / f"{length}.npy").write_bytes((tmp_path / "whole.npy").read_bytes()[:length])
    for name in ("pickle", 0, 7, 9, 50, 500):
        with pytest.raises((ValueError, EOFError)):
            files.load_npy(tmp_path / f"{name}.npy", mapped=mapped)
