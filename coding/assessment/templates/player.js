// A clip beside its reconstruction, and the desk at which its channels are muted, held and mixed.
const FIRST_COUNT = Math.min(15, eigenlips.length), BANK = 10;
const clips = coder.clips.map((clip) => {
  const images = intoImages(unpack(clip.images));
  return { ...clip, images, levels: images.map(encode) };
});
// A channel in use follows the clip, unless it is held at a level. One not in use is at 0.
const channels = eigenlips.map(() => ({ used: false, held: null }));
let clip = clips[0], playing = false, lastTick = null;
let position = 0;  // in frames, with the part of one that has played
const frame = () => Math.floor(position);

function mixedLevels(frame) {
  return channels.map(({ used, held }, n) => (used ? held ?? clip.levels[frame][n] : 0));
}

// A frame belongs to the word that is being said half way through it.
function wordAt(frame) {
  const time = clip.start + (frame + 0.5) / clip.fps;
  return clip.words.find((word) => word.start <= time && time < word.end);
}

function asRanges(numbers) {
  const firsts = numbers.filter((n) => !numbers.includes(n - 1));
  const lasts = numbers.filter((n) => !numbers.includes(n + 1));
  return firsts.map((first, n) => (first === lasts[n] ? first : `${first}–${lasts[n]}`)).join(", ");
}

// Returns sentences, which a saved picture has on a line each.
function describeMix() {
  const moving = [], sentences = [];
  let share = 0;
  channels.forEach(({ used, held }, n) => {
    if (used && held !== null) sentences.push(`Channel ${n + 1} is held at ${inDeviations(held)}.`);
    if (used && held === null) {
      moving.push(n + 1);
      share += coder.shares[n];
    }
  });
  const subject = moving.length > 1 ? `Channels ${asRanges(moving)} follow` : `Channel ${moving} follows`;
  if (moving.length) sentences.unshift(`${subject} the clip, with ${asPercent(share)} of the variance.`);
  return sentences.length ? sentences : ["No channel is in use, so this is the mean mouth."];
}

function describeFrame(frame) {
  const time = clip.start + frame / clip.fps, word = wordAt(frame);
  const said = word ? `“${word.text}”` : "no word";
  return `Frame ${frame + 1} of ${clip.images.length}, ${time.toFixed(2)} s: ${said}`;
}

function clipView(frame) {
  const original = clip.images[frame], rebuilt = decode(mixedLevels(frame));
  const squares = original.reduce((sum, grey, p) => sum + (grey - rebuilt[p]) ** 2, 0);
  const error = Math.sqrt(squares / N_PIXELS).toFixed(1);
  return {
    panels: [
      { id: "original", image: original, caption: "Original" },
      { id: "rebuilt", image: rebuilt, caption: `Rebuilt. RMS error of this frame: ${error}` },
    ],
    lines: [...describeMix(), describeFrame(frame), clip.name],
  };
}

function drawFrame() {
  show(clipView(frame()));
  $("frame").value = frame() + 1;
  $("now").textContent = describeFrame(frame());
  const word = wordAt(frame()), levels = mixedLevels(frame());
  clip.words.forEach((other, n) => $("words").children[n].setAttribute("aria-current", other === word));
  strips.forEach((strip, n) => {
    if (strip.hidden) return;
    strip.querySelector(".level").value = levels[n];
    strip.querySelector(".value").textContent = channels[n].used ? inDeviations(levels[n]) : "muted";
    strip.querySelector(".cursor").setAttribute("d", `M${(frame() + 0.5) / clip.images.length} -4V4`);
  });
}

function drawDesk() {
  strips.forEach((strip, n) => {
    const { used, held } = channels[n];
    strip.hidden = Math.floor(n / BANK) !== $("bank").selectedIndex;
    strip.classList.toggle("overruled", !used || held !== null);
    strip.querySelector(".use").checked = used;
    strip.querySelector(".hold").checked = held !== null;
  });
  const count = $("count").valueAsNumber;
  $("counted").textContent = `${count} channel${count === 1 ? "" : "s"}`;
  $("mix").textContent = describeMix().join(" ");
  drawFrame();
}

function useOnly(isUsed) {
  channels.forEach((channel, n) => Object.assign(channel, { used: isUsed(n), held: null }));
  drawDesk();
}

function useFirst(count) {
  $("count").value = count;
  useOnly((n) => n < count);
}

function addStrip(eigenlip, n) {
  const strip = $("desk").tBodies[0].appendChild($("strip").content.firstElementChild.cloneNode(true));
  const control = (name, label) => Object.assign(strip.querySelector(`.${name}`), { ariaLabel: `${label} channel ${n + 1}` });
  const change = (state) => {
    Object.assign(channels[n], state);
    drawDesk();
  };
  const level = control("level", "Level of");
  level.oninput = () => change({ used: true, held: level.valueAsNumber });
  control("use", "Use").oninput = ({ target }) => change({ used: target.checked, held: null });
  control("hold", "Hold").oninput = ({ target }) => change({ used: true, held: target.checked ? level.valueAsNumber : null });
  control("alone", "Only").onclick = () => useOnly((other) => other === n);
  control("enlarge", "Enlarge").onclick = () => enlarge(n);
  strip.querySelector(".number").textContent = n + 1;
  paint(strip.querySelector("canvas"), aboutMidGrey(eigenlip));
  return strip;
}

function chooseClip() {
  clip = clips[$("clip").selectedIndex];
  const length = clip.images.length;
  position = 0;
  $("frame").max = length;
  $("words").replaceChildren(...clip.words.map((word) => {
    const middle = Math.floor(((word.start + word.end) / 2 - clip.start) * clip.fps);
    const onclick = () => goTo(Math.max(0, Math.min(middle, length - 1)));
    return Object.assign(document.createElement("button"), { textContent: word.text, onclick });
  }));
  strips.forEach((strip, n) => {
    const points = clip.levels.map((levels, frame) => `${(frame + 0.5) / length},${-levels[n]}`);
    strip.querySelector("polyline").setAttribute("points", points.join(" "));
  });
  drawFrame();
}

function goTo(frame) {
  setPlaying(false);
  position = frame;
  drawFrame();
}

function setPlaying(on) {
  playing = on;
  lastTick = null;
  $("play").textContent = on ? "Pause" : "Play";
}

function tick(milliseconds) {
  if (playing) {
    const before = frame(), seconds = (milliseconds - (lastTick ?? milliseconds)) / 1000;
    position = (position + seconds * clip.fps * Number($("speed").value)) % clip.images.length;
    lastTick = milliseconds;
    if (frame() !== before) drawFrame();
  }
  requestAnimationFrame(tick);
}

const strips = eigenlips.map(addStrip);
for (let first = 0; first < eigenlips.length; first += BANK) {
  $("bank").add(new Option(`${first + 1} to ${Math.min(first + BANK, eigenlips.length)}`));
}
$("count").max = eigenlips.length;
$("count").oninput = () => useFirst($("count").valueAsNumber);
$("reset").onclick = () => useFirst(FIRST_COUNT);
$("bank").oninput = drawDesk;
$("clip").oninput = chooseClip;
$("frame").oninput = () => goTo($("frame").valueAsNumber - 1);
$("play").onclick = () => setPlaying(!playing);
$("clip-picture").onclick = () => savePicture(clipView(frame()), `${clip.name}-frame-${frame() + 1}`);
$("clip-film").onclick = () => {
  saveFilm(clip.images.map((_, frame) => clipView(frame)), clip.fps * Number($("speed").value), clip.name);
};
chooseClip();
useFirst(FIRST_COUNT);
setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
requestAnimationFrame(tick);
