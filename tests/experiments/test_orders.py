import json
from collections import Counter
from itertools import groupby, pairwise

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from eigenlips.errors import InputError
from eigenlips.experiments import SittingSettings, choose_list, count_lists, trial_order
from eigenlips.experiments.procedure import rests


def manifest(assignment, conditions, items):
    if assignment == "rotated":
        cells = [
            (item, (item + number) % conditions, str(number))
            for item in range(items * conditions)
            for number in range(conditions)
        ]
    else:
        apart = items if assignment == "different" else 0
        cells = [(c * apart + item, c, "") for item in range(items) for c in range(conditions)]
    return pd.DataFrame(
        {"stim_file": f"{item}-{c}", "item": f"{item:03}", "condition": f"c{c}", "list": number}
        | {"utterances": json.dumps([f"u{item}", f"u{item + 1}"])}
        for item, c, number in cells
    )


def order(table, subject="01", seed=1, list_number=0, **settings):
    return trial_order(
        table, SittingSettings(**settings), seed=seed, subject=subject, list_number=list_number
    )


@given(
    assignment=st.sampled_from(["different", "same", "rotated"]),
    conditions=st.integers(1, 6),
    items=st.integers(8, 25),
    max_run=st.integers(1, 4),
    blocked=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_every_order_keeps_its_rules(assignment, conditions, items, max_run, blocked, seed):
    trials = order(
        manifest(assignment, conditions, items), seed=seed, max_run=max_run, blocked=blocked
    )
    assert trials["stim_file"].is_unique
    assert Counter(trials["condition"]) == {f"c{c}": items for c in range(conditions)}
    runs = [len(list(run)) for _, run in groupby(trials["condition"])]
    if blocked or conditions == 1:
        assert runs == [items] * conditions
    else:
        assert max(runs) <= max_run
    for first, second in pairwise(trials["utterances"].map(json.loads)):
        assert not set(first) & set(second)


def test_an_order_depends_on_the_seed_and_the_id_alone():
    table = manifest("same", 6, 25)
    first = order(table)
    assert first.equals(order(table.sample(frac=1, random_state=0)))
    assert not first.equals(order(table, subject="02"))
    assert not first.equals(order(table, seed=2))


@pytest.mark.parametrize("blocked", [False, True])
def test_a_list_changes_the_conditions_but_not_the_order_of_the_items(blocked):
    table = manifest("rotated", 3, 5)
    orders = [order(table, list_number=n, blocked=blocked) for n in range(count_lists(table))]
    assert len({tuple(trials["item"]) for trials in orders}) == 1
    assert sorted(pd.concat(orders)["stim_file"]) == sorted(table["stim_file"])


def test_no_condition_tends_to_come_first_or_last():
    table = manifest("different", 3, 4)
    orders = [order(table, subject=str(n))["condition"] for n in range(150)]
    for place in (0, -1):
        assert chisquare(list(Counter(o.iloc[place] for o in orders).values())).pvalue > 0.001


def test_an_impossible_order_is_refused():
    with pytest.raises(InputError, match="twice in a row"):
        order(manifest("same", 3, 1))


@given(st.integers(2, 6), st.lists(st.text("0123456789AB", min_size=1, max_size=3), max_size=30))
def test_lists_stay_balanced_whatever_the_ids(n_lists, ids):
    taken = []
    for subject in ids:
        taken.append(choose_list(subject, taken, n_lists))
        counts = [taken.count(number) for number in range(n_lists)]
        assert max(counts) - min(counts) <= 1


def test_consecutive_ids_have_their_own_lists_and_a_gap_is_filled_first():
    assert [choose_list(f"{n + 1:02}", [k % 3 for k in range(n)], 3) for n in range(5)] == [
        0,
        1,
        2,
        0,
        1,
    ]
    assert choose_list("07", [0, 1, 2, 0, 2], 3) == 1


@pytest.mark.parametrize("n_lists", [2, 3, 4, 5, 6, 8, 12])
def test_two_booths_with_odd_and_even_ids_stay_balanced_together(n_lists):
    booths = [[], []]
    for number in range(1, 40):
        booths[number % 2].append(choose_list(f"{number:02}", booths[number % 2], n_lists))
        counts = [(booths[0] + booths[1]).count(n) for n in range(n_lists)]
        assert max(counts) - min(counts) <= 1


def test_rests_come_at_the_interval_and_between_blocks():
    conditions = ["a"] * 5 + ["b"] * 5
    assert rests(conditions, SittingSettings(rest_every=5)) == {5}
    assert rests(conditions, SittingSettings(rest_every=0)) == set()
    assert rests(conditions, SittingSettings(rest_every=3, blocked=True)) == {3, 5, 8}
