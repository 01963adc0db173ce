from collections import Counter
from types import SimpleNamespace

import numpy as np

from eigenlips.recognition.observers.folds import thin_out


def test_a_large_training_set_loses_its_commonest_words_first():
    items = [SimpleNamespace(words=[word]) for word in "a" * 100 + "b" * 50 + "ccd"]
    rng = np.random.default_rng(0)

    def kept(most_words):
        return Counter(item.words[0] for item in thin_out(items, most_words, rng))

    assert kept(23) == {"a": 10, "b": 10, "c": 2, "d": 1}
    assert kept(2) == dict.fromkeys("abcd", 1)
    assert thin_out(items, len(items), rng) == items
