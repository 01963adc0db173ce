"""How many re-encoded copies of a take are found, and how many real takes are mistaken for one.

The limits were chosen on GRID's other sentences and AVLetters' other talkers.
"""

import shutil
import string
import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import av
import numpy as np
from common import DATA, print_table
from grid import grid_study

from eigenlips.corpus import import_recordings
from eigenlips.corpus.clips import Word
from eigenlips.corpus.copies import mark_copies
from eigenlips.vocabulary import Vocabulary

ENCODINGS = ({"crf": 28}, {"crf": 33}, {"crf": 26, "smaller": True}, {"crf": 23, "fps": 30})
COPY = "-copy"


def reencode(source, folder, crf, smaller=False, fps=25):
    """Save a recording again, with its labels. A smaller whole face is half as wide."""
    with av.open(source) as video:
        frames = list(video.decode(video=0))
    scale = (0.5 if frames[0].width > 100 else 0.8) if smaller else 1
    width, height = (2 * round(scale * side / 2) for side in (frames[0].width, frames[0].height))
    target = folder / f"{source.stem}{COPY}.mp4"
    with av.open(target, "w") as video:
        options = {"crf": str(crf), "preset": "veryfast"}
        stream = video.add_stream("libx264", fps, options, width=width, height=height)
        for number in range(len(frames) * fps // 25):
            frame = frames[min(round(number * 25 / fps), len(frames) - 1)].reformat(width, height)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(), "yuv420p")))
        video.mux(stream.encode())
    shutil.copyfile(source.with_suffix(".align"), target.with_suffix(".align"))


def sentences(folder):
    clips = grid_study().load_clips()[1::2]
    tuned_on = {path.stem for path in sorted((DATA / "grid/s1").glob("*.mp4"))[3::24]}
    clips = [clip for clip in clips if clip.name not in tuned_on]
    (folder / "grid").mkdir()
    for clip, encoding in zip(clips[::8][:40], cycle(ENCODINGS), strict=False):
        reencode(DATA / f"grid/s1/{clip.name}.mp4", folder / "grid", **encoding)
    return [*clips, *import_recordings(folder / "grid", folder / "grid-clips").clips]


def letters(folder):
    for talker in sorted(path for path in (DATA / "avletters").iterdir() if path.is_dir())[1::2]:
        own = shutil.copytree(talker, folder / "letters" / talker.name)
        for path, encoding in zip(sorted(own.glob("*.mp4"))[::7], cycle(ENCODINGS), strict=False):
            reencode(path, own, **encoding)
    vocabulary = Vocabulary(words=tuple(string.ascii_lowercase))
    return import_recordings(folder / "letters", folder / "clips", vocabulary=vocabulary).clips


def row(name, clips, words):
    """Count the copies found with copied labels, and with times of their own, 15 ms off."""
    rng, found, mistaken = np.random.default_rng(0), [], set()
    for error in (0, 0.015):
        labelled = []
        for clip in clips:
            errors = rng.normal(0, error * clip.name.endswith(COPY), (len(clip.words), 2))
            timed = zip(clip.words, errors.tolist(), strict=True)
            own = tuple(Word(word.text, word.start + a, word.end + b) for word, (a, b) in timed)
            labelled.append(replace(clip, words=own[words]))
        marked = {clip.name: clip.copy_of for clip in mark_copies(labelled) if clip.copy_of}
        found.append(sum(clip == f"{original}{COPY}" for clip, original in marked.items()))
        mistaken |= {clip for clip in marked if not clip.endswith(COPY)}
    copies = sum(clip.name.endswith(COPY) for clip in clips)
    return name, copies, *found, f"{len(mistaken)} of {len(clips) - copies}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        grid = sentences(Path(scratch))
        print_table(
            ["Takes", "Copies", "Found, copied labels", "Found, own labels", "Takes mistaken"],
            [
                row("GRID sentences", grid, slice(None)),
                row("Their first three words", grid, slice(3)),
                row("Their digits", grid, slice(4, 5)),
                row("AVLetters", letters(Path(scratch)), slice(None)),
            ],
        )
