"""How quick the contact sheet is with 7,000 recordings, in Chromium.

They are GRID's 700 under ten talkers' names. So nine in ten raise a doubt as copies, and only 700
are listened to.
"""

import shutil
import tempfile
import threading
import time
from pathlib import Path

from common import print_table
from grid import many_talkers
from playwright.sync_api import sync_playwright

from eigenlips import parallel
from eigenlips.study import run_step
from eigenlips.study.reviewing import Review


def timed(name, work):
    start, cpu = time.perf_counter(), time.process_time()
    work()
    return name, time.perf_counter() - start, time.process_time() - cpu


def in_browser(study, address):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(600_000)
        page.on("dialog", lambda dialog: dialog.accept())

        def step(name, action, then):
            return timed(name, lambda: (action(), page.wait_for_selector(then, state="attached")))

        def search():
            return step(
                "Search", lambda: page.fill("#search", "9/swwv"), "[data-name*='talker9/swwv']"
            )

        file = (study.import_results / "contact-sheet.html").as_uri()
        yield step("Open the copy that is a file", lambda: page.goto(file), "article")
        yield step("Open the served sheet", lambda: page.goto(address), "article")
        yield search()
        yield step("Play a word", lambda: page.locator(".word").first.click(), "video")
        yield step("Save a mark", lambda: page.locator("text='Drop'").first.click(), ".mark")
        page.fill("#search", "")
        yield step("Accept 6,300", lambda: page.click("#accept-all"), "text=Saved: accept")
        yield step("Save a mark among those", lambda: page.click("text='Drop'"), "text=Saved: drop")
        yield step("Import again", lambda: page.click("#apply"), "#apply:not(.due)")
        browser.close()


def rows(study):
    run_step(study, "import")
    yield timed(
        "Start the first review, which listens to 700", lambda: Review(study).server.server_close()
    )
    servers = []
    yield timed("Start a later one", lambda: servers.append(Review(study).server))
    with servers[0] as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield from in_browser(study, server.address)
        server.shutdown()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, parallel.workers(1):
        header = ("7,000 recordings, one core", "Seconds", "Of eigenlips' own CPU time")
        print_table(header, rows(many_talkers(Path(temporary), 10)))
