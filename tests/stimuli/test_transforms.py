"""Every picture, on a small study of the synthetic talker."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA

import eigenlips
from eigenlips.coding import Coding, Reduction
from eigenlips.conditions import Condition
from eigenlips.corpus import find_utterances, read_video
from eigenlips.corpus.media.writing import write_video
from eigenlips.errors import InputError
from eigenlips.stimuli import Renderer
from eigenlips.stimuli.transforms.scene import Scene
from eigenlips.study import load_coders, run_step
from eigenlips.study.pipeline.stamps import why_outdated

LUMA = [0.299, 0.587, 0.114]
DESIGN = {
    "versions": {"left-masked": "../masked"},
    "assignment": "same",
    "items_per_condition": 2,
    "practice_items": 0,
    "cross": [
        {"picture": ["outline", "points", "estimated", "still", "left-masked"]},
        {"picture": ["original", "pca"], "channels": 4, "colour": [False, True]},
        {"picture": "pca", "channels": 4, "omit": "1-2", "gain": 2, "blur": 3},
        {"picture": "pca", "channels": 4, "region": "face", "resolution": "32x24"},
    ],
}


@pytest.fixture(scope="module")
def study(tmp_path_factory, without_figures):
    root = tmp_path_factory.mktemp("pictures")
    eigenlips.corpus.write_synthetic_talker(root / "in", 6)
    (root / "masked").mkdir()
    for path in (root / "in").glob("*.mp4"):
        frames, fps = read_video(path)
        frames[:, :, : frames.shape[2] // 2] = 0
        write_video(root / "masked" / f"{path.stem}.mkv", frames, fps)
    coder = {"channels": 4, "focus": "whole"}
    study = eigenlips.study.init(root / "study", root / "in", stimuli=DESIGN, coder=coder)
    with without_figures():
        run_step(study, "stimuli")
    return study


@pytest.fixture(scope="module")
def utterances(study):
    """The training utterances, and the test ones."""
    everything, test = find_utterances(study.load_clips()), load_coders(study).test
    return [u for u in everything if u.name not in test], [u for u in everything if u.name in test]


@pytest.fixture(scope="module")
def show(study, utterances):
    """show(name): the frames of a test utterance in that condition."""
    renderer = study.load_renderer()
    return lambda name, n=0: renderer.render(utterances[1][n].tokens(), name).frames.astype(float)


def test_every_picture_has_the_timing_and_shape_of_the_original(study):
    manifest = study.load_manifest()
    assert (manifest.groupby("item")[["frames", "word_frames"]].nunique() == 1).all(axis=None)
    assert (manifest["width"] * 3 == manifest["height"] * 4).all()


@pytest.mark.parametrize("name", ["outline", "points", "estimated", "none"])
def test_every_frame_of_a_drawing_is_as_bright_as_the_resting_mouth(show, name):
    assert np.abs(show(name).mean(axis=(1, 2)) - show("still").mean()).max() <= 1


def test_the_manifest_has_a_column_for_each_factor_in_use(study):
    columns = ["picture", "channels", "omit", "gain", "split", "blur", "region", "colour"]
    manifest = study.load_manifest().drop_duplicates("condition").set_index("condition")
    cells = manifest.loc["pca4-test-omit1-2-gain2-blur3", columns].tolist()
    assert cells == ["pca", "4", "1-2", "2", "test", "3", "mouth", "False"]
    assert manifest.loc["left-masked", "picture"] == "left-masked" and "snr" not in manifest
    assert ",1-2,2,test,3," in study.manifest.read_text(encoding="utf-8")


@pytest.mark.parametrize(("cycles", "amplitude"), [(2, 0.5**0.25), (4, 0.5), (8, 0.5**4)])
def test_blur_halves_a_grating_at_its_cut_off(make_clip, tmp_path, cycles, amplitude):
    mouth = 96 * 0.79 / 1.3
    grating = 128 + 100 * np.cos(2 * np.pi * cycles * np.arange(96) / mouth)
    np.save(tmp_path / "a.npy", np.tile(grating.round().astype(np.uint8), (200, 72, 1)))
    [utterance] = find_utterances([replace(make_clip("a", "two"), store=tmp_path / "a.npy")])
    coding = Coding(Reduction((96, 72), (0, 255)), None)
    renderer = Renderer({(None, (96, 72)): coding}, (96, 72), fps=25, hold=0)
    row = renderer.render(utterance.tokens(), Condition(blur=4)).frames[0, 36]
    slope = np.polyfit(grating[12:-12], row[12:-12], 1)[0]
    assert slope == pytest.approx(amplitude, abs=0.01)


def test_a_mouth_is_measured_in_each_fixed_window(tmp_path, no_figures):
    contours = eigenlips.corpus.write_synthetic_talker(tmp_path / "in", 4)
    windows = {"triple00[12]": [40, 45, 96, 72], "triple00[34]": [16, 25, 144, 108]}
    study = eigenlips.study.init(
        tmp_path / "study",
        tmp_path / "in",
        mouth={"recordings": {names: {"window": window} for names, window in windows.items()}},
        coder={"channels": 4},
        stimuli={"cross": [{"blur": 2}], "items_per_condition": 1, "practice_items": 0},
    )
    run_step(study, "code")
    renderer = study.load_renderer()
    for clip in study.load_clips():
        corners = contours[clip.name][0, [0, 10]]
        true_width = np.linalg.norm(corners[1] - corners[0]) * 32 / clip.mouth.window[2]
        scene = Scene(clip, slice(0, 1), Condition(blur=2), renderer)
        assert scene.mouth_width == pytest.approx(true_width, rel=0.06)


def test_omit_and_gain_act_on_the_channels(study, show):
    eigenlips_ = load_coders(study).codings[None, (32, 24)].eigenlips
    plain = eigenlips_.encode(show("pca4"))
    omitted = eigenlips_.encode(show("pca4-omit2-3"))
    assert np.allclose(omitted, plain * [1, 0, 0, 1], atol=0.03 * np.abs(plain).max())
    rest = eigenlips_.encode(show("still"))
    halved = eigenlips_.encode(show("pca4-gain0.5"))
    assert np.allclose(halved, (plain + rest) / 2, atol=0.03 * np.abs(plain).max())


@pytest.mark.parametrize("name", ["still", "pca4-gain0"])
def test_a_still_is_the_same_whatever_is_said(show, name):
    assert np.ptp(np.concatenate([show(name, 0), show(name, 1)]), axis=0).max() == 0


def test_the_colour_coder_is_the_pca_of_the_training_images_alone(study, utterances, show):
    renderer = replace(study.load_renderer(), hold=0)
    train = [renderer.render(u.tokens(), "original-colour").frames for u in utterances[0]]
    pca = PCA(4, svd_solver="arpack").fit(np.concatenate(train).reshape(-1, 24 * 32 * 3) / 1.0)
    images = show("original-colour").reshape(-1, 24 * 32 * 3)
    expected = pca.inverse_transform(pca.transform(images)).clip(0, 255)
    assert np.abs(show("pca4-colour").reshape(expected.shape) - expected).max() < 1
    assert np.abs(show("original-colour") @ LUMA - show("original")).mean() < 2
    assert (show("original-colour")[..., 0] - show("original-colour")[..., 2]).mean() > 30


@pytest.mark.parametrize("name", ["outline", "points", "estimated"])
def test_a_drawing_lies_on_the_lips_and_opens_with_them(show, name):
    rgb = show("original-128x96-colour")
    lips = rgb[..., 0] > 1.6 * rgb[..., 1]
    frames = show(name)
    ink = frames > frames.mean() + 40

    def extent(masks, axis):
        lines = masks.sum(axis=axis) > 1
        return lines.argmax(axis=1), lines.shape[1] - lines[:, ::-1].argmax(axis=1)

    for axis in (1, 2):
        assert np.abs(np.subtract(extent(ink, axis), extent(lips, axis))).mean() < 4
    heights = [np.ptp(extent(masks, 2), axis=0) for masks in (ink, lips)]
    assert np.corrcoef(heights)[0, 1] > 0.8


def test_the_estimator_learns_from_training_utterances_alone(study, utterances):
    model = study.load_renderer().estimated_lips.models[None]
    assert model.bases_.eigenlips.n_images == sum(len(u.undamaged_frames) for u in utterances[0])


def test_a_version_is_cut_where_the_original_is(show):
    masked, original = show("left-masked"), show("original")
    assert masked[..., :6].max() == 0
    assert np.abs(masked - original)[..., -6:].max() < 6


def test_a_change_in_a_version_is_noticed_and_a_missing_video_named(study, tmp_path):
    shutil.copytree(study.root.parent / "masked", tmp_path / "masked")
    copy = eigenlips.study.Study(shutil.copytree(study.root, tmp_path / "study"))
    run_step(copy, "stimuli")
    assert why_outdated(copy, "stimuli") is None
    item = copy.load_manifest()["item"][0]
    (tmp_path / "masked" / f"{item}.mkv").unlink()
    with pytest.raises(InputError, match=f"has no video named {item}"):
        run_step(copy, "stimuli")


@pytest.mark.parametrize(
    ("stimuli", "message"),
    [
        ({"cross": [{"picture": "outline", "colour": True}]}, "colour needs a picture that is not"),
        ({"cross": [{"picture": "points", "region": "face"}]}, "region needs a picture that is"),
        ({"versions": {"pca5": "x"}}, "a condition's name already"),
        ({"versions": {"my mask": "x"}}, "letters, digits and hyphens"),
    ],
)
def test_what_has_no_meaning_is_refused(study, tmp_path, stimuli, message):
    with pytest.raises(InputError, match=message):
        eigenlips.study.init(tmp_path / "s", study.recordings, stimuli=stimuli)
