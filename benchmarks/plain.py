"""The machine side of a GRID study as a competent lab would script it: the peer of `whole_study`.

It uses PyAV, OpenCV, NumPy and scikit-learn, and no eigenlips. Every stage works on whole arrays
in float32, and nothing is computed twice. Where it differs it does less: one Haar detection a
clip, a threshold for a lip tracker, word boundaries given to the recognisers, LDA alone for the
better one, and a short report.
"""

from dataclasses import dataclass

import av
import cv2
import numpy as np
import pandas as pd
from av.video.reformatter import VideoReformatter
from machines.hmm_peer import NumpyHMMs
from matplotlib.figure import Figure
from scipy import stats
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
CLIP_SIZE, CODED_SIZE = (96, 72), (32, 24)
HOLD = 4  # frames
N_STATES = 5
# Channels (None for the originals), and the side of the split that the items come from.
CONDITIONS = [
    (None, "train"),
    (5, "train"),
    (15, "train"),
    (25, "train"),
    (5, "test"),
    (25, "test"),
]
# Eigenlips, eigencontours, and the mixtures that estimate those (0 where they are tracked).
TABLE_1 = [(10, 0, 0), (20, 0, 0), (0, 6, 0), (10, 6, 0), *((10, 6, q) for q in (1, 2, 4, 8))]


@dataclass
class Digit:
    """The one digit of a GRID sentence."""

    word: str
    sentence: np.ndarray  # the grey mouths of the whole sentence
    grey: np.ndarray  # those of the digit
    colour: np.ndarray
    images: np.ndarray | None = None  # reduced, stretched and flat
    contours: np.ndarray | None = None


# import


def import_clips(folder, out):
    haar = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    to_bgr = VideoReformatter()
    digits = []
    for path in sorted(folder.glob("*.mp4")):
        with av.open(path) as container:
            container.streams.video[0].thread_count = 1
            frames = list(container.decode(video=0))
        greys = [luma(frame) for frame in frames]
        windows = follow_mouth(greys, haar)
        if windows is None:
            continue
        clip = np.array([crop(grey, window) for grey, window in zip(greys, windows, strict=True)])
        np.save(out / path.stem, clip)
        spans = read_align(path.with_suffix(".align"))
        word, span = spans[4]
        sentence = clip[max(0, spans[0][1].start - 5) : spans[-1][1].stop + 5]
        colour = [
            crop(to_bgr.reformat(frame, format="bgr24", threads=1).to_ndarray(), window)
            for frame, window in zip(frames[span], windows[span], strict=True)
        ]
        digits.append(Digit(word, sentence, clip[span], np.array(colour)))
    cv2.imwrite(out / "sheet.jpg", np.vstack([digit.grey[0] for digit in digits]))
    return digits


def luma(frame):
    plane = frame.planes[0]
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[:, : frame.width]


