import shutil

import pandas as pd
import pytest

from eigenlips.errors import InputError
from eigenlips.stimuli import read_manifest
from eigenlips.study import Study, analyze_study, study_trials


def test_the_report_in_a_browser(demo_study, page):
    page.goto(demo_study.report.as_uri())
    assert page.inner_text("h1") == "demo (synthetic talker)"
    assert page.locator("h2").first.inner_text() == "How many channels are needed?"
    assert "synthetic" in page.inner_text(".banner")
    assert "6 conditions of 6 items" in page.inner_text("body")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("#item-table [data-video]").count() == 36
    page.locator("#item-table [data-video]").last.press("Enter")
    page.wait_for_function("() => document.querySelector('#player video').currentTime > 0.1")
    methods = page.inner_text("main").partition("\nMethods\n")[2]
    for fact in (
        *("first 5, 15 and 25 principal", "zero, one, two", "in the folder “sourcedata”"),
        *("The mouth was cropped by", "were stretched over 0 to 255", "held still for 0.16 s"),
        *("A clip lasted", "kernel ridge", "5-fold", "2,000 random permutations"),
        *("Brooke, N. M.", "Clark, H. H.", "Lucey, S."),
    ):
        assert fact in methods
    assert "Cooke" not in methods


def test_every_table_names_its_stand_ins(demo_study):
    for path in demo_study.results.glob("*.csv"):
        table = pd.read_csv(path)
        assert table.synthetic.all(), path
        assert "human" not in table.to_numpy().ravel().tolist(), path


def test_people_are_kept_apart_and_grouped(study_copy, no_figures):
    manifest = read_manifest(study_copy.manifest)
    for subject in ("01", "02", "03", "04"):
        folder = study_copy.root / f"sub-{subject}/beh"
        folder.mkdir(parents=True)
        events = manifest[["stim_file", "target"]].assign(
            response=manifest.target if subject < "03" else "n/a"
        )
        events.to_csv(folder / f"sub-{subject}_task-digits_events.tsv", sep="\t", index=False)
    groups = {"good": ("1", "sub-02"), "bad": ("03", "04")}
    analysis = study_copy.settings.analysis.model_copy(update={"groups": groups})
    study_copy.settings = study_copy.settings.model_copy(update={"analysis": analysis})
    analyze_study(study_copy)
    accuracy = pd.read_csv(study_copy.results / "accuracy.csv")
    assert set(accuracy.query("observer == 'human'").accuracy) == {0.5}
    assert set(
        pd.read_csv(study_copy.results / "contrasts.csv").query("a == 'bad'").difference
    ) == {-1}


def test_trials_of_other_stimuli_are_left_out(study_copy, cli, no_figures):
    study_copy.simulated_trials.write_text(study_copy.simulated_trials.read_text() + "\n")
    assert "simulated observers’ trials are left out" in cli("analyze", study_copy.root)
    assert "simulated" not in set(pd.read_csv(study_copy.results / "accuracy.csv").observer)
    assert "<b>machines</b> only" in study_copy.report.read_text(encoding="utf-8")
    assert not (study_copy.results / "mixed_model.csv").exists()
    assert any(study_copy.coder_results.iterdir())

    settings = study_copy.file.read_text(encoding="utf-8")
    study_copy.file.write_text(settings.replace("\nseed = 1", "\nseed = 2"), encoding="utf-8")
    with pytest.raises(InputError, match="made for other stimuli"):
        analyze_study(Study(study_copy.root))


def test_a_copy_without_derivatives_keeps_every_observer(demo_study, study_copy, cli, no_figures):
    shutil.rmtree(study_copy.root / "derivatives")
    shutil.rmtree(study_copy.recordings)
    before = pd.read_csv(demo_study.results / "accuracy.csv")
    assert "machines’ trials are taken from results/trials.csv" in cli("analyze", study_copy.root)
    pd.testing.assert_frame_equal(pd.read_csv(study_copy.results / "accuracy.csv"), before)
    assert len(study_copy.load_trials()) == 8 * 36


def test_a_copy_does_not_take_edited_results_for_the_machines_answers(study_copy):
    shutil.rmtree(study_copy.root / "derivatives")
    table = study_copy.results / "trials.csv"
    pd.read_csv(table).assign(response="one one one").to_csv(table, index=False)
    with pytest.raises(InputError, match="only record of the simulated observers’ answers"):
        study_trials(study_copy)


def test_a_sorted_manifest_keeps_every_observer(study_copy):
    manifest = pd.read_csv(study_copy.manifest, dtype=str)
    manifest[::-1].to_csv(study_copy.manifest, index=False)
    trials, notes = study_trials(study_copy)
    assert set(trials["observer"]) == {"simulated", "machine"} and not notes


def test_trials_whose_table_was_deleted_do_not_vanish_without_a_word(study_copy):
    study_copy.machine_trials.unlink()
    trials, notes = study_trials(study_copy)
    assert set(trials["observer"]) == {"simulated"} and "has been deleted" in notes[0]


def test_nor_do_the_machines_of_a_copy_with_no_record_of_them(study_copy):
    shutil.rmtree(study_copy.root / "derivatives")
    (study_copy.results / "trials.csv").unlink()
    with pytest.raises(InputError, match="no trials of the machines: this copy has neither"):
        study_trials(study_copy)


def test_another_folder_gets_the_same_bytes(demo_study, cli, tmp_path):
    cli("analyze", demo_study.root, "-o", tmp_path)
    assert (tmp_path / "report.html").exists() and any(tmp_path.glob("figures/*.pdf"))
    for path in tmp_path.rglob("*.*"):
        assert path.read_bytes() == (demo_study.results / path.relative_to(tmp_path)).read_bytes()


def test_a_study_is_a_pilot(demo_study, cli):
    assert "simulated observers, with a synthetic talker" in cli("power", demo_study.root)
