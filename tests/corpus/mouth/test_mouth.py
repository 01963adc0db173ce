"""The window sits on the mouth, by published and model-made landmarks, and stays still."""

import csv

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from eigenlips import corpus
from eigenlips.corpus.faces import detector
from eigenlips.corpus.faces.talkers import Talker
from eigenlips.corpus.media import sources
from eigenlips.corpus.mouth.locating import find_mouth
from eigenlips.errors import InputError

RESTING = (47.5, 35.5 - 0.03 * 96)  # where a crop of 96×72 has the lips' centre


def in_crop(clip, points):
    """(time, n, 2) points of the source frames, in the crop's pixels."""
    maps = clip.to_source[: len(points)]
    return np.einsum("tij,tnj->tni", np.linalg.inv(maps[..., :2]), points - maps[:, None, :, 2])


def lips_of(clip, points):
    """The lips' median centre and width in the crop."""
    lips = in_crop(clip, points[:, :20])[clip.usable[: len(points)]]
    return np.nanmedian(lips.mean(axis=1), axis=0), np.nanmedian(lips[:, 10, 0] - lips[:, 0, 0])


def assert_on_the_mouth(clip, points, within=3.5):
    centre, width = lips_of(clip, points)
    np.testing.assert_allclose(centre, RESTING, atol=within)
    assert 52 < width < 68


def path_of(clip):
    return clip.to_source @ np.array([47.5, 35.5, 1])


def test_centring_varies_by_under_two_per_cent_between_clips(data, crop):
    landmarks = np.load(data / "grid/s1-landmarks.npz")
    paths = sorted((data / "grid/s1").glob("*.mp4"))[1::20]
    centres, widths = zip(*(lips_of(crop(p), landmarks[p.stem]) for p in paths), strict=True)
    assert np.hypot(*np.std(centres, axis=0)) < 0.02 * np.mean(widths)
    np.testing.assert_allclose(np.mean(centres, axis=0), RESTING, atol=3)


