import re
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.stats import chi2_contingency

from eigenlips.corpus.clips import find_utterances
from eigenlips.errors import InputError
from eigenlips.stimuli import Pool, StimulusSettings, draw_items, lay_out
from eigenlips.study.designs import DESIGNS as STUDIES
from eigenlips.vocabulary import DIGITS

DESIGNS = {
    "brooke-1": StimulusSettings(**STUDIES["brooke-1"]["stimuli"]),
    "brooke-2": StimulusSettings(),
}
NAMES = ["original", "original-16x12", *(f"pca{n}-{s}" for n in (5, 9) for s in ("train", "test"))]
designs = st.lists(st.sampled_from(NAMES), min_size=1, unique=True).map(tuple)


def spread(tokens):
    counts = Counter(token.word.text for token in tokens)
    return np.ptp([counts[digit] for digit in DIGITS])


def tokens_of(*sets):
    return [token for items in sets for item in items for token in item.tokens]


def check_sound(sets, practice, test, chosen):
    """No token twice, the right side of the split, and one talker an item."""
    tokens = tokens_of(*sets, practice)
    assert len(set(tokens)) == len(tokens)
    names = [item.name for items in (*sets, practice) for item in items]
    assert len(set(names)) == len(names)
    for split, items in zip(lay_out(chosen).splits, sets, strict=True):
        assert [len(item.tokens) for item in items] == [chosen.length] * chosen.items_per_condition
        assert not split or {t.utterance in test for t in tokens_of(items)} == {split == "test"}
        assert all(len({token.clip.talker for token in item.tokens}) == 1 for item in items)


def check_even(sets):
    assert spread(tokens_of(*sets)) <= 1
    for items in sets:
        assert spread(tokens_of(items)) <= 1
        assert all(spread(place) <= 1 for place in zip(*(i.tokens for i in items), strict=True))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("each", "n_practice"), [(70, 4), (45, 0)])
def test_the_papers_designs_are_exactly_balanced_down_to_450_tokens(
    draw, sentences, design, each, n_practice
):
    sets, practice, test = draw(sentences(each), **DESIGNS[design].model_dump())
    check_sound(sets, practice, test, DESIGNS[design])
    check_even(sets)
    assert (len(tokens_of(*sets)), len(practice)) == (450, n_practice)
    assert len(test) == round(10 * each / 3)


@pytest.mark.parametrize("seed", range(8))
def test_the_last_spare_tokens_are_found(draw, sentences, seed):
    check_even(draw(sentences(47), seed=seed, **DESIGNS["brooke-1"].model_dump())[0])


@settings(max_examples=30)
@given(designs, st.integers(1, 9), st.integers(1, 4), st.integers(1, 2), st.integers(0, 99))
def test_any_design_is_balanced(draw, sentences, conditions, count, length, n_talkers, seed):
    chosen = {"conditions": conditions, "items_per_condition": count, "words_per_item": length}
    clips = [clip for talker in "ab"[:n_talkers] for clip in sentences(30, talker)]
    sets, practice, test = draw(clips, seed=seed, **chosen)
    check_sound(sets, practice, test, StimulusSettings(**chosen))
    check_even(sets)


def test_a_word_does_not_foretell_the_next(draw, sentences):
    clips, pairs = sentences(10), np.zeros((10, 10))
    for seed in range(40):
        [items], _, _ = draw(clips, seed=seed, conditions=("original",), practice_items=0)
        for first, second in (pair for item in items for pair in pairwise(item.target.split())):
            pairs[DIGITS.index(first), DIGITS.index(second)] += 1
    assert chi2_contingency(pairs).pvalue > 0.01


def test_the_seed_alone_decides(draw, sentences):
    clips = sentences(10)

    def names(clips, **more):
        return [[i.name for i in items] for items in draw(clips, items_per_condition=4, **more)[0]]

    assert names(clips) == names(clips[::-1]) == names(clips, practice_items=0)
    assert names(clips) != names(clips, seed=2)


def test_real_triples_are_used_whole_and_balanced(draw, make_clip):
    rng = np.random.default_rng(0)
    clips = [make_clip(f"t{n}", " ".join(rng.choice(DIGITS, 3))) for n in range(300)]
    clips.append(make_clip("slip", "one er two three"))
    sets, practice, test = draw(clips)
    check_sound(sets, practice, test, DESIGNS["brooke-2"])
    assert all(len({t.utterance for t in item.tokens}) == 1 for items in sets for item in items)
    assert "slip" not in {token.utterance for token in tokens_of(*sets, practice)}
    assert max(spread(tokens_of(items)) for items in sets) <= 2  # at random it is about 8
    assert len(tokens_of(*draw(clips[:150])[0])) == 450


