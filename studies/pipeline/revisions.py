"""Which machine trials of version 0.1.0 the present method would give differently."""

import csv
from collections import defaultdict

from eigenlips.study.folder import Study


def machines_differ(study: Study) -> bool:
    """Whether the method has changed in a way that touches this study. It loads no NumPy."""
    settings = study.settings
    if settings.machine.talkers == "unseen":  # the training images' coder saw the talker
        return True
    if any(condition.fps for condition in settings.stimuli.crossed):  # words were timed one by one
        return True

    # A fold could take every token of a word. No machine then got that word right.
    asked: dict[str, set[str]] = defaultdict(set)
    right: dict[str, set[str]] = defaultdict(set)
    with study.machine_trials.open(encoding="utf-8", newline="") as file:
        for trial in csv.DictReader(file):
            talker = trial["talker"] if settings.machine.talkers == "separate" else ""
            pairs = list(zip(trial["target"].split(), trial["response"].split(), strict=False))
            asked[talker] |= {word for word, _ in pairs}
            right[talker] |= {word for word, answer in pairs if word == answer}
    return asked != right
