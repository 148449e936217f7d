// A grader's entries, as in review.json, and where they are kept. Of two, the later counts.

const IS_SERVED = location.protocol.startsWith("http");
const BLANK_ENTRY = { reviewed: false, grade: null, note: "", changes: [], added: [], landmarks: {}, counts: {} };

class Review extends EventTarget {
  /** What stands between the work and the tables, in words. */
  state = "";

  #rows = new Map(ROWS.map((row) => [cell(row, "file"), row]));
  #applied = new Map(Object.entries(REPORT.review.photographs));
  #entries = new Map(this.#applied);
  #unsent = new Set();
  #undone = [];
  #done = [];

  /** Take up what this browser or the server has kept. */
  async load() {
    const prefix = this.#storageKey("");
    const kept = Object.entries(storage() ?? {}).filter(([key]) => key.startsWith(prefix));
    const taken = this.#take(kept.map(([key, text]) => [key.slice(prefix.length), JSON.parse(text)]));
    if (IS_SERVED) {
      const answer = await fetch("review.json").then((response) => response.json(), () => null);
      this.#take(Object.entries(answer?.photographs ?? {}));
    }
    if (taken.length) this.#keep(taken);
    addEventListener("storage", ({ key, newValue }) => { // another tab
      if (key?.startsWith(prefix) && newValue) this.#take([[key.slice(prefix.length), JSON.parse(newValue)]]);
    });
  }

  of(row) {
    const entry = { ...BLANK_ENTRY, ...this.#entries.get(cell(row, "file")) };
    // Other weights may have found lesions that nobody has looked at.
    return { ...entry, reviewed: entry.reviewed && entry.findings === cell(row, "findings") };
  }

  /** Whether the row's entry is newer than the tables. */
  isAhead(row) {
    return this.#entries.get(cell(row, "file")) !== this.#applied.get(cell(row, "file"));
  }

  /** A row's value in a column, after the review. */
  value(row, column) {
    if (!this.isAhead(row)) return cell(row, column);
    const { reviewed, grade, note, changes, added, landmarks, counts } = this.of(row);
    const corrected = changes.length + added.length + Object.keys(landmarks).length > 0 || cell(row, "edited");
    const own = { ...counts, reviewed: +reviewed, corrected: +Boolean(corrected), grade, note: note || null };
    return column in own ? own[column] : cell(row, column);
  }

  change(row, parts) {
    this.#done.push([row, this.of(row)]);
    this.#undone = [];
    this.#put(row, { ...this.of(row), ...parts });
  }

  canUndo = () => this.#done.length > 0;
  canRedo = () => this.#undone.length > 0;
  /** These return the row that changed, if any. */
  undo = () => this.#replay(this.#done, this.#undone);
  redo = () => this.#replay(this.#undone, this.#done);

  download() {
    saveFile("review.json", this.#asFile([...this.#entries.keys()]), "application/json");
  }

  /** Merge a colleague's file, and say what came of it. */
  merge(text) {
    let entries;
    try {
      const { format, photographs } = JSON.parse(text);
      entries = format === REPORT.review.format && Object.entries(photographs);
    } catch {
      entries = null;
    }
    if (!entries) return "That file is not a review that a report saved.";
    const before = new Map(entries.map(([name]) => [name, this.#rows.has(name) && this.of(this.#rows.get(name))]));
    const taken = this.#take(entries);
    this.#done.push(...taken.map((name) => [this.#rows.get(name), before.get(name)]));
    this.#keep(taken);
    return `Took ${taken.length} of ${entries.length} entries. Any others are not newer, or are of other photographs.`;
  }

  #replay(from, to) {
    const [row, entry] = from.pop() ?? [];
    if (!row) return null;
    to.push([row, this.of(row)]);
    this.#put(row, entry);
    return row;
  }

  #put(row, entry) {
    const name = cell(row, "file");
    const time = Math.max(Date.now(), (this.#entries.get(name)?.time ?? 0) + 1);
    this.#entries.set(name, { ...entry, photograph: cell(row, "photograph"), findings: cell(row, "findings"), time });
    this.#keep([name]);
  }

  #take(entries) {
    const isWhole = (entry) => [entry?.changes, entry?.added].every((list) => Array.isArray(list) && list.every(Array.isArray));
    const newer = entries.filter(([name, entry]) => this.#rows.has(name) && isWhole(entry)
      && entry.photograph === cell(this.#rows.get(name), "photograph")
      && entry.time > (this.#entries.get(name)?.time ?? -1));
    for (const [name, entry] of newer) this.#entries.set(name, entry);
    if (newer.length) this.#announce(this.state);
    return newer.map(([name]) => name);
  }

  async #keep(names) {
    let state = "Kept in this browser. Save the review, and give the file to “retina-monai measure”.";
    try {
      for (const name of names) storage().setItem(this.#storageKey(name), JSON.stringify(this.#entries.get(name)));
    } catch {
      state = "This browser keeps nothing: save the review before you close the page.";
    }
    if (!IS_SERVED) return this.#announce(state);

    this.#announce("Saving…");
    for (const name of names) this.#unsent.add(name);
    const sent = new Map([...this.#unsent].map((name) => [name, this.#entries.get(name)]));
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: this.#asFile([...sent.keys()]) };
    if (!(await fetch("review.json", request).then((response) => response.ok, () => false))) {
      return this.#announce(`Not saved into the folder. ${state}`);
    }
    for (const [name, entry] of sent) {
      if (this.#entries.get(name) === entry && this.#unsent.delete(name)) storage()?.removeItem(this.#storageKey(name));
    }
    return this.#announce(this.#unsent.size ? "Saving…" : "Saved into the folder.");
  }

  #asFile(names) {
    const photographs = Object.fromEntries(names.map((name) => [name, this.#entries.get(name)]));
    return JSON.stringify({ format: REPORT.review.format, photographs });
  }

  #storageKey(name) {
    return `retina-monai ${location.pathname} ${name}`;
  }

  #announce(state) {
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }
}

/** Null where the browser's settings forbid it. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

const review = new Review();
const valueOf = (row, column) => review.value(row, column);

/** Whether a blank says that there was nothing to measure, as with the distance to no exudate. */
const isNone = (row, column) => valueOf(row, column) === null && valueOf(row, REPORT.meanings[column]?.countedBy) === 0;
const isUnmeasured = (row, column) => valueOf(row, column) === null && !isNone(row, column);

/** A value as a node. A blank cannot be taken for a number. */
function shown(row, column) {
  if (valueOf(row, column) !== null) return formatted(valueOf(row, column));
  if (isNone(row, column)) return element("span", { className: "none", title: "None was found" }, "none");
  return element("span", { className: "blank", title: "Not measured" }, "n/a");
}
