"""What a sitting stores, refuses and resumes, without a window."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter
from types import SimpleNamespace

import pandas as pd
import pytest

from eigenlips.errors import InputError
from eigenlips.stimuli import read_manifest
from eigenlips.study import Study, read_responses, subject_progress
from eigenlips.study.records.events import read_events
from eigenlips.study.records.subjects import Subject
from eigenlips.study.sittings.plans import settings_in_booth
from eigenlips.study.steps.trials import study_trials


@pytest.fixture
def study(design):
    return design()


def test_responses_are_a_trial_table_of_the_manifest(study, sit, edit, cli):
    sit(study, "007")
    assert "5 of 36" in sit(study, "02", 5, answer=())
    trials = read_responses(edit(study, sitting={"excluded": [2]}))
    assert subject_progress(study) == [("007", 36, 36), ("02", 5, 36)]
    assert "subject 02: 5 of 36" in cli("status", study.root)

    whole, part = trials[trials["subject"] == "007"], trials[trials["subject"] == "02"]
    columns = ["stim_file", "condition", "item", "target"]
    assert sorted(whole[columns].values.tolist()) == sorted(
        read_manifest(study.manifest)[columns].values.tolist()
    )
    assert (whole["response"] == whole["target"]).all() and (part["response"] == "").all()
    assert whole["finished"].all() and not part["finished"].any()
    assert part["excluded"].all() and not whole["excluded"].any()
    assert set(trials["observer"]) == {"human"} and set(trials["response_time"]) == {1.25}
    assert not trials[["edited", "repeated", "timing_fault"]].any(axis=None)


def test_each_trial_is_synced_before_the_next_begins(study, sit, events, monkeypatch):
    synced, sync = {}, os.fsync

    def note(descriptor):
        sync(descriptor)
        synced[os.fstat(descriptor).st_ino] = os.fstat(descriptor).st_size

    def check(trial):
        path, rows = events(study, "01")
        assert len(rows) == (0 if trial.practice else trial.number - 1)
        assert synced[path.stat().st_ino] == path.stat().st_size

    monkeypatch.setattr(os, "fsync", note)
    sit(study, "01", 5, before=check)


def test_a_resumed_sitting_keeps_its_plan_and_marks_the_interrupted_trial(study, sit, edit):
    shutil.copytree(study.root, other := study.root.with_name("other"))
    sit(Study(other), "01")
    sit(study, "01", 7)
    shown = []
    sit(edit(study, sitting={"blocked": True}), "01", before=shown.append)
    trials = read_responses(study)
    assert trials["stim_file"].equals(read_responses(Study(other))["stim_file"])
    assert trials["trial"][trials["repeated"]].tolist() == [8]
    assert [trial.number for trial in shown] == list(range(8, 37))  # and no practice again


def test_a_resumed_sitting_takes_the_booths_device_and_keeps_its_ear(study, sit, edit, caplog):
    sit(edit(study, sitting={"sound": {"ear": "left"}}), "01", 1)
    sit(edit(study, sitting={"sound": {"ear": "left", "device": "spare"}}), "01", 1)
    assert "earlier settings" not in caplog.text

    study = edit(study, sitting={"sound": {"ear": "right", "device": "spare"}})
    sound = settings_in_booth(study, Subject(study, "01").plan()).sound
    assert (sound.ear, sound.device) == ("left", "spare")
    sit(study, "01", 1)
    assert "earlier settings" in caplog.text


def test_a_line_torn_at_any_byte_is_not_taken_for_a_trial(study, sit, events):
    sit(study, "01", 2, answer=["zéro", "三", 'a"b'])
    path, _ = events(study, "01")
    whole = path.read_bytes()
    start = whole.rindex(b"\n", 0, -1) + 1
    for cut in (*range(start, start + 110), *range(len(whole) - 12, len(whole))):
        path.write_bytes(whole[:cut] + b"\0" * 50 * (cut % 2))
        responses = [event["response"] for event in read_events(path).values()]
        assert responses == ['zéro 三 a"b'] * (2 if cut == len(whole) - 1 else 1)


def test_a_torn_trial_is_shown_again_and_its_bytes_are_kept(study, sit, events):
    sit(study, "01", 3)
    path, _ = events(study, "01")
    path.write_bytes(torn := path.read_bytes()[:-30])
    assert subject_progress(study) == [("01", 2, 36)]
    sit(study, "01")
    assert [row["trial"] for row in events(study, "01")[1]] == [str(n) for n in range(1, 37)]
    assert events(study, "01")[1][2]["repeated"] == "1"
    assert [kept.read_bytes() for kept in path.parent.glob("*.kept")] == [torn]


def test_a_disk_that_fills_during_a_sitting_loses_no_earlier_trial(study, sit, events):
    resource = pytest.importorskip("resource")
    sit(study, "01", 20)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    room = events(study, "01")[0].stat().st_size + 50
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match="Trial 21 could not be saved"):
            sit(study, "01")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    sit(study, "01")
    assert read_responses(study)["trial"].tolist() == list(range(1, 37))


@pytest.mark.parametrize(
    "options",
    [
        {"sep": "\t", "encoding": "utf-16", "lineterminator": "\r\n"},
        {"sep": ";", "encoding": "cp1252", "decimal": ","},
        {"sep": ",", "encoding": "utf-8-sig", "quoting": 1},
    ],
)
def test_a_file_saved_by_a_spreadsheet_reads_the_same_and_resumes(study, sit, events, options):
    sit(study, "01", 9, answer=["zéro", "one", "two"])
    before, (path, _) = read_responses(study), events(study, "01")
    sheet = pd.read_csv(path, sep="\t").sort_values("condition").assign(item=7, notes="x")
    sheet[sheet.columns[::-1]].to_csv(path, index=False, **options)
    assert read_responses(study).equals(before)
    sit(study, "01")
    assert read_responses(study)[:9].assign(finished=False).equals(before)


def test_edits_that_change_the_data_are_not_taken_silently(study, sit, events):
    sit(study, "01")
    path, _ = events(study, "01")
    sheet = pd.read_csv(path, sep="\t")
    sheet.loc[1, "response_time"] = 12500  # its point was read as a thousands mark
    sheet.loc[2, "response"] = "oh oh oh"
    sheet.drop(index=4).to_csv(path, sep="\t", index=False)
    trials = read_responses(study)
    assert trials["trial"][trials["edited"]].tolist() == [2, 3]
    assert trials["response_time"].isna().equals(trials["edited"])
    assert not trials["finished"].any()

    pd.concat([sheet, sheet[:1]]).to_csv(path, sep="\t", index=False)
    with pytest.raises(InputError, match=r"line 38.*a second time"):
        read_responses(study)


def test_an_events_file_without_its_sidecar_is_read_but_not_resumed(study, sit, events):
    sit(study, "01", 4)
    before = read_responses(study)
    events(study, "01")[0].with_suffix(".json").unlink()
    assert read_responses(study).equals(before)
    with pytest.raises(InputError, match="cannot be resumed"):
        sit(study, "01")


def test_a_kill_between_the_events_file_and_the_sidecar_is_survived(study, sit, events):
    sit(study, "01", 0)
    events(study, "01")[0].with_suffix(".json").unlink()
    assert "finished" in sit(study, "01")


def test_ids_that_are_finished_alike_or_unsafe_are_refused(study, sit, cli):
    sit(study, "01")
    sit(study, "Ab2", 1)
    refusals = {"01": "finished all 36", "sub-01": "finished all 36"}
    refusals |= dict.fromkeys(["1", "001", "ab2", "AB02"], "too like")
    refusals |= dict.fromkeys(["../x", "", "a b", "a_b", "é", "１", "x" * 33, "1\n"], "cannot be")
    for subject, cause in refusals.items():
        assert cause in cli("run", study.root, "--subject", subject, status=2)
    assert len(list(study.root.glob("sub-*"))) == 2


def test_stale_or_changed_stimuli_are_refused(study, sit, edit):
    with pytest.raises(InputError, match="run `eigenlips stimuli`"):
        sit(edit(study, stimuli={"hold": 0.5}), "01")
    assert not study.response_files()

    study = edit(study, stimuli={"hold": study.settings.stimuli.hold})
    sit(study, "01", 3)
    first, second = sorted(study.stimuli.glob("*.mkv"))[:2]
    shutil.copyfile(first, second)
    for subject in ("01", "02"):
        with pytest.raises(InputError, match=f"{second.name} has changed"):
            sit(study, subject)
    assert subject_progress(study) == [("01", 3, 36)]


def test_a_booth_needs_no_clips_or_coders_and_still_knows_stale_stimuli(study, sit, edit):
    for folder in (study.clips, study.coders, study.results):
        shutil.rmtree(folder)
    with pytest.raises(InputError, match="older than its settings"):
        sit(edit(study, stimuli={"hold": 0.5}), "01")
    assert "finished" in sit(edit(study, stimuli={"hold": study.settings.stimuli.hold}), "01")
    with pytest.raises(InputError, match="no longer in the vocabulary"):
        sit(edit(study, vocabulary={"words": ["one", "two"]}), "02")


def test_a_full_disk_and_a_slow_screen_are_refused_beforehand(study, sit, monkeypatch):
    with pytest.raises(InputError, match="cannot show 25 frames"):
        sit(study, "01", refresh=24)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4096))
    with pytest.raises(InputError, match="is full"):
        sit(study, "01")
    assert not study.response_files()


def test_the_next_subject_takes_an_excluded_subjects_list(design, sit, edit):
    conditions = ["pca5-test", "pca15-test", "pca25-test"]
    study = design(
        stimuli={"assignment": "rotated", "conditions": conditions, "items_per_condition": 2}
    )
    for subject in ("01", "02", "03"):
        sit(study, subject)
    study = edit(study, sitting={"excluded": ["02"]})
    assert "3 lists have 1, 0 and 1 subjects" in study_trials(study)[1][-1]
    sit(study, "04")
    assert "rotation" not in "".join(study_trials(study)[1])
    trials = read_responses(study).query("not excluded")
    assert Counter(Counter(zip(trials["item"], trials["condition"], strict=True)).values()) == {
        1: 18
    }


def test_the_folder_passes_the_bids_validator(study_copy, sit, edit, events, need):
    scripts = sysconfig.get_path("scripts")
    validator = need(shutil.which("bids-validator-deno", path=scripts), "bids-validator-deno")

    def errors():
        command = [validator, study_copy.root, "--json"]
        environment = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
        report = json.loads(subprocess.run(command, capture_output=True, env=environment).stdout)
        return [i["code"] for i in report["issues"]["issues"] if i["severity"] == "error"]

    assert errors() == []
    sit(study_copy, "01")
    sit(study_copy, "02", 3, answer=())
    path, _ = events(study_copy, "02")
    path.write_bytes(path.read_bytes()[:-20])
    sit(study_copy, "02", 1)
    sit(study_copy, "03", 0)
    asking = {"questions": [{"name": "sex", "text": "?", "choices": ["female", "male", "x"]}]}
    sit(edit(study_copy, sitting=asking), "01", 2, session=2, person={"sex": "x"})
    assert errors() == []
    (study_copy.stimuli / events(study_copy, "01")[1][0]["stim_file"]).unlink()
    assert "STIMULUS_FILE_MISSING" in errors()


def test_progress_loads_no_heavy_library(study, sit):
    sit(study, "01", 2)
    code = (
        "import sys; from eigenlips.study import Study, subject_progress;"
        "print(subject_progress(Study(sys.argv[1])), {'numpy', 'pandas'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, study.root], text=True)
    assert printed.strip() == "[('01', 2, 36)] set()"


def test_a_subject_of_other_stimuli_is_not_analysed_with_this_study(study_copy, sit, cli, edit):
    sit(study_copy, "01", trials=2)
    away = (study_copy.root / "sub-01").rename(study_copy.root.parent / "away")
    cli("stimuli", edit(study_copy, stimuli={"hold": 0.4}).root)
    away.rename(study_copy.root / "sub-01")
    assert "Subject 01 saw other stimuli" in cli("analyze", study_copy.root, status=2)


def resave(path, change=lambda table: table, **options):
    table = pd.read_csv(path, sep=options.get("sep", ","), dtype=str, keep_default_na=False)
    change(table).to_csv(path, index=False, **options)


def first_cell(column, value):
    return lambda table: table.assign(**{column: [value, *table[column][1:]]})


@pytest.mark.parametrize("stamps", [True, False], ids=["stamps", "no stamps"])
def test_an_edited_manifest_is_refused_and_one_saved_again_is_not(study, sit, stamps):
    sit(study, "01", 2)
    if not stamps:
        shutil.rmtree(study.root / "derivatives")
    edits = [
        first_cell("target", "one one one"),
        first_cell("condition", "pca1-test"),
        first_cell("fps", "12.5"),
        first_cell("talker", "another"),
        first_cell("synthetic", "False"),
        first_cell("utterances", '["another"]'),
        first_cell("word_frames", "[[0, 1]]"),
        lambda table: table.drop(columns="synthetic"),
        lambda table: table[1:],
    ]
    for path in (study.manifest, study.practice):
        written = path.read_bytes()
        for change in edits:
            resave(path, change)
            with pytest.raises(InputError, match=rf"{path.name} has been edited"):
                sit(study, "02")
            if path == study.manifest:
                with pytest.raises(InputError, match="has been edited"):
                    study_trials(study)
            path.write_bytes(written)
    resave(study.manifest, lambda table: table[::-1], lineterminator="\r\n", encoding="utf-8-sig")
    assert "finished all 36" in sit(study, "02")


def test_a_spreadsheet_may_shorten_a_frame_rate_and_respell_a_flag(design, sit):
    study = design(stimuli={"fps": 29.97002997, "items_per_condition": 2})
    sit(study, "01", 1)
    assert "29.97002997002997" in study.manifest.read_text()
    as_excel = {"fps": "29,97002997", "synthetic": "TRUE", "spliced": "FALSE", "notes": "seen"}
    resave(study.manifest, lambda table: table.assign(**as_excel), encoding="utf-8-sig")
    assert study.load_manifest()["synthetic"].all()


def test_an_edited_manifest_is_restored_and_the_edit_is_kept(study, sit, cli):
    sit(study, "01", 2)
    written = study.manifest.read_bytes()
    resave(study.manifest, lambda table: table[1:])
    edited = study.manifest.read_bytes()
    assert "[corrections]" in cli("stimuli", study.root)
    assert study.manifest.read_bytes() == written
    [kept] = study.stimuli.glob("manifest.edited-*.csv")
    assert kept.read_bytes() == edited


def test_a_correction_rescores_every_observer_and_is_reported(study_copy, sit, edit, events):
    sit(study_copy, "01", answer=["one"] * 3)
    path, (wrong, unusable, *_) = events(study_copy, "01")
    resave(path, first_cell("target", "one one one"), sep="\t")
    with pytest.raises(InputError, match=rf"trial 1 .*\[corrections\].*{wrong['item']}"):
        study_trials(study_copy)

    practice = read_manifest(study_copy.practice)["item"][0]
    targets = {wrong["item"]: "1 One 1", practice: "two two two"}
    study = edit(study_copy, corrections={"targets": targets, "dropped": [unusable["item"]]})
    shown = []
    assert "finished all 36" in sit(study, "02", before=shown.append)
    assert [t.target for t in shown if t.item == practice] == ["two two two"]
    trials, notes = study_trials(study)
    corrected = trials[trials["item"] == wrong["item"]]
    assert set(corrected["target"]) == {"one one one"} and len(corrected) == 2 + 4 + 4
    assert unusable["item"] not in set(trials["item"]) and len(trials) == 10 * 35
    assert f"from “{wrong['target']}” to “one one one”" in notes[0]
    assert unusable["item"] in notes[-1]
    assert "corrections.targets was" in study.status().steps["analyze"]


@pytest.mark.parametrize(
    ("item", "target", "message"),
    [
        ("tripl", "one two six", "no item of the study"),
        (None, "one two", "asked for 3"),
        (None, "one two blue", "'blue' is not in the vocabulary"),
    ],
)
def test_a_correction_that_cannot_be_right_is_refused(study_copy, edit, item, target, message):
    item = item or read_manifest(study_copy.manifest)["item"][0]
    with pytest.raises(InputError, match=message):
        study_trials(edit(study_copy, corrections={"targets": {item: target}}))


def test_a_label_file_that_is_mended_too_late_is_not_passed_over_in_silence(study_copy, sit, cli):
    sit(study_copy, "01", 1)
    with (study_copy.recordings / "triple001.TextGrid").open("a") as file:
        file.write("\n")
    for command in ("status", "stimuli"):
        output = cli(command, study_copy.root)
        assert "triple001.TextGrid has changed" in output and "[corrections]" in output


@pytest.mark.parametrize(
    "name",
    [
        "beh/sub-01_task-digits_events (Ann's conflicted copy 2026-03-02).tsv",
        "beh/sub-01_task-digits_events-BOOTH2.tsv",
        "beh/Kopie von sub-01_task-digits_events.tsv",
        "beh (1)/sub-01_task-digits_events.tsv",
    ],
)
def test_a_conflicted_copy_with_more_trials_stops_the_analysis(study, sit, events, cli, name):
    sit(study, "01", 5)
    path, _ = events(study, "01")
    early = path.read_bytes()
    sit(study, "01")
    copy = study.root / "sub-01" / name
    copy.parent.mkdir(exist_ok=True)
    path.rename(copy)
    path.write_bytes(early)
    assert "36 trials, against 5" in cli("status", study.root)
    assert "36 trials, against 5" in cli("analyze", study.root, status=2)
    with pytest.raises(InputError, match="36 trials, against 5"):
        sit(study, "01")

    copy.replace(path)
    copy.write_bytes(early)
    path.with_name("sub-01_physio.tsv").write_text("pulse\n60\n")
    assert "adds nothing" in cli("status", study.root)
    assert len(read_responses(study)) == 36
    assert sum("was not read" in note for note in study_trials(study)[1]) == 1
