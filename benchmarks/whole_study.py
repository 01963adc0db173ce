"""`build` and `evaluate` on the 700 GRID clips, against `plain.py`, stage by stage on one core.

Both sides run every fold, and take turns at each stage. Times are CPU time. A small study is built
first, so that neither side pays for loading or compiling. Give --profile to see where the plain
script's time goes, in place of the table.
"""

import cProfile
import pstats
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd
import plain
from common import DATA, one_core, print_table
from sklearn.exceptions import ConvergenceWarning

from eigenlips.corpus import write_synthetic_talker
from eigenlips.study import build, evaluate, init, run_step

RECORDINGS = DATA / "grid" / "s1"
# In the order in which they run, with where the script does less.
STAGES = {
    "import": "It finds the face once, follows it by whole pixels, and looks for no damage",
    "code": "No page, and no legends or labels on its figures",
    "stimuli": "It does not balance the digits, or write a manifest",
    "recognize": "It is given the word boundaries, thresholds for lips, and has a simpler `best`",
    "analyze": "One figure and t tests, with no resampling or mixed model",
    "evaluate": "No intervals, tests or figures",
}


def plain_stages(out):
    """Run the script, and pause after each stage."""
    digits = plain.import_clips(RECORDINGS, out)
    yield
    pca = plain.code(digits, out)
    yield
    items = plain.stimuli(digits, pca, out)
    yield
    trials = plain.recognize(digits, pca, items)
    yield
    plain.analyze(trials, out)
    yield
    tables = plain.evaluate(digits)
    print("The script's words right:", words_right(trials))
    print("Its Table 1, under the paper's protocol:", tables[0].round(2))
    yield


def our_stages(out):
    """Run eigenlips, and pause after each stage."""
    study = init(out / "study", RECORDINGS)
    for step in ("import", "code", "stimuli", "recognize", "analyze"):
        run_step(study, step)
        yield
    table = evaluate(study.root, out / "evaluation").table1
    print("Our words right:", words_right(pd.read_csv(study.machine_trials), by="subject"))
    print("Our Table 1, under the paper's protocol:", table["accuracy"].to_numpy().round(2))
    yield


def words_right(trials, by="observer"):
    words = trials.assign(
        target=trials["target"].str.split(), response=trials["response"].str.split()
    ).explode(["target", "response"])
    right = words["target"] == words["response"]
    return right.groupby(words[by].to_numpy()).mean().round(2).to_dict()


def warm_up(folder):
    write_synthetic_talker(folder / "recordings", 40)
    study = init(folder / "study", folder / "recordings", stimuli={"items_per_condition": 2})
    build(study)
    evaluate(study.root, folder / "evaluation")


def time_next(stages):
    start = time.process_time()
    next(stages)
    return time.process_time() - start


def compare(scratch):
    warm_up(scratch / "small")
    theirs, ours = plain_stages(scratch), our_stages(scratch)
    times = {stage: (time_next(theirs), time_next(ours)) for stage in STAGES}
    rows = [
        (f"`{stage}`", script, own, script / own, STAGES[stage])
        for stage, (script, own) in times.items()
    ]
    script, own = (sum(column) for column in zip(*times.values(), strict=True))
    rows.append(("All", script, own, script / own, ""))
    header = ["Stage", "Script, s", "eigenlips, s", "Times as fast", "Where the script does less"]
    print_table(header, rows)


def profile(scratch):
    stages = plain_stages(scratch)
    for stage in STAGES:
        with cProfile.Profile() as profiler:
            next(stages)
        print(f"\n{stage}")
        pstats.Stats(profiler).strip_dirs().sort_stats("tottime").print_stats(8)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)  # the script's mixtures stop at 20 steps
    with tempfile.TemporaryDirectory() as folder, one_core():
        (profile if "--profile" in sys.argv else compare)(Path(folder))
