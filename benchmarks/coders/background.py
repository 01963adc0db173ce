"""What the picture's corners cost the coder, and what ``focus = "oval"`` gains.

A coder of the whole picture is set beside one of the oval, on the same training images. Errors are
of test images, within the oval. GRID's digits are read by word HMMs from the channels and their
deltas, in five folds of the tokens. AVLetters, which is cropped to the mouth, tries the oval on
other talkers and another framing. Nothing was tuned.
"""

import numpy as np
from common import DATA, print_table
from grid import grid_study
from scipy.stats import binomtest
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from eigenlips.coding import Reduction
from eigenlips.coding.focus import fit_with_focus, oval
from eigenlips.corpus import find_utterances, read_video
from eigenlips.recognition import HMMClassifier, add_deltas
from eigenlips.study import load_clips, load_coders
from eigenlips.vocabulary import DIGITS

WIDTH, HEIGHT = 32, 24
CHANNELS = (5, 10, 15, 25)
FOCUSES = ("whole", "oval")
INSIDE = oval(HEIGHT, WIDTH)


def in_corners(eigenlips):
    return np.square(eigenlips.components[:, ~INSIDE.ravel()]).sum(axis=1)


def error_in_oval(eigenlips, images):
    rebuilt = eigenlips.decode(eigenlips.encode(images))
    return float(np.sqrt(np.square(rebuilt - images)[:, INSIDE].mean()))


def digits_right(eigenlips, token_images, words):
    features = [add_deltas(eigenlips.encode(images)) for images in token_images]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_predict(HMMClassifier(), features, words, cv=folds) == words


def grid_rows():
    study = grid_study()
    coders = load_coders(study)
    reduction = coders.codings[None, (WIDTH, HEIGHT)].reduction
    utterances = find_utterances(load_clips(study))
    images = {u.name: reduction(u.undamaged_frames) for u in utterances}
    train = np.concatenate([images[name] for name in sorted(coders.train)])
    test = np.concatenate([images[name] for name in sorted(coders.test)])
    tokens = [token for utterance in utterances for token in utterance.tokens(DIGITS)]
    token_images = [reduction(token.frames) for token in tokens]
    words = np.array([token.word.text for token in tokens])

    fitted = [fit_with_focus(train, 50, focus) for focus in FOCUSES]
    for count in CHANNELS:
        pair = [eigenlips.first(count) for eigenlips in fitted]
        whole, middle = (digits_right(eigenlips, token_images, words) for eigenlips in pair)
        differing = int((whole != middle).sum())
        p = binomtest(int((whole & ~middle).sum()), differing).pvalue if differing else 1.0
        yield (
            count,
            ", ".join(f"{in_corners(eigenlips).sum():.1f}" for eigenlips in pair),
            ", ".join(f"{in_corners(eigenlips).max():.0%}" for eigenlips in pair),
            ", ".join(f"{error_in_oval(eigenlips, test):.2f}" for eigenlips in pair),
            f"{whole.mean():.1%}, {middle.mean():.1%}",
            f"{p:.2f}",
        )


def avletters_rows():
    """Each talker has their own coders, with every third clip for testing."""
    reduction, changes = Reduction((WIDTH, HEIGHT), (0, 255)), []
    for talker in sorted(path for path in (DATA / "avletters").iterdir() if path.is_dir()):
        videos = sorted(talker.glob("*.mp4"))
        clips = [reduction(read_video(video)[0][..., 0]) for video in videos]
        train = np.concatenate([clip for n, clip in enumerate(clips) if n % 3])
        test = np.concatenate(clips[::3])
        fitted = [fit_with_focus(train, 50, focus) for focus in FOCUSES]
        whole, middle = np.array(
            [[error_in_oval(e.first(count), test) for count in CHANNELS] for e in fitted]
        )
        changes.append(middle / whole - 1)
    for count, column in zip(CHANNELS, np.transpose(changes), strict=True):
        yield count, *(f"{change:+.1%}" for change in (column.mean(), column.min(), column.max()))


if __name__ == "__main__":
    print("GRID. Each pair is of the whole picture's coder, and then the oval's.")
    header = ["Channels", "Spent on the corners", "Most of one channel", "RMS error"]
    print_table([*header, "Digits right", "McNemar's p"], grid_rows())
    print("\nAVLetters: the oval's change in RMS error, over ten talkers.")
    print_table(["Channels", "Mean", "Least", "Greatest"], avletters_rows())
