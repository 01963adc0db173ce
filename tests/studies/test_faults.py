import os
import subprocess
import sys
import threading

import pytest

from eigenlips.errors import InputError
from eigenlips.experiments.triggers import load_trigger
from eigenlips.storage.tables import MAX_TABLE_BYTES
from eigenlips.study import Study, open_recordings
from eigenlips.study.pipeline.running import locked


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


def test_a_step_clears_what_a_kill_left_and_nothing_beyond_a_link(
    study_copy, cli, tmp_path, no_figures
):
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


CAPPED = """
import resource, sys
from eigenlips.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))
main(sys.argv[1:])
"""


def test_a_write_that_fails_halfway_gives_one_message_and_is_not_trusted(
    study_copy, cli, no_figures
):
    pytest.importorskip("resource")
    before = study_copy.coder_index.read_bytes()
    study_copy.coder_index.unlink()
    command = [sys.executable, "-c", CAPPED, "code", study_copy.root, "--jobs", "1"]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode == 2 and len(failed.stderr.splitlines()) == 1, failed.stderr
    assert "code       not done" in cli("status", study_copy.root)
    cli("code", study_copy.root)
    assert study_copy.coder_index.read_bytes() == before


SHORT_OF_MEMORY = """
import resource, sys
from eigenlips.cli import main
from eigenlips.study import analyze_tables
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 150_000_000,) * 2)
main(sys.argv[1:])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory through Linux's RLIMIT_AS")
@pytest.mark.parametrize(
    ("size", "message"), [(MAX_TABLE_BYTES + 1, "limit for a table"), (200_000_000, "of memory")]
)
def test_a_huge_table_gives_one_message_under_a_cap_on_memory(tmp_path, size, message):
    with (tmp_path / "trials.csv").open("wb") as file:
        file.truncate(size)
    command = [sys.executable, "-c", SHORT_OF_MEMORY, "analyze", "trials.csv"]
    (line,) = subprocess.run(command, cwd=tmp_path, capture_output=True).stderr.splitlines()
    assert message in line.decode()


def test_a_transcript_never_takes_the_place_of_labels(cli, tmp_path):
    (tmp_path / "take [1].MOV").touch()
    labels = tmp_path / "take [1].csv"
    labels.write_text("file,start,end,word\ntake,0,1,blue\n")
    assert "labels of take [1].MOV" in cli("transcribe", "model", tmp_path, "-o", labels, status=2)
    assert "blue" in labels.read_text()


def test_a_trigger_that_fails_is_named_with_its_line(tmp_path):
    (tmp_path / "eeg.py").write_text("def trigger(event, trial):\n    return 1 / len(event)\n")
    trigger = load_trigger(tmp_path / "eeg.py")
    assert trigger("rest", None) == 0.25
    with pytest.raises(InputError, match=r"eeg\.py, line 2, failed with ZeroDivisionError"):
        trigger("", None)


def test_a_trigger_that_is_not_python_is_blamed_at_its_line(tmp_path):
    (tmp_path / "eeg.py").write_text("import time\ndef trigger(event, trial)\n    pass\n")
    with pytest.raises(InputError, match=r"eeg\.py, line 2, failed with SyntaxError"):
        load_trigger(tmp_path / "eeg.py")


def test_a_command_may_be_spelt_the_british_way(cli):
    assert "Write statistics" in cli("analyse", "--help")
