"""Sittings in a real PsychoPy window, with real key presses."""

import json
import os
import random
import shutil
import subprocess
import sys
import time

import av
import numpy as np
import pytest
from PIL import Image

from eigenlips.study import read_responses, subject_progress
from eigenlips.vocabulary import DIGITS

SHORT = {"items": "words", "hold": 0.0, "practice_items": 0}
TWO = {"conditions": ["original", "pca5-test"], "items_per_condition": 2}

READ_BACK = """
import numpy as np
announce, drawn = trigger, []

def trigger(event, trial):
    from psychopy import visual
    window = visual.openWindows[0]()
    if event == "fixation":
        drawn.clear()
        def flip():
            drawn.append(np.asarray(window._getFrame(buffer="back")))
            return visual.Window.flip(window)
        window.flip = flip
    if event == "offset":
        np.save(pathlib.Path(__file__).with_name("drawn.npy"), drawn)
        del window.flip
    announce(event, trial)
"""

NO_NETWORK = """
import socket, sys

def trigger(event, trial):
    pass

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "urllib.Request"):
        print("NETWORK", event, arguments)
        raise OSError("no network in the booth")

sys.addaudithook(watch)
"""


def decode(path):
    with av.open(path) as container:
        return np.stack([frame.to_ndarray() for frame in container.decode(video=0)])


def spoken(digits):
    return " ".join(DIGITS[int(digit)] for digit in digits)


def test_a_whole_sitting_with_practice_a_rest_and_every_kind_of_key(booth, design, events):
    study = design(stimuli=TWO | {"practice_items": 1}, sitting={"rest_every": 2})
    booth.x("xdotool", "mousemove", 0, 0)  # the window must take the keyboard for itself
    booth.start("run", study.root, "--subject", "01", "--windowed")
    practice = booth.until("offset")
    booth.keys("1", "2", "3", "Return")
    answers = {
        "007": ["0", "0", "Return", "a", "minus", "space", "7", "8", "Return"],  # only 3 digits do
        "456": ["9", "BackSpace", "BackSpace", "4", "5", "1", "BackSpace", "6", "KP_Enter"],
        "159": ["KP_End", "KP_Begin", "KP_Prior", "Return"],
        "280": ["Num_Lock", "88", "80", "90", "Return"],  # the keypad's key codes
    }
    shown = []
    for keys in answers.values():
        shown.append(booth.until("offset"))
        assert len(events(study, "01")[1]) == len(shown) - 1  # saved before this one began
        booth.keys(*keys)
    assert "finished all 4 trials" in booth.finish()

    trial = ["fixation", "onset", "offset", "response"]
    assert [event for event, _ in booth.happened()] == [
        *("instructions", "instructions", *trial, "feedback", "instructions"),
        *(*trial, *trial, "rest", *trial, *trial, "end"),
    ]
    _, rows = events(study, "01")
    assert [row["response"] for row in rows] == [spoken(answer) for answer in answers]
    assert [row["stim_file"] for row in rows] == [trial["stim_file"] for trial in shown]
    assert practice["item"] not in {row["item"] for row in rows}
    for row in rows:
        flips = np.array(row["flip_times"].split(), float)
        assert len(flips) == len(decode(study.stimuli / row["stim_file"]))
        assert (flips >= np.arange(len(flips)) * 40 - 0.1).all()  # never early, however loaded
        delays = np.append(flips, 1000 * float(row["duration"])) - np.arange(len(flips) + 1) * 40
        assert (delays > 8.5).sum() <= int(row["late_frames"]) <= (delays > 8.2).sum()
        assert row["timing_fault"] == str(int(row["late_frames"] != "0"))
        assert 0 < float(row["first_key_time"]) < float(row["response_time"])
    sidecar = json.loads(events(study, "01")[0].with_suffix(".json").read_text())
    assert sidecar["booth"]["clip_pixels"] == [384, 288]
    assert sidecar["booth"]["refresh_hz"] is None  # Xvfb has none


def test_the_command_as_installed_needs_only_space_digits_and_enter_and_no_network(booth, design):
    study = design(stimuli=SHORT | TWO | {"practice_items": 1})
    booth.hook.write_text(NO_NETWORK)
    command = [sys.executable, "-m", "eigenlips", "run", study.root, "--subject", "sub-A7"]
    with booth.output.open("w") as output:
        process = subprocess.Popen(
            [*command, "--trigger", booth.hook], env=booth.environment, stdout=output, stderr=output
        )
    try:
        for _ in range(900):
            if process.poll() is None:
                booth.keys("space", "4", "Return")
                time.sleep(0.2)
    finally:
        process.kill()
    assert process.wait() == 0, booth.output.read_text()
    assert "NETWORK" not in booth.output.read_text()
    assert read_responses(study)["response"].tolist() == ["four"] * 4


