import { address, go, onAddress } from "../address.js";
import { everything, get, jobFile, post, upload, withInputs } from "../api.js";
import { showBulkChanges } from "../bulk.js";
import { ask } from "../dialogs.js";
import { $, Problem, fill, html, latest, notify, on, onFiles, reporting, values } from "../dom.js";
import { follow, resume } from "../jobs.js";
import { offerCards } from "../options.js";
import { bulkButton, inUseTag, renameAndRemove, showRemoved, useButton } from "../resources.js";
import * as show from "../widgets.js";
import { guide, isGuiding } from "./session.js";

const [CALIBRATIONS, SESSIONS] = ["calibrations", "calibrations/sessions"];
let imagers = [];
let canRunSession = false;

/** The devices that could have made this calibration, the most likely first. */
const imagersFor = ({ device, device_kind: wanted }) =>
  imagers
    .filter(({ kind }) => kind === wanted)
    .sort((one, other) => (other.identity === device) - (one.identity === device));

function calibrationPanel(calibration) {
  const { id, name, device, chips, source, verified, settings, sheets } = calibration;
  const facts = [
    device ?? "Unknown device",
    settings.resolution && `made at ${settings.resolution} dpi`,
    `${chips} chips`,
    `mean ΔE00 ${show.number(calibration.mean_de00, 2)}`,
    show.count(sheets, "sheet"),
    show.when(calibration.created_at),
  ];
  const canVerify = source !== "chart" && imagersFor(calibration).length > 0;
  return html(
    "div",
    { class: "panel stack", role: "group", "aria-label": name },
    html(
      "div",
      {},
      html("strong", {}, name, " "),
      inUseTag(calibration),
      (canVerify || verified) && show.tag(show.verification(calibration), !verified?.holds),
      show.aside(facts.filter(Boolean).join(" · ")),
    ),
    html(
      "div",
      { class: "row" },
      show.button("Report", () => openReport(id), { about: name }),
      useButton(CALIBRATIONS, calibration, refresh),
      bulkButton(CALIBRATIONS, calibration, refresh),
      canVerify && show.button("Verify", () => verify(calibration), { about: name }),
      renameAndRemove(CALIBRATIONS, calibration, refresh),
    ),
  );
}

const showCalibrations = show.pagedList(
  $("#calibrations"),
  10,
  (paging) => get(CALIBRATIONS, paging),
  ({ items }) =>
    items.length
      ? html("div", { class: "stack" }, items.map(calibrationPanel))
      : show.empty("None yet. Run a session, or upload a picture of a chart."),
);

function sessionPanel(session) {
  const { id, name, imager, job } = session;
  const step = job.result.step;
  const facts = [
    show.deviceName(imager),
    step ? `${show.count(step.pages, "page")}, ${step.measured} of ${step.target} chips` : "Not started",
    show.when(job.created_at),
  ];
  const isRunning = job.state === "queued" || job.state === "running";
  const resumeSession = async () => void reporting(runSession)(await post(`${SESSIONS}/${id}/resume`));
  return html(
    "div",
    { class: "panel row spread" },
    html(
      "div",
      {},
      html("strong", {}, name),
      show.aside(facts.join(" · ")),
      job.state === "failed" && show.warning(job.message),
    ),
    html(
      "div",
      { class: "row" },
      show.button(isRunning ? "Show" : "Resume", resumeSession, { about: name }),
      !isRunning && renameAndRemove(SESSIONS, session, refresh),
    ),
  );
}

const showSessions = latest(
  () => everything(SESSIONS),
  (sessions) => {
    const paused = sessions.filter(({ job }) => !isGuiding(job));
    $("#paused").hidden = !paused.length;
    $("#session-form button").disabled = !canRunSession || paused.length < sessions.length;
    fill($("#sessions"), paused.map(sessionPanel));
  },
);

