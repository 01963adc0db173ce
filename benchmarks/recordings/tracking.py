"""Frames a second of lip tracking on one core, beside a plain OpenCV script.

The script is a floor on the cost, not an equal: it fits no shape and follows no head.

python benchmarks/run.py tracking
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import av
import cv2
import footage
import numpy as np
from common import DATA, one_core, print_table, race

from eigenlips import corpus, study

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


def decode(paths):
    count = 0
    for path in paths:
        with av.open(str(path)) as container:
            container.streams.video[0].thread_count = 1
            count += sum(1 for _ in container.decode(video=0))
    return count


def rates(title, folder, output, whole_faces=True):
    """Frames a second of `track`, of the plain script, which needs a face, and of decoding."""
    paths = corpus.find_recordings(folder)
    count = decode(paths)
    works = [partial(study.track, folder, output), partial(decode, paths)]
    if whole_faces:
        works.append(partial(plain_script, paths))
    ours, bare, *plain = (count / time for time in race(*works, repeats=2))
    return title, ours, bare, *((plain[0], ours / plain[0]) if plain else ("", ""))


def main(scratch):
    (scratch / "grid").mkdir()
    for clip in CLIPS:
        shutil.copy(clip, scratch / "grid")
    write_take(scratch / "take.mp4", corpus.read_video(CLIPS[0])[0], 250)
    output = scratch / "out"
    inputs = (
        (f"{len(CLIPS)} GRID clips", scratch / "grid", output),
        ("14 clips of other talkers", DATA / "talkers", output),
        ("52 AVLetters clips", DATA / "avletters/yi", output, False),
        ("10 s at 1350×1080", scratch / "take.mp4", output),
    )
    print_table(
        ("Frames a second", "`track`", "Bare decoding", "Plain script", "Times as fast"),
        (rates(*row) for row in inputs),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, one_core():
        main(Path(scratch))
