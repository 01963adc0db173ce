"""The report as a reader meets it: on a laptop's screen, on paper, and beside its CSV files."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from drawn_trials import BROOKE_2, draw_trials

from eigenlips.analysis import AnalysisSettings, analyze, write_results

WORDS = tuple(f"word{number}" for number in range(51))
PRINTED_WIDTH = 673  # pixels: A4 less the margins


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The results of people and eight machines, who name 51 words."""
    accuracy = dict(zip(BROOKE_2, (0.8, 0.35, 0.7, 0.79, 0.35, 0.79), strict=True))
    trials = draw_trials(
        np.random.default_rng(1), accuracy, items=30, machines=8, choices=(WORDS,) * 3
    )
    results = analyze(trials, AnalysisSettings(mixed_model_subjects=0))
    return write_results(results, tmp_path_factory.mktemp("results")).parent


@pytest.fixture
def report(folder, page):
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto((folder / "report.html").as_uri())
    return page


def numbers(text):
    return [float(n.replace("−", "-")) for n in re.findall(r"−?\d+\.\d+", text)]


def cells(report, table):
    script = "table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))"
    return report.locator(table).first.evaluate(script)


def test_the_first_screen_has_the_answer_and_it_agrees_with_the_files(report, folder):
    assert report.locator("h2").first.inner_text() == "How many channels are needed?"
    answer, figure = (report.locator(each).bounding_box() for each in (".answer", ".opening img"))
    assert answer["y"] + answer["height"] < 400 and figure["y"] < 200
    assert report.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert "make the same errors?" in report.inner_text(".opening")
    assert "pca" not in report.inner_text(".opening") + report.inner_text(".findings")

    points = pd.read_csv(folder / "curve_points.csv").query("observer == 'human'")
    fewest = points.query("share_of_original >= 0.95").iloc[0]
    accuracy = pd.read_csv(folder / "accuracy.csv").set_index(["observer", "condition"]).accuracy
    text = report.inner_text(".answer")
    assert f"{fewest.value:g} channels was the fewest" in text
    expected = [100 * fewest.accuracy, 100 * accuracy["human", "original"]]
    assert numbers(text) == pytest.approx(expected, abs=0.051)

    # Each stated difference is a row of contrasts.csv, with its sign, its interval and its verdict.
    contrasts = pd.read_csv(folder / "contrasts.csv").query("observer == 'human'")
    rows = 100 * contrasts[["difference", "ci_low", "ci_high"]].to_numpy()
    stated = report.locator(".findings ul li").all_inner_texts()
    stated = [line for line in stated if re.search(r"points (higher |lower )?\(95%.*; p", line)]
    assert len(stated) > 12
    for line in stated:
        size, low, high = numbers(line.rpartition(": the first")[2])[:3]
        said = [-size, -high, -low] if "points lower" in line else [size, low, high]
        [verdict] = contrasts.verdict[np.abs(rows - said).max(axis=1) < 0.051]
        assert verdict.startswith("different") == (" scored " in line), line

    kappas = pd.read_csv(folder / "consistency.csv").query("condition == '(all)' and a == 'human'")
    among_people = kappas.query("b == 'human'").kappa.item()
    assert f"Among people, κ was {among_people:.2f}" in report.inner_text(".opening")


def test_tables_and_figures_can_be_taken_away(report, folder):
    formats = """parts => parts.map(
        part => [...part.querySelectorAll('.files a')].map(link => link.textContent).join())"""
    assert set(report.locator("table").evaluate_all(formats)) == {"CSV"}
    assert set(report.locator("figure:has(> img)").evaluate_all(formats)) == {"CSV,PDF,SVG,PNG"}
    links = report.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    for link in set(links):
        if link.startswith("#"):
            assert report.locator(link).count() == 1
        elif not link.startswith("data:"):
            assert (folder / link).is_file()

    # What is copied from a table has a line for each row, and a tab between its cells.
    table = report.locator("#accuracy + div table")
    table.locator("tbody").evaluate("body => getSelection().selectAllChildren(body)")
    copied = report.evaluate("getSelection().toString()").strip().splitlines()
    assert [len(line.split("\t")) for line in copied] == [6] * 6

    for name in ("intelligibility", "accuracy", "consistency"):
        drawn = (folder / f"figures/{name}.svg").read_text(encoding="utf-8")
        assert all(f">m{number}" in drawn for number in range(10, 18))


def test_items_are_sorted_and_any_subject_has_a_matrix(report, folder):
    def column(place):
        return [float(row[place]) for row in cells(report, "#item-table")[1:]]

    items = pd.read_csv(folder / "accuracy_by_item.csv").query("observer == 'human'")
    assert column(4) == pytest.approx(sorted(100 * items.accuracy), abs=0.51)
    heading = report.locator("#item-table thead button").nth(5)
    heading.press("Enter")
    assert column(5) == sorted(column(5)) and column(4) != sorted(column(4))
    heading.press("Enter")
    assert column(5) == sorted(column(5), reverse=True)

    report.select_option("[name=subject]", label="s3")
    report.select_option("[name=condition]", label="5 channels (test items)")
    (_, across), (down, *answers), *rows, totals = cells(report, "#matrix table")
    assert (down, across) == ("Word said", "Answer") and answers[-1] == totals[0] == "Total"
    own = pd.read_csv(folder / "trials.csv").query("subject == 's3' and condition == 'pca5-test'")
    said, answered = (own[name].str.split().explode().to_numpy() for name in ("target", "response"))
    expected = pd.crosstab(said, answered, margins=True, margins_name="Total")
    shown = pd.DataFrame([*rows, totals]).set_index(0).replace("", 0).astype(int)
    expected = expected.reindex(index=shown.index, columns=answers, fill_value=0)
    assert (shown.to_numpy() == expected.to_numpy()).all()


def test_the_printed_report_holds_every_table_whole(report, tmp_path, need):
    pdftotext = need(shutil.which("pdftotext"), "pdftotext on the PATH")
    script = """() => [...document.querySelectorAll("summary, h2, h3, table:not(.matrix)")].map(
        part => (part.rows?.[part.rows.length - 1] ?? part).textContent)"""
    last_rows_and_headings = report.evaluate(script)
    assert report.locator("details:not([open]) table").count() > 20
    report.pdf(path=tmp_path / "report.pdf", format="A4")
    command = [pdftotext, "-raw", tmp_path / "report.pdf", "-"]
    printed = "".join(subprocess.check_output(command, encoding="utf-8").split())
    assert [t for t in last_rows_and_headings if "".join(t.split()) not in printed] == []
    assert "Answersofpeople:allconditions,part2of2" in printed

    report.set_viewport_size({"width": PRINTED_WIDTH, "height": 768})
    report.emulate_media(media="print")
    report.evaluate("dispatchEvent(new Event('beforeprint'))")
    script = "[...document.querySelectorAll('table')].map(t => t.getBoundingClientRect().right)"
    assert 300 < max(report.evaluate(script)) <= PRINTED_WIDTH + 0.5
