import { onAddress } from "../address.js";
import { get, jobFile, post, put } from "../api.js";
import {
  $,
  fill,
  html,
  latest,
  notify,
  on,
  onFiles,
  highlightFields,
  reporting,
  sleep,
  svg,
  values,
} from "../dom.js";
import { cancel, follow, resume } from "../jobs.js";
import { finishBeforeLeaving } from "../leaving.js";
import * as options from "../options.js";
import { flagMeanings, flagSentences, outlinedSheet, sheetTiles, sheetTitle } from "../sheets.js";
import { enqueue, uploads } from "../uploads.js";
import * as show from "../widgets.js";

const WATCH_POLL_MS = 2000;

const form = $("#form");
const loadRecent = (paging) => get("captures", paging);
const showRecent = show.pagedList($("#recent"), 12, loadRecent, ({ items }) => sheetTiles(items));
let devices = [];
let models = null;
let preview = null;
let measuring = Promise.resolve();

/** Dropped files wait for this promise, so that they get the form's restored options. */
const ready = Promise.all([options.loadModels(), options.offerCards()]).then(([loaded]) => {
  models = loaded;
  options.offerModels(form, models, () => show.option("auto", "The one in use"));
  restoreOptions();
});

const chosenDevice = () => devices[Number(values(form).device)];

/** The form's settings for the next sheet. */
function sheetRequest() {
  const fields = values(form);
  const { sample, notes, sample_from: rule, pattern } = fields;
  return {
    sample,
    notes,
    sample_from: rule === "pattern" ? pattern : rule,
    ...options.chosenModels(fields),
    ...options.scaleOptions(fields),
    ...options.otherOptions(fields),
  };
}

/** Clear fields that apply to only one sheet or drop, unless the user has typed in them again. */
function clearFields(names, used) {
  for (const name of names) if (values(form)[name] === used[name]) form.elements[name].value = "";
}

const loadDevices = latest(
  () => get("devices"),
  (all) => {
    devices = all.filter((device) => device.kind !== "spectrometer");
    const chosen = values(form).device ?? "0";
    const hadFocus = $("#devices").contains(document.activeElement);
    const choice = (device, index) =>
      html(
        "label",
        {},
        html("input", { type: "radio", name: "device", value: index, checked: String(index) === chosen }),
        html("div", {}, show.deviceName(device), device.problem && show.aside(device.problem)),
        show.tag(device.state, device.state === "unavailable"),
      );
    const none = show.aside("The station has no scanner or camera. You can upload files.");
    fill($("#devices"), html("legend", {}, "Device"), devices.length ? devices.map(choice) : none);
    if (hadFocus) $("#devices :checked").focus();
    describeChoice();
  },
);

/** Check the devices separately, so that a missing one does not delay the others. */
function checkDevices() {
  const check = async ({ kind, name }) => {
    await follow(await post("devices/check", { kind, name }), { quiet: true }).catch(() => {});
    await loadDevices();
  };
  return Promise.all(
    devices.filter(({ state }) => state === "unchecked" || state === "unavailable").map(check),
  );
}

function describeChoice() {
  const [device, fields] = [chosenDevice(), values(form)];
  $("#capture").hidden = !device;
  $("#capture").textContent = device?.kind === "camera" ? "Take photo" : "Scan";
  $("#preview").hidden = device?.kind !== "camera";
  $("#resolution").hidden = device?.kind !== "scanner";
  $("#pattern").hidden = form.elements.pattern.disabled = fields.sample_from !== "pattern";

  const chosen = (kind, suits = () => true) =>
    models[kind].find((item) =>
      fields[kind] === "auto" ? item.automatic && suits(item) : item.id === fields[kind],
    );
  const [library, taught] = [chosen("library"), chosen("taught")];
  fill(
    $("#library"),
    library ? `Species come from ${library.name}.` : "No library is in use, so species will not be named.",
    taught && ` Lesions come from ${taught.name}.`,
  );

  const calibration = chosen("calibration", (item) => item.device === device?.identity);
  const others = models.calibration.filter(
    (item) => fields.calibration === "auto" && item.automatic && item !== calibration,
  );
  const scope = fields.calibration === "auto" ? `this ${device?.kind}` : "every sheet that you add here";
  $("#applies").classList.toggle("warn", !calibration || calibration.verified?.holds === false);
  fill(
    $("#applies"),
    calibration
      ? [html("strong", {}, calibration.name), ` applies to ${scope}. ${show.verification(calibration)}. `]
      : `No calibration applies${others.length ? "" : ", so only a picture with a colour card gets spectra"}. `,
    others.map(
      ({ name, device: made }) =>
        `${name} applies to pictures ${made ? `from ${made}` : "from an unknown device"}. `,
    ),
    html("a", { href: "/calibrate" }, models.calibration.length ? "Change" : "Calibrate"),
  );
}

