"""The import step: what it keeps, what it leaves out, what it redoes, and the contact sheet."""

import csv
import json
import re
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest

import eigenlips
from eigenlips import corpus, parallel
from eigenlips.corpus import jobs
from eigenlips.corpus.mouth import extraction, locating, views
from eigenlips.corpus.review import contact_sheet
from eigenlips.errors import InputError
from eigenlips.study import Study, load_clips, open_recordings
from eigenlips.study.steps.importing import import_study


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    corpus.write_synthetic_talker(folder, 4)
    return folder


@pytest.fixture
def study(takes, tmp_path):
    shutil.copytree(takes, tmp_path / "study/takes")
    return eigenlips.study.init(tmp_path / "study", tmp_path / "study/takes")


@pytest.fixture
def decoded(monkeypatch):
    """The names of the recordings whose video is worked on."""
    names, extract = [], extraction.extract_clip

    def noting(source, *arguments, **options):
        names.append(source.stem)
        extract(source, *arguments, **options)

    monkeypatch.setattr(extraction, "extract_clip", noting)
    return names


def write(path, frames, fps=25):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "ultrafast", "crf": "15"})
        stream.height, stream.width = frames[0].shape[:2]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.copy(), "rgb24")))
        container.mux(stream.encode())
    corpus.write_textgrid(path.with_suffix(".TextGrid"), [corpus.Word("two", 0.1, 0.3)], 1)


def left_out(study):
    with (study.import_results / "left-out.csv").open(encoding="utf-8") as file:
        return {row["recording"]: row["reason"] for row in csv.DictReader(file)}


def with_lines(study, lines):
    study.file.write_text(study.file.read_text("utf-8") + "\n" + lines, "utf-8")
    return Study(study.root)


def test_bad_recordings_are_listed_and_stop_nothing(study, cli):
    folder = study.recordings
    (folder / "=junk.mp4").write_text("no video")
    (folder / "triple002.TextGrid").unlink()
    (folder / "triple003.TextGrid").write_bytes(b"\0\1\2")
    corpus.write_textgrid(folder / "triple004.TextGrid", [corpus.Word("one", 90, 91)], 100)
    shutil.copy(folder / "triple001.mp4", folder / "triple001.mpg")
    write(folder / "wall.mp4", np.full((10, 96, 128, 3), 120, np.uint8))
    assert "6 left out" in cli("import", study.root)
    assert [clip.name for clip in load_clips(study)] == ["triple001"]
    causes = {
        "'=junk": "is not a video",
        "triple001.mpg": "has the name of triple001.mp4",
        "triple002": "has no labels. Put",
        "triple003": "triple003.TextGrid",
        "triple004": "its labels run to 91.0 s",
        "wall": "neither a face nor a mouth",
    }
    reasons = left_out(study)
    assert reasons.keys() == causes.keys()
    for name, cause in causes.items():
        assert cause in reasons[name] and str(folder) not in reasons[name]


def test_an_unforeseen_fault_in_one_recording_is_listed_and_tried_again(study, monkeypatch):
    extract = extraction.extract_clip

    def failing(source, *arguments, **options):
        extract(source, *arguments, **options) if source.stem != "triple002" else 1 / 0

    with monkeypatch.context() as patch:
        patch.setattr(extraction, "extract_clip", failing)
        import_study(study)
    assert list(left_out(study)) == ["triple002"]
    import_study(study)
    assert len(load_clips(study)) == 4


def test_a_folder_with_nothing_usable_is_an_error_that_says_why(study, cli):
    cli("import", study.root)
    for label in study.recordings.glob("*.TextGrid"):
        label.unlink()
    message = cli("import", study.root, status=2)
    assert "No recording can be used" in message and "triple001.mp4 has no labels" in message
    assert len(left_out(study)) == 4
    with pytest.raises(InputError, match="eigenlips import"):
        load_clips(study)
    for video in study.recordings.iterdir():
        video.unlink()
    assert "holds no recordings. Put videos" in cli("import", study.root, status=2)


