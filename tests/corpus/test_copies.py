import shutil
from dataclasses import replace

import av
import numpy as np
import pytest

from eigenlips.corpus import find_utterances, import_recordings, write_synthetic_talker
from eigenlips.corpus.clips import Word
from eigenlips.corpus.copies import mark_copies


def reencode(source, target, *, crf, scale=1.0, skip=0):
    with av.open(source) as video:
        comment, frames = video.metadata["comment"], list(video.decode(video=0))[skip:]
    width, height = (2 * round(scale * side / 2) for side in (frames[0].width, frames[0].height))
    with av.open(target, "w") as video:
        video.metadata["comment"] = comment
        stream = video.add_stream("libx264", 25, {"crf": str(crf)}, width=width, height=height)
        for frame in frames:
            planes = frame.reformat(width, height).to_ndarray()
            video.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        video.mux(stream.encode())
    shutil.copyfile(source.with_suffix(".TextGrid"), target.with_suffix(".TextGrid"))


def copies(clips):
    marked = mark_copies([replace(clip, copy_of=None) for clip in clips])
    return {clip.name: clip.copy_of for clip in marked if clip.copy_of}


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    write_synthetic_talker(folder, 3)
    reencode(folder / "triple001.mp4", folder / "triple001-low.mp4", crf=33)
    reencode(folder / "triple001.mp4", folder / "triple001-small.mp4", crf=23, scale=0.7)
    reencode(folder / "triple002.mp4", folder / "triple002-trimmed.mp4", crf=23, skip=2)
    return import_recordings(folder, tmp_path_factory.mktemp("clips")).clips


EXPECTED = {
    "triple001-low": "triple001",
    "triple001-small": "triple001",
    "triple002-trimmed": "triple002",
}


def test_a_take_counts_once_however_it_was_saved(clips):
    assert copies(clips) == EXPECTED
    names = [utterance.name for utterance in find_utterances(mark_copies(clips))]
    assert names == ["triple001", "triple002", "triple003"]


def test_a_copy_is_found_with_word_times_of_its_own(clips):
    def relabelled(clip):
        words = tuple(Word(w.text, w.start + 0.02, w.end - 0.01) for w in clip.words)
        return replace(clip, words=words) if clip.name in EXPECTED else clip

    assert copies(map(relabelled, clips)) == EXPECTED


def test_a_blurred_copy_is_known_by_its_head(clips, tmp_path):
    original = next(clip for clip in clips if clip.name == "triple001")
    frames, swaying = original.frames.astype(float), original.to_source.copy()
    swaying[:, 0, 2] += np.sin(np.arange(len(frames)) / 5)
    original = replace(original, to_source=swaying)
    # Noise with two thirds of the movement's spread leaves a correlation of about 0.83.
    noise = np.random.default_rng(0).normal(size=(len(frames), 12, 16)).repeat(6, 1).repeat(6, 2)
    movement = (frames - frames.mean(axis=0)).reshape(-1, 12, 6, 16, 6).mean(axis=(2, 4)).std()
    np.save(tmp_path / "noisy.npy", (frames + noise * movement * 2 / 3).clip(0, 255).astype("u1"))
    words = tuple(Word(w.text, w.start + 0.005, w.end) for w in original.words)
    copy = replace(original, name="triple001-noisy", store=tmp_path / "noisy.npy", words=words)
    elsewhere = replace(copy, to_source=copy.to_source + np.float32([[0, 0, 5], [0, 0, -5]]))
    assert copies([original, copy]) == {copy.name: original.name}
    assert copies([original, elsewhere]) == {}


def test_another_take_is_no_copy_even_with_the_same_labels(clips):
    first, third = (clip for clip in clips if clip.name in ("triple001", "triple003"))
    assert copies([first, replace(third, words=first.words)]) == {}


def test_a_talkers_repetitions_of_a_word_are_no_copies(demo_study):
    one_word = [replace(clip, words=clip.words[:1]) for clip in demo_study.load_clips()]
    assert copies(one_word) == {}


def test_real_sentences_are_matched_with_their_other_encoding(data, tmp_path):
    names = [path.stem for path in sorted((data / "grid/s1-original").glob("*.mpg"))[:3]]
    for name in names:
        shutil.copyfile(data / f"grid/s1-original/{name}.mpg", tmp_path / f"{name}-old.mpg")
        shutil.copyfile(data / f"grid/s1/{name}.mp4", tmp_path / f"{name}.mp4")
        for stem in (name, f"{name}-old"):
            shutil.copyfile(data / f"grid/s1/{name}.align", tmp_path / f"{stem}.align")
    clips = import_recordings(tmp_path, tmp_path / ".clips").clips
    assert len(names) == 3 and copies(clips) == {f"{name}-old": name for name in names}


def test_labels_that_span_two_clips_of_one_length_are_no_sign_of_a_copy(data, tmp_path):
    for path in (data / "avletters/kate").glob("d[12].*"):
        shutil.copy(path, tmp_path)
    first, second = import_recordings(tmp_path, tmp_path / ".clips").clips
    assert first.words == second.words and copies([first, second]) == {}
