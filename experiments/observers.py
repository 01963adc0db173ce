"""Simulated observers, who sit a study and make mistakes. They are for piloting.

They decide as in signal detection theory. The evidence in a picture is the same for all of them,
and comes from ``recognition.observers.readout``. That in a sound follows from its signal-to-noise
ratio. Internal noise, a bias for some words, hearing and lapses differ from one to the next.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.conditions import Condition
from eigenlips.experiments import Procedure, plan_test
from eigenlips.experiments.orders import count_lists
from eigenlips.experiments.settings import SittingSettings
from eigenlips.numerics.arrays import Floats
from eigenlips.numerics.seeds import stream
from eigenlips.response_sets import ResponseSet

_THRESHOLD = -10.0  # dB, at which a typical listener gets half of ten words right
_SENSITIVITY_THERE = 1.5  # d′, which grows in proportion to the speech's power
_MOST_SENSITIVITY = 8.0
_LISTENER_SPREAD, _TOKEN_SPREAD = 1.0, 1.5  # dB
_BINDING_WINDOW = 250.0  # ms of offset, as the standard deviation of a Gaussian


@dataclass(frozen=True)
class Percept:
    """What one stimulus offers every simulated observer.

    Attributes
    ----------
    seen : ndarray, shape (n_positions, n_words)
        The evidence in its picture.
    strength, scatter : float
        Among pictures like it, the right word's mean lead, and the standard deviation of the
        wrong words' evidence. They say how far the picture is to be trusted beside a sound.
    said : ndarray of bool, shape (n_positions, n_words)
        The right words.
    snr : ndarray, shape (n_positions, 1), or None
        Each word's own ratio in dB, since some tokens are clearer than others. None if silent.
    offset : float
        Milliseconds by which the sound lags the picture.
    """

    seen: Floats
    strength: float
    scatter: float
    said: NDArray[np.bool_]
    snr: Floats | None = None
    offset: float = 0


@dataclass(frozen=True)
class SimulatedObserver:
    """One observer's traits.

    Attributes
    ----------
    noise : float
        The standard deviation of the internal noise that is added to each word's visual evidence.
    bias : ndarray, shape (n_words,)
        The evidence that each word has before anything is seen.
    lapse_rate : float
        How often a whole trial is missed, and answered at random.
    threshold : float
        The SNR in dB at which half of ten words are got right by ear.
    """

    noise: float
    bias: Floats
    lapse_rate: float
    threshold: float = _THRESHOLD

    @classmethod
    def random(cls, n_words: int, rng: np.random.Generator) -> Self:
        """Draw an observer of `n_words` words from the population."""
        [hearing] = rng.spawn(1)  # so that a silent study's draws do not depend on it
        return cls(
            noise=rng.lognormal(np.log(0.2), 0.2),
            bias=rng.normal(0, 0.04, n_words),
            lapse_rate=rng.beta(2, 78),
            threshold=hearing.normal(_THRESHOLD, _LISTENER_SPREAD),
        )

    def feel(self, percept: Percept, rng: np.random.Generator) -> Floats:
        """Weigh the words of one trial. The answer is the highest that is allowed.

        Parameters
        ----------
        percept : Percept
        rng : numpy.random.Generator
            For the lapse and the noise.

        Returns
        -------
        ndarray, shape (n_positions, n_words)
        """
        lapsed = rng.random() < self.lapse_rate
        felt = self.bias + rng.normal(0, self.noise, percept.seen.shape)
        if lapsed:
            return felt
        felt += percept.seen
        if percept.snr is None:
            return felt
        # Each sense's evidence becomes a log-likelihood ratio, and those add.
        sensitivity = _SENSITIVITY_THERE * 10 ** ((percept.snr - self.threshold) / 10)
        sensitivity = np.minimum(sensitivity, _MOST_SENSITIVITY)
        heard = sensitivity * percept.said + rng.standard_normal(felt.shape)
        trust = percept.strength / (self.noise**2 + percept.scatter**2)
        binding = math.exp(-0.5 * (percept.offset / _BINDING_WINDOW) ** 2)
        return np.asarray(sensitivity * heard + binding * trust * felt)


def perceive(
    manifest: pd.DataFrame,
    conditions: Mapping[str, Condition],
    seen: Mapping[str, Floats],
    words: Sequence[str],
    *,
    seed: int,
) -> dict[str, Percept]:
    """Add each stimulus's sound to the evidence in its picture.

    Parameters
    ----------
    manifest : DataFrame
        The stimuli.
    conditions : mapping of str to Condition
        By their names in the manifest.
    seen : mapping of str to ndarray
        For each ``stim_file``, the (n_positions, n_words) evidence in its picture.
    words : sequence of str
        The vocabulary.
    seed : int
        The study's.

    Returns
    -------
    dict of str to Percept
        For each ``stim_file``.
    """
    by_look = defaultdict(list)
    for row in manifest.itertuples():
        by_look[conditions[row.condition].but(snr=None)].append(row)
    percepts = {}
    for rows in by_look.values():
        evidence = np.array([seen[row.stim_file] for row in rows])
        said = np.array([row.target.split() for row in rows])[..., None] == np.array(words)
        strength = max(0, evidence[said].mean() - evidence[~said].mean())
        scatter = evidence[~said].std()
        for row, own_evidence, own_words in zip(rows, evidence, said, strict=True):
            condition, snr = conditions[row.condition], None
            if condition.snr is not None:
                rng = stream(seed, "simulated clarity", row.item)
                snr = condition.snr + rng.normal(0, _TOKEN_SPREAD, (len(own_words), 1))
            percept = Percept(own_evidence, strength, scatter, own_words, snr, condition.offset)
            percepts[row.stim_file] = percept
    return percepts


def simulate_sittings(
    numbers: Iterable[int],
    *,
    manifest: pd.DataFrame,
    percepts: Mapping[str, Percept],
    words: Sequence[str],
    answers: ResponseSet,
    settings: SittingSettings,
    seed: int,
) -> pd.DataFrame:
    """Have simulated observers sit a study, by the same procedure as people.

    Parameters
    ----------
    numbers : iterable of int
        Which observers, from 0. A number and the seed decide all that an observer does.
    manifest : DataFrame
        The stimuli.
    percepts : mapping of str to Percept
        For each ``stim_file``.
    words : sequence of str
        The vocabulary.
    answers : ResponseSet
        They keep to its choices, even if it is open.
    settings : SittingSettings
        Decides the order of the trials.
    seed : int
        The study's.

    Returns
    -------
    DataFrame
        A trial table.
    """
    n_lists = count_lists(manifest)
    allowed = np.array([np.isin(words, choices) for choices in answers.choices])
    sittings = []
    for number in numbers:
        subject = f"sim{number + 1:02}"
        rng = stream(seed, "simulated observer", subject)
        observer = SimulatedObserver.random(len(words), rng)
        trials = plan_test(
            manifest, settings, seed=seed, subject=subject, list_number=number % n_lists
        )
        procedure = Procedure(trials, settings)
        for trial in procedure:
            felt = np.where(allowed, observer.feel(percepts[trial.stim_file], rng), -np.inf)
            procedure.record(trial, [words[choice] for choice in felt.argmax(axis=1)])
        sitting = pd.DataFrame(procedure.rows())
        sittings.append(sitting.assign(subject=subject, observer="simulated"))
    table = pd.concat(sittings)
    return table[["subject", "observer", *table.columns[:-2]]]