def test_only_what_changed_is_redone_and_nothing_stale_is_kept(study, decoded):
    folder = study.recordings
    import_study(study)
    first = study.clip_index.read_bytes()
    decoded.clear()
    import_study(study)
    assert study.clip_index.read_bytes() == first

    corpus.write_textgrid(folder / "triple001.TextGrid", [corpus.Word("nine", 0.2, 0.6)], 1)
    import_study(study)
    assert load_clips(study)[0].words == (corpus.Word("nine", 0.2, 0.6),)
    assert decoded == []

    write(folder / "triple002.mp4", corpus.read_video(folder / "triple002.mp4")[0][:20])
    (folder / "triple003.mp4").unlink()
    study = with_lines(study, "[mouth.recordings.triple004]\nwindow = [40, 40, 96, 72]")
    import_study(study)
    assert sorted(decoded) == ["triple002", "triple004"]
    assert len(load_clips(study)[1].frames) == 20
    # Each has two arrays, a record and a view. The others are the index, cards, checks and levels.
    assert len(list(study.clips.iterdir())) == 3 * 4 + 4


def test_checks_that_are_remembered_are_those_of_a_fresh_import(takes, tmp_path, monkeypatch):
    folder, store = shutil.copytree(takes, tmp_path / "takes"), tmp_path / "clips"
    assert not corpus.import_recordings(folder, store).doubts
    frames, _ = corpus.read_video(folder / "triple001.mp4")
    write(folder / "again.mp4", frames)
    shutil.copy(folder / "triple001.TextGrid", folder / "again.TextGrid")
    words = corpus.find_words(folder / "triple002.mp4")
    late = [corpus.Word(word.text, word.start + 0.6, word.end + 0.6) for word in words]
    corpus.write_textgrid(folder / "triple002.TextGrid", late, 3)
    fresh = corpus.import_recordings(folder, tmp_path / "fresh").doubts
    assert fresh.keys() == {"triple001", "triple002"}
    assert corpus.import_recordings(folder, store).doubts == fresh
    (store / "checks.json").write_text("{")
    assert corpus.import_recordings(folder, store).doubts == fresh
    monkeypatch.delattr(corpus.Clip, "frames")  # no clip need be opened again
    assert corpus.import_recordings(folder, store).doubts == fresh


@pytest.mark.parametrize("file", ["checks.json", ".loudness.json"])
def test_what_is_remembered_is_not_believed_once_it_is_altered(study, file):
    import_study(study)
    sheet = study.import_results / "contact-sheet.html"
    first, memo = sheet.read_bytes(), study.clips / file
    altered, count = re.subn(r'("[0-9a-f]{70})[0-9a-f]', r"\1z", memo.read_text())
    assert count
    memo.write_text(altered)
    import_study(study)
    assert sheet.read_bytes() == first


def test_a_damaged_store_is_mended(study, decoded):
    import_study(study)
    clips = load_clips(study)
    before = [np.array(clip.frames) for clip in clips]
    clips[0].store.write_bytes(clips[0].store.read_bytes()[:5000])
    clips[1].store.unlink()
    decoded.clear()
    import_study(study)
    assert sorted(decoded) == ["triple001", "triple002"]
    for clip, frames in zip(load_clips(study), before, strict=True):
        np.testing.assert_array_equal(clip.frames, frames)


KILLED = """
import os, sys
from eigenlips import parallel, study
from eigenlips.study.steps.importing import import_study
from eigenlips.corpus.mouth import cropping
crop, calls = cropping.crop_grey, iter(range(90))
cropping.crop_grey = lambda *a: crop(*a) if next(calls, None) is not None else os._exit(9)
with parallel.workers(1):
    import_study(study.Study(sys.argv[1]))
"""


