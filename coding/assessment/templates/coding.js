// The coder itself, as Eigenlips.encode, Eigenlips.decode and to_grey have it in Python.
const $ = (id) => document.getElementById(id);
const N_PIXELS = coder.width * coder.height;
const mean = new Float64Array(unpack(coder.mean).buffer);
const eigenlips = intoImages(new Float64Array(unpack(coder.components).buffer));

function unpack(text) {
  return Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
}

function intoImages(pixels) {
  const length = pixels.length / N_PIXELS;
  return Array.from({ length }, (_, n) => pixels.subarray(n * N_PIXELS, (n + 1) * N_PIXELS));
}

// Returns each channel's level: its coefficient, in standard deviations.
function encode(image) {
  return eigenlips.map((eigenlip, channel) => {
    let sum = 0;
    for (let p = 0; p < N_PIXELS; p++) sum += (image[p] - mean[p]) * eigenlip[p];
    return sum / coder.deviations[channel];
  });
}

function decode(levels) {
  const image = Float64Array.from(mean);
  levels.forEach((level, channel) => {
    if (level === 0) return;
    const coefficient = level * coder.deviations[channel], eigenlip = eigenlips[channel];
    for (let p = 0; p < N_PIXELS; p++) image[p] += coefficient * eigenlip[p];
  });
  return Uint8ClampedArray.from(image);
}

function aboutMidGrey(eigenlip) {
  const peak = eigenlip.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0);
  return Uint8ClampedArray.from(eigenlip, (weight) => 127.5 + (127.5 * weight) / peak);
}

function paint(canvas, image) {
  const picture = new ImageData(coder.width, coder.height);
  picture.data.fill(255);
  image.forEach((grey, p) => picture.data.fill(grey, 4 * p, 4 * p + 3));
  Object.assign(canvas, { width: coder.width, height: coder.height });
  canvas.getContext("2d").putImageData(picture, 0, 0);
  return canvas;
}

// A view is what is shown or saved: { panels: [{ id, image, caption }], lines: [text] }.
function show(view) {
  for (const { id, image, caption } of view.panels) {
    paint($(id), image);
    $(`${id}-caption`).textContent = caption;
  }
}

function inDeviations(level) {
  const size = Math.abs(level).toFixed(1);
  return `${size === "0.0" ? "" : level < 0 ? "−" : "+"}${size} SD`;
}

function asPercent(share) {
  return `${(100 * share).toFixed(share > 0 && share < 0.001 ? 2 : 1)}%`;
}
