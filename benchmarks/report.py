"""The time of `eigenlips analyze` as subjects grow, and of one contrast against statsmodels."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from common import print_table, seconds
from drawn_trials import BROOKE_2, draw_trials

from eigenlips.analysis import contrast

ACCURACY = dict(zip(BROOKE_2, (0.72, 0.45, 0.65, 0.67, 0.44, 0.66), strict=True))
SIZES = (10, 100, 1000)


def study(subjects):
    return draw_trials(np.random.default_rng(subjects), ACCURACY, subjects=subjects, machines=4)


def whole_command(subjects):
    with tempfile.TemporaryDirectory() as folder:
        table, trials = Path(folder, "input.csv"), study(subjects)
        trials.to_csv(table, index=False)
        start, before = time.perf_counter(), os.times().children_user
        command = [sys.executable, "-m", "eigenlips", "analyze", table, "-o", folder]
        subprocess.run(command, check=True, capture_output=True)
        clock, cpu = time.perf_counter() - start, os.times().children_user - before
        return subjects, len(trials), clock, cpu, Path(folder, "report.html").stat().st_size / 1e6


def with_statsmodels(trials, a, b):
    """Score, and regress on the condition with errors clustered by subject and by item."""
    rows = trials[(trials["observer"] == "human") & trials["condition"].isin([a, b])]
    score = [
        sum(map(str.__eq__, target.split(), response.split())) / 3
        for target, response in zip(rows["target"], rows["response"], strict=True)
    ]
    groups = np.column_stack([pd.factorize(rows[name])[0] for name in ("subject", "item")])
    model = smf.ols("score ~ condition", rows.assign(score=score))
    return model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True).pvalues


def one_contrast(subjects):
    trials = study(subjects)
    ours, theirs = (
        1000 * seconds(lambda test=test: test(trials, "pca15-train", "pca5-train"), cpu=True)
        for test in (contrast, with_statsmodels)
    )
    return subjects, ours, theirs, theirs / ours


if __name__ == "__main__":
    print_table(
        ["Subjects", "Trials", "analyze (s)", "CPU (s)", "Report (MB)"], map(whole_command, SIZES)
    )
    print_table(
        ["Subjects", "contrast (ms)", "statsmodels (ms)", "Ratio"], map(one_contrast, SIZES)
    )
