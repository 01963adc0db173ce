// Draws the confusion matrix of any observer, subject and condition, from CONFUSIONS.
const { targets, responses, conditions, observers } = CONFUSIONS;
const EVERY = -1;  // subject or condition
const MOST_CELLS = 30000;  // in the folded matrices together
const MOST_PRINTED_COLUMNS = 28;  // a wider matrix is printed in parts
const chosen = document.querySelector("#chosen");
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function count({ observer, subject, condition }) {
  const counts = targets.map(() => responses.map(() => 0));
  const { subjects } = observers[observer];
  const size = targets.length * responses.length;
  for (const one of subject === EVERY ? subjects : [subjects[subject]]) {
    one.places.forEach((place, index) => {
      if (condition !== EVERY && Math.floor(place / size) !== condition) return;
      const row = Math.floor(place % size / responses.length);
      counts[row][place % responses.length] += one.counts[index];
    });
  }
  return counts;
}

function describe({ observer, subject, condition }) {
  const { name, subjects } = observers[observer];
  const who = subject === EVERY ? name : `${name}, subject ${subjects[subject].name}`;
  return `Answers of ${who}: ${conditions[condition] ?? "all conditions"}${TALKER}`;
}

function asCsv(counts) {
  // An apostrophe keeps a spreadsheet from running a word as a formula.
  const quoted = (word) => `"${word.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const header = ["target", ...responses.map((word) => quoted(`as ${word}`))];
  const rows = counts.map((row, index) => [quoted(targets[index]), ...row]);
  return `data:text/csv;charset=utf-8,${encodeURIComponent(`\ufeff${[header, ...rows].join("\r\n")}`)}`;
}

// Draws the columns from `start` up to `stop`. A row's total is always of all its columns.
function drawPart(parent, title, counts, start, stop) {
  const table = add(add(parent, "div", { className: "wide" }), "table", { className: "matrix" });
  const caption = add(table, "caption", { textContent: `${title}. ` });
  const link = { textContent: "CSV", href: asCsv(counts), download: "confusion_matrix.csv" };
  add(add(caption, "span", { className: "files" }), "a", link);

  const answers = responses.slice(start, stop);
  const head = add(table, "thead");
  const axis = add(head, "tr");
  add(axis, "td");  // a cell that spanned both rows would shift the answers in a copy as text
  add(axis, "th", { textContent: "Answer", className: "axis", colSpan: answers.length + 1 });
  const heading = add(head, "tr", { className: "answers" });
  add(heading, "th", { textContent: "Word said", className: "axis", scope: "col" });
  for (const word of [...answers, "Total"]) add(heading, "th", { textContent: word, scope: "col" });

  const body = add(table, "tbody");
  counts.forEach((own, index) => {
    const row = add(body, "tr");
    const total = sum(own);
    add(row, "th", { textContent: targets[index], scope: "row" });
    own.slice(start, stop).forEach((times, column) => {
      const cell = add(row, "td", { textContent: times || "" });
      if (start + column === index) cell.className = "right";
      if (times) cell.style.background = `rgb(86 180 233 / ${times / total})`;
    });
    add(row, "td", { textContent: total, className: "total" });
  });

  const totals = answers.map((_, column) => sum(counts.map((own) => own[start + column])));
  const foot = add(add(table, "tfoot"), "tr");
  add(foot, "th", { textContent: "Total", scope: "row" });
  for (const total of totals) add(foot, "td", { textContent: total });
  add(foot, "td", { textContent: sum(counts.map(sum)), className: "total" });

  // An upper bound on its width, from which the printed type is sized.
  const widths = [...foot.cells].slice(1).map((cell) => Math.max(2, 0.6 + 0.7 * cell.textContent.length));
  const longest = Math.max(6, ...targets.map((word) => word.length));
  table.style.setProperty("--ems", sum(widths) + 0.7 * longest + 1);
}

function draw(parent, selections, isForPrint) {
  parent.replaceChildren();
  const parts = isForPrint ? Math.ceil(responses.length / MOST_PRINTED_COLUMNS) : 1;
  const width = Math.ceil(responses.length / parts);
  for (const selection of selections) {
    const counts = count(selection);
    for (let part = 0; part < parts; part++) {
      const title = describe(selection) + (parts > 1 ? `, part ${part + 1} of ${parts}` : "");
      drawPart(parent, title, counts, part * width, (part + 1) * width);
    }
  }
}

function drawChosen(isForPrint) {
  const selection = Object.fromEntries([...chosen.elements].map((menu) => [menu.name, +menu.value]));
  draw(document.querySelector("#matrix"), [selection], isForPrint);
}

function drawAll(isForPrint) {
  drawChosen(isForPrint);
  const folded = document.querySelector("#matrices");
  const every = [
    ...conditions.map((_, condition) => ({ observer: 0, subject: EVERY, condition })),
    ...observers.map((_, observer) => ({ observer, subject: EVERY, condition: EVERY })).slice(1),
  ];
  const room = Math.min(24, Math.floor(MOST_CELLS / (targets.length * responses.length)));
  draw(folded, every.slice(0, room), isForPrint);
  const rest = `These are ${room} of ${every.length}. The rest can be chosen above.`;
  if (every.length > room) add(folded, "p", { textContent: rest, className: "note" });
}

function fill(menu, names, every) {
  menu.replaceChildren(...names.map((name, index) => new Option(name, index)));
  if (every) menu.prepend(new Option(every, EVERY, true, true));
}

function listSubjects() {
  const { subjects } = observers[chosen.observer.value];
  fill(chosen.subject, subjects.length > 1 ? subjects.map(({ name }) => name) : [], "all");
}

fill(chosen.observer, observers.map(({ name }) => name));
fill(chosen.condition, conditions, "all");
listSubjects();
drawAll(false);
chosen.observer.addEventListener("change", listSubjects);
chosen.addEventListener("change", () => drawChosen(false));
addEventListener("beforeprint", () => drawAll(true));
addEventListener("afterprint", () => drawAll(false));
