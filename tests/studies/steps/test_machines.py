import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eigenlips.errors import InputError
from eigenlips.parallel import workers
from eigenlips.recognition import Recogniser
from eigenlips.study import init, run_step
from eigenlips.study.steps import machines
from eigenlips.study.steps.machines import recognize_study


def trials(study):
    table = pd.read_csv(study.machine_trials, dtype=str)
    pairs = zip(table["target"].str.split(), table["response"].str.split(), strict=True)
    return table.assign(right=[np.mean(np.equal(*pair)) for pair in pairs])


def small_study(folder, demo_study, *, talkers=("",), n=40, machine=None, **stimuli):
    for number, video in enumerate(sorted(demo_study.recordings.glob("*.mp4"))[:n]):
        home = folder / "videos" / talkers[number // 10 % len(talkers)]
        home.mkdir(parents=True, exist_ok=True)
        for path in (video, video.with_suffix(".TextGrid")):
            shutil.copy(path, home)
    machine = {"presets": ["best"], "folds": 2} | (machine or {})
    stimuli = {"conditions": ["original"], "items_per_condition": 8, "practice_items": 0} | stimuli
    study = init(folder / "study", folder / "videos", machine=machine, stimuli=stimuli)
    run_step(study, "stimuli")
    return study


def test_four_machines_answer_every_stimulus_far_above_chance(demo_study):
    table, manifest = trials(demo_study), pd.read_csv(demo_study.manifest, dtype=str)
    assert set(table["subject"]) == {"best", "best-matched", "lucey", "lucey-matched"}
    assert set(table["observer"]) == {"machine"}
    for _, own in table.groupby("subject"):
        assert sorted(own["stim_file"]) == sorted(manifest["stim_file"])
        assert own["right"].mean() > 0.2


def test_answers_depend_on_neither_the_workers_nor_the_manifests_answers(demo_study, study_copy):
    manifest = pd.read_csv(study_copy.manifest, dtype=str, keep_default_na=False)
    manifest.assign(target="one one one", word_frames="[]").to_csv(study_copy.manifest, index=False)
    with workers(1):
        recognize_study(study_copy)
    assert trials(study_copy)["response"].equals(trials(demo_study)["response"])


def test_with_shuffled_labels_accuracy_is_at_chance_unless_the_folds_leak(
    tmp_path, demo_study, monkeypatch
):
    study = small_study(tmp_path, demo_study, items_per_condition=30)
    pool, rng = machines.gather_pool(study), np.random.default_rng(0)
    texts = iter(rng.permutation([t.word.text for (piece,) in pool.pieces.values() for t in piece]))
    false = {name: [str(next(texts)) for _ in piece] for name, (piece,) in pool.pieces.items()}
    manifest = pd.read_csv(study.manifest, dtype=str, keep_default_na=False)
    manifest["target"] = [" ".join(false[json.loads(u)[0]]) for u in manifest["utterances"]]
    manifest.to_csv(study.manifest, index=False)
    render, folds = machines._render, machines._folds

    def mislabelled(piece, *rest):
        take = render(piece, *rest)
        words = zip(take.words, false[piece[0].utterance], strict=True)
        return replace(take, words=tuple(replace(word, text=text) for word, text in words))

    monkeypatch.setattr(machines, "_render", mislabelled)
    recognize_study(study)
    assert trials(study)["right"].mean() < 0.2  # chance is 0.1, with a standard error of 0.03

    def leaky(*arguments):
        return [replace(fold, scripts=[[n] for n in range(40)]) for fold in folds(*arguments)]

    monkeypatch.setattr(machines, "_folds", leaky)
    recognize_study(study)
    assert trials(study)["right"].mean() > 0.35


@pytest.mark.parametrize("talkers", ["pooled", "separate", "unseen"])
def test_no_recogniser_is_trained_on_a_source_of_its_spliced_stimuli(tmp_path, demo_study, talkers):
    study = small_study(
        tmp_path, demo_study, talkers="ab", items="spliced", machine={"talkers": talkers}
    )
    pool, manifest = machines.gather_pool(study), machines.read_manifest(study.manifest)
    pieces = [piece for pieces in pool.pieces.values() for piece in pieces]
    folds = list(machines._folds(study, pool, pieces, manifest))
    assert sorted(row for fold in folds for row in fold.rows) == list(range(len(manifest)))
    for fold in folds:
        tokens = [pieces[n][0] for script in fold.scripts for n in script]
        shown = manifest.iloc[fold.rows]
        sources = {name for names in shown["utterances"] for name in json.loads(names)}
        assert not sources & {token.utterance for token in tokens}
        own = set(shown["talker"])
        expected = {"pooled": {"a", "b"}, "separate": own, "unseen": {"a", "b"} - own}[talkers]
        assert {token.clip.talker for token in tokens} == expected


@pytest.mark.parametrize("items", ["words", "spliced"])
def test_other_items_sizes_and_rates_are_read_from_pixels_alone(
    tmp_path, demo_study, monkeypatch, items
):
    conditions = ["original", "pca15-train-16x12-12.5fps"]
    machine = {"presets": ["best", "lucey"], "folds": 3}
    study = small_study(
        tmp_path, demo_study, items=items, conditions=conditions, assignment="same", machine=machine
    )
    read, trained_on = Recogniser.read, set()

    def watched(self, takes, slots):
        assert not any(take.words or take.contours for take in takes)
        return read(self, takes, slots)

    splice = machines._splice
    monkeypatch.setattr(Recogniser, "read", watched)
    monkeypatch.setattr(
        machines, "_splice", lambda t: trained_on.add((t[0].frames.shape[2], t[0].fps)) or splice(t)
    )
    recognize_study(study)
    assert trained_on == {(32, 25), (16, 12.5)}
    assert len(trials(study)) == 4 * 16
    assert trials(study)["right"].mean() > 0.2


def test_one_talker_cannot_be_unseen(tmp_path, demo_study):
    study = small_study(tmp_path, demo_study, n=20, machine={"talkers": "unseen"})
    with pytest.raises(InputError, match="needs two talkers"):
        recognize_study(study)
