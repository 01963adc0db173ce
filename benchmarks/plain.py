"""The machine side of a GRID study as a lab would script it, for `whole_study.py` to time.

It uses OpenCV, scikit-learn, imageio and hmmlearn, and no eigenlips. Where
it differs it does less: one Haar detection a clip, a threshold for a lip tracker, word boundaries
given to the recogniser, LDA alone for the better one, and a short report.
"""

from dataclasses import dataclass

import cv2
import imageio.v3 as iio
import numpy as np
import pandas as pd
from hmmlearn.hmm import GMMHMM
from matplotlib.figure import Figure
from scipy import ndimage, stats
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
CONDITIONS = [
    (None, "train"),
    (5, "train"),
    (15, "train"),
    (25, "train"),
    (5, "test"),
    (25, "test"),
]
PRIORS = {"weights_prior": 2, "means_weight": 0.1, "covars_prior": 1, "covars_weight": 2}
# Eigenlips, eigencontours, and the mixtures that estimate those (0 where they are tracked).
ROWS = [(10, 0, 0), (20, 0, 0), (0, 6, 0), (10, 6, 0), *((10, 6, q) for q in (1, 2, 4, 8))]


@dataclass
class Token:
    word: str
    clip: np.ndarray
    span: slice
    colour: np.ndarray
    contours: np.ndarray | None = None
    images: np.ndarray | None = None


