"""`build` and `evaluate` on the 700 GRID clips, against `plain.py`, stage by stage on one core.

The script's folds take most of an hour, so the first of each kind is timed and multiplied by
their number. Give --all-folds to time every one.
"""

import logging
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import plain
from common import DATA, print_table
from threadpoolctl import threadpool_limits

from eigenlips.parallel import workers
from eigenlips.study import evaluate, init, run_step
from eigenlips.study.pipeline.graph import BUILD

RECORDINGS = DATA / "grid" / "s1"
ALL_FOLDS = "--all-folds" in sys.argv
times = defaultdict(float)


@contextmanager
def timed(who, stage, weight=1):
    start = time.perf_counter()
    yield
    times[who, stage] += (time.perf_counter() - start) * weight


def folds(stage, work, cases):
    results = []
    for case in cases if ALL_FOLDS else cases[:1]:
        with timed("plain", stage, 1 if ALL_FOLDS else len(cases)):
            results.append(work(*case))
    return results


def run_plain(out):
    with timed("plain", "import"):
        tokens = plain.import_clips(RECORDINGS, out)
    with timed("plain", "code"):
        pca = plain.code(tokens, out)
    with timed("plain", "stimuli"):
        items = plain.stimuli(tokens, pca, out)
    with timed("plain", "recognize"):
        plain.track(tokens)
    trials = []
    for channels in (None, 5, 15, 25):
        cases = [(tokens, pca, items, channels, fold, 4) for fold in range(4)]
        trials += folds("recognize", plain.recognize_fold, cases)
    with timed("plain", "analyze"):
        plain.analyze(pd.concat(trials), out)
    for cases in plain.evaluation_folds(tokens):
        accuracy = np.mean(folds("evaluate", plain.evaluate_fold, cases), axis=0)
        print(f"The script's Table 1, of {len(cases)} folds:", accuracy.round(2))


def run_ours(out):
    study = init(out / "study", RECORDINGS)
    for stage in BUILD:
        with timed("ours", stage):
            run_step(study, stage)
    with timed("ours", "evaluate"):
        evaluate(study.root, out / "evaluation")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # hmmlearn's, about models that die
    logging.getLogger("hmmlearn").setLevel(logging.CRITICAL)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1), workers(1):
        run_ours(Path(scratch))
        run_plain(Path(scratch))
    rows = [(stage, times["plain", stage], times["ours", stage]) for stage in (*BUILD, "evaluate")]
    rows.append(("all", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    print_table(
        ["Stage", "Plain script, s", "eigenlips, s", "Times as fast"],
        [(stage, theirs, ours, theirs / ours) for stage, theirs, ours in rows],
    )
