import pytest

from eigenlips.study import Study
from eigenlips.study.sittings.plans import sitting_settings

BLUR = '[[stimuli.cross]]\nblur = ["none", 2]\n'


@pytest.mark.parametrize(
    ("lines", "filter"),
    [("", "nearest"), (BLUR, "bicubic"), (BLUR + '[sitting.display]\nfilter="nearest"', "nearest")],
)
def test_a_study_with_a_blur_is_enlarged_smoothly_unless_it_says_otherwise(tmp_path, lines, filter):
    (tmp_path / "study.toml").write_text(f'recordings = "takes"\n{lines}')
    assert sitting_settings(Study(tmp_path)).display.filter == filter