def import_clips(folder, out):
    haar = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    tokens = []
    for path in sorted(folder.glob("*.mp4")):
        capture, frames = cv2.VideoCapture(str(path)), []
        while (read := capture.read())[0]:
            frames.append(read[1])
        grey = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames]
        faces = haar.detectMultiScale(grey[len(grey) // 2], minSize=(80, 80))
        if not len(faces):
            continue
        x, y, size, _ = faces[0]
        nose = np.s_[y + size // 3 : y + 2 * size // 3, x + size // 4 : x + 3 * size // 4]
        warp, crops = np.eye(2, 3, dtype=np.float32), []
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-3)
        for frame, image in zip(frames, grey, strict=True):
            try:
                _, warp = cv2.findTransformECC(
                    grey[len(grey) // 2][nose], image[nose], warp, cv2.MOTION_TRANSLATION, until
                )
            except cv2.error:  # a damaged frame
                warp = np.eye(2, 3, dtype=np.float32)
            centre = (float(x + size / 2 + warp[0, 2]), float(y + 0.82 * size + warp[1, 2]))
            window = cv2.getRectSubPix(frame, (size // 2, 3 * size // 8), centre)
            crops.append(cv2.resize(window, (96, 72)))
        clip = np.array([cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY) for crop in crops])
        np.save(out / path.stem, clip)
        for start, end, word in map(str.split, path.with_suffix(".align").read_text().splitlines()):
            if word in DIGITS:
                span = slice(int(start) // 1000, -(-int(end) // 1000))
                tokens.append(Token(word, clip, span, np.array(crops[span])))
    iio.imwrite(out / "sheet.png", np.vstack([token.clip[30] for token in tokens]))
    return tokens


def reduced(frames, size):
    small = np.array([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames])
    return np.clip((small.reshape(len(small), -1).astype(np.float32) - 48) * 1.6, 0, 255)


def rebuilt(pca, images, channels):
    if channels is None:
        return images
    codes = pca.transform(images)[:, :channels]
    return (codes @ pca.components_[:channels] + pca.mean_).clip(0, 255).round()


def plot(path, curves):
    figure = Figure()
    axes = figure.subplots()
    for curve in curves:
        axes.plot(curve)
    for suffix in (".png", ".pdf"):
        figure.savefig(path.with_suffix(suffix), dpi=200)
    pd.DataFrame(curves).to_csv(path.with_suffix(".csv"))


def code(tokens, out):
    split = 2 * len(tokens) // 3
    frames = np.concatenate([token.clip[25:55] for token in tokens[:split]])  # the speech
    fits = [PCA(50).fit(reduced(frames, size)) for size in [(16, 12), (24, 18), (32, 24)]]
    plot(out / "variance", [fit.explained_variance_ratio_.cumsum() for fit in fits])
    pca, train = fits[-1], reduced(frames, (32, 24))
    test = reduced(np.concatenate([token.clip[25:55] for token in tokens[split:]]), (32, 24))
    sizes = [PCA(50).fit(train[:n]) for n in (300, 600, 1200, 3000, 12000)]
    plot(out / "size", [fit.explained_variance_ratio_.cumsum() for fit in sizes])
    worst = []
    for channels in range(1, 51):
        error = np.abs(rebuilt(pca, train[:1365], channels) - train[:1365]).reshape(-1, 24, 32)
        blocks = [ndimage.uniform_filter(error, (1, k, k)) for k in range(1, 6)]
        worst.append([block.max(axis=(1, 2)).mean() for block in blocks])
    plot(out / "blocks", np.transpose(worst))
    rms = [[np.std(rebuilt(pca, x, n) - x) for n in range(1, 51)] for x in (train, test)]
    plot(out / "rms", rms)
    strip = np.hstack([rebuilt(pca, test[:1], n).reshape(24, 32) for n in (None, 3, 6, 15)])
    iio.imwrite(out / "specimen.png", strip.astype(np.uint8))
    for token in tokens:
        token.images = reduced(token.clip[token.span], (32, 24))
    return pca


def stimuli(tokens, pca, out):
    rng, split = np.random.default_rng(1), 2 * len(tokens) // 3
    pools = {"train": list(rng.permutation(split)), "test": list(range(split, len(tokens)))}
    items = []
    for channels, pool in CONDITIONS * 25:
        triple = [pools[pool].pop() for _ in range(3)]
        held = [np.pad(tokens[n].images, ((3, 3), (0, 0)), "edge") for n in triple]
        frames = rebuilt(pca, np.vstack(held), channels).reshape(-1, 24, 32)
        with iio.imopen(out / f"{len(items)}.mkv", "w", plugin="pyav") as file:
            file.write(
                frames.astype(np.uint8),
                codec="ffv1",
                fps=25,
                in_pixel_format="gray",
                out_pixel_format="gray",
            )
        items.append((channels, pool, triple))
    return items


def track(tokens):
    for token in tokens:
        contours = []
        for crop in token.colour:
            redness = cv2.GaussianBlur(cv2.cvtColor(crop, cv2.COLOR_BGR2Lab)[..., 1], (5, 5), 0)
            _, mask = cv2.threshold(redness, 0, 255, cv2.THRESH_OTSU)
            found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
            outline = max(found, key=cv2.contourArea)[:, 0]
            outline = np.roll(outline, -outline[:, 0].argmin(), axis=0)
            points = outline[np.linspace(0, len(outline), 20, endpoint=False).astype(int)]
            contours.append((points - points.mean(axis=0)).ravel())
        token.contours = np.array(contours)


def dynamic(features, order=1):
    parts = [np.repeat(features, 2, axis=0)]
    for _ in range(order):
        parts.append(np.gradient(parts[-1], axis=0))
    return np.hstack(parts)


def lucey_features(images, contours, n_area=10, n_contour=6, n_mixtures=2):
    area, shape = PCA(n_area or 1).fit(np.vstack(images)), PCA(6).fit(np.vstack(contours))
    if n_mixtures:
        joint = np.hstack([area.transform(np.vstack(images)), shape.transform(np.vstack(contours))])
        gmm = GaussianMixture(n_mixtures, reg_covar=0.01, random_state=0).fit(joint.astype(float))

    def estimate(x):
        weights, guesses = [], []
        for prior, mean, cov in zip(gmm.weights_, gmm.means_, gmm.covariances_, strict=True):
            weights.append(prior * stats.multivariate_normal.pdf(x, mean[:10], cov[:10, :10]))
            guesses.append(
                mean[10:] + (x - mean[:10]) @ np.linalg.solve(cov[:10, :10], cov[:10, 10:])
            )
        weights = np.array(weights)[..., None] + 1e-300
        return (weights * guesses).sum(axis=0) / weights.sum(axis=0)

    def features(image, contour):
        x = area.transform(image)
        y = estimate(x) if n_mixtures else shape.transform(contour)
        return dynamic(np.hstack([x[:, :n_area], y[:, :n_contour]]))

    return features


def lda_features(images, words):
    pca = PCA(40).fit(np.vstack(images))
    wide = [dynamic(pca.transform(image), 2) for image in images]
    states = [
        5 * DIGITS.index(word) + np.arange(len(x)) * 5 // len(x)
        for word, x in zip(words, wide, strict=True)
    ]
    lda = LinearDiscriminantAnalysis(n_components=32).fit(np.vstack(wide), np.concatenate(states))
    return lambda image, contour: lda.transform(dynamic(pca.transform(image), 2))


def classify(sequences, words, unknown):
    mean, sd = np.vstack(sequences).mean(axis=0), np.vstack(sequences).std(axis=0)
    sequences, unknown = ([(x - mean) / sd for x in part] for part in (sequences, unknown))
    models = []
    for digit in DIGITS:
        own = [x for x, word in zip(sequences, words, strict=True) if word == digit]
        frames, states = (
            np.vstack(own),
            np.concatenate([np.arange(len(x)) * 5 // len(x) for x in own]),
        )
        # With hmmlearn's own start and no priors, most models end as NaN.
        model = GMMHMM(5, 2, n_iter=20, init_params="", params="mcw", **PRIORS)
        model.startprob_, model.weights_ = np.eye(5)[0], np.full((5, 2), 0.5)
        model.transmat_ = (np.eye(5) + np.eye(5, k=1)) / np.array([[2], [2], [2], [2], [1]])
        centres = np.array([frames[states == state].mean(axis=0) for state in range(5)])
        model.means_ = np.stack([centres - 0.2, centres + 0.2], axis=1)
        model.covars_ = np.ones_like(model.means_)
        models.append(model.fit(frames, [len(x) for x in own]))

    return [DIGITS[np.argmax([model.score(x) for model in models])] for x in unknown]


def recognize_fold(tokens, pca, items, channels, fold, n_folds):
    """Both recognisers, trained on one coding, answer one fold's items."""
    mine = items[fold::n_folds]
    held_out = {n for _, _, triple in mine for n in triple}
    train = [token for n, token in enumerate(tokens) if n not in held_out]
    images, words = [rebuilt(pca, t.images, channels) for t in train], [t.word for t in train]
    asked = [(c, p, n) for c, p, triple in mine for n in triple if channels in (None, c)]
    shown = [rebuilt(pca, tokens[n].images, c) for c, _, n in asked]
    rows = []
    for name, features in [
        ("lucey", lucey_features(images, [token.contours for token in train])),
        ("lda", lda_features(images, words)),
    ]:
        answers = classify(
            [features(x, None) for x in images], words, [features(x, None) for x in shown]
        )
        for (c, p, n), answer in zip(asked, answers, strict=True):
            rows.append((f"{name}-{channels}", f"{c}-{p}", tokens[n].word, answer))
    return pd.DataFrame(rows, columns=["observer", "condition", "target", "response"])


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


def evaluation_folds(tokens):
    """The paper's 19 folds, and 5 folds of all the tokens."""
    few = list(zip(*([t for t in tokens if t.word == d][:19] for d in DIGITS), strict=True))
    parts = [tokens[k::5] for k in range(5)]
    return [
        [([t for other in sets if other is not own for t in other], own) for own in sets]
        for sets in (few, parts)
    ]


def evaluate_fold(train, test):
    """Return the accuracy of each of Table 1's rows."""
    accuracies = []
    for row in ROWS:
        features = lucey_features([t.images for t in train], [t.contours for t in train], *row)
        known, unknown = ([features(t.images, t.contours) for t in part] for part in (train, test))
        answers = classify(known, [token.word for token in train], unknown)
        accuracies.append(np.mean(np.array(answers) == [token.word for token in test]))
    return accuracies
