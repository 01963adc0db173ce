import re
import shutil

import pandas as pd
import pytest

from eigenlips.corpus import write_synthetic_talker
from eigenlips.study import evaluate, load_examples

COLUMNS = ["features", "dimensions", "accuracy", "ci_low", "ci_high"]


def copy_grid(data, folder, pattern, count):
    folder.mkdir(parents=True, exist_ok=True)
    for labels in sorted((data / "grid" / "s1").glob(f"{pattern}.align"))[:count]:
        for file in labels.parent.glob(f"{labels.stem}.*"):
            shutil.copy(file, folder)
    return folder


@pytest.fixture(scope="module")
def grid(data, cli, tmp_path_factory):
    """Six real sentences each of three digits, and one of a fourth."""
    root = tmp_path_factory.mktemp("evaluate")
    for digit, count in {1: 6, 2: 6, 5: 6, 8: 1}.items():
        copy_grid(data, root / "videos", f"????{digit}?", count)
    (root / "videos" / "broken.mp4").write_text("no video")
    (root / "videos" / "broken.align").write_text("0 10000 one\n")
    return root, cli("evaluate", root / "videos", "-o", root / "out")


def test_real_recordings_give_the_papers_table(grid):
    root, printed = grid
    table = pd.read_csv(root / "out" / "table1.csv")
    assert table.columns.tolist() == COLUMNS
    assert table["dimensions"].tolist() == [10, 20, 6, 16, 16, 16, 16, 16]
    assert table.eval("0 <= ci_low <= accuracy <= ci_high <= 1").all()
    assert table["accuracy"].median() > 0.75
    answers = pd.read_csv(root / "out" / "answers.csv").query("protocol == 'leave-one-out'")
    scored = answers["target"].eq(answers["response"]).groupby(answers["features"], sort=False)
    assert scored.mean().tolist() == pytest.approx(table["accuracy"].tolist())
    assert scored.size().eq(18).all()
    assert len(pd.read_csv(root / "out" / "mcnemar.csv")) == 2 * 28
    for name in ("differences", "figure2", "figure3"):
        assert (root / "out" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    for note in ("broken.mp4", "one utterance only: eight", "rarest word here has 6", "98.9"):
        assert note in printed


def test_the_page_leads_with_the_papers_comparison_and_agrees_with_the_tables(grid, page):
    out, printed = grid[0] / "out", grid[1]
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto((out / "evaluation.html").as_uri())
    for part in (".answer", "#findings", ".opening figure"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] < 768
    assert page.inner_text(".answer").removeprefix("No gain was found. ") in printed

    def numbers(text):
        return [float(n) for n in re.findall(r"-?\d+(?:\.\d+)?", text.replace("−", "-"))]

    scores = pd.read_csv(out / "protocols.csv").set_index(["features", "protocol"])
    rows = ["area and contour", "direct estimation (2 mixtures)"]
    tracked, estimated = 100 * scores.loc[rows].xs("leave-one-out", level=1)["accuracy"]
    test = pd.read_csv(out / "mcnemar.csv").set_index(["a", "b"]).loc[[tuple(rows)]].iloc[0]
    own = pd.read_csv(out / "differences.csv").iloc[0]
    assert (own["p"], own["ci_low"]) == (test["p"], -test["ci_high"])
    expected = [estimated, 18, tracked, estimated - tracked, 95, *100 * own[["ci_low", "ci_high"]]]
    *found, p = numbers(page.locator("#findings li").first.inner_text())
    assert found == pytest.approx(expected, abs=0.051)
    assert p == pytest.approx(min(own["p_holm"], 0.99), abs=0.0005)
    shown = numbers(" ".join(page.locator("#accuracy td:last-child").all_inner_texts()))
    percent = 100 * scores.xs("5-fold", level=1)[["accuracy", "ci_low", "ci_high"]]
    assert shown == pytest.approx(percent.to_numpy().ravel(), abs=0.051)

    links = set(page.eval_on_selector_all(".files a", "all => all.map(a => a.ariaLabel)"))
    assert links == {file.name for file in out.glob("[!.]*.*")} - {"evaluation.html"}
    assert page.evaluate("[...document.images].filter(i => i.naturalWidth > 0).length") == 3
    text = page.inner_text("main")
    assert "Synthetic" not in text and ("left no room" in text) == (tracked > 98.7)
    page.emulate_media(media="print")
    assert all(table.is_visible() for table in page.locator("table").all())


def test_a_second_run_decodes_no_video_and_writes_the_same(grid, cli):
    root, _ = grid

    def state():
        cached = {f: f.stat().st_mtime_ns for f in (root / "out" / "cache").rglob("*.np?")}
        return cached, {f: f.read_bytes() for f in (root / "out").glob("*.*")}

    before = state()
    cli("evaluate", root / "videos", "-o", root / "out", "--jobs", 1)
    assert len(before[0]) >= 2 * 19
    assert state() == before


def test_earlier_results_are_replaced_and_a_users_file_is_not(grid, cli, tmp_path, no_figures):
    shutil.copytree(grid[0] / "out", tmp_path / "out", ignore=shutil.ignore_patterns(".eigen*"))
    run = ("evaluate", grid[0] / "videos", "-o", tmp_path / "out", "--words", "1,2", "--folds", 2)
    cli(*run)
    assert set(pd.read_csv(tmp_path / "out" / "answers.csv")["target"]) == {"one", "two"}
    (tmp_path / "out" / "answers.csv").write_text("subject,response")
    assert "not be overwritten" in cli(*run, status=2)
    assert (tmp_path / "out" / "answers.csv").read_text() == "subject,response"


def test_other_words_can_be_chosen(grid, tmp_path, no_figures):
    shutil.copytree(grid[0] / "out" / "cache", tmp_path / "cache")
    result = evaluate(grid[0] / "videos", tmp_path, words="Again, 2,now,purple", n_folds=2)
    assert set(result.answers["target"]) == {"again", "two", "now"}
    assert "Not in any label: purple." in result.notes


def test_a_study_is_evaluated_on_its_own_clips_and_labelled_synthetic(
    demo_study, part_of, cli, tmp_path, no_figures
):
    study = part_of(demo_study, tmp_path / "study", 20)
    printed = cli("evaluate", study.root, "-o", tmp_path / "out", "--words", "1,2,3")
    assert "Synthetic talker" in printed
    assert "Synthetic talker" in (tmp_path / "out" / "evaluation.html").read_text("utf-8")
    tables = [pd.read_csv(path) for path in (tmp_path / "out").glob("*.csv")]
    assert len(tables) == 7
    assert all(table["synthetic"].all() for table in tables)
    assert not (tmp_path / "out" / "cache").exists()


def test_several_talkers_are_modelled_apart_and_left_out_in_turn(tmp_path, no_figures):
    for seed, (talker, count) in enumerate({"ann": 10, "bo": 10, "cy": 2}.items()):
        write_synthetic_talker(tmp_path / "videos" / talker, count, seed)
    result = evaluate(tmp_path / "videos", tmp_path / "out", n_folds=2)
    answers = result.answers.query("features == 'contour'").set_index("protocol")
    assert answers.loc["leave-one-out"].groupby("talker").size().to_dict() == {"ann": 30, "bo": 30}
    for protocol, n_folds in {"leave-one-out": 6, "leave-one-talker-out": 3}.items():
        talkers = answers.loc[protocol].groupby("fold")["talker"].nunique()
        assert talkers.tolist() == [1] * n_folds
    assert len(answers.loc["leave-one-talker-out"]) == len(answers.loc["2-fold"]) == 66
    assert any(note.endswith("left out of the paper's protocol: cy.") for note in result.notes)


def test_mistakes_name_their_cause_and_write_no_table(data, cli, tmp_path):
    videos = copy_grid(data, tmp_path / "videos", "*", 1)
    run = ("evaluate", videos, "-o", tmp_path / "out")
    assert "Choose words with --words" in cli(*run, status=2)
    assert "one to train on and one to test" in cli(*run, "--words", "all", status=2)
    assert "two or more different words" in cli(*run, "--words", "digit", status=2)
    write_synthetic_talker(videos, 1)
    assert "never pooled" in cli(*run, status=2)
    assert not (tmp_path / "out" / "table1.csv").exists()


def test_only_the_frames_that_overlap_a_word_are_used(grid):
    root, _ = grid
    tokens, _ = load_examples(root / "videos", root / "out" / "cache")
    assert len(tokens) == 18
    for example in tokens:
        lines = (root / "videos" / f"{example.utterance}.align").read_text().splitlines()
        start, end, _ = next(line.split() for line in lines if line.endswith(example.word))
        overlapping = [n for n in range(75) if int(start) < 1000 * (n + 1) and 1000 * n < int(end)]
        assert len(example.images) == len(example.contours) == len(overlapping)