def test_an_import_that_is_killed_carries_on_to_the_same_result(study, decoded, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, study.root]).returncode == 9
    assert list(study.clips.glob(".partial-*")) and not study.clip_index.exists()
    import_study(study)
    assert 0 < len(decoded) < 4 and not list(study.clips.glob(".partial-*"))
    fresh = corpus.import_recordings(study.recordings, tmp_path / "fresh").clips
    assert [c.store.name for c in load_clips(study)] == [c.store.name for c in fresh]


def test_a_full_disk_stops_the_import_and_blames_no_recording(study, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "save", full)
    with pytest.raises(OSError, match="No space"):
        import_study(study)
    # Another thread may still have its hidden, partial file, which is no clip.
    assert not list(study.clips.glob("[!.]*.npy")) and not study.clip_index.exists()


def test_workers_do_not_change_the_clips(takes, tmp_path, monkeypatch):
    def checksums(n_workers, source, store):
        with parallel.workers(n_workers):
            return [c.store.name for c in corpus.import_recordings(source, tmp_path / store).clips]

    alone = checksums(1, takes, "alone")
    assert checksums(2, takes, "threads") == alone
    assert checksums(4, takes / "triple001.mp4", "decoder") == alone[:1]
    monkeypatch.setattr(jobs, "_POOL_BYTES", 0)
    assert checksums(2, takes, "processes") == alone


def test_a_moved_study_keeps_its_clips(study, decoded, tmp_path):
    import_study(study)
    moved = Study(study.root.rename(tmp_path / "déplacé"))
    decoded.clear()
    import_study(moved)
    assert decoded == []
    assert all(clip.source.is_file() and clip.frames.any() for clip in load_clips(moved))


@pytest.mark.parametrize("key", ["checksum", "source"])
def test_an_index_cannot_name_files_elsewhere(study, key):
    import_study(study)
    index = json.loads(study.clip_index.read_text())
    index["clips"][0][key] = "../../elsewhere"
    study.clip_index.write_text(json.dumps(index))
    with pytest.raises(InputError, match="elsewhere"):
        load_clips(study)


def test_talkers_sizes_rates_and_stills_share_a_study(study):
    from PIL import Image

    folder = study.recordings
    frames, _ = corpus.read_video(folder / "triple001.mp4")
    (folder / "anna/day 1/stills").mkdir(parents=True)
    write(folder / "anna/fast.v2.MOV", frames.repeat(2, 0).repeat(3, 1).repeat(3, 2), fps=50)
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f"anna/day 1/stills/{number}.bmp")
    shutil.copy(folder / "triple001.TextGrid", folder / "anna/day 1/stills.TextGrid")
    import_study(study)
    stills, fast, plain, *_ = load_clips(study)
    assert [(c.name, c.talker, c.fps) for c in (stills, fast, plain)] == [
        ("anna/day 1/stills", "anna", 25),
        ("anna/fast.v2", "anna", 50),
        ("triple001", "", 25),
    ]
    for same in (stills.frames, fast.frames[::2]):
        assert np.abs(same.astype(int) - plain.frames).mean() < 2.5


def test_a_copy_of_a_recording_gives_no_second_token(study):
    for suffix in (".mp4", ".TextGrid"):
        original = study.recordings / f"triple002{suffix}"
        shutil.copy(original, original.with_stem("Copy of triple002"))
    assert "1 doubtful" in import_study(study)
    names = [utterance.name for utterance in corpus.find_utterances(load_clips(study))]
    assert names == ["triple001", "triple002", "triple003", "triple004"]


def test_recordings_open_without_a_study_or_through_one(study):
    with open_recordings(study.recordings / "triple002.mp4") as single:
        frames = np.array(single.clips[0].frames)
    assert not single.clips[0].store.exists()
    with open_recordings(study.root) as whole:
        assert whole.clips[1].store.parent == study.clips
        np.testing.assert_array_equal(whole.clips[1].frames, frames)
    (study.recordings / "triple002.TextGrid").unlink()
    with open_recordings(study.recordings / "triple002.mp4", need_words=False) as bare:
        assert bare.clips[0].words == ()
    with pytest.raises(InputError, match="no labels"), open_recordings(bare.clips[0].source):
        pass


