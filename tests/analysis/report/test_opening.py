"""Each kind of study is asked its own question, and has the figure of the answer."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drawn_trials import Listeners, draw_tracks, draw_trials, twice
from matplotlib.figure import Figure

from eigenlips.analysis import AnalysisSettings, analyze, write_results
from eigenlips.analysis.measuring import measure
from eigenlips.analysis.report.figures import FIGURES
from eigenlips.analysis.report.findings import findings
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.wording import interval, listed
from eigenlips.presentation.figures import save_figure, style
from eigenlips.presentation.p_values import p_value

SMALL = {"subjects": 6, "items": 12}
CONSONANTS = (("apa", "aba", "ama", "ata", "ada", "ana"),)
BLURRED = {f"pca{k}-test{blur}": k / 25 for k in (5, 20) for blur in ("", "-blur2")}
STUDIES = {
    "How many channels": (
        lambda rng: draw_trials(rng, {"original": 0.8, "original-blur2": 0.8, **BLURRED}, **SMALL),
        "intelligibility",
    ),
    "How much does the picture add to the sound, with each number of channels": (
        lambda rng: draw_tracks(rng, {"none": -9, "pca5-test": -11, "pca15-test": -14}, subjects=4),
        "benefit",
    ),
    "How much does the picture add to the sound?": (Listeners(**SMALL).draw, "psychometric"),
    "At what signal-to-noise ratio": (
        lambda rng: draw_tracks(rng, {"original": -12}, subjects=4),
        "thresholds",
    ),
    "Which features": (
        lambda rng: draw_trials(rng, {"mask": 0.5, "clear": 0.7}, choices=CONSONANTS, **SMALL),
        "features",
    ),
    "Do the groups differ": (
        lambda rng: draw_trials(rng, {"mask": 0.5, "clear": 0.7}, group_gain=0.2, **SMALL),
        "groups",
    ),
    "Did the results change": (
        lambda rng: twice(draw_trials(rng, {"clear": 0.7}, **SMALL), rng),
        "visits",
    ),
    "How does accuracy change with the blur cut-off": (
        lambda rng: draw_trials(rng, {f"original-blur{k}": k / 10 for k in (2, 4, 8)}, **SMALL),
        "curves",
    ),
    "Do the conditions differ": (
        lambda rng: draw_trials(rng, {"mask": 0.5, "clear": 0.7}, machines=1, **SMALL),
        "accuracy",
    ),
    "How many of the words": (lambda rng: draw_trials(rng, {"clear": 0.7}, **SMALL), "accuracy"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("question", STUDIES)
def test_a_study_opens_with_its_question(question):
    draw, figure = STUDIES[question]
    results = analyze(draw(np.random.default_rng(0)), AnalysisSettings(mixed_model_subjects=0))
    first = findings(results)[0]
    assert first.question.startswith(question) and first.figure == figure
    assert FIGURES[figure](results, Names(results.scores))
    assert "pca" not in first.headline and "=" not in first.headline.replace("p\xa0=", "")
    # The simulations of error rates compute only the tables that they need.
    assert (
        findings(replace(results, tables={"accuracy": results.rows("accuracy")}, confusions=None))
        is not None
    )


def test_tracks_are_drawn_and_listed_by_name(tmp_path):
    trials = draw_tracks(np.random.default_rng(0), {"none": -9, "pca5-test": -11}, subjects=3)
    text = write_results(analyze(trials), tmp_path).read_text(encoding="utf-8")
    assert text.count("<td>5 channels</td><td><svg") == 3
    assert ">sound alone<" in (tmp_path / "figures/tracks.svg").read_text(encoding="utf-8")


def test_conditions_are_named_by_what_tells_them_apart():
    expected = {
        "original": "original clips (silent)",
        "none-snr-6": "sound alone (−6 dB)",
        "pca1-train-quiet": "1 channel (training items, in quiet)",
        "pca5-test-16x12": "5 channels (test items, 16×12 pixels, silent)",
    }
    trials = pd.DataFrame({"condition": list(expected), "subject": "1", "item": "1"})
    names = Names(analyze(trials.assign(target="one", response="two")).scores)
    assert names.conditions == expected
    assert names("picture=pca, channels=15") == "15 channels"
    assert names("resolution=none") == "usual resolution"


def test_a_significant_p_is_never_written_as_0_05():
    assert [p_value(p) for p in (0.0494, 0.0496, 0.04999, 0.05)] == [
        "0.049",
        "0.0496",
        "0.0499",
        "0.050",
    ]


def test_a_list_keeps_names_with_commas_apart():
    assert listed(["A, 0 dB", "AV, 0 dB", "V"]) == "A, 0 dB; AV, 0 dB and V"
    assert listed(["{b, p}", "{f, v}", "w"]) == "{b, p}, {f, v} and w"


def test_an_interval_without_an_end_is_put_in_words():
    ends = [(-np.inf, 2), (2, np.inf), (-np.inf, np.inf), (-1, 2)]
    said = [interval(*pair, digits=0).removeprefix("95%\xa0CI ") for pair in ends]
    assert said == ["2 or less", "2 or more", "unbounded", "−1 to 2"]


def test_the_opening_says_when_nobody_erred_and_when_a_machine_errs_as_people_do():
    trials = draw_trials(np.random.default_rng(0), {"mask": 0.5, "clear": 0.7}, **SMALL)
    quick = AnalysisSettings(mixed_model_subjects=0)
    perfect = findings(analyze(trials.assign(response=trials["target"]), quick))
    assert perfect[0].headline.endswith("too easy to show an effect.")

    # A machine that gives the commonest answer is more like people than they are like each other.
    trials = draw_trials(np.random.default_rng(0), {"clear": 0.6}, subjects=12, items=60)
    commonest = trials.groupby(["condition", "item", "target"], as_index=False)["response"]
    copy = commonest.agg(lambda responses: responses.mode()[0])
    copy = copy.assign(subject="copy", observer="machine")
    found = findings(analyze(pd.concat([trials[copy.columns], copy]), quick))
    [errors] = [finding for finding in found if "same errors" in finding.question]
    assert "no less than people do among themselves" in errors.headline


def test_the_opening_gives_an_effect_that_no_single_pair_shows():
    accuracy = {f"c{k}": 0.55 if k == 0 else 0.43 + 0.24 * (k % 2) for k in range(24)}
    trials = draw_trials(np.random.default_rng(0), accuracy, subjects=6, items=6)
    results = measure(trials, ["effects", "contrasts"])
    assert results.tables["effects"]["p"].item() < 0.001
    assert results.tables["contrasts"]["p_holm"].min() > 0.05
    assert findings(results)[0].headline.startswith("Accuracy depended on condition")


@pytest.mark.parametrize("part", ["group", "talker"])
def test_a_difference_that_may_be_of_groups_or_talkers_says_so(part):
    trials = draw_trials(np.random.default_rng(0), {"a": 0.3, "b": 0.8}, design="same", items=12)
    trials[part] = pd.factorize(trials["subject" if part == "group" else "item"])[0] % 2
    uneven = trials[(trials[part] == 0) | (trials["condition"] == "a")]
    for table, is_confounded in ((trials, False), (uneven, True)):
        said = " ".join(found.headline for found in findings(measure(table, ["contrasts"])))
        assert (f"the same {part}s, so a difference may be theirs" in said) == is_confounded


def test_letters_that_no_font_has_get_one_message(tmp_path, caplog, recwarn):
    with style():
        figure = Figure((1, 1))
        figure.text(0, 0, "\U00013000\U0010fffd")
        save_figure(figure, tmp_path / "figure")
    assert len(caplog.records) == 1 and "SVG" in caplog.text and not recwarn
