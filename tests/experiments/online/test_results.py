import math

import pytest

from eigenlips.experiments.online.results import Response


def on_60_hz(start, n_frames=50):
    return [0] + [math.ceil((start + n / 25) * 60) / 60 for n in range(1, n_frames)]


@pytest.mark.parametrize(
    ("frames", "late", "dropped"),
    [
        (on_60_hz(0), 0, 0),
        (on_60_hz(0.21), 0, 0),  # slow to start, and then on time
        ([0, 0.04, None, None, 0.16], 2, 2),
        ([0, 0.04, 0.11, 0.12], 1, 0),
        ([0, 0.04, 0.18, 0.22], 2, 2),
        ([0, None, None], 2, 2),  # in a hidden tab
    ],
)
def test_late_and_dropped_frames(frames, late, dropped):
    facts = {"time": 0, "place": 0, "duration": 2, "repeated": False, "words": ()}
    response = Response(what="response", frames=frames, first_key_time=1, response_time=1, **facts)
    playback = response.playback(25)
    assert (playback.late, playback.dropped) == (late, dropped)
