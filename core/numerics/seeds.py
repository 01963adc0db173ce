"""Random streams that depend on a seed and a purpose, never on the order of the work."""

import hashlib
import json

import numpy as np


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    """Return the generator for one purpose, such as ``stream(seed, "order", subject)``."""
    digest = hashlib.sha256(json.dumps([str(part) for part in (seed, *purpose)]).encode())
    return np.random.default_rng(int.from_bytes(digest.digest(), "big"))
