"""Pilots, consent and questions, later visits, training and tracks, as they are stored."""

import json
import shutil

import pandas as pd
import pytest

from eigenlips.errors import InputError
from eigenlips.experiments.instructions import FIRST_INSTRUCTIONS
from eigenlips.experiments.trials import Answer, Playback
from eigenlips.study import Study, merge_studies, read_responses, run_step, subject_progress
from eigenlips.study.records.subjects import Subject
from eigenlips.study.sittings.recording import SubjectRecord

FEW = {"conditions": ["original", "pca5-test"], "items_per_condition": 3, "practice_items": 2}
ASKING = {
    "consent": {"information": "This is a study of lip reading."},
    "questions": [
        {"name": "age", "text": "Age?", "number": True},
        {"name": "hearing", "text": "Hearing?", "choices": ["typical", "deaf"]},
    ],
}
ANN = {"consent": True, "age": "24", "hearing": "deaf"}
BEN = {"consent": True, "age": "61", "hearing": "typical"}


@pytest.fixture(scope="module")
def few(demo_study, copy_folder, edit, tmp_path_factory, without_figures):
    root = copy_folder(demo_study.root, tmp_path_factory.mktemp("people") / "few")
    study = edit(Study(root), stimuli=FEW)
    with without_figures():
        run_step(study, "stimuli")
    shutil.rmtree(study.recordings)
    return study


@pytest.fixture
def study(few, copy_folder, tmp_path, no_figures):
    return Study(copy_folder(few.root, tmp_path / "copy"))


def files(study):
    return {path: path.read_bytes() for path in study.root.rglob("*") if path.is_file()}


def participants(study):
    return (study.root / "participants.tsv").read_text().splitlines()


def test_a_pilot_and_a_refusal_of_consent_store_nothing(study, sit, edit, cli):
    study = edit(study, sitting=ASKING)
    before = files(study)
    summary = sit(study, "pilot", pilot=True, person=ANN)
    assert "6 of 6 trials" in summary and "pca5-test: 100% of words right" in summary
    assert "declined" in sit(study, "01", person={"consent": False})
    assert files(study) == before
    assert "--pilot" in cli("run", study.root, status=2)


def test_only_a_test_response_freezes_a_study_and_the_refusal_says_what_frees_it(
    study, sit, edit, cli
):
    assert "If this was a try-out" in sit(study, "01", 0)
    study = edit(study, stimuli={"hold": 0.2})
    with Subject(study, "01").reserved():
        assert "in a sitting now" in cli("stimuli", study.root, status=2)
    cli("stimuli", study.root)
    assert "1 of 6" in sit(study, "01", 1)
    assert not read_responses(study)["repeated"].any()

    study = edit(study, stimuli={"hold": 0.4}, sitting={"excluded": ["01"]})
    for output in (cli("stimuli", study.root, status=2), cli("status", study.root)):
        assert "sub-01" in output and "move that folder out" in output and "--pilot" in output
    with pytest.raises(InputError, match=r"hold was 0\.2"):
        sit(study, "02")
    shutil.move(study.root / "sub-01", study.root.parent)
    cli("stimuli", study.root)


def test_answers_reach_the_participants_table_and_the_trials(study, sit, edit):
    sit(study, "00", 1)
    study = edit(study, sitting=ASKING)
    sit(study, "01", 1, person=ANN)
    assert participants(study) == [
        "participant_id\tconsent\tage\thearing",
        "sub-00\tn/a\tn/a\tn/a",
        "sub-01\tyes\t24\tdeaf",
    ]
    path = study.root / "participants.tsv"
    described = json.loads(path.with_suffix(".json").read_text())
    assert list(described["hearing"]["Levels"]) == ["typical", "deaf"]

    sheet = pd.read_csv(path, sep="\t", dtype=str).assign(Site=["a", "A"], condition="x")
    sheet[sheet.columns[::-1]].to_csv(path, sep=";", index=False, encoding="utf-16")
    sit(study, "02", 1, person=BEN)
    sit(study, "01", 1)  # neither resuming nor a later visit asks again
    sit(study, "01", 1, session=2)
    assert participants(study)[0].split("\t")[:3] == ["participant_id", "condition", "Site"]
    people = read_responses(study).drop_duplicates("subject")
    assert people[["age", "site", "participant_condition"]].values.tolist() == [
        *(["", "a", "x"], ["24", "a", "x"], ["61", "", ""])
    ]

    text = path.read_text()
    damaged = {text + "1\n": "lists 1 a second time", text.replace("_id", ""): "participant_id"}
    for content, message in damaged.items():
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            sit(study, "03", person=BEN)
        sit(study, "02", 1)  # it keeps nobody from resuming
        assert path.read_text() == content


