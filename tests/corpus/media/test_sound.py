"""Clicks and flashes that were filmed together come back together."""

import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from scipy import signal

from eigenlips.corpus import NoSoundError, find_words, read_sound, read_soundtrack, read_video
from eigenlips.corpus.media import audio, sound_clock
from eigenlips.corpus.media.clipping import is_clipped
from eigenlips.corpus.media.writing import write_video
from eigenlips.errors import InputError

RATE = 48_000
NTSC = Fraction(30000, 1001)


def shoot(path, *tracks, fps=25, lag=0.0, codecs=("ffv1", "pcm_s16le"), rate=RATE, stamp=None):
    """Film two seconds with a flash on frame `fps`, and tracks that start `lag` seconds later.

    Each track is (n_channels, n_samples). `stamp` turns a block's first sample into its timestamp.
    """
    tick, lead = 1 / Fraction(fps), int(np.ceil(max(0, -lag) * fps))
    with av.open(str(path), "w") as container:
        video = container.add_stream(codecs[0], Fraction(fps), width=32, height=32)
        layouts = ["mono" if len(track) == 1 else "stereo" for track in tracks]
        sounds = [container.add_stream(codecs[1], rate, layout=layout) for layout in layouts]
        for number in range(round(2 * fps)):
            image = np.full((32, 32), 255 * (number == round(fps)), np.uint8)
            frame = av.VideoFrame.from_ndarray(image, "gray")
            frame.pts, frame.time_base = number + lead, tick
            container.mux(video.encode(frame))
        container.mux(video.encode())
        for track, stream, layout in zip(tracks, sounds, layouts, strict=True):
            for first in range(0, len(track[0]), 1024):
                block = np.ascontiguousarray(np.asarray(track, np.float32)[:, first : first + 1024])
                frame = av.AudioFrame.from_ndarray(block, "fltp", layout)
                frame.rate, frame.time_base = rate, Fraction(1, rate)
                frame.pts = round((stamp(first) if stamp else first) + (lead * tick + lag) * rate)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    return path


def clicks(*times, seconds=2.5, rate=RATE):
    clock = np.arange(round(seconds * rate)) / rate
    return sum(0.5 * np.exp(-0.5 * ((clock - time) / 0.0002) ** 2) for time in times)


def peak_near(sound, time):
    return time - 0.1 + sound.excerpt(time - 0.1, time + 0.1).argmax() / sound.rate


