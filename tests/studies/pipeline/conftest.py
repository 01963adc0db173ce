import shutil

import pytest

from eigenlips.study import Study


@pytest.fixture(scope="session")
def small_study(demo_study, part_of, built_once, without_figures):
    """A fifth of `demo_study`, for tests that build it all again. Do not change it."""
    stimuli = {"conditions": ["original", "pca5-test"], "items_per_condition": 3}

    def create(root):
        return part_of(demo_study, root, 12, stimuli=stimuli, machine={"folds": 2})

    with without_figures():
        return built_once("pipeline", create)


@pytest.fixture
def small_copy(small_study, tmp_path):
    """A copy of `small_study` that the test may change."""
    return Study(shutil.copytree(small_study.root, tmp_path / "small"))
