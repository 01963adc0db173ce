"""Finished files, measured against their recordings with nothing but PyAV and SciPy.

Each frame of a recording has a dot whose place tells the frame's number. A stimulus's sound is
aligned with the recording's by correlation, and split into speech and noise by regression.
"""

import json
import shutil
import wave
from fractions import Fraction
from functools import cache
from types import SimpleNamespace

import av
import numpy as np
import pandas as pd
import pytest
from scipy import signal

import eigenlips
from eigenlips.errors import InputError
from eigenlips.stimuli.sound import speech as speech_module

NTSC = Fraction(30000, 1001)
WORDS = ("one", "two", "three")
WIDTH, HEIGHT, DOT = 96, 72, 6

pytestmark = pytest.mark.usefixtures("no_figures")


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


def places(number):
    """Each recording's dot takes its own path, or they would count as copies of one take."""
    return np.random.default_rng(number).permutation(WIDTH * HEIGHT // DOT**2)


def film(folder, number, fps=25, rate=16_000, late=0.0, fault=None):
    """Record three words, the second 6 dB softer. The sound starts `late` seconds in."""
    rng = np.random.default_rng(number)
    edges = 0.4 + np.cumsum(rng.uniform(0.25, 0.35, 4)) - 0.2
    edges[1] = round(edges[1] * fps) / fps  # a cut with no room for a fade
    edges = edges.astype(float)
    seconds = edges[-1] + 0.35
    clock = late + np.arange(round((seconds - late) * rate)) / rate
    loudness = np.array([0.003, 1, 0.5, 1, 0.003])[np.searchsorted(edges, clock)]
    voice = signal.lfilter([1], [1, -0.9], rng.normal(size=len(clock))) * loudness
    sound = voice / 12 * 10 ** (-rng.uniform(3, 15) / 20)
    if fault == "clipped":
        sound = (np.sin(2 * np.pi * 120 * clock) * 3 * loudness).clip(-0.9, 0.9)
    elif fault == "silent":
        sound *= 0
    elif fault == "hum":
        sound += 2 * sound.std() * np.sin(2 * np.pi * 50 * clock)

    folder.mkdir(exist_ok=True)
    path = folder / f"take{number:02}.mkv"
    with av.open(str(path), "w") as container:
        video = container.add_stream("ffv1", Fraction(fps), width=WIDTH, height=HEIGHT)
        if fault != "no track":
            audio = container.add_stream("pcm_f32le", rate, layout="mono")
        stripes = 20 + 150 * (np.arange(HEIGHT)[:, None] // DOT % 2)
        texture = (stripes + rng.integers(0, 20, (HEIGHT, WIDTH))).astype(np.uint8)
        for frame_number in range(round(seconds * fps)):
            image = texture.copy()
            row, column = divmod(places(number)[frame_number], WIDTH // DOT)
            image[DOT * row :, DOT * column :][:DOT, :DOT] = 255
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "gray")))
        container.mux(video.encode())
        if fault != "no track":
            frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "flt", "mono")
            frame.rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(late * rate)
            container.mux(audio.encode(frame) + audio.encode())
    words = {"start": edges[:-1], "end": edges[1:], "word": np.roll(WORDS, number)}
    pd.DataFrame(words).to_csv(path.with_suffix(".csv"), index=False)


