import shutil

import pytest

from eigenlips.study import Study, build, run_step


@pytest.fixture(scope="session")
def small_study(demo_study, part_of, without_figures, tmp_path_factory):
    """A third of `demo_study`, for tests that build it all again. Do not change it."""
    stimuli = {"conditions": ["original", "pca15-train", "pca5-test"], "items_per_condition": 3}
    folder = tmp_path_factory.mktemp("small")
    study = part_of(demo_study, folder, 20, stimuli=stimuli, machine={"folds": 2})
    with without_figures():
        run_step(study, "simulate", subjects=4)
        build(study)
    return study


@pytest.fixture
def small_copy(small_study, tmp_path):
    """A copy of `small_study` that the test may change."""
    return Study(shutil.copytree(small_study.root, tmp_path / "small"))
