"""Simulated observers' sittings on a study's own stimulus files."""

import json
from functools import partial

import numpy as np
import pandas as pd

from eigenlips import parallel
from eigenlips.conditions import Condition
from eigenlips.corpus import Token, find_utterances
from eigenlips.errors import InputError
from eigenlips.experiments import trial_order
from eigenlips.experiments.observers import Floats, SimulatedObserver, glimpse, weigh_evidence
from eigenlips.experiments.orders import count_lists
from eigenlips.files import inside
from eigenlips.seeds import stream
from eigenlips.stimuli import read_manifest, read_stimulus
from eigenlips.study.folder import Study
from eigenlips.study.settings import Settings
from eigenlips.study.steps.importing import load_clips
from eigenlips.study.steps.stimuli import load_renderer
from eigenlips.tables import TRIAL_COLUMNS, write_table

_EXAMPLES = 1000  # the most tokens that an observer knows
_FOLDS = 5
_BATCH = 50  # observers a task


def simulate_study(study: Study, subjects: int = 10) -> str:
    """Replace the simulated trials with those of `subjects` observers. People's are untouched."""
    if subjects < 1:
        raise InputError(f"subjects must be 1 or more, but is {subjects}.")
    manifest = read_manifest(study.manifest)
    work = partial(_sit, study.settings, manifest, _evidence(study, manifest))
    batches = [range(subjects)[start : start + _BATCH] for start in range(0, subjects, _BATCH)]
    table = pd.concat(parallel.each(work, batches, title="Simulating observers"))
    write_table(study.simulated_trials, table)
    return f"{subjects} simulated observers answered {len(table)} trials."


def _sit(
    settings: Settings, manifest: pd.DataFrame, evidence: dict[str, Floats], numbers: range
) -> pd.DataFrame:
    seed, words, n_lists = settings.seed, settings.vocabulary.words, count_lists(manifest)
    sittings = []
    for number in numbers:
        subject = f"sim{number + 1:02}"
        rng = stream(seed, "simulated observer", subject)
        observer = SimulatedObserver.random(len(words), rng)
        trials = trial_order(
            manifest, settings.sitting, seed=seed, subject=subject, list_number=number % n_lists
        )
        answers = [observer.answer(evidence[file], rng) for file in trials["stim_file"]]
        responses = [" ".join(words[choice] for choice in answer) for answer in answers]
        sittings.append(trials.assign(subject=subject, observer="simulated", response=responses))
    return pd.concat(sittings)[[*TRIAL_COLUMNS, "stim_file"]]


def _evidence(study: Study, manifest: pd.DataFrame) -> dict[str, Floats]:
    """Weigh each stimulus against examples that come from other utterances than its own."""
    tokens = _examples(study)
    renderer = load_renderer(study)
    shown = (renderer.render([token], Condition()) for token in tokens)
    examples = np.array([glimpse(each.frames[each.word_frames[0]]) for each in shown])
    words = np.array([token.word.text for token in tokens])

    evidence: dict[str, Floats] = {}
    folds = pd.factorize(manifest["item"])[0] % _FOLDS
    for _, rows in manifest.groupby(folds):
        sources = {name for names in rows["utterances"] for name in json.loads(names)}
        known = np.array([token.utterance not in sources for token in tokens])
        seen = [_watch(study, row.stim_file, row.word_frames) for row in rows.itertuples()]
        weights = weigh_evidence(
            examples[known], words[known], np.vstack(seen), study.settings.vocabulary.words
        )
        ends = np.cumsum([len(glimpses) for glimpses in seen])
        evidence.update(zip(rows["stim_file"], np.split(weights, ends[:-1]), strict=True))
    return evidence


def _examples(study: Study) -> list[Token]:
    utterances = find_utterances(load_clips(study))
    tokens = [
        token for each in utterances for token in each.tokens(study.settings.vocabulary.words)
    ]
    order = stream(study.settings.seed, "simulated memory").permutation(len(tokens))
    return [tokens[index] for index in order[:_EXAMPLES]]


def _watch(study: Study, file: str, word_frames: str) -> Floats:
    frames, _ = read_stimulus(inside(study.stimuli, file, named_in=study.manifest))
    return np.array([glimpse(frames[first:stop]) for first, stop in json.loads(word_frames)])
