import base64
import io

import av
import numpy as np
import pytest

from eigenlips.analysis.report.clips import _video_and_poster
from eigenlips.corpus.media.writing import write_video


@pytest.mark.parametrize("n_frames", [10, 0])
def test_a_shown_clip_keeps_its_sound_with_a_colour_picture_or_none(tmp_path, n_frames):
    frames, sound = np.zeros((n_frames, 24, 32, 3), np.uint8), np.zeros(6400, np.float32)
    write_video(tmp_path / "clip.mkv", frames, 25, sound=sound, sample_rate=16_000)
    video, _ = _video_and_poster(tmp_path / "clip.mkv")
    with av.open(io.BytesIO(base64.b64decode(video.partition(",")[2]))) as clip:
        assert {stream.type for stream in clip.streams} == {"video", "audio"}
