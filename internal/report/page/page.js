"use strict";
// The panel only copies nodes that the page already has, and sets text, so nothing from a report is parsed as markup.
const panel = document.getElementById("panel");
const details = [...document.getElementById("details").content.children];
let chosen = null;

function choose(cell) {
  chosen?.removeAttribute("aria-current");
  chosen = cell;
  panel.hidden = !cell;
  if (!cell) return;
  cell.setAttribute("aria-current", "true");
  const place = cell.parentElement;
  const column = cell.closest("table").tHead.rows[0].cells[place.cellIndex];
  const names = [place.parentElement.querySelector("b").textContent, cell.closest("details")?.dataset.name, column.querySelector("b").textContent];
  panel.querySelector("h2").textContent = names.filter(Boolean).join(" › ");
  const indexes = (cell.dataset.details ?? "").split(" ").filter(Boolean);
  document.getElementById("note").textContent = cell.dataset.note ?? (indexes.length ? "" : "No problem found.");
  document.getElementById("told").replaceChildren(...indexes.map((index) => details[index].cloneNode(true)));
  panel.scrollTop = 0;
}

document.addEventListener("click", ({ target }) => {
  const cell = target.closest("td > button");
  const link = target.closest("th > a");
  if (cell) choose(cell);
  else if (link) document.getElementById(link.hash.slice(1)).open = true;
  else if (target.id === "close") choose(null);
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && choose(null));

// Where the panel has room beside the tables, it starts on the first table's worst cell.
if (matchMedia("(min-width: 1100px)").matches) {
  const table = document.querySelector("table");
  choose(["blocked", "partial", "unchecked", "unknown", "warning"].map((state) => table?.querySelector(`button.${state}`)).find(Boolean));
}
