"""Studies in which each kind of claim is known to be false, or to be true.

Unless a name says otherwise, a study has Brooke & Scott's six conditions, 10 subjects, 25 triples
a condition and two machines.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from drawn_trials import (
    BROOKE_2,
    KEYWORDS,
    Listeners,
    Mistakes,
    channels_by_snr,
    draw_tracks,
    draw_trials,
    guess,
    rated,
    timed,
    twice,
    unbalance,
)

from eigenlips.analysis import AnalysisSettings, Assumptions, Results
from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.measuring import measure
from eigenlips.analysis.report.findings import findings
from eigenlips.analysis.report.findings.claims import Claim
from eigenlips.numerics.seeds import stream

CONSONANTS = (tuple(f"a{consonant}a" for consonant in "ptkfθsʃbdɡvðzʒmn"),)
VISEMES = (("zero", "seven"), ("two", "six", "nine"))
_TIME_TESTS = ("response_time_effects", "response_time_contrasts")
_MADE_BY = {
    "effects": (Claim.MAIN_EFFECT, Claim.INTERACTION),
    "times": (Claim.TIMES_DIFFER,),
    "contrasts": (
        *(Claim.CONDITIONS_DIFFER, Claim.OBSERVERS_DIFFER, Claim.GROUPS_DIFFER),
        *(Claim.CONDITIONS_EQUIVALENT, Claim.OBSERVERS_EQUIVALENT, Claim.GROUPS_EQUIVALENT),
    ),
    "contrasts, curves": (
        *(Claim.RISES, Claim.FALLS, Claim.STILL_RISING, Claim.KNEE),
        *(Claim.BELOW_GOAL, Claim.ABOVE_GOAL),
    ),
    "thresholds": (
        *(Claim.VISUAL_BENEFIT, Claim.NOT_INDEPENDENT, Claim.THRESHOLDS_DIFFER),
        *(Claim.VISITS_DIFFER, Claim.CONFIDENCE),
    ),
    "agreement": (Claim.SHARED_ERRORS,),
    "confusions": (Claim.INFORMATION, Claim.VISEMES),
    "confusions, features": (Claim.FEATURES,),
    "confusions, contrasts, matrix tests": (Claim.MATRICES_DIFFER,),
}
_MEASURES = {claim: names.split(", ") for names, claims in _MADE_BY.items() for claim in claims}


@dataclass(frozen=True)
class Scenario:
    """A way to draw studies, with the claims that are false of them and those that are true."""

    draw: Callable[[np.random.Generator], pd.DataFrame]
    false: tuple[Claim, ...] = ()
    true: tuple[Claim, ...] = ()
    margin: float = 0.05
    alter: Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame] | None = None

    def analyse(self, seed: int, name: str, number: int) -> Results:
        """Draw a study, and compute the measures that its claims rest on."""
        rng = stream(seed, name, number)
        trials = self.alter(self.draw(rng), rng) if self.alter else self.draw(rng)
        wanted = {name for claim in (*self.false, *self.true) for name in _MEASURES[claim]}
        return measure(trials, wanted, AnalysisSettings(margin=self.margin), seed=number)


def in_findings(results: Results) -> set[Claim]:
    """Return the claims that the report's findings make."""
    return {claim for finding in findings(results) for claim in finding.claims}


def in_tables(results: Results) -> set[Claim]:
    """Return the claims that the CSV files make, about any observer."""

    def found(table: str, column: str) -> list:
        rows = results.tables.get(table, ())
        return rows[column].tolist() if column in rows else []

    def significant(table: str, column: str = "p_holm") -> bool:
        return any(p < ALPHA for p in found(table, column))

    verdicts = set(zip(found("contrasts", "family"), found("contrasts", "verdict"), strict=True))
    kappas = zip(found("consistency", "kappa"), found("consistency", "p_holm"), strict=True)
    shapes, goals = set(found("curves", "shape")), found("curve_points", "verdict")
    effects = [
        effect
        for effect, p in zip(found("effects", "effect"), found("effects", "p_holm"), strict=True)
        if p < ALPHA
    ]
    made = {
        Claim.MAIN_EFFECT: any(":" not in effect for effect in effects),
        Claim.INTERACTION: any(":" in effect for effect in effects),
        Claim.TIMES_DIFFER: any(map(significant, _TIME_TESTS)),
        Claim.RISES: bool(shapes - {"not shown to change", "falls"}),
        Claim.FALLS: bool(shapes & {"falls", "rises and falls"}),
        Claim.STILL_RISING: "still rising" in shapes,
        Claim.KNEE: not np.isnan(found("curves", "knee")).all(),
        Claim.BELOW_GOAL: "below 95%" in goals,
        Claim.ABOVE_GOAL: "above 95%" in goals,
        Claim.VISUAL_BENEFIT: significant("benefit") or significant("benefit", "p_share_holm"),
        Claim.NOT_INDEPENDENT: significant("benefit", "p_excess_holm"),
        Claim.THRESHOLDS_DIFFER: significant("threshold_contrasts"),
        Claim.VISITS_DIFFER: significant("visits"),
        Claim.CONFIDENCE: significant("confidence_insight"),
        Claim.SHARED_ERRORS: any(kappa > 0 and p < ALPHA for kappa, p in kappas),
        Claim.INFORMATION: significant("information"),
        Claim.FEATURES: significant("features"),
        Claim.VISEMES: bool(found("visemes", "words")),
        Claim.MATRICES_DIFFER: significant("matrix_tests"),
    }
    for family in ("conditions", "observers", "groups"):
        both = (family, "different, within the margin") in verdicts
        made[Claim[f"{family.upper()}_DIFFER"]] = both or (family, "different") in verdicts
        made[Claim[f"{family.upper()}_EQUIVALENT"]] = both or (family, "equivalent") in verdicts
    return {claim for claim, is_made in made.items() if is_made}


