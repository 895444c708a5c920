// The buttons shared by calibrations, libraries, lesion models and sample tables.

import { everything, patch, put, remove } from "./api.js";
import { changeSheets } from "./bulk.js";
import { ask, askForName } from "./dialogs.js";
import { fill, html, notify } from "./dom.js";
import { aside, button, count, tag } from "./widgets.js";

const KINDS = {
  calibrations: {
    field: "calibration",
    loss: "They will be flagged until they are measured again.",
    again: { calibration: "auto" },
  },
  libraries: {
    field: "library",
    loss: "They will lose the names that it suggested, and keep those that were confirmed.",
    again: { library: "auto" },
  },
  "lesion-models": {
    field: "taught",
    loss: "They will be flagged until they are measured again.",
    again: { taught: "auto" },
  },
};

export const inUseTag = ({ automatic }) => automatic && tag("In use");

export function useButton(path, item, refresh) {
  const toggle = () => (item.automatic ? remove : put)(`${path}/${item.id}/automatic`).then(refresh);
  return button(item.automatic ? "Stop using" : "Use for new sheets", toggle, { about: item.name });
}

export function bulkButton(path, item, refresh) {
  const request = { [KINDS[path].field]: item.id };
  const apply = () => changeSheets(`Measure sheets with ${item.name}`, request, refresh);
  return button("Measure sheets with it…", apply, { about: item.name });
}

/** `path` may also be that of the paused sessions. */
export function renameAndRemove(path, { id, name, sheets }, refresh) {
  const change = (changes) => patch(`${path}/${id}`, changes).then(refresh);
  const withdraw = async () => {
    const content =
      sheets > 0 && html("p", {}, `${count(sheets, "sheet")} measured with it. ${KINDS[path].loss}`);
    if (content && !(await ask({ title: `Remove ${name}?`, content, action: "Remove" }))) return;
    await change({ withdrawn: true });
    notify(`Removed ${name}.`, { undo: () => change({ withdrawn: false }) });
  };
  return [
    button("Rename", () => askForName(name, change), { about: name, class: "quiet" }),
    button("Remove", withdraw, { about: name, class: "quiet" }),
  ];
}

/** Fill a <details> with the removed ones, each of which can be restored. */
export async function showRemoved(details, paths, refresh) {
  const load = async (path) => (await everything(path, { withdrawn: true })).map((item) => [path, item]);
  const removed = (await Promise.all(paths.map(load))).flat();
  const row = ([path, { id, name, sheets }]) => {
    const again = () =>
      changeSheets(
        `Measure the sheets of ${name} again`,
        { ...KINDS[path].again, measured_with: id },
        refresh,
      );
    return html(
      "div",
      { class: "panel row spread" },
      html("div", {}, name, sheets > 0 && aside(`${count(sheets, "sheet")} still measured with it`)),
      html(
        "div",
        { class: "row" },
        sheets > 0 && button("Measure them again…", again, { about: name }),
        button("Restore", () => patch(`${path}/${id}`, { withdrawn: false }).then(refresh), { about: name }),
      ),
    );
  };
  details.hidden = !removed.length;
  fill(
    details,
    html("summary", {}, `Removed (${removed.length})`),
    html("div", { class: "stack" }, removed.map(row)),
  );
}
