// The texts and tables beside a photograph.

const SUMMARY = [
  "quality", ...HEADLINE.filter((column) => !column.endsWith("_count")), "ex_fovea_distance_dd", "side",
  "crae_dd", "crve_dd", "avr", "artery_tortuosity", "vein_tortuosity",
].filter(has);
const REGIONS = MEASUREMENTS.flatMap((column) => column.match(`^${KINDS[0]}_(.+)_count$`)?.[1] ?? []);

function lesionCard(lesion, all) {
  const ofKind = all.filter((other) => layerOf(other) === layerOf(lesion));
  const name = lesion.reason ? capitalised(lesion.reason) : labelOf(`${lesion.kind}_count`);
  const title = `${name}: ${ofKind.indexOf(lesion) + 1} of ${ofKind.length}${lesion.circle ? ", added" : ""}`;
  const facts = ["area_px2", "area_um2", "confidence", "quadrant", "ring", "fovea_distance_dd"]
    .filter((column) => (lesion[column] ?? null) !== null)
    .map((column) => `${labelOf(column)} ${formatted(lesion[column])}`);
  return [element("b", {}, title), facts.join(" · ")];
}

function measurementSections(row) {
  const line = (name, columns) => element(
    "tr", { title: REPORT.meanings[columns[0]].definition }, element("th", { scope: "row" }, name),
    ...columns.map((column) => element("td", {}, shown(row, column))),
  );
  const list = (columns) => element("table", {}, ...columns.map((column) => line(labelOf(column), [column])));
  const section = (title, ...content) => element("section", {}, element("h3", {}, title), ...content);
  const lag = review.isAhead(row) ? "Counts and burden follow the review at once. The rest follow when the folder is measured again." : "";

  const sections = [section("Measurements", list(SUMMARY), element("p", { className: "muted" }, lag))];
  if (REGIONS.length) {
    const heading = (kind) => element("th", { title: REPORT.lesionNames[kind] }, kind.toUpperCase());
    sections.push(section("Lesions by quadrant and ring", element(
      "table", {},
      element("thead", {}, element("tr", {}, element("td"), ...KINDS.map(heading))),
      ...REGIONS.map((region) => line(capitalised(region), KINDS.map((kind) => `${kind}_${region}_count`))),
    )));
  }
  const topics = TOPICS.map(([topic, columns], index) => element(
    "details", { id: `topic-${index}`, open: byId(`topic-${index}`)?.open ?? false },
    element("summary", {}, topic), list(columns),
  ));
  const everything = section("All measurements", ...topics, element("p", { className: "muted" }, "DD is disc diameters."));
  return [...sections, Object.assign(everything, { className: "screen-only" })];
}

function layerSwitch({ id, name, style, off }, onchange) {
  const swatch = element("span", { className: `swatch ${style}` });
  swatch.style.setProperty("--colour", colourOf(id));
  const checkbox = element("input", { id: `layer-${id}`, type: "checkbox", checked: !off, onchange });
  return element("label", { className: "layer" }, checkbox, swatch, element("span", { className: "title" }, capitalised(name)), element("b", { id: `count-${id}` }));
}
