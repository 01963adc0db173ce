"""Pacing, on a model of a monitor: Xvfb has no refresh to wait for."""

import math
from functools import partial

import numpy as np
import pytest

from eigenlips.experiments.psychopy import timing
from eigenlips.experiments.psychopy.display_check import suitability


class Monitor:
    def __init__(self, monkeypatch, hertz, drawing=0.001, stalls=()):
        self.hertz, self.drawing, self.stalls = hertz, drawing, dict(stalls)
        self.now, self.shown = 0.0, []
        self.jitter = np.random.default_rng(0)
        monkeypatch.setattr(timing, "sleep", self.sleep)
        monkeypatch.setattr(timing, "perf_counter", lambda: self.now)

    def sleep(self, seconds):
        self.now += seconds

    def flip(self, frame=None):
        self.now += self.drawing + self.stalls.pop(frame, 0)
        if self.hertz:
            self.now = math.ceil(self.now * self.hertz) / self.hertz + self.jitter.uniform(0, 3e-4)
        self.shown.append(frame)
        return self.now

    def play(self, frames, fps, measured):
        flips = [partial(self.flip, frame) for frame in range(frames + 1)]
        return timing.play(flips, fps, measured, lambda: None)


@pytest.mark.parametrize("hertz", [50, 59.94, 75, 144, 240])
def test_the_refresh_rate_is_measured(monkeypatch, hertz):
    assert timing.measure_refresh(Monitor(monkeypatch, hertz).flip) == pytest.approx(hertz, 2e-3)


@pytest.mark.parametrize("drawing", [0.0005, 1 / 60])
def test_slow_drawing_is_not_taken_for_a_refresh(monkeypatch, drawing):
    assert timing.measure_refresh(Monitor(monkeypatch, None, drawing).flip) is None


@pytest.mark.parametrize(
    ("fps", "hertz", "holds"), [(25, 60, {2, 3}), (25, 75, {3}), (50, 60, {1, 2}), (30, 59.94, {2})]
)
def test_each_frame_begins_on_the_nearest_refresh(monkeypatch, fps, hertz, holds):
    monitor = Monitor(monkeypatch, hertz)
    playback = monitor.play(100, fps, hertz)
    assert {monitor.shown.count(frame) for frame in range(100)} == holds
    errors = np.array(playback.flips) - playback.flips[0] - np.arange(101) / fps
    assert np.abs(errors).max() < 0.5 / hertz
    assert (playback.late, playback.dropped) == (0, 0)


@pytest.mark.parametrize("hertz", [75, None])
@pytest.mark.parametrize(("stall", "late", "dropped"), [(0.015, 1, 0), (0.045, 2, 1)])
def test_a_stall_is_counted_and_no_frame_is_skipped(monkeypatch, hertz, stall, late, dropped):
    monitor = Monitor(monkeypatch, hertz, stalls={10: stall})
    playback = monitor.play(50, 25, hertz)
    assert list(dict.fromkeys(monitor.shown)) == list(range(51))
    assert (playback.late, playback.dropped) == (late, dropped)
    assert playback.flips[-1] - playback.flips[0] == pytest.approx(2, abs=0.002)


def test_a_clip_keeps_its_speed_if_flips_stop_waiting_for_the_screen(monkeypatch):
    playback = Monitor(monkeypatch, None).play(50, 25, 75)
    assert playback.flips[-1] - playback.flips[0] == pytest.approx(2, abs=1 / 75)


def test_the_experimenter_is_told_which_rates_suit():
    assert "uneven" in suitability(25, 60) and "50 or 75 or 100 Hz" in suitability(25, 60)
    assert "suits" in suitability(25, 74.97)
    assert "suits" in suitability(29.97, 60)
    assert "too slow" in suitability(100, 60)
