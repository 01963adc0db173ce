"""coder.html, in a real browser."""

from dataclasses import replace

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from eigenlips.coding import Coding, Reduction, fit_eigenlips, to_grey
from eigenlips.coding.assessment.page import write_assessment
from eigenlips.coding.assessment.tables import assess
from eigenlips.corpus import find_utterances
from eigenlips.study import load_clips, load_coders

MARGIN, ZOOM = 12, 12  # of a saved picture


@pytest.fixture(scope="module")
def coding(demo_study):
    return load_coders(demo_study).codings[None, (32, 24)]


@pytest.fixture(scope="module")
def utterances(demo_study):
    return find_utterances(load_clips(demo_study))


@pytest.fixture
def played(demo_study, utterances, page):
    """Open the demo's page, paused on its second clip, and return that utterance."""
    page.set_viewport_size({"width": 1366, "height": 768})
    page.emulate_media(reduced_motion="reduce")
    page.goto((demo_study.coder_results / "coder.html").as_uri())
    page.select_option("#clip", index=1)
    label = page.locator("#clip option").nth(1).inner_text()
    [utterance] = [u for u in utterances if label.endswith(f"({u.name})")]
    assert utterance.name in load_coders(demo_study).test
    return utterance


def pixels(page, canvas):
    rgba = page.eval_on_selector(
        canvas, "c => [...c.getContext('2d').getImageData(0,0,32,24).data]"
    )
    return np.reshape(rgba, (24, 32, 4))[..., 0]


def panel(picture, place):
    left = MARGIN + place * (32 * ZOOM + MARGIN)
    return picture[MARGIN : MARGIN + 24 * ZOOM, left : left + 32 * ZOOM]


def enlarged(image):
    return image.repeat(ZOOM, axis=0).repeat(ZOOM, axis=1)


def press(page, label, *keys):
    for key in keys:
        page.get_by_label(label, exact=True).press(key)


def saved(page, button):
    with page.expect_download() as download:
        page.press(button, "Enter")
    return download.value.path()


