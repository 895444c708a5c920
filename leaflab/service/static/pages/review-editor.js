// One sheet on the Review page: its picture, its selected leaf, and the corrections that are under way.

import { get, post, put } from "../api.js";
import { ask, askForName } from "../dialogs.js";
import { $, fill, html, latest, notify, on, reporting, values } from "../dom.js";
import { follow } from "../jobs.js";
import { finishBeforeLeaving } from "../leaving.js";
import * as options from "../options.js";
import { flagMeanings, flagSentences, outlinedSheet, sheetTitle } from "../sheets.js";
import * as show from "../widgets.js";
import { leafPanel, provenance, suggestSpecies } from "./review-panels.js";
import { Tools } from "./review-tools.js";
import { teach } from "./teaching.js";

/** Fires `change` whenever the sheet has been reloaded. */
export const changes = new EventTarget();

const [labelling, remeasure] = [$("#annotation"), $("#remeasure")];
const tools = new Tools({ sheet: () => sheet, selected, select, edit });
const pendingEdits = new Map();
let cards = null;
let captureId = null;
let sheet = null;
let selectedKey = null;
let sending = Promise.resolve();

export const capture = () => sheet.capture;
/** False while the next sheet is loading, so that no key acts on a sheet that the user has not seen. */
export const isShown = () => Boolean(sheet) && !$("#sheet").hidden && !$("#sheet").inert;
const leaves = () => sheet?.measurement?.leaves ?? [];

function selected() {
  return leaves().find((leaf) => leaf.key === selectedKey);
}

export async function open(id, leaf) {
  if (id === captureId) return;
  [captureId, selectedKey] = [id, leaf];
  $("#sheet").inert = true; // until the new sheet is shown, so that the old one is not edited
  await reload().catch((problem) => {
    if (id === captureId) captureId = null;
    throw problem;
  });
  const { items } = await get("jobs", { active: true, need: "lane:review", limit: 500 });
  for (const job of items.filter(({ request }) => request.capture === id)) reporting(track)(id, () => job);
}

async function fetchSheet() {
  const [loaded, models] = await Promise.all([
    get(`captures/${encodeURIComponent(captureId)}`),
    options.loadModels(),
    (cards ??= options.offerCards()),
  ]);
  const { measurement } = loaded;
  const [origins, outlined, meanings] = await Promise.all([
    provenance(loaded),
    measurement ? outlinedSheet(measurement) : [],
    measurement ? flagMeanings(measurement) : {},
  ]);
  return { ...loaded, models, origins, outlined, meanings };
}

export const reload = latest(fetchSheet, (loaded) => {
  const before = sheet;
  sheet = loaded;
  const { capture, measurement, problem, outlined, origins } = sheet;
  const isAnother = before?.capture.id !== capture.id;
  $("#sheet").inert = false;
  $("#title").textContent = sheetTitle(capture);
  $("#checked").checked = capture.checked;
  $("#checked").disabled = $("#check-next").disabled = !measurement || capture.withdrawn;
  $("#removed-note").hidden = !($("#remove-sheet").hidden = capture.withdrawn);
  $("#problem").hidden = !problem;
  $("#problem").textContent = `The last attempt to measure this sheet failed. ${problem}`;
  $("#outlines-kept").hidden = !measurement?.corrected;
  $("#measure-lesions").hidden = !measurement || Boolean(measurement.tissue);
  $("#show-lesions").parentElement.hidden = !measurement?.tissue;
  fill($("#provenance"), origins);
  for (const name of ["sample", "notes"]) {
    const field = labelling.elements[name];
    if (isAnother || field.value === before.capture[name]) field.value = capture[name];
  }
  const settings = ({ measurement, models }) =>
    JSON.stringify([
      measurement?.id,
      Object.values(models)
        .flat()
        .map(({ name }) => name),
    ]);
  if (isAnother || settings(before) !== settings(sheet)) showSettings();
  tools.show(outlined, isAnother);
  showActivity();
  select(selected());
  changes.dispatchEvent(new Event("change"));
  return suggestSpecies($("#known-species"), sheet);
});

function showSettings() {
  const { measurement, models } = sheet;
  const own = (kind) =>
    models[kind].find(({ id }) => id === measurement[kind])?.name ??
    (measurement[kind] ? "a removed one" : options.noModel(kind).toLowerCase());
  options.offerModels(remeasure, models, (kind) =>
    show.option("keep", measurement ? `Unchanged: ${own(kind)}` : "The one in use"),
  );
  options.showScale(remeasure, measurement?.options);
  options.showOtherOptions(remeasure, measurement?.options ?? {});
}

function showActivity() {
  const isBusy = [...pendingEdits.values()].includes(captureId);
  $("#viewer").ariaBusy = isBusy;
  $("#undo").disabled = !isBusy && !sheet.measurement?.undo;
  $("#redo").disabled = !sheet.measurement?.redo;
}

function select(leaf) {
  selectedKey = leaf?.key;
  tools.highlight(leaf);
  const hadFocus = $("#leaves").contains(document.activeElement) && document.activeElement.ariaLabel;
  const button = (other) =>
    show.button([other.number, other.key in sheet.confirmed && " ✓"], () => tools.pick(other), {
      "aria-label": `Leaf ${other.number}`,
      "aria-pressed": String(other === leaf),
      class: show.flagsOf(other.row).some((flag) => !sheet.measurement.flags.includes(flag)) && "flagged",
    });
  fill($("#leaves"), leaves().map(button));
  if (hadFocus) $(`#leaves [aria-label="${hadFocus}"]`)?.focus();
  fill($("#leaf"), leaf ? leafPanel(sheet, leaf, { reload, edit }) : overview());
}

