"""The methods' paragraph on the machines."""

from collections.abc import Iterator

import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.stamps import is_current

_PRESETS = {
    "best": "In “best”, eigenlips’s own recogniser, a frame’s features were histograms of oriented "
    "gradients, shading and optical flow, reduced by PCA, and then to 40 linear discriminants of "
    "the surrounding 160 ms. A word had a state for each 40 ms, with two Gaussians each. Training "
    "clips were also shifted and rescaled, and a multilayer perceptron rescored each word.",
    "lucey": "In “lucey”, after Lucey et al. (2000), the features were 10 eigenlips and 6 directly "
    "estimated eigencontours, with their deltas. A word had five states, with two Gaussians each.",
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
    yield from (text for preset, text in _PRESETS.items() if preset in names)
    training = "original clips"
    if any(name.endswith("-matched") for name in names):
        training += ", and the “matched” ones on clips coded like the stimulus"
    yield f"They were trained on {training}, and never on an utterance that they were tested on."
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
