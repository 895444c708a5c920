import { address, go, onAddress } from "../address.js";
import { everything, get, post, remove, upload } from "../api.js";
import { showBulkChanges } from "../bulk.js";
import { $, fill, html, latest, notify, on, onFiles, reporting, values } from "../dom.js";
import { follow, resume } from "../jobs.js";
import { bulkButton, inUseTag, renameAndRemove, showRemoved, useButton } from "../resources.js";
import { announce, describeChange, removeSpecies, renameSpecies, setUndone } from "../species.js";
import * as show from "../widgets.js";
import { teach } from "./teaching.js";

const [LIBRARIES, LESION_MODELS] = ["libraries", "lesion-models"];
const SPECIES_PER_PAGE = 20;
let libraries = [];
let library = null;
let species = null;

const path = (id = library.id) => `${LIBRARIES}/${id}`;
const picture = (leaf, alt, id) =>
  html("img", { src: `/api/${path(id)}/leaves/${leaf}/picture`, alt, loading: "lazy" });
const choose = (name) => go({ species: name, page: null });

function speciesList({ items }) {
  const chosen = address().species ?? items[0]?.name;
  const button = ({ name, leaf_count: leaves }) =>
    html(
      "button",
      { "aria-pressed": String(name === chosen), onclick: () => choose(name) },
      html("em", {}, name),
      html("span", { class: "muted" }, leaves),
    );
  return items.length ? html("div", { class: "list" }, items.map(button)) : show.aside("No species yet.");
}

function leafTiles({ items, libraryId }) {
  const takeOut = async ({ id }) => {
    await remove(`${path()}/leaves/${id}`);
    const [change] = (await get("species/changes", { limit: 1 })).items;
    await announce(change, refresh);
  };
  const tile = (leaf) =>
    html(
      "figure",
      {},
      picture(leaf.id, leaf.species, libraryId),
      show.button("Take out", () => takeOut(leaf), { class: "quiet" }),
    );
  if (!items.length) return show.empty("Confirm a leaf's species on the Review page to add it here.");
  return [
    show.aside(species?.notes && `${species.notes} `, "Taking a leaf out also withdraws its confirmation."),
    html("div", { class: "tiles spaced" }, items.map(tile)),
  ];
}

const loadSpecies = (paging) => get(`${path()}/species`, paging);
const showSpecies = show.pagedList($("#species"), SPECIES_PER_PAGE, loadSpecies, speciesList, "species_page");
async function loadLeaves(paging) {
  if (!species) return { items: [], total: 0 };
  const libraryId = library.id; // another may be chosen while these load
  return { ...(await get(`${path()}/leaves`, { ...paging, species: species.name })), libraryId };
}
const showLeaves = show.pagedList($("#leaves"), 24, loadLeaves, leafTiles);

const showLibrary = latest(
  () => everything(LIBRARIES),
  async (all) => {
    const before = library?.id;
    libraries = all;
    library =
      all.find(({ id }) => id === address().library) ?? all.find(({ automatic }) => automatic) ?? all[0];
    $("#chooser").hidden = !library;
    if (library?.id !== before)
      fill(
        $("#confusions"),
        show.aside("Evaluate cross-validates the library, to show which species are confused."),
      );
    if (library) showChooser();
    const list = library ? await showSpecies() : { items: [], total: 0 };
    if (!list) return;
    const wanted = address().species;
    species =
      list.items.find(({ name }) => name === wanted) ??
      (wanted && library ? { name: wanted } : list.items[0]);
    $("#evaluation").hidden = !(list.total > 1);
    showSpeciesHeading();
    await showLeaves();
  },
);

function showChooser() {
  const label = ({ name, created_at }) => `${name} (${show.when(created_at)})`;
  fill(
    $("#library"),
    libraries.map((item) => show.option(item.id, label(item))),
  ).value = library.id;
  fill($("#in-use"), inUseTag(library), `${show.count(library.sheets, "sheet")} measured with it`);
  fill(
    $("#actions"),
    useButton(LIBRARIES, library, refresh),
    bulkButton(LIBRARIES, library, refresh),
    show.downloadLink("Download as .lib", `/api/${path()}/file`),
    html("div", {}, renameAndRemove(LIBRARIES, library, refresh)),
  );
}

