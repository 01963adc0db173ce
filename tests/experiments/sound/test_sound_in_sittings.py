"""Real sittings, whose sound is recorded from a PulseAudio server of the test's own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import correlate

import eigenlips
from eigenlips.stimuli import read_stimulus
from eigenlips.study import Study

RATE = 16_000  # the synthetic talker's, so that nothing is resampled
PATIENCE = 120
HEARD = {
    "conditions": [],
    "cross": [{"picture": ["original", "none"], "snr": -4}, {"picture": "original"}],
    "items": "words",
    "items_per_condition": 2,
    "practice_items": 0,
    "hold": 0.0,
}
ALSA = "pcm.!default { type pulse }\npcm.headphones { type pulse }\n"


class SoundServer:
    """A null sink, and the only sound devices that a process with `environment` finds."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        (folder / "alsa.conf").write_text(ALSA)
        self.environment = {
            "PULSE_SERVER": f"unix:{folder}/native",
            "PULSE_COOKIE": f"{folder}/cookie",
            "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
        }
        self.hook = f"import os\nos.environ.update({self.environment!r})\n"

    def plug_in(self):
        folders = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(self.folder))
        sink = f"module-null-sink sink_name=booth rate={RATE} format=float32le norewinds=1"
        socket = f"module-native-protocol-unix socket={self.folder}/native auth-anonymous=1"
        server = ["pulseaudio", "-n", "--exit-idle-time=-1", "-L", sink, "-L", socket]
        self._start(server, folders, subprocess.DEVNULL)
        self._wait_for(lambda: (self.folder / "native").exists())
        recorder = ["parec", "-d", "booth.monitor", f"--rate={RATE}", "--format=float32le"]
        with (self.folder / "heard.raw").open("wb") as file:
            self._start([*recorder, "--latency-msec=20"], {}, file)
        self._wait_for(lambda: len(self.recorded()))

    def unplug(self):
        while self.processes:
            process = self.processes.pop()
            process.kill()
            process.wait()
        (self.folder / "native").unlink(missing_ok=True)

    def recorded(self):
        """Return all that has been played, shape (n_samples, 2)."""
        content = (self.folder / "heard.raw").read_bytes()
        return np.frombuffer(content[: len(content) // 8 * 8], np.float32).reshape(-1, 2)

    def drained(self):
        """As `recorded`, once the recorder has caught up."""
        enough = len(self.recorded()) + RATE // 2
        self._wait_for(lambda: len(self.recorded()) > enough)
        return self.recorded()

    def _start(self, command, environment, output):
        environment = os.environ | self.environment | environment
        process = subprocess.Popen(
            command, env=environment, stdout=output, stderr=subprocess.DEVNULL
        )
        self.processes.append(process)

    def _wait_for(self, ready):
        deadline = time.monotonic() + PATIENCE
        while not ready():
            assert time.monotonic() < deadline and self.processes[-1].poll() is None
            time.sleep(0.01)


@pytest.fixture
def server(need):
    need(shutil.which("pulseaudio") and shutil.which("parec"), "PulseAudio, with its utilities")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        server = SoundServer(Path(folder))
        try:
            yield server
        finally:
            server.unplug()


@pytest.fixture(scope="module")
def built(demo_study, copy_folder, edit, tmp_path_factory, without_figures):
    study = Study(copy_folder(demo_study.root, tmp_path_factory.mktemp("heard") / "study"))
    quick = {"pause_seconds": 0, "fixation_seconds": 0.3, "feedback_seconds": 0.05}
    study = edit(study, stimuli=HEARD, sitting=quick)
    with without_figures():
        eigenlips.study.run_step(study, "stimuli")
    for folder in (study.recordings, study.root / "derivatives" / "sound"):
        shutil.rmtree(folder)  # a booth needs neither
    return study


@pytest.fixture
def study(built, tmp_path):
    return Study(shutil.copytree(built.root, tmp_path / "study"))


def answer(booth):
    trial = booth.until("offset")
    booth.keys("1", "Return")
    return trial


def until_heard(booth):
    """Answer silent trials until one with sound begins, and return that."""
    while "snr" not in (trial := booth.until("onset"))["condition"]:
        answer(booth)
    return trial


def find(sound, recording):
    """Return where a sound is in a recording, and the largest error of any of its samples."""
    start = correlate(recording, sound, "valid").argmax()
    return start, np.abs(recording[start : start + len(sound)] - sound).max()


def test_each_trial_plays_its_own_file_whole_and_when_the_log_says(booth, server, study, events):
    server.plug_in()
    booth.start("run", study.root, "--subject", "01", "--windowed", hook=server.hook)
    for _ in range(6):
        answer(booth)
    printed = booth.finish()
    assert "finished all 6 trials" in printed and "has not been measured" in printed

    left, right = server.drained().T
    assert np.array_equal(left, right)
    path, rows = events(study, "01")
    unexplained, clocks = left.copy(), []
    for row in rows:
        sound = read_stimulus(study.stimuli / row["stim_file"]).sound
        if sound is None:
            assert row["sound_lag"] == row["sound_dropouts"] == "n/a"
            continue
        is_faulty = abs(float(row["sound_lag"])) > 0.01 or row["sound_dropouts"] != "0"
        assert row["timing_fault"] == str(int(is_faulty or row["late_frames"] != "0"))
        start, error = find(sound, left)
        if row["sound_dropouts"] == "0":  # an overloaded machine may drop some, but must say so
            assert error < 1e-6
            unexplained[start : start + len(sound)] = 0
            clocks.append(start / RATE - float(row["onset"]) - float(row["sound_lag"]))
    assert len(clocks) >= 2 and np.ptp(clocks) < 0.005
    assert len(clocks) < 4 or not unexplained.any()
    lags = [abs(float(row["sound_lag"])) for row in rows if row["sound_lag"] != "n/a"]
    assert min(lags) < 0.01
    sound = json.loads(path.with_suffix(".json").read_text())["booth"]["sound"]
    assert sound["device"] == "default, ALSA" and sound["calibration"] is None


HOLD_UP_THE_PICTURE = """
import time
from eigenlips.experiments.sound.speaker import Speaker
start = Speaker.start

def start_and_dawdle(speaker, when):
    start(speaker, when)
    Speaker.start = start
    time.sleep(when - time.perf_counter() + 0.05)

Speaker.start = start_and_dawdle
"""


def test_a_sound_out_of_step_and_a_dropout_are_timing_faults(booth, server, study, events, edit):
    study = edit(study, sitting={"sound": {"device": "headph", "ear": "right"}})
    server.plug_in()
    hook = server.hook + HOLD_UP_THE_PICTURE
    booth.start("run", study.root, "--subject", "01", "--windowed", hook=hook)
    early = until_heard(booth)
    answer(booth)
    broken = until_heard(booth)
    os.kill(booth.process.pid, signal.SIGSTOP)
    time.sleep(0.4)
    os.kill(booth.process.pid, signal.SIGCONT)
    answer(booth)
    booth.until("fixation")
    booth.keys("Escape")
    booth.finish()

    rows = {row["stim_file"]: row for row in events(study, "01")[1]}
    assert float(rows[early["stim_file"]]["sound_lag"]) < -0.01
    assert int(rows[broken["stim_file"]]["sound_dropouts"]) > 0
    assert {rows[trial["stim_file"]]["timing_fault"] for trial in (early, broken)} == {"1"}
    left, right = server.drained().T
    assert right.any() and not left.any()
    assert find(read_stimulus(study.stimuli / broken["stim_file"]).sound, right)[1] > 0.001


def test_no_device_or_one_unplugged_stops_the_sitting_and_loses_nothing(
    booth, server, study, events, edit
):
    run = ("run", study.root, "--subject", "01", "--windowed")
    booth.start(*run, hook=server.hook)
    assert "no sound device" in booth.finish(status=2)
    server.plug_in()
    edit(study, sitting={"sound": {"device": "Scarlett"}})
    booth.start(*run, hook=server.hook)
    assert "headphones, ALSA" in booth.finish(status=2)
    assert not (study.root / "sub-01").exists()

    edit(study, sitting={"sound": {}})
    booth.start(*run, hook=server.hook)
    answer(booth)
    cut_off = until_heard(booth)
    server.unplug()
    printed = booth.finish(status=2)
    assert "unplugged" in printed and "Traceback" not in printed
    saved = events(study, "01")[1]
    assert len(saved) == cut_off["number"] - 1

    server.plug_in()
    booth.start(*run, hook=server.hook)
    assert answer(booth) == cut_off
    booth.until("response")
    booth.keys("Escape")
    booth.finish()
    *earlier, again = events(study, "01")[1]
    assert earlier == saved and again["repeated"] == "1"


def test_calibration_plays_the_noise_and_a_loud_booth_runs_no_sitting(booth, server, study):
    server.plug_in()
    played = []

    def calibrate(reading):
        environment = os.environ | server.environment
        with subprocess.Popen(
            [sys.executable, "-m", "eigenlips", "calibrate", study.root],
            env=environment,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert "meter" in process.stdout.readline()
            for _ in range(3):
                played[:] = server.drained()[-RATE // 2 :, 0]
            return process.communicate(f"{reading}\n", PATIENCE)[0], process.returncode

    printed, status = calibrate("84 dB\n84,0")  # with the speech at -4 dB, that makes 85.5
    assert status == 2 and "85.5 dB SPL" in printed and "down by 0.5 dB" in printed
    assert 10 * np.log10(np.mean(np.square(played))) == pytest.approx(-30, abs=1.5)
    booth.start("run", study.root, "--subject", "01", "--windowed", hook=server.hook)
    assert "max_level" in booth.finish(status=2) and not (study.root / "sub-01").exists()

    booth.start("calibrate", study.root, "--reading", 65, environment=server.environment)
    assert "66.5" in booth.finish()
    check = ("check-display", study.root, "--windowed", "--fps", 10)
    booth.start(*check, environment=server.environment)
    printed = booth.finish()
    assert "Sound: default, ALSA, at 16000 Hz, to both ears" in printed
    assert "Trial run with sound: 4 clips" in printed and "the noise is 65 dB SPL" in printed
