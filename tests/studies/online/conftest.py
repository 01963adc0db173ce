"""Local stand-ins for the services, written from their docs, and a subject in a real browser."""

import hashlib
import io
import json
import mimetypes
import os
import threading
import tomllib
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest
import tomli_w

from eigenlips.stimuli import read_manifest
from eigenlips.study import Study, run_step
from eigenlips.vocabulary import DIGITS

# The part of jatos.js's reference that the page uses. A run's pages have no query of their own.
JATOS_JS = """
const jatos = {
  studyCode: "CODE",
  onLoad: (ready) => fetch("init").then((r) => r.json()).then((init) => {
    jatos.urlQueryParameters = init.query;
    Object.assign(jatos.batchSession, {data: init.data, version: init.version});
    ready();
  }),
  post: async (path, body) => {
    if (!(await fetch(path, {method: "POST", body})).ok) throw "failed";
  },
  appendResultData: (text) => jatos.post("resultData", text),
  endStudyAndRedirect: (url) => jatos.post("end", "").then(() => location.assign(url)),
  batchSession: {
    get(name) { return this.data[name]; },
    async set(name, value) {
      const body = JSON.stringify({name, value, version: this.version});
      const response = await fetch("patch", {method: "POST", body});
      Object.assign(this, await response.json());
      if (!response.ok) throw "an old version";
    },
  },
};
"""


