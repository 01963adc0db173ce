"""How often `evaluate` says that two feature sets differ when none does, and its intervals' cover.

Each simulated study has eight feature sets that are equally good. A set is better or worse by
chance for each talker, and for each utterance. The folds, intervals and tests are the product's;
a nearest-mean classifier stands in for the HMMs, so that a study takes under a second.
The allowance for shared training tokens was chosen on other draws than these.
"""

import sys

import numpy as np
import pandas as pd
from common import print_table

from eigenlips.numerics.seeds import stream
from eigenlips.recognition.lucey.comparisons import accuracy_table, mcnemar_table
from eigenlips.recognition.lucey.examples import Example
from eigenlips.recognition.lucey.protocols import LEAVE_ONE_TALKER_OUT, choose_protocols

N_SETS, N_WORDS, N_FEATURES = 8, 10, 10
DESIGNS = {  # talkers, utterances of each, words in an utterance
    "1 talker, 200 single words": (1, 200, 1),
    "1 talker, 70 triples": (1, 70, 3),
    "6 talkers, 30 triples each": (6, 30, 3),
}


def draw_study(n_talkers, n_utterances, length, rng):
    """Return examples whose `images` are (sets, features): a point in each set's space."""
    examples = []
    for talker in range(n_talkers):
        style = rng.normal(0, 0.6, (N_WORDS, N_SETS, N_FEATURES))
        means = 3 * np.eye(N_WORDS)[:, None] + (style if n_talkers > 1 else 0)
        words = rng.permutation(n_utterances * length).reshape(-1, length) % N_WORDS
        for number, said in enumerate(words):
            noise = rng.lognormal(0, 0.5, (N_SETS, 1))
            for word in said:
                point = means[word] + noise * rng.normal(size=(N_SETS, N_FEATURES))
                examples.append(Example(word, f"{talker}/{number}", str(talker), point, None))
    return examples


def answer(folds):
    tokens, responses = [], []
    for train, test in folds:
        points, words = np.array([e.images for e in train]), np.array([e.word for e in train])
        means = np.array([points[words == word].mean(axis=0) for word in range(N_WORDS)])
        tested = np.array([example.images for example in test])
        responses.append(((tested[:, None] - means) ** 2).sum(axis=3).argmin(axis=1))
        tokens += [(example.talker, example.utterance, example.word) for example in test]
    table = pd.DataFrame(tokens, columns=["talker", "item", "target"]).reset_index(names="token")
    by_set = enumerate(np.concatenate(responses).T)
    tables = [table.assign(features=n, dimensions=1, response=said) for n, said in by_set]
    return pd.concat(tables, ignore_index=True)


def measure(name, n_studies):
    tests, accuracies = {}, {}
    for number in range(n_studies):
        examples = draw_study(*DESIGNS[name], stream(number, "equal sets"))
        for protocol, folds in choose_protocols(examples, 5, seed=number, notes=[]).items():
            unit = "talker" if protocol == LEAVE_ONE_TALKER_OUT else "item"
            if unit == "item" and DESIGNS[name][0] > 1:
                continue  # these speak of the talkers at hand, for whom the sets do differ
            answers = answer(folds)
            tests.setdefault(protocol, []).append(mcnemar_table(answers, unit))
            accuracies.setdefault(protocol, []).append(accuracy_table(answers, unit))
    for protocol, tables in accuracies.items():
        rows = pd.concat(tables)
        truth = rows["accuracy"].mean()
        covered = (rows["ci_low"] <= truth) & (truth <= rows["ci_high"])
        claimed = np.mean([table["p_holm"].min() < 0.05 for table in tests[protocol]])
        pairs = pd.concat(tests[protocol])
        has_zero = (pairs["ci_low"] <= 0) & (pairs["ci_high"] >= 0)
        shares = claimed, (pairs["p"] < 0.05).mean(), covered.mean(), has_zero.mean()
        yield name, protocol, *(f"{share:.1%}" for share in shares)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    claims = ["Some two rows differ", "A pair chosen beforehand differs"]
    print_table(
        ["Recordings", "Protocol", *claims, "Accuracies covered", "Differences covered"],
        (row for name in DESIGNS for row in measure(name, count)),
    )
