import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from eigenlips.analysis import AnalysisSettings, analyze, read_trials
from eigenlips.analysis.measures.consonants import consonant_features
from eigenlips.analysis.report.findings import findings
from eigenlips.analysis.report.findings.claims import Claim
from eigenlips.errors import InputError

STOPS = {"apa": (0, 0), "aba": (0, 1), "ata": (1, 0), "ada": (1, 1)}  # place and voicing


def two_channels(subjects=5, tokens=2):
    """Place is wrong in exactly one answer in ten. Voicing is a toss of a coin."""
    named = {features: word for word, features in STOPS.items()}
    rows = [
        (subject, f"{word}{token}", word, named[place ^ (turn < 2), turn % 2])
        for subject, (word, (place, _)), token, turn in itertools.product(
            range(subjects), STOPS.items(), range(tokens), range(20)
        )
    ]
    trials = pd.DataFrame(rows, columns=["subject", "item", "target", "response"])
    return trials.assign(condition="clear")


def features(trials, **settings):
    results = analyze(trials, AnalysisSettings(mixed_model_subjects=0, **settings))
    return results, results.tables["features"].set_index("feature")


def test_a_binary_symmetric_channel_transmits_one_bit_less_its_errors_entropy():
    results, found = features(two_channels())
    assert list(found.index) == ["place", "voicing"]  # all four are stops
    capacity = 1 - entropy([0.1, 0.9], base=2)
    assert found["uncorrected_bits"].tolist() == pytest.approx([capacity, 0], abs=1e-9)
    assert found["available_bits"].tolist() == pytest.approx([1, 1])
    assert found.loc["place", "proportion"] == pytest.approx(capacity, abs=0.003)
    assert found.loc["place", "ci_low"] < capacity < found.loc["place", "ci_high"]
    [finding] = [each for each in findings(results) if Claim.FEATURES in each.claims]
    assert finding.headline.startswith("The responses carry information about place.")


def test_the_correction_takes_off_the_bias_of_a_small_sample():
    words = [f"a{consonant}a" for consonant in "pfθtʃk"]
    rng, excess = np.random.default_rng(0), []
    truth = np.log2(6) - entropy([0.5 + 0.5 / 6] + [0.5 / 6] * 5, base=2)
    for _ in range(3):
        trials = pd.DataFrame({"target": np.tile(words, 12 * 20)})
        guesses = rng.choice(words, len(trials))
        trials["response"] = trials["target"].where(rng.random(len(trials)) < 0.5, guesses)
        trials = trials.assign(subject="1", item=trials.index % 72, condition=trials.index // 72)
        place = features(trials, contrasts=(("0", "1"),))[1].loc["place"][1:]
        excess.append(place[["bits", "uncorrected_bits"]].mean() - truth)
    corrected, plain = np.mean(excess, axis=0)
    assert plain > 0.2 and abs(corrected) < 0.07


def test_ipa_and_sampa_agree():
    ipa = consonant_features(["aʃa", "aθa", "aŋa", "ad͡ʒa", "apʰa", "aɡa", "aʔa"])
    sampa = consonant_features(["aSa", "aTa", "aNa", "adZa", "ap_ha", "aga", "a?a"])
    for feature, classes in ipa.items():
        assert list(classes.values()) == list(sampa[feature].values())
    assert [ipa[name]["ad͡ʒa"] for name in ipa] == ["postalveolar", "affricate", "voiced"]


@pytest.mark.parametrize("words", ["b c d q", "one two nine", "bee tea key", "aba ada asha"])
def test_other_words_are_not_taken_for_consonants(words):
    assert consonant_features(words.split()) == {}


def test_a_users_table_of_features(cli, tmp_path):
    two_channels(2, 1).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "f.csv").write_text("Word;Lips\napa;shut\naba;Shut\nata;open\nada;open\n")
    cli("analyze", tmp_path / "t.csv", "--features", tmp_path / "f.csv", "-o", tmp_path / "out")
    [row] = pd.read_csv(tmp_path / "out/features.csv").itertuples()
    assert (row.feature, row.uncorrected_bits) == ("lips", pytest.approx(0.531, abs=1e-3))
    assert (tmp_path / "out/figures/features.png").exists()
    assert "Information transmitted to people" in (tmp_path / "out/report.html").read_text("utf-8")
    with pytest.raises(InputError, match="no class for 'ada'"):
        features(read_trials(tmp_path / "t.csv"), features={"a": {"b": ("apa", "aba", "ata")}})


def test_a_word_whose_vowel_gives_it_away_is_named():
    trials = two_channels(subjects=1).replace({"target": {"ada": "idi"}})
    results = analyze(trials)
    assert "features" not in results.tables
    assert "the vowels of idi are in no other word" in " ".join(results.notes)
