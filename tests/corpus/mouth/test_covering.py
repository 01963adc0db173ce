"""Covers that look somewhat like lips are noticed, and hard light is not taken for one."""

import cv2
import numpy as np
import pytest

from eigenlips import corpus
from eigenlips.corpus.faces.registration import ROUGH, Template, rigid_patch
from eigenlips.corpus.windows import Window


def fingers(frame, shift):
    skin = frame[175, 135].tolist()
    cv2.rectangle(frame, (100, 200 + shift), (200, 250 + shift), skin, -1)
    for y in (207, 218, 229, 240):
        cv2.line(frame, (100, y + shift + 3), (200, y + shift), [0.55 * c for c in skin], 2)


def microphone(frame, shift):
    cv2.circle(frame, (160 + shift, 221), 17, (25, 25, 30), -1)


def half_a_hand(frame, shift):
    cv2.rectangle(frame, (105, 200), (161 + shift, 260), frame[175, 135].tolist(), -1)


def card(frame, shift):
    frame[190:270, 100:220] = 200 + shift


def imported(frames, film, folder):
    take = film(folder / "take.avi", frames, codec="rawvideo", layout="bgr24")
    return corpus.import_recordings(take, folder / "store", need_words=False)


@pytest.mark.parametrize("cover", [fingers, microphone, half_a_hand, card])
@pytest.mark.parametrize("span", [range(10, 18), range(6, 22), range(28)])
def test_a_cover_holds_its_clip_back_however_long_it_stays(sentence, film, tmp_path, cover, span):
    frames = sentence[0][20:48].copy()
    for number in span:
        cover(frames[number], number % 2)
    made = imported(frames, film, tmp_path)
    assert not made.clips
    if len(span) < len(frames):
        assert np.flatnonzero(~made.held[0].usable).tolist() == list(span)


def test_side_light_does_not_make_a_wall_like_a_face(sentence):
    grey = cv2.cvtColor(sentence[0][0], cv2.COLOR_RGB2GRAY)
    light = 0.1 + 0.9 / (1 + np.exp((160 - np.arange(360)) / 15))
    face, wall = (np.uint8(picture * light) for picture in (grey, np.full_like(grey, 150)))
    eyes = Window(160 + 160j, 50)
    template = Template(rigid_patch(face, eyes))
    assert template.find_near(face, eyes).likeness > 0.99
    assert template.find_near(wall, eyes).likeness < ROUGH
