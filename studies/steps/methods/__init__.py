"""The report's account of how a study was made, from which a reader could repeat it."""

import pandas as pd

from eigenlips.study.folder import Study
from eigenlips.study.steps.methods import machines, sittings, stimuli


def describe_methods(
    study: Study, manifest: pd.DataFrame, trials: pd.DataFrame, folder: str | None
) -> tuple[str, ...]:
    """Return paragraphs on the stimuli, and on each kind of observer that has trials.

    They come from what the steps and the sittings recorded, or from settings known to be in force.
    Each begins with its heading. `folder` is what to call the recordings' folder, if anything.
    """
    paragraphs = stimuli.paragraphs(study, manifest, folder)
    has_sound = "Sound" in paragraphs
    observers = dict(list(trials.groupby("observer")))
    if "human" in observers:
        paragraphs["Subjects and procedure"] = sittings.of_people(study, observers["human"])
    if "simulated" in observers:
        text = sittings.of_simulated(study, observers["simulated"], has_sound)
        paragraphs["Simulated observers"] = text
    if "machine" in observers:
        paragraphs["Machines"] = machines.describe(study, observers["machine"], has_sound)
    return tuple(f"{heading}. {text}" for heading, text in paragraphs.items())
