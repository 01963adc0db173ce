import errno
import json
import shutil
import tempfile
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eigenlips.corpus import cut_frames, import_recordings, read_labels, read_video
from eigenlips.corpus.media.writing import MP4, write_video
from eigenlips.corpus.mouth.throat import have_throats, with_throats
from eigenlips.errors import InputError
from eigenlips.recognition.lipreader.transcription import transcribe_clips
from eigenlips.study import Model, init, train, transcribe
from eigenlips.study.steps.importing import load_clips


@pytest.fixture(scope="module")
def grid(data, cli, tmp_path_factory):
    """A model of 70 GRID clips, and the original MPEG-1 files of twelve others."""
    folder = tmp_path_factory.mktemp("grid")
    originals = sorted((data / "grid" / "s1-original").glob("*.mpg"))
    for name in ("train", "bare", "blind"):
        (folder / name).mkdir()
    others = [p for p in (data / "grid" / "s1").glob("*.mp4") if p.stem not in str(originals)]
    for video in sorted(others)[::10]:
        for path in (video, video.with_suffix(".align")):
            shutil.copy(path, folder / "train")
    truth = []
    for number, video in enumerate(originals):
        words = read_labels(video.with_suffix(".align"))
        for name in ("bare", "blind"):
            shutil.copy(video, folder / name / f"{number:02}.mpg")
        lines = [f"{word.start}\t{word.end}\t?\n" for word in words]
        (folder / "blind" / f"{number:02}.txt").write_text("".join(lines))
        truth += [(f"{number:02}.mpg", word.start, word.end, word.text) for word in words]
    cli("train", folder / "train", "-o", folder / "model", "--words", "all", "--jobs", 1)
    return folder, pd.DataFrame(truth, columns=["file", "start", "end", "word"])


@pytest.fixture(scope="module")
def digits(demo_study, tmp_path_factory):
    path = tmp_path_factory.mktemp("digits") / "model.npz"
    train(demo_study.root).save(path)
    return path


def test_real_words_are_named_in_the_spans_given(grid, cli):
    folder, truth = grid
    cli("transcribe", folder / "model", folder / "blind", "-o", folder / "named.csv")
    named = pd.read_csv(folder / "named.csv")
    pd.testing.assert_frame_equal(named.drop(columns="word"), truth.drop(columns="word"))
    assert (named["word"] == truth["word"]).mean() > 0.65


def test_a_model_does_not_depend_on_the_workers(grid, cli, tmp_path):
    (few := tmp_path / "few").mkdir()
    for path in sorted((grid[0] / "train").iterdir())[:20]:  # ten videos, each with its labels
        shutil.copy(path, few)
    for jobs in (1, 2):
        cli("train", few, "-o", tmp_path / f"model{jobs}", "--words", "all", "--jobs", jobs)
    assert (tmp_path / "model1").read_bytes() == (tmp_path / "model2").read_bytes()


def test_real_sentences_are_found_with_no_labels(grid):
    folder, truth = grid
    found = transcribe(folder / "model", folder / "bare", grammar="grid")
    assert found["file"].tolist() == truth["file"].tolist()
    assert (found["word"] == truth["word"]).mean() > 0.7
    assert (found["start"] - truth["start"]).abs().median() < 0.04


def test_a_name_comes_from_the_words_own_frames_alone(demo_study, digits, tmp_path):
    recogniser, clips = Model.load(digits).recogniser, load_clips(demo_study)[:10]
    hidden = []
    for number, clip in enumerate(clips):
        word, frames = clip.words[1], np.random.default_rng(0).permutation(clip.frames)
        span = clip.span(word.start, word.end)
        frames[span] = clip.frames[span]
        np.save(store := tmp_path / f"{number}.npy", frames)
        hidden.append(replace(clip, store=store, words=(replace(word, text="nine"),)))
    plain = [words[1].text for words in transcribe_clips(recogniser, clips)]
    assert [word.text for (word,) in transcribe_clips(recogniser, hidden)] == plain
    assert len(set(plain)) > 5


def test_a_word_with_no_usable_frame_gets_no_name(demo_study, digits):
    clip = load_clips(demo_study)[0]
    usable = clip.usable.copy()
    usable[clip.span(clip.words[2].start, clip.words[2].end)] = False
    (words,) = transcribe_clips(Model.load(digits).recogniser, [replace(clip, usable=usable)])
    assert [bool(word.text) for word in words] == [True, True, False]


