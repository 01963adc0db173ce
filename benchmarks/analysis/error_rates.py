"""False claims, power and coverage of the statistics, in studies whose truth is known.

    python benchmarks/run.py error_rates -- [claims] [intervals] [thresholds] [contrasts]
                                            [effects] [mixed]

At --scale 1, the parts have 400 studies a scenario, 1,500 a population, 1,000 a population, 2,000
a design, 1,000 a design and 400.
"""

import argparse
from collections import defaultdict
from functools import cache, partial

import numpy as np
from common import print_table
from drawn_trials import BROOKE_2, channels_by_snr, draw_trials, unbalance
from intervals import POPULATIONS
from scenarios import SCENARIOS, in_findings, in_tables
from scipy.special import expit
from threshold_intervals import LISTENERS, TRACKS, at_fixed_levels, on_tracks

from eigenlips.analysis import AnalysisSettings, Assumptions
from eigenlips.analysis.inference.contrasts import compare, sides
from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.effects import design_effects
from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.inference.mixed.model import fit_or_simplify
from eigenlips.analysis.inference.mixed.specification import specify
from eigenlips.analysis.inference.planned import planned_contrasts
from eigenlips.analysis.inference.quasi_f import Means, Sample, proportions
from eigenlips.analysis.measures.accuracy import samples_by
from eigenlips.analysis.report.findings.claims import Claim
from eigenlips.analysis.trials.preparation import scores_of
from eigenlips.numerics.seeds import stream
from eigenlips.parallel import each

ACCURACY = 0.68
DESIGNS = ("same", "rotated", "different", "machine", "groups")


def percent(outcomes):
    return f"{100 * np.mean(outcomes):.1f}%"


def claims_of_one(seed, name, number):
    """Return the claims in a study's findings, and those anywhere in its report.

    A finding only words what a table holds, so most studies whose tables hold none of the
    scenario's claims are not put into words. Every tenth is, to check that.
    """
    scenario = SCENARIOS[name]
    results = scenario.analyse(seed, name, number)
    anywhere = in_tables(results)
    if number % 10 and anywhere.isdisjoint((*scenario.false, *scenario.true)):
        return set(), anywhere
    found = in_findings(results)
    assert found <= anywhere, f"Study {number} of {name!r} has findings that no table bears out."
    return found, anywhere


def claims(seed, scale, scenarios=SCENARIOS):
    """Count the reports that make each claim, where it is false and where it is true."""
    false, true = defaultdict(list), defaultdict(list)

    def rows():
        for name, scenario in scenarios.items():
            studies = round(scale * (400 if scenario.false else 100))
            made = each(partial(claims_of_one, seed, name), range(studies))
            for claim in (*scenario.false, *scenario.true):
                outcomes = np.array([[claim in part for part in study] for study in made])
                (false if claim in scenario.false else true)[claim].append(outcomes)
                yield name, claim, claim in scenario.true, *map(percent, outcomes.T)

    def summary(claim):
        worst = np.max([outcomes.mean(axis=0) for outcomes in false[claim]], axis=0)
        findings, anywhere = np.concatenate(false[claim]).T
        power = ", ".join(percent(outcomes[:, 0]) for outcomes in true[claim])
        return claim, len(findings), *map(percent, (findings, anywhere, *worst)), power

    print_table(["Scenario", "Claim", "True", "In the findings", "Anywhere"], rows())
    header = ["Studies without it", "In the findings", "Anywhere", "Worst scenario", "Anywhere"]
    print_table(["Claim", *header, "When true"], [summary(c) for c in Claim if c in false])


def intervals(seed, scale):
    """Count the intervals that hold the truth. One that cannot be computed is not counted."""
    columns = []
    for population in POPULATIONS.values():
        truth = population.truth(seed, studies=60)
        studies = each(partial(population.intervals, seed), range(round(1500 * scale)))
        column = {}
        for key, value in truth.items():
            _, low, high = np.transpose([study[key] for study in studies])
            column[key] = percent(((low <= value) & (value <= high))[~np.isnan(low)])
        columns.append(column)
    rows = ((*key, *(column[key] for column in columns)) for key in sorted(columns[0]))
    print_table(["Interval", "Of", *POPULATIONS], rows)


def thresholds(seed, scale):
    """Count the same for thresholds and visual benefit. Brackets give the studies with none."""

    def coverage(outcomes):
        missing = np.isnan(outcomes)
        return percent(outcomes[~missing]) + (f" ({percent(missing)})" if missing.any() else "")

    for names, study in ((LISTENERS, at_fixed_levels), (TRACKS, on_tracks)):
        columns = [each(partial(study, seed, name), range(round(1000 * scale))) for name in names]
        rows = (
            (key, *(coverage(np.array([one[key] for one in column])) for column in columns))
            for key in columns[0][0]
        )
        print_table(["Interval", *names], rows)


def one_contrast(seed, design, balanced, difference, number):
    rng = stream(seed, design, int(balanced), str(difference), number)
    names = "a", "b"
    if design == "machine":
        trials, names = draw_trials(rng, {"a": ACCURACY}, machines=1), ("human", "machine")
    elif design == "groups":
        trials = draw_trials(rng, {"c": ACCURACY}, subjects=20, group_gain=0)
    else:
        accuracy = {"a": ACCURACY + difference / 2, "b": ACCURACY - difference / 2}
        trials = draw_trials(rng, accuracy, design=design)
    if not balanced:
        trials = unbalance(trials, rng)
    scored = scores_of(trials).trials
    a, b = sides(scored, *names)
    test = compare(a, b, margin=difference or 0.05)
    if difference:
        return test.p < ALPHA, test.ci_low <= difference <= test.ci_high, test.p_equivalence < ALPHA
    _, first = next(samples_by(scored, ["observer", "condition"]))
    _, [low], [high] = proportions(first, np.zeros(len(first.words), int))
    return test.p < ALPHA, low <= ACCURACY <= high


