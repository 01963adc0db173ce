"""The whole loop of a review in a real browser: look, play, mark, reload, undo and import."""

import base64
import http.client
import json
import shutil
import threading

import numpy as np
import pytest
from playwright.sync_api import expect

import eigenlips
from eigenlips import corpus
from eigenlips.corpus.media import audio
from eigenlips.corpus.media.writing import write_video
from eigenlips.corpus.review import contact_sheet, listening
from eigenlips.corpus.review.marks import save_marks
from eigenlips.errors import InputError
from eigenlips.study import Study, load_clips
from eigenlips.study.pipeline.stamps import why_outdated
from eigenlips.study.reviewing import Review
from eigenlips.study.steps.importing import import_study

expect.set_options(timeout=30_000)  # for a busy machine

ODD = "anna/prise [1] é & 'x'"


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Three of anna's takes, one with late labels, and one of ben's with a cover."""
    root = tmp_path_factory.mktemp("review")
    anna = root / "takes/anna"
    corpus.write_synthetic_talker(anna, 3)
    frames, _ = corpus.read_video(anna / "triple001.mp4")
    frames[15:25, 40:100, 40:140] = (90, 120, 200)
    write_video(root / "takes/ben/cup.mkv", frames, 25)
    shutil.copy(anna / "triple001.TextGrid", root / "takes/ben/cup.TextGrid")
    words = corpus.find_words(anna / "triple002.mp4")
    late = [corpus.Word(word.text, word.start + 0.5, word.end + 0.5) for word in words]
    corpus.write_textgrid(anna / "triple002.TextGrid", late, 3)
    for file in anna.glob("triple001.*"):
        file.rename(root / f"takes/{ODD}{file.suffix}")
    eigenlips.study.init(root, root / "takes").import_recordings()
    return root


@pytest.fixture
def study(imported, tmp_path):
    return Study(shutil.copytree(imported, tmp_path / "study"))


@pytest.fixture
def serve():
    """serve(study): the server of its review."""
    servers = []

    def start(study):
        servers.append(server := Review(study).server)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def card(page, name):
    return page.locator("article").filter(has=page.locator("h3", has_text=name))


def press(page, name, button):
    card(page, name).get_by_role("button", name=button).click()


def stored(page, study, said):
    expect(page.locator("#status")).to_contain_text(said)
    marks = json.loads(study.marks.read_text("utf-8"))["recordings"]
    return {name: {k: v for k, v in mark.items() if k != "file"} for name, mark in marks.items()}


def click_in_frame(page, *points):
    for point in points:
        on_screen = """([x, y]) => {
            const matrix = document.querySelector("#picture svg").getScreenCTM();
            return new DOMPoint(x, y).matrixTransform(matrix).toJSON();
        }"""
        page.wait_for_selector("dialog[open]")
        at = page.evaluate(on_screen, point)
        page.mouse.click(at["x"], at["y"])


def import_again(page):
    with page.expect_navigation():
        page.click("#apply")


def names(study):
    return [clip.name for clip in load_clips(study)]


def test_marks_survive_a_reload_reach_the_study_and_are_undone(study, serve, page):
    settings = study.file.read_bytes()
    page.goto(serve(study).address)
    expect(page.locator("article").first).to_contain_text("Words lost: “")
    press(page, "ben/cup", "Accept")
    press(page, "triple002", "Drop")
    press(page, ODD, "Mark the mouth")
    click_in_frame(page, (85, 80), (50, 30), (120, 30))
    expect(page.locator("#ask")).to_contain_text("Click the pupils first")
    page.mouse.wheel(0, -100)
    click_in_frame(page, (120, 30), (50, 30), (85, 80))  # the pupil on the right first
    expect(page.locator("#preview img")).to_be_visible()
    corners = np.fromstring(page.get_attribute("#window polygon", "points"), sep=",")
    page.click("#save")
    assert stored(page, study, "mark the mouth").keys() == {"ben/cup", "anna/triple002", ODD}
    assert study.status().steps["import"] == "out of date: marks.json is new"

    page.reload()
    expect(page.locator(".mark")).to_have_count(3)
    import_again(page)
    assert names(study) == [ODD, "anna/triple003", "ben/cup"]
    clip = load_clips(study)[0]
    assert clip.mouth.points == pytest.approx((50, 30, 120, 30, 85, 80), abs=0.5)
    centre = clip.to_source[len(clip.usable) * 13 // 24] @ [47.5, 35.5, 1]
    np.testing.assert_allclose([centre, corners.reshape(4, 2).mean(0)], [[85, 82.7]] * 2, atol=1.5)

    page.click("#undo")
    assert ODD not in stored(page, study, "Undone")
    press(page, "triple002", "Bring back")
    press(page, "ben/cup", "Remove marks")
    assert stored(page, study, "remove the marks") == {}
    page.click("#finish")
    expect(page.locator("h1")).to_contain_text("finished")
    assert [clip.mouth.points for clip in study.import_recordings()] == [None] * 3
    assert "ben/cup" not in names(study) and study.file.read_bytes() == settings


def test_the_file_keeps_marks_until_they_are_downloaded_for_the_study(study, page, cli, tmp_path):
    page.goto((study.import_results / "contact-sheet.html").as_uri())
    press(page, "ben/cup", "Accept")
    press(page, "triple003", "Drop")
    page.click("#undo")
    press(page, "triple002", "Drop")
    press(page, ODD, "Mark the mouth")
    click_in_frame(page, (120, 30), (50, 30), (85, 80))
    expect(page.locator("#preview image")).to_be_visible()
    page.click("#save")
    expect(page.locator("#status")).to_contain_text("mark the mouth")
    page.reload()
    expect(page.locator("#apply")).to_have_text("Download marks (3 changed)")
    with page.expect_download() as download:
        page.click("#apply")
    download.value.save_as(file := tmp_path / "marks.json")
    press(page, "triple002", "Bring back")  # too late for that download

    save_marks(study.marks, {"ben/other": corpus.Mark(dropped=True)})
    cli("review", study.root, "--marks", file)
    assert names(study) == [ODD, "anna/triple003", "ben/cup"]
    assert load_clips(study)[0].mouth.points == pytest.approx((50, 30, 120, 30, 85, 80), abs=0.5)
    assert "ben/other" in study.marks.read_text("utf-8")
    page.reload()
    expect(page.locator("#apply")).to_have_text("Download marks (1 changed)")
    file.write_text(file.read_text("utf-8").replace("ben/cup", "ben/mug"), "utf-8")
    assert "'ben/mug', which is not in" in cli("review", study.root, "--marks", file, status=2)


def test_the_file_plays_a_word_from_its_recording(study, page):
    page.goto((study.import_results / "contact-sheet.html").as_uri())
    expect(card(page, "triple002")).to_contain_text("By the sound, the labels seem about 0.5 s")
    expect(card(page, ODD).locator("polygon.sound")).to_be_visible()
    page.evaluate("() => { player.onplaying = () => { window.began ??= player.currentTime } }")
    card(page, ODD).locator(".word").nth(1).click()
    page.wait_for_function("() => player.paused && window.began !== undefined")
    word = load_clips(study)[0].words[1]
    start, end = page.evaluate("[began, player.currentTime]")
    assert word.start - 0.01 <= start < word.end <= end + 0.01
    (study.recordings / "anna/triple003.mp4").unlink()
    press(page, "triple003", "Play all")
    expect(page.locator("#status")).to_contain_text("cannot play that recording")


def test_a_window_goes_to_other_recordings_only_when_asked_each_time(study, serve, page):
    def mark(name, left, scope=None):
        press(page, name, "Mark the mouth")
        page.check("input[value=window]")
        click_in_frame(page, (left, 50), (left + 96, 122))
        expect(page.get_by_label("This recording only")).to_be_checked()
        if scope:
            page.get_by_label(scope).check()
        page.click("#save")
        marks = stored(page, study, "Saved")
        return {name: mark["window"][0] // 10 for name, mark in marks.items()}

    page.goto(serve(study).address)
    assert mark("triple003", 34) == {"anna/triple003": 3}
    others = mark(ODD, 44, "Also the 1 of anna's")
    assert others == {ODD: 4, "anna/triple002": 4, "anna/triple003": 3}
    assert mark(ODD, 54) == others | {ODD: 5}
    assert set(mark(ODD, 24, "replacing what was marked or set for 2").values()) == {2}
    page.click("#undo")
    assert stored(page, study, "Undone")["anna/triple003"]["window"][0] // 10 == 3


def test_a_word_lies_at_its_time_and_plays_its_own_sound(study, serve, page, tmp_path):
    page.goto(serve(study).address)
    page.select_option("#filter", "labels")
    page.reload()
    expect(page.locator("article")).to_have_count(1)
    expect(page.locator(".doubt").last).to_contain_text(
        "By the sound, the labels seem about 0.5 s late"
    )
    page.select_option("#filter", "all")
    page.fill("#search", "003")
    expect(page.locator("article")).to_have_count(1)
    expect(page.locator("h3")).to_contain_text("triple003")
    clip = load_clips(study)[2]
    word, seconds = clip.words[1], len(clip.usable) / clip.fps
    whole, box = (page.locator(s).bounding_box() for s in (".timeline", ".word rect >> nth=1"))
    edges = np.array([box["x"], box["x"] + box["width"]]) - whole["x"]
    np.testing.assert_allclose(edges / whole["width"] * seconds, [word.start, word.end], atol=0.01)

    page.locator(".word").nth(1).click()
    page.wait_for_function("() => player.ended")
    file = tmp_path / "word.webm"
    file.write_bytes(base64.b64decode(page.get_attribute("video", "src").partition(",")[2]))
    span = clip.span(word.start, word.end)
    assert len(corpus.read_video(file)[0]) == span.stop - span.start
    said = corpus.read_sound(clip.source)[span.start * 640 : span.stop * 640]
    heard = corpus.read_sound(file)[: len(said)]
    assert np.corrcoef(said[: len(heard)], heard)[0, 1] > 0.9


def test_the_talkers_face_is_chosen_by_a_click_although_nothing_was_usable(
    data, serve, page, tmp_path
):
    videos = (data / "grid/other-talkers/lbbc2a.mpg", data / "grid/s1/bbaf2n.mp4")
    both = np.concatenate([corpus.read_video(video)[0][15:45] for video in videos], axis=2)
    write_video(tmp_path / "takes/two.mkv", both, 25)
    corpus.write_textgrid(tmp_path / "takes/two.TextGrid", [corpus.Word("two", 0.5, 0.9)], 1.2)
    study = eigenlips.study.init(tmp_path, tmp_path / "takes")
    page.goto(serve(study).address)
    press(page, "two", "Mark the mouth")
    page.click("#watch")
    page.wait_for_function("() => document.querySelector('#preview video')?.currentTime > 0")
    click_in_frame(page, (520, 150))
    page.click("#save")
    assert stored(page, study, "Saved") == {"two": {"face": 2}}
    import_again(page)
    assert (load_clips(study)[0].to_source[:, 0, 2] > 360).all()


def post(server, action, values, *, address=None, **headers):
    connection = http.client.HTTPConnection(server.host)
    headers = {"Origin": f"http://{server.host}"} | headers
    connection.request("POST", f"/{address or server.secret}/{action}", json.dumps(values), headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_marks_are_taken_only_from_the_page_itself_and_before_subjects_begin(study, serve):
    server = serve(study)
    assert server.server_address[0] == "127.0.0.1"
    version = eigenlips.storage.files.fingerprint({})
    drop = {"what": "drop", "marks": {"ben/cup": {"dropped": True}}, "version": version}
    assert post(server, "mark", drop, address="guess")[0] == 403
    assert post(server, "mark", drop, Origin="null")[0] == 403
    assert post(server, "mark", drop, Host="localhost")[0] == 403
    assert not study.marks.exists()
    status, answer = post(server, "mark", drop)
    assert status == 200
    assert "changed in another window" in post(server, "mark", drop)[1]

    events = study.root / "sub-01/beh/sub-01_task-lipreading_events.tsv"
    events.parent.mkdir(parents=True)
    events.write_text("stim_file\ttarget\tresponse\na.mkv\tone\ttwo\n")
    refusal = post(server, "undo", {"version": json.loads(answer)["version"]})
    assert "Subjects have begun" in refusal[1] and "dropped" in study.marks.read_text()


@pytest.mark.parametrize("text", ["{", '{"recordings": {"a": {"face": 0}}}'])
def test_damaged_marks_stop_the_import_and_are_kept(study, text):
    text = text.replace("{", '{"format": "eigenlips-marks", "format_version": 1, ', 1)
    study.marks.write_text(text)
    with pytest.raises(InputError, match=r"marks\.json"):
        study.import_recordings()
    assert study.marks.read_text() == text


def test_track_obeys_the_marks(study, cli, tmp_path):
    marks = {name: corpus.Mark(dropped=True) for name in (ODD, "anna/triple002", "ben/cup")}
    save_marks(study.marks, marks | {"anna/triple003": corpus.Mark(window=(0, 0, 400, 300))})
    printed = cli("track", study.root, "-o", tmp_path / "lips")
    assert "window reaches 400" in printed and "of 1 recordings" in printed


def test_an_import_doubts_labels_with_no_need_of_sound(study, monkeypatch):
    monkeypatch.setattr(contact_sheet, "_HEARD", 0)
    monkeypatch.setattr(audio, "decode_tracks", None)
    shutil.rmtree(study.clips)
    summary = eigenlips.study.run_step(study, "import")
    assert "3 recordings" in summary and "The labels of 1 seem to miss the speech" in summary


def test_what_a_review_hears_is_kept_for_the_import_and_outdates_nothing(study, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(contact_sheet, "_HEARD", 0)
        shutil.rmtree(study.clips)
        eigenlips.study.run_step(study, "import")
    Review(study).server.server_close()
    assert why_outdated(study, "import") is None
    monkeypatch.setattr(listening, "sound_of", None)
    import_study(study)