def test_lucey_learns_a_chosen_vocabulary_and_the_file_says_so(study_copy, cli, tmp_path):
    model = tmp_path / "model"
    cli("train", study_copy.root, "-o", model, "--preset", "lucey", "--words", "1,Five,six")
    header = json.loads(zipfile.ZipFile(model).read("header.json"))
    assert header["vocabulary"]["words"] == ["five", "one", "six"]
    assert header["mouth"]["size"] == [96, 72]
    assert (header["preset"], header["synthetic"], header["format_version"]) == ("lucey", True, 2)
    table = transcribe(model, study_copy.root)
    table["truth"] = [word.text for clip in load_clips(study_copy) for word in clip.words]
    known = table[table["truth"].isin(["five", "one", "six"])]
    assert (known["word"] == known["truth"]).mean() > 0.9
    assert table["synthetic"].all()


def test_a_grammar_file_confines_each_place(demo_study, digits, tmp_path):
    video = shutil.copy(next(demo_study.recordings.glob("*.mp4")), tmp_path)
    (tmp_path / "g").write_text('# a triple\n1, Two\n\n3;4  # the middle\n"nine"\n', "utf-16")
    first, second, third = transcribe(digits, video, grammar=tmp_path / "g")["word"]
    assert first in ("one", "two") and second in ("three", "four") and third == "nine"


def test_a_talkers_window_is_kept_and_no_other_crop_stands_in_for_it(demo_study, tmp_path):
    videos = sorted(demo_study.recordings.glob("*.mp4"))
    for folder, chosen in {"old/anna": videos[:10], "new/anna": videos[10:12]}.items():
        (tmp_path / folder).mkdir(parents=True)
        for video in chosen:
            shutil.copy(video, tmp_path / folder)
            shutil.copy(video.with_suffix(".TextGrid"), tmp_path / folder)
    left, top = load_clips(demo_study)[0].to_source[0, :, 2].round().tolist()
    windows = {"anna/*": {"window": (left - 20, top - 10, 120, 90)}}
    mouth = {"recordings": windows | {"anna/odd": {"window": (0, 0, 40, 30)}}, "still_fps": 50}
    train(init(tmp_path / "study", tmp_path / "old", mouth=mouth).root).save(tmp_path / "model")

    model = Model.load(tmp_path / "model")
    assert (list(model.mouth.recordings), model.mouth.still_fps) == (["anna/*"], 50)
    as_study = init(tmp_path / "later", tmp_path / "new", mouth=mouth).root
    table, anna = transcribe(model, as_study), tmp_path / "new" / "anna"
    pd.testing.assert_frame_equal(transcribe(model, tmp_path / "new"), table)
    assert transcribe(model, anna)["word"].equals(table["word"])
    assert transcribe(model, anna / videos[10].name)["word"].equals(table["word"][:3])
    with pytest.raises(InputError, match="fixed windows alone"):
        transcribe(model, anna.rename(anna.with_name("ben")))


def test_each_recordings_window_follows_its_file_and_a_shared_one_its_talker(demo_study, tmp_path):
    videos = sorted(demo_study.recordings.glob("*.mp4"))
    left, top = load_clips(demo_study)[0].to_source[0, :, 2].round().tolist()
    places = {}
    for number, video in enumerate(videos[:8]):
        talker, shift = ("anna", 0) if number < 4 else ("ben", number)
        (tmp_path / "old" / talker).mkdir(parents=True, exist_ok=True)
        for path in (video, video.with_suffix(".TextGrid")):
            shutil.copy(path, tmp_path / "old" / talker)
        places[f"{talker}/{video.stem}"] = {"window": (left - shift, top, 120, 90)}
    study = init(tmp_path / "study", tmp_path / "old", mouth={"recordings": places})
    train(study.root).save(model := tmp_path / "model")

    assert list(Model.load(model).mouth.recordings) == ["anna/*"]
    pd.testing.assert_frame_equal(
        transcribe(model, tmp_path / "old"), transcribe(model, study.root)
    )
    assert len(transcribe(model, shutil.copy(videos[5], tmp_path / "renamed.mp4")))
    shutil.copy(videos[9], tmp_path / "old" / "ben" / videos[5].name)
    with pytest.raises(InputError, match="fixed windows alone"):
        transcribe(model, tmp_path / "old")