def make_study(root, cross, *, n_recordings=6, films=None, **stimuli):
    for number in range(n_recordings):
        film(root / "films", number, **(films(number) if films else {}))
    study = eigenlips.study.init(
        root / "study",
        root / "films",
        vocabulary={"words": WORDS},
        mouth={"window": (0, 0, WIDTH, HEIGHT)},
        coder={"channels": 2, "contrast": "none", "resolution": (WIDTH // DOT, HEIGHT // DOT)},
        stimuli={
            "conditions": [],
            "cross": cross,
            "items_per_condition": 3,
            "assignment": "same",
            "practice_items": 1,
        }
        | stimuli,
    )
    eigenlips.study.accept_recordings(study, ["*"])  # although they show no mouth
    return study


def build(study):
    summary = eigenlips.study.run_step(study, "stimuli")
    return pd.read_csv(study.manifest), summary


def decode(path):
    """Return a file's pictures, and its sound from the time of the first of them."""
    with av.open(str(path)) as container:
        frames = list(container.decode())
        fps = float(container.streams.video[0].guessed_rate)
    pictures = [f.to_ndarray(format="gray") for f in frames if isinstance(f, av.VideoFrame)]
    blocks = [f for f in frames if isinstance(f, av.AudioFrame)]
    if not blocks:
        return SimpleNamespace(pictures=np.array(pictures), fps=fps, sound=None)
    sound = np.concatenate([block.to_ndarray()[0] for block in blocks]).astype(float)
    sound /= 2**31 if blocks[0].format.name == "s32" else 1
    rate = blocks[0].rate
    sound = np.append(np.zeros(round(blocks[0].time * rate)), sound)
    return SimpleNamespace(pictures=np.array(pictures), fps=fps, sound=sound, rate=rate)


decode_recording = cache(decode)


def measure(study, row):
    """Split a stimulus's sound into its recordings' and the rest."""
    file = decode(study.stimuli / row.stim_file)
    rate, noise = file.rate, file.sound.copy()
    found = SimpleNamespace(file=file, noise=noise, speech=[], under=[], excerpts=[], spans=[])
    cuts = zip(json.loads(row.recordings), json.loads(row.source_frames), strict=True)
    for name, (first, stop) in cuts:
        source = decode_recording(study.recordings / f"{name}.mkv")
        voice = signal.resample_poly(source.sound, rate, source.rate)
        labels = pd.read_csv(study.recordings / f"{name}.csv")
        begins, ends = first / source.fps, stop / source.fps
        words = labels[(labels.start > begins - 1e-6) & (labels.end < ends + 1e-6)]
        start, end = round(words.start.min() * rate), round(words.end.max() * rate)
        said = voice[start:end]
        # Differences whiten both, so that the peak stands out of the noise.
        place = signal.correlate(np.diff(file.sound), np.diff(said), "valid").argmax()
        heard = slice(place, place + len(said))
        gain = said @ file.sound[heard] / (said @ said)
        shift = place - start
        cut = slice(round(begins * rate), min(round(ends * rate), len(voice)))
        noise[cut.start + shift : cut.stop + shift] -= gain * voice[cut]
        found.speech.append(gain * said)
        found.under.append(heard)
        found.spans.append(slice(cut.start + shift, cut.stop + shift))
        whole = voice[round(labels.start.min() * rate) : round(labels.end.max() * rate)]
        level, frame_at = decibels(gain * whole), places(int(name[-2:])).argsort()
        found.excerpts.append(
            SimpleNamespace(shift=shift / rate, fps=source.fps, level=level, frame_at=frame_at)
        )
    found.speech_level = decibels(np.concatenate(found.speech))
    found.noise_level = decibels(np.concatenate([noise[under] for under in found.under]))
    return found


def check_synchrony(found, row, offset):
    """Each frame of each word shows the instant of the recording that is heard with it."""
    file = found.file
    dots = file.pictures.reshape(len(file.pictures), -1).argmax(axis=1)
    excerpts = found.excerpts * (3 // len(found.excerpts))
    for excerpt, (first, stop) in zip(excerpts, json.loads(row.word_frames), strict=False):
        middles = (np.arange(first, stop) + 0.5) / file.fps
        heard = middles - excerpt.shift + offset / 1000
        seen = (excerpt.frame_at[dots[first:stop]] + 0.5) / excerpt.fps
        leeway = 0 if file.fps == excerpt.fps else 0.5 / excerpt.fps
        assert np.abs(heard - seen).max() <= leeway + 0.001


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, without_figures):
    root = tmp_path_factory.mktemp("sweep")
    (root / "study").mkdir()
    write_wav(root / "study" / "hum.wav", hum(0), 22_050)
    cross = [
        {"snr": [-10, 0, 20, np.inf], "noise": ["speech-shaped", "babble", "hum.wav"]},
        {"picture": "none", "snr": [-60, 0]},
        {"picture": "original"},
    ]
    study = make_study(root, cross, n_recordings=16, items="spliced")
    with without_figures():
        return study, build(study)[0]


def hum(seed, seconds=5):
    noise = np.random.default_rng(seed).normal(size=round(seconds * 22_050))
    return signal.sosfilt(signal.butter(8, [1000, 2000], "band", fs=22_050, output="sos"), noise)


def write_wav(path, samples, rate):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 8000).astype(np.int16).tobytes())


