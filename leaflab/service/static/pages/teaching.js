// Teaching a lesion model from the strokes on every painted sheet.

import { get, post } from "../api.js";
import { ask, field } from "../dialogs.js";
import { Problem } from "../dom.js";
import { follow } from "../jobs.js";
import { aside, count } from "../widgets.js";

/** Resolve with the job's result, or with null if it is cancelled. */
export async function teach() {
  const { total } = await get("captures", { show: "painted", limit: 1 });
  if (!total)
    throw new Problem("There are no strokes yet. On the Review page, paint with Lesion and Healthy.");
  const job = await ask({
    title: "Teach a lesion model",
    content: [
      field("Name", { name: "name", value: "My lesions", required: true }),
      aside(
        `It learns from the strokes on ${count(total, "sheet")}. `,
        total === 1 && "Paint a second sheet to get an estimate of its error.",
      ),
    ],
    action: "Teach",
    act: (request) => post("lesion-models", request),
  });
  return (job && (await follow(job)))?.result ?? null;
}
