"""Frames a second of lip tracking on one core, beside a plain OpenCV script.

The script is a floor on the cost, not an equal: it fits no shape and follows no head.

python benchmarks/tracking.py
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import cv2
import footage
import numpy as np
from common import DATA, one_core, print_table, seconds

from eigenlips import corpus, study
from eigenlips.recognition import LipTracker

CLIPS = sorted((DATA / "grid" / "s1").glob("*.mp4"))[::35]


def plain_script(paths):
    """Find the face once a second at a small size, threshold red over green, take the hull."""
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    hulls = []
    for path in paths:
        capture, count, face = (
            cv2.VideoCapture(path, cv2.CAP_ANY, [cv2.CAP_PROP_N_THREADS, 1]),
            0,
            None,
        )
        while (frame := capture.read()[1]) is not None:
            if count % 25 == 0 or face is None:
                scale = len(frame) / 144
                small = cv2.resize(frame, None, fx=1 / scale, fy=1 / scale)
                found = cascade.detectMultiScale(small, 1.2, minSize=(40, 40))
                face = np.int32(found[0] * scale) if len(found) else face
            count += 1
            if face is not None:
                x, y, side, _ = face
                mouth = frame[y + side * 2 // 3 : y + side, x + side // 4 : x + side * 3 // 4]
                mouth = cv2.GaussianBlur(mouth, (5, 5), 1) + np.float32(1)
                ratio = cv2.normalize(mouth[..., 2] / mouth[..., 1], None, 0, 255, 32, cv2.CV_8U)
                mask = cv2.threshold(ratio, 0, 1, cv2.THRESH_OTSU)[1]
                outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
                hulls.append(cv2.convexHull(max(outlines, key=cv2.contourArea)))
    return hulls


def write_take(path, frames, count):
    """Play `frames` forward and back, enlarged to a height of 1080."""
    order = np.resize(np.r_[: len(frames), len(frames) - 1 : -1 : -1], count)
    footage.film(path, (cv2.resize(frames[index], (1350, 1080)) for index in order), 25)


def rate(count, work):
    return count / seconds(work, repeats=2, cpu=True)


def main(scratch):
    frames, _ = corpus.read_video(CLIPS[0])
    place = corpus.locate_mouth(frames[0])
    windows = np.array([place.crop(frame, (96, 72)) for frame in frames])
    print_table(
        ("Fitting alone", "best, frames/s", "lucey, frames/s", "Ratio"),
        (
            (f"Runs of {n} frames", best, lucey, best / lucey)
            for n in (1, 8, 75)
            for best, lucey in [
                [rate(n, partial(LipTracker(p).track, windows[:n])) for p in ("best", "lucey")]
            ]
        ),
    )
    for folder in ("grid", "take"):
        (scratch / folder).mkdir()
    for clip in CLIPS:
        shutil.copy(clip, scratch / "grid")
    write_take(scratch / "take" / "take.mp4", frames, 750)
    rows = []
    inputs = {
        f"{len(CLIPS)} GRID clips": scratch / "grid",
        "14 clips of other talkers": DATA / "talkers",
        "30 s at 1350×1080": scratch / "take",
    }
    for title, folder in inputs.items():
        paths = sorted(folder.glob("*.mp4"))
        count = sum(1 for path in paths for _ in corpus.iter_frames(path))
        ours = rate(count, partial(study.track, folder, scratch / "out"))
        plain = rate(count, partial(plain_script, paths))
        rows.append((title, ours, plain, ours / plain))
    print_table(("From files", "track, frames/s", "Plain threshold, frames/s", "Ratio"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, one_core():
        main(Path(scratch))