@pytest.mark.parametrize("items", ["words", "spliced"])
def test_words_of_one_utterance_stay_on_one_side(draw, make_clip, items):
    clips = [make_clip(f"t{n}", " ".join(np.roll(DIGITS, n)[:3])) for n in range(60)]
    chosen = {"items": items, "items_per_condition": 8}
    check_sound(*draw(clips, **chosen), StimulusSettings(**chosen))


def test_every_condition_has_the_same_talkers(draw, sentences):
    sets, practice, test = draw(sentences(50, "a") + sentences(9, "b") + sentences(30, "c"))
    check_sound(sets, practice, test, DESIGNS["brooke-2"])
    talkers = [Counter(item.tokens[0].clip.talker for item in items) for items in sets]
    assert talkers == [talkers[0]] * 6 and talkers[0]["b"] == 5


def test_a_damaged_word_is_never_used(draw, sentences, make_clip):
    damaged = [make_clip(f"bad{n}", "bin one now", damaged=[20]) for n in range(40)]
    sets, practice, _ = draw(sentences(8) + damaged, items_per_condition=4)
    assert not any(token.utterance.startswith("bad") for token in tokens_of(*sets, practice))


def test_too_few_tokens_get_the_numbers_and_a_fix_that_works(draw, sentences):
    with pytest.raises(InputError, match=r"need 450 tokens.* have 200 usable") as error:
        draw(sentences(20))
    fix = int(re.search(r"items_per_condition = (\d+)", str(error.value))[1])
    assert fix == 200 // 18
    draw(sentences(20), items_per_condition=fix)

    with pytest.raises(InputError, match="test_share") as error:
        draw(sentences(50), share=0.1)
    draw(sentences(50), share=float(re.search(r"test_share = ([\d.]+\d)", str(error.value))[1]))


@pytest.mark.parametrize("sevens", [0, 20])
def test_a_rare_word_is_named(draw, sentences, sevens):
    with pytest.raises(InputError, match=f"each needs 45, but seven has {sevens}"):
        draw(sentences([70] * 7 + [sevens] + [70] * 2))


def test_a_slight_shortage_is_shared_among_the_conditions(draw, sentences, caplog):
    sets, _, _ = draw(sentences([55] * 7 + [36] + [55] * 2))
    assert [[t.word.text for t in tokens_of(items)].count("seven") for items in sets] == [6] * 6
    assert "36 to" in caplog.text


@given(designs)
def test_a_rotated_design_is_a_latin_square(conditions):
    layout = lay_out(StimulusSettings(conditions=conditions, assignment="rotated"))
    for number in {showing.list_number or 0 for showing in layout.showings}:
        seen = [s for s in layout.showings if s.list_number in (None, number)]
        assert sorted(s.condition.name for s in seen) == sorted(conditions)
        assert sorted(s.item_set for s in seen) == list(range(len(conditions)))
    for item_set, split in enumerate(layout.splits):
        shown = Counter(s.condition for s in layout.showings if s.item_set == item_set)
        assert len(shown) == layout.splits.count(split) and len(set(shown.values())) == 1
        assert {condition.split for condition in shown} <= {None, split}


def test_the_same_items_are_shared_within_each_side():
    layout = lay_out(StimulusSettings(assignment="same"))
    assert sorted(layout.splits) == ["test", "train"]
    assert all(s.condition.split in (None, layout.splits[s.item_set]) for s in layout.showings)


def test_conditions_cross_with_resolutions_and_frame_rates():
    chosen = StimulusSettings(
        conditions=[" PCA5-test"], extra_resolutions=[[16, 12]], extra_frame_rates=[12.5]
    )
    assert [condition.name for condition in chosen.crossed] == [
        *("pca5-test", "pca5-test-12.5fps", "pca5-test-16x12", "pca5-test-16x12-12.5fps")
    ]


@pytest.mark.parametrize(
    "conditions",
    [["pca"], ["original", "Original"], ["original-0fps"], ["pca5000-test"], ["original-1x1"], []],
)
def test_bad_conditions_are_refused(conditions):
    with pytest.raises(ValidationError):
        StimulusSettings(conditions=conditions)


def grown(first, *added):
    return {"conditions": [*first, *added], "earlier": [{"conditions": first}]}


