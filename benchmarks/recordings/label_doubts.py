"""How often labels that miss the speech are doubted, and how often right ones are.

The checks' constants were chosen on every second usable clip of GRID's talker 1, from the first.
This uses the others, and talkers that were not looked at.
"""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import DATA, print_table

from eigenlips import corpus
from eigenlips.corpus.media.audio import SAMPLE_RATE
from eigenlips.corpus.review.label_checks import check_by_lips, timing_doubt_by_ear
from eigenlips.corpus.review.traces import loudness

SPOILT = 7  # one recording in this many, where the rest are right
FEW = 35  # recordings in a small study


def moved(words, seconds):
    """As an import has them: a word that would start before the picture is left out."""
    shifted = (corpus.Word(w.text, w.start + seconds, w.end + seconds) for w in words)
    return tuple(word for word in shifted if word.start >= 0)


def labellings(clips):
    generator = np.random.default_rng(1)
    yield "Right", [clip.words for clip in clips]
    yield "Right to within 80 ms", [moved(c.words, generator.uniform(-0.08, 0.08)) for c in clips]
    yield "Right, of one word only", [clip.words[-2:-1] for clip in clips]
    for seconds, name in ((0.8, "0.8 s late"), (-0.8, "0.8 s early"), (0.4, "0.4 s late")):
        yield name, [moved(clip.words, seconds) for clip in clips]
    yield "Another recording's", [clips[n - len(clips) // 3].words for n in range(len(clips))]


def among_right_ones(clips, relabelled, size):
    """Return the names that the lips doubt, when each is relabelled among others that are not."""
    doubted = set()
    for first in range(0, len(clips), size):
        numbers = range(first, min(first + size, len(clips)))
        for turn in range(SPOILT):
            study = [relabelled[n] if n % SPOILT == turn else clips[n] for n in numbers]
            spoilt = {clips[n].name for n in numbers if n % SPOILT == turn}
            doubted |= check_by_lips(study)[0].keys() & spoilt
    return doubted


def rates(clips, sizes):
    sounds = (corpus.read_sound(clip.source) for clip in clips)
    levels = [loudness(sound, SAMPLE_RATE) for sound in sounds]
    for name, labels in labellings(clips):
        relabelled = [replace(clip, words=words) for clip, words in zip(clips, labels, strict=True)]
        pairs = zip(relabelled, levels, strict=True)
        by_ear = {clip.name for clip, level in pairs if timing_doubt_by_ear(clip.words, level)}
        by_lips = [among_right_ones(clips, relabelled, size) for size in sizes]
        doubts, _ = check_by_lips(relabelled)
        by_lips.append(set(doubts))
        held = sum(doubt.holds for doubt in doubts.values())
        yield name, *(f"{len(lips)} ({len(lips | by_ear)})" for lips in by_lips), held


def table(title, clips, sizes):
    print(f"\n{title}: recordings doubted of {len(clips)}, by the lips (and with the sound)")
    header = ("Labels", *(f"One in {SPOILT}, among {size}" for size in sizes), "All alike", "Held")
    print_table(header, rates(clips, sizes))


def other_talkers(scratch):
    """Label each sentence by the aligner, whose models are learnt from talker 1 and these."""
    from eigenlips.study import init

    choices = ("bin lay place set", "blue green red white", "at by in with")
    digits = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    folder = scratch / "others"
    folder.mkdir()
    others = sorted((DATA / "grid/other-talkers").glob("*.mpg"))
    for video in others + sorted((DATA / "grid/s1").glob("*.mp4"))[::12]:
        code = video.stem[-6:]
        words = [
            next(word for word in choice.split() if word[0] == letter)
            for choice, letter in zip(choices, code, strict=False)
        ]
        adverb = next(w for w in ("again", "now", "please", "soon") if w[0] == code[5])
        words += [code[3], digits[int(code[4].replace("z", "0"))], adverb]
        shutil.copy(video, folder)
        (folder / f"{video.stem}.txt").write_text(" ".join(words))
    clips = init(scratch / "study", folder).import_recordings()
    return [clip for clip in clips if clip.source.suffix == ".mpg"]


def main(scratch):
    held_out = corpus.import_recordings(DATA / "grid/s1", scratch / "grid").clips[1::2]
    table("GRID's talker 1", held_out, (len(held_out), FEW))
    table("GRID's other talkers", other_talkers(scratch), ())
    corpus.write_synthetic_talker(scratch / "drawn", 70, seed=3)
    drawn = corpus.import_recordings(scratch / "drawn", scratch / "triples").clips
    table("The synthetic talker", drawn, (len(drawn),))
    letters = corpus.import_recordings(DATA / "avletters", scratch / "letters")
    doubted = sum(d.kind == "labels" for doubts in letters.doubts.values() for d in doubts)
    print(f"\nAVLetters, each label the whole clip: {doubted} of {len(letters.clips)} doubted")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
