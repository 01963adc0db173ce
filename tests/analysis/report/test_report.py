import csv
import re

import numpy as np
import pandas as pd
import pytest

from eigenlips.analysis import AnalysisSettings, analyze, read_trials, write_results
from eigenlips.analysis.report import page as report
from eigenlips.analysis.report.findings import findings
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.timing import timing_sentence
from eigenlips.errors import InputError

PAPER = {"original": 0.72, "pca5-train": 0.35, "pca15-train": 0.66, "pca25-train": 0.68}
QUICK = AnalysisSettings(mixed_model_subjects=0)


def told(results):
    sentences = [
        line for finding in findings(results) for line in (finding.headline, *finding.points)
    ]
    return " ".join(sentences + results.notes)


def test_the_findings_say_what_was_planted(draw):
    machine = draw(dict.fromkeys(PAPER, 0.95), subjects=1, items=25, observer="machine", prefix="m")
    results = analyze(pd.concat([draw(PAPER, items=25), machine]), QUICK)
    text, accuracy = told(results), results.tables["accuracy"].accuracy
    assert findings(results)[0].question == "How many channels are needed?"
    assert f"People got {accuracy[0]:.1%} of the words right with original clips" in text
    assert "Adding channels raised accuracy in 2 of 3 comparisons" in text
    loss = f"{100 * (accuracy[0] - accuracy[1]):.1f} points lower"
    assert f"people scored {loss} with 5 channels than with original clips" in text
    assert "people scored lower than the machine “m01”" in text
    assert "pca" not in " ".join(f"{f.headline} {f.points}" for f in findings(results))
    assert "showing that with 80% power takes about" in text


def test_breakdowns_add_up(draw):
    tables = analyze(draw(PAPER), QUICK).tables
    for name in ("position", "word", "subject"):
        rows = tables[f"accuracy_by_{name}"].query("condition == 'original'")
        assert np.average(rows.accuracy, weights=rows.words) == pytest.approx(
            tables["accuracy"].accuracy[0]
        )
    original = tables["trials"].query("condition == 'original'")
    assert tables["accuracy"].whole[0] == (original.words_right == 3).mean()


