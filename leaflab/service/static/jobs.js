// Polling jobs. Each shows its progress and a Cancel button in the corner of the page.

import { get, post } from "./api.js";
import { $, Problem, html, notify, reporting, sleep } from "./dom.js";

const FIRST_POLL_MS = 40;
const POLL_MS = 200;
const RECONNECT_MS = 2000;
const SHOW_AFTER_MS = 400;
const MAX_RESUMED = 3;
const ENDED = ["done", "failed", "cancelled"];

export const cancel = (job) => post(`jobs/${job.id}/cancel`);

/** Resolve with the finished job, or with null if it was cancelled. */
export async function follow(job, { onUpdate, quiet = false } = {}) {
  const label = html("span", {});
  const bar = html("progress", { "aria-label": "Progress" });
  const stop = html("button", { class: "quiet", onclick: () => cancel(job) }, "Cancel");
  const toast = html("div", { class: "toast" }, html("div", { class: "row spread" }, label, stop), bar);
  const timer = quiet || setTimeout(() => $("#jobs").append(toast), SHOW_AFTER_MS);
  let waitMs = FIRST_POLL_MS;
  try {
    while (!ENDED.includes(job.state)) {
      label.textContent = job.message || (job.state === "queued" ? "Waiting in the queue" : "Working");
      if (job.total > 1) bar.value = job.done / job.total;
      else bar.removeAttribute("value");
      onUpdate?.(job);
      try {
        job = await get(`jobs/${job.id}`, { wait: waitMs / 1000 });
        waitMs = Math.min(1.5 * waitMs, POLL_MS);
      } catch (problem) {
        notify(problem.message, { error: true }); // the job carries on when the station is back
        await sleep(RECONNECT_MS);
      }
    }
  } finally {
    clearTimeout(timer);
    toast.remove();
  }
  if (job.state === "failed") throw new Problem(job.message, { fields: job.fields });
  return job.state === "done" ? job : null;
}

/** Show the jobs that were running before the page was opened. `handlers` maps kinds to functions. */
export async function resume(handlers = {}) {
  const { items } = await get("jobs", { active: true, limit: 500 });
  const others = items.filter((job) => job.total > 1 && !handlers[job.kind]).slice(-MAX_RESUMED);
  for (const job of [...items.filter((job) => handlers[job.kind]).slice(-1), ...others]) {
    reporting(handlers[job.kind] ?? follow)(job);
  }
}
