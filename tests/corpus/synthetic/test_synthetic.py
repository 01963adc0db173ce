from collections import Counter

import numpy as np

from eigenlips.corpus import read_labels, read_video, write_synthetic_talker
from eigenlips.corpus.synthetic.articulation import articulate
from eigenlips.vocabulary import DIGITS


def test_the_videos_show_lips_where_the_contours_say(tmp_path):
    contours = write_synthetic_talker(tmp_path, 1)["triple001"]
    frames, fps = read_video(tmp_path / "triple001.mp4")
    assert contours.shape == (len(frames), 20, 2) and fps == 25
    redness = frames[..., 0] / (frames[..., 1] + 1.0)
    x, y = np.rint(contours[:, 15].T).astype(int)  # the middle of the lower lip's edge
    time = np.arange(len(frames))
    assert np.median(redness[time, y - 3, x]) > 1.7 > 1.45 > np.median(redness[time, y + 4, x])
    assert read_labels(tmp_path / "triple001.TextGrid")[-1].end < len(frames) / fps


def test_each_digit_takes_each_position_equally_often(demo_study):
    files = demo_study.recordings.glob("*.TextGrid")
    counts = Counter((n, word.text) for file in files for n, word in enumerate(read_labels(file)))
    assert counts == {(n, digit): 6 for n in range(3) for digit in DIGITS}


def test_a_word_takes_on_the_shape_of_the_next():
    def spread_as_six_ends(following):
        poses, words = articulate(["six", following], 100, np.random.default_rng(0))
        return poses[round(words[0].end * 100), 1]

    assert spread_as_six_ends("one") < spread_as_six_ends("eight")
