"""Word times from the soundtrack and the list, against GRID's own, and how slips are found.

The aligner's constants were chosen on the 1st, 3rd, 5th... clips of talker 1. This uses the others.
"""

import time

import numpy as np
from common import DATA, print_table, seconds

from eigenlips.corpus import Word, read_labels, read_sound
from eigenlips.corpus.labels.words import Line
from eigenlips.corpus.media.audio import SAMPLE_RATE
from eigenlips.recognition import align_soundtracks, analyse_sound
from eigenlips.vocabulary import DIGITS

VIDEOS = sorted((DATA / "grid/s1").glob("*.mp4"))[1::2]
RNG = np.random.default_rng(1)


def join(parts):
    """Put (sound, words) parts end to end."""
    starts = np.cumsum([0, *(len(sound) for sound, _ in parts[:-1])]) / SAMPLE_RATE
    words = [
        Word(word.text, word.start + start, word.end + start)
        for start, (_, words) in zip(starts, parts, strict=True)
        for word in words
    ]
    return np.concatenate([sound for sound, _ in parts]), words


def triple(clips):
    """Splice the digits of three clips, with no gap, and add a pause."""
    parts = []
    for sound, words in clips:
        digit = sound[round(words[4].start * SAMPLE_RATE) : round(words[4].end * SAMPLE_RATE)]
        parts.append((digit, [Word(words[4].text, 0, len(digit) / SAMPLE_RATE)]))
    pause = RNG.normal(0, 1e-3, round(RNG.uniform(1, 2) * SAMPLE_RATE)).astype(np.float32)
    return join([*parts, (pause, [])])


def noisy(clip):
    sound, words = clip
    speech = sound[round(words[0].start * SAMPLE_RATE) : round(words[-1].end * SAMPLE_RATE)]
    return sound + RNG.normal(0, speech.std() / 10, len(sound)).astype(np.float32), words


def lines(utterances):
    return [Line(tuple(word.text for word in words)) for _, words in utterances]


def batches(utterances, size):
    return [utterances[i : i + size] for i in range(0, len(utterances) - size + 1, size)]


def accuracy(name, studies):
    """Each study is aligned alone. It is a list of takes, and a take a list of utterances."""
    errors, refused, took = [], 0, 0.0
    for study in studies:
        takes = [join(take) for take in study]
        start = time.process_time()
        heard = [(analyse_sound(s), lines(take)) for (s, _), take in zip(takes, study, strict=True)]
        alignments = align_soundtracks(heard, DIGITS)
        took += time.process_time() - start
        for alignment, (_, true) in zip(alignments, takes, strict=True):
            refused += bool(alignment.mismatches)
            pairs = [p for p in zip(alignment.words, true, strict=False) if p[1].text in DIGITS]
            errors += [(a.start - b.start, a.end - b.end) for a, b in pairs]
    ms = np.round(1000 * np.abs(errors), 6)
    length = sum(len(sound) for study in studies for take in study for sound, _ in take)
    return [
        name,
        len(ms),
        f"{np.median(ms):.0f}",
        f"{np.percentile(ms, 90):.0f}",
        f"{np.mean(ms <= 40):.0%}",
        f"{refused} of {sum(map(len, studies))}",
        length / SAMPLE_RATE / took,
    ]


def slips(name, takes):
    """Spoil each take's list at one line. Count the refusals, and those that name that place."""
    counts = np.zeros((3, 2), int)
    for take, other in zip(takes, [*takes[1:], takes[0]], strict=True):
        speech, listed = analyse_sound(join(take)[0]), lines(take)
        at = int(RNG.integers(1, len(listed) - 1))
        words = list(listed[at].words)
        words[-2] = RNG.choice([digit for digit in DIGITS if digit != words[-2]])
        spoilt = [], [lines(other)[at], listed[at]], [Line(tuple(words))]
        for count, middle in zip(counts, spoilt, strict=True):
            (result,) = align_soundtracks(
                [(speech, listed[:at] + middle + listed[at + 1 :])], DIGITS
            )
            named = [m.lines.start <= at <= m.lines.stop for m in result.mismatches]
            count += bool(named), any(named)
    return [name, len(takes), *(f"{refused} ({named})" for refused, named in counts)]


def main():
    clips = [(read_sound(v), read_labels(v.with_suffix(".align"))) for v in VIDEOS]
    shuffled = [clips[i] for i in RNG.permutation(len(clips))]
    triples = [triple(three) for three in batches(shuffled, 3)]
    align_soundtracks([(analyse_sound(join(clips[:3])[0]), lines(clips[:3]))], DIGITS)  # compiles
    cases = {
        "350 separate clips": [[[clip] for clip in clips]],
        "One take of 350 sentences": [[clips]],
        "The same, with white noise 20 dB down": [[[noisy(clip) for clip in clips]]],
        "A take of 50 sentences, alone": [[take] for take in batches(shuffled, 50)],
        "A take of 10 sentences, alone": [[take] for take in batches(shuffled, 10)],
        "A take of 50 spliced triples, alone": [[take] for take in batches(triples, 50)],
    }
    print_table(
        ["Recordings", "Digits", "Median, ms", "90%, ms", "Within 40 ms", "Refused", "× real time"],
        (accuracy(name, studies) for name, studies in cases.items()),
    )
    again = [triple([clips[i] for i in RNG.choice(len(clips), 3)]) for _ in range(350)]
    takes = {
        "50 spliced triples": batches(again, 50),
        "50 sentences": batches(shuffled, 50),
        "20 sentences": batches(shuffled, 20)[:7],
    }
    print_table(
        ["Take", "Takes", "Line not listed", "Line not said", "Wrong digit"],
        (slips(name, batch) for name, batch in takes.items()),
    )
    decoding = seconds(lambda: [read_sound(video) for video in VIDEOS], repeats=1, cpu=True)
    print(f"\nReading the soundtracks: {3 * len(VIDEOS) / decoding:.0f} × real time.")


if __name__ == "__main__":
    main()