def test_mistakes_are_named(demo_study, digits, cli, tmp_path):
    video, out = next(demo_study.recordings.glob("*.mp4")), tmp_path / "out.csv"
    assert "--words all" in cli(
        "transcribe", digits, video, "-o", out, "--grammar", "grid", status=2
    )
    assert "no grammar" in cli("transcribe", digits, video, "-o", out, "--grammar", "g", status=2)
    assert "eigenlips train" in cli("transcribe", tmp_path / "none", video, "-o", out, status=2)
    assert "not an eigenlips model" in cli("transcribe", video, video, "-o", out, status=2)
    assert "--words" in cli("train", video, "-o", tmp_path / "m", "--words", "a,b", status=2)
    out.write_text("start,end,word\n0,1,one\n")
    assert "not be overwritten" in cli("transcribe", digits, video, "-o", out, status=2)
    assert "not be overwritten" in cli("train", video, "-o", out, status=2)
    among_stimuli = demo_study.stimuli / "out.csv"
    assert "belongs to the study" in cli("transcribe", digits, video, "-o", among_stimuli, status=2)
    assert "belongs to the study" in cli("train", video, "-o", among_stimuli, status=2)
    assert out.read_text() == "start,end,word\n0,1,one\n"


def test_a_full_disk_may_be_the_temporary_folders(cli, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("eigenlips.study.standalone.recordings.import_recordings", full)
    output = cli("train", tmp_path, "-o", tmp_path / "model", status=2)
    assert f"{tempfile.gettempdir()} (TMPDIR)" in output


@pytest.fixture(scope="module")
def views(grid, tmp_path_factory):
    """Folders of two GRID clips: whole, ending at the chin, and with a scarf."""
    folder = tmp_path_factory.mktemp("views")
    for number in range(2):
        frames, fps = read_video(grid[0] / "blind" / f"{number:02}.mpg")
        covered = frames.copy()
        covered[:, 250:] = np.where(np.arange(360) // 6 % 2, 30, 200)[:, None]
        for name, film in {"whole": frames, "chinless": frames[:, :256], "scarf": covered}.items():
            write_video(folder / name / f"{number}.mp4", film, fps, MP4)
            (folder / name / f"{number}.txt").write_text("0.5\t0.9\tone\n1.0\t1.4\ttwo\n")
    return folder


def test_the_throat_is_learned_from_enough_recordings_that_show_it(views, tmp_path):
    whole = import_recordings(views / "whole", tmp_path / "whole").clips
    chinless = import_recordings(views / "chinless", tmp_path / "chinless").clips
    assert have_throats(whole * 5)
    assert have_throats([*whole * 9, *chinless])
    assert not have_throats(whole * 4)
    assert not have_throats([*whole * 4, *chinless])
    assert not have_throats([*whole * 9, replace(whole[0], source=tmp_path / "lost.mp4")])


def test_the_throat_is_not_learned_if_the_mouth_alone_is_asked_for(grid, cli, tmp_path):
    for video in sorted((grid[0] / "train").glob("*.mp4"))[:11]:
        for path in (video, video.with_suffix(".align")):
            shutil.copy(path, tmp_path)
    cli("train", tmp_path, "-o", tmp_path / "model", "--mouth-only")
    assert not Model.load(tmp_path / "model").throat_recogniser


def test_the_throat_is_read_only_where_it_is_in_view(grid, views, cli, tmp_path):
    read = ("transcribe", grid[0] / "model", "-o", tmp_path / "words.csv")
    assert "too in 2 of 2" in cli(*read, views / "whole")
    assert "too in 0 of 2" in cli(*read, views / "scarf")
    assert "too in 0 of 2" in cli(*read, views / "chinless")
    model, scarf = Model.load(grid[0] / "model"), views / "scarf"
    mouth_model = replace(model, throat_recogniser=None)
    pd.testing.assert_frame_equal(transcribe(model, scarf), transcribe(mouth_model, scarf))


def test_nothing_is_read_outside_a_window_that_was_given(grid, views, cli, tmp_path):
    clip = import_recordings(views / "whole", tmp_path / "clips").clips[0]
    (scale, _, left), (_, _, top) = clip.to_source.mean(axis=0).tolist()
    mouth = {"window": (left, top, 96 * scale, 72 * scale)}
    study = init(tmp_path / "study", views / "whole", mouth=mouth)
    output = cli("transcribe", grid[0] / "model", study.root, "-o", tmp_path / "words.csv")
    assert "too in 0 of 2" in output


def test_throats_lie_where_a_cluster_can_reach_them_and_do_not_stay(views, tmp_path):
    clips = import_recordings(views / "whole", tmp_path).clips
    before = set(tmp_path.iterdir())
    with with_throats(clips) as (view, _):
        scratch = view.store.parent
        assert scratch.parent == tmp_path
        np.testing.assert_array_equal(view.frames, cut_frames(clips[0], region="throat"))
    assert set(tmp_path.iterdir()) == before
    scratch.mkdir()  # as a kill leaves it
    import_recordings(views / "whole", tmp_path)
    assert set(tmp_path.iterdir()) == before
