import numpy as np
import pandas as pd
import pytest
from drawn_trials import BROOKE_2

from eigenlips.analysis import score_trials
from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.effects import design_effects
from eigenlips.analysis.inference.predictors import predictors
from eigenlips.analysis.trials.scored import Scores

IN_NOISE = [f"{p}-snr{s}" for p in ("pca5-test", "pca15-test", "original", "none") for s in (-9, 0)]
VISUAL = ["original", "outline", "original-blur2", "original-blur4", "pca2-test", "pca9-test"]


def design(names):
    trials = pd.DataFrame({"subject": "1", "condition": names, "target": "one", "response": "two"})
    return Design.of(Scores.of(score_trials(trials.assign(observer="human", item="1"))))


def pairs(names, question=None):
    return {(a, b) for a, b, asked in design(names).pairs() if question in (None, asked)}


def test_the_papers_planned_contrasts():
    assert pairs(BROOKE_2, "picture") == {(name, "original") for name in BROOKE_2[1:]}
    assert pairs(BROOKE_2) - pairs(BROOKE_2, "picture") == {
        *(("pca15-train", "pca5-train"), ("pca25-train", "pca5-train")),
        *(("pca25-train", "pca15-train"), ("pca25-test", "pca5-test")),
        *(("pca5-train", "pca5-test"), ("pca25-train", "pca25-test")),
    }


def test_conditions_are_compared_if_they_differ_in_one_factor():
    names = ["original", "pca5-test", "original-16x12", "pca5-test-16x12"]
    assert pairs(names) == {(names[a], names[b]) for a, b in ((1, 0), (2, 0), (3, 1), (3, 2))}
    assert ("pca5-test-16x12", "original") in pairs(["original", "pca5-test-16x12"])
    assert len(pairs(["quiet", "noise", "babble"])) == 3
    assert {b for a, b in pairs(VISUAL) if a == "outline"} == {"original"}
    assert pairs(["outline", "original-snr-9"]) == set()


def test_a_long_series_is_compared_with_its_ends():
    found = pairs([f"pca{n}-test" for n in range(1, 31)])
    assert len(found) == 29 + 28
    assert all(b == "pca1-test" or a == "pca30-test" for a, b in found)


@pytest.mark.parametrize(
    ("names", "ranks"),
    [
        (BROOKE_2, {"picture": 1, "channels": 2, "split": 1, "channels:split": 1}),
        (VISUAL, {"picture": 2, "channels": 1, "blur": 2}),
        (
            [*IN_NOISE, "original"],
            {"picture": 2, "channels": 1, "snr": 1, "picture:snr": 2, "channels:snr": 1},
        ),
        (["outline", "original-blur2"], {}),  # confounded
        (["a", "b", "c"], {"condition": 2}),
    ],
)
def test_a_design_has_the_effects_that_it_can_tell_apart(names, ranks):
    found = design_effects(design(list(names)))
    assert {":".join(factors): len(contrasts) for factors, contrasts in found} == ranks


def test_in_a_design_with_holes_one_effect_does_not_leak_into_another():
    holed = design([*IN_NOISE[1:], "pca5-test-snr5", "pca15-test-snr5", "original-snr9"])
    snr, channels = holed.levels["snr"].to_numpy(), holed.levels["channels"].fillna(0).to_numpy()
    for factors, contrasts in design_effects(holed):
        assert np.allclose(contrasts @ snr, 0) == (factors != ("snr",))
        if "snr" in factors:
            assert np.allclose(contrasts @ channels, 0)


def test_series_are_named_by_the_factors_that_tell_them_apart():
    names = [series.name for series in design([*IN_NOISE, "outline"]).series("snr")]
    pca = [f"picture=pca, channels={count}" for count in (5, 15)]
    assert names == ["picture=original", "picture=none", *pca]
    [blur] = design(VISUAL).series("blur")
    assert (blur.name, blur.finite) == ("(all)", {"original-blur2": 2, "original-blur4": 4})


@pytest.mark.parametrize("names", [BROOKE_2, VISUAL, [*IN_NOISE, "original", "none-quiet"]])
def test_the_predictors_give_each_condition_its_own_value(names):
    columns = [predictor.values for predictor in predictors(design(list(names)))]
    assert len(columns) == len(names) - 1
    assert np.linalg.matrix_rank([np.ones(len(names)), *columns]) == len(names)
