import base64
import io

import av
import numpy as np
import pytest

from eigenlips import parallel
from eigenlips.analysis.report import clips
from eigenlips.corpus.media.writing import write_video


def stimulus(path, n_frames=10, grey=0):
    frames, sound = np.full((n_frames, 21, 32, 3), grey, np.uint8), np.zeros(6400, np.float32)
    write_video(path, frames, 25, sound=sound, sample_rate=16_000)
    return path


def addresses(stimuli, staged, earlier):
    with clips.copying(stimuli, staged, earlier) as found:
        pass
    return [found.get(path, "") for path in stimuli]


@pytest.mark.parametrize("n_frames", [10, 0])
def test_a_shown_clip_keeps_its_sound_with_a_colour_picture_or_none(tmp_path, n_frames):
    [video] = addresses([stimulus(tmp_path / "clip.mkv", n_frames)], tmp_path, tmp_path)
    with av.open(io.BytesIO(base64.b64decode(video.partition(",")[2]))) as clip:
        assert {stream.type for stream in clip.streams} == {"video", "audio"}


def test_a_missing_or_damaged_stimulus_has_no_address(tmp_path):
    (tmp_path / "bad.mkv").write_text("no video")
    stimuli = [tmp_path / "lost.mkv", tmp_path / "bad.mkv"]
    assert addresses(stimuli, tmp_path, tmp_path) == ["", ""]


def test_further_clips_lie_beside_the_page_and_are_encoded_once(tmp_path, monkeypatch):
    stimuli = [stimulus(tmp_path / f"{grey}.mkv", grey=grey) for grey in (0, 200)]
    monkeypatch.setattr(clips, "_MOST_INSIDE", len(clips._encoded(stimuli[0])))
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir(), second.mkdir()
    inside, beside = addresses(stimuli, first, tmp_path)
    assert inside.startswith("data:video/webm") and (first / beside).stat().st_size > 100
    (first / beside).write_text("kept")
    assert addresses(stimuli, second, first) == [inside, beside]
    assert (second / beside).read_text() == "kept"


def test_workers_encode_the_same_clips_as_one_core(tmp_path, monkeypatch):
    stimuli = [stimulus(tmp_path / f"{grey}.mkv", grey=grey) for grey in (0, 100, 200)]
    monkeypatch.setattr(clips, "_AT_ONCE", 2)
    monkeypatch.setattr(clips, "_FEW", 1)
    found = []
    for jobs in (1, 2):
        with parallel.workers(jobs):
            found.append(addresses(stimuli, tmp_path, tmp_path / "no earlier results"))
    assert found[0] == found[1] and len(set(found[0])) == 3
