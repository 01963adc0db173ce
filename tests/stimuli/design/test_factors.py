import math
import tomllib
from pathlib import Path

import pytest

from eigenlips.conditions import Condition, used_factors
from eigenlips.errors import InputError
from eigenlips.study.settings import check_settings
from eigenlips.study.template import settings_text

EVERY_FACTOR = """
[stimuli.versions]
deep-fake = "fakes"
[[stimuli.cross]]
picture = ["pca", "estimated", "deep-fake", "none"]
channels = 5
omit = ["1-3", "none"]
gain = 1.5
blur = 2.5
resolution = "16x12"
fps = 12.5
region = "face"
colour = true
snr = [-7.5, inf, "none"]
noise = ["babble", "noises/Café 2.wav"]
offset = [0, -100]
"""


def settings(text):
    return check_settings({"recordings": "videos"} | tomllib.loads(text), Path("study.toml"))


def names(text):
    return [condition.name for condition in settings(text).stimuli.crossed]


def test_tables_give_every_combination_once_and_replace_the_default_conditions():
    assert names("""
        [[stimuli.cross]]
        picture = ["original", "pca"]
        channels = [5, 15]
        [[stimuli.cross]]
        picture = ["original", "none"]
        snr = ["none", -6, inf]
    """) == [
        *("original", "pca5-test", "pca15-test", "original-snr-6", "original-quiet"),
        *("none-snr-6", "none-quiet"),
    ]


def test_conditions_that_are_written_stand_beside_the_tables():
    text = '[stimuli]\nconditions = ["PCA5-train"]\n[[stimuli.cross]]\nblur = 2'
    assert names(text) == ["pca5-train", "original-blur2"]


def test_every_name_reads_back_as_its_factors():
    conditions = settings(EVERY_FACTOR).stimuli.crossed
    assert len(conditions) == 4 * 7 + 3
    assert [Condition.parse(each.name, ["deep-fake"]) for each in conditions] == conditions
    assert len(used_factors(conditions)) == 13


def test_the_written_file_reads_back_and_takes_more_tables():
    crossed = settings(EVERY_FACTOR)
    again = check_settings(tomllib.loads(settings_text(crossed)), Path("study.toml"))
    assert again == crossed and math.inf in again.stimuli.cross[0].snr
    more = (
        '[[stimuli.cross]]\npicture = "still"\n[vocabulary.slots]\na = ["x", "y"]\nb = ["y", "z"]'
    )
    extended = settings(settings_text(settings("")) + more)
    assert extended.stimuli.crossed[-1].name == "still"
    assert extended.response_set.choices == (("x", "y"), ("y", "z"))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('picture = "pca"', "needs channels"),
        ("channels = 5", 'channels needs picture = "pca"'),
        ('picture = "none"', "needs an snr"),
        ('noise = "babble"', "noise needs an snr"),
        ('picture = "sketch"', "there is no picture 'sketch'"),
        ('picture = "pca"\nchannels = 5\nomit = "4-6"', "within 1 to 5"),
        ("snr = nan", "keep it from -60 to 60"),
        ('resolution = "small"', "is not a size"),
    ],
)
def test_a_table_that_cannot_be_shown_says_why(table, message):
    with pytest.raises(InputError, match=message):
        settings(f"[[stimuli.cross]]\n{table}")
