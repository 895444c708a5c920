// The review queue: its list of sheets, and moving through them.

import { address, addressWith, go, keepInAddress, onAddress } from "../address.js";
import { get, put } from "../api.js";
import { changeSheets, showBulkChanges } from "../bulk.js";
import { ask } from "../dialogs.js";
import { $, fill, html, latest, notify, on, reporting } from "../dom.js";
import { resume } from "../jobs.js";
import * as options from "../options.js";
import { sheetTiles } from "../sheets.js";
import * as show from "../widgets.js";
import * as editor from "./review-editor.js";

const filterForm = keepInAddress($("#filter"));
const filter = () => ({ show: "unchecked", ...address("search", "sample", "flag", "show") });
let neighbours = null;
let opened = null;

function remaining({ unchecked, flagged, checked }) {
  if (!unchecked) return checked ? `All ${show.count(checked, "sheet")} checked` : "No sheets to check";
  return `${show.count(unchecked, "sheet")} to check${flagged ? `, ${show.number(flagged, 0)} flagged` : ""}`;
}

const showPlace = latest(
  () => get("captures/queue", { ...filter(), capture: address().capture }),
  (place) => {
    // A correction can clear a sheet's flags and so move it in the queue. Keep its original neighbours.
    if (neighbours?.of !== address().capture || !neighbours?.next)
      neighbours = { ...place, of: address().capture };
    $("#remaining").textContent = $("#queue-count").textContent = remaining(place);
    $("#next").disabled = $("#start").hidden = !neighbours.next;
    const flags = Object.entries(place.flags).map(([flag, sheets]) =>
      show.option(flag, `${show.inWords(flag)} (${sheets})`),
    );
    fill($("#filter").elements.flag, show.option("", "No filter"), flags);
    filterForm.restoreSelects();
    $("#previous").disabled = !previous();
    if (address().capture && neighbours.next) prefetch(neighbours.next);
  },
);

async function prefetch(id) {
  const { capture } = await get(`captures/${id}`).catch(() => ({}));
  if (capture?.measurement) new Image().src = `/api/measurements/${capture.measurement}/picture`;
}

/** The sheet that the user came from, even though it may have been checked and so have left the queue. */
const previous = () => history.state?.trail?.at(-1) ?? neighbours?.previous;

async function open(capture, trail = []) {
  await editor.leave();
  await go({ capture, leaf: null }, { state: { trail } });
}

/** Open the next sheet, and say whether there was one. */
async function goOn() {
  const from = address().capture;
  // A key may be pressed before this sheet's place in the queue has been loaded.
  const { next } = neighbours ?? (await get("captures/queue", { ...filter(), capture: from }));
  if (next) await open(next, [...(history.state?.trail ?? []), from].filter(Boolean));
  return Boolean(next);
}

const goBack = () => previous() && open(previous(), history.state?.trail?.slice(0, -1));

async function checkAndGoOn() {
  await editor.setChecked(true);
  if (await goOn()) return;
  notify("That was the last sheet.");
  await open(null);
}

async function setRemoved(withdrawn) {
  const { id, name } = editor.capture();
  const change = (to) => put(`captures/${id}/annotation`, { withdrawn: to });
  await change(withdrawn);
  if (!withdrawn) return editor.reload();
  notify(`Removed ${name}.`, {
    undo: () =>
      change(false)
        .then(() => open(id))
        .then(editor.reload),
  });
  return (await goOn()) || open(null);
}

const showSheets = show.pagedList(
  $("#sheets"),
  32,
  (paging) => get("captures", { ...filter(), ...paging, sort: "queue" }),
  ({ items, total }) => {
    $("#change-all").hidden = !total || filter().show === "removed";
    return sheetTiles(items, ({ id }) => addressWith({ capture: id }));
  },
);

async function changeAll() {
  const fields = $("#bulk-fields").content.cloneNode(true);
  const form = html("form", {}, fields);
  options.offerModels(form, await options.loadModels(), () => show.option("keep", "Unchanged"));
  options.showScale(form);
  form.elements.scale.options[0].text = "Unchanged";
  const chosen = await ask({
    title: "Measure these sheets again",
    content: [...form.children],
    action: "Continue",
  });
  if (!chosen) return;
  const changed = {
    ...(chosen.scale && options.scaleOptions(chosen)),
    ...(chosen.traits && { traits: "all" }),
  };
  const request = {
    ...options.chosenModels(chosen),
    options: Object.keys(changed).length ? changed : null,
    among: filter(),
  };
  await changeSheets("Measure these sheets again", request, refresh);
}

function refresh() {
  const { capture } = address();
  [$("#picker").hidden, $("#sheet").hidden] = [Boolean(capture), !capture];
  $("#to-list").href = addressWith({ capture: null, leaf: null });
  if (capture !== opened || !capture) neighbours = null;
  opened = capture;
  const backToList = async (problem) => {
    reporting(go)({ capture: null, leaf: null }, { replace: true });
    throw problem;
  };
  if (capture) return Promise.all([editor.open(capture, address().leaf).catch(backToList), showPlace()]);
  return Promise.all([showSheets(), showPlace(), showBulkChanges($("#bulk-changes"), refresh)]);
}

const KEYS = { n: "#next", ArrowRight: "#next", p: "#previous", ArrowLeft: "#previous", c: "#check-next" };

on(document, "keydown", (event) => {
  const isArrow = event.key.startsWith("Arrow");
  const isTaken = event.target.closest(
    `textarea, select, dialog, input:not([type=radio], [type=checkbox])${isArrow ? ", input, #viewer" : ""}`,
  );
  if (isTaken || !editor.isShown() || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  $(KEYS[isArrow ? event.key : event.key.toLowerCase()])?.click();
});
on("#start", "click", goOn);
on("#next", "click", goOn);
on("#previous", "click", goBack);
on("#check-next", "click", checkAndGoOn);
on("#remove-sheet", "click", () => setRemoved(true));
on("#restore-sheet", "click", () => setRemoved(false));
on("#change-all", "click", changeAll);
on(editor.changes, "change", showPlace);

reporting(() => Promise.all([onAddress(refresh), resume()]))();
