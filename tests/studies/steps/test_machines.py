import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from eigenlips.corpus import find_utterances
from eigenlips.errors import InputError
from eigenlips.parallel import workers
from eigenlips.recognition.observers.machines import PresetObserver
from eigenlips.stimuli import read_stimulus
from eigenlips.study import init, load_clips, run_step
from eigenlips.study.steps.coders import code_study
from eigenlips.study.steps.machines import machine_trials, recognize_study


def trials(study):
    return scored(pd.read_csv(study.machine_trials, dtype=str))


def scored(table):
    pairs = zip(table["target"].str.split(), table["response"].str.split(), strict=True)
    return table.assign(right=[np.mean(np.equal(*pair)) for pair in pairs])


def small_study(folder, demo_study, *, talkers=("",), n=40, machine=None, coder=None, **stimuli):
    for number, video in enumerate(sorted(demo_study.recordings.glob("*.mp4"))[:n]):
        home = folder / "videos" / talkers[number // 10 % len(talkers)]
        home.mkdir(parents=True, exist_ok=True)
        for path in (video, video.with_suffix(".TextGrid")):
            shutil.copy(path, home)
    machine = {"presets": ["best"], "folds": 2} | (machine or {})
    stimuli = {"conditions": ["original"], "items_per_condition": 8, "practice_items": 0} | stimuli
    study = init(
        folder / "study", folder / "videos", coder=coder or {}, machine=machine, stimuli=stimuli
    )
    run_step(study, "stimuli")
    return study


def spy_on(study):
    """Return what each observer is given: its examples, and its stimuli's manifest rows."""
    given = []

    class Spy:
        def fit(self, examples):
            self.stimuli = []
            given.append((examples, self.stimuli))

        def respond(self, stimulus, choices):
            assert choices == [study.settings.vocabulary.words] * study.settings.stimuli.length
            assert not (stimulus.words or stimulus.utterances or stimulus.contours)
            self.stimuli.append(row_of[stimulus.frames.tobytes()])
            return ["one"] * len(choices)

    rows = pd.read_csv(study.manifest, dtype=str).itertuples()
    row_of = {read_stimulus(study.stimuli / row.stim_file)[0].tobytes(): row for row in rows}
    with workers(1):
        machine_trials(study, {"spy": Spy})
    return given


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


def test_with_shuffled_labels_accuracy_is_at_chance_unless_the_folds_leak(tmp_path, demo_study):
    study = small_study(tmp_path, demo_study, items_per_condition=30, machine={"matched": False})
    utterances = find_utterances(load_clips(study))
    texts = np.random.default_rng(0).permutation([w.text for u in utterances for w in u.words])
    false = {u.name: row for u, row in zip(utterances, texts.reshape(-1, 3).tolist(), strict=True)}
    manifest = pd.read_csv(study.manifest, dtype=str, keep_default_na=False)
    manifest["target"] = [" ".join(false[json.loads(u)[0]]) for u in manifest["utterances"]]
    manifest.to_csv(study.manifest, index=False)
    from_every_fold = {}

    class Misled(PresetObserver):
        def fit(self, examples):
            mislabelled = {}
            for take in examples:
                [name] = take.utterances
                words = zip(take.words, false[name], strict=True)
                mislabelled[name] = replace(take, words=tuple(replace(w, text=t) for w, t in words))
            from_every_fold.update(mislabelled)
            super().fit(list(mislabelled.values()))

    class Cheat(PresetObserver):
        def fit(self, examples):
            super().fit(list(from_every_fold.values()))

    honest = scored(machine_trials(study, {"misled": lambda: Misled("best")}))
    assert honest["right"].mean() < 0.2  # chance is 0.1, with a standard error of 0.03
    assert scored(machine_trials(study, {"cheat": lambda: Cheat("best")}))["right"].mean() > 0.35


@pytest.mark.parametrize("talkers", ["pooled", "separate", "unseen"])
def test_no_observer_is_shown_a_frame_of_its_spliced_stimuli(tmp_path, demo_study, talkers):
    study = small_study(
        tmp_path, demo_study, talkers="ab", items="spliced", machine={"talkers": talkers}
    )
    given = spy_on(study)
    answered = [row.stim_file for _, rows in given for row in rows]
    assert sorted(answered) == sorted(pd.read_csv(study.manifest)["stim_file"])
    for examples, rows in given:
        trained_on = {name for take in examples for name in take.utterances}
        assert not trained_on & {name for row in rows for name in json.loads(row.utterances)}
        shown = [read_stimulus(study.stimuli / row.stim_file)[0] for row in rows]
        learned = {frame.tobytes() for take in examples for frame in take.frames}
        assert not learned & {frame.tobytes() for frames in shown for frame in frames}
        own = {row.talker for row in rows}
        expected = {"pooled": {"a", "b"}, "separate": own, "unseen": {"a", "b"} - own}[talkers]
        assert {name.partition("/")[0] for name in trained_on} == expected


@pytest.mark.parametrize("items", ["words", "spliced"])
def test_other_items_sizes_and_rates_are_read_from_pixels_alone(tmp_path, demo_study, items):
    conditions = ["original", "pca15-train-16x12-12.5fps"]
    machine = {"presets": ["best", "lucey"], "folds": 3}
    study = small_study(
        tmp_path, demo_study, items=items, conditions=conditions, assignment="same", machine=machine
    )
    trained_on = {
        (take.frames.shape[2], take.fps, row.condition)
        for examples, rows in spy_on(study)
        for take in examples
        for row in rows
    }
    assert trained_on == {(32, 25, name) for name in conditions} | {(16, 12.5, conditions[1])}
    recognize_study(study)
    assert len(trials(study)) == 4 * 16
    assert trials(study)["right"].mean() > 0.2


@pytest.mark.parametrize("coder", ["pooled", "separate", "unseen"])
def test_nothing_that_is_learned_depends_on_an_unseen_talker(tmp_path, demo_study, coder):
    study = small_study(
        tmp_path,
        demo_study,
        talkers="ab",
        n=20,
        machine={"talkers": "unseen"},
        coder={"talkers": coder},
        conditions=["original", "pca5-test"],
        items_per_condition=4,
    )

    def learned_before_answering(talker):
        given = [examples for examples, rows in spy_on(study) if rows[0].talker == talker]
        return [[take.frames.tobytes() for take in examples] for examples in given]

    before = {talker: learned_before_answering(talker) for talker in "ab"}
    assert len(before["a"]) == 2  # originals, and five channels
    for clip in load_clips(study):
        if clip.talker == "a":
            np.save(clip.store, np.array(clip.frames)[:, ::-1] // 3)  # dark, and upside down
    code_study(study)
    assert learned_before_answering("a") == before["a"]
    assert learned_before_answering("b") != before["b"]


def test_no_fold_takes_every_token_of_a_word_that_was_said_twice(tmp_path, demo_study):
    study = small_study(tmp_path, demo_study, n=10, items_per_condition=10)
    said = [{word.text for word in clip.words} for clip in load_clips(study)]
    twice = {word for word in set().union(*said) if sum(word in own for own in said) > 1}
    for examples, _ in spy_on(study):
        assert {word.text for take in examples for word in take.words} >= twice


def test_one_talker_cannot_be_unseen(tmp_path, demo_study):
    study = small_study(tmp_path, demo_study, n=20, machine={"talkers": "unseen"})
    with pytest.raises(InputError, match="needs two talkers"):
        recognize_study(study)
