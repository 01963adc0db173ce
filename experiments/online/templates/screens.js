// Drawing the screens that a subject reads and answers. Texts are only ever set as text.
"use strict";

const CARD_CM = 8.56;
const SMALLEST_LETTERS = 12; // pixels: a longer text scrolls
const KEYS = {
  Enter: "enter",
  " ": "space",
  Backspace: "backspace",
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowUp: "up",
  ArrowDown: "down",
};

let listening = new AbortController(); // for the screen that is being shown
let halted = false;

function setColours({ display, text }) {
  const grey = (level) => `rgb(${level} ${level} ${level})`;
  const ink = display.background < 160 ? 255 : 0;
  const variables = {
    paper: grey(display.background),
    ink: grey(ink),
    opposite: grey(255 - ink),
    button: grey(display.background + (display.background >= 64 ? -40 : 50)),
    size: `${text.size}px`,
    font: JSON.stringify(text.font ?? "sans-serif"),
  };
  for (const [name, value] of Object.entries(variables)) {
    document.documentElement.style.setProperty(`--${name}`, value);
  }
}

/** Fill in a text's blanks, such as {done}. Any other brace stays as it is. */
function fill(text, values) {
  const filled = (blank, name) => (Object.hasOwn(values, name) ? values[name] : blank);
  return text.replace(/\{(\w+)\}/g, filled);
}

/** Write an answer as the subject gives it: in digits, if those are typed. */
function spellOut(words) {
  const digits = new Map(Object.entries(SCRIPT.vocabulary.digits));
  return words.map((word) => digits.get(word) ?? word).join(digits.size ? "\u00a0" : " ");
}

/** Return an element whose centre is right of and above the middle, in shares of the window. */
function placed(tag, { x = 0, y = 0, width, height }, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.style.left = `${50 + 100 * x}%`;
  element.style.top = `${50 - 100 * y}%`;
  if (width) element.style.width = `${100 * width}%`;
  if (height) element.style.height = `${100 * height}%`;
  return element;
}

function text(content, { y = 0, room = 0.9, size = "" } = {}) {
  const properties = { textContent: content, className: `text ${size}` };
  return placed("div", { y, width: 0.85, height: room }, properties);
}

function button({ label, x, y, width, height }) {
  const cell = { x, y, width: 0.92 * width, height: 0.85 * height };
  return placed("button", cell, { textContent: label });
}

/** Show these elements alone, each with letters small enough for its room. */
function show(...elements) {
  if (halted) return;
  listening.abort();
  listening = new AbortController();
  document.getElementById("stage").replaceChildren(...elements);
  for (const element of elements.filter((each) => each.textContent)) {
    const overflows = () =>
      element.scrollHeight > element.clientHeight || element.scrollWidth > element.clientWidth;
    let size = parseFloat(getComputedStyle(element).fontSize);
    while (overflows() && size > SMALLEST_LETTERS) element.style.fontSize = `${--size}px`;
  }
}

/** Show a last text and any link. What was going on shows nothing more, and gets no more keys. */
function halt(content, link = null) {
  const properties = { href: link, textContent: link, className: "text" };
  const links = link ? [placed("a", { y: -0.3, width: 0.85, height: 0.1 }, properties)] : [];
  show(text(content), ...links);
  listening.abort();
  halted = true;
}

/** Listen for as long as this screen is shown. What it takes does not reach the next screen. */
function listen(target, type, handler) {
  const take = (event) => {
    event.stopPropagation();
    handler(event);
  };
  target.addEventListener(type, take, { signal: listening.signal });
}

/** Hand over each key's name or letter. Digits go by their keys' places, in any layout. */
function onKey(handler) {
  listen(window, "keydown", (event) => {
    const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey); // both are AltGr
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
    const letter = [...event.key].length === 1 ? event.key : undefined;
    const name = digit ?? KEYS[event.key] ?? letter;
    if (name === undefined || isShortcut) return;
    event.preventDefault();
    if (!event.repeat) handler(name, event.timeStamp);
  });
}

function sleep(seconds) {
  return new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
}

/** Show a text until Space is pressed, or for some seconds. */
function message(content, seconds = null) {
  show(text(content));
  return new Promise((resolve) => {
    onKey((name) => name === "space" && resolve());
    if (seconds !== null) sleep(seconds).then(resolve);
  });
}