@pytest.mark.parametrize(
    ("items", "fps", "rate", "late"),
    [
        ("utterances", 25, 16_000, 0),
        ("spliced", NTSC, 44_100, 0.137),
        ("utterances", 50, 48_000, 0.3),
        ("words", Fraction(24000, 1001), 22_050, 0.05),
    ],
)
def test_the_snr_is_right_to_a_tenth_of_a_decibel_and_the_synchrony_to_a_millisecond(
    tmp_path, items, fps, rate, late
):
    cross = [{"snr": -8, "offset": [0, -240, 33]}, {"snr": 5, "fps": [12.5, 60]}]
    films = {"fps": fps, "rate": rate, "late": late}
    study = make_study(tmp_path, cross, n_recordings=4, films=lambda _: films, items=items)
    for row in build(study)[0].itertuples():
        found = measure(study, row)
        assert found.file.rate == rate
        assert found.speech_level - found.noise_level == pytest.approx(row.snr, abs=0.05)
        check_synchrony(found, row, row.offset)


def test_recordings_of_several_rates_are_brought_to_the_highest(tmp_path):
    kinds = [{"fps": 25, "rate": 48_000}, {"fps": NTSC, "rate": 44_100, "late": 0.1}]
    study = make_study(
        tmp_path, [{"snr": 0}], films=lambda n: kinds[n % 2], items="spliced", fps=60
    )
    for row in build(study)[0].itertuples():
        found = measure(study, row)
        assert found.file.rate == 48_000
        assert found.speech_level - found.noise_level == pytest.approx(0, abs=0.1)
        check_synchrony(found, row, 0)


def test_the_noise_keeps_its_level_and_utterances_are_levelled_but_not_words(sweep):
    study, manifest = sweep
    differences = []
    for row in manifest[manifest.snr.between(-10, 20)].itertuples():
        if row.noise == "hum.wav" and row.snr < 0:
            continue  # regression on the speech alone cannot part the two so exactly
        found = measure(study, row)
        assert found.noise_level == pytest.approx(-50, abs=0.05)
        assert decibels(found.noise[400:-400]) == pytest.approx(-50, abs=0.1) or row.snr == 20
        assert found.speech_level == pytest.approx(row.snr - 50, abs=0.05)
        assert (
            np.ptp([excerpt.level for excerpt in found.excerpts]) < 0.05 or row.noise == "hum.wav"
        )
        differences.append(np.ptp([decibels(word) for word in found.speech]))
    assert max(differences) > 5


def test_noise_surrounds_the_speech_with_ramps_and_no_stretch_comes_twice(sweep):
    study, manifest = sweep
    openings = []
    for row in manifest[manifest.snr.between(-10, 20)].itertuples():
        found = measure(study, row)
        sound, half = found.file.sound, found.file.rate // 2
        assert found.spans[0].start >= half and found.spans[-1].stop <= len(sound) - half
        for end in (sound, sound[::-1]):
            assert decibels(end[:16]) < -85 and decibels(end[400:half]) == pytest.approx(-50, abs=3)
        openings.append(sound[:half])
    assert np.abs(np.corrcoef(openings) - np.eye(len(openings))).max() < 0.3


def test_in_quiet_the_speech_is_untouched_and_the_holds_are_silent_with_no_click(sweep):
    study, manifest = sweep
    assert np.isinf(manifest.snr).any()
    for row in manifest[np.isinf(manifest.snr)].itertuples():
        found = measure(study, row)
        assert found.speech_level == pytest.approx(-30, abs=0.01)
        assert found.noise_level < -130
        sound, held = found.file.sound, np.ones(len(found.file.sound), bool)
        for span in found.spans:
            held[span.start - 81 : span.stop + 81] = False
        assert not sound[held].any()
        edges = np.flatnonzero(np.diff(np.convolve(sound != 0, np.ones(9), "same") > 0))
        assert len(edges) == 6
        assert max(np.abs(sound[edge - 8 : edge + 9]).max() for edge in edges) < 0.002


