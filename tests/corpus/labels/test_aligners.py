"""What the Montreal Forced Aligner, Whisper, WhisperX and ELAN write."""

import json
import random

import pytest
from praatio import textgrid

from eigenlips.corpus import Word, find_word_list, find_words, read_labels, write_textgrid
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary

WORDS = (Word("three", 0.5, 0.9), Word("one", 0.9, 1.25), Word("seven", 1.5, 2.0))
SPANS = [(w.start, w.end, w.text) for w in WORDS]
PHONES = [(0.5, 0.7, "TH"), (0.7, 0.9, "IY1"), (0.9, 1.25, "W"), (1.5, 2.0, "S")]
PROMPT = [(2.2, 2.6, "nine")]


@pytest.fixture
def take(tmp_path):
    """A recording with no soundtrack, so that all clocks are one."""
    (tmp_path / "take").mkdir()
    return tmp_path / "take"


def save(take, suffix, content):
    text = content if isinstance(content, str) else json.dumps(content)
    take.with_suffix(suffix).write_text(text, encoding="utf-8")
    return take.with_suffix(suffix)


def listed(take):
    return [(" ".join(line.words), line.span) for line in find_word_list(take)]


def mfa(take, form, speakers):
    """Write {speaker: {type: spans}} as the aligner does, which names speakers if it has two."""
    flat = [(who, kind, spans) for who, tiers in speakers.items() for kind, spans in tiers.items()]
    if form == "csv":
        rows = [
            f"{a},{b},{text},{kind},{who}\n" for who, kind, spans in flat for a, b, text in spans
        ]
        return save(take, ".csv", "Begin,End,Label,Type,Speaker\n" + "".join(rows))
    named = {f"{who} - {kind}" if len(speakers) > 1 else kind: spans for who, kind, spans in flat}
    if form == "json":
        tiers = {name: {"type": "interval", "entries": spans} for name, spans in named.items()}
        return save(take, ".json", {"start": 0, "end": 3, "tiers": tiers})
    grid = textgrid.Textgrid(0, 3)
    for name, spans in named.items():
        grid.addTier(textgrid.IntervalTier(name, spans, 0, 3))
    path = take.with_suffix(".json" if "json" in form else ".TextGrid")
    grid.save(str(path), form, includeBlankSpaces=True)
    return path


@pytest.mark.parametrize("form", ["csv", "json", "long_textgrid", "textgrid_json"])
class TestMontrealForcedAligner:
    def test_the_words_are_read_and_not_the_phones(self, take, form):
        tiers = {"words": SPANS, "phones": PHONES, "utterances": [(0, 3, "three one seven")]}
        mfa(take, form, {"anna": tiers})
        save(take, ".lab", "three one seven")  # the transcript that it was given
        assert find_words(take) == WORDS

    def test_a_speaker_who_says_none_of_the_vocabulary_is_passed_over(self, take, form):
        ben = {"words": [(0, 0.4, "ready")], "phones": [(0, 0.4, "2")]}
        mfa(take, form, {"ben": ben, "anna": {"words": SPANS, "phones": PHONES}})
        assert find_words(take) == WORDS

    def test_two_speakers_of_the_vocabulary_need_the_setting(self, take, form):
        mfa(take, form, {"ben": {"words": PROMPT}, "anna": {"words": SPANS, "phones": PHONES}})
        with pytest.raises(InputError, match=r"'ben' and 'anna'.*tiers = "):
            find_words(take)
        assert find_words(take, Vocabulary(tiers={"take": "Anna", "*": "ben"})) == WORDS
        with pytest.raises(InputError, match="no tier or speaker 'carl'"):
            find_words(take, Vocabulary(tiers={"*": "carl"}))

    def test_a_phone_is_not_taken_for_a_letter(self, take, form):
        path = mfa(take, form, {"anna": {"words": SPANS, "phones": PHONES}})
        with pytest.raises(InputError, match="'words' and 'phones'"):
            read_labels(path, Vocabulary(words=("s", "w")))
        phones = read_labels(path, Vocabulary(words=("s", "w"), tiers={"*": "phones"}))
        assert phones[-1] == Word("s", 1.5, 2.0)


