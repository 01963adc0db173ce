import pandas as pd

from eigenlips.stimuli.manifest import with_factors
from eigenlips.study.pipeline.graph import STEPS
from eigenlips.study.pipeline.stamps import Stamp, save_stamp
from eigenlips.study.steps.methods import machines
from eigenlips.study.steps.methods.stimuli import _pictures, _shared_items, _sound


def described(*conditions):
    rows = pd.DataFrame({"condition": conditions, "grey_range": "[48, 208]"})
    manifest = with_factors(rows.assign(fps=25.0, width=32, height=24))
    return " ".join([*_pictures(manifest), *_sound(manifest)])


def test_the_methods_describe_the_stimuli_that_there_were():
    plain = described("original", "pca5-test")
    assert "silent, grey clips of the mouth, reduced by averaging to 32 × 24 pixels, at 25" in plain
    assert "Grey levels 48 to 208 were stretched" in plain and "noise" not in plain
    varied = described("outline", "original-blur10-colour", "original-blur2", "none-snr-6")
    assert "The other conditions were silent" in varied and "silent, grey" not in varied
    for words in ("grey and colour", "at 2 and 10 cycles", "Lip outlines were", "of −6 dB"):
        assert words in varied


def test_drawings_are_not_said_to_be_averaged_or_stretched():
    drawn = described("outline", "points")
    assert "drawn at 32 × 24 pixels" in drawn and "stretched" not in drawn


def test_answers_of_an_earlier_recogniser_are_not_described_as_this_ones(study_copy):
    trials, method = pd.DataFrame({"subject": ["best"]}), STEPS["recognize"].method
    for stored, said in {method: "kernel ridge", method - 1: "another version"}.items():
        save_stamp(study_copy, "recognize", Stamp(method=stored))
        text = machines.describe(study_copy, trials, has_sound=False)
        assert said in text and ("In “best”" in text) == (stored == method)


def test_tracks_with_items_of_their_own_are_not_said_to_have_the_same():
    rows = pd.DataFrame({"condition": list("aabbccdd"), "item": list("12213434")})
    assert _shared_items(rows) == "The conditions shared 2 sets of items among them."
    assert _shared_items(rows[:4]) == "Every condition had the same items."