def test_nothing_clips_at_either_end_of_the_range(tmp_path):
    cross = [{"snr": [-60, 60, np.inf], "noise": ["speech-shaped", "babble"]}]
    study = make_study(tmp_path, cross, n_recordings=16)
    for row in build(study)[0].itertuples():
        assert 0 < np.abs(decode(study.stimuli / row.stim_file).sound).max() < 0.5
        if row.snr == 60:
            found = measure(study, row)
            assert found.speech_level - found.noise_level == pytest.approx(60, abs=0.1)


def test_an_item_has_the_same_frames_with_any_sound_or_none(sweep):
    study, manifest = sweep
    for _, rows in manifest.groupby("item"):
        files = {row.condition: decode(study.stimuli / row.stim_file) for row in rows.itertuples()}
        assert files["original"].sound is None
        for name, file in files.items():
            assert file.pictures.shape == files["original"].pictures.shape
            if name.startswith("none"):
                assert np.ptp(file.pictures) == 0 and file.sound.any()
            else:
                assert np.array_equal(file.pictures, files["original"].pictures)


def test_each_noise_has_the_spectrum_that_it_should(sweep):
    study, manifest = sweep

    def spectrum(noise):
        rows = manifest[(manifest.noise == noise) & (manifest.snr == -10)].itertuples()
        samples = np.concatenate([measure(study, row).noise for row in rows])
        return signal.welch(samples / samples.std(), 16_000, nperseg=64, detrend=False)

    voices = np.concatenate([decode(path).sound for path in study.recordings.glob("*.mkv")])
    _, speech = signal.welch(voices / voices.std(), 16_000, nperseg=64, detrend=False)
    for noise in ("speech-shaped", "babble"):
        assert np.abs(10 * np.log10(spectrum(noise)[1] / speech)).max() < 1
    hertz, power = spectrum("hum.wav")
    assert power[(hertz >= 750) & (hertz <= 2250)].sum() > 0.99 * power.sum()


def test_a_noise_file_is_only_scaled_so_the_speech_outside_its_band_is_exact(sweep):
    study, manifest = sweep
    low_pass = signal.butter(8, 500, fs=16_000, output="sos")
    for item, rows in manifest.groupby("item"):
        rows = rows.set_index("condition")
        quiet, noisy = (
            signal.sosfilt(low_pass, decode(study.stimuli / rows.stim_file[name]).sound)
            for name in ("original-quiet", "original-snr-10-in-hum.wav")
        )
        assert decibels(noisy - quiet * 10 ** (-30 / 20)) < decibels(noisy) - 40, item


def test_babble_is_made_of_several_utterances_that_are_in_no_item(sweep):
    study, manifest = sweep
    tables = pd.concat([manifest, pd.read_csv(study.practice)])
    in_items = {name for names in tables.recordings for name in json.loads(names)}
    row = next(manifest[(manifest.noise == "babble") & (manifest.snr == -10)].itertuples())
    noise = np.diff(measure(study, row).noise)
    heard = set()
    for path in study.recordings.glob("*.mkv"):
        likeness = np.abs(signal.correlate(noise, np.diff(decode(path).sound), "same"))
        if likeness.max() > 10 * likeness.std():
            heard.add(path.stem)
    assert len(heard) >= 4 and not heard & in_items


def test_recordings_without_usable_sound_are_named_and_left_out(tmp_path):
    faults = {1: "no track", 2: "silent", 3: "clipped", 4: "hum"}
    study = make_study(
        tmp_path,
        [{"snr": 0}],
        n_recordings=10,
        films=lambda n: {"fault": faults.get(n)},
        items_per_condition=5,
    )
    manifest, summary = build(study)
    for told in ("take01.mkv has no soundtrack", "take02.mkv has no sound", "take03.mkv has clip"):
        assert told in summary
    assert "take04.mkv has more hum" in summary
    names = ["take01", "take02", "take03", "take04"]
    assert pd.read_csv(study.stimuli / "left-out.csv").utterance.tolist() == names
    assert len(manifest) == 5 and not set(names) & set(manifest.item)

    film(study.recordings, 4)  # the same pictures, with good sound
    build(study)
    assert pd.read_csv(study.stimuli / "left-out.csv").utterance.tolist() == names[:3]