class Server:
    """A site on this computer. `answer(method, path, query, body)` gives status and content."""

    def __init__(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                query = dict(parse_qsl(url.query, keep_blank_values=True))
                status, content = 204, b""
                if self.command != "OPTIONS":
                    status, content = site.answer(self.command, url.path, query, body)
                self.send_response(status)
                if status == 303:
                    self.send_header("Location", content)
                kind = mimetypes.guess_type(url.path)[0] or "text/html"
                self.send_header("Content-Type", kind)
                self.send_header("Access-Control-Allow-Origin", "*")
                self.send_header("Access-Control-Allow-Headers", "Content-Type")
                self.end_headers()
                self.wfile.write(
                    content if isinstance(content, bytes) else json.dumps(content).encode()
                )

            do_GET = do_POST = do_OPTIONS = respond

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.http.shutdown()
        self.http.server_close()


class Host(Server):
    """Serves a folder. With none, it is Prolific, whose completion page says nothing."""

    def __init__(self, folder=None):
        super().__init__()
        self.folder = folder

    def answer(self, method, path, query, body):
        if self.folder is None:
            return 200, b"<link rel=icon href=data:,>"
        file = self.folder / (path.strip("/") or "index.html")
        return (200, file.read_bytes()) if file.is_file() else (404, b"")


class DataPipe(Server):
    """An experiment that validates and describes its data. `faults` befall the next uploads."""

    def __init__(self, n_conditions=1):
        super().__init__()
        self.files, self.faults = {}, []
        self.n_conditions, self.n_asked = n_conditions, 0

    def answer(self, method, path, query, body):
        request = json.loads(body)
        if request.get("experimentID") != "abc123":
            return 400, {"error": "EXPERIMENT_NOT_FOUND"}
        if path == "/api/condition/":
            self.n_asked += 1
            return 200, {"message": "Success", "condition": (self.n_asked - 1) % self.n_conditions}
        assert path == "/api/data/"
        trials = json.loads(request["data"])
        if not (isinstance(trials, list) and all("trial_type" in trial for trial in trials)):
            return 400, {"error": "INVALID_DATA"}
        if request["filename"] in self.files:
            return 400, {"error": "FILE_EXISTS"}
        fault = self.faults.pop(0) if self.faults else None
        if fault == "refused":
            return 500, {"error": "DATA_PERSIST_ERROR"}
        self.files[request["filename"]] = request["data"]
        return (504, b"Timeout") if fault == "stored unsaid" else (201, {"message": "Success"})

    def download(self, folder):
        folder.mkdir(exist_ok=True)
        for name, data in self.files.items():
            (folder / name).write_text(data)
        return folder


class Jatos(Server):
    """Imports a study archive. Each link that is followed is a run, and each load a result."""

    def __init__(self):
        super().__init__()
        self.runs, self.session, self.version = [], {}, 0
        self.link = f"{self.address}/publix/CODE"

    def import_study(self, path):
        self.archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
        [properties] = [name for name in self.archive.namelist() if name.endswith(".jas")]
        self.study = json.loads(self.archive.read(properties))["data"]
        [self.component] = self.study["componentList"]
        assert all(part["uuid"] and part["title"] for part in (self.study, self.component))
        assert "GeneralMultiple" in self.study["batchList"][0]["allowedWorkerTypes"]

    def answer(self, method, path, query, body):
        if path == "/publix/CODE":
            self.runs.append({"query": query, "results": [], "state": "STARTED"})
            return 303, f"/publix/{len(self.runs) - 1}/component/start"
        _, _, number, _, name = path.split("/", 4)
        run = self.runs[int(number)]
        if name == "start":
            assert self.component["reloadable"] or not run["results"]
            run["results"].append("")
            name = self.component["htmlFilePath"]
        if name == "jatos.js":
            return 200, JATOS_JS.encode()
        if name == "init":
            return 200, {"query": run["query"], "data": self.session, "version": self.version}
        if name == "patch":
            patch = json.loads(body)
            if current := patch["version"] == self.version:
                self.session[patch["name"]] = patch["value"]
                self.version += 1
            return 200 if current else 409, {"data": self.session, "version": self.version}
        if name == "resultData":
            run["results"][-1] += body
        elif name == "end":
            run["state"] = "FINISHED"
        else:
            return 200, self.archive.read(f"{self.study['dirName']}/{name}")
        return 200, b""

    def export_archive(self, path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("metadata.json", json.dumps([run["query"] for run in self.runs]))
            for number, run in enumerate(self.runs):
                for load, data in enumerate(run["results"]):
                    archive.writestr(f"study_result_{number}/comp-result_{load}/data.txt", data)
        return path

    def export_text(self, path):
        path.write_text("\n".join(data for run in self.runs for data in run["results"]))
        return path


@pytest.fixture
def serve():
    """serve("datapipe"): start a stand-in, for the length of the test."""
    servers = []

    def start(kind, *arguments):
        servers.append({"host": Host, "datapipe": DataPipe, "jatos": Jatos}[kind](*arguments))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture(scope="session")
def jspsych(need):
    modules = Path(os.environ.get("EIGENLIPS_NODE_MODULES", "node_modules")).resolve()
    need((modules / "jspsych").is_dir(), "jsPsych, in node_modules or $EIGENLIPS_NODE_MODULES")
    return modules


def _edit(study, **tables):
    content = tomllib.loads(study.file.read_text(encoding="utf-8"))
    for name, values in tables.items():
        content[name] = content.get(name, {}) | values if isinstance(values, dict) else values
    study.file.write_text(tomli_w.dumps(content), encoding="utf-8")
    return Study(study.root)


@pytest.fixture(scope="session")
def edit():
    """edit(study, online={...}): change tables of study.toml, and open the study again."""
    return _edit


@pytest.fixture(scope="session")
def read_script():
    """read_script(folder): what an exported page plays."""

    def read(folder):
        source = (folder / "page" / "script.js").read_text()
        return json.loads(source.removeprefix("const SCRIPT = ").removesuffix(";\n"))

    return read


@pytest.fixture(scope="session")
def small_study(demo_study, copy_folder, tmp_path_factory, without_figures):
    """Two lists of six trials, in blocks of two, after one for practice. Do not change it."""
    root = copy_folder(demo_study.root, tmp_path_factory.mktemp("online") / "small")
    stimuli = {"conditions": ["original", "pca5-test"], "items_per_condition": 3}
    stimuli |= {"assignment": "rotated", "practice_items": 1}
    sitting = {"pause_seconds": 0, "fixation_seconds": 0, "feedback_seconds": 0.05, "rest_every": 2}
    study = _edit(Study(root), stimuli=stimuli, sitting=sitting)
    with without_figures():
        run_step(study, "stimuli")
    return study


@pytest.fixture
def study(small_study, copy_folder, tmp_path, no_figures):
    return Study(copy_folder(small_study.root, tmp_path / "study"))


# Clips are played fast, and what was last played is kept where the subject can look at it.
HURRY = """
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  this.playbackRate = 16;
  window.player = this;
  return play.call(this);
};
"""
POLL = 10  # milliseconds
SEES = """(words) => {
  const stage = document.getElementById("stage");
  window.seen = stage?.firstChild;
  return stage?.textContent.includes(words);
}"""
LAST_PLAYED = """async () => {
  const bytes = await (await fetch(player.src)).arrayBuffer();
  const digest = await crypto.subtle.digest("SHA-256", bytes);
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}"""


class Person:
    """Someone at a browser, who reads every clip rightly: by the bytes that were played."""

    def __init__(self, context, study, folder):
        self.context, self.folder = context, folder
        rows = pd.concat(map(read_manifest, (study.manifest, study.practice)))
        targets = dict(zip(rows["stim_file"].str.removesuffix(".mkv"), rows["target"], strict=True))
        files = [*folder.glob("movies/*"), *folder.glob("sounds/*")]
        self.files = {hashlib.sha256(path.read_bytes()).hexdigest(): path for path in files}
        self.targets = targets

    def open(self, address):
        self.page = self.context.new_page()
        self.page.goto(address)

    def sees(self, words):
        self.page.wait_for_function(SEES, arg=words, polling=POLL)

    def keys(self, words, keys):
        """Wait for a screen that has these words, and type on it until it is gone."""
        self.sees(words)
        self.page.keyboard.type(keys)
        self.page.wait_for_function("() => !window.seen?.isConnected", polling=POLL)

    def played(self):
        return self.files[self.page.evaluate(LAST_PLAYED)]

    def agree(self):
        self.keys("You may stop", " ")
        self.keys("Do you agree", "1\n")

    def begin(self):
        self.keys("bank card", " ")
        self.keys("Press Space to begin", " ")

    def answer(self, n_trials):
        """Type the digits of so many trials, and press Space where that is asked for first."""
        for _ in range(n_trials):
            wanted = "() => /Press Space|Type what/.exec(stage.textContent)?.[0]"
            if self.page.wait_for_function(wanted, polling=POLL).json_value() == "Press Space":
                self.keys("Press Space", " ")
            self.sees("Type what")
            words = self.targets[self.played().stem].split()
            self.keys("Type what", "".join(str(DIGITS.index(word)) for word in words) + "\n")


@pytest.fixture
def person(chromium):
    """person(study, folder): a new browser. A script error or another host fails the test."""
    contexts, faults = [], []

    def note_other_host(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1"):
            faults.append(request.url)

    def make(study, folder):
        contexts.append(context := chromium.new_context(viewport={"width": 640, "height": 480}))
        context.set_default_timeout(60_000)
        context.add_init_script(HURRY)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", note_other_host)
        return Person(context, study, folder)

    yield make
    for context in contexts:
        context.close()
    assert not faults
