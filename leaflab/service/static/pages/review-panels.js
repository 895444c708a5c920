// The panels beside the sheet: the selected leaf with its species, and the provenance.

import { everything, get, put } from "../api.js";
import { checkbox } from "../dialogs.js";
import { $, fill, html, notify, reporting, values } from "../dom.js";
import { follow } from "../jobs.js";
import { spectrumPlot } from "../plots.js";
import * as show from "../widgets.js";

const MAX_CANDIDATES = 3;
let addsToLibrary = true;
let draft = { leaf: null, name: "" };

function leafFacts({ confirmed }, { key, row }) {
  const area =
    row.area_mm2 == null ? `${show.number(row.area_px, 0)} px, no scale` : `${show.number(row.area_mm2)} mm²`;
  const species =
    key in confirmed ? [html("em", {}, confirmed[key]), " ", show.tag("confirmed")] : row.species || "–";
  return show.facts([
    ["Area", area],
    row.length_mm != null && [
      "Length × width",
      `${show.number(row.length_mm)} × ${show.number(row.width_mm)} mm`,
    ],
    ["Colour L, a, b", show.labColour(row)],
    row.de00_p90 != null && ["Colour error", `${show.errorBound(row)} (${row.de00_basis})`],
    row.lesion_percent != null && ["Lesions", `${show.number(row.lesion_percent)} % of the blade`],
    ["Species", species],
  ]);
}

/** A partly typed name is kept when the sheet is reloaded. */
function speciesForm(leaf, confirm) {
  const input = html("input", {
    name: "species",
    value: draft.leaf === leaf.key ? draft.name : "",
    list: "known-species",
    autocomplete: "off",
    required: true,
    maxlength: 255,
    "aria-label": "Species name",
    placeholder: "Species name",
    oninput: ({ target }) => (draft = { leaf: leaf.key, name: target.value }),
  });
  if (draft.leaf === leaf.key && document.activeElement?.name === "species") {
    queueMicrotask(() => {
      input.focus();
      input.setSelectionRange(draft.name.length, draft.name.length);
    });
  }
  const onsubmit = ({ target }) => confirm(values(target).species ?? "");
  return html(
    "form",
    { class: "row fields", onsubmit },
    html("label", {}, input),
    html("button", { class: "primary" }, "Confirm"),
  );
}

export function leafPanel(sheet, leaf, { reload, edit }) {
  const { capture, measurement, confirmed, meanings, models } = sheet;
  const inUse = models.library.find(({ automatic }) => automatic);
  const confirm = async (typed) => {
    const request = { species: typed, library: typed && addsToLibrary ? (inUse?.id ?? "auto") : null };
    const { species, library, job } = await put(`captures/${capture.id}/leaves/${leaf.key}/species`, request);
    draft = { leaf: null, name: "" };
    await reload();
    if (document.activeElement === document.body) $("#leaves [aria-pressed=true]")?.focus();
    const announce = async () => {
      if (!job || (await follow(job)))
        notify(`Added to ${(await get(`libraries/${library}`)).name} as ${species}.`);
    };
    if (library) reporting(announce)();
  };
  const example = (id) =>
    html("img", { src: `/api/libraries/${measurement.library}/leaves/${id}/picture`, alt: "Reference leaf" });
  const candidate = ({ species, probability, examples }) =>
    html(
      "div",
      { class: "panel row spread" },
      html(
        "div",
        {},
        html("em", {}, species),
        html("span", { class: "muted" }, ` ${show.number(100 * probability, 0)} %`),
        html("div", { class: "row examples" }, examples.map(example)),
      ),
      show.button("Confirm", () => confirm(species), { about: species }),
    );
  const resetEnds = () =>
    ["base", "apex"].forEach((action) => leaf[action] && edit({ action, leaf: leaf.number, point: null }));
  return [
    leafFacts(sheet, leaf),
    show.flagsOf(leaf.row).map((flag) => show.warning(meanings[flag])),
    leaf.spectrum && spectrumPlot(leaf.spectrum),
    leaf.candidates.slice(0, MAX_CANDIDATES).map(candidate),
    speciesForm(leaf, confirm),
    checkbox(`Add confirmed leaves to ${inUse?.name ?? "a new library"}`, {
      checked: addsToLibrary,
      onchange: ({ target }) => (addsToLibrary = target.checked),
    }),
    html(
      "div",
      { class: "row" },
      show.button("Remove leaf", () => edit({ action: "remove", leaf: leaf.number })),
      leaf.key in confirmed && show.button("Withdraw confirmation", () => confirm(null)),
      (leaf.base || leaf.apex) && show.button("Reset base and apex", resetEnds),
    ),
    html(
      "details",
      {},
      html("summary", {}, "All traits"),
      show.facts(Object.entries(leaf.row).map(([name, value]) => [name, value ?? "–"])),
    ),
  ];
}

/** Suggest the existing names, so that one species is not spelt in two ways. */
export async function suggestSpecies(list, { measurement }) {
  const candidates = (measurement?.leaves ?? []).flatMap((leaf) =>
    leaf.candidates.map(({ species }) => species),
  );
  const names = [...new Set([...(await everything("species")), ...candidates])].filter(
    (name) => name !== "unknown",
  );
  fill(
    list,
    names.map((name) => show.option(name)),
  );
}

export async function provenance({ capture, original, measurement }) {
  const [history, calibration, library, taught] = await Promise.all([
    get(`captures/${capture.id}/measurements`),
    measurement?.calibration && get(`calibrations/${measurement.calibration}`),
    measurement?.library && get(`libraries/${measurement.library}`),
    measurement?.taught && get(`lesion-models/${measurement.taught}`),
  ]);
  const link = (href, text) => html("a", { href }, text);
  const settings = Object.entries(original.settings).map(([name, value]) => `${name} ${value}`);
  const columns = [
    ["Measured", ({ id, created_at }) => link(`/api/measurements/${id}`, show.when(created_at))],
    ["Leaves", ({ leaves }) => leaves, "number"],
    ["Outlines", ({ corrected }) => (corrected ? "corrected" : "automatic")],
  ];
  return [
    show.facts([
      ["Original", link(`/api/captures/${capture.id}/original`, original.name)],
      [original.captured_at ? "Captured" : "Stored", show.when(capture.captured_at)],
      ["Device", capture.device ?? "Unknown"],
      settings.length > 0 && ["Settings", settings.join(", ")],
      [
        "Calibration",
        calibration ? link(`/calibrate?calibration=${calibration.id}`, calibration.name) : "None",
      ],
      ["Library", library ? `${library.name}, version ${measurement.library_version}` : "None"],
      taught && ["Lesion model", taught.name],
      measurement && ["Software", measurement.software],
      measurement && ["Mask", link(`/api/measurements/${measurement.id}/mask`, "16-bit PNG")],
      measurement?.tissue && ["Lesions", link(`/api/measurements/${measurement.id}/tissue`, "Label image")],
    ]),
    show.table(columns, history.items),
  ];
}