def test_channels_are_mixed_by_keyboard_and_saved_as_python_rebuilds_them(coding, played, page):
    eigenlips, images = coding.eigenlips, coding.reduction(played.undamaged_frames)
    codes, deviations = eigenlips.encode(images), np.sqrt(eigenlips.variances)
    page.fill("#frame", "8")
    assert np.array_equal(pixels(page, "#original"), images[7])
    for count in (1, len(eigenlips), 6):
        page.fill("#count", str(count))
        rebuilt = to_grey(eigenlips.decode(codes[:, :count]))[7]
        assert np.array_equal(pixels(page, "#rebuilt"), rebuilt)
    error = np.sqrt(np.square(rebuilt - images[7].astype(float)).mean())
    assert page.inner_text("#rebuilt-caption").endswith(f"of this frame: {error:.1f}")

    press(page, "Use channel 2", "Space")
    press(page, "Use channel 9", "Space")
    press(page, "Level of channel 4", "End", "ArrowLeft")
    mixed = codes * np.isin(np.arange(len(eigenlips)) + 1, [1, 3, 5, 6, 9])
    mixed[:, 3] = 2.9 * deviations[3]
    rebuilt = to_grey(eigenlips.decode(mixed))
    share = eigenlips.variances[[0, 2, 4, 5, 8]].sum() / eigenlips.total_variance
    assert page.inner_text("#mix") == (
        f"Channels 1, 3, 5–6, 9 follow the clip, with {share:.1%} of the variance. "
        "Channel 4 is held at +2.9 SD."
    )
    picture = np.array(Image.open(saved(page, "#clip-picture")).convert("L"))
    assert np.array_equal(panel(picture, 1), enlarged(rebuilt[7]))
    with av.open(saved(page, "#clip-film")) as film:
        frames = list(film.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(len(images)) / 25)
    for frame, *pair in zip(frames, images, rebuilt, strict=True):
        grey = frame.to_ndarray(format="rgb24")[..., 0]
        assert all(np.array_equal(panel(grey, n), enlarged(pair[n])) for n in (0, 1))

    press(page, "Only channel 3", "Enter")
    alone = eigenlips.decode(codes[:, :3] * [0, 0, 1])
    assert np.array_equal(pixels(page, "#rebuilt"), to_grey(alone)[7])

    press(page, "Enlarge channel 2", "Enter")
    page.locator("#gallery :checked").press("ArrowRight")
    page.fill("#swing", "1.5")
    picture = np.array(Image.open(saved(page, "#channel-picture")).convert("L"))
    for place, (canvas, level) in enumerate({"#low": -3, "#high": 3, "#swung": 1.5}.items(), 1):
        [expected] = to_grey(eigenlips.decode([[0, 0, level * deviations[2]]]))
        assert np.array_equal(pixels(page, canvas), expected)
        assert np.array_equal(panel(picture, place), enlarged(expected))
    swing = Image.open(saved(page, "#channel-film"))
    swing.seek(swing.n_frames // 2)
    assert np.array_equal(panel(np.array(swing.convert("L")), 1), panel(picture, 2))
    assert page.locator("#eigenlip").bounding_box()["width"] > 280


def test_it_tells_the_frame_resumes_and_agrees_with_its_tables(demo_study, coding, played, page):
    word = played.words[1]
    page.locator("#words button").nth(1).click()
    frame = int((word.start + word.end) / 2 * 25)
    number, count = frame - played.span.start + 1, len(played.undamaged_frames)
    assert (
        page.inner_text("#now") == f"Frame {number} of {count}, {frame / 25:.2f} s: “{word.text}”"
    )
    after = page.evaluate(  # the browser's clock has run on since the pause
        """() => {
            document.getElementById("play").click();
            [60000, 60100].forEach(tick);
            document.getElementById("play").click();
            return document.getElementById("frame").valueAsNumber;
        }"""
    )
    assert after == number + 2
    page.click("#play")
    page.wait_for_function("n => document.getElementById('frame').value != n", arg=after)
    page.click("#play")

    weights = pd.read_csv(demo_study.coder_results / "weights.csv", index_col="channel")
    first = np.square(coding.eigenlips.components[0]).reshape(24, 32)
    assert weights.loc[1, "middle"] == pytest.approx(first[8:16, 4:28].sum())
    assert weights.loc[:, "middle":"corners"].sum(axis=1).to_numpy() == pytest.approx(1)
    assert f"middle {weights.loc[1, 'middle']:.0%}" in page.inner_text("#chosen")
    most = weights["corners"].idxmax()
    assert f"{weights.loc[most, 'corners']:.0%} of channel {most}," in page.inner_text("#corners")

    links = set(page.eval_on_selector_all(".files a", "all => all.map(a => a.ariaLabel)"))
    assert links == {file.name for file in demo_study.coder_results.iterdir()} - {"coder.html"}
    assert "synthetic" in page.title()
    box = page.locator("#desk").bounding_box()
    assert box["y"] + box["height"] < 768
    page.emulate_media(media="print")
    assert all(table.is_visible() for table in page.locator("table").all())
    assert page.locator("select:visible, input[type=range]:visible").count() == 0


def test_a_backdrops_channel_is_named_and_names_stay_text(make_images, utterances, page, tmp_path):
    images = make_images(200, (8, 6))
    images[:, -1, 0] = np.resize([0, 255], len(images))
    coding = Coding(Reduction((8, 6)), fit_eigenlips([images], 3))
    name = "</script><b>two</b>"
    words = (replace(utterances[0].words[0], text=name),)
    odd = replace(utterances[0], name=name, words=words)
    assessment = assess(coding.eigenlips, images, images[:0])
    write_assessment(tmp_path, coding, assessment, [odd], talker=name, unseen=False)
    page.goto((tmp_path / "coder.html").as_uri())
    assert page.inner_text("#words") == name and name in page.title()
    warning = page.inner_text("#corners")
    assert f"away from the mouth: 2 ({assessment.weights['corners'][1]:.0%})." in warning
    assert 'focus = "oval"' in warning
