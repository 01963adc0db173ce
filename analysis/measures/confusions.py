"""What each word is taken for."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from eigenlips.analysis.inference.bootstrap import Bootstrap, columns, interval, ratio
from eigenlips.analysis.inference.quasi_f import Floats, Sample
from eigenlips.analysis.measures.accuracy import split
from eigenlips.analysis.trials.scored import ALL, Scores, present
from eigenlips.vocabulary import Vocabulary

MAX_VOCABULARY = 100
OTHER, NONE = "(other word)", "(no answer)"


class Confusions:
    """Every spoken word of a study, with the cell of the confusion matrix that it falls in."""

    def __init__(self, scores: Scores, vocabulary: Vocabulary) -> None:
        words = scores.words
        said, heard = present(words["target"]), present(words["response"])
        known = [word for word in vocabulary.words if word in said or word in heard]
        self.targets = [w for w in known if w in said] + [w for w in said if w not in known]
        self.responses = self.targets + [word for word in known if word not in said]
        self.responses += [OTHER] * bool(set(heard) - {*self.responses, ""}) + [NONE] * (
            "" in heard
        )
        place = {word: k for k, word in enumerate(self.responses)}
        places = [place.get(w or NONE, place.get(OTHER, 0)) for w in words["target"].cat.categories]
        row, column = (np.array(places)[words[name].cat.codes] for name in ("target", "response"))
        cells = words[["observer", "condition", "s", "i"]].assign(cell=row * len(place) + column)
        self.words: dict[tuple[str, str], pd.DataFrame] = {}
        """By observer and condition, with `ALL` where an observer has several."""
        for observer, own in cells.groupby("observer"):
            parts = {(observer, name): part for name, part in own.groupby("condition")}
            self.words |= ({(observer, ALL): own} if len(parts) > 1 else {}) | parts

    def matrix(self, observer: str, condition: str | None = None) -> pd.DataFrame:
        """Return counts of targets (rows) by responses: by default, over all conditions."""
        condition = condition or next(c for name, c in self.words if name == observer)
        words = self.words[observer, condition]
        counts = self.counts(words, np.zeros(len(words), int), 1)[0].astype(int)
        return pd.DataFrame(counts, pd.Index(self.targets, name="target"), self.responses)

    def counts(self, words: pd.DataFrame, unit: Any, units: int) -> Floats:
        """Return a matrix for each of some units, such as items: (units, targets, responses)."""
        shape = units, len(self.targets), len(self.responses)
        flat = unit * shape[1] * shape[2] + words["cell"].to_numpy()
        return np.bincount(flat, minlength=int(np.prod(shape))).reshape(shape).astype(float)

    def matrices(self) -> pd.DataFrame:
        """Return all the matrices, one under another. A response's column is ``as <word>``."""
        stacked = pd.concat(
            {key: self.matrix(*key) for key in self.words}, names=["observer", "condition"]
        )
        return stacked.add_prefix("as ").reset_index()

    def commonest(self) -> pd.DataFrame:
        """Return the pairs of words that were confused either way round, commonest first."""
        rows = []
        for key in self.words:
            counts = self.matrix(*key).reindex(self.responses, fill_value=0).to_numpy()
            named = np.array([word not in (OTHER, NONE) for word in self.responses])
            pairs = np.triu(counts + counts.T, 1) * named
            errors = counts.sum() - np.trace(counts)
            for j, k in sorted(np.argwhere(pairs).tolist(), key=lambda at: -pairs[*at]):
                both = self.responses[j], self.responses[k]
                rows.append(
                    (*key, *both, pairs[j, k], counts[j, k], counts[k, j], pairs[j, k] / errors)
                )
        names = ["a", "b", "count", "a_as_b", "b_as_a", "share_of_errors"]
        return pd.DataFrame(rows, columns=["observer", "condition", *names])

    def information(self) -> pd.DataFrame:
        """Return the bits that a response transmits about its target (Miller & Nicely 1955).

        The plug-in value is too high in small samples. The correction is the jackknife's, leaving
        out an item at a time, since every subject's answers to an item share its quirks.
        """
        rows = []
        for key, words in self.words.items():
            items = np.unique(words["i"], return_inverse=True)[1] % 200  # or a block at a time
            by_item = self.counts(words, items, n := items.max() + 1)
            total = by_item.sum(axis=0)
            plug_in, available = float(_bits(total)), float(_entropy(total.sum(axis=1)))
            bias = (n - 1) * (_bits(total - by_item).mean() - plug_in) if n > 1 else np.nan
            bits = float(np.clip(plug_in - bias, 0, plug_in))
            rows.append((*key, bits, plug_in, available, bits / (available or np.nan)))
        names = ["bits", "uncorrected_bits", "available_bits", "proportion"]
        return pd.DataFrame(rows, columns=["observer", "condition", *names])


def j_factors(scores: Scores, bootstrap: Bootstrap) -> pd.DataFrame:
    """Return log P(whole item right) / log P(word right): how many independent words an item is."""
    rows = [
        key | {"words": sample.words.mean()} | columns("j", interval(_j(sample, bootstrap)))
        for key, sample in split(
            scores.trials[scores.trials["words"] > 1], ["observer", "condition"]
        )
    ]
    return pd.DataFrame(rows)


def _j(sample: Sample, bootstrap: Bootstrap) -> Floats:
    whole, word = bootstrap.mean(sample.whole()), bootstrap.mean(sample)
    return ratio(*(np.log(np.where((p > 0) & (p < 1), p, np.nan)) for p in (whole, word)))


def _entropy(counts: Floats) -> Floats:
    p = counts / counts.sum(axis=-1, keepdims=True)
    return np.asarray(-xlogy(p, p).sum(axis=-1) / np.log(2))


def _bits(matrices: Floats) -> Floats:
    joint = matrices.reshape(*matrices.shape[:-2], -1)
    return np.maximum(_entropy(matrices.sum(-1)) + _entropy(matrices.sum(-2)) - _entropy(joint), 0)
