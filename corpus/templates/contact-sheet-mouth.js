// The dialog in which a mouth is marked. Nothing is saved until the window has been previewed.
const CLICKS = {
  points: ["one pupil", "the other pupil", "the centre of the mouth"],
  window: ["one corner of the window", "the opposite corner"],
  face: ["the talker's face"],
};
const form = $("dialog form");
let marking;  // the card, its frame's size, the clicks so far, and then their preview

async function markMouth(card) {
  const frame = await ask("frame", { name: card.name });
  if (!frame) return;
  marking = { card, size: frame.size };
  $("#marking").textContent = `Mark the mouth in ${card.name}`;
  $("#picture").replaceChildren(drawFrame(frame.image, frame.size, {}, svg("g", { id: "clicks" }), svg("g", { id: "window" })));
  if (/\d faces/.test(card.reason)) form.way.value = "face";
  restart();
  $("dialog").showModal();
}

function restart() {
  marking = { card: marking.card, size: marking.size, clicks: [] };
  for (const id of ["#clicks", "#window", "#preview", "#scopes div"]) $(id).replaceChildren();
  $("#save").disabled = $("#scopes").hidden = true;
  say(`Click ${CLICKS[form.way.value][0]}.`, false, $("#ask"));
}

function pointAt(event) {
  const toFrame = $("#picture svg").getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toFrame);
  return [x, y].map((value, axis) => Math.max(0, Math.min(value, marking.size[axis] - 1)));
}

// The window that a last click at (x, y) would give.
function sketchWindow([x, y]) {
  const [[x0, y0], second] = marking.clicks;
  const [across, down] = second ? [second[0] - x0, second[1] - y0] : [x - x0, y - y0];
  if (second) {
    const width = review.width * Math.hypot(across, down);
    const box = rectangle(x - width / 2, y - width * 3 / 8, width, width * 3 / 4);
    return fill(box, { transform: `rotate(${Math.atan(down / (across || 1)) * 180 / Math.PI} ${x} ${y})` }, []);
  }
  const width = Math.max(Math.abs(across), Math.abs(down) * 4 / 3);
  return rectangle((x + x0 - width) / 2, (y + y0) / 2 - width * 3 / 8, width, width * 3 / 4);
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
  say("Looking through the recording…", false, $("#ask"));
  const preview = await ask("preview", { name: own.card.name, way: form.way.value, clicks: own.clicks }, $("#ask"));
  if (!preview || own !== marking) return;
  marking.place = preview.place;
  $("#window").replaceChildren(svg("polygon", { points: preview.corners.flat() }));
  $("#preview").replaceChildren(html("img", { src: preview.strip, alt: "The window at moments all through the recording" }));
  say(preview.warning ? `${preview.warning} Click to start again, or save it all the same.`
    : "This is the window all through the recording. Save it, or click to start again.", preview.warning, $("#ask"));
  showScopes();
  $("#save").disabled = false;
}

$("#picture").onmousemove = (event) => {
  const nClicks = marking.clicks.length;
  if (nClicks && nClicks === CLICKS[form.way.value].length - 1) $("#window").replaceChildren(sketchWindow(pointAt(event)));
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