def segment(*words, start=None, end=None, **more):
    """Each word is (start, end, text), or a text alone."""
    entries = [
        {"word": word}
        if isinstance(word, str)
        else {"word": word[2], "start": word[0], "end": word[1]}
        for word in words
    ]
    timed = [entry for entry in entries if "start" in entry]
    return {
        "start": timed[0]["start"] if start is None else start,
        "end": timed[-1]["end"] if end is None else end,
        "text": " ".join(entry["word"] for entry in entries),
        "words": entries,
        **more,
    }


def whisper(take, segments):
    """Write all that Whisper does."""
    save(take, ".json", {"text": "…", "segments": segments, "language": "en"})
    said = [(f"[{s['speaker']}]: " if "speaker" in s else "") + s["text"] for s in segments]
    times = [(round(1000 * s["start"]), round(1000 * s["end"])) for s in segments]
    save(take, ".txt", "\n".join(said))
    rows = [f"{a}\t{b}\t{s['text']}\n" for (a, b), s in zip(times, segments, strict=True)]
    save(take, ".tsv", "start\tend\ttext\n" + "".join(rows))
    stamps = [" --> ".join(f"00:{t // 1000:02}.{t % 1000:03}" for t in pair) for pair in times]
    cues = list(zip(stamps, said, strict=True))
    save(take, ".vtt", "WEBVTT\n\n" + "".join(f"{stamp}\n{text}\n\n" for stamp, text in cues))
    stamps = [stamp.replace(".", ",").replace(" 00", " 00:00") for stamp in stamps]
    save(take, ".srt", "".join(f"1\n00:{a}\n{b}\n\n" for a, b in zip(stamps, said, strict=True)))


@pytest.mark.parametrize(
    "texts", [(" Three,", " one,", " seven?"), (" 3", "-1", "-7."), ("“3", "1", "7”。")]
)
def test_whispers_word_times_are_read_among_its_other_files(take, texts):
    words = [(a, b, text) for (a, b, _), text in zip(SPANS, texts, strict=True)]
    whisper(take, [segment(*words[:2]), segment(words[2], (2.0, 2.1, " ?"))])
    assert find_words(take) == WORDS
    assert find_word_list(take) is None


def test_words_beside_the_segments_are_read(take):
    words = segment(*SPANS)["words"]
    path = save(
        take, ".json", {"segments": [{"start": 0, "end": 3, "text": "317"}], "words": words}
    )
    assert read_labels(path) == WORDS


@pytest.mark.parametrize("kept", [".json", ".tsv", ".srt", ".vtt"])
def test_a_segments_times_are_never_taken_for_a_words(take, kept):
    whisper(
        take, [{"start": 0, "end": 2.2, "text": " Two."}, {"start": 3, "end": 5, "text": '"At F4'}]
    )
    for suffix in {".json", ".tsv", ".srt", ".vtt"} - {kept}:
        take.with_suffix(suffix).unlink()
    assert find_words(take) is None
    assert listed(take) == [("two", (0, 2.2)), ("at f four", (3, 5))]


def test_whispers_table_may_have_been_through_a_spreadsheet(take):
    save(take, ".csv", 'Take 1;;\n"Start";"End";"Text"\n"0";"2200";"3, 1, 7."\n')
    assert listed(take) == [("three one seven", (0, 2.2))]


def test_subtitles_that_light_up_each_word_are_one_utterance(take):
    cues = "00:00.500 --> 00:00.900\n<u>3</u> 1\n\n00:00.900 --> 00:01.250\n3 <u>1</u>\n"
    save(take, ".vtt", "WEBVTT\n\n" + cues)
    assert listed(take) == [("three one", (0.5, 1.25))]


def test_a_numeral_without_times_makes_a_word_list_that_has_room_for_it(take):
    whisper(take, [segment((0.5, 0.9, "Three"), "1"), segment("7", (2.0, 2.4, "now."))])
    with pytest.raises(InputError, match="'1' without times"):
        find_words(take)
    assert listed(take) == [("three one", (0.5, 1.45)), ("seven now", (1.45, 2.4))]


@pytest.mark.parametrize("word", [(0.9, 0.9, " 1"), (0.9, 1.5, " F1"), (0.9, 1.5, " 111")])
def test_a_word_with_no_interval_to_itself_makes_a_word_list(take, word):
    whisper(take, [segment(SPANS[0], word, SPANS[2])])
    ((words, span),) = listed(take)
    assert words.endswith("one seven") and span == (0.5, 2.0)


