const $ = (id) => document.getElementById(id);
const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const pixels = coder.width * coder.height;
const split = (array) =>
  Array.from({ length: array.length / pixels }, (_, n) => array.subarray(n * pixels, (n + 1) * pixels));

const mean = new Float32Array(bytes(coder.mean).buffer);
const eigenlips = split(new Float32Array(bytes(coder.components).buffer));
const clips = coder.clips.map((clip) => {
  const images = split(bytes(clip.images));
  return { fps: clip.fps, images, codes: images.map(encode) };
});
const TRACES = Math.min(8, eigenlips.length), BAND = 64, LEFT = 40;
const SWING_SECONDS = 3;
let playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;

function encode(image) {
  return eigenlips.map((eigenlip) => {
    let sum = 0;
    for (let p = 0; p < pixels; p++) sum += (image[p] - mean[p]) * eigenlip[p];
    return sum;
  });
}

function decode(codes) {
  const image = Float64Array.from(mean);
  codes.forEach((code, channel) => {
    for (let p = 0; p < pixels; p++) image[p] += code * eigenlips[channel][p];
  });
  return Uint8ClampedArray.from(image);
}

function paint(canvas, image) {
  const picture = new ImageData(coder.width, coder.height);
  for (let p = 0; p < pixels; p++) {
    picture.data[4 * p] = picture.data[4 * p + 1] = picture.data[4 * p + 2] = image[p];
    picture.data[4 * p + 3] = 255;
  }
  canvas.getContext("2d").putImageData(picture, 0, 0);
}

function drawClip() {
  const clip = clips[$("clip").selectedIndex], channels = $("channels").valueAsNumber;
  $("frame").max = clip.images.length - 1;
  const frame = $("frame").valueAsNumber, original = clip.images[frame];
  const rebuilt = decode(clip.codes[frame].slice(0, channels));
  paint($("original"), original);
  paint($("rebuilt"), rebuilt);
  const squares = original.reduce((sum, grey, p) => sum + (grey - rebuilt[p]) ** 2, 0);
  $("error").textContent = `Rebuilt: RMS error ${Math.sqrt(squares / pixels).toFixed(1)} grey levels`;
  $("kept").value = channels
    ? `${channels}, with ${(100 * coder.explained[channels - 1]).toFixed(1)}% of the variance`
    : "0: the mean image";
  drawTraces(clip.codes, channels, frame);
}

function drawTraces(codes, channels, frame) {
  const { width, height } = $("traces"), pen = $("traces").getContext("2d");
  const x = (time) => LEFT + ((width - LEFT) * (time + 0.5)) / codes.length;
  pen.clearRect(0, 0, width, height);
  Object.assign(pen, { font: "24px system-ui", textBaseline: "middle", lineWidth: 3 });
  for (let channel = 0; channel < TRACES; channel++) {
    const middle = BAND * (channel + 0.5), scale = BAND / 6 / coder.deviations[channel];
    pen.fillStyle = "#ddd";
    pen.fillRect(LEFT, middle - 1, width, 2);
    pen.fillStyle = pen.strokeStyle = channel < channels ? "#0072B2" : "#999";
    pen.fillText(channel + 1, 4, middle);
    pen.beginPath();
    codes.forEach((code, time) => pen.lineTo(x(time), middle - scale * code[channel]));
    pen.stroke();
  }
  pen.fillStyle = "#D55E00";
  pen.fillRect(x(frame) - 1, 0, 3, height);
}

function addTile(eigenlip, channel) {
  const tile = $("tiles").appendChild(document.createElement("figure"));
  tile.innerHTML = '<canvas class="pixels"></canvas><canvas class="pixels"></canvas><figcaption>';
  const [still, moving, caption] = tile.children;
  [still, moving].forEach(fitToImages);
  const peak = eigenlip.reduce((most, value) => Math.max(most, Math.abs(value)));
  paint(still, eigenlip.map((value) => 127.5 + (127.5 * value) / peak));
  const share = coder.explained[channel] - (coder.explained[channel - 1] ?? 0);
  caption.textContent = `${channel + 1}: ${(100 * share).toPrecision(2)}% of variance`;
  return moving;
}

function drawTiles() {
  const swing = $("swing").valueAsNumber;
  $("swung").value = `${swing < 0 ? "−" : "+"}${Math.abs(swing).toFixed(1)} SD`;
  tiles.forEach((canvas, channel) => {
    const codes = [];  // decode skips the holes
    codes[channel] = swing * coder.deviations[channel];
    paint(canvas, decode(codes));
  });
}

function fitToImages(canvas) {
  Object.assign(canvas, { width: coder.width, height: coder.height });
}

function setPlaying(on) {
  playing = on;
  $("play").textContent = on ? "Pause" : "Play";
}

function tick(milliseconds) {
  if (playing) {
    const clip = clips[$("clip").selectedIndex], seconds = milliseconds / 1000;
    const frame = Math.floor(seconds * clip.fps) % clip.images.length;
    if (frame !== $("frame").valueAsNumber) {
      $("frame").value = frame;
      $("swing").value = 3 * Math.sin((2 * Math.PI * seconds) / SWING_SECONDS);
      drawClip();
      drawTiles();
    }
  }
  requestAnimationFrame(tick);
}

[$("original"), $("rebuilt")].forEach(fitToImages);
$("traces").height = BAND * TRACES;
$("channels").max = eigenlips.length;
$("channels").value = 15;
const tiles = eigenlips.map(addTile);
$("channels").oninput = $("clip").oninput = drawClip;
$("frame").oninput = () => { setPlaying(false); drawClip(); };
$("swing").oninput = () => { setPlaying(false); drawTiles(); };
$("play").onclick = () => setPlaying(!playing);
setPlaying(playing);
drawClip();
drawTiles();
requestAnimationFrame(tick);
