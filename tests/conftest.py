import gc
import os
import shutil
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from filelock import FileLock
from hypothesis import settings

import eigenlips
from eigenlips.cli import main
from eigenlips.storage.files import PARTIAL

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# Other tests have the other cores, so BLAS's and Mesa's threads would only spin.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", LP_NUM_THREADS="0")
gc.set_threshold(50_000)  # at the usual 700, pandas and Matplotlib set it off all the time

# Those that wait for a window, a sound or a browser are spaced out among those that compute.
SLOW_FIRST = (
    *("experiments/psychopy/test_window.py", "analysis/report/test_report.py", "corpus/mouth"),
    *("stimuli/sound", "studies/steps/test_machines.py", "test_docs.py", "studies/pipeline"),
    *("experiments/sound", "studies/standalone", "test_examples.py", "studies/online"),
    *("analysis/report", "release", "studies", "experiments"),
)


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since a test that plays clips in real time leaves its core idle."""
    return (yield) + 1


def pytest_collection_modifyitems(items):
    """Begin with the long tests, so that the workers end together on short ones."""
    items.sort(key=lambda item: [not item.nodeid.startswith(f"tests/{s}") for s in SLOW_FIRST])


def pytest_collection_finish():
    gc.freeze()  # or each collection of garbage would search every library that the tests load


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


@pytest.fixture(scope="session")
def chromium(need):
    """A real browser, which can reach no other computer. Its headless shell is the quickest."""
    from playwright.sync_api import sync_playwright

    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    program = need(next(filter(None, map(shutil.which, names)), None), "Chromium on the PATH")
    options = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=options)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A page that shares nothing. A script error or a request to the network fails the test."""
    faults = []
    page = chromium.new_page()
    page.on("pageerror", faults.append)
    local = ("file:", "data:", "http://127.0.0.1:")
    page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def cluster():
    """A Dask cluster of two worker processes, on this computer."""
    from distributed import LocalCluster

    here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **here) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def without_figures():
    """Inside `with without_figures():` no figure is drawn, and no coder is measured.

    Those take most of a small study's time.
    """

    @contextmanager
    def patched():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("eigenlips.analysis.report.page.FIGURES", {})
            patch.setattr("matplotlib.figure.Figure.savefig", lambda _, path, **__: path.touch())
            for name in ("tables.assess", "page.write_assessment"):
                patch.setattr(f"eigenlips.coding.assessment.{name}", lambda *_, **__: None)
            yield

    return patched


@pytest.fixture
def no_figures(without_figures):
    """`without_figures`, for the length of the test."""
    with without_figures():
        yield


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """built_once("demo", create): the study that `create(folder)` makes, built by one worker.

    It has four simulated observers.
    """
    shared = tmp_path_factory.getbasetemp()
    if os.environ.get("PYTEST_XDIST_WORKER"):
        shared = shared.parent

    def get(name, create):
        root = shared / name
        with FileLock(shared / f"{name}.lock"):
            if not (root / "results" / "report.html").exists():
                shutil.rmtree(root, ignore_errors=True)
                study = create(root)
                eigenlips.study.run_step(study, "simulate", subjects=4)
                eigenlips.study.build(study)
        return eigenlips.study.Study(root)

    return get


@pytest.fixture(scope="session")
def demo_study(built_once):
    """A small built study of the synthetic talker, with simulated observers. Do not change it."""

    def create(root):
        eigenlips.corpus.write_synthetic_talker(root / "sourcedata", 60)
        return eigenlips.study.init(root, root / "sourcedata", stimuli={"items_per_condition": 6})

    return built_once("demo", create)


@pytest.fixture(scope="session")
def copy_folder():
    """copy_folder(source, destination): as `shutil.copytree`, but quick for a study.

    Its clips and contours, which are most of it, are linked. eigenlips replaces a file and never
    writes into one, and a test that spoils one of these must delete it first.
    """

    def link_or_copy(source, destination):
        is_stored = Path(source).parent.name in ("clips", "contours")
        (os.link if is_stored else shutil.copy2)(source, destination)

    # Another worker's command, though it changes nothing, may have a scratch folder there.
    passing = shutil.ignore_patterns(f"{PARTIAL}*")
    return partial(shutil.copytree, copy_function=link_or_copy, ignore=passing)


@pytest.fixture
def study_copy(demo_study, copy_folder, tmp_path):
    """A copy of `demo_study` that the test may change."""
    return eigenlips.study.Study(copy_folder(demo_study.root, tmp_path / "copy"))


@pytest.fixture(scope="session")
def part_of():
    """part_of(study, folder, 20, stimuli={...}): a new study of its first 20 recordings.

    Their clips and contours are there already, so nothing is decoded or tracked again.
    """

    def make(source, root, n_recordings, **tables):
        videos = sorted(source.recordings.rglob("*.mp4"), key=lambda video: video.name)
        for video in videos[:n_recordings]:
            home = root / "sourcedata" / video.parent.relative_to(source.recordings)
            home.mkdir(parents=True, exist_ok=True)
            for path in (video, video.with_suffix(".TextGrid")):
                shutil.copy2(path, home)
        study = eigenlips.study.init(root, root / "sourcedata", **tables)
        for store in ("derivatives/clips", "derivatives/contours"):
            if source.path(store).exists():
                shutil.copytree(source.path(store), study.path(store))
        return study

    return make