def test_another_word_without_times_is_left_out(take):
    whisper(take, [segment(*SPANS[:2], "2014", SPANS[2])])
    assert find_words(take, Vocabulary(words=("three", "seven"))) == WORDS


def test_whisperx_speakers_need_the_setting(take):
    whisper(take, [segment(*SPANS, speaker="SPEAKER_01"), segment(*PROMPT, speaker="SPEAKER_00")])
    with pytest.raises(InputError, match="'SPEAKER_01' and 'SPEAKER_00'"):
        find_words(take)
    assert find_words(take, Vocabulary(tiers={"take": "SPEAKER_01"})) == WORDS
    for suffix in (".json", ".srt", ".vtt", ".tsv"):
        take.with_suffix(suffix).unlink()
    with pytest.raises(InputError, match="speakers SPEAKER_00 and SPEAKER_01"):
        find_word_list(take)


@pytest.mark.parametrize(
    "segments",
    [
        [{"start": 0, "end": 2.2, "text": "Start the word: 3 1 7"}],
        [segment((0.3, 0.8, "3"), (0.8, 1.4, "won"), (1.4, 2.2, "7"))],
        [segment("3", "1", "7", start=0, end=2)],
        [segment(*SPANS, speaker="A"), segment(*PROMPT, speaker="B")],
    ],
)
def test_labels_win_over_a_transcript_that_does_not_contradict_them(take, segments):
    whisper(take, segments)
    write_textgrid(take.with_suffix(".TextGrid"), WORDS, 3)
    assert find_words(take) == WORDS
    assert find_word_list(take) is None


@pytest.mark.parametrize("word", [(0.9, 1.25, "nine"), (2.2, 2.6, "one")])
def test_a_transcript_that_contradicts_the_labels_stops_them(take, word):
    whisper(take, [segment(SPANS[0], word)])
    write_textgrid(take.with_suffix(".TextGrid"), WORDS, 3)
    with pytest.raises(InputError, match=rf"TextGrid and take\.json give different.* {word[0]}"):
        find_words(take)


def test_a_corrected_list_is_not_passed_over_for_the_transcript(take):
    whisper(take, [{"start": 0, "end": 2.2, "text": "3 1 7"}])
    save(take, ".txt", "3 9 7")
    with pytest.raises(InputError, match="give different words"):
        find_word_list(take)


def eaf(take, tiers, links=(("take.mp4", 0),)):
    """Write {(name, participant): annotations}. Each is (start, end, text) or (parent, text).

    Annotations are numbered from 1 through all the tiers. A time of None is unaligned.
    """
    slots, body, number = [], [], 0
    for (name, participant), annotations in tiers.items():
        body.append(f'<TIER LINGUISTIC_TYPE_REF="t" PARTICIPANT="{participant}" TIER_ID="{name}">')
        for *place, text in annotations:
            number += 1
            if len(place) == 1:
                tag, where = "REF_ANNOTATION", f'ANNOTATION_REF="a{place[0]}"'
            else:
                tag = "ALIGNABLE_ANNOTATION"
                where = f'TIME_SLOT_REF1="ts{len(slots)}" TIME_SLOT_REF2="ts{len(slots) + 1}"'
                slots += ["" if t is None else f'TIME_VALUE="{round(t * 1000)}"' for t in place]
            value = f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>"
            body.append(
                f'<ANNOTATION><{tag} ANNOTATION_ID="a{number}" {where}>{value}</{tag}></ANNOTATION>'
            )
        body.append("</TIER>")
    media = [
        f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/a%20b/{n}" TIME_ORIGIN="{t}"/>' for n, t in links
    ]
    order = [f'<TIME_SLOT TIME_SLOT_ID="ts{n}" {value}/>' for n, value in enumerate(slots)]
    return save(
        take,
        ".eaf",
        '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT FORMAT="3.0" VERSION="3.0">'
        f'<HEADER TIME_UNITS="milliseconds">{"".join(media)}</HEADER>'
        f"<TIME_ORDER>{''.join(order)}</TIME_ORDER>{''.join(body)}</ANNOTATION_DOCUMENT>",
    )


