"""From a take and its word list to word times, and the two clocks of a recording."""

import shutil
import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from scipy import signal

from eigenlips.corpus import Word, find_words, read_labels, read_sound, read_video, write_textgrid
from eigenlips.errors import InputError
from eigenlips.study import Study
from eigenlips.study.steps.aligning import align_study
from eigenlips.study.steps.importing import load_clips
from eigenlips.vocabulary import Vocabulary

RATE = 16_000
FORMANTS = {
    "一": [(280, 2300), (700, 1200)],
    "二": [(500, 900), (450, 1900)],
    "三": [(750, 1700), (300, 750)],
    "四": [(380, 1400), (600, 2600)],
}
SIGNS = Vocabulary(words=tuple(FORMANTS))


def speak(lines, seed=0):
    """A buzz through each word's two vowels, with no gap between words. Returns the true times."""
    rng = np.random.default_rng(seed)
    pieces, words = [np.zeros(RATE)], []
    for line in lines:
        for text in line.split():
            start = sum(map(len, pieces)) / RATE
            for formants in FORMANTS[text]:
                buzz = np.arange(rng.integers(1400, 3200)) % rng.integers(110, 140) == 0
                vowel = sum(signal.lfilter(*signal.iirpeak(f, 6, RATE), buzz) for f in formants)
                pieces.append(0.1 * vowel / vowel.std())
            words.append(Word(text, start, sum(map(len, pieces)) / RATE))
        pieces.append(np.zeros(int(rng.uniform(1.0, 1.6) * RATE)))
    sound = np.concatenate(pieces)
    return sound + rng.normal(0, 0.002, len(sound)), words


def triples(n):
    return [" ".join(row) for row in np.random.default_rng(1).choice(SIGNS.words, (n, 3))]


def film(
    path, sound, delay=0.0, codec="pcm_s16le", right=-1.0, lost=range(0), layout="stereo", overlap=0
):
    """Write a blank video whose sound starts `delay` seconds after it, or before it."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg2video", rate=25, width=32, height=32)
        audio = container.add_stream(codec, rate=48_000, layout=layout)
        for n in range(25):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32), np.uint8), "gray")
            frame.pts = n + round(25 * max(0, -delay))
            container.mux(video.encode(frame))
        container.mux(video.encode())
        left = signal.resample_poly(sound, 3, 1)
        for n in range(0, len(left), 4800):
            samples = np.outer([1, right], left[n : n + 4800]).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
            frame.rate, frame.time_base = 48_000, Fraction(1, 48_000)
            frame.pts = n + round(48_000 * (max(0, delay) - n // 48_000 * overlap))
            if n // 4800 not in lost:
                container.mux(audio.encode(frame))
        container.mux(audio.encode())
    return path


def worst_error(found, true, delay=0.0):
    assert [word.text for word in found] == [word.text for word in true]
    times = np.array([[(w.start, w.end) for w in words] for words in (found, true)])
    return np.abs(times[0] - times[1] - delay).max()


@pytest.fixture
def study(tmp_path):
    (tmp_path / "takes").mkdir()
    (tmp_path / "study").mkdir()
    toml = f"recordings = '../takes'\n[vocabulary]\nwords = {list(FORMANTS)}\n"
    (tmp_path / "study/study.toml").write_text(toml, encoding="utf-8")
    return Study(tmp_path / "study")


def record(study, said, listed=None, name="take", **options):
    sound, words = speak(said)
    (study.recordings / f"{name}.txt").write_text("\n".join(listed or said), encoding="utf-8")
    return film(study.recordings / f"{name}.mkv", sound, **options), words


def words_in(study, video):
    return find_words(video, SIGNS, fallback=study.labels / f"{video.stem}.TextGrid")


@pytest.mark.parametrize("delay", [-0.4, 0.0, 0.6])
@pytest.mark.parametrize(
    ("suffix", "codec"), [("mkv", "pcm_s16le"), ("mov", "aac"), ("ts", "mp2"), ("mpg", "mp2")]
)
def test_labels_made_on_the_sound_land_on_the_picture(tmp_path, delay, suffix, codec):
    click = np.eye(1, 2 * RATE, RATE)[0] / 2
    video = film(tmp_path / f"a.{suffix}", click, delay, codec)
    with av.open(str(video)) as container:  # the soundtrack as an audio editor shows it
        extracted = np.hstack([f.to_ndarray() for f in container.decode(audio=0)])
    at = np.abs(extracted[0]).argmax() / (48_000 * (3 - len(extracted)))
    (tmp_path / "a.txt").write_text(f"{at:.6f}\t{at + 0.3:.6f}\t3\n")
    assert find_words(video)[0].start == pytest.approx(1 + delay, abs=0.002)
    assert np.abs(read_sound(video)).argmax() / RATE == pytest.approx(1 + delay, abs=0.002)


def test_labels_made_on_the_picture_stay(tmp_path):
    video, words = film(tmp_path / "a.mkv", np.zeros(RATE), 0.6), (Word("two", 0.2, 0.6),)
    (tmp_path / "a.align").write_text("5000 15000 two\n")
    (tmp_path / "a.csv").write_text("start,end,word\n0.2,0.6,2\n")
    write_textgrid(tmp_path / "a.TextGrid", words, 1.0)
    assert find_words(video) == words  # and all three agree


def test_a_word_before_the_picture_is_left_out(tmp_path):
    video = film(tmp_path / "a.mkv", np.zeros(2 * RATE), -0.4)
    (tmp_path / "a.txt").write_text("0.1\t0.5\t1\n0.5\t0.9\t2\n")
    assert worst_error(find_words(video), [Word("two", 0.1, 0.5)]) < 0.002


def test_sound_and_labels_after_a_dropout_keep_their_time(tmp_path):
    video = film(tmp_path / "a.mkv", np.eye(1, 2 * RATE, RATE)[0] / 2, right=0, lost=range(3, 6))
    assert np.abs(read_sound(video)).argmax() / RATE == pytest.approx(1, abs=0.002)
    (tmp_path / "a.txt").write_text("0.1\t0.2\t1\n0.7\t0.9\t2\n")
    assert worst_error(find_words(video), [Word("one", 0.1, 0.2), Word("two", 1, 1.2)]) < 0.002


def test_files_joined_without_reencoding_do_not_drift(tmp_path):
    """Each part's sound is padded beyond its picture, so the packets overlap at the joins."""
    video = film(tmp_path / "a.mkv", np.eye(1, 3 * RATE, 32_480)[0] / 2, overlap=0.07)
    assert np.abs(read_sound(video)).argmax() / RATE == pytest.approx(2.03 - 2 * 0.07, abs=0.002)
    (tmp_path / "a.txt").write_text("2.03\t2.53\t2\n")
    assert worst_error(find_words(video), [Word("two", 1.89, 2.39)]) < 0.002


