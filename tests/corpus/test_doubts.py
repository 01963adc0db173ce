"""Wrong clips are held back and say why; right ones raise no doubt."""

import shutil

import cv2
import numpy as np
import pytest

from eigenlips import corpus
from eigenlips.corpus import jobs
from eigenlips.corpus.media.writing import write_video
from eigenlips.corpus.mouth import locating
from eigenlips.corpus.review import marks


@pytest.fixture
def imported(tmp_path):
    """imported(frames or path, **mouth settings): the corpus, with a word in each second."""

    def run(source, marks=None, **settings):
        if isinstance(source, np.ndarray):
            frames, source = source, tmp_path / "take.mkv"
            write_video(source, frames, 25)
            words = [corpus.Word(w, n + 0.3, n + 0.6) for n, w in enumerate(["one", "two"])]
            corpus.write_textgrid(tmp_path / "take.TextGrid", words, 2)
        mouth = corpus.MouthSettings(**settings)
        return corpus.import_recordings(
            source, tmp_path / "store", mouth, need_words=False, marks=marks
        )

    return run


def kinds(made):
    """Of the doubts about the picture. The labels here are made up."""
    return [
        doubt.kind
        for doubts in made.doubts.values()
        for doubt in doubts
        if doubt.kind not in ("labels", "outside")
    ]


def unused(clip):
    return np.flatnonzero(~clip.usable).tolist()


def test_of_many_talkers_only_the_one_behind_a_hand_is_held_back(data, imported):
    made = imported(data / "talkers")
    assert (len(made.clips), list(made.doubts)) == (13, ["hand"])
    assert all(clip.usable.all() for clip in made.clips)
    [clip] = made.held
    assert clip.usable[:57].all() and not clip.usable[60:].any()  # model-labelled


def test_a_cover_costs_its_word_and_the_rest_waits_to_be_accepted(sentence, imported):
    frames = sentence[0][:50].copy()
    frames[30:42, 198:250, 120:200] = frames[0, 175, 135]
    made = imported(frames)
    assert not made.clips and kinds(made) == ["covered"]
    for part in ("1.20–1.68 s", "“two” at 1.30 s", "eigenlips review"):
        assert part in made.left_out[0].reason
    assert "“one”" not in made.left_out[0].reason
    source = made.held[0].source
    assert not imported(source, {"take": corpus.Mark(accepted=["labels"])}).clips
    accepted = imported(source, {"take": corpus.Mark(accepted=["covered"])})
    [utterance] = corpus.find_utterances(accepted.clips)
    assert [token.word.text for token in utterance.tokens()] == ["one"]


def test_a_mouth_that_is_masked_throughout_is_held_back(sentence, imported):
    frames = sentence[0][:20].copy()
    for frame in frames:
        cv2.ellipse(frame, (160, 220), (42, 28), 0, 0, 360, (160, 200, 225), -1)
    made = imported(frames)
    assert not made.clips and kinds(made) == ["missed"]


@pytest.mark.parametrize("span", [slice(0, 15), slice(18, 34), slice(40, 50)])
def test_another_person_cut_in_is_held_back_and_never_used(data, sentence, imported, span):
    frames = sentence[0][:50].copy()
    frames[span] = corpus.read_video(data / "grid/other-talkers/sbia1a.mpg")[0][span]
    made = imported(frames)
    assert not made.clips and kinds(made) == ["stranger"]
    assert unused(made.held[0]) == list(range(50))[span]


def test_a_cut_to_another_take_of_the_talker_is_no_doubt(data, sentence, imported):
    later = np.roll(corpus.read_video(data / "grid/s1/lrae3s.mp4")[0][:25], 30, axis=2)
    made = imported(np.concatenate([sentence[0][:25], later]))
    assert not kinds(made) and made.clips[0].usable.all()


@pytest.mark.parametrize("corner", [(130, 160), (105, 135), (130, 228), (260, 60)])
def test_a_window_on_the_nose_an_eye_the_chin_or_the_wall_is_held_back(data, imported, corner):
    made = imported(data / "grid/s1/bbaf2n.mp4", window=(*corner, 60, 45))
    assert not made.clips and "does not seem to hold a mouth" in made.left_out[0].reason


@pytest.mark.parametrize("window", [(130, 192, 60, 45), (80, 150, 160, 120), (0, 0, 360, 288)])
def test_a_window_round_the_mouth_is_used_however_wide(data, imported, window):
    made = imported(data / "grid/s1/bbaf2n.mp4", window=window)
    assert not made.doubts and made.clips[0].usable.all()


