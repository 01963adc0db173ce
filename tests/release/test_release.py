"""What users stored with eigenlips 0.1.0 still opens, whole. ``make.py`` says what the files are.

Nothing here imports recordings or draws a talker, so a change to either cannot fail these tests.
"""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eigenlips.coding import PCACoder
from eigenlips.recognition import Take
from eigenlips.stimuli import read_manifest, read_stimulus
from eigenlips.storage.files import sha256
from eigenlips.study import (
    Model,
    Study,
    load_clips,
    load_coders,
    read_responses,
    status,
    subject_progress,
    transcribe,
)
from eigenlips.vocabulary import DIGITS

PRESETS = ("best", "lucey")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("release"), filter="data")
    return folder


@pytest.fixture
def stored(unpacked, tmp_path):
    return shutil.copytree(unpacked, tmp_path / "stored")


@pytest.fixture
def study(stored):
    return Study(stored / "study")


def checksums(*folders):
    return {p: sha256(p) for folder in folders for p in folder.rglob("[!.]*") if p.is_file()}


def test_the_study_opens_whole_and_only_the_machines_answer_again(study, cli, no_figures):
    steps = status(study).steps
    assert [steps[name] for name in ("import", "code", "stimuli", "simulate")] == ["done"] * 4
    assert "does it differently" in steps["recognize"]
    assert subject_progress(study) == [("01", 12, 12), ("02", 5, 12)]
    assert "--subject 02` resumes" in cli("status", study.root)
    kept = [study.stimuli, study.coders, study.clip_index.parent, *study.root.glob("sub-*")]
    before = checksums(*kept)
    assert cli("build", study.root).count("up to date") == 3
    assert checksums(*kept) == before

    clips = load_clips(study)
    assert [len(clip.words) for clip in clips] == [3] * 24
    assert all(clip.frames.shape == (len(clip.usable), 36, 48) for clip in clips)
    coders = load_coders(study)
    assert (len(coders.train), len(coders.test)) == (16, 8)
    manifest = read_manifest(study.manifest)
    assert (len(manifest), len(read_manifest(study.practice))) == (12, 1)
    for row in manifest.itertuples():
        frames, fps = read_stimulus(study.stimuli / row.stim_file)
        assert (frames.shape, fps) == ((row.frames, 24, 32), 25)
    assert not read_responses(study)["edited"].any()


def test_the_study_gives_the_same_scores(study, stored, cli, tmp_path, no_figures):
    cli("analyze", study.root, "-o", tmp_path / "new")
    keys = ["observer", "condition"]
    for name, rows, scores in (
        ("trials.csv", [*keys, "subject", "item"], ["target", "response"]),
        ("accuracy.csv", keys, ["accuracy"]),
    ):
        then, now = (
            pd.read_csv(folder / name, dtype={"subject": str}).sort_values(rows, ignore_index=True)
            for folder in (stored / "expected", tmp_path / "new")
        )
        pd.testing.assert_frame_equal(now[rows + scores], then[rows + scores])


def test_the_coders_give_the_same_codes_and_images(study, stored):
    expected = np.load(stored / "expected/coders.npz")
    for name, path in (("saved", stored / "coder.npz"), ("study", study.coders / "32x24.npz")):
        coder, codes = PCACoder.load(path), expected[f"{name}_codes"]
        np.testing.assert_allclose(coder.transform(expected["images"]), codes, atol=0.01)
        rebuilt = coder.inverse_transform(codes[:3])
        np.testing.assert_allclose(rebuilt, expected[f"{name}_rebuilt"], atol=0.01)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_models_name_and_find_the_same_words(study, stored, preset):
    model = Model.load(stored / f"{preset}.model")
    assert (model.preset, set(model.vocabulary.words), model.n_tokens) == (preset, set(DIGITS), 72)
    named = pd.read_csv(stored / f"expected/{preset}.csv")
    pd.testing.assert_frame_equal(transcribe(model, study.root)[named.columns], named)

    takes = [Take.of(clip) for clip in load_clips(study)]
    found = model.recogniser.read(takes, None, repeat=True)
    expected = json.loads((stored / "expected/found.json").read_bytes())[preset]
    assert [[[w.text, w.start, w.end] for w in words] for words in found] == expected


def test_the_half_done_sitting_resumes_in_a_real_window_and_finishes(study, booth):
    folder = study.root / "sub-02/beh"
    events = folder / "sub-02_task-digits_events.tsv"
    earlier = events.read_bytes()
    plan = json.loads(events.with_suffix(".json").read_bytes())["eigenlips"]["trials"]
    shutil.rmtree(study.recordings)

    booth.start("run", study.root, "--subject", "02")
    for planned in plan[5:]:
        trial = booth.until("offset")
        assert (trial["number"], trial["stim_file"]) == (planned["number"], planned["stim_file"])
        booth.keys(*(DIGITS.index(word) for word in trial["target"].split()), "Return")
    assert "finished all 12 trials" in booth.finish()

    kept = [events, *folder.glob("*.kept")]
    assert any(path.read_bytes().startswith(earlier) for path in kept)
    trials = read_responses(study).query("subject == '02'")
    assert trials["trial"].tolist() == list(range(1, 13))
    assert trials["trial"][trials["response"] != trials["target"]].tolist() == [2, 4]
    assert trials["trial"][trials["repeated"]].tolist() == [6]
    assert trials["finished"].all() and not trials["edited"].any()
