"""Redraw the README's pictures from a demo: ``python docs/pictures.py eigenlips-demo``."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import eigenlips

HERE = Path(__file__).parent

study = eigenlips.study.Study(sys.argv[1])
utterance = eigenlips.corpus.find_utterances(eigenlips.study.load_clips(study))[0]
assert utterance.clip.synthetic, "a real talker's pictures do not belong in the repository"
renderer = eigenlips.study.load_renderer(study)

figure = Figure(figsize=(8, 2.5), layout="constrained")
for axes, channels in zip(figure.subplots(4), (None, 25, 15, 5), strict=True):
    frames = renderer.render(
        utterance.tokens(), f"pca{channels}-train" if channels else "original"
    ).frames
    moments = np.linspace(4, len(frames) - 7, 10).astype(int)
    axes.imshow(np.hstack(frames[moments]), "gray", vmin=0, vmax=255, interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    axes.set_ylabel(f"{channels} channels" if channels else "original", rotation=0, ha="right")
said = " ".join(word.text for word in utterance.words)
figure.suptitle(f"The synthetic talker says “{said}”, at 32×24", size=10)
figure.savefig(HERE / "stimuli.png", dpi=110)

Image.open(study.results / "figures" / "intelligibility.png").convert("RGB").quantize(64).save(
    HERE / "intelligibility.png", optimize=True
)
