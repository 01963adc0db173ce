// What the sheet does when it is opened as a file. It cannot write to the study, so it keeps changed
// marks in the browser until they are downloaded, and it plays the recordings themselves.
const STORAGE_KEY = `eigenlips marks ${location.pathname}`;
const cardsByName = new Map(sheet.cards.map((card) => [card.name, card]));
const undoable = [];

const studysMark = (name) => JSON.stringify(cardsByName.get(name).mark);

// By name: a mark, whether it was downloaded, and the study's mark that it replaces. It lapses when
// that changes, whether by taking this one or by a later decision, and when the file is replaced.
function loadChanges() {
  const isOpen = ([name, { mark, replaces }]) =>
    cardsByName.get(name)?.file === mark.file && [null, studysMark(name)].includes(replaces);
  return new Map(JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]").filter(isOpen));
}

function setMarks(marks) {
  const changed = loadChanges();
  for (const [name, mark] of marks) {
    const { isDownloaded } = changed.get(name) ?? {};  // if so, the study's mark may be about to change
    changed.set(name, { mark, isDownloaded, replaces: isDownloaded ? null : studysMark(name) });
  }
  return storeChanges(changed);
}

function storeChanges(changed) {
  localStorage.setItem(STORAGE_KEY, JSON.stringify([...changed]));
  const own = sheet.cards.map((card) => [card.name, changed.get(card.name)?.mark ?? card.mark]);
  return { marks: own, undo: undoable.at(-1)?.what ?? "" };
}

// Resolves to the time of a video's first frame, which is 0 on the labels' clock.
function firstFrameTime(src) {
  return new Promise((resolve, reject) => {
    const refuse = () => reject(Error("This browser cannot play that recording, or it has moved. eigenlips review plays it."));
    const probe = html("video", { src, onerror: refuse, onloadeddata: () => { if (!probe.videoWidth) refuse(); } });
    probe.requestVideoFrameCallback((now, frame) => resolve(frame.mediaTime));
  });
}

const ACTIONS = {
  state: () => storeChanges(loadChanges()),
  mark({ what, marks }) {
    const cards = Object.keys(marks).map((name) => cardsByName.get(name));
    undoable.push({ what, before: cards.map((card) => [card.name, { ...markOf(card), file: card.file }]) });
    return setMarks(Object.entries(marks));
  },
  undo: () => setMarks(undoable.pop()?.before ?? []),
  download() {
    const changed = loadChanges();
    const recordings = Object.fromEntries([...changed].map(([name, { mark }]) => [name, mark]));
    const file = new Blob([JSON.stringify({ ...sheet.marks_header, recordings }, null, 1)]);
    html("a", { href: URL.createObjectURL(file), download: "contact-sheet-marks.json" }).click();
    for (const [name, own] of changed) Object.assign(own, { isDownloaded: true, replaces: studysMark(name) });
    return storeChanges(changed);
  },
  frame({ name }) {
    const [image, size] = [pictures.get(name)?.view, cardsByName.get(name).size];
    if (!image || !size.length) throw Error("This file has no picture of it. Mark it in eigenlips review.");
    return { image, size };
  },
  preview: ({ place }) => ({ place }),
  async play({ name }) {
    return { src: sheet.links[name], zero: -await firstFrameTime(sheet.links[name]), isWhole: true };
  },
  async watch({ name }) {
    return (await ACTIONS.play({ name })).src;
  },
};
const answer = async (action, values) => ACTIONS[action](values);

$("#apply").onclick = () => change("download", () => ({}),
  "Now run: eigenlips review STUDY --marks PATH/TO/contact-sheet-marks.json, and reload this page.");
window.onstorage = () => change("state", () => ({}), "");  // another tab has made a mark
change("state", () => ({}), "");
