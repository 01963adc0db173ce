from pathlib import Path

import numpy as np
import pytest

from eigenlips.corpus import Clip, Word, find_utterances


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
