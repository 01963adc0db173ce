"""How often the import holds back a right clip, and how often it lets a wrong one through.

python benchmarks/run.py doubts -- [--tuning]
"""

import argparse
import tempfile
from functools import cache, lru_cache
from pathlib import Path

import cv2
import footage
import numpy as np
from common import DATA, one_core, print_table

from eigenlips import corpus
from eigenlips.corpus.windows import Window, window_of

SIZE = corpus.MouthSettings().size
SIDE = 200  # of the picture of what covers the mouth
COVERS = (
    *("a hand", "a hand held sideways", "flat fingers", "a patch of skin"),
    *("half a hand", "a microphone", "a mask"),
)
MISSES = {"nose": -0.5j, "eye": -0.38 - 0.88j, "chin": 0.5j, "cheek": 0.55 - 0.2j}


def imported(source, scratch, **mouth):
    """Return the clip or None, and whether it would be used."""
    settings = corpus.MouthSettings(**mouth)
    made = corpus.import_recordings(source, scratch / "store", settings, need_words=False)
    return next(iter(made.clips + made.held), None), bool(made.clips)


@cache
def real_hand():
    picture = corpus.read_video(DATA / "talkers/hand.mp4")[0][92, 190:350, 290:450]
    outline = [[25, 200], [35, 120], [75, 70], [120, 45], [150, 70], [165, 130], [100, 200]]
    mask = cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [np.int32(outline)], 1) > 0
    picture = cv2.resize(picture, (SIDE, SIDE))
    return picture / np.median(picture[mask], axis=0), mask


def cover(kind, skin):
    """Return the colours and the mask of something that hides the mouth."""
    y, x = np.indices((SIDE, SIDE)) - SIDE // 2
    plain = np.ones((SIDE, SIDE, 1))
    if kind == "a hand":
        shading, mask = real_hand()
        return shading * skin, mask
    if kind == "a hand held sideways":
        shading, mask = (np.roll(np.rot90(part), (20, -25), axis=(0, 1)) for part in real_hand())
        return shading * skin, mask & (x < 75)
    if kind == "flat fingers":
        return (1 - 0.45 * np.sin(y / 10) ** 14)[..., None] * skin, (abs(y) < 45) & (x < 55)
    if kind == "a patch of skin":
        return plain * skin, np.hypot(x / 55, y / 40) < 1
    if kind == "half a hand":
        return plain * skin, (x < 0) & (y > -35)
    if kind == "a microphone":
        return plain * [30, 30, 30], (np.hypot(x, y) < 35) | ((abs(x) < 15) & (y > 0))
    return (1 - 0.12 * (y % 20 < 3))[..., None] * [160, 200, 225], np.hypot(x / 75, y / 55) < 1


def covered(kind, frames, windows, span):
    """The thing comes up from below in the three frames before `span`, and goes in three after.

    It trembles, as whatever is held does.
    """
    skin = np.median(windows[0].part(Window(-0.35j, 1)).crop(frames[0], (12, 4)), axis=(0, 1))
    colours, mask = cover(kind, skin)
    colours, mask = np.uint8(colours.clip(0, 255)), cv2.GaussianBlur(np.float32(mask), (0, 0), 2)
    colours, size = cv2.GaussianBlur(colours, (0, 0), 1), frames[0].shape[1::-1]
    for number, (frame, window) in enumerate(zip(frames, windows, strict=False)):
        away = max(span.start - number, number - span.stop + 1, 0)
        if away <= 3:
            place = -0.05j + 0.35j * away + 0.02 * np.exp(0.4j * number)
            move = window.part(Window(place, 1.35)).to_source((SIDE, SIDE))
            share = cv2.warpAffine(mask, move, size)
            frame = cv2.blendLinear(cv2.warpAffine(colours, move, size), frame, share, 1 - share)
        yield frame


