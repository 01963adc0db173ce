"""The time of the statistics against plain pandas and NumPy, and of `eigenlips analyze` itself.

The peers take a clean, balanced table, and check nothing. That of `analyze` has the accuracies, the
quasi-F contrasts, the confusion matrices, κ with a bootstrap and the mixed model, but no tests of
matrices, visemes or curves, and no breakdowns. It fits the model with the glmm library.

`contrast` scores every trial, so as to refuse the same tables as `analyze`. Its limit is the peer's
test after it has done so too. That of `read_trials` is Python's csv module filling a data frame,
since pandas' reader cannot say which line a row is from.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from itertools import combinations
from pathlib import Path

import glmm
import numpy as np
import pandas as pd
from common import one_core, print_table, race
from drawn_trials import BROOKE_2, Listeners, draw_tracks, draw_trials
from scipy.special import stdtr

from eigenlips.analysis import analyze, contrast, read_trials, score_trials
from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.trials.scored import Scores

ACCURACY = dict(zip(BROOKE_2, (0.72, 0.45, 0.65, 0.67, 0.44, 0.66), strict=True))
PAIR = "pca15-train", "pca5-train"


def study(subjects):
    return draw_trials(np.random.default_rng(subjects), ACCURACY, subjects=subjects, machines=4)


PAIRS = Design.of(Scores.of(score_trials(study(2)))).pairs()


def split_words(column):
    """Return (trials, words), splitting each distinct answer once."""
    codes, answers = pd.factorize(column)
    return np.array([answer.split() for answer in answers])[codes]


def quasi_f(a, b):
    """Return p for two (subjects, items) grids of scores, which have different items."""
    n, m = a.shape
    by_items = (a.mean(axis=0).var(ddof=1) + b.mean(axis=0).var(ddof=1)) / m
    difference = a.mean() - b.mean()
    if n == 1:
        return 2 * stdtr(2 * m - 2, -abs(difference) / by_items**0.5)
    by_subjects = (a.mean(axis=1) - b.mean(axis=1)).var(ddof=1) / n
    residuals = (y - y.mean(axis=0) - y.mean(axis=1)[:, None] + y.mean() for y in (a, b))
    residual = sum((r**2).sum() for r in residuals) / ((n - 1) * (m - 1) * n * m)
    variance = max(by_subjects + by_items - residual, by_subjects, by_items, residual)
    df = variance**2 / (by_subjects**2 / (n - 1) + by_items**2 / (2 * m - 2))
    return 2 * stdtr(df, -abs(difference) / variance**0.5)


def grid(rows, values):
    """Lay out the `values` of some trials by subject and item."""
    subject, item = pd.factorize(rows["subject"])[0], pd.factorize(rows["item"])[0]
    laid_out = np.empty((subject.max() + 1, item.max() + 1, *values.shape[1:]))
    laid_out[subject, item] = values
    return laid_out


def plain_contrast(trials, a, b):
    sides = []
    for condition in (a, b):
        rows = trials[(trials["observer"] == "human") & (trials["condition"] == condition)]
        right = split_words(rows["target"]) == split_words(rows["response"])
        sides.append(grid(rows, right.mean(axis=1)))
    return quasi_f(*sides)


def contrast_of_all_trials(trials, a, b):
    scores = (split_words(trials["target"]) == split_words(trials["response"])).mean(axis=1)
    is_human = (trials["observer"] == "human").to_numpy()
    chosen = (is_human & (trials["condition"] == name).to_numpy() for name in (a, b))
    return quasi_f(*(grid(trials[rows], scores[rows]) for rows in chosen))


def plain_kappa(a, b, weights):
    """Return the mean κ of two (subjects, items, words) grids, under each resample of the items."""
    mean_a, mean_b = (side.mean(axis=2) @ weights for side in (a, b))
    both = np.einsum("aiw,biw->abi", a, b, optimize=True) @ weights / a.shape[2]
    by_chance = mean_a[:, None] * mean_b
    kappas = 2 * (both - by_chance) / (mean_a[:, None] + mean_b - 2 * by_chance + 1e-12)
    return kappas[np.triu_indices(len(a), 1)].mean(axis=0) if a is b else kappas.mean(axis=(0, 1))


def plain_analysis(trials):
    said, named = split_words(trials["target"]), split_words(trials["response"])
    right = said == named
    who = trials["subject"].where(trials["observer"] == "machine", "human")
    grids, matrices = {}, {}
    for key, rows in trials.groupby([who, "condition"]).indices.items():
        grids[key] = grid(trials.iloc[rows], right[rows])
        cells = np.unique([said[rows].ravel(), named[rows].ravel()], return_inverse=True)[1]
        matrices[key] = np.bincount(cells[0] * 10 + cells[1], minlength=100)
    observers = who.unique()
    p = [
        quasi_f(grids[observer, a].mean(axis=2), grids[observer, b].mean(axis=2))
        for observer in observers
        for a, b, _ in PAIRS
    ]
    weights = np.random.default_rng(0).multinomial(25, np.full(25, 1 / 25), 1000).T / 25
    kappas = [
        np.quantile(plain_kappa(grids[a, name], grids[b, name], weights), [0.025, 0.975])
        for a, b in [("human", "human"), *combinations(observers, 2)]
        for name in BROOKE_2
    ]
    people = trials.assign(right=right.sum(axis=1), wrong=(~right).sum(axis=1))[who == "human"]
    people["cell"] = people["subject"] + people["condition"]
    people["channels"] = people["condition"].str.extract(r"(\d+)")[0].astype(float).fillna(0) / 10
    people["coded"] = 1.0 * (people["condition"] != "original")
    formula = "cbind(right, wrong) ~ coded + channels + condition"
    formula += " + (1 + coded + channels | subject) + (1 | cell) + (1 | item)"
    return p, kappas, matrices, glmm.fit(people, formula, "binomial").vcov


def one_contrast(subjects):
    trials = study(subjects)
    assert np.isclose(*np.log([contrast(trials, *PAIR).p, plain_contrast(trials, *PAIR)]), rtol=0.1)
    ways = contrast, plain_contrast, contrast_of_all_trials
    ours, peer, limit = race(*(partial(way, trials, *PAIR) for way in ways))
    return "contrast", subjects, 1000 * ours, 1000 * peer, peer / ours, ours / limit


def rows_of_text(path):
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return pd.DataFrame(rows, columns=header, dtype=str)


def reading(subjects):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.csv")
        study(subjects).to_csv(path, index=False)
        ways = read_trials, pd.read_csv, rows_of_text
        ours, peer, limit = race(*(partial(way, path) for way in ways))
    return "read_trials", subjects, 1000 * ours, 1000 * peer, peer / ours, ours / limit


def all_statistics(subjects):
    trials = study(subjects)
    ours, peer = race(lambda: analyze(trials), lambda: plain_analysis(trials), repeats=2)
    return "analyze", subjects, 1000 * ours, 1000 * peer, peer / ours, ""


def whole_command(name, trials):
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "input.csv")
        trials.to_csv(table, index=False)
        start, before = time.perf_counter(), os.times().children_user
        command = [sys.executable, "-m", "eigenlips", "analyze", table, "-o", folder]
        run = subprocess.run(command, check=True, capture_output=True, text=True)
        clock, cpu = time.perf_counter() - start, os.times().children_user - before
    assert "Warning" not in run.stderr, run.stderr
    return name, len(trials), clock, cpu


def many_conditions(count):
    accuracy = {f"c{k}": 0.3 + 0.5 * k / count for k in range(count)}
    return draw_trials(np.random.default_rng(count), accuracy, items=10, machines=2)


def crossed_conditions(channels, ratios):
    """Return a study of channels × SNR, which has far more contrasts than as many names have."""
    names = [f"pca{k + 1}-test-snr{-snr}" for k in range(channels) for snr in range(ratios)]
    accuracy = {name: round(0.3 + 0.5 * k / len(names), 2) for k, name in enumerate(names)}
    return draw_trials(np.random.default_rng(0), accuracy, items=10, machines=2)


def tables():
    for subjects in (10, 100, 1000):
        yield f"{subjects:,} subjects, 6 conditions", study(subjects)
    for count in (20, 200):
        yield f"{count} named conditions", many_conditions(count)
    yield "20 channel counts by 10 SNRs", crossed_conditions(20, 10)
    rng = np.random.default_rng(0)
    for subjects in (10, 100):
        yield f"Thresholds of {subjects} subjects", Listeners(subjects=subjects).draw(rng)
    for subjects in (10, 100):
        tracks = draw_tracks(rng, {"none": -10, "original": -15}, subjects=subjects)
        yield f"Adaptive tracks of {subjects} subjects", tracks


if __name__ == "__main__":
    with one_core(), warnings.catch_warnings(action="ignore", category=glmm.DiagnosticWarning):
        sizes = 10, 100, 1000
        print_table(
            ["Function", "Subjects", "CPU (ms)", "Peer (ms)", "Times as fast", "Over the limit"],
            [*map(one_contrast, sizes), *map(reading, sizes), *map(all_statistics, sizes[:2])],
        )
    print_table(
        ["Table", "Trials", "analyze (s)", "CPU (s)"], (whole_command(*table) for table in tables())
    )
