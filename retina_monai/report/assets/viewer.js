// One photograph: its layers, its lesions one by one, and its measurements.

const SUMMARY = [
  ...HEADLINE.filter((column) => !column.endsWith("_count")),
  "ex_fovea_distance_dd", "side", "vessel_calibre_px", "vessel_tortuosity", "vessel_fractal_dimension",
].filter(has);
const REGIONS = MEASUREMENTS.flatMap((column) => column.match(`^${KINDS[0]}_(.+)_count$`)?.[1] ?? []);
const PRINT_SIDE = 2000;
const PICK_SLACK = 12;

class Viewer {
  /** The row on show, or null. */
  row = null;

  #sequence = [];
  #painter = null;
  #selected = null;
  #peeking = false;
  #stage = new Stage(() => this.#marks(), (x, y, scale) => this.#pick(x, y, scale));

  constructor() {
    byId("layers").append(...LAYERS.map((layer) => this.#layerSwitch(layer)));
    byId("lesion-steps").hidden = !REPORT.run.tasks.includes("lesions");
    byId("opacity").oninput = () => this.#stage.redraw();
    byId("previous").onclick = () => this.#step(-1);
    byId("next").onclick = () => this.#step(1);
    byId("previous-lesion").onclick = () => this.#stepLesion(-1);
    byId("next-lesion").onclick = () => this.#stepLesion(1);
    byId("print").onclick = () => print();
    addEventListener("keydown", (event) => this.#press(event));
    for (const type of ["keyup", "blur"]) addEventListener(type, () => this.#peek(false));
  }

  /** Show `row`; the previous and next photographs are its neighbours in `sequence`. */
  async show(row, sequence) {
    this.row = row;
    this.#sequence = sequence;
    byId("viewer").hidden = false;
    this.#describe(row);
    const failed = cell(row, "status") === "failed";
    this.#setPainter(null, failed ? "There is no picture: this file was not processed." : "");
    if (failed) return;
    try {
      const painter = await Painter.load(row);
      if (this.row === row) this.#setPainter(painter, "");
    } catch (error) {
      const problem = `${error.message} is missing. The report needs the folders that were written beside it.`;
      if (this.row === row) this.#setPainter(null, problem);
    }
  }

  hide() {
    this.row = null;
    byId("viewer").hidden = true;
  }

  preparePrint() {
    const canvas = byId("print-canvas");
    canvas.hidden = !this.#painter;
    if (!this.#painter) return;
    const { left, top, width, height } = this.#painter;
    const scale = PRINT_SIDE / Math.max(width, height);
    const size = { width: width * scale, height: height * scale };
    // A canvas in the page is printed as drawing commands, and PDF lacks their blend modes.
    const bitmap = new OffscreenCanvas(size.width, size.height);
    const marks = { ...this.#marks(), selected: null, weight: 1.8 };
    this.#painter.paint(bitmap, { x: left + width / 2, y: top + height / 2, scale }, marks);
    Object.assign(canvas, size).getContext("2d").drawImage(bitmap, 0, 0);
  }

  #setPainter(painter, notice) {
    this.#stage.painter = this.#painter = painter;
    Object.assign(byId("no-picture"), { textContent: notice, hidden: !notice });
    byId("previous-lesion").disabled = byId("next-lesion").disabled = !painter?.view.lesions.length;
    this.#select(null);
  }

  #describe(row) {
    const index = this.#sequence.indexOf(row);
    const [status, message] = [cell(row, "status"), cell(row, "message")];
    byId("name").textContent = cell(row, "file");
    byId("status").replaceChildren(statusBadge(row));
    byId("position").textContent = `${formatted(index + 1)} of ${formatted(this.#sequence.length)}`;
    byId("previous").disabled = index === 0;
    byId("next").disabled = index === this.#sequence.length - 1;
    Object.assign(byId("message"), {
      textContent: message && capitalised(message), hidden: !message, className: `message ${status}`,
    });
    for (const kind of [...KINDS, "set_aside"]) byId(`count-${kind}`)?.replaceChildren(shown(cell(row, `${kind}_count`)));
    byId("measurements").replaceChildren(...measurementSections(row));
  }

  #layerSwitch({ id, name, style, off }) {
    const swatch = element("span", { className: `swatch ${style}` });
    swatch.style.setProperty("--colour", colourOf(id));
    const onchange = () => this.#select(this.#visibleLesions().includes(this.#selected) ? this.#selected : null);
    const checkbox = element("input", { id: `layer-${id}`, type: "checkbox", checked: !off, onchange });
    return element("label", { className: "layer" }, checkbox, swatch, capitalised(name), element("b", { id: `count-${id}` }));
  }

  #marks() {
    const layers = new Set(LAYERS.map(({ id }) => id).filter((id) => byId(`layer-${id}`).checked));
    return { layers, opacity: this.#peeking ? 0 : byId("opacity").value / 100, selected: this.#selected };
  }

  #visibleLesions() {
    const { layers } = this.#marks();
    return this.#painter?.view.lesions.filter((lesion) => layers.has(layerOf(lesion))) ?? [];
  }

  #select(lesion) {
    this.#selected = lesion;
    byId("lesion").hidden = !lesion;
    if (lesion) byId("lesion").replaceChildren(...lesionCard(lesion, this.#painter.view.lesions));
    this.#stage.redraw();
  }

  #pick(x, y, scale) {
    const distance = (lesion) => Math.hypot(lesion.x - x, lesion.y - y);
    const near = this.#visibleLesions().filter((lesion) => distance(lesion) < radiusOf(lesion) + PICK_SLACK / scale);
    this.#select(near.sort((a, b) => distance(a) - distance(b))[0] ?? null);
  }

  #stepLesion(direction) {
    const lesions = this.#visibleLesions();
    if (!lesions.length) return;
    const from = this.#selected ? lesions.indexOf(this.#selected) : Math.min(0, -direction);
    const lesion = lesions.at((from + direction) % lesions.length);
    this.#select(lesion);
    this.#stage.centreOn(lesion.x, lesion.y, radiusOf(lesion));
  }

  #step(direction) {
    const neighbour = this.#sequence[this.#sequence.indexOf(this.row) + direction];
    if (!neighbour) return;
    // Replaced, so that the browser's Back button leads to the overview.
    history.replaceState(null, "", `#${cell(neighbour, "key")}`);
    this.show(neighbour, this.#sequence);
  }

  #peek(peeking) {
    if (peeking === this.#peeking) return;
    this.#peeking = peeking;
    this.#stage.redraw();
  }

  #press(event) {
    if (!this.row || event.ctrlKey || event.metaKey || event.altKey) return;
    // Arrows belong to the slider only for someone who reached it by keyboard.
    if (event.target === byId("opacity") && !event.target.matches(":hover") && event.key.startsWith("Arrow")) return;
    const layer = LAYERS[event.key - 1];
    const action = layer ? () => byId(`layer-${layer.id}`).click() : {
      arrowleft: () => this.#step(-1),
      arrowright: () => this.#step(1),
      p: () => this.#stepLesion(-1),
      n: () => this.#stepLesion(1),
      "+": () => this.#stage.zoom(1.5),
      "=": () => this.#stage.zoom(1.5),
      "-": () => this.#stage.zoom(1 / 1.5),
      0: () => this.#stage.fit(),
      h: () => this.#peek(true),
      escape: () => byId("back").click(),
    }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

function lesionCard(lesion, all) {
  const ofKind = all.filter((other) => layerOf(other) === layerOf(lesion));
  const name = lesion.reason ? capitalised(lesion.reason) : labelOf(`${lesion.kind}_count`);
  const title = `${name}: ${ofKind.indexOf(lesion) + 1} of ${ofKind.length}`;
  const facts = ["area_px2", "area_um2", "confidence", "quadrant", "ring", "fovea_distance_dd"]
    .filter((column) => (lesion[column] ?? null) !== null)
    .map((column) => `${labelOf(column)} ${formatted(lesion[column])}`);
  return [element("b", {}, title), facts.join(" · ")];
}

function measurementSections(row) {
  const line = (name, columns) => element(
    "tr", {}, element("th", { scope: "row" }, name),
    ...columns.map((column) => element("td", {}, shown(cell(row, column)))),
  );
  const list = (columns) => element("table", {}, ...columns.map((column) => line(labelOf(column), [column])));
  const section = (title, ...content) => element("section", {}, element("h3", {}, title), ...content);

  const sections = [section("Measurements", list(SUMMARY))];
  if (REGIONS.length) {
    const heading = (kind) => element("th", { title: REPORT.lesionNames[kind] }, kind.toUpperCase());
    sections.push(section("Lesions by quadrant and ring", element(
      "table", {},
      element("thead", {}, element("tr", {}, element("td"), ...KINDS.map(heading))),
      ...REGIONS.map((region) => line(capitalised(region), KINDS.map((kind) => `${kind}_${region}_count`))),
    )));
  }
  const open = byId("all-measurements")?.open ?? false;
  const everything = element(
    "details", { id: "all-measurements", open },
    element("summary", {}, "All measurements"),
    element("p", { className: "muted" }, "DD is disc diameters."),
    list(MEASUREMENTS),
  );
  return [...sections, element("section", { className: "screen-only" }, everything)];
}
