import pandas as pd

from eigenlips.stimuli.manifest import with_factors
from eigenlips.study.steps.methods.stimuli import _pictures, _sound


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
