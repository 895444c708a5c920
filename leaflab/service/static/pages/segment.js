import { address, addressWith, go, onAddress } from "../address.js";
import { get, jobFile, post, withInputs } from "../api.js";
import { $, Problem, debounced, fill, html, latest, on, reporting, values } from "../dom.js";
import { follow, resume } from "../jobs.js";
import { sheetTitle } from "../sheets.js";
import * as show from "../widgets.js";

const METHODS_SHOWN_FIRST = ["chromaticity-threshold", "colour-watershed"];

function parameterField({ name, default: usual, choices }) {
  const input = choices?.length
    ? html(
        "select",
        { "data-parameter": name },
        show.option("", `${usual} (default)`),
        choices.map((choice) => show.option(choice)),
      )
    : html("input", { "data-parameter": name, placeholder: usual });
  return html("label", {}, show.inWords(name), input);
}

function addTrial(method) {
  const drop = html(
    "button",
    { type: "button", class: "quiet", "aria-label": `Remove ${method.name}`, onclick: () => trial.remove() },
    "Remove",
  );
  const trial = html(
    "details",
    { class: "panel", "data-method": method.name },
    html("summary", {}, method.name),
    html(
      "div",
      { class: "stack" },
      html("p", { class: "muted small" }, method.summary),
      method.parameters.map(parameterField),
      drop,
    ),
  );
  $("#trials").append(trial);
}

function chosenTrials() {
  return [...$("#trials").children].map((trial) => {
    const changed = [...trial.querySelectorAll("[data-parameter]")].filter((input) => input.value);
    return {
      method: trial.dataset.method,
      parameters: Object.fromEntries(changed.map((input) => [input.dataset.parameter, input.value])),
    };
  });
}

function drawGallery(job) {
  const { name = "", tiles = [] } = job.result;
  const stem = name.replace(/\.\w+(#|$)/, "$1");
  const tile = ({ title, picture, labels, regions, seconds, error }) =>
    html(
      "figure",
      {},
      picture &&
        html(
          "a",
          { href: jobFile(job, picture), target: "_blank" },
          html("img", { src: jobFile(job, picture), alt: title }),
        ),
      html("strong", {}, title),
      error && show.warning(error),
      labels &&
        html(
          "figcaption",
          {},
          `${show.count(regions, "region")} in ${show.number(seconds, 2)} s · `,
          html("a", { href: jobFile(job, labels), download: `${stem} ${title}.png` }, "Label image"),
        ),
    );
  const drawn = `${job.id} ${name} ${tiles.length}`;
  if ($("#gallery").dataset.drawn === drawn) return;
  $("#gallery").dataset.drawn = drawn;
  fill($("#gallery"), html("h2", {}, name), html("div", { class: "tiles large" }, tiles.map(tile)));
}

async function showComparison() {
  const { comparison } = address();
  const isShown = (job) => String(job.id) === address().comparison;
  if (!comparison) {
    delete $("#gallery").dataset.drawn;
    return fill(
      $("#gallery"),
      show.empty("Choose a picture and a few methods to see their regions side by side."),
    );
  }
  const job = await get(`jobs/${encodeURIComponent(comparison)}`);
  const onUpdate = (now) => isShown(now) && drawGallery(now);
  onUpdate(job);
  const done = await follow(job, { onUpdate });
  if (done) onUpdate(done);
}

function comparisonList({ items, total }) {
  $("#earlier").hidden = !total;
  const row = ({ id, request, result, created_at }) =>
    html(
      "div",
      {},
      html("a", { href: addressWith({ comparison: id }) }, result.name ?? request.picture.name ?? "A sheet"),
      show.aside(`${request.trials.map(({ method }) => method).join(", ")} · ${show.when(created_at)}`),
    );
  return html("div", { class: "stack" }, items.map(row));
}

const loadComparisons = (paging) => get("jobs", { kind: "segment.compare", ...paging });
const showEarlier = show.pagedList($("#comparisons"), 10, loadComparisons, comparisonList);

const { capture: sheetField, file: fileField } = $("#form").elements;

const offerSheets = latest(
  () => get("captures", { search: $("#search").value, limit: 100 }),
  ({ items }) => {
    const sheets = items.map((sheet) => show.option(sheet.id, sheetTitle(sheet)));
    fill(sheetField, sheets, show.option("", sheets.length ? "The file below" : "No sheets"));
    if (fileField.value) sheetField.value = "";
  },
);

// Choosing a sheet clears the file field, and the reverse.
on(sheetField, "change", () => sheetField.value && (fileField.value = ""));
on(fileField, "change", () => fileField.value && (sheetField.value = ""));
on(
  "#search",
  "input",
  debounced(() => ((fileField.value = ""), offerSheets())),
);
on("#form", "submit", async ({ target }) => {
  const { capture, file } = values(target);
  const trials = chosenTrials();
  if (!capture && !file) throw new Problem("Choose a sheet or a picture first.");
  if (!trials.length) throw new Problem("Add a method first.");
  const job = await post("segmentations", await withInputs({ picture: capture ?? file, trials }));
  await go({ comparison: job.id, page: null });
});

reporting(async () => {
  const [methods] = await Promise.all([get("segmentations/methods"), offerSheets()]);
  const families = [...new Set(methods.map(({ family }) => family))];
  const members = (name) => methods.filter(({ family }) => family === name);
  const group = (label) =>
    html(
      "optgroup",
      { label },
      members(label).map(({ name }) => show.option(name)),
    );
  fill($("#methods"), families.map(group));
  on("#add", "click", () => addTrial(methods.find(({ name }) => name === $("#methods").value)));
  methods.filter(({ name }, index) => index === 0 || METHODS_SHOWN_FIRST.includes(name)).forEach(addTrial);
  await Promise.all([
    onAddress(() => Promise.all([showEarlier(), showComparison().then(showEarlier)])),
    resume(),
  ]);
})();
