// One recording's card. Users' text goes into the page only as text nodes and attributes.
const sheet = JSON.parse(document.getElementById("sheet").textContent);
const review = sheet.review;
const vocabulary = new Set(sheet.vocabulary);
const pictures = new Map(sheet.pictures.map((own, n) => [sheet.cards[n].name, own]));
const $ = (selector) => document.querySelector(selector);
const STATES = { held: "Held back", failed: "Left out", used: "Used", dropped: "Dropped" };
const WAYS = { points: "eyes and mouth", window: "a fixed window", face: "which face" };
let marks = new Map(sheet.cards.map((card) => [card.name, card.mark]));

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const markOf = (card) => marks.get(card.name) ?? {};
const wayOf = (mark) => Object.keys(WAYS).find((way) => way in mark);
const isAccepted = (card, doubt) => (markOf(card).accepted ?? []).includes(doubt.kind);
const openDoubts = (card) => card.doubts.filter((doubt) => !isAccepted(card, doubt));
const placeOf = (mark) => JSON.stringify([mark.points, mark.window, mark.face]);
const isMoved = (card) => placeOf(markOf(card)) !== placeOf(card.mark);

function describeMark(mark) {
  const parts = [wayOf(mark) && WAYS[wayOf(mark)], mark.accepted?.length && "accepted", mark.dropped && "dropped"];
  return parts.filter(Boolean).join(", ");
}

// Whether the marks differ from those of the last import.
function isWaiting(card) {
  const [now, then] = [markOf(card), card.mark].map((mark) => `${mark.accepted ?? ""} ${!mark.dropped}`);
  return isMoved(card) || now !== then;
}

function needsLook(card) {
  if (markOf(card).dropped || card.state === "dropped" || isMoved(card)) return false;
  return card.state === "failed" || openDoubts(card).length > 0;
}

// A frame in its own pixels, whose centres are at whole numbers.
function drawFrame(address, [width, height], attributes, ...shapes) {
  return svg("svg", { viewBox: `-0.5 -0.5 ${width} ${height}`, ...attributes },
    address && svg("image", { href: address, x: -0.5, y: -0.5, width, height, preserveAspectRatio: "none" }),
    ...shapes);
}

// The centre, width and tilt in degrees of the window that a fixed window or three points give.
function windowOf({ window: box, points }) {
  if (box) return { x: box[0] + (box[2] - 1) / 2, y: box[1] + (box[3] - 1) / 2, width: box[2], tilt: 0 };
  const [across, down] = [points[2] - points[0], points[3] - points[1]].map((part) => part * review.width);
  return {
    x: points[4] - sheet.drop * down, y: points[5] + sheet.drop * across,
    width: Math.hypot(across, down), tilt: Math.atan2(down, across) * 180 / Math.PI,
  };
}

function drawWindow(place) {
  const { x, y, width, tilt } = windowOf(place);
  const [dx, dy] = [width / 2, width * 3 / 8];
  return svg("polygon", {
    points: [x - dx, y - dy, x + dx, y - dy, x + dx, y + dy, x - dx, y + dy], transform: `rotate(${tilt} ${x} ${y})`,
  });
}

function drawView(card) {
  const mark = markOf(card);
  return drawFrame(pictures.get(card.name).view, card.size,
    { class: "view", role: "img", "aria-label": `The window in ${card.name}` },
    svg("polygon", { points: card.corners.flat(), class: isMoved(card) && "old" }),
    isMoved(card) && (mark.window || mark.points) && drawWindow(mark));
}

function drawCrops(card, timeline) {
  const strip = pictures.get(card.name)?.strip;
  const words = card.shown.map((number) => card.clip.words[number]);
  return html("div", { class: "crops" }, (words.length ? words : [["no words", 0, card.seconds]]).map(([text, start, end], n) => {
    const crop = strip && html("span", { class: "crop" });
    if (crop) Object.assign(crop.style, { backgroundImage: `url(${strip})`, backgroundPositionX: `${-96 * n}px` });
    return html("button", { onclick: () => timeline.choose(start, end) }, crop,
      html(vocabulary.has(text) ? "b" : "span", {}, text), html("br", {}), `${start.toFixed(2)}–${end.toFixed(2)} s`);
  }));
}

function drawDoubt(card, doubt) {
  if (isAccepted(card, doubt)) return html("p", { class: "doubt accepted" }, `Accepted: ${doubt.finding} ${doubt.cost}`);
  return html("p", { class: "doubt" }, html("b", {}, doubt.finding), ` ${doubt.cost} ${doubt.advice}`);
}

function drawCard(card) {
  const facts = [
    card.size.join("×"),
    card.clip && `${+card.clip.fps.toFixed(2)} frames a second, ${card.seconds.toFixed(1)} s`,
    card.way,
    card.clip?.synthetic && "synthetic talker",
  ];
  const marked = describeMark(markOf(card));
  const timeline = card.clip && makeTimeline(card);
  return html("article", { class: needsLook(card) && "marked", "data-name": card.name },
    html("div", { class: "side" },
      pictures.get(card.name)?.view && card.size.length > 0 && drawView(card),
      !review.served && !pictures.has(card.name) && html("p", { class: "note" }, "This file has no room for its pictures. eigenlips review has them."),
      !review.begun && drawActions(card)),
    html("div", {},
      html("h3", {}, card.name, " ", html("span", { class: "state" }, STATES[card.state]), " ",
        html("span", { class: "note" }, facts.filter(Boolean).join(", "))),
      (marked || isWaiting(card)) && html("p", { class: "mark" }, marked ? `Marked: ${marked}.` : "Its marks are removed.",
        isWaiting(card) && (review.served ? " This takes effect at the next import." : " The study does not have this yet.")),
      review.lapsed.includes(card.name) && html("p", {}, "The file has been replaced since it was marked, so look at it afresh."),
      !card.clip && html("p", { class: "reason" }, card.reason),
      card.state === "held" && openDoubts(card).length > 0 && html("p", {}, "None of its words is used until it is accepted."),
      card.doubts.map((doubt) => drawDoubt(card, doubt)),
      timeline && [drawCrops(card, timeline), timeline.node]));
}
