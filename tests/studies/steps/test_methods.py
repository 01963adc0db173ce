import pandas as pd

from eigenlips.stimuli.manifest import with_factors
from eigenlips.study.steps.methods import _stimuli


def described(*conditions):
    rows = pd.DataFrame({"condition": conditions, "item": "1", "target": "one two", "list": ""})
    facts = {"fps": 25.0, "width": 32, "height": 24, "talker": "a"}
    return _stimuli(with_factors(rows.assign(synthetic=False, spliced=False, **facts)))


def test_the_methods_describe_the_stimuli_that_there_were():
    plain = described("original", "pca5-test")
    assert "grey clips of the mouth, at 32 × 24 pixels and 25 frames a second" in plain
    assert "silent" in plain
    varied = described("outline", "original-blur10-colour", "original-blur2", "none-snr-6")
    assert "silent" not in varied
    for words in ("grey and colour", "at 2 and 10 cycles", "“outline” was a line", "of −6 dB"):
        assert words in varied
