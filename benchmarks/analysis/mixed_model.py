"""The mixed model's time and estimates, against those of the glmm library.

The second table is of small, awkward studies: few subjects, scores near the floor or the ceiling,
no random variation or a great deal, and missing trials.
"""

import time
import warnings
from collections import Counter

import glmm
import numpy as np
import pandas as pd
from common import DATA, one_core, print_table
from drawn_trials import BROOKE_2, TRIPLES, draw_trials, unbalance

from eigenlips.analysis import Assumptions, read_trials
from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.mixed.model import fit, fit_or_simplify
from eigenlips.analysis.inference.mixed.specification import specify
from eigenlips.analysis.trials.preparation import scores_of
from eigenlips.errors import InputError

ACCURACY = dict(zip(BROOKE_2, (0.72, 0.45, 0.65, 0.67, 0.44, 0.66), strict=True))
SPREADS = ("subject", "subject_by_condition", "item", "word", "item_by_condition", "trial")


def model_of(trials):
    scores = scores_of(trials)
    return specify(scores.trials, Design.of(scores), most_slopes=2)


def glmm_fit(model):
    data = model.data
    columns = {name: data[name].to_numpy(float) for name in ("right", "wrong", *model.terms)}
    for by in model.random:
        columns[by.replace(":", "_")] = pd.Categorical(data.groupby(by.split(":")).ngroup())
    errors = "hessian" if model.uses_hessian else "rx"
    with warnings.catch_warnings(action="ignore", category=glmm.DiagnosticWarning):
        return glmm.fit(columns, model.formula.replace(":", "_"), "binomial", wald_se=errors)


def disagreement(ours, theirs):
    """Return the largest difference of a coefficient or its standard error, in standard errors."""
    errors = np.sqrt(np.diag(ours.covariance))
    differences = ours.coefficients - theirs.beta, errors - np.sqrt(np.diag(theirs.vcov))
    return float(np.abs(differences / errors).max())


def studies():
    def drawn(accuracy=ACCURACY, **options):
        return draw_trials(np.random.default_rng(1), accuracy, **options)

    for design in ("different", "same", "rotated"):
        yield f"10 subjects, {design} items", drawn(design=design)
    yield "100 subjects, different items", drawn(subjects=100)
    yield "20 conditions, no slopes", drawn({f"c{k}": 0.3 + k / 40 for k in range(20)}, items=10)
    edges = read_trials(DATA / "statistics" / "edges-trials.csv")
    yield "Edge drawings: one condition", edges.query("observer == 'human'")
    columns = {"subject": "PID", "correct": "acc", "item": "stim", "condition": "modality"}
    yield "Brown (2021)", read_trials(DATA / "statistics" / "brown-2021.csv", columns=columns)


def timed(name, trials):
    model = model_of(trials)
    start = time.process_time()
    ours = fit(model)
    middle = time.process_time()
    theirs = glmm_fit(model)
    own, peer = middle - start, time.process_time() - middle
    return name, len(trials), own, peer, peer / own, disagreement(ours, theirs)


def awkward_study(seed):
    rng = np.random.default_rng(seed)
    level, scale = rng.choice([0.1, 0.5, 0.7, 0.93, 0.98]), rng.choice([0, 0.3, 1, 1, 3])
    trials = draw_trials(
        rng,
        {f"c{k}": level - 0.02 * k for k in range(rng.integers(1, 5))},
        subjects=rng.choice([3, 5, 8, 12]),
        items=rng.choice([3, 8, 12]),
        design=rng.choice(["same", "rotated", "different"]),
        sd=Assumptions(**{name: scale * getattr(Assumptions, name) for name in SPREADS}),
        choices=TRIPLES[: rng.choice([1, 3])],
    )
    return unbalance(trials, rng) if rng.random() < 0.3 else trials


def outcome(seed):
    try:
        model = model_of(awkward_study(seed))
    except InputError:
        return "Too small for a model"
    try:
        ours = fit_or_simplify(model)
    except InputError as error:
        return f"Refused: {error}"
    model = ours.specification
    theirs = glmm_fit(model)
    if disagreement(ours, theirs) < 0.01:
        return "Within 0.01 standard errors of glmm"
    largest = max(max(theirs.stddev_corr(k)[0]) for k in range(len(model.random)))
    if not theirs.converged or largest > 10:
        return "glmm did not converge, or gave a standard deviation over 10 logits"
    gain = ours.log_likelihood - theirs.loglik
    return f"Further from glmm, with a log likelihood {gain:+.3f} from its"


if __name__ == "__main__":
    with one_core(), np.errstate(invalid="ignore"):
        print_table(
            ["Study", "Trials", "Ours (s)", "glmm (s)", "Times as fast", "Largest difference (SE)"],
            (timed(*study) for study in studies()),
        )
        print_table(["Outcome", "Studies"], Counter(map(outcome, range(1000, 1300))).most_common())
