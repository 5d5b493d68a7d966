// What works the same on every page, through data- attributes.

import { reveal, stop, toggle } from "./player.js";
import { ask, complain, root } from "./server.js";

/** Act on an event within any element that fits the selector, now or later. */
export function on(type, selector, action, options) {
  document.addEventListener(type, async (event) => {
    const element = event.target.closest?.(selector);
    try {
      if (element) await action(element, event);
    } catch (error) {
      complain(error);
    }
  }, options);
}

on("click", "[data-play]", (button) => {
  const { from, to } = button.dataset;
  return toggle(button, [[from ? from - 1 : 0, to ? Number(to) : undefined]]);
});
on("keydown", "*", (_, event) => event.key === "Escape" && stop());

// A list that is being stepped through by keyboard must not leave the page at each step.
let pointing = false;
on("pointerdown", "*", () => (pointing = true));
on("keydown", "*", () => (pointing = false));
on("change", "form:not(#query) [data-submits]", (control) => pointing && control.form.requestSubmit());
on("keydown", "select[data-submits]", (list, event) => event.key === "Enter" && list.form.requestSubmit());

// Addresses stay short enough to cite, and a slow answer shows that it is coming.
on("formdata", "form", (_, { formData }) => {
  const filled = [...formData].filter(([, value]) => value !== "");
  for (const name of new Set(formData.keys())) formData.delete(name);
  for (const [name, value] of filled) formData.append(name, value);
});
on("submit", "form", (form, event) => {
  if (event.defaultPrevented) return;
  form.setAttribute("aria-busy", "true");
  // To the address that it is at, a browser would only scroll.
  const spelt = (fields) => `${new URLSearchParams(fields)}`.replaceAll("%0D", ""); // lines are sent with CR LF
  const here = new URL(form.action).pathname === location.pathname && spelt(new FormData(form)) === spelt(location.search);
  if (form.method !== "get" || !here) return;
  event.preventDefault();
  location.reload();
});

// After Back, a form shows what the address says, and not what was entered to leave it.
const addressForms = () => document.querySelectorAll("form[action]:not([method=post]), #query, #ways");
addEventListener("pageshow", ({ persisted }) => {
  for (const form of document.forms) form.removeAttribute("aria-busy");
  for (const form of addressForms()) {
    form.autocomplete = "off";
    if (persisted) form.reset();
  }
  if (persisted) dispatchEvent(new Event("restored"));
});
addEventListener("pagehide", () => stop());

// What a reader copies from the address bar then follows its tunes, as the site's links do.
const lasting = document.querySelector("link[rel=canonical]");
if (lasting) history.replaceState(null, "", lasting.href + location.hash);

on("click", "[data-copy]", async (link, event) => {
  if (!navigator.clipboard) return;
  event.preventDefault();
  await navigator.clipboard.writeText(link.href);
  link.textContent = "Link copied";
});

for (const type of ["pointerover", "focusin"]) {
  on(type, "[data-linked]", (area, { target }) => {
    const id = target.closest("[data-id]")?.dataset.id;
    for (const item of area.querySelectorAll("[data-id]")) item.classList.toggle("linked", item.dataset.id === id);
  });
}

// A passage or a voice of one tune is not one of the next.
on("input", "[data-suggests]", ({ form, name }) => {
  for (const field of form.querySelectorAll(`[data-of=${name}] input`)) field[field.type === "checkbox" ? "checked" : "value"] = "";
});

on("input", "[data-suggests]", async (input) => {
  const q = input.value;
  const { melodies } = await ask(`${root}/api/melodies?${new URLSearchParams({ q, size: 12 })}`);
  if (input.value === q) input.list.replaceChildren(...melodies.map(({ id, title }) => new Option(title, id)));
});

/** Replace a part of the page that the server is still working out, once it is there. */
async function fillIn(part) {
  for (let pause = 1000; ; pause = Math.min(1.5 * pause, 10000)) {
    const answer = await fetch(part.dataset.pending).catch(() => null);
    if (answer?.status >= 400 && answer.status < 500) return (part.textContent = "The collection has changed. Reload the page.");
    const html = (await answer?.text().catch(() => null)) ?? "";
    const fresh = new DOMParser().parseFromString(html, "text/html").getElementById(part.id);
    if (fresh && !fresh.dataset.pending) {
      part.replaceWith(fresh);
      fresh.querySelectorAll("form").forEach((form) => (form.autocomplete = "off"));
      return revealMatches(fresh);
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
document.querySelectorAll("[data-pending]").forEach(fillIn);

/** Have notation broken into lines anew when its width is far from what it was drawn for. */
async function refit(staff) {
  const width = Math.min(Math.max(Math.round(staff.clientWidth / 20) * 20, 200), 2000);
  if (Math.abs(width / staff.dataset.width - 1) < 0.12) return;
  staff.dataset.width = width;
  const { svg } = await ask(`${staff.dataset.source}&width=${width}`);
  if (!svg || Number(staff.dataset.width) !== width) return;
  staff.innerHTML = svg;
  staff.dispatchEvent(new Event("redrawn"));
}
const widths = new ResizeObserver((entries) => entries.forEach(({ target }) => refit(target).catch(complain)));
document.querySelectorAll(".staff[data-source]").forEach((staff) => widths.observe(staff));

/** A line of notation or a roll that does not fit starts where its match does. */
function revealMatches(part) {
  part.querySelectorAll(".staff.strip, .rolls").forEach((line) => reveal(line.querySelector(".marked, .same, .changed")));
}
revealMatches(document);
