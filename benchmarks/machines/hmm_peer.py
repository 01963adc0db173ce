"""Word HMMs as a user who knows NumPy would write them: the peer of `hmm.py` and `plain.py`.

hmmlearn spends its time in Python calls for each token. Here every token goes through each step
of the recursions at once, and the densities are matrix products.
"""

import numpy as np


class NumpyHMMs:
    """A left-to-right HMM for each word, with diagonal Gaussians and a forced end state."""

    def __init__(self, n_states=5, n_mixtures=2, n_iter=20):
        self.n_states, self.n_mixtures, self.n_iter = n_states, n_mixtures, n_iter

    def fit(self, sequences, labels):
        labels = np.asarray(labels)
        order = np.argsort(labels, kind="stable")
        self.words, word_of_token = np.unique(labels[order], return_inverse=True)
        frames, lengths = self._join([sequences[n] for n in order])
        moments = np.hstack([np.ones((len(frames), 1)), frames, frames**2])
        frames_a_word = np.bincount(word_of_token, lengths).astype(int)
        edges = np.cumsum(frames_a_word)[:-1]
        by_word = np.split(moments, edges)
        visits = np.bincount(word_of_token)[:, None]
        self.floor = 0.01 * frames.var(axis=0)

        # An even split among the states, and a random one among the mixtures.
        states = np.concatenate([np.arange(n) * self.n_states // n for n in lengths])
        shares = np.random.default_rng(0).dirichlet(np.ones(self.n_mixtures), len(frames)).T
        weights = shares[:, None, :] * np.eye(self.n_states)[:, states]
        self._maximise(np.split(weights, edges, axis=2), by_word, visits)
        for _ in range(self.n_iter):
            parts = [own @ rows.T for own, rows in zip(self.slopes, by_word, strict=True)]
            gaussians = np.hstack(parts).reshape(self.n_mixtures, self.n_states, -1)
            gaussians = np.exp(np.maximum(gaussians - gaussians.max(axis=(0, 1)), -200))
            densities = gaussians.sum(axis=0)
            posteriors = _posteriors(densities, lengths, self.stay[word_of_token].T)
            weights = gaussians * (posteriors / densities)
            self._maximise(np.split(weights, edges, axis=2), by_word, visits)
        return self

    def predict(self, sequences):
        order = np.argsort([-len(sequence) for sequence in sequences])  # the longest first
        frames, lengths = self._join([sequences[n] for n in order])
        moments = np.hstack([np.ones((len(frames), 1)), frames, frames**2])
        starts, stay = np.cumsum(lengths) - lengths, self.stay[:, :, None]
        alpha = np.zeros((*self.stay.shape, len(lengths)))
        alpha[:, 0] = 1
        scores = np.zeros((len(self.words), len(lengths)))
        for t in range(lengths[0]):
            n = np.sum(lengths > t)
            gaussians = self.slopes @ moments[starts[:n] + t].T
            peak = gaussians.max(axis=1)
            gaussians = np.exp(np.maximum(gaussians - peak[:, None], -200))
            now = alpha[:, :, :n]
            if t:
                moving = now[:, :-1] * (1 - stay[:, :-1])
                now *= stay
                now[:, 1:] += moving
            now *= gaussians.reshape(len(self.words), self.n_mixtures, -1, n).sum(axis=1)
            total = now.sum(axis=1)
            now /= total[:, None]
            scores[:, :n] += peak + np.log(total)
        scores += np.log(alpha[:, -1] * (1 - stay[:, -1]) + 1e-300)
        return self.words[scores.argmax(axis=0)][np.argsort(order)]

    def _join(self, sequences):
        """Return all the frames, and each token's length. Short tokens repeat their frames."""
        repeats = [-(-self.n_states // len(x)) for x in sequences]
        longer = [np.repeat(x, n, axis=0) for x, n in zip(sequences, repeats, strict=True)]
        return np.concatenate(longer, dtype=float), np.array([len(x) for x in longer])

    def _maximise(self, weights, by_word, visits):
        totals = np.array([w @ rows for w, rows in zip(weights, by_word, strict=True)])
        counts, sums, squares = np.split(totals, [1, 1 + len(self.floor)], axis=3)
        counts = counts + 1e-6  # (words, mixtures, states, 1)
        means = sums / counts
        variances = np.maximum(squares / counts - means**2, self.floor)
        in_state = counts.sum(axis=1, keepdims=True)
        self.stay = np.clip(1 - visits / in_state[:, 0, :, 0], 0.01, 0.99)
        offsets = np.log(counts / in_state)
        offsets -= 0.5 * (np.log(variances) + means**2 / variances).sum(axis=3, keepdims=True)
        slopes = np.concatenate([offsets, means / variances, -0.5 / variances], axis=3)
        self.slopes = slopes.reshape(len(self.words), -1, slopes.shape[3])


def _posteriors(densities, lengths, stay):
    """Scaled forward-backward. `densities` is (states, frames), and `stay` (states, tokens)."""
    order = np.argsort(-lengths)
    starts, stay = (np.cumsum(lengths) - lengths)[order], stay[:, order]
    move = 1 - stay[:-1]
    frames_at = [starts[: np.sum(lengths > t)] + t for t in range(lengths.max())]
    emitted = [densities[:, frames] for frames in frames_at]

    alphas = [np.zeros_like(stay)]
    alphas[0][0] = 1
    for now in emitted[1:]:
        n = now.shape[1]
        alpha = alphas[-1][:, :n] * stay[:, :n]
        alpha[1:] += alphas[-1][:-1, :n] * move[:, :n]
        alpha *= now
        alphas.append(alpha / alpha.sum(axis=0))

    posteriors, beta = np.empty_like(densities), np.zeros_like(stay)
    beta[-1] = 1
    for frames, alpha, now in reversed(list(zip(frames_at, alphas, emitted, strict=True))):
        n = len(frames)
        posteriors[:, frames] = alpha * beta[:, :n]
        ahead = beta[:, :n] * now
        ahead /= ahead.sum(axis=0)
        beta[:, :n] = ahead * stay[:, :n]
        beta[:-1, :n] += ahead[1:] * move[:, :n]
    return posteriors / (posteriors.sum(axis=0) + 1e-300)