def test_a_later_visit_has_its_own_files_order_and_progress(study, sit, cli):
    with pytest.raises(InputError, match="no subject 01, so this cannot be session 2"):
        sit(study, "01", session=2)
    sit(study, "01")
    assert "--session 2" in cli("run", study.root, "--subject", "01", status=2)
    assert "from 1" in cli("run", study.root, "--subject", "01", "--session", "0", status=2)
    assert "01 (session 2) has done 4 of 6" in sit(study, "01", 4, session=2)
    assert (study.root / "sub-01/ses-2/beh/sub-01_ses-2_task-digits_events.tsv").exists()
    assert subject_progress(study, session=2) == [("01", 4, 6)]
    status = cli("status", study.root)
    assert "subject 01, session 2: 4 of 6" in status and "01 --session 2` resumes" in status
    assert read_responses(study)["finished"].tolist() == [True] * 6 + [False] * 4

    sit(study, "01", session=2)
    first, second = (visit for _, visit in read_responses(study).groupby("session"))
    assert sorted(first["stim_file"]) == sorted(second["stim_file"])
    assert first["stim_file"].tolist() != second["stim_file"].tolist()


def test_visits_and_answers_are_merged_under_each_persons_id(study, sit, edit):
    home = edit(study, sitting=ASKING)
    sit(home, "01", person=ANN)
    sit(home, "03", 0, person=ANN)
    booth = Study(shutil.copytree(home.root, home.root.with_name("booth")))
    booth = edit(booth, sitting={"confidence": ["no", "yes"]})
    sit(home, "02", 1, person=ANN)
    sit(booth, "01", 2, session=2)
    sit(booth, "02", 3, person=BEN)
    sit(booth, "02", 4, session=2)
    sit(booth, "03", 5)  # planned anew there

    assert merge_studies(home, booth, rename={"02": "22"}).splitlines() == [
        *("subject 01: nothing new", "subject 01 (session 2): added", "subject 02: added as 22"),
        *("subject 02 (session 2): added as 22", "subject 03: 5 more trials"),
    ]
    trials = read_responses(home)
    assert trials.groupby(["subject", "session", "age"]).size().to_dict() == {
        **{("01", 1, "24"): 6, ("01", 2, "24"): 2, ("02", 1, "24"): 1},
        **{("03", 1, "24"): 5, ("22", 1, "61"): 3, ("22", 2, "61"): 4},
    }
    merged = files(home)
    merge_studies(home, booth)
    assert files(home) == merged

    sit(home, "01", 1, session=3)
    sit(booth, "01", 1, session=3)
    with pytest.raises(InputError, match=r"01 \(session 3\) was begun apart"):
        merge_studies(home, booth)


def test_a_newcomers_row_takes_their_answers_but_not_another_persons_group(study, sit, edit):
    home = edit(study, sitting={"questions": [{"name": "town", "text": "?", "optional": True}]})
    table = "participant_id\tgroup\ttown\nsub-01\thearing\tn/a\nsub-21\tdeaf\tTry-out\n"
    home.path("participants.tsv").write_text(table)
    booth = Study(shutil.copytree(home.root, home.root.with_name("booth")))
    sit(booth, "01", 1, person={"town": ""})
    with pytest.raises(InputError, match=r"group of subject 21 is 'deaf' .* 'hearing' for sub-01"):
        merge_studies(home, booth, rename={"01": "21"})
    assert not home.events_files()
    booth.path("participants.tsv").write_text(table.replace("hearing", "Deaf"))
    merge_studies(home, booth, rename={"01": "21"})
    assert read_responses(home)[["group", "town"]].to_numpy().tolist() == [["deaf", ""]]


