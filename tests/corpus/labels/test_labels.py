"""Label files as people save them."""

import os
import re

import pytest
from praatio import textgrid

from eigenlips.corpus import Word, find_word_list, find_words, read_labels, write_textgrid
from eigenlips.corpus.labels.formats import MAX_LABEL_BYTES
from eigenlips.corpus.labels.listing import find_sidecars
from eigenlips.corpus.labels.sidecars import explain_no_words
from eigenlips.corpus.media.containers import name_matches
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary

WORDS = (Word("three", 0.5, 0.9), Word("one", 0.9, 1.25), Word("seven", 1.5, 2.0))
SPANS = [(w.start, w.end, w.text) for w in WORDS]
AUDACITY = "0.500000\t0.900000\tthree\n0.900000\t1.250000\tone\n1.500000\t2.000000\tseven\n"
HTK = "5000000 9000000 three\n9000000 12500000 one\n15000000 20000000 seven\n"
CSV = "start,end,word\n0.5,0.9,three\n0.9,1.25,one\n1.5,2,seven\n"


def save(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def praat(folder, form="long_textgrid", **tiers):
    """The text of a TextGrid that praatio wrote, with a point tier first."""
    grid = textgrid.Textgrid(0, 3)
    grid.addTier(textgrid.PointTier("bell", [(1.0, "two")], 0, 3))
    for name, entries in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, entries, 0, 3))
    grid.save(str(folder / "made"), form, includeBlankSpaces=True)
    return (folder / "made").read_text(encoding="utf-8")


@pytest.fixture
def stills(tmp_path):
    """A recording with no soundtrack, so that both clocks are one."""
    (tmp_path / "take.1").mkdir()
    return tmp_path / "take.1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_textgrid_in_any_form_and_encoding_with_several_tiers(tmp_path, encoding, form, newline):
    phones = [(0.5, 0.6, "θ"), (0.6, 0.9, "oh")]
    text = praat(tmp_path, form, phones=phones, phrase=[(0.5, 2, "3 1 7")], words=SPANS)
    text = ("\ufeff" if encoding == "utf-16-be" else "") + text.replace("\n", newline)
    assert read_labels(save(tmp_path, "a.TextGrid", text.encode(encoding))) == WORDS


@pytest.mark.parametrize("zero", ["-0", "1e-05", "-0.25"])
def test_textgrid_numbers_as_praat_writes_them(tmp_path, zero):
    text = praat(tmp_path, Mary=[(0, 0.4, "one")]).replace("xmin = 0 ", f"xmin = {zero} ")
    assert read_labels(save(tmp_path, "a.textgrid", text)) == (Word("one", float(zero), 0.4),)


def test_the_word_tier_is_known_by_its_content_and_never_guessed(tmp_path):
    text = praat(tmp_path, Mary=[(0, 1, 'a "note" 1')], John=SPANS, words=[])
    assert read_labels(save(tmp_path, "a.TextGrid", text)) == WORDS
    text = praat(tmp_path, trial=[(0, 3, "1")], John=SPANS)
    with pytest.raises(InputError, match="'trial' and 'John'"):
        read_labels(save(tmp_path, "a.TextGrid", text))