@pytest.mark.parametrize("assignment", ["different", "same", "rotated"])
def test_added_conditions_leave_the_others_their_items(draw, sentences, assignment):
    clips, first = sentences(40), ["original", "pca5-test"]
    design = {"items_per_condition": 10, "assignment": assignment, "share": 0.5}
    before, practice, _ = draw(clips, conditions=first, **design)
    design |= grown(first, "outline", "pca9-test")
    after, same_practice, test = draw(clips, **design)
    assert after[: len(before)] == before and same_practice == practice
    del design["share"]
    check_sound(after, practice, test, StimulusSettings(**design))


def test_a_set_that_can_come_from_either_side_makes_room(draw, sentences):
    clips, first = sentences(12), ["original", "pca5-test"]
    design = {"items_per_condition": 10, "share": 0.5}
    before, *_ = draw(clips, conditions=first, **design)
    after, _, test = draw(clips, **design, **grown(first, "pca9-test"))
    assert after[1] == before[1] and after[0] != before[0]
    assert {token.utterance for token in tokens_of(*after[1:])} == test


def test_added_sound_does_without_the_unheard_and_leaves_the_silent_items(sentences):
    clips = sentences(12)
    silent = StimulusSettings(conditions=["original"], items_per_condition=10)
    pool = Pool.gather(find_utterances(clips), DIGITS, silent)
    [before], _ = draw_items(pool, (), silent, seed=1)
    unheard = {clip.name for clip in clips[::3]}
    both = StimulusSettings(items_per_condition=10, **grown(["original"], "original-quiet"))
    [kept, added], practice = draw_items(pool, (), both, seed=1, unheard=unheard)
    assert kept == before and unheard & {token.utterance for token in tokens_of(before)}
    assert not unheard & {token.utterance for token in tokens_of(added, practice)}


SLOTS = [["blue", "red"], ["a", "b", "c", "d", "one"], ["one", "two"]]


def draw_in_slots(clips, **chosen):
    design = StimulusSettings(conditions=["original", "pca5-test"], **chosen)
    words = list(dict.fromkeys(word for slot in SLOTS for word in slot))
    pool = Pool.gather(find_utterances(clips), words, design, SLOTS)
    return pool, draw_items(pool, pool.choose_test(0.5, seed=1), design, seed=1)[0]


@pytest.mark.parametrize("items", ["auto", "spliced"])
def test_items_fill_the_slots_in_order_and_evenly(make_clip, items):
    said = list(product(*SLOTS)) * 6
    clips = [make_clip(f"s{n}", "bin {} at {} {} now".format(*s)) for n, s in enumerate(said)]
    pool, sets = draw_in_slots(clips, items=items, items_per_condition=10)
    assert pool.whole == (items == "auto")
    assert len(set(tokens_of(*sets))) == 60
    for items in sets:
        for slot, tokens in zip(SLOTS, zip(*(i.tokens for i in items), strict=True), strict=True):
            assert Counter(t.word.text for t in tokens) == dict.fromkeys(slot, 10 / len(slot))


def test_a_sentence_that_fills_the_slots_in_two_ways_or_none_is_no_item(make_clip):
    said = ["a blue b two", "blue one one", "blue red b two", "blue b one two", "b blue two"]
    clips = [make_clip(text, text) for text in said]
    pool = Pool.gather(find_utterances(clips), ["a"], StimulusSettings(items="utterances"), SLOTS)
    answers = {
        name: [token.word.text for piece in pieces for token in piece]
        for name, pieces in pool.pieces.items()
        if pieces
    }
    assert answers == {said[0]: ["blue", "b", "two"], said[1]: ["blue", "one", "one"]}


def test_a_vocabulary_may_have_more_words_than_the_items(make_clip, caplog):
    words = [f"w{n}" for n in range(500)]
    clips = [make_clip(f"{word}-{n}", word) for word in words[1:] for n in range(2)]
    design = StimulusSettings(items="words")
    pool = Pool.gather(find_utterances(clips), words, design)
    sets, _ = draw_items(pool, pool.choose_test(1 / 3, seed=1), design, seed=1)
    assert len({token.word.text for token in tokens_of(*sets)}) == 150
    assert "no usable token: w0" in caplog.text


@pytest.mark.parametrize("assignment", ["different", "rotated"])
def test_all_the_levels_of_a_track_show_the_same_items(assignment):
    cross = [{"picture": ["none", "original"], "snr": [-6, 0, 6]}, {"picture": "original"}]
    layout = lay_out(StimulusSettings(cross=cross, assignment=assignment), "snr")
    levels = Counter((s.list_number, s.item_set) for s in layout.showings)
    assert len(layout.sets) == 3 and set(levels.values()) == {1, 3}
    assert len({(s.list_number, s.item_set, s.condition.picture) for s in layout.showings}) == len(
        levels
    )
