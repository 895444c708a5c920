// The guided chip session on the Calibrate page.

import { jobFile, post } from "../api.js";
import { $, fill, notify } from "../dom.js";
import { cancel, follow } from "../jobs.js";
import { linePlot, spectrumPlot } from "../plots.js";
import * as show from "../widgets.js";

let guided = null;

function drawStep(job) {
  const { step, picture, spectrum, turn, simulated } = job.result;
  $("#instruction").textContent = step.instruction;
  $("#notice").textContent = step.notice;
  $("#notice").hidden = !step.notice;
  $("#notice").classList.toggle("warn", step.failed);
  $("#names-field").hidden = step.kind !== "page";
  $("#names").value = step.failed ? $("#names").value : "";
  $("#mishap-field").hidden = !simulated;
  if (picture) $("#chips").src = `${jobFile(job, picture)}?turn=${turn}`;
  $("#chips").hidden = !$("#chips").getAttribute("src");

  fill($("#spectrum"), spectrum ? spectrumPlot(spectrum) : show.empty("No chip has been read."));
  const [x, y] = [0, 1].map((which) => step.errors.map((point) => point[which]));
  const curve = { x, y, x_label: "Chips", y_label: "ΔE00" };
  fill(
    $("#errors"),
    x.length ? linePlot("Error against the number of chips", curve) : show.empty("Shown after 12 chips."),
  );
  const error = y.length ? ` Mean ΔE00 is ${show.number(y.at(-1), 2)}.` : "";
  $("#advice").textContent =
    `${step.measured} of ${step.target} chips.${error}${step.enough ? " More chips will not help." : ""}`;
}

function drawAnswers(job) {
  const { question } = job.result;
  const send = async (answer) => {
    const reply = {
      question: question.number,
      answer,
      text: $("#names").value,
      mishap: $("#mishap").value || null,
    };
    for (const button of buttons) button.disabled = true;
    try {
      await post(`jobs/${job.id}/answer`, reply);
      $("#mishap").value = "";
    } catch (problem) {
      for (const button of buttons) button.disabled = false;
      buttons[0].focus({ preventScroll: true });
      throw problem;
    }
  };
  const buttons = Object.entries(question?.answers ?? {}).map(([answer, label], index) =>
    show.button(label, () => send(answer), { class: index === 0 && "primary" }),
  );
  fill(
    $("#answers"),
    buttons,
    show.button("Pause", () => cancel(job)),
  );
  buttons[0]?.focus({ preventScroll: true }); // so that the operator can use Enter while holding the probe
}

export const isGuiding = (job) => guided === job.id;

/** Guide the operator through a session. Resolve with its calibration's id, or null if it is paused. */
export async function guide(job) {
  let [turn, asked] = [null, null];
  const onUpdate = (now) => {
    if (!isGuiding(job)) return;
    if (now.result.step && turn !== now.result.turn) drawStep(now);
    if (now.result.question && asked !== now.result.question.number) drawAnswers(now);
    [turn, asked] = [now.result.turn, now.result.question?.number ?? asked];
  };
  guided = job.id;
  $("#instruction").textContent = "Opening the devices…";
  $("#notice").hidden = $("#chips").hidden = true;
  $("#chips").removeAttribute("src");
  $("#session").hidden = false;
  $("#session").scrollIntoView({ block: "nearest" });
  drawAnswers(job);
  const done = await follow(job, { onUpdate, quiet: true }).finally(() => {
    if (isGuiding(job)) [guided, $("#session").hidden] = [null, true];
  });
  if (!done) notify("Paused. It is listed under Paused sessions.");
  return done?.result.calibration ?? null;
}
