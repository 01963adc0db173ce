"""What the backdrop in the bottom corners of GRID's mouths costs the coder, and the recogniser.

The study's coder is set beside one that cannot spend anything there: it is fitted to the same
images with those corners held at their mean. Errors are of the test utterances, without the
corners. Digits are read by word HMMs from the channels and their deltas, in five folds of the
tokens. Nothing was tuned.
"""

import numpy as np
from common import print_table
from grid import grid_study
from scipy.stats import binomtest
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from eigenlips.coding import fit_eigenlips
from eigenlips.corpus import find_utterances
from eigenlips.recognition import HMMClassifier, add_deltas
from eigenlips.study import load_clips, load_coders
from eigenlips.vocabulary import DIGITS

WIDTH, HEIGHT = 32, 24
CORNER = 6  # pixels along each side of a triangle
CHANNELS = (5, 7, 10, 15, 25)


def bottom_corners():
    """Return a (height, width) mask of the two triangles."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    from_side = np.minimum(x, WIDTH - 1 - x)
    from_bottom = HEIGHT - 1 - y
    return from_side + from_bottom < CORNER


def error_of_the_rest(eigenlips, images, corners):
    rebuilt = eigenlips.decode(eigenlips.encode(images))
    return float(np.sqrt(np.square(rebuilt - images)[:, ~corners].mean()))


def digits_right(eigenlips, token_images, words):
    features = [add_deltas(eigenlips.encode(images)) for images in token_images]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_predict(HMMClassifier(), features, words, cv=folds) == words


def main():
    study = grid_study()
    coders = load_coders(study)
    coding = coders.codings[None, (WIDTH, HEIGHT)]
    utterances = find_utterances(load_clips(study))
    images = {u.name: coding.reduction(u.undamaged_frames) for u in utterances}
    train = np.concatenate([images[name] for name in sorted(coders.train)])
    test = np.concatenate([images[name] for name in sorted(coders.test)])
    tokens = [token for utterance in utterances for token in utterance.tokens(DIGITS)]
    token_images = [coding.reduction(token.frames) for token in tokens]
    words = np.array([token.word.text for token in tokens])

    corners = bottom_corners()
    train[:, corners] = train[:, corners].mean(axis=0)
    blind = fit_eigenlips([train], max(CHANNELS))
    in_corners = np.square(coding.eigenlips.components[:, corners.ravel()]).sum(axis=1)
    print(
        f"The corners are {corners.mean():.1%} of the pixels. They hold {in_corners.max():.0%} of "
        f"eigenlip {in_corners.argmax() + 1}, the most of any."
    )

    rows = []
    for count in CHANNELS:
        pair = coding.eigenlips.first(count), blind.first(count)
        errors = [error_of_the_rest(eigenlips, test, corners) for eigenlips in pair]
        own, other = (digits_right(eigenlips, token_images, words) for eigenlips in pair)
        differing = int((own != other).sum())
        p = binomtest(int((own & ~other).sum()), differing).pvalue if differing else 1.0
        spent = float(in_corners[:count].sum())
        rows.append((count, spent, *errors, f"{own.mean():.1%}", f"{other.mean():.1%}", f"{p:.2f}"))
    header = ["Channels", "Spent on the corners", "RMS error", "Without them"]
    print_table([*header, "Digits right", "Without them", "McNemar's p"], rows)


if __name__ == "__main__":
    main()
