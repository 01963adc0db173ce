from collections import Counter
from pathlib import Path

import numpy as np

from eigenlips.corpus import Clip, Token, Word
from eigenlips.recognition.lucey.sampling import tokens_to_track
from eigenlips.recognition.observers import machines
from eigenlips.recognition.observers.folds import thin_out
from eigenlips.recognition.observers.training_items import TrainingItem


def tokens_of(talker, n_utterances, seconds):
    """Two words in each utterance, which together last `seconds` at 25 frames a second."""
    tokens, frames = [], (np.ones(250, bool), np.zeros((250, 2, 3)))
    for number in range(n_utterances):
        name = f"{talker}/{number}"
        clip = Clip(name, talker, Path(), Path(), 25, *frames)
        words = Word("one", 0, seconds / 2), Word("two", seconds / 2, seconds)
        tokens += [Token(clip, word, name) for word in words]
    return tokens


def test_each_talker_gives_enough_frames_from_enough_whole_utterances():
    tokens = tokens_of("brisk", 200, 0.4) + tokens_of("slow", 200, 8) + tokens_of("rare", 5, 0.4)
    counts = Counter(token.clip.talker for token in tokens_to_track(tokens))
    assert counts == {"brisk": 2 * 100, "slow": 2 * 30, "rare": 2 * 5}


def test_enough_are_left_when_a_fold_thins_out_a_large_corpus():
    tokens = tokens_of("anna", 20_000, 0.56)
    items = [TrainingItem(((token,),)) for token in tokens]
    kept = thin_out(items, machines._MOST_WORDS_SEEN, np.random.default_rng(0))
    tracked = set(tokens_to_track(tokens)) & {item.pieces[0][0] for item in kept}
    assert sum(token.span.stop - token.span.start for token in tracked) > 900


def test_the_choice_is_spread_out_and_hardly_changes_with_a_new_recording():
    tokens = tokens_of("anna", 301, 0.4)
    before = {token.utterance for token in tokens_to_track(tokens[2:])}
    after = {token.utterance for token in tokens_to_track(reversed(tokens))}
    assert len(after - before) <= 1
    assert 30 < sum(int(name.split("/")[1]) < 150 for name in after) < 70
