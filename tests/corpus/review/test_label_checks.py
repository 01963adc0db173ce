"""Labels that miss the speech are doubted, and right ones are not."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from eigenlips import corpus
from eigenlips.corpus.review.label_checks import check_by_lips, timing_doubt_by_ear
from eigenlips.corpus.review.traces import loudness


@pytest.fixture(scope="module")
def clips(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    for video in sorted((data / "grid/s1").glob("*.mp4"))[:60:2]:
        shutil.copy(video, folder)
        shutil.copy(video.with_suffix(".align"), folder)
    return corpus.import_recordings(folder, folder / ".clips").clips


def moved(words, seconds):
    shifted = (corpus.Word(w.text, w.start + seconds, w.end + seconds) for w in words)
    return tuple(word for word in shifted if word.start >= 0)


def by_ear(clip, words):
    return timing_doubt_by_ear(words, loudness(corpus.read_sound(clip.source), 16_000))


@pytest.mark.parametrize("labelled", [slice(None), slice(4, 5)], ids=["all", "the digit"])
def test_right_labels_raise_no_doubt(clips, labelled):
    right = [replace(clip, words=clip.words[labelled]) for clip in clips]
    assert not check_by_lips(right)[0]
    assert not any(by_ear(clip, clip.words) for clip in right)


def test_right_labels_of_half_a_sentence_hold_nothing_back(data, tmp_path):
    [clip] = corpus.import_recordings(data / "grid/s1/bwbt8p.mp4", tmp_path).clips
    [doubt] = check_by_lips([replace(clip, words=clip.words[-3:])])[0].values()
    assert not doubt.holds


def test_late_labels_are_doubted_even_if_all_are_late(clips):
    doubts, _ = check_by_lips([replace(clip, words=moved(clip.words, 0.8)) for clip in clips])
    seconds = [float(doubt.finding.split()[-3]) for doubt in doubts.values()]
    assert len(doubts) == len(clips) and np.median(seconds) == pytest.approx(0.9, abs=0.11)
    assert all("late" in doubt.finding for doubt in doubts.values())
    assert sum(doubt.holds for doubt in doubts.values()) > 0.8 * len(clips)


def test_another_recordings_labels_are_doubted_although_their_times_fit(clips):
    clip = clips[0]
    texts = [word.text for word in clip.words]
    swapped = tuple(replace(w, text=t) for w, t in zip(clip.words, texts[::-1], strict=True))
    doubts, _ = check_by_lips([replace(clip, words=swapped), *clips[1:]])
    assert list(doubts) == [clip.name] and "another recording's" in doubts[clip.name].finding


def test_the_sound_tells_how_early_labels_are_and_which_word_lies_in_silence(clips):
    clip = clips[0]
    assert "about 0.8 s early" in by_ear(clip, moved(clip.words, -0.8)).finding
    assert (
        "Nothing is heard of “two” at 2.44 s" in by_ear(clip, moved(clip.words[4:5], 0.8)).finding
    )
    assert timing_doubt_by_ear(clip.words, np.full(75, -60, np.float32)) is None  # hiss alone


def test_a_long_take_is_doubted_from_where_its_labels_slip():
    levels = np.tile(np.repeat([-60, -20, -60], [20, 30, 25]), 40).astype(np.float32)
    words = [corpus.Word("one", 3 * n + 0.8, 3 * n + 2) for n in range(40)]
    assert timing_doubt_by_ear(words, levels) is None
    doubt = timing_doubt_by_ear([*words[:21], *moved(words[21:], 0.8)], levels)
    assert "from 64.60 s on seem about 0.8 s late" in doubt.finding
