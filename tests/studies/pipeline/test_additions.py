"""Adding conditions to a study that is built."""

import shutil

import pytest

import eigenlips
from eigenlips.storage.files import sha256
from eigenlips.study import Study, run_step

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture
def study(study_copy):
    """A study of two conditions, whose test share is not the paper's."""
    edit(study_copy, '"pca5-train", "pca15-train", "pca25-train", "pca5-test", ', "")
    edit(study_copy, "items_per_condition = 6", "items_per_condition = 8")
    return build(study_copy)


def edit(study, old, new):
    text = study.file.read_text(encoding="utf-8")
    assert old in text
    study.file.write_text(text.replace(old, new, 1), encoding="utf-8")


def build(study):
    run_step(study.root, "stimuli")
    return Study(study.root)


def test_the_coder_and_the_files_stay_and_the_file_alone_gives_them_again(study, tmp_path):
    coder, files = sha256(study.coder_index), {path.name for path in study.stimuli.iterdir()}
    edit(study, '["original", ', '["pca3-train", "original", ')
    study = build(study)
    edit(study, '["pca3-train", ', '["pca3-train", "still", "pca3-test", ')
    study = build(study)
    assert len(study.settings.stimuli.stages) == 3 and len(study.load_manifest()) == 40
    assert sha256(study.coder_index) == coder
    assert files < {path.name for path in study.stimuli.iterdir()}

    fresh = shutil.copytree(study.root, tmp_path / "fresh")
    for made in ("stimuli", "derivatives/coders"):
        shutil.rmtree(fresh / made)
    for stamp in ("code", "stimuli"):
        (fresh / f"derivatives/steps/{stamp}.json").unlink()
    assert sha256(build(Study(fresh)).manifest) == sha256(study.manifest)
    assert Study(fresh).file.read_bytes() == study.file.read_bytes()


def test_conditions_that_the_split_cannot_fill_move_it_and_say_so(study, caplog):
    n_test = len(eigenlips.study.load_coders(study).test)
    edit(study, '["original", ', '["original", "pca2-test", "pca3-test", "pca4-test", ')
    study = build(study)
    assert "drawn anew" in caplog.text and not study.settings.stimuli.earlier
    assert len(eigenlips.study.load_coders(study).test) > n_test