def _study(*accuracy: float, **design: object) -> Callable[[np.random.Generator], pd.DataFrame]:
    """Take one accuracy for all of `BROOKE_2`, or one for each."""
    levels = dict(zip(BROOKE_2, np.broadcast_to(accuracy, len(BROOKE_2)).tolist(), strict=True))
    return partial(draw_trials, accuracy=levels, **{"machines": 2} | design)


def _crossed(*accuracy: list[float], **design: object) -> Callable[..., pd.DataFrame]:
    """Take the accuracies of `channels_by_snr`."""
    return partial(draw_trials, accuracy=channels_by_snr(*accuracy), machines=2, **design)


_LEVEL = (
    *(Claim.CONDITIONS_DIFFER, Claim.OBSERVERS_DIFFER, Claim.MAIN_EFFECT, Claim.INTERACTION),
    *(Claim.RISES, Claim.FALLS, Claim.STILL_RISING, Claim.KNEE, Claim.BELOW_GOAL),
)
_FLAT = (*_LEVEL, Claim.MATRICES_DIFFER, Claim.VISEMES)
_EQUIVALENT = (Claim.CONDITIONS_EQUIVALENT, Claim.OBSERVERS_EQUIVALENT, Claim.GROUPS_EQUIVALENT)
_ALIKE_ITEMS = Assumptions(item=0, word=0, item_by_condition=0)
_TRACKS = {"none": -10, "pca5-test": -13, "original": -16}
_BIASED = Mistakes(difficulty=1, bias=1, own_bias=0.5)

