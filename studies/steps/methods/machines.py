"""The methods' paragraph on the machines."""

from collections.abc import Iterator

import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.graph import STEPS
from eigenlips.study.pipeline.stamps import is_current, load_stamp

_PRESETS = {
    "best": "In “best”, eigenlips’s own recogniser, a frame’s features were the responses of 16 "
    "filters on 5 × 5 pixels of the frame and of its change, learned by k-means, pooled over 5 × 4 "
    "cells, and reduced by PCA to at most 200, less the talker’s mean. HMMs with a state for each "
    "40 ms found where the words lay, and kernel ridge regression named each from linear "
    "discriminants of its six parts, which were equal by a mean of time and movement. With under "
    "2,000 training tokens, copies were added that were shifted and rescaled, and had their "
    "boundaries moved.",
    "lucey": "In “lucey”, after Lucey et al. (2000), the features were 10 eigenlips and 6 directly "
    "estimated eigencontours, with their deltas. The estimator learned from lips tracked in a "
    "sample of each talker’s utterances. A word’s HMM had five states, with two Gaussians each.",
}
_TALKERS = {
    "separate": "Each talker had recognisers of their own.",
    "unseen": "Each was trained on the other talkers alone, coded without the talker that it "
    "answered.",
}


def describe(study: Study, trials: pd.DataFrame, has_sound: bool) -> str:
    """Describe eigenlips's own machines, and name any others."""
    names = sorted(trials["subject"].unique())
    ours = [name for name in names if name.removesuffix("-matched") in _PRESETS]
    sentences = list(_ours(study, ours, has_sound)) if ours else []
    if others := [f"“{name}”" for name in names if name not in ours]:
        sentences.append(
            f"The experimenter supplied {listed(others)}. What such a machine has learned from is "
            "not recorded."
        )
    return " ".join(sentences)


def _ours(study: Study, names: list[str], has_sound: bool) -> Iterator[str]:
    given = "pixels, their sound" if has_sound else "pixels"
    yield (
        f"Machines answered the same stimulus files, given only their {given} and the words "
        "allowed at each position, and no word times. They had a left-to-right hidden Markov model "
        "(HMM) for each word, in steps of 20 ms."
    )
    if load_stamp(study, "recognize").method == STEPS["recognize"].method:
        yield from (text for preset, text in _PRESETS.items() if preset in names)
    else:
        yield (
            "Their answers are from another version of eigenlips, so their features are not "
            "described. The command “eigenlips build” has them answer again."
        )
    training = "original clips"
    if any(name.endswith("-matched") for name in names):
        training += ", and the “matched” ones on clips coded like the stimulus"
    yield f"Machines were trained on {training}, and never on an utterance that they answered."
    if is_current(study, "recognize"):
        machine = study.settings.machine
        yield (
            f"Cross-validation was {machine.folds}-fold: the items were packed into folds of about "
            f"one utterance in {machine.folds}, and each was answered by recognisers trained on "
            "the rest."
        )
        if machine.talkers in _TALKERS:
            yield _TALKERS[machine.talkers]
    if has_sound:
        yield (
            "They listened with word HMMs on the log energy in 40 mel bands, reduced to 20 linear "
            "discriminants. These were trained in each noise and ratio, which the machines told "
            "from the file. The senses’ scores for each word were added, with weights from "
            "held-out training utterances."
        )
