"""A shared folder gives the study's results, and holds nothing private."""

import json
import os
import re
import shutil
import subprocess
import sysconfig

import pandas as pd
import pytest

import eigenlips
from eigenlips.study.sharing.names import Codes

QUESTIONS = [
    {"name": "hearing", "text": "Are you deaf?", "choices": ["yes", "no"]},
    {"name": "born", "text": "When were you born?"},
    {"name": "town", "text": "Where do you live?"},
]
PEOPLE = {"01": "yes", "02": "yes", "10": "no", "9": "no"}


def with_slips(subject):
    def answer(trial):
        words = trial.target.split()
        return ["five", *words[1:]] if (trial.number * int(subject)) % 5 < 2 else words

    return answer


@pytest.fixture
def study(study_copy, sit, edit):
    analysis = {"group_by": "hearing", "mixed_model_subjects": 0}
    study = edit(study_copy, sitting={"questions": QUESTIONS}, analysis=analysis)
    for subject, hearing in PEOPLE.items():
        person = {"hearing": hearing, "born": "1999-03-04", "town": "Ulverston"}
        sit(study, subject, answer=with_slips(subject), person=person)
    sit(study, "01", 5, session=2, answer=())
    return study


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_reader_gets_the_same_tables_and_nothing_private(study, cli, tmp_path, need):
    shared = tmp_path / "shared"
    cli("analyze", study.root)
    assert "4 subjects, 4 simulated observers and 4 machines" in cli(
        "share", study.root, "-o", shared
    )

    text = b"".join(contents(shared).values()).decode()  # which a picture or a sound would fail
    assert not re.search(r"\d{4}-\d\d-\d\d|\b1[5-9]\d{8}\b", text)  # dates, and seconds since 1970
    assert str(tmp_path) not in text and "sourcedata" not in text and "Ulverston" not in text
    assert len(text) < 400_000

    scripts = sysconfig.get_path("scripts")
    validator = need(shutil.which("bids-validator-deno", path=scripts), "bids-validator-deno")
    environment = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    printed = subprocess.run([validator, shared, "--json"], capture_output=True, env=environment)
    issues = json.loads(printed.stdout)["issues"]["issues"]
    assert [issue for issue in issues if issue["severity"] == "error"] == []

    cli("analyze", shared)
    ours = sorted(path.name for path in study.results.glob("*.csv"))
    assert sorted(path.name for path in shared.glob("results/*.csv")) == ours
    assert "accuracy_by_group.csv" in ours
    for name in ours:
        own = pd.read_csv(study.results / name).drop(columns=["born", "town"], errors="ignore")
        pd.testing.assert_frame_equal(pd.read_csv(shared / "results" / name), own, obj=name)
    assert "data:video" not in (shared / "results" / "report.html").read_text(encoding="utf-8")


def test_clips_and_columns_are_shared_only_while_asked_for(study, cli, tmp_path):
    shared = tmp_path / "shared"
    assert "has dates" in cli("share", study.root, "-o", shared, "--column", "born", status=2)
    assert "It has hearing" in cli("share", study.root, "-o", shared, "--column", "age", status=2)

    cli("share", study.root, "-o", shared, "--stimuli", "--column", "Town")
    assert len(list(shared.glob("stimuli/*.mkv"))) == len(study.load_manifest())
    assert "sub-9\tno\tUlverston" in (shared / "participants.tsv").read_text()

    cli("share", study.root, "-o", shared)
    assert not list(shared.rglob("*.mkv"))
    assert b"Ulverston" not in b"".join(contents(shared).values())


def test_a_folder_with_other_files_is_refused(demo_study, cli, tmp_path):
    (tmp_path / "payments.xlsx").write_text("names")
    assert "payments.xlsx" in cli("share", demo_study.root, "-o", tmp_path, status=2)
    assert len(contents(tmp_path)) == 1


def test_names_with_dates_get_codes_that_change_no_statistic(demo_study):
    trials = demo_study.load_trials()
    trials["item"] = "anna/VID_20260512_" + trials["item"]
    codes = Codes(trials, always=False)
    coded = codes.in_table(trials)
    assert list(codes.by_column) == ["item"]
    assert coded["item"].str.fullmatch(r"item\d\d").all()
    assert (coded["item"].rank() == trials["item"].rank()).all()

    first = trials["item"].iloc[0]
    sentence = codes.in_text(f"The item {first} was corrected on 3.4.2026.")
    assert sentence == f"The item {coded['item'].iloc[0]} was corrected on (date)."
    pair = ("pca15-train", "pca5-train")
    before, after = (
        eigenlips.analysis.contrast(table[table["observer"] == "simulated"], *pair)
        for table in (trials, coded)
    )
    assert after.p == before.p
