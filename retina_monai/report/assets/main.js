// The frame around both views, and which of them the address asks for.

function describeRun({ finished, versions, models, passed_over: passedOver }) {
  byId("run-summary").textContent = [
    `${formatted(ROWS.length)} photograph${ROWS.length === 1 ? "" : "s"}`,
    ...(passedOver ? [`${formatted(passedOver)} other file${passedOver === 1 ? "" : "s"} passed over`] : []),
    ...REPORT.notRun.map((task) => `${topicOf(task)}: not run`),
    finished.slice(0, 16).replace("T", " "),
    `retina-monai ${versions["retina-monai"]}`,
  ].join(" · ");

  const tasks = Object.entries(models);
  byId("weights").append("Weights: ", ...tasks.map(([task, model], index) => element(
    "span", { title: `SHA-256 ${model.sha256}, run with ${model.runtime}` },
    `${index ? " · " : ""}${task}, ${model.name} ${model.sha256.slice(0, 10)}${model.demo ? " (demo)" : ""}`,
  )));

  const demos = tasks.filter(([, model]) => model.demo).map(([task]) => task);
  byId("demo").hidden = !demos.length;
  byId("demo").textContent = `Demo weights (${demos.join(", ")}): they were trained only on the built-in `
    + "demo set, and what they find says nothing about a real eye.";
}

const overview = new Overview();
const viewer = new Viewer();

function route() {
  address.read();
  const row = ROWS.find((candidate) => cell(candidate, "key") === address.key);
  if (row) {
    overview.hide();
    viewer.show(row, new Filter().rows(row));
  } else {
    const last = viewer.row;
    viewer.hide();
    overview.show(last);
  }
}

describeRun(REPORT.run);
byId("save-review").onclick = () => review.download();
byId("load-review").onclick = () => byId("review-file").click();
byId("review-file").onchange = async ({ target }) => {
  if (target.files.length) byId("saved").textContent = review.merge(await target.files[0].text());
  target.value = "";
};
review.addEventListener("change", () => Object.assign(byId("saved"), { textContent: review.state, title: review.state }));
addEventListener("hashchange", route);
addEventListener("beforeprint", () => (viewer.row ? viewer : overview).preparePrint());
review.load().finally(route);