function overview() {
  const { measurement, meanings } = sheet;
  if (!measurement) return show.aside("This sheet has not been measured.");
  const setAside = measurement.set_aside.length;
  return [
    flagSentences(measurement, meanings).map(show.warning),
    show.aside(
      leaves().length
        ? "No leaf is selected. "
        : "Use Paint to draw a leaf, or Take back to measure a set-aside object. ",
      setAside > 0 && `${show.count(setAside, "object")} set aside, with a dashed outline.`,
    ),
  ];
}

/**
 * Start a job on a sheet, after the requests before it have been sent, and show the sheet once it is done.
 * The station makes the changes in that order, even if this page is left meanwhile.
 */
async function track(id, start) {
  const started = finishBeforeLeaving(sending.then(start));
  sending = started.catch(() => {});
  const finished = started.then(follow).finally(() => id === captureId && reload());
  pendingEdits.set(finished, id);
  showActivity();
  try {
    return await finished;
  } finally {
    pendingEdits.delete(finished);
    showActivity();
  }
}

/** `sketch` is a temporary element that shows the correction until it has been applied. */
function edit(change, sketch = null) {
  const [id, measurement] = [captureId, sheet.measurement?.id];
  const start = () => post(`captures/${id}/edits`, { measurement, edit: change });
  if (measurement) reporting(track)(id, start).finally(() => sketch?.remove());
}

const measureAgain = (request) => {
  const id = captureId;
  return track(id, () => post("measurements", { captures: [id], ...options.KEEP_MODELS, ...request }));
};

/** Send only the changed fields, so that a stale page does not undo someone else's changes. */
async function saveLabelling() {
  const { id, ...seen } = sheet.capture;
  const typed = ["sample", "notes"].map((name) => [name, labelling.elements[name].value]);
  const changed = Object.fromEntries(typed.filter(([name, value]) => value !== seen[name]));
  if (!Object.keys(changed).length) return;
  try {
    const saved = await finishBeforeLeaving(
      put(`captures/${id}/annotation`, { ...changed, notes_seen: seen.notes }),
    );
    if (sheet.capture.id !== id) return;
    for (const name of Object.keys(changed)) labelling.elements[name].value = saved[name];
  } finally {
    await reload();
  }
}

/** Save the sample ID and notes before leaving the sheet. */
export async function leave() {
  if (sheet && !$("#sheet").hidden) await saveLabelling();
}

export async function setChecked(isChecked) {
  await Promise.all([...pendingEdits].filter(([, id]) => id === captureId).map(([finished]) => finished));
  const measurement = isChecked ? sheet.measurement.id : null;
  try {
    sheet.capture = {
      ...sheet.capture,
      checked: (await put(`captures/${sheet.capture.id}/check`, { measurement })).checked,
    };
  } catch (problem) {
    await reload();
    throw problem;
  }
  $("#checked").checked = sheet.capture.checked;
  changes.dispatchEvent(new Event("change"));
}

async function teachAndOffer() {
  await Promise.allSettled(pendingEdits.keys());
  const taught = await teach();
  if (!taught) return;
  const content = [
    taught.summary.map((line) => html("p", {}, line)),
    show.aside("On the Library page you can use it for new sheets, or for sheets already measured."),
  ];
  const isWanted = await ask({
    title: "The lesion model is ready",
    content,
    action: "Measure this sheet with it",
  });
  await (isWanted ? measureAgain({ taught: taught.taught }) : reload());
}

on("#to-list", "click", async (event) => {
  if (event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  await leave();
  location.href = $("#to-list").href;
});
on("#undo", "click", () => edit({ action: "undo" }));
on("#redo", "click", () => edit({ action: "redo" }));
on("#find-again", "click", () => edit({ action: "find_again" }));
on("#checked", "change", ({ target }) => setChecked(target.checked));
on("#teach", "click", teachAndOffer);
on("#measure-lesions", "click", () => measureAgain({ options: { traits: "all" }, changes_only: true }));
on("#show-lesions", "change", ({ target }) => $("#viewer").classList.toggle("no-lesions", !target.checked));
on("#rename-sheet", "click", () =>
  askForName(sheet.capture.name, (name) => put(`captures/${captureId}/annotation`, name).then(reload)),
);
on(labelling, "submit", async () => {
  await saveLabelling();
  notify("Saved.");
});
on(remeasure, "submit", () => {
  const fields = values(remeasure);
  const chosen = {
    ...sheet.measurement?.options,
    ...options.scaleOptions(fields),
    ...options.otherOptions(fields),
  };
  return measureAgain({ ...options.chosenModels(fields), options: chosen });
});
on(document, "keydown", (event) => {
  if (!isShown() || event.target.closest("input:not([type=radio], [type=checkbox]), textarea, dialog"))
    return;
  const [key, isCommand] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
  if (key === "delete" && selected()) edit({ action: "remove", leaf: selected().number });
  else if (key === "escape") select(null);
  else if (isCommand && (key === "y" || (key === "z" && event.shiftKey))) $("#redo").click();
  else if (isCommand && key === "z") $("#undo").click();
});
