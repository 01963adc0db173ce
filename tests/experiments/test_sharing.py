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
from eigenlips.study.sharing.names import Codes, has_date, has_date_cell

pytestmark = pytest.mark.usefixtures("no_figures")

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


def bids_errors(folder, need):
    scripts = sysconfig.get_path("scripts")
    validator = need(shutil.which("bids-validator-deno", path=scripts), "bids-validator-deno")
    environment = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    printed = subprocess.run([validator, folder, "--json"], capture_output=True, env=environment)
    issues = json.loads(printed.stdout)["issues"]["issues"]
    return [issue for issue in issues if issue["severity"] == "error"]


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

    assert bids_errors(shared, need) == []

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
    study.share(shared, columns="town")
    assert "Ulverston" in (shared / "participants.tsv").read_text()

    cli("share", study.root, "-o", shared)
    assert not list(shared.rglob("*.mkv"))
    assert b"Ulverston" not in b"".join(contents(shared).values())


def test_no_online_id_is_shared(study_copy, sit, edit, cli, tmp_path):
    pid = "5f8d0c1e2b3a4d5e6f708192"
    study = edit(study_copy, sitting={"questions": [{"name": "remarks", "text": "Remarks?"}]})
    sit(study, "words", 2, person={"remarks": ""})
    sit(study, pid[:8], 2, person={"remarks": f"I am {pid.upper()}"})
    study.path("private").mkdir()
    study.path("private/online-ids.tsv").write_text(f"subject\tid\na\t{pid}\nb\t{pid[:8]}\n")
    shared = tmp_path / "shared"
    assert "came with" in cli("share", study.root, "-o", shared, "--column", "remarks", status=2)
    cli("share", study.root, "-o", shared)
    assert sorted(path.name for path in shared.glob("sub-*")) == ["sub-subject1", "sub-subject2"]
    assert "The words were" in (shared / "code" / "background.json").read_text(encoding="utf-8")
    assert pid[:8].encode() not in b"".join(contents(shared).values())


def test_an_open_set_with_no_people_is_bids_and_names_no_recording(
    study_copy, edit, cli, tmp_path, need
):
    dropped = study_copy.load_manifest()["item"].iloc[0]
    vocabulary = {"open": True, "tiers": {"ingrid/*": "ingrid"}}
    study = edit(study_copy, corrections={"dropped": [dropped]}, vocabulary=vocabulary)
    eigenlips.study.run_step(study, "simulate", subjects=1)
    cli("share", study.root, "-o", tmp_path / "shared", "--codes")
    text = b"".join(contents(tmp_path / "shared").values()).decode()
    assert dropped not in text and "dropped, for every observer: item" in text
    assert "ingrid" not in text
    dictionary = json.loads((tmp_path / "shared" / "task-words_beh.json").read_text())
    assert dictionary["n_choices"]["Format"] == "string"  # it is inf, which BIDS's numbers are not
    assert bids_errors(tmp_path / "shared", need) == []


def test_a_noise_or_a_machine_keeps_its_name_but_for_the_date():
    noises = ["cafe 2026-05-12.wav", "cafe 2026-06-01.wav"]
    trials = pd.DataFrame({"noise": noises, "condition": [f"none-snr0-in-{n}" for n in noises]})
    trials = trials.assign(observer="machine", subject="net_20260304", item="a", talker="")
    codes = Codes(trials, always=False, others={"group": ["1.7.2026"]}, online_ids=())
    coded = codes.in_table(trials)
    assert coded["noise"].tolist() == ["cafe 02-undated.wav", "cafe 03-undated.wav"]
    assert coded["condition"].tolist() == [f"none-snr0-in-{n}" for n in coded["noise"]]
    assert set(coded["subject"]) == {"net_04-undated"} and codes.undated("1.7.2026") == "01-undated"


def test_nothing_of_an_earlier_share_is_left(study_copy, sit, cli, tmp_path):
    shared = tmp_path / "shared"
    for subject in ("JaneDoe", "best"):
        sit(study_copy, subject, 2)
    cli("share", study_copy.root, "-o", shared)
    [table] = shared.glob("sub-JaneDoe/*/beh/*.tsv")
    written = table.read_bytes()
    table.write_bytes(written.replace(b"\n", b"\r\n"))
    assert table.name in cli("share", study_copy.root, "-o", shared, "--codes", status=2)
    table.write_bytes(written)
    table.with_name(".DS_Store").touch()
    cli("share", study_copy.root, "-o", shared, "--codes")
    assert sorted(path.name for path in shared.glob("sub-*")) == ["sub-subject1", "sub-subject2"]
    machines = pd.read_csv(shared / "derivatives/machine/trials.tsv", sep="\t")
    assert "best" in set(machines["subject"])


def test_dates_are_known_as_people_and_spreadsheets_write_them():
    assert all(has_date([name]) for name in ("anna_12May2026", "3 March 1999", "May 12, 2026"))
    assert all(has_date_cell([cell]) for cell in ("3/4/99", "04.03.99", "4-Mar-99"))
    assert not has_date_cell(["18-25", "44.5", "1999", "Mary", "20/20", "bbaf2n"])


def test_a_folder_with_other_files_is_refused(demo_study, cli, tmp_path):
    (tmp_path / "payments.xlsx").write_text("names")
    assert "payments.xlsx" in cli("share", demo_study.root, "-o", tmp_path, status=2)
    assert len(contents(tmp_path)) == 1


def test_names_with_dates_get_codes_that_change_no_statistic(demo_study):
    trials = demo_study.load_trials()
    trials["item"] = "anna/VID_20260512_" + trials["item"]
    codes = Codes(trials, always=False, others={}, online_ids=())
    coded = codes.in_table(trials)
    assert list(codes.by_column) == ["item"]
    assert coded["item"].str.fullmatch(r"item\d\d").all()
    assert (coded["item"].rank() == trials["item"].rank()).all()

    assert codes.undated("It was corrected on 3.4.2026.") == "It was corrected on (date)."
    pair = ("pca15-train", "pca5-train")
    before, after = (
        eigenlips.analysis.contrast(table[table["observer"] == "simulated"], *pair)
        for table in (trials, coded)
    )
    assert after.p == before.p