CASES = {
    "only one subject": lambda t: t[t.subject == "01"],
    "Unfinished, and included with the trials that they did: subject 02 (3 trials)": lambda t: (
        t.drop(t.index[t.subject == "02"][3:])
    ),
    "no trials of original for simulated observers": lambda t: pd.concat(
        [t, t[t.condition != "original"].assign(observer="simulated")]
    ),
    "Duplicated rows (5)": lambda t: pd.concat([t, t.head()]),
    "undefined for an observer who makes no errors": lambda t: t.assign(response=t.target),
    "empty response": lambda t: t.assign(response=t.response.where(t.index == 0, "")),
    "never said, which are scored as wrong (1): “#value!”": lambda t: t.assign(
        response=t.response.mask(t.index == 0, "#VALUE!")
    ),
    "too few subjects or items to show, in": lambda t: t,
    "only one subject in the group True": lambda t: t.assign(group=t.subject == "01"),
    "No channel count is shown to beat a smaller one": lambda t: t.assign(response="1 2 3"),
    "Of 112 trials by people, 1 had": lambda t: pd.concat(
        [t.assign(timing_fault=t.index == 0), t.assign(observer="simulated")]
    ),
    "This holds for the one subject": lambda t: t[t.subject == "01"].assign(
        response=lambda one: one.target.where(one.condition == "original", "")
    ),
    "only one item": lambda t: t.head(1),
    "Excluded from every result: subject 03": lambda t: t.assign(excluded=t.subject == "03"),
    "2 had a timing fault": lambda t: t.assign(timing_fault=t.index < 2),
    "the group “False”": lambda t: t.assign(group=t.subject < "03"),
    "the machine “01”": lambda t: t.assign(observer="machine"),
    "not computed for more than 100": lambda t: t.assign(
        target=[f"w{n}" for n in t.index], response="w0"
    ),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("statement", CASES)
def test_awkward_tables_get_a_plain_statement(draw, tmp_path, no_figures, statement):
    results = analyze(CASES[statement](draw(PAPER, subjects=4, items=7)))
    assert statement in told(results)
    text = write_results(results, tmp_path).read_text(encoding="utf-8")
    assert not {"nan", "nan%", "inf", "None", "NA"} & set(re.split(r"[<>()\s]", text))


DESIGNS = {
    "quiet and silent": (["original", "original-quiet", "none-quiet", "pca5-test-quiet"], []),
    "blur and a user's own picture": (["original", "mask", "original-blur2", "original-blur4"], []),
    "names crossed with a column": (["a", "b"], ["condition", "dose"]),
    "short names crossed with a column": (["original", "pca5-test", "pca9-test"], ["dose"]),
    "a group as a factor": (["a"], ["group", "dose"]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", DESIGNS)
def test_any_design_gets_a_whole_report(draw, tmp_path, monkeypatch, name):
    conditions, factors = DESIGNS[name]
    trials = draw(dict.fromkeys(conditions, 0.6), subjects=4, items=8)
    trials["dose"] = np.array(["", "1", "2.5", "4"])[trials["item"].astype(int) % 4]
    trials["group"] = np.where(trials["subject"] < "03", "young", "old")
    machine = trials.head(3).assign(observer="machine", subject="m", group="")
    pd.concat([trials.assign(rt=trials.index + 1), machine]).to_csv(
        tmp_path / "in.csv", index=False
    )
    results = analyze(read_trials(tmp_path / "in.csv", factors=factors))
    assert results.rows("effects", observer="human")["p"].between(0, 1).all()
    for draw_figure in report.FIGURES.values():
        draw_figure(results, Names(results.scores))
    monkeypatch.setattr(report, "FIGURES", {})
    text = write_results(results, tmp_path / "results").read_text(encoding="utf-8")
    assert "Main effects and interactions" in text
    assert not {"nan", "nan%", "inf", "None"} & set(re.split(r"[<>()\s]", text))


def test_exclusions_and_timing_faults_leave_the_results(draw):
    trials = draw({"c": 0.6})
    flagged = trials.assign(excluded=trials.subject == "03", timing_fault=trials.item == "000")
    found = analyze(flagged, QUICK.model_copy(update={"drop_timing_faults": True}))
    expected = analyze(trials[(trials.subject != "03") & (trials.item != "000")], QUICK)
    assert found.tables["accuracy"].equals(expected.tables["accuracy"])


def test_the_order_of_the_rows_does_not_matter(draw):
    trials = draw(PAPER, subjects=4)
    first, second = (
        analyze(t, QUICK).tables for t in (trials, trials.sample(frac=1, random_state=0))
    )
    for name in first.keys() - {"trials"}:
        pd.testing.assert_frame_equal(first[name], second[name], rtol=1e-4)


def test_users_text_stays_text(draw, tmp_path, page):
    attack = "=<img src=x onerror=alert(1)>$\\frac{"
    trials = draw({attack: 0.7, "+b": 0.5}, prefix="@", subjects=3)
    trials = pd.concat(
        [trials, draw({attack: 0.7}, subjects=1, observer="machine", prefix=f"../{attack}")]
    )
    trials = trials.replace("seven", "-<b>seven", regex=True).assign(**{"=note": "=1+1"})
    page.goto(write_results(analyze(trials, QUICK), tmp_path).as_uri())
    assert attack in page.inner_text(".findings")
    assert page.locator("img[src=x]").count() == 0
    for path in tmp_path.glob("*.csv"):
        for row in csv.reader(path.read_text(encoding="utf-8").splitlines()):
            assert not [cell for cell in row if cell[:1] in ("=", "+", "@") or cell[:2] == "-<"], (
                path
            )
    assert set(read_trials(tmp_path / "trials.csv").condition) == {attack, "+b"}


def test_only_results_are_replaced_or_removed(draw, tmp_path, no_figures):
    (tmp_path / "visemes.txt").write_text("mine")
    write_results(analyze(draw(PAPER), QUICK), tmp_path)
    assert (tmp_path / "curves.csv").exists()
    (tmp_path / "matrix_tests.csv").write_text("edited")
    smaller = analyze(draw({"c": 0.5}), QUICK)
    write_results(smaller, tmp_path)
    assert not (tmp_path / "curves.csv").exists()
    assert [(tmp_path / name).read_text() for name in ("visemes.txt", "matrix_tests.csv")] == [
        "mine",
        "edited",
    ]
    (tmp_path / "accuracy.csv").write_text("mine")
    with pytest.raises(InputError, match=r"accuracy\.csv is not as eigenlips wrote it"):
        write_results(smaller, tmp_path)
    assert (tmp_path / "accuracy.csv").read_text() == "mine"


def test_the_input_table_is_never_overwritten(cli, draw, tmp_path, no_figures):
    draw({"c": 0.5}, subjects=2).to_csv(table := tmp_path / "trials.csv", index=False)
    before = table.read_bytes()
    for _ in range(2):
        cli("analyze", table, "-o", tmp_path)
    assert table.read_bytes() == before
    assert "words_right" in pd.read_csv(tmp_path / "trials_scored.csv")


def test_a_table_gives_the_fixed_files(cli, data, tmp_path):
    cli("analyze", data / "statistics/edges-trials.csv", "-o", tmp_path)
    headers = {
        "trials": "subject,observer,condition,item,target,response",
        "accuracy": "observer,condition,accuracy,ci_low,ci_high",
        "contrasts": "a,b,difference,ci_low,ci_high,p,p_holm",
        "consistency": "condition,a,b,kappa,ci_low,ci_high",
    }
    for name, header in headers.items():
        assert (tmp_path / f"{name}.csv").read_text().startswith(header)
    assert list(pd.read_csv(tmp_path / "accuracy.csv").observer) == [
        "human",
        "alexnet",
        "cornet-s",
        "resnet50",
    ]
    assert (tmp_path / "figures/confusions.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scoring", ["keywords", "whole", "correct"])
def test_other_scorings_leave_out_what_needs_words(draw, tmp_path, scoring):
    trials = pd.concat([draw(PAPER), draw(PAPER, subjects=1, observer="machine", prefix="m")])
    whole = trials.target == trials.response
    if scoring == "correct":
        trials = trials.assign(correct=whole).drop(columns=["target", "response"])
    trials.to_csv(tmp_path / "input.csv", index=False)
    results = analyze(read_trials(tmp_path / "input.csv", scoring=scoring), QUICK)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report, "FIGURES", {"accuracy": report.FIGURES["accuracy"]})
        text = write_results(results, tmp_path).read_text(encoding="utf-8")
    assert not {"visemes", "information", "confusion_matrices"} & set(results.tables)
    assert "wrong word" not in text
    assert ("accuracy_by_word" in results.tables) == (scoring == "keywords")
    if scoring != "keywords":
        share = whole[(trials.observer == "human") & (trials.condition == "original")].mean()
        assert f"People got {share:.1%} of the trials right" in text
        assert "words right" not in text.lower()


@pytest.mark.parametrize(
    ("timing", "sentence"),
    [
        (None, "The table does not record timing faults."),
        ([""], "The table does not record timing faults."),
        (["n/a", "false"], "Timing is recorded for only 48 of people’s 96 trials."),
        (["false"], "No trial had a timing fault."),
        (["false", "true"], "48 had a timing fault"),
    ],
)
def test_timing_is_praised_only_where_it_was_recorded(draw, timing, sentence):
    trials = draw({"c": 0.6})
    if timing:
        trials["timing_fault"] = np.resize(timing, len(trials))
    results = analyze(trials, QUICK)
    text = " ".join([*results.notes, timing_sentence(results)])
    assert sentence in text
    assert ("No trial had" in text) == (timing == ["false"])


def test_results_show_themselves(draw):
    results = analyze(draw({"<b>": 0.7, "c": 0.4}), QUICK)
    assert repr(results) == "<Results: 192 trials in 2 conditions, by people>"
    html = results._repr_html_()
    assert f"<td>{results.tables['accuracy'].accuracy[0]:.1%}</td>" in html
    assert html.count("&lt;b&gt;") >= 2


def test_a_study_is_analysed_and_a_path_is_told_what_to_call(demo_study):
    written = pd.read_csv(demo_study.results / "accuracy.csv")
    assert list(analyze(demo_study).tables["accuracy"].accuracy) == pytest.approx(written.accuracy)
    with pytest.raises(InputError, match=r"analyze\(read_trials\(path\)\)"):
        analyze("trials.csv")
    with pytest.raises(InputError, match="its own settings"):
        analyze(demo_study, QUICK)
