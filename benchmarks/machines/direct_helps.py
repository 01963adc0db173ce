"""When does direct estimation help? Vary the paper's two explanations, on GRID's digits.

The paper credits its gain to smoothing away the tracker's noise, and to a second mixture's
following the mouth's drift in the crop. Both are added here, to training and test tokens alike.

Models are fitted to a quarter of the tokens (17 or 18 of each digit, as in the paper) and tested
on the rest, for 4 quarters of 3 shuffles. An interval allows for both the tokens tested and the
tokens trained on, and counts the 12 training sets as 4, since only 4 are disjoint. Word times are
given.
"""

import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd
from common import print_table
from grid import grid_study
from scipy import ndimage, stats

from eigenlips.numerics.seeds import stream
from eigenlips.recognition import Fold
from eigenlips.recognition.lucey.eigencontours import centre_contours
from eigenlips.recognition.lucey.features import normalise_images
from eigenlips.recognition.lucey.figures import fit_features
from eigenlips.recognition.lucey.paper import TABLE1
from eigenlips.recognition.lucey.protocols import k_fold
from eigenlips.recognition.lucey.table1 import answer_folds
from eigenlips.study import load_examples

QUARTERS, SHUFFLES = 4, 3
AREA, _, CONTOUR, BOTH, LINEAR, DIRECT, _, _ = TABLE1
SHOWN = (AREA, CONTOUR, BOTH, LINEAR, DIRECT)

CONDITIONS = {
    "Nothing added": {},
    "Tracker noise 3%": {"noise": 0.03},
    "Tracker noise 10%": {"noise": 0.10},
    "Tracker fails in 20% of frames": {"failures": 0.2},
    "Crop off by 2% a token": {"offset": 0.02},
    "Crop off by 5% a token": {"offset": 0.05},
    "Crop off by 10% a token": {"offset": 0.10},
    "Crop shakes by 2% a frame": {"shake": 0.02},
    "Crop shakes by 5% a frame": {"shake": 0.05},
    "Noise 10% and crop off by 5%": {"noise": 0.10, "offset": 0.05},
    "Noise 10% and crop shakes by 5%": {"noise": 0.10, "shake": 0.05},
}
"""Standard deviations, as shares of the mouth's width."""


def degrade(example, frames, rng, width, noise=0.0, failures=0.0, offset=0.0, shake=0.0):
    """Misjudge each contour's width and height, and move each image in its crop."""
    n = len(frames)
    centres = example.contours.mean(axis=1, keepdims=True)
    shapes = example.contours - centres
    errors = rng.normal(0, noise * width, (n, 1, 2))
    shapes = shapes * (1 + errors / np.ptp(shapes, axis=1, keepdims=True))
    failed = rng.random((n, 1, 1)) < failures
    shapes = np.where(failed, shapes * rng.uniform(0.5, 1.5, (n, 1, 2)), shapes)
    moves = width * (rng.normal(0, offset, 2) + rng.normal(0, shake, (n, 2)))
    moved = [
        ndimage.shift(frame, move, np.float32, order=1, mode="nearest") if move.any() else frame
        for frame, move in zip(frames, moves, strict=True)
    ]
    return replace(example, images=normalise_images([np.array(moved)]), contours=centres + shapes)


def right_answers(folds):
    """Return 100 or 0 for each fold and test token: a column for each feature set."""
    answers = answer_folds(folds, SHOWN)
    right = answers.assign(right=100.0 * (answers["target"] == answers["response"]))
    return right.pivot(index=["fold", "item", "token"], columns="features", values="right")


def contour_errors(folds, clean, width):
    """Return each test token's distance from its unharmed contours, in % of the mouth's width."""
    tables = {}
    for number, (train, test) in enumerate(folds):
        images = np.concatenate([example.images for example in test])
        truth = centre_contours(np.concatenate([clean[example] for example in test]))
        found = {n: fit_features(train, n).draw_contours(images) for n in (1, 2)}
        found["tracker"] = np.concatenate([example.contours for example in test])
        errors = pd.DataFrame(
            {
                name: np.linalg.norm(centre_contours(contours) - truth, axis=2).mean(axis=1)
                for name, contours in found.items()
            }
        )
        items = np.repeat([e.utterance for e in test], [len(e.images) for e in test])
        tables[number] = 100 * errors.groupby(items).mean() / width
    return pd.concat(tables, names=["fold", "item"])


def interval(differences, digits=1):
    """Return the mean of paired differences, with its 95% interval."""
    by_token, by_set = (differences.groupby(level=name).mean() for name in ("item", "fold"))
    error = np.sqrt(by_token.var() / len(by_token) + by_set.var() / QUARTERS)
    margin = stats.t.ppf(0.975, len(by_set) - 1) * error
    return f"{differences.mean():+.{digits}f} ± {margin:.{digits}f}"


def report(frames):
    width = np.nanmedian(np.concatenate([np.ptp(e.contours[..., 0], axis=1) for e in frames]))
    words, shapes = [], []
    for name, harm in CONDITIONS.items():
        folds, clean = [], {}
        for shuffle in range(SHUFFLES):
            rng = stream(shuffle, "harm")
            harmed = {degrade(e, f, rng, width, **harm): e.contours for e, f in frames.items()}
            folds += [Fold(few, rest) for rest, few in k_fold([*harmed], QUARTERS, seed=shuffle)]
            clean |= harmed
        right, errors = right_answers(folds), contour_errors(folds, clean, width)
        gains = (interval(right[DIRECT.name] - right[row.name]) for row in (BOTH, AREA, LINEAR))
        words.append([name, *(f"{right[row.name].mean():.1f}" for row in SHOWN), *gains])
        means = (f"{errors[column].mean():.2f}" for column in ("tracker", 1, 2))
        shapes.append([name, *means, interval(errors[2] - errors[1], 2)])
    sets = ["Area", "Contour", "Both", "DE 1", "DE 2"]
    print_table(["Digits correct, %", *sets, "DE 2 − both", "DE 2 − area", "DE 2 − DE 1"], words)
    print_table(["Contour error, % of width", "Tracker", "DE 1", "DE 2", "DE 2 − DE 1"], shapes)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        tokens, _ = load_examples(grid_study(), cache)
        report({example: token.frames for example, token in tokens.items()})
