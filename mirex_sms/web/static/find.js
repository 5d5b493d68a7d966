// The occurrences of a figure: marking them in the score, and turning to one.

import { reveal } from "./player.js";

const score = document.querySelector("#score");
const rows = [...document.querySelectorAll(".occurrences tbody tr")];
const numbered = (numbers) => (numbers ? [...score.querySelectorAll(numbers.split(",").map((n) => `.n${n}`).join())] : []);
const notesOf = (row) => numbered(row.dataset.drawn);
let current = rows.find((row) => row.ariaCurrent);

function turnTo(row) {
  current.ariaCurrent = null;
  (current = row).ariaCurrent = "true";
  for (const note of score.querySelectorAll(".again")) note.classList.remove("again", "differs");
  for (const note of notesOf(row)) note.classList.add("again");
  for (const note of numbered(row.dataset.altered)) note.classList.add("differs");
  reveal(notesOf(row)[0]);
}

function mark() {
  for (const note of rows.flatMap(notesOf)) note.classList.add("marked");
  turnTo(current);
}

if (score) {
  mark();
  score.addEventListener("redrawn", mark);
  current.closest(".list").scrollTop = current.offsetTop - 80;
}

for (const row of rows) {
  row.addEventListener("click", (event) => {
    // The link of one that starts on another page leads there.
    if (!score.querySelector(`.n${row.dataset.drawn.split(",")[0]}`)) return;
    event.preventDefault();
    turnTo(row);
  });
}

// Each of these two rules stands in for the other.
const rules = document.querySelectorAll("[name=exact], [name=diatonic]");
rules.forEach((box, n) => box.addEventListener("change", () => (rules[1 - n].checked = false)));
