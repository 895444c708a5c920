// Dropped files wait in the browser's own storage until the station has them, so leaving a page loses none.
// Every page loads this, and sends whatever is waiting.

import { upload } from "./api.js";
import { $, Problem, html, notify, sleep } from "./dom.js";
import { finishBeforeLeaving } from "./leaving.js";
import { button, count } from "./widgets.js";

const RETRY_MS = 3000;
const REFUSALS = [400, 404, 409, 413, 422];

/** Fires `stored` for each file that the station accepts, and `refused` for each that it rejects. */
export const uploads = new EventTarget();

const waiting = [];
const label = html("span", {});
const toast = html("div", { class: "toast row spread" }, label, button("Cancel", cancel, { class: "quiet" }));
let isSending = false;

const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open(`uploads-${document.body.dataset.station}`);
  opening.onupgradeneeded = () => opening.result.createObjectStore("files", { keyPath: "id" });
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

async function inStore(action) {
  const transaction = (await database).transaction("files", "readwrite");
  const request = action(transaction.objectStore("files"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** Each item has a `file` and the `fields` to send with it. */
export function enqueue(files) {
  const batch = `${Date.now()}-${Math.random().toString(36).slice(2)}`;
  const items = files.map((item, index) => ({ ...item, id: [batch, index] }));
  const sent = items.map((item) => new Promise((done) => waiting.push({ ...item, done })));
  const saved = inStore((store) => void items.forEach((item) => store.put(item)));
  // If the browser has no room for them, this page must stay open until they are sent.
  finishBeforeLeaving(saved.catch(() => Promise.all(sent)));
  sendAll();
}

async function forget(item) {
  const place = waiting.indexOf(item);
  if (place >= 0) waiting.splice(place, 1);
  await inStore((store) => store.delete(item.id)).catch(() => {});
  item.done?.();
}

async function cancel() {
  const dropped = [...waiting];
  await Promise.all(dropped.map(forget));
  notify(`${count(dropped.length, "file")} will not be sent.`);
}

async function sendAll() {
  if (isSending) return;
  isSending = true;
  while (waiting.length) {
    label.textContent = `Uploading ${waiting[0].file.name}. ${count(waiting.length, "file")} left.`;
    $("#jobs").prepend(toast);
    await send(waiting[0]);
  }
  toast.remove();
  isSending = false;
}

async function send(item) {
  const { file, fields } = item;
  const tell = (type, detail) =>
    uploads.dispatchEvent(
      new CustomEvent(type, { detail: { ...detail, name: file.name, left: waiting.length } }),
    );
  try {
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Problem("It cannot be read. It may be a folder, or have been moved.", {
          status: REFUSALS[0],
        });
      });
    const stored = await upload("captures", { file, ...fields });
    await forget(item);
    for (const note of stored.notes) notify(note, { error: true });
    tell("stored", stored);
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    const isFinal = REFUSALS.includes(problem.status) || problem.status === 500;
    const named = problem.message.includes(file.name) ? problem.message : `${file.name}: ${problem.message}`;
    notify(isFinal ? named : `${problem.message} The upload will be retried automatically.`, {
      error: true,
    });
    if (!isFinal) return sleep(RETRY_MS);
    await forget(item);
    tell("refused", { problem, fields });
  }
}

inStore((store) => store.getAll()).then(
  (left) => {
    waiting.unshift(...left);
    sendAll();
  },
  () => {}, // a browser that allows no storage has none left over
);