UTTERANCE = {("utterance", "Anna"): [(0.4, 2.1, "3 1 7")]}


@pytest.mark.parametrize(
    "tiers",
    [
        {("default", ""): SPANS},
        {**UTTERANCE, ("tokens", "Anna"): SPANS, ("notes", "Ben"): [(0, 1, "blinks")]},
        {
            ("cuts", ""): [(a, b, "") for a, b, _ in SPANS],
            ("text", ""): [(1, "3"), (2, "1"), (3, "7")],
        },
    ],
)
def test_elan_words_on_their_own_tier_or_on_their_parents_times(take, tiers):
    eaf(take, tiers)
    assert find_words(take) == WORDS


@pytest.mark.parametrize(
    "words",
    [
        [(1, "three"), (1, "one"), (1, "seven")],
        [(0.4, None, "three"), (None, None, "one"), (None, 2.1, "seven")],
    ],
)
def test_elan_subdivisions_without_times_are_a_word_list(take, words):
    path = eaf(take, {**UTTERANCE, ("words", "Anna"): words})
    with pytest.raises(InputError, match="without times"):
        read_labels(path)
    assert listed(take) == [("three one seven", (0.4, 2.1))]


def test_elan_participants_need_the_setting_even_if_one_tier_is_named_words(take):
    eaf(take, {("words", "Ben"): PROMPT, ("A", "Anna"): SPANS})
    with pytest.raises(InputError, match="'Ben' and 'Anna'"):
        find_words(take)
    assert find_words(take, Vocabulary(tiers={"*": "Anna"})) == WORDS


def test_elan_times_count_from_the_offset_of_the_recording(take):
    early = {("words", ""): [(a - 0.3, b - 0.3, text) for a, b, text in SPANS]}
    eaf(take, early, [("side.mp4", 0), ("take.wav", 50), ("take.mp4", 300)])
    assert find_words(take) == WORDS
    eaf(take, early, [("side.mp4", 0), ("front.mp4", 300)])
    with pytest.raises(InputError, match="different offsets"):
        find_words(take)


NOTATIONS = {
    "hh:mm:ss.ms": lambda t: f"00:00:{t:06.3f}",
    "ss.msec": lambda t: f"{round(t, 3)}",
    "msec": lambda t: f"{round(1000 * t)}",
    "PAL": lambda t: f"00:00:{int(t):02}:{int(t % 1 * 25):02}",
}


def export(names, spans, notations=("hh:mm:ss.ms", "ss.msec"), n_times=3, separator="\t"):
    rows = []
    for start, end, *labels in spans:
        times = [NOTATIONS[n](t) for t in (start, end, end - start)[:n_times] for n in notations]
        rows.append(separator.join([*names, *times, *labels]) + "\n")
    return "".join(rows)


@pytest.mark.parametrize("n_times", [2, 3])
@pytest.mark.parametrize("names", [["words"], ["words", ""], ["default", "01"]])
@pytest.mark.parametrize(
    "notations", [[n] for n in list(NOTATIONS)[:3]] + [list(NOTATIONS)[:2], list(NOTATIONS)]
)
def test_elan_export_with_any_boxes_ticked(take, names, notations, n_times):
    numerals = [(a, b, digit) for (a, b, _), digit in zip(SPANS, "317", strict=True)]
    phones = export(["phones", *names[1:]], PHONES, notations, n_times)
    save(take, ".txt", export(names, numerals, notations, n_times) + phones)
    assert find_words(take) == WORDS


