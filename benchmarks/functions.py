"""The Python functions that take files, arrays and tables, each in a process of its own.

Cold is the first call, with the imports that it needs. Warm is the best of five more. The peer is
the bare PyAV or pandas that reads the same file, and checks nothing. Times are CPU time on one
core. The coder's functions are in `coder.py`, and those behind commands in `commands.py`.
"""

import multiprocessing
import os

import numpy as np
from common import DATA, print_table, race, seconds
from grid import FOLDER, grid_study

import eigenlips

VIDEO = DATA / "grid" / "s1" / "lgiz4p.mp4"
TABLE = DATA / "statistics" / "simulated-trials.csv"


# Peers import their libraries themselves, so that ours are still to be loaded when cold.


def pyav_frames(path, layout):
    import av

    converter = av.video.reformatter.VideoReformatter()
    with av.open(path) as container:
        container.streams.video[0].thread_count = 1
        frames = container.decode(video=0)
        return np.stack(
            [converter.reformat(f, format=layout, threads=1).to_ndarray() for f in frames]
        )


def pyav_sound(path):
    import av

    resampler = av.AudioResampler("flt", "mono", 16_000)
    with av.open(path) as container:
        frames = [*container.decode(audio=0), None]
        return np.hstack([part.to_ndarray() for f in frames for part in resampler.resample(f)])


def pandas_table(path):
    import pandas as pd

    return pd.read_csv(path)


# Each case prepares its input, and returns our call and its peer's, if it has one.


def read_video(study):
    return lambda: eigenlips.corpus.read_video(VIDEO), lambda: pyav_frames(VIDEO, "rgb24")


def read_sound(study):
    return lambda: eigenlips.corpus.read_sound(VIDEO), lambda: pyav_sound(VIDEO)


def locate_mouth(study):
    frames, _ = eigenlips.corpus.read_video(VIDEO)
    return lambda: eigenlips.corpus.locate_mouth(frames[30]), None


def find_words(study):
    return lambda: eigenlips.corpus.find_words(VIDEO), None


def find_recordings(study):
    return lambda: eigenlips.corpus.find_recordings(VIDEO.parent), None


def load_clips(study):
    return lambda: eigenlips.study.load_clips(study), None


def find_utterances(study):
    clips = eigenlips.study.load_clips(study)
    return lambda: eigenlips.corpus.find_utterances(clips), None


def read_manifest(study):
    path = study.manifest
    return lambda: eigenlips.stimuli.read_manifest(path), lambda: pandas_table(path)


def read_stimulus(study):
    path = min(study.stimuli.glob("*.mkv"))
    return lambda: eigenlips.stimuli.read_stimulus(path), lambda: pyav_frames(path, "gray")


def render(study):
    utterances = eigenlips.corpus.find_utterances(eigenlips.study.load_clips(study))
    tokens = utterances[0].tokens()[:3]
    renderer = eigenlips.study.load_renderer(study)
    return lambda: renderer.render(tokens, "pca15-test"), None


def trial_order(study):
    manifest = eigenlips.stimuli.read_manifest(study.manifest)
    sitting = study.settings.sitting
    return lambda: eigenlips.experiments.trial_order(manifest, sitting, seed=1, subject="01"), None


def fit_and_predict_hmms(study):
    rng = np.random.default_rng(0)
    words = list("0123456789") * 18
    tokens = [rng.normal(int(word) / 5, 1, (14, 20)) for word in words]
    return lambda: eigenlips.recognition.HMMClassifier().fit(tokens, words).predict(tokens), None


def estimate_directly(study):
    x = np.random.default_rng(0).normal(size=(5000, 10))
    y = np.tanh(x[:, :6])
    return lambda: eigenlips.recognition.DirectEstimator(2).fit(x, y).predict(x), None


def read_trials(study):
    return lambda: eigenlips.analysis.read_trials(TABLE), lambda: pandas_table(TABLE)


def score_trials(study):
    trials = eigenlips.analysis.read_trials(TABLE)
    return lambda: eigenlips.analysis.score_trials(trials), None


def contrast(study):
    trials = eigenlips.analysis.read_trials(TABLE)
    return lambda: eigenlips.analysis.contrast(trials, "pca15-train", "pca5-train"), None


def analyze(study):
    trials = eigenlips.analysis.read_trials(TABLE)
    return lambda: eigenlips.analysis.analyze(trials), None


CASES = {
    "corpus.read_video": read_video,
    "corpus.read_sound": read_sound,
    "corpus.locate_mouth": locate_mouth,
    "corpus.find_words": find_words,
    "corpus.find_recordings": find_recordings,
    "study.load_clips": load_clips,
    "corpus.find_utterances": find_utterances,
    "stimuli.read_manifest": read_manifest,
    "stimuli.read_stimulus": read_stimulus,
    "Renderer.render": render,
    "experiments.trial_order": trial_order,
    "recognition.HMMClassifier": fit_and_predict_hmms,
    "recognition.DirectEstimator": estimate_directly,
    "analysis.read_trials": read_trials,
    "analysis.score_trials": score_trials,
    "analysis.contrast": contrast,
    "analysis.analyze": analyze,
}


def measure(name):
    with eigenlips.parallel.workers(1):
        ours, peer = CASES[name](eigenlips.study.Study(FOLDER))
        cold = seconds(ours, repeats=1, cpu=True)
        if peer is None:
            [warm] = race(ours)
            return f"`{name}`", 1000 * cold, 1000 * warm, ""
        warm, theirs = race(ours, peer)
        return f"`{name}`", 1000 * cold, 1000 * warm, theirs / warm


if __name__ == "__main__":
    grid_study()
    os.environ["OMP_NUM_THREADS"] = "1"  # for the new processes' linear algebra
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        header = ["Function", "Cold, ms", "Warm, ms", "Times as fast as its peer"]
        print_table(header, pool.imap(measure, CASES))
