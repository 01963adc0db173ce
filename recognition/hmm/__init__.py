"""Whole-word hidden Markov models: training, scoring and decoding.

They know nothing of lips or sound: a sequence is any array of shape (n_frames, n_features). Start
with ``word_models`` (the parameters), then ``baum_welch`` (training) and ``decoding`` (Viterbi).
``trellis`` holds the compiled recursions, and ``classifier`` is scikit-learn's interface to it all.
"""