FILES = {
    "audacity.txt": AUDACITY,
    "commas.TXT": AUDACITY.replace(".", ","),
    "spectral.txt": AUDACITY.replace("\n", "\r\n\\\t200.5\t-1.000000\r\n"),
    "empty-labels.txt": "0.100000\t0.300000\t\n0.4\t0.4\n" + AUDACITY,
    "marker.txt": "0.200000\t0.200000\tclap\n" + AUDACITY,
    "two-tracks.txt": AUDACITY + "0.400000\t2.100000\t3 1 7\n",
    "unsorted-and-repeated.txt": "1.5\t2\tseven\n" + AUDACITY,
    "table.txt": CSV.replace(",", "\t"),
    "htk.LAB": "0 5000000 sil\n" + HTK + "20000000 20000000 sp\n",
    "scores.lab": HTK.replace("\n", " -1234.5\n") + "///\n0 20000000 nine -9999.0\n",
    "phones.lab": "5000000 6000000 th -1.5 THREE\n6000000 9000000 ri -2.5\n"
    "9000000 12500000 wan -2.0 ONE\n12500000 15000000 sp -0.5\n15000000 20000000 s -1.0 SEVEN\n",
    "phones-without-scores.lab": "0 5000000 sil\n5000000 6000000 th THREE\n6000000 9000000 ri\n"
    "9000000 10000000 w ONE\n10000000 12500000 an\n12500000 15000000 sp\n"
    "15000000 16000000 s SEVEN\n16000000 20000000 evn\n",
    "states.lab": "5000000 6000000 s2 -1.5 th -3.0 THREE\n6000000 9000000 s2 -2.5 ri -2.5\n"
    "9000000 10000000 s2 -1.0 w -2.0 ONE\n10000000 12500000 s3 -1.0\n"
    "12500000 15000000 s2 -0.5 sp -0.5\n15000000 20000000 s2 -1.0 s -1.0 SEVEN\n",
    "quoted.lab": HTK.replace("three", '"3"'),
    "wavesurfer.lab": AUDACITY,
    "one.mlf": f'#!MLF!#\n"*/one.lab"\n{HTK}.\n',
    "grid.align": "0 12500 sil\r\n12500 22500 three\r\n22500 31250 one\r\n31250 37500 sp\r\n"
    "37500 50000 seven\r\n50000 74500 sil\r\n",
    "plain.csv": CSV,
    "excel.CSV": "\ufeffTake 1;;\r\nWord;Start (s);End (s)\r\n3;0,5;0,9\r\n1;0,9;1,25\r\n7;1,5;2",
    "speakers.csv": "start,end,word,speaker\n.5,.9,3,Zoë\n.9,1.25,1,zoe\u0308\n1.5,2,7,ZOË.\n",
    "bids.tsv": "onset\tduration\tlabel\n0.5\t0.4\t3\n0.9\t0.35\t1\n1.5\t0.5\t7\n",
    "transcribed.csv": "file,start,end,word\nx.mp4,.5,.9,3\nx.mp4,.9,1.25,1\nx.mp4,1.5,2,7\n",
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_words(tmp_path, stills, name):
    path = save(tmp_path, "take.1" + name[name.index(".") :], FILES[name])
    assert read_labels(path) == WORDS
    assert find_words(stills) == WORDS


@pytest.mark.parametrize(
    "spelling",
    [
        *("Zero", "0", "oh", " zero ", "ZERO.", "０", "٠", " Zero?", "¿Zero?", "zero ?", "zero…"),
        *(
            "« zero »",
            "„Zero“",
            "「0」",
            "0。",
            "zero，",
            "zero؟",
            "zero،",
            "zero।",
            "zero\u200f",
            "zero:",
        ),
    ],
)
def test_spellings_are_one_word(tmp_path, spelling):
    path = save(tmp_path, "a.txt", f"0.5\t0.9\t{spelling}\n1.0\t1.4\t?\n")
    assert [word.text for word in read_labels(path)] == ["zero", "?"]


def test_another_vocabulary(tmp_path):
    french = Vocabulary(words=("zéro", "pau"), aliases={"0": "zéro"})
    path = save(tmp_path, "a.txt", "0.5\t0.9\tZÉRO\n1\t1.4\t0\n2\t2.5\tpau\n".encode("cp1252"))
    assert [word.text for word in read_labels(path, french)] == ["zéro", "zéro", "pau"]


@pytest.mark.parametrize("marked", ["zero-", "(zero)", "zero*", "twenty-one", "zero's", "take2"])
def test_a_marked_or_longer_word_is_not_a_digit(tmp_path, marked):
    assert read_labels(save(tmp_path, "a.txt", f"0.5\t0.9\t{marked}\n"))[0].text == marked


@pytest.mark.parametrize("escaped", [r"z\303\251ro", r"z\351ro", r'"Z\303\211RO"'])
def test_htk_escapes_in_words_and_names(tmp_path, escaped):
    french = Vocabulary(words=("zéro", "un"))
    name = r'"*/zo\303\253.rec"'
    save(tmp_path, "all.mlf", f"#!MLF!#\n{name}\n5000000 9000000 {escaped} -310.5\n.\n")
    assert find_words(tmp_path / "zoe\u0308.mp4", french) == (Word("zéro", 0.5, 0.9),)


def test_an_htk_interval_of_two_words_is_no_line_of_phones(tmp_path, stills):
    save(tmp_path, "take.1.lab", "5000000 12500000 three one\n12500000 20000000 seven\n")
    assert [line.words for line in find_word_list(stills)] == [("three", "one"), ("seven",)]


def test_a_decomposed_name_finds_its_labels_and_fits_a_typed_pattern(tmp_path):
    save(tmp_path, "zoë.txt", AUDACITY)
    assert find_words(tmp_path / "zoe\u0308.mp4") == WORDS
    assert name_matches("zoe\u0308/take1", "zoë/*") and name_matches("zoë/a[1]", "zoe\u0308/a[1]")
    assert not name_matches("zoe/take1", "zoë/*")


def test_real_grid_times_stay_on_their_frames(data):
    for video in [data / "grid/s1/bbaf2n.mp4", data / "grid/s1-original/bbaf2n.mpg"]:
        words = find_words(video)
        assert [word.text for word in words] == ["bin", "blue", "at", "f", "two", "now"]
        assert words[4] == Word("two", 41 / 25, 47.25 / 25)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "0.9\t0.5\tthree\n", "end that is after its start"),
        ("a.txt", "0.5\t0.5\tthree\n", "end that is after its start"),
        ("a.txt", "0.5\t1e999\tthree\n", "end that is after its start"),
        ("a.txt", "0.5\t1.0\tthree\n0.8\t1.3\tone\n", "'three' .* overlaps 'one'"),
        ("a.txt", "0.5\t2.0\t3 1 7\n", "'three one seven' in one interval"),
        ("a.txt", "0.5\t2.0\t317\n", "'three one seven' in one interval"),
        ("a.txt", AUDACITY + "2.5 nine\n", "line 4"),
        ("a.txt", AUDACITY.replace("\t", ";"), "line 1.*tabs or spaces"),
        ("a.txt", "#DIV/0!\t0.3\t2\n" + AUDACITY, "line 1"),
        ("a.txt", "3 1 7\n", "without times"),
        ("a.txt", HTK, "another unit"),
        ("a.csv", "start,end,word\n500,900,three\n", "another unit"),
        ("a.lab", "12500 22500 three\n", "another unit"),
        ("a.align", "0.5 0.9 three\n", "another unit"),
        ("a.csv", "start,end,word\n0:00.5,0:00.9,three\n", "line 2, has '0:00.5'"),
        ("a.csv", "start,word\n0.5,three\n", "no column named end"),
        ("a.mlf", "#!MLF!#\n" + HTK, "line 2"),
        ("a.TextGrid", 'File type = "ooTextFile"\nObject class = "TextGrid"\n0\n3\n', "too early"),
        ("a.TextGrid", "ooBinaryFile\bTextGrid", "Save as text file"),
        ("a.xml", "<xml/>", "not a label file"),
        ("a.eaf", "<xml/>", "Save it again from ELAN"),
        ("a.json", '{"segments": [{"text": "two", "start": 0', "not valid JSON"),
        ("a.json", '{"segments": [{"text": "two", "start": 0}]}', "segments/0/end"),
        ("a.json", '{"tiers": {"words": {"entries": [[0, "x", "two"]]}}}', "has a fault at tiers"),
        ("a.json", '{"TaskName": "digits"}', "holds no words"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_labels(save(tmp_path, name, content))
    assert name in str(error.value)


def test_a_slight_overlap_is_kept(tmp_path):
    words = read_labels(save(tmp_path, "a.txt", AUDACITY.replace("\t0.900000\t", "\t0.92\t")))
    assert words == (Word("three", 0.5, 0.92), *WORDS[1:])


def test_a_huge_file_is_refused_unread(tmp_path):
    os.truncate(save(tmp_path, "a.lab", ""), MAX_LABEL_BYTES + 1)
    with pytest.raises(InputError, match="limit for a label file"):
        read_labels(tmp_path / "a.lab")


def test_several_label_files_must_agree(tmp_path, stills):
    save(tmp_path, "take.1.txt", AUDACITY)
    save(tmp_path, "take.1.csv", CSV)
    save(tmp_path, "take.1.lab", "5000000 6000000 th\n")
    assert find_words(stills) == WORDS
    save(tmp_path, "take.1.csv", CSV.replace("seven", "six"))
    with pytest.raises(InputError, match=r"take\.1\.csv and take\.1\.txt give different"):
        find_words(stills)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("take.1.csv", "frame,timestamp,x_0,y_0\n1,0.04,120.5,200.5\n"),
        ("take.1.txt", "120.5 200.5 130.5 201.5\n121.5 200.5 131.5 202.5\n"),
        ("take.1.txt", "120.5 200.5\n121.5 200.5\n"),
        ("take.1.txt", "Recorded on Tuesday.\n"),
        ("take.1.txt", "Let's start, with the first word.\n"),
        ("take.1.txt", "lip\t120.5\t200.5\t130.5\n"),
        ("take.1.json", '{"TaskName": "digits", "text": "three"}'),
        ("take.1.json", "[[120.5, 200.5]"),
        ("take.1.srt", "1\n00:00:00,000 --> 00:00:01,000\nGPS (51, 12)\n"),
        ("take.1.txt", ""),
        ("take.1.txt", "3 1 7\n"),
        ("._take.1.TextGrid", "\0\5\26\7"),
        ("take.TextGrid", "of another recording"),
    ],
)
def test_other_files_are_not_labels(tmp_path, stills, name, content):
    save(tmp_path, name, content)
    assert find_words(stills) is None
    save(tmp_path, "take.1.lab", HTK)
    assert find_words(stills) == WORDS
    assert find_word_list(stills) is None