def cut_in(frames, windows, other_frames, other_windows, span):
    """Another person takes the talker's very place and size, which is the hardest cut to see."""
    to_other = np.vstack([other_windows[0].to_source(SIZE), [0, 0, 1]])
    move = windows[span.start].to_source(SIZE) @ np.linalg.inv(to_other)
    frames = list(frames)
    for number, frame in zip(range(span.start, span.stop), other_frames, strict=False):
        frames[number] = cv2.warpAffine(frame, move, frames[0].shape[1::-1], borderMode=1)
    return frames


def trials(path, other, scratch):
    """Yield each trial's name, whether it is held back, and its wrong and lost frames' shares."""
    frames, fps, windows = opened(path, scratch)
    take, span = scratch / "take.mp4", slice(len(frames) * 2 // 5, len(frames) * 7 // 10)
    middle = windows[len(windows) // 2]
    centre, eyes = (middle.centre.real, middle.centre.imag), abs(middle.across) / 1.3
    for kind in footage.KINDS:
        copy, move = footage.harder(kind, frames, centre, eyes)
        clip, used = imported(footage.film(take, copy, fps), scratch)
        if clip is None:
            yield f"Right: {kind}", True, 0, 1
            continue
        wanted = np.array([move @ [w.centre.real, w.centre.imag, 1] for w in windows])
        off = np.hypot(*(clip.to_source @ [47.5, 35.5, 1] - wanted).T) / np.hypot(*move[0, :2])
        yield (
            f"Right: {kind}",
            not used,
            np.mean(clip.usable & (off > 0.2 * eyes)),
            1 - clip.usable.mean(),
        )
    faults = {f"Covered by {kind}": covered(kind, frames, windows, span) for kind in COVERS}
    faults["Another person cut in"] = cut_in(frames, windows, *opened(other, scratch)[::2], span)
    for name, copy in faults.items():
        clip, used = imported(footage.film(take, copy, fps), scratch)
        usable = np.zeros(len(frames), bool) if clip is None else clip.usable
        clear = np.delete(usable, np.s_[span.start - 3 : span.stop + 3])
        yield name, not used, usable[span].mean(), 1 - clear.mean()
    for kind in COVERS:
        copy = covered(kind, frames[:40], windows, slice(0, 40))
        _, used = imported(footage.film(take, copy, fps), scratch)
        yield f"Covered throughout by {kind}", not used, float(used), 0
    footage.film(take, frames, fps)
    for part, offset in {"mouth": 0, **MISSES}.items():
        corner = middle.at(offset) - abs(middle.across) * (0.5 + 0.375j)
        given = (max(0, corner.real), max(0, corner.imag), 1.3 * eyes, 0.975 * eyes)
        _, used = imported(take, scratch, window=given)
        if part == "mouth":
            yield "Right: a window given", not used, 0, float(not used)
        else:
            yield "A window on the nose, eye, chin or cheek", not used, float(used), 0


@lru_cache(2)
def opened(path, scratch):
    frames, fps = footage.head_and_shoulders(path)
    clip, _ = imported(footage.film(scratch / "plain.mp4", frames, fps), scratch)
    return frames, fps, [window_of(to_source, SIZE) for to_source in clip.to_source]


def main(tuning, scratch):
    paths, results = footage.talkers(tuning), {}
    for path, other in zip(paths, [*paths[1:], paths[0]], strict=True):
        for name, *result in trials(path, other, scratch):
            results.setdefault(name, []).append(result)
            if result[0] == name.startswith("Right") or max(result[1:]) > 0.1:
                print(f"{path.stem}, {name}: held back, wrong, lost = {np.round(result, 2)}")
    rows = []
    for name, each in results.items():
        held, wrong, lost = np.array(each, float).T
        rows.append(
            (name, f"{held.sum():.0f} of {len(held)}", f"{wrong.mean():.1%}", f"{lost.mean():.1%}")
        )
    print_table(("Clips", "Held back or left out", "Bad frames kept", "Good frames lost"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    with tempfile.TemporaryDirectory() as temporary, one_core():
        main(parser.parse_args().tuning, Path(temporary))
