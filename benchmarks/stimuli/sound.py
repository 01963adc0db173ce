"""A sweep of GRID's digit triples in noise: how exact its files are, and how fast they are mixed.

Each file's sound is aligned with its recordings' by correlation within 250 ms, at the highest SNR.
Regression then splits it into speech and noise. The script cuts, scales and adds arrays that
are in memory, with noise from a filter, and leaves the SNR of each stretch to chance. Times are CPU
time on one core.
"""

import json
import time
from functools import cache

import numpy as np
from common import one_core, print_table, race
from grid import grid_study
from scipy import signal

from eigenlips.conditions import Condition
from eigenlips.corpus import read_soundtrack
from eigenlips.stimuli import read_manifest, read_stimulus
from eigenlips.study import load_clips, load_renderer, run_step
from eigenlips.study.steps.stimuli import render_study

SNRS = [-20, -16, -12, -8, -4, 0, 4]
SWEEP = [
    {"picture": "pca", "channels": [1, 2, 5, 10, 15, 25], "snr": SNRS},
    {"picture": "none", "snr": SNRS, "noise": "babble"},
]

soundtrack = cache(read_soundtrack)


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


def words_of(row, clips):
    """Yield each excerpt's recorded samples, its word among them, and where the picture has it."""
    columns = (row.recordings, row.source_frames, row.word_frames)
    for name, cut, shown in zip(*map(json.loads, columns), strict=True):
        clip = clips[name]
        word = next(w for w in clip.words if clip.span(w.start, w.end) == slice(*cut))
        track, begins = soundtrack(clip.source), cut[0] / clip.fps
        own = slice(*(round((time - begins) * track.rate) for time in (word.start, word.end)))
        yield track.excerpt(begins, cut[1] / clip.fps), own, round(shown[0] / row.fps * track.rate)


def errors(sound, rate, words, snr):
    """Return the SNR's errors against the noise under the words and throughout, and the lag."""
    noise, speech, under, lags = sound.astype(float), [], [], []
    steady = np.ones(len(sound), bool)  # all but the ramps, and the speech's fades
    steady[: rate // 50] = steady[-rate // 50 :] = False
    for excerpt, own, start in words:
        for cut in (start, start + len(excerpt)):
            steady[cut - rate // 200 : cut + rate // 200] = False
        said, heard = excerpt[own], noise[start : start + len(excerpt)]
        gain = said @ heard[own] / (said @ said)
        heard -= gain * excerpt
        speech.append(gain * said)
        under.append(heard[own])
        if snr == max(SNRS):
            reach = rate // 4
            near = sound[start + own.start - reach : start + own.stop + reach]
            lags.append(signal.correlate(np.diff(near), np.diff(said), "valid").argmax() - reach)
    level = decibels(np.concatenate(speech))
    return (
        abs(level - decibels(np.concatenate(under)) - snr),
        abs(level - decibels(noise[steady]) - snr),
        1000 * max(map(abs, lags), default=0) / rate,
        float(np.abs(sound).max()),
    )


def plain_mix(words, n_samples, snr, shape, rng):
    speech = np.zeros(n_samples)
    for excerpt, _, start in words:
        speech[start : start + len(excerpt)] = excerpt * signal.windows.tukey(len(excerpt), 0.03)
    noise = signal.oaconvolve(rng.normal(size=n_samples), shape, "same")
    gain = snr - decibels(np.concatenate([excerpt[own] for excerpt, own, _ in words]))
    mixture = speech * 10 ** (gain / 20) + noise / noise.std()
    return 0.02 * mixture * signal.windows.tukey(n_samples, 0.015)


def main():
    study = grid_study().variant(stimuli={"conditions": [], "cross": SWEEP, "assignment": "same"})
    run_step(study, "stimuli")
    began = time.process_time()
    render_study(study)
    seconds = time.process_time() - began
    manifest, mixer = read_manifest(study.manifest), load_renderer(study).mixer
    clips = {clip.name: clip for clip in load_clips(study)}
    megabytes = sum(path.stat().st_size for path in study.stimuli.iterdir()) / 1e6
    print(f"{len(manifest)} files, {megabytes:.0f} MB, rendered in {seconds:.1f} s.")

    spectrum = mixer.noises["speech-shaped"].spectrum
    shape = signal.firwin2(len(spectrum), np.linspace(0, 1, len(spectrum)), spectrum)
    rng, found, plain_jobs, our_jobs = np.random.default_rng(0), {}, [], []
    for row in manifest.itertuples():
        condition, words = Condition.parse(row.condition), list(words_of(row, clips))
        sound = read_stimulus(study.stimuli / row.stim_file).sound
        sounds = {f"eigenlips, {condition.noise}": sound}
        if condition.noise != "babble":
            plain_jobs.append((words, len(sound), condition.snr, shape, rng))
            sounds["The script, speech-shaped"] = plain_mix(*plain_jobs[-1])
            cuts = zip(
                *map(json.loads, (row.recordings, row.source_frames, row.word_frames)), strict=True
            )
            placed = [(clips[name], slice(*cut), shown[0] / row.fps) for name, cut, shown in cuts]
            our_jobs.append((placed, row.frames / row.fps, condition))
        for name, sound in sounds.items():
            found.setdefault(name, []).append(errors(sound, mixer.rate, words, condition.snr))
    header = ["Worst file", "Files", "SNR under the words, dB", "Throughout, dB", "Lag, ms", "Peak"]
    rows = ([name, len(found[name]), *np.max(found[name], axis=0)] for name in sorted(found))
    print_table(header, rows)

    noise = mixer.noises["speech-shaped"]
    theirs, ours, least = race(
        lambda: [plain_mix(*job) for job in plain_jobs[:100]],
        lambda: [mixer.mix(*job) for job in our_jobs[:100]],
        lambda: [noise.draw(n_samples, rng) for _, n_samples, *_ in plain_jobs[:100]],
    )
    header = ["Mixing a triple", "Script, ms", "eigenlips, ms", "Times as fast"]
    row = ["Speech-shaped, 16 kHz", 10 * theirs, 10 * ours, theirs / ours, ours / least]
    print_table([*header, "Ours over drawing the noise"], [row])


if __name__ == "__main__":
    with one_core():
        main()
