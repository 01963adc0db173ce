"""The Python functions that take arrays, files and tables, each in a process of its own.

Cold is the first call, with its imports. Warm is the best of three more. Where one call of another
library does the same job, it is the baseline. The functions behind commands are in `commands.py`.
"""

import multiprocessing
import time
import tracemalloc
from functools import partial

from common import DATA, print_table, seconds
from grid import grid_study

SETUP = """
import numpy as np
import eigenlips
from eigenlips import analysis, coding, corpus, experiments, recognition, stimuli
"""
CLIPS = "clips = eigenlips.study.load_clips(study)\n"
FRAMES = CLIPS + "big = np.concatenate([clip.frames for clip in clips[:200]])\n"
IMAGES = FRAMES + "images = big.reshape(-1, 24, 3, 32, 3)[:, :, 1, :, 1].copy()\n"
CODER = IMAGES + "coder = coding.PCACoder(15).fit(images); codes = coder.transform(images)\n"
PCA = (
    "from sklearn.decomposition import PCA; flat = images.reshape(len(images), -1)\n"
    "pca = PCA(15, svd_solver='covariance_eigh').fit(flat)"
)
SEQUENCES = (
    "rng = np.random.default_rng(0); words = list('0123456789') * 18\n"
    "tokens = [rng.normal(int(word) / 5, 1, (14, 20)) for word in words]\n"
)
PAIRS = "x = np.random.default_rng(0).normal(size=(5000, 10)); y = np.tanh(x[:, :6])\n"
MANIFEST = "manifest = stimuli.read_manifest(study.manifest)\n"
TABLE = "table = DATA / 'statistics/simulated-trials.csv'\n"
TRIALS = TABLE + "trials = analysis.read_trials(table)\n"
VIDEO = "video = DATA / 'grid/s1/lgiz4p.mp4'\n"
IMAGEIO = "import imageio.v3 as iio"

# Preparation, the call, and the baseline's preparation and call.
CASES = [
    (VIDEO, "corpus.read_video(video)", IMAGEIO, "iio.imread(video, plugin='pyav')"),
    (VIDEO + "frame = corpus.read_video(video)[0][30]", "corpus.locate_mouth(frame)", "", ""),
    (VIDEO, "corpus.read_sound(video)", "", ""),
    (VIDEO, "corpus.find_words(video)", "", ""),
    ("", "corpus.find_recordings(DATA / 'grid/s1')", "", ""),
    ("", "eigenlips.study.load_clips(study)", "", ""),
    (CLIPS, "corpus.find_utterances(clips)", "", ""),
    (
        FRAMES,
        "coding.block_average(big, (32, 24))",
        "import cv2; area = cv2.INTER_AREA",
        "np.array([cv2.resize(f.astype('f4'), (32, 24), interpolation=area) for f in big])",
    ),
    (
        IMAGES,
        "coding.stretch_contrast(images)",
        "",
        "np.clip((images - 48.0) * (255 / 160), 0, 255).round().astype('u1')",
    ),
    (IMAGES, "coding.PCACoder(15).fit(images)", PCA, "pca.fit(flat)"),
    (CODER, "coder.transform(images)", PCA, "pca.transform(flat)"),
    (CODER, "coder.inverse_transform(codes)", PCA, "pca.inverse_transform(codes)"),
    ("", "stimuli.read_manifest(study.manifest)", "", ""),
    (
        MANIFEST + "file = study.stimuli / manifest['stim_file'][0]",
        "stimuli.read_stimulus(file)",
        IMAGEIO,
        "iio.imread(file, plugin='pyav', format='gray')",
    ),
    (
        MANIFEST,
        "experiments.trial_order(manifest, study.settings.sitting, seed=1, subject='01')",
        "",
        "",
    ),
    (SEQUENCES, "recognition.HMMClassifier().fit(tokens, words)", "", ""),
    (
        SEQUENCES + "hmm = recognition.HMMClassifier().fit(tokens, words)",
        "hmm.predict(tokens)",
        "",
        "",
    ),
    (PAIRS, "recognition.DirectEstimator(2).fit(x, y).predict(x)", "", ""),
    (TABLE, "analysis.read_trials(table)", "", ""),
    (TRIALS, "analysis.score_trials(trials)", "", ""),
    (TRIALS, "analysis.contrast(trials, 'pca15-train', 'pca5-train')", "", ""),
    (TRIALS, "analysis.analyze(trials)", "", ""),
]


def measure(study, case):
    prepare, call, prepare_peer, peer = case
    names = {"study": study, "DATA": DATA}
    exec(SETUP + prepare, names)
    ours = partial(eval, call, names)
    start = time.perf_counter()
    ours()
    cold, warm = time.perf_counter() - start, seconds(ours)
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    exec(prepare_peer, names)
    theirs = seconds(partial(eval, peer, names)) if peer else None
    against = (1000 * theirs, theirs / warm) if theirs else ("", "")
    return f"`{call.partition('(')[0]}`", 1000 * cold, 1000 * warm, peak, *against


def main():
    header = (
        "Function",
        "Cold, ms",
        "Warm, ms",
        "Arrays' peak, MB",
        "Baseline, ms",
        "Times as fast",
    )
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print_table(header, pool.imap(partial(measure, grid_study()), CASES))


if __name__ == "__main__":
    main()
