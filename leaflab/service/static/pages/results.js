import { address, addressWith, go, keepInAddress, onAddress } from "../address.js";
import { everything, get, jobFile, post } from "../api.js";
import { ask, checkbox, field } from "../dialogs.js";
import { $, debounced, fill, html, latest, notify, on, reporting } from "../dom.js";
import { follow, resume } from "../jobs.js";
import { plotFigure } from "../plots.js";
import { renameSpecies } from "../species.js";
import * as show from "../widgets.js";
import { sampleChoices, showSampleViews } from "./samples.js";

const LICENCES = {
  "CC0-1.0": "CC0: no conditions",
  "CC-BY-4.0": "CC BY 4.0: users must give credit",
  "CC-BY-NC-4.0": "CC BY-NC 4.0: credit, and no commercial use",
};

const filterForm = keepInAddress($("#filter"));
const plotForm = keepInAddress($("#plot-form"));
const view = () => (["samples", "summary"].includes(address().view) ? address().view : "leaves");
const filter = () => address("search", "sample", "species", "status");
const sorted = () => ({ ...filter(), ...address("sort", "descending") });

function sortable(text, sort) {
  const { sort: current = "newest", descending } = address();
  const resort = async () => {
    await go({ sort, descending: current === sort && !descending ? "true" : null, page: null });
    $(`#table [name=${sort}]`)?.focus();
  };
  const arrow = current === sort && sort !== "newest" && (descending ? " ↓" : " ↑");
  return html("button", { class: "quiet", name: sort, onclick: resort }, text, arrow);
}

function leafTable({ items, total }) {
  $("#count").textContent = show.count(total, "leaf", "leaves");
  $("#exports").hidden = !total;
  if (!total) return show.empty("No leaves match.");
  const link = ({ capture, key, name }) =>
    html("a", { href: `/review?capture=${capture}&leaf=${key}` }, show.fileName(name));
  const size = (text, name) => [sortable(text, name), ({ row }) => show.number(row[name]), "number"];
  const flags = ({ row, checked }) => [checked && show.tag("✓ checked"), show.flagList(show.flagsOf(row))];
  const columns = [
    [sortable("File", "name"), link, "file"],
    [sortable("Sample", "sample"), (leaf) => leaf.sample, "nowrap"],
    ["Leaf", (leaf) => leaf.number, "number"],
    [
      sortable("Species", "species"),
      (leaf) => [html("em", {}, leaf.species), " ", leaf.confirmed && show.tag("confirmed")],
      "name",
    ],
    size("Area mm²", "area_mm2"),
    size("Length mm", "length_mm"),
    size("Width mm", "width_mm"),
    ["Colour L, a, b", ({ row }) => show.labColour(row), "nowrap"],
    [sortable("Date", "newest"), (leaf) => show.when(leaf.captured_at), "nowrap"],
    ["Flags", flags, "flags"],
  ];
  return show.table(columns, items);
}

const showLeaves = show.pagedList(
  $("#table"),
  25,
  (paging) => get("leaves", { ...sorted(), ...paging }),
  leafTable,
);

let plotted = null;

const drawPlots = latest(
  (query) => get("leaves/summary", query),
  ({ groups, groups_left_out: leftOut, traits, plots }) => {
    $("#plots").hidden = !groups.length;
    const others = traits.filter((name) => name !== "area_mm2").sort();
    fill(
      $("#plot-form").elements.trait,
      show.option("", "area_mm2"),
      others.map((name) => show.option(name)),
    );
    plotForm.restoreSelects();
    fill(
      $("#traits"),
      plots.trait ? plotFigure(address().trait ?? "area_mm2", plots.trait) : show.empty("No values."),
    );
    fill(
      $("#spectra"),
      plots.spectra ? plotFigure("spectra", plots.spectra) : show.empty("Spectra need a calibration."),
    );
    $("#plot-note").textContent = leftOut
      ? `The ${groups.length} largest groups. Search to see the other ${leftOut}.`
      : "";
  },
);

/** Paging and sorting do not redraw the plots. */
function showPlots() {
  const query = { ...filter(), trait: address().trait, by: address().group };
  if (plotted === (plotted = JSON.stringify(query))) return null;
  return drawPlots(query);
}

async function offerSpecies() {
  const names = await everything("species");
  fill(
    $("#filter").elements.species,
    show.option("", "All species"),
    names.map((name) => show.option(name)),
  );
  filterForm.restoreSelects();
}

const offerSamples = latest(
  () => get("samples/ids", { search: $("#filter").elements.sample.value, limit: 100 }),
  ({ items }) =>
    fill(
      $("#sample-ids"),
      items.map((id) => show.option(id)),
    ),
);

function refresh() {
  const isOfLeaves = view() === "leaves";
  for (const link of $("#views").children) {
    link.href = addressWith({ view: link.dataset.view, page: null });
    link.ariaCurrent = (link.dataset.view || "leaves") === view() ? "page" : null;
  }
  for (const element of document.querySelectorAll("[data-views]"))
    element.hidden = !element.dataset.views.split(" ").includes(view());
  $("#filter").elements.search.placeholder = isOfLeaves
    ? "Species, sample ID, note or file name"
    : "Part of a sample ID";
  $("#rename").hidden = !address().species || address().species === "unknown";
  fill($("#export-notes"));
  return isOfLeaves ? Promise.all([showLeaves(), showPlots()]) : showSampleViews(view());
}

async function download(job) {
  const done = await follow(job);
  if (!done) return;
  const { file, notes, leaves } = done.result;
  if (leaves !== 0) html("a", { href: jobFile(done, file), download: file }).click();
  if (leaves == null) return; // the notes on samples are on the page already
  if (leaves > 0) notify(`Exported ${show.count(leaves, "leaf", "leaves")}.`);
  fill($("#export-notes"), notes.map(show.warning));
}

function askAboutPublishing() {
  const licences = Object.entries(LICENCES).map(([value, text]) => show.option(value, text));
  return ask({
    title: "Export a Darwin Core Archive",
    content: [
      html(
        "label",
        {},
        "Licence",
        html("select", { name: "licence", required: true }, show.option("", "Choose one"), licences),
      ),
      show.aside("GBIF indexes an archive only if it has one of these."),
      field("Title of the dataset", { name: "title" }),
      field("Organisation", { name: "organisation" }),
      checkbox(
        "The pictures were taken when and where the leaves were collected: include their time and GPS position",
        {
          name: "photo_time_and_place",
        },
      ),
      show.aside("Otherwise the date and place come only from the sample table."),
    ],
    action: "Export",
  });
}

for (const button of document.querySelectorAll("[data-format]")) {
  on(button, "click", async () => {
    await filterForm.commit(); // what was just typed is shown before it is exported
    const { format } = button.dataset;
    const publishing = format === "darwin-core" ? await askAboutPublishing() : {};
    const chosen = view() === "leaves" ? sorted() : sampleChoices();
    if (publishing) await download(await post("exports", { ...chosen, ...publishing, format }));
  });
}
on("#views", "click", (event) => {
  if (!event.target.href || event.ctrlKey || event.metaKey) return null;
  event.preventDefault();
  return go({ view: event.target.dataset.view, page: null });
});
on("#rename", "click", () =>
  renameSpecies(address().species, null, async (species) => {
    plotted = null;
    await go({ species, page: null });
    await offerSpecies();
  }),
);
on($("#filter").elements.sample, "input", debounced(offerSamples));

reporting(() =>
  Promise.all([onAddress(refresh), offerSpecies(), offerSamples(), resume({ "exports.export": download })]),
)();