def test_the_sheet_shows_a_missed_mouth_and_a_long_gap_first(study, page, monkeypatch):
    frames, _ = corpus.read_video(study.recordings / "triple001.mp4")
    frames[5:20] = 0
    write(study.recordings / "z & 'gap'.mp4", frames)
    study = with_lines(study, "[mouth.recordings.triple003]\nwindow = [48, 96, 64, 48]")
    monkeypatch.setattr(contact_sheet, "_PICTURED", 4)
    import_study(study)
    page.goto((study.import_results / "contact-sheet.html").as_uri())
    missed, gap, sound, _, last = (a.text_content() for a in page.locator("article").all())
    assert "z & 'gap'" in gap and "0.20–0.80 s" in gap and "“two” at 0.10 s" in gap
    assert "triple003" in missed and "does not seem to hold a mouth" in missed
    word = load_clips(study)[0].words[0]
    assert f"{word.text}{word.start:.2f}–{word.end:.2f}" in sound
    assert page.locator(".marked").count() == 2 and "synthetic" in page.inner_text(
        ".banner >> nth=0"
    )
    assert page.locator(".view image").count() == 4 and "no room for its pictures" in last
    page.fill("#search", "TRIPLE004")
    assert "triple004" in page.locator("article").text_content()


def test_a_held_recording_reaches_no_later_step_until_it_is_accepted(study, cli, decoded):
    frames, _ = corpus.read_video(study.recordings / "triple001.mp4")
    frames[15:25, 40:100, 40:140] = (90, 120, 200)
    write(study.recordings / "cup.mp4", frames)
    assert "1 of them held back" in cli("import", study.root)
    assert "The mouth is covered at 0.60–1.00 s" in left_out(study)["cup"]
    assert "cup" not in [clip.name for clip in load_clips(study)]
    for path in (study.root, study.recordings):  # as train, evaluate and transcribe open them
        with open_recordings(path) as opened:
            assert (len(opened.clips), [left.name for left in opened.left_out]) == (4, ["cup"])

    decoded.clear()
    settings = study.file.read_text("utf-8")
    study.file.write_text(settings.replace("[mouth]\n", '[mouth]\ndrop = ["triple002"]\n'), "utf-8")
    assert "no recording 'cap'" in cli("review", study.root, "--accept", "cap", status=2)
    cli("review", study.root, "--accept", "c*")
    cup, *others = load_clips(study.root)
    assert np.flatnonzero(~cup.usable).tolist() == list(range(15, 25))
    assert len(others) == 3 and list(left_out(study)) == ["triple002"] and decoded == []
    assert "cup" in [clip.name for clip in study.variant(seed=2).import_recordings()]

    frames[30:40, 40:100, 40:140] = (90, 120, 200)
    write(study.recordings / "cup.mp4", frames)
    assert "1 of them held back" in cli("import", study.root)  # what was accepted is gone


def test_a_frozen_study_keeps_its_clips_when_the_finder_changes(study_copy, cli, monkeypatch):
    events = study_copy.root / "sub-01/beh/sub-01_task-lipreading_events.tsv"
    events.parent.mkdir(parents=True)
    events.write_text("stim_file\ttarget\tresponse\na.mkv\tone\ttwo\n")
    first, second, *_ = load_clips(study_copy)
    first.store.unlink()
    cli("import", study_copy.root)
    assert first.frames.any()

    monkeypatch.setattr(jobs, "_METHOD", -1)
    monkeypatch.setattr(locating, "mouth_window", lambda lips, width: views.mouth_window(lips, 1.2))
    second.store.unlink()
    before = {path: path.read_bytes() for path in study_copy.clips.iterdir()}
    assert "another than the one that subjects saw" in cli("import", study_copy.root, status=2)
    assert {path: path.read_bytes() for path in study_copy.clips.iterdir()} == before
