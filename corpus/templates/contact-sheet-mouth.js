// The dialog in which a mouth is marked. Nothing is saved until the window has been previewed.
const CLICKS = {
  points: ["one pupil", "the other pupil", "the centre of the mouth"],
  window: ["one corner of the window", "the opposite corner"],
  face: ["the talker's face"],
};
const form = $("dialog form");
let marking;  // the card, its frame, the clicks so far, and then their preview

async function markMouth(card) {
  const frame = await ask("frame", { name: card.name });
  if (!frame) return;
  marking = { card, ...frame };
  $("#marking").textContent = `Mark the mouth in ${card.name}`;
  $("#picture").replaceChildren(drawFrame(frame.image, frame.size, {}, svg("g", { id: "clicks" }), svg("g", { id: "window" })));
  if (review.served && /\d faces/.test(card.reason)) form.way.value = "face";
  restart();
  $("dialog").showModal();
}

function restart() {
  marking = { ...marking, clicks: [] };
  for (const id of ["#clicks", "#window", "#preview", "#scopes div"]) $(id).replaceChildren();
  $("#save").disabled = $("#scopes").hidden = true;
  say(`Click ${CLICKS[form.way.value][0]}.`, false, $("#ask"));
}

function pointAt(event) {
  const toFrame = $("#picture svg").getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toFrame);
  return [x, y].map((value, axis) => Math.max(0, Math.min(value, marking.size[axis] - 1)));
}

// The 4:3 window round two corners, moved or shrunk to lie inside the frame.
function windowBetween([x0, y0], [x1, y1]) {
  const [frameWidth, frameHeight] = marking.size;
  const wanted = Math.max(Math.abs(x1 - x0), Math.abs(y1 - y0) * 4 / 3);
  if (wanted < 12) return { fault: "Those corners are too close together. Click two opposite ones." };
  const width = 4 * Math.floor(Math.min(wanted + 2, frameWidth, frameHeight * 4 / 3) / 4);
  const height = width * 3 / 4;
  const edge = (centre, side, room) => Math.round(Math.max(0, Math.min(centre + 0.5 - side / 2, room - side)));
  return { place: { window: [edge((x0 + x1) / 2, width, frameWidth), edge((y0 + y1) / 2, height, frameHeight), width, height] } };
}

// The pupils in order, and the mouth. These are the rules of `points` under [mouth].
function pointsFrom(...clicks) {
  let [left, right, mouth] = clicks.map((click) => click.map((value) => +value.toFixed(1)));
  if (left[0] > right[0] && mouth[1] > Math.max(left[1], right[1])) [left, right] = [right, left];
  const [across, down] = [right[0] - left[0], right[1] - left[1]];
  const apart = Math.hypot(across, down);
  const below = ((mouth[1] - left[1]) * across - (mouth[0] - left[0]) * down) / apart ** 2;
  if (apart < 8 || below < 0.3) return { fault: "Those are not two pupils with a mouth below them. Click the pupils first." };
  return { place: { points: [...left, ...right, ...mouth] } };
}

// The place to mark, or the fault in the clicks. Which face was clicked is for the server to say.
function readClicks(clicks) {
  if (form.way.value === "face") return { click: clicks[0] };
  return form.way.value === "window" ? windowBetween(...clicks) : pointsFrom(...clicks);
}

// What a window holds in the frame that is being marked.
function drawCrop(place) {
  const { x, y, width, tilt } = windowOf(place);
  const crop = drawFrame(marking.image, marking.size, { viewBox: [x - width / 2, y - width * 3 / 8, width, width * 3 / 4] });
  crop.firstChild.setAttribute("transform", `rotate(${-tilt} ${x} ${y})`);
  return crop;
}