def contrasts(seed, scale):
    """Count the errors of one contrast, before any correction."""

    def rates(*case):
        outcomes = each(partial(one_contrast, seed, *case), range(round(2000 * scale)))
        return map(percent, np.transpose(outcomes))

    print_table(
        ["No effect", "False positives", "Accuracy covered", "The same, unbalanced", ""],
        ([design, *rates(design, True, 0), *rates(design, False, 0)] for design in DESIGNS),
    )
    print_table(
        ["A 9-point effect", "Power", "Difference covered", "Falsely within a 9-point margin"],
        ([design, *rates(design, True, 0.09)] for design in DESIGNS[:3]),
    )


_STEPS = np.arange(4)
TRUTHS = {
    "no effect": ([ACCURACY] * 4, [ACCURACY] * 4),
    "gains add in points": (0.1 + 0.2 * _STEPS, 0.3 + 0.2 * _STEPS),
    "gains add in logits": (expit(_STEPS - 1.5), expit(_STEPS - 0.3)),
    "9 points more with 15 channels": ([0.635] * 4, [0.725] * 4),
    "they gain 0 to 24 points": ([0.55] * 4, 0.55 + 0.08 * _STEPS),
}


def one_factorial(seed, truth, design, number):
    """Return whether channels, SNR and their interaction have p < 0.05 in one study."""
    rng = stream(seed, "effects", truth, design, number)
    accuracy = channels_by_snr(*np.array(TRUTHS[truth]).tolist())
    options = {
        "machine": {"subjects": 0, "machines": 1},
        "between subjects": {"design": "same", "subjects": 16},
        "rotated, unbalanced": {"design": "rotated", "subjects": 16},
        "own slopes": {"design": "same", "sd": Assumptions(subject_by_condition=0.1)},
    }
    trials = draw_trials(rng, accuracy, items=15, **options.get(design, {"design": design}))
    if design == "between subjects":  # each sees one channel count
        is_odd = trials["subject"].factorize()[0] % 2 == 1
        trials = trials[is_odd == trials["condition"].str.startswith("pca5")]
    elif design == "rotated, unbalanced":
        trials = unbalance(trials, rng)
    elif design == "own slopes":
        trials = with_own_slopes(trials, rng)
    # Scoring the words here, and finding the design's effects once, is ten times as quick.
    answers = zip(trials["target"].tolist(), trials["response"].tolist(), strict=True)
    right = np.array([sum(map(str.__eq__, said.split(), named.split())) for said, named in answers])
    codes = (trials[name].factorize()[0] for name in ("subject", "item"))
    everything, rows = Sample(*codes, right, np.full(len(right), 3)), trials.groupby("condition")
    conditions, tested = factorial_effects()
    means = Means(*(everything.take(rows.indices[name]) for name in conditions))
    return [effect.test(means)["p"] < ALPHA for effect in tested]


@cache
def factorial_effects():
    accuracy = channels_by_snr(*TRUTHS["no effect"])
    design = Design.of(scores_of(draw_trials(np.random.default_rng(0), accuracy)))
    return design.conditions, list(design_effects(design))


def with_own_slopes(trials, rng):
    """Have each subject miss up to half the trials at one end of the SNRs: it is not spherical."""
    subject, names = trials["subject"].factorize()
    step = trials["condition"].factorize()[0] % 4
    missed = 0.25 + rng.uniform(-0.25, 0.25, len(names))[subject] * (step - 1.5) / 1.5
    return trials.assign(response=trials["response"].mask(rng.random(len(trials)) < missed, ""))


def effects(seed, scale):
    """Count the significant main effects and interactions of 2 channel counts × 4 SNRs."""
    others = ("machine", "between subjects", "rotated, unbalanced", "own slopes")

    def rows():
        for truth in TRUTHS:
            is_null = truth == "no effect"
            for design in DESIGNS[:3] + others if is_null else DESIGNS[:3]:
                studies = range(round(scale * (1000 if is_null else 300)))
                outcomes = each(partial(one_factorial, seed, truth, design), studies)
                yield truth, design, *map(percent, np.transpose(outcomes))

    print_table(["Truth", "Design", "channels", "snr", "channels:snr"], rows())


def one_mixed_model(seed, number):
    rng = stream(seed, "mixed", number)
    scores = scores_of(draw_trials(rng, dict.fromkeys(BROOKE_2, ACCURACY)))
    pairs = planned_contrasts(scores, AnalysisSettings())[["a", "b"]]
    slopes = AnalysisSettings().mixed_model_slopes
    model = fit_or_simplify(specify(scores.trials, Design.of(scores), slopes))
    return (model.contrasts(pairs)["p_holm"] < ALPHA).any()


def mixed(seed, scale):
    """Count the studies with no effect in which any of the mixed model's contrasts has one."""
    outcomes = each(partial(one_mixed_model, seed), range(round(400 * scale)))
    print_table(["Any of the mixed model's 11 contrasts, by Holm"], [[percent(outcomes)]])


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (claims, intervals, thresholds, contrasts, effects, mixed)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(parts)}. By default, all.")
    parser.add_argument("--scale", type=float, default=1, help="Multiplies the number of studies.")
    parser.add_argument("--seed", type=int, default=7)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.seed, arguments.scale)