COLUMNS = '"Anfangszeit - ss.msec","Endzeit - ss.msec","Satz","Anna"\n'
EXPORTS = {
    "no-tier.txt": export([], SPANS, ["hh:mm:ss.ms"], 2),
    "links.txt": '"#file:///a b/take.mp4 -- offset: 0, duration: 3"\n\n' + export(["w", ""], SPANS),
    "ids.txt": export(["w", ""], [(a, b, f"{text} [a12]") for a, b, text in SPANS]),
    "commas.csv": export(['"words"', '""'], SPANS, separator=","),
    "spreadsheet.csv": export(["words", ""], SPANS, separator=";").replace(".", ","),
    "columns.csv": COLUMNS
    + export([], [(a, b, "3 1 7", t) for a, b, t in SPANS], ["ss.msec"], 2, ","),
    "files.txt": export(
        ["w", ""], [(*span, "take.eaf") for span in SPANS] + [(*PROMPT[0], "b.eaf")]
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_elan_export_in_its_other_forms(take, name):
    save(take, name[-4:], EXPORTS[name])
    assert find_words(take) == WORDS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (export(["w", "Anna"], SPANS) + export(["w", "Ben"], PROMPT), "'Anna' and 'Ben'"),
        (export(["w", ""], SPANS).replace("\t1.5\t", "\t1.6\t"), "line 3"),
        ('"#file:///take.mp4 -- offset: 300"\n' + export(["w", ""], SPANS), "offset of 300 ms"),
        (export(["w", ""], SPANS, ["PAL"]), "export it with the begin and the end time"),
        (COLUMNS + "0.5,0.7,TH,three\n0.7,0.9,IY,three\n", "one word or two"),
    ],
)
def test_an_ambiguous_elan_export_is_refused(take, text, message):
    save(take, ".txt", text)
    with pytest.raises(InputError, match=message):
        find_words(take)


@pytest.mark.parametrize("suffix", [".json", ".eaf", ".txt", ".srt"])
def test_a_damaged_file_gives_words_or_a_message(take, suffix):
    whisper(take, [segment(*SPANS[:2]), segment(SPANS[2], "now")])
    eaf(take, {**UTTERANCE, ("words", "Anna"): SPANS, ("gloss", ""): [(2, "x")]})
    save(take, ".txt", export(["words", ""], SPANS))
    original = take.with_suffix(suffix).read_bytes()
    for path in take.parent.glob("take.*"):
        path.unlink()
    scraps = [b"", b'"', b"\n", b"\t", b"\xff", b"-", b"e999", b"NaN", b"null", b"9" * 5000, b"2"]
    rng, outcomes = random.Random(1), set()
    for _ in range(200):
        content, at = bytearray(original), rng.randint(0, len(original))
        content[at : at + rng.choice([0, 1, 3, 40])] = rng.choice(scraps)
        take.with_suffix(suffix).write_bytes(content)
        try:
            find_word_list(take)
            assert all(word.start < word.end for word in find_words(take) or ())
            outcomes.add("read")
        except InputError as error:
            assert f"take{suffix}" in str(error) and len(str(error)) < 1000
            outcomes.add("refused")
    assert "read" in outcomes and ("refused" in outcomes or suffix == ".srt")


@pytest.mark.parametrize(
    "case", ["mfa-csv", "elan-export", "whisper-punctuation", "whisper-beside-textgrid"]
)
def test_the_labels_of_a_real_sentence(data, need, case):
    video = data.parent / "cases/labels" / case / "take.mp4"
    need(video.is_file(), "the cases beside the test data")
    words = find_words(video)
    assert [word.text for word in words] == ["bin", "blue", "at", "f", "two", "now"]
    assert words[4] == Word("two", 1.62, 1.89)


def test_a_first_row_with_a_damaged_time_is_no_title(tmp_path):
    rows = "words\tanna\t#REF!\t900\tthree\nwords\tanna\t900\t1250\tone\n"
    (tmp_path / "take.txt").write_text(rows + "words\tanna\t1250\t1800\tseven\n")
    with pytest.raises(InputError, match="line 1"):
        read_labels(tmp_path / "take.txt")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("take.csv", "start,end,word\n0.5,0.9,3.0\n0.9,1.25,0.0\n"),
        ("take.txt", '# Checked on Monday\n"0.5"\t"0.9"\t"three"\n"0.9"\t"1.25"\t"0"\n'),
    ],
)
def test_labels_that_another_program_has_saved_again(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    expected = (Word("three", 0.5, 0.9), Word("zero", 0.9, 1.25))
    assert read_labels(tmp_path / name) == expected


def test_digits_that_whisper_joins_with_full_stops_are_three_words(tmp_path):
    (tmp_path / "take").mkdir()
    (tmp_path / "take.tsv").write_text("start\tend\ttext\n0\t2120\t3.1.7.\n")
    assert find_word_list(tmp_path / "take")[0].words == ("three", "one", "seven")
