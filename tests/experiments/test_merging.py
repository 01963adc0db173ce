import shutil

import pytest

from eigenlips.errors import InputError
from eigenlips.storage.files import save_json
from eigenlips.study import Study, merge_studies, read_responses, run_step, subject_progress
from eigenlips.study.records.calibrations import read_calibration


def copy(study):
    return Study(shutil.copytree(study.root, study.root.with_name("booth")))


def contents(study):
    return {path: path.read_bytes() for path in study.root.glob("sub-*/*/*")}


def test_two_booths_merge_and_merging_again_changes_nothing(study_copy, sit, cli):
    home = study_copy
    sit(home, "01", 4)
    sit(home, "03", 2)
    booth = copy(home)
    sit(booth, "01", 6)
    sit(booth, "02")
    sit(home, "03", 3)
    theirs, ours = contents(booth), contents(home)

    assert cli("merge", home.root, booth.root).splitlines() == [
        *("subject 01: 6 more trials", "subject 02: added", "subject 03: nothing new")
    ]
    assert subject_progress(home) == [("01", 10, 36), ("02", 36, 36), ("03", 5, 36)]
    assert read_responses(home)[:46].equals(read_responses(booth)[:46])
    merged = contents(home)
    assert all(merged[path].startswith(content) for path, content in ours.items())
    merge_studies(home, booth)
    assert contents(home) == merged and contents(booth) == theirs

    sit(home, "01")  # trial 11 was interrupted in the other booth
    assert read_responses(home).query("subject == '01' and repeated")["trial"].tolist() == [5, 11]


@pytest.mark.parametrize("same_id", ["01", "1"])
def test_two_people_under_one_id_are_kept_apart(study_copy, sit, cli, same_id):
    booth = copy(study_copy)
    sit(study_copy, "01", 3)
    sit(booth, "00", 1)
    sit(booth, same_id, 5)
    before = contents(study_copy)
    assert "--rename" in cli("merge", study_copy.root, booth.root, status=2)
    assert contents(study_copy) == before
    cli("merge", study_copy.root, booth.root, "--rename", "01=21")
    cli("merge", study_copy.root, booth.root)  # the renamed sitting is recognised
    assert subject_progress(study_copy) == [("00", 1, 36), ("01", 3, 36), ("21", 5, 36)]


def test_a_sitting_resumed_in_both_booths_is_refused(study_copy, sit):
    sit(study_copy, "01", 2)
    booth = copy(study_copy)
    sit(study_copy, "01", 1, answer=["one"])
    sit(booth, "01", 2, answer=["two"])
    with pytest.raises(InputError, match="differ at trial 3"):
        merge_studies(study_copy, booth)


def test_a_booth_with_other_stimuli_is_refused(study_copy, sit, edit, no_figures):
    booth = edit(copy(study_copy), stimuli={"hold": 0.4})
    run_step(booth, "stimuli")
    sit(booth, "02", 1)
    with pytest.raises(InputError, match="other stimuli"):
        merge_studies(study_copy, booth)


def test_each_booths_latest_level_comes_home(study_copy):
    booth = copy(study_copy)
    readings = {"a": (None, (1, 61)), "b": ((1, 62), (2, 63)), "c": ((2, 64), (1, 65))}
    for letter, pair in readings.items():
        for study, measured in zip((study_copy, booth), pair, strict=True):
            if measured:
                day, level = measured
                content = {"time": f"2026-05-0{day}", "played_db_fs": -30, "reading_db_spl": level}
                path = study.root / f"calibration/booth-{letter * 8}.json"
                save_json(path, "calibration", 1, content)
    merge_studies(study_copy, booth)
    files = sorted(study_copy.root.glob("calibration/*"))
    assert [read_calibration(path).full_scale for path in files] == [91, 93, 94]


def test_a_later_visit_is_warned_of_if_the_one_before_is_not_finished(study_copy, sit, caplog):
    sit(study_copy, "01", 2)
    sit(study_copy, "01", 1, session=2)
    assert "has not finished session 1" in caplog.text
    caplog.clear()
    sit(study_copy, "01", session=2)
    sit(study_copy, "01", 1, session=3)
    assert "not finished" not in caplog.text
    sit(study_copy, "01", 1, session=33)
    assert "has not finished session 32" in caplog.text
