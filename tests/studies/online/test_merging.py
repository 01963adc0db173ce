"""Results as services hand them over: twice, out of order, torn, or of other stimuli."""

import io
import json
import shutil
import zipfile

import pytest

from eigenlips.errors import InputError
from eigenlips.experiments.online.results import read_results
from eigenlips.study import (
    Study,
    export_online,
    merge_online,
    merge_studies,
    read_responses,
    run_sitting,
)
from eigenlips.study.records.private import write_ids


@pytest.fixture(scope="module")
def exported(small_study, edit, read_script, tmp_path_factory):
    root = shutil.copytree(small_study.root, tmp_path_factory.mktemp("exported") / "study")
    study = edit(Study(root), sitting={"questions": [{"name": "age", "text": "Age?"}]})
    export_online(study, width=32)
    return study, read_script(root / "derivatives" / "online")


@pytest.fixture
def study(exported, copy_folder, tmp_path, no_figures):
    return Study(copy_folder(exported[0].root, tmp_path / "study"))


@pytest.fixture
def upload(exported):
    """upload("a", range(3)): what the page sends of these places. Place 0 is the practice."""
    script = exported[1]

    def make(letter, places, *, pid="", began=1e9, words=("one", "two", "three"), **changes):
        booth = {"system": "Win32", "browser": "Firefox", "movies": "mp4", "pixels_per_cm": 40}
        booth |= {"versions": {"eigenlips": "0", "jspsych": "8.3.0"}, "screen_pixels": [800, 600]}
        response = {"what": "response", "frames": [0, 0.04, None, 0.12], "duration": 0.16}
        response |= {"repeated": False, "words": words, "first_key_time": 1, "response_time": 2}
        content = {
            "format": "eigenlips-online-results",
            "format_version": 1,
            "sitting_id": letter * 32,
            "began": began,
            "stimuli": script["stimuli"],
            "settings": script["settings"],
            "recruitment": {"id": pid, "study_id": "", "session_id": ""},
            "order": script["lists"][0][0],
            "answers": {"age": "31", "unasked": "x"},
            "booth": booth,
            "log": [response | {"place": place, "time": began + 10 * place} for place in places],
        }
        return json.dumps([content | changes]) + "\n"

    return make


@pytest.fixture
def merge(study, tmp_path):
    def run(*uploads, **options):
        (tmp_path / "results.txt").write_text("".join(uploads))
        return merge_online(study, tmp_path / "results.txt", **options)

    return run


def contents(study):
    files = [*study.root.glob("sub-*/beh/*"), *study.root.glob("p*.tsv"), *study.root.glob("p*/*")]
    return {path: path.read_bytes() for path in files}


def test_blocks_may_come_twice_overlap_and_come_late(study, upload, merge):
    first, second, third = upload("a", [0, 1, 2]), upload("a", [2, 3, 4]), upload("a", [5, 6])
    assert "webaaaaaaaa: 4 of 6 trials\n" in merge(third, first, third)
    assert not read_responses(study)["finished"].any()
    assert "`eigenlips run STUDY --subject web" not in study.status().next
    assert "6 of 6 trials, finished\nTrials added: 2" in merge(second)
    before = contents(study)
    assert "nothing new" in merge(first, second, third) and contents(study) == before

    [events] = study.events_files()
    lines = [line.split("\t") for line in events.read_text().splitlines()]
    assert [line[2] for line in lines[1:]] == list("123456")
    cells = dict(zip(lines[0], lines[1], strict=True))
    assert (cells["onset"], cells["flip_times"]) == ("10.0000", "0.0 40.0 n/a 120.0")
    assert (cells["dropped_frames"], cells["timing_fault"]) == ("1", "1")
    trials = read_responses(study)
    assert set(trials["response"]) == {"one two three"} and not trials["edited"].any()
    assert set(trials["age"]) == {"31"} and "unasked" not in trials
    with pytest.raises(InputError, match="sat online"):
        run_sitting(study, "webaaaaaaaa")


def test_no_stored_answer_or_correction_is_replaced(study, upload, merge):
    merge(upload("a", range(3)))
    table = study.path("participants.tsv")
    table.write_text(table.read_text().replace("31", "32"))
    merge(upload("a", range(7), words=["nine"] * 3))
    trials = read_responses(study)
    assert trials["response"].tolist() == ["one two three"] * 2 + ["nine nine nine"] * 4
    assert set(trials["age"]) == {"32"}


def test_a_person_is_still_known_once_a_spreadsheet_has_saved_the_ids(study, upload, merge):
    merge(upload("a", range(3), pid="P1"), rename={"webaaaaaaaa": "07"})
    ids = study.path("private/online-ids.tsv")
    ids.write_text(ids.read_text().replace("07\t", "7\t"))
    assert "a second sitting of the person who is 07" in merge(upload("b", range(3), pid="P1"))


def test_an_answer_that_came_before_its_rating_and_after_is_rated(upload, tmp_path):
    unrated = upload("a", [1])
    rated = unrated.replace('"place"', '"confidence": 2, "place"')
    for text in (unrated + rated, rated + unrated):
        (tmp_path / "results.txt").write_text(text)
        [sitting] = read_results([tmp_path / "results.txt"])
        assert sitting.responses[1].confidence == 2