def test_sound_follows_the_picture_where_joined_files_restart_their_clocks(data, tmp_path):
    clip = data / "grid/s1-original/bbaf2n.mpg"
    (tmp_path / "a.mpg").write_bytes(clip.read_bytes() * 4)
    frames, fps = read_video(tmp_path / "a.mpg")
    last = read_sound(tmp_path / "a.mpg")[8 * RATE :]
    lag = signal.correlate(last, read_sound(clip)[: 2 * RATE], "valid").argmax()
    assert 8 + lag / RATE == pytest.approx(len(frames) / fps - 3, abs=0.02)


def test_sound_may_change_its_channels_midway(tmp_path):
    click = np.eye(1, 2 * RATE, RATE)[0] / 2
    first = film(tmp_path / "a.ts", click * 0, codec="mp2", layout="mono")
    second = film(tmp_path / "b.ts", click, 3.0, codec="mp2")
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert np.abs(read_sound(first)).argmax() / RATE == pytest.approx(4, abs=0.03)


def test_sound_beyond_the_limit_is_refused_before_it_fills_memory(tmp_path):
    with pytest.raises(InputError, match="over 4 hours"):
        read_sound(film(tmp_path / "a.mkv", np.zeros(RATE), 500 * 3600))


def test_grid_sound_is_on_one_clock_in_both_encodings(data):
    original = read_sound(data / "grid/s1-original/bbaf2n.mpg")
    copy = read_sound(data / "grid/s1/bbaf2n.mp4")
    assert signal.correlate(original, copy).argmax() == len(copy) - 1


@pytest.mark.parametrize("delay", [-0.4, 0.6])
def test_a_take_in_any_script_is_aligned_on_the_pictures_clock(study, delay):
    video, true = record(study, triples(16), delay=delay)
    assert align_study(study) == {}
    assert worst_error(words_in(study, video), true, delay) <= 0.04
    with wave.open(str(study.labels / "take.wav")) as file:
        samples = np.frombuffer(file.readframes(-1), np.int16)
    assert (np.abs(samples) > 2000).argmax() / RATE == pytest.approx(1 + delay, abs=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines.pop(5), "heard: 24; listed: 23): after line 5, the speech from 0:1"),
        (lambda lines: lines.insert(4, "四 四 四"), 'nothing was heard for line 5 ("四 四 四")'),
        (lambda lines: lines.insert(4, lines.pop(9)), "heard: 24; listed: 24): nothing was heard"),
        (lambda lines: lines.reverse(), "does not match its word list"),
    ],
)
def test_a_list_that_does_not_match_says_where_and_writes_nothing(study, change, message):
    listed = triples(24)
    change(listed)
    record(study, triples(24), listed)
    assert message in align_study(study)["take"]
    assert not study.labels.exists()