/** Show a text above buttons, and return the place of the one that is clicked. */
function choose(content, labels) {
  const buttons = labels.map((label, place) => {
    const x = 0.3 * (place - (labels.length - 1) / 2);
    return button({ label, x, y: -0.2, width: 0.3, height: 0.11 });
  });
  show(text(content, { y: 0.15, room: 0.5 }), ...buttons);
  return new Promise((resolve) => {
    buttons.forEach((each, place) => listen(each, "click", () => resolve(place)));
  });
}

/**
 * Show one of the script's pages until it has been answered. Return the words, and the times of
 * the first key and of the last, by performance.now().
 */
function ask(page) {
  return page.form.choices ? askToChoose(page) : askToType(page);
}

function askToChoose(page) {
  const form = new Choosing(page.form);
  const empty = String(form.echo);
  let prompt = text(page.prompt, { y: 0.2, room: 0.25 });
  let echo = text("", { room: 0.14, size: "large" });
  if (page.buttons.length) {
    prompt = text(page.prompt, page.echoes ? { y: 0.41, room: 0.14 } : { y: 0.35, room: 0.26 });
    echo = text("", { y: 0.28, room: 0.12, size: "medium" });
  }
  const faces = page.buttons.map(button);

  function draw() {
    echo.textContent = spellOut(form.echo);
    page.buttons.forEach(({ choice, key, position }, place) => {
      const isHeading = choice === null && key === null;
      const lit = isHeading ? position === form.position : form.chosen[position] === choice;
      faces[place].classList.toggle("heading", isHeading);
      faces[place].classList.toggle("lit", lit);
    });
  }

  draw();
  show(prompt, ...(page.echoes ? [echo] : []), ...faces);
  return new Promise((resolve) => {
    let first = null;
    function take({ key, letter, choice, position }, time) {
      if (letter) form.type(letter);
      if (choice) form.choose(choice, position);
      const given = key ? form.press(key) : page.at_once && form.position > 0;
      if (given || String(form.echo) !== empty) first ??= time;
      draw();
      if (given) resolve({ words: form.words, first, last: time });
    }
    onKey((name, time) => take([...name].length === 1 ? { letter: name } : { key: name }, time));
    page.buttons.forEach((each, place) => {
      listen(faces[place], "click", (event) => take(each, event.timeStamp));
    });
  });
}

/** Free text is left to the browser's own field, so that any input method works. */
function askToType({ prompt, form }) {
  const properties = { type: "text", dir: "auto", autocomplete: "off", spellcheck: false };
  const field = placed("input", {}, { ...properties, maxLength: MOST_LETTERS });
  field.setAttribute("autocorrect", "off");
  show(text(prompt, { y: 0.2, room: 0.25 }), field);
  field.focus();
  return new Promise((resolve) => {
    let first = null;
    listen(window, "click", () => field.focus());
    listen(field, "input", (event) => {
      first ??= event.timeStamp;
      if (form.number && !event.isComposing) field.value = asNumber(field.value);
    });
    listen(field, "keydown", (event) => {
      const isComposing = event.isComposing || event.keyCode === 229; // Safari gives only this
      if (event.key !== "Enter" || event.repeat || isComposing) return;
      const typed = form.number ? asNumber(field.value).replace(/\.$/, "") : field.value;
      const words = typed.split(/\s+/).filter(Boolean);
      const last = event.timeStamp;
      if (words.length || !form.forced) resolve({ words, first: first ?? last, last });
    });
  });
}

/** Have a box matched to a card. Both figures are the screen's own pixels to a centimetre. */
function measureScreen(instructions, guess) {
  const card = placed("div", { y: 0.13 }, { className: "card" });
  const slider = placed("input", { y: 0.18 }, { type: "range", min: 150, max: 900 });
  slider.value = (guess * CARD_CM) / devicePixelRatio;
  const draw = () => (card.style.width = `${slider.value}px`);
  draw();
  show(text(instructions, { y: 0.36, room: 0.26 }), card, slider);
  slider.focus();
  listen(slider, "input", draw);
  listen(window, "click", () => slider.focus());
  return new Promise((resolve) => {
    listen(window, "keydown", ({ key, repeat }) => {
      if (key === " " && !repeat) resolve((slider.value * devicePixelRatio) / CARD_CM);
    });
  });
}
