// Which rows are listed, and in which order. All of it is read from the address.

const COUNTS = KINDS.map((kind) => `${kind}_count`).filter(has);
const HEADLINE = [...(COUNTS.length ? ["lesion_burden", ...COUNTS] : []), "vessel_density_percent"].filter(has);
const CONDITIONS = ["", "2"];

const lacksFigures = (row) => HEADLINE.some((column) => cell(row, column) === null);
const wasRead = (row) => cell(row, "status") !== "failed";

/** Each tab's title and test, by its name in the address. */
const TABS = new Map([
  ["", ["All", () => true]],
  ...STATUSES.map((status) => [status, [status === "ok" ? "OK" : capitalised(status), (row) => cell(row, "status") === status]]),
  ["person", ["Needs a person", (row) => wasRead(row) && lacksFigures(row) && !valueOf(row, "reviewed")]],
  ["retake", ["Needs a retake", (row) => wasRead(row) && cell(row, "status") !== "ok" && lacksFigures(row)]],
]);
const PROGRESS = new Map([
  ["", ["Reviewed or not", () => true]],
  ["open", ["To review", (row) => wasRead(row) && !valueOf(row, "reviewed")]],
  ["reviewed", ["Reviewed", (row) => valueOf(row, "reviewed")]],
  ["corrected", ["Corrected", (row) => valueOf(row, "corrected")]],
]);

/** A range of one measurement. With `blanks`, it lists the unmeasured eyes instead. */
class Condition {
  constructor(suffix) {
    const bound = (name) => (address.get(name + suffix) === "" ? NaN : Number(address.get(name + suffix)));
    const column = address.get(`measurement${suffix}`);
    this.suffix = suffix;
    this.column = has(column) ? column : suffix ? "" : HEADLINE[0] ?? "";
    [this.least, this.most] = [bound("least"), bound("most")];
    this.blanks = Boolean(this.column && address.get(`blanks${suffix}`));
    this.isBounded = Boolean(this.column) && !(Number.isNaN(this.least) && Number.isNaN(this.most));
  }

  /** A blank is in no range: "at most 0 lesions" must not list the eyes that were not measured. */
  holds(row) {
    if (this.blanks) return isUnmeasured(row, this.column);
    const value = valueOf(row, this.column);
    return !this.isBounded || (value !== null && !(value < this.least) && !(value > this.most));
  }

  toString() {
    if (this.blanks) return `${labelOf(this.column)} not measured`;
    const ends = [["from", this.least], ["up to", this.most]].filter(([, end]) => !Number.isNaN(end));
    return this.isBounded ? `${labelOf(this.column)} ${ends.flat().join(" ")}` : "";
  }
}

class Filter {
  tab = TABS.has(address.get("tab")) ? address.get("tab") : "";
  progress = PROGRESS.has(address.get("progress")) ? address.get("progress") : "";
  search = address.get("search");
  conditions = CONDITIONS.map((suffix) => new Condition(suffix));
  sortColumn = has(address.get("sort")) ? address.get("sort") : COUNTS.length ? "lesion_burden" : "file";
  descending = address.get("order") ? address.get("order") === "down" : this.sortColumn !== "file";

  /** The rows that pass, in order. `also` is listed whatever the filters say. */
  rows(also = null) {
    return ROWS.filter((row) => row === also || this.#passes(row)).sort(this.#order());
  }

  /** How many eyes pass the other filters, but were not measured for this condition. */
  unmeasured(condition) {
    return ROWS.filter((row) => isUnmeasured(row, condition.column) && this.#passes(row, condition)).length;
  }

  toString() {
    const parts = [
      this.tab && TABS.get(this.tab)[0], this.progress && PROGRESS.get(this.progress)[0],
      this.search && `Containing “${this.search}”`, ...this.conditions.map(String),
    ].filter(Boolean);
    const order = `${labelOf(this.sortColumn).toLowerCase()}, ${this.descending ? "descending" : "ascending"}`;
    return `${parts.join(" · ") || "All photographs"} · By ${order}`;
  }

  #passes(row, except = null) {
    const plain = (text) => text.normalize().toLowerCase();
    const texts = () => ["file", "message", "note"].map((column) => valueOf(row, column) ?? "").join("\n");
    return TABS.get(this.tab)[1](row) && PROGRESS.get(this.progress)[1](row)
      && this.conditions.every((condition) => condition === except || condition.holds(row))
      && (!this.search || plain(texts()).includes(plain(this.search.trim())));
  }

  #order() {
    const [column, sign] = [this.sortColumn, this.descending ? -1 : 1];
    const compare = {
      file: new Intl.Collator(undefined, { numeric: true }).compare,
      status: (a, b) => STATUSES.indexOf(a) - STATUSES.indexOf(b),
    }[column] ?? ((a, b) => a - b);
    // Disease can hide a retina, so an eye without a count must not sort beside the healthiest.
    const mayBeWorst = ["lesion_burden", ...COUNTS].includes(column);
    const rank = (row) => valueOf(row, column) ?? (mayBeWorst && wasRead(row) ? Number.MAX_VALUE : null);
    return (first, second) => {
      const [a, b] = [rank(first), rank(second)];
      return a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b);
    };
  }
}

/** Rows as the text of a CSV file, in which no cell is run as a formula. */
function asCsv(rows) {
  const columns = REPORT.columns.slice(INDEX.file);
  const quoted = (text) => `"${text.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'").replaceAll('"', '""')}"`;
  const line = (values) => values.map((value) => (typeof value === "string" ? quoted(value) : value ?? "")).join(",");
  return `\ufeff${[columns, ...rows.map((row) => columns.map((column) => valueOf(row, column)))].map(line).join("\r\n")}\r\n`;
}
