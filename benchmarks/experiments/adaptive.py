"""The bias and the spread of adaptive thresholds, on simulated listeners whose own are known.

Each listener sits one track of 24 digit triples through the product's `Procedure`, on the levels
of ``init --design digits-in-noise``. A digit is heard with a logistic chance, and is otherwise
guessed. Listeners differ in threshold, slope and lapses, and digits differ in difficulty.

    python benchmarks/run.py adaptive -- --listeners 1000
"""

import argparse

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from eigenlips.adaptive.threshold import track_threshold
from eigenlips.experiments import AdaptiveSettings, Procedure, SittingSettings, Trial

LEVELS = [float(snr) for snr in range(-24, 3, 2)]
N_TRIALS = 24
WAYS = [
    {"rule": "up-down", "target": 0.5, "score": "answer"},
    {"rule": "up-down", "target": 0.8, "score": "answer"},
    {"rule": "up-down", "target": 0.5, "score": "words"},
    {"rule": "up-down", "target": 0.8, "score": "words"},
    {"rule": "bayesian", "target": 0.5, "score": "answer"},
    {"rule": "bayesian", "target": 0.8, "score": "answer"},
]
TRIALS = [
    Trial(number, False, "", "", "", "", "one two three", 0, track="none", level=level)
    for number in range(1, N_TRIALS + 1)
    for level in LEVELS
]


class Listener:
    """Someone whose digits rise by about `slope` for each dB, about their midpoints."""

    def __init__(self, slope, random):
        self.random = random
        self.midpoint = random.uniform(-16, -6)
        self.width = 1 / (4 * slope * random.lognormal(0, 0.2))
        self.lapses = random.uniform(0, 0.03)
        self.difficulty = random.normal(0, 1, 10)  # of each digit, in dB

    def digit_chances(self, snr):
        """Return each digit's chance of being right, in a trial with no lapse."""
        return 0.1 + 0.9 * expit((snr - self.midpoint - self.difficulty) / self.width)

    def threshold(self, target, score):
        """Return the SNR at which the expected score is the target."""
        power = 3 if score == "answer" else 1

        def shortfall(snr):
            attending = self.digit_chances(snr).mean() ** power
            return (1 - self.lapses) * attending + self.lapses * 0.1**power - target

        return brentq(shortfall, -40, 20)

    def marks(self, snr):
        """Return whether each digit of a random triple is right."""
        lapsed = self.random.random() < self.lapses
        chances = 0.1 if lapsed else self.random.choice(self.digit_chances(snr), 3)
        return self.random.random(3) < chances


def sit(listener, adaptive):
    """Return the estimate from one track."""
    procedure = Procedure(TRIALS, SittingSettings(adaptive=adaptive))
    shown, scores = [], []
    for trial in procedure:
        marks = listener.marks(trial.level)
        procedure.record(trial, np.where(marks, trial.target.split(), "nine").tolist())
        shown.append(trial.level)
        scores.append(marks.all() if adaptive.score == "answer" else marks.mean())
    n_scored = 1 if adaptive.score == "answer" else 3
    return track_threshold(
        shown, scores, levels=LEVELS, target=adaptive.target, n_scored=n_scored, in_decibels=True
    )


def measure(way, n_listeners, slope, seed):
    """Return the bias and SD in dB, the intervals' coverage, and the tracks that ran to a limit."""
    adaptive = AdaptiveSettings(factor="snr", start=-4, **way)
    random = np.random.default_rng(seed)
    errors, covered = [], []
    for _ in range(n_listeners):
        listener = Listener(slope, random)
        true = listener.threshold(adaptive.target, adaptive.score)
        found = sit(listener, adaptive)
        if not found.limit:
            errors.append(found.threshold - true)
            covered.append(found.ci_low <= true <= found.ci_high)
    return np.mean(errors), np.std(errors, ddof=1), np.mean(covered), n_listeners - len(errors)


def main():
    """Print a row for each way of tracking."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listeners", type=int, default=1000)
    parser.add_argument("--slope", type=float, default=0.15, help="of a digit, for each dB")
    parser.add_argument("--rule", choices=["up-down", "bayesian"])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Rule | Target | Score | Bias, dB | SD, dB | Coverage | At a limit |")
    print("|---|---|---|---|---|---|---|")
    for way in WAYS:
        if options.rule in (None, way["rule"]):
            bias, sd, coverage, lost = measure(way, options.listeners, options.slope, options.seed)
            cells = [*way.values(), f"{bias:+.2f}", f"{sd:.2f}", f"{coverage:.0%}", lost]
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
