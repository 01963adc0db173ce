// The search, the filters and the pages. They are kept in the address, and so survive a reload.
const A_PAGE = 40;
const hasDoubt = (...kinds) => (card) => card.doubts.some((doubt) => kinds.includes(doubt.kind));
const FILTERS = {
  all: ["All recordings", () => true],
  look: ["Need a look", needsLook],
  held: ["Held back", (card) => card.state === "held"],
  failed: ["Left out for a fault", (card) => card.state === "failed"],
  labels: ["Doubts about labels", hasDoubt("labels", "outside", "vocabulary")],
  picture: ["Doubts about the picture", hasDoubt("missed", "covered", "stranger", "lost", "damaged", "off_frame")],
  used: ["Used", (card) => card.state === "used"],
  dropped: ["Dropped", (card) => card.state === "dropped" || markOf(card).dropped],
  marked: ["Marked", (card) => describeMark(markOf(card))],
};
const folded = (text) => text.normalize("NFC").toLowerCase();
const searchable = new Map();
const chosen = new URLSearchParams(location.hash.slice(1));
let listed = [];
let pageNumber = +chosen.get("page") || 0;

// A term fits a part of the name or of what is wrong, or a whole word of the labels.
function fits(card, terms) {
  if (!searchable.has(card)) {
    const wrong = card.clip ? card.doubts.map((doubt) => doubt.finding) : [card.reason];
    const words = new Set(card.clip?.words.map(([text]) => folded(text)));
    searchable.set(card, { text: folded([card.name, ...wrong].join(" ")), words });
  }
  const { text, words } = searchable.get(card);
  return terms.every((term) => words.has(term) || text.includes(term));
}

function showList() {
  const terms = folded($("#search").value).split(/\s+/).filter(Boolean);
  const talker = $("#talker").value;
  const passes = FILTERS[$("#filter").value][1];
  listed = sheet.cards.filter((card) =>
    passes(card) && (!talker || `${card.talker}/` === talker) && (!terms.length || fits(card, terms)));
  showPage(pageNumber);
}

const cardsOnPage = () => listed.slice(pageNumber * A_PAGE, (pageNumber + 1) * A_PAGE);

async function showPage(number) {
  const last = Math.max(0, Math.ceil(listed.length / A_PAGE) - 1);
  pageNumber = Math.max(0, Math.min(number, last));
  const state = { search: $("#search").value, filter: $("#filter").value, talker: $("#talker").value, page: pageNumber };
  history.replaceState(null, "", `#${new URLSearchParams(state)}`);
  const first = pageNumber * A_PAGE;
  $("#count").textContent = listed.length ? `${first + 1}–${first + cardsOnPage().length} of ${listed.length} listed` : "None is listed.";
  $("#previous").disabled = pageNumber === 0;
  $("#next").disabled = $("#more").hidden = pageNumber === last;

  const names = cardsOnPage().map((card) => card.name).filter((name) => !pictures.has(name));
  if (review.served && names.length) (await ask("pictures", { names }))?.forEach((own, n) => pictures.set(names[n], own));
  drawPage();
}

// A card that has just been marked stays in its place until the list is next chosen.
function drawPage() {
  $("#cards").replaceChildren(...cardsOnPage().map(drawCard));
  const counts = {};
  for (const option of $("#filter").options) {
    const [label, passes] = FILTERS[option.value];
    counts[option.value] = sheet.cards.filter(passes).length;
    option.textContent = `${label} (${counts[option.value]})`;
  }
  const nDropped = sheet.cards.filter((card) => card.state === "dropped").length;
  $("#summary").textContent = `${counts.used} used, ${counts.held} held back, ${counts.failed} left out for a fault, ${nDropped} dropped. `
    + (counts.look ? `Those that need a look come first: ${counts.look}. ` : "")
    + "Check that each yellow window is on the mouth.";
}

const talkers = [...new Set(sheet.cards.map((card) => card.talker))].sort();
$("#talker").append(html("option", { value: "" }, "All talkers"),
  ...talkers.map((talker) => html("option", { value: `${talker}/` }, talker || "In no folder")));
$("#talker").hidden = talkers.length < 2;
$("#filter").append(...Object.keys(FILTERS).map((value) => html("option", { value })));
for (const id of ["search", "filter", "talker"]) {
  const control = $(`#${id}`);
  control.value = chosen.get(id) ?? control.value;
  if (control.selectedIndex < 0) control.selectedIndex = 0;
  control.oninput = () => { pageNumber = 0; scrollTo(0, 0); showList(); };
}
for (const [id, step] of [["previous", -1], ["next", 1], ["more", 1]]) {
  $(`#${id}`).onclick = () => { scrollTo(0, 0); showPage(pageNumber + step); };
}
