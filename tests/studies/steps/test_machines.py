import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from eigenlips.corpus import find_utterances
from eigenlips.errors import InputError
from eigenlips.parallel import workers
from eigenlips.recognition import Recogniser, Take
from eigenlips.recognition.observers.senses import _labelled_take
from eigenlips.recognition.observers.user_models import UserModel, answer_with_model
from eigenlips.stimuli import read_stimulus
from eigenlips.study import Study, add_machine, init, load_clips, run_step
from eigenlips.study.steps.coders import code_study
from eigenlips.study.steps.machines import examine, recognize_study, trial_table
from eigenlips.study.steps.stimuli import read_file


def trials(study):
    return scored(pd.read_csv(study.machine_trials, dtype=str))


def scored(table):
    pairs = zip(table["target"].str.split(), table["response"].str.split(), strict=True)
    return table.assign(right=[np.mean(np.equal(*pair)) for pair in pairs])


@pytest.fixture(scope="module")
def two_talkers(demo_study, tmp_path_factory):
    """Forty of the demo's recordings, imported as those of a and b, ten at a time."""
    folder = tmp_path_factory.mktemp("talkers")
    for number, video in enumerate(sorted(demo_study.recordings.glob("*.mp4"))[:40]):
        home = folder / "videos" / "ab"[number // 10 % 2]
        home.mkdir(parents=True, exist_ok=True)
        for path in (video, video.with_suffix(".TextGrid")):
            shutil.copy(path, home)
    study = init(folder / "study", folder / "videos")
    run_step(study, "import")
    return study


@pytest.fixture(scope="module")
def small_study(demo_study, part_of, without_figures, tmp_path_factory):
    """small_study(**settings): `n` recordings of the study `of`, built as far as the stimuli."""

    def make(*, of=demo_study, n=40, machine=None, coder=None, vocabulary=None, **stimuli):
        few = {"conditions": ["original"], "items_per_condition": 8, "practice_items": 0}
        study = part_of(
            of,
            tmp_path_factory.mktemp("small"),
            n,
            coder=coder or {},
            vocabulary=vocabulary or {},
            machine={"presets": ["best"], "folds": 2} | (machine or {}),
            stimuli=few | stimuli,
        )
        with without_figures(), workers(1):  # other processes would draw the figures
            run_step(study, "stimuli")
        return study

    return make


def answers_of(study, model, matched=False):
    """As `add_machine` gets them, but of the study as a test has left it."""
    examination, read = examine(study), partial(read_file, study)
    vocabulary = study.settings.vocabulary
    answers = answer_with_model(
        examination, read, UserModel(model), vocabulary, name="model", matched=matched
    )
    return trial_table(examination, answers)


def spy_on(study):
    """Return what each observer is given: its examples, and its stimuli's manifest rows."""
    given = []

    class Spy:
        def fit(self, examples):
            self.stimuli = []
            given.append((examples, self.stimuli))

        def respond(self, stimulus, choices):
            assert choices == list(map(list, study.settings.response_set.choices))
            assert set(vars(stimulus)) == {"frames", "fps", "sound", "sample_rate"}
            self.stimuli.append(row_of[stimulus.frames.tobytes()])
            return [words[0] for words in choices]

    rows = pd.read_csv(study.manifest, dtype=str).itertuples()
    row_of = {read_stimulus(study.stimuli / row.stim_file)[0].tobytes(): row for row in rows}
    answers_of(study, Spy, matched=True)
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


def test_with_shuffled_labels_accuracy_is_at_chance_unless_the_folds_leak(small_study):
    study = small_study(items_per_condition=30, machine={"matched": False})
    utterances = find_utterances(load_clips(study))
    texts = np.random.default_rng(0).permutation([w.text for u in utterances for w in u.words])
    false = {u.name: row for u, row in zip(utterances, texts.reshape(-1, 3).tolist(), strict=True)}
    manifest = pd.read_csv(study.manifest, dtype=str, keep_default_na=False)
    manifest["target"] = [" ".join(false[json.loads(u)[0]]) for u in manifest["utterances"]]
    manifest.to_csv(study.manifest, index=False)
    from_every_fold = {}

    def mislabelled(example):
        [name] = example.utterances
        words = tuple(replace(w, text=t) for w, t in zip(example.words, false[name], strict=True))
        return Take(example.stimulus.frames, example.stimulus.fps, words)

    class Misled:
        def fit(self, examples):
            takes = {example.utterances: mislabelled(example) for example in examples}
            from_every_fold.update(takes)
            self.recogniser = Recogniser.fit(list(takes.values()), isolated=False)

        def respond(self, stimulus, choices):
            [words] = self.recogniser.read([Take(stimulus.frames, stimulus.fps)], choices)
            return [word.text for word in words]

    class Cheat(Misled):
        def fit(self, examples):
            self.recogniser = Recogniser.fit(list(from_every_fold.values()), isolated=False)

    assert scored(answers_of(study, Misled))["right"].mean() < 0.2  # chance is 0.1, SE 0.03
    assert scored(answers_of(study, Cheat))["right"].mean() > 0.35


@pytest.mark.parametrize("talkers", ["pooled", "separate", "unseen"])
def test_no_observer_is_shown_a_frame_of_its_spliced_stimuli(small_study, two_talkers, talkers):
    study = small_study(of=two_talkers, items="spliced", machine={"talkers": talkers})
    given = spy_on(study)
    answered = [row.stim_file for _, rows in given for row in rows]
    assert sorted(answered) == sorted(pd.read_csv(study.manifest)["stim_file"])
    for examples, rows in given:
        trained_on = {name for example in examples for name in example.utterances}
        assert not trained_on & {name for row in rows for name in json.loads(row.utterances)}
        shown = [read_stimulus(study.stimuli / row.stim_file)[0] for row in rows]
        learned = {frame.tobytes() for example in examples for frame in example.stimulus.frames}
        assert not learned & {frame.tobytes() for frames in shown for frame in frames}
        own = {row.talker for row in rows}
        expected = {"pooled": {"a", "b"}, "separate": own, "unseen": {"a", "b"} - own}[talkers]
        assert {name.partition("/")[0] for name in trained_on} == expected


@pytest.mark.parametrize("items", ["words", "spliced"])
def test_other_items_sizes_and_rates_are_read_from_pixels_alone(small_study, items):
    conditions = ["original", "pca15-train-16x12-12.5fps"]
    machine = {"presets": ["best", "lucey"], "folds": 2}
    study = small_study(
        n=20, items=items, conditions=conditions, assignment="same", machine=machine
    )
    trained_on = {
        (example.stimulus.frames.shape[2], example.stimulus.fps, row.condition)
        for examples, rows in spy_on(study)
        for example in examples
        for row in rows
    }
    assert trained_on == {(32, 25, name) for name in conditions} | {(16, 12.5, conditions[1])}
    recognize_study(study)
    assert len(trials(study)) == 4 * 16
    assert trials(study)["right"].mean() > 0.2


@pytest.mark.parametrize("coder", ["pooled", "separate", "unseen"])
def test_nothing_that_is_learned_depends_on_an_unseen_talker(
    small_study, two_talkers, coder, no_figures
):
    study = small_study(
        of=two_talkers,
        n=20,
        machine={"talkers": "unseen"},
        coder={"talkers": coder},
        conditions=["original", "pca5-test"],
        items_per_condition=4,
    )

    def learned_before_answering(talker):
        given = [examples for examples, rows in spy_on(study) if rows[0].talker == talker]
        return [[example.stimulus.frames.tobytes() for example in examples] for examples in given]

    before = {talker: learned_before_answering(talker) for talker in "ab"}
    assert len(before["a"]) == 2  # originals, and five channels
    for clip in load_clips(study):
        if clip.talker == "a":
            np.save(clip.store, np.array(clip.frames)[:, ::-1] // 3)  # dark, and upside down
    with workers(1):
        code_study(study)
    assert learned_before_answering("a") == before["a"]
    assert learned_before_answering("b") != before["b"]


def test_no_fold_takes_every_token_of_a_word_that_was_said_twice(small_study):
    study = small_study(n=10, items_per_condition=10)
    said = [{word.text for word in clip.words} for clip in load_clips(study)]
    twice = {word for word in set().union(*said) if sum(word in own for own in said) > 1}
    for examples, _ in spy_on(study):
        assert {word.text for example in examples for word in example.words} >= twice


def test_one_talker_cannot_be_unseen(small_study):
    study = small_study(n=20, machine={"talkers": "unseen"})
    with pytest.raises(InputError, match="needs two talkers"):
        recognize_study(study)


def test_a_users_copy_of_best_gives_its_very_answers(small_study):
    """So it had the same folds, the same examples and the same pixels."""

    class Best:
        def fit(self, examples):
            takes = [_labelled_take(example) for example in examples]
            self.recogniser = Recogniser.fit(takes, isolated=False)

        def respond(self, stimulus, choices):
            [words] = self.recogniser.read([Take(stimulus.frames, stimulus.fps)], choices)
            return [word.text for word in words]

    study = small_study(conditions=["pca2-test"], items="spliced")
    recognize_study(study)
    add_machine(study, Best, name="copy", matched=True)
    assert trials(study)["right"].mean() < 0.9
    copied = pd.read_csv(study.added_machines / "copy.csv")
    assert copied["response"].tolist() == trials(study)["response"].tolist()


def test_every_observer_keeps_to_the_slots(small_study):
    slots = {"low": ["zero", "one", "two"], "high": ["seven", "eight", "nine"]}
    study = small_study(
        n=24,
        vocabulary={"slots": slots},
        machine={"presets": ["best", "lucey"]},
        conditions=["original", "still"],
        items="spliced",
        words_per_item=2,
        items_per_condition=6,
    )
    recognize_study(study)
    run_step(study, "simulate", subjects=3)
    table = pd.concat([trials(study), scored(pd.read_csv(study.simulated_trials))])
    assert all(study.settings.response_set.allows(words.split()) for words in table["response"])
    assert table.loc[table["condition"] == "original", "right"].mean() > 0.6


@pytest.fixture(scope="module")
def noisy_study(small_study):
    cross = [
        {"picture": ["none", "original"], "snr": [-30, -14, float("inf")]},
        {"picture": "original", "snr": -14, "offset": 200},
        {"picture": "none", "snr": 0, "noise": "babble"},
        {"picture": "original"},
    ]
    study = small_study(conditions=[], cross=cross, assignment="same", items_per_condition=12)
    recognize_study(study)
    return study


def test_the_machine_hears_sees_or_both(noisy_study):
    right = trials(noisy_study).query("subject == 'best'").groupby("condition")["right"].mean()
    assert right["none-snr-30"] < 0.35 < 0.9 < right["none-quiet"]
    assert right["none-snr0-in-babble"] > 0.6
    for level in ("snr-30", "snr-14", "quiet"):
        better = max(right["original"], right[f"none-{level}"])
        assert right[f"original-{level}"] > better - 0.06  # two words of 36
    assert right["original-snr-14-offset200"] > right["original"] - 0.06


def test_the_machine_is_not_told_the_level_of_the_noise_and_answers_alike_in_processes(
    noisy_study, tmp_path, monkeypatch
):
    monkeypatch.setattr("eigenlips.recognition.observers.machines._MOST_FOR_THREADS", 0)
    study = Study(shutil.copytree(noisy_study.root, tmp_path / "study"))
    files = study.load_manifest().set_index(["condition", "item"])["stim_file"]
    for item, file in files["none-quiet"].items():
        shutil.copy(study.stimuli / file, study.stimuli / files["none-snr-30", item])
    recognize_study(study)
    said = trials(study).query("subject == 'best'").set_index(["condition", "item"])["response"]
    assert said["none-snr-30"].equals(said["none-quiet"])
    in_threads = trials(noisy_study).query("condition != 'none-snr-30'")
    assert trials(study).loc[in_threads.index].equals(in_threads)


def test_a_users_examples_have_the_studys_sounds_and_simulated_observers_hear(noisy_study):
    levels = set()

    class Meter:
        def fit(self, examples):
            levels.update(
                round(20 * np.log10(e.stimulus.sound[2000:4000].std() + 1e-5), -1) for e in examples
            )

        def respond(self, stimulus, choices):
            return [words[0] for words in choices]

    add_machine(noisy_study, Meter)
    assert levels == {-30, -100}  # before the speech, in noise and in quiet
    run_step(noisy_study, "simulate", subjects=10)
    right = scored(pd.read_csv(noisy_study.simulated_trials)).groupby("condition")["right"].mean()
    assert right["none-snr-30"] < 0.17 < right["none-snr-14"] < 0.9 < right["none-quiet"]
    assert right["original-snr-14"] > right["none-snr-14"] + 0.2


def test_every_kind_of_picture_is_answered_and_read_by_those_who_know_it(small_study):
    conditions = ["points-64x48", "original-colour", "original-64x48-face", "still"]
    study = small_study(
        n=24,
        machine={"presets": ["best", "lucey"]},
        conditions=conditions,
        assignment="same",
        items_per_condition=6,
    )
    recognize_study(study)
    run_step(study, "simulate", subjects=5)
    matched = trials(study).query("subject.str.endswith('matched')")
    for table in (matched, scored(pd.read_csv(study.simulated_trials))):
        right = table.groupby("condition")["right"].mean()
        assert right["still"] < 0.25 < right[conditions[:3]].min()
