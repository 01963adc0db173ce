"""How well the automatic window is centred, and what that is worth to a recogniser.

The finder's constants were tuned on the even-numbered GRID clips and faces, counting from 0 in
the order of their names. Figures are given on the odd-numbered ones. GRID's landmarks are from
the finder's own network, so they show its steadiness, and only the faces show its accuracy.
"""

import shutil
import tempfile
from itertools import islice
from pathlib import Path

import footage
import numpy as np
from common import DATA, one_core, print_table

from eigenlips import coding, corpus, recognition
from eigenlips.corpus.media.video import open_video
from eigenlips.corpus.mouth.views import DROP, mouth_window
from eigenlips.corpus.windows import Window, between, crop_grey
from eigenlips.numerics import seeds
from eigenlips.vocabulary import DIGITS

SIZE, WIDTH = corpus.MouthSettings().size, corpus.MouthSettings().width
TOKENS, DRAWS = 18, 10


def complex_points(xy):
    return xy[..., 0] + 1j * xy[..., 1]


def median(points):
    return np.nanmedian(points.real, axis=0) + 1j * np.nanmedian(points.imag, axis=0)


def in_crop(clip, points):
    """The usable frames' (time, points) in the crop's pixels."""
    step, corner = (complex_points(clip.to_source[:, :, column]) for column in (0, 2))
    return ((points - corner[:, None]) / step[:, None])[clip.usable]


def grid_rows(clips, landmarks):
    usual, closed, widths, scales = [], [], [], []
    for clip in clips:
        points = in_crop(clip, landmarks[clip.name])
        lips = points[:, :20]
        shut = np.argsort(np.abs(lips[:, 15] - lips[:, 5]))[: max(1, len(lips) // 4)]
        usual.append(median(lips.mean(axis=1)))
        closed.append(median(lips[shut].mean(axis=1)))
        widths.append(np.nanmedian(np.abs(lips[:, 10] - lips[:, 0])))
        scales.append(np.nanmedian(np.abs(points[:, 23] - points[:, 20])))
    for name, centres in (("median of all frames", usual), ("most closed quarter", closed)):
        offsets = (np.array(centres) - np.mean(centres)) / np.mean(widths)
        yield row(f"GRID talker 1, {name}", offsets, np.array(scales) / np.mean(scales))


def face_row():
    offsets, scales = [], []
    for path, pupils, outline in footage.faces(tuning=False):
        (left, right), lips = complex_points(pupils), complex_points(outline)
        window = corpus.locate_mouth(corpus.read_video(path)[0][0])
        offsets.append((window.at(-DROP) - lips.mean()) / abs(lips[6] - lips[0]))
        scales.append(abs(window.across) / WIDTH / abs(right - left))
    return row("Faces", np.array(offsets), np.array(scales))


def row(name, offsets, scales):
    figures = (offsets.real.std(), offsets.imag.std(), offsets.std(), np.abs(offsets).max())
    return name, len(offsets), *(100 * float(figure) for figure in (*figures, scales.std()))


def from_landmarks(token, points):
    """The token as cropped frame by frame from the mesh's landmarks, with no registration."""
    with open_video(token.clip.source) as video:
        frames = list(islice(video, token.span.start, token.span.stop))
    rest = median(points)
    eyes = between(rest[20:22].mean(), rest[22:].mean()).across
    shifts = points[token.span, 20:].mean(axis=1) - rest[20:].mean()
    windows = [mouth_window(Window(rest[:20].mean() + shift, eyes), WIDTH) for shift in shifts]
    return np.array([crop_grey(f, w, SIZE) for f, w in zip(frames, windows, strict=True)])


def accuracies(crops, words):
    """Ten eigenlips with deltas and five-state HMMs, trained on each draw of 18 tokens a digit."""
    images = [coding.block_average(crop, (32, 24)) for crop in crops]
    scores = []
    for draw in range(DRAWS):
        rng = seeds.stream(1, "centring", draw)
        train = np.concatenate(
            [rng.permutation(np.flatnonzero(words == d))[:TOKENS] for d in DIGITS]
        )
        test = np.setdiff1d(np.arange(len(words)), train)
        coder = coding.fit_eigenlips([images[i] for i in train], 10)
        doubled = (recognition.resample(coder.encode(x), 2 * len(x)) for x in images)
        features = [recognition.add_deltas(x, step=2) for x in doubled]
        models = recognition.fit_word_models([features[i] for i in train], words[train].tolist())
        best = models.log_likelihoods([features[i] for i in test]).argmax(axis=1)
        scores.append(100 * np.mean(np.array(models.words)[best] == words[test]))
    return float(np.mean(scores)), float(np.std(scores, ddof=1))


def digit_tokens(clips):
    return [t for utterance in corpus.find_utterances(clips) for t in utterance.tokens(DIGITS)]


def main():
    landmarks = {k: complex_points(v) for k, v in np.load(DATA / "grid/s1-landmarks.npz").items()}
    with tempfile.TemporaryDirectory() as scratch, one_core():
        recordings = Path(scratch, "recordings")
        recordings.mkdir()
        for video in sorted((DATA / "grid/s1").glob("*.mp4"))[1::2]:
            shutil.copy(video, recordings)
            shutil.copy(video.with_suffix(".align"), recordings)
        clips = corpus.import_recordings(recordings, Path(scratch, "plain")).clips
        print(f"{len(clips)} clips found.")
        print_table(
            ("% of the mouth's width", "n", "SD across", "SD down", "SD", "Worst", "Scale SD %"),
            [*grid_rows(clips, landmarks), face_row()],
        )
        lit = corpus.MouthSettings(correct_lighting=True)
        lit_clips = corpus.import_recordings(recordings, Path(scratch, "lit"), lit).clips
        tokens = digit_tokens(clips)
        words = np.array([token.word.text for token in tokens])
        crops = {
            "Each frame's landmarks": [from_landmarks(t, landmarks[t.clip.name]) for t in tokens],
            "eigenlips": [token.frames for token in tokens],
            "eigenlips, lighting corrected": [token.frames for token in digit_tokens(lit_clips)],
        }
        print_table(
            ("Crop", f"Digits right, {TOKENS} tokens each, %", f"SD of {DRAWS} draws"),
            ((name, *accuracies(images, words)) for name, images in crops.items()),
        )


if __name__ == "__main__":
    main()
