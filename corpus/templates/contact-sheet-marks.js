// Making marks. The page shows one only once `ask` has stored it.
const APPLY = $("#apply").textContent;
let changes = Promise.resolve();  // one at a time, since each names the version before it

function say(text, isFault = false, place = $("#status")) {
  place.textContent = text;
  place.className = isFault ? "fault" : "";
}

// Returns the answer of the server, or of the file's own stand-in, or else shows why there is none.
async function ask(action, values = {}, place = $("#status")) {
  try {
    return (await answer(action, values)) ?? true;
  } catch (error) {
    say(error.message, true, place);
  }
}

function takeState(state) {
  Object.assign(review, state);
  marks = new Map(state.marks);
  const nWaiting = sheet.cards.filter(isWaiting).length;
  $("#undo").disabled = !review.undo;
  $("#undo").title = review.undo && `Undo: ${review.undo}`;
  $("#apply").textContent = APPLY + (nWaiting ? ` (${nWaiting} changed)` : "");
  $("#apply").className = nWaiting ? "due" : "";
}

function change(action, values, done) {
  changes = changes.then(async () => {
    say("Saving…");
    const state = await ask(action, { ...values(), version: review.version });
    if (!state) return;
    const focused = document.activeElement.closest("article")?.dataset.name;
    takeState(state);
    drawPage();
    const article = [...$("#cards").children].find((article) => article.dataset.name === focused);
    article?.querySelector("button")?.focus({ preventScroll: true });
    say(done);
  });
}

function saveMarks(verb, cards, edit) {
  const what = `${verb} ${cards.length === 1 ? cards[0].name : `${cards.length} recordings`}`;
  const edited = () => Object.fromEntries(cards.map((card) => [card.name, { ...edit(markOf(card), card), file: card.file }]));
  change("mark", () => ({ what, marks: edited() }), `Saved: ${what}.`);
}

const accepting = (mark, card) => ({ ...mark, accepted: [...new Set([...mark.accepted ?? [], ...card.doubts.map((doubt) => doubt.kind)])] });
const dropping = (mark) => ({ ...mark, dropped: true });
const canDrop = (card) => card.file && !markOf(card).dropped && (card.state !== "dropped" || card.mark.dropped);
// The doubts of a recording whose window has been moved are not known until the next import.
const canAccept = (card) => canDrop(card) && !isMoved(card) && openDoubts(card).length > 0;
const isMarked = (card) => describeMark(markOf(card));

function drawActions(card) {
  const button = (text, onclick) => html("button", { onclick }, text);
  return html("div", { class: "row screen" },
    canAccept(card) && button("Accept", () => saveMarks("accept", [card], accepting)),
    canDrop(card) && button("Drop", () => saveMarks("drop", [card], dropping)),
    canDrop(card) && button("Mark the mouth", () => markMouth(card)),
    markOf(card).dropped
      ? button("Bring back", () => saveMarks("bring back", [card], (mark) => ({ ...mark, dropped: false })))
      : isMarked(card) && button("Remove marks", () => saveMarks("remove the marks of", [card], () => ({}))));
}

for (const [id, verb, applies, edit] of [
  ["accept-all", "accept", canAccept, accepting],
  ["drop-all", "drop", canDrop, dropping],
  ["clear-all", "remove the marks of", isMarked, () => ({})],
]) {
  $(`#${id}`).onclick = () => {
    const cards = listed.filter(applies);
    if (!cards.length) say(`There is none to ${verb} among those listed.`);
    else if (confirm(`Do you want to ${verb} ${cards.length} of the ${listed.length} listed, on every page?`)) saveMarks(verb, cards, edit);
  };
}

$("#undo").onclick = () => change("undo", () => ({}), `Undone: ${review.undo}.`);
if (review.begun) document.querySelectorAll(".change").forEach((button) => { button.hidden = true; });
