// The run's data, and how its values and column names are shown.

const byId = (id) => document.getElementById(id);
const REPORT = JSON.parse(byId("header-json").textContent);
const ROWS = JSON.parse(byId("rows-json").textContent);
const INDEX = Object.fromEntries(REPORT.columns.map((column, index) => [column, index]));
const MEASUREMENTS = REPORT.columns.slice(INDEX.message + 1);
const KINDS = Object.keys(REPORT.lesionNames);
const STATUSES = Object.keys(REPORT.run.photographs);

const has = (column) => column in INDEX;
const cell = (row, column) => row[INDEX[column]] ?? null;
const viewFile = (row, name) => `${REPORT.views}/${cell(row, "key")}/${name}?${cell(row, "stamp")}`;
const LAYERS = [
  ...REPORT.layers,
  ...(has("set_aside_count") ? [{ id: "set_aside", name: "set aside", colour: [170, 170, 170], off: true }] : []),
];
const colourOf = (id) => `rgb(${LAYERS.find((layer) => layer.id === id).colour})`;
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const topicOf = (task) => capitalised(task.replace("_", " and "));
/** Each topic's title and columns. */
const TOPICS = REPORT.run.tasks.map((task) => [topicOf(task), REPORT.topics[task]]).filter(([, columns]) => columns.length);

/** Strings among the children become text nodes, so a file's name is never read as markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const UNITS = {
  per_px: "per px", per_dd: "per DD", per_um: "per µm", px2: "px²", dd2: "DD²", um2: "µm²",
  px: "px", dd: "DD", um: "µm", percent: "%",
};
const UNIT_SUFFIX = new RegExp(`_(${Object.keys(UNITS).join("|")})$`);

/** "ex_area_dd2" is "Hard exudates: area (DD²)". */
function labelOf(column) {
  const unit = column.match(UNIT_SUFFIX)?.[1];
  const words = column.replace(UNIT_SUFFIX, "").split("_");
  const kind = KINDS.includes(words[0]) ? REPORT.lesionNames[words.shift()] : null;
  const quantity = words.join(" ").replace(/\b(crae|crve|avr)\b|(?<=zone )c/g, (word) => word.toUpperCase());
  const name = !kind ? quantity : quantity === "count" ? kind : `${kind}: ${quantity}`;
  return capitalised(name) + (unit ? ` (${UNITS[unit]})` : "");
}

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const FINE = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

/** A value as text. Nothing that is not zero is rounded to zero. */
function formatted(value) {
  if (typeof value !== "number") return value;
  return (Number.isInteger(value) || Math.abs(value) >= 100 ? WHOLE : FINE).format(value);
}

function saveFile(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function statusBadge(row) {
  const status = cell(row, "status");
  const title = "Whether the photograph could be measured. It says nothing about the eye's health.";
  return element("span", { className: `status ${status}`, title }, status);
}
