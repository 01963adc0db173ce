"""Does a spliced GRID triple give a cue to the next word? Each check has a positive control.

A linear discriminant on 25 channels of one frame is scored by cross-validation, with no recording
on both sides. Nothing was tuned.

1. The next digit of the triple, from the frame that is held before the splice.
2. The word that followed the digit in its own sentence, from that same frame. It is one of two
   for a given digit, and the pair depends on the digit's parity.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from common import print_table
from grid import grid_study
from scipy.stats import binomtest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold, cross_val_predict

from eigenlips.stimuli import draw_items
from eigenlips.study.coder_index import load_coders
from eigenlips.study.steps.coders import gather_pool
from eigenlips.study.steps.stimuli import make_renderer
from eigenlips.vocabulary import DIGITS

SEEDS = range(1, 11)


def correct(features, labels, recordings):
    guesses = cross_val_predict(
        LinearDiscriminantAnalysis(), features, labels, groups=recordings, cv=GroupKFold(10)
    )
    return guesses == np.asarray(labels)


def row(name, chance, right):
    interval = binomtest(int(right.sum()), len(right)).proportion_ci()
    return (
        name,
        len(right),
        chance,
        f"{right.mean():.1%} ({interval.low:.1%} to {interval.high:.1%})",
    )


def next_digit(study, pool, coders, renderer, eigenlips):
    before, after, labels, recordings = [], [], [], []
    for seed in SEEDS:
        sets, _ = draw_items(pool, coders.test, study.settings.stimuli, seed=seed)
        for item in (item for items in sets for item in items):
            shown = renderer.render(item.tokens, "original")
            for n, (first, second) in enumerate(pairwise(shown.word_frames)):
                splice = (first.stop + second.start) // 2
                before.append(shown.frames[splice - 1])
                after.append(shown.frames[splice])
                labels.append(item.tokens[n + 1].word.text)
                recordings.append(item.tokens[n].utterance)
    before, after = eigenlips.encode(np.array(before)), eigenlips.encode(np.array(after))
    yield row("Next digit, as spliced", "10%", correct(before, labels, recordings))
    faded = (before + after) / 2
    yield row("Next digit, control: a cross-fade", "10%", correct(faded, labels, recordings))


def word_after(token):
    words = token.clip.words
    return words[words.index(token.word) + 1].text


def next_word(pool, coding):
    tokens = [piece[0] for pieces in pool.pieces.values() for piece in pieces]
    following = np.array([word_after(token) for token in tokens])
    digits = np.array([DIGITS.index(token.word.text) for token in tokens])
    recordings = np.array([token.utterance for token in tokens])
    cuts = {"one frame sooner": -1, "as cut": 0, "control: two frames later": 2}
    for name, extra in cuts.items():
        frames = np.array([t.clip.frames[t.span.stop - 1 + extra] for t in tokens])
        codes = coding.eigenlips.encode(coding.reduction(frames))
        right = [
            correct(codes[same], following[same], recordings[same])
            for same in (digits % 2 == 0, digits % 2 == 1)
        ]
        yield row(f"Sentence's next word, {name}", "50%", np.concatenate(right))


if __name__ == "__main__":
    study = grid_study()
    pool, coders = gather_pool(study), load_coders(study)
    renderer = make_renderer(study, pool, coders)
    coding = renderer.coding("", "original")
    coding = replace(coding, eigenlips=coding.eigenlips.first(25))
    print_table(
        ["Guessing", "Trials", "Chance", "Right (95% interval)"],
        [*next_digit(study, pool, coders, renderer, coding.eigenlips), *next_word(pool, coding)],
    )
