import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from filelock import FileLock
from hypothesis import settings

import eigenlips
from eigenlips.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def need():
    """need(found, what): skip on a machine without `what`, but fail in CI."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return found

    return check


@pytest.fixture(scope="session")
def data(need):
    """The folder of real recordings, faces and reference statistics."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("EIGENLIPS_TEST_DATA", default))
    need(folder.is_dir(), "the test data, in ../shared/data or $EIGENLIPS_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def cli():
    """cli("build", study): run a command, check its exit status, return what it printed."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def page(need):
    """A page in a real browser. A script error or a request to the network fails the test."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = need(next(filter(None, map(shutil.which, names)), None), "Chromium on the PATH")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page()
        page.on("pageerror", faults.append)
        local = ("file:", "data:", "http://127.0.0.1:")
        page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        yield page
        browser.close()
    assert not faults


@pytest.fixture(scope="session")
def demo_study(tmp_path_factory):
    """A small built study of the synthetic talker, with simulated observers. Do not change it."""
    shared = tmp_path_factory.getbasetemp()
    if os.environ.get("PYTEST_XDIST_WORKER"):
        shared = shared.parent
    root = shared / "demo"
    with FileLock(shared / "demo.lock"):
        if not (root / "results" / "report.html").exists():
            shutil.rmtree(root, ignore_errors=True)
            eigenlips.corpus.write_synthetic_talker(root / "sourcedata", 60)
            study = eigenlips.study.init(
                root, root / "sourcedata", stimuli={"items_per_condition": 6}
            )
            eigenlips.study.run_step(study, "simulate", subjects=4)
            eigenlips.study.build(study)
    return eigenlips.study.Study(root)


@pytest.fixture
def study_copy(demo_study, tmp_path):
    """A copy of `demo_study` that the test may change."""
    return eigenlips.study.Study(shutil.copytree(demo_study.root, tmp_path / "copy"))
