from collections import Counter

import numpy as np

from eigenlips.corpus import (
    find_words,
    read_labels,
    read_soundtrack,
    read_video,
    write_synthetic_talker,
)
from eigenlips.corpus.synthetic.articulation import articulate
from eigenlips.corpus.synthetic.voice import SAMPLE_RATE, Voice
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
        poses, words, _ = articulate(["six", following], 100, np.random.default_rng(0))
        return poses[round(words[0].end * 100), 1]

    assert spread_as_six_ends("one") < spread_as_six_ends("eight")


def test_the_voice_sounds_during_the_words_and_only_then(tmp_path):
    for name in write_synthetic_talker(tmp_path, 3, seed=2):
        video = tmp_path / f"{name}.mp4"
        sound, words = read_soundtrack(video), find_words(video)
        assert sound.fault(words[0].start, words[-1].end) is None
        for word in words:
            assert sound.excerpt(word.start, word.end).std() > 0.02
        assert sound.excerpt(0, words[0].start - 0.03).std() < 0.001
        assert sound.excerpt(words[-1].end + 0.03, words[-1].end + 0.18).std() < 0.001
        assert np.abs(sound.samples).max() < 0.9


def test_noise_confuses_the_digits_gradually():
    rng, voice = np.random.default_rng(0), Voice(130, 1.0)
    sounds = []
    for digit in DIGITS * 12:
        _, (word,), segments = articulate([digit], 25, rng)
        sound = voice.say(segments, word.end + 0.2, rng)
        sounds.append(sound[round(word.start * SAMPLE_RATE) : round(word.end * SAMPLE_RATE)])

    def share_right(snr):
        """Of digits that are nearest to their own mean spectrogram, of 5 times by 16 bands."""
        patterns = []
        for sound in sounds:
            noisy = sound + rng.normal(0, 0.06 * 10 ** (-snr / 20), len(sound))
            spectra = [
                np.abs(np.fft.rfft(part, 4096))[1:] ** 2 for part in np.array_split(noisy, 5)
            ]
            bands = np.log(np.reshape(spectra, (5, 16, -1)).mean(axis=2))
            patterns.append(np.ravel(bands - bands.mean()))
        patterns = np.reshape(patterns, (12, 10, -1))
        distances = np.linalg.norm(patterns[8:, :, None] - patterns[:8].mean(axis=0), axis=3)
        return np.mean(distances.argmin(axis=2) == np.arange(10))

    assert share_right(30) > 0.95 > 0.85 > share_right(-12) > 0.3 > share_right(-30)
