import pandas as pd
import pytest

from eigenlips.analysis import score_trials
from eigenlips.errors import InputError
from eigenlips.stimuli import read_manifest
from eigenlips.study import study_trials


@pytest.fixture
def answers(demo_study):
    """A person who is always right."""
    manifest = read_manifest(demo_study.manifest)
    columns = ["stim_file", "condition", "item", "target"]
    return manifest[columns].assign(subject="ann", response=manifest.target)


@pytest.fixture
def people(demo_study, tmp_path):
    def add(table, **options):
        table.to_csv(tmp_path / "more.csv", index=False)
        trials, _ = study_trials(demo_study, tmp_path / "more.csv", **options)
        return score_trials(trials).query("observer == 'human'")

    return add


def test_a_studys_trials_have_its_factors_and_response_set(demo_study):
    row = score_trials(demo_study.load_trials()).query("condition == 'pca5-test'").iloc[0]
    assert row[["picture", "channels", "split", "n_choices"]].tolist() == ["pca", 5, "test", 10]
    assert row["talker"] == read_manifest(demo_study.manifest)["talker"][0]


@pytest.mark.parametrize(
    "columns", [["stim_file"], ["condition", "item"], ["item"], ["item", "target", "stim_file"]]
)
def test_a_row_names_its_stimulus_by_file_or_by_item(answers, people, columns):
    found = people(answers[["subject", "response", *columns]])
    assert len(found) == len(answers) and (found.words_right == 3).all()
    assert list(found.condition) == list(answers.condition)


def test_exported_movies_practice_and_instructions(demo_study, answers, people):
    practice = read_manifest(demo_study.practice).assign(subject="ann", response="000")
    rows = pd.concat([answers[:0].reindex([0]).assign(subject="ann"), practice, answers])
    rows["clip"] = "movies/" + rows.stim_file.str.replace(".mkv", ".mp4")
    found = people(rows[["subject", "clip", "response"]], columns="item=clip")
    assert len(found) == len(answers) and (found.words_right == 3).all()


def test_trials_of_another_study_are_refused(answers, people):
    with pytest.raises(InputError, match=r"line 2 .* names no stimulus"):
        people(answers.assign(stim_file="0123456789abcdef.mkv"))
    with pytest.raises(InputError, match="has another target"):
        people(answers.drop(columns="stim_file").assign(target="one one one"))


def test_a_subject_whom_the_study_has_is_asked_about(demo_study, answers, tmp_path):
    path = tmp_path / "more.csv"
    answers.assign(observer="machine", subject="Best").to_csv(path, index=False)
    with pytest.raises(InputError, match="--distinct subject"):
        study_trials(demo_study, path)
    assert "added-Best" in set(study_trials(demo_study, path, distinct="subject")[0].subject)


def test_the_command_adds_a_table_and_says_when_it_is_gone(study_copy, answers, cli, no_figures):
    with study_copy.file.open("r+", encoding="utf-8") as file:
        text = file.read().replace("mixed_model_subjects = 100", "mixed_model_subjects = 0  ")
        file.seek(0), file.write(text)
    answers.to_csv(path := study_copy.root.parent / "more.csv", index=False)
    cli("analyze", study_copy.root, path)
    accuracy = pd.read_csv(study_copy.results / "accuracy.csv").groupby("observer")["accuracy"]
    assert accuracy.mean()["human"] == 1 and {"simulated", "best"} < set(accuracy.groups)
    assert "had trials from further tables" in cli("analyze", study_copy.root)


def test_typed_answers_count_in_any_order_and_spelling(study_copy, answers, tmp_path):
    text = study_copy.file.read_text("utf-8").replace("open = false", "open = true")
    study_copy.file.write_text(text + 'answers = { Too = "two", ate = "eight" }\n', "utf-8")
    backwards = answers.target.map(lambda words: " ".join(["um,", *words.split()[::-1]]) + ".")
    typed = backwards.str.replace("two", "too").str.replace("eight", "ATE")
    answers.assign(response=typed).to_csv(tmp_path / "typed.csv", index=False)
    trials, notes = study_trials(study_copy.root, tmp_path / "typed.csv")
    assert (score_trials(trials).query("observer == 'human'").words_right == 3).all()
    assert f"“um” ({len(answers)})" in " ".join(notes)
