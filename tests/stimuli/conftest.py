import numpy as np
import pytest

from eigenlips.corpus.clips import Clip, Word, find_utterances
from eigenlips.stimuli import Pool, StimulusSettings, draw_items, lay_out
from eigenlips.vocabulary import DIGITS


@pytest.fixture(scope="session")
def make_clip(tmp_path_factory):
    """make_clip(name, "bin two now"): words of 0.32 s from 0.4 s on. Frame n is all of grey n."""
    store = tmp_path_factory.mktemp("clips") / "frames.npy"
    np.save(store, np.arange(200, dtype=np.uint8)[:, None, None].repeat(6, 1).repeat(8, 2))

    def make(name, text, *, talker="", fps=25.0, damaged=()):
        said = enumerate(text.split())
        words = tuple(Word(word, 0.4 + 0.32 * n, 0.72 + 0.32 * n) for n, word in said)
        usable = ~np.isin(np.arange(200), damaged)
        return Clip(name, talker, store, store, fps, usable, np.zeros((200, 2, 3), "f4"), words)

    return make


@pytest.fixture(scope="session")
def sentences(make_clip):
    """sentences(70): that many GRID-like clips of each digit, or a count for each."""

    def make(counts, talker=""):
        return [
            make_clip(f"{talker}/{digit}{n}", f"bin {digit} now", talker=talker)
            for digit, count in zip(DIGITS, np.broadcast_to(counts, 10), strict=True)
            for n in range(count)
        ]

    return make


@pytest.fixture(scope="session")
def draw():
    """draw(clips, **settings) -> sets of items, practice items, names of test utterances."""

    def run(clips, *, seed=1, share=None, **settings):
        settings = StimulusSettings(**settings)
        pool = Pool.gather(find_utterances(clips), DIGITS, settings)
        test = pool.choose_test(share or lay_out(settings).test_share, seed=seed)
        return *draw_items(pool, test, settings, seed=seed), test

    return run
