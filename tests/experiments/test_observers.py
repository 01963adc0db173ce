import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from eigenlips.experiments.observers import Percept, SimulatedObserver
from eigenlips.stimuli import encode_stimulus, read_stimulus
from eigenlips.storage.files import sha256
from eigenlips.study.steps.simulation import simulate_study


def words_right(study):
    trials = pd.read_csv(study.simulated_trials)
    words = trials[["target", "response"]].map(str.split).explode(["target", "response"])
    return (words["target"] == words["response"]).groupby(trials["condition"]).mean()


def test_accuracy_follows_signal_detection_with_lapses():
    observer, rng = SimulatedObserver(0.5, np.zeros(2), 0.2), np.random.default_rng(0)
    percept = Percept(np.array([[0.7, 0]]), 0.7, 0, np.array([[True, False]]))
    right = [observer.feel(percept, rng).argmax() == 0 for _ in range(5000)]
    assert np.mean(right) == pytest.approx(0.8 * norm.cdf(0.7 / 0.5 / 2**0.5) + 0.1, abs=0.02)


def share_right(n_words, snr, lead=0, offset=0):
    """Of 4000 words, for a typical observer who never lapses."""
    said = np.zeros((4000, n_words), bool)
    said[:, 0] = True
    percept = Percept(lead * said, lead, 0, said, np.full((4000, 1), snr), offset)
    felt = SimulatedObserver(0.2, np.zeros(n_words), 0).feel(percept, np.random.default_rng(0))
    return np.mean(felt.argmax(axis=1) == 0)


def test_hearing_rises_from_chance_through_half_at_the_threshold():
    shares = [share_right(10, snr) for snr in (-40, -10, np.inf)]
    assert shares == pytest.approx([0.1, 0.5, 1], abs=0.025)


def test_the_senses_sum_as_an_ideal_observers_do_unless_they_are_far_out_of_step():
    assert share_right(2, -10, 0.2) == pytest.approx(norm.cdf(np.hypot(1.5, 1) / 2**0.5), abs=0.02)
    assert share_right(2, -10, 0.2, 1000) == pytest.approx(norm.cdf(1.5 / 2**0.5), abs=0.02)


def test_observers_read_more_from_more_channels_and_nothing_from_blank_files(study_copy):
    simulate_study(study_copy, 20)
    right = words_right(study_copy)
    assert right[["original", "pca25-train", "pca25-test"]].mean() > 0.1 + (
        right[["pca5-train", "pca5-test"]].mean()
    )
    for file in pd.read_csv(study_copy.manifest)["stim_file"]:
        frames, fps = read_stimulus(study_copy.stimuli / file)
        (study_copy.stimuli / file).write_bytes(encode_stimulus(np.full_like(frames, 128), fps))
    simulate_study(study_copy, 20)
    assert words_right(study_copy).mean() < 0.17


def test_the_same_observers_give_the_same_answers_and_are_labelled(cli, demo_study, study_copy):
    cli("simulate", study_copy.root, "--subjects", 4)
    assert sha256(study_copy.simulated_trials) == sha256(demo_study.simulated_trials)
    assert set(pd.read_csv(study_copy.simulated_trials)["observer"]) == {"simulated"}
    assert not study_copy.response_files()