/** Options are remembered while the tab is open. Their panel is opened, so the user sees what applies. */
function restoreOptions() {
  const saved = JSON.parse(sessionStorage.getItem("options") ?? "{}");
  for (const [name, value] of Object.entries(saved)) {
    options.setField(form.elements[name], value);
    if ($("#options").contains(form.elements[name])) $("#options").open = true;
  }
  const save = ({ target }) => {
    if (target.name === "crop") return;
    saved[target.name] = target.type === "checkbox" ? target.checked : target.value;
    sessionStorage.setItem("options", JSON.stringify(saved));
  };
  on("#options", "change", save);
  on("#resolution", "change", save);
}

async function showSheet(captureId) {
  const { capture, measurement } = await get(`captures/${captureId}`);
  const { width, height, leaves } = measurement;
  const drawing = {
    class: "picture",
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "aria-label": "Outlined leaves",
  };
  const columns = [
    ["Leaf", (leaf) => leaf.number],
    measurement.library && ["Species", ({ row }) => row.species],
    ["Area mm²", ({ row }) => show.number(row.area_mm2, 0), "number"],
    ["Colour L, a, b", ({ row }) => show.labColour(row), "nowrap"],
  ];
  const [outlined, meanings] = await Promise.all([outlinedSheet(measurement), flagMeanings(measurement)]);
  const isUncalibrated = leaves.some(
    ({ row }) => row.colour_source === "srgb" || row.colour_source === "icc",
  );
  const details = html(
    "div",
    { class: "stack" },
    html("h2", {}, `${sheetTitle(capture)}: ${show.count(leaves.length, "leaf", "leaves")}`),
    leaves.length > 0 && html("div", { class: "tall" }, show.table(columns.filter(Boolean), leaves)),
    flagSentences(measurement, meanings).map(show.warning),
    isUncalibrated && show.aside("No calibration applied, so these colours are approximate."),
    html("a", { class: "button", href: `/review?capture=${capture.id}` }, "Review this sheet"),
  );
  fill($("#sheet"), html("div", { class: "halves" }, svg("svg", drawing, outlined), details));
  $("#sheet").scrollIntoView({ block: "nearest" });
}

/** Wait for a job that measures new sheets. Show its first sheet, unless more uploads are waiting. */
function whenMeasured(job, captures, name, isLast = true) {
  const finish = async () => {
    await follow(job, { quiet: !isLast }).catch(() => {});
    const { state, result } = await get(`jobs/${job.id}`);
    const failures = result.failures ?? [];
    for (const { error } of failures)
      notify(error.includes(name) ? error : `${name}: ${error}`, { error: true });
    const measured = captures.find((id) => !failures.some(({ capture }) => capture === id));
    await Promise.all([showRecent(), isLast && state === "done" && showSheet(measured)]);
  };
  measuring = measuring.then(reporting(finish));
}

async function finishCapture(job) {
  await loadDevices();
  const captured = await follow(job).finally(loadDevices);
  if (!captured) return false;
  const { capture, measuring: next, notes = [] } = captured.result;
  for (const note of notes) notify(note, { error: true });
  whenMeasured(await get(`jobs/${next}`), [capture], "The new sheet");
  return true;
}

/** Each item has a `file`, and the name of its `folder` if a folder was dropped. */
async function addFiles(items) {
  await finishBeforeLeaving(ready);
  if (!form.reportValidity()) return;
  const fields = sheetRequest();
  enqueue(items.map(({ file, folder }) => ({ file, fields: { ...fields, folder } })));
  clearFields(["sample", "notes", "crop"], fields);
  options.showScale(form);
}

