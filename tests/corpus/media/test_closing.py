"""A closed recording's decoder is freed at once, or thousands of clips would fill the memory."""

import gc
from itertools import islice

import numpy as np
import pytest
from PIL import Image

from eigenlips.corpus import read_sound, write_synthetic_talker
from eigenlips.corpus.media.sources import Movie
from eigenlips.corpus.media.video import Video, open_video, pick_frames


def count_alive():
    return sum(type(thing) in (Movie, Video) for thing in gc.get_objects())


@pytest.fixture
def n_left():
    """Counts the movies and videos that a test leaves, with no garbage collector to free them."""
    gc.collect()
    gc.disable()
    before = count_alive()
    yield lambda: count_alive() - before
    gc.enable()


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("closing")
    write_synthetic_talker(folder / "talker", n_utterances=1)
    (folder / "stills").mkdir()
    for number in range(10):
        picture = Image.fromarray(np.full((48, 64, 3), number, np.uint8))
        picture.save(folder / "stills" / f"{number:03}.png")
    return {"video": folder / "talker" / "triple001.mp4", "stills": folder / "stills"}


@pytest.mark.parametrize("kind", ["video", "stills"])
@pytest.mark.parametrize("n_frames", [0, 3, None])
def test_reading_some_or_all_of_the_frames_leaves_nothing(recordings, n_left, kind, n_frames):
    with open_video(recordings[kind]) as video:
        list(islice(video, n_frames))
        assert n_left()
    del video
    assert n_left() == 0


@pytest.mark.parametrize("kind", ["video", "stills"])
def test_picking_frames_leaves_nothing(recordings, n_left, kind):
    picked = pick_frames(recordings[kind], [2, 7], fields="auto", still_fps=25, threads=1)
    assert len(list(picked)) == 2
    assert n_left() == 0


def test_reading_the_sound_leaves_nothing(recordings, n_left):
    read_sound(recordings["video"])
    assert n_left() == 0