def test_a_master_label_file_covers_many_recordings(tmp_path):
    nine = "0 4000000 nine\n"
    text = (
        f'#!MLF!#\n"*/a.lab"\n{HTK}.\n"C:\\data\\other\\b.rec"\n{HTK}.\n'
        f'"/data/{tmp_path.name}/b.rec"\n{nine}.\n"*/c.lab"\nsil\nTWO\nsix\n.\n'
    )
    path = save(tmp_path, "all.MLF", text)
    assert find_words(tmp_path / "a.mp4") == WORDS
    assert find_words(tmp_path / "b.mp4") == (Word("nine", 0, 0.4),)
    assert [line.words for line in find_word_list(tmp_path / "c.mp4")] == [("two", "six")]
    assert find_words(tmp_path / "d.mp4") is None
    with pytest.raises(InputError, match="4 recordings"):
        read_labels(path)


@pytest.mark.parametrize(
    "text",
    [
        "3 1 7\n1 2 0\n",
        "3\t1\t7\r\n\r\n1\t2\toh",
        "# list A\nThree, one, seven.\nOne, two, zero.\n",
        "317\n120\n",
        "3-1-7\n1-2-0\n",
        "1. 3 1 7\n2. 1 2 0\n",
        "1) 317\n2) 120\n",
        "3,1,7\n1,2,0\n",
        "3. 1. 7.\n1. 2. 0.\n",
        "317.\nOne-two-zero!\n",
        "٣، ١، ٧؟\n١٢٠\n",
        "[SPEAKER_00]: 3 1 7\n[SPEAKER_00]: 1 2 0\n",
    ],
)
def test_word_lists_as_people_type_them(tmp_path, stills, text):
    save(tmp_path, "take.1.txt", text)
    lines = [" ".join(line.words) for line in find_word_list(stills)]
    assert lines == ["three one seven", "one two zero"]


