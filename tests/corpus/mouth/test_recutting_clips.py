import cv2
import numpy as np
import pytest

from eigenlips import corpus
from eigenlips.corpus.media.writing import write_video
from eigenlips.errors import InputError


def test_a_clip_is_cut_again_in_grey_in_colour_and_from_a_version(data, sentence, crop, tmp_path):
    clip, span = crop(data / "grid/s1/bbaf2n.mp4"), slice(10, 20)
    grey = clip.frames[span].astype(float)
    assert np.abs(corpus.cut_frames(clip, span) - grey).mean() < 0.1
    colour = corpus.cut_frames(clip, span, colour=True)
    assert np.abs(colour @ [0.299, 0.587, 0.114] - grey).mean() < 1
    version = tmp_path / "larger.mkv"
    write_video(version, (cv2.resize(255 - f, None, fx=2, fy=2) for f in sentence[0][:20]), 25)
    assert np.abs(corpus.cut_frames(clip, span, version=version) - (255 - grey)).mean() < 2
    with pytest.raises(InputError, match=r"larger\.mkv is shorter"):
        corpus.cut_frames(clip, version=version)


@pytest.mark.parametrize("settings", [{}, {"window": (110, 180, 96, 72)}])
def test_the_whole_face_is_framed_alike_however_the_mouth_was(data, crop, settings):
    clip = crop(data / "grid/s1/bbaf2n.mp4", **settings)
    [face] = corpus.cut_frames(clip, slice(0, 1), region="face", colour=True, size=(320, 240))
    mouth = corpus.locate_mouth(face)
    assert abs(mouth.centre - (160 + 173j)) < 8
    assert abs(mouth.across) == pytest.approx(240 * 1.3 / 3.6, rel=0.08)


def test_a_lower_face_has_no_whole_face_to_cut(data, crop):
    clip = crop(min((data / "avletters/anya").glob("*.mp4")))
    with pytest.raises(InputError, match="no whole face"):
        corpus.cut_frames(clip, region="face")


@pytest.mark.parametrize("width", [1.3, 2.0])
def test_the_throat_hangs_from_the_lips_whatever_the_mouths_window(data, sentence, crop, width):
    clip = crop(data / "grid/s1/bbaf2n.mp4", width=width)
    [throat] = corpus.cut_frames(clip, slice(0, 1), region="throat")
    points = np.load(data / "grid/s1-landmarks.npz")["bbaf2n"][0] @ [1, 1j]
    eyes = points[22:].mean() - points[20:22].mean()
    window = corpus.Window(points[:20].mean() + 0.5j * eyes, 1.2 * eyes)
    expected = window.crop(cv2.cvtColor(sentence[0][0], cv2.COLOR_RGB2GRAY), (48, 64))
    assert np.corrcoef(throat.ravel(), expected.ravel())[0, 1] > 0.8


def test_frames_are_not_cut_backwards(drawn, crop):
    with pytest.raises(InputError, match="span must run forwards"):
        corpus.cut_frames(crop(drawn[0] / "triple001.mp4"), slice(10, 5, -1))
