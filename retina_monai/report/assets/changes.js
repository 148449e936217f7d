// Two aligned photographs under one camera. Positions are in the later photograph's pixels.

const byId = (id) => document.getElementById(id);
const { views, lesionNames, pairs } = JSON.parse(byId("content").textContent);
const COLOURS = { new: "#ff4fd8", resolved: "#3dff8c", not_seen: "#ffd54a", persistent: "#c9d1d9" };
const SIDES = ["earlier", "later"];
const FLICKER_MS = 450;

let pair = null;
let camera = null; // the left, top, width and height in view
let current = -1;
let flickering = 0;

const inWords = (change) => change.replace("_", " ");
const shownChanges = () => pair.changes.filter(({ change }) => byId(`show-${change}`).checked);
const radiusOf = (row) => Math.sqrt(Math.max(row.earlier_area_px2, row.later_area_px2) / Math.PI) + (pair.crop[2] - pair.crop[0]) / 150;

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function look(box) {
  camera = box;
  for (const side of SIDES) byId(side).firstChild.setAttribute("viewBox", box.join(" "));
}

function fit() {
  const [left, top, right, bottom] = pair.crop ?? [0, 0, 1, 1];
  look([left, top, right - left, bottom - top]);
}

function drawChanges() {
  for (const side of SIDES) {
    byId(side).querySelector("g").replaceChildren(...shownChanges().map((row, index) => setAttributes(
      document.createElementNS("http://www.w3.org/2000/svg", "circle"),
      { cx: row.x + 0.5, cy: row.y + 0.5, r: radiusOf(row), stroke: COLOURS[row.change], "stroke-width": index === current ? 3 : 1.3 },
    )));
  }
}

function show(index) {
  [pair, current] = [pairs[index], -1];
  byId("pair").value = index;
  history.replaceState(null, "", `#${index}`);
  const fitted = pair.crop && `Overlap ${Math.round(100 * pair.overlap)}%, residual error ${pair.residual_px.toFixed(1)} px.`;
  Object.assign(byId("facts"), {
    textContent: [fitted || "Not compared:", pair.message].join(" "),
    className: `message ${pair.crop ? pair.status : "failed"}`,
  });
  for (const change of Object.keys(COLOURS)) {
    const count = pair.changes.filter((row) => row.change === change).length;
    byId(`count-${change}`).textContent = count || (pair.status === "ok" ? 0 : "n/a");
  }
  byId("pictures").hidden = !pair.crop;
  byId("change").textContent = "";
  fit();
  for (const side of pair.crop ? SIDES : []) {
    const [x, y, width, height] = camera;
    setAttributes(byId(side).querySelector("image"), { x, y, width, height, href: `${views}/${pair.key}/${side}.jpg` });
    byId(side).lastChild.textContent = [side === "later" ? "Later" : "Earlier", pair[`${side}_date`], pair[side]].filter(Boolean).join(" · ");
  }
  drawChanges();
}

function step(direction) {
  const rows = shownChanges();
  if (!rows.length) return;
  current = current < 0 && direction < 0 ? rows.length - 1 : (current + direction + rows.length) % rows.length;
  const row = rows[current];
  const half = Math.max(3 * radiusOf(row), (pair.crop[2] - pair.crop[0]) / 14);
  look([row.x - half, row.y - half, 2 * half, 2 * half]);
  byId("change").textContent = `${current + 1} of ${rows.length}: ${inWords(row.change)}, among the ${lesionNames[row.kind]}`;
  drawChanges();
}

function flicker() {
  clearInterval(flickering);
  flickering = flickering ? 0 : setInterval(() => byId("pictures").classList.toggle("flipped"), FLICKER_MS);
  byId("pictures").classList.toggle("flickering", flickering > 0);
  byId("flicker").ariaPressed = flickering > 0;
}

for (const svg of document.querySelectorAll("svg")) {
  const at = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
  const zoom = (event, factor) => {
    const [{ x, y }, [left, top, width, height]] = [at(event), camera];
    if (width * factor > pair.crop[2] - pair.crop[0]) fit();
    else if (width * factor > 20) look([x + (left - x) * factor, y + (top - y) * factor, width * factor, height * factor]);
  };
  let grip = null;
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(event, Math.exp(event.deltaY * (event.deltaMode ? 0.06 : 0.002)));
  }, { passive: false });
  svg.ondblclick = (event) => zoom(event, 0.4);
  svg.onpointerdown = (event) => {
    svg.setPointerCapture(event.pointerId);
    grip = at(event);
  };
  svg.onpointerup = svg.onpointercancel = () => { grip = null; };
  svg.onpointermove = (event) => grip && look([camera[0] + grip.x - at(event).x, camera[1] + grip.y - at(event).y, ...camera.slice(2)]);
}

for (const [change, colour] of Object.entries(COLOURS)) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const onchange = () => {
    current = -1;
    drawChanges();
  };
  const [label, swatch] = [make("label", { className: "layer" }), make("span", { className: "swatch ring" })];
  swatch.style.setProperty("--colour", colour);
  label.append(make("input", { type: "checkbox", id: `show-${change}`, checked: change !== "persistent", onchange }), swatch, inWords(change), make("b", { id: `count-${change}` }));
  byId("layers").append(label);
}

byId("pair").append(...pairs.map((each, index) => new Option(
  [each.participant, each.eye, `${each.earlier_date ?? each.earlier} → ${each.later_date ?? each.later}`, each.status].filter(Boolean).join(" · "), index,
)));
const turn = (by) => pairs[pairs.indexOf(pair) + by] && show(pairs.indexOf(pair) + by);
const KEYS = { f: flicker, n: () => step(1), p: () => step(-1), 0: fit, ArrowRight: () => turn(1), ArrowLeft: () => turn(-1) };
for (const [id, key] of Object.entries({ flicker: "f", next: "n", previous: "p", fit: 0 })) byId(id).onclick = KEYS[key];
byId("pair").onchange = ({ target }) => show(Number(target.value));
addEventListener("keydown", (event) => {
  if (!(event.key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
show(Math.min(Number(location.hash.slice(1)) || 0, pairs.length - 1));
