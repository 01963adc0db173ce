"""A study from Python."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import eigenlips
from eigenlips import InputError, Study
from eigenlips.storage.files import sha256

pytestmark = pytest.mark.usefixtures("no_figures")

ONE_MACHINE = {"machine.presets": [["best"]], "machine.matched": [False], "machine.folds": [2]}


def checksums(folder):
    return {
        p: sha256(p) for p in folder.rglob("[!.]*") if p.is_file() and "variants" not in p.parts
    }


@pytest.mark.parametrize(
    "name",
    [
        *("status", "load_clips", "load_coders", "load_renderer", "variance_curve"),
        *("read_responses", "study_trials", "subject_progress"),
    ],
)
def test_a_function_takes_a_path_as_it_takes_a_study(demo_study, name):
    function = getattr(eigenlips.study, name)
    for given in (str(demo_study.root), demo_study.file):
        assert repr(function(given)) == repr(function(demo_study))


def test_analyze_study_takes_a_path_and_keeps_out_of_the_study(study_copy):
    with pytest.raises(InputError, match="belongs to the study"):
        eigenlips.study.analyze_study(str(study_copy.root), output=study_copy.stimuli)


def test_what_a_study_returns_has_a_short_repr(demo_study):
    study = Study(demo_study)
    assert Path(study) == demo_study.root
    for value in (study, study.status(), study.import_recordings(), study.code()):
        assert len(repr(value)) < 500
    assert len(repr(study.load_renderer())) < 500
    assert "items_per_condition=6" in repr(study.settings) and len(repr(study.settings)) < 1500


def test_a_study_shows_itself_in_a_notebook_as_text(demo_study, tmp_path):
    study = Study.create(tmp_path / "a&b", demo_study.recordings)
    shown = study._repr_html_()
    assert "a&amp;b" in shown and "pca25-test" in shown and "not done" in shown


def test_wrong_arguments_get_a_plain_message_and_undo_no_step(study_copy, tmp_path):
    study = study_copy
    mistakes = {
        "whole number from 1": lambda: study.simulate(0),
        "no option subject": lambda: eigenlips.study.run_step(study, "simulate", subject=3),
        "code has no option": lambda: eigenlips.study.run_step(study, "code", subjects=3),
        "a model of your own": lambda: study.recognize(matched=True),
        "is a study. Give its recordings": lambda: Study.create(tmp_path / "new", study),
        "study.load_trials": lambda: eigenlips.analysis.contrast(study, "original", "pca5-test"),
        "such as study.manifest": lambda: eigenlips.stimuli.read_manifest(study),
    }
    for message, call in mistakes.items():
        with pytest.raises(InputError, match=message):
            call()
    assert set(study.status().steps.values()) == {"done"}


def test_methods_follow_an_edited_file_and_analyze_gives_what_it_wrote(study_copy):
    text = study_copy.file.read_text(encoding="utf-8")
    study_copy.file.write_text(text.replace("margin = 0.05", "margin = 0.1"), encoding="utf-8")
    assert study_copy.status().steps["analyze"] == "out of date: analysis.margin was 0.05"
    results = study_copy.analyze()
    assert results.settings.margin == 0.1 and study_copy.status().steps["analyze"] == "done"
    written = pd.read_csv(study_copy.results / "accuracy.csv")
    assert results.tables["accuracy"]["accuracy"].tolist() == pytest.approx(
        written["accuracy"].tolist(), abs=1e-4
    )
    assert set(study_copy.load_trials()["observer"]) == {"simulated", "machine"}


def test_a_variant_of_a_begun_study_is_what_a_new_study_would_be(study_copy, tmp_path):
    events = study_copy.root / "sub-01/beh/sub-01_task-digits_events.tsv"
    events.parent.mkdir(parents=True)
    events.write_text("stim_file\ttarget\tresponse\n")
    before = checksums(study_copy.root)
    variant = study_copy.variant(tmp_path / "other", stimuli={"hold": 0.0})
    assert variant.settings.stimuli.items_per_condition == 6 and not variant.response_files()
    assert [variant.status().steps[step] for step in ("import", "code")] == ["done", "done"]
    manifest = variant.make_stimuli()
    assert manifest["frames"].sum() == (study_copy.load_manifest()["frames"] - 8).sum()
    assert checksums(study_copy.root) == before

    shutil.rmtree(variant.stimuli)
    assert study_copy.variant(variant.root, stimuli={"hold": 0.0}).make_stimuli().equals(manifest)
    with pytest.raises(InputError, match="a study already"):
        study_copy.variant(variant.root, seed=2)


def test_a_variant_keeps_corrections_only_while_it_keeps_the_items(study_copy, caplog):
    item = study_copy.load_manifest()["item"][0]
    settings = study_copy.file.read_text(encoding="utf-8")
    study_copy.file.write_text(settings.replace("dropped = []", f'dropped = ["{item}"]'), "utf-8")
    assert study_copy.variant(machine={"folds": 3}).settings.corrections.dropped == (item,)
    assert "[corrections]" not in caplog.text
    assert study_copy.variant(seed=2).settings.corrections.dropped == ()
    assert "[corrections]" in caplog.text


def test_a_sweep_scores_each_value_and_finds_mistakes_first(study_copy):
    with pytest.raises(InputError, match=r"Did you mean stimuli\.conditions"):
        study_copy.sweep({"stimuli.conditons": [["original"]]})
    with pytest.raises(InputError, match="Give a list"):
        study_copy.sweep({"seed": 2})
    assert not study_copy.path("derivatives/variants").exists()

    designs = [["pca1-test"], ["pca15-test"]]
    table = study_copy.sweep({"stimuli.conditions": designs, **ONE_MACHINE})
    assert set(table["observer"]) == {"best"} and table["study"].nunique() == 2
    accuracy = table.groupby("stimuli.conditions")["accuracy"].mean().to_dict()
    assert accuracy[("pca1-test",)] < accuracy[("pca15-test",)]


def test_a_path_of_the_wrong_type_is_named(demo_study):
    with pytest.raises(InputError, match=r"^output must be a path"):
        eigenlips.study.analyze_study(demo_study, output=3)
    with pytest.raises(InputError, match=r"^Each of tables must be a path"):
        eigenlips.study.load_results(demo_study, 3)
