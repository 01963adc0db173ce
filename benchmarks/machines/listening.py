"""The machine's keywords right in GRID sentences: by ear, by eye and with both, at each SNR.

The listener's settings were chosen on every third sentence, and another third is asked here. The
stimuli are mixed in memory, as their files would be. It takes a few minutes on two cores.
"""

import json
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
from common import DATA
from grid import FOLDER

from eigenlips.conditions import QUIET, Condition
from eigenlips.recognition.observers.machines import answer_with_presets
from eigenlips.study import Study, init, run_step
from eigenlips.study.steps.machines import examine, trial_table

SNRS = [-20, -16, -12, -8, -4, 0, QUIET]
LOOKS = ["none", "original", "pca2-test"]


def measure(study, asked):
    """Return a row for each word that is answered, of the sentences whose number is `asked`."""
    examination = examine(study)
    pool, renderer = examination.material.pool, examination.material.renderer
    six_words = [utterance for utterance in pool.utterances if len(utterance.words) == 6]
    names = [u.name for n, u in enumerate(six_words) if asked(n) and pool.pieces[u.name]]
    crossed = [Condition.parse(look).but(snr=snr) for look in LOOKS for snr in [*SNRS, None]]
    conditions = {condition.name: condition for condition in crossed}
    manifest = pd.DataFrame(
        {
            "stim_file": f"{name} {condition.name}",
            "condition": condition.name,
            "item": name,
            "target": " ".join(token.word.text for token in pool.pieces[name][0]),
            "utterances": json.dumps([name]),
            "talker": "",
            "synthetic": False,
        }
        for name in names
        for condition in crossed
    )

    @lru_cache(64)
    def render(name, condition):
        return renderer.render(pool.pieces[name][0], condition)

    def read(file):
        """Every picture is paired with the same stretch of noise, so the senses compare closely."""
        name, condition = file.split()
        sound = render(name, conditions[condition].but(picture="none"))
        return replace(sound, frames=render(name, conditions[condition].but(snr=None)).frames)

    examination = replace(examination, manifest=manifest, conditions=conditions)
    trials = trial_table(examination, answer_with_presets(examination, read, {}))
    trials["look"] = [conditions[name].but(snr=None).name for name in trials["condition"]]
    trials["snr"] = [str(conditions[name].snr) for name in trials["condition"]]
    trials["slot"] = [list(examination.answers.slots)] * len(trials)
    trials[["target", "response"]] = trials[["target", "response"]].map(str.split)
    words = trials.explode(["slot", "target", "response"])
    return words.assign(right=100.0 * (words["target"] == words["response"]))


def show(words):
    levels = [*map(str, SNRS), "None"]
    print(words["item"].nunique(), "sentences")
    for slot, own in [("all", words), *words.groupby("slot")]:
        table = own.pivot_table("right", ["subject", "look"], "snr")[levels]
        print(f"\n{slot}\n{table.round(1).to_string()}")
        by_ear = table.loc[("best", "none")].iloc[:-2]
        print(f"Half right by ear at {np.interp(50, by_ear, SNRS[:-1]):.1f} dB")
        both = table.drop(index="none", level="look")
        better = np.maximum(both[["None"]].to_numpy(), table.loc[("best", "none")].to_numpy())
        gains = (both - better).drop(columns="None")
        least, most = gains.min(axis=None), gains.max(axis=None)
        print(f"Both senses less the better one: {least:+.1f} to {most:+.1f}")


if __name__ == "__main__":
    folder = FOLDER.with_name("grid-noise")
    study = (
        Study(folder) if folder.exists() else init(folder, DATA / "grid/s1", design="grid-noise")
    )
    run_step(study, "stimuli")
    show(measure(study, lambda number: number % 3 == 1))
