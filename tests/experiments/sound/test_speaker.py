"""The speaker on made-up drivers, for what a null sink cannot show."""

import sys
import threading
from time import perf_counter, sleep
from types import SimpleNamespace

import numpy as np
import pytest

from eigenlips.errors import InputError
from eigenlips.experiments.psychopy import timing
from eigenlips.experiments.sound import speaker as speaker_module
from eigenlips.experiments.sound.settings import SoundSettings
from eigenlips.experiments.sound.speaker import SoundLostError, open_speaker

RATE, BLOCK, LATENCY = 48_000, 480, 0.1
ORIGIN = 1.8e9  # ALSA's clock is the calendar's


class Driver:
    """Stands in for sounddevice and its stream. It takes one rate, and keeps all that it plays."""

    PortAudioError = type("PortAudioError", (Exception,), {})
    latency, active, gives_times, channels, is_stuck = LATENCY, True, True, 2, False

    def query_devices(self, name=None, kind=None):
        device = {"name": "card", "index": 0, "hostapi": 0, "default_samplerate": RATE}
        device["max_output_channels"] = self.channels
        return device if kind else [device]

    def query_hostapis(self, index):
        return {"name": "made up"}

    def get_portaudio_version(self):
        return 1, "made up"

    def check_output_settings(self, device, channels, samplerate):
        if samplerate != RATE:
            raise self.PortAudioError

    def OutputStream(self, rate, *, callback, **options):
        self.callback, self.blocks = callback, []
        return self

    def start(self):
        self.began = perf_counter()
        threading.Thread(target=self._play, daemon=True).start()

    def close(self):
        self.active = False

    def _play(self):
        while self.active and not self.is_stuck:
            due = self.began + len(self.blocks) * BLOCK / RATE
            sleep(max(0, due - perf_counter()))
            now, heard = perf_counter() + ORIGIN, due + LATENCY + ORIGIN
            times = SimpleNamespace(currentTime=now * self.gives_times, outputBufferDacTime=heard)
            self.blocks.append(np.full((BLOCK, self.channels), np.nan, np.float32))
            self.callback(self.blocks[-1], BLOCK, times, SimpleNamespace(output_underflow=False))

    def time_of_peak(self):
        return self.began + LATENCY + np.nanargmax(np.concatenate(self.blocks)[:, 0]) / RATE


@pytest.fixture
def driver(monkeypatch):
    driver = Driver()
    monkeypatch.setitem(sys.modules, "sounddevice", driver)
    monkeypatch.setattr(speaker_module, "_STEADY", 0.15)
    return driver


def click(rate):
    """A fifth of a second, with a click in its middle."""
    return np.exp(-(((np.arange(rate // 5) / rate - 0.1) / 0.001) ** 2)).astype(np.float32) / 2


@pytest.mark.parametrize(("rate", "delay"), [(RATE, 0), (44_100, 40), (16_000, -25)])
def test_a_sound_starts_on_its_sample_allowing_for_the_delay(driver, rate, delay):
    with open_speaker(SoundSettings(delay=delay), rate) as speaker:
        speaker.load(click(rate), rate)
        speaker.start(when := perf_counter() + speaker.lead + 0.2)
        heard = speaker.finish(when)
    assert driver.time_of_peak() == pytest.approx(when + 0.1 - delay / 1000, abs=0.0005)
    assert abs(heard.lag) < 0.0001 and not heard.is_faulty and speaker.has_clock


def test_a_sound_started_too_late_is_whole_and_its_real_onset_is_told(driver):
    with open_speaker(SoundSettings(), RATE) as speaker:
        speaker.load(click(RATE), RATE)
        speaker.start(when := perf_counter() - 0.1)
        heard = speaker.finish(when)
    assert heard.is_faulty and heard.lag > 0.1
    assert driver.time_of_peak() == pytest.approx(when + heard.lag + 0.1, abs=0.02)
    assert np.nansum(np.concatenate(driver.blocks)[:, 0]) == pytest.approx(click(RATE).sum())


def test_a_driver_with_no_clock_is_timed_by_its_latency(driver):
    driver.gives_times = False
    with open_speaker(SoundSettings(), RATE) as speaker:
        speaker.load(click(RATE), RATE)
        speaker.start(when := perf_counter() + speaker.lead + 0.2)
        speaker.finish(when)
    assert driver.time_of_peak() == pytest.approx(when + 0.1, abs=0.06)
    assert not speaker.describe()["has_clock"]


def test_a_driver_that_falls_silent_without_a_word_is_taken_for_lost(driver, monkeypatch):
    with open_speaker(SoundSettings(), RATE) as speaker:
        monkeypatch.setattr(speaker_module, "_STALLED", 0.3)
        speaker.load(click(RATE), RATE)
        driver.is_stuck = True
        speaker.start(perf_counter() + speaker.lead)
        with pytest.raises(SoundLostError, match="card, made up has stopped"):
            speaker.finish(0)


def test_one_ear_needs_two_channels(driver):
    driver.channels = 1
    with (
        pytest.raises(InputError, match="one channel"),
        open_speaker(SoundSettings(ear="left"), RATE),
    ):
        pass


@pytest.mark.parametrize("refresh", [60, 59.94, 144])
def test_the_first_frame_appears_at_the_refresh_that_was_foretold(refresh):
    refreshes, foretold = iter(1000 + np.arange(100) / refresh), []
    timing.count_down(refreshes.__next__, refresh, 0.17, foretold.append)
    assert foretold == [pytest.approx(next(refreshes))] and foretold[0] >= 1000.17
