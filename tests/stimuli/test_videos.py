import base64
import io
import re

import av
import numpy as np
import pytest

from eigenlips.errors import InputError
from eigenlips.stimuli import Stimulus, encode_stimulus, read_stimulus

RNG = np.random.default_rng(0)
GREY = RNG.integers(0, 256, (30, 11, 15), dtype=np.uint8)
COLOUR = RNG.integers(0, 256, (30, 11, 15, 3), dtype=np.uint8)
FPS = 30000 / 1001
SOUND = (RNG.integers(-(2**23), 2**23, round(30 / FPS * 44_100)) / 2**23).astype(np.float32)
KINDS = [(COLOUR, None), (GREY, SOUND), (COLOUR, SOUND), (None, SOUND)]


@pytest.mark.parametrize(("frames", "sound"), KINDS)
def test_picture_and_sound_come_back_exactly(tmp_path, frames, sound):
    (tmp_path / "a.mkv").write_bytes(encode_stimulus(frames, FPS, sound, 44_100))
    found = read_stimulus(tmp_path / "a.mkv")
    assert np.array_equal(found.frames, frames) and np.array_equal(found.sound, sound)
    assert found.fps == (0 if frames is None else FPS)
    assert found.sample_rate == (0 if sound is None else 44_100)
    assert found.seconds == pytest.approx(1.001, abs=1e-4)
    with av.open(tmp_path / "a.mkv") as container:
        assert {stream.start_time for stream in container.streams} == {0}


@pytest.mark.parametrize(("frames", "sound"), KINDS)
@pytest.mark.parametrize("kept", [0.05, 0.5, 0.97])
def test_a_file_that_is_cut_short_is_refused(tmp_path, frames, sound, kept):
    content = encode_stimulus(frames, FPS, sound, 44_100)
    (tmp_path / "a.mkv").write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match="damaged"):
        read_stimulus(tmp_path / "a.mkv")


@pytest.mark.parametrize(
    ("frames", "sound", "streams"),
    [(GREY, None, ["video"]), (COLOUR, SOUND, ["video", "audio"]), (None, SOUND, ["audio"])],
)
def test_a_stimulus_plays_in_a_notebook_and_sound_waits_to_be_started(frames, sound, streams):
    page = Stimulus(frames, FPS, sound, 44_100)._repr_html_()
    content = base64.b64decode(re.search('base64,([^"]*)', page)[1])
    assert [stream.type for stream in av.open(io.BytesIO(content)).streams] == streams
    assert ("autoplay" in page) == (sound is None)
