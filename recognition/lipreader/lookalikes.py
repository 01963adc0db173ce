"""Telling apart the talkers of training takes that were filed under one name.

Otherwise they would share one mean code, and a recogniser would learn faces and not movements.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from eigenlips.coding.images import block_average
from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.recognition.lipreader.takes import OTHER, Take

_SIZE, _N_FRAMES = (16, 12), 12  # of the picture by which takes are compared, and frames in it
_N_NEIGHBOURS = 4


def tell_apart(takes: Sequence[Take]) -> list[Take]:
    """Give a new talker's name to each group of a talker's takes that looks like no other.

    One talker in two lights may become two, which does no harm. If no talker says more than one
    word, the takes were filed by word, and their names count for nothing.

    Parameters
    ----------
    takes : sequence of Take
        With their words and talkers.

    Returns
    -------
    list of Take
        In the same order.
    """
    by_talker: dict[str, list[Take]] = defaultdict(list)
    for take in takes:
        by_talker[take.talker].append(take)
    if all(len(_words(own)) <= 1 for own in by_talker.values()):
        by_talker = {"": list(takes)}
    renamed = {}
    for talker, own in by_talker.items():
        for take, group in zip(own, _groups(own), strict=True):
            renamed[take] = replace(take, talker=f"{talker}/{group}")
    return [renamed[take] for take in takes]


def _words(takes: Sequence[Take]) -> set[str]:
    return {word.text for take in takes for word in take.words} - {OTHER}


def _groups(takes: Sequence[Take]) -> Integers:
    """Link each take to those that look most like it, and number the groups that result."""
    if len(takes) <= _N_NEIGHBOURS:
        return np.zeros(len(takes), np.int64)
    pictures = np.array([_mean_picture(take) for take in takes])
    _, nearest = KDTree(pictures).query(pictures, k=_N_NEIGHBOURS + 1)  # one is the take itself
    starts = np.repeat(np.arange(len(takes)), nearest.shape[1])
    links = coo_array((np.ones(nearest.size), (starts, nearest.ravel())), (len(takes),) * 2)
    n_groups, found = connected_components(links, directed=False)

    # Takes also look alike if they say the same. A talker of their own must say varied words,
    # and any other group stays with the first talker.
    said: list[set[str]] = [set() for _ in range(n_groups)]
    for take, group in zip(takes, found, strict=True):
        said[group].update(word.text for word in take.words)
    n_words = len(set().union(*said))
    is_talker = np.array([len(words) > n_words / 2 for words in said])
    return np.where(is_talker[found], found, is_talker.argmax())


def _mean_picture(take: Take) -> Floats:
    frames = np.asarray(take.frames[:: len(take.frames) // _N_FRAMES + 1])
    return np.asarray(block_average(frames, _SIZE).mean(axis=0).ravel(), float)
