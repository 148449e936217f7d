// The table of photographs. Only the rows in sight exist, so its length does not matter.

const ROW_HEIGHT = 68;
const SPARE_ROWS = 6;
const MOST_PRINTED_ROWS = 500;
const HEADLINE = ["lesion_burden", ...KINDS.map((kind) => `${kind}_count`), "vessel_density_percent"]
  .filter((column) => has(column) && (column !== "lesion_burden" || REPORT.run.tasks.includes("lesions")));

class Overview {
  /** The rows that pass the filters, in the order shown. */
  listed = [];

  #status = null;
  #sortColumn = HEADLINE[0] === "lesion_burden" ? "lesion_burden" : "file";
  #descending = this.#sortColumn !== "file";
  #figures = [];
  #nodes = new Map();
  #scrollTop = 0;
  #greatestBurden = ROWS.reduce((most, row) => Math.max(most, cell(row, "lesion_burden") ?? 0), 0);

  constructor() {
    const isNumeric = (column) => ROWS.some((row) => typeof cell(row, column) === "number");
    const choices = new Set([...HEADLINE, ...MEASUREMENTS.filter(isNumeric)]);
    byId("measurement").append(...[...choices].map((column) => new Option(labelOf(column), column)));
    byId("statuses").append(
      this.#statusTab(null, ROWS.length),
      ...STATUSES.map((status) => this.#statusTab(status, REPORT.run.photographs[status])),
    );
    byId("table").style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    for (const id of ["search", "least", "most"]) byId(id).oninput = () => this.#update();
    byId("measurement").onchange = (event) => {
      byId("least").value = byId("most").value = "";
      this.#sortBy(event.target.value, true);
    };
    byId("scroller").onscroll = () => this.#drawVisibleRows();
    new ResizeObserver(() => this.#drawVisibleRows()).observe(byId("scroller"));
    this.#update();
  }

  /** Show the table where it was left, with `row`, if given, in sight. */
  show(row) {
    byId("overview").hidden = false;
    const scroller = byId("scroller");
    const top = this.listed.indexOf(row) * ROW_HEIGHT;
    const inSight = top >= this.#scrollTop && top < this.#scrollTop + scroller.clientHeight - 2 * ROW_HEIGHT;
    scroller.scrollTop = top < 0 || inSight ? this.#scrollTop : top - scroller.clientHeight / 2;
    this.#drawVisibleRows();
    this.#nodes.get(row)?.focus({ preventScroll: true });
  }

  hide() {
    byId("overview").hidden = true;
  }

  preparePrint() {
    const count = Math.min(this.listed.length, MOST_PRINTED_ROWS);
    byId("print-limit").textContent = count < this.listed.length
      ? `The first ${count} of ${formatted(this.listed.length)} rows. All are in results.csv.` : "";
    this.#drawRows(0, count);
    byId("rows").style.padding = "0";
  }

  endPrint() {
    this.#drawVisibleRows();
  }

  #statusTab(status, count) {
    const onclick = () => {
      this.#status = status;
      this.#update();
    };
    const name = status === "ok" ? "OK" : capitalised(status ?? "all");
    const properties = { onclick, value: status ?? "", disabled: !count };
    return element("button", properties, name, element("b", {}, formatted(count)));
  }

  #sortBy(column, descending) {
    this.#sortColumn = column;
    this.#descending = descending;
    this.#update();
  }