def test_every_face_is_found(data):
    with (data / "faces/outer-lips.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    assert len(rows) == 51
    for name, *cells in rows:
        points = np.array(cells, float).reshape(-1, 2) @ [1, 1j]
        window = corpus.locate_mouth(corpus.read_video(data / "faces" / name)[0][0])
        assert abs(window.at(-0.03j) - points[2:].mean()) < 0.1 * abs(points[8] - points[2]), name
        assert abs(window.across / (points[1] - points[0]) / 1.3 - 1) < 0.15, name


def test_the_other_talkers_are_found(data, tmp_path):
    made = corpus.import_recordings(data / "grid/other-talkers", tmp_path, need_words=False)
    assert len(made.clips) == 9
    for clip in made.clips:
        assert clip.usable.all()
        assert made.facts[clip.name]["way"] == "face found" and not made.doubts
        colours = corpus.cut_frames(clip, colour=True).mean(axis=0)
        hue = colours[..., 0] / colours[..., :2].sum(axis=2)
        row, column = np.argwhere(hue > np.quantile(hue, 0.85)).mean(axis=0)  # the reddest part
        assert abs(column - RESTING[0]) < 8, clip.name
        assert -8 < row - RESTING[1] < 14, clip.name  # on dark skin, only the lower lip is red


@pytest.mark.parametrize(("name", "garbled"), [("bbaf2n", 0), ("lrae3s", 0), ("bwwuzn", 12)])
def test_the_original_and_its_copy_give_one_crop(data, crop, name, garbled):
    original, copy = crop(data / f"grid/s1-original/{name}.mpg"), crop(data / f"grid/s1/{name}.mp4")
    assert original.usable.tolist() == copy.usable.tolist()
    assert np.flatnonzero(~copy.usable).tolist() == list(range(garbled))
    assert np.abs(path_of(original) - path_of(copy))[garbled:].max() < 0.6
    a, b = (clip.frames[garbled:].astype(float) for clip in (original, copy))
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    assert np.abs(a - b).mean() < min(np.abs(a[1:] - b[:-1]).mean(), np.abs(a[:-1] - b[1:]).mean())


def test_a_smeared_mouth_under_sound_eyes_is_not_usable(data, crop):
    clip = crop(data / "grid/s1/pbio7a.mp4", held=True)
    assert np.flatnonzero(clip.usable).tolist() == [72, 73, 74]


def test_a_still_head_gives_a_still_crop(sentence, crop):
    frames, _ = sentence
    talking = np.repeat(frames[:1], 40, axis=0)
    talking[:, 200:] = frames[20:60, 200:]
    noise = np.random.default_rng(0).normal(0, 3, talking.shape)
    clip = crop((talking + noise).clip(0, 255).astype(np.uint8))
    assert np.ptp(path_of(clip), axis=0).max() < 0.1


def test_a_moving_head_is_followed(sentence, crop):
    frames, points = sentence
    moved, marks = [], []
    for n in range(40):
        turn = cv2.getRotationMatrix2D((160, 240), 8 * np.sin(n / 6), 1 + 0.1 * np.sin(n / 9))
        turn[:, 2] += (n + 30 * (n >= 25), -n / 2)  # with one jump, as at a cut
        moved.append(cv2.warpAffine(frames[0], turn, (360, 288), borderMode=cv2.BORDER_REPLICATE))
        marks.append(points[0] @ turn[:, :2].T + turn[:, 2])
    clip = crop(moved)
    assert clip.usable.all()
    assert np.ptp(in_crop(clip, np.array(marks))[:, [0, 10]], axis=0).max() < 1.5


@pytest.mark.parametrize("variant", ["small", "large", "grey", "dim", "tilted"])
def test_the_framing_does_not_depend_on_the_camera(sentence, crop, variant):
    frames, points = (part[::4] for part in sentence)
    size = {"small": (960, 720), "large": (1080, 864)}.get(variant, (360, 288))
    turn = cv2.getRotationMatrix2D((160, 180), 22 * (variant == "tilted"), 1)
    turn = np.eye(2, 3) * 3 if variant == "large" else turn
    frames = np.array([cv2.warpAffine(frame, turn, size) for frame in frames])
    if variant == "grey":
        frames = (frames @ [0.3, 0.59, 0.11]).astype(np.uint8)[..., None].repeat(3, axis=3)
    clip = crop(frames // 3 if variant == "dim" else frames)
    assert clip.usable.all()
    assert_on_the_mouth(clip, points @ turn[:, :2].T + turn[:, 2], 5)


def test_of_two_faces_the_one_that_talks_is_kept(data, sentence, crop):
    frames, points = sentence
    listener = corpus.read_video(data / "grid/other-talkers/lbbc2a.mpg")[0][0]
    larger = cv2.resize(listener, None, fx=1.3, fy=1.3)[60:348, 60:420]
    both = np.concatenate([frames, np.broadcast_to(larger, frames.shape)], axis=2)
    both[50:65, :, :360] = 90  # the talker is hidden for a while, and the other stays
    clip = crop(both, held=True)
    assert np.flatnonzero(~clip.usable).tolist() == list(range(50, 65))
    assert path_of(clip)[:, 0].max() < 200
    assert_on_the_mouth(clip, points, 4)


def test_short_gaps_are_bridged_and_long_ones_are_not(sentence, crop):
    frames = sentence[0].copy()
    frames[10:15, :188] = frames[40:60, :188] = 40  # something passes before the eyes
    frames[30] = 0
    clip = crop(frames, held=True)
    assert np.flatnonzero(~clip.usable).tolist() == [30, *range(40, 60)]
    assert np.abs(path_of(clip) - path_of(crop(sentence[0])))[10:15].max() < 1.5


def test_a_covered_mouth_is_not_usable(sentence, crop):
    frames = sentence[0].copy()
    frames[20:25, 200:250, 120:200] = frames[0, 120, 160]
    assert np.flatnonzero(~crop(frames, held=True).usable).tolist() == list(range(20, 25))


def test_a_long_take_is_sampled_all_through(sentence, film, crop, tmp_path, monkeypatch):
    frames, points = sentence
    monkeypatch.setattr(sources, "_HEAD_PACKETS", 10)
    empty = [np.broadcast_to(frames[0, :, -40:-39], frames[0].shape)] * 30  # before he sits down
    options = {"codec": "libx264", "layout": "yuv420p", "preset": "ultrafast", "g": "8"}
    for suffix in (".mp4", ".mts"):
        clip = crop(film(tmp_path / f"long{suffix}", [*empty, *frames], **options))
        assert clip.usable.tolist() == [False] * 30 + [True] * 75
        assert_on_the_mouth(clip, np.concatenate([points[:30], points]))


def test_the_synthetic_lower_face_gets_one_steady_window(drawn, tmp_path):
    folder, contours = drawn
    clips = corpus.import_recordings(folder, tmp_path).clips
    assert [clip.name for clip in clips] == list(contours)
    for clip in clips:
        assert clip.synthetic and clip.usable.all()
        assert np.ptp(clip.to_source, axis=0).max() == 0
        np.testing.assert_allclose(lips_of(clip, contours[clip.name])[0], RESTING, atol=2.5)
    scales = [clip.to_source[0, 0, 0] for clip in clips]
    assert np.ptp(scales) < 0.02 * np.mean(scales)


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("box", [(80, 176, 240, 280), (126, 192, 194, 242)])
def test_a_real_lower_face_or_mouth_gets_a_proposed_window(sentence, crop, box, grey):
    left, top, right, bottom = box
    frames = sentence[0][:, top:bottom, left:right]
    clip = crop(frames[..., 1:2].repeat(3, axis=3) if grey else frames)
    assert clip.usable.all()
    centre, width = lips_of(clip, sentence[1] - (left, top))
    np.testing.assert_allclose(centre, RESTING, atol=5)
    assert 45 < width < 70


@pytest.mark.parametrize("kind", ["black", "noise", "skin", "bars", "backdrop", "shirt", "eyes"])
def test_footage_with_no_mouth_is_refused(sentence, crop, kind):
    real, rng = sentence[0][::5], np.random.default_rng(0)
    frames = {
        "black": np.zeros((12, 96, 128, 3)),
        "noise": rng.integers(0, 256, (12, 96, 128, 3)),
        "skin": rng.normal((200, 150, 120), 3, (12, 96, 128, 3)),
        "bars": rng.integers(0, 256, (1, 1, 8, 3)).repeat(16, 2).repeat(96, 1).repeat(12, 0),
        "backdrop": real[:, :200, 240:],
        "shirt": real[:, 244:, 20:140],
        "eyes": real[:, 60:186],
    }[kind]
    with pytest.raises(InputError, match=r"neither a face nor a mouth|mouth is out of the frame"):
        crop(frames.astype(np.uint8))


def test_a_given_window_is_cut_exactly(sentence, crop):
    clip = crop(sentence[0][:10], window=(112, 180, 96, 72))
    grey = sentence[0][:10, 180:252, 112:208] @ [0.299, 0.587, 0.114]
    np.testing.assert_allclose(clip.frames, grey, atol=2)
    with pytest.raises(InputError, match=r"is 360×288.*reaches 396"):
        crop(sentence[0][:10], window=(300, 180, 96, 72))


def test_given_points_set_the_scale_and_the_head_is_followed(sentence, crop):
    frames, points = sentence
    frames = np.array([np.roll(frame, n // 2, axis=1) for n, frame in enumerate(frames)])
    points = points + np.outer(np.arange(75) // 2, [1, 0])[:, None]
    shown = points[40]
    left, right, mouth = shown[20:22].mean(0), shown[22:].mean(0), shown[:20].mean(0)
    clip = crop(frames, points=(*left, *right, *mouth), width=2)
    np.testing.assert_allclose(in_crop(clip, points[:, :20])[40].mean(0), RESTING, atol=1)
    assert np.hypot(*clip.to_source[40, :, 0]) * 48 == pytest.approx(
        np.hypot(*(right - left)), rel=0.02
    )
    assert np.ptp(in_crop(clip, points)[:, 20:].mean(axis=1), axis=0).max() < 3  # of 30 moved


def landmark_table(kind, points):
    """The reference's points as each tool lays them out: a header, and a row for each frame."""
    if kind == "named":
        parts = [points[:, 22:], points[:, 20:22], points[:, :20]]  # the talker's own left
        names = [f"{part}_{axis}" for part in ("left_eye", "right_eye", "mouth") for axis in "xy"]
        return names, np.concatenate([part.mean(axis=1) for part in parts], axis=1)
    count, eyes, lips = {
        "openface": (68, [36, 39, 42, 45], range(48, 60)),
        "mediapipe": (
            478,
            [33, 133, 362, 263],
            [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91],
        ),
        "lips": (12, [], range(12)),
    }[kind]
    full = np.ones((len(points), count, 2))
    full[:, lips] = points[:, [0, 2, 4, 5, 6, 8, 10, 12, 14, 15, 16, 18]]
    full[:, eyes] = points[:, 20 : 20 + len(eyes)]
    number = np.arange(len(points))[:, None]
    if kind == "openface":
        names = [f" {axis}_{n}" for axis in "xy" for n in range(count)]
        values = [number + 1, number / 25, number * 0 + 1, full[..., 0], full[..., 1]]
        in_space = [f" {axis}_{n}" for axis in "XYZ" for n in range(count)]  # in millimetres
        values.append(np.full((len(points), 3 * count), -25.0))
        return ["frame", " timestamp", " success", *names, *in_space], np.hstack(values)
    full = full / (360, 288) if kind == "mediapipe" else full
    names = [f"{axis}{n}" for n in range(count) for axis in "xy"]
    return ["frame", *names], np.hstack([number, full.reshape(len(points), -1)])


@pytest.mark.parametrize("kind", ["openface", "mediapipe", "named", "lips"])
def test_landmarks_from_other_tools_give_the_same_kind_of_clip(sentence, crop, tmp_path, kind):
    frames, points = sentence
    names, rows = landmark_table(kind, points + np.random.default_rng(0).normal(0, 1, (75, 24, 2)))
    rows[10:14, 3:] = rows[50:70, 3:] = np.nan
    np.savetxt(tmp_path / "take.lm.csv", rows, "%.5g", ",", header=",".join(names), comments="")
    clip = crop(frames, landmarks=".lm.csv", held=True)
    assert np.flatnonzero(~clip.usable).tolist() == list(range(51, 69))
    assert_on_the_mouth(clip, points, 2)
    assert np.abs(np.diff(path_of(clip)[:50], axis=0)).max() < 0.4  # jitter's SD was 1 pixel


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (None, "does not exist"),
        ("frame,a,b\n0,1,2\n", "no column named x0"),
        ("frame,x0,y0\n0,100,abc\n", "line 2: y0 is 'abc'"),
        ("frame,x0,y0\n0,100,100\n", "gives no scale"),
        ("frame,x0,y0\n", "no row"),
        ("frame,x0,y0,x1,y1\n0,9,9,50,9\n0,99,9,150,9\n", "two rows for one frame"),
        ("time,x0,y0,x1,y1\n0,9,9,50,9\n4000,9,9,50,9\n", "times in seconds"),
    ],
)
def test_a_bad_landmark_table_is_explained(sentence, crop, tmp_path, table, message):
    if table:
        (tmp_path / "take.lm.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        crop(sentence[0][:3], landmarks=".lm.csv")


def test_lighting_is_corrected_only_when_asked(sentence, crop):
    frames = sentence[0][::5]
    shaded = (frames * np.exp(np.linspace(-1.2, 0, 360))[:, None]).astype(np.uint8)

    def difference(**settings):
        a, b = (crop(f, window=(130, 192, 60, 45), **settings).frames for f in (frames, shaded))
        return np.abs(a.astype(int) - b).mean()

    assert difference() > 50
    assert difference(correct_lighting=True) < 2


@pytest.mark.parametrize(
    "settings",
    [
        {"size": (100, 100)},
        {"window": (0, 0, 96, 72), "landmarks": ".csv"},
        {"points": (100, 100, 200, 100, 150, 20)},
        {"landmarks": "/../x.csv"},
    ],
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        corpus.MouthSettings(**settings)


@pytest.mark.parametrize("eye_distances", [2.2, 3])
def test_a_whole_face_in_a_tiny_frame_is_not_taken_for_a_mouth(data, eye_distances):
    frame = corpus.read_video(data / "grid/s1/bbaf2n.mp4")[0][0]
    [face] = detector.faces_in(frame)
    tiny = face.eyes.part(corpus.Window(0.4j, eye_distances)).crop(frame, (96, 96))
    assert isinstance(find_mouth([tiny], corpus.MouthSettings()), Talker)
