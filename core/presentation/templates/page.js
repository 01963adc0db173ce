// Folded sections are opened for the printer, and folded again afterwards.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((section) => { section.open = true; });
  const fold = () => folded.forEach((section) => { section.open = false; });
  addEventListener("afterprint", fold, { once: true });
});

// A button in a column's heading sorts the table by that column. Empty numbers go last.
addEventListener("click", (event) => {
  const heading = event.target.closest(".sortable thead button")?.closest("th");
  if (!heading) return;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const number = (text) => parseFloat(text.replace("−", "-").replaceAll(",", ""));
  const byNumber = (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b));
  const collator = new Intl.Collator("en", { numeric: true });
  const byText = (a, b) => sign * collator.compare(a, b);
  const compare = heading.classList.contains("n") ? byNumber : byText;
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].map((row) => ({ row, text: row.cells[heading.cellIndex].textContent }));
  body.replaceChildren();
  for (const { row } of rows.sort((a, b) => compare(a.text, b.text))) body.append(row);
});
