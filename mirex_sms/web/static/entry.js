// The field of notes: adding what is played, timing it, and taking it back.

const LENGTHS = [0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4];
const LONGEST_EIGHTH = 380; // milliseconds
const LAST_WORD = /[^\s,;|[\]"'–-]+(?:[ -](?:sharp|flat|natural)[\d:./]*)?(?:(?<=:\d+),\d+)?[\s,;|[\]"'.–-]*$/i;
const RUN = /^(?![Ff][Aa]\d?$)(?:(?:[A-G][#♯b♭]?\d?){2,}|b?(?:[ac-g][#♯♭]?){2,})$/; // but fa is one note
const NOTE_OF_A_RUN = /[A-G][#♯b♭]?\d?|[a-g][#♯♭]?/g;

const joined = (...words) => words.filter(Boolean).join(" ");

/** Typed notes without their last, however they are separated: `g,c,d`, `G-C-D` or `GCD`. */
function withoutLast(text) {
  const last = text.match(LAST_WORD);
  if (!last) return "";
  const word = last[0].trim();
  const rest = RUN.test(word) ? word.match(NOTE_OF_A_RUN).slice(0, -1) : [];
  return joined(text.slice(0, last.index).replace(/[\s,;|–-]*["']?$/, ""), ...rest);
}

/** The milliseconds of a quarter note, going by the times between notes. */
function quarterOf(spans) {
  const usual = spans.toSorted((a, b) => a - b)[spans.length >> 1];
  return usual < LONGEST_EIGHTH ? 2 * usual : usual;
}

/** Each note of a take is as long as the usual length nearest to the time until the next. */
function timed({ before, names, spans, quarter = quarterOf(spans) }) {
  const misfit = (span, value) => Math.abs(Math.log(span / quarter / value));
  const nearest = (span) => LENGTHS.reduce((best, value) => (misfit(span, value) < misfit(span, best) ? value : best));
  return joined(before, ...names.map((name, n) => `${name}:${n < spans.length ? nearest(spans[n]) : 1}`));
}

/** Edits a field, and calls `onChange` when it has. */
export class Entry {
  #earlier = [];
  // The notes played in time since the field was last changed in another way.
  #take = null;
  #lastStruck = null;

  constructor(field, onChange) {
    Object.assign(this, { field, onChange });
    field.addEventListener("input", () => this.forget());
  }

  forget() {
    [this.#earlier, this.#take] = [[], null];
  }

  /** Add a note or rest of some quarter notes, or of no length. */
  add(name, length) {
    this.#change(joined(this.field.value.trim(), length ? `${name}:${length}` : name), null);
  }

  /** Add a note that is played now. One that goes on from earlier playing keeps its tempo. */
  strike(name) {
    const before = this.field.value.trim();
    if (!before) delete sessionStorage.quarter;
    const take = this.#take ?? { before, names: [], spans: [], quarter: Number(sessionStorage.quarter) || undefined };
    const now = performance.now();
    const waiting = take.spans.length < take.names.length;
    const spans = waiting ? [...take.spans, now - this.#lastStruck] : take.spans;
    if (this.#take) this.#take = { ...take, spans }; // so that after Undo, the next note takes this one's place
    const longer = { ...take, names: [...take.names, name], spans };
    this.#lastStruck = now;
    if (spans.length > 2) sessionStorage.quarter = take.quarter ?? quarterOf(spans);
    this.#change(timed(longer), longer);
  }

  clear() {
    if (this.field.value) this.#change("", null);
  }

  /** Take back the last change, or else the last note that was typed. */
  undo() {
    const { text, take } = this.#earlier.pop() ?? { text: withoutLast(this.field.value), take: null };
    // The pause since a take was cleared is no note's length.
    this.#show(text, take?.spans.length === take?.names.length ? take : null);
  }

  #change(text, take) {
    this.#earlier.push({ text: this.field.value, take: this.#take });
    this.#show(text, take);
  }

  #show(text, take) {
    [this.field.value, this.#take] = [text, take];
    this.field.scrollLeft = this.field.scrollWidth;
    this.onChange();
  }
}
