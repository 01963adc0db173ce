"""A talker who comes, goes or is filmed the wrong way up still gets the right window."""

import cv2
import numpy as np
import pytest

from eigenlips import corpus
from eigenlips.corpus.faces.detector import faces_in
from eigenlips.corpus.faces.registration import Match
from eigenlips.corpus.faces.shots import Shots


@pytest.fixture(scope="module")
def frames(data):
    return corpus.read_video(data / "grid/other-talkers/brbk7n.mpg")[0][:40]


def centres(clip):
    return clip.to_source @ [47.5, 35.5, 1] @ [1, 1j]


@pytest.mark.parametrize("side", [-1, 1, 1j])
@pytest.mark.parametrize("arrives", [22, 33])
def test_a_face_that_enters_late_is_found_where_it_is(frames, crop, side, arrives):
    shifts = side * 11 * np.maximum(arrives - np.arange(len(frames)), 0).astype(complex)
    moves = [np.float32([[1, 0, shift.real], [0, 1, shift.imag]]) for shift in shifts]
    pairs = zip(frames, moves, strict=True)
    clip = crop([cv2.warpAffine(f, m, (360, 288), borderValue=(120, 120, 120)) for f, m in pairs])
    assert clip.usable[arrives:].all() and not clip.usable[0]
    wanted = corpus.locate_mouth(frames[0]).centre + shifts
    assert np.abs(centres(clip) - wanted)[clip.usable].max() < 5


def test_a_face_that_leaves_is_no_stranger(frames, crop):
    moves = [np.float32([[1, 0, -11 * max(0, n - 12)], [0, 1, 0]]) for n in range(len(frames))]
    pairs = zip(frames, moves, strict=True)
    clip = crop([cv2.warpAffine(f, m, (360, 288), borderValue=(120, 120, 120)) for f, m in pairs])
    assert clip.usable[:20].all() and not clip.usable[28:].any()


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_footage_that_is_turned_with_no_metadata_gives_upright_mouths(frames, crop, quarters):
    upright = crop(frames[:8])
    turned = crop(np.ascontiguousarray(np.rot90(frames[:8], quarters, axes=(1, 2))))
    assert np.corrcoef(upright.frames.ravel(), turned.frames.ravel())[0, 1] > 0.85


def test_a_new_pose_that_shifts_the_eyes_is_no_cut(frames):
    eyes, patterns = faces_in(frames[0])[0].eyes, np.eye(2, dtype=np.float32)
    shots = Shots(fps=25)
    for number, place in enumerate([0, 0, 0.3 + 0.3j]):
        match = Match(eyes.part(corpus.Window(place, 1)), 1.0, patterns[number // 2])
        shots.see(number, frames[number], match)
    assert not shots.strangers(np.ones(3, bool)).any()