def test_a_misread_word_is_found_and_can_be_passed_over(study):
    listed = triples(24)
    said = [*listed[:6], "一 二 三", *listed[7:]]
    listed[6] = "一 四 三"
    record(study, said, ["# first list", *listed])
    reason = align_study(study)["take"]
    assert 'for line 8 ("一 四 三")' in reason and 'sounds like "一 二 三"' in reason
    listed[6] = "?"
    video, true = record(study, said, listed)
    assert align_study(study) == {}
    assert worst_error(words_in(study, video), true[:18] + true[21:]) <= 0.04


def test_hesitations_coughs_and_claps_do_not_spoil_the_count(study):
    listed = triples(16)
    sound, true = speak([*listed[:5], listed[5][:1], listed[5][2:], *listed[6:]])
    rng = np.random.default_rng(2)
    sound[3000:3200] += rng.normal(0, 0.4, 200)
    sound[int((true[8].end + 0.35) * RATE) :][:4000] += rng.normal(0, 0.1, 4000)
    video, _ = record(study, listed)
    film(video, sound)
    assert align_study(study) == {}
    assert worst_error(words_in(study, video), true) <= 0.04


def test_intervals_that_hold_whole_triples_are_divided(study):
    said = triples(12)
    _, true = speak(said)
    rows = zip(true[::3], true[2::3], said, strict=True)
    labels = [f"{a.start - 0.1:.3f}\t{b.end + 0.1:.3f}\t{text}" for a, b, text in rows]
    video, _ = record(study, said, labels[:5] + labels[6:], delay=0.6)
    assert align_study(study) == {}
    assert worst_error(words_in(study, video), true[:15] + true[18:], 0.6) <= 0.04


def test_corrections_are_kept_and_stale_times_are_not_used(study):
    video, _ = record(study, triples(8))
    align_study(study)
    path = study.labels / "take.TextGrid"
    corrected = path.read_text(encoding="utf-8").replace(triples(8)[0][0], "?", 1).encode("utf-16")
    path.write_bytes(corrected)
    assert align_study(study) == {}
    assert words_in(study, video)[0].text == "?"
    video.with_suffix(".txt").write_text("\n".join(triples(9)), encoding="utf-8")
    with pytest.raises(InputError, match=r"word list of .* has changed"):
        words_in(study, video)
    record(study, triples(9), triples(8))
    assert align_study(study) == {}
    with pytest.raises(InputError, match=r"take\.mkv has changed"):
        words_in(study, video)
    assert path.read_bytes() == corrected


def test_one_bad_take_does_not_stop_the_others(study):
    record(study, triples(1), name="short")
    assert "too little speech" in align_study(study)["short"]
    record(study, triples(8), name="good")
    film(record(study, triples(2), name="silent")[0], np.zeros(RATE))
    record(study, triples(2), name="broken")[0].write_bytes(b"no video")
    reasons = align_study(study)
    assert sorted(reasons) == ["broken", "silent"] and "No voice" in reasons["silent"]
    assert sorted(path.stem for path in study.labels.glob("*.TextGrid")) == ["good", "short"]


def test_import_finds_grid_digits_within_a_frame(data, tmp_path, cli):
    videos = sorted((data / "grid/s1").glob("*.mp4"))[1::24]
    true = {video.stem: read_labels(video.with_suffix(".align")) for video in videos}
    (tmp_path / "takes").mkdir()
    for video in videos:
        shutil.copy(video, tmp_path / "takes")
        said = " ".join(word.text for word in true[video.stem])
        (tmp_path / "takes" / f"{video.stem}.txt").write_text(said)
    cli("init", tmp_path / "study", "--recordings", tmp_path / "takes")
    assert "0 left out" in cli("import", tmp_path / "study", "--jobs", 1)
    digits = [(c.words[4], true[c.name][4]) for c in load_clips(Study(tmp_path / "study"))]
    assert np.median([(abs(a.start - b.start), abs(a.end - b.end)) for a, b in digits]) <= 0.04