def test_french_keys_count_and_early_or_held_keys_do_not(booth, design, events, need):
    need(shutil.which("setxkbmap"), "setxkbmap")
    study = design(stimuli=TWO | {"practice_items": 0})
    # The sitting waits at a clip's first frame until the test has pressed its early keys.
    gate = """
import time
announce = trigger

def trigger(event, trial):
    announce(event, trial)
    while event == "onset" and trial.number == 1 and not pathlib.Path(__file__ + ".go").exists():
        time.sleep(0.01)
"""
    booth.x("setxkbmap", "fr")
    booth.start("run", study.root, "--subject", "01", hook=gate)
    booth.until("onset")
    booth.keys("18", "18", "18", "Return")  # by key code: 10 to 19 are the top row
    booth.x("xdotool", "keydown", "17")
    booth.hook.with_suffix(".py.go").touch()
    booth.until("offset")
    booth.x("xdotool", "sleep", "1", "keyup", "17", "keydown", "10", "sleep", "1", "keyup", "10")
    booth.keys("eacute", "quotedbl", "Return")
    booth.until("offset")
    booth.keys("apostrophe", "parenleft", "minus", "Return")
    booth.until("offset")
    for _ in range(2):  # Shift is let go before the key
        booth.x("xdotool", "keydown", "50", "keydown", "16", "keyup", "50", "keyup", "16")
    booth.keys("agrave", "Return")
    booth.until("onset")
    booth.keys("Escape")
    assert "3 of 4 trials" in booth.finish()
    _, rows = events(study, "01")
    assert [row["response"] for row in rows] == [spoken(x) for x in ("123", "456", "770")]


@pytest.mark.parametrize(
    "display",
    [
        {"photodiode": "top-left"},
        {"filter": "bicubic", "gamma": 2.2, "background": 0, "photodiode": "top-left"}
        | {"width_degrees": 20.0, "screen_width_cm": 40.0, "distance_cm": 57.0},
    ],
    ids=["default", "smooth"],
)
def test_what_is_drawn_is_the_file_pixel_for_pixel(booth, design, display):
    conditions = {"conditions": ["original", "pca5-test-24x18"], "items_per_condition": 1}
    study = design(stimuli=SHORT | conditions, sitting={"display": display, "fixation_seconds": 0})
    booth.start("run", study.root, "--subject", "01", hook=READ_BACK)
    for _ in range(2):
        frames = decode(study.stimuli / booth.until("offset")["stim_file"])
        if "gamma" in display:
            size = (322, 242)  # 2 × 57 cm × tan 10°, at 16 pixels a centimetre
            large = [Image.fromarray(frame).resize(size, Image.BICUBIC) for frame in frames]
            large = np.rint(255 * (np.array(large) / 255) ** (1 / 2.2))
        else:
            zoom = 384 // frames.shape[2]
            large = frames.repeat(zoom, axis=1).repeat(zoom, axis=2)
        expected = np.full((len(frames) + 1, 480, 640), display.get("background", 128), np.uint8)
        top, left = (480 - large.shape[1]) // 2, (640 - large.shape[2]) // 2
        expected[:-1, top : 480 - top, left : 640 - left] = large
        expected[:-1, :60, :60], expected[-1, :60, :60] = 255, 0
        drawn = np.load(booth.hook.with_name("drawn.npy"))
        assert drawn.shape == (*expected.shape, 3)
        assert (drawn == expected[..., None]).all()
        booth.keys("1", "Return")
    booth.finish()


def test_a_colour_clip_of_any_size_fills_the_same_place(booth, design):
    study = design(stimuli=SHORT | TWO)
    colours = """
import numpy as np
from eigenlips.stimuli import Stimulus
from eigenlips.study.sittings import recording
frames = np.random.default_rng(0).integers(0, 256, (2, 9, 6, 3), np.uint8)
recording.read_stimulus = lambda path: Stimulus(frames, 25)
"""
    booth.start("run", study.root, "--pilot", hook=colours + READ_BACK)
    booth.until("offset")
    booth.keys("Escape")
    assert "Nothing was stored" in booth.finish()
    frames = np.random.default_rng(0).integers(0, 256, (2, 9, 6, 3), np.uint8)
    drawn = np.load(booth.hook.with_name("drawn.npy"))[-3:-1, 96:384, 128:512]
    assert (drawn == frames.repeat(32, axis=1).repeat(64, axis=2)).all()


