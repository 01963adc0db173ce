import numpy as np
import pytest

from eigenlips.coding import Coders, Coding, Reduction, fit_eigenlips
from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Token, Word, find_utterances
from eigenlips.errors import InputError
from eigenlips.stimuli import Item, Renderer
from eigenlips.vocabulary import DIGITS


def renderer(**options):
    eigenlips = fit_eigenlips([np.random.default_rng(0).normal(100, 9, (9, 3, 4))], 2)
    codings = {(None, (4, 3)): Coding(Reduction((4, 3), (0, 255)), eigenlips)}
    return Renderer(codings, (4, 3), **{"fps": 25.0, "hold": 0.08} | options)


def tokens(*clips):
    return [token for utterance in find_utterances(clips) for token in utterance.tokens(DIGITS)]


def numbers(rendered):
    """The recorded frame that each frame shows."""
    return rendered.frames[:, 0, 0].tolist()


def test_a_splice_shows_only_the_frames_of_its_words(make_clip):
    said = tokens(make_clip("a", "bin two now"), make_clip("b", "six please"))
    rendered = renderer().render(said, Condition())
    assert numbers(rendered) == [18, 18, *range(18, 26), 25, 25, 10, 10, *range(10, 18), 17, 17]
    assert rendered.word_frames == [slice(2, 10), slice(14, 22)]
    coded = renderer().render(said, Condition.of(picture="pca", channels=2))
    assert (coded.frames.shape, coded.word_frames) == (rendered.frames.shape, rendered.word_frames)


def test_a_whole_utterance_keeps_its_margins_but_no_damaged_frame(make_clip):
    whole = renderer(whole_length=3, hold=0)
    rendered = whole.render(tokens(make_clip("a", "one two one")), Condition())
    assert numbers(rendered) == list(range(5, 39))
    assert rendered.word_frames == [slice(5, 13), slice(13, 21), slice(21, 29)]
    clip = make_clip("a", "one two one", damaged=[0, 7, 36])
    assert numbers(whole.render(tokens(clip), Condition())) == list(range(8, 36))
    assert numbers(whole.render(tokens(clip)[1:2], Condition())) == list(range(18, 26))
    with pytest.raises(InputError, match="damaged"):
        whole.render([Token(clip, Word("one", 0.2, 0.4), "a")], Condition())


def test_a_condition_can_be_given_by_name_and_tokens_as_an_item(make_clip):
    said = tokens(make_clip("a", "bin two now"))
    expected = renderer().render(said, Condition.of(picture="pca", channels=2, fps=12.5))
    found = renderer().render(Item("a", tuple(said)), "PCA2-test-12.5fps")
    assert np.array_equal(found.frames, expected.frames) and found.fps == 12.5


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("pca", 'not a condition; write one like "original"'),
        ("pca7-test", "7 channels were asked for, but this coder has 2"),
        ("pca2-test-8x6", "No coder was fitted at 8x6"),
        (7, "7 is not a condition"),
    ],
)
def test_a_condition_that_cannot_be_rendered_is_named(make_clip, condition, message):
    with pytest.raises(InputError, match=message):
        renderer().render(tokens(make_clip("a", "two")), condition)


def test_what_is_not_a_list_of_tokens_is_named(make_clip):
    [utterance] = find_utterances([make_clip("a", "two")])
    for wrong in ([], utterance, [utterance], utterance.tokens()[0], "two"):
        with pytest.raises(InputError, match=r"such as utterance.tokens\(\)"):
            renderer().render(wrong, "original")


def test_stimuli_items_and_coders_show_themselves_in_a_notebook(make_clip, page):
    item = Item("<b>", tuple(tokens(make_clip("a", "two six"))))
    rendered = renderer().render(item, "pca2-test")
    coders = Coders(renderer().codings, frozenset("a"), frozenset())
    assert max(len(repr(shown)) for shown in (item, rendered, coders, renderer())) < 80
    page.set_content(rendered._repr_html_() + item._repr_html_() + coders._repr_html_())
    page.wait_for_function("document.querySelector('video').currentTime > 0")
    seconds = page.evaluate("document.querySelector('video').duration")
    assert seconds == pytest.approx(len(rendered.frames) / 25, abs=0.01)
    assert page.locator("video").count() == 3 and page.locator("b").count() == 0
    assert page.evaluate("document.querySelector('img').naturalWidth") > 1000


def test_no_damaged_frame_reaches_a_coder(make_clip):
    [utterance] = find_utterances([make_clip("a", "bin two", damaged=[6, 12])])
    assert utterance.undamaged_frames[:, 0, 0].tolist() == [*range(7, 12), *range(13, 31)]


def test_recordings_of_other_rates_keep_their_speed(make_clip):
    fast, slow = make_clip("a", "two", fps=50.0), make_clip("b", "six", fps=12.5)
    rendered = renderer(hold=0).render(tokens(fast, slow), Condition())
    assert numbers(rendered) == [*range(21, 36, 2), 5, 5, 6, 6, 7, 7, 8, 8]


@pytest.mark.parametrize("fps", [5, 10, 12.5, 29.97, 50])
def test_a_conditions_frame_rate_changes_no_duration(make_clip, fps):
    said = tokens(*(make_clip(name, "two") for name in "abc"))
    rendered = renderer().render(said, Condition(fps=fps))
    assert abs(len(rendered.frames) / rendered.fps - 3 * 0.48) <= 0.5 / fps
    for n, span in enumerate(rendered.word_frames):
        assert abs(span.start / fps - (0.48 * n + 0.08)) <= 0.5001 / fps