const showReport = latest(
  () => address().calibration && get(`${CALIBRATIONS}/${encodeURIComponent(address().calibration)}`),
  (calibration) => {
    $("#report").hidden = !calibration;
    if (!calibration) return;
    const { id, name, picture, verified } = calibration;
    const file = (text, format) =>
      show.downloadLink(text, `/api/${CALIBRATIONS}/${id}/file?format=${format}`);
    const files = [
      file("Download", "cal"),
      file("ICC profile", "icc"),
      file(".ti3 for ArgyllCMS", "ti3"),
      show.button("Refit", () => refit(id), {
        title: "Fit its measurements again, with this version's models",
      }),
    ];
    fill(
      $("#report"),
      html(
        "div",
        { class: "row spread" },
        html("h2", {}, `Report: ${name}`),
        html("div", { class: "row" }, files),
      ),
      verified && html("p", { class: verified.holds ? "note" : "note warn" }, verified.summary),
      html("iframe", { title: "Calibration report", src: `/api/${CALIBRATIONS}/${id}/report` }),
      picture && chartPicture(`/api/${CALIBRATIONS}/${id}/picture`),
    );
  },
);

const chartPicture = (src) => html("img", { class: "picture", src, alt: "Where the chart was sampled" });

function refresh() {
  return Promise.all([
    showCalibrations(),
    showSessions(),
    showReport(),
    showRemoved($("#removed"), [CALIBRATIONS, SESSIONS], refresh),
    showBulkChanges($("#bulk-changes"), refresh),
  ]);
}

async function openReport(id) {
  await go({ calibration: id });
  $("#report").scrollIntoView({ block: "nearest" });
}

async function showNew(id) {
  const { name, automatic } = await get(`${CALIBRATIONS}/${id}`);
  notify(
    automatic
      ? `${name} is in use for its device.`
      : `${name} is saved. To apply it, choose “Use for new sheets”.`,
  );
  await openReport(id);
}

async function refit(id) {
  const done = await follow(await post(`${CALIBRATIONS}/${id}/refit`));
  if (done?.result.calibration === id) notify("This calibration already uses this version's models.");
  else if (done) await showNew(done.result.calibration);
}

async function verify(calibration) {
  const candidates = imagersFor(calibration);
  const devices = candidates.map((device, index) => show.option(index, show.deviceName(device)));
  const job = await ask({
    title: `Verify ${calibration.name}`,
    content: [
      html("p", {}, `Lay out one page of the session's chips for the ${calibration.device_kind}.`),
      html("label", {}, "Device", html("select", { name: "device" }, devices)),
    ],
    action: "Verify",
    act: ({ device }) => {
      const { kind, name } = candidates[device];
      return post(`${CALIBRATIONS}/${calibration.id}/verify`, { kind, name });
    },
  });
  const done = job && (await follow(job));
  if (done) notify(done.result.summary, { error: !done.result.holds });
  await refresh();
}

async function runSession(job) {
  const guiding = guide(job);
  reporting(showSessions)();
  const calibration = await guiding.finally(showSessions);
  if (calibration) await showNew(calibration);
}

async function readChart(job) {
  try {
    const done = await follow(job);
    if (done) await showNew(done.result.calibration);
  } catch (problem) {
    const picture = problem instanceof Problem && (await get(`jobs/${job.id}`)).result.picture;
    $("#report").hidden = !picture;
    if (picture) fill($("#report"), chartPicture(jobFile(job, picture)));
    throw problem;
  }
}

on("#session-form", "submit", async ({ target }) => {
  const { kind, name } = imagers[Number(values(target).imager)];
  await runSession(await post(SESSIONS, { ...(await withInputs(values(target))), imager: { kind, name } }));
});
on("#chart-form", "submit", async ({ target }) => {
  await readChart(await post(`${CALIBRATIONS}/charts`, await withInputs(values(target))));
});
onFiles("#import", async ([file]) => showNew((await upload(CALIBRATIONS, { file })).id));

reporting(async () => {
  const devices = await get("devices");
  const spectrometers = devices.filter(({ kind }) => kind === "spectrometer");
  imagers = devices.filter(({ kind }) => kind !== "spectrometer");
  const { imager, spectrometer } = $("#session-form").elements;
  fill(
    imager,
    imagers.map((device, index) => show.option(index, show.deviceName(device))),
  );
  fill(
    spectrometer,
    spectrometers.map((device) => show.option(device.name, show.deviceName(device))),
  );
  canRunSession = imagers.length > 0 && spectrometers.length > 0;
  $("#no-devices").hidden = canRunSession;
  await Promise.all([onAddress(refresh), offerCards()]);
  await resume({ "sessions.run": runSession, "calibrations.from_chart": readChart });
})();
