// The fields of templates/options.html, as the options that a sheet is measured with.

import { everything, get } from "./api.js";
import { $, fill } from "./dom.js";
import { option, when } from "./widgets.js";

export const MODELS = { calibration: "calibrations", library: "libraries", taught: "lesion-models" };
export const KEEP_MODELS = { calibration: "keep", library: "keep", taught: "keep" };
const SIZED_SCALES = ["dpi", "square_mm", "dots_mm", "card_mm"];
const RULERS = ["mm", "inch"];
const TWO_POINTS = "scale_line";

/** The options for a form's choice of scale. A scale from two clicked points is left unchanged. */
export function scaleOptions({ scale, size }) {
  if (scale === TWO_POINTS) return {};
  const given = SIZED_SCALES.map((name) => [name, name === scale ? Number(size) : null]);
  return { ...Object.fromEntries(given), ruler: RULERS.includes(scale) ? scale : null, [TWO_POINTS]: null };
}

export function showScale(form, options = {}) {
  const { scale, size } = form.elements;
  const twoPoints = scale.querySelector(`[value=${TWO_POINTS}]`);
  twoPoints.hidden = twoPoints.disabled = !options[TWO_POINTS];
  scale.value = [TWO_POINTS, ...SIZED_SCALES].find((name) => options[name]) ?? options.ruler ?? "";
  size.value = SIZED_SCALES.includes(scale.value) ? options[scale.value] : "";
  scale.onchange = () => (size.disabled = !SIZED_SCALES.includes(scale.value));
  scale.onchange();
}

export const otherOptions = (fields) => ({
  backing: fields.backing,
  traits: fields.traits,
  card_reference: fields.card_reference ?? null,
  min_area: fields.min_area ?? null,
  min_pixels: fields.min_pixels ?? null,
  crop: fields.crop ?? null,
  whole_frame: Boolean(fields.whole_frame),
  all_objects: Boolean(fields.all_objects),
});

export function showOtherOptions(form, options) {
  for (const name of Object.keys(otherOptions({}))) setField(form.elements[name], options[name]);
}

export function setField(field, value) {
  if (field.type === "checkbox") field.checked = Boolean(value);
  else field.value = value ?? "";
  if (field.selectedIndex < 0) field.selectedIndex = 0; // what was chosen has since been removed
}

/** Add the built-in colour cards to the page's select for them. */
export async function offerCards() {
  $("[data-cards]").append(...(await get("calibrations/cards")).map((name) => option(name)));
}

export const noModel = (kind) => (kind === "taught" ? "The built-in one" : "None");

export const chosenModels = (fields) =>
  Object.fromEntries(Object.keys(MODELS).map((kind) => [kind, fields[kind]]));

/** The workspace's calibrations, libraries and lesion models, by kind. */
export async function loadModels() {
  const load = async ([kind, path]) => [kind, await everything(path)];
  return Object.fromEntries(await Promise.all(Object.entries(MODELS).map(load)));
}

/** Fill a form's selects with the models. `first(kind)` gives the first option of each. */
export function offerModels(form, models, first) {
  for (const [kind, items] of Object.entries(models)) {
    const label = ({ name, created_at }) =>
      items.filter((item) => item.name === name).length > 1 ? `${name} (${when(created_at)})` : name;
    fill(
      form.elements[kind],
      first(kind),
      option("none", noModel(kind)),
      items.map((item) => option(item.id, label(item))),
    );
  }
}

/** The options that are not at their defaults, in a few words. */
export function describeOptions(options) {
  const words = {
    dpi: (dpi) => `${dpi} dpi`,
    square_mm: (side) => `a square of ${side} mm`,
    dots_mm: (spacing) => `dots ${spacing} mm apart`,
    card_mm: (pitch) => `card patches ${pitch} mm apart`,
    ruler: (unit) => `a ruler (${unit})`,
    card_reference: (card) => `the card ${card}`,
    backing: (backing) => backing === "black" && "black backing",
    traits: (traits) => traits === "all" && "all traits",
    min_area: (area) => `leaves of at least ${area} mm²`,
    min_pixels: (area) => `leaves of at least ${area} pixels`,
    crop: (box) => `cropped to ${box}`,
    whole_frame: () => "one leaf filling the picture",
    all_objects: () => "every object",
  };
  const parts = Object.entries(words).map(([name, say]) => options[name] && say(options[name]));
  return parts.filter(Boolean).join(", ");
}
