// A piano for the mouse, touch, computer keys and MIDI keyboards.

import { strike } from "./player.js";

const NAMES = ["C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B"];
const [LOWEST, HIGHEST, MIDDLE_C] = [48, 84, 60];
// By position on the keyboard, whatever its layout.
const LETTERS = [..."AWSEDFTGYHUJKOLP"];

const nameOf = (pitch) => NAMES[pitch % 12] + (Math.floor(pitch / 12) - 1);

function keyFor(pitch) {
  const key = document.createElement("button");
  key.type = "button";
  key.className = NAMES[pitch % 12].length > 1 ? "black" : "white";
  key.tabIndex = pitch === MIDDLE_C ? 0 : -1;
  key.ariaLabel = nameOf(pitch);
  const octave = Object.assign(document.createElement("span"), { className: "octave" });
  octave.textContent = pitch % 12 ? "" : nameOf(pitch);
  key.append(octave, document.createElement("kbd"));
  return key;
}

/** Whether a key press belongs to a control, and not to the piano. */
export function isTyping(event) {
  const control = event.target.closest("textarea, select[name], input:not([type=radio], [type=checkbox])");
  return Boolean(control) || event.ctrlKey || event.metaKey || event.altKey;
}

/** The buttons that move a piano which is wider than the page, each while there is more its way. */
function offerScrolling(element) {
  const [lower, higher] = element.parentElement.querySelectorAll("[data-scroll]");
  function update() {
    const hidden = element.scrollWidth - element.clientWidth;
    lower.hidden = higher.hidden = hidden < 2;
    [lower.disabled, higher.disabled] = [element.scrollLeft < 1, element.scrollLeft > hidden - 1];
  }
  for (const button of [lower, higher]) {
    button.addEventListener("click", () => element.scrollBy({ left: 0.6 * element.clientWidth * button.dataset.scroll, behavior: "smooth" }));
  }
  element.addEventListener("scroll", update);
  new ResizeObserver(update).observe(element);
}

/** Have a button connect MIDI keyboards, on this page and on those that follow in its tab. */
function offerMidi(button, press) {
  async function listen() {
    const access = await navigator.requestMIDIAccess().catch(() => null);
    sessionStorage.midi = access ? "on" : "";
    if (!access) return (button.textContent = "The browser refused MIDI");
    access.onstatechange = () => {
      const inputs = [...access.inputs.values()];
      button.textContent = inputs.length ? `Listening to ${inputs[0].name}` : "Plug in a MIDI keyboard";
      for (const input of inputs) {
        input.onmidimessage = ({ data: [status, pitch, force] }) => status >> 4 === 9 && force && press(pitch);
      }
    };
    access.onstatechange();
  }
  if (!navigator.requestMIDIAccess) return;
  button.hidden = false;
  button.addEventListener("click", listen); // the browser asks leave for MIDI, so it waits for the button
  if (sessionStorage.midi) listen();
}

/** Fill an element with keys. `onNote` gets the name of each note played; `onSlip` takes one back. */
export function buildPiano(element, midiButton, onNote, onSlip) {
  const keys = Array.from({ length: HIGHEST - LOWEST + 1 }, (_, n) => keyFor(LOWEST + n));
  element.append(...keys);
  let base;

  function moveTo(pitch) {
    sessionStorage.octave = base = Math.min(Math.max(pitch, LOWEST), HIGHEST - 12);
    keys.forEach((key, n) => (key.lastChild.textContent = LETTERS[LOWEST + n - base] ?? ""));
    element.scrollLeft = keys[base - LOWEST].offsetLeft - keys[0].offsetLeft - 20;
  }

  function press(pitch) {
    if (pitch < 12 || !element.offsetParent) return;
    strike(pitch);
    keys[pitch - LOWEST]?.classList.add("down");
    setTimeout(() => keys[pitch - LOWEST]?.classList.remove("down"), 160);
    onNote(nameOf(pitch));
  }

  // Each finger plays as it lands. If it then turns out to be scrolling, its note was a slip.
  keys.forEach((key, n) => {
    key.addEventListener("pointerdown", ({ button }) => button === 0 && press(LOWEST + n));
    key.addEventListener("pointercancel", onSlip);
    key.addEventListener("contextmenu", (event) => event.preventDefault());
    key.addEventListener("click", ({ detail }) => detail || press(LOWEST + n));
    key.addEventListener("keydown", (event) => {
      const next = keys[n + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
      if (!next) return;
      event.preventDefault();
      [key.tabIndex, next.tabIndex] = [-1, 0];
      next.focus();
    });
  });

  document.addEventListener("keydown", (event) => {
    if (isTyping(event) || event.repeat || !element.offsetParent || !event.code.startsWith("Key")) return;
    const letter = event.code.slice(3);
    if (letter === "Z" || letter === "X") moveTo(base + (letter === "Z" ? -12 : 12));
    else if (LETTERS.includes(letter)) press(base + LETTERS.indexOf(letter));
    else return;
    event.preventDefault();
    event.target.blur(); // so that Enter searches, and does not press Clear or the last key again
  });

  offerMidi(midiButton, press);
  offerScrolling(element);
  moveTo(Number(sessionStorage.octave ?? MIDDLE_C));
}
