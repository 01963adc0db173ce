"""A study whose subjects have begun, and whose files are then lost or changed."""

import json
import shutil

import pandas as pd
import pytest

from eigenlips.errors import InputError
from eigenlips.storage.files import sha256
from eigenlips.study import Study, open_recordings, run_step, status


def begun(study):
    events = study.root / "sub-01/beh/sub-01_task-digits_events.tsv"
    events.parent.mkdir(parents=True)
    shown = pd.read_csv(study.manifest)[["stim_file", "target"]]
    shown.assign(response=shown.target).to_csv(events, sep="\t", index=False)
    return study


@pytest.fixture
def study(study_copy, no_figures):
    return begun(study_copy)


def checksums(*folders):
    return {p: sha256(p) for folder in folders for p in folder.rglob("[!.]*") if p.is_file()}


def observers(study):
    return set(pd.read_csv(study.results / "accuracy.csv").observer)


def test_other_commands_get_the_clips_that_were_frozen(study):
    before = checksums(study.clips)
    (study.recordings / "triple001.mp4").unlink()
    (study.recordings / "triple002.TextGrid").unlink()
    with open_recordings(study.root) as corpus:
        assert (len(corpus.clips), corpus.left_out) == (60, [])
    assert checksums(study.clips) == before


def test_a_replaced_recording_does_not_lend_its_lips_to_the_frozen_clip(study, cli):
    shutil.copyfile(study.recordings / "triple002.mp4", study.recordings / "triple001.mp4")
    with (
        pytest.raises(InputError, match=r"triple001\.mp4 has changed"),
        open_recordings(study.root),
    ):
        pass
    study.machine_trials.unlink()
    assert "triple001.mp4 has changed" in cli("recognize", study.root, status=2)


def test_deleted_results_come_back_without_the_recordings(small_copy, cli, no_figures):
    study = begun(small_copy)
    before = checksums(study.clips, study.coders, study.stimuli)
    shutil.rmtree(study.results)
    shutil.rmtree(study.recordings)
    cli("build", study.root)
    assert observers(study) >= {"human", "simulated", "best"}
    assert checksums(study.clips, study.coders, study.stimuli) == before


def test_every_observer_is_analysed_without_the_clips_or_the_recordings(study, cli):
    for folder in (study.clips, study.coders, study.recordings):
        shutil.rmtree(folder)
    assert "`eigenlips analyze`" in cli("build", study.root, status=2)
    cli("analyze", study.root)
    assert observers(study) >= {"human", "simulated", "best"}


def test_a_lost_clip_is_restored_only_from_the_same_recordings(study, cli, tmp_path):
    whole = checksums(study.clips)
    next(study.clips.glob("*.track.npy")).unlink()
    damaged = checksums(study.root / "derivatives")
    shutil.move(study.recordings / "triple001.mp4", tmp_path)
    assert "triple001.mp4 is missing" in cli("import", study.root, status=2)
    assert checksums(study.root / "derivatives") == damaged
    shutil.move(tmp_path / "triple001.mp4", study.recordings)
    cli("import", study.root)
    assert checksums(study.clips) == whole


def test_changes_made_while_the_derivatives_were_lost_can_be_undone(
    small_copy, cli, tmp_path, no_figures
):
    study = begun(small_copy)
    before, settings = checksums(study.stimuli), study.file.read_bytes()
    shutil.rmtree(study.root / "derivatives")
    shutil.move(study.recordings / "triple001.mp4", tmp_path)
    study.file.write_bytes(settings.replace(b"\nseed = 1", b"\nseed = 2"))
    assert "Subjects have seen" in cli("stimuli", study.root, "--jobs", 1, status=2)
    shutil.move(tmp_path / "triple001.mp4", study.recordings)
    study.file.write_bytes(settings)
    assert "Restored 0 files" in cli("stimuli", study.root, "--jobs", 1)
    assert checksums(study.stimuli) == before


def forget(study, step, change):
    path = study.root / f"derivatives/steps/{step}.json"
    stored = json.loads(path.read_bytes())
    change(stored["stamp"]["settings"])
    path.write_text(json.dumps(stored))


def test_a_setting_that_a_later_version_adds_is_a_change_only_off_its_default(study, cli):
    forget(study, "import", lambda settings: settings.pop("mouth.width"))
    forget(study, "code", lambda settings: settings.pop("contrast"))
    assert run_step(study, "stimuli").startswith("Up to date")
    assert status(Study(study.root)).steps["recognize"] == "done"
    study.file.write_bytes(study.file.read_bytes().replace(b"\nwidth = 1.3", b"\nwidth = 1.5"))
    assert "mouth.width was 1.3" in cli("stimuli", study.root, status=2)


def test_a_setting_that_a_table_within_a_table_gains_is_no_change(study):
    with study.file.open("a") as file:
        file.write('[mouth.recordings."a"]\nwindow = [0, 0, 80, 60]\n')
    place = {"a": {"window": [0, 0, 80, 60]}}  # with none of a place's other settings
    forget(study, "import", lambda settings: settings.update({"mouth.recordings": place}))
    assert status(study.root).steps["import"] == "done"
