"""A sitting that was renamed or moved within its study is never passed over."""

import re
import shutil

import pytest

from eigenlips.errors import InputError
from eigenlips.study import Study, build, read_responses, run_step, status

EVENTS = "sub-02/beh/sub-02_task-digits_events.tsv"


@pytest.fixture
def study(tmp_path):
    """A study of one stimulus, which subjects 01 and 02 have answered."""
    (tmp_path / "study.toml").write_text('recordings = "videos"\n')
    write(tmp_path / "stimuli/manifest.csv", "stim_file,condition,item,target\na.mp4,c,a,one\n")
    for id_, time in (("01", 1.5), ("02", 2.5)):
        lines = f"stim_file\ttarget\tresponse\tresponse_time\na.mp4\tone\tone\t{time}\n"
        write(tmp_path / EVENTS.replace("02", id_), lines)
    return Study(tmp_path)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


@pytest.mark.parametrize(
    "moved",
    [
        "Sub-02/beh/sub-02_task-digits_events.tsv",
        "sub_02/beh/anna.csv",
        "sub-02/Beh/sub-02_task-digits_events.tsv",
        "sub-02/beh/Sub-02_task-digits_Events.TSV",
        "old/sub-02/beh/sub-02_task-digits_events.tsv",
        "sub-02_task-digits_events.tsv",
        "backup/sub-01_task-digits_events.tsv",  # another person's, under a name that is read
    ],
)
def test_a_sitting_out_of_its_place_stops_each_command(study, moved):
    text = (study.root / EVENTS).read_text()
    shutil.rmtree(study.root / "sub-02")
    write(study.root / moved, text)
    if (study.root / EVENTS).exists():
        pytest.skip("This disk ignores letter case.")
    for command in (read_responses, status, build, lambda study: run_step(study, "analyze")):
        with pytest.raises(InputError, match=f"{re.escape(str(study.root / moved))} holds a"):
            command(study)


@pytest.mark.parametrize("ending", ["events.json", "log.jsonl"])
def test_a_renamed_plan_or_log_is_not_taken_for_lost(study, ending):
    write(study.root / f"sub-02/beh/subject-02_task-digits_{ending}", "{}")
    with pytest.raises(InputError, match=f"Rename it sub-02_task-digits_{ending}"):
        read_responses(study)


def test_copies_and_other_data_do_no_harm(study):
    shutil.copytree(study.root / "sub-02", study.root / "backup/sub-02")
    write(study.root / "eeg/sub-02_events.tsv", "onset\tduration\n1\t2\n")
    write(study.root / "booth/study.toml", study.file.read_text())
    write(study.root / "booth" / EVENTS, "stim_file\ttarget\tresponse\na.mp4\tone\ttwo\n")
    assert read_responses(study)["subject"].tolist() == ["01", "02"]


def test_a_participants_practice_is_no_flag_of_trials(study):
    write(study.root / "participants.tsv", "participant_id\tÜbung\nsub-01\tja\nsub-02\tnein\n")
    assert read_responses(study)["participant_übung"].tolist() == ["ja", "nein"]
