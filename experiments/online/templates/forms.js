// What keys and clicks do to an answer. It follows experiments/answers/forms.py, and a test gives
// both the same keys.
"use strict";

const GAP = "?";
const BLANK = "\u2012"; // as wide as a digit, so that the echo stands still
const MOST_LETTERS = 200;

function fold(text) {
  return text.normalize("NFKC").trim().toLowerCase();
}

/** One choice for each position, by clicks, by typing, or by the arrow keys. */
class Choosing {
  constructor({ choices, spellings, forced }) {
    this.choices = choices;
    this.spellings = Object.entries(spellings);
    this.forced = forced;
    this.typed = "";
    this.filledInOrder = [];
    this.chosen = choices.map(() => null);
    this.position = 0;
  }

  get words() {
    const length = Math.max(-1, ...this.filledInOrder) + 1;
    return this.chosen.slice(0, length).map((word) => word ?? GAP);
  }

  get echo() {
    const echo = this.chosen.map((word) => word ?? BLANK);
    if (this.typed) echo[this.position] = `${this.typed}|`;
    return echo;
  }

  choose(word, position = null) {
    position ??= this.position;
    if (position < this.chosen.length) {
      this.fill(position, word);
      this.position = [...this.chosen, null].indexOf(null);
    }
  }

  type(letter) {
    const matches = this.matches(this.typed + letter);
    if (matches.size) {
      this.typed += letter;
      const whole = matches.has(this.typed) || matches.has(fold(this.typed));
      if (whole && new Set(matches.values()).size === 1) this.settle();
    } else if (this.typed && this.settle()) {
      this.type(letter); // it may begin the next choice
    }
  }

  /** Take a key by its name, and return whether the answer has now been given. */
  press(key) {
    if (key === "enter") return this.settle() && (!this.chosen.includes(null) || !this.forced);
    if (key === "space") {
      this.settle();
    } else if (key === "backspace") {
      this.undo();
    } else if (key === "left" || key === "right") {
      this.typed = "";
      const step = key === "right" ? 1 : -1;
      this.position = Math.min(Math.max(this.position + step, 0), this.chosen.length - 1);
    } else if (key === "up" || key === "down") {
      this.step(key === "down" ? 1 : -1);
    }
    return false;
  }

  matches(typed) {
    const allowed = this.choices[this.position] ?? [];
    const spellings = this.spellings.filter(([, word]) => allowed.includes(word));
    const asTyped = spellings.filter(([text]) => text.startsWith(typed));
    const folded = spellings.filter(([text]) => text.startsWith(fold(typed)));
    return new Map(asTyped.length ? asTyped : folded);
  }

  settle() {
    if (this.typed) {
      const matches = this.matches(this.typed);
      const word = matches.get(this.typed) ?? matches.get(fold(this.typed));
      const words = [...new Set(matches.values())];
      if (word || words.length === 1) this.choose(word ?? words[0]);
    }
    return !this.typed;
  }

  fill(position, word) {
    this.typed = "";
    this.chosen[position] = word;
    this.filledInOrder = [...this.filledInOrder.filter((other) => other !== position), position];
  }

  undo() {
    if (this.typed) {
      this.typed = [...this.typed].slice(0, -1).join("");
    } else if (this.filledInOrder.length) {
      this.position = this.filledInOrder.pop();
      this.chosen[this.position] = null;
    }
  }

  step(step) {
    this.position = Math.min(this.position, this.chosen.length - 1);
    const words = this.choices[this.position];
    const word = this.chosen[this.position];
    const place = word === null ? Math.min(step, 0) : words.indexOf(word) + step;
    this.fill(this.position, words.at(place % words.length));
  }
}

/** Return typed words in the vocabulary's spelling. It is for feedback: `merge` spells anew. */
function spell(typed, { spellings, as_written: asWritten }) {
  const known = new Map(Object.entries(spellings));
  return typed.join(" ").split(/[\s,;|，、；]+/).flatMap((token) => {
    let key = asWritten ? token.normalize("NFC") : fold(token);
    if (!asWritten && !known.has(key)) key = key.replace(/^\p{P}+|\p{P}+$/gu, "");
    const parts = !known.has(key) && /^\d+$/.test(key) ? [...key] : [key];
    return parts.filter(Boolean).map((part) => known.get(part) ?? part);
  });
}

/** Whether each word of a target is somewhere in an answer, as often as it was said. */
function holdsAll(words, target) {
  const count = (list, word) => list.filter((other) => other === word).length;
  return target.every((word) => count(words, word) >= count(target, word));
}

/** Return what is left of a typed text as a number, with a decimal point or comma. */
function asNumber(text) {
  let number = "";
  for (const letter of text) {
    if (".,".includes(letter) && /^\d+$/.test(number)) number += ".";
    else if (/\p{Nd}/u.test(letter)) number += valueOfNumeral(letter);
  }
  return number;
}

/** Unicode keeps each script's numerals together, from 0 to 9. */
function valueOfNumeral(letter) {
  let before = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(letter.codePointAt(0) - before - 1))) before += 1;
  return before % 10;
}
