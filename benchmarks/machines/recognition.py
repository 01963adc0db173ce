"""Accuracy of the recognisers on the clips and talkers that were set aside before any tuning.

GRID: settings were chosen by cross-validation on 500 clips. Each of five groups of the other 200
is read by a recogniser trained on the remaining 660. AVLetters: settings were chosen by the scores
of the first five talkers. Give ``grid`` or ``avletters``, and ``throat``, ``best`` or ``lucey``, to
run a part. ``throat`` is ``best`` on the mouth and throat, as `train` has it on GRID.
"""

import sys
import time
from dataclasses import replace
from tempfile import TemporaryDirectory

import numpy as np
from common import DATA, print_table
from grid import grid_study
from scipy.stats import binomtest

from eigenlips.corpus import import_recordings
from eigenlips.corpus.clips import find_utterances
from eigenlips.corpus.mouth.throat import with_throats
from eigenlips.numerics.seeds import stream
from eigenlips.recognition import Recogniser
from eigenlips.recognition.lipreader.slots import GRID
from eigenlips.recognition.lipreader.training import training_takes
from eigenlips.recognition.lipreader.transcription import transcribe_clips
from eigenlips.study.steps.importing import load_clips
from eigenlips.vocabulary import DIGITS

DIGIT = 4  # its place in a sentence
DRAWS = 10
READERS = {"grid": ["throat", "best", "lucey"], "avletters": ["best", "lucey"]}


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


def takes_of(clips, preset):
    tokens = [token for utterance in find_utterances(clips) for token in utterance.tokens()]
    return training_takes(clips, tokens, preset)


def measure_grid(reader):
    clips = sorted(load_clips(grid_study()), key=lambda clip: clip.name)
    if reader == "throat":
        with with_throats(clips) as views:
            return measure_sentences(views, "best")
    return measure_sentences(clips, reader)


def measure_sentences(clips, preset):
    takes = takes_of(clips, preset)
    names = sorted(path.stem for path in (DATA / "grid" / "s1").glob("*.align"))
    numbers = {clip.name: number for number, clip in enumerate(clips)}  # one is held back
    order = [names[n] for n in stream(0, "set aside").permutation(len(names))]
    aside = [numbers[name] for name in order[:200] if name in numbers]
    tuning = [numbers[name] for name in order[200:] if name in numbers]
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
    for group in np.array_split(aside, 5):
        start = time.process_time()
        recogniser = Recogniser.fit([t for n, t in enumerate(takes) if n not in group], preset)
        seconds.append(time.process_time() - start)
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
        "CPU seconds to train on 660 clips": min(seconds),
    }


def measure_avletters(preset):
    with TemporaryDirectory() as store:
        clips = import_recordings(DATA / "avletters", store).clips
        takes = takes_of(clips, preset)
        talkers = sorted({clip.talker for clip in clips})

        def right(test):
            """Whether each clip is named rightly, among the others and on its own."""
            others = [take for take, clip in zip(takes, clips, strict=True) if clip not in test]
            recogniser = Recogniser.fit(others, preset)
            together = read(test, recogniser, timed=True)
            alone = [read([clip], recogniser, timed=True)[0] for clip in test]
            truth = [[clip.words[0].text] for clip in test]
            return np.hstack([together, alone]) == truth

        results = {}
        for half, own in {"set aside": talkers[5:], "tuned on": talkers[:5]}.items():
            repetitions = [[c for c in clips if c.talker in own and c.name[-1] == n] for n in "12"]
            by_talker = [[clip for clip in clips if clip.talker == talker] for talker in own]
            for task, tests in {"seen": repetitions, "not seen": by_talker}.items():
                scores = [right(test) for test in tests]
                together, alone = np.vstack(scores).T
                row = f"Talkers {half}, {task}"
                results[f"{row}, all at once, % right"] = interval(together)
                results[f"{row}, one at a time, % right"] = interval(alone)
                each = " ".join(f"{100 * score[:, 0].mean():.0f}" for score in scores)
                results[f"{row}, all at once, by fold"] = each
    return results


def main(arguments):
    corpora = {"grid": measure_grid, "avletters": measure_avletters}
    for corpus in [name for name in corpora if name in arguments] or corpora:
        readers = [name for name in READERS[corpus] if name in arguments] or READERS[corpus]
        results = [corpora[corpus](reader) for reader in readers]
        rows = ([task, *(result[task] for result in results)] for task in results[0])
        print_table([corpus, *readers], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