// A window or a face may serve the talker's other recordings. That is chosen afresh each time.
function showScopes() {
  const { card, size } = marking;
  const alike = sheet.cards.filter((other) =>
    other !== card && other.talker === card.talker && `${other.size}` === `${size}` && canDrop(other));
  const free = alike.filter((other) => !other.has_place && !wayOf(markOf(other)));
  const others = `${card.talker ? `of ${card.talker}'s` : "other"} recordings of this frame size`;
  marking.scopes = [["This recording only", []]];
  if (free.length) marking.scopes.push([`Also the ${free.length} ${others} whose mouth is found automatically`, free]);
  if (alike.length > free.length) {
    marking.scopes.push([`Also all ${alike.length} ${others}, replacing what was marked or set for ${alike.length - free.length}`, alike]);
  }
  $("#scopes div").replaceChildren(...marking.scopes.map(([text], n) =>
    html("label", {}, html("input", { type: "radio", name: "scope", value: n, checked: n === 0 }), ` ${text}`)));
  $("#scopes").hidden = form.way.value === "points" || !alike.length;
}

async function showPreview() {
  const own = marking;
  const { fault, ...meant } = readClicks(own.clicks);
  if (fault) return say(fault, true, $("#ask"));
  say("Looking through the recording…", false, $("#ask"));
  const preview = await ask("preview", { name: own.card.name, ...meant }, $("#ask"));
  if (!preview || own !== marking) return;
  const { place, corners, strip, warning } = preview;
  marking.place = place;
  $("#window").replaceChildren(corners ? svg("polygon", { points: corners.flat() }) : drawWindow(place));
  $("#preview").replaceChildren(strip ? html("img", { src: strip, alt: "The window all through the recording" }) : drawCrop(place));
  say(warning ? `${warning} Click to start again, or save it all the same.`
    : `This is the window${strip ? " all through the recording" : ""}. Save it, or click to start again.`, warning, $("#ask"));
  showScopes();
  $("#save").disabled = false;
}

$("#picture").onmousemove = (event) => {
  const nClicks = marking.clicks.length;
  if (!nClicks || nClicks !== CLICKS[form.way.value].length - 1) return;
  const { place } = readClicks([...marking.clicks, pointAt(event)]);
  $("#window").replaceChildren(place ? drawWindow(place) : "");
};
$("#picture").onclick = (event) => {
  const wanted = CLICKS[form.way.value];
  if (marking.clicks.length === wanted.length) restart();
  const [cx, cy] = pointAt(event);
  marking.clicks.push([cx, cy]);
  $("#clicks").append(svg("circle", { cx, cy, r: marking.size[1] / 120 }));
  if (marking.clicks.length < wanted.length) say(`Click ${wanted[marking.clicks.length]}.`, false, $("#ask"));
  else showPreview();
};
$("#picture").onwheel = (event) => {
  event.preventDefault();
  const view = $("#picture svg").viewBox.baseVal;
  const [width, height] = marking.size;
  const [x, y] = pointAt(event);
  const share = Math.max(0.05, Math.min(1, view.width / width * (event.deltaY < 0 ? 0.8 : 1.25)));
  const start = (point, old, side) => Math.max(0, Math.min(point - (point - old) * share * width / view.width, side - share * side));
  Object.assign(view, { x: start(x, view.x, width) - 0.5, y: start(y, view.y, height) - 0.5, width: share * width, height: share * height });
};
$("#watch").onclick = async () => {
  const src = await ask("watch", { name: marking.card.name }, $("#ask"));
  if (src) $("#preview").replaceChildren(html("video", { src, controls: "", autoplay: "" }));
};
$("dialog").onclose = () => $("#preview").replaceChildren();
form.way.forEach((radio) => { radio.onchange = restart; });
$("#restart").onclick = restart;
$("#cancel").onclick = () => $("dialog").close();
$("#save").onclick = () => {
  const { card, place, scopes } = marking;
  const [, others] = scopes[$("#scopes :checked").value];
  $("dialog").close();
  saveMarks("mark the mouth in", [card, ...others], () => place);  // what was accepted was another window
};
