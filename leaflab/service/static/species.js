// Renaming and merging species, and undoing that.

import { everything, get, patch, post } from "./api.js";
import { ask, field } from "./dialogs.js";
import { html, notify } from "./dom.js";
import { aside, count, option } from "./widgets.js";

export const setUndone = (change, withdrawn) => patch(`species/changes/${change.id}`, { withdrawn });

export function describeChange({ old, new: name, leaf }) {
  if (name) return `${old} is now ${name}`;
  return leaf ? `A leaf of ${old} was removed from its library` : `${old} was removed`;
}

/** `refresh` is called with the new name. `library` is the id of a library that has the species. */
export async function renameSpecies(old, library, refresh) {
  const [known, inLibrary, { total }] = await Promise.all([
    everything("species"),
    library ? everything(`libraries/${library}/species`) : [],
    get("leaves", { species: old, limit: 1 }),
  ]);
  const others = [...new Set([...known, ...inLibrary.map(({ name }) => name)])].filter(
    (name) => name !== old && name !== "unknown",
  );
  const change = await ask({
    title: `Rename or merge ${old}`,
    content: [
      field("New name", { name: "new", value: old, required: true, list: "other-species" }),
      html(
        "datalist",
        { id: "other-species" },
        others.map((name) => option(name)),
      ),
      aside(
        `This changes ${count(total, "measured leaf", "measured leaves")} and every library that has the species. `,
        "To merge two species, enter the other's name.",
      ),
    ],
    action: "Rename",
    act: (fields) => (fields.new === old ? null : post("species/changes", { old, new: fields.new, library })),
  });
  if (change) await announce(change, refresh);
}

export async function removeSpecies(old, library, refresh) {
  const { total } = await get("leaves", { species: old, limit: 1 });
  const change = await ask({
    title: `Remove ${old}?`,
    content: html(
      "p",
      {},
      `It will be removed from every library, and ${count(total, "measured leaf", "measured leaves")} will lose the name.`,
    ),
    action: "Remove",
    act: () => post("species/changes", { old, new: null, library }),
  });
  if (change) await announce(change, refresh);
}

export async function announce(change, refresh) {
  await refresh(change.leaf ? change.old : change.new);
  notify(`${describeChange(change)}.`, {
    undo: () => setUndone(change, true).then(() => refresh(change.old)),
  });
}