  #update() {
    this.listed = ROWS.filter(this.#filter()).sort(this.#order());
    this.#figures = [...new Set([...HEADLINE, byId("measurement").value])].filter(has);
    for (const tab of byId("statuses").children) tab.ariaPressed = tab.value === (this.#status ?? "");
    byId("shown").textContent = `${formatted(this.listed.length)} of ${formatted(ROWS.length)} shown`;
    byId("nothing").hidden = this.listed.length > 0;
    byId("table").style.setProperty("--figures", this.#figures.length || 1);
    byId("table").ariaRowCount = this.listed.length + 1;
    byId("head").replaceChildren(
      element("div", { role: "columnheader", ariaLabel: "Thumbnail" }),
      ...["file", "status", ...this.#figures].map((column) => this.#heading(column)),
    );
    byId("rows").replaceChildren();
    this.#nodes.clear();
    byId("scroller").scrollTop = 0;
    this.#drawVisibleRows();
  }

  #filter() {
    const plain = (text) => text.normalize().toLowerCase();
    const words = plain(byId("search").value.trim());
    const column = byId("measurement").value;
    const [least, most] = [byId("least").valueAsNumber, byId("most").valueAsNumber];
    const bounded = !Number.isNaN(least) || !Number.isNaN(most);
    // A blank is in no range: "at most 0 lesions" must not list the eyes that were not measured.
    const inRange = (value) => value !== null && !(value < least) && !(value > most);
    return (row) => (!this.#status || cell(row, "status") === this.#status)
      && (!bounded || inRange(cell(row, column)))
      && (!words || plain(`${cell(row, "file")}\n${cell(row, "message") ?? ""}`).includes(words));
  }

  #order() {
    const [column, sign] = [this.#sortColumn, this.#descending ? -1 : 1];
    const compare = {
      file: new Intl.Collator(undefined, { numeric: true }).compare,
      status: (a, b) => STATUSES.indexOf(a) - STATUSES.indexOf(b),
    }[column] ?? ((a, b) => a - b);
    return (first, second) => {
      const [a, b] = [cell(first, column), cell(second, column)];
      return a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b);
    };
  }

  #heading(column) {
    const sorted = column === this.#sortColumn;
    const onclick = () => {
      this.#sortBy(column, sorted ? !this.#descending : column !== "file");
      byId("head").querySelector("[aria-sort] button").focus();
    };
    const className = this.#figures.includes(column) ? "figure" : "";
    const ariaSort = !sorted ? null : this.#descending ? "descending" : "ascending";
    const button = element("button", { onclick }, labelOf(column));
    return element("div", { role: "columnheader", className, ariaSort }, button);
  }

  #drawVisibleRows() {
    if (byId("overview").hidden || matchMedia("print").matches) return;
    const { scrollTop, clientHeight } = byId("scroller");
    this.#scrollTop = scrollTop;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const last = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
    this.#drawRows(first, Math.min(last, this.listed.length));
  }

  #drawRows(first, end) {
    // Rows that stay are left in place, so that they keep their pictures and the keyboard's focus.
    const body = byId("rows");
    const wanted = this.listed.slice(first, end);
    for (const [row, node] of this.#nodes) {
      if (wanted.includes(row)) continue;
      node.remove();
      this.#nodes.delete(row);
    }
    wanted.forEach((row, index) => {
      if (this.#nodes.has(row)) return;
      this.#nodes.set(row, body.insertBefore(this.#row(row), body.children[index] ?? null));
    });
    body.style.padding = `${first * ROW_HEIGHT}px 0 ${(this.listed.length - end) * ROW_HEIGHT}px`;
  }

  #row(row) {
    const [name, message] = [cell(row, "file"), cell(row, "message") ?? ""];
    const thumbnail = cell(row, "status") === "failed"
      ? element("span", { className: "thumbnail" })
      : element("img", { className: "thumbnail", alt: "", src: viewFile(row, "thumbnail.jpg") });
    const tableCell = (className, ...children) => element("div", { role: "cell", className }, ...children);
    return element(
      "a", { className: "row", role: "row", href: `#${cell(row, "key")}` },
      tableCell("", thumbnail),
      tableCell(
        "file",
        element("div", { className: "name", title: name }, name),
        element("div", { className: "muted", title: message }, message),
      ),
      tableCell("", statusBadge(row)),
      ...this.#figures.map((column) => tableCell("figure", shown(cell(row, column)), this.#bar(row, column))),
    );
  }

  #bar(row, column) {
    if (column !== "lesion_burden" || cell(row, column) === null) return "";
    const bar = element("div", { className: "bar" });
    bar.style.setProperty("--share", `${(100 * cell(row, column)) / (this.#greatestBurden || 1)}%`);
    return bar;
  }
}
