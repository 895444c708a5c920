// Changes to many sheets: previewing, applying and undoing them.

import { get, post } from "./api.js";
import { ask, checkbox } from "./dialogs.js";
import { fill, html, notify, reporting } from "./dom.js";
import { follow } from "./jobs.js";
import { KEEP_MODELS, MODELS } from "./options.js";
import { aside, button, count, when } from "./widgets.js";

const MAX_LISTED = 10;

function describeGroup({ device, sheets, examples, left_alone: reason, can_be_included: isOptional }, index) {
  const what = `${count(sheets, "sheet")} ${device ? `from ${device}` : "from an unknown device"}`;
  return html(
    "div",
    { class: "panel" },
    html("strong", {}, `${reason ? "Skips" : "Changes"} ${what}`),
    aside(examples.join(", "), sheets > examples.length && ", …"),
    reason && html("p", { class: "small" }, reason),
    isOptional && checkbox("Include them: the calibration is for their device", { name: `group-${index}` }),
  );
}

/** Show which sheets a request for measuring would change, and make it if the user agrees. */
export async function changeSheets(title, changes, refresh) {
  const request = { ...KEEP_MODELS, ...changes };
  const isNew = (kind) => request[kind] !== "keep";
  // Sheets that have these settings already are skipped. That is wrong for a library, which may have grown,
  // and when nothing was chosen: then the user wants the figures of this version of leaflab.
  request.changes_only =
    Boolean(request.options) || (!isNew("library") && (isNew("calibration") || isNew("taught")));
  const { groups } = await post("measurements/preview", request);
  const job = await ask({
    title,
    content: [
      groups.length ? groups.map(describeGroup) : html("p", {}, "There are no sheets to change."),
      aside("Corrections and confirmed species stay. You can undo this."),
    ],
    action: "Measure",
    act: (ticked) => {
      const included = groups.filter((_, index) => ticked[`group-${index}`]);
      return post("measurements", { ...request, also_devices: included.map(({ device }) => device) });
    },
  });
  if (job) reporting(finish)(job, refresh);
}

async function finish(job, refresh) {
  const done = await follow(job).finally(refresh);
  if (!done)
    return notify("Stopped. The sheets measured so far can be undone under “Changes to many sheets”.");
  const { changed, failed, failures } = done.result;
  const verb = job.kind === "sheets.undo" ? "restored" : "measured again";
  notify(`${count(changed, "sheet")} ${verb}.`, { undo: changed > 0 && (() => undo(job, refresh)) });
  if (failed)
    notify(`${count(failed, "sheet")} could not be changed. ${failures[0].name}: ${failures[0].error}`, {
      error: true,
    });
}

async function undo(job, refresh) {
  reporting(finish)(await post(`jobs/${job.id}/undo`), refresh);
}

async function describeChange({ kind, request }) {
  if (kind === "sheets.undo") return "An earlier change undone";
  const part = async ([field, path]) => {
    const [choice, noun] = [request[field], field === "taught" ? "lesion model" : field];
    if (choice === "none") return `no ${noun}`;
    if (choice === "auto") return `the ${noun} in use`;
    return choice && choice !== "keep" && `${noun} ${(await get(`${path}/${choice}`)).name}`;
  };
  const parts = [
    ...(await Promise.all(Object.entries(MODELS).map(part))),
    request.options && "other options",
  ];
  return parts.some(Boolean) ? `Measured with ${parts.filter(Boolean).join(", ")}` : "Measured again";
}

/** Fill a <details> with the latest changes, each of which can be undone. */
export async function showBulkChanges(details, refresh) {
  const { items } = await get("jobs", { need: "lane:batch", limit: MAX_LISTED });
  const jobs = items.filter(({ result }) => result.changed > 0);
  const row = async (job) =>
    html(
      "div",
      { class: "panel row spread" },
      html(
        "div",
        {},
        await describeChange(job),
        aside(`${count(job.result.changed, "sheet")} · ${when(job.created_at)}`),
      ),
      job.result.undone_by
        ? aside("Undone")
        : button("Undo", () => undo(job, refresh), { about: "this change" }),
    );
  const rows = await Promise.all(jobs.map(row));
  details.hidden = !rows.length;
  fill(details, html("summary", {}, "Changes to many sheets"), html("div", { class: "stack" }, rows));
}
