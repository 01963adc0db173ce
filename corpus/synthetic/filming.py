"""Filming the synthetic talker: ordinary video and label files, with the truth known."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.arguments import as_path
from eigenlips.corpus.labels.textgrids import write_textgrid
from eigenlips.corpus.media.containers import SYNTHETIC
from eigenlips.corpus.media.writing import MP4, write_video
from eigenlips.corpus.synthetic.articulation import articulate
from eigenlips.corpus.synthetic.drawing import HEIGHT, WIDTH, Face, Image, Points
from eigenlips.corpus.synthetic.voice import SAMPLE_RATE, Voice
from eigenlips.numerics.seeds import stream
from eigenlips.parallel import each
from eigenlips.storage.files import StrPath
from eigenlips.vocabulary import DIGITS

FPS = 25

_CAMERA = replace(
    MP4,
    video_options={"crf": "20", "preset": "ultrafast"},
    sound_options={"b": "48k", "aac_coder": "fast"},
    sample_rate=None,
    container_options={},
)


def write_synthetic_talker(
    folder: StrPath, n_utterances: int = 160, seed: int = 1
) -> dict[str, NDArray[np.float64]]:
    """Film a drawn lower face that says digit triples, in a simple synthetic voice.

    In each ten triples, every digit takes every position once.

    Parameters
    ----------
    folder : path
        Gets ``triple001.mp4`` with its word times in ``triple001.TextGrid``, and so on.
    n_utterances : int
        The number of triples.
    seed : int
        Each is another face and voice.

    Returns
    -------
    dict of str to ndarray, shape (n_frames, 20, 2)
        The true outer lip of each recording, by its name, as x and y in pixels.

    Examples
    --------
    >>> contours = write_synthetic_talker("talker", n_utterances=2, seed=7)
    >>> list(contours), contours["triple001"].shape[1:]
    (['triple001', 'triple002'], (20, 2))
    """
    rng = stream(seed, "synthetic talker")
    face, voice = Face.random(rng), Voice.random(stream(seed, "synthetic voice"))
    triples: list[tuple[str, ...]] = []
    while len(triples) < n_utterances:
        triples += zip(*(rng.permutation(DIGITS).tolist() for _ in range(3)), strict=True)
    takes = {f"triple{n + 1:03}": triples[n] for n in range(n_utterances)}
    record = partial(_record, as_path("folder", folder).absolute(), face, voice, seed)
    return dict(zip(takes, each(record, takes.items(), title="Drawing the talker"), strict=True))


def _record(
    folder: Path, face: Face, voice: Voice, seed: int, take: tuple[str, tuple[str, ...]]
) -> Points:
    name, digits = take
    rng = stream(seed, "synthetic take", name)
    poses, words, segments = articulate(digits, FPS, rng)
    pictures, contours = zip(*_film(face, poses, rng), strict=True)
    seconds = len(poses) / FPS
    sound = voice.say(segments, seconds, stream(seed, "synthetic speech", name))
    video = folder / f"{name}.mp4"
    write_video(
        video, pictures, FPS, _CAMERA, sound=sound, sample_rate=SAMPLE_RATE, comment=SYNTHETIC
    )
    write_textgrid(folder / f"{name}.TextGrid", words, seconds)
    return np.array(contours)


def _film(face: Face, poses: Points, rng: np.random.Generator) -> Iterator[tuple[Image, Points]]:
    """Draw each pose as a camera would see it: with head motion, uneven light and noise."""
    y, x = np.mgrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    slope = rng.normal(0, 0.09) * x + rng.normal(0, 0.06) * y
    light = (rng.normal(1, 0.04) + slope)[..., None].repeat(3, axis=2).astype(np.float32)
    grain = rng.normal(0, 4, (HEIGHT * 2, WIDTH, 3)).astype(np.float32)

    times = np.arange(len(poses))[:, None] / FPS
    sway = np.sin(2 * np.pi * (times * rng.uniform(0.2, 0.6, 3) + rng.random(3)))
    heads = rng.normal(0, [2.0, 2.0, 1.2]) + sway * [0.8, 0.8, 0.6]  # across, down, degrees
    for picture, contour, (across, down, tilt) in zip(*face.draw(poses), heads, strict=True):
        move = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), tilt, 1)
        move[:, 2] += (across, down)
        picture = cv2.warpAffine(picture, move, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
        row = rng.integers(HEIGHT)
        seen = cv2.convertScaleAbs(picture * light + grain[row : row + HEIGHT])
        yield seen, contour @ move[:, :2].T + move[:, 2]
