import csv
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from eigenlips import corpus, parallel
from eigenlips.corpus.media.video import open_video
from eigenlips.corpus.media.writing import write_video
from eigenlips.corpus.synthetic.articulation import Pose
from eigenlips.corpus.synthetic.drawing import Face
from eigenlips.errors import InputError
from eigenlips.recognition import LipTracker, track_clips
from eigenlips.recognition.tracking import video as lip_video


def read(path):
    table = np.genfromtxt(path, delimiter=",", skip_header=1, ndmin=2)
    np.testing.assert_array_equal(table[:, 0], np.arange(len(table)))
    return table[:, 1:41].reshape(-1, 20, 2)


def error(contour, reference):
    """The mean distance between two outlines, both ways, over the mouth's width."""
    distances = [
        np.mean([abs(cv2.pointPolygonTest(np.float32(b), point.tolist(), True)) for point in a])
        for a, b in ((contour, reference), (reference, contour))
    ]
    return np.mean(distances) / np.linalg.norm(reference[0] - reference[len(reference) // 2])


def height_correlation(contours, references):
    return np.corrcoef(np.ptp(contours[..., 1], axis=1), np.ptp(references[..., 1], axis=1))[0, 1]


@pytest.fixture(scope="module")
def talker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("talker")
    return folder, corpus.write_synthetic_talker(folder, 3, 7)


@pytest.fixture(scope="module")
def clips(talker, tmp_path_factory):
    return corpus.import_recordings(talker[0], tmp_path_factory.mktemp("clips")).clips


@pytest.mark.parametrize("preset", ["best", "lucey"])
def test_the_synthetic_talkers_true_contours_are_found(cli, talker, tmp_path, preset):
    folder, truth = talker
    cli("track", folder, "-o", tmp_path, "--preset", preset)
    assert sorted(path.stem for path in tmp_path.rglob("*.csv")) == sorted(truth)
    for name, true in truth.items():
        found = read(tmp_path / f"{name}.csv") - 0.5
        assert np.mean(list(map(error, found, true))) < 0.025
        if preset == "best":  # fine enough to show a slip of half a pixel
            assert np.abs((found - true)[:, [0, 10]].mean(axis=(0, 1))).max() < 0.4
        assert height_correlation(found, true) > 0.9
        confidence = np.loadtxt(tmp_path / "confidence" / f"{name}.tsv", skiprows=1)[:, 1]
        assert len(confidence) == len(true)
        assert 0.4 < confidence.min() <= confidence.max() <= 1


def test_faces_of_many_skin_tones(cli, data, tmp_path):
    cli("track", data / "faces", "-o", tmp_path)
    with (data / "faces" / "outer-lips.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    errors = [
        error(read(tmp_path / f"{row[0][:-4]}.csv")[0], np.array(row[5:], float).reshape(-1, 2))
        for row in rows
    ]
    assert np.median(errors) < 0.03
    assert np.mean(np.less(errors, 0.08)) >= 0.9


@pytest.mark.parametrize("name", ["bbaf2n", "bbizzn", "lrae3s"])  # whole, damaged, a frame short
def test_grid_as_distributed(cli, data, tmp_path, name):
    cli("track", data / "grid" / "s1-original" / f"{name}.mpg", "-o", tmp_path)
    found = read(tmp_path / f"{name}.csv")
    reference = np.load(data / "grid" / "s1-landmarks.npz")[name][:, :20]
    assert found.shape == reference.shape
    both = np.isfinite(found + reference).all(axis=(1, 2))
    assert both[15:].all()
    assert np.mean(list(map(error, found[both], reference[both]))) < 0.025
    assert height_correlation(found[both], reference[both]) > 0.9


def test_numbered_pictures_are_a_video_only_if_they_are_one_take(cli, data, tmp_path):
    for folder in ("people", "take"):
        (tmp_path / "in" / folder).mkdir(parents=True)
    frames, _ = corpus.read_video(data / "grid" / "s1" / "bbaf2n.mp4")
    for number, face in enumerate(sorted((data / "faces").glob("*.jpg"))[:10]):
        Image.open(face).reduce(4).save(tmp_path / "in" / "people" / f"face{number}.jpg")
        Image.fromarray(frames[30 + number]).save(tmp_path / "in" / "take" / f"{number}.png")
    cli("track", tmp_path / "in", "-o", tmp_path / "out")
    lengths = {path.stem: len(read(path)) for path in (tmp_path / "out").rglob("*.csv")}
    assert lengths == {"take": 10} | {f"face{number}": 1 for number in range(10)}


def test_no_mouth_gives_empty_cells_and_bad_files_stop_nothing(cli, talker, tmp_path):
    video = shutil.copy(next(talker[0].glob("*.mp4")), tmp_path / "good.mp4")
    (tmp_path / "good.TextGrid").write_text("labels play no part")
    (tmp_path / "broken.mp4").write_text("no video")
    Image.new("RGB", (320, 240), (200, 150, 130)).save(tmp_path / "wall.png")
    for _ in range(2):  # the second run does not take the first one's overview for a still
        said = cli("track", tmp_path, "-o", tmp_path / "out")
    assert "broken.mp4" in said
    assert "2 of 3 recordings" in said
    assert (tmp_path / "out" / "wall.csv").read_text().splitlines()[1:] == ["0" + "," * 83]
    assert np.isfinite(read(tmp_path / "out" / "good.csv")).all()

    assert "broken.mp4" in cli("track", tmp_path / "broken.mp4", "-o", tmp_path / "out", status=2)
    shutil.copy(video, tmp_path / "wall.mp4")
    assert "both give wall.csv" in cli("track", tmp_path, "-o", tmp_path / "out", status=2)


def test_a_users_tables_are_never_overwritten(cli, talker, tmp_path):
    video = next(talker[0].glob("*.mp4"))
    table = tmp_path / f"{video.stem}.csv"
    assert "labels of" in cli("track", video, "-o", video.parent, status=2)
    cli("track", video, "-o", tmp_path)
    assert "is being read" in cli("track", video, "-o", tmp_path, "--landmarks", table, status=2)
    cli("track", video, "-o", tmp_path / "again", "--landmarks", table)
    assert 0 < np.mean(list(map(error, read(tmp_path / "again" / table.name), read(table)))) < 0.02
    table.write_text("start,end,word\n")
    assert "not a table of contours" in cli("track", video, "-o", tmp_path, status=2)
    assert table.read_text() == "start,end,word\n"


def test_contours_depend_on_their_own_utterance_alone(clips, tmp_path):
    clip = clips[0]
    first, _, last = (corpus.Token(clip, word, f"u{k}") for k, word in enumerate(clip.words))
    with parallel.workers(1):
        alone = track_clips([clip], tmp_path / "a", tokens=[first])[clip.name]
    together = track_clips(clips, tmp_path / "b", tokens=[first, last])
    np.testing.assert_array_equal(alone[first.span], together[clip.name][first.span])
    tracked = np.flatnonzero(np.isfinite(alone).all(axis=(1, 2)))
    np.testing.assert_array_equal(tracked, np.arange(first.span.start, first.span.stop))
    assert np.isnan(together[clips[1].name]).all()


def test_stored_contours_are_reused_unless_damaged(clips, tmp_path):
    clip = clips[0]
    first = track_clips([clip], tmp_path)[clip.name]
    moved = replace(clip, source=tmp_path / "gone.mp4")
    np.testing.assert_array_equal(track_clips([moved], tmp_path)[clip.name], first)
    with pytest.raises(InputError, match=r"gone\.mp4"):
        track_clips([moved], tmp_path, preset="lucey")
    next(tmp_path.glob("*.npz")).write_bytes(b"PK")
    np.testing.assert_array_equal(track_clips([clip], tmp_path)[clip.name], first)


@pytest.mark.parametrize("settings", [{"size": (48, 36)}, {"width": 2.8}, {"width": 1.0}])
def test_contours_are_in_the_clips_pixels_whatever_the_crop(talker, tmp_path, settings):
    mouth = corpus.MouthSettings(**settings)
    clip = corpus.import_recordings(next(talker[0].glob("*.mp4")), tmp_path, mouth).clips[0]
    found = track_clips([clip], tmp_path / "contours")[clip.name]
    in_source = [cv2.transform(c[None], m)[0] for c, m in zip(found, clip.to_source, strict=True)]
    assert np.mean(list(map(error, in_source, talker[1][clip.name]))) < 0.025


def test_a_take_is_tracked_in_runs_as_it_is_read(talker, monkeypatch):
    source, read, runs = next(talker[0].glob("*.mp4")), [], []
    crops, track_run = lip_video.Cropper.crops, lip_video.track_run

    def noting_crops(*arguments):
        for crop in crops(*arguments):
            read.append(crop)
            yield crop

    def noting_runs(tracker, frames, *more):
        runs.append(len(frames))
        assert len(read) == sum(runs)
        return track_run(tracker, frames, *more)

    monkeypatch.setattr(lip_video.Cropper, "crops", noting_crops)
    monkeypatch.setattr(lip_video, "track_run", noting_runs)
    monkeypatch.setattr(lip_video, "run_length", lambda size: 10)
    with open_video(source) as video:
        found = lip_video.track_video(video, corpus.MouthSettings(), LipTracker())
    assert max(runs) == 10
    assert max(map(error, found.lips.contours, talker[1][source.stem])) < 0.04
    assert found.least_sure.frame == found.lips.confidence.argmin()


def test_frames_behind_a_hand_are_empty_and_the_rest_keep_their_places(cli, data, tmp_path):
    frames, _ = corpus.read_video(data / "grid" / "s1" / "bbaf2n.mp4")
    frames[20:24] = 0  # short enough for the window to be carried across
    frames[40:55, 195:240, 120:200] = (200, 150, 90)
    (tmp_path / "take").mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / "take" / f"{number}.bmp")
    cli("track", tmp_path / "take", "-o", tmp_path / "out")
    found = read(tmp_path / "out" / "take.csv")
    kept = np.isfinite(found).all(axis=(1, 2))
    assert np.flatnonzero(~kept).tolist() == [*range(20, 24), *range(40, 55)]
    reference = np.load(data / "grid" / "s1-landmarks.npz")["bbaf2n"][:, :20]
    assert height_correlation(found[kept], reference[kept]) > 0.9


def test_the_table_has_the_inner_lip_and_the_mouths_true_measures(cli, tmp_path):
    face = Face.random(np.random.default_rng(0))
    jaws = np.sin(np.linspace(0, 2 * np.pi, 25)) ** 2
    images, true = face.draw(np.array([Pose(jaw, 0, 0, 0, 0, 0) for jaw in jaws]))
    write_video(tmp_path / "take.mkv", images, 25)
    cli("track", tmp_path / "take.mkv", "-o", tmp_path / "out")
    table = np.genfromtxt(tmp_path / "out/take.csv", delimiter=",", names=True)
    assert np.abs(table["width"] - np.ptp(true[..., 0], axis=1)).mean() < 3
    assert np.abs(table["height"] - (true[:, 15, 1] - true[:, 5, 1])).mean() < 2.5
    assert np.abs(table["opening"] - 19 * jaws).mean() < 2
    assert table["opening"][jaws < 0.01].max() < 1
    assert (
        np.diff([table[y] for y in ("y5", "inner_y5", "inner_y15", "y15")], axis=0) >= -0.1
    ).all()


def test_a_real_hand_empties_its_frames_and_is_named(cli, data, tmp_path):
    assert "The mouth is covered at 2." in cli("track", data / "talkers/hand.mp4", "-o", tmp_path)
    kept = np.isfinite(read(tmp_path / "hand.csv")).all(axis=(1, 2))
    assert kept[:57].all() and not kept[60:].any()  # model-labelled


def test_two_talking_faces_need_the_option(cli, data, tmp_path):
    left, right = (corpus.read_video(data / f"grid/s1/{n}.mp4")[0] for n in ("bbaf2n", "lrae3s"))
    write_video(tmp_path / "two.mkv", np.concatenate([left[20:50], right[20:50]], axis=2), 25)
    assert "--face 1" in cli("track", tmp_path / "two.mkv", "-o", tmp_path / "out", status=2)
    cli("track", tmp_path / "two.mkv", "-o", tmp_path / "out", "--face", 2)
    assert (read(tmp_path / "out/two.csv")[..., 0] > 360).all()


@pytest.mark.parametrize("folder", [".", "stimuli", "labels", "sourcedata/contours"])
def test_no_table_is_written_among_a_studys_files(cli, talker, study_copy, folder):
    before = set(study_copy.root.rglob("*"))
    cli("track", talker[0], "-o", study_copy.root / folder, status=2)
    assert set(study_copy.root.rglob("*")) == before
