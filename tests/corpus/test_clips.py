from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from eigenlips.corpus import Clip, Clips, Word, find_utterances


def take(n_triples, between):
    starts = [n * (1.1 + between) + k * 0.4 for n in range(n_triples) for k in range(3)]
    words = tuple(Word("one", start, start + 0.3) for start in starts)
    return Clip("take", "", Path("a"), Path("b"), 25, np.ones(9000, bool), np.empty(0), words)


@pytest.mark.parametrize("between", [3, 1.01, 0.6, 0.3])
def test_a_take_splits_into_its_triples_however_brisk_the_talker(between):
    utterances = find_utterances([take(50, between)])
    assert [len(utterance.words) for utterance in utterances] == [3] * 50
    assert utterances[1].name == "take#2"


def test_a_short_pause_does_not_split_a_sentence():
    assert [utterance.name for utterance in find_utterances([take(2, 0.6)])] == ["take"]


def test_a_span_holds_the_frames_that_overlap_the_times_and_no_others():
    clip = take(1, 1)
    assert clip.span(41000 / 25000, 47250 / 25000) == slice(41, 48)
    assert clip.span(0.28, 0.56) == slice(7, 14)


def test_an_utterance_keeps_its_margins_as_far_as_they_are_undamaged():
    clip = replace(take(1, 1), words=(Word("one", 1.0, 1.4),))
    (utterance,) = find_utterances([clip])
    assert utterance.span == slice(20, 40)
    clip.usable[[21, 30, 38]] = False
    assert utterance.span == slice(22, 38)


def test_reprs_are_short_however_long_the_take():
    clip = take(50, 2)
    utterance = find_utterances([clip])[1]
    assert repr(clip) == "<Clip 'take': 9000 frames at 25 a second, 150 words>"
    assert repr(utterance) == "<Utterance 'take#2': 'one one one', 3.10 to 4.20 s>"
    assert repr(utterance.tokens()[0]) == "<Token 'one' in 'take#2', 3.10 to 3.40 s>"


def test_a_list_of_clips_is_summed_up_even_when_sliced():
    clips = Clips([replace(take(2, 1), name="<i>")] * 20)
    assert repr(clips[:3]) == "<3 clips of 1 talker, 18 words, 18.0 min>"
    assert clips._repr_html_().count("&lt;i&gt;") == 8


def test_another_encoding_of_a_take_counts_once():
    again = replace(take(1, 1), name="b", source=Path("c"), store=Path("d"), copy_of="take")
    assert [utterance.name for utterance in find_utterances([again, take(1, 1)])] == ["take"]
    assert [utterance.name for utterance in find_utterances([again])] == ["b"]


def test_each_plays_its_own_frames_in_a_notebook(page, tmp_path):
    np.save(tmp_path / "b.npy", np.zeros((9000, 18, 24), np.uint8))
    clip = replace(take(50, 2), name="<b>take", store=tmp_path / "b.npy")
    utterance = find_utterances([clip])[1]
    page.set_content("".join(x._repr_html_() for x in (clip, utterance, utterance.tokens()[0])))
    videos = "[...document.querySelectorAll('video')]"
    page.wait_for_function(f"{videos}.every(video => video.readyState > 1)")
    assert page.evaluate(f"{videos}.map(video => video.duration)") == [10, 38 / 25, 8 / 25]
    assert "<b>take#2" in page.inner_text("body")