def test_a_persons_second_sitting_is_left_out_unless_it_is_given_an_id(study, upload, merge):
    practice_only, first = upload("c", [0], pid="P1"), upload("b", [1, 2], pid="P1", began=2e9)
    second = upload("a", range(7), pid="P1", began=3e9)
    said = merge(second, first, practice_only, upload("d", [1]), upload("e", [1]))
    assert "webcccccccc: left out: no test trial" in said
    assert "webaaaaaaaa: left out: a second sitting of the person who is webbbbbbbbb" in said
    assert "second sitting" in merge(second)
    assert set(read_responses(study)["subject"]) == {"webbbbbbbbb", "webdddddddd", "webeeeeeeee"}
    assert "21: 6 of 6" in merge(second, rename={"webaaaaaaaa": "21"})
    assert "21: 6 of 6 trials, finished\nThere was nothing new" in merge(second)
    with pytest.raises(InputError, match="another subject 21"):
        merge(upload("f", [1]), rename={"webffffffff": "21"})
    assert "/private" in study.path(".bidsignore").read_text().splitlines()


def test_results_of_other_stimuli_are_not_merged(study, upload, merge, edit):
    order = {"list": 0, "clips": ["0123456789abcdef"], "training_blocks": []}
    foreign = upload("b", [0], order=order, stimuli="f" * 12)
    with pytest.raises(InputError, match="another study's"):
        merge(foreign)
    assert not contents(study).keys() - set(study.root.glob("private/*.toml"))

    study = edit(study, seed=2)
    study.make_stimuli()
    with pytest.raises(InputError, match=r"have changed since.*private.exported-"):
        merge(upload("a", range(7)))
    [kept] = study.root.glob("private/*.toml")
    shutil.copyfile(kept, study.file)
    study.make_stimuli()
    said = merge_online(study, *_saved(study.root.parent, foreign, upload("a", range(7))))
    assert "webaaaaaaaa: 6 of 6" in said and "webbbbbbbbb: left out: the stimuli" in said


def _saved(folder, *uploads):
    for number, text in enumerate(uploads):
        (folder / f"{number}.json").write_text(text)
        yield folder / f"{number}.json"


def test_a_download_of_archives_and_a_file_that_an_editor_saved(study, upload, cli, tmp_path):
    batch = io.BytesIO()
    with zipfile.ZipFile(batch, "w") as archive:
        archive.writestr("data/raw/a.json", upload("a", range(4)))
        archive.writestr("dataset_description.json", "{}")
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr("datapipe-batch-0001.zip", batch.getvalue())
    saved = tmp_path / "a (1).json"
    saved.write_text(json.dumps(json.loads(upload("a", range(4, 7))), indent=2), encoding="utf-16")
    assert "6 of 6" in cli("merge", study.root, tmp_path / "download.zip", saved)


def test_what_is_damaged_is_named_and_the_rest_is_read(study, upload, merge, cli, caplog, tmp_path):
    said = merge(upload("a", [1])[:-99], upload("b", [1]), upload("c", [99]))
    assert said.startswith("subject webbbbbbbbb: 1 of 6 trials\nTrials added: 1")
    assert ["line 1" in caplog.messages[0], "line 2" in caplog.messages[1]] == [True, True]
    with pytest.raises(InputError, match="Upgrade"):
        merge(upload("a", [1], format_version=2))
    with pytest.raises(InputError, match="Name the results"):
        merge_online(study)
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4")
    assert "Download it again" in cli("merge", study.root, tmp_path / "cut.zip", status=2)
    assert "holds no results" in cli("merge", study.root, study.manifest, status=2)
    assert "does not exist" in cli("merge", study.root, tmp_path / "none.zip", status=2)


def test_a_copys_online_ids_come_home_with_its_subjects(study, upload, merge, tmp_path):
    home = Study(shutil.copytree(study.root, tmp_path / "home"))
    shutil.rmtree(home.root / "private")
    merge(upload("a", range(3), pid="ann"), upload("b", [0], pid="bob"))
    merge_studies(home, study, rename={"webaaaaaaaa": "21"})
    merge(upload("a", range(7), pid="ann"))
    write_ids(study, {"webbbbbbbbb": {"paid": "no"}})
    write_ids(home, {"21": {"paid": "yes"}})
    merge_studies(home, study)
    assert (home.root / "private/online-ids.tsv").read_text().splitlines()[1:] == [
        "21\tann\t\t\t6 of 6 trials, finished\tyes",
        "webbbbbbbbb\tbob\t\t\tleft out: no test trial yet\t",
    ]
    [exported] = home.root.glob("private/exported-*.toml")
    assert exported.read_bytes() == study.file.read_bytes()


def test_someone_who_came_with_no_id_is_named_if_others_had_one(upload, merge):
    assert "PROLIFIC_PID" not in merge(upload("a", range(3)))
    said = merge(upload("a", range(3)), upload("b", range(3), pid="bob"))
    assert "no PROLIFIC_PID in their link" in said and "payment: webaaaaaaaa." in said
