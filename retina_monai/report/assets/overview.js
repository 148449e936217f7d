// The table of photographs. Only the rows in sight exist, so its length does not matter.

const ROW_HEIGHT = 68;
const SPARE_ROWS = 6;
const MOST_PRINTED_ROWS = 500;

class Overview {
  #filter = null;
  #listed = [];
  #figures = [];
  #nodes = new Map();
  #greatestBurden = ROWS.reduce((most, row) => Math.max(most, cell(row, "lesion_burden") ?? 0), 0);

  constructor() {
    const change = (changes) => {
      address.set({ ...changes, top: "" });
      this.#update();
    };
    byId("statuses").append(...[...TABS].map(([tab, [title]]) => element(
      "button", { value: tab, onclick: () => change({ tab }) }, title, element("b"),
    )));
    byId("progress").append(...[...PROGRESS].map(([name, [title]]) => new Option(title, name)));
    for (const id of ["search", "progress"]) byId(id).oninput = () => change({ [id]: byId(id).value });
    for (const suffix of CONDITIONS) this.#wireCondition(suffix, change);
    byId("head").onclick = ({ target }) => {
      const sort = target.closest("button")?.value;
      if (!sort) return;
      const descending = sort === this.#filter.sortColumn ? !this.#filter.descending : sort !== "file";
      change({ sort, order: descending ? "down" : "up" });
      byId("head").querySelector("[aria-sort] button").focus();
    };
    byId("save-list").onclick = () => saveFile("photographs.csv", asCsv(this.#listed), "text/csv");
    byId("table").style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    byId("scroller").onscroll = () => {
      if (!byId("overview").hidden) address.setSoon({ top: Math.round(byId("scroller").scrollTop) || "" });
      this.#drawVisibleRows();
    };
    byId("rows").onkeydown = (event) => this.#press(event);
    new ResizeObserver(() => this.#drawVisibleRows()).observe(byId("scroller"));
    review.addEventListener("change", () => byId("overview").hidden || this.#update());
  }

  /** Show the table as the address has it, with `row`, if given, in sight. */
  show(row) {
    byId("overview").hidden = false;
    this.#update();
    if (this.#listed.includes(row)) this.#focus(this.#listed.indexOf(row));
  }

  hide() {
    byId("overview").hidden = true;
  }

  /** A plain table, whose headings a browser repeats on every page. */
  preparePrint() {
    const rows = this.#listed.slice(0, MOST_PRINTED_ROWS);
    const blanks = this.#filter.conditions.filter((each) => each.isBounded && !each.blanks)
      .map((each) => ` Not measured, and so left out: ${this.#filter.unmeasured(each)}.`);
    const line = (tag, contents) => element("tr", {}, ...contents.map((content) => element(tag, {}, content)));
    const about = (row) => element("div", {}, element("b", {}, cell(row, "file")), element("div", {}, cell(row, "message") ?? ""));
    byId("printed").replaceChildren(
      element("p", {}, `${this.#filter}. ${formatted(rows.length)} of ${formatted(this.#listed.length)} rows.`, ...blanks),
      element(
        "table", {}, element("thead", {}, line("th", ["file", "status", ...this.#figures].map(labelOf))),
        element("tbody", {}, ...rows.map((row) => line("td", [about(row), cell(row, "status"), ...this.#figures.map((column) => shown(row, column))]))),
      ),
    );
  }

  #wireCondition(suffix, change) {
    const isNumeric = (column) => ROWS.some((row) => typeof cell(row, column) === "number");
    const select = byId(`measurement${suffix}`);
    if (suffix) select.append(new Option("And…", ""));
    for (const [topic, columns] of TOPICS) {
      const options = columns.filter((column) => HEADLINE.includes(column) || isNumeric(column)).map((column) => new Option(labelOf(column), column));
      if (options.length) select.append(element("optgroup", { label: topic }, ...options));
    }
    select.onchange = () => change({
      [select.id]: select.value, [`least${suffix}`]: "", [`most${suffix}`]: "", [`blanks${suffix}`]: "",
      ...(suffix ? {} : { sort: select.value, order: "down" }),
    });
    for (const id of [`least${suffix}`, `most${suffix}`]) byId(id).oninput = () => change({ [id]: byId(id).value, [`blanks${suffix}`]: "" });
    byId(`blanks${suffix}`).onclick = ({ target }) => change({ [target.id]: address.get(target.id) ? "" : "1" });
  }

  #update() {
    const filter = this.#filter = new Filter();
    this.#listed = filter.rows();
    this.#figures = [...new Set([...HEADLINE, ...filter.conditions.map(({ column }) => column)])].filter(has);
    this.#showControls(filter);
    byId("table").style.setProperty("--figures", this.#figures.length || 1);
    byId("table").ariaRowCount = this.#listed.length + 1;
    byId("head").replaceChildren(
      element("div", { role: "columnheader", ariaLabel: "Thumbnail" }),
      ...["file", "status", ...this.#figures].map((column) => this.#heading(column)),
    );
    byId("rows").replaceChildren();
    byId("rows").style.padding = `0 0 ${this.#listed.length * ROW_HEIGHT}px`;
    this.#nodes.clear();
    byId("scroller").scrollTop = Number(address.get("top"));
    this.#drawVisibleRows();
  }

  #showControls(filter) {
    const put = (id, value) => byId(id).value === value || (byId(id).value = value);
    for (const tab of byId("statuses").children) {
      const count = ROWS.filter(TABS.get(tab.value)[1]).length;
      Object.assign(tab, { ariaPressed: tab.value === filter.tab, disabled: !count && tab.value !== filter.tab });
      tab.lastChild.textContent = formatted(count);
    }
    put("search", filter.search);
    put("progress", filter.progress);
    for (const condition of filter.conditions) {
      const { suffix, column, blanks } = condition;
      put(`measurement${suffix}`, column);
      for (const id of [`least${suffix}`, `most${suffix}`]) {
        put(id, address.get(id));
        byId(id).hidden = !column;
      }
      const count = column ? filter.unmeasured(condition) : 0;
      Object.assign(byId(`blanks${suffix}`), { hidden: !count && !blanks, ariaPressed: blanks, textContent: `${formatted(count)} not measured` });
    }
    const [reviewed, all] = [ROWS.filter((row) => valueOf(row, "reviewed")).length, ROWS.filter(wasRead).length];
    byId("reviewed-count").textContent = `${formatted(reviewed)} of ${formatted(all)} reviewed`;
    Object.assign(byId("reviewed-bar"), { max: all || 1, value: reviewed });
    byId("shown").textContent = `${formatted(this.#listed.length)} of ${formatted(ROWS.length)} shown`;
    byId("nothing").hidden = this.#listed.length > 0;
  }

  #heading(column) {
    const className = this.#figures.includes(column) ? "figure" : "";
    const ariaSort = column !== this.#filter.sortColumn ? null : this.#filter.descending ? "descending" : "ascending";
    const button = element("button", { value: column, title: REPORT.meanings[column].definition }, labelOf(column));
    return element("div", { role: "columnheader", className, ariaSort }, button);
  }

  #press(event) {
    const from = this.#listed.indexOf([...this.#nodes].find(([, node]) => node === event.target)?.[0]);
    const page = Math.floor(byId("scroller").clientHeight / ROW_HEIGHT) - 1 || 1;
    const to = {
      ArrowDown: from + 1, ArrowUp: from - 1, Tab: from + (event.shiftKey ? -1 : 1), Home: 0, End: this.#listed.length - 1,
      PageDown: Math.min(from + page, this.#listed.length - 1), PageUp: Math.max(from - page, 0),
    }[event.key];
    if (!this.#listed[to]) return;
    event.preventDefault();
    this.#focus(to);
  }

  #focus(index) {
    const scroller = byId("scroller");
    const lowest = (index + 1) * ROW_HEIGHT + byId("head").offsetHeight - scroller.clientHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), index * ROW_HEIGHT);
    this.#drawVisibleRows();
    this.#nodes.get(this.#listed[index])?.focus({ preventScroll: true });
  }

  #drawVisibleRows() {
    if (byId("overview").hidden || matchMedia("print").matches) return;
    const { scrollTop, clientHeight } = byId("scroller");
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS, this.#listed.length);
    // Rows that stay are left in place, so that they keep their pictures and the keyboard's focus.
    const body = byId("rows");
    const wanted = this.#listed.slice(first, end);
    for (const [row, node] of this.#nodes) {
      if (wanted.includes(row)) continue;
      node.remove();
      this.#nodes.delete(row);
    }
    wanted.forEach((row, index) => {
      if (this.#nodes.has(row)) return;
      this.#nodes.set(row, body.insertBefore(this.#row(row), body.children[index] ?? null));
    });
    body.style.padding = `${first * ROW_HEIGHT}px 0 ${(this.#listed.length - end) * ROW_HEIGHT}px`;
  }

  #row(row) {
    const thumbnail = wasRead(row)
      ? element("img", { className: "thumbnail", alt: "", src: viewFile(row, "thumbnail.jpg") })
      : element("span", { className: "thumbnail" });
    const tableCell = (className, ...children) => element("div", { role: "cell", className }, ...children);
    const done = ["reviewed", "corrected"].filter((column) => valueOf(row, column)).join(", ");
    const link = () => address.to(cell(row, "key"));
    return element(
      // The place in the list is part of the link, and changes.
      "a", { className: "row", role: "row", href: link(), onclick: ({ currentTarget }) => { currentTarget.href = link(); } },
      tableCell("", thumbnail),
      tableCell("file", cutInTheMiddle(cell(row, "file"), "name"), cutInTheMiddle(cell(row, "message") ?? "", "muted")),
      tableCell("", statusBadge(row), element("div", { className: "done" }, done)),
      ...this.#figures.map((column) => tableCell("figure", shown(row, column), this.#bar(row, column))),
    );
  }

  #bar(row, column) {
    if (column !== "lesion_burden" || valueOf(row, column) === null) return "";
    const bar = element("div", { className: "bar" });
    bar.style.setProperty("--share", `${(100 * valueOf(row, column)) / (this.#greatestBurden || 1)}%`);
    return bar;
  }
}

/** A line that keeps its end when it is too long: a name ends with the eye, a reason with its cause. */
function cutInTheMiddle(text, className) {
  const letters = [...text];
  const parts = [letters.slice(0, -30), letters.slice(-30)].map((part) => element("span", {}, part.join("")));
  return element("div", { className: `${className} cut`, title: text }, ...parts);
}
