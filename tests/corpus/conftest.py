from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from eigenlips import corpus


@pytest.fixture(scope="session")
def film():
    """film(path, frames, ...): write RGB arrays or PyAV frames as a video, by default lossless."""

    def write(path, frames, *, fps=25, times=None, codec="ffv1", layout="bgr0", **more):
        frames = [
            av.VideoFrame.from_ndarray(np.ascontiguousarray(f), "rgb24")
            if isinstance(f, np.ndarray)
            else f
            for f in frames
        ]
        prepare = more.pop("prepare", lambda stream: None)
        tick = 1 / Fraction(fps) if times is None else Fraction(1, 1000)
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(path), "w") as container:
            stream = container.add_stream(codec, Fraction(fps), {"threads": "1", **more})
            stream.width, stream.height, stream.pix_fmt = frames[0].width, frames[0].height, layout
            stream.codec_context.time_base = tick
            prepare(stream)
            for number, frame in enumerate(frames):
                frame.pts = number if times is None else round(times[number] * 1000)
                frame.time_base = tick
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return write


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """A folder of six takes of the synthetic talker, and their true lip contours."""
    folder = tmp_path_factory.mktemp("drawn")
    return folder, corpus.write_synthetic_talker(folder, 6)


@pytest.fixture(scope="session")
def sentence(data):
    """A real sentence's RGB frames, and its (time, 24, 2) reference landmarks."""
    frames, _ = corpus.read_video(data / "grid/s1/bbaf2n.mp4")
    frames.flags.writeable = False
    return frames, np.load(data / "grid/s1-landmarks.npz")["bbaf2n"]


@pytest.fixture
def crop(film, tmp_path, tmp_path_factory):
    """crop(frames or path, **mouth settings): the clip that an import makes of them.

    With `held`, it may be one that is held back.
    """

    def run(frames, *, held=False, **settings):
        if isinstance(frames, np.ndarray | list):
            planes = (cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420) for frame in frames)
            raw = [av.VideoFrame.from_ndarray(plane, "yuv420p") for plane in planes]
            frames = film(tmp_path / "take.y4m", raw, codec="rawvideo", layout="yuv420p")
        mouth = corpus.MouthSettings(**settings)
        store = tmp_path_factory.mktemp("store")  # an import clears out other recordings' clips
        made = corpus.import_recordings(frames, store, mouth, need_words=False)
        if held and made.held:
            return made.held[0]
        made.require_clips("")
        return made.clips[0]

    return run
