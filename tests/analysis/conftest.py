import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eigenlips.vocabulary import DIGITS

# The tests run short versions of the benchmarks' simulated studies.
sys.path.append(str(Path(__file__).parents[2] / "benchmarks" / "analysis"))


@pytest.fixture(scope="session")
def draw():
    """draw({"a": 0.7, "b": 0.5}): a trial table with about those accuracies."""

    def table(accuracy, *, subjects=8, items=12, same=False, observer="human", prefix="", seed=0):
        rng, rows = np.random.default_rng(seed), []
        skill = rng.normal(0, 0.05, subjects)
        for k, (condition, p) in enumerate(accuracy.items()):
            for item in np.arange(items) + (0 if same else k * items):
                own = np.random.default_rng(item)  # an item is the same in every table
                said, ease = own.integers(10, size=3), own.normal(0, 0.1, 3)
                wrong = rng.random((subjects, 3)) > (p + ease + skill[:, None] if p < 1 else 1)
                for subject, heard in enumerate(said + wrong * rng.integers(1, 10, wrong.shape)):
                    words = (" ".join(DIGITS[n % 10] for n in row) for row in (said, heard))
                    rows.append(
                        (f"{prefix}{subject + 1:02}", observer, condition, f"{item:03}", *words)
                    )
        return pd.DataFrame(
            rows, columns=["subject", "observer", "condition", "item", "target", "response"]
        )

    return table
