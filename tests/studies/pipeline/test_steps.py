import errno
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from eigenlips.storage.files import sha256
from eigenlips.study import Study, run_step, status
from eigenlips.study.pipeline.graph import BUILD


def edit(study, old, new):
    text = study.file.read_text(encoding="utf-8")
    assert old in text
    study.file.write_text(text.replace(old, new, 1), encoding="utf-8")


def redone(output):
    return [name for name in BUILD if f"{name}: up to date" not in output]


def checksums(folder):
    return {p.relative_to(folder): sha256(p) for p in folder.rglob("*") if p.is_file()}


def begin_a_sitting(study):
    events = study.root / "sub-01/beh/sub-01_task-digits_events.tsv"
    events.parent.mkdir(parents=True)
    shown = study.load_manifest()[["stim_file", "target"]][:1]
    shown.assign(response=shown["target"]).to_csv(events, sep="\t", index=False)


def test_a_study_that_is_copied_elsewhere_is_still_up_to_date(cli, study_copy, tmp_path):
    moved = shutil.copytree(study_copy.root, tmp_path / "é moved", copy_function=shutil.copyfile)
    assert redone(cli("build", moved)) == []
    assert set(status(Study(moved)).steps.values()) == {"done"}


def test_a_changed_setting_redoes_only_what_depends_on_it(cli, small_copy, no_figures):
    edit(small_copy, '"pca5-test"', '"pca4-test"')
    assert "stimuli    out of date: stimuli.conditions was" in cli("status", small_copy.root)
    assert redone(cli("build", small_copy.root)) == ["stimuli", "recognize", "analyze"]
    assert "pca4-test" in set(pd.read_csv(small_copy.results / "accuracy.csv")["condition"])
    assert status(Study(small_copy.root)).steps["simulate"].startswith("out of date")


def test_a_lost_or_changed_stimulus_is_noticed_and_restored(cli, study_copy):
    before = checksums(study_copy.stimuli)
    files = pd.read_csv(study_copy.manifest)["stim_file"]
    (study_copy.stimuli / files[0]).unlink()
    assert f"{files[0]} is missing" in cli("status", study_copy.root)
    assert redone(cli("build", study_copy.root)) == ["stimuli"]
    changed = study_copy.stimuli / files[1]
    changed.write_bytes(changed.read_bytes()[::-1])
    assert f"{files[1]} has changed" in cli("status", study_copy.root)
    cli("stimuli", study_copy.root)
    assert checksums(study_copy.stimuli) == before


def test_a_new_recording_puts_every_later_step_out_of_date(study_copy):
    (study_copy.recordings / "late.mp4").touch()
    steps = status(study_copy).steps
    assert steps["import"] == "out of date: late.mp4 is new"
    assert steps["recognize"] == "out of date: it follows import"


def test_what_file_managers_leave_about_is_no_change(study_copy):
    study_copy.labels.mkdir(exist_ok=True)
    for folder in (study_copy.recordings, study_copy.labels, study_copy.stimuli):
        for name in ("Thumbs.db", "desktop.ini", ".DS_Store", "~$words.xlsx"):
            (folder / name).write_text("clutter")
    assert set(status(study_copy).steps.values()) == {"done"}


@pytest.mark.parametrize(
    "damage",
    [{"made": []}, {"made": {"a": 1}}, {"read": {"a": [1]}}, {"settings": 3}, {"summary": None}],
)
def test_a_misshapen_stamp_counts_as_a_step_not_done(study_copy, damage):
    path = study_copy.root / "derivatives/steps/code.json"
    stored = json.loads(path.read_bytes())
    path.write_text(json.dumps(stored | {"stamp": stored["stamp"] | damage}))
    assert status(study_copy).steps["code"] == "not done"


@pytest.mark.parametrize("command", ["build", "code", "stimuli", "simulate", "recognize"])
def test_settings_cannot_replace_stimuli_that_a_subject_has_seen(cli, study_copy, command):
    begin_a_sitting(study_copy)
    edit(study_copy, "seed = 1", "seed = 2")
    before = checksums(study_copy.root)
    assert "seed was 1" in cli(command, study_copy.root, status=2)
    assert checksums(study_copy.root) == before


def test_recordings_cannot_replace_stimuli_that_a_subject_has_seen(cli, study_copy):
    begin_a_sitting(study_copy)
    next(study_copy.recordings.glob("*.mp4")).unlink()
    output = cli("stimuli", study_copy.root)
    assert "Up to date" in output and "keeps the recordings" in output


