"""Simulated observers, who sit a study and make mistakes. They are for piloting.

They decide as in signal detection theory. The evidence in a stimulus is the same for all of them,
and comes from ``recognition.observers.readout``. Internal noise, a bias for some words and lapses
differ from one observer to the next.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.arrays import Floats
from eigenlips.experiments.orders import count_lists, trial_order
from eigenlips.experiments.settings import SittingSettings
from eigenlips.seeds import stream
from eigenlips.tables import TRIAL_COLUMNS


@dataclass(frozen=True)
class SimulatedObserver:
    """One observer's traits.

    Attributes
    ----------
    noise : float
        The standard deviation of the internal noise that is added to each word's evidence.
    bias : ndarray, shape (n_words,)
        The evidence that each word has before anything is seen.
    lapse_rate : float
        How often a whole trial is missed, and answered at random.
    """

    noise: float
    bias: Floats
    lapse_rate: float

    @classmethod
    def random(cls, n_words: int, rng: np.random.Generator) -> Self:
        """Draw an observer of `n_words` words from the population."""
        return cls(
            noise=rng.lognormal(np.log(0.2), 0.2),
            bias=rng.normal(0, 0.04, n_words),
            lapse_rate=rng.beta(2, 78),
        )

    def answer(self, evidence: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
        """Choose the words of one trial.

        Parameters
        ----------
        evidence : ndarray, shape (n_positions, n_words)
            For each word, at each position.
        rng : numpy.random.Generator
            For the lapse and the noise.

        Returns
        -------
        ndarray, shape (n_positions,)
            The numbers of the chosen words.
        """
        if rng.random() < self.lapse_rate:
            evidence = np.zeros_like(evidence)
        felt = evidence + self.bias + rng.normal(0, self.noise, evidence.shape)
        return np.asarray(felt.argmax(axis=1))


def simulate_sittings(
    numbers: Iterable[int],
    *,
    manifest: pd.DataFrame,
    evidence: Mapping[str, Floats],
    words: Sequence[str],
    settings: SittingSettings,
    seed: int,
) -> pd.DataFrame:
    """Have simulated observers sit a study, each in its own order of trials.

    Parameters
    ----------
    numbers : iterable of int
        Which observers, from 0. A number and the seed decide all that an observer does.
    manifest : DataFrame
        The stimuli.
    evidence : mapping of str to ndarray
        For each ``stim_file``, the (n_positions, n_words) evidence.
    words : sequence of str
        The vocabulary.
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
    sittings = []
    for number in numbers:
        subject = f"sim{number + 1:02}"
        rng = stream(seed, "simulated observer", subject)
        observer = SimulatedObserver.random(len(words), rng)
        trials = trial_order(
            manifest, settings, seed=seed, subject=subject, list_number=number % n_lists
        )
        answers = [observer.answer(evidence[file], rng) for file in trials["stim_file"]]
        responses = [" ".join(words[choice] for choice in answer) for answer in answers]
        sittings.append(trials.assign(subject=subject, observer="simulated", response=responses))
    return pd.concat(sittings)[[*TRIAL_COLUMNS, "stim_file"]]
