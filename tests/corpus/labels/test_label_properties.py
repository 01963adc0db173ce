"""Round trips and fuzzing of the label readers."""

import math
import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from eigenlips.corpus import Word, find_word_list, find_words, read_labels, write_textgrid
from eigenlips.errors import InputError
from eigenlips.vocabulary import DIGITS


@st.composite
def words(draw):
    """Words in order, on whole milliseconds."""
    texts = st.sampled_from([*DIGITS, "?", "zéro", "七", 'a"b', "x=1", "[2]"])
    parts = st.tuples(texts, st.integers(0, 900_000), st.integers(50, 2000))
    made, time = [], 0
    for text, pause, length in draw(st.lists(parts, min_size=1, max_size=8)):
        made.append(Word(text, (time + pause) / 1000, (time + pause + length) / 1000))
        time += pause + length
    return tuple(made)


def as_text(suffix, words):
    def rows(layout, ticks=1):
        return "".join(layout.format(w.start * ticks, w.end * ticks, w.text) for w in words)

    return {
        "txt": rows("{:.6f}\t{:.6f}\t{}\n"),
        "lab": rows("{:.0f} {:.0f} {}\n", 1e7),
        "mlf": '#!MLF!#\n"*/a.lab"\n' + rows("{:.0f} {:.0f} {}\n", 1e7) + ".\n",
        "align": rows("{:.0f} {:.0f} {}\r\n", 25_000),
        "csv": "start,end,word\n" + rows("{},{},{}\n"),
    }[suffix]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("labels")


@pytest.mark.parametrize("suffix", ["txt", "lab", "mlf", "align", "csv"])
@given(words=words(), encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_what_is_written_is_read(folder, suffix, words, encoding):
    (folder / f"a.{suffix}").write_bytes(as_text(suffix, words).encode(encoding))
    assert read_labels(folder / f"a.{suffix}") == words


@given(words=words())
def test_our_textgrids_are_read_alike_by_us_and_by_praatio(folder, words):
    path = folder / "a.TextGrid"
    write_textgrid(path, words, words[-1].end + 1)
    assert read_labels(path) == words
    tier = textgrid.openTextgrid(str(path), includeEmptyIntervals=False).getTier("words")
    assert tuple(Word(text, start, end) for start, end, text in tier.entries) == words


@pytest.mark.parametrize("suffix", ["TextGrid", "txt", "lab", "mlf", "align", "csv"])
def test_a_damaged_file_gives_valid_words_or_a_message(tmp_path, suffix):
    clean = [Word(digit, 0.5 * n, 0.5 * n + 0.4) for n, digit in enumerate(DIGITS[:4])]
    path = tmp_path / f"a.{suffix}"
    if suffix == "TextGrid":
        write_textgrid(path, clean, 3)
    original = path.read_bytes() if path.exists() else as_text(suffix, clean).encode()
    scraps = [b"", b'"', b"\n", b"\0", b"\xff", b"-", b".", b",", b" ", b"e999", b"nan", b"///\n"]
    scraps += [b"9" * 5000, b"\n.\n", b"\\", b"!", "²".encode(), "٣".encode(), b"?", b"1 "]
    rng, outcomes = random.Random(1), set()
    for _ in range(300):
        content = bytearray(original)
        for _ in range(rng.randint(1, 4)):
            at = rng.randint(0, len(content))
            content[at : at + rng.choice([0, 0, 1, 3, 40, 9999])] = rng.choice(scraps)
        path.write_bytes(content)
        try:
            find_word_list(tmp_path / "a.mp4")
            read = find_words(tmp_path / "a.mp4") or read_labels(path)
        except InputError as error:
            assert path.name in str(error) and len(str(error)) < 1000
            outcomes.add("refused")
        else:
            assert all(w.text and w.start < w.end < math.inf for w in read)
            assert all(a.start <= b.start and a.end < b.end for a, b in pairwise(read))
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
