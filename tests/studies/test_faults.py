import os
import subprocess
import sys
import threading

import pytest

from eigenlips.study import Study, open_recordings
from eigenlips.study.steps import locked


def test_a_build_waits_while_another_command_reads_the_clips(study_copy, caplog):
    entered = threading.Event()

    def build():
        with locked(Study(study_copy.root)):
            entered.set()

    with open_recordings(study_copy.root):
        (other := threading.Thread(target=build)).start()
        while not caplog.records and other.is_alive():
            other.join(0.01)
        assert not entered.is_set()
    other.join()
    assert entered.is_set()


def test_a_step_clears_what_a_kill_left_and_nothing_beyond_a_link(study_copy, cli, tmp_path):
    theirs = tmp_path / "outside/.partial-theirs"
    ours = study_copy.simulated_trials.with_name(".partial-ours.csv")
    theirs.parent.mkdir()
    theirs.touch()
    ours.touch()
    try:
        (study_copy.results / "link").symlink_to(theirs.parent, target_is_directory=True)
    except OSError:
        pytest.skip("needs symbolic links")
    cli("simulate", study_copy.root, "--subjects", 2)
    cli("analyze", study_copy.root)
    assert theirs.exists() and not ours.exists()


def test_text_that_a_pipe_cannot_encode_is_still_printed(demo_study, tmp_path):
    root = tmp_path / "κ研究"
    command = ["-m", "eigenlips", "init", root, "--recordings", demo_study.recordings]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([sys.executable, *command], env=environment)
    assert b"\\u03ba\\u7814\\u7a76" in printed


def test_a_file_that_another_program_holds_is_named(study_copy, cli):
    study_copy.simulated_trials.unlink()
    study_copy.simulated_trials.mkdir()  # which no file can replace, on any system
    output = cli("simulate", study_copy.root, "--subjects", 1, status=2)
    assert f"{study_copy.simulated_trials}: " in output and ".partial" not in output
