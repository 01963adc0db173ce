"""What the writer is given is what FFmpeg decodes."""

import io

import av
import numpy as np
import pytest
from scipy import signal

from eigenlips.corpus import read_video
from eigenlips.corpus.media.writing import LOSSLESS, MP4, WEBM, write_video

RNG = np.random.default_rng(0)


def samples_of(path):
    """Return the decoded samples, their rate, and the time of the first."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    return np.hstack([f.to_ndarray()[0] for f in frames]), frames[0].sample_rate, frames[0].time


@pytest.mark.parametrize("shape", [(7, 23, 31), (7, 23, 31, 3)])
def test_lossless_keeps_every_pixel_and_sample(tmp_path, shape):
    frames = RNG.integers(0, 256, shape, np.uint8)
    sound = RNG.integers(-(2**15), 2**15, 12_345, np.int16)
    write_video(tmp_path / "a.mkv", frames, 30000 / 1001, sound=sound, sample_rate=44_100)
    read, fps = read_video(tmp_path / "a.mkv")
    np.testing.assert_array_equal(read if len(shape) == 4 else read[..., 0], frames)
    heard, rate, start = samples_of(tmp_path / "a.mkv")
    np.testing.assert_array_equal(heard, sound)
    assert (fps, rate, start) == (30000 / 1001, 44_100, 0)


def test_sound_alone_keeps_24_bits_of_floats(tmp_path):
    sound = RNG.uniform(-1, 1, 5000)
    write_video(tmp_path / "a.mkv", [], 25, sound=sound, sample_rate=50_000)
    np.testing.assert_allclose(samples_of(tmp_path / "a.mkv")[0] / 2**31, sound, atol=2**-22)


@pytest.mark.parametrize("level", [90, (200, 90, 40)])
@pytest.mark.parametrize("encoding", [MP4, WEBM])
def test_copies_keep_levels_blocks_and_synchrony(tmp_path, encoding, level):
    frames = np.zeros((25, 6, 8, *np.shape(level)), np.uint8)
    frames[:, :, 4:] = level
    sound = signal.lfilter(*signal.butter(4, 0.2), RNG.normal(0, 0.2, 48_000))
    path = tmp_path / f"a.{encoding.container}"
    write_video(path, frames, 25, encoding, size=(64, 48), sound=sound, sample_rate=48_000)
    read, _ = read_video(path)
    assert read.shape == (25, 48, 64, 3)
    assert read[:, :, :30].max() <= 4 and np.abs(read[:, :, 34:] - np.array(level)).max() <= 4
    heard, rate, start = samples_of(path)
    lag = signal.correlate(heard, sound).argmax() - (len(sound) - 1)
    assert start + lag / rate == pytest.approx(0, abs=0.001)


@pytest.mark.parametrize("encoding", [LOSSLESS, WEBM])
def test_equal_input_gives_equal_bytes(encoding):
    frames, sound = RNG.integers(0, 256, (5, 24, 32), np.uint8), RNG.uniform(-1, 1, 3200)
    files = io.BytesIO(), io.BytesIO()
    for file in files:
        write_video(file, frames, 25, encoding, sound=sound, sample_rate=16_000)
    assert files[0].getvalue() == files[1].getvalue()


def test_sound_that_would_clip_is_refused_and_nothing_is_left(tmp_path):
    with pytest.raises(ValueError, match="clip"):
        write_video(tmp_path / "a.mkv", [], 25, sound=np.array([0, 1.1]), sample_rate=16_000)
    assert not list(tmp_path.iterdir())
