import re
import shlex
import shutil
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pytest

from eigenlips import Study
from eigenlips.cli import main
from eigenlips.study import init
from eigenlips.study.designs import DESIGNS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def blocks(page, language, before=None):
    text = page.read_text(encoding="utf-8")
    text = text[: text.index(before)] if before else text
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def run_python(page):
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)


@pytest.fixture
def tutorials_folder(demo_study, tmp_path, monkeypatch):
    """Work beside half of the demo's recordings, which are enough for the tutorial's design."""
    (recordings := tmp_path / "demo" / "sourcedata").mkdir(parents=True)
    for path in sorted(demo_study.recordings.glob("triple*"))[:60]:  # each has its labels
        shutil.copy2(path, recordings)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") and p != TUTORIAL], ids=lambda p: p.name
)
def test_the_python_examples_run(page, demo_study, copy_folder, tmp_path, monkeypatch, no_figures):
    copy_folder(demo_study.root, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    run_python(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_the_commands_parse_and_the_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for line in re.findall(
        r"^(?:    |\$ )?eigenlips ([a-z-]+ .*)$", "\n".join(blocks(page, "sh")), re.M
    ):
        name, *arguments = shlex.split(line, comments=True)
        parser = main.get_command(None, name)
        assert parser, line
        known = {option for parameter in parser.params for option in parameter.opts}
        assert {a for a in arguments if a.startswith("-")} <= known, line
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_the_tutorial_runs_as_written_and_its_python_makes_the_same_study(
    cli, demo_study, tutorials_folder, without_figures, monkeypatch
):
    for block in blocks(TUTORIAL, "(?:sh|toml)", "## A study of a real"):
        if not block.startswith("eigenlips"):
            Path("pilot/study.toml").write_text(block)
            shutil.copytree(demo_study.clips, Study("pilot").clips)  # to save importing them again
            continue
        for _, name, *arguments in map(shlex.split, block.splitlines()):
            if name not in ("demo", "check-display", "run"):  # these have their own tests
                with without_figures() if name == "build" else nullcontext():  # `analyze` draws
                    cli(name, *arguments)
    accuracy = pd.read_csv("pilot/results/accuracy.csv").query("observer == 'simulated'")
    assert len(accuracy) == 6 and "pca5-test-16x12" in set(accuracy["condition"])

    def init_with_clips(*arguments, **settings):
        """Save importing the same recordings and tracking the same lips again."""
        study = init(*arguments, **settings)
        for store in ("derivatives/clips", "derivatives/contours"):
            shutil.copytree(Study("pilot").path(store), study.path(store))
        return study

    monkeypatch.setattr("eigenlips.study.init", init_with_clips)
    with without_figures():
        run_python(TUTORIAL)
    by_commands, by_python = Study("pilot"), Study("pilot2")
    made, written = (
        s.settings.model_dump(exclude={"recordings"}) for s in (by_python, by_commands)
    )
    assert made == written
    pd.testing.assert_frame_equal(by_python.load_trials(), by_commands.load_trials())
    assert by_python.report.exists()


def test_the_tutorials_study_of_grid_has_the_designs_slots_and_nine_conditions(tmp_path):
    (tmp_path / "study.toml").write_text(blocks(TUTORIAL, "toml")[-1])
    settings = Study(tmp_path).settings
    slots = {name: list(words) for name, words in settings.vocabulary.slots.items()}
    assert slots == {k: list(v) for k, v in DESIGNS["grid"]["vocabulary"]["slots"].items()}
    assert len(settings.stimuli.crossed) == 9


def test_ci_runs_the_readmes_test_command():
    (command,) = [block.strip() for block in blocks(ROOT / "README.md", "sh") if "pytest" in block]
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
