"""Real talkers and faces, and harder copies of them, for the benchmarks of the mouth's finder.

Constants were chosen on the tuning part of each set. Figures are published for the other part.
"""

import csv
from dataclasses import replace

import cv2
import numpy as np
from common import DATA

from eigenlips import corpus
from eigenlips.corpus.media.writing import MP4, write_video

TUNING = (
    *("acted-1", "acted-3", "speech-1", "speech-3", "speech-5", "wide-2", "hand", "turned"),
    *("brbk7n", "lbbc2a", "lwbsza", "sbia1a", "swiz3n"),
)
UNCOVERED = 57  # the frames of hand.mp4 before the hand comes
QUICK = replace(MP4, video_options={"preset": "ultrafast", "crf": "20"})


def talkers(tuning):
    """The clips of other people than GRID's first talker."""
    paths = [*(DATA / "talkers").glob("*.mp4"), *(DATA / "grid/other-talkers").glob("*.mpg")]
    return sorted(path for path in paths if (path.stem in TUNING) == tuning)


def faces(tuning):
    """Each face's file, its (2, 2) pupils and its (12, 2) outer lip, as its authors marked them."""
    with (DATA / "faces" / "outer-lips.csv").open() as file:
        rows = sorted(list(csv.reader(file))[1:])[int(not tuning) :: 2]
    for name, *cells in rows:
        points = np.array(cells, float).reshape(-1, 2)
        yield DATA / "faces" / name, points[:2], points[2:]


def opening(path):
    """Return a talker's first 75 uncovered frames, and their rate."""
    frames, fps = corpus.read_video(path)
    return frames[: UNCOVERED if path.stem == "hand" else 75].copy(), fps


def head_and_shoulders(path):
    """Return the `opening` at GRID's size, which keeps the benchmarks quick."""
    frames, fps = opening(path)
    if frames[0].size <= 360 * 288 * 3:
        return list(frames), fps
    view = corpus.locate_mouth(frames[len(frames) // 2])
    bust = view._replace(centre=view.at(-0.5j), across=max(360, 5 * abs(view.across)))
    return [bust.crop(frame, (360, 288)) for frame in frames], fps


def film(path, frames, fps):
    even = (frame[: frame.shape[0] // 2 * 2, : frame.shape[1] // 2 * 2] for frame in frames)
    write_video(path, map(np.ascontiguousarray, even), fps, QUICK)
    return path


def harder(kind, frames, centre, eyes):
    """Return a harder copy of RGB frames, and the affine map from their pixels to the copy's.

    `centre` is the mouth's x and y, and `eyes` the distance between the eyes.
    """
    height, width = frames[0].shape[:2]
    move, size = np.eye(2, 3), (width, height)
    if kind == "grey":
        frames = [cv2.cvtColor(f, cv2.COLOR_RGB2GRAY)[..., None].repeat(3, axis=2) for f in frames]
    elif kind.startswith("lit from"):  # one cheek gets a quarter of the other's light
        towards_light = (np.arange(width) - centre[0]) * (1 if kind.endswith("right") else -1)
        gain = 0.25 + 0.85 / (1 + np.exp(-3 * towards_light / eyes))
        gains = np.tile(np.float32(gain)[:, None], (height, 1, 3))
        frames = [cv2.multiply(frame, gains, dtype=cv2.CV_8U) for frame in frames]
    elif kind == "dark":
        noise = np.random.default_rng(0).integers(0, 8, (height + 50, width, 3), np.uint8)
        frames = [frame // 4 + noise[n * 7 % 50 :][:height] for n, frame in enumerate(frames)]
    elif kind == "tilted 30°":
        move = cv2.getRotationMatrix2D((centre[0], centre[1] - eyes), 30, 1)
    elif kind == "far away":  # 1280×720, with the eyes 40 pixels apart
        move, size = move * 40 / eyes, (1280, 720)
        move[:, 2] = np.array([900, 300]) - np.multiply(centre, 40 / eyes)
    elif kind == "low resolution":  # a mouth 22 pixels wide
        move, size = move * 28 / eyes, (round(width * 28 / eyes), round(height * 28 / eyes))
    if kind in ("tilted 30°", "far away", "low resolution"):
        blur = max(0.01, 0.4 / np.hypot(*move[0, :2]) - 0.4)
        smooth = (cv2.GaussianBlur(frame, (0, 0), blur) for frame in frames)
        frames = [cv2.warpAffine(frame, move, size, borderValue=(90, 90, 90)) for frame in smooth]
    return frames, move


KINDS = (
    *("as filmed", "grey", "lit from the right", "lit from the left", "dark"),
    *("tilted 30°", "far away", "low resolution"),
)