def test_words_that_are_not_digits_are_clicked(booth, design, events):
    words = ["zero", "one", "two", "three", "four", "five", "six", "seven", "ноль"]
    study = design(
        vocabulary={"words": words, "aliases": {"eight": "ноль"}},
        stimuli=TWO | {"items": "spliced", "words_per_item": 2, "practice_items": 0},
    )
    booth.start("run", study.root, "--subject", "01")
    booth.until("offset")
    zero, five, last, nowhere = (128, 206), (512, 269), (512, 331), (5, 5)
    undo, done = (230, 437), (410, 437)
    booth.keys("x", "Return")
    for x, y in (zero, done, undo, nowhere, last, five, zero, done):
        booth.x("xdotool", "mousemove", x, y, "click", "1")
    booth.until("onset")
    booth.keys("Escape")
    booth.finish()
    assert [row["response"] for row in events(study, "01")[1]] == ["ноль five"]


def test_kills_at_every_stage_of_a_trial_lose_and_double_nothing(booth, design, events):
    study = design(stimuli=SHORT | {"items_per_condition": 2}, sitting={"rest_every": 4})
    chance = random.Random(5)
    typed, seen, before = {}, [], b""

    def respond(event, trial):
        if event in ("instructions", "rest"):
            booth.keys("space")
        if event == "offset":
            typed[trial["number"]] = digit = chance.choice("0123456789")
            booth.keys(digit, "Return")

    # The events are the instructions, and then each trial's fixation, onset, offset and response.
    for n_events in (1, 4, 3, 5, 0, 8, 2, 4, 6):
        booth.start("run", study.root, "--subject", "01", "--windowed")
        for _ in range(n_events):
            respond(*booth.next())
        time.sleep(chance.uniform(0, 0.01 if n_events in (4, 5, 8) else 0.3))  # those are saving
        booth.kill()
        reached = [trial["number"] for event, trial in booth.happened() if event == "fixation"]
        path, rows = events(study, "01")
        assert path.read_bytes().startswith(before)
        assert reached[:1] in ([], [before.count(b"\n") or 1])  # it resumed at the next trial
        assert len(rows) >= max(reached, default=1) - 1
        before = path.read_bytes()
        seen += reached

    booth.start("run", study.root, "--subject", "01", "--windowed")
    while (event := booth.next())[0] != "end":
        respond(*event)
        seen += [event[1]["number"]] if event[0] == "fixation" else []
    booth.finish()

    trials = read_responses(study)
    assert trials["trial"].tolist() == list(range(1, 13))
    assert len(events(study, "01")[1]) == trials["stim_file"].nunique() == 12
    assert trials["response"].tolist() == [spoken(typed[number]) for number in range(1, 13)]
    again = {number for number in seen if seen.count(number) > 1}
    marked = set(trials["trial"][trials["repeated"]])
    assert again and again <= marked <= set(range(1, before.count(b"\n") + 1))
    assert np.all(np.diff([float(row["onset"]) for row in events(study, "01")[1]]) > 0)


def test_a_subject_cannot_be_in_two_sittings_at_once(booth, design, cli):
    study = design()
    booth.start("run", study.root, "--subject", "01")
    booth.until("instructions")
    assert "in a sitting now" in cli("run", study.root, "--subject", "01", status=2)
    booth.keys("Escape")
    assert "0 of 36" in booth.finish()


def test_check_display_reports_the_screen_and_a_trial_run(booth, design):
    display = {"width_degrees": 10.0, "screen_width_cm": 40.0, "distance_cm": 57.0}
    booth.start("check-display", design(sitting={"display": display}).root, "--fps", "20")
    report = booth.finish()
    assert "160×120 pixels, 10.0 cm or 10.03°" in report
    assert "no vsync" in report
    assert "Trial run: 20 frames" in report


def test_clips_too_large_for_the_screen_are_refused_and_nobody_is_registered(booth, design):
    study = design(sitting={"display": {"width_pixels": 700}})
    booth.start("run", study.root, "--subject", "01")
    assert "the window is only 640×480" in booth.finish(status=2)
    assert subject_progress(study) == []


def test_no_display_is_refused_and_nobody_is_registered(design, need):
    need(sys.platform == "linux", "Linux, where a process can be without a display")
    study = design()
    result = subprocess.run(
        [sys.executable, "-m", "eigenlips", "run", study.root, "--subject", "01"],
        env={name: value for name, value in os.environ.items() if name != "DISPLAY"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2
    assert "No window can be opened" in result.stderr
    assert not list(study.root.glob("sub-*"))
