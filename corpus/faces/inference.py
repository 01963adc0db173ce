"""Running the two networks, which the package's build puts in ``networks/``."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from eigenlips.corpus.media.frames import Image
from eigenlips.numerics.arrays import Floats32

_FOLDER = Path(__file__).parent / "networks"

_idle: dict[str, list[cv2.dnn.Net]] = defaultdict(list)  # a copy serves one thread at a time


def run_network(name: str, image: Floats32, layers: tuple[str, ...]) -> list[Floats32]:
    """Return what the named `layers` of the network in the file `name` make of an `image`.

    Its shape is (3, height, width), as `planes` gives it.
    """
    try:
        network = _idle[name].pop()
    except IndexError:
        network = _load(name)
    network.setInput(image[None])
    outputs = [np.array(output, np.float32) for output in network.forward(layers)]
    _idle[name].append(network)
    return outputs


def planes(image: Image) -> Floats32:
    """Return an RGB image with its colours first, as the networks take it."""
    return np.array(cv2.split(image), np.float32)


def _load(name: str) -> cv2.dnn.Net:
    path = _FOLDER / name
    if not path.is_file():
        raise FileNotFoundError(
            f"{path} is missing. It is fetched when eigenlips is built, so install eigenlips again."
        )
    # Read from memory: on Windows, OpenCV cannot open a path with accents.
    return cv2.dnn.readNetFromTFLite(np.frombuffer(path.read_bytes(), np.uint8))
