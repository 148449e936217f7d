// One photograph: its layers, its lesions one by one, and the grader's tools.

const PRINT_SIDE = 2000;
const PICK_SLACK = 12;
const GRADES = ["0, none", "1, mild", "2, moderate", "3, severe", "4, proliferative"];

class Viewer {
  /** The row on show, or null. */
  row = null;

  #sequence = [];
  #painter = null;
  #corrections = null;
  #number = null; // of the lesion that was chosen last, from which N and P go on
  #isSelected = false;
  #tool = null; // what the next click places: "add", "disc" or "fovea"
  #peeking = false;
  #stage = new Stage(() => this.#marks(), (x, y, scale) => this.#click(x, y, scale));

  /** Each button's id, its keys, and what they do. */
  #actions = [
    ["previous", ["arrowleft"], () => this.#step(-1)],
    ["next", ["arrowright"], () => this.#step(1)],
    ["previous-lesion", ["p"], () => this.#stepLesion(-1)],
    ["next-lesion", ["n"], () => this.#stepLesion(1)],
    ["zoom-in", ["+", "="], () => this.#stage.zoom(1.5)],
    ["zoom-out", ["-"], () => this.#stage.zoom(1 / 1.5)],
    ["zoom-fit", ["0"], () => this.#stage.fit()],
    ["reject", ["x", "delete"], () => this.#toggle()],
    ["smaller", ["["], () => this.#selected && this.#corrections.resize(this.#selected, 0.8)],
    ["larger", ["]"], () => this.#selected && this.#corrections.resize(this.#selected, 1.25)],
    ["add", ["a"], () => this.#choose("add")],
    ["disc", ["d"], () => this.#choose("disc")],
    ["fovea", ["f"], () => this.#choose("fovea")],
    ["reviewed", ["r"], () => this.#corrections?.note({ reviewed: !review.of(this.row).reviewed })],
    ["undo", ["z"], () => this.#goTo(review.undo())],
    ["redo", ["y"], () => this.#goTo(review.redo())],
    ["clear", [], () => this.#corrections?.clear()],
    ["print", [], () => print()],
    [null, ["k"], () => cycle(byId(this.#selected ? "kind" : "new-kind"))],
    [null, ["g"], () => cycle(byId("grade"))],
    [null, ["t"], () => byId("note").focus()],
    [null, ["h"], () => this.#peek(true)],
    [null, ["escape"], () => (this.#tool ? this.#choose(null) : byId("back").click())],
  ];

  constructor() {
    const kinds = () => KINDS.map((kind) => new Option(capitalised(REPORT.lesionNames[kind]), kind));
    byId("layers").append(
      ...LAYERS.map((layer) => layerSwitch(layer, () => this.#refresh())),
      ...REPORT.notRun.map((task) => element("p", { className: "not-run" }, `${topicOf(task)}: not run`)),
    );
    for (const id of ["lesion-steps", "adding"]) byId(id).hidden = !COUNTS.length;
    byId("moving").hidden = !REPORT.run.tasks.includes("landmarks");
    for (const id of ["kind", "new-kind"]) byId(id).append(...kinds());
    byId("grade").append(new Option("No grade", ""), ...GRADES.map((title, grade) => new Option(title, grade)));
    for (const [id, , action] of this.#actions) if (id) byId(id).onclick = action;
    byId("opacity").oninput = () => this.#refresh();
    byId("kind").onchange = () => this.#corrections.setKind(this.#selected, byId("kind").value);
    byId("grade").onchange = ({ target }) => this.#corrections?.note({ grade: target.value === "" ? null : Number(target.value) });
    byId("note").oninput = ({ target }) => this.#corrections?.note({ note: target.value });
    // After a click, these would keep the arrow keys.
    byId("opacity").onpointerup = ({ target }) => target.blur();
    for (const id of ["kind", "new-kind", "grade"]) byId(id).addEventListener("change", ({ target }) => target.blur());
    review.addEventListener("change", () => this.row && this.#refresh());
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("keyup", ({ key }) => key.toLowerCase() === "h" && this.#peek(false));
    addEventListener("blur", () => this.#peek(false));
  }

  /** Show `row`; the previous and next photographs are its neighbours in `sequence`. */
  async show(row, sequence) {
    [this.row, this.#sequence] = [row, sequence];
    const [zoom, lesion] = [address.get("zoom"), address.get("lesion")];
    byId("viewer").hidden = false;
    this.#setPainter(null, wasRead(row) ? "" : "There is no picture: this file was not processed.");
    if (!wasRead(row)) return;
    try {
      const painter = await Painter.load(row);
      if (this.row !== row) return;
      this.#setPainter(painter, "");
      this.#stage.restore(zoom);
      if (lesion) this.#select(this.#corrections.lesions[lesion]);
    } catch (error) {
      if (this.row === row) this.#setPainter(null, error.message);
    }
  }

  hide() {
    this.row = null;
    this.#stage.painter = null;
    byId("viewer").hidden = true;
  }

  preparePrint() {
    const canvas = byId("print-canvas");
    canvas.hidden = !this.#painter;
    if (!this.#painter) return;
    const { left, top, width, height } = this.#painter;
    const scale = PRINT_SIDE / Math.max(width, height);
    const size = { width: width * scale, height: height * scale };
    const bitmap = new OffscreenCanvas(size.width, size.height);
    // Paper has no slider, and a bare eye under the legend would pass for a healthy one.
    const marks = { ...this.#marks(), opacity: 0.9, selected: null, aiming: false, weight: 1.8 };
    this.#painter.paint(bitmap, { x: left + width / 2, y: top + height / 2, scale }, marks);
    Object.assign(canvas, size).getContext("2d").drawImage(bitmap, 0, 0);
  }

  get #selected() {
    return this.#isSelected ? this.#corrections?.lesions[this.#number] ?? null : null;
  }

  #setPainter(painter, notice) {
    this.#stage.painter = this.#painter = painter;
    this.#corrections = painter && new Corrections(this.row, painter.view);
    [this.#number, this.#isSelected, this.#tool] = [null, false, null];
    Object.assign(byId("no-picture"), { textContent: notice, hidden: !notice });
    this.#refresh();
  }

  #refresh() {
    this.#corrections?.refresh();
    this.#describe(this.row);
    this.#showTools(review.of(this.row), this.#selected);
    this.#stage.redraw();
  }

  #describe(row) {
    const index = this.#sequence.indexOf(row);
    const [status, message] = [cell(row, "status"), cell(row, "message")];
    byId("name").textContent = cell(row, "file");
    byId("back").href = address.to("");
    byId("status").replaceChildren(statusBadge(row));
    byId("position").textContent = `${formatted(index + 1)} of ${formatted(this.#sequence.length)}`;
    byId("previous").disabled = index === 0;
    byId("next").disabled = index === this.#sequence.length - 1;
    Object.assign(byId("message"), {
      textContent: message && capitalised(message), hidden: !message, className: `message ${status}`,
    });
    for (const kind of [...KINDS, SET_ASIDE]) byId(`count-${kind}`)?.replaceChildren(shown(row, `${kind}_count`));
    byId("measurements").replaceChildren(...measurementSections(row));
  }

  #showTools({ reviewed, grade, note }, lesion) {
    byId("tools").disabled = !this.#painter;
    byId("previous-lesion").disabled = byId("next-lesion").disabled = !this.#corrections?.lesions.length;
    byId("reviewed").checked = reviewed;
    byId("grade").value = grade ?? "";
    if (byId("note").value !== note) byId("note").value = note;
    byId("verdict").textContent = [reviewed ? "Reviewed" : "Not reviewed", grade !== null && `grade ${GRADES[grade]}`, note].filter(Boolean).join(" · ");
    [byId("undo").disabled, byId("redo").disabled] = [!review.canUndo(), !review.canRedo()];
    for (const tool of ["add", "disc", "fovea"]) byId(tool).ariaPressed = tool === this.#tool;
    const hint = this.#tool ? "Click or tap the place, or press Enter for the cross." : byId("opacity").value < 15 ? "The findings are hidden." : "";
    Object.assign(byId("hint"), { textContent: hint, hidden: !hint });
    byId("lesion").hidden = !lesion;
    if (!lesion) return;
    byId("lesion-facts").replaceChildren(...lesionCard(lesion, this.#corrections.lesions));
    byId("reject").textContent = lesion.circle ? "Remove" : lesion.reason ? "Restore" : "Reject";
    byId("kind").value = lesion.kind;
    byId("smaller").hidden = byId("larger").hidden = !lesion.circle;
  }

  #marks() {
    const layers = new Set(LAYERS.map(({ id }) => id).filter((id) => byId(`layer-${id}`).checked));
    const { lesions, landmarks } = this.#corrections;
    const opacity = this.#peeking ? 0 : byId("opacity").value / 100;
    return { layers, lesions, landmarks, opacity, selected: this.#selected, aiming: Boolean(this.#tool) };
  }

  #visibleLesions() {
    const { layers, lesions } = this.#marks();
    return lesions.filter((lesion) => layers.has(layerOf(lesion)) || lesion === this.#selected);
  }

  #select(lesion) {
    [this.#number, this.#isSelected] = [lesion?.number ?? this.#number, Boolean(lesion)];
    address.set({ lesion: lesion?.number ?? "" });
    this.#refresh();
  }

  #toggle() {
    const lesion = this.#selected;
    if (lesion?.circle) this.#select(null);
    if (lesion) this.#corrections.toggle(lesion);
  }

  #choose(tool) {
    this.#tool = this.#painter && tool !== this.#tool && !byId(tool)?.closest("[hidden]") ? tool : null;
    this.#refresh();
  }

  #click(x, y, scale) {
    const tool = this.#tool;
    if (!tool) {
      // The lesion that holds the point comes before any that is merely near.
      const lesions = this.#visibleLesions().sort((a, b) => a.area_px2 - b.area_px2);
      const within = (slack) => lesions.find((lesion) => reaches(lesion, x, y, slack));
      return this.#select(within(0.5) ?? within(PICK_SLACK / 3 / scale) ?? within(PICK_SLACK / scale));
    }
    if (!this.#painter.holds(x, y)) return null;
    this.#tool = null;
    if (tool !== "add") return this.#corrections.move(tool, x, y);
    this.#corrections.add(byId("new-kind").value, x, y);
    return this.#select(this.#corrections.lesions.at(-1));
  }

  #stepLesion(direction) {
    if (!this.#painter) return;
    const lesions = direction > 0 ? this.#visibleLesions() : this.#visibleLesions().reverse();
    const lesion = lesions.find(({ number }) => this.#number === null || (number - this.#number) * direction > 0) ?? lesions[0];
    if (!lesion) return;
    this.#select(lesion);
    this.#stage.centreOn(lesion.x, lesion.y, radiusOf(lesion));
  }

  #step(direction) {
    this.#goTo(this.#sequence[this.#sequence.indexOf(this.row) + direction]);
  }

  #goTo(row) {
    if (!row || row === this.row) return;
    // Replaced, so that the browser's Back button leads to the overview.
    address.key = cell(row, "key");
    address.set({ zoom: "", lesion: "" });
    this.show(row, this.#sequence.includes(row) ? this.#sequence : new Filter().rows(row));
  }

  #peek(peeking) {
    if (peeking === this.#peeking) return;
    this.#peeking = peeking;
    this.#stage.redraw();
  }

  #press(event) {
    const { target, shiftKey } = event;
    const key = event.key.toLowerCase();
    if (!this.row || event.altKey || ((event.ctrlKey || event.metaKey) && !["z", "y"].includes(key))) return;
    if (target === byId("note")) {
      if (["escape", "enter"].includes(key)) target.blur();
      return;
    }
    // Up and down stay with a slider or a list for someone who reached it by keyboard.
    const direction = shiftKey && { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] }[key];
    const action = direction ? () => this.#stage.pan(...direction)
      : key === "enter" && this.#tool ? () => this.#stage.clickMiddle()
        : LAYERS[key - 1] ? () => byId(`layer-${LAYERS[key - 1].id}`).click()
          : this.#actions.find(([, keys]) => keys.includes(key))?.[2];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

function cycle(select) {
  select.selectedIndex = (select.selectedIndex + 1) % select.length;
  select.dispatchEvent(new Event("change"));
}