def test_two_talking_faces_are_asked_about(data, sentence, imported):
    other = corpus.read_video(data / "grid/other-talkers/lbbc2a.mpg")[0]
    made = imported(np.concatenate([other[:50], sentence[0][:50]], axis=2))
    assert "2 of them talk" in made.left_out[0].reason and "face = 1" in made.left_out[0].reason
    source = made.left_out[0].source
    for face in (1, 2):
        [clip] = imported(source, recordings={"take": {"face": face}}).clips
        assert clip.usable.all() and (clip.to_source[:, 0, 2] // 360 == face - 1).all()
    assert "shows 2 faces, and face is 3" in imported(source, face=3).left_out[0].reason


def test_a_dropped_recording_is_listed_and_never_decoded(drawn, imported, monkeypatch, caplog):
    monkeypatch.setattr(jobs, "_picture", None)
    made = imported(drawn[0], drop=["triple*", "tirple001"])
    assert not made.clips and made.left_out[0].reason.startswith("triple001 is dropped")
    assert '"tirple001" in [mouth] drop fits no recording' in caplog.text


def test_pupils_may_come_in_either_order():
    points = (270, 300, 360, 301, 315, 415)
    assert corpus.MouthSettings(points=(360, 301, 270, 300, 315, 415)).points == points
    upside_down = (360, 301, 270, 300, 315, 185)
    assert corpus.MouthSettings(points=upside_down).points == upside_down
    with pytest.raises(ValueError, match="two pupils, and then the mouth"):
        corpus.MouthSettings(points=(270, 300, 360, 300, 400, 302))


def test_marks_made_on_one_system_hold_on_another(tmp_path):
    for name in ("zoë/a", "zoe\u0308/a"):
        marks.save_marks(tmp_path / "marks.json", {name: corpus.Mark(dropped=True)})
        stored = marks.load_marks(tmp_path / "marks.json")
        assert (
            marks.mark_of(stored, "zoë/a").dropped and marks.mark_of(stored, "zoe\u0308/a").dropped
        )


def test_a_key_fits_a_name_as_macos_spells_it():
    mouth = corpus.MouthSettings(recordings={"zoë/a": {"face": 2}, "zoë/*": {"face": 1}})
    assert [mouth.of(f"zoe\u0308/{name}").face for name in "ab"] == [2, 1]


def test_footage_cropped_to_the_mouth_is_taken_whole(data, imported, tmp_path):
    for video in (data / "avletters").glob("*/[ow]1.mp4"):
        (tmp_path / "in" / video.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(video, tmp_path / "in" / video.parent.name)
    made = imported(tmp_path / "in")
    assert len(made.clips) == 20 and not made.doubts
    for clip in made.clips:
        assert clip.usable.all()
        corners = clip.to_source @ np.array([[-0.5, 95.5], [-0.5, 71.5], [1, 1]])
        np.testing.assert_allclose(corners - [[-0.5, 79.5], [-0.5, 59.5]], 0, atol=1e-3)


def test_a_talkers_odd_recording_is_framed_as_the_others(data, imported, tmp_path, monkeypatch):
    (tmp_path / "anya").mkdir()
    for name in ("a1", "b1", "c1"):
        shutil.copy(data / f"avletters/anya/{name}.mp4", tmp_path / "anya")
    find, calls = locating._without_face, []

    def closer_at_first(*arguments):
        calls.append(found := find(*arguments))
        closer = found._replace(window=corpus.Window(40 + 25j, 60), cropped=False)
        return closer if len(calls) == 1 else found

    monkeypatch.setattr(locating, "_without_face", closer_at_first)
    for _ in range(2):
        made = imported(tmp_path / "anya")
        assert len({clip.to_source[0].tobytes() for clip in made.clips}) == 1
    assert len(made.clips) == len(calls) == 3


def test_labels_that_are_empty_or_of_an_unknown_kind_are_named(drawn, tmp_path):
    shutil.copy(drawn[0] / "triple001.mp4", tmp_path / "take.mp4")
    (tmp_path / "take.json").write_text('{"transcription": []}')
    made = corpus.import_recordings(tmp_path, tmp_path / ".clips")
    assert "no words are found in take.json" in made.left_out[0].reason
    corpus.write_textgrid(tmp_path / "take.TextGrid", [], 1)
    made = corpus.import_recordings(tmp_path, tmp_path / ".clips")
    assert made.doubts["take"][0].finding == "Its label file has no words."


def test_words_before_the_first_frame_or_after_the_last_are_named_as_lost(drawn, tmp_path):
    shutil.copy(drawn[0] / "triple001.mp4", tmp_path / "take.mp4")
    rows = "-0.6,-0.2,one\n0.2,0.5,two\n0.5,0.8,six\n9,9.3,nine\n"
    (tmp_path / "take.csv").write_text("start,end,word\n" + rows)
    doubt = corpus.import_recordings(tmp_path, tmp_path / ".clips").doubts["take"][0]
    assert doubt.cost == "Words lost: “one” at -0.60 s, “nine” at 9.00 s."