def talk(seed, seconds=4.0):
    """Bursts of noise, each a quarter of a second long."""
    rng = np.random.default_rng(seed)
    on = np.repeat(rng.permutation(np.arange(int(4 * seconds)) % 3 == 0), RATE // 4)
    return rng.normal(0, 0.1, len(on)) * (on + 0.01)


FILES = [
    ("mp4", "libx264", "aac", 44_100, NTSC),
    ("mp4", "libx264", "libmp3lame", 48_000, 60),
    ("mov", "libx264", "pcm_s24le", 48_000, Fraction(24000, 1001)),
    ("mkv", "ffv1", "flac", 50_000, Fraction(25, 2)),
    ("mkv", "libx264", "aac", 16_000, NTSC),
    ("webm", "libvpx", "libopus", 48_000, 30),
    ("mts", "libx264", "ac3", 48_000, 50),
    ("ts", "libx264", "aac", 48_000, NTSC),
    ("mpg", "mpeg1video", "mp2", 44_100, 25),
    ("flv", "libx264", "aac", 44_100, NTSC),
]


@pytest.mark.parametrize("lag", [-0.3137, 0, 0.4213])
@pytest.mark.parametrize(("suffix", "picture", "codec", "rate", "fps"), FILES)
def test_the_click_is_on_the_flash(tmp_path, suffix, picture, codec, rate, fps, lag):
    track = [clicks(float(round(fps) / fps) - lag, rate=rate)]
    path = shoot(
        tmp_path / f"a.{suffix}", track, fps=fps, lag=lag, codecs=(picture, codec), rate=rate
    )
    frames, found_fps = read_video(path)
    flash = frames.mean(axis=(1, 2, 3)).argmax() / found_fps
    sound = read_soundtrack(path)
    assert sound.rate == rate
    assert peak_near(sound, flash) == pytest.approx(flash, abs=0.001)
    assert read_sound(path).argmax() / 16_000 == pytest.approx(flash, abs=0.001)

    with av.open(str(path)) as container:  # the soundtrack as an audio editor shows it
        extracted = np.hstack([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    on_picture = audio.picture_clock(path)(extracted.argmax() / rate)
    assert on_picture == pytest.approx(flash, abs=0.001)


@pytest.mark.parametrize("picture", ["mpeg4", "libx264"])
def test_the_click_is_on_the_flash_in_avi_which_has_no_timestamps(tmp_path, picture):
    path = shoot(tmp_path / "a.avi", [clicks(1)], codecs=(picture, "pcm_s16le"))
    assert read_video(path)[0].mean(axis=(1, 2, 3)).argmax() == 25
    assert peak_near(read_soundtrack(path), 1) == pytest.approx(1, abs=0.001)


def test_every_bit_of_the_recording_is_kept(tmp_path):
    samples = np.random.default_rng(0).integers(-(2**22), 2**22, 44_100) / 2**23
    write_video(
        tmp_path / "a.mkv", np.zeros((25, 8, 8), np.uint8), 25, sound=samples, sample_rate=44_100
    )
    sound = read_soundtrack(tmp_path / "a.mkv")
    np.testing.assert_array_equal(sound.samples, samples)
    np.testing.assert_array_equal(sound.excerpt(-0.5, 1.5), np.pad(samples, 22_050))


def test_a_sound_file_starts_with_its_first_sample(tmp_path):
    with wave.open(str(tmp_path / "noise.wav"), "wb") as file:
        file.setparams((2, 2, 22_050, 0, "NONE", ""))
        file.writeframes(np.arange(2000, dtype="<i2").tobytes())
    sound = read_soundtrack(tmp_path / "noise.wav", channel=2)
    np.testing.assert_array_equal(sound.samples * 2**15, np.arange(1, 2000, 2))


@pytest.mark.parametrize("drift", [-5e-4, 5e-4])
def test_a_sound_clock_that_drifts_is_followed_without_clicks(tmp_path, drift):
    hum = 0.01 * np.cos(2 * np.pi * 50 * np.arange(12 * RATE) / RATE)
    track = [clicks(1, 6, 11, seconds=12) + hum, hum]
    path = shoot(tmp_path / "a.mkv", track, stamp=lambda first: first * (1 + drift))
    sound = read_soundtrack(path, channel=1)
    for time in (1, 6, 11):
        assert peak_near(sound, time) == pytest.approx(time * (1 + drift), abs=0.001)
    smooth = read_soundtrack(path, channel=2).excerpt(0.1, 11.9)
    assert np.abs(np.diff(smooth)).max() < 3 * np.abs(np.diff(hum)).max()


def test_timestamps_that_only_jitter_leave_the_sound_whole(tmp_path):
    rng, speech = np.random.default_rng(0), talk(0)
    path = shoot(
        tmp_path / "a.mkv", [speech], stamp=lambda first: first + 240 + rng.uniform(-240, 240)
    )
    sound = read_soundtrack(path)
    lag = signal.correlate(sound.samples, speech).argmax() - len(speech) + 1
    assert lag == pytest.approx(240, abs=48)
    np.testing.assert_allclose(sound.samples[lag:], speech, atol=1e-4)


def test_a_short_loss_of_sound_does_not_shift_the_rest(tmp_path):
    path = shoot(tmp_path / "a.mkv", [clicks(0.5, 2)], stamp=lambda n: n + 384 * (n > RATE))
    sound = read_soundtrack(path)
    assert (peak_near(sound, 0.5), peak_near(sound, 2)) == pytest.approx((0.5, 2.008), abs=0.001)


HISS = np.random.default_rng(9).normal(0, 0.003, 4 * RATE)
TIMECODE = 0.8 * np.sign(np.sin(np.arange(4 * RATE) / 5))


@pytest.mark.parametrize(
    ("tracks", "found"),
    [
        ([[0 * HISS, 0 * HISS], [talk(0)]], (2, 1)),
        ([[HISS], [HISS, talk(0)], [TIMECODE]], (2, 2)),
        ([[TIMECODE, talk(0)]], (1, 2)),
        ([[0.5 * talk(0), -talk(0)], [2 * talk(0)]], (1, 2)),
        ([[0.001 * talk(1), talk(0)]], (1, 2)),
        ([[talk(0) + 5 * HISS], [0.5 * talk(0)]], (2, 1)),
    ],
)
@pytest.mark.parametrize("is_long", [False, True])
def test_the_voice_is_found_on_any_track(tmp_path, monkeypatch, tracks, found, is_long):
    if is_long:
        monkeypatch.setattr("eigenlips.corpus.media.tracks._MOST_HELD", 0)
    sound = read_soundtrack(shoot(tmp_path / "a.mkv", *tracks))
    assert (sound.track, sound.channel, sound.rate) == (*found, RATE)
    np.testing.assert_allclose(sound.samples, tracks[found[0] - 1][found[1] - 1], atol=1e-4)


@pytest.mark.parametrize("tracks", [[[talk(0)], [talk(1)]], [[talk(0), 0.5 * talk(1)]]])
def test_two_voices_are_not_chosen_between(tmp_path, tracks):
    path = shoot(tmp_path / "a.mkv", *tracks)
    with pytest.raises(InputError, match="track 1, channel 1, and another on track"):
        read_sound(path)
    chosen = read_soundtrack(path, track=1, channel=1)
    np.testing.assert_allclose(chosen.samples, talk(0), atol=1e-4)


def test_labels_follow_the_track_that_has_the_voice(data, need):
    video = data.parent / "cases/labels/voice-on-track-2/take.mkv"
    need(video.is_file(), "the cases beside the test data")
    assert read_soundtrack(video).track == 2
    assert audio.picture_clock(video)(1) == pytest.approx(1 - 0.127, abs=0.001)


def test_a_recording_without_sound_says_so(tmp_path):
    for recording in (shoot(tmp_path / "a.mkv"), tmp_path):
        with pytest.raises(NoSoundError, match="has no soundtrack"):
            read_soundtrack(recording)


@pytest.mark.parametrize(
    ("track", "lag", "fault"),
    [
        (talk(0), 0, None),
        (talk(0) / 100, 0, None),
        (0 * HISS, 0, "has no sound for the words from 0.50 to 3.00 s"),
        (HISS, 0, "has no sound"),
        (talk(0), 0.7, "has no sound for all of the words"),
        (talk(0)[: 2 * RATE], 0, "has no sound for all of the words"),
    ],
)
def test_words_without_sound_are_named(tmp_path, track, lag, fault):
    found = read_soundtrack(shoot(tmp_path / "a.mkv", [track], lag=lag)).fault(0.5, 3)
    assert found is None if fault is None else f"a.mkv {fault}" in found


@pytest.mark.parametrize("codec", ["pcm_s16le", "aac"])
@pytest.mark.parametrize("turned_down", [1, 0.3])
def test_clipped_speech_is_named(data, tmp_path, codec, turned_down):
    speech = read_soundtrack(data / "grid/s1-original/bbaf2n.mpg", rate=RATE).samples
    track = [turned_down * np.clip(3 * speech, -1, 1)]
    sound = read_soundtrack(shoot(tmp_path / "a.mkv", track, codecs=("ffv1", codec)))
    assert "a.mkv has clipped sound from 0.90 to 2.10 s" in sound.fault(0.9, 2.1)


def test_grid_is_not_clipped_though_it_reaches_full_scale(data):
    overshooting = [data / f"grid/s1/{name}.mp4" for name in ("bras9a", "bbaf3s", "sgwp8n")]
    for video in [*overshooting, *data.glob("grid/*/*.mpg")]:
        assert read_soundtrack(video).fault(0.5, 2.5) is None


@pytest.mark.parametrize("pitch", [100, 125, 440, 1000])
def test_a_steady_tone_is_clipped_only_if_it_is(pitch):
    tone = np.sin(2 * np.pi * pitch * np.arange(RATE) / RATE)
    assert not is_clipped(tone) and is_clipped(np.clip(2 * tone, -1, 1))


@pytest.mark.parametrize("codecs", [("libx264", "aac"), ("libx264", "pcm_s16le")])
def test_labels_are_placed_without_decoding_the_sound(tmp_path, monkeypatch, codecs):
    path = shoot(tmp_path / "a.mov", [talk(0)], codecs=codecs)
    decoded, decode = [], sound_clock.decode_packet
    monkeypatch.setattr(sound_clock, "decode_packet", lambda p: decoded.append(p) or decode(p))
    (tmp_path / "a.txt").write_text("1.5\t1.9\ttwo\n")
    assert find_words(path)[0].start == pytest.approx(1.5)
    assert len(decoded) <= 3


@pytest.mark.parametrize("lag", [-0.4, 0.6])
@pytest.mark.parametrize(
    ("name", "text", "clock"),
    [
        ("a.csv", "Begin,End,Label,Type,Speaker\n1,1.3,two,words,anna", "sound"),
        ("a.json", '{"words": [{"word": "two", "start": 1, "end": 1.3}]}', "sound"),
        ("a.txt", "words\t\t00:00:01.000\t00:00:01.300\ttwo", "player"),
        ("a.txt", '"#file:///a.wav -- offset: 0"\nw\t00:00:01.000\t00:00:01.300\ttwo', "sound"),
    ],
)
def test_each_programs_labels_are_moved_from_its_own_clock(tmp_path, name, text, clock, lag):
    path = shoot(tmp_path / "a.mkv", [clicks(1)], lag=lag)
    (tmp_path / name).write_text(text)
    expected = 1 + (lag if clock == "sound" else min(0, lag))
    assert find_words(path)[0].start == pytest.approx(expected)


def test_the_sound_of_files_joined_end_to_end_keeps_to_the_picture(tmp_path):
    codecs = "libx264", "ac3"
    parts = [
        shoot(tmp_path / f"{n}.ts", [clicks(1 - lag, seconds=1.8)], lag=lag, codecs=codecs)
        for n, lag in enumerate([0.1, -0.1])
    ]
    path = tmp_path / "both.mts"
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    frames, fps = read_video(path)
    flashes = np.flatnonzero(frames.mean(axis=(1, 2, 3)) > 128) / fps
    sound = read_soundtrack(path)
    assert flashes.tolist() == [1, 3]
    assert [peak_near(sound, flash) for flash in flashes] == pytest.approx(flashes, abs=0.001)
