import shutil

import pytest

from eigenlips.errors import InputError
from eigenlips.study import Study, merge_studies, read_responses, run_step, subject_progress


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


def test_a_booth_with_other_stimuli_is_refused(study_copy, sit, edit):
    booth = edit(copy(study_copy), stimuli={"hold": 0.4})
    run_step(booth, "stimuli")
    sit(booth, "02", 1)
    with pytest.raises(InputError, match="other stimuli"):
        merge_studies(study_copy, booth)
