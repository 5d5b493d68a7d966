// Deciding on pairs. The next page says "Saved" only of what it finds in the file.

import { acceptLinks } from "./link.js";
import { ask, root } from "./server.js";

const buttons = document.querySelectorAll("[data-relation]");
const allow = (allowed) => buttons.forEach((button) => (button.disabled = !allowed));

async function decide({ dataset: { pair, relation, was } }) {
  const [a, b] = JSON.parse(pair);
  const body = JSON.stringify({ a, b, relation });
  allow(false);
  await ask(`${root}/api/corrections`, { method: "POST", headers: { "Content-Type": "application/json" }, body });
  const next = new URL(document.querySelector("#review").dataset.next, location);
  const isUndo = was === undefined;
  const asked = isUndo ? { a, b } : { last_a: a, last_b: b, was };
  for (const [name, value] of Object.entries(asked)) next.searchParams.set(name, value);
  location.assign(next);
}

function refuse({ message }) {
  const outcome = document.querySelector("#outcome");
  outcome.textContent = message.startsWith("Not saved") ? message : `Not saved: ${message}`;
  allow(true);
}

for (const button of buttons) button.addEventListener("click", () => decide(button).catch(refuse));
addEventListener("pageshow", () => allow(true));
allow(true);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input")) return;
  [...document.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === event.key.toUpperCase())?.click();
});

acceptLinks(() => location.reload());
if (document.querySelector("#coming")) setTimeout(() => location.reload(), 3000);
