import csv
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
import tomllib
from contextlib import nullcontext
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
import tomli_w

import eigenlips
from eigenlips.experiments.trials import Answer, Playback, Stopped
from eigenlips.study import Study
from eigenlips.study.sittings import running

PATIENCE = 180  # seconds; only a failing test waits so long
QUICK = {"pause_seconds": 0, "fixation_seconds": 0.05, "feedback_seconds": 0.05}


@pytest.fixture(scope="session")
def edit():
    """edit(study, sitting={...}): change tables of study.toml, and open the study again."""

    def change(study, **tables):
        content = tomllib.loads(study.file.read_text(encoding="utf-8"))
        for name, values in tables.items():
            content[name] = content.get(name, {}) | values
        study.file.write_text(tomli_w.dumps(content), encoding="utf-8")
        return Study(study.root)

    return change


@pytest.fixture
def design(study_copy, edit, no_figures):
    """design(stimuli={...}, sitting={...}): a booth's study, with short pauses and no videos."""

    def make(sitting=(), **tables):
        study = edit(study_copy, sitting=QUICK | dict(sitting), **tables)
        eigenlips.study.run_step(study, "stimuli")
        shutil.rmtree(study.recordings)
        return study

    return make


@pytest.fixture(scope="session")
def events():
    """events(study, "01"): the subject's file, and its rows as the csv module reads them."""

    def read(study, subject):
        path = study.root / f"sub-{subject}/beh/sub-{subject}_task-digits_events.tsv"
        lines = path.read_text(encoding="utf-8").splitlines()
        return path, list(csv.DictReader(lines, delimiter="\t"))

    return read


@pytest.fixture
def sit(monkeypatch):
    """sit(study, "01", trials=5): `run_sitting` without a window, stopped in the next trial.

    `answer` is the words, or a function of the trial. `person` answers questions by their names.
    """
    booth = {"system": "none", "versions": {"psychopy": "none"}}

    def run(
        study,
        subject,
        trials=None,
        *,
        answer=lambda trial: trial.target.split(),
        refresh=60,
        before=lambda trial: None,
        person=(),
        pilot=False,
        session=1,
    ):
        def run_trials(procedure, record):
            left = trials
            for trial in procedure:
                before(trial)
                frames = record.begin(trial).frames
                if left == 0:
                    raise Stopped
                now = time.perf_counter()
                flips = tuple(now + frame / 1e5 for frame in range(len(frames) + 1))
                words = tuple(answer(trial) if callable(answer) else answer)
                record.save(trial, Playback(flips, 0, 0), Answer(words, 0.5, 1.25))
                procedure.record(trial, words)
                left = left and left - (not trial.practice)

        sitting = SimpleNamespace(
            run=run_trials,
            ask_consent=lambda: person["consent"],
            ask_questions=lambda questions: {q.name: person[q.name] for q in questions},
        )
        screen = SimpleNamespace(refresh=refresh, describe=lambda: booth)
        monkeypatch.setattr(running, "open_screen", lambda *_, **__: nullcontext(screen))
        monkeypatch.setattr(running, "open_sound", lambda *_: nullcontext())
        monkeypatch.setattr(running, "Sitting", lambda *_: sitting)
        command = running.run_pilot if pilot else running.run_sitting
        return command(study, subject, session=session)

    return run


TRIGGER = """
import json, pathlib

def trigger(event, trial):
    with pathlib.Path(__file__).with_suffix(".log").open("a") as log:
        print(json.dumps([event, trial and vars(trial)]), file=log)
"""

# A fork of a process that has loaded the libraries, but no display, starts in a third of the time.
LOADED = [
    *("eigenlips.cli.run", "eigenlips.study.sittings.running", "eigenlips.study.sittings.booths"),
    *("psychopy.monitors", "psychopy.alerts", "psychopy.data", "psychopy.plugins"),
    *("psychopy.tools.linebreak", "fontTools.ttLib", "freetype", "requests", "bs4"),
]
FORKED = """
import gc, os
gc.freeze()
gc.set_threshold(50_000)
os.environ.update(environment)
for stream in (1, 2):
    os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), stream)
from eigenlips.experiments.psychopy import display_check
display_check._CLIP_SECONDS = 0.25
from eigenlips.cli import main
main(arguments)
"""


class Booth:
    """A virtual screen and keyboard, and the ``eigenlips`` process that is using them."""

    def __init__(self, display, folder):
        self.environment = os.environ | {"DISPLAY": display}
        self.hook, self.output = folder / "hook.py", folder / "output.txt"
        self.process = None

    def start(self, *arguments, hook="", environment=()):
        self.hook.write_text(TRIGGER + hook)
        for path in (self.hook.with_suffix(".log"), self.output):
            path.write_text("")
        self.taken = 0
        arguments = [*arguments, *(["--trigger", self.hook] if arguments[0] == "run" else [])]
        names = {"environment": self.environment | dict(environment), "output": str(self.output)}
        names["arguments"] = [str(argument) for argument in arguments]
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(LOADED)
        self.process = context.Process(target=exec, args=(FORKED, names))
        self.process.start()

    def x(self, *arguments):
        command = [str(argument) for argument in arguments]
        subprocess.run(command, env=self.environment, check=True, timeout=PATIENCE)

    def keys(self, *keys):
        self.x("xdotool", "key", *keys)

    def happened(self):
        lines = self.hook.with_suffix(".log").read_text().split("\n")[:-1]
        return [tuple(json.loads(line)) for line in lines]

    def next(self):
        """Wait for the sitting's next event, and return its name and its trial."""
        deadline = time.monotonic() + PATIENCE
        while True:
            alive = self.process.is_alive()
            if len(happened := self.happened()) > self.taken:
                self.taken += 1
                return happened[self.taken - 1]
            assert alive and time.monotonic() < deadline, self.output.read_text()
            time.sleep(0.01)

    def until(self, wanted):
        """Press Space wherever it is asked for, until the event `wanted`. Return its trial."""
        while (event := self.next())[0] != wanted:
            if event[0] in ("instructions", "rest"):
                self.keys("space")
        return event[1]

    def finish(self, status=0):
        self.process.join(PATIENCE)
        assert self.process.exitcode == status, self.output.read_text()
        return self.output.read_text()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.join()


@pytest.fixture
def booth(need, tmp_path):
    need(sys.platform == "linux" and shutil.which("Xvfb"), "Xvfb")
    need(shutil.which("xdotool"), "xdotool")
    need(find_spec("psychopy"), "PsychoPy, which needs Python 3.11 or 3.12")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "640x480x24",
        "-noreset",
        "-nolisten",
        "tcp",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        booth = Booth(f":{int(server.stdout.readline())}", tmp_path)
        try:
            yield booth
        finally:
            booth.kill()
            server.terminate()