SCENARIOS = {
    "no effect, four machines, two groups": Scenario(
        _study(0.68, machines=4, group_gain=0), false=(*_FLAT, Claim.GROUPS_DIFFER)
    ),
    "no effect, rotated, unbalanced": Scenario(
        _study(0.68, design="rotated", subjects=12, group_gain=0),
        false=(*_FLAT, Claim.GROUPS_DIFFER),
        alter=unbalance,
    ),
    "no effect, 95% right": Scenario(_study(0.95), false=_FLAT),
    "no effect, one subject": Scenario(
        _study(0.68, subjects=1, sd=Assumptions(subject=0, subject_by_condition=0)), false=_FLAT
    ),
    "uniform, independent errors": Scenario(
        _study(0.68, sd=_ALIKE_ITEMS, mistakes=Mistakes(quirk=0)),
        false=(Claim.MATRICES_DIFFER, Claim.VISEMES, Claim.SHARED_ERRORS),
    ),
    "hard words and biased answers": Scenario(
        _study(0.6, mistakes=_BIASED), false=(Claim.VISEMES,)
    ),
    "biased guesses of GRID's keywords": Scenario(
        _study(0.6, mistakes=_BIASED, choices=KEYWORDS),
        false=(Claim.INFORMATION, Claim.VISEMES),
        alter=guess,
    ),
    "biased guesses of 16 consonants": Scenario(
        _study(0.6, mistakes=_BIASED, choices=CONSONANTS), false=(Claim.FEATURES,), alter=guess
    ),
    "16 consonants, 30% right": Scenario(_study(0.3, choices=CONSONANTS), true=(Claim.FEATURES,)),
    "two conditions; every difference is the margin, 15 points": Scenario(
        partial(
            draw_trials,
            accuracy={"a": 0.45, "b": 0.6},
            subjects=20,
            machines=2,
            machine_gain=0.15,
            group_gain=0.15,
        ),
        false=_EQUIVALENT,
        margin=0.15,
    ),
    "every count at 95% of the original": Scenario(
        _study(0.8, 0.76, 0.76, 0.76, 0.76, 0.76), false=(Claim.BELOW_GOAL, Claim.ABOVE_GOAL)
    ),
    "a straight line; training adds 6 points": Scenario(
        _study(0.85, 0.36, 0.56, 0.76, 0.3, 0.7),
        false=(Claim.KNEE,),
        true=(Claim.RISES, Claim.STILL_RISING),
    ),
    "35% at 5 channels, then level at 70%; visemes; machines 20 points up": Scenario(
        _study(
            *(0.7, 0.35, 0.7, 0.7, 0.35, 0.7),
            machine_gain=0.2,
            mistakes=Mistakes(visemes=VISEMES),
        ),
        false=(Claim.STILL_RISING,),
        true=(
            *(Claim.CONDITIONS_DIFFER, Claim.OBSERVERS_DIFFER),
            *(Claim.RISES, Claim.KNEE, Claim.BELOW_GOAL, Claim.SHARED_ERRORS),
            *(Claim.INFORMATION, Claim.VISEMES, Claim.MATRICES_DIFFER),
        ),
    ),
    "channels × SNR, rotated, timed; no effect": Scenario(
        _crossed([0.68] * 3, [0.68] * 3, design="rotated", subjects=12),
        false=(*_LEVEL, Claim.TIMES_DIFFER),
        alter=timed,
    ),
    "channels × SNR, same items, timed; gains add": Scenario(
        _crossed([0.1, 0.4, 0.7], [0.3, 0.6, 0.9], design="same"),
        false=(Claim.INTERACTION, Claim.FALLS, Claim.KNEE, Claim.TIMES_DIFFER),
        true=(Claim.MAIN_EFFECT, Claim.RISES),
        alter=timed,
    ),
    "channels × SNR; one line falls; 15 channels take 25% longer": Scenario(
        _crossed([0.7, 0.55, 0.4], [0.4, 0.55, 0.7]),
        false=(Claim.MAIN_EFFECT, Claim.KNEE),
        true=(Claim.INTERACTION, Claim.FALLS, Claim.TIMES_DIFFER),
        alter=partial(timed, slower="pca15"),
    ),
    "in noise, rated, two visits; the picture is worthless": Scenario(
        Listeners(benefit=0, lip_reading=0).draw,
        false=(Claim.VISUAL_BENEFIT, Claim.NOT_INDEPENDENT, Claim.VISITS_DIFFER, Claim.CONFIDENCE),
        alter=lambda trials, rng: twice(rated(trials, rng), rng),
    ),
    "in noise; the senses are independent": Scenario(
        Listeners(benefit=0).draw, false=(Claim.NOT_INDEPENDENT,), true=(Claim.VISUAL_BENEFIT,)
    ),
    "in noise; the picture is worth 4 dB more; right answers are rated higher": Scenario(
        Listeners().draw,
        true=(Claim.VISUAL_BENEFIT, Claim.NOT_INDEPENDENT, Claim.CONFIDENCE),
        alter=partial(rated, insight=0.5),
    ),
    "channels × SNR; the same curve": Scenario(
        _crossed(*[[0.2, 0.4, 0.7, 0.9]] * 2), false=(Claim.THRESHOLDS_DIFFER,)
    ),
    "three tracks, two visits; no effect": Scenario(
        partial(draw_tracks, thresholds=dict.fromkeys(_TRACKS, -10), learning=(0, 0)),
        false=(Claim.VISUAL_BENEFIT, Claim.THRESHOLDS_DIFFER, Claim.VISITS_DIFFER),
    ),
    "three tracks 3 dB apart; 2 dB learnt by the second visit": Scenario(
        partial(draw_tracks, thresholds=_TRACKS, learning=(0, 2)),
        true=(Claim.VISUAL_BENEFIT, Claim.THRESHOLDS_DIFFER, Claim.VISITS_DIFFER),
    ),
    "two conditions; two groups of ten, 20 points apart": Scenario(
        partial(draw_trials, accuracy={"a": 0.6, "b": 0.6}, subjects=20, group_gain=0.2),
        true=(Claim.GROUPS_DIFFER,),
    ),
    "no effect in 30 subjects and 100 items, with a margin of 15 points": Scenario(
        partial(
            draw_trials,
            accuracy=dict.fromkeys(("original", "pca5-test", "pca25-test"), 0.8),
            subjects=30,
            items=100,
            design="same",
            machines=1,
            group_gain=0,
        ),
        true=(*_EQUIVALENT, Claim.ABOVE_GOAL),
        margin=0.15,
    ),
}