async function filesIn(entry, folder) {
  const call = (object, method) => new Promise((resolve, reject) => object[method](resolve, reject));
  if (entry.isFile) return [{ file: await call(entry, "file"), folder }];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await call(reader, "readEntries")).length;) found.push(...some);
  const visible = found.filter(
    ({ name }) => !name.startsWith(".") && !/^(thumbs\.db|desktop\.ini)$/i.test(name),
  );
  return (await Promise.all(visible.map((child) => filesIn(child, entry.name)))).flat();
}

async function togglePreview() {
  if (preview) return cancel(preview);
  const frame = html("img", { class: "picture", alt: "Camera preview" });
  const onUpdate = (job) => {
    if (!job.result.frame || !frame.complete) return;
    frame.src = `${jobFile(job, "frame.jpg")}?frame=${job.result.frame}`;
    if (!frame.isConnected) fill($("#sheet"), frame);
  };
  preview = await post("devices/preview", { kind: "camera", name: chosenDevice().name });
  $("#preview").ariaPressed = true;
  reporting(follow)(preview, { onUpdate, quiet: true }).finally(() => {
    preview = null;
    $("#preview").ariaPressed = false;
  });
}

function describeWatch({ state, request }) {
  const { folder, reachable, waiting, passed_over: others, problems } = state;
  const named = (kind) => models[kind].find(({ id }) => id === request[kind])?.name;
  const given = [
    request.sample && `sample ${request.sample}`,
    request.sample_from && `sample IDs from ${request.sample_from}`,
    ...Object.keys(models).map(named),
    options.describeOptions(request),
  ];
  return [
    html("p", {}, "Pictures saved in ", html("strong", {}, folder), " are measured as they arrive."),
    show.aside(
      `Settings: ${given.filter(Boolean).join(", ") || "the defaults"}. `,
      waiting > 0 && `${show.count(waiting, "file")} being saved. `,
      others > 0 && `Skipped, because not a picture: ${show.count(others, "file")}.`,
    ),
    !reachable && show.warning("The folder cannot be reached now."),
    problems.map(show.warning),
  ];
}

async function watchFolder() {
  let [watching, shown] = [await get("captures/watch"), null];
  $("#watch").hidden = !watching.state;
  while (watching.state) {
    const now = JSON.stringify([watching, await loadRecent({ limit: 12 }).catch(() => null)]);
    if (now !== shown) {
      fill($("#watch-state"), describeWatch(watching));
      await reporting(showRecent)();
    }
    shown = now;
    await sleep(WATCH_POLL_MS);
    watching = await get("captures/watch").catch(() => watching);
  }
}

on(form, "submit", async () => {
  if (!chosenDevice()) return;
  const { kind, name } = chosenDevice();
  // A scanner knows its own scale, and one that was typed for a file must not override it.
  const ofScanner = { ...options.scaleOptions({}), resolution: values(form).resolution };
  const request = { ...sheetRequest(), ...(kind === "scanner" && ofScanner), kind, name };
  if (await finishCapture(await post("captures", request))) clearFields(["sample", "notes"], request);
});
on("#preview", "click", togglePreview);
on("#use-for-watch", "click", async () => {
  if (!form.reportValidity()) return;
  fill($("#watch-state"), describeWatch(await put("captures/watch", sheetRequest())));
});
on(uploads, "stored", ({ detail: { job, captures, known, name, left } }) => {
  if (known.length) notify(`${name} was uploaded before. Its corrections and notes are kept.`);
  whenMeasured(job, captures, name, left === 0);
});
on(uploads, "refused", ({ detail: { problem } }) => highlightFields(form, problem.fields));
on(document, "dragover", (event) => {
  event.preventDefault();
  $("#drop").classList.add("over");
});
on(document, "dragleave", () => $("#drop").classList.remove("over"));
on(document, "drop", async (event) => {
  event.preventDefault();
  $("#drop").classList.remove("over");
  const dropped = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
  const read = (item) =>
    item.webkitGetAsEntry() ? filesIn(item.webkitGetAsEntry()) : { file: item.getAsFile() };
  await finishBeforeLeaving(Promise.all(dropped.map(read)).then((found) => addFiles(found.flat())));
});
for (const input of ["#files", "#photo"])
  onFiles(input, (files) => addFiles(files.map((file) => ({ file }))));
options.showScale(form);

reporting(async () => {
  await Promise.all([ready, onAddress(showRecent)]);
  on(form, "change", describeChoice);
  await loadDevices();
  await Promise.all([resume({ "devices.capture": finishCapture }), checkDevices(), watchFolder()]);
})();