def test_a_silent_study_decodes_no_sound_and_leaves_nothing_out(tmp_path, monkeypatch):
    monkeypatch.setattr(speech_module, "read_soundtrack", lambda *_, **__: pytest.fail("decoded"))
    study = make_study(
        tmp_path,
        [{"picture": "original"}],
        films=lambda _: {"fault": "no track"},
        items_per_condition=5,
    )
    manifest, summary = build(study)
    assert len(manifest) == 5 and "sound" not in summary
    assert not (study.root / "derivatives" / "sound").exists()


def test_a_study_that_cannot_have_its_sound_says_why(tmp_path):
    (tmp_path / "mute").mkdir()
    study = make_study(tmp_path / "mute", [{"snr": 0}], films=lambda _: {"fault": "no track"})
    with pytest.raises(InputError, match=r"no recording has any(.|\n)*take00.mkv"):
        build(study)
    study = make_study(tmp_path, [{"snr": 0, "noise": "babble"}], items_per_condition=4)
    with pytest.raises(InputError, match="only 1 are left over"):
        build(study)


def test_a_changed_noise_makes_the_stimuli_stale_and_a_bad_one_is_named(sweep, tmp_path, cli):
    # The copy's files have new times, which its stamps then take.
    shutil.copytree(sweep[0].root.parent, tmp_path / "copy", copy_function=shutil.copy)
    study, before = eigenlips.study.Study(tmp_path / "copy" / "study"), sweep[1]
    noise = study.root / "hum.wav"
    assert "Up to date" in build(study)[1]
    write_wav(noise, hum(1), 22_050)
    assert "hum.wav has changed" in cli("status", study.root)
    shutil.rmtree(study.root / "derivatives" / "sound")
    with eigenlips.parallel.workers(1):
        after, _ = build(study)
    assert set(after.noise[~after.sha256.isin(before.sha256)]) == {"hum.wav"}

    for spoil, message in [
        (lambda: write_wav(noise, hum(1, seconds=0.2), 22_050), "lasts 0.20 s"),
        (lambda: write_wav(noise, 0 * hum(1), 22_050), "is silent"),
        (lambda: noise.write_text("not sound"), "cannot be read as sound"),
        (noise.unlink, "there is no file"),
    ]:
        spoil()
        printed = cli("stimuli", study.root, status=2)
        assert message in printed and "hum.wav" in printed


def test_new_sound_under_the_same_picture_makes_the_stimuli_again(tmp_path):
    study = make_study(tmp_path, [{"picture": "none", "snr": -6}], items_per_condition=1)
    assert "take00" not in build(study)[1]
    clips = study.clip_index.read_bytes()
    film(study.recordings, 0, fault="silent")
    eigenlips.study.accept_recordings(study, ["take00"])
    assert "take00" in build(study)[1]  # which is now left out for its sound
    assert study.clip_index.read_bytes() == clips


def test_an_export_has_the_sound_in_step(tmp_path, cli):
    films = {"fps": NTSC, "rate": 50_000}  # AAC has no such rate
    study = make_study(
        tmp_path, [{"picture": ["original", "none"], "snr": -6}], films=lambda _: films
    )
    cli("export", study.root, "--width", 32, "-o", tmp_path / "out")
    for row in pd.read_csv(tmp_path / "out" / "conditions.csv").itertuples():
        copy, lab = decode(tmp_path / "out" / row.movie_file), decode(study.stimuli / row.stim_file)
        meant = signal.resample_poly(lab.sound, copy.rate, lab.rate)
        assert len(copy.pictures) == len(lab.pictures)
        assert decibels(copy.sound[: len(meant)] - meant) < decibels(meant) - 15