def test_a_list_in_a_script_without_spaces(tmp_path, stills):
    save(tmp_path, "take.1.txt", "三一七。\n第一，七\n")
    lines = find_word_list(stills, Vocabulary(words=("一", "三", "七")))
    assert [line.words for line in lines] == [("三", "一", "七"), ("第一", "七")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, r"take\.1 has no labels"),
        ({"txt": "bin blue at f"}, "'bin blue at f', and no word of it is in the vocabulary"),
        ({"txt": "3 1 7"}, r"take\.1\.txt lists words without times"),
        ({"txt": "3 1 7", "lab": "three one six"}, "give different words"),
    ],
)
def test_a_recording_without_words_is_told_why(tmp_path, stills, files, message):
    for suffix, text in files.items():
        save(tmp_path, f"take.1.{suffix}", text)
    assert find_words(stills) is None
    assert re.search(message, explain_no_words(find_sidecars([stills])[stills], Vocabulary()))


def test_a_column_of_line_numbers_is_not_speech(tmp_path, stills):
    save(tmp_path, "take.1.txt", "".join(f"{n}\t3\t1\t7\n" for n in range(1, 13)) + "?\n")
    lines = [line.words for line in find_word_list(stills)]
    assert lines == [("three", "one", "seven")] * 12 + [("?",)]


def test_the_fallback_serves_only_when_nothing_beside_has_times(tmp_path, stills):
    fallback = tmp_path / "labels" / "take.1.TextGrid"
    save(tmp_path, "take.1.txt", "0.4\t2.1\t3 1 7\n")
    with pytest.raises(InputError, match="one interval"):
        find_words(stills, fallback=fallback)
    write_textgrid(fallback, WORDS, 3.0)
    assert find_words(stills, fallback=fallback) == WORDS
    save(tmp_path, "take.1.txt", "0.4\t0.8\t9\n")
    assert find_words(stills, fallback=fallback) == (Word("nine", 0.4, 0.8),)
