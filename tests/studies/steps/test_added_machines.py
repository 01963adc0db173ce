import pandas as pd
import pytest

from eigenlips.errors import InputError
from eigenlips.study import Study, add_machine, status, study_trials

pytestmark = pytest.mark.usefixtures("no_figures")

FIRST = "def respond(stimulus, choices):\n    return [words[0] for words in choices]\n"


def machines(study):
    trials, notes = study_trials(Study(study.root))
    return trials.loc[trials["observer"] == "machine", "subject"].value_counts(), " ".join(notes)


def test_a_file_adds_a_machine_that_is_kept_while_the_stimuli_stay(cli, study_copy, tmp_path):
    file = tmp_path / "my model.py"
    file.write_text(FIRST)
    assert "my model" in cli("recognize", study_copy.root, "--with", file)
    file.unlink()
    assert status(study_copy).steps["analyze"].startswith("out of date")
    cli("build", study_copy.root)
    assert "my model" in set(pd.read_csv(study_copy.results / "trials.csv")["subject"])
    counts, _ = machines(study_copy)
    assert counts["my model"] == counts["best"]
    texts = [
        path for path in study_copy.root.rglob("*") if path.suffix in (".json", ".csv", ".toml")
    ]
    assert not any(b"model.py" in path.read_bytes() for path in texts)

    study_copy.machine_trials.unlink()  # the last results then stand in for ours alone
    (study_copy.root / "derivatives/steps/recognize.json").unlink()
    assert machines(study_copy)[0].equals(counts)

    settings = study_copy.file.read_text()
    study_copy.file.write_text(settings.replace("folds = ", "folds = 1"))
    assert "my model was trained" not in machines(study_copy)[1]  # it learns nothing
    study_copy.file.write_text(settings.replace("hold = 0.16", "hold = 0.2"))
    cli("simulate", study_copy.root, "--subjects", 1)
    counts, notes = machines(study_copy)
    assert "my model" not in counts
    assert "my model is left out: the stimuli have changed" in notes


def test_each_fold_loads_the_file_afresh_and_it_may_import_its_neighbours(study_copy, tmp_path):
    (tmp_path / "neighbour_of_a_model.py").write_text("WORD = 'two'")
    (tmp_path / "model.py").write_text(
        "from __future__ import annotations\n"
        "import dataclasses\n"
        "from neighbour_of_a_model import WORD\n"
        "@dataclasses.dataclass\n"
        "class State:\n"
        "    fits: int = 0\n"
        "state = State()\n"
        "def fit(examples):\n"
        "    state.fits += 1\n"
        "def respond(stimulus, choices):\n"
        "    stimulus.frames[:] = 0\n"
        "    return [choices[0].pop(state.fits), WORD, '3']\n",
        encoding="utf-8-sig",
    )
    study_copy.recognize(tmp_path / "model.py")
    assert set(pd.read_csv(study_copy.added_machines / "model.csv")["response"]) == {
        "one two three"
    }


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def respond(s, c):\n    return 1 / 0", "line 2: while answering"),
        ("def respond(s, c):\n    import json\n    json.loads('')", "line 3: while answering"),
        (FIRST + "def fit(examples):\n    raise SystemExit", "line 4: while learning, it raised"),
        ("\ndef respond(s, c)\n    pass", "line 2: while being loaded, it raised SyntaxError"),
        ("import not_installed", "No module named 'not_installed'\n    import not_installed"),
        ("def answer(s, c): pass", "has no respond(stimulus, choices)"),
        ("def respond(s): pass", "takes 1 positional argument"),
        ("def respond(s, c): return ['one', 'ten', 'one']", "'ten' is not in choices[1]: zero,"),
        ("def respond(s, c): return ['one']", "one word for each of the 3 positions"),
        ("def respond(s, c): pass", "line 1: respond gave None"),
        ("def respond(s, c): return [1, 2, 3]", "a list of words, each a str"),
    ],
)
def test_a_model_that_fails_is_shown_its_line(cli, study_copy, tmp_path, code, message):
    file = tmp_path / "mine.py"
    file.write_text(code)
    output = cli("recognize", study_copy.root, "--with", file, status=2)
    assert "mine.py" in output
    assert message in output
    assert not study_copy.added_machines.exists()


@pytest.mark.parametrize("name", ["Best", "x-matched", "sim01", "../up", ""])
def test_a_machine_cannot_take_anothers_name(study_copy, tmp_path, name):
    (tmp_path / "mine.py").write_text(FIRST)
    with pytest.raises(InputError, match="Rename"):
        add_machine(study_copy, tmp_path / "mine.py", name=name)


def test_in_an_open_set_any_words_are_an_answer(study_copy):
    def talkative(stimulus, choices):
        return "Good morning"

    study_copy.file.write_text(study_copy.file.read_text().replace("open = false", "open = true"))
    study_copy.recognize(talkative)
    said = pd.read_csv(study_copy.added_machines / "talkative.csv")["response"]
    assert set(said) == {"good morning"}
