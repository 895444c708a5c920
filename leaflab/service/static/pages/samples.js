// The Samples and Summary views of the Results page.

import { address, addressList, addressWith, go, keepInAddress } from "../address.js";
import { everything, get, put, remove, upload } from "../api.js";
import { checkbox } from "../dialogs.js";
import { $, Problem, fill, html, latest, on, onFiles } from "../dom.js";
import { plotFigure } from "../plots.js";
import { renameAndRemove, showRemoved } from "../resources.js";
import * as show from "../widgets.js";

const TABLES = "sample-tables";
const FIGURES = [
  ["Total area mm²", "area_mm2", 1],
  ["Mean area mm²", "mean_area_mm2", 1],
  ["SLA mm²/mg", "sla_mm2_mg", 2],
  ["LMA g/m²", "lma_g_m2", 1],
  ["LDMC mg/g", "ldmc_mg_g", 0],
  ["Lesions %", "mean_lesion_percent", 1],
];
const MAX_MEANS_SHOWN = 200;

keepInAddress($("#sample-form"));
const summaryForm = keepInAddress($("#summary-form"));
const refresh = () => go({});
let table = null;

/** The current choices as a request. It gives the table's id, because another tab may change the default. */
export const sampleChoices = () => ({
  ...address("search", "sample", "petiole", "replicate"),
  exclude: addressList("exclude"),
  by: addressList("by"),
  table: table?.id ?? "none",
});

/** Checkboxes whose values are a list in the address. */
function listInAddress(container, name, choices) {
  const chosen = addressList(name);
  const toggle = (value) =>
    go({ [name]: chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value] });
  const box = (value) =>
    checkbox(show.inWords(value), {
      value,
      checked: chosen.includes(value),
      onchange: () => toggle(value),
    });
  const focused = container.contains(document.activeElement) && document.activeElement.value;
  fill(container, [...new Set([...choices, ...chosen])].map(box));
  [...container.querySelectorAll("input")].find(({ value }) => value === focused)?.focus();
}

async function showTables() {
  const tables = await everything(TABLES);
  table = tables.find(({ automatic }) => automatic);
  const options = tables.map(({ id, name, created_at }) =>
    show.option(id, `${name} (${show.when(created_at)})`),
  );
  fill($("#sample-table"), show.option("", "None"), options).value = table?.id ?? "";
  fill(
    $("#table-actions"),
    table && [
      show.downloadLink("QR labels", `/api/${TABLES}/${table.id}/labels`),
      renameAndRemove(TABLES, table, refresh),
    ],
  );
  await showRemoved($("#removed"), [TABLES], refresh);
}

function showChoices({ groupings, flags, notes, total }, view) {
  listInAddress($("#by"), "by", groupings);
  listInAddress($("#exclude"), "exclude", Object.keys(flags));
  $("#exclude-field").hidden = !$("#exclude").children.length;
  $("#sample-count").textContent = show.count(total, "sample");
  if (view === "samples") fill($("#sample-notes"), notes.map(show.longWarning));
}

function sampleTable(list) {
  const { items, user_columns: theirs, flags } = list;
  showChoices(list, "samples");
  if (!items.length) return show.empty("No samples match.");
  const leavesOf = ({ sample }) => {
    const chosen = list.named_after_files.includes(sample)
      ? { sample: null, search: sample }
      : { sample, search: null };
    return html("a", { href: addressWith({ view: null, page: null, ...chosen }) }, sample);
  };
  const figure = ([heading, name, digits]) => [heading, (row) => show.number(row[name], digits), "number"];
  const columns = [
    ["Sample", leavesOf, "nowrap"],
    ["Sheets", (row) => row.images, "number"],
    ["Leaves", (row) => row.leaves, "number"],
    ...FIGURES.filter(([, name]) => name in items[0]).map(figure),
    ["Flags", (row) => show.flagList(show.flagsOf(row), flags), "flags"],
    ...theirs.map((name) => [name, (row) => row[name]]),
  ];
  return show.table(columns, items);
}

const loadSamples = (paging) => get("samples", { ...sampleChoices(), ...paging });
const showSamples = show.pagedList($("#samples"), 25, loadSamples, sampleTable);

async function loadSummary() {
  showChoices(await loadSamples({ limit: 1 }), "summary");
  try {
    return await get("samples/summary", { ...sampleChoices(), traits: address().plot });
  } catch (problem) {
    if (problem instanceof Problem && problem.status === 422) return { problem };
    throw problem;
  }
}

const showSummary = latest(loadSummary, ({ problem, means, methods, notes, traits, plots }) => {
  fill($("#sample-notes"), problem ? show.warning(problem.message) : notes.map(show.longWarning));
  $("#summary-exports").hidden = Boolean(problem);
  if (problem) return fill($("#summary"));
  const others = Object.entries(traits).map(([name, title]) => show.option(name, title));
  fill($("#summary-form").elements.plot, show.option("", "The main traits"), others);
  summaryForm.restoreSelects();
  const rows = means.filter(({ trait }) => trait in plots).slice(0, MAX_MEANS_SHOWN);
  const groups = Object.keys(means[0] ?? {}).slice(0, addressList("by").length);
  const rounded = (value) =>
    value == null ? "–" : Number(value.toPrecision(4)).toLocaleString("en", { maximumFractionDigits: 6 });
  const columns = [
    ["Trait", ({ trait }) => traits[trait]],
    ...groups.map((name) => [name, (row) => row[name]]),
    ["n", ({ n }) => n, "number"],
    ["Mean", ({ mean }) => rounded(mean), "number"],
    [
      "95 % interval",
      (row) => (row.ci95_low == null ? "–" : `${rounded(row.ci95_low)} to ${rounded(row.ci95_high)}`),
      "number",
    ],
  ];
  return fill(
    $("#summary"),
    html(
      "div",
      { class: "halves wide" },
      Object.entries(plots).map(([name, text]) => plotFigure(name, text)),
    ),
    show.table(columns, rows),
    show.aside("The exports have every trait and group."),
    html("h2", {}, "Methods"),
    html("p", {}, methods),
  );
});

export async function showSampleViews(view) {
  await showTables();
  await (view === "samples" ? showSamples() : showSummary());
}

// Another table has other columns to group by.
const withNewTable = () => go({ by: null, page: null });

on("#sample-table", "change", async ({ target }) => {
  await (target.value
    ? put(`${TABLES}/${target.value}/automatic`)
    : remove(`${TABLES}/${table.id}/automatic`));
  await withNewTable();
});
onFiles("#import-table", ([file]) => upload(TABLES, { file }).then(withNewTable));