def test_an_edited_result_is_kept_when_its_step_is_done_again(cli, study_copy):
    (study_copy.coder_results / "variance.csv").write_text("my sums")
    cli("code", study_copy.root)
    [kept] = study_copy.coder_results.glob("variance.edited-*.csv")
    assert kept.read_text() == "my sums"
    kept.unlink()
    assert status(study_copy).steps["code"] == "done"


def test_a_full_disk_leaves_nothing_that_a_later_step_trusts(cli, study_copy, monkeypatch):
    before = checksums(study_copy.stimuli)
    shutil.rmtree(study_copy.stimuli)
    replace = Path.replace

    def full(path, target):
        if Path(target).name == "manifest.csv":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(target))
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full)
        assert "manifest.csv: No space left" in cli("build", study_copy.root, status=2)
    assert status(study_copy).steps["stimuli"] == "not done"
    cli("stimuli", study_copy.root)
    assert checksums(study_copy.stimuli) == before


def test_a_kill_then_two_builds_at_once_give_the_same_study(
    cli, small_study, small_copy, no_figures
):
    for folder in ("derivatives", "stimuli", "results"):
        shutil.rmtree(small_copy.root / folder)
    command = [sys.executable, "-m", "eigenlips", "build", small_copy.root, "--jobs", "1"]
    with subprocess.Popen(command) as first:
        while first.poll() is None and len(list(small_copy.clips.rglob("*.npy"))) < 4:
            time.sleep(0.02)
        first.kill()
    left = [name for name in BUILD if status(small_copy).steps[name] != "done"]
    assert "recognize" in left  # on a busy machine, the kill may come after the import
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as other:
        outputs = [cli("build", small_copy.root, "--jobs", 1), other.communicate()[0]]
    assert other.returncode == 0
    assert sorted(map(redone, outputs)) == [[], left]
    # This build had one worker, and the one that it is compared with had every core.
    assert checksums(small_copy.stimuli) == checksums(small_study.stimuli)
    assert sha256(small_copy.machine_trials) == sha256(small_study.machine_trials)
    assert not list(small_copy.root.rglob(".partial-*"))


def test_a_link_cannot_lead_a_build_out_of_the_study(cli, study_copy, tmp_path, need):
    need(os.name == "posix", "symbolic links")
    outside = Path(shutil.move(study_copy.results, tmp_path / "outside"))
    study_copy.results.symlink_to(outside)
    assert "outside" in cli("build", study_copy.root, status=2)


@pytest.mark.parametrize("command", ["--help", "status", "build"])
def test_quick_commands_load_no_heavy_library(demo_study, command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "eigenlips", command, demo_study.root],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded and not loaded & {"numpy", "pandas", "av", "psychopy"}


def test_a_copy_without_the_clips_keeps_every_observer(cli, study_copy, no_figures):
    shutil.rmtree(study_copy.clips)
    assert "left out" not in cli("analyze", study_copy.root)
    assert {"best", "simulated"} <= set(
        pd.read_csv(study_copy.results / "accuracy.csv")["observer"]
    )


def test_spare_recordings_go_to_the_coder_when_every_item_is_a_test_item(study_copy, no_figures):
    study_copy.file.write_text(
        'recordings = "sourcedata"\n[stimuli]\nconditions = ["pca5-test"]\nitems_per_condition = 5'
    )
    assert "Fitted on 40 utterances, with 20 kept" in run_step(study_copy.root, "code")


def test_a_vocabulary_that_no_label_uses_is_named(cli, study_copy):
    study_copy.file.write_text('recordings = "sourcedata"\n[vocabulary]\nwords = ["rouge", "vert"]')
    assert "which say: eight, five" in cli("build", study_copy.root, status=2)


def test_the_files_of_a_copy_are_read_once_and_not_by_every_command(cli, small_copy, monkeypatch):
    cli("build", small_copy.root)
    for path in small_copy.root.rglob("*"):
        os.utime(path, (1e9, 1e9))
    assert cli("build", small_copy.root).count("up to date") == 5
    monkeypatch.setattr(
        "eigenlips.storage.listings._checksum", lambda path, *_: pytest.fail(f"{path}")
    )
    assert cli("build", small_copy.root).count("up to date") == 5
