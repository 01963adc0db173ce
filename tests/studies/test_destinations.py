import pytest

from eigenlips.errors import InputError
from eigenlips.study import init
from eigenlips.study.destinations import check_destination, check_not_labels


@pytest.fixture
def study(tmp_path):
    (tmp_path / "videos").mkdir()
    (tmp_path / "videos/take.MOV").write_text("not a video")
    return init(tmp_path / "study", tmp_path / "videos")


@pytest.mark.parametrize(
    "place",
    [".", "Stimuli", "sub-01/beh/x", "results/lips", "labels", "derivatives/clips", "marks.json"],
)
def test_output_cannot_go_among_the_files_of_any_study(study, place):
    with pytest.raises(InputError, match="Choose another place"):
        check_destination(study.root / place)


def test_output_can_go_to_a_new_place_but_not_among_the_recordings(study):
    for place in ("contours", "talker.model", "derivatives/export", "../elsewhere"):
        check_destination(study.root / place, study)
    with pytest.raises(InputError, match="among the recordings"):
        check_destination(study.recordings / "contours", study)


def test_a_table_cannot_take_the_name_of_a_recordings_labels(study):
    check_not_labels(study.recordings / "other.csv")
    with pytest.raises(InputError, match=r"(?i)labels of take\.MOV"):
        check_not_labels(study.recordings / "take.csv")