def follow_mouth(greys, haar):
    """Find the face once, at half size, and follow its nose. Return each frame's mouth window."""
    middle = greys[len(greys) // 2]
    small = cv2.resize(middle, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    faces = haar.detectMultiScale(small, 1.2, minSize=(50, 50))
    if not len(faces):
        return None
    x, y, side, _ = (2 * faces[0]).tolist()
    left, top, reach = x + 3 * side // 8, y + side // 2, 6
    nose = middle[top : top + side // 6, left : left + side // 4]
    around = np.s_[top - reach : top + side // 6 + reach, left - reach : left + side // 4 + reach]
    windows = []
    for grey in greys:
        misfit = cv2.matchTemplate(grey[around], nose, cv2.TM_SQDIFF)
        _, _, (across, down), _ = cv2.minMaxLoc(misfit)
        centre = (x + side / 2 + across - reach, y + 0.82 * side + down - reach)
        windows.append(((side // 2, 3 * side // 8), centre))
    return windows


def crop(image, window):
    return cv2.resize(cv2.getRectSubPix(image, *window), CLIP_SIZE)


def read_align(path):
    """Return each spoken word with its frames."""
    spans = []
    for line in path.read_text().splitlines():
        start, end, word = line.split()
        if word not in ("sil", "sp"):
            spans.append((word, slice(int(start) // 1000, (int(end) + 999) // 1000)))
    return spans


# code


def reduced(frames, size=CODED_SIZE):
    """Return (n, pixels) images. OpenCV takes the frames as one tall picture."""
    tall = frames.reshape(-1, frames.shape[2])
    small = cv2.resize(tall, (size[0], size[1] * len(frames)), interpolation=cv2.INTER_AREA)
    stretch = np.clip((np.arange(256, dtype=np.float32) - 48) * 255 / 160, 0, 255).round()
    return cv2.LUT(small, stretch).reshape(len(frames), -1)


def fit_pca(rows, n_components):
    """Fit by the faster exact solver: ARPACK costs less than the covariance of a few rows."""
    few = len(rows) * n_components < 80_000 and rows.shape[1] > 100
    return PCA(n_components, svd_solver="arpack" if few else "covariance_eigh").fit(rows)


def rebuilt(pca, images, channels):
    if channels is None:
        return images
    components = pca.components_[:channels]
    codes = (images - pca.mean_) @ components.T
    return (codes @ components + pca.mean_).clip(0, 255).round()


def plot(path, curves):
    figure = Figure(figsize=(4.6, 3.4))
    axes = figure.subplots()
    for curve in curves:
        axes.plot(curve)
    for suffix in (".png", ".pdf"):
        figure.savefig(path.with_suffix(suffix), dpi=200)
    pd.DataFrame(curves).to_csv(path.with_suffix(".csv"))


def rms_errors(pca, images):
    centred = images - pca.mean_
    removed = np.square(centred @ pca.components_.T).sum(axis=0).cumsum()
    return np.sqrt((np.square(centred).sum() - removed) / images.size)


def worst_blocks(pca, images):
    """Return (5, channels) errors. Blocks that straddle two images are cut off."""
    residual = images - pca.mean_
    codes = residual @ pca.components_.T
    width, height = CODED_SIZE
    errors = np.empty((5, len(pca.components_)))
    for channel, component in enumerate(pca.components_):
        residual -= np.outer(codes[:, channel], component)
        tall = np.abs(residual).reshape(-1, width)
        for side in range(1, 6):
            means = cv2.blur(tall, (side, side), anchor=(0, 0)).reshape(len(images), -1)
            errors[side - 1, channel] = means[:, : (height - side + 1) * width].max(axis=1).mean()
    return errors


def code(digits, out):
    split = 2 * len(digits) // 3
    frames = np.concatenate([digit.sentence for digit in digits[:split]])
    train = reduced(frames)
    test = reduced(np.concatenate([digit.sentence for digit in digits[split:]]))
    pca = fit_pca(train, 50)
    coarser = [fit_pca(reduced(frames, size), 50) for size in [(16, 12), (24, 18)]]
    plot(out / "variance", [fit.explained_variance_ratio_.cumsum() for fit in [*coarser, pca]])
    smaller = [fit_pca(train[:n], 50) for n in (300, 600, 1200, 3000, 12000)]
    plot(out / "size", [fit.explained_variance_ratio_.cumsum() for fit in smaller])
    plot(out / "blocks", worst_blocks(pca, train[:1365]))
    plot(out / "rms", [rms_errors(pca, train), rms_errors(pca, test)])
    strip = np.hstack([rebuilt(pca, test[:1], n).reshape(24, 32) for n in (None, 3, 6, 15)])
    cv2.imwrite(out / "specimen.png", strip.astype(np.uint8))
    for digit in digits:
        digit.images = reduced(digit.grey)
    return pca


# stimuli


def write_lossless(path, frames):
    with av.open(path, "w") as container:
        height, width = frames.shape[1:]
        stream = container.add_stream("ffv1", 25, width=width, height=height, pix_fmt="gray")
        stream.thread_count = 1
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(frame, "gray")))
        container.mux(stream.encode())


def splice(pca, excerpts, channels):
    """Return the (time, 24, 32) frames of a stimulus, from each word's flat images."""
    shown = []
    for images in excerpts:
        order = np.arange(-HOLD, len(images) + HOLD).clip(0, len(images) - 1)
        shown.append(rebuilt(pca, images, channels)[order])
    return np.concatenate(shown).astype(np.uint8).reshape(-1, 24, 32)


def stimuli(digits, pca, out):
    rng = np.random.default_rng(1)
    split = 2 * len(digits) // 3
    unused = {"train": list(rng.permutation(split)), "test": list(range(split, len(digits)))}
    items = []
    for channels, side in CONDITIONS * 25:
        triple = [unused[side].pop() for _ in range(3)]
        frames = splice(pca, [digits[n].images for n in triple], channels)
        write_lossless(out / f"{len(items)}.mkv", frames)
        items.append((channels, side, triple))
    return items


# recognize


def track(digits):
    """Take the outline of the reddest patch for the lips."""
    for digit in digits:
        contours = []
        for image in digit.colour:
            redness = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)[..., 1]
            _, mask = cv2.threshold(cv2.GaussianBlur(redness, (5, 5), 0), 0, 255, cv2.THRESH_OTSU)
            found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
            outline = max(found, key=cv2.contourArea)[:, 0]
            places = outline[:, 0].argmin() + np.arange(20) * len(outline) // 20
            contours.append(outline[places % len(outline)])
        points = np.array(contours, np.float32)
        digit.contours = (points - points.mean(axis=1, keepdims=True)).reshape(len(points), -1)


class Frames:
    """The frames of training tokens and then of test tokens, end to end."""

    def __init__(self, train_lengths, test_lengths):
        self.lengths = np.array([*train_lengths, *test_lengths])
        self.n_tokens, self.n_train = len(train_lengths), sum(train_lengths)
        ends = np.cumsum(self.lengths)
        here = np.arange(ends[-1])
        self.before = np.maximum(here - 1, np.repeat(ends - self.lengths, self.lengths))
        self.after = np.minimum(here + 1, np.repeat(ends - 1, self.lengths))

    def components(self, rows, count):
        return fit_pca(rows[: self.n_train], count).transform(rows)

    def deltas(self, rows):
        return rows[self.after] - rows[self.before]

    def classify(self, rows, words):
        """Train on the training tokens, at two steps a frame, and name the test tokens."""
        known = rows[: self.n_train]
        rows = (rows - known.mean(axis=0)) / known.std(axis=0)
        sequences = np.split(np.repeat(rows, 2, axis=0), 2 * np.cumsum(self.lengths)[:-1])
        hmms = NumpyHMMs(N_STATES, n_mixtures=2, n_iter=20).fit(sequences[: self.n_tokens], words)
        return hmms.predict(sequences[self.n_tokens :])


def estimate_shapes(area, shapes, n_mixtures):
    """Regress the shapes on the area features with a joint mixture. `shapes` are of the first."""
    joint = np.hstack([area[: len(shapes)], shapes]).astype(float)
    gmm = GaussianMixture(n_mixtures, reg_covar=0.01, max_iter=20, random_state=0).fit(joint)
    n = area.shape[1]
    weights, guesses = [], []
    for prior, mean, cov in zip(gmm.weights_, gmm.means_, gmm.covariances_, strict=True):
        weights.append(
            np.log(prior) + stats.multivariate_normal.logpdf(area, mean[:n], cov[:n, :n])
        )
        guesses.append(mean[n:] + (area - mean[:n]) @ np.linalg.solve(cov[:n, :n], cov[:n, n:]))
    return np.einsum("mn,mnk->nk", softmax(weights, axis=0), guesses)


def lda_features(frames, area, words):
    """Project the eigenlips and two orders of deltas, to tell the words' states apart."""
    deltas = frames.deltas(area)
    wide = np.hstack([area, deltas, frames.deltas(deltas)])
    states = [
        N_STATES * DIGITS.index(word) + np.arange(length) * N_STATES // length
        for word, length in zip(words, frames.lengths[: len(words)], strict=True)
    ]
    lda = LinearDiscriminantAnalysis(n_components=32)
    return lda.fit(wide[: frames.n_train], np.concatenate(states)).transform(wide)


def recognize_fold(digits, pca, items, channels):
    """Train both recognisers on one coding of the other digits, and answer `items`."""
    held_out = {n for _, _, triple in items for n in triple}
    train = [digit for n, digit in enumerate(digits) if n not in held_out]
    words = [digit.word for digit in train]
    asked = [
        (shown_channels, side, digits[n])
        for shown_channels, side, triple in items
        if channels in (None, shown_channels)
        for n in triple
    ]
    known = rebuilt(pca, np.vstack([digit.images for digit in train]), channels)
    shown = [rebuilt(pca, digit.images, shown_channels) for shown_channels, _, digit in asked]
    frames = Frames([len(digit.images) for digit in train], [len(images) for images in shown])

    area = frames.components(np.vstack([known, *shown]), 40)
    shapes = frames.components(np.vstack([digit.contours for digit in train]), 6)
    lucey = np.hstack([area[:, :10], estimate_shapes(area[:, :10], shapes, 2)])
    features = {
        "lucey": np.hstack([lucey, frames.deltas(lucey)]),
        "lda": lda_features(frames, area, words),
    }
    rows = []
    for name, values in features.items():
        answers = frames.classify(values, words)
        for (shown_channels, side, digit), answer in zip(asked, answers, strict=True):
            rows.append((f"{name}-{channels}", f"{shown_channels}-{side}", digit.word, answer))
    return rows


def recognize(digits, pca, items, n_folds=4):
    track(digits)
    rows = []
    for channels in (None, 5, 15, 25):
        for fold in np.array_split(np.arange(len(items)), n_folds):
            rows += recognize_fold(digits, pca, [items[n] for n in fold], channels)
    return pd.DataFrame(rows, columns=["observer", "condition", "target", "response"])


# analyze


def analyze(trials, out):
    trials = trials.assign(right=trials["target"] == trials["response"])
    accuracy = trials.groupby(["observer", "condition"])["right"].agg(["mean", "sem"])
    plot(out / "figure6", accuracy["mean"].unstack().to_numpy())
    tests = [
        (observer, condition, stats.ttest_ind(rows["right"], own["right"]).pvalue)
        for observer, own in trials.groupby("observer")
        for condition, rows in own.groupby("condition")
    ]
    confusions = pd.crosstab([trials["observer"], trials["target"]], trials["response"])
    tables = (accuracy, pd.DataFrame(tests), confusions)
    (out / "report.html").write_text("".join(table.to_html() for table in tables))


# evaluate


def evaluate_fold(train, test):
    """Return the accuracy of each row of Lucey's Table 1."""
    frames = Frames([len(digit.images) for digit in train], [len(digit.images) for digit in test])
    area = frames.components(np.vstack([digit.images for digit in train + test]), 20)
    tracked = frames.components(np.vstack([digit.contours for digit in train + test]), 6)
    accuracies = []
    for n_area, n_contour, n_mixtures in TABLE_1:
        shapes = tracked
        if n_mixtures:
            shapes = estimate_shapes(area[:, :n_area], tracked[: frames.n_train], n_mixtures)
        values = np.hstack([area[:, :n_area], shapes[:, :n_contour]])
        values = np.hstack([values, frames.deltas(values)])
        answers = frames.classify(values, [digit.word for digit in train])
        accuracies.append(np.mean(answers == [digit.word for digit in test]))
    return accuracies


def evaluate(digits):
    """Return Table 1 under the paper's 19 folds, and under 5 folds of all the tokens."""
    by_word = [[digit for digit in digits if digit.word == word] for word in DIGITS]
    papers_sets = [[own[n] for own in by_word] for n in range(19)]
    fifths = [digits[n::5] for n in range(5)]
    tables = []
    for sets in (papers_sets, fifths):
        folds = []
        for test in sets:
            train = [digit for other in sets if other is not test for digit in other]
            folds.append(evaluate_fold(train, test))
        tables.append(np.mean(folds, axis=0))
    return tables
