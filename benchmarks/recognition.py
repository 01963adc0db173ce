"""Accuracy of both presets on the 200 GRID clips that were set aside before any tuning.

Every setting was chosen by cross-validation on the other 500. Each of five groups of 40 is read
by a recogniser trained on the remaining 660 clips. It takes a few minutes on two cores.
"""

import sys
import time
from dataclasses import replace

import numpy as np
from common import print_table
from grid import grid_study
from scipy.stats import binomtest

from eigenlips.corpus.clips import find_utterances
from eigenlips.numerics.seeds import stream
from eigenlips.recognition import Recogniser
from eigenlips.recognition.lipreader.slots import GRID
from eigenlips.recognition.lipreader.training import training_takes
from eigenlips.recognition.lipreader.transcription import transcribe_clips
from eigenlips.study.steps.importing import load_clips
from eigenlips.vocabulary import DIGITS

DIGIT = 4  # its place in a sentence
DRAWS = 10


def read(clips, recogniser, *, timed, slots=None):
    """Return each clip's words. Their times are given if `timed`, and their text never is."""
    blind = []
    for clip in clips:
        spans = tuple(replace(word, text="?") for word in clip.words)
        blind.append(replace(clip, words=spans if timed else ()))
    return [[w.text for w in words] for words in transcribe_clips(recogniser, blind, slots=slots)]


def word_errors(said, truth):
    """The fewest words to insert, delete or change, as a share of the `truth`'s."""
    previous = list(range(len(truth) + 1))
    for i, word in enumerate(said, start=1):
        row = [i]
        for j, meant in enumerate(truth, start=1):
            row.append(min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (word != meant)))
        previous = row
    return previous[-1] / len(truth)


def interval(shares):
    """The mean over clips, in percent, with a bootstrap interval. All or nothing: an exact one."""
    shares = np.asarray(shares, float)
    if np.isin(shares, (0, 1)).all():
        low, high = binomtest(int(shares.sum()), len(shares)).proportion_ci()
    else:
        means = stream(0, "bootstrap").choice(shares, (5000, len(shares))).mean(axis=1)
        low, high = np.quantile(means, (0.025, 0.975))
    return f"{100 * shares.mean():.1f} ({100 * low:.1f} to {100 * high:.1f})"


def measure(preset, clips, takes):
    order = stream(0, "set aside").permutation(len(clips))
    aside, tuning = order[:200], order[200:]
    test = [clips[n] for n in aside]
    truth = np.array([[word.text for word in clip.words] for clip in test])

    def digits(recogniser, clips):
        return np.array(read(clips, recogniser, timed=True, slots=[DIGITS]))[:, DIGIT]

    few = []
    for draw in range(DRAWS):
        shuffled = stream(draw, "few").permutation(tuning)
        chosen = [[n for n in shuffled if clips[n].words[DIGIT].text == d][:18] for d in DIGITS]
        recogniser = Recogniser.fit([takes[n] for n in np.ravel(chosen)], preset, words=DIGITS)
        few.append(digits(recogniser, test) == truth[:, DIGIT])

    many, named, slotted, sentences, loops, seconds = [], [], [], [], [], []
    for group in np.split(aside, 5):
        start = time.perf_counter()
        recogniser = Recogniser.fit([t for n, t in enumerate(takes) if n not in group], preset)
        seconds.append(time.perf_counter() - start)
        own = [clips[n] for n in group]
        many.extend(digits(recogniser, own))
        named += read(own, recogniser, timed=True)
        slotted += read(own, recogniser, timed=True, slots=GRID)
        sentences += read(own, recogniser, timed=False, slots=GRID)
        loops += read(own, recogniser, timed=False)
    by_place = " ".join(f"{100 * share:.0f}" for share in (named == truth).mean(axis=0))
    return {
        "Digits, times given, 18 tokens each, % right": interval(np.mean(few, axis=0)),
        "Digits, times given, about 66 tokens each, % right": interval(many == truth[:, DIGIT]),
        "All 51 words, times given, no grammar, % right": interval((named == truth).mean(axis=1)),
        "... by place in the sentence": by_place,
        "... with the grammar too": interval((slotted == truth).mean(axis=1)),
        "No times, grammar, % word error": interval(list(map(word_errors, sentences, truth))),
        "No times, no grammar, % word error": interval(list(map(word_errors, loops, truth))),
        "Seconds to train on 660 clips": min(seconds),
    }


def main(presets):
    clips = sorted(load_clips(grid_study()), key=lambda clip: clip.name)
    tokens = [token for utterance in find_utterances(clips) for token in utterance.tokens()]
    results = [measure(preset, clips, training_takes(clips, tokens, preset)) for preset in presets]
    print_table(["Task", *presets], ([task, *(r[task] for r in results)] for task in results[0]))


if __name__ == "__main__":
    main(sys.argv[1:] or ["best", "lucey"])
