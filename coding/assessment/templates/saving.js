// Saving a view as a picture, or several as a film.
const PANEL_WIDTH = 384, MARGIN = 12, LINE_HEIGHT = 24;

// Draws the panels side by side, each enlarged a whole number of times, with the text under them.
function compose(view) {
  const lines = coder.synthetic ? [...view.lines, "Synthetic talker"] : view.lines;
  const zoom = Math.ceil(PANEL_WIDTH / coder.width);
  const width = zoom * coder.width, height = zoom * coder.height;
  const canvas = document.createElement("canvas");
  canvas.width = view.panels.length * (width + MARGIN) + MARGIN;
  canvas.height = height + (1 + lines.length) * LINE_HEIGHT + 2 * MARGIN;

  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  Object.assign(pen, { fillStyle: "black", font: "16px sans-serif", imageSmoothingEnabled: false });
  const baseline = (line) => MARGIN + height + (line + 1) * LINE_HEIGHT - 4;
  view.panels.forEach(({ image, caption }, place) => {
    const left = MARGIN + place * (width + MARGIN);
    pen.drawImage(paint(document.createElement("canvas"), image), left, MARGIN, width, height);
    pen.fillText(caption, left, baseline(0), width);
  });
  lines.forEach((text, n) => pen.fillText(text, MARGIN, baseline(n + 1), canvas.width - 2 * MARGIN));
  return canvas;
}

function download(blob, name) {
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(blob), download: name });
  link.click();
}

function savePicture(view, name) {
  compose(view).toBlob((blob) => download(blob, `${name}.png`));
}

// A GIF keeps every frame and grey level. A browser's own recorder would drop and blur some.
function saveFilm(views, fps, name) {
  const twoBytes = (...numbers) => numbers.flatMap((number) => [number & 255, number >> 8]);
  const { width, height } = compose(views[0]);
  const palette = Array.from({ length: 3 * 256 }, (_, n) => Math.floor(n / 3));
  const parts = [
    "GIF89a", Uint8Array.from([...twoBytes(width, height), 0xf7, 0, 0, ...palette]),
    Uint8Array.of(0x21, 0xff, 11), "NETSCAPE2.0", Uint8Array.of(3, 1, 0, 0, 0),  // play in a loop
  ];
  // Times are hundredths of a second. Players slow a frame of under two, so such a one is left out.
  let shownUntil = 0;
  views.forEach((view, frame) => {
    const duration = Math.round((100 * (frame + 1)) / fps) - shownUntil;
    if (duration < 2) return;
    shownUntil += duration;
    const rgba = compose(view).getContext("2d").getImageData(0, 0, width, height).data;
    const packed = compress(rgba);
    parts.push(Uint8Array.of(0x21, 0xf9, 4, 0, ...twoBytes(duration), 0, 0));
    parts.push(Uint8Array.of(0x2c, ...twoBytes(0, 0, width, height), 0, 8));
    const blocks = [];
    for (let start = 0; start < packed.length; start += 255) {
      const block = packed.slice(start, start + 255);
      blocks.push(block.length, ...block);
    }
    parts.push(Uint8Array.from([...blocks, 0]));
  });
  download(new Blob([...parts, ";"], { type: "image/gif" }), `${name}.gif`);
}

// GIF's LZW compression of a grey picture. A code stands for an earlier run and one more pixel.
function compress(rgba) {
  const CLEAR = 256, END = 257, MOST_CODES = 4096;
  const bytes = [], codes = new Uint16Array(MOST_CODES * 256);
  let lastCode = END, bits = 0, nBits = 0;
  function write(code) {
    bits |= code << nBits;
    nBits += 32 - Math.clz32(lastCode);  // as many as the last code needs
    for (; nBits >= 8; nBits -= 8, bits >>= 8) bytes.push(bits & 255);
  }
  write(CLEAR);
  let run = rgba[0];
  for (let p = 4; p < rgba.length; p += 4) {
    const longer = 256 * run + rgba[p];
    if (codes[longer]) {
      run = codes[longer];
      continue;
    }
    write(run);
    run = rgba[p];
    codes[longer] = ++lastCode;
    if (lastCode === MOST_CODES - 2) {
      write(CLEAR);
      codes.fill(0);
      lastCode = END;
    }
  }
  write(run);
  lastCode++;  // as the reader will have done
  write(END);
  return nBits ? [...bytes, bits] : bytes;
}
