// The tune page: choosing a passage, and pointing at the rules of the grammar.

import { play, reveal, setSpeed, stop, toggle } from "./player.js";
import { complain } from "./server.js";

const DWELL = 450; // milliseconds; passing over a rule makes no sound
const staff = document.querySelector("#tune .lines");
const passage = document.querySelector("#passage");
const pager = document.querySelector("#tune .pager");
const { from, to } = passage.elements;
const matched = JSON.parse(passage.dataset.marked).map((n) => [n, n + 1]); // a line through chords

/** The times that a written note is played, as notes of the melody. One of another voice has none. */
const numbersOf = (note) => [...note.classList].filter((name) => /^n\d+$/.test(name)).map((name) => Number(name.slice(1)));

/** Give a class to the notes in some ranges [start, stop], and take it from the others. */
function paint(name, ranges) {
  for (const note of staff.querySelectorAll(".note")) {
    const within = (n) => ranges.some(([start, end]) => start <= n && n < end);
    note.classList.toggle(name, numbersOf(note).some(within));
  }
}

/** What is wrong with the two numbers, if anything. */
function fault() {
  const wrong = ({ validity }) => validity.badInput || validity.stepMismatch || validity.rangeUnderflow || validity.rangeOverflow;
  if ([from, to].some(wrong)) return `Notes are numbered from 1 to ${to.max}, in whole numbers.`;
  return from.value && to.value && to.valueAsNumber < from.valueAsNumber ? "The passage ends before it starts." : "";
}

function showPassage() {
  const wrong = fault();
  to.setCustomValidity(wrong);
  passage.querySelector(".problem").textContent = wrong;
  const range = from.value && !wrong ? [from.value - 1, Number(to.value || from.value)] : null;
  paint("marked", range ? [range] : matched);
  const button = passage.querySelector(".play");
  button.disabled = !range;
  if (range) Object.assign(button.dataset, { from: from.value, to: range[1] });
}

/** Put the passage into the address and the links to other pages, where it can be ended. */
function keepPassage() {
  function withPassage(address) {
    const url = new URL(address);
    for (const { name, value } of [from, to]) {
      if (value && from.value && !fault()) url.searchParams.set(name, value);
      else url.searchParams.delete(name);
    }
    return url;
  }
  for (const link of pager?.querySelectorAll("a") ?? []) link.href = withPassage(link.href);
  const here = withPassage(location);
  if (pager) here.searchParams.set("page", pager.querySelector("[name=page]").defaultValue);
  for (const field of [from, to]) field.defaultValue = here.searchParams.get(field.name) ?? "";
  history.replaceState(null, "", here);
}

function passageChanged() {
  showPassage();
  keepPassage();
}

pager?.addEventListener("formdata", ({ formData }) => {
  for (const { name, defaultValue } of [from, to]) formData.set(name, defaultValue);
});

staff.addEventListener("click", ({ target }) => {
  const note = target.closest(".note");
  // Of a chord, the click is for the note that the melody has.
  const numbers = note ? [...(note.closest(".chord")?.querySelectorAll(".note") ?? [note])].flatMap(numbersOf) : [];
  if (!numbers.length) return;
  const first = from.value && !to.value && !fault() ? Number(from.value) : null;
  // In a repeat, take the first time, or the time nearest to the other end of the passage.
  const distance = (n) => Math.abs(n + 1 - first);
  const number = numbers.sort((a, b) => distance(a) - distance(b))[0] + 1;
  [from.value, to.value] = first ? [Math.min(first, number), Math.max(first, number)] : [number, ""];
  passageChanged();
});
passage.addEventListener("input", passageChanged);

function revealPassage() {
  showPassage();
  reveal(staff.querySelector(".marked"));
}
staff.addEventListener("redrawn", revealPassage);
addEventListener("restored", showPassage);
revealPassage();

const speed = document.querySelector("#speed");
speed.addEventListener("input", () => setSpeed(2 ** (sessionStorage.speed = speed.value)));
addEventListener("pageshow", () => setSpeed(2 ** (speed.value = sessionStorage.speed ?? 0)));

for (const rule of document.querySelectorAll("[data-occurrences]")) {
  const ranges = JSON.parse(rule.dataset.occurrences);
  let timer;
  const show = () => {
    paint("marked", []);
    paint("recurs", ranges.filter((_, n) => n % 2 === 0));
    paint("again", ranges.filter((_, n) => n % 2 === 1));
    reveal(staff.querySelector(".recurs"));
  };
  const hide = () => {
    clearTimeout(timer);
    stop(rule);
    paint("recurs", []);
    paint("again", []);
    showPassage();
  };
  rule.addEventListener("pointerenter", ({ pointerType }) => {
    show();
    // A browser allows no sound before the first click or key press.
    if (pointerType === "mouse" && navigator.userActivation?.hasBeenActive) {
      timer = setTimeout(() => play(rule, ranges).catch(complain), DWELL);
    }
  });
  rule.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && hide());
  rule.addEventListener("focus", show);
  rule.addEventListener("blur", hide);
  rule.addEventListener("click", () => {
    clearTimeout(timer);
    show();
    toggle(rule, ranges).catch(complain);
  });
}
