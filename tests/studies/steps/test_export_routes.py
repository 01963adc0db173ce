"""A subject who is always right does the export in real programs, and meets the machines."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from eigenlips.analysis import AnalysisSettings, analyze, read_trials
from eigenlips.stimuli import read_manifest
from eigenlips.stimuli.export.programs import export_set
from eigenlips.vocabulary import DIGITS

MANUAL = (Path(__file__).parents[3] / "docs" / "export.md").read_text(encoding="utf-8")

BUILDER = """
from psychopy import data
DIGITS = "zero one two three four five six seven eight nine".split()
experiment = data.ExperimentHandler(extraInfo={"participant": "001"}, dataFileName="001")
experiment.addData("welcome.keys", "space")
experiment.nextEntry()
for name in ("practice", "conditions"):
    loop = data.TrialHandler2(data.importConditions(f"{name}.csv"), nReps=1, name=name)
    experiment.addLoop(loop)
    for trial in loop:
        keys = [str(DIGITS.index(word)) for word in trial["target"].split()]
        loop.addData("textbox.text", "".join(keys) + "\\n")
        loop.addData("key_resp.keys", [f"num_{key}" for key in keys] + ["return"])
        experiment.nextEntry()
experiment.close()
"""


@pytest.fixture
def export(demo_study, tmp_path):
    """Two originals and two coded clips, and one for practice."""
    manifest = read_manifest(demo_study.manifest).query("condition in ['original', 'pca5-test']")
    tested, practice = manifest.groupby("condition").head(2), read_manifest(demo_study.practice)
    export_set(demo_study.stimuli, tested, practice[:1], tmp_path, width=64)
    return tmp_path


def check(study, saved, **options):
    trials = read_trials(saved, study.machine_trials, **options)
    results = analyze(trials, AnalysisSettings(mixed_model_subjects=0))
    people = results.rows("accuracy", observer="human")
    assert people[["condition", "accuracy", "trials"]].to_numpy().tolist() == [
        ["original", 1.0, 2],
        ["pca5-test", 1.0, 2],
    ]
    items = results.scores.trials.groupby("observer")["item_code"].unique()
    assert set(items["human"]) <= set(items["best"])
    assert len(results.rows("contrasts", family="observers", a="human", b="best"))


def test_psychopys_own_files(demo_study, export, need):
    need(find_spec("psychopy"), "PsychoPy")
    subprocess.run([sys.executable, "-c", BUILDER], cwd=export, check=True)
    for names in (["response=textbox.text"], ["response=key_resp.keys", "item=movie_file"]):
        check(demo_study, export / "001.csv", columns=["subject=participant", *names])


def test_the_manuals_jspsych_page(demo_study, export, need, page):
    modules = Path(os.environ.get("EIGENLIPS_NODE_MODULES", "node_modules")).resolve()
    need((modules / "jspsych").is_dir(), "jsPsych, in node_modules or $EIGENLIPS_NODE_MODULES")
    html = re.search(r"```html\n(.*?)```", MANUAL, re.S)[1]
    (export / "task.html").write_text(html.replace("node_modules", modules.as_uri()))
    page.goto((export / "task.html").as_uri() + "?subject=01")
    page.click("button")
    with page.expect_download() as download:
        for _ in range(5):
            field = page.wait_for_selector("input[type=text]")
            target = page.evaluate("jsPsych.evaluateTimelineVariable('target')")
            field.fill("".join(str(DIGITS.index(word)) for word in target.split()))
            field.press("Enter")
    download.value.save_as(export / "01.csv")
    check(demo_study, export / "01.csv")
    check(demo_study, export / "01.csv", columns={"item": "stimulus"})
