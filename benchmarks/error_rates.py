"""False positives, coverage and power of the statistics, in studies whose truth is known.

    python benchmarks/error_rates.py [STUDIES]

Each has 10 subjects and 25 triples a condition. Contrasts get STUDIES (2,000) studies a row, and
the bootstrap intervals a quarter as many, and the slower tests a tenth.
"""

import sys
from functools import partial

import numpy as np
from common import print_table
from drawn_trials import BROOKE_2, draw_trials, unbalance

from eigenlips.analysis import AnalysisSettings, contrast, score_trials
from eigenlips.analysis.inference.bootstrap import Bootstrap
from eigenlips.analysis.inference.mixed import fit_mixed_model
from eigenlips.analysis.inference.planned import planned_contrasts
from eigenlips.analysis.inference.quasi_f import Sample, proportion
from eigenlips.analysis.measures.confusions import Confusions
from eigenlips.analysis.measures.consistency import error_consistency
from eigenlips.analysis.measures.curves import fit_curves
from eigenlips.analysis.measures.permutation import confusion_tests
from eigenlips.analysis.trials.scored import Scores
from eigenlips.parallel import each
from eigenlips.seeds import stream
from eigenlips.vocabulary import Vocabulary

ACCURACY = 0.68
DESIGNS = ("same", "rotated", "different", "machine", "groups")


def one_contrast(design, balanced, difference, number):
    rng = stream(1, design, int(balanced), str(difference), number)
    sides = "a", "b"
    if design == "machine":
        trials, sides = draw_trials(rng, {"a": ACCURACY}, machines=1), ("human", "machine")
    elif design == "groups":
        trials = draw_trials(rng, {"c": ACCURACY}, subjects=20)
        trials["group"] = np.repeat(sides, len(trials) // 2)
    else:
        accuracy = {"a": ACCURACY + difference / 2, "b": ACCURACY - difference / 2}
        trials = draw_trials(rng, accuracy, design=design)
    trials = trials if balanced else unbalance(trials, rng)
    c = contrast(trials, *sides, margin=difference or 0.05)
    if difference:
        return c.p < 0.05, c.ci_low <= difference <= c.ci_high, c.p_equivalence < 0.05
    scored = Scores.of(score_trials(trials)).trials.query(
        "observer == 'human' and condition != 'b'"
    )
    _, low, high = proportion(Sample.of(scored))
    return c.p < 0.05, c.ci_low <= 0 <= c.ci_high, low <= ACCURACY <= high


def without_effect(number):
    rng = stream(2, number)
    scores = Scores.of(score_trials(draw_trials(rng, dict.fromkeys(BROOKE_2, ACCURACY))))
    planned = planned_contrasts(scores, AnalysisSettings())
    mixed = fit_mixed_model(scores.trials, 10, rng).contrasts(planned[["a", "b"]])
    matrices = confusion_tests(Confusions(scores, Vocabulary()), planned, number)
    return (planned["p_holm"] < 0.05).any(), *((t["p"] < 0.05).mean() for t in (mixed, matrices))


def with_curve(number):
    channels = np.array([np.inf, 5, 15, 25, 5, 25])
    accuracy = dict(zip(BROOKE_2, 0.7 - 0.6 * np.exp(-channels / 5), strict=True))
    rng = stream(3, number)
    scores = Scores.of(score_trials(draw_trials(rng, accuracy, machines=1)))
    bootstrap = Bootstrap(scores.trials, rng)
    curves = fit_curves(scores, bootstrap, None).to_dict("records")
    knee, goal = 5 * np.log(10), -5 * np.log(0.05 * 0.7 / 0.6)
    covered = [
        row[f"{name}_ci_low"] <= truth <= row[f"{name}_ci_high"]
        for name, truth in (("knee", knee), ("channels_95", goal))
        for row in curves
    ]
    kappas = error_consistency(scores, bootstrap).query("condition == 'original'")
    return covered, kappas[["kappa", "ci_low", "ci_high"]].to_numpy()


def percent(outcomes):
    return [f"{100 * rate:.1f}%" for rate in np.mean(outcomes, axis=0)]


def main(studies):
    def rates(*case):
        return percent(each(partial(one_contrast, *case), range(studies)))

    print_table(
        ["No effect", "Data", "False positives", "Difference covered", "Accuracy covered"],
        (
            [design, "balanced" if balanced else "unbalanced", *rates(design, balanced, 0)]
            for design in DESIGNS
            for balanced in (True, False)
        ),
    )
    print_table(
        ["A 9-point effect", "Power", "Difference covered", "Falsely within a 9-point margin"],
        ([design, *rates(design, True, 0.09)] for design in DESIGNS[:3]),
    )
    print_table(
        ["Any of 11 contrasts, by Holm", "Mixed model", "Matrix test"],
        [percent(each(without_effect, range(studies // 10)))],
    )
    covered, kappas = map(np.array, zip(*each(with_curve, range(studies // 4)), strict=True))
    truth = kappas[..., 0].mean(axis=0)
    covered = np.c_[covered, (kappas[..., 1] <= truth) & (truth <= kappas[..., 2])]
    print_table(
        ["Covered", "People", "Machine"],
        zip(
            ("knee", "channels for 95%", "κ with people (its mean over the studies)"),
            *np.reshape(percent(covered), (3, 2)).T,
            strict=True,
        ),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