function showSpeciesHeading() {
  const { name, common_name: common } = species ?? {};
  fill($("#species-name"), name ? [html("em", {}, name), common && ` (${common})`] : "Leaves");
  fill(
    $("#species-actions"),
    name && [
      show.button("Rename or merge", () => renameSpecies(name, library.id, choose), { class: "quiet" }),
      show.button("Remove species", () => removeSpecies(name, library.id, choose), { class: "quiet" }),
    ],
  );
}

function changeList({ items, total }) {
  $("#name-changes").hidden = !total;
  const row = (change) => {
    const toggle = () => setUndone(change, !change.withdrawn).then(refresh);
    const text = describeChange(change);
    return html(
      "div",
      { class: "panel row spread" },
      html("div", {}, text, show.aside(show.when(change.created_at), change.withdrawn && " · undone")),
      show.button(change.withdrawn ? "Redo" : "Undo", toggle, { about: text }),
    );
  };
  return html("div", { class: "stack" }, items.map(row));
}

const showChanges = show.pagedList(
  $("#changes"),
  10,
  (paging) => get("species/changes", paging),
  changeList,
  "changes_page",
);

const showLesionModels = latest(
  () => everything(LESION_MODELS),
  (models) => {
    const panel = (model) =>
      html(
        "div",
        { class: "panel stack", role: "group", "aria-label": model.name },
        html(
          "div",
          {},
          html("strong", {}, model.name, " "),
          inUseTag(model),
          model.summary.map((line) => show.aside(line)),
        ),
        html(
          "div",
          { class: "row" },
          useButton(LESION_MODELS, model, refresh),
          bulkButton(LESION_MODELS, model, refresh),
          show.downloadLink("Download", `/api/${LESION_MODELS}/${model.id}/file`),
          renameAndRemove(LESION_MODELS, model, refresh),
        ),
      );
    const none = show.aside(
      "The built-in model is in use. To teach your own, paint lesions and healthy tissue on the Review page.",
    );
    fill($("#lesion-models"), models.length ? models.map(panel) : none);
  },
);

function refresh() {
  return Promise.all([
    showLibrary(),
    showChanges(),
    showLesionModels(),
    showRemoved($("#removed"), [LIBRARIES, LESION_MODELS], refresh),
    showBulkChanges($("#bulk-changes"), refresh),
  ]);
}

/** A new library is put to use only if there is none in use. */
async function addLibrary(add) {
  const { id, name, automatic } = await add({ use: !libraries.some((item) => item.automatic) });
  notify(`${name} is ${automatic ? "in use." : "saved. To apply it, choose “Use for new sheets”."}`);
  await openLibrary(id);
}

const openLibrary = (id) => go({ library: id, species: null, species_page: null, page: null });

on("#library", "change", ({ target }) => openLibrary(target.value));
on("#create", "submit", async ({ target }) => {
  await addLibrary((use) => post(LIBRARIES, { ...values(target), ...use }));
  target.reset();
});
onFiles("#import", ([file]) => addLibrary((use) => upload(LIBRARIES, { file, ...use })));
onFiles("#import-model", ([file]) => upload(LESION_MODELS, { file }).then(refresh));
on("#teach", "click", () => teach().then(refresh));
on("#evaluate", "click", async () => {
  const evaluated = library.id;
  const done = await follow(await post(`${path()}/evaluation`));
  if (!done || library?.id !== evaluated) return;
  const { accuracy, confusions, need_more_leaves: tooFew, suspects } = done.result;
  const columns = [
    ["Species", (row) => html("em", {}, row.species)],
    ["Mistaken for", (row) => html("em", {}, row.answer)],
    ["Leaves", (row) => row.leaves, "number"],
  ];
  const suspect = ({ leaf, species: named, looks_like: other }) =>
    html(
      "figure",
      {},
      picture(leaf, named),
      html(
        "figcaption",
        {},
        `Named ${named}, but looks like ${other === "unknown" ? "no species in this library" : other}`,
      ),
    );
  fill(
    $("#confusions"),
    html("p", {}, `${show.number(100 * accuracy)} % of held-out leaves were identified correctly.`),
    confusions.length > 0 && show.table(columns, confusions),
    tooFew.length > 0 && show.warning(`These need more leaves: ${tooFew.join(", ")}.`),
    suspects.length > 0 && html("div", { class: "tiles" }, suspects.map(suspect)),
  );
});

reporting(() => Promise.all([onAddress(refresh), resume()]))();