def test_training_resumes_where_it_stopped_and_its_answers_can_be_read(study, sit, edit):
    study = edit(study, sitting={"training": {"blocks": 2, "trials": 3}})
    shown = []

    def stop_once(trial):
        shown.append(trial.number)
        if len(shown) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sit(study, "01", before=stop_once)
    sit(study, "01", 1, before=stop_once)
    assert shown == [1, 2, 3, 4, 4, 5, 6, 7, 8, 1, 2]
    training = read_responses(study, practice=True)
    assert training["training_block"].tolist() == [0, 0, 1, 1, 1, 2, 2, 2]
    assert set(training["item"]).isdisjoint(study.load_manifest()["item"])


def test_an_answer_outlasts_a_kill_during_its_rating(study, sit, edit):
    study = edit(study, sitting={"confidence": ["A guess", "Sure"], "practice": False})
    sit(study, "01", 0)
    person = Subject(study, "01")
    record = SubjectRecord(person, person.plan())
    first, second = person.plan().trials[:2]
    playback = Playback((0.0, 0.04), 0, 0)
    record.hold(first, playback, Answer(("one",), 1, 2))
    record.save(first, playback, Answer(("one",), 1, 2, confidence=2))
    record.hold(second, playback, Answer(("two",), 1, 2))
    for _ in range(2):
        sit(study, "01", 0)
    trials = read_responses(study).fillna({"confidence": 0})
    assert trials[["response", "confidence"]].values.tolist() == [["one", 2], ["two", 0]]
    assert not trials["edited"].any()


@pytest.mark.parametrize("typed", ["=1+1 'x", "'=a", 'ʃə 三 "да', "- ?", "007"])
def test_any_typed_answer_is_read_back_as_it_was_given(study, sit, typed):
    sit(study, "01", 1, answer=typed.split())
    assert read_responses(study)[["response", "edited"]].values.tolist() == [[typed, False]]


def test_the_first_versions_instructions_are_kept_only_once_someone_has_had_them(study, sit, edit):
    def told(subject):
        sit(study, subject, 1)
        return Subject(study, subject).plan().settings.text.instructions

    study = edit(study, sitting={"text": {"instructions": FIRST_INSTRUCTIONS}})
    assert "3 digits" in told("01")
    sidecar = Subject(study, "01").sidecar
    content = json.loads(sidecar.read_text())
    content["eigenlips"]["settings"]["text"]["instructions"] = FIRST_INSTRUCTIONS
    sidecar.write_text(json.dumps(content))
    assert told("02") == FIRST_INSTRUCTIONS


def test_a_track_that_is_stopped_and_torn_gives_the_same_trials(
    study_copy, sit, edit, events, no_figures
):
    levels = {"conditions": [], "cross": [{"picture": "pca", "channels": [1, 2, 4, 8]}]}
    adaptive = {"factor": "channels", "trials": 12}  # so that files come again
    study = edit(study_copy, stimuli=FEW | levels, sitting={"adaptive": adaptive})
    run_step(study, "stimuli")
    other = Study(shutil.copytree(study.root, study.root.with_name("other")))

    def answer(trial):
        return () if trial.level == 1 or trial.number == 5 else trial.target.split()

    assert "finished all 12" in sit(other, "01", answer=answer)
    for _ in range(4):
        sit(study, "01", 3, answer=answer)
        path, _ = events(study, "01")
        path.write_bytes(path.read_bytes()[:-15])
    sit(study, "01", answer=answer)
    whole, resumed = read_responses(other), read_responses(study)
    assert resumed.drop(columns="repeated").equals(whole.drop(columns="repeated"))
    assert whole["level"].tolist() == [8, 4, 2, 1, 2, 4, 2, 1, 2, 1, 2, 1]
    assert [row["level"] for row in events(study, "01")[1]][:2] == ["8", "4"]
    assert set(whole["track"]) == {"pca-test"}

    lines = path.read_bytes().splitlines(keepends=True)
    path.with_name("conflicted copy.tsv").write_bytes(b"".join(lines))
    path.write_bytes(b"".join(lines[:-1]))
    with pytest.raises(InputError, match="12 trials, against 11"):
        read_responses(study)
